const POSITIONS = 1000; // of the cursor, over the whole timeline
const CLOCK_UNITS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, ...[1, 2, 7, 14, 28, 91, 364].map((d) => d * 86400)];

const clock = (seconds, options) => new Date(seconds * 1000).toLocaleString("en-GB", options);
const DAY = { day: "numeric", month: "short" }, TIME = { hour: "2-digit", minute: "2-digit", second: "2-digit" };

// A plan's results and state, live or from a report. Times are Unix seconds.
class Plan extends Source {
  committeeLooks = ["succeeded", "failed", "skipped", "running", "waiting"];
  pressing = ["failed", "running", "skipped", "waiting", "succeeded"];
  last = POSITIONS;

  constructor(data) {
    super(data);
    const plan = (this.plan = data.plan);
    this.findings = plan.findings;
    this.suspects = new Set(plan.findings.filter((f) => f.member >= 0).map((f) => f.member));
    this.attempts = this.committees.map(() => []);
    [this.start, this.end] = [plan.taken, plan.live ? plan.taken : -Infinity];
    const used = new Set();
    for (const [committee, start, end, look] of plan.attempts) {
      const bar = { committee, start, end, look };
      this.attempts[committee].push(bar);
      for (const m of this.committees[committee].members) this.lanes[m].push(bar);
      [this.start, this.end] = [Math.min(this.start, start), Math.max(this.end, end)];
      used.add(look);
    }
    this.end = Math.max(this.end, this.start + 0.01);
    this.laneLooks = Object.keys(LOOKS).filter((look) => used.has(look));
    this.metrics = [...plan.numbers.map((number) => this.numberMetric(number)), this.durationMetric()].filter(Boolean);
    this.subtitle = [plan.summary, `as of ${clock(plan.taken, { ...DAY, year: "numeric", ...TIME, timeZoneName: "short" })}`];
  }

  numberMetric({ name, median, samples }) {
    const byCommittee = [];
    for (const [c, member, value, outlier] of samples) (byCommittee[c] ??= []).push({ member, value, outlier });
    // Where several members wrote the number, each row shows its own member's.
    const sample = (c, row) => (this.ended(c) ? byCommittee[c]?.find((s) => s.member === row) ?? byCommittee[c]?.[0] : undefined);
    const outliers = samples.filter(([, , , outlier]) => outlier).length;
    return { key: `number ${name}`, name, median, outliers, byCommittee, sample, format: figure, ...spread(samples.map(([, , value]) => value)) };
  }

  durationMetric() {
    const took = this.attempts.map((bars) => bars.findLast((b) => b.look === "succeeded")).map((b) => b && { value: b.end - b.start });
    const values = took.filter(Boolean).map((s) => s.value);
    return values.length > 0 && { key: "duration", name: "time taken", sample: (c) => (this.ended(c) ? took[c] : undefined), format: duration, ...spread(values) };
  }

  get past() { return this.position < this.last; }
  ended(c) { return !this.past || this.attempts[c].some((bar) => bar.end <= this.time); }
  positionAt(time) { return Math.round(((time - this.start) / (this.end - this.start)) * POSITIONS); }

  seek(position) {
    this.position = position;
    this.time = this.past ? this.start + ((this.end - this.start) * position) / POSITIONS : this.end;
    this.moment = this.past ? this.timeText(this.time) : this.mode === "live" && this.plan.live ? "now" : "the end";
    this.setLooks(!this.past ? this.plan.states : this.attempts.map((bars, c) => {
      const bar = bars.findLast((b) => b.start <= this.time);
      if (bar && (bar.end > this.time || bar.look === "running")) return "running";
      // A failure that was tried again had not settled the committee.
      return bar?.look === "succeeded" || (bar && bar === bars.at(-1) && bar.look === this.plan.states[c]) ? bar.look : "waiting";
    }));
  }

  timeText(time) { return clock(time, this.end - this.start > 43200 ? { ...DAY, ...TIME } : { ...TIME, fractionalSecondDigits: this.end - this.start < 100 ? 2 : undefined }); }

  ticks(from, to, count) {
    const { step, times } = roundTimes(from, to, count, CLOCK_UNITS, new Date(from * 1000).getTimezoneOffset() * 60);
    const digits = step < 1 ? clamp(Math.ceil(-Math.log10(step)), 1, 3) : undefined;
    const format = step >= 86400 ? DAY : step >= 3600 ? { ...DAY, ...TIME, second: undefined } : { ...TIME, fractionalSecondDigits: digits };
    return times.map((time) => [time, clock(time + 1e-4, format)]);
  }

  memberState(m) { return this.past ? { look: this.barAt(m, this.time) ? "meeting" : "idle" } : this.plan.members[m]; }
  barText(bar) { return `${bar.look}, ${duration(bar.end - bar.start)} from ${this.timeText(bar.start)}`; }
  describeMoment() { return []; }

  /** Why something waits, and its attempts: from the server, or from the report itself. */
  async detail(kind, index, name) {
    if (this.mode !== "live") return this.plan.details[kind][index];
    const path = `detail?${new URLSearchParams({ [kind]: name })}`;
    if (this.asked?.path !== path) this.asked = { path, answer: fetchJSON(path).catch(() => undefined) };
    return this.asked.answer;
  }

  /** The reasons for the present state or, in the past, the meetings that were in the way. */
  why(detail, members) {
    if (!this.past) return detail?.why.length > 0 && el("div", { class: "why" }, detail.why.map((text) => el("p", {}, text)));
    const busy = members.map((m) => [m, this.barAt(m, this.time)]).filter(([, bar]) => bar);
    return el("div", { class: "why" }, `At ${this.moment}: `, busy.length === 0 && "in no meeting.",
      this.list(busy, ([m, bar]) => [this.memberLink(m), " had been in ", this.committeeLink(bar.committee), ` for ${duration(this.time - bar.start)}.`]));
  }

  async describeMember(m) {
    const detail = await this.detail("member", m, this.members[m]), { look, phase, token } = this.memberState(m);
    const busy = this.lanes[m].reduce((sum, bar) => sum + bar.end - bar.start, 0);
    return [
      el("p", {}, swatch(look), phase ?? look, token && ", holds the token"),
      this.why(detail, [m]),
      this.findings.filter((f) => f.member === m).map((f) => el("p", { class: "finding" }, f.text)),
      el("p", { class: "quiet" }, `In meetings for ${duration(busy)} of ${duration(this.end - this.start)}.`),
      el("h3", {}, counted(this.seats[m].length, "committee")),
      this.committeeList(this.seats[m]),
    ];
  }

  async describeCommittee(c) {
    const { name, members } = this.committees[c], detail = await this.detail("committee", c, name);
    const numbers = this.metrics.flatMap((metric) => (metric.byCommittee?.[c] ?? []).map((sample) => ({ metric, ...sample })));
    const absence = this.mode === "live" ? "The details could not be fetched." : "The details were left out to keep this file small; the JSON report has them.";
    return [
      el("p", {}, swatch(this.looks[c]), this.looks[c]),
      this.why(detail, members),
      el("h3", {}, "Members"),
      this.list(members, (m) => [swatch(this.memberState(m).look), this.memberLink(m)]),
      numbers.length > 0 && [el("h3", {}, "Numbers"), this.list(numbers, ({ metric, member, value, outlier }) => [
        `${metric.name} `, el("b", {}, figure(value)), outlier < 0 && " ▼ outlier", outlier > 0 && " ▲ outlier",
        el("span", { class: "quiet" }, ` from ${this.members[member]}; median ${figure(metric.median)}`),
      ])],
      detail
        ? detail.attempts.toReversed().map((attempt) => this.describeAttempt(attempt))
        : [el("h3", {}, "Attempts"), this.list(this.attempts[c], (bar) => this.barText(bar)), el("p", { class: "quiet" }, absence)],
    ];
  }

  describeAttempt({ attempt, outcome, began, seconds, jobs }) {
    const when = clock(Date.parse(began) / 1000, { ...DAY, ...TIME });
    return [
      el("h3", {}, `Attempt ${attempt}: ${outcome}, ${when}`, seconds !== undefined && `, ${duration(seconds)}`),
      this.list(jobs, (job) => [
        el("b", {}, job.member), job.role && ` (${job.role})`, `: ${job.summary}`,
        job.output && el("pre", {}, job.output),
        job.log && el("p", { class: "quiet" }, el("code", {}, job.log)),
      ]),
    ];
  }
}

function spread(values) {
  return { least: values.reduce((a, b) => Math.min(a, b), Infinity), most: values.reduce((a, b) => Math.max(a, b), -Infinity) };
}

async function fetchJSON(path) {
  const response = await fetch(path, { signal: AbortSignal.timeout(30_000) });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}
