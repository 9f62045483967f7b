//! The sizes past which input is refused. `docs/language.md` lists them for users.

/// Brackets, parentheses and the uses of definitions inside each other.
pub const NESTING: usize = 256;
/// Words and signs in one statement, and likewise in the definitions that it uses, once they are written out.
pub const STATEMENT_TOKENS: usize = 20_000;
/// Words and signs of all the definitions that a spec uses, once they are written out.
pub const WRITTEN_OUT_TOKENS: usize = 1_000_000;
/// Members of all the ranges in a spec's tables.
pub const TABLE_RANGES: u64 = 1_000_000;
/// Piece labels in a spec, and likewise floor labels.
pub const LABELS: usize = 65_000;
/// Files in one chain of `use`.
pub const USE_DEPTH: usize = 64;
/// Cells of a board that is held in memory.
pub const BOARD_CELLS: usize = 1 << 24;
/// Bytes of a spec or level file that is held in memory.
pub const FILE_BYTES: u64 = 1 << 30;
/// Moves that the counts in a run-length list may come to.
pub const COUNTED_MOVES: usize = 1_000_000;
/// Values in the range of one `choose`.
pub const CHOICES: u64 = 1_000_000;
/// Rounds of one `settle`.
pub const SETTLE_ROUNDS: usize = 1_000_000;
/// Ways to match one move, or one condition, in one state.
pub const MATCHES: usize = 4_000_000;
/// Ground moves of one level. A level that needs more is not ground.
pub const GROUND_MOVES: usize = 2_000_000;
/// Stack for every thread that walks a tree as deep as the limits above allow.
pub const STACK_BYTES: usize = 128 << 20;
