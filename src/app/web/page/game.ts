// What every pane shows or works on: the puzzle, the chosen level, and what is known of that.

import { box, button, element, fill, icon, reasonOf } from "./dom.ts";
import { type Engine, type Search, Stopped } from "./engine.ts";
import type { Bounds, Cover, Outcome } from "./protocol.ts";

/** For the optimal cost, which nobody asked for. */
const QUICK_SECONDS = 3;
/** While edits follow one another faster, no search starts. */
const PAUSE_MS = 200;

export const VERDICTS = { unsolvable: "Unsolvable", failed: "The rules fail" };

export interface Progress {
  level: number;
  /** By level: the moves made, and the least cost at which it was solved. */
  moves: Record<number, string[]>;
  best: Record<number, number>;
}

export const noProgress = (): Progress => ({ level: 0, moves: {}, best: {} });

/** One of the things that can be done with a level. */
export interface Pane {
  readonly element: HTMLElement;
  /** When it comes into view, and whenever the level or the text changes while it is there. */
  refresh(): void;
  leave(): void;
  focus(): void;
}

export class Game {
  readonly header: HTMLElement;
  cover: Cover = { title: null, story: "", goal: "", countsMoves: true, levels: [] };
  /** Of the chosen level; `null` while it is not known. */
  optimum: Exclude<Outcome, { status: "unknown" }> | null = null;
  /** The best that any search has found on the way there. */
  bounds: Bounds = { lower: 0, best: null };
  /** Counts the changes of text and of level, so that a pane can tell whether what it shows is stale. */
  edition = 0;
  onLevel = (): void => {};
  onOptimum = (): void => {};
  /** After a pointer has been used on the header, so that the keys can go back to the board. */
  onPointed = (): void => {};
  private readonly title = element("h1");
  private readonly picker = element("select", { ariaLabel: "Level" });
  private readonly earlier = button(icon("back"), () => this.step(-1), { ariaLabel: "Previous level" });
  private readonly later = button(icon("forward"), () => this.step(1), { ariaLabel: "Next level" });
  private readonly par = element("span", { className: "par", role: "status" });
  private search: Search<null> | null = null;
  private timer = 0;

  constructor(
    readonly engine: Engine,
    public progress: Progress,
  ) {
    let isPointed = false;
    this.picker.onpointerdown = this.picker.onkeydown = (event: Event): void => {
      isPointed = event instanceof PointerEvent;
    };
    this.picker.onchange = (): void => {
      this.choose(this.picker.selectedIndex);
      if (isPointed) this.onPointed();
    };
    const levels = box("levels", this.earlier, this.picker, this.later);
    this.header = element("header", { className: "game-header" }, box("naming", this.title, this.par), levels);
    this.header.onclick = ({ detail, target }): void => {
      if (detail > 0 && !this.picker.contains(target as Node)) this.onPointed();
    };
  }

  get level(): number {
    return this.progress.level;
  }

  get hasNext(): boolean {
    return this.level + 1 < this.cover.levels.length;
  }

  /** Takes in a new version of the puzzle. */
  update(cover: Cover): void {
    this.cover = cover;
    this.title.textContent = cover.title ?? "Untitled";
    this.choose(this.level);
  }

  choose(level: number): void {
    this.progress.level = Math.max(Math.min(level, this.cover.levels.length - 1), 0);
    this.edition++;
    this.listLevels();
    this.seekOptimum();
    this.onLevel();
  }

  step(by: number): void {
    if (this.cover.levels[this.level + by]) this.choose(this.level + by);
  }

  recordWin(cost: number): void {
    this.progress.best[this.level] = Math.min(cost, this.progress.best[this.level] ?? cost);
    this.listLevels();
  }

  /** Takes in what any search has found of the chosen level. */
  learn(outcome: Outcome): void {
    if (outcome.status === "unknown") {
      this.narrow(outcome);
      return;
    }
    clearTimeout(this.timer);
    this.search?.stop();
    this.optimum = outcome;
    const words = outcome.status === "solved" ? `Optimal: ${this.amount(outcome.best.cost)}` : VERDICTS[outcome.status];
    this.showPar(outcome.status, words, outcome.text);
    this.onOptimum();
  }

  narrow({ lower = 0, best = null }: Partial<Bounds>): void {
    const old = this.bounds;
    const isBetter = best && (!old.best || best.cost < old.best.cost);
    this.bounds = { lower: Math.max(lower, old.lower), best: isBetter ? best : old.best };
    if (this.optimum) return;
    const doubt = this.bounds.best ? "It can be solved." : "No solution has been found yet.";
    this.showPar("unknown", `Optimal: ${this.range()}`, `${doubt} Solve goes on searching.`);
  }

  /** `11 moves`, or `cost 17` where that is not the same. */
  amount(cost: number, from = ""): string {
    const figures = from + cost.toLocaleString("en");
    return this.cover.countsMoves ? `${figures} ${figures === "1" ? "move" : "moves"}` : `cost ${figures}`;
  }

  /** Where the optimal cost lies. */
  range(): string {
    const { lower, best } = this.bounds;
    if (!best) return `at least ${this.amount(lower)}`;
    return this.amount(best.cost, lower < best.cost ? `${lower.toLocaleString("en")} to ` : "");
  }

  private listLevels(): void {
    const { levels } = this.cover;
    const options = levels.map(({ name, isPlayable }, nth) => {
      const mark = isPlayable ? (nth in this.progress.best ? " ✓" : "") : " (error)";
      return element("option", {}, (name ? `${nth + 1}. ${name}` : `Level ${nth + 1}`) + mark);
    });
    fill(this.picker, ...options).selectedIndex = this.level;
    [this.earlier.disabled, this.later.disabled] = [this.level === 0, !this.hasNext];
  }

  private seekOptimum(): void {
    clearTimeout(this.timer);
    this.search?.stop();
    this.optimum = null;
    this.bounds = { lower: 0, best: null };
    if (!this.cover.goal || !this.cover.levels[this.level]?.isPlayable) {
      this.showPar("none", "", "");
      return;
    }
    this.showPar("unknown", "Optimal: …", "");
    this.timer = window.setTimeout(async () => {
      const task = { level: this.level, moves: [], seconds: QUICK_SECONDS };
      this.search = this.engine.search("glance", task, (outcome) => this.learn(outcome));
      try {
        await this.search.result;
      } catch (error) {
        if (!(error instanceof Stopped)) this.showPar("failed", "The search fails", reasonOf(error));
      }
    }, PAUSE_MS);
  }

  private showPar(status: string, textContent: string, title: string): void {
    Object.assign(this.par, { className: `par ${status}`, textContent, title });
  }
}
