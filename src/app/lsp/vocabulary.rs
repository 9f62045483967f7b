//! The words of the language, and the word at the cursor.

use std::sync::Arc;

use crate::language::syntax::{DIRECTIONS, STATEMENTS};
use crate::text::source::{Source, Span};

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
        "then" => "Another step of the same move.",
        "repeat" => "Its steps one or more times, as the player likes, within one move.",
        "once" => "Applies the first match that changes the state, if there is one.",
        "settle" => "Applies its rules or steps again and again, until nothing changes.",
        "each" => "Finds all matches first, and then makes their changes.",
        "else" => "Another rule of a forced step. After `require`: the message.",
        "set" => "Changes counters. A value out of range means no match.",
        "if" => "A condition, tested in the state before the step.",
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
        "length" => "The number of cells in a run.",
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    Code,
    String,
    Comment,
}

/// A place in a text that may be half typed, so that no parse of it can be relied on.
pub struct Cursor {
    pub setting: Setting,
    /// The word around it, which may be empty.
    pub word: Span,
    /// From the start of its statement to the start of the word.
    pub before: Span,
}

impl Cursor {
    pub fn new(source: &Arc<Source>, offset: usize) -> Cursor {
        let text = &source.text;
        let (setting, statement) = scan(&text[..offset]);
        let around = |is_part: fn(char) -> bool| {
            let rest = text[offset..].trim_start_matches(is_part);
            source.span(text[..offset].trim_end_matches(is_part).len()..text.len() - rest.len())
        };
        // Elsewhere a hyphen is a minus, or half an arrow.
        let hyphenated = around(|c| is_word_part(c) || c == '-');
        let is_direction = ["up-", "down-"].iter().any(|start| hyphenated.text().starts_with(start));
        let word = if is_direction || setting == Setting::String { hyphenated } else { around(is_word_part) };
        Cursor { setting, before: source.span(statement.min(word.start)..word.start), word }
    }

    /// The word that starts its statement, unless the cursor is on that.
    pub fn keyword(&self) -> Option<&str> {
        self.before.text().split(|c| !is_word_part(c)).find(|word| !word.is_empty())
    }
}

fn is_word_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || !(c.is_ascii() || c.is_whitespace())
}

/// What a text ends in, and where its last statement starts.
fn scan(text: &str) -> (Setting, usize) {
    const BLOCK_QUOTES: &str = "\"\"\"";
    let (mut setting, mut statement, mut start, mut is_block) = (Setting::Code, 0, 0, false);
    let mut margin = usize::MAX;
    for line in text.split('\n') {
        let mut rest = line.trim_start();
        let indent = line.len() - rest.len();
        let is_last = start + line.len() == text.len();
        if is_block {
            is_block = !rest.starts_with(BLOCK_QUOTES);
            rest = rest.strip_prefix(BLOCK_QUOTES).unwrap_or("");
        } else if indent <= margin && (is_last || STATEMENTS.iter().any(|keyword| rest.starts_with(keyword))) {
            (margin, statement) = (indent, start);
        }
        setting = if is_block { Setting::String } else { Setting::Code };
        let mut characters = rest.char_indices();
        while let Some((at, character)) = characters.next() {
            match (setting, character) {
                (Setting::Code, '/') if rest[at..].starts_with("//") => setting = Setting::Comment,
                (Setting::Code, '"') => (setting, is_block) = (Setting::String, rest[at..].starts_with(BLOCK_QUOTES)),
                (Setting::String, '"') if !is_block => setting = Setting::Code,
                (Setting::String, '\\') => drop(characters.next()),
                _ => {}
            }
        }
        start += line.len() + 1;
    }
    (setting, statement)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::syntax::RESERVED;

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
