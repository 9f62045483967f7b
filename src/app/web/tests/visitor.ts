// A person at a browser: Chromium, on the page that `build.sh` wrote.

import assert from "node:assert/strict";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { deflateSync } from "node:zlib";
import { type BrowserContextOptions, chromium, type Page } from "playwright-core";

export const inProject = (path: string) => fileURLToPath(new URL(`../../../../${path}`, import.meta.url));
export const PLAYGROUND = pathToFileURL(inProject("target/playground.html")).href;
export const linkTo = (spec: string) =>
  `${PLAYGROUND}#puz1.${deflateSync(JSON.stringify({ spec, levels: null })).toString("base64url")}`;
export const PHONE = { viewport: { width: 320, height: 640 }, isMobile: true, hasTouch: true };
export const scratch = mkdtempSync(join(tmpdir(), "puz-"));

const folders = (process.env.PATH ?? "").split(delimiter);
const candidates = folders.flatMap((folder) => ["chromium", "chromium-browser"].map((name) => join(folder, name)));
const executablePath = process.env.CHROMIUM ?? candidates.find(existsSync);
assert(executablePath, "These tests need `chromium` on PATH, or its path in CHROMIUM.");
const browser = await chromium.launch({ executablePath });

after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

type Point = { x: number; y: number };

export class Visitor {
  constructor(readonly page: Page) {}

  /** From another page, as when a link is followed. */
  async go(address = PLAYGROUND) {
    await this.page.goto("about:blank");
    await this.page.goto(address);
  }

  async sees(text: string | RegExp, within = "body") {
    await this.page.locator(within).getByText(text).filter({ visible: true }).first().waitFor();
  }

  async clicks(name: string | RegExp) {
    await this.page.getByRole("button", { name, exact: true }).last().click();
  }

  async presses(keys: string) {
    for (const key of keys.split(" ")) await this.page.keyboard.press(key);
  }

  /** In place of the text in the editor. */
  async writes(text: string) {
    await this.page.locator(".cm-content").click();
    await this.presses("ControlOrMeta+a");
    await this.page.keyboard.insertText(text);
  }

  text() {
    return this.page.locator(".cm-content").innerText();
  }

  async seesBoard(rows: string) {
    await this.page.locator(`.board svg[aria-label="${rows.replaceAll("/", "\\a ")}"]`).waitFor();
  }

  /** The level that is chosen, as the list has it. */
  async isAt(level: string) {
    await this.page.waitForFunction((own) => document.querySelector("select")?.selectedOptions[0]?.text === own, level);
  }

  async seesLevels(...levels: string[]) {
    const listed = (own: string) => [...document.querySelectorAll("option")].map(({ text }) => text).join() === own;
    await this.page.waitForFunction(listed, levels.join());
  }

  async picks(example: string) {
    await this.clicks("Examples");
    await this.clicks(new RegExp(`^${example}`));
    await this.sees(example, ".game-header");
  }

  /** Hints until the level is won. */
  async followsHints() {
    const hint = this.page.locator(".play .tools button").last();
    for (let asked = 0; !(await this.page.locator(".victory").isVisible()); asked++) {
      assert(asked < 400, "The hints go round in a circle.");
      const said = await this.page.locator(".play").textContent();
      await hint.click();
      await this.page.waitForFunction((old) => {
        const now = document.querySelector(".play")?.textContent ?? "";
        return now !== old && !now.includes("Searching");
      }, said);
    }
  }

  async anotherTab() {
    return new Visitor(await this.page.context().newPage());
  }

  /** The middle of a cell, by row and column from 1. */
  cell(row: number, column: number): Promise<Point> {
    const inBoard = { x: column * 40 - 14, y: row * 40 - 14 };
    return this.page.locator(".board > svg").evaluate((svg: SVGSVGElement, { x, y }) => {
      return new DOMPoint(x, y).matrixTransform(svg.getScreenCTM() ?? undefined).toJSON();
    }, inBoard);
  }

  /** Over the cells in turn; over one cell, that is a click. */
  async drags(...cells: [number, number][]) {
    for (const [nth, [row, column]] of cells.entries()) {
      const { x, y } = await this.cell(row, column);
      await this.page.mouse.move(x, y);
      if (nth === 0) await this.page.mouse.down();
    }
    await this.page.mouse.up();
  }

  /** Each finger goes from one point to another. */
  async touches(...fingers: [Point, Point][]) {
    const session = await this.page.context().newCDPSession(this.page);
    for (let step = 0; step <= 6; step++) {
      const between = (from: number, to: number) => from + ((to - from) * step) / 6;
      const touchPoints = fingers.map(([from, to], id) => ({ id, x: between(from.x, to.x), y: between(from.y, to.y) }));
      await session.send("Input.dispatchTouchEvent", { type: step === 0 ? "touchStart" : "touchMove", touchPoints });
    }
    await session.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  }

  async opens(files: Record<string, string | Buffer>) {
    const [chooser] = await Promise.all([this.page.waitForEvent("filechooser"), this.clicks("Open")]);
    await chooser.setFiles(
      Object.entries(files).map(([name, text]) => ({ name, mimeType: "text/plain", buffer: Buffer.from(text) })),
    );
  }

  async downloads(button: string) {
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.clicks(button)]);
    const path = join(scratch, download.suggestedFilename());
    await download.saveAs(path);
    return { name: download.suggestedFilename(), address: pathToFileURL(path).href, text: readFileSync(path, "utf8") };
  }
}

/** A test in a fresh profile, which also fails on any error of the page and any use of the network. */
export function visit(name: string, options: BrowserContextOptions, body: (visitor: Visitor) => Promise<void>) {
  test(name, async () => {
    const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
    const faults: string[] = [];
    context.setDefaultTimeout(60_000);
    context.on("weberror", (fault) => faults.push(String(fault.error())));
    context.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    context.on("request", (request) => /^(file|blob|data):/.test(request.url()) || faults.push(request.url()));
    try {
      await body(new Visitor(await context.newPage()));
    } finally {
      await context.close();
      assert.deepEqual(faults, []);
    }
  });
}
