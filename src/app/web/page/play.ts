// The pane in which a level is played.

import { Board } from "./board.ts";
import { actionOf } from "./controls.ts";
import { box, button, type Child, element, fill, icon, notice, picture, Queue, reasonOf, withCode } from "./dom.ts";
import { Dragging, type Hands } from "./dragging.ts";
import { type Search, Stopped } from "./engine.ts";
import type { Game, Pane } from "./game.ts";
import { followPointer } from "./gesture.ts";
import type { Action, Drag, Entry, Preview, View } from "./protocol.ts";

const HINT_SECONDS = 30;
/** So many moves that have no place on the board get buttons below it. With more, the list opens. */
const MOST_BUTTONS = 2;
/** What the hint button offers after each grade. */
const NEXT_HINT = {
  searching: "Hint",
  winnable: "How soon?",
  distance: "Which move?",
  nextMove: "Play it",
  final: "Hint",
};
const KEYS = "Arrows move · `.` picks a piece · `Z` undo · `Y` redo · `R` restart · `H` hint · `N` `P` levels";
const HEX_KEYS = "`W` `E` `A` `D` `Z` `X` move · `U` undo · `Y` redo · `R` restart · `H` hint · `N` `P` levels";

export class PlayPane implements Pane {
  readonly element: HTMLElement;
  private readonly board = new Board("The board. Arrow keys move.");
  private readonly queue = new Queue((error) => this.fail(error));
  private readonly story = element("p", { className: "story" });
  private readonly target = element("figure", { className: "target-picture" });
  private readonly victory = element("div", { className: "victory", role: "status" });
  private readonly message = element("div", { className: "message", role: "status" });
  private readonly question = element("div", { className: "question", role: "group", hidden: true });
  private readonly legend = element("ul", { className: "legend", ariaLabel: "Legend" });
  private readonly keys = element("p", { className: "keys" });
  private readonly tally = element("span", { className: "tally" });
  private readonly list = element("ol", { className: "moves" });
  private readonly listTitle = element("summary");
  private readonly drawer = element("details", { className: "drawer" }, this.listTitle, this.list);
  private readonly undo = this.tool("undo", "Undo");
  private readonly redo = this.tool("redo", "Redo");
  private readonly restart = this.tool("restart", "Restart");
  private readonly hint = button([], () => this.act(this.view?.hint?.kind === "nextMove" ? "playHint" : "hint"));
  /** Whether the level is played from the list of moves. */
  private needsList = false;
  private view: View | null = null;
  /** The one that `view` is of, which the game may have left already. */
  private level: { index: number; entry?: Entry } = { index: 0 };
  private hintSearch: Search<unknown> | null = null;

  constructor(private readonly game: Game) {
    this.element = element(
      "section",
      { className: "pane play", onkeydown: (event) => this.press(event) },
      this.story,
      this.legend,
      box("stage", this.board.element, this.target, this.victory),
      this.message,
      box("tools", this.tally, this.undo, this.redo, this.restart, this.hint),
      this.drawer,
      this.keys,
      this.question,
    );
    // After a click on a button, the keys go on playing.
    this.element.addEventListener("click", (event) => event.detail > 0 && this.focus());
    const hands: Hands = {
      preview: (drag) => this.preview(drag),
      act: (action) => this.act(action),
      rest: () => this.showMarks(),
    };
    followPointer(this.board, (point) => new Dragging(this.board, hands, point));
  }

  refresh(): void {
    this.queue.add(async () => {
      const { engine, level, entry, progress, cover } = this.game;
      const goal = cover.goal && element("span", { className: "goal" }, "Goal: ", element("code", {}, cover.goal));
      fill(this.story, ...(cover.story ? withCode(cover.story) : [goal])).title = cover.goal;
      this.stopHint();
      const view = await engine.ask("open", { level, moves: entry ? progress.of(entry).moves : [] });
      if (entry?.key !== this.level.entry?.key) {
        this.board.clear();
        const needsList = view.scene.centres.length === 0 || view.placeless.length > MOST_BUTTONS;
        if (needsList !== this.needsList) this.drawer.open = this.needsList = needsList;
      }
      this.level = { index: level, entry };
      fill(this.legend, ...view.legend.map(({ name, pictures }) => element("li", {}, ...pictures.map(picture), name)));
      this.element.classList.toggle("low", view.scene.size[0] > 3 * view.scene.size[1]);
      fill(this.keys, ...withCode(view.scene.isHex ? HEX_KEYS : KEYS));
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
    const { entry } = this.level;
    const best = game.optimum?.status === "solved" && entry?.key === game.entry?.key ? game.optimum.best : null;
    // With a score, a level is won by the best that there is.
    const isWon = view !== null && (view.isSolved || view.score === (best?.score ?? undefined));
    this.element.classList.toggle("won", isWon);
    this.victory.hidden = !isWon;
    if (!isWon) return;
    const isIdle = view.moves.length === 0;
    if (entry && !isIdle) game.recordWin(entry, { cost: view.cost, score: view.score, moves: view.moves });
    const par = isIdle ? null : best;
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
    const action = actionOf(event, this.view?.scene.isHex ?? false);
    const isPlain = !(event.ctrlKey || event.metaKey || event.altKey);
    const step = isPlain ? { n: 1, p: -1 }[event.key.toLowerCase()] : undefined;
    if (action === "playHighlighted" && this.view?.isSolved) this.game.step(1);
    else if (action) this.act(action);
    else if (step) this.game.step(step);
    else return;
    event.preventDefault();
  }

  /** Resolves to whether it did anything. */
  private async act(action: Action): Promise<boolean> {
    let hasWorked = false;
    await this.queue.add(async () => {
      const goesBack = action === "undo" || action === "restart";
      if (!this.view || (this.view.isSolved && !goesBack)) return;
      const view = await this.game.engine.ask("act", { action });
      const { entry } = this.level;
      if (entry && String(view.moves) !== String(this.view?.moves))
        this.game.progress.change(entry, { moves: view.moves });
      hasWorked = view.remark === null;
      this.show(view);
    });
    return hasWorked;
  }

  private async preview(drag: Drag): Promise<Preview | null> {
    let preview: Preview | null = null;
    await this.queue.add(async () => {
      if (this.view && !this.view.isSolved) preview = await this.game.engine.ask("preview", { drag });
    });
    return preview;
  }

  private show(view: View): void {
    const hadFocus = this.element.contains(document.activeElement);
    this.view = view;
    this.element.classList.remove("failed");
    this.element.style.setProperty("--arrival", `${this.board.show(view.scene)}ms`);
    this.showMarks();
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

    if (!view.wantsSearch) this.stopHint();
    else if (!this.hintSearch) this.seekHint(view.moves);
  }

  private showMarks(): void {
    const { view } = this;
    this.board.mark(!view || view.isSolved ? {} : { piece: view.piece, target: view.targets });
  }

  private showMoves({ listed, isAsking }: View): void {
    this.listTitle.textContent = `Moves from here (${listed.length})`;
    fill(this.list, ...listed.map((_, line) => element("li", {}, this.moveButton(line))));
    const rivals = isAsking ? listed.map((_, line) => this.moveButton(line)) : [];
    fill(
      this.question,
      "Which one?",
      ...rivals,
      button("None", () => this.act("deselect")),
    ).hidden = !isAsking;
  }

  private moveButton(line: number): HTMLElement {
    const [text, remark] = this.view?.listed[line] ?? ["", ""];
    const label = [line < 9 && element("kbd", {}, `${line + 1}`), text, element("em", {}, remark)];
    return button(label, () => this.act({ playListed: line }), {
      name: "move",
      ariaCurrent: String(line === this.view?.highlighted),
    });
  }

  private messageOf(view: View): Child[] {
    if (view.fault) return [notice(view.fault)];
    if (view.isSolved) return [];
    if (view.remark) return [notice(view.remark)];
    if (view.hint)
      return [
        element("span", { className: "hint" }, "text" in view.hint ? view.hint.text : "Searching… You can play on."),
      ];
    if (view.listed.length === 0) return ["No move is left. Undo, or restart."];
    if (view.placeless.length > 0 && !this.drawer.open) return view.placeless.map((line) => this.moveButton(line));
    if (view.secondMove) {
      return [
        element(
          "span",
          { className: "for-mouse" },
          ...withCode(`Hold Shift with the arrow for \`${view.secondMove}\`.`),
        ),
      ];
    }
    if (view.moves.length > 0 || view.scene.centres.length === 0) return [];
    if (view.placeless.length === view.listed.length) return ["Pick a move."];
    if (!view.hasArrows) return ["Press or drag on the board."];
    return [
      element("span", { className: "for-mouse" }, "Move with the arrow keys, or click or drag a piece."),
      element("span", { className: "for-touch" }, "Swipe to move, or tap or drag a piece."),
    ];
  }

  private async seekHint(moves: string[]): Promise<void> {
    const { engine } = this.game;
    const search = engine.search("hint", { level: this.level.index, moves, seconds: HINT_SECONDS }, (prospect) =>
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
    this.level = { index: 0 };
    this.board.clear();
    this.element.classList.add("failed");
    fill(this.message, notice(reasonOf(error)));
  }
}
