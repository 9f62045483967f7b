//! What can be in a state at all.

use foldhash::HashSet;

use super::facts::{Facts, Reasoner};
use super::values::Values;
use crate::puzzle::board::{Cell, Floor, Label};
use crate::puzzle::{Choose, Class, FloorClass, FloorWrite, Layer, Part, PieceWrite, Puzzle, Rule, Sort, Step};

/// The labels and floors that are drawn or that rules write, and the bounds of each counter.
pub struct Supply {
    pub labels: HashSet<Label>,
    pub floors: HashSet<Floor>,
    pub counters: Vec<(i64, i64)>,
}

fn rules(puzzle: &Puzzle) -> impl Iterator<Item = &Rule> {
    puzzle.all_parts().filter_map(|part| if let Part::Rule(rule) = part { Some(rule) } else { None })
}

impl Supply {
    /// For whatever level the glyphs can draw.
    pub fn of_any_level(puzzle: &Puzzle) -> Supply {
        Supply::of(puzzle, puzzle.glyphs.all().map(|(_, cell)| cell).chain(puzzle.grid.ragged.then_some(Cell::VOID)))
    }

    pub fn of(puzzle: &Puzzle, drawn: impl IntoIterator<Item = Cell>) -> Supply {
        let cells = drawn.into_iter().chain([if puzzle.grid.wrap { Cell::EMPTY } else { Cell::VOID }, Cell::EMPTY]);
        let (labels, floors) = cells.map(|cell| (cell.label(), cell.floor())).unzip();
        let counters = puzzle.counters.iter().map(|counter| (counter.low, counter.high)).collect();
        let (mut supply, mut writes_numbers) = (Supply { labels, floors, counters }, false);
        for write in rules(puzzle).flat_map(|rule| rule.right.iter().flatten()) {
            match &write.piece {
                PieceWrite::Label(label) => supply.labels.extend([*label]),
                PieceWrite::Numbered(_) => writes_numbers = true,
                PieceWrite::Computed(index) => supply.labels.extend(index.constants().map(|index| Label(index as u16))),
                PieceWrite::Keep | PieceWrite::Variable(_) | PieceWrite::RunForward | PieceWrite::RunReversed => {}
            }
            match &write.floor {
                Some(FloorWrite::Floor(floor)) => supply.floors.extend([*floor]),
                Some(FloorWrite::Computed(index)) => {
                    supply.floors.extend(index.constants().map(|index| Floor(index as u16)))
                }
                Some(FloorWrite::Variable(_)) | None => {}
            }
        }
        for part in puzzle.move_parts() {
            if let Part::Step(Step::Choose(Choose { sort, values: crate::puzzle::Values::Listed(values), .. })) = part {
                match sort {
                    Sort::Label(Layer::Piece) => supply.labels.extend(values.iter().map(|&index| Label(index as u16))),
                    Sort::Label(Layer::Floor) => supply.floors.extend(values.iter().map(|&index| Floor(index as u16))),
                    Sort::Number | Sort::Direction => {}
                }
            }
        }
        if writes_numbers {
            supply.labels.extend(puzzle.numbered.iter().map(|&(_, label)| label));
        }
        supply
    }

    /// Keeps each counter to its starts, on each side that no rule can take it past them.
    pub fn started_at(mut self, puzzle: &Puzzle, starts: Vec<(i64, i64)>) -> Supply {
        // Each round but the last widens a counter, and a spec that needs more is left alone.
        const MOST_ROUNDS: usize = 8;
        let declared = std::mem::replace(&mut self.counters, starts);
        for _ in 0..MOST_ROUNDS {
            let (reasoner, mut widened) = (Reasoner::new(puzzle, &self), self.counters.clone());
            for (counter, value) in rules(puzzle).flat_map(|rule| &rule.sets) {
                let (least, most) = declared[*counter];
                let values = reasoner.values(value, &Facts::default()).and(&Values::between(least, most));
                let (Some((low, high)), bounds) = (values.bounds(), &mut widened[*counter]) else { continue };
                *bounds =
                    (if low < bounds.0 { least } else { bounds.0 }, if high > bounds.1 { most } else { bounds.1 });
            }
            if widened == self.counters {
                return self;
            }
            self.counters = widened;
        }
        Supply { counters: declared, ..self }
    }

    /// `piece` or `floor`, if there is none of the class.
    pub fn lacks(&self, class: &Class, floors: &Option<FloorClass>) -> Option<&'static str> {
        if !class.iter().any(|label| self.labels.contains(&label)) {
            return Some("piece");
        }
        floors.as_ref().filter(|floors| !floors.iter().any(|floor| self.floors.contains(&floor))).map(|_| "floor")
    }
}
