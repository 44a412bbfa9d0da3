// How each state is drawn. None relies on its colour: it also has a pattern, a
// sign or a height of its own.

const LOOKS = {
  // Committees of a plan, and their attempts.
  succeeded: { colour: "succeeded", sign: "✓" },
  running: { colour: "running", sign: "►", pattern: "dots" },
  failed: { colour: "failed", sign: "✕", pattern: "rising" },
  interrupted: { colour: "interrupted", sign: "!", pattern: "falling" },
  skipped: { colour: "skipped", sign: "–", pattern: "level" },
  waiting: { colour: "waiting" },
  // Committees of a trace.
  meeting: { colour: "running", sign: "►" },
  met: { colour: "succeeded", sign: "✓", label: "met before" },
  unmet: { colour: "waiting", label: "not met yet" },
  // Members.
  idle: { colour: "waiting" },
  calling: { colour: "skipped", sign: "?", height: 0.2 },
  reserved: { colour: "interrupted", sign: "R", pattern: "falling", height: 0.5 },
  agreed: { colour: "running", sign: "=", height: 0.45 },
  leaving: { colour: "succeeded", sign: "✓", height: 0.7 },
  paused: { colour: "interrupted", sign: "‖" },
  absent: { colour: "failed", sign: "✕", pattern: "rising" },
  unreachable: { colour: "failed", sign: "✕", pattern: "rising" },
  down: { colour: "failed", sign: "✕", pattern: "rising", height: 0.7 },
  // Verdicts on members.
  bad: { colour: "failed", sign: "✕" },
  unknown: { colour: "token", sign: "?" },
};

// How the name of a member or group is marked.
const FLAGS = { bad: { sign: "✕", colour: "failed" }, suspect: { sign: "!", colour: "failed" }, unknown: { sign: "?", colour: "unsure" } };

const labelOf = (look) => LOOKS[look].label ?? look;
const FONT = "11px system-ui, sans-serif";

/** The style sheet's colours, for canvases. */
const palette = {
  cache: new Map(),

  remember(key, make) {
    if (!this.cache.has(key)) this.cache.set(key, make());
    return this.cache.get(key);
  },

  colour(name) {
    return this.remember(name, () => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim());
  },

  solid(look) { return this.colour(LOOKS[look].colour); },
  ink(look) { return this.colour(`on-${LOOKS[look].colour}`); },

  /** The look's colour with its pattern. */
  patterned(look) {
    const { pattern } = LOOKS[look];
    if (!pattern) return this.solid(look);
    return this.remember(`pattern ${look}`, () => {
      const ctx = el("canvas", { width: 6, height: 6 }).getContext("2d");
      ctx.fillStyle = this.solid(look);
      ctx.fillRect(0, 0, 6, 6);
      ctx.fillStyle = this.ink(look);
      ctx.globalAlpha = 0.55;
      if (pattern === "dots") ctx.fillRect(2, 2, 1.5, 1.5);
      else for (const i of range(6)) ctx.fillRect(i, { rising: 5 - i, falling: i, level: 2 }[pattern], 1, 1);
      return ctx.createPattern(ctx.canvas, "repeat");
    });
  },

  /** The heat map's fill and ink for a share from 0 to 1. Lightness changes one way. */
  heat(share) {
    const shades = this.remember("heat", () => range(65).map((i) => {
      const [from, to, part] = i < 32 ? ["low", "middle", i / 32] : ["middle", "high", i / 32 - 1];
      const channel = (name, k) => parseInt(this.colour(name).substr(1 + 2 * k, 2), 16);
      const [r, g, b] = range(3).map((k) => Math.round(channel(from, k) * (1 - part) + channel(to, k) * part));
      return { fill: `rgb(${r} ${g} ${b})`, ink: 0.3 * r + 0.59 * g + 0.11 * b > 120 ? "#000" : "#fff" };
    }));
    return shades[Math.round(share * 64)];
  },
};

/** Writes text if it fits in width. A function in its place is given the width, and returns the text. */
function write(ctx, text, x, y, { width = Infinity, align = "left", colour = palette.colour("quiet"), halo, bold } = {}) {
  ctx.font = bold ? `600 ${FONT}` : FONT;
  if (typeof text === "function") text = text(width);
  else if (width < Infinity && ctx.measureText(text).width > width) return;
  Object.assign(ctx, { textAlign: align, textBaseline: "middle", fillStyle: colour });
  if (halo) {
    Object.assign(ctx, { strokeStyle: halo, lineWidth: 4, lineJoin: "round" });
    ctx.strokeText(text, x, y);
  }
  ctx.fillText(text, x, y);
}

function stroke(ctx, colour, lineWidth, ...points) {
  Object.assign(ctx, { strokeStyle: colour, lineWidth });
  ctx.beginPath();
  for (const [x, y] of points) ctx.lineTo(x, y);
  ctx.stroke();
}

function outline(ctx, x, y, width, height) {
  const corners = [[x, y], [x + width, y], [x + width, y + height], [x, y + height], [x, y], [x + width, y]];
  stroke(ctx, palette.colour("card"), 4, ...corners);
  stroke(ctx, palette.colour("ink"), 2, ...corners);
}

function drawToken(ctx, x, y, r) {
  stroke(ctx, palette.colour("on-token"), 2, [x, y - r], [x + r, y], [x, y + r], [x - r, y], [x, y - r], [x + r, y]);
  ctx.fillStyle = palette.colour("token");
  ctx.fill();
}

/** A sample of a look: as in a lane if shape is "bar", otherwise with its sign. */
function swatch(look, shape = "sign") {
  const theme = document.documentElement.dataset.theme;
  const canvas = el("canvas", { class: "swatch", width: 32, height: 32, "aria-hidden": true, "data-look": `${look} ${theme}` });
  const ctx = canvas.getContext("2d");
  ctx.scale(2, 2);
  if (look === "token") {
    drawToken(ctx, 8, 8, 5);
    return canvas;
  }
  const { sign, height = 1 } = LOOKS[look], size = shape === "bar" ? 16 * height : 16;
  ctx.fillStyle = palette.patterned(look);
  ctx.fillRect(0, 8 - size / 2, 16, size);
  if (sign && shape === "sign") write(ctx, sign, 8, 8.5, { align: "center", colour: palette.ink(look), halo: palette.solid(look), bold: true });
  return canvas;
}

const legendOf = (looks, shape) => looks.map((look) => el("span", {}, swatch(look, shape), look === "token" ? look : labelOf(look)));
