// Gives each state an `x` and a `y` from 0 to 1, and the `gap` to its neighbours in its column.
// States that reach a goal stand in columns by their distance to it; the others in a band below, by that from the start.
function layOut(states) {
  const solvable = states.filter((state) => state.toGoal !== null);
  const others = states.filter((state) => state.toGoal === null);
  const bands = [
    { members: solvable, rank: (state) => state.toGoal, title: "moves to the goal", isReversed: true },
    { members: others, rank: (state) => state.depth, title: "moves from the start", isReversed: false },
  ].filter((band) => band.members.length > 0);
  if (bands.length === 2) bands[1].title = "dead states, by moves from the start";
  const split = others.length > solvable.length ? 0.46 : 0.62;
  bands.forEach((band, nth) => {
    [band.top, band.bottom] = bands.length === 1 ? [0, 1] : nth === 0 ? [0, split - 0.05] : [split + 0.05, 1];
    layOutBand(band);
  });
  return bands;
}

function layOutBand(band) {
  const { members, rank } = band;
  band.least = members.reduce((least, state) => Math.min(least, rank(state)), Infinity);
  band.count = members.reduce((most, state) => Math.max(most, rank(state)), 0) - band.least + 1;
  band.xOf = (value) => {
    const share = (value - band.least + 0.5) / band.count;
    return band.isReversed ? 1 - share : share;
  };
  const byRank = new Map();
  for (const state of members) {
    Object.assign(state, { band, x: band.xOf(rank(state)), y: 0, neighbours: [] });
    if (!byRank.has(rank(state))) byRank.set(rank(state), []);
    byRank.get(rank(state)).push(state);
  }
  for (const state of members) {
    for (const { to } of state.exits) {
      if (to && to.band === band && to.x !== state.x) state.neighbours.push(to), to.neighbours.push(state);
    }
  }
  const columns = [...byRank].sort((a, b) => a[0] - b[0]).map(([, column]) => column);
  const largest = columns.reduce((most, column) => Math.max(most, column.length), 1);
  // A column's height grows with the root of its size, so that small ones stay legible beside large ones.
  const gapOf = (column) => 1 / Math.sqrt(column.length * largest);
  const placed = new Set();
  const SWEEPS = 12;
  for (let sweep = 0; sweep < SWEEPS; sweep++, columns.reverse()) {
    for (const column of columns) {
      for (const state of column) {
        const known = sweep === 0 ? state.neighbours.filter((other) => placed.has(other)) : state.neighbours;
        if (known.length > 0) state.y = known.reduce((sum, other) => sum + other.y, 0) / known.length;
      }
      spread(column, gapOf(column));
      if (sweep === 0) column.forEach((state) => placed.add(state));
    }
  }
  let [low, high] = [Infinity, -Infinity];
  for (const state of members) [low, high] = [Math.min(low, state.y), Math.max(high, state.y)];
  const scale = (band.bottom - band.top) / (high - low + 1 / largest);
  for (const column of columns) {
    for (const state of column) {
      state.y = band.top + (state.y - low + 0.5 / largest) * scale;
      state.gap = gapOf(column) * scale;
    }
  }
}

// Moves a column's states as little as it takes to keep a gap between them: runs that crowd are pooled.
function spread(column, gap) {
  column.sort((a, b) => a.y - b.y);
  const pools = [];
  column.forEach((state, nth) => {
    const pool = { sum: state.y - nth * gap, size: 1 };
    while (pools.length > 0 && pools.at(-1).sum / pools.at(-1).size > pool.sum / pool.size) {
      const earlier = pools.pop();
      pool.sum += earlier.sum;
      pool.size += earlier.size;
    }
    pools.push(pool);
  });
  // Drawn towards the middle, or else one crowded column would drag all the others along.
  const drift = (pools[0].sum / pools[0].size + pools.at(-1).sum / pools.at(-1).size + (column.length - 1) * gap) / 2;
  let nth = 0;
  for (const { sum, size } of pools) {
    for (const end = nth + size; nth < end; nth++) column[nth].y = sum / size + nth * gap - drift * 0.3;
  }
}

