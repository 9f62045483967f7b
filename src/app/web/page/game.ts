// What every pane shows or works on: the puzzle, the chosen level, and what is known of that.

import { box, button, element, fill, icon, reasonOf } from "./dom.ts";
import { type Engine, type Search, Stopped } from "./engine.ts";
import { followLevel, type Progress } from "./progress.ts";
import type { Bounds, Cover, Entry, Outcome, Way } from "./protocol.ts";

/** For the optimal cost, which nobody asked for. */
const QUICK_SECONDS = 3;
/** While edits follow one another faster, no search starts. */
const PAUSE_MS = 200;

export const VERDICTS = { unsolvable: "Unsolvable", failed: "The rules fail" };

const NO_COVER: Cover = { title: null, story: "", goal: "", countsMoves: true, sense: 0, levels: [], opening: 0 };

/** Why a pane is shown anew: the user has come to it or to another level, or the text has changed under it. */
export type Reason = "visit" | "edit";

/** One of the things that can be done with a level. */
export interface Pane {
  readonly element: HTMLElement;
  /** When it comes into view, and whenever the level or the text changes while it is there. */
  refresh(reason: Reason): void;
  leave(): void;
  focus(): void;
}

export class Game {
  readonly header: HTMLElement;
  cover = NO_COVER;
  level = 0;
  /** The level to go to with the next version of the text. */
  wanted: number | null = null;
  /** Of the chosen level; `null` while it is not known. */
  optimum: Exclude<Outcome, { status: "unknown" }> | null = null;
  /** The best that any search has found on the way there. */
  bounds: Bounds = { lower: 0, best: null };
  onLevel = (_reason: Reason): void => {};
  /** When the optimum has become known, or its bounds have narrowed. */
  onOptimum = (): void => {};
  /** After a pointer has been used on the header, so that the keys can go back to the board. */
  onPointed = (): void => {};
  private readonly title = element("h1");
  private readonly picker = element("select", { ariaLabel: "Level" });
  private readonly earlier = button(icon("back"), () => this.step(-1), { ariaLabel: "Previous level" });
  private readonly later = button(icon("forward"), () => this.step(1), { ariaLabel: "Next level" });
  private readonly par = element("span", { className: "par", role: "status" });
  /** The keys of the levels that have their tick. */
  private readonly solved = new Set<string>();
  private earlierMoves: string[] | null = null;
  private search: Search<null> | null = null;
  private timer = 0;

  constructor(
    readonly engine: Engine,
    readonly progress: Progress,
  ) {
    addEventListener("storage", ({ key }) => key?.startsWith(`${progress.prefix}level.`) && this.checkWins());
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

  /** The chosen level; none if there are none. */
  get entry(): Entry | undefined {
    return this.cover.levels[this.level];
  }

  get hasNext(): boolean {
    return this.level + 1 < this.cover.levels.length;
  }

  /** Lets go of the puzzle, since another takes its place. */
  clear(): void {
    this.cover = NO_COVER;
    this.wanted = null;
    this.stopSeeking();
  }

  /** Takes in a new version of the puzzle, and stays with the level. */
  update(cover: Cover): void {
    const [old, { levels }] = [this.cover, cover];
    const followed = followLevel(old.levels, this.level, levels);
    const level = this.wanted ?? followed ?? this.progress.marked(levels) ?? cover.opening;
    const isSame = level === followed;
    const known = this.optimum?.status === "solved" ? this.optimum.best : this.bounds.best;
    this.earlierMoves = isSame ? (known?.moves ?? this.earlierMoves) : null;

    [this.cover, this.wanted] = [cover, null];
    this.title.textContent = this.title.title = cover.title ?? "Untitled";
    if (followed === null) {
      this.solved.clear();
      this.checkWins();
    }
    this.open(level, isSame ? "edit" : "visit");
  }

  choose(level: number): void {
    this.earlierMoves = null;
    this.open(level, "visit");
  }

  step(by: number): void {
    if (this.cover.levels[this.level + by]) this.choose(this.level + by);
  }

  recordWin(level: Entry, win: Way): void {
    const old = this.progress.of(level).win;
    if (!old || !this.solved.has(level.key) || !this.isBetter(old, win)) this.progress.change(level, { win });
    this.solved.add(level.key);
    this.listLevels();
  }

  private isBetter(one: Pick<Way, "cost" | "score">, other: Pick<Way, "cost" | "score">): boolean {
    const gain = ((one.score ?? 0) - (other.score ?? 0)) * this.cover.sense;
    return gain > 0 || (gain === 0 && one.cost < other.cost);
  }

  private open(level: number, reason: Reason): void {
    this.level = Math.max(Math.min(level, this.cover.levels.length - 1), 0);
    if (this.entry) this.progress.mark(this.entry, this.level);
    this.listLevels();
    this.seekOptimum(reason);
    this.onLevel(reason);
  }

  /** A level has its tick while the moves that solved it still do. */
  private async checkWins(): Promise<void> {
    const { cover } = this;
    const wins = cover.levels.flatMap((entry, level) => {
      const { win } = this.progress.of(entry);
      return win ? [{ ...win, level, key: entry.key }] : [];
    });
    const attempts = wins.map(({ level, moves }): [number, string[]] => [level, moves ?? []]);
    const ways = await this.engine.ask("replay", { attempts }).catch(() => null);
    if (!ways || cover !== this.cover) return;
    const before = [...this.solved].join();
    wins.forEach(({ key, moves, score }, nth) => {
      if (moves === null || ways[nth]?.score === score) this.solved.add(key);
      else this.solved.delete(key);
    });
    if (before !== [...this.solved].join()) this.listLevels();
  }

  /** The best solution from before an edit stays the best known, if it still solves the level. */
  private async retryEarlierMoves(): Promise<void> {
    const { cover, level, earlierMoves } = this;
    if (!earlierMoves) return;
    const [best] = await this.engine.ask("replay", { attempts: [[level, earlierMoves]] }).catch(() => []);
    if (best && cover === this.cover && level === this.level) this.narrow({ best });
  }

  /** Takes in what any search has found of the chosen level. */
  learn(outcome: Outcome): void {
    if (outcome.status === "unknown") {
      this.narrow(outcome);
      return;
    }
    this.stopSeeking();
    this.optimum = outcome;
    const words = outcome.status === "solved" ? `Optimal:\n${this.worth(outcome.best)}` : VERDICTS[outcome.status];
    this.showPar(outcome.status, words, outcome.text);
    this.onOptimum();
  }

  narrow({ lower = 0, best = null }: Partial<Bounds>): void {
    const old = this.bounds;
    const isBetter = best && (!old.best || this.isBetter(best, old.best));
    this.bounds = { lower: Math.max(lower, old.lower), best: isBetter ? best : old.best };
    if (this.optimum) return;
    const doubt = this.bounds.best ? "It can be solved." : "No solution has been found yet.";
    this.showPar("unknown", `Optimal:\n${this.range()}`, `${doubt} Solve goes on searching.`);
    this.onOptimum();
  }

  /** `11 moves`, or `cost 17` where that is not the same. */
  amount(cost: number, from = ""): string {
    const figures = from + cost.toLocaleString("en");
    return this.cover.countsMoves ? `${figures} ${figures === "1" ? "move" : "moves"}` : `cost ${figures}`;
  }

  /** Its score, or else its cost. */
  worth({ cost, score }: Way): string {
    return score === null ? this.amount(cost) : `score ${score.toLocaleString("en")}`;
  }

  /** Where the optimum lies. */
  range(): string {
    const { lower, best } = this.bounds;
    if (this.cover.sense !== 0) return best ? `${this.worth(best)} or better` : "an unknown score";
    if (!best) return `at least ${this.amount(lower)}`;
    return this.amount(best.cost, lower < best.cost ? `${lower.toLocaleString("en")} to ` : "");
  }

  private listLevels(): void {
    const { levels } = this.cover;
    const options = levels.map(({ name, isPlayable, key }, nth) => {
      const mark = isPlayable ? (this.solved.has(key) ? " ✓" : "") : " (error)";
      return element("option", {}, (name ? `${nth + 1}. ${name}` : `Level ${nth + 1}`) + mark);
    });
    fill(this.picker, ...options).selectedIndex = this.level;
    [this.earlier.disabled, this.later.disabled] = [this.level === 0, !this.hasNext];
  }

  private stopSeeking(): void {
    clearTimeout(this.timer);
    this.search?.stop();
  }

  private seekOptimum(reason: Reason): void {
    this.stopSeeking();
    this.optimum = null;
    this.bounds = { lower: 0, best: null };
    if (!this.cover.goal || !this.entry?.isPlayable) {
      this.showPar("none", "", "");
      return;
    }
    this.showPar("unknown", "Optimal:\n…", "");
    this.retryEarlierMoves();
    this.timer = window.setTimeout(async () => {
      if (reason === "edit") this.checkWins();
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
