// Elements and words. Users' text reaches the page only as text nodes and canvas
// text, never as markup.

const byId = (id) => document.getElementById(id);

/** Makes an element. Children are nodes, strings or lists of them; false ones are left out. */
function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

/** A button that reads as a link. App.press acts on its one data attribute. */
const link = (action, value, text) => el("button", { type: "button", class: "link", [`data-${action}`]: value }, text);

const whole = (n) => n.toLocaleString("en");
const counted = (n, noun) => `${whole(n)} ${noun}${n === 1 ? "" : "s"}`;
const range = (n) => Array.from({ length: n }, (_, i) => i);
const clamp = (x, least, most) => Math.max(least, Math.min(x, most));

const digits = (maximumSignificantDigits, options) => new Intl.NumberFormat("en", { maximumSignificantDigits, ...options }).format;
const [fourDigits, allDigits, brief] = [digits(4), digits(15), digits(3, { notation: "compact" })];
const extreme = (x, least, most) => x !== 0 && (Math.abs(x) < least || Math.abs(x) >= most);

/** A number as a job wrote it. */
const exact = (x) => (extreme(x, 1e-6, 1e15) ? `${x}` : allDigits(x));

/** A number for where there is little room. It never shows a zero in place of a digit. */
const figure = (x) => (extreme(x, 1e-3, 1e15) ? x.toExponential(2) : Math.abs(x) >= 1e7 ? brief(x) : Math.abs(x) >= 1e4 ? whole(Math.round(x)) : fourDigits(x));

function duration(seconds) {
  if (seconds < 0.9995) return `${+(seconds * 1000).toPrecision(3)}ms`;
  if (seconds < 59.5) return `${+seconds.toPrecision(3)}s`;
  const s = Math.round(seconds);
  const parts = [[Math.floor(s / 86400), "d"], [Math.floor(s / 3600) % 24, "h"], [Math.floor(s / 60) % 60, "m"], [s % 60, "s"]];
  const first = parts.findIndex(([n]) => n > 0);
  return parts.slice(first, first + 2).filter(([n]) => n > 0).flat().join("");
}

/** Counts the leading items that pass the test, in a list where those come first. */
function leading(items, test) {
  let low = 0, high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(items[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}
