const LARGEST_CELL = 80;
const LARGEST_PLAIN = 4; // cell that is surely too small for a pattern
const SMALLEST_SIGNED = 9; // cell that has room for a sign
const MOST_TOUCHED = 20_000; // cells; past this, drawing them all is as quick

// A cell for each two members, which sums up the committees that they share. If
// the graph has pairs in both orders, a pair's first member is its row.
class Matrix extends Surface {
  cells = el("canvas");
  cellsKey = [];
  touched = new Set(); // the cells that have changed since they were drawn, as row * members + column
  enlarged = new Map(); // the cells that are drawn over their neighbours, by the same key

  constructor(app) {
    super(app, "matrix", "Matrix of pairs. The arrow keys choose two members.");
  }

  measure() {
    const n = Math.max(this.source.members.length, 1);
    this.gutter = this.nameWidth(100) + 16;
    const fit = (head) => clamp(Math.min(this.room - this.gutter, this.depth - head) / n, 1, LARGEST_CELL);
    this.upright = fit(20) >= this.gutter - 6;
    this.head = this.upright ? 20 : this.gutter - 4;
    const least = fit(this.head);
    this.maxZoom = LARGEST_CELL / least;
    this.cell = least * this.zoom;
    this.extent = [this.gutter + n * this.cell, this.head + n * this.cell];
  }

  /** Calls visit with each column of the row and a committee in that cell. */
  eachInRow(row, visit) {
    const { seats, committees, directed } = this.source;
    for (const c of seats[row]) {
      const { members } = committees[c];
      if (directed && members.length === 2 && members[0] !== row) continue;
      for (const column of members) if (column !== row || members.length === 1) visit(column, c);
    }
  }

  /** Walks the two members' seats, which are in order, side by side. */
  committeesAt(row, column) {
    const { seats, committees, directed } = this.source, theirs = seats[column], found = [];
    let i = 0;
    for (const c of seats[row]) {
      while (i < theirs.length && theirs[i] < c) i++;
      if (theirs[i] !== c) continue;
      const { members } = committees[c];
      if (row === column ? members.length === 1 : !(directed && members.length === 2 && members[0] !== row)) found.push(c);
    }
    return found;
  }

  /** Has the cells of committees that changed drawn again. */
  touch(committees) {
    const n = this.source.members.length;
    for (const c of committees) {
      const { members } = this.source.committees[c];
      // Signs may spill out of their cells, but few such cells are in sight.
      if (this.cell >= SMALLEST_SIGNED || this.touched.size + members.length ** 2 > MOST_TOUCHED) {
        this.cellsKey = [];
        return;
      }
      for (const row of members) for (const column of members) if (row !== column || members.length === 1) this.touched.add(row * n + column);
    }
  }

  /** The most pressing look among the committees, and the mean of their values. */
  summarize(row, committees) {
    const { metric } = this.app, { looks, pressing } = this.source;
    let look = looks[committees[0]], sum = 0, count = 0, outlier = 0;
    for (const c of committees) {
      if (pressing.indexOf(looks[c]) < pressing.indexOf(look)) look = looks[c];
      const sample = metric?.sample(c, row);
      if (!sample) continue;
      sum += sample.value;
      count++;
      outlier ||= sample.outlier;
    }
    return { look, value: count ? sum / count : undefined, outlier };
  }

  draw(ctx) {
    const { cell } = this, n = this.source.members.length;
    const inSight = (scroll, size) => range(Math.ceil(size / cell) + 1).map((i) => i + Math.floor(scroll / cell)).filter((m) => m < n);
    const rows = inSight(this.top, this.height - this.head), columns = inSight(this.left, this.width - this.gutter);
    const ratio = devicePixelRatio; // slow to read, and wanted for each cell
    const snap = (x) => Math.round(x * ratio) / ratio;
    const xOf = (m) => snap(this.gutter + m * cell - this.left), yOf = (m) => snap(this.head + m * cell - this.top);
    // The cells are the costly part. A new selection leaves them as they are, and a poll most of them.
    const { metric, only } = this.app, layer = this.cells.getContext("2d");
    const key = [this.source.looks, metric, metric?.least, metric?.most, only, this.enlarges, palette.colour("card"), cell, this.left, this.top, this.canvas.width, this.canvas.height];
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
    for (const m of this.labelled(rows, cell)) {
      if (yOf(m + 0.5) > this.head) this.writeName(ctx, m, this.gutter - 6, yOf(m + 0.5), { align: "right", width: this.gutter - 6 });
    }
    if (!this.upright) ctx.rotate(-Math.PI / 2);
    for (const m of this.labelled(columns, cell).filter((column) => xOf(column + 0.5) > this.gutter)) {
      if (this.upright) this.writeName(ctx, m, xOf(m + 0.5), 9, { align: "center" });
      else this.writeName(ctx, m, 5 - this.head, xOf(m + 0.5), { width: this.head - 4 });
    }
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
    const n = this.source.members.length, within = (m, all) => m >= all[0] && m <= all.at(-1);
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
    if (summary.look === "failed" && this.enlarges) this.enlarged.set(row * this.source.members.length + column, [summary, x - 1, y - 1, 4, 4]);
    else this.drawCell(ctx, summary, x, y, xOf(column + 1) - x - gap, yOf(row + 1) - y - gap);
  }

  drawCell(ctx, { look, value, outlier }, x, y, width, height) {
    const { metric } = this.app, centre = [x + width / 2, y + height / 2 + 0.5];
    if (this.app.only) ctx.globalAlpha = this.app.dims(look) ? 0.12 : 1;
    if (value === undefined) {
      // Beside numbers, a look whose pattern cannot be seen would pass for a value.
      if (metric && look !== "failed" && !(LOOKS[look].pattern && width >= 15)) {
        ctx.fillStyle = palette.colour("faint");
        ctx.fillRect(x, y, width, height);
        return;
      }
      // Where there is no room for a pattern, a row of failures among numbers is dashed.
      const pale = metric && width < 4 && (x + y) % 8 < 3;
      ctx.fillStyle = width >= 6 ? palette.patterned(look) : pale ? palette.ink(look) : palette.solid(look);
      ctx.fillRect(x, y, width, height);
      const { sign } = LOOKS[look];
      if (sign && width >= 15) write(ctx, sign, ...centre, { align: "center", colour: palette.ink(look), halo: palette.solid(look) });
      return;
    }
    const shade = palette.heat(metric.most > metric.least ? clamp((value - metric.least) / (metric.most - metric.least), 0, 1) : 0.5);
    ctx.fillStyle = shade.fill;
    ctx.fillRect(x, y, width, height);
    const sign = outlier < 0 ? "▼" : outlier > 0 ? "▲" : "", options = { align: "center", colour: shade.ink };
    const text = width >= 34 ? metric.format(value) : "", fits = text && text.length * 6.6 < width;
    if (fits) write(ctx, text, centre[0], centre[1] + (sign ? 6 : 0), options);
    if (sign && width >= SMALLEST_SIGNED) write(ctx, sign, centre[0], centre[1] - (fits ? 7 : 0), options);
  }

  drawSelection(ctx, xOf, yOf) {
    const { selection } = this.app, n = this.source.members.length;
    if (!selection) return;
    const [row, column] = this.cellOf(selection), pad = this.cell < 7 ? 3 : 0.5, size = this.cell + 2 * pad;
    if (selection.member !== undefined && !selection.pair) outline(ctx, xOf(0), yOf(row) - pad, n * this.cell, size);
    else outline(ctx, xOf(column) - pad, yOf(row) - pad, size, size);
  }

  cellOf(selection) {
    if (selection.pair) return selection.pair;
    if (selection.committee === undefined) return [selection.member, selection.member];
    const { members } = this.source.committees[selection.committee];
    return [members[0], members[1] ?? members[0]];
  }

  selectionAt(row, column) {
    const committees = this.committeesAt(row, column), pair = [row, column];
    if (committees.length === 1) return { committee: committees[0], row, pair };
    return row === column && !committees.length ? { member: row, pair } : { committees, row, pair };
  }

  pick(x, y) {
    const row = Math.floor((y + this.top - this.head) / this.cell), column = Math.floor((x + this.left - this.gutter) / this.cell);
    const exists = (m) => m >= 0 && m < this.source.members.length;
    if (x < this.gutter) return y >= this.head && exists(row) ? { member: row } : null;
    if (y < this.head) return exists(column) ? { member: column } : null;
    return exists(row) && exists(column) ? this.selectionAt(row, column) : null;
  }

  move(dx, dy) {
    const [row, column] = this.app.selection ? this.cellOf(this.app.selection) : [0, 0], last = this.source.members.length - 1;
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
