// Puts the playground into one file: `tsx bundle.ts LIBRARY.wasm PAGE.html`.

import { readFile, writeFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { build, type Plugin } from "esbuild";
import { Marked, type RendererObject } from "marked";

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

/** Links between the pages that are included stay links, and whole specs can be tried. */
function manualRenderer(page: string): RendererObject {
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
      const isRunnable = /^puz( file=\S+)?$/.test(lang) && /^level\b/m.test(text) && !/^use ".*\.puz"/m.test(text);
      return `<pre${isRunnable ? ' class="runnable"' : ""}>${escaped(text)}</pre>`;
    },
    image: (): string => "",
  };
}

async function manual(): Promise<string> {
  const pages = Object.entries(DOCS).map(async ([name, title]) => {
    const html = await new Marked({ renderer: manualRenderer(name) }).parse(await read(`../../../docs/${name}.md`));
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
    target: ["chrome123", "firefox120", "safari17.5"],
    plugins: [supplied],
  });
  // Inside a script element, `<!--` would change how the rest is read.
  return outputFiles.map((file) => file.text.replaceAll("<!--", "\\x3c!--")).join("");
}

const [library, page] = process.argv.slice(2);
if (!library || !page) throw new Error("usage: tsx bundle.ts LIBRARY.wasm PAGE.html");
const packed = gzipSync(await readFile(library)).toString("base64");
const style = `<style id="style">${await bundle("page/style/all.css")}</style>`;
const scripts = `<script id="library" type="text/plain">${packed}</script><script>${await bundle("page/main.ts")}</script>`;
const html = (await read("page/page.html"))
  .replace("<!-- style -->", () => style)
  .replace("<!-- scripts -->", () => scripts);
await writeFile(page, html);
console.log(`${page}: ${(Buffer.byteLength(html) / 2 ** 20).toFixed(2)} MiB`);
