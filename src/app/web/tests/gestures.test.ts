// A gesture moves what was touched, once; and hints win.

import assert from "node:assert/strict";
import { linkTo, PHONE, type Visitor, visit } from "./visitor.ts";

async function play(me: Visitor, rules: string, rows: string) {
  await me.go(linkTo(`use "${rules}"\nlevel: "${rows.replaceAll("/", "\\n")}"`));
  await me.seesBoard(rows);
}

visit("a blocked piece stays, and shows it", {}, async (me) => {
  await play(me, "rush-hour", "AAB./..B./CC..");
  await me.drags([1, 1], [1, 2]);
  await me.sees("That piece cannot go there");
  await me.page.locator(".marks .blocked").nth(1).waitFor();
  await me.seesBoard("AAB./..B./CC..");
});

visit("a drag is settled when it is let go", {}, async (me) => {
  await play(me, "hanoi", "321/.../...");
  await me.drags([1, 3], [2, 1], [3, 1], [1, 3]);
  await me.drags([1, 3], [2, 1], [3, 3]);
  await me.seesBoard("32./.../1..");
  await me.sees(/^1 move$/);
});

visit("pieces go where a hand expects", {}, async (me) => {
  await play(me, "pancakes", "3142");
  await me.drags([1, 3], [1, 2]);
  await me.seesBoard("2413");
  await play(me, "loopover", "213/456");
  await me.drags([1, 2], [1, 3]);
  await me.seesBoard("321/456");
  await play(me, "bloxorz", "oLLo/oooT");
  await me.drags([1, 3], [1, 2]);
  await me.seesBoard("Sooo/oooT");
});

visit("the board holds still, with the list open and while the header changes", {}, async (me) => {
  await me.go();
  await me.picks("Klotski");
  await me.page.getByText(/^Moves from here/).click();
  const place = () => me.page.locator(".board > svg").boundingBox();
  const before = await place();
  await me.drags([4, 2], [5, 2], [5, 3]);
  await me.seesBoard("AXXB/AXXB/CEED/C.GD/H.FI");
  await me.sees(/^1 move$/);
  await me.sees("Optimal: 81 moves");
  assert.deepEqual(await place(), before);

  await me.clicks("Paint");
  await me.clicks("Empty");
  const painted = await place();
  await me.drags([1, 2]);
  await me.sees("Not playable yet");
  assert.deepEqual(await place(), painted);
});

visit("the second half of a double click on an example makes no move", {}, async (me) => {
  await me.go();
  await me.picks("Lights Out");
  await me.seesBoard("111/111/111");
  const { x, y } = await me.cell(1, 1);
  await me.page.mouse.move(x, y);
  await me.page.mouse.down({ clickCount: 2 });
  await me.page.mouse.up({ clickCount: 2 });
  await me.drags([3, 3]);
  await me.seesBoard("111/110/100");
});

visit("a pinch paints nothing, and a tap does", PHONE, async (me) => {
  await me.go();
  await me.clicks("Paint");
  await me.clicks("Wall");
  const [left, right, corner] = [await me.cell(3, 2), await me.cell(3, 3), await me.cell(1, 2)];
  await me.touches([left, { ...left, x: left.x + 9 }], [right, { ...right, x: right.x - 9 }]);
  await me.page.touchscreen.tap(corner.x, corner.y);
  await me.seesBoard("@#..#/.$#../....x");
});

visit("Shift makes the second move that goes one way", {}, async (me) => {
  const moves = "move walk: slide H\nmove pull: [C H .] -> [. C H]";
  await me.go(linkTo(`piece H "@"\npiece C "$"\n${moves}\nlevel: "$@..."`));
  await me.sees("Hold Shift");
  await me.presses("Shift+ArrowRight ArrowRight");
  await me.seesBoard(".$.@.");
});

visit("hints win where a body has several cells, and whatever is selected", {}, async (me) => {
  await me.go();
  await me.picks("Interlock");
  await me.followsHints();
  await me.sees("Perfect!");

  await play(me, "rush-hour", "AAB../..B../...../...CC");
  for (const grade of ["Hint", "How soon?", "Which move?"]) await me.clicks(grade);
  await me.drags([4, 4]);
  await me.clicks("Play it");
  await me.page.getByRole("img", { name: /^AA\.\.\..*CC$/s }).waitFor();
});
