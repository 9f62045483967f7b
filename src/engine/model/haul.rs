//! Slides that are worked out as they run, because they move bodies, push, or ask where a path ends.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use foldhash::fast::FixedState;
use smallvec::{SmallVec, smallvec};

use super::bodies::Body;
use super::{Cost, EMPTY, FINISH, Joints, Model, Node, NodeId, Op, Roam, Source, Term, VOID, Value, Values, Var};
use crate::puzzle::Reach;
use crate::puzzle::board::{Direction, Layout, Piece};
use crate::puzzle::rules::slides::is_lengthwise;

/// The slide of the piece that the op before it has found, and has left where it is.
#[derive(Debug)]
pub struct Haul {
    /// The piece's first cell.
    pub from: usize,
    /// One, unless it goes along any path.
    pub ways: SmallVec<[Direction; 8]>,
    pub reach: Reach,
    pub lengthwise: bool,
    /// A body gives way if it has a piece with one of these values.
    pub pushed: Values,
    /// All that can come to move.
    pub movers: Values,
    /// Picking any piece with one of these values has the same result, so only the first in a body is taken.
    pub rivals: Values,
    pub bodies: Arc<Joints>,
    /// For a path of a piece that is joined to nothing: its map, which is far quicker than following a body.
    pub alone: Option<Roam>,
    pub landings: Landings,
}

/// How the move goes on, by the piece's first cell and the cells that it has travelled. An end that is missing is
/// not legal.
#[derive(Debug)]
pub struct Landings {
    pub told: Told,
    pub all: HashMap<(usize, usize), Landing, FixedState>,
}

/// What the rest of a move is told of a slide's end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Told {
    Nothing,
    Place,
    PlaceAndLength,
}

impl Told {
    pub fn key(self, cell: usize, length: usize) -> (usize, usize) {
        match self {
            Told::Nothing => (0, 0),
            Told::Place => (cell, 0),
            Told::PlaceAndLength => (cell, length),
        }
    }
}

#[derive(Debug)]
pub struct Landing {
    /// Sees the state before the slide.
    pub guard: Arc<Term>,
    pub next: NodeId,
}

/// A body on its way.
pub struct Shift {
    pub from: Body,
    pub to: Piece,
}

impl Shift {
    fn new(from: Body) -> Shift {
        Shift { to: Piece::from_slice(&from), from }
    }
}

fn has(values: Values, cells: &[usize], read: &impl Fn(Var) -> u64) -> bool {
    cells.iter().any(|&cell| values.has(read(cell as Var) as Value))
}

impl Haul {
    /// Visits each end that has a landing, with the bodies that have moved.
    pub fn ends<E>(
        &self,
        layout: &Layout,
        read: &impl Fn(Var) -> u64,
        mut visit: impl FnMut(&Landing, &[Shift]) -> Result<(), E>,
    ) -> Result<(), E> {
        if let Some(roam) = &self.alone {
            let mut shift = Shift::new(roam.map.cells(self.from).collect());
            let is_free = |cell| read(cell as Var) == u64::from(EMPTY) || shift.from.contains(&cell);
            for (place, length) in roam.paths(is_free) {
                if let Some(landing) = self.landings.all.get(&self.landings.told.key(place, length)) {
                    shift.to.iter_mut().zip(roam.map.cells(place)).for_each(|(old, new)| *old = new);
                    visit(landing, std::slice::from_ref(&shift))?;
                }
            }
            return Ok(());
        }
        if self.bodies.follows(self.from, self.rivals, read) {
            return Ok(());
        }
        let body = self.bodies.body(self.from, read);
        let picked = body.partition_point(|&cell| cell < self.from);
        if has(self.rivals, &body[..picked], read) {
            return Ok(());
        }
        let ways = self.ways.iter().copied().filter(|&way| !self.lengthwise || is_lengthwise(layout, &body, way));
        let ways: SmallVec<[Direction; 8]> = ways.collect();
        let mut land = |shifts: &[Shift], length| {
            let landing = self.landings.all.get(&self.landings.told.key(shifts[0].to[picked], length));
            landing.map_or(Ok(()), |landing| visit(landing, shifts))
        };
        let mut shifts: SmallVec<[Shift; 2]> = smallvec![Shift::new(body)];
        if self.reach == Reach::AnyPath {
            let step = |from: &Piece, way| self.bodies.stepped(layout, from, way);
            return roam(layout, &ways, step, read, &mut shifts[0], |shift, length| {
                land(std::slice::from_ref(shift), length)
            });
        }
        let mut length = 0;
        while ways.first().is_some_and(|&way| self.push(layout, way, read, &mut shifts)) {
            length += 1;
            match self.reach {
                Reach::OneCell => break,
                Reach::AnyDistance => land(&shifts, length)?,
                Reach::UntilBlocked | Reach::AnyPath => {}
            }
        }
        if length > 0 && self.reach != Reach::AnyDistance { land(&shifts, length) } else { Ok(()) }
    }

    /// Moves the first body one cell, with all that it pushes. False if one is stopped, and so none moves.
    fn push(
        &self,
        layout: &Layout,
        way: Direction,
        read: &impl Fn(Var) -> u64,
        shifts: &mut SmallVec<[Shift; 2]>,
    ) -> bool {
        let (mut moving, mut places): (SmallVec<[usize; 4]>, SmallVec<[Piece; 2]>) = (smallvec![0], SmallVec::new());
        while let Some(&next) = moving.get(places.len()) {
            let Some(place) = self.bodies.stepped(layout, &shifts[next].to, way) else { return false };
            for &cell in &place {
                let other = match shifts.iter().position(|shift| shift.to.binary_search(&cell).is_ok()) {
                    Some(known) => known,
                    None if shifts.iter().any(|shift| shift.from.binary_search(&cell).is_ok()) => continue,
                    None => match read(cell as Var) as Value {
                        EMPTY => continue,
                        value if value == VOID || self.pushed.is_empty() => return false,
                        _ => {
                            let body = self.bodies.body(cell, read);
                            if !has(self.pushed, &body, read) {
                                return false;
                            }
                            shifts.push(Shift::new(body));
                            shifts.len() - 1
                        }
                    },
                };
                if !moving.contains(&other) {
                    moving.push(other);
                }
            }
            places.push(place);
        }
        moving.into_iter().zip(places).for_each(|(index, place)| shifts[index].to = place);
        true
    }
}

impl Model {
    /// Single ops that can do whatever a move can, at no greater cost, though perhaps in more states.
    pub fn relaxed_moves(&self) -> Option<Cow<'_, [Op]>> {
        if let Some(ops) = self.flat() {
            return Some(ops.into());
        }
        let mut relaxed = Vec::new();
        for op in &self.tables[0] {
            match &self.nodes[op.next] {
                _ if op.next == FINISH => relaxed.push(op.clone()),
                Node::Haul(haul) if op.writes.is_empty() => relaxed.extend(self.leaps(op, haul)?),
                _ => return None,
            }
        }
        Some(relaxed.into())
    }

    /// For a path of one piece that ends the move: an op for each end, which leaps over all that is in the way.
    fn leaps(&self, first: &Op, haul: &Haul) -> Option<impl Iterator<Item = Op>> {
        let (roam, mut least) = (haul.alone.as_ref()?, BTreeMap::new());
        for (&(place, _), landing) in &haul.landings.all {
            let Node::Finish(cost) = &self.nodes[landing.next] else { return None };
            let cost = cost.as_ref().unwrap_or(&first.cost).fixed().unwrap_or(0);
            least.entry(place).and_modify(|known: &mut u64| *known = cost.min(*known)).or_insert(cost);
        }
        Some(least.into_iter().map(|(place, cost)| {
            let mut leap = Op { cost: Cost::Fixed(cost), origin: first.origin, ..roam.step_to(place) };
            let left = roam.map.cells(roam.from).filter(|&cell| roam.map.cells(place).all(|own| own != cell));
            leap.writes.extend(left.map(|cell| (cell as Var, Source::Const(EMPTY))));
            leap
        }))
    }
}

/// Visits the other places that a body can reach, nearest first, each with its distance.
fn roam<E>(
    layout: &Layout,
    ways: &[Direction],
    step: impl Fn(&Piece, Direction) -> Option<Piece>,
    read: &impl Fn(Var) -> u64,
    shift: &mut Shift,
    mut visit: impl FnMut(&Shift, usize) -> Result<(), E>,
) -> Result<(), E> {
    let mut seen = FixedBitSet::with_capacity(layout.cells());
    let mut open: SmallVec<[(Piece, usize); 16]> = smallvec![(shift.to.clone(), 0)];
    seen.insert(shift.from[0]);
    for done in 0.. {
        let Some((place, length)) = open.get_mut(done).map(std::mem::take) else { break };
        let is_free = |&cell: &usize| read(cell as Var) == u64::from(EMPTY) || shift.from.binary_search(&cell).is_ok();
        let beside = ways.iter().filter_map(|&way| step(&place, way));
        open.extend(
            beside.filter(|next| !seen.put(next[0]) && next.iter().all(is_free)).map(|next| (next, length + 1)),
        );
        shift.to = place;
        if length > 0 {
            visit(shift, length)?;
        }
    }
    Ok(())
}

/// `slide all`, where pieces of the class can be joined. The grid then neither wraps nor has fences.
#[derive(Debug)]
pub struct BodyShove {
    pub guard: Term,
    pub direction: Direction,
    /// A body moves if it has a piece with one of these values.
    pub class: Values,
    /// All that can come to move.
    pub movers: Values,
    pub lengthwise: bool,
    pub until_blocked: bool,
    pub bodies: Arc<Joints>,
}

impl BodyShove {
    /// The bodies that move.
    pub fn shifts(&self, layout: &Layout, read: &impl Fn(Var) -> u64) -> Vec<Shift> {
        let is_willing = |body: &Body| !self.lengthwise || is_lengthwise(layout, body, self.direction);
        let mut going: Vec<Shift> = self.bodies.bodies(self.class, read).filter(is_willing).map(Shift::new).collect();
        // A cell is clear if it is empty, or holds a body that is still going.
        let (mut vacated, mut taken) =
            (FixedBitSet::with_capacity(layout.cells()), FixedBitSet::with_capacity(layout.cells()));
        vacated.extend(going.iter().flat_map(|shift| shift.from.iter().copied()));
        let mut done = Vec::new();
        while !going.is_empty() {
            let is_clear = |cell: usize| !taken[cell] && (vacated[cell] || read(cell as Var) == u64::from(EMPTY));
            let is_held = |shift: &Shift| {
                !shift.to.iter().all(|&cell| self.bodies.step(cell, self.direction).is_some_and(is_clear))
            };
            if let Some(held) = going.iter().rposition(is_held).map(|held| going.swap_remove(held)) {
                taken.extend(held.to.iter().copied());
                if held.to[0] != held.from[0] {
                    done.push(held);
                }
                continue;
            }
            for cell in going.iter_mut().flat_map(|shift| &mut shift.to) {
                *cell = self.bodies.step(*cell, self.direction).unwrap_or(*cell);
            }
            if !self.until_blocked {
                done.append(&mut going);
            }
        }
        done
    }
}
