const SCROLL_BAR = 12;
const TALLEST = 390;

// A lane for each member, with time running to the right. Jobs at once lie one above the other.
// If the lanes do not all fit, those of marked members come first.
class Timeline extends Surface {
  maxZoom = 4096;
  head = 22;

  constructor(app) {
    super(app, "timeline", "Timeline. Up and down choose a member, left and right its meetings.");
  }

  measure() {
    const lanes = this.source.members.length;
    this.lane = Math.max(lanes <= 8 ? 26 : lanes <= 16 ? 19 : 15, Math.min(this.source.units, 4) * (lanes <= 16 ? 14 : 7) + 4);
    this.bands = this.bandWidth();
    this.gutter = this.bands + this.nameWidth(Math.min(this.room / 3, 170)) + 22;
    this.span = Math.max(this.room - this.gutter - SCROLL_BAR - 4, 1) * this.zoom;
    this.extent = [this.gutter + this.span + 4, this.head + lanes * this.lane + 3];
    this.box.style.height = `${Math.min(this.extent[1] + (this.zoom > 1 ? SCROLL_BAR : 0), TALLEST)}px`;
    const { flags, arrangement: { order, place } } = this.source;
    this.pinned = this.extent[1] > TALLEST && flags.size < lanes ? flags.size : 0;
    this.order = this.pinned ? this.source.flaggedFirst(order) : order;
    this.place = this.pinned ? placesIn(this.order) : place;
  }

  xOf(time) { return this.gutter + ((time - this.source.start) / (this.source.end - this.source.start)) * this.span; }
  timeAt(x) { return this.source.start + ((x + this.left - this.gutter) / this.span) * (this.source.end - this.source.start); }
  yOf(m) { return this.head + (this.place[m] + 0.5) * this.lane; }

  draw(ctx) {
    const first = Math.floor(this.top / this.lane);
    const inSight = this.order.slice(first, first + Math.ceil(this.height / this.lane));
    for (const m of inSight) {
      ctx.fillStyle = palette.colour(this.app.chosenMembers.has(m) ? "wash" : this.place[m] % 2 ? "card" : "faint");
      ctx.fillRect(0, this.yOf(m) - this.top - this.lane / 2, this.width, this.lane);
      this.writeName(ctx, m, this.gutter - 8, this.yOf(m) - this.top, { align: "right", width: this.gutter - this.bands - 10 });
    }
    this.drawBands(ctx, inSight);
    ctx.clearRect(0, 0, this.width, this.head);
    ctx.beginPath();
    ctx.rect(this.gutter - 4, 0, this.width, this.height);
    ctx.clip();
    this.drawAxis(ctx);
    ctx.save();
    ctx.beginPath();
    ctx.rect(0, this.head, this.width, this.height);
    ctx.clip();
    for (const m of inSight) this.drawLane(ctx, m);
    ctx.restore();
    this.drawMarks(ctx);
  }

  /** Names each group at its first lane in sight, and draws a line above it. */
  drawBands(ctx, inSight) {
    const { arrangement } = this.source, { bandOf } = arrangement, whole = inSight.find((m) => this.yOf(m) - this.top >= this.head + 5);
    for (const m of inSight) {
      const y = this.yOf(m) - this.top, i = this.place[m], begins = i > 0 && bandOf[m] !== bandOf[this.order[i - 1]];
      const edge = Math.round(y - this.lane / 2) + 0.5, unpinned = i > 0 && i === this.pinned;
      if (unpinned || (begins && i > this.pinned)) stroke(ctx, palette.colour("quiet"), unpinned ? 2 : 1, [0, edge], [this.width, edge]);
      if (this.bands && (begins || m === whole || i <= this.pinned)) this.writeBand(ctx, arrangement, bandOf[m], 3, y, { width: this.bands - 3 });
    }
  }

  drawAxis(ctx) {
    const [from, to] = [this.timeAt(this.gutter), this.timeAt(this.width)];
    for (const [time, text] of this.source.ticks(from, to, Math.max((this.width - this.gutter) / 110, 1))) {
      const x = Math.round(this.xOf(time) - this.left) + 0.5;
      stroke(ctx, palette.colour("line"), 1, [x, 4], [x, this.height]);
      write(ctx, text, x + 4, 10, { width: this.width - x > ctx.measureText(text).width + 8 ? Infinity : 0 });
    }
  }

  /** Calls visit with each bar in sight, and its left edge and width. */
  eachBar(bars, visit) {
    const [from, to] = [this.timeAt(this.gutter), this.timeAt(this.width)];
    for (let i = Math.max(leading(bars, (bar) => bar.start <= from) - 1, 0); i < bars.length && bars[i].start <= to; i++) {
      const x = Math.max(this.xOf(bars[i].start) - this.left, this.gutter - 8);
      const width = Math.min(this.xOf(bars[i].end) - this.left, this.width + 8) - x;
      if (width >= 0) visit(bars[i], x, Math.max(width > 4 ? width - 1 : width, 1));
    }
  }

  drawLane(ctx, m) {
    const y = this.yOf(m) - this.top, full = this.lane - 4, tracks = this.source.tracksOf(m), pitch = (full + 1) / tracks.length;
    tracks.forEach((bars, i) => this.drawTrack(ctx, m, bars, y + (i - (tracks.length - 1) / 2) * pitch, Math.max(pitch - 1, 1)));
    this.eachBar(this.source.tokenLanes[m] ?? [], (_, x, width) => {
      stroke(ctx, palette.colour("token"), 3, [x, y + full / 2], [x + width, y + full / 2]);
      if (width > 6) drawToken(ctx, x, y + full / 2 - 1, 3);
    });
  }

  drawTrack(ctx, m, bars, y, full) {
    const urgent = [], chosen = [];
    const paint = (bar, x, width) => {
      const height = full * (LOOKS[bar.look].height ?? 1);
      ctx.globalAlpha = this.app.dims(bar.look) ? 0.15 : 1;
      ctx.fillStyle = palette.patterned(bar.look);
      ctx.fillRect(x, y - height / 2, width, height);
      if (width < 36 || height < full || full < 11 || bar.committee < 0) return;
      write(ctx, (room) => this.source.labelIn(ctx, m, bar.committee, room), x + 4, y + 0.5, { width: width - 7, colour: palette.ink(bar.look), halo: palette.solid(bar.look) });
    };
    this.eachBar(bars, (bar, x, width) => {
      // A short failure is drawn last and wide enough to see, or its neighbours would hide it.
      if (bar.look === "failed") urgent.push([bar, x, Math.max(width, 2)]);
      else paint(bar, x, width);
      if (bar.committee === this.app.selection?.committee && !LOOKS[bar.look].height) chosen.push([x, width]);
    });
    for (const args of urgent) paint(...args);
    ctx.globalAlpha = 1;
    for (const [x, width] of chosen) outline(ctx, x, y - full / 2, width, full);
  }

  drawMarks(ctx) {
    const { marks, time, end } = this.source;
    let free = -Infinity; // where the last label ends
    for (const mark of marks) {
      const x = this.xOf(mark.time) - this.left;
      if (x < 0 || x > this.width || x < free - 66) continue;
      const colour = palette.colour(mark.alarming ? "failed" : "accent");
      ctx.setLineDash([4, 3]);
      stroke(ctx, colour, 1.5, [x, 2], [x, this.height]);
      ctx.setLineDash([]);
      if (x < free) continue;
      const left = Math.min(x + 1, this.width - 66);
      ctx.clearRect(left, 0, 66, this.head - 2);
      write(ctx, mark.text, left + 3, 10, { colour, bold: true });
      free = x + 70;
    }
    if (time >= end) return;
    const x = this.xOf(time) - this.left;
    ctx.globalAlpha = 0.55;
    ctx.fillStyle = palette.colour("card");
    ctx.fillRect(x, this.head, this.width - x, this.height);
    ctx.globalAlpha = 1;
    stroke(ctx, palette.colour("ink"), 2, [x, this.head - 4], [x, this.height]);
  }

  pick(x, y) {
    const lane = Math.floor((y + this.top - this.head) / this.lane), member = this.order[lane], time = this.timeAt(x);
    if (y < this.head) return x < this.gutter ? null : { seek: time };
    if (member === undefined) return null;
    if (x < this.bands) return selectionOfBand(this.source.arrangement.bands[this.source.arrangement.bandOf[member]]);
    if (x < this.gutter) return { member };
    const tracks = this.source.tracksOf(member), depth = (y + this.top - this.head) / this.lane - lane;
    const bars = tracks[Math.floor(depth * tracks.length)], bar = bars[leading(bars, (b) => b.start <= this.timeAt(x + 1)) - 1];
    return bar && bar.end >= this.timeAt(x - 2) ? this.selectionOf(member, bar) : { member, time };
  }

  selectionOf(member, bar) {
    return bar.committee < 0 ? { member, bar } : { committee: bar.committee, row: member, bar };
  }

  move(dx, dy) {
    const { selection } = this.app, row = selection && this.app.rowOf(selection);
    if (!selection) return { member: this.order[0] };
    if (dy) return { member: this.order[clamp(this.place[row] + dy, 0, this.order.length - 1)] };
    const bars = this.source.lanes[row];
    // A live page makes a changed committee's bars anew, so the selected one may be known only by its start.
    const same = bars.includes(selection.bar) ? (b) => b === selection.bar : (b) => b.start === selection.bar.start && b.committee === selection.bar.committee;
    const at = selection.bar ? bars.findIndex(same) : dx > 0 ? -1 : bars.length;
    return bars[at + dx] ? this.selectionOf(row, bars[at + dx]) : null;
  }

  locate(selection) {
    const row = this.app.rowOf(selection);
    const bar = selection.bar ?? this.source.lanes[row].findLast((b) => b.committee === selection.committee);
    if (!bar) return [this.left + (this.gutter + this.width) / 2, this.yOf(row)];
    const tracks = this.source.tracksOf(row), track = Math.max(tracks.findIndex((bars) => bars.includes(bar)), 0);
    return [this.xOf(bar.start), this.yOf(row) + ((track + 0.5) / tracks.length - 0.5) * this.lane];
  }

  legend() { return [legendOf(this.source.laneLooks, "bar"), this.pinned > 0 && el("span", {}, "marked members come first")]; }
}
