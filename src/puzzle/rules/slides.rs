//! Where pieces can slide.

use foldhash::HashSet;
use itertools::Itertools;
use smallvec::{SmallVec, smallvec};

use super::bodies::Bodies;
use super::matching::Rewrite;
use crate::puzzle::board::{Cell, Direction, Layout, Piece, State};
use crate::puzzle::{Class, Reach, Slide};

/// A piece's cells after one step, unless the rim or a fence stops it or it would lie across a fence.
pub fn stepped(layout: &Layout, piece: &[usize], direction: Direction) -> Option<Piece> {
    let mut moved = Piece::new();
    for &cell in piece {
        moved.push(layout.step(cell, direction)?);
    }
    let straddles = |&cell: &usize| {
        let is_own =
            |side: Direction| layout.offset(cell, side.delta()).is_some_and(|next| moved.binary_search(&next).is_ok());
        [Direction::Right, Direction::Down].into_iter().any(|side| layout.is_fenced(cell, side) && is_own(side))
    };
    (!(layout.has_fences() && moved.iter().any(straddles))).then_some(moved)
}

/// Whether `lengthwise`, if the slide says it, lets the piece go that way.
pub fn may_go(layout: &Layout, slide: &Slide, piece: &[usize], direction: Direction) -> bool {
    !slide.lengthwise || is_lengthwise(layout, piece, direction)
}

/// Whether a direction is along the longer side of the rectangle round some cells, if it has one.
pub fn is_lengthwise(layout: &Layout, piece: &[usize], direction: Direction) -> bool {
    let ((height, width), (down, right)) = (layout.extent(piece), direction.delta());
    (height <= width || right == 0) && (width <= height || down == 0)
}

/// One way for a slide to end.
pub(super) struct End {
    /// Where the piece that was picked then is.
    pub piece: Piece,
    /// The cells that it has travelled.
    pub length: usize,
    /// Each body that moves, from where to where.
    pub moves: SmallVec<[(Piece, Piece); 1]>,
}

/// The ways in which the slide of a piece can end. `None` if it would never stop.
pub(super) fn ends(
    layout: &Layout,
    state: &State,
    bodies: Option<&Bodies>,
    slide: &Slide,
    piece: &Piece,
    ways: &[Direction],
) -> Option<Vec<End>> {
    let owner = bodies.and_then(|bodies| Some((bodies, bodies.owner(piece[0])?)));
    let body = owner.map_or(piece, |(bodies, owner)| &bodies.all()[owner]);
    let end = |length, moves: SmallVec<[(Piece, Piece); 1]>| {
        let own = moves[0].0.iter().zip(&moves[0].1).filter(|(from, _)| piece.binary_search(from).is_ok());
        End { piece: own.map(|(_, &to)| to).collect(), length, moves }
    };
    let Some(((before, owner), pushed)) = owner.zip(slide.pushing.as_ref()) else {
        let places = destinations(layout, state, slide, body, ways)?.into_iter();
        return Some(places.map(|(length, place)| end(length, smallvec![(body.clone(), place)])).collect());
    };
    let (mut now, mut moved, mut ends) = (before.clone(), vec![owner], Vec::new());
    let (is_void, gives_way) =
        (|cell: usize| state.cells[cell].is_void(), |other: usize| has(pushed, &before.all()[other], state));
    for length in (1..).take_while(|_| may_go(layout, slide, body, ways[0])) {
        let Some(moving) = now.push(layout, (owner, ways[0]), is_void, gives_way) else { break };
        moved = moved.into_iter().chain(moving).unique().collect();
        if slide.reach == Reach::UntilBlocked {
            ends.clear();
        }
        ends.push(end(length, moved.iter().map(|&one| (before.all()[one].clone(), now.all()[one].clone())).collect()));
        if slide.reach == Reach::OneCell {
            break;
        }
    }
    Some(ends)
}

pub(super) fn has(class: &Class, body: &[usize], state: &State) -> bool {
    body.iter().any(|&cell| class.contains(state.cells[cell].label()))
}

/// The places where a body that pushes nothing can end, each after its distance. `None` if it would never stop.
fn destinations(
    layout: &Layout,
    state: &State,
    slide: &Slide,
    piece: &Piece,
    ways: &[Direction],
) -> Option<Vec<(usize, Piece)>> {
    let is_free = |cell: &usize| state.cells[*cell].content() == Cell::EMPTY || piece.binary_search(cell).is_ok();
    let step = |from: &Piece, way: Direction| {
        stepped(layout, from, way).filter(|moved| may_go(layout, slide, piece, way) && moved.iter().all(is_free))
    };
    if slide.reach == Reach::AnyPath {
        let (mut places, mut seen) = (vec![(0, piece.clone())], HashSet::from_iter([piece[0]]));
        let mut visited = 0;
        while let Some((length, from)) = places.get(visited).cloned() {
            let new = ways.iter().filter_map(|&way| step(&from, way)).filter(|moved| seen.insert(moved[0]));
            places.extend(new.map(|moved| (length + 1, moved)));
            visited += 1;
        }
        return Some(places.split_off(1));
    }
    let line =
        std::iter::successors(step(piece, ways[0]), |from| step(from, ways[0])).take_while(|moved| moved != piece);
    let line = (1..).zip(line);
    match slide.reach {
        Reach::OneCell => Some(line.take(1).collect()),
        Reach::UntilBlocked => match line.last() {
            Some((_, last)) if step(&last, ways[0]).is_some() => None,
            last => Some(last.into_iter().collect()),
        },
        _ => Some(line.collect()),
    }
}

/// Moves each piece's cells to the places beside them. The floors stay.
pub(super) fn relocation(state: &State, moves: &[(Piece, Piece)]) -> Rewrite {
    let pairs = || moves.iter().flat_map(|(from, to)| from.iter().zip(to));
    let put = pairs().map(|(&from, &to)| (to, state.cells[to].holding(state.cells[from])));
    let left = pairs().map(|(&from, _)| (from, state.cells[from].holding(Cell::EMPTY)));
    let mut cells: SmallVec<[(usize, Cell); 4]> = put.chain(left).collect();
    // Of a cell that is both left and entered, the first entry stays.
    cells.sort_by_key(|own| own.0);
    cells.dedup_by_key(|own| own.0);
    Rewrite { cells, ..Rewrite::default() }
}

/// Takes the steps of a shove until one moves nothing. False if none ever does.
pub fn comes_to_rest<S: Clone + PartialEq>(state: &mut S, cells: usize, mut step: impl FnMut(&mut S) -> bool) -> bool {
    // Pieces that go round a wrapped board come back long before the bound, which Brent's method notices.
    const UNWATCHED: usize = 16;
    let mut marked = None;
    // No piece that stops at all takes more steps than there are cells.
    for steps in 0..=cells {
        if !step(state) {
            return true;
        }
        if marked.as_ref() == Some(&*state) {
            break;
        }
        if steps >= UNWATCHED && steps.is_power_of_two() {
            marked = Some(state.clone());
        }
    }
    false
}

/// The largest set of the movers that can take one step together, from where to where. The others are dropped: what
/// is held up rests, in the end, against something that never moves.
pub fn step_together(
    layout: &Layout,
    movers: impl Iterator<Item = Piece>,
    direction: Direction,
    is_empty: impl Fn(usize) -> bool,
) -> Vec<(Piece, Piece)> {
    let mut moves: Vec<(Piece, Piece)> =
        movers.filter_map(|from| stepped(layout, &from, direction).map(|to| (from, to))).collect();
    let mut left: HashSet<usize> = moves.iter().flat_map(|(from, _)| from).copied().collect();
    loop {
        let before = moves.len();
        moves.retain(|(from, to)| {
            let goes = to.iter().all(|cell| is_empty(*cell) || left.contains(cell));
            for cell in from.iter().filter(|_| !goes) {
                left.remove(cell);
            }
            goes
        });
        if moves.len() == before {
            return moves;
        }
        // A stop spreads backward along a line, so one of the two orders passes it on in a single sweep.
        moves.reverse();
    }
}

/// The same as stepping until nothing moves, for pieces of one cell, in time that grows only with the board.
pub(super) fn compact(
    layout: &Layout,
    state: &mut State,
    slide: &Slide,
    direction: Direction,
    write: impl Fn(&Rewrite, &mut State),
) {
    let back = |cell| layout.step(cell, direction.opposite());
    for front in (0..layout.cells()).filter(|&cell| layout.step(cell, direction).is_none()) {
        let mut hole = None;
        for cell in std::iter::successors(Some(front), |&cell| back(cell)) {
            let label = state.cells[cell].label();
            hole = match hole {
                _ if state.cells[cell].content() == Cell::EMPTY => hole.or(Some(cell)),
                Some(to) if label.is_piece() && slide.class.contains(label) => {
                    let (piece, beneath) = (state.cells[cell], state.cells[to]);
                    let cells = smallvec![(to, beneath.holding(piece)), (cell, piece.holding(Cell::EMPTY))];
                    write(&Rewrite { cells, ..Rewrite::default() }, state);
                    back(to)
                }
                _ => None,
            };
        }
    }
}
