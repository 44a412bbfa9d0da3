const LISTED = 50; // items of a list in the details, until more are asked for

// What the views draw: a graph, and what happened on it. Plan and Replay add:
//   start, end         the times that the timeline spans
//   lanes, tokenLanes  for each member, its bars {start, end, committee, look} in order
//   marks              labelled times
//   last               the greatest position of the cursor
//   seek(position)     sets position, time, moment and, through setLooks, each committee's look
//   positionAt(time)   the cursor's position for a time
//   memberState(m)     {look, token, pointer} at the cursor
//   metrics, findings  numbers for the matrix, and sentences for the summary
//   describeMember(m), describeCommittee(c), describeMoment()   nodes for the details
class Source {
  flags = new Map(); // by member: a key of FLAGS
  badGroups = new Set();
  tokenLanes = [];
  marks = [];
  metrics = [];
  findings = [];
  units = 1; // the jobs that a member may have at once

  constructor({ mode, title, policy, shape, members, committees, plan: { groups = [] } = {} }) {
    Object.assign(this, { mode, title, policy, shape, members, committees, groups });
    this.labels = new Labels(members);
    this.kinds = [...new Set(groups.map(({ kind }) => kind))];
    this.groupsOf = members.map(() => []);
    groups.forEach((group, g) => group.members.forEach((m) => this.groupsOf[m].push(g)));
    this.seats = members.map(() => []);
    this.lanes = members.map(() => []);
    const pairs = new Set();
    committees.forEach(({ members: roster }, c) => {
      for (const m of roster) this.seats[m].push(c);
      if (roster.length === 2) pairs.add(roster[0] * members.length + roster[1]);
    });
    this.directed = pairs.size > 0 && [...pairs].every((p) => pairs.has((p % members.length) * members.length + Math.floor(p / members.length)));
  }

  /** Takes over from the source that a new graph has replaced. */
  succeed(old) {
    Object.assign(this, { listed: old.listed, copied: old.copied });
    // A retest only adds committees, for which the members should not jump about.
    const added = this.committees.length - old.committees.length;
    if (added > 0 && added <= old.committees.length && `${this.members}` === `${old.members}`) this.shape = old.shape;
  }

  /** Orders the members by a kind of group, or for "" by name. For no known kind it takes the first that divides them. */
  arrange(kind) {
    const sets = (each) => this.groups.filter((group) => group.kind === each).length;
    if (kind !== "" && !this.kinds.includes(kind)) kind = this.kinds.find((each) => sets(each) > 1 && sets(each) < this.members.length) ?? "";
    if (this.arrangement?.kind !== kind) this.arrangement = new Arrangement(this, kind);
  }

  membersOf({ member, committee, group, pair, sides }) {
    return (this.committees[committee] ?? this.groups[group])?.members ?? sides?.flatMap((band) => band.members) ?? pair ?? [member];
  }

  committeesOf(members) { return [...new Set(members.flatMap((m) => this.seats[m]))].sort((a, b) => a - b); }

  flaggedFirst(members) { return [...Object.keys(FLAGS), undefined].flatMap((flag) => members.filter((m) => this.flags.get(m) === flag)); }

  /** One line about a selection, for the tip and for screen readers. */
  summarize({ member, committee, committees, group, pair, sides, row, bar }, metric) {
    const failed = committees?.filter((c) => this.looks[c] === "failed").length, flag = this.flags.get(member);
    if (committees) {
      const names = sides?.map((band) => band.name) ?? pair.map((m) => this.members[m]);
      return `${[...new Set(names)].join(" and ")}: ${counted(committees.length, "committee")}${failed ? `, ${whole(failed)} failed` : ""}`;
    }
    if (group !== undefined) return `${this.groupName(group)}: ${counted(this.groups[group].members.length, "member")}${this.badGroups.has(group) ? ", bad uplink" : ""}`;
    if (committee === undefined) {
      const words = [flag in LOOKS && flag, bar ? this.barText(bar) : this.memberState(member).look, ...this.groupsOf[member].map((g) => this.groupName(g))];
      return `${this.members[member]}: ${words.filter(Boolean).join(", ")}`;
    }
    const sample = metric?.sample(committee, row);
    const number = sample ? `, ${metric.name} ${(metric.spell ?? metric.format)(sample.value)}${sample.outlier ? ", an outlier" : ""}` : "";
    return `${this.committees[committee].name}: ${bar ? this.barText(bar) : labelOf(this.looks[committee]) + number}`;
  }

  setLooks(looks) {
    this.looks = looks;
    this.counts = Object.fromEntries(this.committeeLooks.map((look) => [look, 0]));
    for (const look of looks) this.counts[look]++;
  }

  setLook(c, look) {
    this.counts[this.looks[c]]--;
    this.counts[look]++;
    this.looks[c] = look;
  }

  /** The first so many committees with a look. It stops at the last, since there may be half a million others. */
  withLook(look, most = Infinity) {
    const found = [];
    while (found.length < Math.min(this.counts[look], most)) found.push(this.looks.indexOf(look, (found.at(-1) ?? -1) + 1));
    return found;
  }

  /** What a bar in a member's lane says: the partner, or else the committee. */
  labelIn(ctx, m, c, width) {
    const { members } = this.committees[c];
    if (members.length === 2) return this.labels.fit(ctx, members[0] === m ? members[1] : members[0], width);
    this.committeeLabels ??= new Labels(this.committees.map(({ name }) => name));
    return this.committeeLabels.fit(ctx, c, width);
  }

  /** Whether a committee's numbers come from an attempt that went wrong. */
  spoilt() { return false; }

  /** A member's lane, split so that no bar hides another. */
  tracksOf(m) { return [this.lanes[m]]; }

  /** The bars of a member's lane that hold a time. */
  barsAt(m, time) {
    return this.tracksOf(m).map((bars) => bars[leading(bars, (b) => b.start <= time) - 1]).filter((bar) => bar && time < bar.end);
  }

  memberLink(m) { return link("member", m, this.members[m]); }
  committeeLink(c) { return link("committee", c, this.committees[c].name); }
  groupName(g) { return `${this.groups[g].kind} ${this.groups[g].name}`; }
  groupLink(g) { return link("group", g, this.groupName(g)); }

  /** How many items of a list are shown. */
  room(atFirst = LISTED) { return Math.max(this.listed ?? 0, atFirst); }

  /** A list that is cut short until the reader asks for more. Items need only be the first of the total. */
  list(items, describe, atFirst, total = items.length) {
    const most = this.room(atFirst), rest = total - most;
    return el("ul", {}, items.slice(0, most).map((item) => el("li", {}, describe(item))),
      rest > 0 && el("li", {}, link("more", most * 4, `and ${whole(rest)} more`)));
  }

  /** Lists committees, the most pressing first. */
  committeeList(committees, remark = (c) => labelOf(this.looks[c]), total, atFirst) {
    const sorted = this.pressing.flatMap((look) => committees.filter((c) => this.looks[c] === look));
    return this.list(sorted, (c) => [swatch(this.looks[c]), this.committeeLink(c), " ", el("span", { class: "quiet" }, remark(c))], atFirst, total);
  }
}

/** About count round numbers from one time to another: multiples of a unit, if any are given. */
function roundTimes(from, to, count, units = [], offset = 0) {
  const least = (to - from) / count, power = 10 ** Math.floor(Math.log10(least));
  const decimal = [1, 2, 5, 10].map((k) => k * power).find((k) => k >= least);
  const step = (least > 0.5 && units.find((unit) => unit >= least)) || decimal, first = Math.ceil((from - offset) / step - 1e-6);
  return { step, times: range(Math.ceil(count) + 1).map((i) => offset + (first + i) * step).filter((t) => t <= to) };
}
