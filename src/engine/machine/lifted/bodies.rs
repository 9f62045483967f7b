//! Bodies, found outward from the pieces that are asked about, and slides that push them.

use foldhash::HashSet;
use itertools::Itertools;
use smallvec::SmallVec;
use std::ops::ControlFlow;

use super::Compiler;
use super::board::Board;
use super::expressions::Seeker;
use super::slides::End;
use crate::host::Stop;
use crate::puzzle::board::{Direction, Piece};
use crate::puzzle::rules::slides::stepped;
use crate::puzzle::{Class, Reach};

/// The `joined` statements.
pub struct Joints<'a>(Vec<Seeker<'a>>);

pub struct Bodies<'b> {
    board: Board<'b>,
    /// Pairs of joined cells, both ways round, ascending.
    links: SmallVec<[(u32, u32); 16]>,
}

impl<'a> Compiler<'a, '_> {
    pub(super) fn joints(&mut self) -> Result<Joints<'a>, Stop> {
        // A `joined` numbers its variables by itself, so the facing of the rule that asks means nothing in it.
        let outer = self.facing.take();
        let joints = self.game.puzzle.joints.iter().map(|joint| self.seeker(joint)).try_collect().map(Joints);
        self.facing = outer;
        joints
    }
}

impl Joints<'_> {
    #[inline]
    pub fn bodies<'b>(&self, board: Board<'b>) -> Result<Bodies<'b>, Stop> {
        let mut links = SmallVec::new();
        for joint in &self.0 {
            let _ = joint.each(board, &mut board.context.no_variables(), &mut |places| {
                let pieces = places[0].on_board().filter(|&cell| board.get(cell).label().is_piece());
                if let Some((a, b)) = pieces.map(|cell| cell as u32).collect_tuple() {
                    links.extend([(a, b), (b, a)]);
                }
                ControlFlow::Continue(())
            })?;
        }
        links.sort_unstable();
        Ok(Bodies { board, links })
    }
}

impl Bodies<'_> {
    /// The body that a piece is part of, in reading order.
    #[inline]
    pub fn of(&self, piece: &Piece) -> Piece {
        if self.links.is_empty() { piece.clone() } else { self.around(piece) }
    }

    fn around(&self, piece: &Piece) -> Piece {
        let (mut cells, mut done) = (piece.clone(), 0);
        let mut seen: HashSet<usize> = piece.iter().copied().collect();
        while let Some(&cell) = cells.get(done) {
            let own = &self.links[self.links.partition_point(|link| (link.0 as usize) < cell)..];
            for other in own.iter().take_while(|link| link.0 as usize == cell).map(|link| link.1 as usize) {
                if !seen.contains(&other) {
                    let joined = self.board.piece(other, self.board.get(other));
                    seen.extend(joined.iter().copied());
                    cells.extend(joined);
                }
            }
            done += 1;
        }
        cells.sort_unstable();
        cells
    }

    /// The body that covers a cell, if one does.
    pub fn at(&self, cell: usize) -> Option<Piece> {
        let content = self.board.get(cell);
        content.label().is_piece().then(|| self.of(&self.board.piece(cell, content)))
    }

    /// The bodies that the pieces are part of, each once.
    pub fn of_all(&self, pieces: impl Iterator<Item = Piece>) -> SmallVec<[Piece; 8]> {
        if self.links.is_empty() {
            return pieces.collect();
        }
        let (mut bodies, mut seen) = (SmallVec::new(), HashSet::default());
        for piece in pieces {
            if !seen.contains(&piece[0]) {
                let body = self.around(&piece);
                seen.extend(body.iter().copied());
                bodies.push(body);
            }
        }
        bodies
    }

    /// Where a body can end that pushes those of a class.
    pub fn pushes(&self, body: &Piece, way: Direction, reach: Reach, class: &Class) -> SmallVec<[End; 2]> {
        let (mut moves, mut ends) = (vec![(body.clone(), body.clone())], SmallVec::new());
        for length in 1.. {
            if self.push(&mut moves, way, class).is_none() {
                break;
            }
            if reach == Reach::UntilBlocked {
                ends.clear();
            }
            ends.push(End { place: moves[0].1.clone(), length, pushed: moves[1..].to_vec() });
            if reach == Reach::OneCell {
                break;
            }
        }
        ends
    }

    /// Takes the first body one cell further, with all that it pushes. `moves` has each body that has been met, from
    /// where it was to where it is. `None` if one is stopped.
    fn push(&self, moves: &mut Vec<(Piece, Piece)>, way: Direction, class: &Class) -> Option<()> {
        let (mut moving, mut places): (SmallVec<[usize; 4]>, SmallVec<[Piece; 4]>) = Default::default();
        moving.push(0);
        while let Some(&next) = moving.get(places.len()) {
            let place = stepped(self.board.context.layout, &moves[next].1, way)?;
            for cell in &place {
                let other = match moves.iter().position(|(_, now)| now.binary_search(cell).is_ok()) {
                    Some(other) => other,
                    None if self.board.get(*cell).is_void() => return None,
                    None if moves.iter().any(|(before, _)| before.binary_search(cell).is_ok()) => continue,
                    None => {
                        let Some(body) = self.at(*cell) else { continue };
                        body.iter().find(|&&own| class.contains(self.board.get(own).label()))?;
                        moves.push((body.clone(), body));
                        moves.len() - 1
                    }
                };
                if !moving.contains(&other) {
                    moving.push(other);
                }
            }
            places.push(place);
        }
        moving.into_iter().zip(places).for_each(|(body, place)| moves[body].1 = place);
        Some(())
    }
}
