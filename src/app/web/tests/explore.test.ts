// The page that `puz explore --html` writes, from the binary that `cargo test` has built.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { inProject, PHONE, scratch, visit } from "./visitor.ts";

function explored(spec: string): string {
  const page = join(scratch, `${spec}.html`);
  execFileSync(process.env.PUZ ?? inProject("target/debug/puz"), ["explore", spec, "--level", "1", "--html", page]);
  return pathToFileURL(page).href;
}

visit("on a condensed graph, the way leads all the way to the goal", {}, async (me) => {
  await me.go(explored("sliding-tiles"));
  await me.sees("Condensed");
  await me.presses("2 End");
  await me.sees("Solved.", "#status");
});

visit("the goal is stated, and Space plays after a click on a button", {}, async (me) => {
  await me.go(explored("king"));
  await me.sees("Goal: King at (1, 1), marked by the dashed line");
  await me.clicks("Zoom in");
  await me.presses("Space");
  await me.sees("Pause");
});

visit("a target is shown, and a goal's mark is as wide on any board", {}, async (me) => {
  await me.go(explored("knights"));
  await me.sees("Target", "figure");
  await me.go(explored("king"));
  const effect = await me.page
    .locator("#goal path")
    .last()
    .evaluate((own) => getComputedStyle(own).vectorEffect);
  assert.equal(effect, "non-scaling-stroke");
});

visit("on a phone, the graph is pinched and scrolled past, and the board stays in sight", PHONE, async (me) => {
  await me.go(explored("king"));
  await me.sees("Pinch to zoom");
  assert.equal(await me.page.getByText("Keys:").isVisible(), false);
  await me.page.locator("#map").evaluate((own) => own.scrollIntoView({ block: "end" }));
  const map = await me.page.locator("#map").boundingBox();
  assert(map);
  const at = (x: number, y: number) => ({ x: map.x + x, y: map.y + y });
  const zoom = () => me.page.evaluate<number>("player.map.view.height / player.map.whole.height");
  await me.touches([at(140, 100), at(80, 100)], [at(160, 100), at(220, 100)]);
  assert((await zoom()) > 2);
  const scrolled = await me.page.evaluate<number>("scrollY");
  await me.touches([at(150, 180), at(150, 60)]);
  await me.page.waitForFunction(`scrollY > ${scrolled + 50}`);
  assert(((await me.page.locator("#view").boundingBox())?.y ?? -1) >= 0);
});
