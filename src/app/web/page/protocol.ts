// What the page asks of the library, and what it gets back. The Rust files one folder up say what each field means.

export interface Work {
  spec: string;
  levels: string | null;
}

export type File = keyof Work;

export interface Place {
  from: number;
  to: number;
}

export interface Problem {
  place: Place;
  isError: boolean;
  code: string;
  message: string;
  fix: { title: string; edits: [Place, string][] } | null;
}

export interface Markup {
  colors: [Place, string][];
  problems: Problem[];
}

export interface Entry {
  name: string | null;
  isPlayable: boolean;
  key: string;
}

export interface Cover {
  title: string | null;
  story: string;
  goal: string;
  countsMoves: boolean;
  sense: -1 | 0 | 1;
  levels: Entry[];
  opening: number;
}

export interface Outline extends Record<File, Markup> {
  game: Cover | null;
}

export interface Example {
  name: string;
  title: string | null;
  summary: string;
  spec: string;
  picture: string | null;
}

export interface Scene {
  centres: ([x: number, y: number] | null)[];
  isHex: boolean;
  size: [number, number];
  backdrop: string;
  sprites: string[];
  frames: [sprite: number, x: number, y: number, layer: number][][];
  text: string;
}

export type Hint = { kind: "searching" } | { kind: "winnable" | "distance" | "nextMove" | "final"; text: string };

export interface View {
  scene: Scene;
  target: string | null;
  legend: { name: string; pictures: string[] }[];
  moves: string[];
  stranded: string[];
  cost: number;
  tally: string;
  isSolved: boolean;
  score: number | null;
  canRedo: boolean;
  piece: number[];
  targets: number[];
  listed: [text: string, remark: string][];
  placeless: number[];
  hasArrows: boolean;
  secondMove: string | null;
  highlighted: number | null;
  isAsking: boolean;
  hint: Hint | null;
  wantsSearch: boolean;
  remark: string | null;
  fault: string | null;
}

export type Direction = "up" | "down" | "left" | "right";
export type Heading = Direction | `${"up" | "down"}-${"left" | "right"}`;
type Turn = "forward" | "back";

export interface Drag {
  from: number | null;
  to: number | null;
  by: [right: number, down: number];
}

export interface Preview {
  piece: number[];
  held: [x: number, y: number][];
  targets: number[];
  isStuck: boolean;
}

export type Action =
  | "playHighlighted"
  | "playHint"
  | "deselect"
  | "undo"
  | "redo"
  | "restart"
  | "hint"
  | { arrow: Heading }
  | { secondArrow: Heading }
  | { click: number }
  | { drag: Drag }
  | { cyclePiece: Turn }
  | { cycleMove: Turn }
  | { playListed: number };

export type Side = "start" | "target";

export interface Canvas {
  scene: Scene;
  brushes: { name: string; picture: string }[];
  hasTarget: boolean;
  hasFences: boolean;
  mistake: string | null;
}

export type Change =
  | "add"
  | { stroke: { brush: number; cells: number[] } }
  | { fence: [cell: number, side: Direction] }
  | { resize: "taller" | "shorter" | "wider" | "narrower" };

export interface Task {
  level: number;
  moves: string[];
  seconds: number | null;
  mebibytes: number;
}

export interface Way {
  cost: number;
  score: number | null;
  moves: string[];
}

export interface Bounds {
  lower: number;
  best: Way | null;
}

export type Outcome =
  | { status: "solved"; best: Way; text: string }
  | { status: "unsolvable" | "failed"; text: string }
  | ({ status: "unknown"; text: string } & Bounds);

/** The page only carries it from one worker to another. */
type Prospect = unknown;

/** Each request's fields, and its reply. */
export interface Requests {
  examples: [object, Example[]];
  decode: [{ name: string; bytes: number[] }, string];
  readers: [{ work: Work }, { name: string; title: string; spec: string }[]];
  load: [{ work: Work }, Outline];
  complete: [{ offset: number }, { place: Place; offers: { text: string; role: string; detail: string | null }[] }];
  hover: [{ offset: number }, { place: Place; summary: string; excerpt: string | null } | null];
  open: [{ level: number; moves: string[] }, View];
  act: [{ action: Action }, View];
  preview: [{ drag: Drag }, Preview];
  replay: [{ attempts: [level: number, moves: string[]][] }, (Way | null)[]];
  seek: [{ position: number }, View];
  learn: [{ prospect: Prospect }, View];
  canvas: [{ level: number; side: Side }, Canvas];
  paint: [{ work: Work; level: number; side: Side; change: Change }, Work];
  glance: [Task, null];
  solve: [Task, Outcome];
  hint: [Task, null];
  explore: [Task, string];
  test: [Task, null];
}

/** The requests that take long, and what each reports meanwhile. */
export interface News {
  glance: Outcome;
  solve: Partial<Bounds> & { states?: number };
  hint: Prospect;
  explore: { states: number };
  test: { problems: Problem[]; met: number; unsettled: number };
}

export type Ask = keyof Requests;
export type Reply<A extends Ask> = Requests[A][1];

/** From a worker. After a `crash` it is of no more use. */
export type Message = { reply: unknown } | { refusal: string } | { progress: unknown } | { crash: string };
