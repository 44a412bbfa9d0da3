const SUGGESTED = 12; // names, under the search field

/** The first few members, groups and committees that match a text, the best first. Each is a selection with its name. */
function matches({ members, groups, committees, seats }, text) {
  const wanted = text.trim().toLowerCase(), terms = wanted.split(/[\s+,]+/).filter(Boolean);
  const same = [], alike = [], together = [], partial = [], scattered = [];
  const consider = (kind, index, name) => {
    if (partial.length >= SUGGESTED && name.length !== wanted.length && name !== text) return;
    const lower = name.toLowerCase(), found = { name, [kind]: index };
    if (name === text) same.push(found);
    else if (lower === wanted) alike.push(found);
    else if (lower.includes(wanted)) partial.length < SUGGESTED && partial.push(found);
    else if (scattered.length < SUGGESTED && terms.every((term) => lower.includes(term))) scattered.push(found);
  };
  members.forEach((name, m) => consider("member", m, name));
  groups.forEach(({ kind, name }, g) => (name.toLowerCase() === wanted ? alike.push({ name, group: g }) : consider("group", g, `${kind} ${name}`)));
  committees.forEach(({ name }, c) => consider("committee", c, name));
  // Several members, in any order, mean the committees that they share, whatever those are called.
  const named = terms.map((term) => members.findIndex((name) => name.toLowerCase() === term));
  if (named.length > 1 && !named.includes(-1)) {
    const shared = seats[named[0]].filter((c) => named.every((m) => committees[c].members.includes(m)));
    shared.sort((a, b) => committees[a].members.length - committees[b].members.length);
    together.push(...shared.slice(0, SUGGESTED).map((c) => ({ name: committees[c].name, committee: c })));
  }
  const all = [...same, ...alike, ...together, ...partial, ...scattered];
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
