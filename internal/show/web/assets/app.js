const POLL_MS = 1000;

// Ties a source to the views, the controls and the details.
//
// A selection is {member}, {committee}, {committees} or {group}. It may also say
// where it was made: in whose row, on which bar, in the cell of which pair.
class App {
  selection = null;
  chosenMembers = new Set();
  only = null; // the look that is shown alone
  wanted = {}; // what the reader has chosen from the menus: metric, order and cells
  details = new Details(this);

  constructor(data) {
    this.views = [new Timeline(this), new Matrix(this), new Graph(this)];
    const dark = matchMedia("(prefers-color-scheme: dark)");
    document.documentElement.dataset.theme = dark.matches ? "dark" : "light";
    this.load(data);
    this.followAddress();
    this.setTheme(dark.matches);
    dark.onchange = () => this.setTheme(dark.matches);
    byId("theme").onclick = () => this.setTheme(document.documentElement.dataset.theme !== "dark");
    for (const menu of MENUS) byId(menu).onchange = (event) => this.choose(menu, event.target.value);
    byId("cursor").oninput = (event) => this.seek(event.target.valueAsNumber);
    byId("back").onclick = () => this.step(-1);
    byId("forward").onclick = () => this.step(1);
    byId("play").onclick = () => this.play(!this.playing);
    offerSearch(this);
    document.onclick = (event) => this.press(event.target.closest("button")?.dataset ?? {});
    document.onkeydown = (event) => this.key(event);
    // Not for the mouse, under which the view would move between press and release.
    addEventListener("focusin", () => pressed || this.details.uncoverFocus());
    addEventListener("hashchange", () => this.followAddress());
    addEventListener("resize", () => drawProgress(this.source));
    if (data.mode === "live") this.poll();
  }

  get matrix() { return this.views[1]; }

  load(data) {
    const old = this.source, source = (this.source = data.trace ? new Replay(data) : new Plan(data));
    if (old) source.succeed(old);
    if (source.account) source.account.onoutput = () => this.details.show();
    source.seek(old?.past ? clamp(source.positionAt(old.time), 0, source.last) : data.trace ? 0 : source.last);
    this.present(old);
  }

  /** Takes a poll's answer, which is a whole page if the server cannot tell what this one has. */
  update(answer) {
    if (answer.plan) return this.load(answer);
    this.source.apply(answer);
    this.matrix.touch(answer.changed ?? []);
    this.present();
  }

  /** Shows a source that has changed, as the menus ask. If the selection was made in an earlier one, it is found again. */
  present(earlier) {
    const { source, wanted } = this;
    source.arrange(wanted.order);
    // Until the reader chooses: a number with outliers that have not failed, else any number unless something failed.
    const numbers = source.metrics.filter((metric) => metric.byCommittee);
    if (wanted.metric !== undefined) this.metric = source.metrics.find((metric) => metric.key === wanted.metric);
    else this.metric = numbers.find(({ outlying }) => [...outlying].some((c) => source.plan.states[c] !== "failed")) ?? (source.counts.failed ? undefined : numbers[0]);
    if (earlier && this.selection) this.hold(selectionNamed(source, new URLSearchParams(namesOf(earlier, this.selection)), this.matrix));
    showHeading(source);
    byId("cursor").max = source.last;
    const { kind } = source.arrangement, gathers = source.members.length > MOST_APART || kind;
    offer("metric", this.metric?.key ?? "", [["", "state"], ...source.metrics.map(({ key, name }) => [key, name])]);
    offer("order", kind, source.kinds.length ? [...source.kinds.map((each) => [each, `by ${each}`]), ["", "by name"]] : []);
    offer("cells", this.matrix.gathered ? "groups" : "members", gathers ? [["members", "of members"], ["groups", kind ? `by ${kind}` : "of blocks"]] : []);
    this.render();
  }

  choose(menu, value) {
    this.wanted[menu] = value;
    this.present(menu !== "metric" && this.source);
    this.revealSelection();
    this.remember();
  }

  remember() {
    writeAddress([...namesOf(this.source, this.selection ?? {}), ...Object.entries(this.wanted), ...(this.only ? [["only", this.only]] : [])]);
  }

  followAddress() {
    const names = readAddress();
    this.wanted = Object.fromEntries(MENUS.filter((menu) => names.has(menu)).map((menu) => [menu, names.get(menu)]));
    this.only = this.source.committeeLooks.find((look) => look === names.get("only")) ?? null;
    this.present();
    this.select(selectionNamed(this.source, names, this.matrix));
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
  rowOf(selection) { return selection.row ?? this.source.membersOf(selection)[0]; }

  hold(selection) {
    this.selection = selection;
    this.chosenMembers = new Set(selection ? this.source.membersOf(selection) : []);
  }

  /** Selects something, and scrolls to it in every view. */
  select(selection, view) {
    if (selection?.seek !== undefined) return this.seek(this.source.positionAt(selection.seek));
    const { bar, time } = selection ?? {};
    this.hold(selection);
    this.source.listed = undefined;
    getSelection().removeAllRanges();
    // In a replay, a click on a lane asks about that time.
    if (this.source.mode === "replay" && (bar || time)) this.source.seek(this.source.positionAt(time ?? bar.start));
    this.revealSelection();
    if (view) byId("spoken").textContent = selection ? this.source.summarize(selection, this.metric) : "";
    this.remember();
    this.render();
  }

  revealSelection() {
    if (!this.selection) return;
    for (const view of this.views) view.layOut();
    for (const view of this.views) view.reveal(view.locate(this.selection));
  }

  hint(selection, event) {
    const tip = byId("tip");
    tip.hidden = !selection || selection.seek !== undefined;
    if (tip.hidden) return;
    tip.textContent = this.source.summarize(selection, this.metric);
    Object.assign(tip.style, { left: `${Math.min(event.clientX + 12, innerWidth - 350)}px`, top: `${event.clientY + 16}px` });
  }

  async press({ member, committee, group, step, only, more, clear, copy }) {
    if (member) this.select({ member: +member });
    else if (committee) this.select({ committee: +committee });
    else if (group) this.select({ group: +group });
    else if (step) this.seek(+step);
    else if (only || clear) {
      this.only = only && only !== this.only ? only : null;
      this.select(null);
    } else if (more) {
      this.source.listed = +more;
      this.render();
    } else if (copy && (await copyText(byId(copy)))) {
      this.source.copied = byId(copy)?.textContent;
      this.render();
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

  render() {
    const { source } = this;
    byId("cursor").value = source.position;
    byId("cursor").setAttribute("aria-valuetext", source.moment);
    byId("moment").textContent = source.moment;
    showSummary(this);
    fill(byId("step"), source.describeMoment());
    this.details.show();
    for (const view of this.views) view.invalidate();
  }
}

const MENUS = ["metric", "order", "cells"];

/** Fills a menu with pairs of a value and its words. An empty one is hidden. */
function offer(menu, value, options) {
  fill(byId(menu), options.map(([each, words]) => el("option", { value: each }, words)));
  byId(menu).hidden = !options.length;
  if (byId(menu).value !== value) byId(menu).value = value;
}

const app = new App(JSON.parse(byId("data").textContent));
