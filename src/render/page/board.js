// As `Layer` in sprites.rs.
const LAYERS = ["ground", "scenery", "piece", "tie", "badge"];
const glides = (spot) => ["piece", "tie"].includes(LAYERS[spot.layer]);

function svgElement(name, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return element;
}

// A board that stands still.
function boardPicture(state, transform) {
  const group = svgElement("g", { transform });
  group.append(svgElement("use", { href: "#board" }));
  for (const { sprite, x, y } of state.spots()) group.append(svgElement("use", { href: `#s${sprite}`, x, y }));
  group.append(svgElement("use", { href: "#goal" }));
  return group;
}

// The player's board, on which pieces glide to their new places.
class BoardView {
  constructor(svg, [width, height]) {
    svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
    this.layers = LAYERS.map(() => svgElement("g", {}));
    this.shown = new Map();
    svg.append(svgElement("use", { href: "#board" }), ...this.layers, svgElement("use", { href: "#goal" }));
  }

  // What lies on the pieces' layers with its top left corner at one of some places.
  piecesAt(corners) {
    const isThere = (spot) => corners.some(([x, y]) => spot.x === x && spot.y === y);
    return [...this.shown].filter(([spot]) => glides(spot) && isThere(spot)).map(([, element]) => element);
  }

  show(state) {
    const wanted = new Map();
    for (const spot of state.spots()) {
      if (!wanted.has(spot.sprite)) wanted.set(spot.sprite, []);
      wanted.get(spot.sprite).push(spot);
    }
    const shown = new Map();
    for (const [sprite, spots] of wanted) {
      const earlier = [...this.shown.keys()].filter((spot) => spot.sprite === sprite);
      for (const [spot, origin] of pairUp(earlier, spots)) {
        const element = this.shown.get(origin) ?? svgElement("use", { href: `#s${sprite}` });
        element.style.transform = `translate(${spot.x}px, ${spot.y}px)`;
        if (!origin) this.layers[spot.layer].append(element);
        shown.set(spot, element);
      }
    }
    const kept = new Set(shown.values());
    for (const element of this.shown.values()) if (!kept.has(element)) element.remove();
    this.shown = shown;
  }
}

// Each new place of one sprite, with the old place that it came from, if any.
function pairUp(old, fresh) {
  const isPiece = glides(fresh[0]);
  for (const [line, along] of isPiece && old.length === fresh.length ? ["yx", "xy"] : []) {
    const [from, to] = [old, fresh].map((spots) => [...spots].sort((a, b) => a[line] - b[line] || a[along] - b[along]));
    if (to.every((spot, nth) => spot[line] === from[nth][line])) return to.map((spot, nth) => [spot, from[nth]]);
  }
  const [before, after] = [new Set(old), new Set(fresh)];
  const left = old.filter((spot) => isPiece && !after.has(spot));
  return fresh.map((spot) => [spot, before.has(spot) ? spot : left.shift()]);
}

