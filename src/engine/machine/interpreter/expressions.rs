//! Specialises expressions. One that scans the board keeps its value until something that it reads is written.

use std::sync::Arc;

use itertools::Itertools;
use smallvec::SmallVec;

use super::compiler::{Address, Compiler};
use super::room::Room;
use super::run::{Exit, FAULT, Run, Step, found, step};
use super::tally::Tally;
use crate::engine::core::{
    self, CONTENT, Class, Drawing, Expr, LAYERS, Mapping, Order, Query, Source, Sum, Symbol, VOID, only_member,
};
use crate::engine::thresholds::interpreter::{MOST_COUNTED, MOST_KEYS, MOST_MEMOISED};
use crate::puzzle::Axis;

pub type Value = Result<i64, Exit>;
type Evaluator<R> = Box<dyn Fn(&mut Run<R>) -> Value + Send + Sync>;

pub enum Operand<R: Room> {
    Register(usize),
    Code(Evaluator<R>),
}

#[derive(Clone, Copy)]
pub struct Memo {
    generation: u64,
    value: Value,
}

impl Memo {
    pub const NONE: Memo = Memo { generation: 0, value: Ok(0) };
}

fn code<R: Room>(code: impl Fn(&mut Run<R>) -> Value + Send + Sync + 'static) -> Operand<R> {
    Operand::Code(Box::new(code))
}

/// Whether it is worked out by a row of instructions, which takes longer to set up than one comparison does.
fn is_block(expression: &Expr) -> bool {
    matches!(expression, Expr::Coordinate(..) | Expr::Arithmetic(..))
}

impl<R: Room> Operand<R> {
    #[inline(always)]
    pub fn value(&self, run: &mut Run<R>) -> Value {
        match self {
            Operand::Register(register) => Ok(run.registers[*register]),
            Operand::Code(code) => code(run),
        }
    }

    /// False where it has no value.
    #[inline(always)]
    pub fn holds(&self, run: &mut Run<R>) -> Result<bool, Exit> {
        match self.value(run) {
            Ok(value) => Ok(value != 0),
            Err(Exit::Miss) => Ok(false),
            Err(exit) => Err(exit),
        }
    }
}

impl<R: Room> Compiler<'_, R> {
    pub fn operand(&mut self, expression: &Expr) -> Operand<R> {
        let operand = self.fresh(expression);
        let is_worth_keeping = match expression {
            Expr::Matched(inner) => inner.has_scan(),
            Expr::Exists(queries) => queries.iter().any(|query| self.counted(query).is_none()),
            Expr::Sum(sum) => sum.terms.iter().any(|term| self.counted(&term.0).is_none()),
            Expr::FirstCorner(_, class) => self.sole_member(class).is_none(),
            _ => matches!(expression, Expr::Bodies(_)),
        };
        if is_worth_keeping { self.memoised(expression, operand) } else { operand }
    }

    pub fn memoised(&mut self, expression: &Expr, operand: Operand<R>) -> Operand<R> {
        let symbols = self.program.alphabet.len();
        let (key, keys) = match expression.free_registers()[..] {
            [] => (self.constant(0), 1),
            [register]
                if symbols <= MOST_KEYS
                    && matches!(self.program.registers.get(register.0), Some(core::Domain::Symbols(_))) =>
            {
                (register.0, symbols)
            }
            _ => return operand,
        };
        let canonical = expression.canonical();
        let first = match self.memoised.iter().find(|known| known.0 == canonical) {
            Some(known) => known.1,
            None if self.memoised.len() == MOST_MEMOISED => return operand,
            None => {
                self.memoised.push((canonical, self.memos));
                self.memos += 2 * keys;
                self.memos - 2 * keys
            }
        };
        let watch = self.watch(self.watch_of(expression));
        code(move |run| {
            let version = run.store.version(watch);
            let at = first + 2 * run.index(key) + version.tier;
            if run.memos[at].generation == version.generation {
                return run.memos[at].value;
            }
            let value = operand.value(run);
            if matches!(value, Ok(_) | Err(Exit::Miss)) {
                run.memos[at] = Memo { generation: version.generation, value };
            }
            value
        })
    }

    fn operands(&mut self, parts: &[Expr]) -> Box<[Operand<R>]> {
        parts.iter().map(|part| self.operand(part)).collect()
    }

    fn fresh(&mut self, expression: &Expr) -> Operand<R> {
        match expression {
            Expr::Const(value) => Operand::Register(self.constant(*value)),
            Expr::Miss => code(|_| Err(Exit::Miss)),
            Expr::Number(register) | Expr::Symbol(Source::Register(register)) => {
                Operand::Register(self.reading(*register))
            }
            &Expr::Counter(counter) => code(move |run| Ok(run.store.counters[counter])),
            Expr::Symbol(source) => self.of_symbol(source, |symbol| Ok(symbol as i64)),
            Expr::Map(source, mapping) => {
                let mapping = Arc::clone(mapping);
                self.of_symbol(source, move |symbol| mapping[symbol].ok_or(Exit::Miss))
            }
            Expr::In(source, class) => {
                let class = class.clone();
                self.of_symbol(source, move |symbol| Ok(class.contains(symbol).into()))
            }
            &Expr::Compare(comparison, ref pair) if !pair.iter().any(is_block) => {
                let [a, b] = pair.each_ref().map(|side| self.operand(side));
                code(move |run| Ok(comparison.holds(a.value(run)?, b.value(run)?).into()))
            }
            Expr::Coordinate(..) | Expr::Arithmetic(..) | Expr::Compare(..) => {
                let block = self.block(expression);
                code(move |run| block.value(run))
            }
            Expr::Lookup(table, keys) => {
                let table = Arc::clone(table);
                if let [key] = &keys[..] {
                    let key = self.operand(key);
                    return code(move |run| table.get(&[key.value(run)?]).ok_or(Exit::Miss));
                }
                let keys = self.operands(keys);
                code(move |run| {
                    let key: SmallVec<[i64; 4]> = keys.iter().map(|key| key.value(run)).try_collect()?;
                    table.get(&key).ok_or(Exit::Miss)
                })
            }
            Expr::Not(inner) => {
                let inner = self.operand(inner);
                code(move |run| Ok((inner.value(run)? == 0).into()))
            }
            Expr::All(parts) | Expr::Any(parts) => {
                let (parts, decisive) = (self.operands(parts), matches!(expression, Expr::Any(_)));
                code(move |run| {
                    for part in &parts {
                        if (part.value(run)? != 0) == decisive {
                            return Ok(decisive.into());
                        }
                    }
                    Ok((!decisive).into())
                })
            }
            Expr::If(three) => {
                let [test, yes, no] = three.each_ref().map(|part| self.operand(part));
                code(move |run| if test.value(run)? != 0 { yes.value(run) } else { no.value(run) })
            }
            Expr::Matched(inner) => {
                let inner = self.operand(inner);
                code(move |run| Ok(inner.holds(run)?.into()))
            }
            Expr::Exists(queries) => self.exists(queries),
            Expr::Sum(sum) => self.sum(sum),
            Expr::FirstCorner(axis, class) => self.first_corner(*axis, class),
            Expr::Sorted(ranks) => self.sorted(Arc::clone(ranks)),
            Expr::Shows(drawing) => self.shows(drawing),
            Expr::Joined(places) => {
                let [a, b] = places.map(|place| self.reading(place));
                self.has_stamps = true;
                code(move |run| Ok(run.are_joined(run.index(a), run.index(b))?.into()))
            }
            Expr::Bodies(class) => {
                let leaders = self.leaders(class);
                code(move |run| leaders.find(run).map(|tier| run.bodies[tier].led_cells().len() as i64))
            }
        }
    }

    fn of_symbol(&mut self, source: &Source, value: impl Fn(usize) -> Value + Send + Sync + 'static) -> Operand<R> {
        match source {
            Source::Register(register) => {
                let register = self.reading(*register);
                code(move |run| value(run.index(register)))
            }
            Source::Slot(layer, place) => {
                let (layer, address): (usize, Address) = (*layer, self.address(place));
                code(move |run| value(run.symbol(address.index(run), layer) as usize))
            }
        }
    }

    /// If a query's matches are just the slots that hold one of a few symbols, those.
    fn counted(&self, query: &Query) -> Option<Vec<usize>> {
        let ([item], None) = (query.items().collect_array()?, query.conditions().next()) else { return None };
        let narrow =
            (0..LAYERS).filter(|&layer| !self.possible(layer).is_subset(&item.classes[layer])).at_most_one().ok()?;
        let symbols = item.classes[narrow.unwrap_or(CONTENT)].intersection(&self.survey.reachable).collect_vec();
        (symbols.len() <= MOST_COUNTED).then_some(symbols)
    }

    fn exists(&mut self, queries: &[Query]) -> Operand<R> {
        if let Some(symbols) = queries.iter().map(|query| self.counted(query)).collect::<Option<Vec<_>>>() {
            let symbols = symbols.concat();
            return code(move |run| {
                Ok((symbols.iter().fold(0, |all, &symbol| all | run.store.count(symbol)) != 0).into())
            });
        }
        let searches: Box<[Step<R>]> =
            queries.iter().map(|query| self.query(query, step(|_| Err(Exit::Found)))).collect();
        code(move |run| Ok(found(searches.iter().try_for_each(|search| search(run)))?.into()))
    }

    fn sum(&mut self, sum: &Sum) -> Operand<R> {
        let counted = sum.terms.iter().map(|(query, number)| self.counted(query).filter(|_| *number == Expr::TRUE));
        if let Some(symbols) = counted.collect::<Option<Vec<_>>>().filter(|_| !sum.has_repeats) {
            let symbols = symbols.concat();
            return code(move |run| Ok(symbols.iter().map(|&symbol| i64::from(run.store.count(symbol))).sum()));
        }
        if let [(query, Expr::Const(1))] = &sum.terms[..]
            && !sum.has_repeats
            && let Some(scan) = self.bare_scan(query)
        {
            return code(move |run| scan.count(run));
        }
        let (total, has_repeats) = (self.temporary(), sum.has_repeats);
        let search = |(query, number): &(Query, Expr)| {
            let (number, cover) = (self.operand(number), has_repeats.then(|| self.cover(&query.patterns)));
            let add = step::<R>(move |run| {
                if let Some(cover) = &cover {
                    let mut cells = cover.cells(run);
                    cells.sort_unstable();
                    let covered = run.memory.covered.last_mut().expect("the sum has begun");
                    if !covered.insert(cells) {
                        return Ok(());
                    }
                    run.meter.hold(covered.len() * 3 * size_of::<SmallVec<[u32; 4]>>())?;
                }
                run.registers[total] = number.value(run)?.checked_add(run.registers[total]).ok_or(FAULT)?;
                Ok(())
            });
            self.query(query, add)
        };
        let searches: Box<[Step<R>]> = sum.terms.iter().map(search).collect();
        code::<R>(move |run| {
            run.registers[total] = 0;
            run.covered.extend(has_repeats.then(Default::default));
            searches.iter().try_for_each(|search| search(run))?;
            run.covered.pop_if(|_| has_repeats);
            Ok(run.registers[total])
        })
    }

    /// The only member of a class, if no two slots ever hold it.
    fn sole_member(&mut self, class: &Class) -> Option<Symbol> {
        only_member(&(class & &self.survey.reachable)).filter(|&symbol| self.is_sole(symbol))
    }

    fn first_corner(&mut self, axis: Axis, class: &Class) -> Operand<R> {
        if let Some(symbol) = self.sole_member(class) {
            let (down, right) = self.program.alphabet.inset(symbol);
            let offset = 1 - axis.of((down as usize, right as usize));
            return code::<R>(move |run| {
                let index = run.store.sole_index(symbol as usize);
                Ok(index.map_or(0, |index| axis.of(run.level.frame.place(index)) + offset))
            });
        }
        let scan = self.scan((CONTENT, class), Vec::new(), None, (Order::Reading, Tally::OTHER));
        code(move |run| {
            let mut corner = 0;
            found(scan.each(run, |run, index| {
                let (down, right) = run.level.program.alphabet.inset(run.content(index));
                corner = axis.of(run.level.frame.place(index)) + 1 - axis.of((down as usize, right as usize));
                Err(Exit::Found)
            }))?;
            Ok(corner)
        })
    }

    fn sorted(&mut self, ranks: Mapping) -> Operand<R> {
        code(move |run| {
            Ok(run.level.frame.indices().filter_map(|index| ranks[run.content(index) as usize]).is_sorted().into())
        })
    }

    fn shows(&mut self, drawing: &Drawing) -> Operand<R> {
        let later = self
            .program
            .alphabet
            .symbols()
            .map(|symbol| (self.survey.drawn[symbol as usize] > 0).then(|| self.survey.later(symbol)));
        let (later, classes) = (later.collect_vec(), drawing.classes.clone());
        let mut slots = Vec::new();
        for ((index, start), &drawn) in self.frame.indices().zip(&self.program.start).zip(&drawing.cells) {
            let is_sure = |layer: usize| {
                later[start[layer] as usize].as_ref().is_some_and(|all| all.is_subset(&classes[drawn as usize][layer]))
            };
            let layers = if start[CONTENT] == VOID { 1 } else { LAYERS };
            slots.extend((0..layers).filter(|&layer| !is_sure(layer)).map(|layer| (index as u32, layer as u32, drawn)));
        }
        self.reserve(size_of_val(&slots[..]));
        code(move |run| {
            let holds = |&(index, layer, drawn): &(u32, u32, u32)| {
                classes[drawn as usize][layer as usize].contains(run.symbol(index as usize, layer as usize) as usize)
            };
            Ok(slots.iter().all(holds).into())
        })
    }
}
