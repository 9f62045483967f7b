// What keys mean on a board in play.

import type { Action, Direction, Heading } from "./protocol.ts";

export const ARROWS: Record<string, Direction> = {
  ArrowUp: "up",
  ArrowDown: "down",
  ArrowLeft: "left",
  ArrowRight: "right",
};

const LETTERS: Record<string, Heading> = { w: "up", a: "left", s: "down", d: "right" };

/** They lie round `S` as a hexagon's neighbours do. */
const HEX_LETTERS: Record<string, Heading> = {
  w: "up-left",
  e: "up-right",
  a: "left",
  d: "right",
  z: "down-left",
  x: "down-right",
};

const KEYS: Record<string, Action> = {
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
export function actionOf(event: KeyboardEvent, isHex: boolean): Action | null {
  const owner = event.key === "Enter" || event.key === " " ? "button, summary, a, select, input" : "select, input";
  if (event.ctrlKey || event.metaKey || event.altKey || (event.target as Element).matches(owner)) return null;
  const key = event.key.toLowerCase();
  const arrow = ARROWS[event.key] ?? (isHex ? HEX_LETTERS : LETTERS)[key];
  if (arrow) return event.shiftKey ? { secondArrow: arrow } : { arrow };
  if (/^[1-9]$/.test(event.key)) return { playListed: Number(event.key) - 1 };
  return KEYS[key] ?? null;
}
