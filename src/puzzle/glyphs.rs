//! Which text stands for which cell.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::Either;
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

use crate::puzzle::board::{Bare, Cell, Floor, Label, Marks};

#[derive(Clone, Debug, Default)]
pub struct Glyphs {
    /// Lines in every glyph.
    pub height: usize,
    /// Graphemes in every line of every glyph; meaningless under `grid words`.
    pub width: usize,
    /// In the order of declaration.
    all: Vec<(String, Cell)>,
    by_text: HashMap<String, Cell>,
    by_ascii: Vec<Option<Cell>>,
    /// The first spelling that names no field, for each bare cell and look, as an index into `all`.
    by_cell: HashMap<(Cell, u16), usize>,
    /// The spellings that do name fields, in the order of declaration.
    marked: HashMap<(Cell, u16), Vec<Arc<Marks>>>,
    pub bare: Arc<Bare>,
    /// What is drawn for a cell that has no glyph.
    blank: String,
    unknown: String,
}

pub fn graphemes(text: &str) -> impl Iterator<Item = &str> {
    if text.is_ascii() {
        Either::Left((0..text.len()).map(move |at| &text[at..=at]))
    } else {
        Either::Right(text.graphemes(true))
    }
}

impl Glyphs {
    pub fn new(height: usize, width: usize) -> Glyphs {
        let mut glyphs = Glyphs { height, width, by_ascii: vec![None; 128], ..Glyphs::default() };
        (glyphs.blank, glyphs.unknown) = (glyphs.filled(" "), glyphs.filled("?"));
        glyphs
    }

    /// A block of the glyphs' size, made of one character.
    pub fn filled(&self, character: &str) -> String {
        vec![character.repeat(self.width); self.height].join("\n")
    }

    /// The form in which texts are compared: keyboards differ in composing accents and in marking emoji as such.
    pub fn normal(text: &str) -> Cow<'_, str> {
        if text.is_ascii() { text.into() } else { text.nfc().filter(|&c| c != '\u{fe0f}').collect() }
    }

    pub fn add(&mut self, text: String, cell: Cell) {
        self.by_cell.entry((cell, cell.look())).or_insert(self.all.len());
        self.add_text(text, cell);
    }

    /// Adds a glyph that names fields.
    pub fn add_marked(&mut self, marks: Marks, cell: Cell) {
        self.add_text(marks.glyph.clone(), cell);
        self.marked.entry((self.bare.cell(cell), cell.look())).or_default().push(Arc::new(marks));
    }

    fn add_text(&mut self, text: String, cell: Cell) {
        if let &[byte] = text.as_bytes() {
            self.by_ascii[usize::from(byte)] = Some(cell);
        }
        self.by_text.insert(Glyphs::normal(&text).into_owned(), cell);
        self.all.push((text, cell));
    }

    /// The fields that a glyph names, if it does.
    pub fn marks(&self, text: &str) -> Option<&Arc<Marks>> {
        let cell = self.read(text)?;
        let spellings = self.marked.get(&(self.bare.cell(cell), cell.look()))?;
        spellings.iter().find(|marks| Glyphs::normal(&marks.glyph) == Glyphs::normal(text))
    }

    pub fn read(&self, text: &str) -> Option<Cell> {
        match *text.as_bytes() {
            [byte] => self.by_ascii[usize::from(byte)],
            _ => self.by_text.get(Glyphs::normal(text).as_ref()).copied(),
        }
    }

    pub fn all(&self) -> impl Iterator<Item = (&str, Cell)> {
        self.all.iter().map(|(text, cell)| (text.as_str(), *cell))
    }

    /// The first glyph for just this cell that names no field.
    pub fn declared(&self, cell: Cell) -> Option<&str> {
        self.by_cell.get(&(cell.unlinked(), cell.look())).map(|&index| self.all[index].0.as_str())
    }

    /// The glyph that a cell is printed with, among those for the labels of `shown`.
    fn spelling(&self, cell: Cell, shown: Cell) -> Option<&str> {
        let bare = self.bare.cell(shown.unlinked());
        let find = |look| {
            let marks = self.marked.get(&(bare, look)).and_then(|all| all.iter().find(|marks| marks.fit(cell)));
            marks.map(|marks| marks.glyph.as_str()).or_else(|| self.declared(bare.looking(look)))
        };
        find(cell.look()).or_else(|| find(0))
    }

    /// The glyph that a cell is printed with, if that shows the piece, the floor and every field.
    pub fn exact(&self, cell: Cell) -> Option<&str> {
        let has_fields = !self.bare.labels.is_empty() || !self.bare.floors.is_empty();
        self.spelling(cell, cell).filter(|glyph| !has_fields || self.read(glyph) == Some(cell.unlinked()))
    }

    /// A combination without a glyph is drawn as its piece.
    pub fn draw(&self, cell: Cell) -> &str {
        let fallback = if cell.label() == Label::EDGE { &self.blank } else { &self.unknown };
        self.spelling(cell, cell).or_else(|| self.spelling(cell, cell.on(Floor::PLAIN))).unwrap_or(fallback)
    }

    /// Whether a space in a drawing can be part of a cell, and so is not mere layout.
    pub fn can_start_with_space(&self) -> bool {
        self.all.iter().any(|(text, _)| text.starts_with(' ') || text.contains("\n "))
    }

    pub fn contain_space(&self) -> bool {
        self.all.iter().any(|(text, _)| text.contains(' '))
    }
}
