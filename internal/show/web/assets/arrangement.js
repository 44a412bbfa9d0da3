// The order in which the views show the members: by the groups of one kind, or else by name.
//
//   order      the members
//   place[m]   a member's index in that order
//   bands      runs of the order, {name, members, from, group}; none if it is by name
//   bandOf[m]  the index of a member's band
class Arrangement {
  bands = [];
  bandOf = [];

  constructor({ members, groups }, kind) {
    this.kind = kind;
    // A member of two groups of a kind stands with the first.
    const add = (name, all, group) => {
      const own = all.filter((m) => this.bandOf[m] === undefined), last = this.bands.at(-1);
      for (const m of own) this.bandOf[m] = this.bands.length;
      if (own.length) this.bands.push({ name, members: own, from: last ? last.from + last.members.length : 0, group });
    };
    groups.forEach((group, g) => group.kind === kind && add(group.name, group.members, g));
    if (this.bands.length) add(`no ${kind}`, range(members.length));
    this.order = this.bands.length ? this.bands.flatMap((band) => band.members) : range(members.length);
    this.place = placesIn(this.order);
    this.labels = new Labels(this.bands.map((band) => band.name));
  }
}

function placesIn(order) {
  const place = new Int32Array(order.length);
  order.forEach((m, i) => (place[m] = i));
  return place;
}

/** Bands of members that follow each other, for a fleet that is too large to show one by one and has no groups. */
function blocksOf(names) {
  const size = Math.ceil(Math.sqrt(names.length));
  return range(Math.ceil(names.length / size)).map((i) => {
    const from = i * size, members = range(Math.min(size, names.length - from)).map((k) => from + k);
    return { name: `${names[from]} to ${names[members.at(-1)]}`, members, from };
  });
}
