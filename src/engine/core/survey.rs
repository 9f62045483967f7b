//! The abstract interpreter: what can ever be in a slot, and how many of each symbol there can be.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Class, EMPTY, Effect, Expr, Program, Rewrite, Source, Stmt, Symbol, VOID, Write, members};
use crate::text::source::Span;

/// Combinations of operands that are tried, to list what an expression can come to.
const MOST_COMBINATIONS: usize = 1 << 14;
/// Rounds after which symbols that still beget others, as by `(x + 1)`, are taken to beget all.
const MOST_ROUNDS: usize = 128;
/// Times that the weight of a symbol is raised before its family is taken to have no bound.
const MOST_WEIGHT: usize = 16;

pub struct Survey<'p> {
    program: &'p Program,
    /// The symbols that can be on the board.
    pub reachable: Class,
    /// How many slots start with each symbol.
    pub drawn: Vec<usize>,
    /// Any member of the first class may give way to any of the second.
    replacements: Vec<(Class, Class)>,
    exchanges: Vec<Exchange<'p>>,
}

/// What one rewrite takes off the board and puts on it, beside what it only carries.
struct Exchange<'p> {
    span: Option<&'p Span>,
    spent: Vec<Class>,
    made: Vec<Class>,
    /// Of these it may make any number.
    made_in_runs: Class,
}

impl<'p> Survey<'p> {
    pub fn of(program: &'p Program) -> Survey<'p> {
        let (alphabet, statements) = (&program.alphabet, program.statements());
        let mut drawn = vec![0; alphabet.len()];
        for alike in program.start.chunk_by(|a, b| a == b) {
            alike[0].iter().for_each(|&symbol| drawn[symbol as usize] += alike.len());
        }
        let reachable = alphabet.class(alphabet.symbols().filter(|&own| drawn[own as usize] > 0).chain([EMPTY, VOID]));
        let mut survey = Survey { program, reachable, drawn, replacements: Vec::new(), exchanges: Vec::new() };
        for round in 1.. {
            survey.replacements.clear();
            survey.exchanges.clear();
            statements.iter().for_each(|stmt| survey.statement(stmt));

            let before = survey.reachable.count_ones(..);
            survey.replacements.iter().for_each(|(_, new)| survey.reachable.union_with(new));
            if survey.reachable.count_ones(..) == before {
                break;
            }
            if round == MOST_ROUNDS {
                survey.reachable.insert_range(..);
            }
        }
        survey
    }

    /// At least what a slot can come to hold, the symbol that it starts with among them.
    pub fn later(&self, first: Symbol) -> Class {
        let mut reached = self.program.alphabet.class([first]);
        while let Some((_, new)) =
            self.replacements.iter().find(|(old, new)| !old.is_disjoint(&reached) && !new.is_subset(&reached))
        {
            reached.union_with(new);
        }
        reached
    }

    /// The symbols that can come to a slot which did not start with them.
    pub fn arriving(&self) -> Class {
        self.replacements.iter().fold(self.program.alphabet.none(), |all, (_, new)| &all | new)
    }

    /// A weight for each symbol such that no move raises the total on the board. Those of the `wanted` symbols are
    /// positive, as far as that can be done: 2 for an upright block that falls over two cells.
    pub fn weights(&self, wanted: &Class) -> Vec<usize> {
        let alphabet = &self.program.alphabet;
        let mut weightless = alphabet.class(alphabet.background().into_iter().chain([VOID]));
        self.exchanges.iter().for_each(|exchange| weightless.union_with(&exchange.made_in_runs));
        loop {
            match self.balance(wanted, &weightless) {
                Ok(weights) => return weights,
                Err(unbounded) => weightless.union_with(&unbounded),
            }
        }
    }

    /// The most slots that hold members of a class at once, also in the middle of a move.
    pub fn most(&self, class: &Class) -> Option<usize> {
        let weights = self.weights(class);
        let lightest = class.ones().map(|symbol| weights[symbol]).min().unwrap_or(1);
        weights.iter().zip(&self.drawn).map(|(weight, count)| weight * count).sum::<usize>().checked_div(lightest)
    }

    /// Whether no two slots ever hold members of a class.
    pub fn is_lone(&self, class: &Class) -> bool {
        self.most(class).is_some_and(|most| most <= 1)
    }

    /// Makes what a rewrite spends heavier until none gains weight; or gives the symbols for which that fails.
    fn balance(&self, wanted: &Class, weightless: &Class) -> Result<Vec<usize>, Class> {
        let is_weighed = |symbol| wanted.contains(symbol) && !weightless.contains(symbol);
        let mut weights = (0..self.program.alphabet.len()).map(|symbol| usize::from(is_weighed(symbol))).collect_vec();
        loop {
            let gains = |exchange: &&Exchange| {
                let weight = |symbol: usize| weights[symbol];
                let made: usize = exchange.made.iter().filter_map(|new| new.ones().map(weight).max()).sum();
                made > exchange.spent.iter().filter_map(|old| old.ones().map(weight).min()).sum()
            };
            let Some(exchange) = self.exchanges.iter().find(gains) else { return Ok(weights) };

            let (spent, heavy) = (&exchange.spent, |new: &&Class| new.ones().any(|symbol| weights[symbol] > 0));
            let may_pay = |old: &&Class| {
                old.is_disjoint(weightless)
                    && old.ones().all(|symbol| weights[symbol] < MOST_WEIGHT)
                    && exchange.made.iter().all(|new| new.is_disjoint(old))
            };
            let Some(payer) = spent.iter().find(may_pay) else {
                let is_new = |new: &&Class| spent.iter().all(|old| old.is_disjoint(new));
                let made = exchange.made.iter().filter(heavy);
                let culprit = made.clone().find(is_new).or(made.clone().next());
                return Err(culprit.expect("what gains weight makes something heavy").clone());
            };
            payer.ones().for_each(|symbol| weights[symbol] += 1);
        }
    }

    /// The first rule that may make ever more of something.
    pub fn marker(&self) -> Option<&'p Span> {
        let weights = self.weights(&self.reachable);
        let background = self.program.alphabet.background();
        let is_unbounded = |symbol: Symbol| weights[symbol as usize] == 0 && !background.contains(&symbol);
        let makes = |exchange: &&Exchange| {
            exchange.made.iter().chain([&exchange.made_in_runs]).any(|new| members(new).any(is_unbounded))
        };
        self.exchanges.iter().find(makes)?.span
    }

    fn replace(&mut self, old: Class, new: Class) {
        let replacement = (&old & &self.reachable, new);
        if !replacement.0.is_clear() && !self.replacements.contains(&replacement) {
            self.replacements.push(replacement);
        }
    }

    fn statement(&mut self, stmt: &'p Stmt) {
        let movers = match stmt {
            Stmt::Slide(slide) => slide.movers(),
            Stmt::Shove(shove) => shove.movers.clone(),
            _ => return stmt.rewrites().iter().for_each(|rewrite| self.rewrite(rewrite)),
        };
        let movers = &self.program.dragged_with(&movers) & &self.reachable;
        let empty = self.program.alphabet.class([EMPTY]);
        self.replace(movers.clone(), empty.clone());
        self.replace(&empty | &movers, movers);
    }

    fn rewrite(&mut self, rewrite: &'p Rewrite) {
        let mut single = rewrite.query.items().filter(|item| item.run.is_none());
        if single.any(|item| item.classes.iter().any(|class| class.is_disjoint(&self.reachable))) {
            return;
        }
        let alphabet = &self.program.alphabet;
        let unwritable = &alphabet.rigid() | &alphabet.class([VOID]);
        let spent = rewrite.spent.iter().map(|old| old & &self.reachable).filter(|old| old.is_disjoint(&unwritable));
        let (span, spent) = (rewrite.span.as_ref(), spent.collect());
        let mut exchange = Exchange { span, spent, made: Vec::new(), made_in_runs: alphabet.none() };
        for effect in rewrite.all_effects() {
            let Effect::Write(write) = effect else { continue };
            let [old, new] = [write.over.clone(), self.written(write)].map(|mut class| {
                class.difference_with(&unwritable);
                class
            });
            match write.is_carried {
                true => {}
                false if rewrite.effects.iter().any(|outer| std::ptr::eq(outer, effect)) => {
                    exchange.made.push(new.clone())
                }
                false => exchange.made_in_runs.union_with(&new),
            }
            self.replace(old, new);
        }
        self.exchanges.push(exchange);
    }

    /// At least the symbols that a write can put on the board.
    pub fn written(&self, write: &Write) -> Class {
        let alphabet = &self.program.alphabet;
        match &write.symbol {
            Expr::Symbol(Source::Slot(..)) => &write.over & &self.reachable,
            Expr::Symbol(Source::Register(register)) => self.program.symbols_in(*register) & &self.reachable,
            symbol => match self.numbers(symbol) {
                Some(symbols) => alphabet.class(symbols.into_iter().map(|symbol| symbol as Symbol)),
                None => alphabet.on_board(write.layer),
            },
        }
    }

    /// At least the values of an expression, if they are few enough to list.
    fn numbers(&self, expression: &Expr) -> Option<BTreeSet<i64>> {
        if let Some(registers) = expression.symbol_registers() {
            let domain = |&register| members(&(self.program.symbols_in(register) & &self.reachable)).collect_vec();
            if let Some(all) = combinations(registers.iter().map(domain).collect()) {
                let value = |symbols: Vec<Symbol>| {
                    expression
                        .evaluate(&|register| symbols[registers.iter().take_while(|&&own| own != register).count()])
                };
                return Some(all.flat_map(value).collect());
            }
        }
        let operands = || {
            let each = expression.children().into_iter().map(|child| Some(Vec::from_iter(self.numbers(child)?)));
            combinations(each.collect::<Option<_>>()?)
        };
        match expression {
            Expr::If(three) => Some(&self.numbers(&three[1])? | &self.numbers(&three[2])?),
            Expr::Map(_, mapping) => Some(mapping.iter().flatten().copied().collect()),
            Expr::Lookup(table, _) => Some(match operands() {
                Some(keys) => keys.filter_map(|key| table.get(&key)).collect(),
                None => table.results().collect(),
            }),
            Expr::Arithmetic(operator, _) => {
                Some(operands()?.filter_map(|pair| operator.apply(pair[0], pair[1])).collect())
            }
            _ => {
                let (low, high) = self.program.bounds(expression)?;
                (high.abs_diff(low) < MOST_COMBINATIONS as u64).then(|| (low..=high).collect())
            }
        }
    }
}

/// Each way to take one from every list, if there are few enough.
fn combinations<T: Copy>(lists: Vec<Vec<T>>) -> Option<impl Iterator<Item = Vec<T>>> {
    let count = lists.iter().try_fold(1_usize, |count, list| count.checked_mul(list.len()))?;
    let nth = move |mut number: usize| {
        let digit = |list: &Vec<T>| {
            let own = list[number % list.len()];
            number /= list.len();
            own
        };
        lists.iter().map(digit).collect()
    };
    (count <= MOST_COMBINATIONS).then(|| (0..count).map(nth))
}
