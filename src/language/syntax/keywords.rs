//! The words of the language. The lists that the parser, the checker and editors need are all drawn from one table.

use Role::*;

#[derive(Clone, Copy)]
enum Role {
    Statement,
    Direction,
    Reserved,
    /// Special in its own place, and free to be a name elsewhere.
    Contextual,
}

/// The words that start a statement.
pub const STATEMENTS: [&str; count(Statement)] = words(Statement);
pub const DIRECTIONS: [&str; count(Direction)] = words(Direction);
/// What no variable, counter or definition may be called, besides the directions. The list is closed for good.
pub const RESERVED: [&str; count(Reserved)] = words(Reserved);

/// A sentence on a word of the language.
pub fn meaning(word: &str) -> Option<&'static str> {
    KEYWORDS.iter().find(|(keyword, ..)| *keyword == word).map(|&(.., meaning)| meaning)
}

const ONE_DIRECTION: &str = "A direction. Patterns are written facing right, and turned to face it.";

const KEYWORDS: &[(&str, Role, &str)] = &[
    ("puzzle", Statement, "The title, as in `puzzle \"King\"`."),
    ("use", Statement, "Takes in all but the title and levels of a bundled spec or a `.puz` file."),
    ("allow", Statement, "Silences warnings by their codes, as in `allow unused`."),
    ("grid", Statement, "How boards are drawn and joined: `ragged`, `words`, `fenced`, `wrap` or `hex`."),
    ("piece", Statement, "A kind of piece and its glyphs, as in `piece Box \"$\"`."),
    ("floor", Statement, "A kind of floor and its glyphs, as in `floor Store \".\"`."),
    ("empty", Statement, "The glyphs of an empty cell; the first is printed."),
    ("void", Statement, "The glyphs of a cell that is not part of the board."),
    ("glyph", Statement, "A glyph for a piece on a floor, as in `glyph \"*\" = Box on Store`."),
    ("group", Statement, "A name for a class, as in `group Marble = Red | Blue`."),
    ("counter", Statement, "An integer with its range and start, as in `counter fuel 0..9 = 3`."),
    ("field", Statement, "A value that pieces or floors carry, as in `field fuel 0..3 = 3 of Car`."),
    ("links", Statement, "A graph on the cells, by their numbers, as in `links 1-2-3, 3->1 = 5`."),
    ("joined", Statement, "Pieces that match the pattern are one body. `joined(x, y)`: the two are in one body."),
    ("table", Statement, "A finite function, as in `table door: \"a\"..\"z\" -> \"A\"..\"Z\"`."),
    ("let", Statement, "A name for an expression, as in `let in_hall(x) = row(x) == 2`."),
    ("step", Statement, "A name for steps, as in `step fall: down slide all Rock until blocked`."),
    ("move", Statement, "What the player may do: `move NAME [directions]: STEP [then STEP]… [cost NUMBER]`."),
    ("after", Statement, "Forced steps that follow every move."),
    ("start", Statement, "Forced steps that run once on each level, before the first move."),
    ("goal", Statement, "The puzzle is solved when every goal holds."),
    ("never", Statement, "A move that ends where this holds is not legal."),
    ("require", Statement, "A level whose start fails this is an error."),
    ("maximize", Statement, "The score: optimal solutions end where this number is greatest."),
    ("minimize", Statement, "The score: optimal solutions end where this number is least."),
    ("input", Statement, "The form of level files, as in `input h w board(h, w)`."),
    ("level", Statement, "A start: `level [\"name\"]: \"drawing\" [target \"drawing\"] [expect COST]`."),
    ("right", Direction, ONE_DIRECTION),
    ("down", Direction, ONE_DIRECTION),
    ("left", Direction, ONE_DIRECTION),
    ("up", Direction, ONE_DIRECTION),
    ("horizontal", Direction, "Right and left."),
    ("vertical", Direction, "Down and up."),
    ("orthogonal", Direction, "Right, down, left and up, or the six ways of a hex grid: the default."),
    ("down-right", Direction, ONE_DIRECTION),
    ("down-left", Direction, ONE_DIRECTION),
    ("up-left", Direction, ONE_DIRECTION),
    ("up-right", Direction, ONE_DIRECTION),
    ("diagonal", Direction, "The four diagonal directions."),
    ("fixed", Direction, "No direction: patterns are read as written."),
    ("abs", Reserved, "A number without its sign."),
    (
        "all",
        Reserved,
        "`all(CLASS on FLOORS)`: every such piece is on such a floor. `slide all`: all that can move do.",
    ),
    ("and", Reserved, "Both conditions hold."),
    ("any", Reserved, "A piece or an empty cell. After a slide: `any distance` or `any path`."),
    ("at", Reserved, "Some piece of the class has its top left corner at `(row, column)`, counted from 1."),
    ("board", Reserved, "The board, to compare with `target` or a drawing. In `input`: reads the start."),
    ("column", Reserved, "The column, from 1, of a variable or of the first piece of a class."),
    ("columns", Reserved, "The width of the board."),
    ("cost", Reserved, "What the move costs; 1 unless given."),
    ("count", Reserved, "How many pieces of a class, or matches of a pattern, there are."),
    ("each", Reserved, "Finds all matches first, and then makes their changes."),
    ("edge", Reserved, "Off the board, or void."),
    ("else", Reserved, "Another rule of a forced step, or another value. After `require`: the message."),
    ("if", Reserved, "A condition, tested in the state before the step. `(if C then A else B)` chooses a value."),
    ("is", Reserved, "The label is in the class, or the direction is one of those."),
    ("length", Reserved, "The cells in a run, or the cells that a piece named by `to` has travelled."),
    ("lengthwise", Reserved, "Keeps a long piece to its long axis."),
    ("max", Reserved, "The greatest of its numbers."),
    ("min", Reserved, "The least of its numbers."),
    ("mirrored", Reserved, "Also the pattern's reflection across the line faced."),
    ("no", Reserved, "There is no such piece or match."),
    ("not", Reserved, "Before a class: anything else on the board. Before a condition: its opposite."),
    ("on", Reserved, "Tests or writes the floor under a cell."),
    ("once", Reserved, "Applies the first match that changes the state, if there is one."),
    ("or", Reserved, "At least one of the conditions holds."),
    ("plain", Reserved, "The floor of a cell that is drawn with no other."),
    ("repeat", Reserved, "Its steps one or more times, as the player likes, within one move."),
    ("reverse", Reserved, "A run's pieces in the opposite order."),
    ("row", Reserved, "The row, from 1, of a variable or of the first piece of a class."),
    ("rows", Reserved, "The height of the board."),
    ("set", Reserved, "Changes counters. A value out of range means no match."),
    ("settle", Reserved, "Applies its rules or steps again and again, until nothing changes."),
    ("slide", Reserved, "Moves a piece one cell into empty space; `slide all` moves as many as can go together."),
    ("some", Reserved, "There is such a piece or match."),
    ("sorted", Reserved, "Read in rows, numbered pieces never descend, and empty cells come last."),
    ("target", Reserved, "The level's second drawing, for `board == target`."),
    ("then", Reserved, "Another step of the same move."),
    ("until", Reserved, "`until blocked`: as far as it goes. In `input`: the line that ends the file."),
    ("alike", Contextual, "All labels of the kind are interchangeable."),
    ("blocked", Contextual, "`until blocked`: as far as it goes."),
    ("bodies", Contextual, "How many bodies have a piece of the class."),
    (
        "choose",
        Contextual,
        "One way for each value, as in `choose n in 1..9`. The name is a variable for the rest of the move.",
    ),
    ("clockwise", Contextual, "The direction after a quarter turn, or a sixth on a hex grid."),
    ("color", Contextual, "The colour of the glyphs before it: a name, or `\"#c33\"`."),
    ("counted", Contextual, "The file's first number says how many levels follow."),
    ("cycle", Contextual, "Carries what each cell holds to the next in its parentheses, as in `cycle (1 2 4 3)`."),
    ("distance", Contextual, "`any distance`: one or more cells in a line, as one move."),
    (
        "expect",
        Contextual,
        "What `puz test` must find: a cost, `unsolvable`, `states`, `solutions`, `score`, `needs` or `without`.",
    ),
    ("facing", Contextual, "The direction of the innermost rule, slide or pattern; in a `cost`, that of the move."),
    ("fenced", Contextual, "Cells are drawn with `-` and `|` between them for thin fences."),
    ("for", Contextual, "In `sum`: the pattern whose matches are added up."),
    ("hex", Contextual, "Cells are hexagons, drawn at every second column."),
    ("in", Contextual, "What `choose` takes from: a range, a class or directions."),
    ("link", Contextual, "The weight of the link from the cell of one variable to that of another."),
    ("linked", Contextual, "There is a link from the cell of one variable to that of another."),
    ("needs", Contextual, "The level has a solution, and none without the moves of this name."),
    ("of", Contextual, "The pieces or floors that have the field."),
    ("opposite", Contextual, "The reverse of a direction."),
    ("path", Contextual, "`any path`: any chain of steps, as one move."),
    ("pushing", Contextual, "What is in the way and of this class is moved along."),
    ("ragged", Contextual, "Short rows are filled up with void."),
    ("rigid", Contextual, "Cells drawn side by side with one glyph are one piece."),
    ("score", Contextual, "The best score that a solution can end with."),
    ("solutions", Contextual, "The number of optimal solutions."),
    ("states", Contextual, "The number of states that the start reaches."),
    ("sum", Contextual, "Adds a number up over the matches of a pattern, as in `sum(c for [c:Coin])`."),
    ("to", Contextual, "Names the piece where its slide ends, for `row`, `column` and `length`."),
    ("unsolvable", Contextual, "No sequence of moves reaches a goal."),
    ("with", Contextual, "Starts counters at other values, as in `with fuel = 3`."),
    ("without", Contextual, "Leaves out the moves of this name: from a `use`, or for an `expect`."),
    ("words", Contextual, "Cells are separated by spaces, so glyphs may differ in length."),
    ("wrap", Contextual, "Opposite edges of the board are joined."),
];

const fn count(role: Role) -> usize {
    let (mut count, mut index) = (0, 0);
    while index < KEYWORDS.len() {
        if KEYWORDS[index].1 as u8 == role as u8 {
            count += 1;
        }
        index += 1;
    }
    count
}

const fn words<const COUNT: usize>(role: Role) -> [&'static str; COUNT] {
    let (mut words, mut found, mut index) = ([""; COUNT], 0, 0);
    while found < COUNT {
        if KEYWORDS[index].1 as u8 == role as u8 {
            words[found] = KEYWORDS[index].0;
            found += 1;
        }
        index += 1;
    }
    words
}
