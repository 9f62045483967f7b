// Opening and saving. Nothing here replaces unsaved work without asking.

import starter from "text:starter";
import type { Desk } from "./desk.ts";
import { box, button, dialog, download, element, picture, reasonOf, tell } from "./dom.ts";
import type { Engine } from "./engine.ts";
import type { File as Paper, Work } from "./protocol.ts";
import { workOfGame } from "./share.ts";
import { PAPERS_KEY, type Papers, readPapers, writePapers } from "./storage.ts";

const MOST_FILE_MEBIBYTES = 4;
const STARTER_NAME = "crates.puz";

function papersOf(work: Work, name: string): Papers {
  return { work, names: { spec: name, levels: work.levels === null ? null : "levels.txt" }, unsaved: [] };
}

export class Shelf {
  /** Before other work takes the place of the present one. */
  onReplace = (): void => {};
  private isKept = true;

  constructor(
    private readonly engine: Engine,
    private readonly desk: Desk,
  ) {
    desk.onEdit = (): void => this.keep();
    desk.onCloseLevels = (): void => void this.setLevels(null, null);
    desk.open(readPapers() ?? papersOf({ spec: starter, levels: null }, STARTER_NAME));
    // All tabs show the same work, so that none writes over what another has done.
    addEventListener("storage", ({ key }) => {
      const papers = key === PAPERS_KEY && readPapers();
      if (papers) desk.open(papers);
    });
    addEventListener("beforeunload", (event) => {
      if (!this.isKept && desk.papers.unsaved.length > 0) event.preventDefault();
    });
  }

  /** Returns whether the user agreed. */
  async replace(work: Work, name: string): Promise<boolean> {
    const isAgreed = await this.mayDrop(["spec", "levels"]);
    if (isAgreed) this.open(papersOf(work, name));
    return isAgreed;
  }

  /** The files that have changed, or all if none has. */
  save(files: Paper[] = this.desk.papers.unsaved): void {
    const { work, names } = this.desk.papers;
    for (const file of files.length > 0 ? files : (["spec", "levels"] as const)) {
      const [name, text] = [names[file], work[file]];
      if (name === null || text === null) continue;
      download(name, "application/octet-stream", text);
      this.desk.markSaved(file);
    }
  }

  pickFiles(): void {
    const input = element("input", {
      type: "file",
      multiple: true,
      onchange: () => this.openFiles([...(input.files ?? [])]),
    });
    input.click();
  }

  /** A `.puz` file is a spec, and an `.html` file an exported game. Any other holds levels, for the spec that comes with it or is open. */
  async openFiles(files: File[]): Promise<void> {
    const isSpec = (file: File): boolean => /\.puz(\.txt)?$/i.test(file.name);
    const [spec, levels] = [files.find(isSpec), files.find((file) => !isSpec(file))];
    try {
      if (!spec && levels && /\.html?$/i.test(levels.name)) {
        await this.replace(workOfGame(await levels.text()), levels.name.replace(/\.\w+$/, ".puz"));
        return;
      }
      const [specText, levelText] = await Promise.all([spec && this.read(spec), levels && this.read(levels)]);
      if (!spec) {
        if (levels) await this.setLevels(levels.name, levelText ?? "");
      } else if (await this.mayDrop(["spec", "levels"])) {
        const names = { spec: spec.name, levels: levels?.name ?? null };
        this.open({ work: { spec: specText ?? "", levels: levelText ?? null }, names, unsaved: [] });
      }
    } catch (error) {
      await tell("The file cannot be opened", reasonOf(error));
    }
  }

  async showExamples(): Promise<void> {
    const first = {
      name: "crates",
      title: "Start afresh",
      summary: "The small puzzle that the playground opens on.",
      spec: starter,
      picture: null,
    };
    const cards = [first, ...(await this.engine.ask("examples", {}))].map(
      ({ name, title, summary, spec, picture: svg }) => {
        const label = [
          svg ? picture(svg) : box("picture plus", "+"),
          element("b", {}, title ?? name),
          element("small", {}, summary.replaceAll("`", "")),
        ];
        const card = button(label, () => {
          card.closest("dialog")?.close();
          this.replace({ spec, levels: null }, `${name}.puz`);
        });
        return card;
      },
    );
    await dialog("Examples", [box("gallery", ...cards)], ["Close"]);
  }

  private async read(file: File): Promise<string> {
    if (file.size > MOST_FILE_MEBIBYTES << 20) {
      throw new Error(
        `${file.name} is larger than ${MOST_FILE_MEBIBYTES} MiB. The \`puz\` command reads larger files.`,
      );
    }
    return this.engine.ask("decode", { name: file.name, bytes: [...new Uint8Array(await file.arrayBuffer())] });
  }

  private async setLevels(name: string | null, levels: string | null): Promise<void> {
    if (!(await this.mayDrop(["levels"]))) return;
    const { work, names, unsaved } = this.desk.papers;
    this.open({
      work: { ...work, levels },
      names: { ...names, levels: name },
      unsaved: unsaved.filter((file) => file !== "levels"),
    });
    if (levels !== null) this.desk.show("levels");
  }

  private open(papers: Papers): void {
    this.onReplace();
    this.desk.open(papers);
    this.keep();
  }

  private async mayDrop(files: Paper[]): Promise<boolean> {
    const { names, unsaved } = this.desk.papers;
    const atRisk = files.filter((file) => unsaved.includes(file));
    if (atRisk.length === 0) return true;
    const question = `Your changes to ${atRisk.map((file) => names[file]).join(" and ")} are not saved to a file.`;
    const choice = await dialog(
      "Replace your work?",
      [element("p", {}, question)],
      ["Discard", "Save first", "Cancel"],
    );
    if (choice === "Save first") this.save(atRisk);
    return choice === "Discard" || choice === "Save first";
  }

  private keep(): void {
    const wasKept = this.isKept;
    this.isKept = writePapers(this.desk.papers);
    if (wasKept && !this.isKept) tell("Save your work to a file", "This browser does not keep it through a reload.");
  }
}
