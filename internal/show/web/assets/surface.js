// What the three views share: a canvas that scrolls and zooms, and answers to
// the mouse and the keyboard. Only what is in sight is drawn.
//
// A view adds:
//   measure()     sets this.extent, the size of the whole picture at this.zoom
//   draw(ctx)     paints what is in sight
//   pick(x, y)    the selection at a point of the canvas, or null
//   move(dx, dy)  the selection after an arrow key, or null
//   locate(s)     the point of the whole picture that shows a selection, or null
//   legend()      its legend's nodes
class Surface {
  zoom = 1;
  maxZoom = 64;
  gutter = 0; // the width and height of the labels that do not scroll
  head = 0;

  constructor(app, id, label) {
    this.app = app;
    this.canvas = el("canvas");
    this.spacer = el("div", { class: "extent" });
    this.box = el("div", { class: "surface", tabindex: 0, role: "application", "aria-label": label }, this.canvas, this.spacer);
    this.caption = el("div", { class: "legend" });
    const zoomButton = (text, name, factor) => {
      const button = el("button", { type: "button", "aria-label": `Zoom ${name}: ${id}`, title: `Zoom ${name}` }, text);
      button.onclick = () => this.zoomBy(factor);
      return button;
    };
    byId(id).querySelector(".bar").append(el("span", { class: "zoom" }, zoomButton("−", "out", 0.5), zoomButton("+", "in", 2)));
    byId(id).append(this.box, this.caption);

    new ResizeObserver(() => this.invalidate()).observe(this.box);
    this.box.onscroll = () => this.invalidate();
    this.box.onkeydown = (event) => this.key(event);
    this.box.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoomBy(event.deltaY < 0 ? 1.25 : 0.8, event.offsetX, event.offsetY);
    }, { passive: false });
    this.canvas.onclick = (event) => app.select(this.pick(event.offsetX, event.offsetY), this);
    this.canvas.onmousemove = (event) => {
      const found = this.pick(event.offsetX, event.offsetY);
      this.canvas.style.cursor = found ? "pointer" : "";
      app.hint(found, event);
    };
    this.canvas.onmouseleave = () => app.hint(null);
  }

  get source() { return this.app.source; }

  invalidate() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      this.layOut();
      if (!this.width || !this.height) return;
      const ratio = devicePixelRatio, ctx = this.canvas.getContext("2d");
      Object.assign(this.canvas, { width: this.width * ratio, height: this.height * ratio });
      ctx.scale(ratio, ratio);
      this.draw(ctx);
      fill(this.caption, this.legend());
    });
  }

  layOut() {
    const size = (node, [width, height]) => Object.assign(node.style, { width: `${Math.floor(width)}px`, height: `${Math.floor(height)}px` });
    // The outer size decides the picture's, so that scroll bars cannot come and go for ever.
    [this.room, this.depth] = [this.box.offsetWidth, this.box.offsetHeight];
    this.measure();
    size(this.canvas, [0, 0]);
    size(this.spacer, this.extent);
    [this.width, this.height] = [this.box.clientWidth, this.box.clientHeight];
    size(this.canvas, [this.width, this.height]);
    [this.left, this.top] = [this.box.scrollLeft, this.box.scrollTop];
  }

  /** Zooms about a point of the canvas: by default the middle, keeping the selection in sight. */
  zoomBy(factor, x, y) {
    const chosen = x === undefined && this.app.selection;
    [x, y] = [x ?? (this.gutter + this.width) / 2, y ?? (this.head + this.height) / 2];
    const { left, top, gutter, head, extent: [width, height] } = this;
    this.zoom = clamp(this.zoom * factor, 1, this.maxZoom);
    this.layOut();
    const follow = (at, margin, before, after) => margin + ((at - margin) * (after - margin)) / (before - margin);
    this.box.scrollTo(follow(left + x, gutter, width, this.extent[0]) - x, follow(top + y, head, height, this.extent[1]) - y);
    if (chosen) this.reveal(this.locate(chosen));
    this.invalidate();
  }

  /** Scrolls a point of the whole picture into sight. */
  reveal(point) {
    if (!point) return;
    const [x, y] = point, { scrollLeft, scrollTop } = this.box;
    if (x < scrollLeft + this.gutter || x > scrollLeft + this.width) this.box.scrollLeft = x - (this.gutter + this.width) / 2;
    if (y < scrollTop + this.head + 6 || y > scrollTop + this.height - 6) this.box.scrollTop = y - (this.head + this.height) / 2;
  }

  key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const arrow = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    const factor = { "+": 2, "=": 2, "-": 0.5, 0: 0 }[event.key];
    if (arrow && this.source.members.length) this.app.select(this.move(...arrow) ?? this.app.selection, this);
    else if (factor !== undefined) this.zoomBy(factor);
    else if (event.key === "Enter") byId("details").focus();
    else return;
    event.preventDefault();
  }

  /** The width that some names need, within reason. */
  nameWidth(most, labels = this.source.labels) {
    const ctx = this.canvas.getContext("2d");
    ctx.font = `600 ${FONT}`;
    const widthOf = (text) => Math.ceil(ctx.measureText(text).width * 1.08) + 2;
    return widthOf(labels.longest) <= most ? widthOf(labels.longest) : Math.min(widthOf(labels.abridged.longest), most);
  }

  /** The width for the names of the groups by which the members are ordered, if they are. */
  bandWidth() {
    const { bands, labels } = this.source.arrangement;
    return bands.length ? this.nameWidth(Math.min(this.room / 6, 80), labels) + 16 : 0;
  }

  /** Of places in a row that are so far apart, those with room for a name: first those that pass the tests. */
  labelled(places, spacing, tests, round = Infinity) {
    const every = Math.ceil(12 / spacing), taken = [];
    const apart = (a, b) => Math.min(Math.abs(a - b), round - Math.abs(a - b));
    for (const i of [...tests, (each) => each % every === 0].flatMap((test) => places.filter(test))) {
      if (taken.every((other) => apart(other, i) >= every)) taken.push(i);
    }
    return taken;
  }

  /** Tests for labelled, on places in the members' order. */
  get memberTests() {
    const { flags, arrangement: { order } } = this.source;
    return [(i) => this.app.chosenMembers.has(order[i]), (i) => flags.get(order[i]) === "bad", (i) => flags.has(order[i])];
  }

  /** Tests for labelled, on indexes of bands. */
  bandTests(bands) { return [(i) => this.isChosen(bands[i]), (i) => this.source.badGroups.has(bands[i].group)]; }

  isChosen(band) {
    const { group, sides } = this.app.selection ?? {};
    return (group !== undefined && group === band.group) || Boolean(sides?.includes(band));
  }

  writeName(ctx, m, x, y, options) {
    this.writeLabel(ctx, this.source.labels, m, FLAGS[this.source.flags.get(m)], this.app.chosenMembers.has(m), x, y, options);
  }

  writeBand(ctx, { bands, labels }, i, x, y, options) {
    const flag = this.source.badGroups.has(bands[i].group) ? FLAGS.bad : undefined;
    this.writeLabel(ctx, labels, i, flag, this.isChosen(bands[i]), x, y, { colour: palette.colour(flag?.colour ?? "accent"), ...options });
  }

  /** Writes a name: bold if selected, and after the sign of its flag. */
  writeLabel(ctx, labels, i, flag, chosen, x, y, options) {
    const sign = flag ? `${flag.sign} ` : "", text = (width) => sign + labels.fit(ctx, i, width - ctx.measureText(sign).width);
    write(ctx, text, x, y, { colour: palette.colour(flag?.colour ?? (chosen ? "ink" : "quiet")), bold: Boolean(flag) || chosen, ...options });
  }
}
