// What a player has done. It belongs to a level, which is known by its key, wherever it stands and in whatever game.
// Each level is stored by itself and read anew before it is changed, so that tabs do not undo each other's progress.

import type { Entry, Way, Work } from "./protocol.ts";
import { hashOf, read, write } from "./storage.ts";

/** Enough for the last level of every game that one plays in turn. */
const MOST_RECENT = 300;

export interface Standing {
  moves: string[];
  /** The best that solved the level. The first release kept only its cost. */
  win: (Omit<Way, "moves"> & { moves: string[] | null }) | null;
}

/** By the places of the levels in one game. */
interface FirstProgress {
  level?: number;
  moves?: Record<number, string[]>;
  best?: Record<number, number>;
}

type Bookmark = [key: string, index: number];

export class Progress {
  readonly prefix: string;
  /** What the browser would not keep. */
  private readonly unkept = new Map<string, unknown>();

  /** A designer's own trials do not solve the game that they give away. */
  constructor(scope: "workshop" | "games") {
    this.prefix = `puz.2.${scope}.`;
  }

  of({ key }: Entry): Standing {
    return { moves: [], win: null, ...(this.read(`level.${key}`) as Standing | null) };
  }

  change(level: Entry, change: Partial<Standing>): void {
    this.write(`level.${level.key}`, { ...this.of(level), ...change });
  }

  /** Remembers that a level is open. */
  mark({ key }: Entry, index: number): void {
    const others = this.bookmarks().filter(([own]) => own !== key);
    this.write("recent", [[key, index], ...others].slice(0, MOST_RECENT));
  }

  /** Which of the levels was last open. */
  marked(levels: Entry[]): number | null {
    const indices = new Map(levels.map(({ key }, index) => [key, index]));
    const [key, index] = this.bookmarks().find(([own]) => indices.has(own)) ?? ["", 0];
    return levels[index]?.key === key ? index : (indices.get(key) ?? null);
  }

  /** Takes over what the first release kept of a game, where nothing newer is known. */
  inherit(work: Work, levels: Entry[]): void {
    const old = read(`puz.1.progress.${hashOf(work)}`) as FirstProgress | null;
    if (!old) return;
    levels.forEach((level, index) => {
      const [moves, cost] = [old.moves?.[index], old.best?.[index]];
      const known = this.read(`level.${level.key}`) as Standing | null;
      if (moves && !known) this.change(level, { moves });
      if (cost !== undefined && !known?.win) this.change(level, { win: { cost, score: null, moves: null } });
    });
    const last = levels[old.level ?? 0];
    if (last && this.marked(levels) === null) this.mark(last, old.level ?? 0);
  }

  private bookmarks(): Bookmark[] {
    const stored = this.read("recent");
    return Array.isArray(stored) ? stored : [];
  }

  private read(name: string): unknown {
    return this.unkept.get(name) ?? read(this.prefix + name);
  }

  private write(name: string, value: unknown): void {
    if (write(this.prefix + name, value)) this.unkept.delete(name);
    else this.unkept.set(name, value);
  }
}

/** Where a level stands after an edit of the text; `null` if it is all another puzzle. */
export function followLevel(old: Entry[], index: number, levels: Entry[]): number | null {
  const level = old[index];
  if (!level) return null;
  const shorter = Math.min(old.length, levels.length);
  let [head, tail] = [0, 0];
  while (head < shorter && old[head]?.key === levels[head]?.key) head++;
  while (head + tail < shorter && old.at(-1 - tail)?.key === levels.at(-1 - tail)?.key) tail++;
  if (index < head) return index;
  if (index >= old.length - tail) return index + levels.length - old.length;

  const changed = levels.slice(head, levels.length - tail);
  const byKey = changed.findIndex(({ key }) => key === level.key);
  const found = byKey >= 0 ? byKey : changed.findIndex(({ name }) => name !== null && name === level.name);
  if (found >= 0) return head + found;
  const hasSameNames = old.length === levels.length && old.every(({ name }, nth) => name === levels[nth]?.name);
  return head + tail > 0 || hasSameNames ? index : null;
}
