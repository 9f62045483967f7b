//! The words of the language, as an editor explains them.

use crate::language::syntax::{DIRECTIONS, RESERVED};

/// A sentence on a word of the language.
pub fn meaning(word: &str) -> Option<&'static str> {
    Some(match word {
        "puzzle" => "The title, as in `puzzle \"King\"`.",
        "use" => "Takes in all but the title and levels of a bundled spec or a `.puz` file.",
        "grid" => "How boards are drawn and joined: `ragged`, `words`, `fenced` or `wrap`.",
        "piece" => "A kind of piece and its glyphs, as in `piece Box \"$\"`.",
        "floor" => "A kind of floor and its glyphs, as in `floor Store \".\"`.",
        "empty" => "The glyphs of an empty cell; the first is printed.",
        "void" => "The glyphs of a cell that is not part of the board.",
        "glyph" => "A glyph for a piece on a floor, as in `glyph \"*\" = Box on Store`.",
        "group" => "A name for a class, as in `group Marble = Red | Blue`.",
        "counter" => "An integer with its range and start, as in `counter fuel 0..9 = 3`.",
        "move" => "What the player may do: `move NAME [directions]: STEP [then STEP]… [cost NUMBER]`.",
        "after" => "Forced steps that follow every move.",
        "goal" => "The puzzle is solved when every goal holds.",
        "never" => "A move that ends where this holds is not legal.",
        "require" => "A level whose start fails this is an error.",
        "input" => "The form of level files, as in `input h w board(h, w)`.",
        "level" => "A start: `level [\"name\"]: \"drawing\" [target \"drawing\"] [expect COST]`.",
        "table" => "A finite function, as in `table door: \"a\"..\"z\" -> \"A\"..\"Z\"`, called as `door(k)`.",
        "let" => "A name for an expression, as in `let in_hall(x) = row(x) == 2`.",
        "step" => "A name for steps, as in `step fall: down slide all Rock until blocked`.",
        "start" => "Forced steps that run once on each level, before the first move.",
        "joined" => "Pieces that match, as in `joined [x x]`, are one body. `joined(x, y)` tests for that.",
        "allow" => "Silences warnings by their codes, as in `allow unused`.",
        "facing" => "The direction of the rule, slide or pattern that is being matched.",
        "to" => "Names a sliding piece where it ends, for `row`, `column` and `length`.",
        "pushing" => "A slide shoves the bodies of this class that are in its way.",
        "bodies" => "How many bodies have a piece of the class.",
        "ragged" => "Short rows are filled up with void.",
        "words" => "Cells are separated by spaces, so glyphs may differ in length.",
        "fenced" => "Cells are drawn with `-` and `|` between them for thin fences.",
        "wrap" => "Opposite edges of the board are joined.",
        "alike" => "All labels of the kind are interchangeable.",
        "rigid" => "Cells drawn side by side with one glyph are one piece.",
        "color" => "The colour in pictures and in play: a name, or `\"#c33\"`.",
        "horizontal" => "Right and left.",
        "vertical" => "Down and up.",
        "orthogonal" => "Right, down, left and up: the default.",
        "diagonal" => "The four diagonal directions.",
        "fixed" => "No direction: patterns are read as written.",
        "mirrored" => "Also the pattern's reflection across the line faced.",
        "slide" => "Moves a piece one cell into empty space; `slide all` moves as many as can go together.",
        "lengthwise" => "Keeps a long piece to its long axis.",
        "distance" => "`any distance`: one or more cells in a line, as one move.",
        "path" => "`any path`: any chain of steps, as one move.",
        "until" => "`until blocked`: as far as it goes. In `input`: the line that ends the file.",
        "blocked" => "`until blocked`: as far as it goes.",
        "then" => "Another step of the same move. In `(if C then A else B)`: the value where C holds.",
        "repeat" => "Its steps one or more times, as the player likes, within one move.",
        "once" => "Applies the first match that changes the state, if there is one.",
        "settle" => "Applies its rules or steps again and again, until nothing changes.",
        "each" => "Finds all matches first, and then makes their changes.",
        "else" => "Another rule of a forced step. After `require`: the message. In a table or `if`: the other value.",
        "set" => "Changes counters. A value out of range means no match.",
        "if" => "A condition, tested in the state before the step. `(if C then A else B)` is a value.",
        "cost" => "What the move costs; 1 unless given.",
        "any" => "A piece or an empty cell. After a slide: `any distance` or `any path`.",
        "edge" => "Off the board, or void.",
        "plain" => "The floor of a cell that is drawn with no other.",
        "on" => "Tests or writes the floor under a cell.",
        "not" => "Before a class: anything else on the board. Before a condition: its opposite.",
        "reverse" => "A run's pieces in the opposite order.",
        "count" => "How many pieces of a class, or matches of a pattern, there are.",
        "some" => "There is such a piece or match.",
        "no" => "There is no such piece or match.",
        "all" => "`all(CLASS on FLOORS)`: every such piece is on such a floor. `slide all`: all that can move do.",
        "at" => "Some piece of the class has its top left corner at `(row, column)`, counted from 1.",
        "is" => "What the variable matched is in the class.",
        "and" => "Both conditions hold.",
        "or" => "At least one of the conditions holds.",
        "board" => "The board, to compare with `target` or a drawing. In `input`: reads the start.",
        "target" => "The level's second drawing, for `board == target`.",
        "sorted" => "Read in rows, numbered pieces never descend, and empty cells come last.",
        "row" => "The row, from 1, of a variable or of the first piece of a class.",
        "column" => "The column, from 1, of a variable or of the first piece of a class.",
        "rows" => "The height of the board.",
        "columns" => "The width of the board.",
        "length" => "The cells in a run, or those that a slide travelled to the end that `to` names.",
        "min" => "The least of its numbers.",
        "max" => "The greatest of its numbers.",
        "abs" => "A number without its sign.",
        "counted" => "The file's first number says how many levels follow.",
        "with" => "Starts counters at other values, as in `with fuel = 3`.",
        "expect" => "What `puz test` must find: a cost, `unsolvable`, `states N` or `solutions N`.",
        "unsolvable" => "No sequence of moves reaches a goal.",
        "states" => "The number of states that the start reaches.",
        "solutions" => "The number of optimal solutions.",
        _ if DIRECTIONS.contains(&word) => "A direction. Patterns are written facing right, and turned to face it.",
        _ => return None,
    })
}

/// Whether a word is the language's own, after another in a statement that starts with `keyword`. Those that are not
/// reserved are names elsewhere.
pub fn is_keyword(word: &str, keyword: &str, previous: &str) -> bool {
    match word {
        "ragged" | "words" | "fenced" | "wrap" => keyword == "grid",
        "alike" | "rigid" | "color" => matches!(keyword, "piece" | "floor"),
        "with" | "expect" | "unsolvable" | "states" | "solutions" => keyword == "level",
        "counted" => previous == "input",
        "distance" | "path" => previous == "any",
        "blocked" => previous == "until",
        "facing" | "to" | "pushing" | "bodies" | "joined" => previous != "counter",
        _ => RESERVED.contains(&word),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::syntax::STATEMENTS;

    #[test]
    fn every_word_is_explained_and_highlighted() {
        let grammar = include_str!("../../../grammar/puz.tmLanguage.json");
        let highlighted: Vec<&str> = grammar.split(['(', '|', ')', ':']).collect();
        let parsed = include_str!("../../../grammar/puz.pest").lines().filter(|line| line.starts_with("kw_"));
        let keywords = parsed.filter_map(|line| line.split('"').nth(1));
        for word in keywords.chain(STATEMENTS).chain(DIRECTIONS).chain(RESERVED) {
            assert!(meaning(word).is_some() && highlighted.contains(&word), "{word}");
        }
    }
}
