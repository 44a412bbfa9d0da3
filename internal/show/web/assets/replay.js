const AT_REST = { status: "idle", pointer: -1, look: "idle", step: -1 };

// A simulator's trace or a checker's counterexample. The cursor's position is the
// index of the last step that has been taken.
class Replay extends Source {
  committeeLooks = ["meeting", "met", "unmet"];
  pressing = this.committeeLooks;
  hasPointers = true;

  constructor(data) {
    super(data);
    const { steps, unit, command } = data.trace;
    this.steps = steps?.length ? steps : [{ time: 0 }];
    this.unit = unit || "step";
    this.subtitle = command;
    this.last = this.steps.length - 1;
    this.loop = this.steps.findIndex((step) => step.loop);
    this.start = this.steps[0].time;
    // The last state lasts as long as an average one, so that it can be seen.
    this.end = this.steps.at(-1).time + ((this.steps.at(-1).time - this.start) / this.last || 1);
    this.record();
    this.takeNotes();
    const most = this.meetings.reduce((a, steps) => Math.max(a, steps.length), 0);
    this.metrics = [{ key: "meetings", name: "meetings so far", least: 0, most, format: figure, sample: (c) => ({ value: this.timesMet(c) }) }];
  }

  /** Runs the steps once, and keeps each member's states and each committee's meetings. */
  record() {
    const now = this.members.map(() => AT_REST), seated = this.committees.map(() => 0);
    const seatOf = (s) => (["waiting", "done"].includes(s.status) && this.committees[s.pointer]?.members.includes(s.member) ? s.pointer : -1);
    const meets = (c) => c >= 0 && seated[c] === this.committees[c].members.length;
    this.history = this.members.map(() => []);
    this.meetings = this.committees.map(() => []);
    this.tokenLanes = this.members.map(() => []);
    this.steps.forEach(({ time, changes = [] }, step) => {
      const touched = new Set(), metBefore = new Map();
      for (const state of changes) {
        for (const [c, change] of [[seatOf(now[state.member]), -1], [seatOf(state), 1]]) {
          if (c < 0) continue;
          if (!metBefore.has(c)) metBefore.set(c, meets(c));
          seated[c] += change;
        }
        now[state.member] = state;
        touched.add(state.member);
      }
      for (const [c, met] of metBefore) {
        if (met === meets(c)) continue;
        if (!met) this.meetings[c].push(step);
        for (const m of this.committees[c].members) touched.add(m);
      }
      for (const m of touched) {
        const state = now[m], outside = { looking: state.locked ? "reserved" : "calling", waiting: "agreed", done: "leaving" };
        const look = meets(seatOf(state)) ? "meeting" : outside[state.status] ?? state.status;
        this.history[m].push({ ...state, look, step });
        this.extend(this.lanes[m], time, look !== "idle" && look, seatOf(state));
        this.extend(this.tokenLanes[m], time, state.token && "token", -1);
      }
    });
    const used = new Set([...this.lanes, ...this.tokenLanes].flatMap((bars) => [...new Set(bars.map((bar) => bar.look))]));
    this.laneLooks = ["calling", "reserved", "agreed", "meeting", "leaving", "down", "token"].filter((look) => used.has(look));
  }

  /** Ends a lane's open bar at a time and opens another, unless nothing changed. */
  extend(bars, time, look, committee) {
    const open = bars.at(-1)?.end === this.end && bars.at(-1);
    if (open && open.look === look && open.committee === committee) return;
    if (open) open.end = time;
    if (look) bars.push({ start: time, end: this.end, look, committee });
  }

  takeNotes() {
    this.steps.forEach(({ time, notes = [], loop }, step) => {
      if (loop) {
        this.marks.push({ time, text: "↻ loop" });
        this.findings.push({ text: `Steps ${step} to ${this.last} repeat for ever.`, step, remark: true });
      }
      for (const { kind, text, overall, members = [], committees = [] } of notes) {
        if (kind !== "remark") this.marks.push({ time, text: kind, alarming: kind === "violation" });
        if (overall) this.findings.push({ text, member: members[0], committee: committees[0], members, committees });
        else if (kind !== "violation") continue;
        else if (this.findings.length < LISTED) this.findings.push({ text, step });
        for (const m of members) this.flags.set(m, "suspect");
      }
    });
  }

  seek(position) {
    [this.position, this.time] = [position, this.steps[position].time];
    this.moment = `step ${whole(position)} of ${whole(this.last)}`;
    this.setLooks(this.committees.map(({ members }, c) => {
      const { look, pointer } = this.memberState(members[0]);
      return look === "meeting" && pointer === c ? "meeting" : this.timesMet(c) ? "met" : "unmet";
    }));
  }

  positionAt(time) { return Math.max(leading(this.steps, (step) => step.time <= time) - 1, 0); }
  timesMet(c) { return leading(this.meetings[c], (step) => step <= this.position); }
  memberState(m) { return this.history[m][leading(this.history[m], (state) => state.step <= this.position) - 1] ?? AT_REST; }
  timeText(time) { return this.unit === "s" ? duration(time) : `${this.unit} ${whole(time)}`; }
  lapse(time) { return this.unit === "s" ? duration(time) : counted(time, this.unit); }
  barText(bar) { return `${bar.look} for ${this.lapse(Math.min(bar.end, this.steps.at(-1).time) - bar.start)} from ${this.timeText(bar.start)}`; }

  ticks(from, to, count) {
    const { times } = roundTimes(from, to, this.unit === "s" ? count : Math.min(count, to - from));
    return times.map((time) => [time, this.unit === "s" ? `${+time.toPrecision(12)}s` : this.timeText(time)]);
  }

  describeMoment() {
    const { time, moves = [], notes = [] } = this.steps[this.position], looping = this.loop >= 0 && this.position >= this.loop;
    return [
      el("h2", {}, `Step ${whole(this.position)}`, el("span", { class: "quiet" }, this.unit !== "step" && ` · ${this.timeText(time)}`, looping && " · in the loop")),
      moves.length ? this.list(moves, (move) => [this.memberLink(move.member), ": ", el("code", {}, move.action)], 6)
        : el("p", { class: "quiet" }, this.position ? "Nobody moves." : "The state at the start."),
      notes.slice(0, LISTED).map(({ kind, text }) => el("p", { class: kind === "violation" ? "finding" : "finding remark" }, text)),
    ];
  }

  /** What a member is doing, and for how long. */
  doing(m) {
    const { look, pointer } = this.memberState(m), [bar] = this.barsAt(m, this.time);
    const committee = pointer >= 0 && this.committeeLink(pointer), pointing = committee && [" and points to ", committee];
    // A lasso's violation names those who want to meet. Status idle says only that no call has begun.
    const wants = this.loop >= 0 && this.position >= this.loop - 1 && this.flags.has(m);
    const words = {
      idle: wants ? " wants to meet, but has not begun its call" : " has not begun a call", down: " is down", calling: [" is calling", pointing], reserved: [" is reserved for fairness", pointing],
      agreed: [" has agreed to ", committee || "meet"], meeting: [" is in a meeting of ", committee], leaving: [" has yet to leave ", committee || "its meeting"],
    };
    return [this.memberLink(m), words[look], bar && this.time > bar.start && ` (${this.lapse(this.time - bar.start)})`];
  }

  /** The members that keep a committee from meeting. */
  inTheWay(c) {
    return this.committees[c].members.filter((m) => {
      const { look, pointer } = this.memberState(m);
      return ["idle", "down", "leaving"].includes(look) || (look !== "calling" && pointer !== c);
    });
  }

  starves(committees) {
    return this.loop >= 0 && committees.every((c) => !(this.meetings[c].at(-1) >= this.loop))
      && el("p", { class: "finding" }, "The loop never brings it to a meeting.");
  }

  describeMember(m) {
    const { status, look, token, detail } = this.memberState(m);
    const obstacle = (c) => {
      const [first] = this.inTheWay(c).filter((other) => other !== m);
      return first === undefined || this.looks[c] === "meeting" ? labelOf(this.looks[c]) : ["waits: ", this.doing(first)];
    };
    return [
      el("p", {}, swatch(look), "status ", el("code", {}, status), token && ", holds the token"),
      el("p", { class: "why" }, this.doing(m), "."),
      this.starves(this.seats[m]),
      this.findings.filter((f) => f.members?.includes(m)).map((f) => el("p", { class: "finding" }, f.text)),
      detail && el("pre", {}, detail),
      el("h3", {}, counted(this.seats[m].length, "committee")),
      this.committeeList(this.seats[m], obstacle),
    ];
  }

  describeCommittee(c) {
    const obstacles = this.inTheWay(c), free = this.looks[c] === "meeting" ? "It is meeting." : "All its members are calling, and have not yet agreed on it.";
    return [
      el("p", {}, swatch(this.looks[c]), `${counted(this.timesMet(c), "meeting")} so far`),
      el("div", { class: "why" }, obstacles.length ? ["It waits because", this.list(obstacles, (m) => this.doing(m))] : free),
      this.starves([c]),
      this.findings.filter((f) => f.committees?.includes(c)).map((f) => el("p", { class: "finding" }, f.text)),
      el("h3", {}, "Members"),
      this.list(this.committees[c].members, (m) => [swatch(this.memberState(m).look), this.doing(m)]),
    ];
  }
}
