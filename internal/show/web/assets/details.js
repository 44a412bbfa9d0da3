// The panel that tells of the selection.
class Details {
  asked = 0; // a live page's answers may arrive late and out of order
  answered = 0;
  panel = byId("details").parentElement;

  constructor(app) { this.app = app; }

  async show() {
    const turn = ++this.asked, { source, selection, only } = this.app;
    const nodes = selection ? await this.describe(source, selection) : this.overview(source, only);
    if (selection !== this.app.selection || turn < this.answered) return;
    this.answered = turn;
    fill(byId("details"), nodes);
    this.panel.classList.toggle("wanted", Boolean(selection || only || source.mode === "replay"));
    const subject = JSON.stringify(selection ? namesOf(source, selection) : only);
    if (subject === this.subject) return;
    this.subject = subject;
    this.panel.scrollTop = 0;
    this.uncoverFocus();
  }

  /** In a narrow window the panel lies over the views. The style sheet's scroll margin says how far. */
  uncoverFocus() {
    const focused = document.activeElement;
    if (!byId("views").contains(focused)) return;
    const own = focused.getBoundingClientRect(), panel = this.panel.getBoundingClientRect();
    if (panel.left < own.right && panel.top < own.bottom) focused.scrollIntoView({ block: "nearest" });
  }

  async describe(source, selection) {
    const { member, committee, committees, group } = selection;
    const head = (name) => el("div", { class: "head" }, el("h2", {}, name), el("button", { type: "button", "data-clear": "all", "aria-label": "Clear the selection" }, "✕"));
    if (committees) return [head(source.summarize(selection)), source.committeeList(committees)];
    if (group !== undefined) return [head(source.groupName(group)), source.account.group(group)];
    if (committee === undefined) return [head(source.members[member]), await source.describeMember(member)];
    return [head(source.committees[committee].name), await source.describeCommittee(committee)];
  }

  /** With nothing selected: the committees shown alone, or else the pressing ones. */
  overview(source, only) {
    const looks = only ? [only] : source.pressing.slice(0, -2).filter((look) => source.counts[look]);
    const outliers = only ? [] : source.metrics.filter((metric) => metric.outliers);
    const outlying = (metric, c) => metric.byCommittee[c].find((sample) => sample.outlier);
    return [
      el("p", { class: "quiet" }, "Select a member or a committee to see what it is doing, or why it waits."),
      looks.map((look) => [
        el("h3", {}, `${whole(source.counts[look])} ${labelOf(look)}`),
        source.committeeList(source.withLook(look, source.room()), () => "", source.counts[look]),
      ]),
      outliers.map((metric) => [
        el("h3", {}, `Outliers of ${metric.name} (median ${exact(metric.median)})`),
        source.committeeList([...metric.outlying].sort((a, b) => a - b), (c) => exact(outlying(metric, c).value)),
      ]),
    ];
  }
}
