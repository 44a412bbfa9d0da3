// Stands in for a canvas's context where there are only plain rectangles that do
// not overlap. For a hundred thousand tiny ones, it is many times quicker.
class Pixels {
  static colours = new Map(); // red, green, blue and alpha, by their CSS
  globalAlpha = 1;

  constructor(ctx) {
    this.ctx = ctx;
    this.ratio = devicePixelRatio;
    this.image = ctx.createImageData(ctx.canvas.width, ctx.canvas.height);
  }

  set fillStyle(css) {
    if (!Pixels.colours.has(css)) {
      const probe = Object.assign(el("canvas", { width: 1, height: 1 }).getContext("2d"), { fillStyle: css });
      probe.fillRect(0, 0, 1, 1);
      Pixels.colours.set(css, probe.getImageData(0, 0, 1, 1).data);
    }
    this.colour = Pixels.colours.get(css);
  }

  fillRect(x, y, width, height) {
    const { image, ratio, colour } = this, { data } = image, alpha = colour[3] * this.globalAlpha;
    const left = Math.max(Math.round(x * ratio), 0), right = Math.min(Math.round((x + width) * ratio), image.width);
    const top = Math.max(Math.round(y * ratio), 0), bottom = Math.min(Math.round((y + height) * ratio), image.height);
    for (let row = top; row < bottom; row++) {
      for (let i = 4 * (row * image.width + left); i < 4 * (row * image.width + right); i += 4) {
        data[i] = colour[0];
        data[i + 1] = colour[1];
        data[i + 2] = colour[2];
        data[i + 3] = alpha;
      }
    }
  }

  flush() { this.ctx.putImageData(this.image, 0, 0); }
}
