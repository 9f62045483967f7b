//! Labels that no rule tells apart are taken as one, as if the spec had said `alike`. Of n such pieces, that spares all
//! n! orders. A play names cells, so the plays of that level are the real one's.
//!
//! They have one shape, every class and table treats them alike, none is compared or counted with, and no forced step
//! notices that one took another's place.

use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;

use crate::engine::core::{CONTENT, Class, Effect, Expr, Program, Query, Source, Stmt, Survey, Symbol, Write, members};
use crate::puzzle::board::{Label, Setup};

/// For each label that gives way, the one that stands for it.
pub struct Merger(BTreeMap<Label, Label>);

/// Labels whose symbols have passed and failed the same tests so far, in sets of at least two.
struct Partition<'p> {
    program: &'p Program,
    sets: Vec<Vec<(Label, Vec<Symbol>)>>,
}

impl Merger {
    /// `None` if every label on the board has a part of its own.
    pub fn of(program: &Program) -> Option<Merger> {
        let mut partition = Partition::of_shapes(program);
        program.free_expressions().try_for_each(|expression| partition.tell_by(expression))?;
        program.bonds.iter().try_for_each(|bond| partition.match_by(&bond.query))?;
        program.statements().into_iter().try_for_each(|stmt| partition.run_by(stmt))?;

        let survey = Survey::of(program);
        let steps = || program.actions.iter().flat_map(|action| &action.steps).chain(program.endings.iter().flatten());
        let mut merger = BTreeMap::new();
        for set in partition.sets {
            let symbols = program.alphabet.class(set.iter().flat_map(|own| own.1.iter().copied()));
            if !steps().any(|stmt| may_notice_exchange(stmt, &symbols, program, &survey)) {
                merger.extend(set[1..].iter().map(|own| (own.0, set[0].0)));
            }
        }
        (!merger.is_empty()).then_some(Merger(merger))
    }

    /// How many labels are taken as how many.
    pub fn counts(&self) -> (usize, usize) {
        let kept = self.0.values().unique().count();
        (self.0.len() + kept, kept)
    }

    pub fn stands_for_others(&self, label: Label) -> bool {
        self.0.values().contains(&label)
    }

    pub fn apply(&self, setup: &Setup) -> Setup {
        let mut merged = setup.clone();
        for cell in &mut merged.start.cells {
            *cell = self.0.get(&cell.label()).map_or(*cell, |&label| cell.labelled(label));
        }
        merged
    }
}

impl<'p> Partition<'p> {
    /// Of the labels that the level starts with.
    fn of_shapes(program: &'p Program) -> Partition<'p> {
        let alphabet = &program.alphabet;
        let present = alphabet.class(program.start.iter().map(|slots| slots[CONTENT]));
        let mut symbols: BTreeMap<Label, Vec<Symbol>> = BTreeMap::new();
        for symbol in members(&present) {
            if let Some(label) = alphabet.label(symbol).filter(|label| label.is_piece()) {
                symbols.entry(label).or_default().push(symbol);
            }
        }
        let mut partition = Partition { program, sets: vec![symbols.into_iter().collect()] };
        let mut numbers = HashMap::default();
        let shapes = alphabet.mapping(|symbol| {
            let next = numbers.len() as i64;
            alphabet.part(symbol).map(|(outline, part)| *numbers.entry((&outline.offsets, part)).or_insert(next))
        });
        partition.split(&|symbol| shapes[symbol as usize]);
        partition
    }

    /// `None` once no set is left, as for the methods that call it.
    fn split(&mut self, answer: &dyn Fn(Symbol) -> Option<i64>) -> Option<()> {
        let are_alike =
            |a: &[Symbol], b: &[Symbol]| a.iter().map(|&own| answer(own)).eq(b.iter().map(|&own| answer(own)));
        let mut done = 0;
        while let Some(set) = self.sets.get_mut(done) {
            let first = set.first().map(|own| own.1.clone()).unwrap_or_default();
            let others = set.extract_if(.., |own| !are_alike(&first, &own.1)).collect_vec();
            self.sets.extend((others.len() > 1).then_some(others));
            done += 1;
        }
        self.sets.retain(|set| set.len() > 1);
        (!self.sets.is_empty()).then_some(())
    }

    fn split_by(&mut self, class: &Class) -> Option<()> {
        self.split(&|symbol| Some(class.contains(symbol as usize).into()))
    }

    fn match_by(&mut self, query: &Query) -> Option<()> {
        query.items().try_for_each(|item| self.split_by(&item.classes[CONTENT]))
    }

    fn tell_by(&mut self, expression: &Expr) -> Option<()> {
        match expression {
            &Expr::Symbol(Source::Register(register)) => {
                let held = self.program.symbols_in(register);
                self.split(&|symbol| held.contains(symbol as usize).then_some(symbol.into()))
            }
            Expr::Symbol(Source::Slot(..)) => None,
            Expr::Map(_, mapping) | Expr::Sorted(mapping) => self.split(&|symbol| mapping[symbol as usize]),
            Expr::In(_, class) | Expr::FirstCorner(_, class) | Expr::Bodies(class) => self.split_by(class),
            Expr::Shows(drawing) => drawing.classes.iter().try_for_each(|classes| self.split_by(&classes[CONTENT])),
            _ => expression.queries().into_iter().try_for_each(|query| self.match_by(query)),
        }?;
        expression.children().into_iter().try_for_each(|child| self.tell_by(child))
    }

    fn run_by(&mut self, stmt: &Stmt) -> Option<()> {
        match stmt {
            Stmt::Slide(slide) => self.split_by(&slide.pushes)?,
            Stmt::Shove(shove) => self.split_by(&shove.movers)?,
            _ => {}
        }
        let (queries, expressions) = stmt.parts();
        // A piece that is only carried to another cell is not looked at.
        let is_carried = |expression: &Expr| {
            matches!(expression, Expr::Symbol(_)) && writes(stmt).any(|write| std::ptr::eq(&write.symbol, expression))
        };
        queries.into_iter().try_for_each(|query| self.match_by(query))?;
        expressions.into_iter().filter(|own| !is_carried(own)).try_for_each(|expression| self.tell_by(expression))
    }
}

fn writes(stmt: &Stmt) -> impl Iterator<Item = &Write> {
    let effects = stmt.rewrites().iter().flat_map(|rewrite| rewrite.all_effects());
    effects.filter_map(|effect| if let Effect::Write(write) = effect { Some(write) } else { None })
}

/// Whether it may matter to a statement that one of some symbols takes the place of another. Forced statements ask
/// whether anything has changed, and a write whether it changes a rigid piece.
fn may_notice_exchange(stmt: &Stmt, symbols: &Class, program: &Program, survey: &Survey) -> bool {
    let is_rigid = !symbols.is_disjoint(&program.alphabet.rigid());
    let replaces = |write: &Write| !write.over.is_disjoint(symbols) && !survey.written(write).is_disjoint(symbols);
    let moves = |stmt: &Stmt| match stmt {
        Stmt::Shove(shove) => !program.dragged_with(&shove.movers).is_disjoint(symbols),
        _ => writes(stmt).any(|write| !write.over.is_disjoint(symbols)),
    };
    let mut is_noticed = false;
    stmt.walk(&mut |stmt| {
        is_noticed |= match stmt {
            // A round of several statements can take pieces round in a ring, and so can a shove over the edge.
            Stmt::Fix(round) if !matches!(&round[..], [Stmt::First(_) | Stmt::Each(_) | Stmt::Shove(_)]) => {
                let mut is_moving = false;
                stmt.walk(&mut |inner| is_moving |= moves(inner));
                is_moving
            }
            Stmt::Shove(_) => program.layout.wrap && moves(stmt),
            _ => (is_rigid || stmt.is_forced()) && writes(stmt).any(replaces),
        }
    });
    is_noticed
}
