// One pointer on a board, from where it goes down to where it is let go. The board holds still meanwhile.

import type { Board, Point } from "./board.ts";

export interface Gesture {
  move(point: Point): void;
  end(point: Point): void;
  /** It was not meant: a second finger came, or the browser took over. */
  cancel(): void;
}

export function followPointer(board: Board, begin: (point: Point, isFinger: boolean) => Gesture): void {
  let current: { pointer: number; gesture: Gesture } | null = null;
  const finish = (conclude: (gesture: Gesture) => void): void => {
    if (current) conclude(current.gesture);
    current = null;
    board.unpin();
  };
  const cancel = (): void => finish((gesture) => gesture.cancel());

  addEventListener("pointerdown", cancel, { capture: true });
  // A double click that closed a dialog has its second half on the board.
  let wasOnBoard = false;
  addEventListener("mousedown", ({ detail, target }) => {
    if (detail > 1 && !wasOnBoard) cancel();
    else wasOnBoard = board.element.contains(target as Node);
  });
  board.element.onpointercancel = cancel;
  board.element.onpointerdown = (event): void => {
    if (event.button !== 0 || !event.isPrimary) return;
    board.element.setPointerCapture(event.pointerId);
    board.pin();
    current = { pointer: event.pointerId, gesture: begin(board.pointOf(event), event.pointerType === "touch") };
  };
  board.element.onpointermove = (event): void => {
    if (current?.pointer === event.pointerId) current.gesture.move(board.pointOf(event));
  };
  board.element.onpointerup = (event): void => {
    if (current?.pointer === event.pointerId) finish((gesture) => gesture.end(board.pointOf(event)));
  };
}
