// Where an exported game starts.

import { showArcade } from "./arcade.ts";
import { byId, ignoreStrayClicks, reasonOf } from "./dom.ts";
import { Engine } from "./engine.ts";

const root = byId("root");
ignoreStrayClicks();
Engine.start()
  .then((engine) => showArcade(root, engine, JSON.parse(byId("work").textContent), "Made with puz"))
  .catch((error) => root.replaceChildren(`This game cannot start in this browser. ${reasonOf(error)}`));
