// Where the playground starts: on a shared game if the address holds one, and otherwise on the user's own work.

import { showArcade } from "./arcade.ts";
import { box, button, byId, element, fill, ignoreStrayClicks, reasonOf, tell } from "./dom.ts";
import { Engine } from "./engine.ts";
import { fromFragment } from "./link.ts";
import { papersOf } from "./notebook.ts";
import type { Work } from "./protocol.ts";
import { Workshop } from "./workshop.ts";

const root = byId("root");

/** Returns false if the user keeps their own work in place of the shared one. */
async function showWorkshop(shared?: Work): Promise<boolean> {
  // So that a reload shows the user's edits, and not the link again.
  history.replaceState(null, "", location.href.split("#")[0]);
  const workshop = new Workshop(root, await Engine.start());
  return !shared || workshop.notebook.replace(papersOf(shared, "shared.puz"));
}

/** Only the visitor's own click lets a link into their work. */
async function showLink(fragment: string): Promise<void> {
  try {
    const work = await fromFragment(fragment);
    const edit = button("See the rules and make it your own", async () => {
      edit.disabled = true;
      if (!(await showWorkshop(work))) location.hash = fragment;
    });
    if (await showArcade(root, await Engine.start(), work, edit)) return;
    const own = button("Go to my own work", () => location.assign(location.href.split("#")[0] ?? ""));
    const why = element("p", {}, "Its rules have errors, or it has no level without one.");
    fill(root, box("waiting", element("h1", {}, "This puzzle cannot be played"), why, box("choices", edit, own)));
  } catch (error) {
    await showWorkshop();
    await tell("The link cannot be opened", reasonOf(error));
  }
}

ignoreStrayClicks();
addEventListener("hashchange", () => location.reload());
(location.hash ? showLink(location.hash.slice(1)) : showWorkshop()).catch((error) =>
  root.replaceChildren(`The playground cannot start in this browser. ${reasonOf(error)}`),
);
