//! Builds the table of glyphs.

use foldhash::HashMap;

use super::{Checker, duplicate};
use crate::language::syntax::tree::{Body, Marked, Member, Statement};
use crate::puzzle::board::{Cell, Floor, Label, Marks};
use crate::puzzle::{Glyphs, Layer, graphemes};
use crate::text::diagnostic::{Code, Diagnostic, quote};
use crate::text::source::{Quoting, Span, Text};

/// A glyph as declared.
pub(super) struct Spelling {
    pub text: String,
    pub span: Span,
    pub number: Option<i64>,
    /// Whether an editor may have trimmed its lines.
    pub is_block: bool,
}

impl Spelling {
    pub fn of(text: &Text) -> Spelling {
        let is_block = text.quoting == Quoting::Raw || text.rows.len() > 1;
        let lines = text.rows.iter().map(|(row, _)| if text.quoting == Quoting::Raw { row.trim_end() } else { row });
        Spelling { text: lines.collect::<Vec<_>>().join("\n"), span: text.span.clone(), number: None, is_block }
    }

    fn size(&self) -> (usize, usize) {
        let widths = self.text.split('\n').map(|line| graphemes(line).count());
        (self.text.split('\n').count(), widths.max().unwrap_or(0))
    }
}

/// The right side of a `glyph` statement.
#[derive(Clone, Copy)]
struct Drawn<'a> {
    content: &'a Marked,
    floor: Option<&'a Marked>,
}

impl Drawn<'_> {
    fn names_fields(self) -> bool {
        self.content.braces.is_some() || self.floor.is_some_and(|floor| floor.braces.is_some())
    }
}

impl<'a> Checker<'a> {
    /// Declares the fields too, since their owners may be named by glyphs, and other glyphs name them.
    pub(super) fn glyphs(&mut self, statements: &'a [Statement], spellings: Vec<(Spelling, Cell)>) {
        let mut combinations: Vec<_> = statements
            .iter()
            .filter_map(|statement| match &statement.body {
                Body::Glyph(text, content, floor) => {
                    Some((Spelling::of(text), Drawn { content, floor: floor.as_ref() }))
                }
                _ => None,
            })
            .collect();
        self.drop_borrowed(&mut combinations, &spellings);
        let all = || spellings.iter().map(|pair| &pair.0).chain(combinations.iter().map(|pair| &pair.0));
        let model = all().find(|spelling| !spelling.is_block).or_else(|| all().max_by_key(|block| block.size().1));
        let widest_block = all().filter(|spelling| spelling.is_block).map(|block| block.size().1).max();
        let (height, width) = match model.filter(|_| !self.puzzle.grid.words) {
            Some(model) => (model.size().0, model.size().1.max(widest_block.filter(|_| model.is_block).unwrap_or(0))),
            None => (1, 1),
        };
        self.puzzle.glyphs = Glyphs::new(height, width.max(1));
        let model = model.map(|model| model.span.clone());
        let mut table = Table { places: HashMap::default(), model, last_mistake: None };
        let has_empty = spellings.iter().any(|(_, cell)| *cell == Cell::EMPTY);
        for (spelling, cell) in &spellings {
            self.add_glyph(spelling, *cell, None, &mut table);
        }
        let default = self.puzzle.glyphs.filled(".");
        if !has_empty && !table.places.contains_key(&default) {
            self.puzzle.glyphs.add(default.clone(), Cell::EMPTY);
        }
        let (marked, unmarked): (Vec<_>, Vec<_>) = combinations.iter().partition(|(_, drawn)| drawn.names_fields());
        self.labelling.marked =
            marked.iter().map(|(spelling, _)| Glyphs::normal(&spelling.text).into_owned()).collect();
        for (spelling, drawn) in unmarked {
            if let Some(cell) = self.combination(*drawn) {
                self.add_glyph(spelling, cell, None, &mut table);
            }
        }
        self.fields(statements);
        for (spelling, drawn) in marked {
            if let Some((cell, marks)) = self.marked_combination(*drawn) {
                self.add_glyph(spelling, cell, Some(marks), &mut table);
            }
        }
        if let Some(model) = table.model.as_ref().filter(|_| (height, width.max(1)) != (1, 1)) {
            self.refuse_on_hex("glyphs of several characters", model, "draw each cell with one character");
        }
        if let Some(taken) = table.places.get(&default).filter(|_| !has_empty && self.can_read_drawings) {
            self.report(
                Diagnostic::new(Code::BadGlyph, "no glyph is left for an empty cell")
                    .at(taken, "this takes `.`, the default")
                    .help("add a line such as `empty \"_\"`"),
            );
        }
    }

    /// A `glyph` statement that came in with `use` gives way where another file declares its glyph.
    fn drop_borrowed<T>(&self, combinations: &mut Vec<(Spelling, T)>, spellings: &[(Spelling, Cell)]) {
        let key = |spelling: &Spelling| Glyphs::normal(&spelling.text).into_owned();
        let (own, borrowed): (Vec<_>, Vec<_>) =
            combinations.iter().map(|pair| &pair.0).partition(|spelling| self.is_own(&spelling.span));
        let weakest_first = borrowed.into_iter().chain(own).chain(spellings.iter().map(|pair| &pair.0));
        let owners: HashMap<_, _> =
            weakest_first.map(|spelling| (key(spelling), spelling.span.source.clone())).collect();
        combinations.retain(|(spelling, _)| {
            self.is_own(&spelling.span) || std::sync::Arc::ptr_eq(&owners[&key(spelling)], &spelling.span.source)
        });
    }

    fn add_glyph(&mut self, spelling: &Spelling, cell: Cell, marks: Option<Marks>, table: &mut Table) {
        let Glyphs { height, width, .. } = self.puzzle.glyphs;
        let pad = |line: &str| format!("{line}{}", " ".repeat(width.saturating_sub(graphemes(line).count())));
        let text = match spelling.is_block && !self.puzzle.grid.words {
            true => spelling.text.split('\n').map(pad).collect::<Vec<_>>().join("\n"),
            false => spelling.text.clone(),
        };
        let bad = |message: &str, help: &str| {
            Diagnostic::new(Code::BadGlyph, message).at(&spelling.span, "this one").help(help)
        };
        let size = (spelling.size().0, text.split('\n').map(|line| graphemes(line).count()).max().unwrap_or(0));
        let key = Glyphs::normal(&text).into_owned();
        let mistake = if let Some(mistake) = spelling.span.damage() {
            mistake
        } else if text.is_empty() {
            bad("a glyph cannot be empty", "put a character between the quotes")
        } else if text.chars().any(|c| c.is_control() && c != '\n') {
            bad("a glyph cannot hold a tab or a control character", "choose a visible character")
        } else if self.puzzle.grid.words && text.contains(char::is_whitespace) {
            bad("under `grid words`, a glyph cannot hold a space", "choose another glyph, or remove `grid words`")
        } else if !self.puzzle.grid.words && size != (height, width) {
            let mistake = bad("the glyphs differ in size", "make them the same size, or add `grid words`");
            let other = table.model.as_ref().filter(|model| **model != spelling.span);
            let mut mistake =
                other.into_iter().fold(mistake, |mistake, model| mistake.at(model, describe((height, width))));
            mistake.labels[0].text = format!("{} is {}", quote(&text), describe(size));
            mistake
        } else if self.puzzle.grid.fenced && height > 1 {
            bad("under `grid fenced`, a glyph has one line", "use a shorter glyph")
        } else if let Some(first) = table.places.get(&key) {
            let message = format!("the glyph {} is declared twice", quote(&text));
            duplicate(&message, &spelling.span, first, "give each piece and floor a glyph of its own")
        } else {
            table.places.insert(key, spelling.span.clone());
            return match marks {
                Some(marks) => self.puzzle.glyphs.add_marked(Marks { glyph: text, ..marks }, cell),
                None => self.puzzle.glyphs.add(text, cell),
            };
        };
        // A range is one mistake, however many of its glyphs share it.
        if table.last_mistake.replace(spelling.span.clone()).as_ref() != Some(&spelling.span) {
            self.report(mistake);
        }
        self.can_read_drawings = false;
    }

    /// The cell that `glyph "…" = PIECE [on FLOOR]` stands for.
    fn combination(&mut self, Drawn { content: Marked { class, .. }, floor }: Drawn) -> Option<Cell> {
        let by_glyph = match &class.members[..] {
            [Member::Glyph(text)] if !class.negated => {
                self.check_unmarked(&text.value(), &text.span)?;
                self.puzzle.glyphs.read(&text.value())
            }
            _ => None,
        };
        let content = match by_glyph {
            Some(cell) => Some(cell),
            None if floor.is_none() && self.is_floor_name(class) => {
                self.one_floor(class).map(|floor| Cell::EMPTY.on(floor))
            }
            None => self.one_label(class).map(Cell::of),
        };
        let floor = self.maybe(&floor, |checker, floor| checker.one_floor(&floor.class));
        let (content, floor) = (content?, floor?);
        Some(floor.filter(|_| !content.is_void()).map_or(content, |floor| content.on(floor)))
    }

    /// The same where it names fields.
    fn marked_combination(&mut self, drawn: Drawn) -> Option<(Cell, Marks)> {
        let mut cell = self.combination(drawn)?;
        let [labels, floors] = [&self.puzzle.labels, &self.puzzle.floors].map(|all| (0..all.len()).collect());
        let mut marks = Marks { glyph: String::new(), labels, floors };
        let is_floor_alone = drawn.floor.is_none()
            && cell.label() == Label::EMPTY
            && (cell.floor() != Floor::PLAIN || self.is_floor_name(&drawn.content.class));
        if let Some(braces) = &drawn.content.braces {
            cell = self.mark(cell, if is_floor_alone { Layer::Floor } else { Layer::Piece }, braces, &mut marks)?;
        }
        if let Some(braces) = drawn.floor.and_then(|floor| floor.braces.as_ref()) {
            cell = self.mark(cell, Layer::Floor, braces, &mut marks)?;
        }
        Some((cell, marks))
    }
}

/// Where each glyph so far was declared.
struct Table {
    places: HashMap<String, Span>,
    /// The glyph whose size the others must have.
    model: Option<Span>,
    last_mistake: Option<Span>,
}

fn describe((height, width): (usize, usize)) -> String {
    let wide = format!("{} wide", crate::text::diagnostic::plural(width, "character"));
    if height == 1 { wide } else { format!("{height} lines high and {wide}") }
}
