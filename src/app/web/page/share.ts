// Giving a puzzle away: as a link, or as a game in one file.

import gameScript from "text:game";
import { box, button, byId, type Child, dialog, download, element, reasonOf } from "./dom.ts";
import { toFragment } from "./link.ts";
import type { Cover, Work } from "./protocol.ts";
import { isWork } from "./storage.ts";

/** This page again, with the player in place of the playground. */
function gamePage(work: Work, title: string): string {
  const page = document.implementation.createHTMLDocument(title);
  const data = JSON.stringify(work).replaceAll("<", "\\u003c");
  const kept = (selector: string): Node[] =>
    [...document.querySelectorAll(selector)].map((node) => node.cloneNode(true));
  page.documentElement.lang = "en";
  page.head.prepend(...kept("meta, link, #style"));
  page.body.append(
    element("div", { id: "root" }),
    byId("library").cloneNode(true),
    element("script", { id: "work", type: "application/json" }, data),
  );
  // As text, since a script element that is built here might also run here.
  const html = page.documentElement.outerHTML;
  const end = html.lastIndexOf("</body>");
  return `<!doctype html>\n${html.slice(0, end)}<script>${gameScript}</script>${html.slice(end)}`;
}

/** The puzzle in an exported game. Parsing runs none of its scripts. */
export function workOfGame(html: string): Work {
  const data = new DOMParser().parseFromString(html, "text/html").querySelector("script#work")?.textContent;
  const work: unknown = JSON.parse(data ?? "null");
  if (!isWork(work)) throw new Error("This page is not a game that was exported from the playground.");
  return { spec: work.spec, levels: work.levels };
}

function linkRow(address: string): Child[] {
  const field = element("input", { readOnly: true, value: address, ariaLabel: "Link", onfocus: () => field.select() });
  const copy = button("Copy link", async () => {
    field.select();
    try {
      await navigator.clipboard.writeText(address);
      copy.textContent = "Copied";
    } catch {
      copy.textContent = "Now copy it";
    }
  });
  const reach =
    location.protocol === "file:"
      ? "This page is a file on your computer, so the link opens only here. To reach a friend, export the game, or put the page on a web host."
      : "The puzzle is inside the link. Nothing is uploaded.";
  return [box("row", field, copy), element("p", {}, reach)];
}

/** What stands in the way of a game, and what players would trip over. */
function flawsOf(cover: Cover | null): { obstacle: string | null; warning: string | null } {
  const MOST_NAMED = 8;
  if (!cover) return { obstacle: "Mend the errors in the rules first.", warning: null };
  const broken = cover.levels.flatMap(({ isPlayable }, index) => (isPlayable ? [] : [index + 1]));
  if (broken.length === cover.levels.length) return { obstacle: "There is no level to play yet.", warning: null };
  const named = broken.slice(0, MOST_NAMED).join(", ") + (broken.length > MOST_NAMED ? " and more" : "");
  const subject = broken.length === 1 ? `Level ${named} has an error` : `Levels ${named} have errors`;
  return { obstacle: null, warning: broken.length > 0 ? `${subject}, and cannot be played.` : null };
}

export async function share(work: Work, cover: Cover | null): Promise<void> {
  const title = cover?.title ?? "A puzzle";
  const stem =
    title
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu)
      ?.join("-") ?? "game";
  const { obstacle, warning } = flawsOf(cover);
  const flaw = obstacle ?? warning;
  const link = await toFragment(work).then(
    (fragment) => linkRow(`${location.href.split("#")[0]}#${fragment}`),
    (error) => [element("p", { className: "flaw" }, reasonOf(error))],
  );
  const save = (): void => download(`${stem}.html`, "text/html", gamePage(work, title));
  const body = [
    flaw && element("p", { className: "flaw", role: "alert" }, flaw),
    element("h3", {}, "As a link"),
    ...link,
    element("h3", {}, "As a game"),
    element("p", {}, "One file that plays your levels offline, on a phone too, and remembers the player's progress."),
    button(warning ? "Export it anyway" : "Export game", save, { className: "primary", disabled: obstacle !== null }),
  ];
  await dialog("Share", body, ["Close"]);
}
