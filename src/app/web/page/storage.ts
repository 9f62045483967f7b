// What the browser keeps between visits. People rely on it, so every later release has to read these keys:
//
//   puz.1.work                 the papers that are open, and their history, which the first release passes over
//   puz.1.progress.HASH        the first release's progress in the game with that hash; see `progress.ts`
//   puz.2.earlier.HASH         papers that were replaced, and when
//   puz.2.SCOPE.level.KEY      the moves made in a level, and the best that solved it
//   puz.2.SCOPE.recent         the levels that were last open

import { History, type Papers, type Steps } from "./history.ts";
import type { Work } from "./protocol.ts";

export const PAPERS_KEY = "puz.1.work";
const EARLIER = "puz.2.earlier.";

/** Storage may be switched off or full. */
function attempt<T>(use: () => T): T | null {
  try {
    return use();
  } catch {
    return null;
  }
}

export function read(key: string): unknown {
  return attempt(() => JSON.parse(localStorage.getItem(key) ?? "null"));
}

/** Returns whether it is kept. */
export function write(key: string, value: unknown): boolean {
  return attempt(() => localStorage.setItem(key, JSON.stringify(value))) !== null;
}

export function isWork(value: unknown): value is Work {
  const { spec, levels } = (value ?? {}) as Partial<Work>;
  return typeof spec === "string" && (levels === null || typeof levels === "string");
}

/** FNV-1a, in 32 bits. */
export function hashOf({ spec, levels }: Work): number {
  let hash = 0x811c9dc5;
  for (const byte of new TextEncoder().encode(spec + (levels ?? ""))) hash = Math.imul(hash ^ byte, 0x01000193);
  return hash >>> 0;
}

export function readHistory(): History | null {
  const stored = read(PAPERS_KEY) as (Papers & { steps?: Steps }) | null;
  if (!stored || !isWork(stored.work)) return null;
  return new History({ work: stored.work, names: stored.names, example: stored.example }, stored.steps);
}

/** Returns whether the papers are kept. Where room is short, they go without their history. */
export function writeHistory({ papers, stored }: History): boolean {
  return write(PAPERS_KEY, { ...papers, steps: stored }) || write(PAPERS_KEY, papers);
}

export interface Earlier extends Papers {
  /** In milliseconds since 1970. */
  time: number;
}

/** Each has a key of its own, so that two tabs cannot write over each other's. Returns whether they are kept. */
export function keepEarlier(papers: Papers): boolean {
  const hash = hashOf(papers.work);
  return hash === papers.example || write(EARLIER + hash, { ...papers, time: Date.now() });
}

/** The latest first. */
export function readEarlier(): Earlier[] {
  const keys = attempt(() => Object.keys(localStorage)) ?? [];
  const stored = keys.filter((key) => key.startsWith(EARLIER)).map((key) => read(key) as Earlier | null);
  return stored.filter((own): own is Earlier => isWork(own?.work)).sort((a, b) => b.time - a.time);
}

export function forgetEarlier({ work }: Papers): void {
  attempt(() => localStorage.removeItem(EARLIER + hashOf(work)));
}
