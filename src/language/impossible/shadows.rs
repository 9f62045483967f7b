//! A rule after `else` that an earlier rule leaves nothing to do.

use crate::puzzle::board::{Facing, Label};
use crate::puzzle::{Capture, Forcing, Item, PieceWrite, Puzzle, Rule, Write};

/// Whether `earlier` matches, and takes the turn, wherever `later` would.
pub fn shadows(puzzle: &Puzzle, forcing: Forcing, [earlier, later]: [&Rule; 2], inherited: &[Facing]) -> bool {
    let ([wide], [narrow]) = (&earlier.left[..], &later.left[..]) else { return false };
    let has_facing = |of_move| later.facings.or(of_move).iter().all(|way| earlier.facings.or(of_move).contains(way));
    let is_certain = earlier.guard.is_none()
        && earlier.sets.is_empty()
        && earlier.right[0].iter().all(|write| write.numbers().next().is_none())
        && wide.items.iter().chain(&narrow.items).all(|item| item.run.is_none());
    if !is_certain || wide.items.len() > 1 && !inherited.iter().all(has_facing) {
        return false;
    }
    let fits = |start: usize| {
        let is_aligned = if wide.has_several_rows() {
            wide.columns == narrow.columns && start.is_multiple_of(narrow.columns)
        } else {
            start % narrow.columns + wide.columns <= narrow.columns
        };
        let Some(cells) = narrow.items.get(start..start + wide.items.len()).filter(|_| is_aligned) else {
            return false;
        };
        let seen = Seen { puzzle, items: &wide.items, cells };
        let writes = earlier.right[0].iter().zip(cells);
        if !wide.items.iter().zip(cells).all(|(item, cell)| covers(item, cell))
            || !writes.clone().all(|(write, cell)| seen.can_write(write, cell))
        {
            return false;
        }
        let Some(changed) = writes.clone().position(|(write, cell)| seen.changes(write, cell)) else { return false };
        // `each` passes over a match only if one of its cells has been changed, be it by this match or another.
        let own = Seen { puzzle, items: &narrow.items, cells: &narrow.items };
        let is_idle = |(write, _): &(&Write, &Item)| matches!(write.piece, PieceWrite::Keep) && write.floor.is_none();
        forcing != Forcing::Each
            || writes.filter(|cell| !is_idle(cell)).count() == 1
                && own.changes(&later.right[0][start + changed], &cells[changed])
    };
    (0..narrow.items.len()).any(fits)
}

/// Whether an item matches every cell that another does.
fn covers(item: &Item, cell: &Item) -> bool {
    let repeats = [item.capture, item.floor_capture].iter().any(|capture| matches!(capture, Some(Capture::Same(_))));
    let has_floors = item
        .floors
        .as_ref()
        .is_none_or(|floors| cell.floors.as_ref().is_some_and(|own| own.iter().all(|floor| floors.contains(floor))));
    !repeats
        && has_floors
        && cell.class.iter().all(|label| item.class.contains(label))
        && (item.admits_edge() || !cell.admits_edge())
}

/// A rule's items, and what is known of the cells that they have matched.
struct Seen<'a> {
    puzzle: &'a Puzzle,
    items: &'a [Item],
    cells: &'a [Item],
}

impl Seen<'_> {
    /// The labels that a write may put down, unless it may fail or is not known.
    fn written(&self, write: &Write) -> Option<Vec<Label>> {
        match write.piece {
            PieceWrite::Label(label) => Some(vec![label]),
            PieceWrite::Variable(variable) => {
                let cell =
                    &self.cells[self.items.iter().position(|item| item.capture == Some(Capture::Bind(variable)))?];
                (!cell.admits_edge()).then(|| cell.class.iter().collect())
            }
            _ => None,
        }
    }

    fn can_write(&self, write: &Write, cell: &Item) -> bool {
        let is_loose =
            |labels: Vec<Label>| !labels.into_iter().chain(cell.class.iter()).any(|one| self.puzzle.is_rigid(one));
        !matches!(write.floor, Some(crate::puzzle::FloorWrite::Variable(_)))
            && (matches!(write.piece, PieceWrite::Keep) || self.written(write).is_some_and(is_loose))
    }

    fn changes(&self, write: &Write, cell: &Item) -> bool {
        !cell.admits_edge()
            && self.written(write).is_some_and(|labels| !labels.iter().any(|&one| cell.class.contains(one)))
    }
}
