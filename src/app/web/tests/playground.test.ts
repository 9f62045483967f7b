import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import { test } from "node:test";
import { inProject, linkTo, PHONE, PLAYGROUND, visit } from "./visitor.ts";

/** No estimate helps, and every state has to be kept. */
const ENDLESS = `counter a 0..999999999
counter b 0..999999999
counter c 0..999999999
move one: set a = a + 1
move two: set b = b + 1
move three: set c = c + 1
goal a * b == 999999937 + c * c * 999999999
level:`;

/** A solution is found at once, and the optimal one in hours. */
const HARD = `use "sliding-tiles"
level: "22 16 8 4 19\\n21 5 14 . 10\\n6 15 18 9 23\\n12 7 13 24 17\\n2 3 11 1 20"`;

test("the page is one file of at most 5 MiB", () => {
  assert(statSync(inProject("target/playground.html")).size <= 5 << 20);
});

visit("from the first screen to a game of one's own", {}, async (me) => {
  await me.go();
  await me.seesBoard("@...#/.$#../....x");
  await me.presses("ArrowRight ArrowDown ArrowLeft ArrowDown ArrowRight ArrowRight ArrowRight");
  await me.sees("Perfect!");

  await me.clicks("Paint");
  await me.clicks("Wall");
  await me.drags([1, 4], [2, 4]);
  await me.sees(".$##.", ".cm-content");
  await me.clicks("Hero");
  await me.drags([1, 2]);
  await me.seesBoard(".@.##/.$##./....x");
  await me.sees("Optimal: 6 moves");

  await me.clicks("Share");
  const link = await me.page.getByLabel("Link").inputValue();
  const game = await me.downloads("Export game");
  for (const address of [link, game.address]) {
    await me.go(address);
    await me.page.evaluate(() => localStorage.clear());
    await me.page.reload();
    await me.seesBoard(".@.##/.$##./....x");
    await me.presses("s a s d d d");
    await me.clicks("Next level");
    await me.presses("w");
    await me.sees(/^1 move$/);
    await me.page.reload();
    await me.seesBoard("..#.../@$..x./.$#.x./......");
    await me.seesLevels("1. round the corner ✓", "2. a pair", "3. the yard");
  }

  await me.page.setViewportSize({ width: 844, height: 390 });
  const hint = await me.page.getByRole("button", { name: "Hint" }).boundingBox();
  assert(hint && hint.y + hint.height <= 390);

  await me.go();
  await me.opens({ [game.name]: game.text });
  await me.seesBoard(".@.##/.$##./....x");
});

visit("Enter after a whole word begins a line, and the manual keeps its place", {}, async (me) => {
  await me.go();
  await me.writes('piece Frog "F"\nmove hop: slide ');
  await me.page.keyboard.type("Fro");
  await me.page.getByRole("option", { name: /Frog/ }).waitFor();
  await me.presses("g");
  await me.page.getByRole("option").first().waitFor({ state: "detached" });
  await me.presses("Enter");
  assert.equal(await me.page.locator(".cm-line").count(), 3);

  await me.clicks("Docs");
  await me.clicks("Tutorial");
  const example = me.page.getByRole("button", { name: "Try it" }).nth(2);
  await example.hover();
  const scrolled = () => me.page.locator("article").evaluate((article) => article.scrollTop);
  const before = await scrolled();
  await example.click();
  await me.clicks("Docs");
  assert(before > 0);
  assert.equal(await scrolled(), before);
});

visit("a quick stroke leaves no hole, and undoing it leaves the typing", {}, async (me) => {
  await me.go();
  await me.writes('piece Frog "F"\nvoid "#"\nmove hop: slide Frog\nlevel: "F...\\n...."\n');
  await me.seesBoard("F.../....");
  await me.clicks("Paint");
  await me.clicks("Void");
  await me.drags([2, 1], [2, 4]);
  await me.seesBoard("F.../####");
  await me.clicks("More rows");
  await me.seesBoard("F.../..../####");
  await me.presses("z ControlOrMeta+z z");
  await me.seesBoard("F.../....");
  await me.sees("move hop", ".cm-content");
});

visit("the editor finds, mends, completes and explains", {}, async (me) => {
  await me.go();
  await me.writes('// 🐸\npiece Frog "F"\nmove hop: slide Forg\ngoal Frog at (1, 3)\nlevel: "F.."\n');
  await me.sees("did you mean", ".problems");
  await me.sees("The rules have errors");
  assert.equal(await me.page.locator(".cm-lintRange-error").innerText(), "Forg");
  await me.clicks("Explain");
  await me.sees("unknown-name", "article");
  await me.clicks(/^Replace/);
  await me.sees("No problems");
  await me.presses("ControlOrMeta+End");
  await me.page.keyboard.type("never no(Fr");
  await me.page.getByRole("option", { name: /Frog/ }).click();
  await me.page.keyboard.type(")");
  await me.sees("No problems");
  await me.page.locator(".role-keyword", { hasText: "never" }).hover();
  await me.sees("is not legal", ".cm-tooltip");
  await me.clicks("Tutorial");
  await me.page.getByRole("button", { name: "Try it" }).first().click();
  await me.sees("Penguin", ".game-header");
});

visit("files are opened and saved", {}, async (me) => {
  await me.go();
  await me.writes('puzzle "Mine"\nuse "sokoban"\n');
  await me.page.reload();
  await me.sees("Mine", "h1");

  await me.opens({ "pack.txt": Buffer.from("\ufeff; één\r\n#@$.#\r\n\r\n#@!.#\r\n", "utf16le") });
  await me.seesBoard("#@$.#");
  await me.sees("Levels, line 4");
  assert.match(await me.page.getByLabel("Level", { exact: true }).innerText(), /één/);
  assert.equal((await me.downloads("Save")).text, 'puzzle "Mine"\nuse "sokoban"\n');
  await me.opens({ "other.puz": 'puzzle "Other"\nuse "jugs"\nlevel:' });
  await me.sees("Other", "h1");

  await me.opens({ "broken.puz": "piece" });
  await me.sees("The rules have errors");
  assert.equal(await me.page.locator(".side").getByText("Other").isVisible(), false);
  assert.equal(await me.page.locator(".board").isVisible(), false);

  const game = (spec: string) => `<script id="work">${JSON.stringify({ spec, levels: null })}</script>`;
  await me.opens({ "game.html": game(" ".repeat(5 << 20)) });
  await me.sees("larger than 4 MiB", "dialog");
});

visit("a pack that the open rules cannot read is offered those that can", {}, async (me) => {
  await me.go();
  await me.opens({ "pack.txt": "; 1\n#####\n#@$.#\n#####\n\n; 2\n ####\n##  #\n#@*$.#\n######\n" });
  await me.clicks("Open as Sokoban");
  await me.seesBoard("#####/#@$.#/#####");
  await me.sees("No problems");
});

visit("the tutorial is done in the page, and `expect` is checked", {}, async (me) => {
  await me.go();
  await me.clicks("Docs");
  await me.clicks("Tutorial");
  assert.doesNotMatch(await me.page.locator("article").innerText(), /on your path|\$ puz|puz test/);
  const tries = me.page.getByRole("button", { name: "Try it" });
  await tries.nth(-2).click();
  await me.sees("3 expectations met");
  await me.clicks("Docs");
  await tries.last().click();
  await me.seesBoard("P..f#");

  await me.clicks("Close the level file");
  await me.writes('use "sokoban"\nlevel: "#@$ .#" expect 3\n');
  await me.sees("level 1 is not as expected", ".problems");
  await me.sees("found cost 2", ".problems");
});

visit("a new level keeps its counters, and a broken one is named before it is exported", {}, async (me) => {
  await me.go();
  const rules = 'piece P "@"\ncounter fuel 0..9\nmove go: slide P then set fuel = fuel - 1\ngoal P at (1, 3)\n';
  await me.writes(`${rules}level: "@.." with fuel = 4\nlevel: "@!."\n`);
  await me.seesBoard("@../fuel = 4");
  await me.clicks("Paint");
  await me.clicks("New level");
  await me.isAt("Level 3");
  await me.clicks("Play");
  await me.seesBoard("@../fuel = 4");
  await me.clicks("Share");
  await me.sees("Level 2 has an error", "dialog");
});

visit("examples open on a level that can be played, with a legend", {}, async (me) => {
  await me.go();
  for (const example of ["Netslide", "Top-Spin", "Vexed", "Lasers"]) {
    await me.picks(example);
    await me.sees(/^Optimal:\s[1-9]/);
  }
  assert.equal(await me.page.locator(".board .trail").count(), 1);
  await me.picks("Snakes");
  for (const [name, glyph] of [
    ["Exit", "E"],
    ["Water", "~"],
  ]) {
    assert.equal(await me.page.locator(".legend li", { hasText: name }).locator("text").textContent(), glyph);
  }
});

visit("pieces are dragged and clicked, and hints come by degrees", {}, async (me) => {
  await me.go(linkTo('use "rush-hour"\nlevel: "AA.B.\\n...B.\\n....."'));
  await me.seesBoard("AA.B./...B./.....");
  await me.clicks("Hint");
  await me.sees("It can still be won");
  await me.clicks("How soon?");
  await me.sees("At best, 2 moves to go");
  await me.clicks("Which move?");
  await me.clicks("Play it");
  await me.seesBoard("AA.../...B./...B.");
  await me.drags([1, 1], [1, 2], [1, 3], [1, 4]);
  await me.sees("2 moves. Nobody can do better.");
  await me.clicks("Restart");
  await me.clicks("Redo");
  await me.seesBoard("AA.../...B./...B.");
  await me.drags([1, 1]);
  await me.drags([1, 4]);
  await me.seesBoard("..AA./...B./...B.");
});

visit("the keyboard alone plays, paints and solves", {}, async (me) => {
  await me.go();
  await me.seesBoard("@...#/.$#../....x");
  const tabTo = async (name: string) => {
    for (let presses = 0; (await me.page.locator(":focus").textContent()) !== name; presses++) {
      assert(presses < 30, `Tab does not reach ${name}`);
      await me.presses("Shift+Tab");
    }
    await me.presses("Enter");
  };
  await tabTo("Paint");
  await me.sees("Crate on Mark");
  await me.presses(". . ArrowRight Shift+ArrowRight");
  await me.seesBoard("@##.#/.$#../....x");
  await me.sees("Unsolvable");
  await me.presses("z");
  await me.seesBoard("@...#/.$#../....x");
  await tabTo("Solve");
  await me.sees("Solved in 7 moves, the fewest possible");
  await me.presses("End ArrowLeft");
  await me.sees("6 of 7: push right at 3,2");
  await me.presses("Space");
  await me.seesBoard("....#/..#../...@X");
  await tabTo("Graph");
  await me.page.frameLocator("iframe").getByText("The optimal solution (7 moves) is unique.").waitFor();
});

visit("a long search shows its bounds, blocks nothing, and stops", {}, async (me) => {
  await me.go();
  await me.writes(ENDLESS);
  await me.sees("Untitled", "h1");
  await me.clicks("Solve");
  await me.sees(/at least [1-9].* states/, ".verdict");
  await me.page.locator(".role-keyword", { hasText: "goal" }).hover();
  await me.sees("solved when", ".cm-tooltip");
  await me.clicks("Stop");
  await me.sees("Stopped");

  await me.page.evaluate("Object.defineProperty(navigator, 'deviceMemory', { value: 0.03 })");
  await me.clicks("Solve");
  await me.sees("Memory ran out");
});

visit("a hard level gets bounds, hints that admit their doubt, and the best so far", {}, async (me) => {
  await me.go(linkTo(HARD));
  await me.sees("0 moves");
  await me.presses("h h");
  await me.sees(/The shortest way takes between \d+ and/);
  await me.presses("h");
  await me.sees("may not be the shortest way");
  await me.clicks("Play it");
  await me.sees(/^1 move$/);

  await me.clicks(/^See the rules/);
  await me.clicks("Solve");
  await me.sees(/The optimal solution takes \d+ to/);
  await me.clicks("Stop");
  await me.sees("the best found so far");
  await me.sees(/^Optimal:\s\d+ to [\d,]+ moves$/);
  await me.presses("End");
  await me.page.getByRole("img", { name: /21 22 23 24 \.$/ }).waitFor();

  const best = async () => Number(/ to (\d+)/.exec(await me.page.locator(".par").innerText())?.[1]);
  const before = await best();
  await me.page.locator(".cm-content").click();
  await me.presses("ControlOrMeta+End Enter");
  await me.page.keyboard.type("// hard");
  await me.sees("No problems");
  await me.sees(/^Optimal:\s[1-9]\d+ to [\d,]+ moves$/);
  await me.sees("the best found so far");
  assert.equal(await me.page.locator(".verdict h2").innerText(), "Stopped");
  assert((await best()) <= before);
});

visit("a link that cannot be read says why", {}, async (me) => {
  const whole = linkTo('use "tilt"\nlevel: "TE"');
  const cases = [
    [whole.slice(0, -3), "cut off"],
    [whole.replace("#puz1", "#puz2"), "later version"],
    [linkTo(" ".repeat(2 << 20)), "too large"],
  ] as const;
  for (const [address, reason] of cases) {
    await me.go(address);
    await me.sees(reason, "dialog");
  }
  await me.clicks("OK");
  await me.opens({ "big.puz": `puzzle "Big"\nuse "tilt"\nlevel: "TE"\n// ${randomBytes(70_000).toString("hex")}` });
  await me.sees("Big", "h1");
  await me.clicks("Share");
  await me.sees("too large for a link");
});

visit("a link of the first version opens", {}, async (me) => {
  await me.go(`${PLAYGROUND}#puz1.eJyrViouSE1WslIqLU5ViFEqzs_OT0rMi1FS0lHKSS1LzSlWslJSdlDRU1aqBQAy1Q0N`);
  await me.seesBoard("#@$.#");
});

visit("whatever comes from a spec stays text", {}, async (me) => {
  const markup = "</script><img src=x onerror=alert(1)><!--";
  const rules = `grid words\npiece A "<img>"\nmove go: slide A\ngoal A at (1, 2)`;
  await me.go(linkTo(`puzzle "${markup}"\n// ${markup}\n${rules}\nlevel "${markup}": "<img> ."`));
  await me.clicks(/^See the rules/);
  for (const [tab, text] of [
    ["Paint", "A"],
    ["Solve", "fewest"],
    ["Play", markup],
  ] as const) {
    await me.clicks(tab);
    await me.sees(text, ".pane");
    assert.equal(await me.page.locator("img[src]").count(), 0);
  }
  await me.clicks("Share");
  await me.go((await me.downloads("Export game")).address);
  await me.seesBoard("<img> .");
  assert.deepEqual([await me.page.title(), await me.page.locator("img").count()], [markup, 0]);
});

visit("on a phone, swipes play and every view fits", { ...PHONE, colorScheme: "dark" }, async (me) => {
  const { width, height } = PHONE.viewport;
  await me.go();
  await me.sees("Swipe to move");
  await me.touches([await me.cell(3, 2), await me.cell(3, 4)]);
  await me.seesBoard(".@..#/.$#../....x");
  for (const [tab, control] of [
    ["Write", "Earlier work"],
    ["Paint", "Undo"],
    ["Solve", "Watch"],
    ["Docs", "Playground"],
    ["Play", "Hint"],
  ] as const) {
    await me.clicks(tab);
    const own = me.page.getByRole("button", { name: control, exact: true });
    const [box, tabs] = [await own.boundingBox(), await me.page.locator(".tabs").boundingBox()];
    assert(box && tabs && box.x + box.width <= width && box.y + box.height <= tabs.y, control);
    assert.equal(await me.page.evaluate("document.documentElement.scrollWidth"), width);
  }
  await me.clicks("Graph");
  const map = await me.page.frameLocator("iframe").locator("#map").boundingBox();
  assert(map && map.y < height - 180, `${map?.y}`);
});
