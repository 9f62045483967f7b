// The graph on a canvas. All states are painted onto a hidden backdrop, which is only stretched while the view changes,
// so that zooming and playing stay smooth however many there are.
class GraphMap {
  static PADDING = { x: 16, top: 42, bottom: 12 };
  // Past this distance between columns, zooming in only makes them taller.
  static WIDEST_COLUMN = 170;
  static AXIS_HEIGHT = 32;
  static MOST_BOARDS = 260;

  constructor(holder, states, boardSize, onPick) {
    Object.assign(this, { holder, states, boardSize, onPick, bands: layOut(states), route: [], current: states[0] });
    [this.canvas, this.overlay] = holder.children;
    this.backdrop = document.createElement("canvas");
    this.overlay.style.clipPath = `inset(${GraphMap.AXIS_HEIGHT}px 0 0)`;
    this.listen();
    this.fit();
    new ResizeObserver(() => this.fit()).observe(holder);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.repaint());
  }

  listen() {
    const { holder } = this;
    let [drag, pinch] = [null, null];
    holder.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.003)), event.offsetX, event.offsetY);
    }, { passive: false });
    holder.addEventListener("pointerdown", (event) => {
      drag = { x: event.clientX, y: event.clientY, distance: 0 };
      this.canvas.setPointerCapture(event.pointerId);
    });
    holder.addEventListener("pointermove", (event) => {
      if (!drag || !event.buttons || pinch) return;
      const [right, down] = [event.clientX - drag.x, event.clientY - drag.y];
      drag = { x: event.clientX, y: event.clientY, distance: drag.distance + Math.hypot(right, down) };
      this.look({ ...this.view, left: this.view.left + right, top: this.view.top + down });
    });
    // One finger is left to scroll the page. Two zoom and move the graph.
    const onTouch = (event) => {
      const [earlier, [one, other]] = [pinch, event.targetTouches];
      pinch = null;
      if (!other) return void (earlier && (drag = null));
      if (event.cancelable) event.preventDefault();
      const box = holder.getBoundingClientRect();
      const [x, y] = [(one.clientX + other.clientX) / 2 - box.left, (one.clientY + other.clientY) / 2 - box.top];
      pinch = { x, y, span: Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY) || 1 };
      if (!earlier) return;
      this.zoom(pinch.span / earlier.span, earlier.x, earlier.y);
      this.look({ ...this.view, left: this.view.left + x - earlier.x, top: this.view.top + y - earlier.y });
    };
    for (const type of ["touchstart", "touchmove", "touchend", "touchcancel"]) holder.addEventListener(type, onTouch, { passive: false });
    holder.addEventListener("click", (event) => {
      const box = holder.getBoundingClientRect();
      if (!(drag?.distance > 4)) this.pick(event.clientX - box.left, event.clientY - box.top);
      drag = null;
    });
  }

  fit() {
    const { x, top, bottom } = GraphMap.PADDING;
    [this.width, this.height] = [Math.max(this.holder.clientWidth, 100), Math.max(this.holder.clientHeight, 100)];
    for (const canvas of [this.canvas, this.backdrop]) {
      [canvas.width, canvas.height] = [this.width * devicePixelRatio, this.height * devicePixelRatio];
    }
    this.view = this.whole = { left: x, top, width: this.width - 2 * x, height: this.height - top - bottom };
    this.repaint();
  }

  // About a point of the canvas; by default, about the current state.
  zoom(factor, x = this.xOf(this.current), y = this.yOf(this.current)) {
    const { view, whole } = this;
    const level = Math.min(Math.max((view.height / whole.height) * factor, 1), 4000);
    const widest = GraphMap.WIDEST_COLUMN * Math.max(...this.bands.map((band) => band.count));
    const [width, height] = [Math.max(whole.width, Math.min(whole.width * level, widest)), whole.height * level];
    const [left, top] = [x - ((x - view.left) * width) / view.width, y - ((y - view.top) * height) / view.height];
    this.look({ left, top, width, height });
  }

  look({ left, top, width, height }) {
    const { whole } = this;
    left = Math.min(whole.left, Math.max(left, whole.left + whole.width - width));
    top = Math.min(whole.top, Math.max(top, whole.top + whole.height - height));
    this.view = { left, top, width, height };
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.repaint(), this.states.length < 2000 ? 0 : 120);
    this.draw();
  }

  xOf(state) {
    return this.view.left + state.x * this.view.width;
  }

  yOf(state) {
    return this.view.top + state.y * this.view.height;
  }

  isVisible(state, margin) {
    const [x, y] = [this.xOf(state), this.yOf(state)];
    return x > -margin && x < this.width + margin && y > -margin && y < this.height + margin;
  }

  radiusOf(state) {
    return Math.min(Math.max(Math.min(state.gap * this.view.height, this.view.width / state.band.count) * 0.36, 0.9), 6);
  }

  pick(x, y) {
    const distance = (state) => Math.hypot(this.xOf(state) - x, this.yOf(state) - y);
    const nearest = this.states.reduce((best, state) => (distance(state) < distance(best) ? state : best));
    if (distance(nearest) < 70) this.onPick(nearest);
  }

  show(route, current) {
    Object.assign(this, { route, current });
    if (this.isVisible(current, -10)) return this.draw();
    const [right, down] = [this.width / 2 - this.xOf(current), this.height / 2 - this.yOf(current)];
    this.look({ ...this.view, left: this.view.left + right, top: this.view.top + down });
  }

  pen(canvas) {
    const pen = canvas.getContext("2d");
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, this.width, this.height);
    return Object.assign(pen, { globalAlpha: 1, lineJoin: "round", font: "11px system-ui, sans-serif" });
  }

  repaint() {
    const style = getComputedStyle(this.holder);
    const names = ["live", "goal", "dead", "route", "bottleneck", "card", "quiet"];
    this.colors = Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
    this.painted = this.view;
    const visible = this.states.filter((state) => this.isVisible(state, 60));
    const pen = this.pen(this.backdrop);
    this.placeBoards(visible);
    this.paintEdges(pen, new Set(visible));
    pen.globalAlpha = 1;
    for (const state of visible) this.paintState(pen, state, this.radiusOf(state), this.colors[state.kind]);
    this.draw();
  }

  // Where there is room, states are shown as their boards.
  placeBoards(visible) {
    const [width, height] = this.boardSize;
    const room = (state) => Math.min((0.8 * state.gap * this.view.height) / height, (0.55 * this.view.width) / state.band.count / width);
    const scale = visible.reduce((least, state) => Math.min(least, room(state)), 0.7);
    const hasRoom = visible.length <= GraphMap.MOST_BOARDS && scale * Math.max(width, height) >= 26;
    this.halfBoard = hasRoom ? [(width * scale) / 2, (height * scale) / 2] : null;
    this.boards = svgElement("g", {});
    for (const state of hasRoom ? visible : []) {
      const [x, y] = [this.xOf(state) - this.halfBoard[0], this.yOf(state) - this.halfBoard[1]];
      this.boards.append(boardPicture(state, `translate(${x} ${y}) scale(${scale})`));
    }
    this.overlay.replaceChildren(this.boards);
  }

  paintEdges(pen, visible) {
    const edges = [];
    for (const from of this.states) {
      for (const { to } of from.exits) {
        if (!to || !(visible.has(from) || visible.has(to))) continue;
        const isTwin = !this.halfBoard && to.number < from.number && to.exits.some((exit) => exit.to === from);
        if (!isTwin) edges.push([from, to]);
      }
    }
    const alphaOf = (count) => Math.min(Math.max(18 / Math.sqrt(count), 0.1), 0.6);
    const alphas = new Map(this.bands.map((band) => [band, alphaOf(edges.filter(([from]) => from.band === band).length)]));
    pen.lineWidth = this.halfBoard ? 1.2 : 0.8;
    for (const [from, to] of edges) {
      pen.globalAlpha = from.band === to.band ? alphas.get(from.band) : alphas.get(to.band) * 0.45;
      pen.strokeStyle = pen.fillStyle = to.kind === "dead" ? this.colors.dead : this.colors.live;
      this.paintEdge(pen, from, to);
    }
  }

  // Between boards it is an arrow, bent so that it clears the arrow back and the boards of its own column.
  paintEdge(pen, from, to) {
    const [x0, y0, x1, y1] = [this.xOf(from), this.yOf(from), this.xOf(to), this.yOf(to)];
    pen.beginPath();
    pen.moveTo(x0, y0);
    if (!this.halfBoard) return pen.lineTo(x1, y1), pen.stroke();
    const length = Math.hypot(x1 - x0, y1 - y0);
    const bend = (x0 === x1 ? this.halfBoard[0] * 1.4 + length * 0.12 : length * 0.08) / length;
    const [viaX, viaY] = [(x0 + x1) / 2 + (y1 - y0) * bend, (y0 + y1) / 2 - (x1 - x0) * bend];
    const [backX, backY] = [viaX - x1, viaY - y1];
    const inside = Math.min((this.halfBoard[0] + 5) / Math.abs(backX), (this.halfBoard[1] + 5) / Math.abs(backY), 0.9);
    const [tipX, tipY, angle] = [x1 + backX * inside, y1 + backY * inside, Math.atan2(backY, backX)];
    pen.quadraticCurveTo(viaX, viaY, tipX, tipY);
    pen.stroke();
    pen.beginPath();
    pen.moveTo(tipX, tipY);
    for (const side of [-0.4, 0.4]) pen.lineTo(tipX + 9 * Math.cos(angle + side), tipY + 9 * Math.sin(angle + side));
    pen.fill();
  }

  // Dead states are square, so that colour is not all that tells them apart. Behind a board, a state is its frame.
  paintState(pen, state, radius, color, frame = 3) {
    const [x, y] = [this.xOf(state), this.yOf(state)];
    const [across, down] = this.halfBoard?.map((half) => half + frame) ?? [radius, radius];
    pen.fillStyle = color;
    if (state.kind === "dead" || across < 1.5) return pen.fillRect(x - across, y - down, 2 * across, 2 * down);
    pen.beginPath();
    pen.roundRect(x - across, y - down, 2 * across, 2 * down, this.halfBoard ? frame + 3 : radius);
    pen.fill();
  }

  draw() {
    const { view, painted, colors, route, current } = this;
    const pen = this.pen(this.canvas);
    const [wider, taller] = [view.width / painted.width, view.height / painted.height];
    const [left, top] = [view.left - painted.left * wider, view.top - painted.top * taller];
    pen.drawImage(this.backdrop, left, top, this.width * wider, this.height * taller);
    this.boards.setAttribute("transform", `translate(${left} ${top}) scale(${wider} ${taller})`);
    Object.assign(pen, { strokeStyle: colors.route, fillStyle: colors.route, lineWidth: 2 });
    route.slice(1).forEach((state, nth) => this.paintEdge(pen, route[nth], state));
    for (const state of route) {
      const radius = Math.max(this.radiusOf(state), state.isBottleneck ? 3.5 : 2);
      if (!this.halfBoard) this.paintState(pen, state, radius + 1.2, colors.route);
      this.paintState(pen, state, radius, state.isBottleneck ? colors.bottleneck : colors[state.kind]);
    }
    this.paintState(pen, current, 10, colors.route, 7);
    this.paintState(pen, current, 8, colors.card, 5);
    this.paintState(pen, current, 6, current.isBottleneck ? colors.bottleneck : colors[current.kind]);
    pen.clearRect(0, 0, this.width, GraphMap.AXIS_HEIGHT);
    this.bands.forEach((band) => this.paintAxis(pen, band));
    this.label(pen, "start", this.xOf(this.states[0]), this.yOf(this.states[0]) - (this.halfBoard?.[1] ?? 4) - 12, colors.route);
  }

  paintAxis(pen, band) {
    const { view, colors } = this;
    const y = Math.max(view.top + band.top * view.height - 16, 26);
    if (y > view.top + band.bottom * view.height - 30) return;
    const least = (44 * band.count) / view.width;
    const step = [1, 2, 5, 10].map((digit) => digit * 10 ** Math.max(Math.floor(Math.log10(least)), 0)).find((size) => size >= least);
    for (let value = Math.ceil(band.least / step) * step; value < band.least + band.count; value += step) {
      const x = view.left + band.xOf(value) * view.width;
      if (x > 0 && x < this.width) this.label(pen, value, x, y, colors.quiet);
    }
    this.label(pen, band.title, this.width / 2, y - 15, colors.quiet);
  }

  label(pen, text, x, y, color) {
    Object.assign(pen, { textAlign: "center", strokeStyle: this.colors.card, lineWidth: 4, fillStyle: color });
    pen.strokeText(text, x, y);
    pen.fillText(text, x, y);
  }
}

