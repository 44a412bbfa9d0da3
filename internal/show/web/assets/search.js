const SUGGESTED = 12; // names, under the search field

/** The first few members, groups and committees that match a text, the best first. Each is a selection with its name. */
function matches({ members, groups, committees, seats }, text) {
  const wanted = text.trim().toLowerCase(), terms = wanted.split(/[\s+,]+/).filter(Boolean);
  const exact = [], together = [], partial = [], scattered = [];
  const consider = (kind, index, name) => {
    const lower = name.toLowerCase();
    if (name === text) exact.unshift({ name, [kind]: index });
    else if (lower === wanted) exact.push({ name, [kind]: index });
    else if (partial.length >= SUGGESTED) return;
    else if (lower.includes(wanted)) partial.push({ name, [kind]: index });
    else if (terms.length > 1 && scattered.length < SUGGESTED && terms.every((term) => lower.includes(term))) scattered.push({ name, [kind]: index });
  };
  members.forEach((name, m) => consider("member", m, name));
  groups.forEach(({ kind, name }, g) => (name.toLowerCase() === wanted ? exact.push({ name, group: g }) : consider("group", g, `${kind} ${name}`)));
  committees.forEach(({ name }, c) => consider("committee", c, name));
  // Several members, in any order, mean the committees that they share, whatever those are called.
  const named = terms.map((term) => members.findIndex((name) => name.toLowerCase() === term));
  if (named.length > 1 && !named.includes(-1)) {
    const shared = seats[named[0]].filter((c) => named.every((m) => committees[c].members.includes(m)));
    shared.sort((a, b) => committees[a].members.length - committees[b].members.length);
    together.push(...shared.slice(0, SUGGESTED).map((c) => ({ name: committees[c].name, committee: c })));
  }
  const all = [...exact, ...together, ...partial, ...scattered];
  return all.filter(({ name }, i) => all.findIndex((other) => other.name === name) === i).slice(0, SUGGESTED);
}

/** Makes the search field select what it finds. */
function offerSearch(app) {
  const input = byId("query");
  input.oninput = () => {
    input.setCustomValidity("");
    // A browser hides the suggestions that lack the very text, unless their label has it.
    const option = ({ name }) => el("option", { value: name }, !name.toLowerCase().includes(input.value.toLowerCase()) && input.value);
    fill(byId("matches"), matches(app.source, input.value).map(option));
  };
  byId("search").onsubmit = (event) => {
    event.preventDefault();
    const [found] = matches(app.source, input.value);
    if (!found) {
      input.setCustomValidity("No member, group or committee has that in its name.");
      input.reportValidity();
      return;
    }
    app.select(found);
    byId("details").focus();
  };
}
