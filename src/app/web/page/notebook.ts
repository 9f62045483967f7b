// The work that is open. Every change goes through its history, and whatever a change would put out of that history's
// reach is first kept as earlier work. So nothing asks before it replaces, and no click destroys anything.

import starter from "text:starter";
import { button, dialog, download, element, tell, toast } from "./dom.ts";
import { extent, FILES, History, type Occasion, type Papers, type Step, type Turn } from "./history.ts";
import type { Work } from "./protocol.ts";
import { hashOf, keepEarlier, PAPERS_KEY, readHistory, writeHistory } from "./storage.ts";

/** In characters: less typing than this is not worth a place among the earlier work. */
const LEAST_KEPT = 40;

export function papersOf(work: Work, name: string): Papers {
  return { work, names: { spec: name, levels: work.levels === null ? null : "levels.txt" } };
}

export function examplePapers(work: Work, name: string): Papers {
  return { ...papersOf(work, name), example: hashOf(work) };
}

/** A page is not told whether a download went through, so nothing rests on it. */
export function save({ work, names }: Papers): void {
  for (const file of FILES) {
    const [name, text] = [names[file], work[file]];
    if (name !== null && text !== null) download(name, "application/octet-stream", text);
  }
}

/** With the line breaks that the editor has. */
function tidy({ spec, levels }: Work): Work {
  const unix = (text: string): string => text.replace(/\r\n?/g, "\n");
  return { spec: unix(spec), levels: levels === null ? null : unix(levels) };
}

export class Notebook {
  /** With the step that was done or undone; `null` if the papers have come from the browser's storage. */
  onChange = (_step: Step | null): void => {};
  private history = readHistory() ?? new History(examplePapers({ spec: starter, levels: null }, "crates.puz"));
  private isKept = true;

  constructor() {
    // All tabs show the same work, so that none writes over what another has done.
    addEventListener("storage", ({ key }) => {
      const history = key === PAPERS_KEY && readHistory();
      if (!history) return;
      if (!this.isKept) keepEarlier(this.papers);
      this.history = history;
      this.onChange(null);
    });
    addEventListener("beforeunload", (event) => this.isKept || event.preventDefault());
  }

  get papers(): Papers {
    return this.history.papers;
  }

  next(turn: Turn): Step | undefined {
    return this.history.next(turn);
  }

  travel(turn: Turn): void {
    const step = this.history.travel(turn);
    if (step) this.changed(step);
  }

  edit(work: Work, occasion: Occasion): void {
    const old = this.papers;
    if (FILES.every((file) => work[file] === old.work[file])) return;
    const step = this.record({ ...old, work }, occasion);
    // Pasting over most of a text replaces it as surely as opening a file does.
    const isPastedOver = FILES.some((file) => {
      const removed = step?.patches[file].texts[0].length ?? 0;
      return removed >= LEAST_KEPT && 2 * removed > (old.work[file]?.length ?? 0);
    });
    if (occasion.cause === "typing" && isPastedOver) keepEarlier(old);
    this.changed(step);
  }

  /** Returns false if the browser cannot keep the present work, and the user would rather stay with it. */
  async replace(papers: Papers): Promise<boolean> {
    const old = this.papers;
    const isKept = keepEarlier(old);
    if (!isKept && !(await this.mayDrop())) return false;
    const step = this.record({ ...papers, work: tidy(papers.work) }, { cause: "replacing" });
    if (!step) return true;
    this.changed(step);
    const isOwn = hashOf(old.work) !== old.example;
    if (isKept && isOwn)
      toast(
        `${old.names.spec} is kept under Earlier work.`,
        button("Bring it back", () => this.replace(old)),
      );
    return true;
  }

  /** A new step ends those that could be redone. */
  private record(papers: Papers, occasion: Occasion): Step | null {
    const written = this.history.steps.undone.filter(({ cause }) => cause !== "painting");
    const characters = written.reduce((sum, step) => sum + extent(step, 1), 0);
    if (characters >= (occasion.cause === "typing" ? LEAST_KEPT : 1)) keepEarlier(this.history.furthest);
    return this.history.record(papers, occasion);
  }

  private async mayDrop(): Promise<boolean> {
    const warning = "This browser has no room to keep it. Undo brings it back only until the page is closed.";
    const choice = await dialog("Replace your work?", [element("p", {}, warning)], ["Replace", "Save it", "Cancel"]);
    if (choice !== "Save it") return choice === "Replace";
    save(this.papers);
    return this.mayDrop();
  }

  private changed(step: Step | null): void {
    const wasKept = this.isKept;
    this.isKept = writeHistory(this.history);
    this.onChange(step);
    if (wasKept && !this.isKept) tell("Save your work to a file", "This browser does not keep it through a reload.");
  }
}
