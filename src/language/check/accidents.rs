//! Rules that copy or destroy a piece, where the way that they are written shows that they were meant to move it.

use itertools::Itertools;

use super::directions::Inherited;
use super::{Checker, misreadings};
use crate::language::syntax::tree::{self, Content};
use crate::puzzle::board::Label;
use crate::puzzle::{Capture, FloorWrite, Item, PieceWrite, Rule, Write};
use crate::text::diagnostic::{Code, Diagnostic, quote};

/// Where the content that a cell has after a rule comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Stays,
    Emptied,
    /// From the cell with this index, which is overwritten.
    Moved(usize),
    /// From one that keeps it, or that has given it to another cell.
    Copied(usize),
    Made,
}

fn holds(item: &Item, write: &Write) -> bool {
    match write.piece {
        PieceWrite::Label(label) => item.class.only() == Some(label),
        PieceWrite::Variable(variable) => item.capture.is_some_and(|capture| capture.variable() == variable),
        _ => false,
    }
}

/// For each cell of a rule, bracket after bracket. `None` if it has runs, or more cells than anyone writes by hand.
pub(super) fn origins(rule: &Rule) -> Option<Vec<Origin>> {
    const MOST_CELLS: usize = 64;
    let cells = rule.left.iter().flat_map(|bracket| &bracket.items).zip(rule.right.iter().flatten()).collect_vec();
    if cells.len() > MOST_CELLS || rule.left.iter().flat_map(|bracket| &bracket.items).any(|item| item.run.is_some()) {
        return None;
    }
    let stays = |&(item, write): &(&Item, &Write)| matches!(write.piece, PieceWrite::Keep) || holds(item, write);
    let mut is_taken = cells.iter().map(stays).collect_vec();
    let origins = cells.iter().map(|cell @ (_, write)| {
        let sources = || cells.iter().positions(|(item, _)| holds(item, write));
        match write.piece {
            _ if stays(cell) => Origin::Stays,
            PieceWrite::Label(Label::EMPTY) => Origin::Emptied,
            _ => match sources().find(|&from| !is_taken[from]) {
                Some(from) => {
                    is_taken[from] = true;
                    Origin::Moved(from)
                }
                None => sources().next().map_or(Origin::Made, Origin::Copied),
            },
        }
    });
    Some(origins.collect())
}

/// One cell of a rule.
struct Change<'a> {
    item: &'a Item,
    write: &'a Write,
    before: &'a tree::Cell,
    after: &'a tree::Cell,
    origin: Origin,
    /// It held a piece, which is nowhere afterwards.
    is_lost: bool,
}

impl Change<'_> {
    /// Written `_` or `any`.
    fn takes_anything(&self) -> bool {
        let is_any = matches!(&self.before.content, Content::Class(class) if class.span.text() == "any");
        (is_any || matches!(self.before.content, Content::Wildcard)) && self.item.capture.is_none()
    }

    fn is_empty(&self) -> bool {
        self.item.class.only() == Some(Label::EMPTY)
    }
}

impl Checker<'_> {
    /// Says at most one thing of a rule, since the first fault would echo in the others.
    pub(super) fn warn_of_rule(&mut self, written: &tree::Rule, rule: &Rule, ways: &[Inherited], is_forced: bool) {
        let warning = misreadings::misread(written.left.iter().chain(&written.right))
            .or_else(|| accident(written, rule, is_forced))
            .or_else(|| misreadings::turned_twice(written, rule, ways));
        let is_inside = |known: &Diagnostic| known.span().is_some_and(|span| written.span.contains(span));
        if let Some(warning) = warning.filter(|_| !self.diagnostics.last().is_some_and(is_inside)) {
            self.warn(warning);
        }
    }
}

fn accident(written: &tree::Rule, rule: &Rule, is_forced: bool) -> Option<Diagnostic> {
    let origins = origins(rule)?;
    let [before, after] =
        [&written.left, &written.right].map(|side| side.iter().flat_map(|bracket| bracket.rows.iter().flatten()));
    let (items, writes) = (rule.left.iter().flat_map(|bracket| &bracket.items), rule.right.iter().flatten());
    let cells = itertools::izip!(0.., items, writes, before, after, &origins).map(
        |(at, item, write, before, after, &origin)| {
            let is_gone = origin != Origin::Stays && !origins.contains(&Origin::Moved(at));
            Change { item, write, before, after, origin, is_lost: is_gone && item.class.iter().all(Label::is_piece) }
        },
    );
    let cells = cells.collect_vec();
    left_behind(&cells, is_forced)
        .or_else(|| written_twice(&cells, rule))
        .or_else(|| overwritten(&cells))
        .or_else(|| dropped(&cells, rule).filter(|_| !is_forced))
        .or_else(|| floor_taken_along(&cells))
}

/// `[Player _] -> [_ Player]`. A forced rule that fills an empty cell is how water spreads.
fn left_behind(cells: &[Change], is_forced: bool) -> Option<Diagnostic> {
    let (copy, original) = cells.iter().find_map(|cell| match cell.origin {
        Origin::Copied(from) if matches!(cells[from].after.content, Content::Wildcard) => Some((cell, &cells[from])),
        _ => None,
    })?;
    let blanks = cells.iter().filter(|cell| cell.origin != Origin::Stays && cell.takes_anything());
    if cells.iter().any(|cell| cell.is_lost) || is_forced && blanks.clone().next().is_none() {
        return None;
    }
    let name = quote(copy.after.span.text());
    let warning = Diagnostic::new(Code::CopiesPiece, format!("this rule makes a second {name}"))
        .at(&original.after.span, "`_` keeps the one that is here")
        .at(&copy.after.span, "and this is another")
        .help(format!("an empty cell is `.`, not `_`; to copy the piece on purpose, write {name} in both cells"));
    Some(blanks.map(|cell| cell.before).chain([original.after]).fold(warning, emptied))
}

/// Adds to the fix a `.` for the `_` or `any` of a cell.
fn emptied(warning: Diagnostic, cell: &tree::Cell) -> Diagnostic {
    let length = if matches!(cell.content, Content::Wildcard) { "_".len() } else { "any".len() };
    warning.fix(&cell.span.source.span(cell.span.start..cell.span.start + length), ".")
}

/// `[a b c] -> [c a a]`.
fn written_twice(cells: &[Change], rule: &Rule) -> Option<Diagnostic> {
    let copy = cells
        .iter()
        .find(|cell| matches!((cell.origin, &cell.write.piece), (Origin::Copied(_), PieceWrite::Variable(_))))?;
    let is_bare = |cell: &&Change| cell.before.binder.is_none() && matches!(cell.item.capture, Some(Capture::Bind(_)));
    let lost = cells
        .iter()
        .filter(is_bare)
        .find(|cell| cell.is_lost)
        .filter(|_| rule.guard.is_none() && rule.sets.is_empty())?;
    Some(
        Diagnostic::new(
            Code::CopiesPiece,
            format!(
                "this rule writes {} twice, and {} not at all",
                quote(copy.after.span.text()),
                quote(lost.before.span.text())
            ),
        )
        .at(&copy.after.span, "a second copy")
        .at(&lost.before.span, "this piece is lost")
        .help("write each variable once on the right; to overwrite a piece on purpose, match it with a class"),
    )
}

/// `[Player _] -> [. Player]`, which walks over walls and off the board.
fn overwritten(cells: &[Change]) -> Option<Diagnostic> {
    let mut targets = cells.iter().filter(|cell| matches!(cell.origin, Origin::Moved(_)));
    if let Some(cell) = targets.clone().find(|cell| cell.item.class.only() == Some(Label::EDGE)) {
        return Some(
            Diagnostic::new(Code::DestroysPiece, format!("this rule destroys {}", quote(cell.after.span.text())))
                .at(&cell.after.span, "nothing is written off the board")
                .at(&cell.before.span, "and this cell is there")
                .help("write `_` there if the piece is meant to leave; for edges that join, add `grid wrap`"),
        );
    }
    let cell = targets.find(|cell| cell.takes_anything())?;
    let rim = if cell.item.admits_edge() { ", and off the board the piece itself is lost" } else { "" };
    let warning = Diagnostic::new(
        Code::DestroysPiece,
        format!("{} destroys whatever it lands on", quote(cell.after.span.text())),
    )
    .at(&cell.before.span, format!("this matches any piece too{rim}"))
    .at(&cell.after.span, "written over it")
    .help("write `.` for an empty cell; to take pieces on purpose, name them, as in `.|Pawn`");
    Some(emptied(warning, cell.before))
}

/// `[Player Box .] -> [. Player .]`: it asks for room ahead, and then puts nothing there.
fn dropped(cells: &[Change], rule: &Rule) -> Option<Diagnostic> {
    let [.., lost, room] = cells else { return None };
    let is_plain =
        rule.left.len() == 1 && !rule.left[0].has_several_rows() && rule.guard.is_none() && rule.sets.is_empty();
    let is_unused =
        room.is_empty() && room.origin == Origin::Stays && room.item.floors.is_none() && room.write.floor.is_none();
    let is_pushed = matches!(lost.origin, Origin::Moved(_)) && lost.write.floor.is_none();
    let is_walker =
        cells.len() == 2 && lost.origin == Origin::Emptied && lost.before.floor.is_none() && lost.write.floor.is_none();
    if !(is_plain && is_unused && lost.is_lost && (is_pushed || is_walker)) {
        return None;
    }
    let name = lost.before.binder.as_ref().map_or(lost.before.span.text(), |name| &name.text);
    let warning = Diagnostic::new(Code::DestroysPiece, format!("this rule destroys {}", quote(name)))
        .at(&lost.before.span, "this is not on the right side")
        .at(&room.after.span, "though there is room for it here")
        .help("write the piece in the last cell; or, if it is meant to go, add `allow destroys-piece`");
    let can_write = lost.before.floor.is_none() && (lost.item.capture.is_some() || lost.item.class.only().is_some());
    Some(if can_write { warning.fix(&room.after.span, name) } else { warning })
}

/// `[Box on Ice .] -> [. Box on Ice]`.
fn floor_taken_along(cells: &[Change]) -> Option<Diagnostic> {
    cells.iter().find_map(|cell| {
        let (Origin::Moved(from), Some(FloorWrite::Floor(floor))) = (cell.origin, &cell.write.floor) else {
            return None;
        };
        let (old, laid) = (&cells[from], cell.after.floor.as_ref()?);
        let is_copied =
            old.item.floors.as_ref()?.only() == Some(*floor) && old.write.floor.is_none() && cell.item.floors.is_none();
        let piece = &cell.after.span.text()[..laid.span.start - cell.after.span.start];
        let piece = piece.trim_end().strip_suffix("on")?.trim_end();
        is_copied.then(|| {
            Diagnostic::new(Code::CopiesPiece, format!("this rule lays a second {}", quote(laid.span.text())))
                .at(&laid.span, "on the right, `on` lays a floor")
                .at(&old.before.span, "and the one here stays")
                .help(format!(
                    "write just `{piece}`: floors stay as they are; to test the new cell's floor, do so on the left"
                ))
                .fix(&cell.after.span, piece)
        })
    })
}
