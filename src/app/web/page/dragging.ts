// A click or a drag on a board in play. No move is made before the pointer is let go.

import { type Board, CELL, distance, type Point } from "./board.ts";
import type { Gesture } from "./gesture.ts";
import type { Action, Drag, Preview } from "./protocol.ts";

/** A shorter way is a click: so many pixels, or half a cell if that is less, but never less than a hand trembles. */
const LEAST_DRAG = 18;
const TREMOR = 6;
/** How far a piece that cannot move gives way, in the board's units. */
const STRAIN = 3;

export interface Hands {
  preview(drag: Drag): Promise<Preview | null>;
  /** Resolves to whether it did anything. */
  act(action: Action): Promise<boolean>;
  /** Puts back the marks of the position. */
  rest(): void;
}

export class Dragging implements Gesture {
  private point: Point;
  private furthest = 0;
  private preview: Preview | null = null;
  private isAsking = false;
  private isOver = false;

  constructor(
    private readonly board: Board,
    private readonly hands: Hands,
    private readonly start: Point,
  ) {
    this.point = start;
  }

  move(point: Point): void {
    this.point = point;
    this.furthest = Math.max(this.furthest, distance(this.start, point));
    if (this.furthest < this.least) return;
    this.show();
    this.ask();
  }

  async end(point: Point): Promise<void> {
    const { board, hands } = this;
    [this.point, this.isOver] = [point, true];
    if (Math.max(this.furthest, distance(this.start, point)) < this.least) {
      const cell = board.cellAt(this.start);
      hands.act(cell === null ? "deselect" : { click: cell });
      return;
    }
    if (this.isBack) {
      this.cancel();
      return;
    }

    const { drag } = this;
    const [preview, hasMoved] = await Promise.all([hands.preview(drag), hands.act({ drag })]);
    board.release();
    if (preview && !hasMoved) board.refuse(preview);
  }

  cancel(): void {
    this.isOver = true;
    this.board.release();
    this.hands.rest();
  }

  /** In the board's units. */
  private get least(): number {
    const { scale } = this.board;
    return Math.max(Math.min(LEAST_DRAG / scale, CELL / 2), TREMOR / scale);
  }

  /** Whether the pointer has gone away and come back, which takes the drag back. */
  private get isBack(): boolean {
    const way = distance(this.start, this.point);
    return way < this.least || (way < CELL / 2 && this.furthest > way + CELL / 3);
  }

  private get drag(): Drag {
    const { board, start, point } = this;
    const by: Drag["by"] = [(point.x - start.x) / CELL, (point.y - start.y) / CELL];
    return { from: board.cellAt(start), to: board.nearestCell(point), by };
  }

  /** One question at a time, and then another if the pointer has gone on. */
  private async ask(): Promise<void> {
    if (this.isAsking) return;
    const { point } = this;
    this.isAsking = true;
    this.preview = await this.hands.preview(this.drag);
    this.isAsking = false;
    if (this.isOver) return;
    this.show();
    if (point !== this.point) this.ask();
  }

  private show(): void {
    const { board, preview, start, point } = this;
    if (!preview) return;
    const share = preview.isStuck ? Math.min(STRAIN / distance(start, point), 1) : 1;
    board.hold(preview.held, { x: (point.x - start.x) * share, y: (point.y - start.y) * share });
    board.mark({ landing: this.isBack ? [] : preview.targets });
  }
}
