//! Where pieces can slide.

use foldhash::HashSet;

use crate::puzzle::board::{Cell, Direction, Layout, Piece, State};
use crate::puzzle::{Reach, Slide};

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
    if !slide.lengthwise {
        return true;
    }
    let ((height, width), (down, right)) = (layout.extent(piece), direction.delta());
    (height <= width || right == 0) && (width <= height || down == 0)
}

/// The places where one piece can end. `None` if it would never stop.
pub(super) fn destinations(
    layout: &Layout,
    state: &State,
    slide: &Slide,
    piece: &Piece,
    ways: &[Direction],
) -> Option<Vec<Piece>> {
    let is_free = |cell: &usize| state.cells[*cell].content() == Cell::EMPTY || piece.binary_search(cell).is_ok();
    let step = |from: &Piece, way: Direction| {
        stepped(layout, from, way).filter(|moved| may_go(layout, slide, piece, way) && moved.iter().all(is_free))
    };
    if slide.reach == Reach::AnyPath {
        let (mut places, mut seen) = (vec![piece.clone()], HashSet::from_iter([piece[0]]));
        let mut visited = 0;
        while let Some(from) = places.get(visited).cloned() {
            places.extend(ways.iter().filter_map(|&way| step(&from, way)).filter(|moved| seen.insert(moved[0])));
            visited += 1;
        }
        return Some(places.split_off(1));
    }
    let line =
        std::iter::successors(step(piece, ways[0]), |from| step(from, ways[0])).take_while(|moved| moved != piece);
    match slide.reach {
        Reach::OneCell => Some(line.take(1).collect()),
        Reach::UntilBlocked => match line.last() {
            Some(last) if step(&last, ways[0]).is_some() => None,
            last => Some(last.into_iter().collect()),
        },
        _ => Some(line.collect()),
    }
}

/// Moves each piece's cells to the places beside them. The floors stay.
pub(super) fn relocate(state: &mut State, moves: &[(Piece, Piece)]) {
    let pairs = || moves.iter().flat_map(|(from, to)| from.iter().zip(to));
    let lifted: Vec<Cell> = pairs().map(|(&from, _)| state.cells[from]).collect();
    pairs().for_each(|(&from, _)| state.cells[from] = state.cells[from].holding(Cell::EMPTY));
    pairs().zip(lifted).for_each(|((_, &to), content)| state.cells[to] = state.cells[to].holding(content));
}

/// `slide all`. False if it would never stop.
pub(super) fn slide_all(layout: &Layout, state: &mut State, slide: &Slide, direction: Direction) -> bool {
    if slide.reach == Reach::OneCell {
        step_all(layout, state, slide, direction);
        return true;
    }
    if !layout.wrap && state.cells.iter().all(|&cell| cell == cell.unlinked()) {
        compact(layout, state, slide, direction);
        return true;
    }
    comes_to_rest(state, layout.cells(), |state| step_all(layout, state, slide, direction))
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

/// Moves the largest set of pieces that can take one step together. False if that set is empty.
fn step_all(layout: &Layout, state: &mut State, slide: &Slide, direction: Direction) -> bool {
    let pieces = state.pieces(layout, |label| label.is_piece() && slide.class.contains(label));
    let willing = pieces.filter(|piece| may_go(layout, slide, piece, direction));
    let mut moves: Vec<(Piece, Piece)> =
        willing.filter_map(|piece| Some((piece.clone(), stepped(layout, &piece, direction)?))).collect();
    let mut is_clear: Vec<bool> = state.cells.iter().map(|cell| cell.content() == Cell::EMPTY).collect();
    moves.iter().flat_map(|(from, _)| from).for_each(|&cell| is_clear[cell] = true);
    loop {
        let before = moves.len();
        moves.retain(|(from, to)| {
            let goes = to.iter().all(|&cell| is_clear[cell]);
            from.iter().for_each(|&cell| is_clear[cell] = goes);
            goes
        });
        if moves.len() == before {
            break;
        }
        // A stop spreads backward along a line, so one of the two orders passes it on in a single sweep.
        moves.reverse();
    }
    relocate(state, &moves);
    !moves.is_empty()
}

/// The same as stepping until nothing moves, for pieces of one cell, in time that grows only with the board.
fn compact(layout: &Layout, state: &mut State, slide: &Slide, direction: Direction) {
    let back = |cell| layout.step(cell, direction.opposite());
    for front in (0..layout.cells()).filter(|&cell| layout.step(cell, direction).is_none()) {
        let mut hole = None;
        for cell in std::iter::successors(Some(front), |&cell| back(cell)) {
            let label = state.cells[cell].label();
            hole = match hole {
                _ if state.cells[cell].content() == Cell::EMPTY => hole.or(Some(cell)),
                Some(to) if label.is_piece() && slide.class.contains(label) => {
                    state.cells[to] = state.cells[to].holding(state.cells[cell]);
                    state.cells[cell] = state.cells[cell].holding(Cell::EMPTY);
                    back(to)
                }
                _ => None,
            };
        }
    }
}
