// The modules that `bundle.ts` supplies.

declare module "text:*" {
  const text: string;
  export default text;
}

declare module "docs" {
  const pages: { name: string; title: string; html: string }[];
  export default pages;
}

/** `src/render/page/board.js`, which also draws the board on the page of `explore`. */
declare module "board-view" {
  export interface Spot {
    sprite: number;
    x: number;
    y: number;
    layer: number;
  }

  export function svgElement(name: string, attributes: Record<string, string | number>): SVGElement;

  export class BoardView {
    constructor(svg: SVGElement, size: [number, number]);
    piecesAt(corners: [x: number, y: number][]): SVGElement[];
    show(state: { spots(): Spot[] }): void;
  }
}
