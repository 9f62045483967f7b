// What keys, clicks, drags and swipes mean on a board in play.

import type { Board, Point } from "./board.ts";
import type { Action, Direction } from "./protocol.ts";

export const ARROWS: Record<string, Direction> = {
  ArrowUp: "up",
  ArrowDown: "down",
  ArrowLeft: "left",
  ArrowRight: "right",
};

const KEYS: Record<string, Action> = {
  w: { arrow: "up" },
  a: { arrow: "left" },
  s: { arrow: "down" },
  d: { arrow: "right" },
  ".": { cyclePiece: "forward" },
  ",": { cyclePiece: "back" },
  j: { cycleMove: "forward" },
  k: { cycleMove: "back" },
  enter: "playHighlighted",
  " ": "playHighlighted",
  escape: "deselect",
  u: "undo",
  z: "undo",
  backspace: "undo",
  y: "redo",
  r: "restart",
  h: "hint",
};

/** `null` also for a key that belongs to the browser, or to the control that has the focus. */
export function actionOf(event: KeyboardEvent): Action | null {
  const owner = event.key === "Enter" || event.key === " " ? "button, summary, a, select, input" : "select, input";
  if (event.ctrlKey || event.metaKey || event.altKey || (event.target as Element).matches(owner)) return null;
  const arrow = ARROWS[event.key];
  if (arrow) return { arrow };
  if (/^[1-9]$/.test(event.key)) return { playListed: Number(event.key) - 1 };
  return KEYS[event.key.toLowerCase()] ?? null;
}

/** A shorter way, in pixels, is a click. */
const LEAST_SWIPE = 18;

export interface Hands {
  /** Takes the piece on one cell to another, if one move does just that. Resolves to whether it did. */
  carry(from: number, to: number): Promise<boolean>;
  act(action: Action): void;
}

interface Drag {
  start: PointerEvent;
  /** The cell by which the piece is held, and the one that the pointer was last on. */
  grip: number | null;
  over: number | null;
  hasCarried: boolean;
  steps: Promise<void>;
}

function directionOf(from: Point, to: Point): Direction {
  const [down, right] = [to.row - from.row, to.column - from.column];
  if (Math.abs(right) > Math.abs(down)) return right > 0 ? "right" : "left";
  return down > 0 ? "down" : "up";
}

/** A piece follows the pointer as far as it can. A drag that moves nothing that way is a swipe, or a click. */
export function followPointer(board: Board, hands: Hands): void {
  let drag: Drag | null = null;
  const cellOf = (event: PointerEvent): number | null => board.cellAt(board.pointOf(event));
  board.element.onpointerdown = (start): void => {
    if (start.button !== 0 || !start.isPrimary) return;
    board.element.setPointerCapture(start.pointerId);
    drag = { start, grip: cellOf(start), over: cellOf(start), hasCarried: false, steps: Promise.resolve() };
  };
  board.element.onpointermove = (event): void => {
    const [held, over] = [drag, cellOf(event)];
    if (held?.start.pointerId !== event.pointerId || over === null || over === held.over) return;
    held.over = over;
    held.steps = held.steps.then(async () => {
      if (held.grip === null || !(await hands.carry(held.grip, over))) return;
      [held.grip, held.hasCarried] = [over, true];
    });
  };
  board.element.onpointercancel = (): void => {
    drag = null;
  };
  board.element.onpointerup = async (end): Promise<void> => {
    const held = drag;
    if (held?.start.pointerId !== end.pointerId) return;
    drag = null;
    const { start } = held;
    const [from, to, direction] = [cellOf(start), cellOf(end), directionOf(board.pointOf(start), board.pointOf(end))];
    await held.steps;
    if (held.hasCarried) return;
    if (Math.hypot(end.clientX - start.clientX, end.clientY - start.clientY) >= LEAST_SWIPE) {
      hands.act({ swipe: { from, to, direction } });
    } else {
      hands.act(from === null ? "deselect" : { click: from });
    }
  };
}
