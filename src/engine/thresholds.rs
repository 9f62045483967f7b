//! The numbers at which the engine turns from one way to another. Any of them may be changed without making an answer
//! wrong, since they only decide what is tried, and when.
//!
//! Work is in a strategy's units, each about a tenth of a microsecond. What bounds one analysis stands beside it, as do the
//! numbers that decide how a state is packed, on which work folders depend.

/// When a level is ground, and which machine runs it.
pub mod compiling {
    /// Fewer ops are all tested sooner than those near the moving pieces are found.
    pub const LEAST_ANCHORED: usize = 1 << 10;
    /// And so are ops of which more than one in so many has its rarest test hold.
    pub const OPS_PER_AWAKE: usize = 24;
    /// So many ops are matched on a digest of the state, if that is so many times shorter.
    pub const LEAST_DIGESTED: usize = 1 << 9;
    pub const TIMES_SHORTER: usize = 2;
    /// In ground moves. Each later try at compiling gets so many times more.
    pub const FIRST_ALLOWANCE: usize = 1 << 16;
    pub const ALLOWANCE_GROWTH: usize = 4;
    /// A relaxation gives only proofs by counting and guides, which is not worth a wait.
    pub const RELAXING_ALLOWANCE: usize = 1 << 15;
    /// Before another try, the search gets this much work for each ground move of the last, which takes about as long.
    pub const WORK_PER_OP: u64 = 2;
    /// And so many times more where a try is long, and may still fail in fusing.
    pub const PATIENCE_WITH_STEPS: u64 = 32;
    /// At a later try, up to so many ops may stand for the moves of several steps: estimates and symmetries need them so.
    pub const MOST_FUSED: usize = 1 << 16;
    /// What each of several hosts spends on a level before they share it.
    pub const WORK_ALONE: u64 = 1 << 20;

    /// From so many cells on, grounding takes long enough to ask first whether it is worth it.
    pub const LARGE_BOARD: usize = 1 << 12;
    /// Visiting so many states for each cell takes no longer than grounding.
    pub const STATES_PER_CELL: usize = 32;
    /// A state of so many bytes is worth a warning.
    pub const LARGE_BYTES: usize = 512;
    /// Where all states are to be visited, moves of several steps are fused only if that takes so little work.
    pub const FUSING_ALLOWANCE: usize = 1 << 16;

    /// With fewer states, one table of them is quicker than shards.
    pub const UNSHARDED_STATES: u64 = 1 << 16;
    /// With so many changing cells for each piece, the places of the pieces are the shorter state.
    pub const CELLS_PER_PIECE: u64 = 8;

    /// From so many cells on, the interpreter is preferred to tables whose states would be so many times as large.
    pub const ROOMY_CELLS: usize = 512;
    pub const ROOMY_TIMES: usize = 12;
}

/// How the work is shared out. The wait and the share of each strategy are in its row of `ROWS`.
pub mod schedule {
    /// A turn is so much work at least, and else this part of what its strategy has had.
    pub const LEAST_TURN: u64 = 1 << 11;
    pub const TURN_PART: u64 = 8;
    /// A bound is far behind another if it is below so many fifths of it.
    pub const FIFTHS_BEHIND: u64 = 4;
    /// While the level's bound is so many times a rival's, only its own work counts towards an upgrade; and where the
    /// first solution is likely to be optimal, it leaves most of its share to the finders.
    pub const HOPELESS_TIMES: u64 = 3;
    /// Where the first solution is likely to be optimal, upgrades wait so many times longer.
    pub const PATIENCE_AMONG_BOTH: u64 = 4;
    /// Where any solution will do, what seeks one waits so many times less.
    pub const HASTE: u64 = 128;
    /// The analyses that start or upgrade a strategy may take as much work as all the searches have had; or so many times
    /// more, up to some tenths of a second. If that is too little, they are tried again once they can have all that they asked
    /// for, and so many times more than they had.
    pub const EARLY_TIMES: u64 = 32;
    pub const EARLY_ALLOWANCE: u64 = 1 << 22;
    pub const RETRY_TIMES: u64 = 2;
    /// A bound may well be the optimum once it has stood for so many times the work that proved it.
    pub const STALLED_TIMES: u64 = 256;
    /// Once no proof is in reach, solutions are sought for this much work more.
    pub const LAST_EFFORT: u64 = 1 << 21;

    /// The work that a successor does not take if it is known already.
    pub const STORING_WORK: f64 = 0.7;
}

/// Breadth-first search, in memory and in stored runs.
pub mod layers {
    /// After so much work it begins again on the level without its symmetries, if it has any.
    pub const REDUCING_WAIT: u64 = 1 << 16;

    /// What a layer takes however small it is.
    pub const LAYER_WORK: u64 = 1 << 12;
}

/// A*, and when it takes on better estimates.
pub mod informed {
    /// IDA* and the equations make better use of the same estimates, so where they apply they get a start.
    pub const WAIT_FOR_SPECIALISTS: u64 = 1 << 19;
    pub const PROJECTIONS_WAIT: u64 = 1 << 22;
    /// The first cost partition is small, since it is made before the estimate has shown its worth. Each later one may take
    /// twice as much as the last, and no less than the mutexes did.
    pub const FIRST_WORK: u64 = 1 << 18;
    /// The part of the work that is put by for the next partition: after one that added much, and after several that did not.
    pub const HOPEFUL_SHARE: u64 = 2;
    pub const DOUBTFUL_SHARE: u64 = 12;
    /// Beside breadth-first search it is dropped after so many successors, if its bound is so many times its estimate.
    pub const FUTILE_SUCCESSORS: u64 = 1 << 22;
    pub const FUTILE_TIMES: u64 = 3;
    /// A partition is judged on so many open states.
    pub const SAMPLES: usize = 32;
}

/// IDA* and its tables.
pub mod deepening {
    /// Tables that take no more work than this are made at once.
    pub const FIRST_WORK: u64 = 1 << 14;
    /// So that tables which other levels have made are soon noticed.
    pub const LONGEST_TURN: u64 = 1 << 21;
}

/// Searches that leave walks out.
pub mod walks {
    /// The work of one successor, which takes a flood.
    pub const WEIGHT: u64 = 4;
    /// Corridors are contracted after so much work, if that leaves this part of the steps or less.
    pub const CORRIDOR_WAIT: u64 = 1 << 10;
    pub const CORRIDOR_GAIN: usize = 4;
    /// Better estimates are derived after so much work.
    pub const ESTIMATE_WAIT: u64 = 1 << 19;

    /// The search through feature space counts smaller steps.
    pub const STEPS_PER_WORK: u64 = 2;
}

/// Searches for any solution, and satisfiability beside them.
pub mod finders {
    /// Relaxed plans take long to work out, so they get their turns once the other guides have had so much work.
    pub const RELAXING_WAIT: u64 = 1 << 16;
    /// Where any solution will do, mutexes, landmarks and a cost partition of so much work join them after so much in all.
    pub const PARTITION_WORK: u64 = 1 << 19;
    pub const TASK_WAIT: u64 = 1 << 21;
    /// With so many ops, the whole relaxation of each state takes most of the time.
    pub const MANY_OPS: u64 = 1 << 11;

    /// The beams often have a tour before its clauses could be written down, so those wait so many times longer.
    pub const PATIENCE_WITH_BEAMS: u64 = 16;
}

/// The search for the best score.
pub mod scores {
    /// Each beam is so many times as wide as the last.
    pub const WIDENING: usize = 8;
    /// The beams have this much work to themselves, and then one part for so many of the whole search's.
    pub const HEAD_START: u64 = 1 << 19;
    pub const WORK_PER_BEAM_WORK: u64 = 8;
    /// The clauses get so many parts for one of the searches', in turns of at least so much.
    pub const CLAUSE_SHARE: u64 = 4;
    pub const LEAST_CLAUSE_TURN: u64 = 1 << 12;
    /// In ground moves. A level that takes more is left to the searches.
    pub const GROUNDING_ALLOWANCE: usize = 1 << 22;
}

/// Listing the solved boards.
pub mod ends {
    /// The work between two looks at what has been found.
    pub const TURN: u64 = 1 << 16;
    /// A state graph is quicker than further clauses if it has so few states for each turn that they have had.
    pub const STATES_PER_TURN: usize = 1 << 10;
    /// After so many turns the graph is not asked again.
    pub const MOST_RIVALLED_TURNS: usize = 1 << 6;
}

/// Which of its ways the interpreter takes.
pub mod interpreter {
    /// A thread keeps a store of up to so many bytes. It hands a larger one on after each batch, if more than so many are out.
    pub const MOST_KEPT_BYTES: usize = 1 << 17;
    pub const MOST_KEPT_LARGE: usize = 1;
    /// The small room takes the same for any level, so it is used only where the limit on memory allows for so many.
    pub const SMALL_ROOMS: u64 = 256;
    /// The tries that take as long as one unit of a search's work.
    pub const TRIES_PER_WORK: u64 = 16;

    /// From so many words on, a plane that is scanned keeps a list of those that are not zero.
    pub const LEAST_LISTED_WORDS: usize = 12;
    /// Planes that may be made only to filter, so that some are left to be scanned.
    pub const MOST_FILTERS: usize = 40;

    /// After so many moves, deferring is given up unless it spares the ending of one in so many.
    pub const TRIAL_MOVES: u64 = 1 << 16;
    pub const LEAST_SPARED: u64 = 5;

    /// Different expressions that have memos, and the symbols for each of which one of them can.
    pub const MOST_MEMOISED: usize = 256;
    pub const MOST_KEYS: usize = 1 << 10;
    /// The slots of a class of so few symbols are counted from the store's counts.
    pub const MOST_COUNTED: usize = 16;

    /// With no more candidates than this, it takes less to ask of each whether it is joined than to go through a body.
    pub const FEWEST_FOR_BODY: usize = 2;

    /// A condition on one symbol is tried for each that is on the board, before any pattern is, if there are so few.
    pub const MOST_SIFTED: usize = 32;

    /// Two slots are compared bit by bit if they can come to so few numbers.
    pub const MOST_COMPARED: usize = 16;
    /// Round so few candidates it takes less to look at single slots than to keep planes of them true.
    pub const MOST_CHECKED: usize = 3;
    /// The pieces of a class of so few symbols are found without a plane, if there is never more than one of each.
    pub const MOST_SOLE: usize = 4;

    /// The words of cells that one zone may know for all values of its parameters, and that all zones may.
    pub const MOST_ZONE_WORDS: usize = 1 << 13;
    pub const MOST_WORDS_OF_ZONES: usize = 1 << 17;

    /// After forced statements that made more writes than this, it pays to keep only those that last.
    pub const MOST_LOOSE_WRITES: usize = 8;
    /// A new end of a `repeat` is compared with each of so few, which takes less than hashing it.
    pub const MOST_UNHASHED_ENDS: usize = 16;
    /// Rounds before a cycle is first looked for. Most settling is over by then.
    pub const UNWATCHED_ROUNDS: usize = 64;

    /// A pattern is blamed once it takes about a microsecond for each successor.
    pub const SLOW_TRIES_PER_SUCCESSOR: u64 = 128;
}
