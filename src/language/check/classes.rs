//! Classes of pieces and of floors.

use std::ops::Range;

use fixedbitset::FixedBitSet;

use super::declarations::BUILT_IN_LABELS;
use super::names::Meaning;
use super::{Checker, SymbolKind};
use crate::language::syntax::tree::{self, Member, Word};
use crate::puzzle::board::{Cell, Floor, Label};
use crate::puzzle::{Class, FloorClass, Glyphs, Layer, Selection, Set, graphemes};
use crate::text::diagnostic::{Code, Diagnostic, nearest, quote};
use crate::text::limits;
use crate::text::source::{Span, Text};

/// A class before it is known to be wanted as pieces or as floors. It holds only labels that were declared.
#[derive(Clone)]
pub(super) struct Members {
    are_floors: bool,
    bits: FixedBitSet,
}

impl Members {
    pub fn range(are_floors: bool, range: Range<usize>) -> Members {
        let mut bits = FixedBitSet::with_capacity(range.end);
        bits.insert_range(range);
        Members { are_floors, bits }
    }

    fn one(are_floors: bool, member: impl Into<usize>) -> Members {
        let index = member.into();
        Members::range(are_floors, index..index + 1)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    Pieces,
    Floors,
    Either,
}

impl Checker<'_> {
    pub(super) fn class(&mut self, class: &tree::Class) -> Option<Class> {
        self.members(class, Wanted::Pieces)
            .map(|members| Set::from_bits(self.with_combinations(Layer::Piece, members.bits)))
    }

    pub(super) fn floors(&mut self, class: &tree::Class) -> Option<FloorClass> {
        self.members(class, Wanted::Floors)
            .map(|members| Set::from_bits(self.with_combinations(Layer::Floor, members.bits)))
    }

    /// The declared labels in a class of pieces or of floors. `.` and `edge` are none.
    pub(super) fn labels_in(&mut self, class: &tree::Class) -> Option<(Layer, FixedBitSet)> {
        let Members { are_floors, mut bits } = self.members(class, Wanted::Either)?;
        if !are_floors {
            bits.remove_range(..BUILT_IN_LABELS);
        }
        Some((if are_floors { Layer::Floor } else { Layer::Piece }, bits))
    }

    pub(super) fn selection(&mut self, class: &tree::Class, floors: &Option<tree::Class>) -> Option<Selection> {
        let span = class.span.to(&floors.as_ref().unwrap_or(class).span);
        let (class, floors) = (self.class(class), self.maybe(floors, Self::floors));
        Some(Selection { span, class: class?, floors: floors? })
    }

    /// The labels from `first` on: from 0 for everything, from 2 for every piece.
    pub(super) fn labels_from(&self, first: usize) -> Class {
        Set::from_bits(Members::range(false, first..self.puzzle.labels.len()).bits)
    }

    pub(super) fn every_floor(&self) -> FloorClass {
        Set::from_bits(Members::range(true, 0..self.puzzle.floors.len()).bits)
    }

    pub(super) fn one_label(&mut self, class: &tree::Class) -> Option<Label> {
        Class::from_bits(self.members(class, Wanted::Pieces)?.bits)
            .only()
            .or_else(|| self.fail(not_one(&class.span, "x")))
    }

    pub(super) fn one_floor(&mut self, class: &tree::Class) -> Option<Floor> {
        FloorClass::from_bits(self.members(class, Wanted::Floors)?.bits)
            .only()
            .or_else(|| self.fail(not_one(&class.span, "on f")))
    }

    /// Whether it can only be meant as a label: a kind with one, `plain`, or a glyph that draws something.
    pub(super) fn is_written_label(&self, class: &tree::Class) -> bool {
        match &class.members[..] {
            [Member::Name(name)] => match self.names.declared.get(&name.text) {
                Some((symbol, Meaning::Class(members))) => {
                    self.names.symbols[*symbol].kind != SymbolKind::Group && members.bits.count_ones(..) == 1
                }
                _ => name.text == "plain",
            },
            [Member::Glyph(text)] => {
                self.puzzle.glyphs.read(&text.value()).is_none_or(|cell| cell != Cell::EMPTY && !cell.is_void())
            }
            _ => false,
        }
    }

    /// The one label, of a piece or of a floor, that a glyph or a name stands for.
    pub(super) fn sole_label(&mut self, member: &Member) -> Option<(Layer, i64)> {
        let members = self.member(member, Wanted::Either)?;
        self.sole_member(&members, member.span())
    }

    /// The same for a glyph within a range.
    pub(super) fn glyph_label(&mut self, glyph: &str, range: &Span) -> Option<(Layer, i64)> {
        self.check_unmarked(glyph, range)?;
        let members = match self.puzzle.glyphs.read(glyph) {
            Some(cell) => self.cell_class(cell, range)?,
            None if !self.can_read_drawings => return None,
            None => self.fail(
                Diagnostic::new(Code::UnknownGlyph, format!("no piece or floor is drawn as {}", quote(glyph)))
                    .at(range, "it is in this range")
                    .help("narrow the range, or declare the glyph"),
            )?,
        };
        self.sole_member(&members, range)
    }

    fn sole_member(&mut self, members: &Members, span: &Span) -> Option<(Layer, i64)> {
        let (label, help) = match itertools::Itertools::exactly_one(members.bits.ones()) {
            Ok(floor) if members.are_floors => return Some((Layer::Floor, floor as i64)),
            Ok(label) if label != usize::from(Label::EDGE) => return Some((Layer::Piece, label as i64)),
            Ok(_) => ("off the board", "leave it out: `else` gives the result for every key that is missing"),
            Err(_) => ("several labels", "name one glyph, or a range of them such as `\"a\"..\"z\"`"),
        };
        let message = format!("a table holds single labels, and {} is none", quote(span.text()));
        self.fail(Diagnostic::new(Code::BadTable, message).at(span, label).help(help))
    }

    pub(super) fn is_floor_name(&self, class: &tree::Class) -> bool {
        let meaning = class.as_name().and_then(|name| self.names.declared.get(&name.text));
        matches!(meaning, Some((_, Meaning::Class(Members { are_floors: true, .. }))))
            || class.as_name().is_some_and(|name| name.text == "plain")
    }

    fn members(&mut self, class: &tree::Class, wanted: Wanted) -> Option<Members> {
        let members = self.each(&class.members, |checker, member| checker.member(member, wanted))?;
        let are_floors = if wanted == Wanted::Either { members[0].are_floors } else { wanted == Wanted::Floors };
        let size = self.labelling.declared[usize::from(are_floors)];
        let mut bits = FixedBitSet::with_capacity(size);
        for (member, written) in members.iter().zip(&class.members) {
            if member.are_floors != are_floors {
                return self.fail(wrong_sort(written.span(), member.are_floors));
            }
            bits.union_with(&member.bits);
        }
        if class.negated {
            bits.toggle_range(..);
            if !are_floors {
                bits.remove(Label::EDGE.into());
            }
        }
        Some(Members { are_floors, bits })
    }

    fn member(&mut self, member: &Member, wanted: Wanted) -> Option<Members> {
        match member {
            Member::Dot(_) => Some(Members::one(false, Label::EMPTY)),
            Member::Name(name) => self.named_class(name, wanted),
            Member::Glyph(text) => self.glyph_class(text),
            Member::Number(number) => match self.puzzle.label_numbered(number.value) {
                Some(label) if wanted != Wanted::Floors => Some(Members::one(false, label)),
                _ if self.check_unmarked(&number.value.to_string(), &number.span).is_none() => None,
                _ => match self.puzzle.glyphs.read(&number.value.to_string()) {
                    Some(cell) => self.cell_class(cell, &number.span),
                    None if !self.can_read_drawings => None,
                    None if wanted == Wanted::Floors => self.fail(
                        Diagnostic::new(Code::UnknownName, format!("no floor has the number {}", number.value))
                            .at(&number.span, "not declared")
                            .help("numbered floors are declared like `floor Heat 1..9`"),
                    ),
                    None => self.fail(
                        Diagnostic::new(Code::UnknownName, format!("no piece has the number {}", number.value))
                            .at(&number.span, "not declared")
                            .help("numbered pieces are declared like `piece Tile 1..15`"),
                    ),
                },
            },
        }
    }

    fn named_class(&mut self, name: &Word, wanted: Wanted) -> Option<Members> {
        match name.text.as_str() {
            "any" if wanted == Wanted::Floors => return Some(Members::range(true, 0..self.labelling.declared[1])),
            "any" => {
                let mut members = Members::range(false, 0..self.labelling.declared[0]);
                members.bits.remove(Label::EDGE.into());
                return Some(members);
            }
            "edge" => return Some(Members::one(false, Label::EDGE)),
            "plain" => return Some(Members::one(true, Floor::PLAIN)),
            _ => self.resolve_group(name),
        }
        match self.meaning(name) {
            Some(Meaning::Class(members)) => Some(members),
            Some(Meaning::Broken) => None,
            _ if wanted == Wanted::Floors => {
                self.unknown(name, "floor", &[SymbolKind::Floor, SymbolKind::Group], &["plain"])
            }
            _ => self.unknown(
                name,
                "piece",
                &[SymbolKind::Piece, SymbolKind::Group, SymbolKind::Floor],
                &["any", "edge"],
            ),
        }
    }

    /// Works out what a group holds, if the name is one that is not resolved yet.
    pub(super) fn resolve_group(&mut self, name: &Word) {
        let Some((symbol, meaning)) = self.names.declared.get(&name.text).cloned() else { return };
        let members = match meaning {
            Meaning::Group(_) if self.names.group_depth == limits::NESTING => self.fail(
                Diagnostic::new(Code::Limit, format!("groups are nested more than {} deep", limits::NESTING))
                    .at(&name.span, "one too many")
                    .help("list the members directly"),
            ),
            Meaning::Group(class) => {
                self.names.declared.insert(name.text.clone(), (symbol, Meaning::Resolving));
                self.names.group_depth += 1;
                let members = self.members(class, Wanted::Either);
                self.names.group_depth -= 1;
                members
            }
            Meaning::Resolving => self.fail(
                Diagnostic::new(Code::BadClass, format!("the group `{}` contains itself", name.text))
                    .at(&name.span, "used here")
                    .at(&self.names.symbols[symbol].span, "while it is declared here")
                    .help("build a group from pieces, floors and other groups"),
            ),
            _ => return,
        };
        self.names.declared.insert(name.text.clone(), (symbol, members.map_or(Meaning::Broken, Meaning::Class)));
    }

    pub(super) fn check_unmarked(&mut self, glyph: &str, span: &Span) -> Option<()> {
        if !self.labelling.marked.contains(Glyphs::normal(glyph).as_ref()) {
            return Some(());
        }
        self.fail(
            Diagnostic::new(
                Code::BadField,
                format!("the glyph {} names a field, and is for drawings alone", quote(glyph)),
            )
            .at(span, "no class, and no label")
            .help("name the label, and test its field or set it, as in `[x:Box] -> [x{wear = 1}] if wear(x) == 0`"),
        )
    }

    fn glyph_class(&mut self, text: &Text) -> Option<Members> {
        let glyph = text.value();
        self.check_unmarked(&glyph, &text.span)?;
        if let Some(cell) = self.puzzle.glyphs.read(&glyph) {
            return self.cell_class(cell, &text.span);
        }
        if !self.can_read_drawings {
            return None;
        }
        let mistake = Diagnostic::new(Code::UnknownGlyph, format!("no piece or floor is drawn as {}", quote(&glyph)))
            .at(&text.span, "unknown glyph");
        let cells = || graphemes(&glyph).filter(|&cell| cell != "\n");
        if cells().count() > 1 && cells().all(|cell| self.puzzle.glyphs.read(cell).is_some()) {
            return self.fail(mistake.help("a pattern takes one glyph to a cell, with spaces between; a whole board is tested with `board == \"…\"`"));
        }
        let meant = match nearest(&glyph, self.puzzle.glyphs.all().take(self.most_candidates()).map(|(text, _)| text)) {
            _ if self.names.declared.contains_key(&glyph) => Some(glyph.clone()),
            near => near.map(|near| format!("\"{near}\"")),
        };
        self.fail(match meant {
            Some(meant) => mistake.help(format!("did you mean `{meant}`?")).fix(&text.span, meant),
            None => mistake.help(format!("declare it, as in `piece Name {}`", text.span.text().lines().next()?)),
        })
    }

    fn cell_class(&mut self, cell: Cell, span: &Span) -> Option<Members> {
        let (piece, floor) = (self.puzzle.kind(cell.label()), self.puzzle.floor_kind(cell.floor()));
        let mistake = match (piece, floor) {
            (Some(piece), Some(floor)) => {
                Diagnostic::new(Code::BadClass, format!("{} draws both a piece and a floor", quote(span.text())))
                    .at(span, "not a class")
                    .help(format!("write `{} on {}`", piece.name, floor.name))
            }
            (Some(piece), None) if piece.alike => {
                Diagnostic::new(Code::BadClass, format!("one `{}` cannot be named alone", piece.name))
                    .at(span, "this picks out one")
                    .at(&piece.span, "but they are all `alike`")
                    .help(format!("write `{}`, or make this glyph a kind of its own", piece.name))
            }
            (None, Some(_)) => {
                return self.used(Members::one(true, cell.floor()), floor.map(|kind| kind.name.clone()), span);
            }
            _ => return self.used(Members::one(false, cell.label()), piece.map(|kind| kind.name.clone()), span),
        };
        self.fail(mistake)
    }

    /// Naming a label counts as using its kind.
    fn used(&mut self, members: Members, kind: Option<String>, span: &Span) -> Option<Members> {
        if let Some(text) = kind {
            self.meaning(&Word { text, span: span.clone() });
        }
        Some(members)
    }
}

fn wrong_sort(span: &Span, is_floor: bool) -> Diagnostic {
    let name = span.text();
    if is_floor {
        Diagnostic::new(Code::BadClass, format!("{} is a floor, but a piece is needed here", quote(name)))
            .at(span, "a floor")
            .help(format!("a floor comes after `on`: `. on {name}` is that floor with nothing on it"))
    } else {
        Diagnostic::new(Code::BadClass, format!("{} is not a floor", quote(name)))
            .at(span, "a floor is needed here")
            .help("name a kind declared with `floor`, or `plain`")
    }
}

pub(super) fn not_one(span: &Span, variable: &str) -> Diagnostic {
    Diagnostic::new(Code::BadClass, format!("{} does not say which label is meant", quote(span.text())))
        .at(
            span,
            if span.text().contains('|') {
                "one cell: `|` means \"or\", and spaces separate cells"
            } else {
                "exactly one is needed here"
            },
        )
        .help(format!(
            "name one glyph; or, to move what matched, write `{variable}:{}` on the left and `{variable}` here",
            span.text()
        ))
}
