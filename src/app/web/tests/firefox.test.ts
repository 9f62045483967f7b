// The main path in Firefox. Playwright drives only a build of its own, so Puppeteer drives the stock one.

import assert from "node:assert/strict";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import puppeteer, { type KeyInput } from "puppeteer-core";

const PLAYGROUND = new URL("../../../../target/playground.html", import.meta.url).href;
const folders = (process.env.PATH ?? "").split(delimiter);
const candidates = folders.flatMap((folder) => ["firefox-esr", "firefox"].map((name) => join(folder, name)));

test("in Firefox: playing, writing, painting, solving, the graph, a link and an exported game", async (context) => {
  const executablePath = process.env.FIREFOX ?? candidates.find(existsSync);
  assert(executablePath, "This test needs `firefox` on PATH, or its path in FIREFOX.");
  const downloads = mkdtempSync(join(tmpdir(), "puz-"));
  const extraPrefsFirefox = { "browser.download.folderList": 2, "browser.download.dir": downloads };
  const browser = await puppeteer.launch({ browser: "firefox", executablePath, extraPrefsFirefox });
  context.after(async () => {
    await browser.close();
    rmSync(downloads, { recursive: true });
  });
  const page = await browser.newPage();
  const faults: unknown[] = [];
  page.on("pageerror", (fault) => faults.push(fault));
  page.setDefaultTimeout(60_000);
  await page.setViewport({ width: 1280, height: 800 });

  const sees = (text: string) =>
    page.waitForFunction((own) => document.querySelector("#root")?.textContent.includes(own), {}, text);
  const seesBoard = (rows: string) => page.waitForSelector(`.board svg[aria-label="${rows.replaceAll("/", "\\a ")}"]`);
  const clicks = (name: string) =>
    page.locator(`::-p-xpath(//button[normalize-space(.)="${name}" or @aria-label="${name}"])`).click();
  const presses = async (keys: string) => {
    for (const key of keys.split(" ")) await page.keyboard.press(key as KeyInput);
  };
  const drags = async (...cells: [number, number][]) => {
    for (const [nth, [row, column]] of cells.entries()) {
      const [x = 0, y = 0] = await page.$eval(
        ".board > svg",
        (svg, inBoard) => {
          const { x, y } = new DOMPoint(...inBoard).matrixTransform(svg.getScreenCTM() ?? undefined);
          return [x, y];
        },
        [column * 40 - 14, row * 40 - 14],
      );
      await page.mouse.move(Math.round(x), Math.round(y));
      if (nth === 0) await page.mouse.down();
    }
    await page.mouse.up();
  };

  await page.goto(PLAYGROUND);
  await seesBoard("@...#/.$#../....x");
  await drags([1, 1], [1, 2]);
  await seesBoard(".@..#/.$#../....x");
  await presses("ArrowDown ArrowLeft ArrowDown ArrowRight ArrowRight ArrowRight");
  await sees("Perfect!");

  await page.click(".cm-line");
  await presses("End ArrowLeft");
  await page.keyboard.type(" too");
  await page.waitForSelector("h1::-p-text(Crates too)");
  await clicks("Paint");
  await clicks("Wall");
  await drags([1, 4], [2, 4]);
  await seesBoard("@..##/.$##./....x");
  await page.reload();
  await clicks("Paint");
  await clicks("Undo");
  await seesBoard("@...#/.$#../....x");
  await clicks("Solve");
  await sees("Solved in 7 moves, the fewest possible");
  await clicks("Graph");
  await page.waitForSelector("iframe[srcdoc*='is unique']");

  await clicks("Share");
  const link = await (await page.waitForSelector("dialog input"))?.evaluate((field) => field.value);
  await clicks("Export game");
  const game = join(downloads, "crates-too.html");
  const isWhole = () => existsSync(game) && readFileSync(game, "utf8").endsWith("</html>");
  for (let waited = 0; !isWhole(); waited++) {
    assert(waited < 600, "The game is not downloaded.");
    await pause(100);
  }
  for (const address of [link ?? "", pathToFileURL(game).href]) {
    await page.goto("about:blank");
    await page.goto(address);
    await sees("Crates too");
    await seesBoard("@...#/.$#../....x");
    await clicks("Hint");
    await sees("It can still be won");
  }
  assert.deepEqual(faults, []);
});
