// The pane in which a level is painted. Every change goes into the text, and the board follows that.

import { Board, type Point } from "./board.ts";
import { ARROWS } from "./controls.ts";
import { box, button, element, fill, notice, picture, Queue, reasonOf, withCode } from "./dom.ts";
import type { Game, Pane } from "./game.ts";
import type { Canvas, Change, Direction, Side, Work } from "./protocol.ts";

const KEYS = "Arrows move the cursor · `Space` paints · `Shift` + arrows draw · `.` `,` change the brush · `Z` undo";
const STEPS: Record<Direction, [number, number]> = { up: [-1, 0], down: [1, 0], left: [0, -1], right: [0, 1] };

/** The text that is painted on. */
export interface Easel {
  readonly work: Work;
  /** Changes in one group are undone together. */
  apply(work: Work, startsGroup: boolean): void;
  undo(): void;
}

/** A stroke is always painted whole onto the text as it was before, so that it can make one rigid piece. */
interface Stroke {
  cells: number[];
  before: Work | null;
}

export class PaintPane implements Pane {
  readonly element: HTMLElement;
  private readonly board = new Board("The level. Arrow keys move the cursor, and Space paints.");
  private readonly queue = new Queue((error) => this.say(reasonOf(error)));
  private readonly palette = element("div", { className: "palette", role: "group", ariaLabel: "Brushes" });
  private readonly sides = box("sides");
  private readonly message = element("div", { className: "message", role: "status" });
  private canvas: Canvas | null = null;
  /** One past the canvas's brushes is the fence. */
  private brush = 0;
  private side: Side = "start";
  private cursor = 0;
  private stroke: Stroke | null = null;

  constructor(
    private readonly game: Game,
    private readonly easel: Easel,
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
        this.sides,
        box("stepper", resize("−", "Fewer rows", "shorter"), "Rows", resize("+", "More rows", "taller")),
        box("stepper", resize("−", "Fewer columns", "narrower"), "Columns", resize("+", "More columns", "wider")),
        button("Undo", () => easel.undo()),
        button("New level", () => this.change("add")),
      ),
      element("p", { className: "keys" }, ...withCode(KEYS)),
    );
    // After a click on a button, the keys go on painting.
    this.element.addEventListener("click", (event) => event.detail > 0 && this.focus());
    this.listen(this.board.element);
  }

  refresh(): void {
    this.queue.add(async () => {
      const canvas = this.game.engine.ask("canvas", { level: this.game.level, side: this.side });
      this.canvas = await canvas.catch(() => null);
      this.board.clear();
      if (!this.canvas) fill(this.palette);
      const { scene, mistake, hasTarget } = await canvas;
      this.board.show(scene);
      this.moveCursor(Math.min(this.cursor, scene.rows * scene.columns - 1));
      this.say(mistake ? `Not playable yet: ${mistake}.` : "");
      this.showBrushes();
      if (!hasTarget && this.side === "target") this.turnTo("start");
    });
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

  private listen(board: HTMLElement): void {
    board.onpointerdown = (event): void => {
      const point = this.board.pointOf(event);
      const cell = this.board.cellAt(point);
      if (event.button !== 0 || cell === null) return;
      board.setPointerCapture(event.pointerId);
      this.stroke = null;
      if (this.isFencing) this.change({ fence: [cell, nearestSide(point)] });
      else this.extend(cell);
    };
    board.onpointermove = (event): void => {
      const cell = this.board.cellAt(this.board.pointOf(event));
      if (this.stroke && event.buttons && cell !== null) for (const own of this.lineTo(cell)) this.extend(own);
    };
    board.onpointerup = board.onpointercancel = board.onblur = (): void => this.leave();
    board.onkeydown = (event): void => {
      const isPlain = !(event.ctrlKey || event.metaKey || event.altKey);
      if ((isPlain || event.key === "z") && this.press(event)) event.preventDefault();
    };
  }

  /** Returns whether the key means anything here. */
  private press({ key, shiftKey }: KeyboardEvent): boolean {
    const direction = ARROWS[key];
    if (!shiftKey) this.stroke = null;
    if (direction && shiftKey && this.isFencing) this.change({ fence: [this.cursor, direction] });
    else if (direction && shiftKey) for (const cell of [this.cursor, this.beside(direction)]) this.extend(cell);
    else if (direction) this.moveCursor(this.beside(direction));
    else if (key === " " || key === "Enter") this.extend(this.cursor);
    else if (key === "." || key === ",") this.choose(this.brush + (key === "." ? 1 : -1));
    else if (key === "z") this.easel.undo();
    else return false;
    return true;
  }

  private beside(direction: Direction): number {
    const [columns, [down, right]] = [this.canvas?.scene.columns ?? 1, STEPS[direction]];
    const point = { row: Math.floor(this.cursor / columns) + down, column: (this.cursor % columns) + right };
    return this.board.cellAt(point) ?? this.cursor;
  }

  /** The cells after the cursor's, up to another. A quick pointer jumps over some. */
  private lineTo(cell: number): number[] {
    const columns = this.canvas?.scene.columns ?? 1;
    const [row, column] = [Math.floor(this.cursor / columns), this.cursor % columns];
    const [down, right] = [Math.floor(cell / columns) - row, (cell % columns) - column];
    const length = Math.max(Math.abs(down), Math.abs(right));
    const along = (distance: number, nth: number): number => Math.round((distance * (nth + 1)) / length);
    return Array.from({ length }, (_, nth) => this.cursor + along(down, nth) * columns + along(right, nth));
  }

  private moveCursor(cell: number): void {
    this.cursor = cell;
    this.board.mark({ cursor: [cell] });
  }

  private extend(cell: number): void {
    this.stroke ??= { cells: [], before: null };
    const { stroke, brush } = this;
    this.moveCursor(cell);
    if (stroke.cells.at(-1) === cell) return;
    stroke.cells.push(cell);
    this.change({ stroke: { brush, cells: [...stroke.cells] } }, stroke);
  }

  private change(change: Change, stroke: Stroke = { cells: [], before: null }): void {
    const { game, side, easel } = this;
    const { level } = game;
    this.queue.add(async () => {
      const startsGroup = stroke.before === null;
      stroke.before ??= easel.work;
      const work = await game.engine.ask("paint", { work: stroke.before, level, side, change });
      // The moves and the record were of another level.
      if (change === "add") game.progress.level = game.cover.levels.length;
      delete game.progress.moves[game.level];
      delete game.progress.best[game.level];
      easel.apply(work, startsGroup);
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
    fill(this.palette, ...labels.map((label, nth) => button(label, () => this.choose(nth))));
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

function nearestSide({ row, column }: Point): Direction {
  const [down, right] = [(row % 1) - 0.5, (column % 1) - 0.5];
  if (Math.abs(right) > Math.abs(down)) return right > 0 ? "right" : "left";
  return down > 0 ? "down" : "up";
}
