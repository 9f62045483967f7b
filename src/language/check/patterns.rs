//! The two sides of a rule.

use itertools::Itertools;

use super::classes::not_one;
use super::expressions::as_name;
use super::names::{is_lower_case, is_reserved};
use super::values::{LabelValue, Value};
use super::variables::{Bound, Held};
use super::{Checker, SymbolKind};
use crate::language::syntax::tree::{self, Braces, Content, Expr, FloorContent, Suffix, Word};
use crate::puzzle::board::Label;
use crate::puzzle::{Bracket, Capture, FloorWrite, Item, Layer, Number, PieceWrite, Run, Write};
use crate::text::diagnostic::{Code, Diagnostic, edited, plural};
use crate::text::sorting::Arranged;
use crate::text::source::Span;

/// The class's only word, if that is a variable's.
fn as_variable(class: &tree::Class) -> Option<&Word> {
    class.as_name().filter(|name| is_lower_case(&name.text) && !["any", "edge", "plain"].contains(&name.text.as_str()))
}

fn repetition(cell: &tree::Cell) -> Option<(Suffix, &Span)> {
    cell.suffixes.iter().find(|(suffix, _)| *suffix != Suffix::Optional).map(|(suffix, span)| (*suffix, span))
}

fn misplaced(span: &Span, what: &str, help: &str) -> Diagnostic {
    Diagnostic::new(Code::BadPattern, what).at(span, "not on this side").help(help)
}

impl Checker<'_> {
    pub(super) fn left_side(&mut self, brackets: &[tree::Bracket]) -> Option<Vec<Bracket>> {
        self.each(brackets, Self::left_bracket)
    }

    fn left_bracket(&mut self, written: &tree::Bracket) -> Option<Bracket> {
        let rows = self.each(&written.rows, |checker, row| checker.each(row, Self::item));
        self.check_rectangle(written)?;
        let items: Vec<Item> = rows?.into_iter().flatten().collect();
        let is_needed = |item: &Item| item.run.map_or(!item.admits_edge(), |run| run.least > 0);
        let Some(anchor) = items.iter().position(is_needed) else {
            return self.fail(
                Diagnostic::new(Code::BadPattern, "this pattern has no cell that must be on the board")
                    .at(&written.span, "it would match everywhere off the board")
                    .help("write `any` for one `_`, `+` for a `*`, or remove a `?`"),
            );
        };
        Some(Bracket { columns: written.rows[0].len(), items, anchor })
    }

    fn check_rectangle(&mut self, written: &tree::Bracket) -> Option<()> {
        let whole = |row: &[tree::Cell]| row[0].span.to(&row[row.len() - 1].span);
        let first = &written.rows[0];
        if let Some((_, star)) = written.rows.iter().flatten().find_map(repetition).filter(|_| written.rows.len() > 1) {
            return self.fail(
                Diagnostic::new(Code::BadRun, "a pattern of several rows cannot have a run")
                    .at(star, "a run")
                    .help("runs work in patterns of one row"),
            );
        }
        let Some(uneven) = written.rows.iter().find(|row| row.len() != first.len()) else { return Some(()) };
        self.fail(
            Diagnostic::new(Code::ShapeMismatch, "the rows of this pattern differ in length")
                .at(&whole(uneven), plural(uneven.len(), "cell"))
                .at(&whole(first), plural(first.len(), "cell"))
                .help("fill the shorter row with `_`, which matches anything"),
        )
    }

    fn item(&mut self, cell: &tree::Cell) -> Option<Item> {
        if let Some(braces) = cell.braces.as_ref().or(cell.floor.as_ref().and_then(|floor| floor.braces.as_ref())) {
            let (name, value) = &braces.settings[0];
            self.report(
                Diagnostic::new(Code::BadField, "fields are set on the right side of a rule, and not matched")
                    .at(&braces.span, "not on this side")
                    .help(format!(
                        "name the cell, as in `[x]`, and test its field: `if {}(x) == {}`",
                        name.text,
                        value.span.text()
                    )),
            );
        }
        let repeated = repetition(cell);
        let (class, name) = match &cell.content {
            Content::Wildcard => (Some(self.labels_from(0)), cell.binder.as_ref()),
            Content::Class(class) => match as_variable(class).filter(|_| cell.binder.is_none()) {
                Some(name) => (Some(self.labels_from(2)), Some(name)),
                None => (self.class(class), cell.binder.as_ref()),
            },
            Content::Computed(number) => {
                let help = "name the cell and test it, as in `[x y] … if y == x + 1`; a class needs no parentheses";
                (
                    self.fail(misplaced(&number.span, "a number is computed only on the right side", help)),
                    cell.binder.as_ref(),
                )
            }
            Content::Reversed(_) => (
                self.fail(misplaced(
                    &cell.span,
                    "`reverse` stands only on the right side",
                    "name the run here, as in `r:any+`",
                )),
                None,
            ),
        };
        let kind = if repeated.is_some() { SymbolKind::Run } else { SymbolKind::Variable };
        let capture = self.maybe(&name, |checker, name| checker.capture(name, kind, &cell.span));
        let floor = self.maybe(&cell.floor, |checker, floor| {
            let FloorContent::Class(class) = &floor.content else {
                let help = "name the floor and test it, as in `[. on f] … if f == 2`; a class needs no parentheses";
                return checker.fail(misplaced(&floor.span, "a floor is computed only on the right side", help));
            };
            let bare = as_variable(class).filter(|_| floor.binder.is_none());
            let floors = if bare.is_some() { Some(checker.every_floor()) } else { checker.floors(class) };
            let name = floor.binder.as_ref().or(bare);
            let span = name.map_or(floor.span.clone(), |name| name.span.to(&floor.span));
            let capture = checker.maybe(&name, |checker, name| checker.capture(name, SymbolKind::FloorVariable, &span));
            Some((checker.narrowed(floors?, capture?), capture?))
        });
        let (class, capture) = (self.narrowed(class?, capture?), capture?);
        let (floors, floor_capture) = floor?.map_or((None, None), |(floors, capture)| (Some(floors), capture));
        // A `?` before `on` is overruled by it, since only cells on the board have floors.
        let floor_start = cell.floor.as_ref().map_or(0, |floor| floor.span.start);
        let optional =
            cell.suffixes.iter().any(|(suffix, span)| *suffix == Suffix::Optional && span.start > floor_start);
        let span = cell.span.clone();
        let Some((suffix, star)) = repeated else {
            return Some(Item { span, class, floors, optional, capture, floor_capture, run: None });
        };
        let fault = match () {
            _ if floor_capture.is_some() => {
                Some(("a run cannot name its floor", "test the floor with a class instead"))
            }
            _ if cell.suffixes.len() > 1 => Some(("a cell takes only one of `?`, `*` and `+`", "keep one")),
            _ if class.only() == Some(Label::EDGE) => {
                Some(("a run lies on the board", "write `edge` once, beside the run"))
            }
            _ => None,
        };
        if let Some((message, help)) = fault {
            return self.fail(Diagnostic::new(Code::BadRun, message).at(star, "a run").help(help));
        }
        let name = capture.map(Capture::variable);
        let run = Some(Run { least: usize::from(suffix == Suffix::OneOrMore), name });
        Some(Item { span, class, floors, optional: false, capture: None, floor_capture: None, run })
    }

    /// `left` is `None` if that side has a mistake; names on this one are checked all the same.
    pub(super) fn right_side(&mut self, rule: &tree::Rule, left: Option<&[Bracket]>) -> Option<Vec<Vec<Write>>> {
        let side = |brackets: &[tree::Bracket]| brackets[0].span.to(&brackets[brackets.len() - 1].span);
        if rule.left.len() != rule.right.len() {
            return self.fail(
                Diagnostic::new(Code::ShapeMismatch, "the two sides have different numbers of brackets")
                    .at(&side(&rule.right), plural(rule.right.len(), "bracket"))
                    .at(&side(&rule.left), plural(rule.left.len(), "bracket"))
                    .help("give each bracket on the left its own on the right; `_` keeps a cell as it is"),
            );
        }
        if let Some(mistake) = left.and_then(|left| self.unnamed_class(rule, left)) {
            return self.fail(mistake);
        }
        let indices: Vec<usize> = (0..rule.right.len()).collect();
        self.each(&indices, |checker, &index| {
            checker.right_bracket(&rule.right[index], &rule.left[index], left.map(|left| &left[index]))
        })
    }

    /// `[Ball .] -> [. Ball]`, where there are several balls.
    fn unnamed_class(&self, rule: &tree::Rule, left: &[Bracket]) -> Option<Diagnostic> {
        fn classes(side: &[tree::Bracket]) -> impl Iterator<Item = Option<&Span>> {
            side.iter().flat_map(|bracket| bracket.rows.iter().flatten()).map(|cell| match &cell.content {
                Content::Class(class) if cell.binder.is_none() && cell.suffixes.is_empty() => Some(&class.span),
                _ => None,
            })
        }
        let items = left.iter().flat_map(|bracket| &bracket.items);
        let wide = classes(&rule.left).zip(items).filter(|(_, item)| {
            item.capture.is_none() && !item.class.is_empty() && self.puzzle.only_label(&item.class).is_none()
        });
        let mut wide = wide.filter_map(|(span, _)| span).collect_vec();
        let mut names = ('a'..='z').cycle().skip(23).take(26).map(String::from).filter(|name| {
            self.bound(name).is_none()
                && !self.names.declared.contains_key(name)
                && self.puzzle.glyphs.read(name).is_none()
        });
        let mut mistake = None;
        for written in classes(&rule.right).flatten() {
            let Some(at) = wide.iter().position(|matched| matched.text() == written.text()) else { continue };
            let (matched, name) = (wide.remove(at), names.next()?);
            let known = mistake.unwrap_or_else(|| not_one(written, &name));
            mistake = Some(known.fix(matched, format!("{name}:{}", matched.text())).fix(written, name));
        }
        let mut mistake = mistake?;
        mistake.help = Some(format!(
            "name what is matched, and write that: `{}`",
            edited(&rule.span, &mistake.fix).split_whitespace().join(" ")
        ));
        Some(mistake)
    }

    fn right_bracket(
        &mut self,
        written: &tree::Bracket,
        other: &tree::Bracket,
        left: Option<&Bracket>,
    ) -> Option<Vec<Write>> {
        let cells: Vec<&tree::Cell> = written.rows.iter().flatten().collect();
        let writes = self.each(&cells, |checker, cell| checker.write(cell));
        self.check_rectangle(written)?;
        let (mut writes, left) = (writes?, left?);
        let mut runs: Vec<usize> = (0..left.items.len()).filter(|&index| left.items[index].run.is_some()).collect();
        let singles = left.items.len() - runs.len();
        // Runs that come back by name are taken first, and starred cells are paired with the rest.
        let stretches =
            writes.iter_mut().zip(&cells).filter(|((_, name), cell)| name.is_some() || repetition(cell).is_some());
        for ((write, name), cell) in stretches.arranged_by_key(|((_, name), _)| name.is_none()) {
            let is_meant = |run: Run| name.is_none() || run.name == *name;
            let found = runs.iter().position(|&index| left.items[index].run.is_some_and(is_meant));
            let Some(found) = found else {
                let (message, help) = match name {
                    Some(_) => ("a run appears once on the right, in its own bracket", "remove this one"),
                    None => (
                        "this starred cell has no run to take its length from",
                        "remove the star, or add a run such as `.*` on the left",
                    ),
                };
                return self.fail(Diagnostic::new(Code::BadRun, message).at(&cell.span, "one too many").help(help));
            };
            write.run = Some(runs.remove(found));
        }
        if let Some(&missing) = runs.first() {
            let run = &left.items[missing];
            let help = match run.run.and_then(|run| run.name) {
                Some(_) => "write its name where its pieces should go, or a starred cell such as `.*` in its stead",
                None => "write `_*` to keep its cells, or a starred piece such as `.*` to fill them",
            };
            return self.fail(
                Diagnostic::new(Code::BadRun, "a run on the left is missing on the right")
                    .at(&written.span, "not in here")
                    .at(&run.span, "this run")
                    .help(help),
            );
        }
        let own_singles = writes.iter().filter(|(write, _)| write.run.is_none()).count();
        if (written.rows.len(), own_singles) != (other.rows.len(), singles) {
            let shape = |rows: usize, cells: usize| match rows {
                1 => plural(cells, "cell"),
                _ => format!("{rows} rows of {}", cells / rows),
            };
            return self.fail(
                Diagnostic::new(Code::ShapeMismatch, "the two sides of this rule differ in shape")
                    .at(&written.span, shape(written.rows.len(), own_singles))
                    .at(&other.span, shape(other.rows.len(), singles))
                    .help("the right side is written over the same cells: `.` empties one, and `_` keeps it"),
            );
        }
        Some(writes.into_iter().map(|(write, _)| write).collect())
    }

    /// A cell on the right, and the run that it names.
    fn write(&mut self, cell: &tree::Cell) -> Option<(Write, Option<crate::puzzle::Variable>)> {
        if let Some(name) = cell.binder.as_ref().or(cell.floor.as_ref().and_then(|floor| floor.binder.as_ref())) {
            let help = format!("write just `{}` here", name.text);
            return self.fail(misplaced(&name.span, "a variable gets its class on the left side", &help));
        }
        if let Some((_, mark)) = cell.suffixes.iter().find(|(suffix, _)| *suffix == Suffix::Optional) {
            let help = "remove it: nothing is written off the board anyway";
            return self.fail(misplaced(mark, "`?` stands only on the left side", help).fix(mark, ""));
        }
        let piece = match &cell.content {
            Content::Wildcard => Some((PieceWrite::Keep, None)),
            Content::Computed(expr) => self.computed_piece(expr).map(|piece| (piece, None)),
            Content::Reversed(name) => {
                self.variable(name, SymbolKind::Run).map(|run| (PieceWrite::RunReversed, Some(run)))
            }
            Content::Class(class) => self.written_class(class),
        };
        let floor = self.maybe(&cell.floor, Self::written_floor);
        let (piece, name) = piece?;
        let piece = match &cell.braces {
            Some(braces) => self.piece_with_fields(piece, braces)?,
            None => piece,
        };
        Some((Write { piece, floor: floor?, run: None }, name))
    }

    fn piece_with_fields(&mut self, piece: PieceWrite, braces: &Braces) -> Option<PieceWrite> {
        let index = match piece {
            PieceWrite::Label(label) if label.is_piece() => Number::Literal(label.0.into()),
            PieceWrite::Variable(variable) => Number::Label(Layer::Piece, variable),
            PieceWrite::Numbered(number) => self.numbered_piece(number),
            PieceWrite::Computed(index) => index,
            _ => {
                return self.fail(
                    Diagnostic::new(Code::BadField, "fields follow a label or a variable")
                        .at(&braces.span, "whose are these?")
                        .help("name the piece on the left and write it here, as in `[x] -> [x{…}]`; those of a floor follow `on`"),
                );
            }
        };
        self.set_fields(Layer::Piece, index, braces).map(PieceWrite::Computed)
    }

    fn written_floor(&mut self, floor: &tree::Floor) -> Option<FloorWrite> {
        let write = match &floor.content {
            FloorContent::Computed(expr) => FloorWrite::Computed(self.floor_index(expr)?),
            FloorContent::Class(class) => match as_variable(class) {
                Some(name) if let Some(index) = self.chosen_label(name, Layer::Floor) => FloorWrite::Computed(index),
                Some(name) => {
                    self.check_not_computed(name, "floor")?;
                    FloorWrite::Variable(self.variable(name, SymbolKind::FloorVariable)?)
                }
                None => FloorWrite::Floor(self.one_floor(class)?),
            },
        };
        let Some(braces) = &floor.braces else { return Some(write) };
        let index = match write {
            FloorWrite::Floor(floor) => Number::Literal(floor.0.into()),
            FloorWrite::Variable(variable) => Number::Label(Layer::Floor, variable),
            FloorWrite::Computed(index) => index,
        };
        self.set_fields(Layer::Floor, index, braces).map(FloorWrite::Computed)
    }

    fn written_class(&mut self, class: &tree::Class) -> Option<(PieceWrite, Option<crate::puzzle::Variable>)> {
        let Some(name) = as_variable(class) else {
            let label = self.one_label(class)?;
            return Some((if label == Label::EDGE { PieceWrite::Keep } else { PieceWrite::Label(label) }, None));
        };
        if self.matched(&name.text).is_some_and(|matched| matched.kind == SymbolKind::Run) {
            return self.variable(name, SymbolKind::Run).map(|run| (PieceWrite::RunForward, Some(run)));
        }
        if let Some(index) = self.chosen_label(name, Layer::Piece) {
            return Some((PieceWrite::Computed(index), None));
        }
        self.check_not_computed(name, "piece")?;
        self.variable(name, SymbolKind::Variable).map(|x| (PieceWrite::Variable(x), None))
    }

    fn computed_piece(&mut self, expr: &Expr) -> Option<PieceWrite> {
        let is_variable = as_name(expr).is_some_and(|name| self.bound(&name.text).is_some());
        match self.value(expr)? {
            Value::Label(LabelValue { layer: Layer::Piece, index, .. }) if !is_variable => {
                Some(PieceWrite::Computed(self.bare_index(Layer::Piece, index)))
            }
            value => self.as_number(value, &expr.span).map(PieceWrite::Numbered),
        }
    }

    /// Refuses the name of a counter, a chosen number or a definition that stands on the right without parentheses.
    fn check_not_computed(&mut self, name: &Word, noun: &str) -> Option<()> {
        if let Some(Bound { holds: Held::Value(choice), .. }) = self.bound(&name.text)
            && matches!(choice.value, Value::Number(_))
        {
            let mistake = Diagnostic::new(Code::BadChoice, format!("`{}` is a number, not a {noun}", name.text));
            return self.fail(
                mistake
                    .at(&name.span, format!("a {noun} is needed here"))
                    .rewrite(&name.span, format!("({})", name.text)),
            );
        }
        let is_declared = self.bound(&name.text).is_none() && !is_reserved(&name.text);
        let Some(&(symbol, _)) = self.names.declared.get(&name.text).filter(|_| is_declared) else { return Some(()) };
        let (message, help) = match self.names.symbols[symbol].kind {
            SymbolKind::Counter => (
                format!("the counter `{}` is a number, not a {noun}", name.text),
                format!("write `({})` for the {noun} with that number", name.text),
            ),
            kind => (
                format!("the {} `{}` is not a {noun}", kind.noun(), name.text),
                format!("what is worked out stands in parentheses, as in `({}(x))`", name.text),
            ),
        };
        self.fail(
            Diagnostic::new(Code::TypeMismatch, message).at(&name.span, format!("a {noun} is needed here")).help(help),
        )
    }
}
