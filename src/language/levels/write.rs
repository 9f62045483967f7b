//! Levels as text, in the form in which the spec reads them.

use itertools::Itertools;

use crate::puzzle::board::Setup;
use crate::puzzle::{Extent, Input, InputItem, Puzzle, Role};

/// Whether a level file can give a counter's start.
pub fn holds_counter(puzzle: &Puzzle, index: usize) -> bool {
    let mut items = puzzle.input.iter().flat_map(|input| &input.items);
    items.any(|item| matches!(item, InputItem::Integer { counter: Some(counter), .. } if *counter == index))
}

pub fn drawing(puzzle: &Puzzle, setup: &Setup, role: Role) -> Vec<String> {
    match setup.target.as_ref().filter(|_| role == Role::Target) {
        Some(target) => puzzle.draw_picture(&setup.layout, target),
        None => puzzle.draw(&setup.layout, &setup.start),
    }
}

/// The lines of a level's board; or of the whole level, where it has links of its own.
pub fn position(puzzle: &Puzzle, setup: &Setup) -> Vec<String> {
    if puzzle.own_links(setup).is_empty() {
        return drawing(puzzle, setup, Role::Board);
    }
    write(puzzle, setup, 1).trim_end().lines().map(str::to_owned).collect()
}

/// What follows the colon of a `level` statement, but for what it expects.
pub fn clauses(puzzle: &Puzzle, setup: &Setup) -> Vec<String> {
    let mut clauses = Vec::new();
    if !setup.start.cells.is_empty() {
        clauses.push(literal(&drawing(puzzle, setup, Role::Board)));
    }
    if setup.target.is_some() {
        clauses.push(format!("target {}", literal(&drawing(puzzle, setup, Role::Target))));
    }
    if !setup.start.counters.is_empty() {
        clauses.push(format!("with {}", puzzle.draw_counters(&setup.start)));
    }
    let text = |link: &OwnLink| {
        let sign = if link.is_mutual { "-" } else { "->" };
        let weight = if link.weight == 1 { String::new() } else { format!(" = {}", link.weight) };
        format!("{}{sign}{}{weight}", link.from, link.to)
    };
    const LINKS_TO_A_LINE: usize = 12;
    let links = own_links(puzzle, setup);
    clauses.extend(links.chunks(LINKS_TO_A_LINE).map(|links| format!("links {}", links.iter().map(text).join(", "))));
    clauses
}

struct OwnLink {
    from: usize,
    to: usize,
    weight: i64,
    /// It stands for the link back too.
    is_mutual: bool,
}

fn own_links(puzzle: &Puzzle, setup: &Setup) -> Vec<OwnLink> {
    let all = puzzle.own_links(setup);
    let links = all.iter().map(|&(from, to, weight)| OwnLink {
        from,
        to,
        weight,
        is_mutual: all.binary_search(&(to, from, weight)).is_ok(),
    });
    links.filter(|link| !link.is_mutual || link.from < link.to).collect()
}

pub fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

/// A drawing as it is written in a spec.
pub fn literal(lines: &[String]) -> String {
    if lines.len() == 1 || lines.iter().any(|line| line.trim().is_empty() || line.contains("\"\"\"")) {
        return quoted(&lines.join("\n"));
    }
    format!("\"\"\"\n{}  \"\"\"", lines.iter().map(|line| format!("  {line}\n")).join(""))
}

/// One level, ending in a line break: as a statement, if no other form holds its links. A word that `input` skips is written as `label`.
pub fn write(puzzle: &Puzzle, setup: &Setup, label: u64) -> String {
    let (rows, columns) = (setup.layout.rows, setup.layout.columns);
    let links = own_links(puzzle, setup);
    let fits = |extent: &Extent, size: usize| !matches!(*extent, Extent::Fixed(fixed) if fixed != size);
    let has_its_size = |item: &InputItem| match item {
        InputItem::Drawing { rows: height, columns: width, .. } => {
            fits(height, rows) && width.iter().all(|width| fits(width, columns))
        }
        InputItem::Links(count) => fits(count, links.len()) && links.iter().all(|link| link.is_mutual),
        _ => true,
    };
    let holds_links =
        |input: &&Input| links.is_empty() || input.items.iter().any(|item| matches!(item, InputItem::Links(_)));
    let Some(input) = puzzle.input.as_ref().filter(|input| input.items.iter().all(has_its_size)).filter(holds_links)
    else {
        if !links.is_empty() {
            return format!("level: {}\n\n", clauses(puzzle, setup).join("\n  "));
        }
        let roles = [Role::Board].into_iter().chain(puzzle.uses_target().then_some(Role::Target));
        return roles.map(|role| drawing(puzzle, setup, role).join("\n") + "\n\n").collect();
    };
    let size_read_by = |index| {
        input.items.iter().find_map(|item| match *item {
            InputItem::Drawing { rows: Extent::Read(item), .. } if item == index => Some(rows),
            InputItem::Drawing { columns: Some(Extent::Read(item)), .. } if item == index => Some(columns),
            InputItem::Links(Extent::Read(item)) if item == index => Some(links.len()),
            _ => None,
        })
    };
    // Words that are skipped are the mark of a list with one level to a line.
    let can_fold =
        !puzzle.grid.fenced && !puzzle.grid.ragged && puzzle.glyphs.height == 1 && !super::cells::has_spaces(puzzle);
    let is_folded = can_fold && input.items.iter().any(|item| matches!(item, InputItem::Skip));
    let items = input.items.iter().enumerate().map(|(index, item)| match item {
        InputItem::Skip => format!("{label} "),
        InputItem::Integer { counter: Some(counter), .. } => format!("{} ", setup.start.counters[*counter]),
        InputItem::Integer { .. } => format!("{} ", size_read_by(index).unwrap_or(0)),
        InputItem::Links(_) => {
            let weight = |link: &OwnLink| if link.weight == 1 { String::new() } else { format!(" {}", link.weight) };
            format!("\0{}\0", links.iter().map(|link| format!("{} {}{}", link.from, link.to, weight(link))).join("\n"))
        }
        InputItem::Drawing { role, columns: Some(_), .. } if is_folded => {
            drawing(puzzle, setup, *role).join(if puzzle.grid.words { " " } else { "" }) + " "
        }
        InputItem::Drawing { role, .. } => format!("\0{}\0", drawing(puzzle, setup, *role).join("\n")),
    });
    // Between the marks are drawings, whose spaces count, and outside them are words.
    let text: String = items.collect();
    let parts = text.split('\0').enumerate().map(|(nth, part)| if nth % 2 == 0 { part.trim_end() } else { part });
    parts.filter(|part| !part.is_empty()).join("\n") + "\n"
}

/// A whole file from the text of so many levels: with the count before them and the end line after, if `input` asks.
pub fn framed(puzzle: &Puzzle, levels: &str, count: usize) -> String {
    let input = puzzle.input.as_ref();
    let head = input.filter(|input| input.counted).map(|_| format!("{count}\n"));
    let tail = input.and_then(|input| input.until.as_ref()).map(|end| format!("{end}\n"));
    head.unwrap_or_default() + levels + &tail.unwrap_or_default()
}

/// A line that names the level below it, behind a mark that no glyph starts with.
pub fn comment(puzzle: &Puzzle, title: &str) -> String {
    let is_free = |mark: &&str| puzzle.glyphs.all().all(|(glyph, _)| !glyph.starts_with(&mark[..1]));
    [";", "//", "%"].into_iter().find(is_free).map_or(String::new(), |mark| format!("{mark} Level {title}\n\n"))
}
