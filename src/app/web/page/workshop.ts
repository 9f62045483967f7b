// The playground's frame: the bar, the editor, and one pane beside it.

import { Desk } from "./desk.ts";
import { DocsPane } from "./docs.ts";
import { box, button, element, fill } from "./dom.ts";
import type { Engine } from "./engine.ts";
import { Game, type Pane } from "./game.ts";
import { GraphPane } from "./graph.ts";
import { examplePapers, Notebook, save } from "./notebook.ts";
import { PaintPane } from "./paint.ts";
import { PlayPane } from "./play.ts";
import { Progress } from "./progress.ts";
import type { Cover } from "./protocol.ts";
import { share } from "./share.ts";
import { Shelf } from "./shelf.ts";
import { SolvePane } from "./solve.ts";

const TABS = ["Write", "Play", "Paint", "Solve", "Graph", "Docs"] as const;
type Tab = (typeof TABS)[number];

export class Workshop {
  readonly notebook: Notebook;
  private readonly shelf: Shelf;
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
  /** Whether the work has had no version without errors yet. */
  private isFresh = true;

  constructor(root: HTMLElement, engine: Engine) {
    this.notebook = new Notebook();
    this.desk = new Desk(engine, this.notebook);
    this.game = new Game(engine, new Progress("workshop"));
    this.shelf = new Shelf(engine, this.notebook);
    const { desk, game, notebook, shelf } = this;
    const [play, paint, solve] = [new PlayPane(game), new PaintPane(game, notebook), new SolvePane(game)];
    const docs = new DocsPane((work) => notebook.replace(examplePapers(work, "example.puz")));
    this.panes = { Play: play, Paint: paint, Solve: solve, Graph: new GraphPane(game), Docs: docs };
    this.pane = play;

    desk.onChecked = (cover): void => this.take(cover);
    desk.onExplain = (code): void => {
      this.turnTo("Docs");
      docs.open("errors", code);
    };
    desk.onCloseLevels = (): void => shelf.closeLevels();
    desk.onEarlier = (): void => void shelf.showEarlier();
    game.onLevel = (reason): void => this.pane.refresh(reason);
    game.onOptimum = (): void => {
      play.showVictory();
      solve.catchUp();
    };
    game.onPointed = (): void => this.pane.focus();
    let { names } = notebook.papers;
    notebook.onChange = (step): void => {
      // Another tab tells no steps.
      if (step?.cause === "replacing" || names.spec !== notebook.papers.names.spec) this.startAfresh();
      names = notebook.papers.names;
      // So that no painting is done or undone unseen.
      game.wanted = step?.level ?? game.wanted;
      desk.follow(step);
      paint.showHistory();
    };
    notebook.onChange(null);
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
      button("Save", () => save(this.notebook.papers)),
      button("Share", () => this.share(), { className: "primary" }),
    );
  }

  private listen(): void {
    addEventListener(
      "keydown",
      (event) => {
        const isCommand = (event.ctrlKey || event.metaKey) && !event.altKey;
        if (!isCommand || document.querySelector("dialog")) return;
        if (event.key === "s") save(this.notebook.papers);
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

  /** Nothing of the work that was replaced stays in sight. */
  private startAfresh(): void {
    this.game.engine.forget();
    this.game.clear();
    this.pane.leave();
    this.isFresh = true;
    if (this.pane === this.panes.Docs) this.show("Play");
  }

  private take(cover: Cover | null): void {
    const { isFresh, frame } = this;
    this.cover = cover;
    this.isFresh &&= cover === null;
    frame.classList.toggle("unplayable", this.isFresh);
    const mend = button("Show them", () => this.turnTo("Write"));
    const last = this.isFresh ? mend : "This is the last version without.";
    fill(this.banner, "The rules have errors. ", last).hidden = cover !== null;
    if (!cover) return;
    this.game.update(cover);
    if (isFresh && !this.desk.element.contains(document.activeElement)) this.pane.focus();
  }

  private turnTo(tab: Tab): void {
    const old = this.pane;
    this.show(tab);
    if (this.pane === old) return;
    old.leave();
    if (!this.isFresh || this.pane === this.panes.Docs) this.pane.refresh("visit");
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
    await share(this.notebook.papers.work, this.cover);
  }
}
