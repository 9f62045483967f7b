//! `field`. Each combination of a label and its fields becomes a label, and so reading and writing one are lookups.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use foldhash::HashSet;
use itertools::Itertools;
use smallvec::smallvec;

use super::declarations::{BUILT_IN_FLOORS, BUILT_IN_LABELS, backwards, too_many_labels};
use super::expressions::{as_member, as_name, bare};
use super::names::{Meaning, is_lower_case};
use super::values::Value;
use super::{Checker, SymbolKind};
use crate::language::syntax::tree::{self, Body, Braces, Expr, FieldValues, Form, Member, Statement, Word};
use crate::puzzle::board::{Bare, Cell, Direction, Label, Marks};
use crate::puzzle::{Entries, Field, Layer, Number, Sort, Table};
use crate::text::diagnostic::{Code, Diagnostic, listing, quote};
use crate::text::limits;
use crate::text::source::Span;

/// How the labels that were declared relate to all that there are. Each array has the pieces first, then the floors.
#[derive(Default)]
pub(super) struct Labelling {
    /// How many there are without their combinations.
    pub declared: [usize; 2],
    /// From each label to its bare one, in a layer with fields.
    bare: [Option<Arc<Table>>; 2],
    /// The glyphs that name fields.
    pub marked: HashSet<String>,
}

/// A field before the labels are multiplied.
struct Declared<'a> {
    name: &'a Word,
    layer: Layer,
    sort: Sort,
    values: Vec<i64>,
    /// An index into `values`.
    start: usize,
    owners: FixedBitSet,
}

/// The contents of the three tables of a [`Field`].
#[derive(Clone, Default)]
struct Lookups {
    value_of: Entries,
    cleared: Entries,
    with_value: Entries,
}

impl<'a> Checker<'a> {
    pub(super) fn fields(&mut self, statements: &'a [Statement]) {
        let mut declared = Vec::new();
        for Statement { span, body } in statements {
            let Body::Field(written) = body else { continue };
            let field = self.field(written).filter(|field| self.has_room(field, &declared));
            let meaning = if field.is_some() { Meaning::Field(declared.len()) } else { Meaning::Broken };
            self.declare(&written.name, SymbolKind::Field, span, meaning);
            declared.extend(field);
        }

        let mut lookups = vec![Lookups::default(); declared.len()];
        let [labels, floors] = [Layer::Piece, Layer::Floor].map(|layer| self.multiply(layer, &declared, &mut lookups));
        self.puzzle.glyphs.bare = Arc::new(Bare { labels, floors });
        for (Declared { name, layer, sort, values, start, .. }, lookups) in declared.into_iter().zip(lookups) {
            let [value_of, cleared, with_value] = [lookups.value_of, lookups.cleared, lookups.with_value]
                .map(|entries| Arc::new(Table::new(entries, None)));
            let (name, span, start) = (name.text.clone(), name.span.clone(), values[start]);
            self.puzzle.fields.push(Field { name, span, layer, sort, values, start, value_of, cleared, with_value });
        }
    }

    fn field(&mut self, written: &'a tree::Field) -> Option<Declared<'a>> {
        let (values, owners) = (self.field_values(&written.values), self.owners(&written.owners));
        let ((sort, values), (layer, owners)) = (values?, owners?);
        let start = self.maybe(&written.start, |checker, start| {
            let found = constant(start).filter(|&(own, _)| own == sort);
            let position = found.and_then(|(_, value)| values.iter().position(|&own| own == value));
            position.or_else(|| {
                let mistake = checker.not_a_value(&written.name.text, sort, &values, start.span());
                checker.fail(mistake)
            })
        })?;
        Some(Declared { name: &written.name, layer, sort, values, start: start.unwrap_or(0), owners })
    }

    fn field_values(&mut self, written: &FieldValues) -> Option<(Sort, Vec<i64>)> {
        match written {
            FieldValues::Directions(words) => Some((Sort::Direction, self.direction_values(words)?)),
            FieldValues::Range(low, high) if low.value > high.value => self.fail(backwards(&low.span.to(&high.span))),
            FieldValues::Range(low, high) if high.value.abs_diff(low.value) > limits::LABELS as u64 => {
                self.fail(too_many_combinations(&low.span.to(&high.span)))
            }
            FieldValues::Range(low, high) => Some((Sort::Number, (low.value..=high.value).collect())),
        }
    }

    fn owners(&mut self, written: &Option<tree::Class>) -> Option<(Layer, FixedBitSet)> {
        let Some(class) = written else { return Some((Layer::Floor, (0..self.labelling.declared[1]).collect())) };
        let (layer, owners) = self.labels_in(class)?;
        let kinds = owners.ones().filter(|_| layer == Layer::Piece).filter_map(|at| self.puzzle.kind(Label(at as u16)));
        let Some(kind) = { kinds }.find(|kind| kind.rigid || kind.alike) else { return Some((layer, owners)) };
        let option = if kind.rigid { "rigid" } else { "alike" };
        self.fail(
            Diagnostic::new(Code::BadField, format!("a piece that is `{option}` cannot have a field"))
                .at(&class.span, format!("this includes `{}`", kind.name))
                .at(&kind.span, format!("which is `{option}`"))
                .help(format!("leave it out of the class, or remove `{option}`")),
        )
    }

    /// Whether the labels stay within their limit with one more field.
    fn has_room(&mut self, field: &Declared, earlier: &[Declared]) -> bool {
        // Fields of one value add no label, but each takes an entry in the tables for every label that has it.
        const MOST_ENTRIES: usize = 16 * limits::LABELS;
        let of_layer = earlier.iter().chain([field]).filter(|own| own.layer == field.layer);
        let mut counts = vec![(1_usize, 0); self.labelling.declared[field.layer as usize]];
        for own in of_layer {
            own.owners
                .ones()
                .for_each(|at| counts[at] = (counts[at].0.saturating_mul(own.values.len()), counts[at].1 + 1));
        }
        let labels = counts.iter().fold(0, |sum: usize, &(labels, _)| sum.saturating_add(labels));
        let built_in = if field.layer == Layer::Piece { BUILT_IN_LABELS } else { BUILT_IN_FLOORS };
        let has_room = labels - built_in <= limits::LABELS
            && counts.iter().map(|&(labels, fields)| labels * fields).sum::<usize>() <= MOST_ENTRIES;
        if !has_room {
            self.report(too_many_combinations(&field.name.span));
        }
        has_room
    }

    /// Appends the combinations to the labels of a layer, and gives the bare label of each.
    fn multiply(&mut self, layer: Layer, fields: &[Declared], lookups: &mut [Lookups]) -> Vec<u16> {
        if fields.iter().all(|field| field.layer != layer) {
            return Vec::new();
        }
        let facts = if layer == Layer::Piece { &mut self.puzzle.labels } else { &mut self.puzzle.floors };
        let mut bare = (0..facts.len() as u16).collect_vec();
        for label in 0..facts.len() {
            let own =
                || fields.iter().enumerate().filter(|(_, field)| field.layer == layer && field.owners.contains(label));
            // A combination has a digit for each field, which counts on from its start. The bare label is number 0.
            let (count, appended) = (own().map(|(_, field)| field.values.len()).product::<usize>(), facts.len());
            let index = |combination: usize| if combination == 0 { label } else { appended + combination - 1 } as i64;
            facts.resize(appended + count - 1, facts[label]);
            bare.resize(facts.len(), label as u16);
            let mut stride = 1;
            for (nth, Declared { values, start, .. }) in own() {
                for combination in 0..count {
                    let digit = combination / stride % values.len();
                    let (value, cleared) =
                        (values[(start + digit) % values.len()], index(combination - digit * stride));
                    lookups[nth].value_of.insert(smallvec![index(combination)], value);
                    lookups[nth].cleared.insert(smallvec![index(combination)], cleared);
                    lookups[nth].with_value.insert(smallvec![cleared, value], index(combination));
                }
                stride *= values.len();
            }
        }
        let pairs = (0..).zip(&bare).map(|(index, &bare)| (index, bare.into()));
        let off_board = Some((Layer::NO_FLOOR, Layer::NO_FLOOR)).filter(|_| layer == Layer::Floor);
        self.labelling.bare[layer as usize] = Some(Arc::new(Table::of_pairs(pairs.chain(off_board), None)));
        bare
    }
}

impl Checker<'_> {
    /// A set of declared labels with all of their combinations.
    pub(super) fn with_combinations(&self, layer: Layer, mut labels: FixedBitSet) -> FixedBitSet {
        let Bare { labels: of_pieces, floors: of_floors } = &*self.puzzle.glyphs.bare;
        let bare = if layer == Layer::Piece { of_pieces } else { of_floors };
        labels.grow(bare.len());
        for (index, &own) in bare.iter().enumerate().skip(self.labelling.declared[layer as usize]) {
            labels.set(index, labels.contains(own.into()));
        }
        labels
    }

    /// The index of a label without its fields.
    pub(super) fn bare_index(&self, layer: Layer, index: Number) -> Number {
        match &self.labelling.bare[layer as usize] {
            Some(table) if index.copies_a_label() => Number::lookup(table, vec![index]),
            _ => index,
        }
    }

    pub(super) fn read_field(&mut self, field: usize, arguments: &[Expr], whole: &Span) -> Option<Value> {
        let variable = arguments.iter().exactly_one().ok().and_then(as_name);
        let Some(variable) = variable.filter(|name| is_lower_case(&name.text) && name.text != "plain") else {
            let name = &self.puzzle.fields[field].name;
            return self.fail(
                Diagnostic::new(Code::BadField, format!("the field `{name}` is read from one variable"))
                    .at(whole, "whose?")
                    .help(format!("name the piece or floor in a pattern, as in `[x:Box]`, and write `{name}(x)`")),
            );
        };
        let (layer, variable) = self.cell_variable(variable)?;
        let field = &self.puzzle.fields[field];
        let value = match layer == field.layer {
            true => Number::lookup(&field.value_of, vec![Number::Label(layer, variable)]),
            false => no_match(),
        };
        Some(Value::of(field.sort, value))
    }

    /// The index of a label once the fields in the braces are set.
    pub(super) fn set_fields(&mut self, layer: Layer, index: Number, braces: &Braces) -> Option<Number> {
        let settings = self.settings(braces, |checker, field, written| match (checker.value(written)?, field.1) {
            (Value::Direction(direction), Sort::Direction) => Some(direction),
            (value, Sort::Direction) => checker.fail(
                Diagnostic::new(
                    Code::TypeMismatch,
                    format!("the field `{}` takes a direction", checker.puzzle.fields[field.0].name),
                )
                .at(&written.span, value.noun())
                .help("write one such as `up`, `facing` or `opposite(facing)`"),
            ),
            (value, _) => checker.as_number(value, &written.span),
        })?;
        Some(settings.into_iter().fold(index, |index, (field, value)| match &self.puzzle.fields[field] {
            field if field.layer == layer => field.written(index, value),
            _ => no_match(),
        }))
    }

    /// Each field in the braces, with what `check` makes of its value.
    fn settings<T>(
        &mut self,
        braces: &Braces,
        check: impl Fn(&mut Self, (usize, Sort), &Expr) -> Option<T>,
    ) -> Option<Vec<(usize, T)>> {
        if let Some((name, _)) = braces.settings.iter().duplicates_by(|(name, _)| &name.text).next() {
            let mistake = Diagnostic::new(Code::BadField, format!("the field `{}` is given twice", name.text));
            return self.fail(mistake.at(&name.span, "again here").help("keep one"));
        }
        self.each(&braces.settings, |checker, (name, value)| match checker.meaning(name) {
            Some(Meaning::Field(field)) => {
                Some((field, check(checker, (field, checker.puzzle.fields[field].sort), value)?))
            }
            Some(Meaning::Broken) => None,
            _ => checker.unknown(name, "field", &[SymbolKind::Field], &[]),
        })
    }

    /// Gives the cell of a glyph the fields in some braces, and narrows the glyph's marks to match.
    pub(super) fn mark(&mut self, mut cell: Cell, layer: Layer, braces: &Braces, marks: &mut Marks) -> Option<Cell> {
        let settings = self.settings(braces, |checker, (field, sort), written| {
            let Field { name, values, .. } = &checker.puzzle.fields[field];
            let value = signed_constant(written).filter(|(own, value)| *own == sort && values.contains(value));
            let mistake = checker.not_a_value(name, sort, values, &written.span);
            value.map(|(_, value)| value).or_else(|| checker.fail(mistake))
        })?;
        for ((field, value), (name, _)) in settings.into_iter().zip(&braces.settings) {
            let field = &self.puzzle.fields[field];
            let Some(marked) = field.set(cell, value).filter(|_| field.layer == layer) else {
                let owner = match layer {
                    Layer::Piece => self.puzzle.kind(cell.label()).map_or(".", |kind| &kind.name),
                    Layer::Floor => self.puzzle.floor_kind(cell.floor()).map_or("plain", |kind| &kind.name),
                };
                return self.fail(
                    Diagnostic::new(Code::BadField, format!("this `{owner}` has no field `{}`", name.text))
                        .at(&name.span, "not one of its fields")
                        .at(&field.span, "the field is declared here")
                        .help("remove it, or add the label to those after `of`"),
                );
            };
            let fitting = if layer == Layer::Piece { &mut marks.labels } else { &mut marks.floors };
            (0..fitting.len())
                .filter(|&at| field.value_of.get(&[at as i64]) != Some(value))
                .for_each(|at| fitting.remove(at));
            cell = marked;
        }
        Some(cell)
    }

    fn not_a_value(&self, field: &str, sort: Sort, values: &[i64], span: &Span) -> Diagnostic {
        let text = |value: &i64| format!("`{}`", self.puzzle.value_text(sort, *value));
        let help = match sort {
            Sort::Direction => format!("write {}", listing(&values.iter().map(text).collect_vec(), "or")),
            _ => format!("write a number from {} to {}", values[0], values[values.len() - 1]),
        };
        let message = format!("{} is not among the values of `{field}`", quote(span.text()));
        Diagnostic::new(Code::BadField, message).at(span, "not one of them").help(help)
    }
}

fn constant(written: &Member) -> Option<(Sort, i64)> {
    match written {
        Member::Number(number) => Some((Sort::Number, number.value)),
        Member::Name(word) => Some((Sort::Direction, Direction::named(&word.text)? as i64)),
        _ => None,
    }
}

fn signed_constant(written: &Expr) -> Option<(Sort, i64)> {
    match &*bare(written).form {
        Form::Negate(inner) => {
            signed_constant(inner).filter(|own| own.0 == Sort::Number).map(|(sort, value)| (sort, -value))
        }
        _ => constant(as_member(written)?),
    }
}

/// What the field of a piece is on a floor, and the other way round.
fn no_match() -> Number {
    Number::Lookup(Arc::new(Table::of_pairs([], None)), vec![Number::Literal(0)])
}

fn too_many_combinations(span: &Span) -> Diagnostic {
    too_many_labels(span).help("each combination of a label and its fields counts: narrow the ranges, or the owners")
}
