// A plan's numbers and durations, for the matrix. Each takes in and lets go of
// one committee's values at a time, since a live plan changes bit by bit.

// The least and the most of some values. Only the loss of either needs a look at them all.
class Spread {
  least = Infinity;
  most = -Infinity;

  include(value) {
    if (value <= this.least) [this.least, this.lostLeast] = [value, false];
    if (value >= this.most) [this.most, this.lostMost] = [value, false];
  }

  exclude(value) {
    this.lostLeast ||= value === this.least;
    this.lostMost ||= value === this.most;
  }

  /** Call after excluding, with a function that returns the values that are left. */
  mend(values) {
    if (!this.lostLeast && !this.lostMost) return;
    Object.assign(this, { least: Infinity, most: -Infinity, lostLeast: false, lostMost: false });
    for (const value of values()) this.include(value);
  }
}

// One name that jobs wrote.
class NumberMetric extends Spread {
  byCommittee = [];
  outlying = new Set(); // the committees that have an outlier
  format = figure;
  spell = exact;

  constructor(plan, name) {
    super();
    Object.assign(this, { plan, name, key: `number ${name}` });
  }

  get outliers() { return this.outlying.size; }

  add({ median, samples }) {
    this.median = median;
    for (const [c, member, value, outlier] of samples) {
      (this.byCommittee[c] ??= []).push({ member, value, outlier });
      this.include(value);
      if (outlier) this.outlying.add(c);
    }
  }

  forget(c) {
    if (!this.byCommittee[c]) return;
    for (const { value } of this.byCommittee[c]) this.exclude(value);
    this.byCommittee[c] = undefined;
    this.outlying.delete(c);
  }

  mend() { super.mend(() => this.byCommittee.flatMap((samples = []) => samples.map(({ value }) => value))); }

  /** Where several members wrote the number, each row shows its own member's. */
  sample(c, row) {
    const samples = this.byCommittee[c];
    return samples && this.plan.ended(c) ? samples.find((s) => s.member === row) ?? samples[0] : undefined;
  }
}

// How long each committee's last success took.
class DurationMetric extends Spread {
  key = "duration";
  name = "time taken";
  format = duration;
  took = [];

  constructor(plan) {
    super();
    this.plan = plan;
  }

  get empty() { return this.least > this.most; }

  /** Takes a committee's bars in the order of their start. */
  add({ committee, start, end, look }) {
    if (look !== "succeeded") return;
    this.forget(committee);
    this.took[committee] = { value: end - start };
    this.include(end - start);
  }

  forget(c) {
    if (!this.took[c]) return;
    this.exclude(this.took[c].value);
    this.took[c] = undefined;
  }

  mend() { super.mend(() => this.took.filter(Boolean).map(({ value }) => value)); }
  sample(c) { return this.took[c] && this.plan.ended(c) ? this.took[c] : undefined; }
}
