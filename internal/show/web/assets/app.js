const POLL_MS = 1000;
const SUGGESTED = 12; // names, under the search field

// Ties a source to the views, the controls and the details.
//
// A selection is {member}, {committee} or {committees}. It may also say where it
// was made: in whose row, on which bar, in which pair's cell.
class App {
  selection = null;
  chosenMembers = new Set();
  only = null; // the look that is shown alone
  asked = 0; // a live page's details may arrive late and out of order
  answered = 0;

  constructor(data) {
    this.views = [new Timeline(this), new Matrix(this), new Graph(this)];
    const dark = matchMedia("(prefers-color-scheme: dark)");
    document.documentElement.dataset.theme = dark.matches ? "dark" : "light";
    this.load(data);
    this.setTheme(dark.matches);
    dark.onchange = () => this.setTheme(dark.matches);
    byId("theme").onclick = () => this.setTheme(document.documentElement.dataset.theme !== "dark");
    byId("metric").onchange = (event) => this.showMetric(event.target.value);
    byId("cursor").oninput = (event) => this.seek(event.target.valueAsNumber);
    byId("back").onclick = () => this.step(-1);
    byId("forward").onclick = () => this.step(1);
    byId("play").onclick = () => this.play(!this.playing);
    byId("query").oninput = (event) => this.suggest(event.target);
    byId("search").onsubmit = (event) => this.search(event);
    document.onclick = (event) => this.press(event.target.closest("button")?.dataset ?? {});
    document.onkeydown = (event) => this.key(event);
    addEventListener("resize", () => this.drawProgress());
    if (data.mode === "live") this.poll();
  }

  load(data) {
    const old = this.source, source = (this.source = data.trace ? new Replay(data) : new Plan(data));
    source.listed = old?.listed;
    if (old && old.shape !== source.shape) [this.selection, this.chosenMembers] = [null, new Set()];
    source.seek(old?.past ? clamp(source.positionAt(old.time), 0, source.last) : data.trace ? 0 : source.last);
    this.present();
  }

  /** Takes a poll's answer, which is a whole page if the server cannot tell what this one has. */
  update(answer) {
    if (answer.plan) return this.load(answer);
    this.source.apply(answer);
    const [, matrix] = this.views;
    matrix.touch(answer.changed ?? []);
    this.present();
  }

  /** Shows a source that is new or has changed. */
  present() {
    const { source } = this;
    document.title = `${source.title} · convene`;
    byId("title").textContent = source.title;
    byId("mode").textContent = source.mode;
    const sizes = `${counted(source.members.length, "member")}, ${counted(source.committees.length, "committee")}`;
    byId("subtitle").textContent = [sizes, source.policy, ...source.subtitle].filter(Boolean).join(" · ");
    byId("cursor").max = source.last;
    fill(byId("metric"), el("option", { value: "" }, "state"), source.metrics.map(({ key, name }) => el("option", { value: key }, name)));
    fill(byId("findings"), source.findings.map(({ text, member, step, remark }) => el("p", { class: remark ? "finding remark" : "finding" },
      text, member >= 0 && link("member", member, "Show"), step >= 0 && link("step", step, `Go to step ${step}`))));
    this.showMetric(this.wantedMetric);
  }

  /** Fetches the changes again and again. The server paces its own work. */
  async poll() {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    try {
      if (!document.hidden) this.update(await fetchJSON(`changes?since=${this.source.version}`));
      byId("offline").hidden = true;
    } catch (error) {
      Object.assign(byId("offline"), { hidden: false, textContent: `This page is out of date, and keeps trying: ${error.message}` });
    }
    this.poll();
  }

  setTheme(dark) {
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    byId("theme").textContent = dark ? "Light" : "Dark";
    palette.cache.clear();
    this.render();
  }

  /** Until the reader chooses: a number with outliers, else any number unless something failed. */
  showMetric(key) {
    const { metrics, counts } = this.source, numbers = metrics.filter((metric) => metric.byCommittee);
    this.wantedMetric = key;
    if (key !== undefined) this.metric = metrics.find((metric) => metric.key === key);
    else this.metric = numbers.find((metric) => metric.outliers) ?? (counts.failed ? undefined : numbers[0]);
    byId("metric").value = this.metric?.key ?? "";
    this.render();
  }

  seek(position) {
    this.source.seek(clamp(position, 0, this.source.last));
    const [timeline] = this.views;
    timeline.reveal([timeline.xOf(this.source.time), timeline.top + (timeline.head + timeline.height) / 2]);
    this.render();
  }

  /** Moves the cursor. From the end of a lasso it goes round again. */
  step(by) {
    const { position, last, loop } = this.source;
    this.seek(by > 0 && position === last && loop >= 0 ? loop : position + by);
  }

  play(on) {
    clearInterval(this.playing);
    byId("play").textContent = on ? "Pause" : "Play";
    this.playing = null;
    if (!on) return;
    const { position, last } = this.source, finished = () => this.source.position === last && !(this.source.loop >= 0);
    if (position === last) this.seek(0);
    this.playing = setInterval(() => (finished() ? this.play(false) : this.step(Math.ceil(last / 300))), clamp(20_000 / last, 60, 600));
  }

  dims(look) { return this.only !== null && look !== this.only && this.source.committeeLooks.includes(look); }
  rowOf(selection) { return selection.row ?? selection.member ?? this.source.committees[selection.committee].members[0]; }

  /** Selects something, and scrolls to it in every view. */
  select(selection, view) {
    if (selection?.seek !== undefined) return this.seek(this.source.positionAt(selection.seek));
    const { committee, member, pair, bar, time } = selection ?? {};
    this.selection = selection;
    this.chosenMembers = new Set(this.source.committees[committee]?.members ?? pair ?? (selection ? [member] : []));
    this.source.listed = undefined;
    getSelection().removeAllRanges();
    // In a replay, a click on a lane asks about that time.
    if (this.source.mode === "replay" && (bar || time)) this.source.seek(this.source.positionAt(time ?? bar.start));
    if (selection) for (const each of this.views) each.reveal(each.locate(selection));
    if (view) byId("spoken").textContent = selection ? this.summarize(selection) : "";
    this.render();
  }

  /** One line about a selection, for the tip and for screen readers. */
  summarize({ member, committee, committees, pair, row, bar }) {
    const { source, metric } = this;
    if (committees) return `${pair.map((m) => source.members[m]).join(" and ")}: ${counted(committees.length, "committee")}`;
    if (committee === undefined) return `${source.members[member]}: ${bar ? source.barText(bar) : source.memberState(member).look}`;
    const sample = metric?.sample(committee, row), number = sample ? `, ${metric.name} ${metric.format(sample.value)}${sample.outlier ? ", an outlier" : ""}` : "";
    return `${source.committees[committee].name}: ${bar ? source.barText(bar) : labelOf(source.looks[committee]) + number}`;
  }

  hint(selection, event) {
    const tip = byId("tip");
    tip.hidden = !selection || selection.seek !== undefined;
    if (tip.hidden) return;
    tip.textContent = this.summarize(selection);
    Object.assign(tip.style, { left: `${Math.min(event.clientX + 12, innerWidth - 350)}px`, top: `${event.clientY + 16}px` });
  }

  press({ member, committee, step, only, more, clear }) {
    if (member) this.select({ member: +member });
    else if (committee) this.select({ committee: +committee });
    else if (step) this.seek(+step);
    else if (more) {
      this.source.listed = +more;
      this.render();
    } else if (only || clear) {
      this.only = only && only !== this.only ? only : null;
      this.select(null);
    }
  }

  key(event) {
    if (event.key === "Escape") return this.press({ clear: "all" });
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("#query, select")) return;
    const act = { "/": () => byId("query").select(), ",": () => this.step(-1), ".": () => this.step(1), p: () => this.play(!this.playing) }[event.key];
    if (!act) return;
    event.preventDefault();
    act();
  }

  /** The first few members and committees whose names hold the text, exact matches first. */
  matches(text) {
    const wanted = text.trim().toLowerCase(), exact = [], partial = [];
    const consider = (kind, index, name) => {
      if (name === text) exact.push({ name, [kind]: index });
      else if (partial.length < SUGGESTED && name.toLowerCase().includes(wanted)) partial.push({ name, [kind]: index });
    };
    this.source.members.forEach((name, m) => consider("member", m, name));
    this.source.committees.forEach(({ name }, c) => consider("committee", c, name));
    return [...exact, ...partial].slice(0, SUGGESTED);
  }

  suggest(input) {
    input.setCustomValidity("");
    fill(byId("matches"), this.matches(input.value).map(({ name }) => el("option", { value: name })));
  }

  search(event) {
    event.preventDefault();
    const input = byId("query"), [found] = this.matches(input.value);
    if (!found) {
      input.setCustomValidity("No member or committee has that in its name.");
      input.reportValidity();
      return;
    }
    this.select(found);
    byId("details").focus();
  }

  render() {
    const { source } = this;
    byId("cursor").value = source.position;
    byId("cursor").setAttribute("aria-valuetext", source.moment);
    byId("moment").textContent = source.moment;
    fill(byId("counts"), source.committeeLooks.map((look) => el("button", { type: "button", "data-only": look, "aria-pressed": look === this.only },
      swatch(look), el("b", {}, whole(source.counts[look])), " ", labelOf(look))));
    fill(byId("step"), source.describeMoment());
    this.drawProgress();
    this.showDetails();
    for (const view of this.views) view.invalidate();
  }

  drawProgress() {
    const canvas = byId("progress"), { committeeLooks, counts, committees } = this.source;
    const ctx = Object.assign(canvas, { width: canvas.clientWidth, height: canvas.clientHeight }).getContext("2d");
    let x = 0;
    for (const look of committeeLooks) {
      ctx.fillStyle = palette.patterned(look);
      ctx.fillRect(x, 0, canvas.width, canvas.height);
      x += (canvas.width * counts[look]) / committees.length;
    }
  }

  async showDetails() {
    const turn = ++this.asked, { source, selection } = this;
    const head = (name) => el("div", { class: "head" }, el("h2", {}, name), el("button", { type: "button", "data-clear": "all", "aria-label": "Clear the selection" }, "✕"));
    let nodes;
    if (!selection) nodes = this.overview();
    else if (selection.committees) nodes = [head(this.summarize(selection)), source.committeeList(selection.committees)];
    else if (selection.committee === undefined) nodes = [head(source.members[selection.member]), await source.describeMember(selection.member)];
    else nodes = [head(source.committees[selection.committee].name), await source.describeCommittee(selection.committee)];
    if (selection !== this.selection || turn < this.answered) return;
    this.answered = turn;
    fill(byId("details"), nodes);
  }

  /** With nothing selected: the committees shown alone, or else the pressing ones. */
  overview() {
    const { source } = this;
    const looks = this.only ? [this.only] : source.pressing.slice(0, -2).filter((look) => source.counts[look]);
    const outliers = this.only ? [] : source.metrics.filter((metric) => metric.outliers);
    const outlying = (metric, c) => metric.byCommittee[c].find((sample) => sample.outlier);
    return [
      el("p", { class: "quiet" }, "Select a member or a committee to see what it is doing, or why it waits."),
      looks.map((look) => [
        el("h3", {}, `${whole(source.counts[look])} ${labelOf(look)}`),
        source.committeeList(source.withLook(look, source.room()), () => "", source.counts[look]),
      ]),
      outliers.map((metric) => [
        el("h3", {}, `Outliers of ${metric.name} (median ${figure(metric.median)})`),
        source.committeeList([...metric.outlying].sort((a, b) => a - b), (c) => figure(outlying(metric, c).value)),
      ]),
    ];
  }
}

const app = new App(JSON.parse(byId("data").textContent));
