// The pane with the manual, which `bundle.ts` has turned into HTML.

import pages from "docs";
import { box, button, element, fill } from "./dom.ts";
import type { Pane } from "./game.ts";
import type { Work } from "./protocol.ts";

export class DocsPane implements Pane {
  private readonly contents = box("contents");
  private readonly article = element("article", { tabIndex: 0 });
  readonly element = element("section", { className: "pane docs" }, this.contents, this.article);
  /** The browser forgets it while another pane is shown. */
  private scrolled = 0;

  constructor(private readonly onTry: (work: Work) => void) {
    fill(this.contents, ...pages.map(({ name, title }) => button(title, () => this.open(name), { name })));
    this.article.onscroll = (): void => {
      if (this.article.offsetParent) this.scrolled = this.article.scrollTop;
    };
    // The address's fragment is for shared links.
    this.article.onclick = (event): void => {
      const [page, anchor] = (event.target as Element).closest("a")?.dataset.to?.split("#") ?? [];
      if (page === undefined) return;
      event.preventDefault();
      this.open(page, anchor);
    };
  }

  open(name: string, anchor = ""): void {
    this.article.innerHTML = pages.find((page) => page.name === name)?.html ?? "";
    for (const tab of this.contents.querySelectorAll("button")) tab.ariaPressed = String(tab.name === name);
    for (const example of this.article.querySelectorAll<HTMLElement>("pre[data-work]")) {
      const work: Work = JSON.parse(example.dataset.work ?? "");
      example.before(button("Try it", () => this.onTry(work), { className: "try" }));
    }
    this.article.scrollTop = 0;
    this.article.querySelector(`[data-anchor="${CSS.escape(anchor)}"]`)?.scrollIntoView();
  }

  refresh(): void {
    if (this.article.childElementCount === 0) this.open("playground");
    else this.article.scrollTop = this.scrolled;
  }

  leave(): void {}

  focus(): void {
    this.article.focus();
  }
}
