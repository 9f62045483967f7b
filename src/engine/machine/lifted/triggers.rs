//! Tells from the scenery beside the listed pieces which moves are worth trying, so that many rules cost as few.

use std::sync::Arc;

use smallvec::SmallVec;

use super::board::{Board, Finder};
use super::packing::Packing;
use super::patterns::quarry;
use super::steps::Act;

/// The moves that need some piece to have something at the same offset from it.
struct Trigger<'a> {
    finder: Arc<Finder<'a>>,
    offset: (isize, isize),
    /// By the sort of the cell there.
    moves: Vec<Vec<u32>>,
}

#[derive(Default)]
pub struct Triggers<'a> {
    triggers: Vec<Trigger<'a>>,
    /// The other moves.
    loose: Vec<u32>,
}

impl<'a> Triggers<'a> {
    pub fn add(&mut self, number: u32, first: &Act<'a>, packing: &Packing) {
        let laid = match first {
            Act::Rule(rewriters) if let [only] = &rewriters[..] => only.pattern.brackets.first(),
            _ => None,
        };
        let probe = laid.filter(|laid| laid.finder.has_only_listed()).and_then(|laid| {
            let items = laid.bracket.items.iter().zip(&laid.offsets).enumerate();
            let others = items.filter(|&(index, (item, _))| index != laid.pivot && !item.admits_edge());
            let (_, (item, &offset)) = others.min_by_key(|(_, (item, _))| quarry(item).candidates(packing))?;
            Some((&laid.finder, offset, quarry(item).haunts(packing)))
        });
        let Some((finder, offset, haunts)) = probe else { return self.loose.push(number) };
        let known = self.triggers.iter().position(|other| Arc::ptr_eq(&other.finder, finder) && other.offset == offset);
        let index = known.unwrap_or_else(|| {
            self.triggers.push(Trigger { finder: Arc::clone(finder), offset, moves: vec![Vec::new(); haunts.len()] });
            self.triggers.len() - 1
        });
        self.triggers[index]
            .moves
            .iter_mut()
            .zip(haunts)
            .filter(|pair| pair.1)
            .for_each(|(moves, _)| moves.push(number));
    }

    /// At least the moves that can be made, ascending.
    #[inline]
    pub fn moves(&self, board: Board) -> SmallVec<[u32; 16]> {
        let mut moves = SmallVec::from_slice(&self.loose);
        for trigger in &self.triggers {
            for cell in
                trigger.finder.listed(board).filter_map(|cell| board.context.layout.offset(cell, trigger.offset))
            {
                trigger.moves[board.context.packing.sort(cell)].iter().for_each(|&number| moves.push(number));
            }
        }
        moves.sort_unstable();
        moves.dedup();
        moves
    }
}
