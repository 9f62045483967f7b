//! The symbols that the slots of one level can hold.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use fixedbitset::FixedBitSet;

use super::Offset;
use crate::puzzle::board::{Cell, Floor, Label};
use crate::puzzle::rules::Game;

/// Contents come first, and then floors.
pub type Symbol = u32;
/// A set of symbols of one layer. [`VOID`] belongs to every layer.
pub type Class = FixedBitSet;
/// A number for each symbol; `None` means that there is no match.
pub type Mapping = Arc<[Option<i64>]>;

pub const EMPTY: Symbol = 0;
pub const VOID: Symbol = 1;

/// The slots of a cell.
pub const LAYERS: usize = 2;
pub const CONTENT: usize = 0;
pub const FLOOR: usize = 1;

pub struct Alphabet {
    /// The labels of single cells, ascending, and then the parts of the outlines.
    pub contents: Vec<Content>,
    pub outlines: Vec<Outline>,
    /// Ascending, so the first is plain.
    pub floors: Vec<Floor>,
}

/// What a cell can hold. Each cell of each shape of rigid piece is a content of its own.
#[derive(Clone, Copy, Debug)]
pub struct Content {
    pub cell: Cell,
    /// An index into [`Alphabet::outlines`].
    pub shape: Option<usize>,
}

/// A rigid label with a shape. Its cells, in reading order, are consecutive symbols.
pub struct Outline {
    pub first: Symbol,
    /// From the first cell, ascending.
    pub offsets: Vec<Offset>,
    /// The least of their columns.
    pub left: isize,
}

impl Alphabet {
    /// For what a level starts with and the given labels and floors; and that start, in symbols.
    pub fn new(game: Game, labels: &[Label], floors: &[Floor]) -> (Alphabet, Vec<[Symbol; LAYERS]>) {
        let (puzzle, layout, state) = (game.puzzle, game.layout(), &game.setup.start);
        let mut singles = BTreeSet::from([Label::EMPTY, Label::EDGE]);
        let mut floors: BTreeSet<Floor> = floors.iter().copied().chain([Floor::PLAIN]).collect();
        singles.extend(labels);
        for alike in state.cells.chunk_by(|a, b| a == b) {
            singles.insert(alike[0].label());
            floors.insert(alike[0].floor());
        }
        singles.retain(|&label| !puzzle.is_rigid(label));

        let mut pieces: BTreeMap<(Label, Vec<Offset>), Vec<_>> = BTreeMap::new();
        for piece in state.pieces(layout, |label| puzzle.is_rigid(label)) {
            let (top, left) = layout.place(piece[0]);
            let places = piece.iter().map(|&cell| layout.place(cell));
            let offsets = places.map(|(row, column)| ((row - top) as isize, column as isize - left as isize));
            pieces.entry((state.cells[piece[0]].label(), offsets.collect())).or_default().push(piece);
        }

        let mut alphabet = Alphabet {
            contents: singles.iter().map(|&label| Content { cell: Cell::of(label), shape: None }).collect(),
            outlines: Vec::new(),
            floors: floors.into_iter().collect(),
        };
        let mut parts = Vec::new();
        for ((_, offsets), pieces) in pieces {
            let (first, shape) = (alphabet.contents.len() as Symbol, Some(alphabet.outlines.len()));
            let left = offsets.iter().map(|offset| offset.1).min().unwrap_or(0);
            alphabet
                .contents
                .extend(pieces[0].iter().map(|&cell| Content { cell: state.cells[cell].content(), shape }));
            alphabet.outlines.push(Outline { first, offsets, left });
            parts.extend(pieces.into_iter().flat_map(|piece| piece.into_iter().zip(first..)));
        }

        let mut start = Vec::with_capacity(state.cells.len());
        for alike in state.cells.chunk_by(|a, b| a == b) {
            let content = alphabet.of_label(alike[0].label()).unwrap_or(EMPTY);
            let floor = alphabet.of_floor(alike[0].floor()).filter(|_| content != VOID).unwrap_or(VOID);
            start.extend(std::iter::repeat_n([content, floor], alike.len()));
        }
        for (cell, part) in parts {
            start[cell][CONTENT] = part;
        }
        (alphabet, start)
    }

    pub fn len(&self) -> usize {
        self.contents.len() + self.floors.len()
    }

    pub fn symbols(&self) -> std::ops::Range<Symbol> {
        0..self.len() as Symbol
    }

    pub fn layer(&self, symbol: Symbol) -> usize {
        if (symbol as usize) < self.contents.len() { CONTENT } else { FLOOR }
    }

    /// What a slot of each layer holds where nothing is drawn.
    pub fn background(&self) -> [Symbol; LAYERS] {
        [EMPTY, self.contents.len() as Symbol]
    }

    pub fn label(&self, symbol: Symbol) -> Option<Label> {
        Some(self.contents.get(symbol as usize)?.cell.label())
    }

    pub fn floor(&self, symbol: Symbol) -> Option<Floor> {
        self.floors.get((symbol as usize).checked_sub(self.contents.len())?).copied()
    }

    /// For a rigid label, a part of one of its outlines.
    pub fn of_label(&self, label: Label) -> Option<Symbol> {
        let singles = self.outlines.first().map_or(self.contents.len(), |outline| outline.first as usize);
        let find = |contents: &[Content]| contents.binary_search_by_key(&label, |content| content.cell.label()).ok();
        let (single, rigid) = self.contents.split_at(singles);
        find(single).or_else(|| Some(singles + find(rigid)?)).map(|index| index as Symbol)
    }

    pub fn of_floor(&self, floor: Floor) -> Option<Symbol> {
        self.floors.binary_search(&floor).ok().map(|index| (self.contents.len() + index) as Symbol)
    }

    /// For a part of a rigid piece, its outline and its offset from the first cell.
    pub fn part(&self, symbol: Symbol) -> Option<(&Outline, Offset)> {
        let outline = &self.outlines[self.contents.get(symbol as usize)?.shape?];
        Some((outline, outline.offsets[(symbol - outline.first) as usize]))
    }

    /// Rows and columns from the corner of a piece to the cell that holds the symbol.
    pub fn inset(&self, symbol: Symbol) -> Offset {
        self.part(symbol).map_or((0, 0), |(outline, (down, right))| (down, right - outline.left))
    }

    pub fn none(&self) -> Class {
        Class::with_capacity(self.len())
    }

    pub fn class(&self, members: impl IntoIterator<Item = Symbol>) -> Class {
        let mut class = self.none();
        class.extend(members.into_iter().map(|symbol| symbol as usize));
        class
    }

    pub fn contents_where(&self, wanted: impl Fn(Label) -> bool) -> Class {
        self.class(self.symbols().filter(|&symbol| self.label(symbol).is_some_and(&wanted)))
    }

    pub fn floors_where(&self, wanted: impl Fn(Floor) -> bool) -> Class {
        self.class(self.symbols().filter(|&symbol| self.floor(symbol).is_some_and(&wanted)))
    }

    /// All that a slot of a layer can hold on the board.
    pub fn on_board(&self, layer: usize) -> Class {
        self.class(self.symbols().filter(|&symbol| symbol != VOID && self.layer(symbol) == layer))
    }

    pub fn rigid(&self) -> Class {
        self.class(self.symbols().filter(|&symbol| self.part(symbol).is_some()))
    }

    /// Those of the symbols that are the first cell of a piece, or all of it.
    pub fn first_cells(&self, class: &Class) -> Class {
        self.class(members(class).filter(|&symbol| self.part(symbol).is_none_or(|(_, offset)| offset == (0, 0))))
    }

    /// With all the parts of each rigid piece that has one among them.
    pub fn whole_pieces(&self, class: &Class) -> Class {
        let mut whole = class.clone();
        for outline in &self.outlines {
            let parts = outline.first as usize..outline.first as usize + outline.offsets.len();
            if class.contains_any_in_range(parts.clone()) {
                whole.insert_range(parts);
            }
        }
        whole
    }

    pub fn mapping(&self, number: impl FnMut(Symbol) -> Option<i64>) -> Mapping {
        self.symbols().map(number).collect()
    }
}

pub fn members(class: &Class) -> impl Iterator<Item = Symbol> {
    class.ones().map(|symbol| symbol as Symbol)
}

pub fn only_member(class: &Class) -> Option<Symbol> {
    itertools::Itertools::exactly_one(members(class)).ok()
}
