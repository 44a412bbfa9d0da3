// What the rows of the matrix, and its columns, stand for:
//   count, at[m]   how many there are, and which one has a member
//   members(i)     the members of one
//   selectionOf(i) what a click on its name selects

class MemberAxis {
  constructor({ arrangement: { order, place } }) { Object.assign(this, { order, count: order.length, at: place }); }
  members(i) { return [this.order[i]]; }
  selectionOf(i) { return { member: this.order[i] }; }
}

// A sample among a thousand members leaves nearly every pair's cell empty, but fills those of their groups.
class BandAxis {
  at = [];

  constructor({ arrangement, members }) {
    this.bands = arrangement.bands.length ? arrangement.bands : blocksOf(members);
    this.labels = arrangement.bands.length ? arrangement.labels : new Labels(this.bands.map((band) => members[band.from]));
    this.count = this.bands.length;
    this.bands.forEach((band, i) => band.members.forEach((m) => (this.at[m] = i)));
  }

  members(i) { return this.bands[i].members; }
  selectionOf(i) { return selectionOfBand(this.bands[i]); }
}

const selectionOfBand = ({ group, members }) => (group === undefined ? { member: members[0] } : { group });
