//! `table`, and its calls.

use std::sync::Arc;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::Checker;
use super::declarations::backwards;
use super::definitions::wrong_arguments;
use super::values::{self, LabelValue, Numberless, Value};
use crate::language::syntax::DIRECTIONS;
use crate::language::syntax::tree::{self, Expr, Glyphs, Member, Word};
use crate::puzzle::board::Direction;
use crate::puzzle::{Entries, Layer, Number, Sort, Table};
use crate::text::diagnostic::{Code, Diagnostic, grouped, plural};
use crate::text::limits;
use crate::text::source::Span;

/// A table and its types.
pub(super) struct Function {
    name: Word,
    table: Arc<Table>,
    /// Each with an item of that type.
    keys: Vec<(Sort, Span)>,
    result: Sort,
    /// Whether some result is a number, or a label that has one.
    has_number: bool,
}

impl Sort {
    fn noun(self) -> &'static str {
        match self {
            Sort::Number => "a number",
            Sort::Label(layer) => values::noun(layer),
            Sort::Direction => "a direction",
        }
    }
}

/// A single item, or the members of a range.
struct Item {
    sort: Sort,
    members: Vec<i64>,
    is_range: bool,
    span: Span,
}

impl Checker<'_> {
    pub(super) fn table(&mut self, written: &tree::Table) -> Option<Function> {
        let entries = self.each(&written.entries, |checker, entry| checker.each(entry, Self::table_item));
        let otherwise = self.maybe(&written.otherwise, Self::table_item);
        let (entries, otherwise) = (entries?, otherwise?);
        let (result, keys) = entries[0].split_last()?;
        let (mut results, mut places) = (Entries::default(), HashMap::<_, Span>::default());
        for entry in &entries {
            self.check_entry(entry, &entries[0])?;
            let span = entry[0].span.to(&entry[keys.len() - 1].span);
            for nth in 0..entry.iter().map(|item| item.members.len()).max()? {
                let mut key: SmallVec<_> =
                    entry.iter().map(|item| item.members[if item.is_range { nth } else { 0 }]).collect();
                let result = key.pop()?;
                if let Some(first) = places.insert(key.clone(), span.clone()) {
                    return self.fail(repeated_key(&span, &first));
                }
                results.insert(key, result);
            }
        }
        if let Some(otherwise) = &otherwise {
            self.check_sort(otherwise, result)?;
            if otherwise.is_range {
                return self.fail(bad_table("`else` takes one result", &otherwise.span, "a range").help("choose one"));
            }
        }
        let table = Table::new(results, otherwise.map(|item| item.members[0]));
        let has_number = table.results().any(|index| match result.sort {
            Sort::Label(Layer::Piece) => self.puzzle.labels[index as usize].number.is_some(),
            Sort::Label(Layer::Floor) => self.puzzle.floors[index as usize].number.is_some(),
            Sort::Number | Sort::Direction => true,
        });
        let keys = keys.iter().map(|key| (key.sort, key.span.clone())).collect();
        Some(Function { name: written.name.clone(), table: Arc::new(table), keys, result: result.sort, has_number })
    }

    fn check_entry(&mut self, entry: &[Item], first: &[Item]) -> Option<()> {
        let key = |entry: &[Item]| entry[0].span.to(&entry[entry.len() - 2].span);
        if entry.len() != first.len() {
            return self.fail(
                bad_table("the keys of this table differ in length", &key(entry), &plural(entry.len() - 1, "part"))
                    .at(&key(first), plural(first.len() - 1, "part"))
                    .help("give every key the same parts, and put a comma between entries"),
            );
        }
        entry.iter().zip(first).try_for_each(|(item, model)| self.check_sort(item, model))?;
        let mut ranges = entry.iter().filter(|item| item.is_range);
        let Some(one) = ranges.next() else { return Some(()) };
        let Some(other) = ranges.find(|other| other.members.len() != one.members.len()) else { return Some(()) };
        self.fail(
            bad_table("these ranges differ in length", &other.span, &plural(other.members.len(), "member"))
                .at(&one.span, plural(one.members.len(), "member"))
                .help("the ranges of an entry pair up in order: make them equally long"),
        )
    }

    fn check_sort(&mut self, item: &Item, model: &Item) -> Option<()> {
        if item.sort == model.sort {
            return Some(());
        }
        self.fail(
            bad_table("the entries of this table differ in type", &item.span, item.sort.noun())
                .at(&model.span, model.sort.noun())
                .help("use one type in each place; a label stands in quotes, and a number does not"),
        )
    }

    fn table_item(&mut self, written: &Glyphs) -> Option<Item> {
        let span = written.span();
        let (sort, members) = match (&written.first, &written.last) {
            (Member::Number(number), None) => (Sort::Number, vec![number.value]),
            (Member::Number(low), Some(Member::Number(high))) => {
                if low.value > high.value {
                    return self.fail(backwards(&span));
                }
                self.count_entries(high.value.abs_diff(low.value), &span)?;
                (Sort::Number, (low.value..=high.value).collect())
            }
            (Member::Name(word), None) if DIRECTIONS.contains(&word.text.as_str()) || word.text == "mirrored" => {
                if Direction::named(&word.text).is_none() {
                    let help = "write an entry for each, as in `right -> 1, left -> 1`";
                    return self
                        .fail(bad_table("a table holds single directions", &span, "not one direction").help(help));
                }
                (Sort::Direction, vec![self.direction_value(word)?])
            }
            (member, None) => self.sole_label(member).map(|(layer, index)| (Sort::Label(layer), vec![index]))?,
            _ => self.label_range(written)?,
        };
        Some(Item { sort, members, is_range: written.last.is_some(), span })
    }

    fn label_range(&mut self, written: &Glyphs) -> Option<(Sort, Vec<i64>)> {
        let (span, glyphs) = (written.span(), self.expand(written, limits::LABELS)?);
        self.count_entries(glyphs.len() as u64, &span)?;
        let labels = glyphs.iter().map(|glyph| self.glyph_label(&glyph.text, &span)).collect::<Option<Vec<_>>>()?;
        let layer = labels.first()?.0;
        if labels.iter().any(|(other, _)| *other != layer) {
            return self.fail(bad_table("this range holds both pieces and floors", &span, "mixed").help("narrow it"));
        }
        Some((Sort::Label(layer), labels.into_iter().map(|(_, index)| index).collect()))
    }

    fn count_entries(&mut self, more: u64, span: &Span) -> Option<()> {
        let was_over = self.names.range_members > limits::TABLE_RANGES;
        self.names.range_members = self.names.range_members.saturating_add(more);
        match self.names.range_members > limits::TABLE_RANGES {
            false => Some(()),
            true if was_over => None,
            true => self.fail(
                Diagnostic::new(
                    Code::Limit,
                    format!("the ranges in tables have more than {} members", grouped(limits::TABLE_RANGES)),
                )
                .at(span, "the limit is passed here")
                .help("give the commonest result with `else`, or work it out in a `let`"),
            ),
        }
    }

    pub(super) fn look_up(&mut self, function: &Function, arguments: &[Expr], whole: &Span) -> Option<Value> {
        if arguments.len() != function.keys.len() {
            return self.fail(wrong_arguments(&function.name, function.keys.len(), arguments.len(), whole));
        }
        let pairs: Vec<_> = arguments.iter().zip(&function.keys).collect();
        let keys = self.each(&pairs, |checker, (argument, key)| checker.key(argument, key, &function.name))?;
        let index = Number::lookup(&function.table, keys);
        let Sort::Label(layer) = function.result else { return Some(Value::of(function.result, index)) };
        let numberless = (!function.has_number).then(|| Numberless::Table(function.name.span.clone()));
        Some(Value::Label(LabelValue { layer, index, numberless }))
    }

    fn key(&mut self, argument: &Expr, (wanted, model): &(Sort, Span), table: &Word) -> Option<Number> {
        let value = match wanted {
            Sort::Number => return self.number(argument),
            Sort::Direction => self.value_or_facing(argument)?,
            Sort::Label(_) => self.value(argument)?,
        };
        let found = match value {
            Value::Direction(direction) if *wanted == Sort::Direction => return Some(direction),
            Value::Label(label) if Sort::Label(label.layer) == *wanted => {
                return Some(self.bare_index(label.layer, label.index));
            }
            value => value.noun(),
        };
        let help = match wanted {
            Sort::Direction => "pass a direction, such as `facing` or `up`",
            Sort::Label(Layer::Floor) => "pass a floor variable, as `f` is in `[Box on f]`",
            _ => "pass a variable that matched a piece, as `x` does in `[x:Box]`",
        };
        self.fail(
            Diagnostic::new(Code::TypeMismatch, format!("`{}` takes {} here", table.text, wanted.noun()))
                .at(&argument.span, found)
                .at(model, wanted.noun())
                .help(help),
        )
    }
}

fn bad_table(message: &str, span: &Span, label: &str) -> Diagnostic {
    Diagnostic::new(Code::BadTable, message).at(span, label)
}

fn repeated_key(again: &Span, first: &Span) -> Diagnostic {
    if again == first {
        return bad_table("this key has several results", again, "one key")
            .help("write a range of keys, or one result");
    }
    super::duplicate("this table has a key twice", again, first, "give each key one entry; `else` takes all the rest")
}
