// A board on the screen: the library's drawings, marks on its cells, and which cell a pointer is on.

import { BoardView, type Spot, svgElement } from "board-view";
import { element } from "./dom.ts";
import type { Preview, Scene } from "./protocol.ts";

/** As in `geometry.rs`. */
export const CELL = 40;
const HEX_RADIUS = 24;
/** A path round a hexagon, from its centre. */
const HEXAGON = "m0 -22l19 11v22l-19 11l-19 -11v-22z";
/** A small board grows no further than this many pixels for each of its own. */
const MOST_SCALE = 2.2;
const LONGEST_FRAME_MS = 170;
const LONGEST_MOVE_MS = 1400;

const SHAKE = ["0", "-3px", "3px", "-2px", "0"].map((translate) => ({ translate }));
const SHAKE_MS = 300;

/** In the board's own units. */
export interface Point {
  x: number;
  y: number;
}

export const distance = (from: Point, to: Point): number => Math.hypot(to.x - from.x, to.y - from.y);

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
  private held: SVGElement[] = [];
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
    this.release();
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

  /** Each group's name is the class of its marks. */
  mark(groups: Record<string, number[]>): void {
    const shape = (cell: number, className: string): SVGElement => {
      const { x, y } = this.centreOf(cell);
      if (className === "target") return svgElement("circle", { class: className, cx: x, cy: y, r: 5 });
      if (this.scene?.isHex) return svgElement("path", { class: className, d: `M${x} ${y}${HEXAGON}` });
      const side = CELL - 2;
      return svgElement("rect", {
        class: className,
        x: x - side / 2,
        y: y - side / 2,
        width: side,
        height: side,
        rx: 9,
      });
    };
    this.marks.replaceChildren(
      ...Object.entries(groups).flatMap(([name, cells]) => cells.map((cell) => shape(cell, name))),
    );
  }

  /** Lifts some sprites, and shifts them from their places. */
  hold(corners: Preview["held"], { x, y }: Point): void {
    if (this.held.length === 0) {
      this.held = this.view?.piecesAt(corners) ?? [];
      for (const sprite of this.held) sprite.parentNode?.append(sprite);
    }
    for (const { style } of this.held) Object.assign(style, { translate: `${x}px ${y}px`, transition: "none" });
  }

  release(): void {
    for (const { style } of this.held.splice(0)) Object.assign(style, { translate: "", transition: "" });
  }

  /** Shows that a piece cannot go where it was dragged. */
  refuse({ piece, held }: Preview): void {
    this.mark({ blocked: piece });
    if (matchMedia("(prefers-reduced-motion)").matches) return;
    for (const sprite of this.view?.piecesAt(held) ?? []) sprite.animate(SHAKE, SHAKE_MS);
  }

  /** Keeps the board where it is on the screen, whatever happens round it. */
  pin(): void {
    const { left, top, width, height } = this.svg.getBoundingClientRect();
    for (const [name, pixels] of Object.entries({ left, top, width, height })) {
      this.svg.style.setProperty(`--${name}`, `${pixels}px`);
    }
    this.svg.classList.add("pinned");
  }

  unpin(): void {
    this.svg.classList.remove("pinned");
  }

  /** Pixels for each of the board's units. */
  get scale(): number {
    return this.svg.getScreenCTM()?.a ?? 1;
  }

  pointOf({ clientX, clientY }: PointerEvent): Point {
    return new DOMPoint(clientX, clientY).matrixTransform(this.svg.getScreenCTM()?.inverse());
  }

  centreOf(cell: number): Point {
    const [x, y] = this.scene?.centres[cell] ?? [0, 0];
    return { x, y };
  }

  nearestCell(point: Point, isWanted = (_centre: Point): boolean => true): number | null {
    let [nearest, least]: [number | null, number] = [null, Number.POSITIVE_INFINITY];
    this.scene?.centres.forEach((centre, cell) => {
      const way = centre ? Math.hypot(centre[0] - point.x, centre[1] - point.y) : least;
      if (way < least && isWanted(this.centreOf(cell))) [nearest, least] = [cell, way];
    });
    return nearest;
  }

  cellAt(point: Point): number | null {
    const cell = this.nearestCell(point);
    if (cell === null) return null;
    const { x, y } = this.centreOf(cell);
    const reach = this.scene?.isHex ? HEX_RADIUS : CELL / 2;
    return Math.abs(point.x - x) <= CELL / 2 && Math.abs(point.y - y) <= reach ? cell : null;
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
