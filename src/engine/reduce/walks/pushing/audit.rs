//! Holds every claim of this folder to the true prices of a whole level.

use std::collections::BTreeSet;

use foldhash::HashMap;
use itertools::Itertools;

use super::advisor::Advisor;
use super::board::Board;
use super::corrals::Corrals;
use super::deadlock_table::DeadlockTable;
use super::guide::Guide;
use super::level::{Level, Position};
use super::packing::all_at_once;
use super::retrograde::Retrograde;
use super::{MatchingBound, PushSpace, Pushing, Walking};
use crate::host::Budget;
use crate::search::{Heuristic, Price, Space, Successors};

struct Audit<'a> {
    level: &'a Level,
    /// The price of solving each reachable position, if it can be solved.
    truth: HashMap<Position, Option<Price>>,
    budget: &'a Budget,
    spec: &'a str,
}

/// The claims that were made of some position.
type Claims = BTreeSet<&'static str>;

/// Each state is a value for each variable, and comes with the price of solving it.
pub fn audit(
    pushing: &Pushing,
    states: impl Iterator<Item = (Vec<u64>, Option<Price>)>,
    budget: &Budget,
    spec: &str,
) -> Claims {
    let (level, mut truth, mut claims) = (&pushing.level, HashMap::default(), Claims::new());
    for (values, price) in states {
        let position = pushing.names.position(&values).expect("the walker is on the board");
        assert!(truth.insert(position, price).is_none(), "a position says all that a state does: {spec}");
    }
    if let Some(goal) = level.only_goal() {
        assert!(level.cells_of(&goal).all_unique(), "a goal has two pieces on one cell: {spec}");
    }
    let audit = Audit { level, truth, budget, spec };
    dead_positions(&audit, &mut claims);
    successors(&audit, Walking::Priced, &mut claims);
    if level.walk_cost() == Some(0) {
        successors(&audit, Walking::Ignored, &mut claims);
    }
    claims
}

fn table(level: &Level, size: usize, most_words: usize, budget: &Budget) -> DeadlockTable {
    let mut retrograde = Retrograde::new(level, size, most_words, budget).unwrap();
    while !retrograde.advance(&mut 50, budget).unwrap() {}
    retrograde.into_table()
}

fn dead_positions(&Audit { level, ref truth, budget, spec }: &Audit, claims: &mut Claims) {
    let sizes = 1..=level.start.pieces.len();
    let tables: Vec<_> = sizes.flat_map(|size| [0, 1 << 20].map(|words| table(level, size, words, budget))).collect();
    let (mut board, mut corrals) = (Board::new(level), Corrals::new(level));
    let mut advisor = Advisor::new(level, Guide::new(level, all_at_once(level)));
    let (mut legal, mut has_table_claim) = (Vec::new(), false);
    for (position, price) in truth {
        let mut calls_dead = |claim: &'static str, is_dead: bool| {
            assert!(!is_dead || price.is_none(), "{claim} calls {position:?} dead: {spec}");
            if is_dead {
                claims.insert(claim);
            }
        };
        board.set(&position.pieces, position.walker);
        board.explore();
        calls_dead("frozen", position.pieces.iter().any(|&piece| board.is_frozen_astray(piece)));
        calls_dead("dead corral", corrals.as_mut().is_some_and(|corrals| corrals.has_dead(&board)));
        board.legal_pushes(&mut legal);
        for table in &tables {
            let mut kept = legal.clone();
            table.drop_dead(level, &mut position.clone(), &mut kept);
            for push in legal.iter().filter(|push| !kept.contains(push)).map(|&push| &level.pushes[push]) {
                let mut after = Position { pieces: position.pieces.clone(), walker: push.end };
                after.shift(push.from, push.to);
                assert_eq!(truth.get(&after).copied().flatten(), None, "a table calls {after:?} dead: {spec}");
                has_table_claim = true;
            }
        }
        advisor.board.set(&position.pieces, position.walker);
        calls_dead("matching round frozen pieces", advisor.distance().is_none());
        let moves = advisor.moves().unwrap_or_default().1;
        let has_a_way_on = moves.iter().fold(false, |found, one| {
            advisor.board.set(&position.pieces, position.walker);
            advisor.make(one);
            let is_legal = !advisor.board.is_forbidden().unwrap();
            found | (is_legal && truth.get(&advisor.board.position).expect("a macro push is legal").is_some())
        });
        calls_dead("macro pushes", !has_a_way_on && !board.can_finish().unwrap());
    }
    if has_table_claim {
        claims.insert("deadlock table");
    }
}

/// The estimate is never too high, every successor is real, and the best of them is as good as the position.
fn successors(&Audit { level, ref truth, budget, spec }: &Audit, walking: Walking, claims: &mut Claims) {
    let (space, bound) = (PushSpace::new(level, walking), MatchingBound::new(level));
    let counted = |price: Price| if walking == Walking::Priced { price } else { Price { moves: 0, ..price } };
    let (mut expander, mut states, mut estimates) = (space.expander(budget), Vec::new(), Vec::new());
    truth.keys().for_each(|position| level.pack(position, &mut states));
    bound.estimate(&states, level.words(), &mut estimates);
    let (mut board, mut corrals) = (Board::new(level), Corrals::new(level));
    let (mut next, mut after, mut pushes) = (Successors::priced(), Position::default(), Vec::new());
    for (((position, price), state), estimate) in truth.iter().zip(states.chunks(level.words())).zip(estimates) {
        let (price, estimate) = (price.map(counted), estimate.map(counted));
        assert!(
            price.is_none() || estimate.is_some() && estimate <= price,
            "{position:?}: {estimate:?}, {price:?}: {spec}"
        );
        if price.is_some() && estimate > Some(Price::ZERO) {
            claims.insert("matching");
        }
        next.clear();
        expander.expand(state, &mut next).unwrap();
        let through = next.with_prices(level.words()).filter_map(|(state, step)| {
            level.unpack(state, &mut after);
            Some(step + counted((*truth.get(&after).expect("a successor is legal"))?))
        });
        let best = through.min();
        assert_eq!(
            if expander.is_goal(state).unwrap() { Some(Price::ZERO) } else { best },
            price,
            "{position:?}: {spec}"
        );
        if let (Walking::Ignored, Some(_), Some(corrals)) = (walking, price, &mut corrals) {
            board.load(state);
            board.explore();
            board.legal_pushes(&mut pushes);
            let legal = pushes.len();
            corrals.narrow(&board, &mut pushes);
            if pushes.len() < legal {
                claims.insert("corral first");
            }
        }
    }
}
