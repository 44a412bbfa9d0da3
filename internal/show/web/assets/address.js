// A selection by its names, which outlast a new graph. The page keeps them after the "#" of its
// address, so that a reload or a link shows the same thing.

/** Returns pairs of a key and a value. */
function namesOf({ members, committees, groups }, { member, committee, group, pair } = {}) {
  if (committee !== undefined) return [["committee", committees[committee].name]];
  if (member !== undefined) return [["member", members[member]]];
  if (group !== undefined) return [["kind", groups[group].kind], ["group", groups[group].name]];
  return (pair ?? []).map((m) => ["cell", members[m]]);
}

/** Returns null if the source has no such thing. */
function selectionNamed({ members, committees, groups }, names, matrix) {
  const found = (kind, index) => index >= 0 && { [kind]: index }, cell = names.getAll("cell").map((name) => members.indexOf(name));
  return (names.has("committee") && found("committee", committees.findIndex(({ name }) => name === names.get("committee"))))
    || found("member", members.indexOf(names.get("member")))
    || found("group", groups.findIndex(({ kind, name }) => kind === names.get("kind") && name === names.get("group")))
    || (cell.length === 2 && !cell.includes(-1) ? matrix.selectionAt(...cell.map((m) => matrix.axis.at[m])) : null);
}

const readAddress = () => new URLSearchParams(location.hash.slice(1));

function writeAddress(pairs) {
  const text = new URLSearchParams(pairs).toString();
  if (text === location.hash.slice(1)) return;
  try {
    history.replaceState(null, "", `#${text}`);
  } catch {
    // A browser refuses this in a sandbox, or when an arrow key is held down.
  }
}
