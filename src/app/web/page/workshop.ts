// The playground's frame: the bar, the editor, and one pane beside it.

import { Desk } from "./desk.ts";
import { DocsPane } from "./docs.ts";
import { box, button, element, fill } from "./dom.ts";
import type { Engine } from "./engine.ts";
import { Game, noProgress, type Pane } from "./game.ts";
import { GraphPane } from "./graph.ts";
import { PaintPane } from "./paint.ts";
import { PlayPane } from "./play.ts";
import type { Cover } from "./protocol.ts";
import { share } from "./share.ts";
import { Shelf } from "./shelf.ts";
import { SolvePane } from "./solve.ts";

const TABS = ["Write", "Play", "Paint", "Solve", "Graph", "Docs"] as const;
type Tab = (typeof TABS)[number];

export class Workshop {
  readonly shelf: Shelf;
  private readonly desk: Desk;
  private readonly game: Game;
  private readonly panes: Record<Exclude<Tab, "Write">, Pane>;
  private readonly tabs = TABS.map((name) => button(name, () => this.turnTo(name), { name }));
  private readonly banner = element("p", { className: "banner", hidden: true });
  private readonly holder = box("holder");
  private readonly frame = box("workshop");
  private pane: Pane;
  /** Of the text as it is; `null` while the rules have errors. */
  private cover: Cover | null = null;

  constructor(root: HTMLElement, engine: Engine) {
    this.desk = new Desk(engine);
    this.game = new Game(engine, noProgress());
    this.shelf = new Shelf(engine, this.desk);
    const { desk, game, shelf } = this;
    const play = new PlayPane(game);
    const docs = new DocsPane((spec) => shelf.replace({ spec, levels: null }, "example.puz"));
    this.panes = {
      Play: play,
      Paint: new PaintPane(game, desk),
      Solve: new SolvePane(game),
      Graph: new GraphPane(game),
      Docs: docs,
    };
    this.pane = play;

    desk.onChecked = (cover): void => this.take(cover);
    desk.onExplain = (code): void => {
      this.turnTo("Docs");
      docs.open("errors", code);
    };
    game.onLevel = (): void => this.pane.refresh();
    game.onOptimum = (): void => play.showVictory();
    game.onPointed = (): void => this.pane.focus();
    shelf.onReplace = (): void => {
      game.progress = noProgress();
      if (this.pane === docs) this.turnTo("Play");
      this.pane.focus();
    };
    this.listen();

    const nav = element("nav", { className: "tabs", ariaLabel: "Views" }, ...this.tabs);
    const side = element("main", { className: "side" }, game.header, this.banner, this.holder);
    fill(root, fill(this.frame, this.bar(), desk.element, nav, side));
    document.title = "puz playground";
    this.show("Play");
  }

  private bar(): HTMLElement {
    const { shelf } = this;
    return element(
      "header",
      { className: "bar" },
      element(
        "span",
        { className: "logo", role: "img", ariaLabel: "puz" },
        ...[..."puz"].map((letter) => element("i", {}, letter)),
      ),
      element("span", { className: "motto" }, "Write the rules. Play them. Prove them."),
      button("Examples", () => shelf.showExamples()),
      button("Open", () => shelf.pickFiles(), { title: "A spec, a level file, or both" }),
      button("Save", () => shelf.save()),
      button("Share", () => this.share(), { className: "primary" }),
    );
  }

  private listen(): void {
    addEventListener(
      "keydown",
      (event) => {
        const isCommand = (event.ctrlKey || event.metaKey) && !event.altKey;
        if (!isCommand || document.querySelector("dialog")) return;
        if (event.key === "s") this.shelf.save();
        else if (event.key === "Enter")
          this.turnTo(this.desk.element.contains(document.activeElement) ? "Play" : "Write");
        else return;
        event.preventDefault();
        event.stopPropagation();
      },
      { capture: true },
    );
    // A dropped file is opened, where the editor would paste it and the browser would leave the page.
    addEventListener("dragover", (event) => event.preventDefault());
    addEventListener(
      "drop",
      (event) => {
        const files = [...(event.dataTransfer?.files ?? [])];
        if (files.length === 0) return;
        event.preventDefault();
        event.stopPropagation();
        this.shelf.openFiles(files);
      },
      { capture: true },
    );
  }

  private take(cover: Cover | null): void {
    this.cover = cover;
    this.banner.hidden = cover !== null;
    this.banner.textContent =
      this.game.edition > 0 ? "The rules have errors. This is the last version without." : "The rules have errors.";
    if (cover) this.game.update(cover);
  }

  private turnTo(tab: Tab): void {
    const old = this.pane;
    this.show(tab);
    if (this.pane === old) return;
    old.leave();
    this.pane.refresh();
  }

  /** On a wide screen the editor is always there, and "Write" only gives it the focus. */
  private show(tab: Tab): void {
    const isBeside = tab === "Write" && this.tabs[0]?.offsetParent === null && this.pane !== this.panes.Graph;
    if (!isBeside) {
      this.pane = this.panes[tab === "Write" ? "Play" : tab];
      this.frame.dataset.tab = tab;
      for (const own of this.tabs) own.ariaPressed = String(own.name === tab);
      if (!this.pane.element.isConnected) fill(this.holder, this.pane.element);
    }
    (tab === "Write" ? this.desk : this.pane).focus();
  }

  private async share(): Promise<void> {
    await this.desk.settled();
    const { cover, desk } = this;
    const isPlayable = cover?.levels.some((level) => level.isPlayable);
    const flaw = isPlayable ? null : cover ? "There is no level to play yet." : "Mend the errors in the rules first.";
    const title = cover?.title ?? "A puzzle";
    await share(
      desk.work,
      title,
      title
        .toLowerCase()
        .match(/[\p{L}\p{N}]+/gu)
        ?.join("-") ?? "game",
      flaw,
    );
  }
}
