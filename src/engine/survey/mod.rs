//! What the steps of a spec can do to a cell, read from their patterns alone, before any is laid on a board.

mod families;

use fixedbitset::FixedBitSet;
use petgraph::unionfind::UnionFind;

use crate::puzzle::board::{Floor, Label};
use crate::puzzle::{Bracket, Capture, FloorWrite, Item, PieceWrite, Puzzle, Rule, Slide, Step, Write};
use crate::text::source::Span;
use families::Exchange;
pub use families::Member;

pub struct Survey<'a> {
    puzzle: &'a Puzzle,
    contents: Replacements,
    floors: Replacements,
    /// Labels are of one family if a step may turn a piece of one into a piece of the other.
    families: UnionFind<usize>,
    /// The labels of which a step may make a piece without using one up.
    created: FixedBitSet,
    /// What each rule takes off the board and puts on it, beside the pieces that it only moves.
    exchanges: Vec<Exchange>,
    /// The labels that a rule writes otherwise than by moving a piece.
    written: FixedBitSet,
    /// The first rule that may make a piece without using one up, or change a floor.
    pub marker: Option<&'a Span>,
    /// For each variable of the statement at hand, the labels that it can stand for.
    variables: Vec<FixedBitSet>,
}

/// Any member of the first set may give way to any of the second.
#[derive(Default)]
struct Replacements(Vec<(FixedBitSet, FixedBitSet)>);

impl Replacements {
    fn add(&mut self, old: FixedBitSet, new: FixedBitSet) {
        let replacement = (old, new);
        if !self.0.contains(&replacement) {
            self.0.push(replacement);
        }
    }

    fn closure(&self, first: usize) -> FixedBitSet {
        let mut reached = only(first);
        while let Some((_, new)) =
            self.0.iter().find(|(old, new)| !old.is_disjoint(&reached) && !new.is_subset(&reached))
        {
            reached.union_with(new);
        }
        reached
    }
}

fn only(member: impl Into<usize>) -> FixedBitSet {
    std::iter::once(member.into()).collect()
}

/// A cell or run on the right side, and the items on the left that it may lie over.
struct Overwrite<'r> {
    write: &'r Write,
    under: &'r [Item],
}

impl<'a> Survey<'a> {
    pub fn of(puzzle: &'a Puzzle) -> Survey<'a> {
        let mut survey = Survey {
            puzzle,
            contents: Replacements::default(),
            floors: Replacements::default(),
            families: UnionFind::new(puzzle.labels.len()),
            created: FixedBitSet::with_capacity(puzzle.labels.len()),
            exchanges: Vec::new(),
            written: FixedBitSet::new(),
            marker: None,
            variables: Vec::new(),
        };
        for steps in puzzle.moves.iter().map(|one| &one.steps).chain([&puzzle.after]) {
            survey.variables = vec![survey.writable(|_| true); puzzle.variables];
            steps.iter().for_each(|step| survey.step(step));
        }
        survey
    }

    /// At least the labels that a cell can come to hold, its first among them.
    pub fn labels_after(&self, first: Label) -> impl Iterator<Item = Label> + use<> {
        self.contents.closure(first.into()).into_ones().map(|label| Label(label as u16))
    }

    pub fn floors_after(&self, first: Floor) -> impl Iterator<Item = Floor> + use<> {
        self.floors.closure(first.into()).into_ones().map(|floor| Floor(floor as u16))
    }

    /// At least the labels that can be on a board without being drawn there.
    pub fn written(&self) -> impl Iterator<Item = Label> {
        self.written.ones().map(|label| Label(label as u16))
    }

    fn step(&mut self, step: &'a Step) {
        match step {
            Step::Slide(slide) | Step::SlideAll(slide) => self.slide(slide),
            Step::Rule(rule) => self.rule(rule),
            Step::Choose(_) | Step::Cycle(_) => {}
            Step::Forced(_, rules, _) => rules.iter().for_each(|rule| self.rule(rule)),
            Step::Repeat(steps) | Step::SettleSteps(steps, _) => steps.iter().for_each(|step| self.step(step)),
        }
    }

    fn slide(&mut self, slide: &Slide) {
        let Slide {
            class,
            capture,
            end,
            pushing: _,
            span: _,
            facings: _,
            lengthwise: _,
            reach: _,
            facing: _,
            guard: _,
        } = slide;
        let mut movers: FixedBitSet = class.iter().filter(|label| label.is_piece()).map(usize::from).collect();
        if let Some(variable) = end {
            self.variables[variable.0] = movers.clone();
        }
        if let Some(Capture::Bind(variable)) = capture {
            self.variables[variable.0] = movers.clone();
        }
        movers.extend((0..self.puzzle.labels.len()).filter(|&label| self.puzzle.may_drag(slide, Label(label as u16))));
        self.contents.add(movers.clone(), only(Label::EMPTY));
        self.contents.add(only(Label::EMPTY), movers);
    }

    /// Rules neither make, change nor remove rigid pieces and void.
    fn writable(&self, wanted: impl Fn(Label) -> bool) -> FixedBitSet {
        let labels = (0..self.puzzle.labels.len()).map(|label| Label(label as u16));
        labels
            .filter(|&label| wanted(label) && label != Label::EDGE && !self.puzzle.is_rigid(label))
            .map(usize::from)
            .collect()
    }

    fn held(&self, items: &[Item]) -> FixedBitSet {
        self.writable(|label| items.iter().any(|item| item.class.contains(label)))
    }

    fn rule(&mut self, rule: &'a Rule) {
        if rule.right.iter().flatten().any(|write| write.floor.is_some()) {
            self.marker.get_or_insert(&rule.span);
        }
        for item in rule.left.iter().flat_map(|bracket| &bracket.items) {
            if let Some(Capture::Bind(variable)) = item.capture {
                self.variables[variable.0] = self.held(std::slice::from_ref(item));
            }
        }
        // The items whose pieces are surely taken off the board, and what is put on it.
        let (mut lifted, mut made) = (Vec::new(), Vec::new());
        for (bracket, writes) in rule.left.iter().zip(&rule.right) {
            let is_aligned = is_aligned(bracket, writes);
            for (nth, write) in writes.iter().enumerate() {
                let under = if is_aligned { &bracket.items[nth..=nth] } else { &bracket.items[..] };
                let overwrite = Overwrite { write, under };
                self.floor(&overwrite);
                let Some(new) = self.content(&overwrite, bracket) else { continue };
                self.contents.add(self.held(under), new.clone());
                if !matches!(write.piece, PieceWrite::Variable(_) | PieceWrite::RunForward | PieceWrite::RunReversed) {
                    self.written.union_with(&new);
                }
                made.push((write, write.run.map(|run| &bracket.items[run]), new));
                if is_aligned {
                    lifted.extend(under);
                }
            }
            if !is_aligned && writes.iter().all(|write| !matches!(write.piece, PieceWrite::Keep)) {
                lifted.extend(&bracket.items);
            }
        }
        made.retain(|(write, run, _)| take(&mut lifted, |item| is_carried(item, write, *run)).is_none());
        made.iter_mut().for_each(|(_, _, new)| new.remove_range(..usize::from(Label::EDGE).min(new.len())));
        let is_one_piece = |item: &Item| {
            let is_removable = |label: Label| label.is_piece() && !self.puzzle.is_rigid(label);
            item.run.is_none() && !item.optional && item.class.iter().all(is_removable)
        };
        let used = lifted.iter().filter(|item| is_one_piece(item));
        self.exchanges.push(Exchange {
            used: used.map(|item| item.class.iter().map(usize::from).collect()).collect(),
            made: made.iter().filter(|(_, run, _)| run.is_none()).map(|(_, _, new)| new.clone()).collect(),
            made_in_runs: made.iter().filter(|(_, run, _)| run.is_some()).flat_map(|(_, _, new)| new.ones()).collect(),
        });
        for (_, run, new) in made {
            let is_piece = |item: &Item| run.is_none() && is_one_piece(item);
            let kind = |label: usize| self.puzzle.labels[label].kind;
            let Some(some) = new.minimum() else { continue };
            let used =
                take(&mut lifted, |item| is_piece(item) && item.class.iter().all(|old| new.contains(old.into())))
                    .or_else(|| {
                        take(&mut lifted, |item| {
                            is_piece(item) && item.class.iter().any(|old| kind(old.into()) == kind(some))
                        })
                    })
                    .or_else(|| take(&mut lifted, is_piece));
            match used {
                Some(item) => {
                    for label in new.ones().chain(item.class.iter().map(usize::from)) {
                        self.families.union(some, label);
                    }
                }
                None => {
                    self.created.union_with(&new);
                    self.marker.get_or_insert(&rule.span);
                }
            }
        }
    }

    /// The labels that a write can put on the board. `None` if it changes nothing.
    fn content(&self, &Overwrite { write, under }: &Overwrite, bracket: &Bracket) -> Option<FixedBitSet> {
        let own = if let [own] = under { Some(own) } else { None };
        match &write.piece {
            PieceWrite::Keep => None,
            PieceWrite::Label(label) if own.is_some_and(|own| own.class.only() == Some(*label)) => None,
            PieceWrite::Label(label) => Some(self.writable(|other| other == *label)),
            PieceWrite::Variable(variable)
                if own.and_then(|own| own.capture).map(Capture::variable) == Some(*variable) =>
            {
                None
            }
            PieceWrite::Variable(variable) => Some(self.variables[variable.0].clone()),
            PieceWrite::Numbered(_) => Some(self.writable(|label| self.puzzle.number(label).is_some())),
            PieceWrite::Computed(index) if index.copies_a_label() => Some(self.writable(|_| true)),
            PieceWrite::Computed(index) => {
                let results: FixedBitSet = index.constants().map(|label| label as usize).collect();
                Some(self.writable(|label| results.contains(label.into())))
            }
            PieceWrite::RunForward | PieceWrite::RunReversed => {
                Some(self.held(write.run.map_or(&bracket.items[..], |run| &bracket.items[run..=run])))
            }
        }
    }

    fn floor(&mut self, Overwrite { write, under }: &Overwrite) {
        let floors = 0..self.puzzle.floors.len();
        let new = match write.floor {
            None => return,
            Some(FloorWrite::Floor(floor)) => only(floor),
            Some(FloorWrite::Computed(ref index)) if !index.copies_a_label() => {
                index.constants().map(|floor| floor as usize).collect()
            }
            Some(FloorWrite::Variable(_) | FloorWrite::Computed(_)) => floors.clone().collect(),
        };
        let admits =
            |item: &Item, floor: usize| item.floors.as_ref().is_none_or(|own| own.contains(Floor(floor as u16)));
        self.floors.add(floors.filter(|&floor| under.iter().any(|item| admits(item, floor))).collect(), new);
    }
}

/// Whether each write lies over the item in its place, however long the runs are.
fn is_aligned(bracket: &Bracket, writes: &[Write]) -> bool {
    writes.len() == bracket.items.len()
        && bracket.items.iter().zip(writes).enumerate().all(|(nth, (item, write))| write.run == item.run.map(|_| nth))
}

/// Whether a write puts down just what an item held. `run` is the item whose length the write has.
fn is_carried(item: &Item, write: &Write, run: Option<&Item>) -> bool {
    match write.piece {
        PieceWrite::Variable(variable) if run.is_none() && item.run.is_none() => {
            item.capture == Some(Capture::Bind(variable))
                || item.capture == Some(Capture::Same(variable)) && !item.optional
        }
        PieceWrite::Label(label) if item.class.only() == Some(label) && !item.optional => {
            run.map_or(item.run.is_none(), |run| std::ptr::eq(run, item))
        }
        PieceWrite::RunForward | PieceWrite::RunReversed => run.is_some_and(|run| std::ptr::eq(run, item)),
        _ => false,
    }
}

fn take<'i>(items: &mut Vec<&'i Item>, wanted: impl Fn(&Item) -> bool) -> Option<&'i Item> {
    Some(items.remove(items.iter().position(|item| wanted(item))?))
}
