// Puts the playground into one file: `tsx bundle.ts LIBRARY.wasm PAGE.html`.

import { readFile, writeFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { build, type Plugin } from "esbuild";
import { Marked, type RendererObject } from "marked";
import type { Work } from "./page/protocol.ts";

const DOCS: Record<string, string> = {
  playground: "Playground",
  tutorial: "Tutorial",
  language: "Language",
  puzzlescript: "From PuzzleScript",
  specs: "Bundled specs",
  errors: "Errors",
};

const pathOf = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url));
const read = (relative: string): Promise<string> => readFile(pathOf(relative), "utf8");
const escaped = (text: string): string => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

/** A spec without its title and its levels. */
const rulesOf = (spec?: string): string | undefined =>
  spec
    ?.split(/^level\b/m)[0]
    ?.replace(/^puzzle .*/m, "")
    .trim();

/** A page has passages for the terminal alone, and comments that hold what stands here in their place. */
const forBrowser = (markdown: string): string =>
  markdown.replace(/<!-- terminal -->\n.*?<!-- browser\n?(.*?)-->/gs, (_, passage) => passage);

/** Links between the pages that are included stay links, and whole specs can be tried. */
function manualRenderer(page: string): RendererObject {
  /** The specs that the page has saved so far, by name, and the last of them. */
  const saved = new Map<string, string>();
  let latest = "";
  const workOf = (text: string, lang: string): Work | null => {
    const [, kind, name] = /^(puz|text)(?: file=(\S+))?(?: mistaken)?$/.exec(lang) ?? [];
    if (kind === "text") return name && page === "tutorial" ? { spec: latest, levels: `${text}\n` } : null;
    if (!kind || !/^level\b/m.test(text)) return null;
    // The playground has one file of rules, so those of a file that is used are written out.
    const spec = `${text}\n`.replace(/^use "(.*\.puz)"$/gm, (line, used) => rulesOf(saved.get(used)) ?? line);
    if (name) saved.set(name, spec);
    latest = spec;
    return /^use ".*\.puz"/m.test(spec) ? null : { spec, levels: null };
  };
  return {
    heading({ tokens, depth, text }): string {
      const anchor = text
        .toLowerCase()
        .replace(/[^\w\- ]/g, "")
        .replaceAll(" ", "-");
      return `<h${depth} data-anchor="${anchor}">${this.parser.parseInline(tokens)}</h${depth}>`;
    },
    link({ href, tokens }): string {
      const [file, anchor = ""] = href.split("#");
      const [name, text] = [file?.replace(/\.md$/, "") || page, this.parser.parseInline(tokens)];
      return name in DOCS ? `<a href="#" data-to="${name}#${anchor}">${text}</a>` : text;
    },
    code({ text, lang = "" }): string {
      const work = workOf(text, lang);
      return `<pre${work ? ` data-work="${escaped(JSON.stringify(work)).replaceAll('"', "&quot;")}"` : ""}>${escaped(text)}</pre>`;
    },
    image: (): string => "",
  };
}

async function manual(): Promise<string> {
  const pages = Object.entries(DOCS).map(async ([name, title]) => {
    const markdown = forBrowser(await read(`../../../docs/${name}.md`));
    const html = await new Marked({ renderer: manualRenderer(name) }).parse(markdown);
    return { name, title, html };
  });
  return `export default ${JSON.stringify(await Promise.all(pages))}`;
}

const asText = async (text: Promise<string>): Promise<string> => `export default ${JSON.stringify(await text)}`;

/** The modules of `page/modules.d.ts`. */
const MODULES: Record<string, () => Promise<string>> = {
  "text:worker": () => asText(bundle("page/worker.ts")),
  "text:game": () => asText(bundle("page/exported.ts")),
  "text:starter": () => asText(read("page/starter.puz")),
  docs: manual,
  // A plain script, so that `cargo` alone can build it into the page of `explore`.
  "board-view": async () => `${await read("../../render/page/board.js")}\nexport { BoardView, svgElement };`,
};

const supplied: Plugin = {
  name: "supplied",
  setup(build): void {
    build.onResolve({ filter: /^[^.]/ }, ({ path }) => (path in MODULES ? { path, namespace: "supplied" } : null));
    build.onLoad({ filter: /./, namespace: "supplied" }, async ({ path }) => ({ contents: await MODULES[path]?.() }));
  },
};

async function bundle(entry: string): Promise<string> {
  const { outputFiles } = await build({
    entryPoints: [pathOf(entry)],
    bundle: true,
    minify: true,
    write: false,
    target: ["chrome123", "firefox123", "safari17.6"],
    plugins: [supplied],
  });
  // Inside a script element, `<!--` would change how the rest is read.
  return outputFiles.map((file) => file.text.replaceAll("<!--", "\\x3c!--")).join("");
}

const [library, page] = process.argv.slice(2);
if (!library || !page) throw new Error("usage: tsx bundle.ts LIBRARY.wasm PAGE.html");
const packed = gzipSync(await readFile(library), { level: 9 }).toString("base64");
const style = `<style id="style">${await bundle("page/style/all.css")}</style>`;
const scripts = `<script id="library" type="text/plain">${packed}</script><script>${await bundle("page/main.ts")}</script>`;
const html = (await read("page/page.html"))
  .replace("<!-- style -->", () => style)
  .replace("<!-- scripts -->", () => scripts);
await writeFile(page, html);
console.log(`${page}: ${(Buffer.byteLength(html) / 2 ** 20).toFixed(2)} MiB`);
