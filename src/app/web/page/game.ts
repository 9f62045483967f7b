// What every pane shows or works on: the puzzle, the chosen level, and what is known of that.

import { box, button, element, fill, icon, reasonOf } from "./dom.ts";
import { type Engine, type Search, Stopped } from "./engine.ts";
import type { Cover, Outcome } from "./protocol.ts";

/** For the optimal cost, which nobody asked for. */
const QUICK_SECONDS = 3;
/** While edits follow one another faster, no search starts. */
const PAUSE_MS = 200;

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
  cover: Cover = { title: null, story: "", goal: "", levels: [] };
  /** Of the chosen level; `null` while it is not known. */
  optimum: Outcome | null = null;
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
  private search: Search<Outcome> | null = null;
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
    this.search?.stop();
    this.optimum = outcome;
    if (outcome.status === "unsolvable") this.showPar("unsolvable", "Unsolvable", outcome.text);
    else this.showPar(outcome.status, `Optimal: ${outcome.amount}`, outcome.text);
    this.onOptimum();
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
    if (!this.cover.goal || !this.cover.levels[this.level]?.isPlayable) {
      this.showPar("none", "", "");
      return;
    }
    this.showPar("unknown", "Optimal: …", "");
    this.timer = window.setTimeout(async () => {
      this.search = this.engine.search("solve", { level: this.level, moves: [], seconds: QUICK_SECONDS });
      try {
        this.learn(await this.search.result);
      } catch (error) {
        if (!(error instanceof Stopped)) this.showPar("unsolvable", "The search fails", reasonOf(error));
      }
    }, PAUSE_MS);
  }

  private showPar(status: string, textContent: string, title: string): void {
    Object.assign(this.par, { className: `par ${status}`, textContent, title });
  }
}
