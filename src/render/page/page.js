// The player, and what joins it to the graph.
//
// In the data, states, spots and texts are named by their positions in those lists, and the start is state 0.
// A spot is [sprite, x, y, layer]; every board has the `fixed` ones. A state is [its other spots, moves from the start,
// [moves to the goal, text of the cost] or null, exits]. An exit is [state or null if it is not shown, text, merit].
const MERITS = ["best", "other", "losing"];
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const spots = data.spots.map(([sprite, x, y, layer]) => ({ sprite, x, y, layer }));

const states = data.states.map(([own, depth, price], number) => ({
  number,
  depth,
  toGoal: price && price[0],
  cost: price && data.texts[price[1]],
  kind: price ? (price[0] === 0 ? "goal" : "live") : data.hasGoal ? "dead" : "live",
  spots: () => [...data.fixed, ...own].map((spot) => spots[spot]).sort((a, b) => a.layer - b.layer),
}));
data.states.forEach(([, , , exits], number) => {
  states[number].exits = exits
    .map(([to, text, merit]) => ({ to: states[to], text: data.texts[text], merit: MERITS[merit] }))
    .sort((a, b) => MERITS.indexOf(a.merit) - MERITS.indexOf(b.merit));
});
for (const number of data.bottlenecks) states[number].isBottleneck = true;

function element(name, text, className = "") {
  return Object.assign(document.createElement(name), { textContent: text, className });
}

// A route is the states that the player came by, and then an optimal way on.
class Player {
  constructor() {
    this.board = new BoardView(byId("view"), data.size);
    this.map = new GraphMap(byId("map"), states, data.size, (state) => this.visit(state));
    this.follow([states[0]]);
  }

  get state() {
    return this.route[this.position];
  }

  follow(history) {
    const best = (state) => state.exits.find((exit) => exit.merit === "best" && exit.to)?.to;
    this.route = [...history];
    for (let next = best(history.at(-1)); next; next = best(next)) this.route.push(next);
    const isBest = (state, nth) => nth === 0 || history[nth - 1].exits.some((exit) => exit.to === state && exit.merit === "best");
    const isOptimal = states[0].toGoal !== null && history.every(isBest);
    document.querySelector(".legend .route").textContent = isOptimal ? "optimal path" : "your path";
    this.go(history.length - 1);
  }

  visit(state) {
    if (!state) return;
    if (this.route.includes(state)) return this.go(this.route.indexOf(state));
    const parents = new Map([[states[0], null]]);
    for (const [reached] of parents) {
      for (const { to } of reached.exits) if (to && !parents.has(to)) parents.set(to, reached);
    }
    const history = [];
    for (let step = state; step; step = parents.get(step)) history.push(step);
    this.follow(history.reverse());
  }

  make(exit) {
    if (exit?.to) this.follow([...this.route.slice(0, this.position + 1), exit.to]);
  }

  go(position) {
    clearTimeout(this.timer);
    this.timer = null;
    this.position = Math.min(Math.max(position, 0), this.route.length - 1);
    this.board.show(this.state);
    this.map.show(this.route, this.state);
    this.describe();
  }

  // Stops if it is playing, and starts again if it is at the end.
  togglePlay() {
    const show = (position) => {
      this.go(position);
      if (this.position === this.route.length - 1) return;
      this.timer = setTimeout(() => show(position + 1), 420);
      byId("play").textContent = "Pause";
    };
    if (this.timer) this.go(this.position);
    else show((this.position + 1) % this.route.length);
  }

  describe() {
    const { state, position, route } = this;
    const last = route.length - 1;
    const made = position > 0 && route[position - 1].exits.find((exit) => exit.to === state).text;
    const outlook = { goal: "Solved.", dead: "Dead: no goal can be reached.", live: `${state.cost} to the goal.` };
    byId("status").replaceChildren(
      element("b", made ? `${position} of ${last}: ${made}` : "Start"),
      data.hasGoal ? outlook[state.kind] : `Distance from the start: ${state.depth}.`,
      state.isBottleneck ? " Unavoidable." : "",
    );
    Object.assign(byId("position"), { max: last, value: position, disabled: last === 0 });
    Object.assign(byId("play"), { textContent: "Play", disabled: last === 0 });
    byId("back").disabled = position === 0;
    byId("forward").disabled = byId("last").disabled = position === last;
    const items = state.exits.map((exit, nth) => this.moveItem(exit, nth));
    byId("moves").replaceChildren(...(items.length > 0 ? items : [element("li", "None changes anything.")]));
  }

  moveItem(exit, nth) {
    const note = { best: "best", losing: "loses", other: exit.to ? (exit.to.cost ? `then ${exit.to.cost}` : "") : "not shown" }[exit.merit];
    const button = Object.assign(element("button", "", exit.merit), { disabled: !exit.to, onclick: () => this.make(exit) });
    button.append(element("kbd", nth + 1), element("span", exit.text), element("em", note));
    const item = element("li", "");
    item.append(button);
    return item;
  }
}

const player = new Player();
const actions = [
  ["first", "Home", () => player.follow([states[0]])],
  ["back", "ArrowLeft", () => player.go(player.position - 1)],
  ["play", " ", () => player.togglePlay()],
  ["forward", "ArrowRight", () => player.go(player.position + 1)],
  ["last", "End", () => player.go(Infinity)],
  ["hardest", "h", () => player.visit(states[data.hardest])],
  ["loss", "l", () => player.visit(states[data.loss])],
  ["in", "+", () => player.map.zoom(1.8)],
  ["out", "-", () => player.map.zoom(1 / 1.8)],
  ["fit", "0", () => player.map.fit()],
];
for (const [id, , action] of actions) byId(id).onclick = action;
for (const id of ["hardest", "loss"]) byId(id).hidden = data[id] === null;
for (const kind of ["goal", "dead"]) document.querySelector(`.legend .${kind}`).hidden = !states.some((state) => state.kind === kind);
document.querySelector(".legend .bottleneck").hidden = data.bottlenecks.length === 0;
byId("position").oninput = (event) => player.go(Number(event.target.value));

// Space presses the control that has the focus, so one that was clicked gives it up. `detail` is 0 for a key.
document.addEventListener("click", (event) => event.detail > 0 && event.target.closest?.("button, summary")?.blur());

document.addEventListener("keydown", (event) => {
  const pressesControl = event.key === " " && event.target.matches?.("button, summary");
  if (event.ctrlKey || event.metaKey || event.altKey || pressesControl) return;
  const action = actions.find(([, key]) => key.toLowerCase() === event.key.toLowerCase())?.[2];
  if (action) action();
  else if (/^[1-9]$/.test(event.key)) player.make(player.state.exits[event.key - 1]);
  else return;
  event.preventDefault();
});
