const MOST_DRAWN = 600; // committees; more would hide each other

// The members as discs. A pair is a line between two, and any other committee a
// small square with a spoke to each member.
class Graph extends Surface {
  maxZoom = 16;

  constructor(app) {
    super(app, "graph", "Hypergraph. Left and right choose a member, up and down its committees.");
  }

  measure() {
    const { shape, members } = this.source, n = members.length;
    if (this.shape !== shape) Object.assign(this, { shape }, placeMembers(this.source));
    this.extent = [this.room * this.zoom, this.depth * this.zoom];
    this.radial = this.round && n > 16;
    const names = this.nameWidth(100) + (n > 64 ? 12 : 24), margins = [names, this.radial ? names : 36];
    const side = Math.max(Math.min(...this.extent.map((size, k) => size - 2 * margins[k])), 40);
    this.spacing = side * this.gap;
    this.radius = clamp(this.spacing * 0.36, 1.5, 11);
    this.at = this.points.map((point) => point.map((x, k) => this.extent[k] / 2 + (x - 0.5) * side));
  }

  /** The middle of a committee; a committee of one sits beside its member. */
  hubOf(c) {
    const { members } = this.source.committees[c], aside = members.length === 1 ? this.radius + 8 : 0;
    return [0, 1].map((k) => members.reduce((sum, m) => sum + this.at[m][k], 0) / members.length - aside);
  }

  /** The committees worth drawing, those on top last. */
  shown() {
    const { committees, looks, seats, counts } = this.source, { selection, only } = this.app;
    const wanted = (look) => (this.meets(look) || look === "failed" || look === only) && counts[look] <= MOST_DRAWN;
    const own = selection?.member === undefined ? selection?.committees ?? [] : seats[selection.member].slice(0, MOST_DRAWN);
    const chosen = selection?.committee === undefined ? [] : [selection.committee];
    const rank = (c) => (c === chosen[0] ? 3 : this.meets(looks[c]) ? 2 : looks[c] === "failed" ? 1 : 0);
    const usual = committees.length <= MOST_DRAWN ? range(committees.length)
      : this.source.committeeLooks.filter(wanted).flatMap((look) => this.source.withLook(look)).sort((a, b) => a - b);
    const shown = new Set([...usual, ...own, ...chosen]);
    return [...shown].sort((a, b) => rank(a) - rank(b));
  }

  meets(look) { return look === "running" || look === "meeting"; }

  draw(ctx) {
    ctx.translate(-this.left, -this.top);
    ctx.lineCap = "round";
    this.drawn = this.shown();
    for (const c of this.drawn) this.drawCommittee(ctx, c);
    ctx.globalAlpha = 1;
    const states = this.at.map((_, m) => this.source.memberState(m));
    if (this.radius > 3) states.forEach(({ pointer, look }, m) => pointer >= 0 && look !== "meeting" && this.drawPointer(ctx, m, pointer));
    const inSight = range(states.length).filter((m) => Math.abs(this.at[m][0] - this.left - this.width / 2) < this.width && Math.abs(this.at[m][1] - this.top - this.height / 2) < this.height);
    for (const m of inSight) this.drawMember(ctx, m, states[m]);
    for (const m of this.named(inSight)) this.drawName(ctx, m);
    states.forEach(({ token }, m) => token && this.drawTokenOf(ctx, m));
    this.present = new Set(states.flatMap(({ look, token }) => (token ? [look, "token"] : look)));
  }

  drawCommittee(ctx, c) {
    const { members } = this.source.committees[c], look = this.source.looks[c], hub = this.hubOf(c), { selection } = this.app;
    const chosen = c === selection?.committee, near = members.includes(selection?.member);
    const meets = this.meets(look), crowded = this.drawn.length > 150;
    const width = meets ? clamp(this.radius * 0.55, 1, 6) : crowded ? 0.5 : look === "failed" || this.drawn.length <= 20 ? 1.5 : 1;
    const colour = meets || look === "failed" || look === "succeeded" ? palette.solid(look) : palette.solid("skipped");
    const spokes = members.length === 2 ? members.map((m) => this.at[m]) : members.flatMap((m) => [this.at[m], hub]);
    const aside = this.app.dims(look) || (selection?.member !== undefined && !near);
    ctx.globalAlpha = chosen ? 1 : aside ? (this.drawn.length > 40 ? 0.18 : 0.45) : meets || near || look === "failed" ? 1 : 0.7;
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
    if (this.round) return this.labelled(members, this.spacing);
    const { chosenMembers } = this.app;
    return members.filter((m) => this.spacing >= 36 || this.source.suspects.has(m) || (chosenMembers.has(m) && chosenMembers.size <= 8));
  }

  /** The direction from a member in which its name is least in the way of its committees. */
  outward(m) {
    const [x, y] = this.at[m];
    if (this.round) return this.points[m].map((k) => 2 * k - 1);
    const angles = this.source.seats[m].slice(0, 32).map((c) => this.hubOf(c)).map(([hx, hy]) => Math.atan2(hy - y, hx - x)).sort((a, b) => a - b);
    const gaps = angles.map((angle, i) => (angles[i + 1] ?? angles[0] + 2 * Math.PI) - angle), widest = gaps.indexOf(Math.max(...gaps));
    const angle = angles.length ? angles[widest] + gaps[widest] / 2 : Math.PI / 2;
    return [Math.cos(angle), Math.sin(angle)];
  }

  drawName(ctx, m) {
    const [x, y] = this.at[m], away = this.radius + 7, options = { width: 112, halo: palette.colour("card") };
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
    const committee = nearest(this.drawn ?? [], (c) => {
      const hub = this.hubOf(c);
      return this.source.committees[c].members.reduce((least, m) => Math.min(least, distanceToLine(point, this.at[m], hub)), Infinity);
    }, 5);
    return committee === undefined ? null : { committee };
  }

  move(dx, dy) {
    const { selection } = this.app, n = this.at.length;
    if (!selection) return { member: 0 };
    const row = this.app.rowOf(selection), seats = this.source.seats[row];
    if (dx) return { member: (row + dx + n) % n };
    const committee = seats[seats.indexOf(selection.committee) + dy];
    return committee === undefined ? { member: row } : { committee, row };
  }

  locate(selection) { return selection.committee === undefined ? this.at[this.app.rowOf(selection)] : this.hubOf(selection.committee); }

  legend() {
    const partial = this.source.committees.length > MOST_DRAWN;
    return [
      legendOf([...Object.keys(LOOKS), "token"].filter((look) => this.present.has(look))),
      this.source.counts.failed > 0 && el("span", {}, "╌ failed"),
      this.source.hasPointers && el("span", {}, "→ pointer"),
      partial && el("span", {}, "select a member to see its committees"),
    ];
  }
}

function distanceToLine([x, y], [ax, ay], [bx, by]) {
  const dx = bx - ax, dy = by - ay, along = clamp(((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy) || 0, 0, 1);
  return Math.hypot(x - ax - along * dx, y - ay - along * dy);
}
