// The pane in which a level is painted. Every change goes into the text, and the board follows that.

import { Board, CELL, distance, type Point } from "./board.ts";
import { ARROWS } from "./controls.ts";
import { box, button, element, fill, icon, notice, picture, Queue, reasonOf, withCode } from "./dom.ts";
import type { Game, Pane } from "./game.ts";
import { followPointer, type Gesture } from "./gesture.ts";
import type { Turn } from "./history.ts";
import type { Notebook } from "./notebook.ts";
import type { Canvas, Change, Direction, Side, Work } from "./protocol.ts";

const KEYS =
  "Arrows move the cursor · `Space` paints · `Shift` + arrows draw · `.` `,` change the brush · `Z` undo · `Y` redo";
const STEPS: Record<Direction, [x: number, y: number]> = { up: [0, -1], down: [0, 1], left: [-1, 0], right: [1, 0] };

/** A stroke is always painted whole onto the text as it was before, so that it can make one rigid piece. */
interface Stroke {
  cells: number[];
  /** The work before it, and as it has left it so far. */
  works: { before: Work; after: Work } | null;
}

export class PaintPane implements Pane {
  readonly element: HTMLElement;
  private readonly board = new Board("The level. Arrow keys move the cursor, and Space paints.");
  private readonly queue = new Queue((error) => this.say(reasonOf(error)));
  private readonly palette = element("div", { className: "palette", role: "group", ariaLabel: "Brushes" });
  private readonly sides = box("sides");
  private readonly message = element("div", { className: "message", role: "status" });
  private readonly undo = button(icon("undo"), () => this.travel("undo"), { ariaLabel: "Undo", title: "Undo" });
  private readonly redo = button(icon("redo"), () => this.travel("redo"), { ariaLabel: "Redo", title: "Redo" });
  private canvas: Canvas | null = null;
  /** One past the canvas's brushes is the fence. */
  private brush = 0;
  private side: Side = "start";
  private cursor = 0;
  /** The one that the keys are drawing. */
  private stroke: Stroke | null = null;

  constructor(
    private readonly game: Game,
    private readonly notebook: Notebook,
  ) {
    const resize = (
      sign: string,
      ariaLabel: string,
      way: Extract<Change, { resize: unknown }>["resize"],
    ): HTMLElement => button(sign, () => this.change({ resize: way }), { ariaLabel });
    this.element = element(
      "section",
      { className: "pane paint" },
      this.palette,
      box("stage", this.board.element),
      this.message,
      box(
        "tools",
        this.undo,
        this.redo,
        button("New level", () => this.change("add")),
        this.sides,
        box("stepper", resize("−", "Fewer rows", "shorter"), "Rows", resize("+", "More rows", "taller")),
        box("stepper", resize("−", "Fewer columns", "narrower"), "Columns", resize("+", "More columns", "wider")),
      ),
      element("p", { className: "keys" }, ...withCode(KEYS)),
    );
    // After a click on a button, the keys go on painting.
    this.element.addEventListener("click", (event) => event.detail > 0 && this.focus());
    followPointer(this.board, (point, isFinger) => this.begin(point, isFinger));
    this.board.element.onblur = (): void => this.leave();
    this.board.element.onkeydown = (event): void => {
      const isPlain = !(event.ctrlKey || event.metaKey || event.altKey);
      if ((isPlain || /^[yz]$/i.test(event.key)) && this.press(event)) event.preventDefault();
    };
  }

  refresh(): void {
    this.queue.add(async () => {
      const canvas = this.game.engine.ask("canvas", { level: this.game.level, side: this.side });
      this.canvas = await canvas.catch(() => null);
      this.board.clear();
      if (!this.canvas) fill(this.palette);
      const { scene, mistake, hasTarget } = await canvas;
      this.board.show(scene);
      this.moveCursor(scene.centres[this.cursor] ? this.cursor : scene.centres.findIndex((centre) => centre));
      this.say(mistake ? `Not playable yet: ${mistake}.` : "");
      this.showBrushes();
      if (!hasTarget && this.side === "target") this.turnTo("start");
    });
  }

  showHistory(): void {
    this.undo.disabled = this.notebook.next("undo")?.cause !== "painting";
    this.redo.disabled = this.notebook.next("redo")?.cause !== "painting";
  }

  leave(): void {
    this.stroke = null;
  }

  focus(): void {
    this.board.element.focus({ preventScroll: true });
  }

  private get isFencing(): boolean {
    return this.brush === this.canvas?.brushes.length;
  }

  /** A finger paints only once it moves or is lifted, since it may be the first of a pinch. */
  private begin(start: Point, isFinger: boolean): Gesture {
    const { board } = this;
    const stroke: Stroke = { cells: [], works: null };
    let last = start;
    const reach = (point: Point): void => {
      // A quick pointer jumps over cells.
      const steps = Math.ceil(distance(last, point) / (CELL / 4)) + 1;
      for (let step = 0; step <= steps && !this.isFencing; step++) {
        const along = (axis: "x" | "y"): number => last[axis] + ((point[axis] - last[axis]) * step) / steps;
        const cell = board.cellAt({ x: along("x"), y: along("y") });
        if (cell !== null) this.extend(cell, stroke);
      }
      last = point;
    };
    this.stroke = null;
    if (!isFinger) reach(start);
    return {
      move: (point): void => {
        if (stroke.cells.length > 0 || distance(start, point) > CELL / 2) reach(point);
      },
      end: (point): void => {
        const cell = board.cellAt(start);
        if (this.isFencing && cell !== null) this.change({ fence: [cell, nearestSide(board.centreOf(cell), start)] });
        else reach(point);
      },
      cancel: () => this.change(null, stroke),
    };
  }

  /** Returns whether the key means anything here. */
  private press({ key, shiftKey }: KeyboardEvent): boolean {
    const direction = ARROWS[key];
    if (!shiftKey || !this.stroke) this.stroke = { cells: [], works: null };
    const { stroke, cursor } = this;
    if (direction && shiftKey && this.isFencing) this.change({ fence: [cursor, direction] });
    else if (direction && shiftKey) for (const cell of [cursor, this.beside(direction)]) this.extend(cell, stroke);
    else if (direction) this.moveCursor(this.beside(direction));
    else if (key === " " || key === "Enter") this.extend(cursor, stroke);
    else if (key === "." || key === ",") this.choose(this.brush + (key === "." ? 1 : -1));
    else if (/^[yz]$/i.test(key)) this.travel(key.toLowerCase() === "y" || shiftKey ? "redo" : "undo");
    else return false;
    return true;
  }

  /** What was typed or opened is undone in the text, where it can be seen. */
  private travel(turn: Turn): void {
    this.stroke = null;
    this.queue.add(async () => {
      if (this.notebook.next(turn)?.cause === "painting") this.notebook.travel(turn);
    });
  }

  /** The nearest cell that lies more that way than any other. */
  private beside(direction: Direction): number {
    const [from, [right, down]] = [this.board.centreOf(this.cursor), STEPS[direction]];
    const isThatWay = (to: Point): boolean =>
      (to.x - from.x) * right + (to.y - from.y) * down > 0.7 * distance(from, to);
    // Going up and down again among hexagons comes back to the same cell.
    return this.board.nearestCell({ x: from.x + down, y: from.y }, isThatWay) ?? this.cursor;
  }

  private moveCursor(cell: number): void {
    this.cursor = cell;
    this.board.mark({ cursor: [cell] });
  }

  private extend(cell: number, stroke: Stroke): void {
    this.moveCursor(cell);
    if (stroke.cells.at(-1) === cell) return;
    stroke.cells.push(cell);
    this.change({ stroke: { brush: this.brush, cells: [...stroke.cells] } }, stroke);
  }

  /** `null` takes back what a stroke has done. */
  private change(change: Change | null, stroke: Stroke = { cells: [], works: null }): void {
    const { game, side, notebook } = this;
    const { level } = game;
    const { length } = stroke.cells;
    this.queue.add(async () => {
      // A longer version of the stroke is waiting.
      if (stroke.cells.length > length) return;
      stroke.works ??= { before: notebook.papers.work, after: notebook.papers.work };
      const { works } = stroke;
      const work = change ? await game.engine.ask("paint", { work: works.before, level, side, change }) : works.before;
      // It must not write over what has been typed meanwhile, or done in another tab.
      if (notebook.papers.work !== works.after) return;
      notebook.edit(work, {
        cause: "painting",
        group: stroke,
        level: change === "add" ? game.cover.levels.length : level,
      });
      works.after = notebook.papers.work;
    });
  }

  private choose(brush: number): void {
    const count = this.palette.children.length;
    if (count === 0) return;
    this.brush = (brush + count) % count;
    [...this.palette.children].forEach((child, nth) => {
      child.ariaPressed = String(nth === this.brush);
    });
  }

  private turnTo(side: Side): void {
    this.side = side;
    this.refresh();
  }

  private showBrushes(): void {
    if (!this.canvas) return;
    const hadFocus = this.element.contains(document.activeElement);
    const { brushes, hasFences, hasTarget } = this.canvas;
    const labels = brushes.map(({ name, picture: svg }) => [picture(svg), name]);
    if (hasFences) labels.push([element("span", { className: "picture fence" }), "Fence"]);
    fill(this.palette, ...labels.map((label, nth) => button(label, () => this.choose(nth), { name: "brush" })));
    this.choose(this.brush < labels.length ? this.brush : 0);
    const side = (own: Side, label: string): HTMLElement =>
      button(label, () => this.turnTo(own), { ariaPressed: String(own === this.side) });
    fill(this.sides, side("start", "Start"), side("target", "Target")).hidden = !hasTarget;
    if (hadFocus && !this.element.contains(document.activeElement)) this.focus();
  }

  private say(text: string): void {
    fill(this.message, notice(text));
  }
}

function nearestSide(centre: Point, point: Point): Direction {
  const [right, down] = [point.x - centre.x, point.y - centre.y];
  if (Math.abs(right) > Math.abs(down)) return right > 0 ? "right" : "left";
  return down > 0 ? "down" : "up";
}
