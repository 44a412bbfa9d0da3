const LARGEST_CELL = 80;
const LARGEST_PLAIN = 4; // cell that is surely too small for a pattern
const SMALLEST_SIGNED = 9; // cell that has room for a sign
const MOST_TOUCHED = 20_000; // cells; past this, drawing them all is as quick
const MOST_APART = 128; // members that have a row each, if most of their cells would be empty

// A cell for each two members, or each two groups, which sums up the committees that they
// share. If the graph has pairs in both orders, a pair's first member is in its row.
class Matrix extends Surface {
  cells = el("canvas");
  cellsKey = [];
  touched = new Set(); // the cells that have changed since they were drawn, as row * axis.count + column
  enlarged = new Map(); // the cells that are drawn over their neighbours, by the same key

  constructor(app) {
    super(app, "matrix", "Matrix of pairs. The arrow keys choose two members.");
  }

  get gathered() {
    const { members: { length: n }, committees, arrangement } = this.source, { cells } = this.app.wanted;
    if (cells) return cells === "groups" && (n > MOST_APART || arrangement.bands.length > 0);
    return n > MOST_APART && committees.length < (n * n) / 16;
  }

  get axis() {
    const { arrangement } = this.source, Axis = this.gathered ? BandAxis : MemberAxis;
    if (this.made?.arrangement !== arrangement || !(this.made.axis instanceof Axis)) this.made = { arrangement, axis: new Axis(this.source) };
    return this.made.axis;
  }

  measure() {
    const { count, labels, bands } = this.axis, n = Math.max(count, 1), names = this.nameWidth(Math.min(this.room / 4, 100), labels) + 18;
    // The names of the groups stand outside those of their members.
    this.margins = bands || !this.bandWidth() ? [0, 0] : [this.bandWidth(), 15];
    this.gutter = this.margins[0] + names;
    const fit = (head) => clamp(Math.min(this.room - this.gutter, this.depth - head) / n, 1, LARGEST_CELL);
    this.upright = fit(this.margins[1] + 20) >= names - 6;
    this.head = this.margins[1] + (this.upright ? 20 : names - 4);
    const least = fit(this.head);
    this.maxZoom = LARGEST_CELL / least;
    this.cell = least * Math.min(this.zoom, this.maxZoom);
    this.extent = [this.gutter + n * this.cell, this.head + n * this.cell];
  }

  /** Calls visit with each column of the row and a committee in that cell, which may come twice. */
  eachInRow(row, visit) {
    const { seats, committees, directed } = this.source, { axis } = this;
    for (const m of axis.members(row)) {
      for (const c of seats[m]) {
        const { members } = committees[c];
        if (directed && members.length === 2 && members[0] !== m) continue;
        for (const other of members) if (other !== m || members.length === 1) visit(axis.at[other], c);
      }
    }
  }

  /** For two members it walks their seats, which are in order, side by side. */
  committeesAt(row, column) {
    const { seats, committees, directed } = this.source, { order } = this.axis, found = [];
    if (!order) {
      this.eachInRow(row, (at, c) => at === column && found.push(c));
      return [...new Set(found)].sort((a, b) => a - b);
    }
    const m = order[row], theirs = seats[order[column]];
    let i = 0;
    for (const c of seats[m]) {
      while (i < theirs.length && theirs[i] < c) i++;
      if (theirs[i] !== c) continue;
      const { members } = committees[c];
      if (row === column ? members.length === 1 : !(directed && members.length === 2 && members[0] !== m)) found.push(c);
    }
    return found;
  }

  /** Has the cells of committees that changed drawn again. */
  touch(committees) {
    const { count, at, bands } = this.axis;
    for (const c of committees) {
      const { members } = this.source.committees[c];
      // Signs may spill out of their cells, but few such cells are in sight.
      if (bands || this.cell >= SMALLEST_SIGNED || this.touched.size + members.length ** 2 > MOST_TOUCHED) {
        this.cellsKey = [];
        return;
      }
      for (const row of members) for (const column of members) if (row !== column || members.length === 1) this.touched.add(at[row] * count + at[column]);
    }
  }

  /** The most pressing look among the committees, and the mean of their values. One whose attempt went wrong has no colour of its own. */
  summarize(row, committees) {
    const { metric } = this.app, { source } = this, { looks, pressing } = source, { order } = this.made.axis;
    let look = looks[committees[0]], sum = 0, count = 0, outlier = 0, sound = false, failed = 0;
    for (const c of order ? committees : new Set(committees)) {
      if (pressing.indexOf(looks[c]) < pressing.indexOf(look)) look = looks[c];
      if (looks[c] === "failed") failed++;
      const sample = metric?.sample(c, order?.[row]);
      if (!sample) continue;
      sum += sample.value;
      count++;
      outlier ||= sample.outlier;
      sound ||= !source.spoilt(c);
    }
    return { look, value: count ? sum / count : undefined, outlier, sound: sound && !failed, failed };
  }

  draw(ctx) {
    const { cell, axis } = this, n = axis.count;
    const inSight = (scroll, size) => range(Math.ceil(size / cell) + 1).map((i) => i + Math.floor(scroll / cell)).filter((m) => m < n);
    const rows = inSight(this.top, this.height - this.head), columns = inSight(this.left, this.width - this.gutter);
    const ratio = devicePixelRatio; // slow to read, and wanted for each cell
    const snap = (x) => Math.round(x * ratio) / ratio;
    const xOf = (m) => snap(this.gutter + m * cell - this.left), yOf = (m) => snap(this.head + m * cell - this.top);
    // The cells are the costly part. A new selection leaves them as they are, and a poll most of them.
    const { metric, only } = this.app, layer = this.cells.getContext("2d");
    const key = [this.source.looks, axis, this.gutter, this.head, metric, metric?.least, metric?.most, only, this.enlarges, palette.colour("card"), cell, this.left, this.top, this.canvas.width, this.canvas.height];
    if (key.some((part, i) => part !== this.cellsKey[i])) {
      Object.assign(this.cells, { width: this.canvas.width, height: this.canvas.height });
      layer.setTransform(ctx.getTransform());
      this.drawCells(layer, rows, columns, xOf, yOf);
      this.cellsKey = key;
    } else this.drawTouched(layer, rows, columns, xOf, yOf);
    this.touched.clear();
    ctx.drawImage(this.cells, 0, 0, this.cells.width / ratio, this.cells.height / ratio);
    for (const [, args] of [...this.enlarged].sort(([a], [b]) => a - b)) this.drawCell(ctx, ...args);
    ctx.globalAlpha = 1;
    this.drawSelection(ctx, xOf, yOf);
    ctx.clearRect(0, 0, this.width, this.head - 1);
    ctx.clearRect(0, 0, this.gutter - 1, this.height);
    if (this.margins[0]) this.drawBands(ctx, xOf, yOf);
    this.drawNames(ctx, rows, columns, xOf, yOf);
  }

  drawNames(ctx, rows, columns, xOf, yOf) {
    const { axis, cell, margins } = this, tests = axis.bands ? this.bandTests(axis.bands) : this.memberTests;
    const name = (i, ...where) => (axis.bands ? this.writeBand(ctx, axis, i, ...where) : this.writeName(ctx, axis.order[i], ...where));
    for (const i of this.labelled(rows, cell, tests)) {
      if (yOf(i + 0.5) > this.head) name(i, this.gutter - 6, yOf(i + 0.5), { align: "right", width: this.gutter - margins[0] - 6 });
    }
    if (!this.upright) ctx.rotate(-Math.PI / 2);
    for (const i of this.labelled(columns, cell, tests).filter((column) => xOf(column + 0.5) > this.gutter)) {
      if (this.upright) name(i, xOf(i + 0.5), margins[1] + 9, { align: "center", width: cell });
      else name(i, 5 - this.head, xOf(i + 0.5), { width: this.head - margins[1] - 4 });
    }
  }

  /** Draws a line before each group, and names those that have room. */
  drawBands(ctx, xOf, yOf) {
    const { arrangement } = this.source, n = this.axis.count, colour = palette.colour("quiet");
    arrangement.bands.forEach(({ from, members }, i) => {
      const [x, y] = [xOf(from), yOf(from)], [right, bottom] = [xOf(from + members.length), yOf(from + members.length)];
      const [left, top] = [Math.max(x, this.gutter), Math.max(y, this.head)];
      if (i > 0 && y > this.head && bottom - y >= 12) stroke(ctx, colour, 1, [this.cell < 12 ? this.gutter : 0, y - 0.5], [xOf(n), y - 0.5]);
      if (i > 0 && x > this.gutter && right - x >= 12) stroke(ctx, colour, 1, [x - 0.5, this.cell < 12 ? this.head : 0], [x - 0.5, yOf(n)]);
      if (bottom - top >= 12) this.writeBand(ctx, arrangement, i, 0, top + 7, { width: this.margins[0] });
      if (right - left >= 24) this.writeBand(ctx, arrangement, i, left + 3, 7, { width: right - left - 4 });
    });
  }

  /** One failure among tens of thousands must not vanish into a pixel. */
  get enlarges() { return this.cell < 4 && this.source.counts.failed <= 32; }

  drawCells(ctx, rows, columns, xOf, yOf) {
    const pixels = this.cell <= LARGEST_PLAIN ? new Pixels(ctx) : undefined, first = columns[0], last = columns.at(-1);
    this.enlarged.clear();
    for (const row of rows) {
      const cells = Array(columns.length);
      this.eachInRow(row, (column, c) => {
        if (column < first || column > last) return;
        if (cells[column - first]) cells[column - first].push(c);
        else cells[column - first] = [c];
      });
      cells.forEach((committees, i) => this.placeCell(pixels ?? ctx, row, columns[i], committees, xOf, yOf));
    }
    pixels?.flush();
  }

  drawTouched(ctx, rows, columns, xOf, yOf) {
    const n = this.axis.count, within = (m, all) => m >= all[0] && m <= all.at(-1);
    for (const key of this.touched) {
      const row = Math.floor(key / n), column = key % n;
      if (!within(row, rows) || !within(column, columns)) continue;
      ctx.clearRect(xOf(column), yOf(row), xOf(column + 1) - xOf(column), yOf(row + 1) - yOf(row));
      this.enlarged.delete(key);
      const committees = this.committeesAt(row, column);
      if (committees.length) this.placeCell(ctx, row, column, committees, xOf, yOf);
    }
  }

  placeCell(ctx, row, column, committees, xOf, yOf) {
    const summary = this.summarize(row, committees), x = xOf(column), y = yOf(row), gap = this.cell >= 7 ? 1 : 0;
    if (summary.look === "failed" && this.enlarges) this.enlarged.set(row * this.axis.count + column, [summary, x - 1, y - 1, 4, 4]);
    else this.drawCell(ctx, summary, x, y, xOf(column + 1) - x - gap, yOf(row + 1) - y - gap);
  }

  drawCell(ctx, { look, value, outlier, sound, failed }, x, y, width, height) {
    const { metric } = this.app, centre = [x + width / 2, y + height / 2 + 0.5];
    if (this.app.only) ctx.globalAlpha = this.app.dims(look) ? 0.12 : 1;
    let sign, options = { align: "center" };
    if (sound) {
      const shade = palette.heat(metric.most > metric.least ? clamp((value - metric.least) / (metric.most - metric.least), 0, 1) : 0.5);
      [ctx.fillStyle, options.colour] = [shade.fill, shade.ink];
      if (outlier && width >= SMALLEST_SIGNED) sign = outlier < 0 ? "▼" : "▲";
    } else if (metric && look !== "failed" && !(LOOKS[look].pattern && width >= 15)) {
      // Beside numbers, a look whose pattern cannot be seen would pass for a value.
      ctx.fillStyle = palette.colour("faint");
    } else {
      // Where there is no room for a pattern, a row of failures among numbers is dashed.
      const pale = metric && width < 4 && (x + y) % 8 < 3;
      ctx.fillStyle = width >= 6 ? palette.patterned(look) : pale ? palette.ink(look) : palette.solid(look);
      if (width >= 15) [sign, options] = [failed > 1 && width >= 26 ? `${failed}✕` : LOOKS[look].sign, { ...options, colour: palette.ink(look), halo: palette.solid(look) }];
    }
    ctx.fillRect(x, y, width, height);
    const forms = this.cell >= 35 && (sound || (failed && value !== undefined)) ? [metric.format(value), metric.spell && brief(value)] : [];
    const text = forms.find((form) => form && form.length * 6.6 < this.cell - 2);
    if (text) write(ctx, text, centre[0], centre[1] + (sign ? 6 : 0), options);
    if (sign) write(ctx, sign, centre[0], centre[1] - (text ? 7 : 0), options);
  }

  drawSelection(ctx, xOf, yOf) {
    const { selection } = this.app, { count, at } = this.axis;
    if (!selection) return;
    const [row, column] = this.cellOf(selection), pad = this.cell < 7 ? 3 : 0.5, size = this.cell + 2 * pad;
    if (selection.pair || selection.committee !== undefined) return outline(ctx, xOf(column) - pad, yOf(row) - pad, size, size);
    const rows = new Set(this.source.membersOf(selection).map((m) => at[m]));
    for (const first of [...rows].filter((i) => !rows.has(i - 1))) {
      let last = first;
      while (rows.has(last + 1)) last++;
      outline(ctx, xOf(0), yOf(first) - pad, count * this.cell, size + (last - first) * this.cell);
    }
  }

  cellOf(selection) {
    const [first, second = first] = selection.pair ?? this.source.membersOf(selection), { at } = this.axis;
    return [at[first], at[selection.group === undefined ? second : first]];
  }

  selectionAt(row, column) {
    const { axis } = this, committees = this.committeesAt(row, column), pair = [row, column].map((i) => axis.members(i)[0]);
    if (axis.bands) return { committees, row: pair[0], pair, sides: [axis.bands[row], axis.bands[column]] };
    if (committees.length === 1) return { committee: committees[0], row: pair[0], pair };
    return row === column && !committees.length ? { member: pair[0], pair } : { committees, row: pair[0], pair };
  }

  pick(x, y) {
    const row = Math.floor((y + this.top - this.head) / this.cell), column = Math.floor((x + this.left - this.gutter) / this.cell);
    const { axis, margins } = this, { bands, bandOf } = this.source.arrangement, exists = (i) => i >= 0 && i < axis.count;
    const named = (i, inMargin) => (!exists(i) ? null : inMargin ? selectionOfBand(bands[bandOf[axis.order[i]]]) : axis.selectionOf(i));
    if (x < this.gutter) return y >= this.head ? named(row, x < margins[0]) : null;
    if (y < this.head) return named(column, y < margins[1]);
    return exists(row) && exists(column) ? this.selectionAt(row, column) : null;
  }

  move(dx, dy) {
    const [row, column] = this.app.selection ? this.cellOf(this.app.selection) : [0, 0], last = this.axis.count - 1;
    return this.selectionAt(clamp(row + dy, 0, last), clamp(column + dx, 0, last));
  }

  locate(selection) {
    const [row, column] = this.cellOf(selection);
    return [this.gutter + (column + 0.5) * this.cell, this.head + (row + 0.5) * this.cell];
  }

  legend() {
    const { metric } = this.app, order = this.source.directed && el("span", {}, "row is first");
    if (!metric) return [legendOf(this.source.committeeLooks.filter((look) => this.source.counts[look])), order];
    const scale = el("span", {}, metric.format(metric.least), el("span", { class: "ramp" }), metric.format(metric.most));
    const patterned = this.source.committeeLooks.filter((look) => LOOKS[look].pattern && this.source.counts[look]);
    return [scale, metric.outliers > 0 && el("span", {}, "▼ ▲ outlier"), legendOf(patterned), order];
  }
}
