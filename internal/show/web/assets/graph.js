const MOST_DRAWN = 600; // committees; more would hide each other
const MOST_ACROSS_ROWS = 40;

// The members as discs. A pair is a line between two, and any other committee a
// small square with a spoke to each member.
class Graph extends Surface {
  maxZoom = 16;

  constructor(app) {
    super(app, "graph", "Hypergraph. Left and right choose a member, up and down its committees.");
  }

  measure() {
    const { shape, members, arrangement } = this.source, n = members.length;
    if (this.shape !== shape || (this.arrangement !== arrangement && arrangement.bands.length + this.arrangement.bands.length > 0)) {
      Object.assign(this, { shape, arrangement, rows: null, round: false }, placeMembers(this.source));
    }
    this.extent = [this.room * this.zoom, this.depth * this.zoom];
    if (this.rows) this.measureRows();
    else {
      this.radial = this.round && n > 16;
      const names = this.nameWidth(Math.min(this.room / 5, 100)) + (n > 64 ? 12 : 24), margins = [names, this.radial ? names : 36];
      this.side = Math.max(Math.min(...this.extent.map((size, k) => size - 2 * margins[k])), 40);
      [this.spacing, this.nameRoom] = [this.side * this.gap, names];
      this.at = this.points.map((point) => point.map((x, k) => this.extent[k] / 2 + (x - 0.5) * this.side));
    }
    this.radius = clamp(this.spacing * 0.36, 1.5, 11);
  }

  /** Each panel of rows has its bands' names on its left. */
  measureRows() {
    const { panels, columns, depth, cells, heads } = this.rows, names = this.bandWidth() + 6, panel = (this.extent[0] - 4) / panels;
    const [across, down] = [(panel - names) / columns, (this.extent[1] - 8) / depth];
    const point = ([p, column, row]) => [p * panel + names + (column + 0.5) * across, 4 + (row + 0.5) * down];
    Object.assign(this, { radial: false, spacing: Math.min(across, down), down, nameRoom: 112, at: cells.map(point), heads: heads.map(([p, row]) => point([p, -0.5, row])) });
  }

  /** The middle of a committee; a committee of one sits beside its member. */
  hubOf(c) {
    const { members } = this.source.committees[c], aside = members.length === 1 ? this.radius + 8 : 0;
    return [0, 1].map((k) => members.reduce((sum, m) => sum + this.at[m][k], 0) / members.length - aside);
  }

  /** The committees worth drawing, those on top last. */
  shown() {
    const { committees, looks, seats, counts } = this.source, { selection, only } = this.app;
    const wanted = (look) => (this.meets(look) || look === "failed" || look === only) && counts[look] <= (this.rows && look !== only ? MOST_ACROSS_ROWS : MOST_DRAWN);
    const own = selection?.member === undefined ? selection?.committees ?? [] : seats[selection.member].slice(0, MOST_DRAWN);
    const chosen = selection?.committee === undefined ? [] : [selection.committee];
    const rank = (c) => (c === chosen[0] ? 3 : this.meets(looks[c]) ? 2 : looks[c] === "failed" ? 1 : 0);
    const usual = !this.partial ? range(committees.length)
      : this.source.committeeLooks.filter(wanted).flatMap((look) => this.source.withLook(look)).sort((a, b) => a - b);
    const shown = new Set([...usual, ...own, ...chosen]);
    return [...shown].sort((a, b) => rank(a) - rank(b));
  }

  get partial() { return this.source.committees.length > (this.rows ? MOST_ACROSS_ROWS : MOST_DRAWN); }
  meets(look) { return look === "running" || look === "meeting"; }

  draw(ctx) {
    ctx.translate(-this.left, -this.top);
    ctx.lineCap = "round";
    if (this.round) this.drawArcs(ctx);
    this.drawn = this.shown();
    for (const c of this.drawn) this.drawCommittee(ctx, c);
    ctx.globalAlpha = 1;
    const states = this.at.map((_, m) => this.source.memberState(m));
    if (this.radius > 3) states.forEach(({ pointer, look }, m) => pointer >= 0 && look !== "meeting" && this.drawPointer(ctx, m, pointer));
    const inSight = range(states.length).filter((m) => Math.abs(this.at[m][0] - this.left - this.width / 2) < this.width && Math.abs(this.at[m][1] - this.top - this.height / 2) < this.height);
    const judged = (m) => this.source.flags.get(m) in LOOKS;
    for (const m of inSight) if (!judged(m)) this.drawMember(ctx, m, states[m]);
    this.drawBands(ctx);
    for (const m of this.named(inSight)) this.drawName(ctx, m);
    for (const m of inSight) if (judged(m)) this.drawVerdict(ctx, m);
    states.forEach(({ token }, m) => token && this.drawTokenOf(ctx, m));
    this.present = new Set(states.flatMap(({ look, token }) => (token ? [look, "token"] : look)).concat([...this.source.flags.values()]));
  }

  /** The angles between which a band lies on the circle. */
  arcOf({ from, members }) { return [from - 0.3, from + members.length - 0.7].map((i) => (2 * Math.PI * i) / this.at.length - Math.PI / 2); }

  drawArcs(ctx) {
    Object.assign(ctx, { strokeStyle: palette.colour("wash"), lineWidth: 2 * this.radius + 8, lineCap: "butt" });
    for (const band of this.source.arrangement.bands) {
      ctx.beginPath();
      ctx.arc(this.extent[0] / 2, this.extent[1] / 2, this.side / 2, ...this.arcOf(band));
      ctx.stroke();
    }
    ctx.lineCap = "round";
  }

  drawBands(ctx) {
    const { arrangement } = this.source, { bands } = arrangement, width = this.bandWidth();
    if (this.rows) {
      for (const i of this.labelled(range(bands.length), this.down, this.bandTests(bands))) {
        this.writeBand(ctx, arrangement, i, this.heads[i][0] - 4, this.heads[i][1], { align: "right", width });
      }
    } else if (bands.length <= 16) {
      bands.forEach((band, i) => {
        const [from, to] = this.arcOf(band), angle = (from + to) / 2, r = this.side / 2 - this.radius - 18;
        const [x, y] = [this.extent[0] / 2 + (r - width / 4) * Math.cos(angle), this.extent[1] / 2 + r * Math.sin(angle)];
        this.writeBand(ctx, arrangement, i, x, y, { align: "center", width, halo: palette.colour("card") });
      });
    }
  }

  /** A square among the discs, which is never too small for its sign. */
  drawVerdict(ctx, m) {
    const [x, y] = this.at[m], look = this.source.flags.get(m), r = Math.max(this.radius, 6);
    ctx.fillStyle = palette.solid(look);
    ctx.fillRect(x - r, y - r, 2 * r, 2 * r);
    write(ctx, LOOKS[look].sign, x, y + 0.5, { align: "center", colour: palette.ink(look), bold: true });
    if (this.app.chosenMembers.has(m)) outline(ctx, x - r - 1, y - r - 1, 2 * r + 2, 2 * r + 2);
  }

  drawCommittee(ctx, c) {
    const { members } = this.source.committees[c], look = this.source.looks[c], hub = this.hubOf(c), { selection } = this.app;
    const chosen = c === selection?.committee, near = members.includes(selection?.member);
    const meets = this.meets(look), crowded = this.drawn.length > (this.rows ? 12 : 150) && !near;
    const width = meets ? clamp(this.radius * 0.55, 1, 6) : crowded ? 0.5 : look === "failed" || this.drawn.length <= 20 ? 1.5 : 1;
    const colour = meets || look === "failed" || look === "succeeded" ? palette.solid(look) : palette.solid("skipped");
    const spokes = members.length === 2 ? members.map((m) => this.at[m]) : members.flatMap((m) => [this.at[m], hub]);
    const aside = this.app.dims(look) || (selection?.member !== undefined && !near);
    ctx.globalAlpha = chosen ? 1 : aside ? (this.drawn.length > 40 ? 0.18 : 0.45) : meets || near || (look === "failed" && !this.rows) ? 1 : 0.7;
    if (chosen) {
      stroke(ctx, palette.colour("ink"), width + 6, ...spokes);
      stroke(ctx, palette.colour("card"), width + 3, ...spokes);
    }
    ctx.setLineDash(look === "failed" ? [5, 4] : []);
    ctx.lineDashOffset = (c * c) % 9; // dashes in step would make false rings
    stroke(ctx, colour, width, ...spokes);
    ctx.setLineDash([]);
    if (members.length === 2) return;
    const half = clamp(this.radius * 0.3, 1, 3) + width / 2;
    ctx.fillStyle = colour;
    ctx.fillRect(hub[0] - half, hub[1] - half, 2 * half, 2 * half);
  }

  drawTokenOf(ctx, m) {
    const [x, y] = this.at[m], [dx, dy] = this.outward(m), away = this.radius + 3;
    drawToken(ctx, x - dy * away, y + dx * away, 6);
  }

  drawPointer(ctx, m, c) {
    const [x, y] = this.at[m], [hx, hy] = this.hubOf(c), length = this.radius + clamp(this.radius * 1.8, 6, 20);
    ctx.save();
    ctx.translate(x, y);
    ctx.rotate(Math.atan2(hy - y, hx - x));
    stroke(ctx, palette.colour("ink"), 1.8, [0, 0], [length, 0], [length - 5, -3.5], [length, 0], [length - 5, 3.5]);
    ctx.restore();
  }

  drawMember(ctx, m, { look }) {
    const [x, y] = this.at[m], r = this.radius, chosen = this.app.chosenMembers.has(m);
    ctx.beginPath();
    ctx.arc(x, y, r, 0, 2 * Math.PI);
    Object.assign(ctx, { fillStyle: palette.solid(look), strokeStyle: palette.colour(chosen ? "ink" : "quiet"), lineWidth: chosen ? 2.5 : 1 });
    ctx.fill();
    if (chosen || r > 3) ctx.stroke();
    if (r >= 7) write(ctx, LOOKS[look].sign ?? "", x, y + 0.5, { align: "center", colour: palette.ink(look), bold: true });
  }

  named(members) {
    const { chosenMembers } = this.app, { flags, arrangement: { order, place } } = this.source;
    if (this.round) return this.labelled(members.map((m) => place[m]), this.spacing, this.memberTests, order.length).map((i) => order[i]);
    // Among rows a name hides other members, so a square goes without.
    const flagged = (m) => flags.has(m) && !(this.rows && flags.get(m) in LOOKS), roomy = this.spacing >= (this.rows ? this.nameWidth(112) : 36);
    return members.filter((m) => roomy || flagged(m) || (chosenMembers.has(m) && chosenMembers.size <= 8));
  }

  /** The direction from a member in which its name is least in the way of its committees. */
  outward(m) {
    const [x, y] = this.at[m];
    if (this.rows) return [x < this.extent[0] * 0.15 ? 0.3 : x > this.extent[0] * 0.85 ? -0.3 : 0, y > 30 ? -0.8 : 0.8];
    if (this.round) return this.points[m].map((k) => 2 * k - 1);
    const angles = this.source.seats[m].slice(0, 32).map((c) => this.hubOf(c)).map(([hx, hy]) => Math.atan2(hy - y, hx - x)).sort((a, b) => a - b);
    const gaps = angles.map((angle, i) => (angles[i + 1] ?? angles[0] + 2 * Math.PI) - angle), widest = gaps.indexOf(Math.max(...gaps));
    const angle = angles.length ? angles[widest] + gaps[widest] / 2 : Math.PI / 2;
    return [Math.cos(angle), Math.sin(angle)];
  }

  drawName(ctx, m) {
    const [x, y] = this.at[m], away = this.radius + 7, options = { width: this.round ? this.nameRoom : 112, halo: palette.colour("card") };
    const [dx, dy] = this.outward(m), align = dx > 0.2 ? "left" : dx < -0.2 ? "right" : "center";
    ctx.save();
    ctx.translate(x, y);
    if (this.radial) {
      ctx.rotate(Math.atan2(dy, dx) + (dx < 0 ? Math.PI : 0));
      this.writeName(ctx, m, dx < 0 ? -away : away, 0, { ...options, align: dx < 0 ? "right" : "left" });
    } else this.writeName(ctx, m, dx * away, dy * (away + 4), { ...options, align });
    ctx.restore();
  }

  pick(x, y) {
    const point = [x + this.left, y + this.top];
    const nearest = (items, distance, within) => items.reduce((best, item) => {
      const d = distance(item);
      return d <= best.within ? { item, within: d } : best;
    }, { within }).item;
    const member = nearest(range(this.at.length), (m) => distanceToLine(point, this.at[m], this.at[m]), this.radius + 3);
    if (member !== undefined) return { member };
    const band = this.rows ? this.heads.findIndex(([hx, hy]) => Math.abs(point[1] - hy) < this.down / 2 && point[0] < hx && point[0] > hx - this.bandWidth()) : -1;
    if (band >= 0) return selectionOfBand(this.source.arrangement.bands[band]);
    const committee = nearest(this.drawn ?? [], (c) => {
      const hub = this.hubOf(c);
      return this.source.committees[c].members.reduce((least, m) => Math.min(least, distanceToLine(point, this.at[m], hub)), Infinity);
    }, 5);
    return committee === undefined ? null : { committee };
  }

  move(dx, dy) {
    const { selection } = this.app, { order, place } = this.source.arrangement, n = order.length;
    if (!selection) return { member: order[0] };
    const row = this.app.rowOf(selection), seats = this.source.seats[row];
    if (dx) return { member: order[(place[row] + dx + n) % n] };
    const committee = seats[seats.indexOf(selection.committee) + dy];
    return committee === undefined ? { member: row } : { committee, row };
  }

  locate(selection) { return selection.committee === undefined ? this.at[this.app.rowOf(selection)] : this.hubOf(selection.committee); }

  legend() {
    return [
      legendOf([...Object.keys(LOOKS), "token"].filter((look) => this.present.has(look))),
      this.source.counts.failed > 0 && el("span", {}, "╌ failed"),
      this.source.hasPointers && el("span", {}, "→ pointer"),
      this.partial && el("span", {}, "select a member to see its committees"),
    ];
  }
}

function distanceToLine([x, y], [ax, ay], [bx, by]) {
  const dx = bx - ax, dy = by - ay, along = clamp(((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy) || 0, 0, 1);
  return Math.hypot(x - ax - along * dx, y - ay - along * dy);
}
