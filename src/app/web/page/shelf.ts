// Opening and saving: examples, files, and work that was replaced earlier.

import starter from "text:starter";
import { box, button, dialog, element, picture, reasonOf, tell } from "./dom.ts";
import type { Engine } from "./engine.ts";
import type { Papers } from "./history.ts";
import { examplePapers, type Notebook, papersOf } from "./notebook.ts";
import type { Work } from "./protocol.ts";
import { workOfGame } from "./share.ts";
import { type Earlier, forgetEarlier, readEarlier } from "./storage.ts";

const MOST_TEXT_MEBIBYTES = 4;
/** An exported game holds the player and two texts, in which `<` takes six bytes. */
const MOST_GAME_MEBIBYTES = 16;

function checkSize(name: string, bytes: number, mebibytes: number): void {
  if (bytes <= mebibytes << 20) return;
  throw new Error(`${name} is larger than ${mebibytes} MiB. The \`puz\` command reads larger files.`);
}

export class Shelf {
  constructor(
    private readonly engine: Engine,
    private readonly notebook: Notebook,
  ) {}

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
        await this.notebook.replace(papersOf(await this.readGame(levels), levels.name.replace(/\.\w+$/, ".puz")));
        return;
      }
      const [specText, levelText] = await Promise.all([spec && this.read(spec), levels && this.read(levels)]);
      const { work, names } = this.notebook.papers;
      const papers = {
        work: { spec: specText ?? work.spec, levels: levelText ?? null },
        names: { spec: spec?.name ?? names.spec, levels: levels?.name ?? null },
      };
      const chosen = spec ? papers : levels && (await this.withFittingRules(papers));
      if (chosen) await this.notebook.replace(chosen);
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
          this.notebook.replace(examplePapers({ spec, levels: null }, `${name}.puz`));
        });
        return card;
      },
    );
    await dialog("Examples", [box("gallery", ...cards)], ["Close"]);
  }

  closeLevels(): void {
    const { work, names } = this.notebook.papers;
    this.notebook.replace({ work: { ...work, levels: null }, names: { ...names, levels: null } });
  }

  async showEarlier(): Promise<void> {
    const rows = readEarlier().map((papers) => this.earlierRow(papers));
    const about = "Work that is replaced is kept here, in this browser, until you delete it.";
    await dialog(
      "Earlier work",
      [element("p", {}, rows.length > 0 ? about : `${about} There is none yet.`), ...rows],
      ["Close"],
    );
  }

  private earlierRow({ time, ...papers }: Earlier): HTMLElement {
    const { work, names } = papers;
    const files = [names.spec, names.levels].filter((name) => name !== null).join(" and ");
    const title = /^puzzle\s+"(.*)"/m.exec(work.spec)?.[1] ?? work.spec.trim().split("\n", 1)[0] ?? "";
    const facts = `${files} · ${work.spec.trimEnd().split("\n").length} lines · ${new Date(time).toLocaleString()}`;
    const restore = (): void => {
      row.closest("dialog")?.close();
      this.notebook.replace(papers);
    };
    const remove = async (): Promise<void> => {
      const warning = element("p", {}, `This version of ${files} cannot be brought back.`);
      if ((await dialog("Delete it for good?", [warning], ["Delete it", "Keep it"])) !== "Delete it") return;
      forgetEarlier(papers);
      row.remove();
    };
    const words = box("words", element("b", {}, title), element("p", {}, facts));
    const row = box("earlier", words, button("Restore", restore), button("Delete", remove));
    return row;
  }

  /** Where the open rules cannot read a level file and bundled ones can, offers those. `null` if the user backs out. */
  private async withFittingRules(papers: Papers): Promise<Papers | null> {
    const readers = await this.engine.ask("readers", { work: papers.work });
    if (readers.length === 0) return papers;
    const { work, names } = papers;
    const KEEP = "Keep my rules";
    const choices = readers.map(({ title }) => `Open as ${title}`);
    const question = element("p", {}, `The rules in ${names.spec} cannot read ${names.levels}, but bundled ones can.`);
    const choice = await dialog("Which rules?", [question], [KEEP, ...choices.toReversed()]);
    const reader = readers[choices.indexOf(choice ?? "")];
    if (!reader) return choice === KEEP ? papers : null;
    return { work: { ...work, spec: reader.spec }, names: { ...names, spec: `${reader.name}.puz` } };
  }

  private async read(file: File): Promise<string> {
    checkSize(file.name, file.size, MOST_TEXT_MEBIBYTES);
    return this.engine.ask("decode", { name: file.name, bytes: [...new Uint8Array(await file.arrayBuffer())] });
  }

  private async readGame(file: File): Promise<Work> {
    checkSize(file.name, file.size, MOST_GAME_MEBIBYTES);
    const work = workOfGame(await file.text());
    for (const text of [work.spec, work.levels ?? ""]) {
      checkSize(`The puzzle in ${file.name}`, new Blob([text]).size, MOST_TEXT_MEBIBYTES);
    }
    return work;
  }
}
