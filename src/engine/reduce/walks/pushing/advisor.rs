//! Lists a position's macro pushes with the features that they lead to, and picks a few to try first.

use foldhash::HashMap;

use super::board::Board;
use super::corrals::Corrals;
use super::distances::{Distances, FAR};
use super::guide::Guide;
use super::level::{Level, Place, Push};
use super::macros::Macros;
use super::matching::Matching;

/// The distances that are kept for sets of frozen pieces.
const MOST_DISTANCE_BYTES: usize = 1 << 23;

/// Less is better in each, and earlier ones matter more.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Features {
    pub niche: Niche,
    /// The change in the number of pieces that are in the way of the next one to be packed.
    hindrance: i32,
    /// The pieces in bottlenecks that are no homes.
    plugs: i32,
    /// The cells out of the walker's reach.
    shut_out: i32,
    /// The pushes of the cheapest matching.
    distance: i32,
}

/// The features by which positions take turns.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Niche {
    /// The progress in the packing order, negated.
    unpacked: i32,
    stranded: i32,
    /// Into how many parts the pieces divide the board.
    regions: i32,
}

/// In the order in which they are tried.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Move {
    /// 0 if it is advised. Otherwise it grows with the number of better moves of the same piece, so that one piece with
    /// much room does not crowd out the others.
    pub reluctance: u32,
    pub features: Features,
    pub piece: Place,
    /// The index of its last push.
    pub push: usize,
}

/// Given the features before and after a move, whether it is of a kind worth trying, and how it ranks among those.
type Advice = fn(&Features, &Features) -> Option<i32>;

const ADVICE: [Advice; 7] = [
    |old, new| (new.niche.unpacked < old.niche.unpacked).then_some(0),
    |old, new| (new.niche.regions < old.niche.regions).then_some(0),
    |old, new| (new.niche.stranded < old.niche.stranded).then_some(0),
    |old, new| (new.hindrance < 0 && new.niche.regions <= old.niche.regions).then_some(0),
    |old, new| (new.distance < old.distance && new.niche.regions <= old.niche.regions).then_some(0),
    |old, new| (new.shut_out < old.shut_out).then_some(new.shut_out),
    |old, new| (new.plugs < old.plugs && new.niche.regions <= old.niche.regions).then_some(0),
];

pub struct Advisor<'a> {
    pub board: Board<'a>,
    pub work: u64,
    guide: Guide,
    corrals: Option<Corrals<'a>>,
    macros: Macros,
    /// By the frozen pieces, which are walls in them.
    distances: HashMap<Vec<Place>, (Distances, Matching)>,
    pub distance_bytes: usize,
    frozen: Vec<Place>,
    /// By cell.
    bottlenecks: Vec<bool>,
    /// The first pushes of the moves that were listed last.
    pub legal: Vec<usize>,
}

impl<'a> Advisor<'a> {
    pub fn new(level: &'a Level, guide: Guide) -> Advisor<'a> {
        let (macros, distances, distance_bytes, frozen, legal) = Default::default();
        let (board, corrals) = (Board::new(level), Corrals::new(level));
        let bottlenecks = level.two_way.bottlenecks(level.cells);
        Advisor { board, work: 0, guide, corrals, macros, distances, distance_bytes, frozen, bottlenecks, legal }
    }

    /// The pushes that are left at least; `None` is a proof that the position is dead. It explores the board.
    pub fn distance(&mut self) -> Option<u64> {
        let (level, pieces) = (self.board.level, self.board.position.pieces.len());
        self.work += (level.cells / 4 + 3 * pieces) as u64;
        self.board.frozen().clone_into(&mut self.frozen);
        if self.frozen.iter().any(|&place| !level.homes.allowed[place]) {
            return None;
        }
        if !self.distances.contains_key(&self.frozen) {
            if self.distance_bytes > MOST_DISTANCE_BYTES {
                (self.distances, self.distance_bytes) = Default::default();
            }
            let distances = Distances::to_each_home(level, &self.frozen, |_| 1);
            self.distance_bytes += distances.bytes();
            self.work += (pieces * (level.pushes.len() + pieces * pieces / 16) / 4) as u64;
            self.distances.insert(self.frozen.clone(), (distances, Matching::default()));
        }
        let (distances, matching) = self.distances.get_mut(&self.frozen)?;
        let distance = matching.cost(level, distances, &self.board.position)?;
        self.board.explore();
        let Some(corrals) = &mut self.corrals else { return Some(distance) };
        let is_dead = corrals.has_dead(&self.board);
        self.work += std::mem::take(&mut corrals.searched) * level.cells as u64 / 5;
        (!is_dead).then_some(distance)
    }

    /// The position's features and its moves, unless it is dead. If it has a solution, so has one of the moves.
    pub fn moves(&mut self) -> Option<(Features, Vec<Move>)> {
        let distance = self.distance()? as i32;
        let Advisor { board, guide, macros, bottlenecks, legal, .. } = self;
        let (level, survey) = (board.level, guide.survey(board));
        board.legal_pushes(legal);
        if let Some(corrals) = &mut self.corrals {
            corrals.narrow(board, legal);
        }
        let (distances, matching) = &self.distances[&self.frozen];
        let reduced = |place, walker| matching.reduced(distances.at(level, place, walker));
        let is_stranded = |place: Place| i32::from(guide.is_stranded(place));
        macros.cuts.survey(&level.two_way, level.cells, level.cells_of(&board.position.pieces));
        let stranded = board.position.pieces.iter().map(|&place| is_stranded(place)).sum();
        let is_plug = |place: Place| i32::from(bottlenecks[level.cell_of[place]] && !level.homes.allowed[place]);
        let own = Features {
            niche: Niche { unpacked: -(survey.progress() as i32), stranded, regions: macros.cuts.regions as i32 },
            hindrance: 0,
            plugs: board.position.pieces.iter().map(|&place| is_plug(place)).sum(),
            shut_out: (level.cells - board.reach.cells().len()) as i32,
            distance,
        };
        let mut moves = Vec::new();
        self.work += level.cells as u64;
        for first_pushes in legal.chunk_by(|&a, &b| level.pushes[a].from == level.pushes[b].from) {
            let (piece, first) = (level.pushes[first_pushes[0]].from, moves.len());
            macros.find(board, piece, first_pushes.iter().copied());
            self.work += (level.cells / 2 + 5 * macros.ends.len()) as u64;
            let before = reduced(piece, board.position.walker);
            for end in &macros.ends {
                let Push { to, end: walker, .. } = level.pushes[end.push];
                let niche = Niche {
                    unpacked: -(survey.progress_after(piece, to) as i32),
                    stranded: stranded + is_stranded(to) - is_stranded(piece),
                    regions: macros.cuts.regions_without(level.cell_of[to]) as i32,
                };
                let features = Features {
                    niche,
                    hindrance: survey.hindrance(level, piece, to),
                    plugs: own.plugs + is_plug(to) - is_plug(piece),
                    shut_out: (level.cells - macros.cuts.region_size(level.cell_of[to], walker)) as i32,
                    distance: distance + reduced(to, walker) - before,
                };
                // That is a lower bound, and no sum of real distances in pushes comes near it.
                if features.distance < FAR / 2 {
                    moves.push(Move { reluctance: 0, features, piece, push: end.push });
                }
            }
            moves[first..].sort_unstable();
            moves[first..].iter_mut().zip(1_u32..).for_each(|(one, rank)| one.reluctance = 1 + rank.ilog2());
        }
        Some((own, moves))
    }

    /// Marks the best move of each kind that is not dead, and drops the dead ones that it meets.
    pub fn advise(&mut self, own: &Features, moves: &mut Vec<Move>) {
        for advice in ADVICE {
            let rank = |(index, Move { features, .. }): (usize, &Move)| {
                Some((
                    advice(own, features).filter(|_| features.niche.unpacked <= own.niche.unpacked)?,
                    *features,
                    index,
                ))
            };
            while let Some((_, _, best)) = moves.iter().enumerate().filter_map(rank).min() {
                if moves[best].reluctance == 0 || self.survives(&moves[best]) {
                    moves[best].reluctance = 0;
                    break;
                }
                moves.swap_remove(best);
            }
        }
    }

    pub fn make(&mut self, one: &Move) {
        let push = &self.board.level.pushes[one.push];
        self.board.shift(one.piece, push.to, push.end);
    }

    fn survives(&mut self, one: &Move) -> bool {
        let walker = self.board.position.walker;
        self.make(one);
        let is_alive = self.distance().is_some();
        self.board.shift(self.board.level.pushes[one.push].to, one.piece, walker);
        is_alive
    }

    /// The single pushes of a move on the board.
    pub fn spell_out(&mut self, one: &Move) -> Vec<Push> {
        let level = self.board.level;
        self.board.explore();
        self.macros.find_all(&self.board, one.piece);
        self.macros.pushes_like(level, &level.pushes[one.push]).expect("the search made this move")
    }
}
