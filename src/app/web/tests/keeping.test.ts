// Work and progress are never lost.

import assert from "node:assert/strict";
import { linkTo, type Visitor, visit } from "./visitor.ts";

const RULES = 'piece Frog "F"\npiece Wall "#"\nmove hop: slide Frog\ngoal Frog at (1, 3)\n';
const [ONE, TWO, NEW] = ['level "one": "F..\\n#.."\n', 'level "two": "...\\nF.."\n', 'level "new": "..#\\n.F."\n'];
const MINE = `puzzle "Mine"\n${RULES}${ONE}${TWO}`;

async function startOn(me: Visitor, spec = MINE) {
  await me.go();
  await me.writes(spec);
  await me.seesBoard("F../#..");
}

visit("a stroke is one step of its own, undone and redone in sight, also after a reload", {}, async (me) => {
  await startOn(me);
  await me.page.keyboard.type("// typed");
  await me.clicks("Paint");
  await me.clicks("Wall");
  await me.drags([2, 1], [2, 2], [2, 3]);
  await me.seesBoard("F../###");
  await me.clicks("Next level");
  await me.seesBoard(".../F..");
  await me.page.reload();
  await me.clicks("Paint");
  await me.clicks("Undo");
  await me.seesBoard("F../#..");
  await me.sees("// typed", ".cm-content");
  assert(await me.page.getByRole("button", { name: "Undo", exact: true }).isDisabled());
  await me.clicks("Redo");
  await me.seesBoard("F../###");

  await me.page.locator(".cm-content").click();
  await me.presses("ControlOrMeta+z ControlOrMeta+z");
  assert.doesNotMatch(await me.text(), /typed/);
  await me.presses("ControlOrMeta+Shift+Z");
  await me.sees("// typed", ".cm-content");
});

visit("whatever is replaced can be brought back, saved or not", { acceptDownloads: false }, async (me) => {
  await startOn(me);
  await me.clicks("Save");
  await me.picks("Klotski");
  await me.clicks("Bring it back");
  await me.sees("Mine", "h1");
  await me.picks("Klotski");
  await me.picks("Pancakes");
  await me.page.reload();
  await me.clicks("Earlier work");
  assert.deepEqual(await me.page.locator(".earlier b").allInnerTexts(), ["Mine"]);
  await me.clicks("Restore");
  await me.sees("Mine", "h1");
  await me.clicks("Undo the last edit");
  await me.sees("Pancakes", "h1");
});

visit("what could be redone outlives a click that ends the redoing", {}, async (me) => {
  await me.go();
  await me.writes(MINE);
  await me.clicks("Undo the last edit");
  await me.picks("Klotski");
  await me.clicks("Earlier work");
  await me.sees("Mine", "dialog");
});

visit("without room in the browser, replacing asks, and a double click does not answer", {}, async (me) => {
  await startOn(me);
  await me.page.evaluate("Storage.prototype.setItem = () => { throw new Error('full'); }; 0");
  await me.clicks("Examples");
  await me.page.getByRole("button", { name: /^Klotski/ }).click();
  const replace = await me.page.getByRole("button", { name: "Replace", exact: true }).boundingBox();
  assert(replace);
  await me.page.mouse.move(replace.x + 5, replace.y + 5);
  await me.page.mouse.down({ clickCount: 2 });
  await me.page.mouse.up({ clickCount: 2 });
  await me.clicks("Cancel");
  await me.sees("Mine", "h1");
});

visit("a link enters the visitor's work only by their click, and once", {}, async (me) => {
  await startOn(me);
  await me.go(linkTo("piece"));
  await me.clicks("Go to my own work");
  await me.sees("Mine", "h1");

  await me.go(linkTo('puzzle "Theirs"\nuse "tilt"\nlevel: "TE"'));
  await me.page.getByRole("button", { name: /^See the rules/ }).dblclick();
  await me.sees('use "tilt"', ".cm-content");
  assert.equal(me.page.workers().length, 2, "one for the game, and one for the editor");
  await me.clicks("Undo the last edit");
  await me.sees("Mine", "h1");
});

visit("progress stays with its level through edits and reloads", {}, async (me) => {
  await startOn(me);
  await me.page.locator(".board").focus();
  await me.presses("d d");
  await me.clicks("Next level");
  await me.presses("d");
  await me.seesBoard(".../.F.");

  await me.writes(`puzzle "Mine"\n${RULES}${NEW}${ONE}${TWO}`);
  await me.seesLevels("1. new", "2. one ✓", "3. two");
  await me.isAt("3. two");
  await me.page.reload();
  await me.seesLevels("1. new", "2. one ✓", "3. two");
  await me.isAt("3. two");
  await me.seesBoard(".../.F.");

  await me.writes(`${RULES.replace("(1, 3)", "(2, 3)")}${ONE}`);
  await me.seesLevels("1. one");
  await me.writes('use "sokoban"\nlevel: "#@$ .#"\nlevel: "#@$.#"');
  await me.seesBoard("#@$ .#");
  await me.seesLevels("Level 1", "Level 2");
});

visit("two tabs share a game's progress, and so does its next edition", {}, async (me) => {
  const other = await me.anotherTab();
  for (const tab of [me, other]) {
    await tab.go(linkTo(MINE));
    await tab.seesBoard("F../#..");
  }
  await other.presses("n");
  await other.seesBoard(".../F..");
  await other.presses("w d d");
  await other.seesLevels("1. one", "2. two ✓");
  await me.presses("d");
  await me.seesBoard(".F./#..");

  await me.go(linkTo(`puzzle "Mine"\n${RULES}${NEW}${ONE}${TWO}`));
  await me.seesLevels("1. new", "2. one", "3. two ✓");
  await me.clicks("Previous level");
  await me.seesBoard(".F./#..");
});

// All as the first release wrote them.
const FIRST = {
  spec: 'use "sokoban"\nlevel: "#@$.#"\nlevel: "#@ $.#"\n',
  progress: '{"level":1,"moves":{"0":[],"1":["walk right at 1,2"]},"best":{"0":1}}',
  work: '{"work":{"spec":"puzzle \\"Old\\"\\nuse \\"sokoban\\"","levels":"#@$.#"},"names":{"spec":"old.puz","levels":"old.txt"},"unsaved":["spec"]}',
};

visit("the work, the progress and the exported games of the first release carry over", {}, async (me) => {
  await me.go(linkTo('use "tilt"\nlevel: "TE"'));
  await me.page.evaluate(({ progress, work }) => {
    localStorage.setItem("puz.1.progress.1681389043", progress);
    localStorage.setItem("puz.1.work", work);
  }, FIRST);
  await me.go(linkTo(FIRST.spec));
  await me.seesLevels("Level 1 ✓", "Level 2");
  await me.seesBoard("# @$.#");

  await me.go();
  await me.sees("Old", "h1");
  await me.seesBoard("#@$.#");
  const work = JSON.stringify({ spec: FIRST.spec, levels: null });
  await me.opens({
    "game.html": `<!doctype html>\n<div id="root"></div><script id="work" type="application/json">${work}</script>`,
  });
  await me.seesLevels("Level 1", "Level 2");
  await me.clicks("Earlier work");
  await me.sees("old.puz and old.txt");
});

visit("the key that progress is stored under does not change", {}, async (me) => {
  await me.go(linkTo(FIRST.spec));
  await me.seesBoard("#@$.#");
  await me.presses("d");
  await me.sees("Perfect!");
  assert((await me.page.evaluate(() => Object.keys(localStorage))).includes("puz.2.games.level.5bc18b2f1f002c22"));
});
