//! Lowers brackets to patterns, and moves into their classes whatever a condition says of one symbol.

use std::ops::Range;

use itertools::Itertools;

use super::{Binding, Lowering, Reading};
use crate::engine::core::*;
use crate::puzzle::board::{Facing, Label};
use crate::puzzle::{self, Axis, Bracket, Capture, Comparison, Operator, Search};
use crate::text::source::Span;

/// Stands for a part of the spec, and numbers the items that are made for it.
#[derive(Clone, Copy)]
pub struct Key<'k, T>(&'k T, usize);

impl<T> Key<'_, T> {
    /// Those of a place, of the symbols and of a length.
    const REGISTERS: usize = LAYERS + 2;

    pub fn of(part: &T, nth: usize) -> Key<'_, T> {
        Key(part, nth * Self::REGISTERS)
    }
}

/// A bracket as a pattern.
pub struct Laid {
    pub pattern: Pattern,
    /// For each item of the bracket, those of the pattern: a run of one or more is a cell and a run.
    pub items: Vec<Range<usize>>,
}

impl Lowering<'_> {
    fn item<T>(&mut self, Key(part, first): Key<T>, classes: [Class; LAYERS]) -> Item {
        let may_be_edge = classes.iter().all(|class| class.contains(VOID as usize));
        let symbols =
            std::array::from_fn(|layer| self.register(part, first + layer, || Domain::Symbols(classes[layer].clone())));
        Item {
            place: self.register(part, first + LAYERS, || Domain::Place { may_be_edge }),
            symbols,
            classes,
            run: None,
        }
    }

    /// One cell of the board, with any floor.
    pub(super) fn plain_item<T>(&mut self, key: Key<T>, contents: Class) -> Item {
        self.item(key, [contents, self.program.alphabet.on_board(FLOOR)])
    }

    pub(super) fn length_register<T>(&mut self, Key(part, first): Key<T>) -> Register {
        let cells = self.program.layout.cells() as i64;
        self.register(part, first + LAYERS + 1, || Domain::Numbers(0, cells))
    }

    /// Binds a variable, or gives the condition that it is met again.
    pub(super) fn capture(&mut self, capture: Option<Capture>, item: &Item, layer: usize, is_optional: bool) -> Expr {
        let (place, symbol) = (item.place, item.symbols[layer]);
        match capture {
            None => Expr::TRUE,
            Some(Capture::Bind(variable)) => {
                self.bindings[variable.0] = Binding { place, symbol, number: Expr::Const(0) };
                Expr::TRUE
            }
            Some(Capture::Same(variable)) => {
                let is_edge = Expr::In(Source::Register(symbol), self.program.alphabet.class([VOID]));
                let same = self.same(self.bindings[variable.0].symbol, symbol);
                if is_optional { Expr::any([is_edge, same]) } else { same }
            }
        }
    }

    /// That two registers hold the same label, or the same floor.
    pub(super) fn same(&mut self, a: Register, b: Register) -> Expr {
        let has_parts = !self.program.alphabet.rigid().is_disjoint(self.program.symbols_in(a));
        let [a, b] = [a, b].map(|own| if has_parts { self.read(Reading::Label, own) } else { self.symbol(own) });
        Expr::compare(Comparison::Equal, a, b)
    }

    fn classes(&self, item: &puzzle::Item) -> [Class; LAYERS] {
        let alphabet = &self.program.alphabet;
        let mut classes = [
            alphabet.contents_where(|label| label != Label::EDGE && item.class.contains(label)),
            alphabet.floors_where(|floor| item.floors.as_ref().is_none_or(|floors| floors.contains(floor))),
        ];
        for (class, capture) in classes.iter_mut().zip([item.capture, item.floor_capture]) {
            if let Some(Capture::Same(variable)) = capture {
                let first = self.program.symbols_in(self.bindings[variable.0].symbol);
                let labels =
                    members(first).filter_map(|part| alphabet.part(part).and(alphabet.label(part))).collect_vec();
                class.intersect_with(&(first | &alphabet.contents_where(|label| labels.contains(&label))));
            }
            class.set(VOID as usize, item.admits_edge());
        }
        classes
    }

    /// Binds their variables, and gives the condition on those that come again. `None` if one cannot be laid.
    pub(super) fn brackets(&mut self, brackets: &[Bracket], facing: Facing) -> (Option<Vec<Laid>>, Expr) {
        let (mut all, mut conditions) = (Vec::new(), Vec::new());
        for bracket in brackets {
            let (mut items, mut ranges) = (Vec::new(), Vec::new());
            for written in &bracket.items {
                let (item, start) = (self.item(Key::of(written, 0), self.classes(written)), items.len());
                if let Some(run) = written.run {
                    let length = self.length_register(Key::of(written, 0));
                    items.extend(std::iter::repeat_n(item.clone(), run.least));
                    items.push(Item { run: Some(length), ..item });
                    if let Some(name) = run.name {
                        let least = Expr::Const(run.least as i64);
                        self.bindings[name.0].number = Expr::arithmetic(Operator::Add, Expr::Number(length), least);
                    }
                } else {
                    conditions.push(self.capture(written.capture, &item, CONTENT, written.optional));
                    conditions.push(self.capture(written.floor_capture, &item, FLOOR, written.optional));
                    items.push(item);
                }
                ranges.push(start..items.len());
            }
            let span = bracket.items[0].span.to(&bracket.items[bracket.items.len() - 1].span);
            let pattern = self.pattern(items, bracket.has_several_rows().then_some(bracket.columns), facing, &span);
            let anchor = ranges[bracket.anchor].start;
            all.push(pattern.map(|pattern| Laid { pattern: Pattern { anchor, ..pattern }, items: ranges }));
        }
        (all.into_iter().collect(), Expr::all(conditions))
    }

    /// Anchored at its first item. `None` if it would cover a cell twice on a board that wraps.
    pub(super) fn pattern(
        &mut self,
        items: Vec<Item>,
        columns: Option<usize>,
        facing: Facing,
        span: &Span,
    ) -> Option<Pattern> {
        self.parts += items.len();
        let layout = &self.program.layout;
        let (way, columns) = (layout.turn(facing, 0, 1), columns.unwrap_or(items.len()));
        let across = if columns < items.len() { layout.turn(facing, 1, 0) } else { (0, 0) };
        let lap = |offset: Offset| match offset {
            _ if !layout.wrap || offset == (0, 0) => usize::MAX,
            (0, _) => layout.columns,
            (_, 0) => layout.rows,
            _ => (1..=layout.columns)
                .map(|laps| laps * layout.rows)
                .find(|steps| steps % layout.columns == 0)
                .unwrap_or(0),
        };
        let fixed = columns - items.iter().filter(|item| item.run.is_some()).count();
        let fits = fixed <= lap(way) && items.len() / columns <= lap(across);
        fits.then(|| Pattern { items, columns, anchor: 0, way, across, lap: lap(way), span: span.clone() })
    }

    /// A pattern in a condition, facing one way.
    pub(super) fn search(&mut self, search: &Search, facing: Facing, order: Order) -> Option<Query> {
        let (patterns, condition) = self.search_parts(search, facing)?;
        self.query(patterns, condition, order)
    }

    pub(super) fn search_parts(&mut self, search: &Search, facing: Facing) -> Option<(Vec<Pattern>, Expr)> {
        if self.is_too_large() {
            return None;
        }
        self.face(search.facing, facing.direction);
        let (laid, same) = self.brackets(&search.brackets, facing);
        let patterns = laid?.into_iter().map(|laid| laid.pattern).collect();
        let guard = search.guard.as_ref().map_or(Expr::TRUE, |guard| self.condition(guard));
        Some((patterns, Expr::all([same, guard])))
    }

    /// `None` if it can never match.
    pub(super) fn query(&self, patterns: Vec<Pattern>, condition: Expr, order: Order) -> Option<Query> {
        let mut query = Query { patterns, order, ..Query::default() };
        let mut open = vec![condition];
        while let Some(condition) = open.pop() {
            let test = match condition {
                Expr::All(parts) => {
                    open.extend(parts.into_iter().rev());
                    continue;
                }
                Expr::Matched(inner) => {
                    open.push(*inner);
                    continue;
                }
                test => match self.program.tabulated(Expr::Matched(Box::new(test))) {
                    Expr::Matched(inner) => *inner,
                    table => table,
                },
            };
            match test {
                Expr::Const(0) | Expr::Miss => return None,
                Expr::Const(_) => {}
                Expr::All(parts) => open.extend(parts.into_iter().rev()),
                test if self.program.may_fault(&test) => {
                    let rest = Expr::all([test].into_iter().chain(open.drain(..).rev()));
                    query.guard = Some(self.program.tabulated(self.matched(rest)));
                }
                Expr::In(Source::Register(register), class) if let Some(own) = class_of(&mut query, register) => {
                    own.intersect_with(&class)
                }
                test => query.tests.push(test),
            }
        }
        for item in query.patterns.iter_mut().flat_map(|pattern| &mut pattern.items) {
            // The slots of a cell are void together.
            let (admits_edge, is_void_only) =
                (item.admits_edge(), item.classes.iter().any(|own| members(own).all(|symbol| symbol == VOID)));
            for class in &mut item.classes {
                if is_void_only {
                    class.clear();
                }
                class.set(VOID as usize, admits_edge);
            }
        }
        let can_match = query.items().all(|item| item.run.is_some() || !item.classes[CONTENT].is_clear());
        can_match.then_some(query)
    }

    /// Whether any of the queries has a match.
    pub(super) fn exists(&self, queries: Vec<Query>) -> Expr {
        if let Some(tests) = queries.iter().map(|query| self.pinned(query)).collect::<Option<Vec<Expr>>>() {
            return Expr::any(tests);
        }
        // Whether an error comes before the first match depends on the order.
        let ordered =
            |query: Query| Query { order: if query.guard.is_some() { Order::Reading } else { Order::Any }, ..query };
        Expr::Exists(queries.into_iter().map(ordered).collect())
    }

    /// A query that only asks about the cells round a place which is known already, as tests of those cells.
    fn pinned(&self, query: &Query) -> Option<Expr> {
        let ([pattern], [first, second], None) = (&query.patterns[..], &query.tests[..], &query.guard) else {
            return None;
        };
        let pin = |test: &Expr| {
            let Expr::Compare(Comparison::Equal, pair) = test else { return None };
            let [Expr::Coordinate(axis, a), Expr::Coordinate(other, b)] = **pair else { return None };
            let item = |place: Register| pattern.items.iter().position(|item| item.place == place);
            match (item(a), item(b)) {
                (Some(item), None) if axis == other => Some((axis, item, b)),
                (None, Some(item)) if axis == other => Some((axis, item, a)),
                _ => None,
            }
        };
        let ((axis, pinned, known), second) = (pin(first)?, pin(second)?);
        let other = if axis == Axis::Row { Axis::Column } else { Axis::Row };
        if second != (other, pinned, known) || pattern.has_runs() || !pattern.items[pinned].is_solid() {
            return None;
        }

        let (alphabet, mut tests) = (&self.program.alphabet, Vec::new());
        let others = (0..pattern.items.len()).filter(|&nth| nth != pinned);
        for (nth, layer) in [pinned].into_iter().chain(others).cartesian_product(0..LAYERS) {
            let (item, offset) = (&pattern.items[nth], pattern.offset(pinned, nth));
            let is_told = layer != CONTENT || item.admits_edge();
            if !(is_told && alphabet.on_board(layer).is_subset(&item.classes[layer])) {
                let place = Place { offset, ..Place::at(Origin::Match(known)) };
                tests.push(Expr::In(Source::Slot(layer, place), item.classes[layer].clone()));
            }
        }
        Some(Expr::all(tests))
    }

    /// Leaves out a query that has the very matches of an earlier one, as a symmetric pattern has when it is turned.
    pub(super) fn sum(&self, terms: Vec<(Query, Expr)>) -> Expr {
        let (mut kept, mut has_repeats) = (Vec::<(Query, Expr)>::new(), false);
        for (query, number) in terms {
            let footprint = self.footprint(&query);
            let is_copy = |(known, _): &(Query, Expr)| {
                let is_bare = |query: &Query| query.conditions().next().is_none();
                !self.program.may_fault(&number)
                    && is_bare(known)
                    && is_bare(&query)
                    && footprint.is_some()
                    && self.footprint(known) == footprint
            };
            if kept.iter().any(is_copy) {
                continue;
            }
            let may_coincide = |(known, _): &(Query, Expr)| {
                let Some((known, own)) = self.footprint(known).zip(footprint.as_ref()) else { return true };
                let meet = |a: &[Class; LAYERS], b: &[Class; LAYERS]| a.iter().zip(b).all(|(a, b)| !a.is_disjoint(b));
                known.len() == own.len() && known.iter().zip(own).all(|(a, b)| a.0 == b.0 && meet(a.1, b.1))
            };
            has_repeats |= footprint.is_none() || kept.iter().any(may_coincide);
            kept.push((query, number));
        }
        let is_safe = !self.program.may_fault(&Expr::Sum(Sum { terms: kept.clone(), has_repeats }));
        for (query, number) in &mut kept {
            // The order tells which match on the same cells gives the number, and whether a part of the sum overflows.
            if number.constant().is_some() || !has_repeats && is_safe {
                query.order = Order::Any;
            }
        }
        if kept.is_empty() { Expr::Const(0) } else { Expr::Sum(Sum { terms: kept, has_repeats }) }
    }

    /// The cells of every match from the first in reading order, with their classes, if they are always the same.
    fn footprint<'q>(&self, query: &'q Query) -> Option<Vec<(Offset, &'q [Class; LAYERS])>> {
        let [pattern] = &query.patterns[..] else { return None };
        if !pattern.items.iter().all(Item::is_solid) || self.program.layout.wrap && pattern.items.len() > 1 {
            return None;
        }
        let offsets = (0..pattern.items.len()).map(|nth| pattern.offset(0, nth)).collect_vec();
        let first = offsets.iter().copied().min()?;
        let cells =
            offsets.iter().zip(&pattern.items).map(|(own, item)| ((own.0 - first.0, own.1 - first.1), &item.classes));
        Some(cells.sorted_by_key(|cell| cell.0).collect())
    }
}

/// The class of the item that binds a register.
fn class_of(query: &mut Query, register: Register) -> Option<&mut Class> {
    let items = query.patterns.iter_mut().flat_map(|pattern| &mut pattern.items).filter(|item| item.run.is_none());
    items
        .flat_map(|item| item.symbols.into_iter().zip(&mut item.classes))
        .find(|own| own.0 == register)
        .map(|own| own.1)
}
