// The writing side of the playground: the rules, perhaps a level file, and the problems in them.

import { box, button, element, fill, icon, notice, reasonOf, withCode } from "./dom.ts";
import { type Advisor, Editor, type Owner } from "./editor.ts";
import { type Engine, type Search, Stopped } from "./engine.ts";
import { FILES, type Step, type Turn } from "./history.ts";
import type { Notebook } from "./notebook.ts";
import type { Cover, File, Outline, Problem } from "./protocol.ts";

const MOST_LISTED = 50;
/** Keys that follow one another faster are undone together; a larger change is a step by itself. */
const TYPING_PAUSE_MS = 700;
const MOST_TYPED_AT_ONCE = 2;
/** The `expect`s are checked once the text has rested, with so much time for each search. */
const TEST_PAUSE_MS = 600;
const TEST_SECONDS = 5;

export class Desk {
  readonly element: HTMLElement;
  /** With `null` if the rules have errors. */
  onChecked = (_cover: Cover | null): void => {};
  onExplain = (_code: string): void => {};
  onCloseLevels = (): void => {};
  onEarlier = (): void => {};
  private readonly editors: Record<File, Editor>;
  private readonly tabs = box("files");
  private readonly undo = button(icon("undo"), () => this.notebook.travel("undo"), { ariaLabel: "Undo the last edit" });
  private readonly redo = button(icon("redo"), () => this.notebook.travel("redo"), { ariaLabel: "Redo the edit" });
  private readonly sheet = box("sheet");
  private readonly problems = element("ul", { className: "problems", ariaLabel: "Problems" });
  private shown: File = "spec";
  /** The run of keys that is being typed, and when its last one came. */
  private typing = { time: 0 };
  /** The check that is under way, which goes on until it has caught up with the text. */
  private checking: Promise<void> | null = null;
  private isStale = false;
  private test: Search<null> | null = null;
  private timer = 0;

  constructor(
    private readonly engine: Engine,
    private readonly notebook: Notebook,
  ) {
    const advise: Advisor = async (ask, offset) => {
      await this.checking;
      return engine.ask(ask, { offset });
    };
    const owner = (file: File): Owner => ({
      edited: (size) => this.edited(file, size),
      travel: (turn: Turn) => notebook.travel(turn),
    });
    this.editors = { spec: new Editor("Rules", owner("spec"), advise), levels: new Editor("Levels", owner("levels")) };
    const earlier = button("Earlier work", () => this.onEarlier());
    const top = box("desk-top", this.tabs, this.undo, this.redo, earlier);
    this.element = element("section", { className: "desk", ariaLabel: "Editor" }, top, this.sheet, this.problems);
  }

  /** Shows the notebook as it is after a step, or as a whole. */
  follow(step: Step | null): void {
    const { work } = this.notebook.papers;
    const isWhole = step === null || step.cause === "replacing";
    const changed = FILES.filter((file) => this.editors[file].text !== (work[file] ?? ""));
    for (const file of changed) this.editors[file][isWhole ? "reset" : "replace"](work[file] ?? "");
    this.show(work.levels === null ? "spec" : ((step && changed[0]) ?? this.shown));
    this.undo.disabled = !this.notebook.next("undo");
    this.redo.disabled = !this.notebook.next("redo");
    this.check();
  }

  show(file: File): void {
    const hadFocus = this.sheet.contains(document.activeElement);
    this.shown = file;
    if (this.sheet.firstChild !== this.editors[file].element) {
      fill(this.sheet, this.editors[file].element);
      if (hadFocus) this.focus();
    }
    this.showTabs();
  }

  focus(): void {
    this.editors[this.shown].focus();
  }

  /** Resolves once the library has seen the text as it is. */
  async settled(): Promise<void> {
    await this.checking;
  }

  private edited(file: File, size: number): void {
    const [now, isKey] = [performance.now(), size <= MOST_TYPED_AT_ONCE];
    if (!isKey || now - this.typing.time > TYPING_PAUSE_MS) this.typing = { time: 0 };
    this.typing.time = isKey ? now : 0;
    const work = { ...this.notebook.papers.work, [file]: this.editors[file].text };
    this.notebook.edit(work, { cause: "typing", group: this.typing });
  }

  private check(): void {
    clearTimeout(this.timer);
    this.test?.stop();
    this.isStale = true;
    this.checking ??= this.catchUp().finally(() => {
      this.checking = null;
    });
  }

  private async catchUp(): Promise<void> {
    while (this.isStale) {
      this.isStale = false;
      try {
        const outline = await this.engine.load(this.notebook.papers.work);
        if (!this.isStale) this.showOutline(outline);
      } catch (error) {
        fill(this.problems, element("li", { className: "error" }, notice(reasonOf(error))));
        this.onChecked(null);
      }
    }
  }

  private showOutline(outline: Outline): void {
    this.showProblems(outline, "");
    this.onChecked(outline.game);
    if (outline.game && /\bexpect\b/.test(this.notebook.papers.work.spec)) {
      this.timer = window.setTimeout(() => this.testLevels(outline), TEST_PAUSE_MS);
    }
  }

  private showProblems(outline: Outline, tally: string): void {
    for (const file of FILES) this.editors[file].show(outline[file]);
    const items = FILES.flatMap((file) =>
      outline[file].problems.slice(0, MOST_LISTED).map((own) => this.item(file, own)),
    );
    const none = element("li", { className: "none" }, "No problems", element("span", {}, tally));
    fill(this.problems, ...(items.length > 0 ? items : [none]));
  }

  private testLevels(outline: Outline): void {
    let [met, unsettled, { spec }] = [0, 0, outline];
    this.test = this.engine.search("test", { level: 0, moves: [], seconds: TEST_SECONDS }, (news) => {
      [met, unsettled] = [met + news.met, unsettled + news.unsettled];
      spec = { ...spec, problems: [...spec.problems, ...news.problems] };
      const doubt = unsettled > 0 ? `; ${unsettled} not settled in ${TEST_SECONDS} s` : "";
      const tally = `${met} ${met === 1 ? "expectation" : "expectations"} met${doubt}`;
      // What is only counted leaves the list alone, where a button may be about to be pressed.
      if (news.problems.length > 0) this.showProblems({ ...outline, spec }, tally);
      else this.problems.querySelector(".none span")?.replaceChildren(tally);
    });
    this.test.result.catch((error) => {
      if (error instanceof Stopped) return;
      this.problems.append(element("li", {}, notice(`The expectations are not checked. ${reasonOf(error)}`)));
    });
  }

  private item(file: File, problem: Problem): HTMLElement {
    const editor = this.editors[file];
    const [headline = "", ...rest] = problem.message.split("\n");
    const visit = (): void => {
      this.show(file);
      editor.select(problem.place);
    };
    const where = `${file === "spec" ? "Line" : "Levels, line"} ${editor.lineOf(problem.place)}`;
    return element(
      "li",
      { className: problem.isError ? "error" : "warning" },
      button(where, visit, { className: "where" }),
      box("what", element("b", {}, ...withCode(headline)), element("p", {}, ...withCode(rest.join("\n")))),
      box(
        "remedies",
        problem.fix && button(withCode(problem.fix.title), () => editor.fix(problem), { className: "fix" }),
        button("Explain", () => this.onExplain(problem.code)),
      ),
    );
  }

  private showTabs(): void {
    const { names } = this.notebook.papers;
    const tab = (file: File): HTMLElement | null => {
      const name = names[file];
      const visit = (): void => {
        this.show(file);
        this.focus();
      };
      return name === null ? null : button(name, visit, { ariaPressed: String(file === this.shown) });
    };
    const close =
      names.levels !== null && button("×", () => this.onCloseLevels(), { ariaLabel: "Close the level file" });
    fill(this.tabs, ...FILES.map(tab), close);
  }
}
