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

/** Replaces the children of parent, if they differ, keeping the focus and any text being copied. */
function fill(parent, ...children) {
  const fresh = el("div", {}, children);
  const selected = getSelection();
  if (fresh.innerHTML === parent.innerHTML) return;
  if (!selected.isCollapsed && parent.contains(selected.anchorNode)) return;
  const focused = parent.contains(document.activeElement) && document.activeElement;
  parent.replaceChildren(...fresh.childNodes);
  if (!focused || focused === parent) return;
  const key = JSON.stringify(focused.dataset);
  const successor = [...parent.querySelectorAll("button")].find((b) => JSON.stringify(b.dataset) === key);
  (successor ?? parent).focus({ preventScroll: true });
}

/** A button that reads as a link. App.press acts on its one data attribute. */
const link = (action, value, text) => el("button", { type: "button", class: "link", [`data-${action}`]: value }, text);

const whole = (n) => n.toLocaleString("en");
const counted = (n, noun) => `${whole(n)} ${noun}${n === 1 ? "" : "s"}`;
const range = (n) => Array.from({ length: n }, (_, i) => i);
const clamp = (x, least, most) => Math.max(least, Math.min(x, most));

const compact = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
const figure = (x) => (x && (Math.abs(x) >= 1e7 || Math.abs(x) < 1e-3) ? x.toExponential(2) : compact.format(x));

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
