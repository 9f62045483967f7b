// The writing side of the playground: the rules, perhaps a level file, and the problems in them.

import { box, button, element, fill, notice, reasonOf, withCode } from "./dom.ts";
import { type Advisor, Editor } from "./editor.ts";
import type { Engine } from "./engine.ts";
import type { Easel } from "./paint.ts";
import type { Cover, File, Outline, Problem, Work } from "./protocol.ts";
import type { Papers } from "./storage.ts";

const FILES: File[] = ["spec", "levels"];
const MOST_LISTED = 50;

export class Desk implements Easel {
  readonly element: HTMLElement;
  /** On every change, before it is checked. */
  onEdit = (): void => {};
  /** With `null` if the rules have errors. */
  onChecked = (_cover: Cover | null): void => {};
  onExplain = (_code: string): void => {};
  onCloseLevels = (): void => {};
  private readonly editors: Record<File, Editor>;
  private readonly tabs = box("files");
  private readonly sheet = box("sheet");
  private readonly problems = element("ul", { className: "problems", ariaLabel: "Problems" });
  private names: Papers["names"] = { spec: "", levels: null };
  private unsaved = new Set<File>();
  private shown: File = "spec";
  /** The check that is under way, which goes on until it has caught up with the text. */
  private checking: Promise<void> | null = null;
  private isStale = false;

  constructor(private readonly engine: Engine) {
    const advise: Advisor = async (ask, offset) => {
      await this.checking;
      return engine.ask(ask, { offset });
    };
    this.editors = {
      spec: new Editor("Rules", () => this.edited("spec"), advise),
      levels: new Editor("Levels", () => this.edited("levels")),
    };
    this.element = element("section", { className: "desk", ariaLabel: "Editor" }, this.tabs, this.sheet, this.problems);
  }

  get work(): Work {
    return { spec: this.editors.spec.text, levels: this.names.levels === null ? null : this.editors.levels.text };
  }

  get papers(): Papers {
    return { work: this.work, names: this.names, unsaved: [...this.unsaved] };
  }

  open({ work, names, unsaved }: Papers): void {
    [this.names, this.unsaved] = [names, new Set(unsaved)];
    for (const file of FILES) if (this.editors[file].text !== work[file]) this.editors[file].reset(work[file] ?? "");
    this.show(work.levels === null ? "spec" : this.shown);
    this.check();
  }

  show(file: File): void {
    this.shown = file;
    fill(this.sheet, this.editors[file].element);
    this.showTabs();
  }

  markSaved(file: File): void {
    this.unsaved.delete(file);
    this.showTabs();
    this.onEdit();
  }

  apply(work: Work, startsGroup: boolean): void {
    for (const file of FILES) this.editors[file].replace(work[file] ?? "", startsGroup);
  }

  /** In the text that holds the levels. */
  undo(): void {
    this.editors[this.names.levels === null ? "spec" : "levels"].undo();
  }

  focus(): void {
    this.editors[this.shown].focus();
  }

  /** Resolves once the library has seen the text as it is. */
  async settled(): Promise<void> {
    await this.checking;
  }

  private edited(file: File): void {
    this.unsaved.add(file);
    this.showTabs();
    this.onEdit();
    this.check();
  }

  private check(): void {
    this.isStale = true;
    this.checking ??= this.catchUp().finally(() => {
      this.checking = null;
    });
  }

  private async catchUp(): Promise<void> {
    while (this.isStale) {
      this.isStale = false;
      try {
        const outline = await this.engine.load(this.work);
        if (!this.isStale) this.showOutline(outline);
      } catch (error) {
        fill(this.problems, element("li", { className: "error" }, notice(reasonOf(error))));
        this.onChecked(null);
      }
    }
  }

  private showOutline(outline: Outline): void {
    for (const file of FILES) this.editors[file].show(outline[file]);
    const items = FILES.flatMap((file) =>
      outline[file].problems.slice(0, MOST_LISTED).map((own) => this.item(file, own)),
    );
    fill(this.problems, ...(items.length > 0 ? items : [element("li", { className: "none" }, "No problems")]));
    this.onChecked(outline.game);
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
    const tab = (file: File): HTMLElement | null => {
      const name = this.names[file];
      const dot =
        this.unsaved.has(file) && element("span", { className: "unsaved", title: "Not saved to a file" }, " ●");
      const visit = (): void => {
        this.show(file);
        this.focus();
      };
      return name === null ? null : button([name, dot], visit, { ariaPressed: String(file === this.shown) });
    };
    const close =
      this.names.levels !== null && button("×", () => this.onCloseLevels(), { ariaLabel: "Close the level file" });
    fill(this.tabs, ...FILES.map(tab), close);
  }
}
