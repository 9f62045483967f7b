// The pane with the findings and the state graph: the very page that `puz explore --html` writes.

import { box, element, fill, notice, reasonOf } from "./dom.ts";
import { type Search, Stopped } from "./engine.ts";
import type { Game, Pane } from "./game.ts";

const SECONDS = 30;

export class GraphPane implements Pane {
  readonly element = element("section", { className: "pane graph", tabIndex: -1 });
  private search: Search<string> | null = null;

  constructor(private readonly game: Game) {}

  async refresh(): Promise<void> {
    this.leave();
    const status = element("p", { role: "status" }, "Visiting every state…");
    fill(this.element, box("waiting", status));
    const task = { level: this.game.level, moves: [], seconds: SECONDS };
    this.search = this.game.engine.search("explore", task, ({ states }) => {
      status.textContent = `Visiting every state… ${states.toLocaleString("en")}`;
    });
    try {
      const frame = element("iframe", { title: "The state graph and its findings" });
      frame.sandbox.add("allow-scripts");
      // The title is above the frame already.
      frame.srcdoc = `${await this.search.result}<style>h1 { display: none }</style>`;
      frame.onload = (): void => {
        if (document.activeElement === this.element) frame.focus();
      };
      fill(this.element, frame);
    } catch (error) {
      if (!(error instanceof Stopped)) fill(status, notice(reasonOf(error)));
    }
  }

  leave(): void {
    this.search?.stop();
  }

  focus(): void {
    this.element.focus();
  }
}
