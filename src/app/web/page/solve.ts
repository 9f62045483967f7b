// The pane in which a level is solved, and the solution stepped through.

import { Board } from "./board.ts";
import { box, button, element, fill, icon, notice, Queue, reasonOf } from "./dom.ts";
import { type Search, Stopped } from "./engine.ts";
import { type Game, type Pane, type Reason, VERDICTS } from "./game.ts";
import type { Outcome, View } from "./protocol.ts";

/** The rest between two moves while the solution plays. */
const REST_MS = 200;

const sentence = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1).replace(/\.?$/, ".");

export class SolvePane implements Pane {
  readonly element: HTMLElement;
  private readonly board = new Board("The solution. Left and right step through it, and Space plays it.");
  private readonly queue = new Queue((error) => this.report("failed", "No answer", reasonOf(error)));
  private readonly verdict = element("div", { className: "verdict", role: "status" });
  private readonly switch = button("", () => (this.search ? this.stop() : this.start()), { className: "primary" });
  private readonly caption = element("div", { className: "message", role: "status" });
  private readonly slider = element("input", { type: "range", min: "0", ariaLabel: "Move" });
  private readonly player = button("Watch", () => this.togglePlay());
  private readonly stepper: HTMLElement;
  private search: Search<Outcome> | null = null;
  private moves: string[] = [];
  private position = 0;
  private isResting = false;
  private isPlaying = false;
  private timer = 0;

  constructor(private readonly game: Game) {
    this.slider.oninput = (): void => this.pauseAt(this.slider.valueAsNumber);
    this.stepper = box(
      "tools",
      button(icon("back"), () => this.pauseAt(this.position - 1), { ariaLabel: "Back" }),
      this.player,
      button(icon("forward"), () => this.pauseAt(this.position + 1), { ariaLabel: "Forward" }),
      this.slider,
    );
    this.element = element(
      "section",
      { className: "pane solve", onkeydown: (event) => this.press(event) },
      box("outcome", this.verdict, this.switch),
      box("stage", this.board.element),
      this.caption,
      this.stepper,
    );
  }

  /** An edit starts no search that the user has stopped, or that has ended without an answer. */
  refresh(reason: Reason): void {
    this.leave();
    this.board.clear();
    this.isResting &&= reason === "edit";
    const { optimum } = this.game;
    if (optimum) this.finish(optimum);
    else if (this.isResting) this.giveUp("Stopped", "");
    else this.start();
  }

  /** Shows what other searches find while its own rests. */
  catchUp(): void {
    const { optimum, bounds } = this.game;
    if (!this.isResting || !this.element.isConnected) return;
    if (optimum) this.finish(optimum);
    else if (bounds.best && bounds.best.moves !== this.moves) this.giveUp("Stopped", "");
  }

  leave(): void {
    this.setPlaying(false);
    this.search?.stop();
    this.search = null;
  }

  focus(): void {
    this.board.element.focus({ preventScroll: true });
  }

  private async start(): Promise<void> {
    const { game } = this;
    this.isResting = false;
    const began = performance.now();
    const showProgress = (states: number): void => {
      const effort = `${states.toLocaleString("en")} states in ${Math.floor((performance.now() - began) / 1000)} s.`;
      this.report("searching", "Searching…", `${this.bounds()} ${effort}`);
    };
    this.setPlaying(false);
    this.search = game.engine.search("solve", { level: game.level, moves: [], seconds: null }, (news) => {
      game.narrow(news);
      if (news.states !== undefined) showProgress(news.states);
    });
    this.open([]);
    showProgress(0);
    try {
      const outcome = await this.search.result;
      this.search = null;
      game.learn(outcome);
      this.finish(outcome);
    } catch (error) {
      if (error instanceof Stopped) return;
      this.search = null;
      this.giveUp("No answer", reasonOf(error));
    }
  }

  private stop(): void {
    this.leave();
    if (this.game.optimum) this.finish(this.game.optimum);
    else this.giveUp("Stopped", "");
  }

  private bounds(): string {
    const { game } = this;
    if (game.cover.sense !== 0) return `The optimal solution has ${game.range()}.`;
    return `${game.bounds.best ? "The optimal solution" : "A solution, if there is one,"} takes ${game.range()}.`;
  }

  private finish(outcome: Outcome): void {
    if (outcome.status === "unknown") {
      this.giveUp("Unknown", sentence(outcome.text));
    } else if (outcome.status === "solved") {
      this.report("solved", sentence(this.game.worth(outcome.best)), sentence(outcome.text));
      this.open(outcome.best.moves);
    } else {
      const detail = outcome.status === "failed" ? outcome.text : sentence(outcome.text);
      this.report(outcome.status, VERDICTS[outcome.status], detail);
      this.open([]);
    }
  }

  /** Shows the best that there is. */
  private giveUp(headline: string, reason: string): void {
    const { best } = this.game.bounds;
    this.isResting = true;
    this.report("unknown", headline, `${reason} ${this.bounds()}${best ? " Below is the best found so far." : ""}`);
    this.open(best?.moves ?? []);
  }

  private report(status: string, headline: string, detail: string): void {
    // Ten reports a second are too many to be read aloud.
    this.verdict.ariaBusy = String(status === "searching");
    fill(this.verdict, element("h2", { className: status }, headline.replace(/\.$/, "")), notice(detail));
    this.switch.textContent = this.search ? "Stop" : "Solve";
    this.switch.hidden = status === "solved" || status === "unsolvable";
  }

  private open(moves: string[]): void {
    const { engine, level } = this.game;
    [this.moves, this.position] = [moves, 0];
    this.stepper.hidden = moves.length === 0;
    this.slider.max = String(moves.length);
    this.queue.add(async () => {
      await engine.ask("open", { level, moves });
      this.show(await engine.ask("seek", { position: 0 }));
    });
  }

  private press(event: KeyboardEvent): void {
    const { key } = event;
    const steps = { ArrowLeft: this.position - 1, ArrowRight: this.position + 1, Home: 0, End: this.moves.length };
    if (key in steps) this.pauseAt(steps[key as keyof typeof steps]);
    else if (key === " " && !(event.target instanceof HTMLButtonElement)) this.togglePlay();
    else return;
    event.preventDefault();
  }

  private togglePlay(): void {
    this.setPlaying(!this.isPlaying);
    if (this.isPlaying) this.go((this.position + 1) % (this.moves.length + 1));
  }

  private setPlaying(isPlaying: boolean): void {
    clearTimeout(this.timer);
    this.isPlaying = isPlaying;
    this.player.textContent = isPlaying ? "Pause" : "Watch";
  }

  private pauseAt(position: number): void {
    this.setPlaying(false);
    this.go(position);
  }

  private go(wanted: number): void {
    const position = Math.min(Math.max(wanted, 0), this.moves.length);
    this.position = position;
    this.queue.add(async () => {
      if (position !== this.position) return;
      const duration = this.show(await this.game.engine.ask("seek", { position }));
      if (position === this.moves.length) this.setPlaying(false);
      if (this.isPlaying) this.timer = window.setTimeout(() => this.go(position + 1), duration + REST_MS);
    });
  }

  private show({ scene, moves }: View): number {
    const made = moves.at(-1);
    this.slider.valueAsNumber = this.position;
    this.caption.textContent = made ? `${moves.length} of ${this.moves.length}: ${made}` : "The start";
    return this.board.show(scene);
  }
}
