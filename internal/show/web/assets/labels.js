// Names for where there is little room. They lose what they have in common before what tells them apart.
class Labels {
  cuts = new Map(); // by length

  constructor(names) {
    this.full = withoutDomain(names);
    this.longest = longestOf(this.full);
  }

  get abridged() {
    if (this.made) return this.made;
    const names = abridge(this.full);
    return (this.made = { names, longest: longestOf(names) });
  }

  /** The longest form of name i that fits a width, in the context's font. */
  fit(ctx, i, width) {
    if (ctx.measureText(this.full[i]).width <= width) return this.full[i];
    const text = this.abridged.names[i], needed = ctx.measureText(text).width;
    if (needed <= width) return text;
    const room = Math.floor(([...text].length * (width - 12)) / needed);
    return room < 3 ? "" : this.cutFor(room)(text);
  }

  /** Of the ways to keep so many letters, the one that leaves the most names different. */
  cutFor(room) {
    if (!this.cuts.has(room)) {
      const cuts = [room >> 1, 0, room].map((head) => (text) => keepEnds(text, head, room - head));
      const different = cuts.map((cut) => new Set(this.abridged.names.map(cut)).size);
      this.cuts.set(room, cuts[different.indexOf(Math.max(...different))]);
    }
    return this.cuts.get(room);
  }
}

const longestOf = (names) => names.reduce((a, b) => (b.length > a.length ? b : a), "");

function keepEnds(text, head, tail) {
  const letters = [...text];
  return letters.length <= head + tail ? text : `${letters.slice(0, head).join("")}…${letters.slice(letters.length - tail).join("")}`.replace(/…+/g, "…");
}

function withoutDomain(names) {
  const [domain] = names[0]?.match(/(?<=.)\.[a-z].*/i) ?? [];
  return domain && names.every((name) => name.endsWith(domain) && name !== domain) ? names.map((name) => name.slice(0, -domain.length)) : names;
}

/** Shortens each name among those that differ from it only in their numbers or, if that is not enough, among all. */
function abridge(names) {
  const words = names.map((name) => name.match(/\d+|\p{L}+|./gsu) ?? []), families = new Map(), uses = new Map();
  const shapes = names.map((name) => name.replace(/\d+/g, "0"));
  shapes.forEach((shape, i) => families.get(shape)?.push(words[i]) ?? families.set(shape, [words[i]]));
  const agree = (lists, k) => lists.every((list) => list.at(k) !== undefined && list.at(k) === lists[0].at(k));
  const shared = new Map([...families].map(([shape, lists]) => [shape, lists.length > 1 && lists[0].map((_, k) => agree(lists, k))]));
  const short = words.map((list, i) => shared.get(shapes[i]) && elide(list, (k) => shared.get(shapes[i])[k]));
  for (const text of short) uses.set(text, (uses.get(text) ?? 0) + 1);
  const confused = new Set(shapes.filter((_, i) => !short[i] || uses.get(short[i]) > 1));
  let head = 0, tail = 0;
  while (names.length > 1 && agree(words, head)) head++;
  while (names.length > 1 && agree(words, -1 - tail)) tail++;
  return words.map((list, i) => (confused.has(shapes[i]) ? elide(list, (k) => k < head || k >= list.length - tail) : short[i]));
}

/** Puts an ellipsis for each run of dull words that is longer than one would be. */
function elide(words, dull) {
  let text = "", run = "";
  const close = () => (run.length > 2 ? "…" : run);
  words.forEach((word, k) => {
    if (dull(k)) run += word;
    else [text, run] = [text + close() + word, ""];
  });
  return text ? text + close() : run;
}
