// A board on the screen: the library's drawings, marks on its cells, and which cell a pointer is on.

import { BoardView, type Spot, svgElement } from "board-view";
import { element } from "./dom.ts";
import type { Scene } from "./protocol.ts";

/** As in `sprites.rs`. */
const CELL = 40;
const RIM = 6;
/** A small board grows no further than this many pixels for each of its own. */
const MOST_SCALE = 2.2;
const LONGEST_FRAME_MS = 170;
const LONGEST_MOVE_MS = 1400;

/** In cells from the top left, with fractions. */
export interface Point {
  row: number;
  column: number;
}

/** Sprites are found by their ids, so the page shows one board at a time. */
export class Board {
  readonly element = element("div", { className: "board", tabIndex: 0, role: "application" });
  private readonly svg = svgElement("svg", { role: "img" }) as SVGSVGElement;
  private readonly definitions = svgElement("defs", {});
  private readonly marks = svgElement("g", { class: "marks" });
  /** A drawing keeps its number from scene to scene, and a place its object: that is how pieces are followed. */
  private readonly numbers = new Map<string, number>();
  private spots = new Map<string, Spot>();
  private view: BoardView | null = null;
  private scene: Scene | null = null;
  private timers: number[] = [];

  constructor(label: string) {
    this.element.ariaLabel = label;
    this.element.append(this.svg);
  }

  /** The next scene appears at once, with no gliding. */
  clear(): void {
    this.stopFrames();
    this.svg.replaceChildren();
    [this.view, this.scene] = [null, null];
  }

  /** Returns how many milliseconds the pieces will be on their way. */
  show(scene: Scene): number {
    this.stopFrames();
    if (scene.backdrop !== this.scene?.backdrop || String(scene.size) !== String(this.scene.size)) this.reset(scene);
    this.scene = scene;
    this.svg.ariaLabel = scene.text;
    const numbers = scene.sprites.map((drawing) => this.numberOf(drawing));
    const pace = Math.min(LONGEST_FRAME_MS, LONGEST_MOVE_MS / scene.frames.length);
    this.element.style.setProperty("--pace", `${pace}ms`);
    scene.frames.forEach((frame, nth) => {
      const draw = (): void =>
        this.draw(frame.map(([sprite, x, y, layer]) => ({ sprite: numbers[sprite] ?? 0, x, y, layer })));
      if (nth === 0) draw();
      else this.timers.push(window.setTimeout(draw, nth * pace));
    });
    return scene.frames.length * pace;
  }

  mark(groups: Record<string, number[]>): void {
    const columns = this.scene?.columns ?? 1;
    const square = (cell: number, className: string): SVGElement => {
      const [x, y] = [RIM + (cell % columns) * CELL, RIM + Math.floor(cell / columns) * CELL];
      return className === "target"
        ? svgElement("circle", { class: className, cx: x + CELL / 2, cy: y + CELL / 2, r: 5 })
        : svgElement("rect", { class: className, x: x + 1, y: y + 1, width: CELL - 2, height: CELL - 2, rx: 9 });
    };
    this.marks.replaceChildren(
      ...Object.entries(groups).flatMap(([name, cells]) => cells.map((cell) => square(cell, name))),
    );
  }

  pointOf({ clientX, clientY }: PointerEvent): Point {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.svg.getScreenCTM()?.inverse());
    return { row: (y - RIM) / CELL, column: (x - RIM) / CELL };
  }

  cellAt({ row, column }: Point): number | null {
    const { rows, columns } = this.scene ?? { rows: 0, columns: 0 };
    const isInside = row >= 0 && row < rows && column >= 0 && column < columns;
    return isInside ? Math.floor(row) * columns + Math.floor(column) : null;
  }

  private reset({ backdrop, size }: Scene): void {
    this.numbers.clear();
    this.definitions.innerHTML = backdrop;
    this.svg.replaceChildren(this.definitions);
    this.view = new BoardView(this.svg, size);
    this.svg.append(this.marks);
    Object.assign(this.svg.style, { maxWidth: `${size[0] * MOST_SCALE}px`, maxHeight: `${size[1] * MOST_SCALE}px` });
  }

  private numberOf(drawing: string): number {
    const number = this.numbers.get(drawing) ?? this.numbers.size;
    if (number === this.numbers.size) {
      this.numbers.set(drawing, number);
      this.definitions.append(Object.assign(svgElement("g", { id: `s${number}` }), { innerHTML: drawing }));
    }
    return number;
  }

  private draw(spots: Spot[]): void {
    const keyed = spots.map((spot): [string, Spot] => {
      const key = `${spot.sprite} ${spot.x} ${spot.y}`;
      return [key, this.spots.get(key) ?? spot];
    });
    this.spots = new Map(keyed);
    this.view?.show({ spots: () => [...this.spots.values()] });
  }

  private stopFrames(): void {
    for (const timer of this.timers.splice(0)) clearTimeout(timer);
  }
}
