// Hexagons, links, fields, choices, cycles and scores, by keys and by pointer.

import assert from "node:assert/strict";
import { linkTo, type Visitor, visit } from "./visitor.ts";

/** The middle of the piece or floor that shows a glyph. */
async function middleOf(me: Visitor, glyph: string) {
  const point = await me.page.locator(".board > svg").evaluate((svg: SVGSVGElement, own) => {
    const sprite = [...svg.querySelectorAll("defs > g[id^=s]")].find(({ textContent }) => textContent === own);
    const [x, y] = svg.querySelector<SVGElement>(`use[href="#${sprite?.id}"]`)?.style.transform.match(/\d+/g) ?? [];
    return new DOMPoint(Number(x) + 20, Number(y) + 20).matrixTransform(svg.getScreenCTM() ?? undefined).toJSON();
  }, glyph);
  return [point.x, point.y] as const;
}

async function dragsOnto(me: Visitor, from: string, to: string) {
  await me.page.mouse.move(...(await middleOf(me, from)));
  await me.page.mouse.down();
  await me.page.mouse.move(...(await middleOf(me, to)));
  await me.page.mouse.up();
}

visit("hexagons are played by keys and by pointer, and painted", {}, async (me) => {
  await me.go();
  await me.writes('grid hex\npiece Bee "B"\nfloor Hive "h"\nmove fly: slide Bee\nlevel: " B .\\n. . h\\n . ."\n');
  await me.seesBoard(" B ./. . h/ . .");
  await me.page.locator(".board").focus();
  await me.presses("z x e");
  await me.seesBoard(" . ./. B h/ . .");
  await me.presses("e");
  await me.seesBoard(" . B/. . h/ . .");
  await dragsOnto(me, "B", "h");
  await me.seesBoard(" . ./. . B/ . .");

  await me.clicks("Paint");
  await me.clicks("Hive");
  await me.presses("ArrowRight Space");
  await me.seesBoard(" B h/. . h/ . .");
  await me.clicks("More rows");
  await me.seesBoard(" B h/. . h/ . ./. . ./ . .");
});

visit("links are drawn, a piece is dragged along one, and a new level has them too", {}, async (me) => {
  await me.go();
  const move = "move swap fixed: [a] [b] -> [b] [a] if linked(a, b) cost link(a, b)";
  await me.writes(`piece Token "a".."d"\n${move}\nlevel: "abcd" links 1-2, 1-3, 1->4 = 5\n`);
  await me.seesBoard("abcd");
  assert.equal(await me.page.locator(".board .link").count(), 3);
  await dragsOnto(me, "b", "c");
  await me.sees("That piece cannot go there");
  await dragsOnto(me, "a", "d");
  await me.seesBoard("dbca");
  await me.sees("1 move, cost 5");

  await me.clicks("Paint");
  await me.clicks("New level");
  await me.isAt("Level 2");
  await me.sees(/links 1-2, 1-3, 1->4 = 5[^$]*links 1-2, 1-3, 1->4 = 5/, ".sheet");
});

visit("a choice is picked, a field is shown, and the best score wins", {}, async (me) => {
  const move = "move load fixed: choose n in 1..3 then [c:Cart] -> [c{coal = n}]";
  const rules = `piece Cart "C"\nfield coal 0..3 of Cart\n${move}\nmaximize sum(coal(c) for [c:Cart])`;
  await me.go(linkTo(`${rules}\nlevel: "C.C"`));
  await me.sees("Optimal: score 6");
  await me.drags([1, 1]);
  await me.page.locator(".question").getByRole("button", { name: /n = 3/ }).click();
  await me.sees("1 move, score 3");
  assert.equal(await me.page.locator(".board defs").getByText("coal 3").count(), 1);
  await me.followsHints();
  await me.sees("Perfect!");
  await me.seesLevels("Level 1 ✓");
});

visit("a ring is turned by dragging any of its pieces", {}, async (me) => {
  await me.go(linkTo('piece Ball "a" "b"\nmove ring: cycle (1 2 4 3)\nlevel: "aa\\nab"'));
  await me.seesBoard("aa/ab");
  await me.drags([1, 2], [2, 2]);
  await me.seesBoard("aa/ba");
});
