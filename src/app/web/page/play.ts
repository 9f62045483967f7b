// The pane in which a level is played.

import { Board } from "./board.ts";
import { actionOf, followPointer } from "./controls.ts";
import { box, button, type Child, element, fill, icon, notice, picture, Queue, reasonOf, withCode } from "./dom.ts";
import { type Search, Stopped } from "./engine.ts";
import type { Game, Pane } from "./game.ts";
import type { Action, View } from "./protocol.ts";

const HINT_SECONDS = 30;
/** What the hint button offers after each grade. */
const NEXT_HINT = {
  searching: "Hint",
  winnable: "How soon?",
  distance: "Which move?",
  nextMove: "Play it",
  final: "Hint",
};
const KEYS = "Arrows move · `.` picks a piece · `Z` undo · `Y` redo · `R` restart · `H` hint · `N` `P` levels";

export class PlayPane implements Pane {
  readonly element: HTMLElement;
  onProgress = (): void => {};
  private readonly board = new Board("The board. Arrow keys move.");
  private readonly queue = new Queue((error) => this.fail(error));
  private readonly story = element("p", { className: "story" });
  private readonly target = element("figure", { className: "target-picture" });
  private readonly victory = element("div", { className: "victory", role: "status" });
  private readonly message = element("div", { className: "message", role: "status" });
  private readonly tally = element("span", { className: "tally" });
  private readonly list = element("ol", { className: "moves" });
  private readonly listTitle = element("summary");
  private readonly drawer = element("details", { className: "drawer" }, this.listTitle, this.list);
  private readonly undo = this.tool("undo", "Undo");
  private readonly redo = this.tool("redo", "Redo");
  private readonly restart = this.tool("restart", "Restart");
  private readonly hint = button([], () => this.act(this.view?.hint?.kind === "nextMove" ? "playHighlighted" : "hint"));
  private view: View | null = null;
  /** The one that `view` is of, which the game may have left already. */
  private level = -1;
  private hintSearch: Search<unknown> | null = null;

  constructor(private readonly game: Game) {
    this.element = element(
      "section",
      { className: "pane play", onkeydown: (event) => this.press(event) },
      this.story,
      box("stage", this.board.element, this.target, this.victory),
      this.message,
      box("tools", this.tally, this.undo, this.redo, this.restart, this.hint),
      this.drawer,
      element("p", { className: "keys" }, ...withCode(KEYS)),
    );
    // After a click on a button, the keys go on playing.
    this.element.addEventListener("click", (event) => event.detail > 0 && this.focus());
    followPointer(this.board, { carry: (from, to) => this.carry(from, to), act: (action) => this.act(action) });
  }

  refresh(): void {
    this.queue.add(async () => {
      const { engine, level, progress, cover } = this.game;
      const goal = cover.goal && element("span", { className: "goal" }, "Goal: ", element("code", {}, cover.goal));
      fill(this.story, ...(cover.story ? withCode(cover.story) : [goal])).title = cover.goal;
      this.stopHint();
      const view = await engine.ask("open", { level, moves: progress.moves[level] ?? [] });
      if (level !== this.level) this.board.clear();
      this.level = level;
      this.drawer.open ||= view.scene.rows === 0;
      const [lost] = view.stranded;
      this.show({ ...view, remark: lost ? `Played again up to \`${lost}\`, which is no longer legal.` : null });
    });
  }

  leave(): void {
    this.stopHint();
  }

  focus(): void {
    this.board.element.focus({ preventScroll: true });
  }

  /** What a win is worth can become known after it. */
  showVictory(): void {
    const { view, game } = this;
    this.victory.hidden = !view?.isSolved;
    if (!view?.isSolved) return;
    const isIdle = view.moves.length === 0;
    const par = game.optimum?.status === "solved" && !isIdle ? game.optimum.best : null;
    const isPerfect = view.cost === par?.cost;
    const stars = isPerfect ? 3 : par && view.cost > par.cost * 1.5 ? 1 : 2;
    const verdict = isPerfect ? " Nobody can do better." : par ? ` The best is ${game.amount(par.cost)}.` : "";
    fill(
      this.victory,
      par &&
        element(
          "span",
          { className: "stars", ariaHidden: "true" },
          element("b", {}, "★".repeat(stars)),
          "★".repeat(3 - stars),
        ),
      box(
        "words",
        element("h2", {}, isPerfect ? "Perfect!" : "Solved!"),
        element("p", {}, isIdle ? "This level starts solved." : `${view.tally}.${verdict}`),
      ),
      game.hasNext
        ? button("Next level", () => game.step(1), { className: "primary" })
        : button("Play again", () => this.act("restart")),
    );
  }

  private tool(action: "undo" | "redo" | "restart", label: string): HTMLButtonElement {
    return button([icon(action), element("span", { className: "label" }, label)], () => this.act(action), {
      ariaLabel: label,
    });
  }

  private press(event: KeyboardEvent): void {
    const action = actionOf(event);
    const isPlain = !(event.ctrlKey || event.metaKey || event.altKey);
    const step = isPlain ? { n: 1, p: -1 }[event.key.toLowerCase()] : undefined;
    if (action === "playHighlighted" && this.view?.isSolved) this.game.step(1);
    else if (action) this.act(action);
    else if (step) this.game.step(step);
    else return;
    event.preventDefault();
  }

  private act(action: Action): void {
    this.queue.add(async () => {
      const goesBack = action === "undo" || action === "restart";
      if (!this.view || (this.view.isSolved && !goesBack)) return;
      this.show(await this.game.engine.ask("act", { action }));
    });
  }

  private async carry(from: number, to: number): Promise<boolean> {
    let hasMoved = false;
    await this.queue.add(async () => {
      if (!this.view || this.view.isSolved) return;
      const view = await this.game.engine.ask("act", { action: { carry: [from, to] } });
      hasMoved = view.remark === null;
      if (hasMoved) this.show(view);
    });
    return hasMoved;
  }

  private show(view: View): void {
    const hadFocus = this.element.contains(document.activeElement);
    this.view = view;
    this.element.classList.remove("failed");
    this.element.style.setProperty("--arrival", `${this.board.show(view.scene)}ms`);
    this.element.classList.toggle("won", view.isSolved);
    this.board.mark(view.isSolved ? {} : { piece: view.piece, target: view.targets });
    fill(this.target, view.target && picture(view.target), element("figcaption", {}, "Target")).hidden = !view.target;
    this.tally.textContent = view.tally;
    this.undo.disabled = this.restart.disabled = view.moves.length === 0;
    this.redo.disabled = !view.canRedo || view.isSolved;
    this.hint.disabled = view.isSolved || !this.game.cover.goal;
    fill(this.hint, !view.hint && icon("hint"), NEXT_HINT[view.hint?.kind ?? "final"]);
    this.showMoves(view);
    this.showVictory();
    fill(this.message, ...this.messageOf(view));
    // A button that is now gone or disabled has dropped the focus.
    if (hadFocus && !this.element.querySelector(":focus:not(:disabled)")) this.focus();

    this.game.progress.moves[this.level] = [...view.moves, ...view.stranded];
    if (view.isSolved && this.level === this.game.level) this.game.recordWin(view.cost);
    this.onProgress();
    if (!view.wantsSearch) this.stopHint();
    else if (!this.hintSearch) this.seekHint(view.moves);
  }

  private showMoves({ listed }: View): void {
    this.listTitle.textContent = `Moves from here (${listed.length})`;
    fill(this.list, ...listed.map((_, line) => element("li", {}, this.moveButton(line))));
  }

  private moveButton(line: number): HTMLElement {
    const [text, remark] = this.view?.listed[line] ?? ["", ""];
    const label = [line < 9 && element("kbd", {}, `${line + 1}`), text, element("em", {}, remark)];
    return button(label, () => this.act({ playListed: line }), {
      ariaCurrent: String(line === this.view?.highlighted),
    });
  }

  private messageOf(view: View): Child[] {
    if (view.fault) return [notice(view.fault)];
    if (view.isSolved) return [];
    if (view.remark) return [notice(view.remark)];
    if (view.isAsking) return ["Which one?", ...view.listed.slice(0, 9).map((_, line) => this.moveButton(line))];
    if (view.hint)
      return [
        element("span", { className: "hint" }, "text" in view.hint ? view.hint.text : "Searching… You can play on."),
      ];
    if (view.listed.length === 0) return ["No move is left. Undo, or restart."];
    if (view.moves.length > 0 || view.scene.rows === 0) return [];
    return [
      element("span", { className: "for-mouse" }, "Move with the arrow keys, or click or drag a piece."),
      element("span", { className: "for-touch" }, "Swipe to move, or tap or drag a piece."),
    ];
  }

  private async seekHint(moves: string[]): Promise<void> {
    const { engine } = this.game;
    const search = engine.search("hint", { level: this.level, moves, seconds: HINT_SECONDS }, (prospect) =>
      this.queue.add(async () => {
        if (this.hintSearch === search) this.show(await engine.ask("learn", { prospect }));
      }),
    );
    this.hintSearch = search;
    try {
      await search.result;
    } catch (error) {
      const isAwaited = !(error instanceof Stopped) && this.view?.hint?.kind === "searching";
      if (isAwaited) fill(this.message, notice(`No hint. ${reasonOf(error)}`));
    }
  }

  private stopHint(): void {
    this.hintSearch?.stop();
    this.hintSearch = null;
  }

  private fail(error: unknown): void {
    this.stopHint();
    this.view = null;
    this.board.clear();
    this.element.classList.add("failed");
    fill(this.message, notice(reasonOf(error)));
  }
}
