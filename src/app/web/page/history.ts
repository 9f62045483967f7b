// The one history of the work. Typing, painting and replacing all go through it, and it is stored with the work.

import type { File, Work } from "./protocol.ts";

export const FILES: File[] = ["spec", "levels"];

/** So much of the history is stored: it is written anew with every key. */
const MOST_STORED_STEPS = 300;
const MOST_STORED_CHARACTERS = 400_000;

/** The work, with what the editor knows of its files. */
export interface Papers {
  work: Work;
  names: { spec: string; levels: string | null };
  /** The hash that the work had as an example, which need not be kept while it is unchanged. */
  example?: number;
}

export interface Occasion {
  cause: "typing" | "painting" | "replacing";
  /** The level that was painted. */
  level?: number;
  /** Changes in a row with the same object here are one step. */
  group?: object;
}

type Side = 0 | 1;
/** Before the step, and after it. */
type Pair<T> = [T, T];

export interface Step extends Omit<Occasion, "group"> {
  patches: Record<File, { from: number; texts: Pair<string> }>;
  covers: Pair<Omit<Papers, "work">>;
}

export interface Steps {
  done: Step[];
  undone: Step[];
}

/** The one stretch in which two texts differ. */
export function difference(old: string, text: string): Step["patches"][File] {
  const shorter = Math.min(old.length, text.length);
  let [from, tail] = [0, 0];
  while (from < shorter && old[from] === text[from]) from++;
  while (from + tail < shorter && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  return { from, texts: [old.slice(from, old.length - tail), text.slice(from, text.length - tail)] };
}

/** The characters that a step takes away, or else those that it brings. */
export function extent({ patches }: Step, side: Side): number {
  return patches.spec.texts[side].length + patches.levels.texts[side].length;
}

function crossed({ work }: Papers, step: Step, to: Side): Papers {
  const patched = (file: File): string => {
    const [text, { from, texts }] = [work[file] ?? "", step.patches[file]];
    return text.slice(0, from) + texts[to] + text.slice(from + texts[to === 0 ? 1 : 0].length);
  };
  const cover = step.covers[to];
  return { ...cover, work: { spec: patched("spec"), levels: cover.names.levels === null ? null : patched("levels") } };
}

function stepBetween(old: Papers, next: Papers, { cause, level }: Occasion): Step | null {
  const patch = (file: File): Step["patches"][File] => difference(old.work[file] ?? "", next.work[file] ?? "");
  const cover = ({ names, example }: Papers): Step["covers"][0] => ({ names, example });
  const patches = { spec: patch("spec"), levels: patch("levels") };
  const step: Step = { cause, level, patches, covers: [cover(old), cover(next)] };
  const isRenamed = FILES.some((file) => old.names[file] !== next.names[file]);
  return isRenamed || extent(step, 0) + extent(step, 1) > 0 ? step : null;
}

export class History {
  /** That of the last step, while more may join it. */
  private group: object | undefined;

  constructor(
    public papers: Papers,
    readonly steps: Steps = { done: [], undone: [] },
  ) {}

  /** The papers as they would be with every step redone. */
  get furthest(): Papers {
    return this.steps.undone.reduceRight((papers, step) => crossed(papers, step, 1), this.papers);
  }

  /** The nearest steps each way. */
  get stored(): Steps {
    const nearest = (steps: Step[]): Step[] => {
      let characters = 0;
      const last = steps.slice(-MOST_STORED_STEPS);
      const tooFar = last.findLastIndex((step) => {
        characters += extent(step, 0) + extent(step, 1);
        return characters > MOST_STORED_CHARACTERS;
      });
      return last.slice(tooFar + 1);
    };
    return { done: nearest(this.steps.done), undone: nearest(this.steps.undone) };
  }

  /** Returns the step that it has made or added to. A change that changes nothing is no step, and leaves what can be redone. */
  record(next: Papers, occasion: Occasion): Step | null {
    const begun = occasion.group && occasion.group === this.group ? this.steps.done.pop() : undefined;
    const step = stepBetween(begun ? crossed(this.papers, begun, 0) : this.papers, next, occasion);
    this.papers = next;
    this.group = step ? occasion.group : undefined;
    if (!step) return null;
    this.steps.done.push(step);
    this.steps.undone.length = 0;
    return step;
  }

  /** The step that undoing or redoing would take. */
  next(way: Turn): Step | undefined {
    return this.steps[way === "undo" ? "done" : "undone"].at(-1);
  }

  travel(way: Turn): Step | undefined {
    const { done, undone } = this.steps;
    const step = (way === "undo" ? done : undone).pop();
    if (!step) return undefined;
    (way === "undo" ? undone : done).push(step);
    this.papers = crossed(this.papers, step, way === "undo" ? 0 : 1);
    this.group = undefined;
    return step;
  }
}

export type Turn = "undo" | "redo";
