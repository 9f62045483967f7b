//! Lowers numbers and conditions.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use smallvec::smallvec;

use super::queries::Key;
use super::{Lowering, Reading, Translation};
use crate::engine::core::*;
use crate::puzzle::board::{Facing, Label, Picture};
use crate::puzzle::{
    self, Axis, Comparison, Condition, Guard, Layer, Number, Operator, Search, Selection, Table, Things, Variable,
};

impl Lowering<'_> {
    pub(super) fn whole_number(&mut self, number: &Number) -> Expr {
        let number = self.number(number);
        self.program.tabulated(number)
    }

    /// It is false where it has no match.
    pub(super) fn whole_condition(&mut self, condition: &Condition) -> Expr {
        let condition = self.condition(condition);
        self.program.tabulated(self.matched(condition))
    }

    pub(super) fn guard(&mut self, guard: &Option<Guard>) -> Expr {
        guard.as_ref().map_or(Expr::TRUE, |guard| self.condition(&guard.condition))
    }

    pub(super) fn matched(&self, condition: Expr) -> Expr {
        match condition {
            Expr::Miss => Expr::FALSE,
            _ if self.program.may_miss(&condition) => Expr::Matched(Box::new(condition)),
            _ => condition,
        }
    }

    /// True, once a number has been worked out without a miss or an error.
    pub(super) fn has_value(&self, number: Expr) -> Expr {
        let number = self.program.tabulated(number);
        if !self.program.may_miss(&number) && !self.program.may_fault(&number) {
            return Expr::TRUE;
        }
        Expr::compare(Comparison::AtLeast, number, Expr::Const(i64::MIN))
    }

    pub(super) fn symbol(&self, register: Register) -> Expr {
        match only_member(self.program.symbols_in(register)) {
            Some(symbol) => Expr::Const(symbol.into()),
            None => Expr::Symbol(Source::Register(register)),
        }
    }

    pub(super) fn read(&mut self, reading: Reading, register: Register) -> Expr {
        Expr::Map(Source::Register(register), self.mapping(reading))
    }

    fn mapping(&mut self, reading: Reading) -> Mapping {
        let (alphabet, puzzle) = (&self.program.alphabet, self.puzzle);
        let number = |symbol| puzzle.number(alphabet.label(symbol)?);
        let read = |symbol| match reading {
            Reading::Label => alphabet.label(symbol).map(|label| label.0.into()),
            Reading::Floor => Some(alphabet.floor(symbol).map_or(Layer::NO_FLOOR, |floor| floor.0.into())),
            Reading::Number => number(symbol),
            Reading::Rank if symbol == EMPTY => Some(i64::MAX),
            Reading::Rank => number(symbol).map(|number| number - 1),
        };
        Arc::clone(self.mappings.entry(reading).or_insert_with(|| alphabet.mapping(read)))
    }

    /// The symbol that a number stands for.
    pub(super) fn translated(&mut self, translation: Translation, number: &Number) -> Expr {
        let key = self.number(number);
        let table = self.table(translation);
        self.program.tabulated(Expr::lookup(&table, vec![key]))
    }

    fn table(&mut self, translation: Translation) -> Arc<Table> {
        let Lowering { program: Program { alphabet, layout, .. }, puzzle, tables, .. } = self;
        let of_symbols = |key: &dyn Fn(Symbol) -> Option<i64>| {
            let symbols = alphabet.symbols().filter(|&symbol| symbol != VOID);
            Table::of_pairs(symbols.filter_map(|symbol| Some((key(symbol)?, symbol.into()))), None)
        };
        let numbered = |symbol| {
            let label = alphabet.label(symbol)?;
            puzzle.number(label).filter(|&number| puzzle.label_numbered(number) == Some(label))
        };
        let make = || match translation {
            Translation::LabelToSymbol => of_symbols(&|symbol| Some(alphabet.label(symbol)?.0.into())),
            Translation::NumberToSymbol => of_symbols(&numbered),
            Translation::FloorToSymbol => of_symbols(&|symbol| Some(alphabet.floor(symbol)?.0.into())),
            Translation::CellsToLink => {
                let entry = |(from, to, weight)| {
                    let places = [from, to].map(|cell| layout.place(cell));
                    (
                        places.into_iter().flat_map(|(row, column)| [row, column]).map(|own| own as i64 + 1).collect(),
                        weight,
                    )
                };
                Table::new(layout.links().map(entry).collect(), None)
            }
        };
        Arc::clone(tables.entry(translation).or_insert_with(|| Arc::new(make())))
    }

    /// The row or column of a cell of a piece, given the offset from that cell to the one that was matched.
    fn coordinate(&self, axis: Axis, binding: (Register, Register), offset: impl Fn(Symbol) -> Offset) -> Expr {
        let (place, symbol) = binding;
        let along = |symbol| if axis == Axis::Row { offset(symbol).0 } else { offset(symbol).1 } as i64;
        let inset = match members(self.program.symbols_in(symbol)).map(along).all_equal_value() {
            Ok(inset) => Expr::Const(inset),
            Err(_) => Expr::Map(Source::Register(symbol), self.program.alphabet.mapping(|symbol| Some(along(symbol)))),
        };
        Expr::arithmetic(Operator::Subtract, Expr::Coordinate(axis, place), inset)
    }

    fn corner(&self, axis: Axis, binding: (Register, Register)) -> Expr {
        self.coordinate(axis, binding, |symbol| self.program.alphabet.inset(symbol))
    }

    fn bound(&self, variable: Variable) -> (Register, Register) {
        (self.bindings[variable.0].place, self.bindings[variable.0].symbol)
    }

    fn link(&mut self, pair: [Variable; 2]) -> Expr {
        let from_first = |symbol| self.program.alphabet.part(symbol).map_or((0, 0), |part| part.1);
        let ends = pair.into_iter().cartesian_product([Axis::Row, Axis::Column]);
        let key = ends.map(|(variable, axis)| self.coordinate(axis, self.bound(variable), from_first)).collect();
        Expr::Lookup(self.table(Translation::CellsToLink), key)
    }

    fn number(&mut self, number: &Number) -> Expr {
        self.parts += 1;
        let (layout, alphabet) = (&self.program.layout, &self.program.alphabet);
        match number {
            Number::Literal(value) => Expr::Const(*value),
            Number::Counter(counter) => Expr::Counter(*counter),
            Number::Size(axis) => Expr::Const(axis.of((layout.rows, layout.columns))),
            Number::Of(variable) => self.read(Reading::Number, self.bindings[variable.0].symbol),
            Number::Label(Layer::Piece, variable) => self.read(Reading::Label, self.bindings[variable.0].symbol),
            Number::Label(Layer::Floor, variable) => self.read(Reading::Floor, self.bindings[variable.0].symbol),
            Number::Corner(axis, variable) => self.corner(*axis, self.bound(*variable)),
            Number::FirstCorner(axis, class) => Expr::FirstCorner(*axis, alphabet.first_cells(&self.contents(class))),
            Number::Length(variable) | Number::Facing(variable) | Number::Chosen(variable) => {
                self.bindings[variable.0].number.clone()
            }
            Number::Arithmetic(first, operations) => operations.iter().fold(self.number(first), |left, operation| {
                Expr::arithmetic(operation.operator, left, self.number(&operation.operand))
            }),
            Number::Lookup(table, keys) => Expr::lookup(table, keys.iter().map(|key| self.number(key)).collect()),
            Number::If(test, pair) => Expr::choice(self.condition(test), self.number(&pair[0]), self.number(&pair[1])),
            Number::Link(from, to) => self.link([*from, *to]),
            Number::Count(things) => {
                let queries = self.things(things);
                self.sum(queries.into_iter().map(|query| (query, Expr::Const(1))).collect())
            }
            Number::Sum(sum) => {
                let mut terms = Vec::new();
                for facing in self.facings(&sum.search) {
                    let Some((patterns, condition)) = self.search_parts(&sum.search, facing) else { continue };
                    let number = self.whole_number(&sum.number);
                    let condition = Expr::all([condition, self.has_value(number.clone())]);
                    terms.extend(self.query(patterns, condition, Order::Forced(facing.direction)).zip(Some(number)));
                }
                self.sum(terms)
            }
            Number::Bodies(class) => {
                let pieces = alphabet.contents_where(|label| label.is_piece() && class.contains(label));
                Expr::choice(self.bond_check(), Expr::Bodies(pieces), Expr::Miss)
            }
        }
    }

    pub(super) fn condition(&mut self, condition: &Condition) -> Expr {
        self.parts += 1;
        match condition {
            Condition::Not(inner) => self.condition(inner).negated(),
            Condition::And(sides) => Expr::all(sides.iter().map(|side| self.condition(side))),
            Condition::Or(sides) => Expr::any(sides.iter().map(|side| self.condition(side))),
            Condition::If(three) => {
                Expr::choice(self.condition(&three[0]), self.condition(&three[1]), self.condition(&three[2]))
            }
            Condition::Compare(comparison, pair) => {
                Expr::compare(*comparison, self.number(&pair[0]), self.number(&pair[1]))
            }
            Condition::Same(a, b) => self.same(self.bindings[a.0].symbol, self.bindings[b.0].symbol),
            Condition::Is(variable, class) => Expr::In(
                Source::Register(self.bindings[variable.0].symbol),
                self.program.alphabet.contents_where(|label| class.contains(label)),
            ),
            Condition::Among(index, set) => {
                let members = Table::new(set.ones().map(|member| (smallvec![member as i64], 1)).collect(), Some(0));
                Expr::compare(Comparison::Equal, Expr::lookup(&Arc::new(members), vec![self.number(index)]), Expr::TRUE)
            }
            Condition::HasValue(number) => {
                let number = self.number(number);
                self.has_value(number)
            }
            Condition::Exists(things) => {
                let queries = self.things(things);
                self.exists(queries)
            }
            Condition::AllOn(selection) => {
                let queries = self.pieces(selection, &|_, _, is_on| is_on.negated());
                self.exists(queries).negated()
            }
            Condition::At(selection, place) => {
                let place = place.each_ref().map(|number| self.whole_number(number));
                let queries = self.pieces(selection, &|lowering, item, _| {
                    let corners = [Axis::Row, Axis::Column]
                        .map(|axis| lowering.corner(axis, (item.place, item.symbols[CONTENT])));
                    Expr::all(
                        corners.into_iter().zip(place.clone()).map(|(a, b)| Expr::compare(Comparison::Equal, a, b)),
                    )
                });
                // Both numbers are worked out first, whatever stands on the board.
                Expr::all(place.map(|number| self.has_value(number)).into_iter().chain([self.exists(queries)]))
            }
            Condition::Shows(puzzle::Drawing::Written(index), _) => self.shows(&self.puzzle.pictures[*index]),
            Condition::Shows(puzzle::Drawing::Target, _) => {
                self.game.setup.target.as_ref().map_or(Expr::FALSE, |target| self.shows(target))
            }
            Condition::Sorted => Expr::Sorted(self.mapping(Reading::Rank)),
            Condition::Joined(a, b) => {
                let places = [a, b].map(|variable| self.bindings[variable.0].place);
                Expr::all([self.bond_check(), Expr::Joined(places)])
            }
            Condition::Linked(from, to) => {
                let link = self.link([*from, *to]);
                self.matched(self.has_value(link))
            }
        }
    }

    /// Its members on the board.
    fn contents(&self, class: &puzzle::Class) -> Class {
        self.program.alphabet.contents_where(|label| label != Label::EDGE && class.contains(label))
    }

    fn facings(&self, search: &Search) -> Vec<Facing> {
        let only = search.only.and_then(|variable| self.bindings[variable.0].number.constant());
        let is_tried = |facing: &Facing| {
            only.is_none_or(|only| !facing.mirrored && facing.direction.is_some_and(|way| way as i64 == only))
        };
        search.facings.iter().copied().filter(is_tried).collect()
    }

    fn things(&mut self, things: &Things) -> Vec<Query> {
        match things {
            Things::Pieces(selection) => self.pieces(selection, &|_, _, is_on| is_on),
            Things::Matches(search) => {
                let facings = self.facings(search).into_iter().take(search.distinct_facings().len());
                facings.filter_map(|facing| self.search(search, facing, Order::Any)).collect()
            }
        }
    }

    /// The first cells of some pieces. Their condition is made from the one that the piece is on the selection's floors.
    fn pieces(&mut self, selection: &Selection, condition: &dyn Fn(&Self, &Item, Expr) -> Expr) -> Vec<Query> {
        let alphabet = &self.program.alphabet;
        let floors = selection.floors.as_ref().map(|floors| alphabet.floors_where(|floor| floors.contains(floor)));
        let mut singles = alphabet.first_cells(&self.contents(&selection.class));
        let rigid = members(&singles).filter_map(|first| Some((first, alphabet.part(first)?.0.offsets.clone())));
        let mut shapes = rigid.map(|(first, offsets)| (alphabet.class([first]), offsets)).collect_vec();
        singles.difference_with(&alphabet.rigid());
        shapes.push((singles, vec![(0, 0)]));

        let mut queries = Vec::new();
        for (nth, (class, offsets)) in shapes.into_iter().enumerate() {
            let item = self.plain_item(Key::of(selection, nth), class);
            let floor = |offset| match offset {
                (0, 0) => Source::Register(item.symbols[FLOOR]),
                offset => Source::Slot(FLOOR, Place { offset, ..Place::at(Origin::Piece(item.place)) }),
            };
            let beneath = floors.iter().cartesian_product(offsets);
            let is_on = Expr::all(beneath.map(|(floors, offset)| Expr::In(floor(offset), floors.clone())));
            let condition = condition(self, &item, is_on);
            let pattern = self.pattern(vec![item], None, Facing::AS_WRITTEN, &selection.span);
            queries.extend(pattern.and_then(|pattern| self.query(vec![pattern], condition, Order::Any)));
        }
        queries
    }

    fn shows(&self, picture: &Picture) -> Expr {
        let (alphabet, mut known) = (&self.program.alphabet, HashMap::default());
        let mut drawing = Drawing { classes: Vec::new(), cells: Vec::new() };
        for (cell, drawn) in picture.cells.iter().enumerate().take(self.program.start.len()) {
            let glyph = (drawn.map(|drawn| drawn.unlinked()), picture.marks.get(&cell).map(Arc::as_ptr));
            drawing.cells.push(*known.entry(glyph).or_insert_with(|| {
                let contents = alphabet.contents_where(|label| picture.admits_label(cell, label));
                let mut floors = alphabet.floors_where(|floor| picture.admits_floor(cell, floor));
                floors.set(VOID as usize, floors.contains(alphabet.background()[FLOOR] as usize));
                drawing.classes.push([contents, floors]);
                drawing.classes.len() as u32 - 1
            }));
        }
        Expr::Shows(Arc::new(drawing))
    }
}
