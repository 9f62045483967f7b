//! Where the cells of a board lie in its picture: as squares, as hexagons, or as the nodes of a graph.

use std::ops::Sub;

use serde::Deserialize;

use super::graph_layout;
use crate::puzzle::board::Direction;
use crate::puzzle::rules::Game;

/// The width of a cell.
pub const CELL: usize = 40;
/// The frame round the board.
const RIM: usize = 6;
/// From one row of hexagons to the next: √3/2 of a cell.
const HEX_ROW: usize = 35;
/// By so much a hexagon's tip stands out of the square of its width.
const HEX_TIP: usize = 3;
/// The least distance between two nodes of a graph, which leaves room for a link and its weight.
const NODE_PITCH: usize = 84;
/// Round a graph, for the numbers of its nodes and for links that bend.
const GRAPH_MARGIN: usize = 26;

/// To the right, and down.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub struct Vector(pub f64, pub f64);

impl Vector {
    pub fn length(self) -> f64 {
        self.0.hypot(self.1)
    }

    pub fn dot(self, other: Vector) -> f64 {
        self.0 * other.0 + self.1 * other.1
    }

    /// The cosine of the angle between the two; 0 if either has no length.
    pub fn alignment(self, other: Vector) -> f64 {
        self.dot(other) / (self.length() * other.length()).max(f64::MIN_POSITIVE)
    }

    pub fn times(self, factor: f64) -> Vector {
        Vector(self.0 * factor, self.1 * factor)
    }

    pub fn plus(self, other: Vector) -> Vector {
        Vector(self.0 + other.0, self.1 + other.1)
    }
}

impl Sub for Vector {
    type Output = Vector;

    fn sub(self, other: Vector) -> Vector {
        Vector(self.0 - other.0, self.1 - other.1)
    }
}

enum Tiling {
    Squares,
    /// With the parity of row plus column that cells have.
    Hexagons(usize),
    /// With the top left corner of each cell.
    Graph(Vec<(usize, usize)>),
}

pub struct Geometry {
    tiling: Tiling,
    rows: usize,
    columns: usize,
}

impl Geometry {
    pub fn new(game: Game) -> Geometry {
        let (puzzle, layout) = (game.puzzle, game.layout());
        let needs_touching_cells =
            layout.has_fences() || !puzzle.joints.is_empty() || puzzle.kinds.iter().any(|kind| kind.rigid);
        let tiling = if layout.hex {
            let (row, column) =
                layout.place(game.setup.start.cells.iter().position(|cell| !cell.is_void()).unwrap_or(0));
            Tiling::Hexagons((row + column) % 2)
        } else if layout.links().next().is_some() && !needs_touching_cells {
            let to_pixels = |along: f64| GRAPH_MARGIN + (along * NODE_PITCH as f64).round() as usize;
            Tiling::Graph(graph_layout::places(game).iter().map(|at| (to_pixels(at.0), to_pixels(at.1))).collect())
        } else {
            Tiling::Squares
        };
        Geometry { tiling, rows: layout.rows, columns: layout.columns }
    }

    pub fn is_hex(&self) -> bool {
        matches!(self.tiling, Tiling::Hexagons(_))
    }

    pub fn is_graph(&self) -> bool {
        matches!(self.tiling, Tiling::Graph(_))
    }

    /// False for what lies between two hexagons.
    pub fn is_cell(&self, cell: usize) -> bool {
        !matches!(self.tiling, Tiling::Hexagons(parity) if (cell / self.columns + cell % self.columns) % 2 != parity)
    }

    pub fn size(&self) -> (usize, usize) {
        if self.rows * self.columns == 0 {
            return (0, 0);
        }
        let (x, y) = self.corner((self.rows - 1, self.columns - 1));
        match &self.tiling {
            Tiling::Squares => (x + CELL + RIM, y + CELL + RIM),
            Tiling::Hexagons(_) => (x + CELL + RIM, y + CELL + RIM + HEX_TIP),
            Tiling::Graph(corners) => {
                let (x, y) = corners.iter().fold((0, 0), |(x, y), corner| (corner.0.max(x), corner.1.max(y)));
                (x + CELL + GRAPH_MARGIN, y + CELL + GRAPH_MARGIN)
            }
        }
    }

    /// The x and y of the top left of the square in which the cell of a row and column is drawn.
    pub fn corner(&self, (row, column): (usize, usize)) -> (usize, usize) {
        let (x, y) = self.spread((row, column));
        match &self.tiling {
            Tiling::Squares => (RIM + x, RIM + y),
            Tiling::Hexagons(_) => (RIM + x, RIM + HEX_TIP + y),
            Tiling::Graph(corners) => corners[row * self.columns + column],
        }
    }

    /// So many rows and columns of cells that touch, in x and y.
    pub fn spread(&self, (rows, columns): (usize, usize)) -> (usize, usize) {
        if self.is_hex() { (columns * CELL / 2, rows * HEX_ROW) } else { (columns * CELL, rows * CELL) }
    }

    pub fn centre(&self, cell: usize) -> Vector {
        let (x, y) = self.corner((cell / self.columns, cell % self.columns));
        Vector((x + CELL / 2) as f64, (y + CELL / 2) as f64)
    }

    /// From one cell to another, in widths of a cell.
    pub fn between(&self, from: usize, to: usize) -> Vector {
        (self.centre(to) - self.centre(from)).times(1.0 / CELL as f64)
    }

    /// One step in a direction, in widths of a cell.
    pub fn unit(&self, direction: Direction) -> Vector {
        match direction.delta() {
            (down @ (-1 | 1), right) if self.is_hex() => {
                Vector(right as f64 / 2.0, down as f64 * HEX_ROW as f64 / CELL as f64)
            }
            (down, right) => Vector(right as f64, down as f64),
        }
    }
}
