//! Warnings that need both the rules and the levels.

use std::sync::Arc;

use foldhash::HashSet;
use itertools::Itertools;

use super::{Level, Spec};
use crate::language::check::SymbolKind;
use crate::language::levels::Draft;
use crate::puzzle::board::{Cell, Floor, Label, Setup};
use crate::puzzle::*;
use crate::text::diagnostic::{Code, Diagnostic};
use crate::text::source::Span;

impl Spec {
    /// A level that `after` would change, whichever way the first move faces.
    pub(super) fn unsettled_start(&self, draft: &Draft, game: rules::Game) -> Option<Diagnostic> {
        let setup = game.setup;
        if self.puzzle.after.is_empty() || self.has_errors() {
            return None;
        }
        let facings = self.puzzle.moves.iter().flat_map(|one| &one.facings).unique();
        let changes = facings.map(|&facing| {
            let events = game.trace_after(&setup.start, facing).ok()?;
            let end = events.last().filter(|last| last.state.cells != setup.start.cells)?.state.clone();
            Some((events.into_iter().find(|event| event.state.cells != setup.start.cells)?.span, end))
        });
        let (step, end) = changes.collect::<Option<Vec<_>>>()?.into_iter().next()?;
        Some(
            Diagnostic::new(
                Code::UnsettledStart,
                "`after` would change this level, but does not run before the first move",
            )
            .at(&draft.span, "this level")
            .at(&step, "this would apply at its start")
            .note(format!("it would become:\n{}", self.puzzle.sketch(&setup.layout, &end)))
            .help("draw the level as it is once things have come to rest"),
        )
    }

    /// Warnings about the spec that hold given all of the levels.
    pub fn warnings_beside(&self, levels: &[Level]) -> Vec<Diagnostic> {
        let setups: Option<Vec<&Setup>> = levels.iter().map(|level| level.setup.as_ref()).collect();
        let Some(setups) = setups.filter(|setups| !setups.is_empty() && !self.has_errors()) else { return Vec::new() };
        let drawn: HashSet<Cell> = setups.iter().flat_map(|setup| setup.start.cells.iter().dedup().copied()).collect();
        let supply = Supply::of(&self.puzzle, &drawn);
        let mut warnings = Vec::new();
        for goal in &self.puzzle.goals {
            self.absent(&goal.condition, true, &supply, &setups, &mut warnings);
        }
        let target = levels.iter().find_map(|level| level.draft.target.as_ref());
        if let Some(target) = target.filter(|_| !self.puzzle.uses_target() && !self.is_goal_replaced) {
            warnings.push(
                Diagnostic::new(Code::Unused, "this target is never used")
                    .at(&target.head(), "nothing compares the board with it")
                    .help("write `goal board == target`, or remove the target"),
            );
        }
        let are_own = levels.len() == self.puzzle.levels.len()
            && levels.iter().all(|level| Arc::ptr_eq(&level.draft.span.source, &self.source));
        if are_own && self.puzzle.input.is_none() {
            let kinds =
                drawn.iter().flat_map(|cell| [self.puzzle.kind(cell.label()), self.puzzle.floor_kind(cell.floor())]);
            let drawn_kinds: HashSet<&str> = kinds.flatten().map(|kind| kind.name.as_str()).collect();
            let unused = self.symbols.iter().filter(|symbol| {
                matches!(symbol.kind, SymbolKind::Piece | SymbolKind::Floor)
                    && Arc::ptr_eq(&symbol.span.source, &self.source)
                    && symbol.uses.is_empty()
                    && !drawn_kinds.contains(symbol.name.as_str())
                    && !self.diagnostics.iter().any(|known| known.span() == Some(&symbol.span))
            });
            warnings
                .extend(unused.map(|symbol| {
                    symbol.unused().help("no rule names it and no level draws it: use it, or remove it")
                }));
        }
        warnings.retain(|warning| !self.puzzle.allows(warning));
        warnings
    }

    /// Warns of what a condition needs in order to have the value `wanted`, but can never be on the board.
    fn absent(
        &self,
        condition: &Condition,
        wanted: bool,
        supply: &Supply,
        setups: &[&Setup],
        warnings: &mut Vec<Diagnostic>,
    ) {
        let mut asked: Vec<(&Span, Option<&'static str>)> = Vec::new();
        let mut things: Option<&Things> = None;
        if let Condition::At(selection, place) = condition
            && let [Number::Literal(row), Number::Literal(column)] = **place
            && setups.iter().all(|setup| {
                !(1..=setup.layout.rows as i64).contains(&row) || !(1..=setup.layout.columns as i64).contains(&column)
            })
        {
            warnings.push(
                Diagnostic::new(
                    Code::AbsentPiece,
                    format!("the goal names row {row}, column {column}, which is on no level's board"),
                )
                .at(&selection.span, "can never be there")
                .help("the row comes first, and both count from 1 at the top left"),
            );
        }
        match condition {
            Condition::Not(inner) => self.absent(inner, !wanted, supply, setups, warnings),
            Condition::And(sides) | Condition::Or(sides) => {
                sides.iter().for_each(|side| self.absent(side, wanted, supply, setups, warnings));
            }
            Condition::Exists(sought) if wanted => things = Some(sought),
            Condition::Compare(comparison, pair) => {
                if let [Number::Count(counted), Number::Literal(value)] = &**pair {
                    things = Some(counted).filter(|_| comparison.holds(0, *value) != wanted);
                }
            }
            Condition::AllOn(selection) | Condition::At(selection, _) if wanted => {
                asked.push((&selection.span, supply.lacks(&selection.class, &selection.floors)));
            }
            Condition::Shows(Drawing::Written(index), span) if wanted => {
                let mut cells = self.puzzle.pictures[*index].cells.iter().flatten();
                asked.push((
                    span,
                    cells
                        .any(|cell| cell.label().is_piece() && !supply.labels.contains(&cell.label()))
                        .then_some("piece"),
                ));
            }
            _ => {}
        }
        match things {
            Some(Things::Pieces(selection)) => {
                asked.push((&selection.span, supply.lacks(&selection.class, &selection.floors)))
            }
            Some(Things::Matches(search)) => {
                let items = search.brackets.iter().flat_map(|bracket| &bracket.items);
                let needed = items.filter(|item| !item.admits_edge() && item.run.is_none_or(|run| run.least > 0));
                asked.extend(needed.map(|item| (&item.span, supply.lacks(&item.class, &item.floors))));
            }
            None => {}
        }
        warnings.extend(asked.into_iter().filter_map(|(span, lack)| {
            let what = lack?;
            let nowhere = if setups.len() == 1 { "the level does not have" } else { "no level has" };
            Some(
                Diagnostic::new(
                    Code::AbsentPiece,
                    format!("the goal asks for a {what} that {nowhere} and no rule makes"),
                )
                .at(span, "never on the board")
                .help(format!("draw the {what} in a level, or check that its glyph is the one that you drew")),
            )
        }));
    }
}

/// The labels and floors that levels draw or rules write.
struct Supply {
    labels: HashSet<Label>,
    floors: HashSet<Floor>,
}

impl Supply {
    fn of(puzzle: &Puzzle, drawn: &HashSet<Cell>) -> Supply {
        let mut supply = Supply {
            labels: drawn.iter().map(|cell| cell.label()).chain([Label::EMPTY]).collect(),
            floors: drawn.iter().map(|cell| cell.floor()).collect(),
        };
        for write in puzzle.rules().flat_map(|rule| rule.right.iter().flatten()) {
            match write.piece {
                PieceWrite::Label(label) => supply.labels.extend([label]),
                PieceWrite::Numbered(_) => supply.labels.extend(puzzle.numbered.iter().map(|&(_, label)| label)),
                PieceWrite::Computed(ref index) => {
                    supply.labels.extend(index.constants().map(|index| Label(index as u16)))
                }
                _ => {}
            }
            match &write.floor {
                Some(FloorWrite::Floor(floor)) => supply.floors.extend([*floor]),
                Some(FloorWrite::Computed(index)) => {
                    supply.floors.extend(index.constants().map(|index| Floor(index as u16)))
                }
                _ => {}
            }
        }
        supply
    }

    fn lacks(&self, class: &Class, floors: &Option<FloorClass>) -> Option<&'static str> {
        if !class.iter().any(|label| self.labels.contains(&label)) {
            return Some("piece");
        }
        floors.as_ref().filter(|floors| !floors.iter().any(|floor| self.floors.contains(&floor))).map(|_| "floor")
    }
}
