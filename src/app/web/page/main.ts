// Where the playground starts: on a shared game if the address holds one, and otherwise on the user's own work.

import { showArcade } from "./arcade.ts";
import { button, byId, reasonOf, tell } from "./dom.ts";
import { Engine } from "./engine.ts";
import { fromFragment } from "./link.ts";
import type { Work } from "./protocol.ts";
import { Workshop } from "./workshop.ts";

const root = byId("root");

/** Returns false if the user keeps their own work in place of the shared one. */
async function showWorkshop(shared?: Work): Promise<boolean> {
  // So that a reload shows the user's edits, and not the link again.
  history.replaceState(null, "", location.href.split("#")[0]);
  const workshop = new Workshop(root, await Engine.start());
  return !shared || workshop.shelf.replace(shared, "shared.puz");
}

async function showLink(fragment: string): Promise<void> {
  try {
    const work = await fromFragment(fragment);
    const edit = button("See the rules and make it your own", async () => {
      if (!(await showWorkshop(work))) location.hash = fragment;
    });
    if (!(await showArcade(root, await Engine.start(), work, edit))) await showWorkshop(work);
  } catch (error) {
    await showWorkshop();
    await tell("The link cannot be opened", reasonOf(error));
  }
}

addEventListener("hashchange", () => location.reload());
(location.hash ? showLink(location.hash.slice(1)) : showWorkshop()).catch((error) =>
  root.replaceChildren(`The playground cannot start in this browser. ${reasonOf(error)}`),
);
