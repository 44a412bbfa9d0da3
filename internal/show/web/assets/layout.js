// Where the hypergraph's members stand: points in the unit square, whether they
// form a circle, and the usual gap between two that are side by side. Many stand in rows instead.

const MOST_FOR_STRESS = 400; // beyond this, comparing every two members takes too long
const MOST_GROUPED_ROUND = 64;

function placeMembers(source) {
  const n = source.members.length, { bands, place } = source.arrangement;
  if (n > (bands.length ? MOST_GROUPED_ROUND : MOST_FOR_STRESS)) return { rows: inRows(n, bands) };
  const circle = onCircle(n), round = { points: range(n).map((m) => circle[place[m]]), round: true, gap: Math.PI / n };
  if (bands.length) return round;
  const hops = range(n).map((m) => hopsFrom(source, m));
  const neighbours = hops.reduce((sum, row) => sum + row.filter((h) => h === 1).length, 0);
  // When most are neighbours there is no shape to find, and a circle keeps the order.
  if (n < 4 || neighbours > n * Math.min(n * 0.6, 12)) return round;
  const points = byStress(hops);
  const gaps = points.map((p) => Math.min(...points.map((q) => (p === q ? 1 : Math.hypot(p[0] - q[0], p[1] - q[1])))));
  return { points, round: false, gap: gaps.sort((a, b) => a - b)[n >> 1] };
}

function onCircle(n) {
  return range(n).map((m) => [0.5 + Math.sin((2 * Math.PI * m) / n) / 2, 0.5 - Math.cos((2 * Math.PI * m) / n) / 2]);
}

/** Each band begins a row. Many short rows stand in panels side by side. A cell is a panel, a column and a row. */
function inRows(n, bands) {
  const runs = bands.length ? bands.map((band) => band.members) : [range(n)], side = Math.ceil(Math.sqrt(n));
  const longest = runs.reduce((most, run) => Math.max(most, run.length), 0), columns = longest > 1.5 * side ? side : longest;
  const total = runs.reduce((sum, run) => sum + Math.ceil(run.length / columns), 0);
  const panels = Math.max(Math.round(Math.sqrt(total / (columns + 4))), 1), depth = Math.ceil(total / panels), cells = [], heads = [];
  let row = 0;
  for (const run of runs) {
    if (bands.length) heads.push([Math.floor(row / depth), row % depth]);
    run.forEach((m, i) => {
      const own = row + Math.floor(i / columns);
      cells[m] = [Math.floor(own / depth), i % columns, own % depth];
    });
    row += Math.ceil(run.length / columns);
  }
  return { panels, columns, depth, cells, heads };
}

/** How many committees lie between a member and each other one; -1 if no path does. */
function hopsFrom({ members, committees, seats }, first) {
  const hops = new Int32Array(members.length).fill(-1), queue = [first];
  hops[first] = 0;
  for (const m of queue) {
    if (queue.length === members.length) break;
    for (const c of seats[m]) {
      for (const other of committees[c].members) {
        if (hops[other] >= 0) continue;
        hops[other] = hops[m] + 1;
        queue.push(other);
      }
    }
  }
  return hops;
}

/** Pulls each two members towards a distance that matches their hops, ever more gently. */
function byStress(hops) {
  const n = hops.length, apart = hops.reduce((most, row) => Math.max(most, ...row), 1) + 1;
  const points = onCircle(n).map(([x, y], m) => [x * apart + Math.sin(m * 7) / 10, y * apart]);
  const rounds = 60, stride = 401; // a prime above n, so that it visits all in a scattered order
  for (const round of range(rounds)) {
    const pull = apart ** 2 * (0.02 / apart ** 2) ** (round / (rounds - 1));
    for (let i = 0; i < n; i++) {
      for (let j = 0; j < i; j++) {
        const a = (i * stride + round) % n, b = (j * stride + round) % n, p = points[a], q = points[b];
        const wanted = hops[a][b] < 0 ? apart : hops[a][b];
        const dx = p[0] - q[0], dy = p[1] - q[1], distance = Math.sqrt(dx * dx + dy * dy) || 1e-6;
        const share = (Math.min(pull / wanted ** 2, 1) * (distance - wanted)) / distance / 2;
        p[0] -= dx * share; p[1] -= dy * share;
        q[0] += dx * share; q[1] += dy * share;
      }
    }
  }
  const [xs, ys] = [0, 1].map((k) => points.map((p) => p[k]));
  const size = Math.max(Math.max(...xs) - Math.min(...xs), Math.max(...ys) - Math.min(...ys));
  const centred = (x, all) => 0.5 + (x - (Math.max(...all) + Math.min(...all)) / 2) / size;
  return points.map(([x, y]) => [centred(x, xs), centred(y, ys)]);
}
