// What the browser keeps between visits. A later format gets new keys, so that neither spoils the other.

import { noProgress, type Progress } from "./game.ts";
import type { File, Work } from "./protocol.ts";

export const PAPERS_KEY = "puz.1.work";

/** The work, with what the editor knows of its files. */
export interface Papers {
  work: Work;
  names: { spec: string; levels: string | null };
  unsaved: File[];
}

/** Storage may be switched off or full. */
function read(key: string): unknown {
  try {
    return JSON.parse(localStorage.getItem(key) ?? "null");
  } catch {
    return null;
  }
}

function write(key: string, value: unknown): boolean {
  try {
    localStorage.setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

export function isWork(value: unknown): value is Work {
  const { spec, levels } = (value ?? {}) as Partial<Work>;
  return typeof spec === "string" && (levels === null || typeof levels === "string");
}

export function readPapers(): Papers | null {
  const papers = read(PAPERS_KEY) as Papers | null;
  return papers && isWork(papers.work) ? papers : null;
}

/** Returns whether they are kept. */
export function writePapers(papers: Papers): boolean {
  return write(PAPERS_KEY, papers);
}

/** A game is known by its text, through a 32-bit FNV-1a hash. */
function progressKey({ spec, levels }: Work): string {
  let hash = 0x811c9dc5;
  for (const byte of new TextEncoder().encode(spec + (levels ?? ""))) hash = Math.imul(hash ^ byte, 0x01000193);
  return `puz.1.progress.${hash >>> 0}`;
}

export class SavedProgress {
  readonly progress: Progress;
  private readonly key: string;

  constructor(work: Work) {
    this.key = progressKey(work);
    this.progress = { ...noProgress(), ...(read(this.key) as Progress | null) };
  }

  save(): void {
    write(this.key, this.progress);
  }
}
