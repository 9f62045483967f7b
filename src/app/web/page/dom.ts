// Building the page. Children that are strings become text, never markup.

export type Child = Node | string | null | false;

export function byId(id: string): HTMLElement {
  const found = document.getElementById(id);
  if (!found) throw new Error(`The page has no #${id}.`);
  return found;
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  return children.length > 0 ? fill(made, ...children) : made;
}

export function fill<Parent extends Element>(parent: Parent, ...children: Child[]): Parent {
  parent.replaceChildren(...children.filter((child) => child !== null && child !== false));
  return parent;
}

export function box(className: string, ...children: Child[]): HTMLDivElement {
  return element("div", { className }, ...children);
}

export function button(
  label: Child | Child[],
  onclick: () => void,
  properties: Partial<HTMLButtonElement> = {},
): HTMLButtonElement {
  return element("button", { type: "button", onclick, ...properties }, ...[label].flat());
}

/** For SVG that the library drew, in which it has escaped every text of the user's. */
export function picture(svg: string): HTMLElement {
  return element("span", { className: "picture", innerHTML: svg, ariaHidden: "true" });
}

const ICONS = {
  undo: "M9 14 4 9l5-5M4 9h10a6 6 0 0 1 0 12h-3",
  redo: "m15 14 5-5-5-5M20 9H10a6 6 0 0 0 0 12h3",
  restart: "M4 12a8 8 0 1 0 2.5-5.8L4 8.5M4 4v4.5h4.5",
  hint: "M9 18h6M10 21h4M9 15c0-2-3-3-3-6a6 6 0 0 1 12 0c0 3-3 4-3 6",
  back: "m14 6-6 6 6 6",
  forward: "m10 6 6 6-6 6",
};

export function icon(name: keyof typeof ICONS): HTMLElement {
  const svg = `<svg viewBox="0 0 24 24"><path d="${ICONS[name]}"/></svg>`;
  return element("span", { className: "icon", innerHTML: svg, ariaHidden: "true" });
}

/** Text in which backticks mark code. */
export function withCode(text: string): Child[] {
  return text.split("`").map((part, nth) => (nth % 2 === 1 ? element("code", {}, part) : part));
}

export function reasonOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A message of one line as a sentence, and a compiler's report as it is laid out. */
export function notice(text: string): HTMLElement {
  return text.trim().includes("\n")
    ? element("pre", { className: "report" }, text)
    : element("span", {}, ...withCode(text));
}

/** Resolves to the choice that was pressed, or to `null` for Escape. The last choice has the focus. */
export function dialog<Choice extends string>(title: string, body: Child[], choices: Choice[]): Promise<Choice | null> {
  const buttons = choices.map((choice) =>
    button(choice, () => frame.close(choice), { autofocus: choice === choices.at(-1) }),
  );
  const frame: HTMLDialogElement = element(
    "dialog",
    { ariaLabel: title },
    element("h2", {}, title),
    box("dialog-body", ...body),
    box("choices", ...buttons),
  );
  document.body.append(frame);
  frame.showModal();
  return new Promise((resolve) => {
    frame.onclose = (): void => {
      frame.remove();
      resolve(choices.find((choice) => choice === frame.returnValue) ?? null);
    };
  });
}

export async function tell(title: string, text: string): Promise<void> {
  await dialog(title, [element("p", {}, notice(text))], ["OK"]);
}

/** A note that goes away by itself, and stops nothing. */
export function toast(...children: Child[]): void {
  const SHOWN_MS = 9000;
  document.querySelector(".toast")?.remove();
  const note = element("div", { className: "toast", role: "status", onclick: () => note.remove() }, ...children);
  document.body.append(note);
  setTimeout(() => note.remove(), SHOWN_MS);
}

/** The second click of a double click must not press a button that the first has brought under the pointer. */
export function ignoreStrayClicks(): void {
  let pressed: Element | null = null;
  const guard = (event: MouseEvent): void => {
    const own = (event.target as Element).closest("button");
    if (event.detail <= 1) pressed = own;
    // Moves are listed anew after each, and may be made in quick succession.
    else if (own && own !== pressed && !(own.name && own.name === pressed?.getAttribute("name")))
      event.stopPropagation();
  };
  addEventListener("click", guard, { capture: true });
}

export function download(name: string, type: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Runs tasks one after another, so that each sees what the last has done. */
export class Queue {
  private last: Promise<void> = Promise.resolve();

  constructor(private readonly onError: (error: unknown) => void) {}

  add(task: () => Promise<void>): Promise<void> {
    this.last = this.last.then(task).catch(this.onError);
    return this.last;
  }
}
