// Brings a part of the page up to date in place. What has not changed keeps its
// nodes, and with them the focus, a click that is under way and selected text.

const postponed = new Map(); // by parent: the children that wait for the reader to let go
let pressed = null; // the element on which the pointer is down

/** Gives parent these children, though not while the reader is pressing or has selected something in it. */
function fill(parent, ...children) {
  const fresh = el("div", {}, children);
  postponed.delete(parent);
  if (fresh.innerHTML !== parent.innerHTML) {
    if (parent.contains(pressed) || holdsSelectedText(parent)) postponed.set(parent, [...fresh.childNodes]);
    else {
      const focused = parent.contains(document.activeElement) && document.activeElement;
      patchChildren(parent, fresh);
      if (focused && focused !== document.activeElement) (focused.isConnected ? focused : parent).focus({ preventScroll: true });
    }
  }
  byId("held").hidden = ![...postponed.keys()].some(holdsSelectedText);
}

function holdsSelectedText(parent) {
  const selected = getSelection();
  return !selected.isCollapsed && parent.contains(selected.anchorNode);
}

/** Nodes with one key stand for the same thing. A list's item goes by its first button. */
function keyOf(node) {
  const { dataset } = (node.nodeName === "LI" && node.querySelector("button")) || node;
  return `${node.nodeName} ${node.className} ${JSON.stringify(dataset)}`;
}

function patchChildren(parent, fresh) {
  const unused = new Map();
  for (const node of parent.childNodes) {
    const key = keyOf(node);
    if (!unused.get(key)?.push(node)) unused.set(key, [node]);
  }
  const wanted = [...fresh.childNodes].map((node) => patch(unused.get(keyOf(node))?.shift(), node));
  for (const node of [...unused.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function patch(old, fresh) {
  if (!old) return fresh;
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return old;
  }
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  patchChildren(old, fresh);
  return old;
}

function catchUp() {
  for (const [parent, children] of [...postponed]) fill(parent, children);
}

function letGo() {
  pressed = null;
  setTimeout(catchUp); // after the click
}

// A menu takes the pointer for itself, and never tells of its release.
addEventListener("pointerdown", (event) => (pressed = event.button === 0 && !event.target.closest("select") ? event.target : null));
for (const type of ["pointerup", "pointercancel", "blur"]) addEventListener(type, letGo);
document.addEventListener("selectionchange", catchUp);
