//! The fields that a cell's glyph does not show, in few enough letters to fit on it.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use crate::puzzle::board::Cell;
use crate::puzzle::{Field, Puzzle, Sort};

/// The letters that fit across a cell.
const ROOM: usize = 9;
/// In the order of `Direction`.
const ARROWS: [&str; 8] = ["→", "↓", "←", "↑", "↘", "↙", "↖", "↗"];

/// As much of the start of a field's name as no other shares.
pub fn initials<'a>(puzzle: &Puzzle, field: &'a Field) -> &'a str {
    let is_shared =
        |start: &str| puzzle.fields.iter().any(|other| other.name != field.name && other.name.starts_with(start));
    let mut starts = field.name.char_indices().skip(1).map(|(end, _)| &field.name[..end]);
    starts.find(|start| !is_shared(start)).unwrap_or(&field.name)
}

/// Empty if the glyph shows all. A field that is only on or off shows as its name.
pub fn caption(puzzle: &Puzzle, cell: Cell) -> String {
    if puzzle.fields.is_empty() || cell == Cell::ANY {
        return String::new();
    }
    let value_text = |field: &Field, value: i64| match field.sort {
        Sort::Direction => ARROWS[value as usize].to_owned(),
        _ if field.values == [0, 1] && value == 1 => String::new(),
        sort => puzzle.value_text(sort, value),
    };
    // A direction tells a player something even at its start.
    let is_unshown_direction = |field: &Field| {
        field.sort == Sort::Direction
            && puzzle.glyphs.all().all(|(_, own)| field.get(own).is_none_or(|value| value == field.start))
    };
    let hidden =
        puzzle.hidden_fields(cell).chain(puzzle.fields_of(cell).filter(|(field, _)| is_unshown_direction(field)));
    let shown = hidden
        .unique_by(|(field, _)| &field.name)
        .map(|(field, value)| (field, value_text(field, value)))
        .collect_vec();

    let whole = shown.iter().map(|(field, value)| format!("{} {value}", field.name).trim_end().to_owned()).join(" ");
    if whole.width() <= ROOM {
        return whole;
    }
    shown.iter().map(|(field, value)| format!("{}{value}", initials(puzzle, field))).join(" ")
}
