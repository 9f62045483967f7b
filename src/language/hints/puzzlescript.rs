//! A rule as PuzzleScript writes it, in the words of puz.

use itertools::Itertools;

use super::rewritten::Rewritten;
use crate::language::check::{Symbol, SymbolKind};
use crate::language::syntax::tokens::{self, Token};

/// What stands between two bars.
#[derive(Clone, Default)]
struct Cell<'a> {
    piece: Option<&'a str>,
    floor: Option<&'a str>,
    /// What follows `no`.
    absent_pieces: Vec<&'a str>,
    absent_floors: Vec<&'a str>,
    /// `>` or `<`.
    movement: Option<&'a str>,
    is_ellipsis: bool,
}

/// The statement with one of its rules translated, for each that can be.
pub fn translations(text: &str, symbols: &[Symbol]) -> Vec<Rewritten> {
    let tokens = tokens::scan(text).collect_vec();
    let arrows = tokens.iter().positions(|token| token.text == "->");
    arrows.filter_map(|arrow| translation(text, &tokens, arrow, symbols)).collect()
}

fn translation(text: &str, tokens: &[Token], arrow: usize, symbols: &[Symbol]) -> Option<Rewritten> {
    let (mut first, mut end) = (arrow, arrow + 1);
    while first > 0 && tokens[first - 1].text == "]" {
        first = tokens[..first].iter().rposition(|token| token.text == "[")?;
    }
    while tokens.get(end).is_some_and(|token| token.text == "[") {
        end += 1 + tokens[end..].iter().position(|token| token.text == "]")?;
    }
    let [left, right] = [&tokens[first..arrow], &tokens[arrow + 1..end]].map(|side| brackets(side, symbols));
    let (left, right) = left.zip(right).filter(|(left, right)| !left.is_empty() && left.len() == right.len())?;
    let find = |wanted: &[&str]| tokens[first..end].iter().find(|token| wanted.contains(&token.text));
    let (fault, headline, label) = match (find(&[">", "<"]), find(&["|"])) {
        (Some(mark), _) => {
            (mark, "a rule has no marks of movement: it shows the cells before the move and after it", "not in puz")
        }
        (_, Some(bar)) => {
            (bar, "`|` means \"or\" in a cell: spaces separate cells, and an empty one is `.`", "leave out the `|`")
        }
        _ => {
            let shared =
                left.iter().chain(&right).flatten().find_map(|cell| cell.floor.filter(|_| cell.piece.is_some()))?;
            (
                find(&[shared]).filter(|_| find(&["on"]).is_none())?,
                "spaces separate cells: the floor under a piece comes after `on`",
                "a floor",
            )
        }
    };
    let (left, right): (Vec<_>, Vec<_>) =
        left.into_iter().zip(right).map(|(left, right)| bracket(left, right)).collect::<Option<_>>()?;
    let new = format!(
        "{}{} -> {}{}",
        &text[..tokens[first].start],
        left.join(" "),
        right.join(" "),
        &text[tokens[end - 1].end()..]
    );
    Some(Rewritten {
        bytes: fault.start..fault.end(),
        shown: fault.start..fault.end(),
        label: label.to_owned(),
        ..Rewritten::new(text, new, Some(headline))?
    })
}

fn brackets<'a>(side: &[Token<'a>], symbols: &'a [Symbol]) -> Option<Vec<Vec<Cell<'a>>>> {
    let cells = |bracket: &[Token<'a>]| {
        bracket.get(1..bracket.len() - 1)?.split(|token| token.text == "|").map(|words| cell(words, symbols)).collect()
    };
    side.split_inclusive(|token| token.text == "]").map(cells).collect()
}

/// `None` for two pieces, which are two cells of puz, and for whatever else has no translation.
fn cell<'a>(words: &[Token<'a>], symbols: &'a [Symbol]) -> Option<Cell<'a>> {
    let mut cell = Cell { is_ellipsis: words.iter().map(|word| word.text).eq(["."; 3]), ..Cell::default() };
    let mut words = words.iter().map(|word| word.text).skip(if cell.is_ellipsis { 3 } else { 0 });
    // PuzzleScript knows no letter case.
    let declared = |word: &'a str| {
        let is_class =
            |symbol: &&Symbol| matches!(symbol.kind, SymbolKind::Piece | SymbolKind::Group | SymbolKind::Floor);
        match symbols.iter().filter(is_class).find(|symbol| symbol.name.eq_ignore_ascii_case(word)) {
            Some(symbol) => Some((symbol.name.as_str(), symbol.kind == SymbolKind::Floor)),
            None => (word == "." || word.starts_with(char::is_uppercase)).then_some((word, false)),
        }
    };
    while let Some(word) = words.next() {
        match word {
            ">" | "<" => cell.movement = Some(word),
            "on" | "action" | "stationary" => {}
            "no" | "NO" | "No" => match declared(words.next()?)? {
                (floor, true) => cell.absent_floors.push(floor),
                (piece, false) => cell.absent_pieces.push(piece),
            },
            _ => {
                let (name, is_floor) = declared(word)?;
                let layer = if is_floor { &mut cell.floor } else { &mut cell.piece };
                layer.replace(name).is_none().then_some(())?;
            }
        }
    }
    Some(cell)
}

fn bracket<'a>(mut left: Vec<Cell<'a>>, mut right: Vec<Cell<'a>>) -> Option<(String, String)> {
    let movements = right.iter().filter_map(|cell| cell.movement).unique().collect_vec();
    if left.len() != right.len() || movements.len() > 1 {
        return None;
    }
    if movements == ["<"] {
        left.reverse();
        right.reverse();
    }
    // What is marked goes one cell on, which must be free.
    for at in (0..right.len()).rev() {
        if right[at].movement.is_none() {
            continue;
        }
        if at + 1 == right.len() {
            left.push(Cell::default());
            right.push(Cell::default());
        }
        if right[at + 1].piece.is_some_and(|piece| piece != ".") || right[at + 1].is_ellipsis {
            return None;
        }
        right[at + 1].piece = right[at].piece.take();
        left[at + 1].piece.get_or_insert(".");
    }
    let (left, right): (Vec<_>, Vec<_>) =
        left.iter().zip(&right).map(|(before, after)| written(before, after)).collect();
    Some((format!("[{}]", left.join(" ")), format!("[{}]", right.join(" "))))
}

/// PuzzleScript removes what the left side names and the right side does not.
fn written(before: &Cell, after: &Cell) -> (String, String) {
    if before.is_ellipsis {
        return ("any*".to_owned(), "_*".to_owned());
    }
    let class = |named: Option<&str>, absent: &[&str]| {
        named.map(str::to_owned).or_else(|| (!absent.is_empty()).then(|| format!("not {}", absent.join("|"))))
    };
    let mut left = class(before.piece, &before.absent_pieces)
        .unwrap_or(if after.piece.is_some() { "." } else { "any" }.to_owned());
    let is_cleared =
        before.piece.is_some() || after.absent_pieces.iter().any(|piece| !before.absent_pieces.contains(piece));
    let mut right = after.piece.unwrap_or(if is_cleared { "." } else { "_" }).to_owned();
    if let Some(floors) = class(before.floor, &before.absent_floors) {
        left += &format!(" on {floors}");
    }
    if before.floor != after.floor {
        right += &format!(" on {}", after.floor.unwrap_or("plain"));
    }
    (left, right)
}
