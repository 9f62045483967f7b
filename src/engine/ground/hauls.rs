//! Grounds the slides that move bodies, push, or ask where a path ends.

use std::sync::Arc;

use foldhash::HashSet;
use smallvec::SmallVec;

use super::slides::Mover;
use super::{Emit, Grounder, Refusal, Rest, Scope, faced};
use crate::engine::model::*;
use crate::puzzle::board::{Direction, Facing, Piece};
use crate::puzzle::rules::slides::stepped;
use crate::puzzle::{Carried, Number, Part, Reach, Slide, parts};

type Ways = SmallVec<[Direction; 8]>;

/// A piece that an op has found, and the ways in which it may go.
struct Departure<'d> {
    op: &'d Op,
    mover: &'d Mover,
    piece: &'d Piece,
    ways: &'d Ways,
}

/// Whether a slide that starts a move is all of it, and its end can bear on the cost.
fn is_costed_on_landing(slide: &Slide, rest: Rest) -> bool {
    let is_computed = rest.of.cost.as_ref().is_some_and(|(cost, _)| !matches!(cost, Number::Literal(_)));
    rest.steps.len() == 1 && slide.end.is_some() && is_computed
}

impl<'a> Grounder<'a> {
    /// Whether a slide must be worked out as it runs. A line of single cells that is pushed one cell need not.
    pub(super) fn is_hauled(&self, slide: &Slide) -> bool {
        let Some(pushed) = &slide.pushing else {
            return self.moves_bodies(slide) || slide.reach == Reach::AnyPath && slide.end.is_some();
        };
        let mut labels = slide.class.iter().chain(pushed.iter());
        slide.reach != Reach::OneCell || labels.any(|label| self.puzzle.is_rigid(label) || self.puzzle.may_join(label))
    }

    /// An op for each length of the line that a single cell pushes.
    pub(super) fn trains(
        &mut self,
        mut op: Op,
        (from, direction): (usize, Direction),
        pushed: Values,
        scope: &Scope,
        emit: &mut Emit<'_, 'a>,
    ) -> Result<(), Refusal> {
        op.writes.push((from as Var, Source::Const(EMPTY)));
        let mut last = from;
        while let Some(next) = self.game.layout().step(last, direction) {
            self.spend(1 + op.tests.len() / 8)?;
            op.writes.push((next as Var, Source::Copy(last as Var)));
            let mut ended = op.clone();
            if ended.require(next as Var, Values::of(EMPTY), &self.domains).is_some() {
                emit(self, ended, scope, None)?;
            }
            if op.require(next as Var, pushed, &self.domains).is_none() {
                break;
            }
            last = next;
        }
        Ok(())
    }

    /// An op that finds each piece, and leads to its haul.
    pub(super) fn hauls(
        &mut self,
        slide: &Slide,
        rest: Rest<'a>,
        scope: &Scope,
        is_first: bool,
        into: &mut Vec<Op>,
    ) -> Result<(), Refusal> {
        let all: Ways = slide.facings.or(&rest.facing).iter().map(|facing| facing.forward()).collect();
        let is_named = slide.capture.is_some() || slide.end.is_some();
        let (class, bodies) = (self.values_of(&slide.class) & self.pieces(), self.joints()?);
        let pushed = slide.pushing.as_ref().map_or(Values::NONE, |class| self.values_of(class) & self.pieces());
        let movers = class | self.vocabulary.contents_where(|label| self.puzzle.may_drag(slide, label));
        let picked = if is_named { self.movers_of_one_label(slide) } else { self.movers(slide) };
        for ways in all.chunks(if slide.reach == Reach::AnyPath { all.len() } else { 1 }).map(Ways::from_slice) {
            let mut scope = faced(scope, slide.facing, Facing::toward(ways[0])).into_owned();
            let is_alone = slide.reach == Reach::AnyPath && !self.moves_bodies(slide);
            let mut maps = Vec::new();
            for mover in &picked {
                maps.push(if is_alone { self.roam_map(slide, mover, &ways)? } else { None });
            }
            for ((mover, map), from) in itertools::iproduct!(picked.iter().zip(&maps), 0..self.game.layout().cells()) {
                let Some(piece) = self.placed(mover, from) else { continue };
                self.spend(1)?;
                let mut op = Op::default();
                self.pick_up(&mut op, slide, mover, &piece, &mut scope);
                let departure = Departure { op: &op, mover, piece: &piece, ways: &ways };
                let landings = self.landings(slide, &departure, rest, &mut scope, is_first)?;
                if landings.all.is_empty() {
                    continue;
                }
                if is_first && !is_costed_on_landing(slide, rest) {
                    op.cost = self.first_cost(rest, &scope)?;
                }
                let Slide { reach, lengthwise, .. } = *slide;
                let (ways, bodies, rivals) =
                    (ways.clone(), Arc::clone(&bodies), if is_named { Values::NONE } else { class });
                let alone = map.clone().map(|map| {
                    let parts = (0..piece.len()).filter_map(|nth| mover.part(nth).only()).collect();
                    Roam { guard: Term::TRUE, parts, from, reach, map }
                });
                let haul = Haul { from, ways, reach, lengthwise, pushed, movers, rivals, bodies, alone, landings };
                into.push(Op { next: self.node(Node::Haul(Box::new(haul))), ..op });
            }
        }
        Ok(())
    }

    fn landings(
        &mut self,
        slide: &Slide,
        departure: &Departure,
        rest: Rest<'a>,
        scope: &mut Scope,
        is_first: bool,
    ) -> Result<Landings, Refusal> {
        let measures = |root: Part| {
            parts([root])
                .any(|part| matches!(part, Part::Number(Number::Length(variable)) if Some(*variable) == slide.end))
        };
        let guard_measures = slide.guard.as_ref().is_some_and(|guard| measures(Part::Condition(&guard.condition)));
        let is_measured = guard_measures
            || rest.of.cost.as_ref().is_some_and(|(cost, _)| measures(Part::Number(cost)))
            || slide.end.is_some_and(|end| rest.of.carried.contains(&Carried::Length(end)));
        let told = match slide.end {
            None => Told::Nothing,
            Some(_) if is_measured => Told::PlaceAndLength,
            Some(_) => Told::Place,
        };
        let places = self.reachable(slide, departure, if told == Told::Nothing { 1 } else { usize::MAX })?;
        let mut landings = Landings { told, all: Default::default() };
        for &(cell, nearest) in &places {
            // Other pieces can make a path longer, but it never comes to a place twice.
            let longest = if slide.reach == Reach::AnyPath && is_measured { places.len() } else { nearest };
            let mut guard = None;
            for length in nearest..=longest {
                self.spend(1)?;
                if let Some((end, value)) = slide.end.zip(departure.mover.part(0).only()) {
                    scope[end.0] = self.arrival(value, cell, length);
                }
                if guard_measures || length == nearest {
                    let term = self.knowing(departure.op, |grounder| grounder.guard(&slide.guard, scope))?;
                    let term = term.simplified(&|var| departure.op.allowed(var, &self.domains));
                    guard = (term != Term::FALSE).then(|| Arc::new(term));
                }
                match guard.clone() {
                    Some(guard) => {
                        let next = self.after_haul(slide, departure.op, rest, scope, is_first)?;
                        landings.all.insert(told.key(cell, length), Landing { guard, next });
                    }
                    None if guard_measures => {}
                    None => break,
                }
            }
        }
        Ok(landings)
    }

    /// The first cells of the places that a piece could reach on a board without others, each with its distance.
    fn reachable(
        &mut self,
        slide: &Slide,
        departure: &Departure,
        enough: usize,
    ) -> Result<Vec<(usize, usize)>, Refusal> {
        let Departure { mover, piece, ways, .. } = *departure;
        let (mut places, mut seen) = (vec![(piece.clone(), 0)], HashSet::from_iter([piece[0]]));
        let mut done = 0;
        while let Some((place, length)) = places.get(done).cloned().filter(|_| places.len() <= enough) {
            let beside = ways.iter().filter_map(|&way| stepped(self.game.layout(), &place, way));
            let new = beside.filter(|next| self.placed(mover, next[0]).is_some() && seen.insert(next[0]));
            places.extend(new.map(|next| (next, length + 1)));
            done = if slide.reach == Reach::OneCell { usize::MAX } else { done + 1 };
        }
        self.spend(places.len() / 8)?;
        Ok(places[1..].iter().take(enough).map(|(place, length)| (place[0], *length)).collect())
    }

    fn after_haul(
        &mut self,
        slide: &Slide,
        op: &Op,
        rest: Rest<'a>,
        scope: &Scope,
        is_first: bool,
    ) -> Result<NodeId, Refusal> {
        let later = Rest { steps: &rest.steps[1..], ..rest };
        if is_first && is_costed_on_landing(slide, rest) {
            let cost = match self.cost(rest, scope)? {
                Cost::Computed(term) => term.simplified(&|var| op.allowed(var, &self.domains)).into(),
                fixed => fixed,
            };
            return self.ending_at(rest, Some(cost));
        }
        // A piece that has a name has one label, so there is one case.
        let (_, scope) = self.carry(op.clone(), scope, &rest.of.carried)?.swap_remove(0);
        self.continuation(later, &scope)
    }

    pub(super) fn body_shove(
        &mut self,
        slide: &Slide,
        direction: Direction,
        scope: &Scope,
    ) -> Result<BodyShove, Refusal> {
        let class = self.values_of(&slide.class) & self.pieces();
        Ok(BodyShove {
            guard: self.guard(&slide.guard, &faced(scope, slide.facing, Facing::toward(direction)))?,
            direction,
            class,
            movers: class | self.vocabulary.contents_where(|label| self.puzzle.may_join(label)),
            lengthwise: slide.lengthwise,
            until_blocked: slide.reach == Reach::UntilBlocked,
            bodies: self.joints()?,
        })
    }

    /// As a step of a move, it is not skipped where its condition is false, but is not legal there.
    pub(super) fn chosen_body_shove(
        &mut self,
        slide: &Slide,
        direction: Direction,
        scope: &Scope,
        next: NodeId,
    ) -> Result<NodeId, Refusal> {
        let mut shove = self.body_shove(slide, direction, scope)?;
        let mut op = Op::default();
        op.add_guard(std::mem::replace(&mut shove.guard, Term::TRUE));
        op.next = self.node(Node::Force(vec![Forced::ShoveBodies(shove)], next));
        let table = self.table(vec![op]);
        Ok(self.node(Node::Choose(table)))
    }
}
