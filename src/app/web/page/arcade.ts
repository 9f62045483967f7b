// A game by itself, as an exported file and a shared link show it.

import { box, type Child, element, fill } from "./dom.ts";
import type { Engine } from "./engine.ts";
import { Game } from "./game.ts";
import { PlayPane } from "./play.ts";
import { Progress } from "./progress.ts";
import type { Work } from "./protocol.ts";

/** Returns whether the work has anything to play. */
export async function showArcade(root: HTMLElement, engine: Engine, work: Work, footer: Child): Promise<boolean> {
  const { game: cover } = await engine.load(work);
  if (!cover?.levels.some((level) => level.isPlayable)) return false;
  const progress = new Progress("games");
  progress.inherit(work, cover.levels);
  const game = new Game(engine, progress);
  const pane = new PlayPane(game);
  game.onLevel = (): void => pane.refresh();
  game.onOptimum = (): void => pane.showVictory();
  game.onPointed = (): void => pane.focus();
  const main = element(
    "main",
    { className: "arcade" },
    box("card", game.header, pane.element),
    element("footer", {}, footer),
  );
  // There is nothing else here for the keys to do.
  addEventListener("click", () => main.isConnected && document.activeElement === document.body && pane.focus());
  document.title = cover.title ?? "A puzzle";
  fill(root, main);
  game.update(cover);
  pane.focus();
  return true;
}
