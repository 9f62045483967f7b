//! Warnings that need both the rules and the levels.

use std::sync::Arc;

use foldhash::HashSet;
use itertools::Itertools;

use super::{Level, Spec};
use crate::language::check::SymbolKind;
use crate::language::impossible::{self, Levels, Supply};
use crate::language::levels::Draft;
use crate::puzzle::board::{Cell, Facing, Label, Setup, State};
use crate::puzzle::*;
use crate::text::diagnostic::{Code, Diagnostic};
use crate::text::source::Span;

impl Spec {
    /// A level that `after` would change, for some way that the first move can face, and then bring to rest.
    pub(super) fn unsettled_start(&self, draft: &Draft, game: rules::Game) -> Option<Diagnostic> {
        let Setup { start, layout, .. } = game.setup;
        if self.puzzle.after.is_empty() || self.has_errors() {
            return None;
        }
        let facings = self.puzzle.moves.iter().flat_map(|one| one.facings.iter().copied()).unique().collect_vec();
        let changes = facings.iter().filter_map(|&facing| {
            let events = game.trace_after(start, facing).ok()?;
            let end = events.last().filter(|last| last.state != *start)?.state.clone();
            let is_cause = |event: &rules::Event| event.state.cells != start.cells || end.cells == start.cells;
            Some((events.into_iter().find(is_cause)?.span, end))
        });
        let (step, end) = changes.min_by_key(|(_, end)| end.cells == start.cells)?;
        // A counter that moves on with every move is a clock.
        let is_unsettled = match end.cells == start.cells {
            true => round_of_after(game, &facings, &end)?.iter().all(|state| *state == end),
            false => comes_to_rest(game, &facings, end.clone())?,
        };
        is_unsettled.then(|| {
            Diagnostic::new(
                Code::UnsettledStart,
                "`after` would change this level, but does not run before the first move",
            )
            .at(&draft.span, "this level")
            .at(&step, "this would apply at its start")
            .note(format!("it would become:\n{}", self.puzzle.sketch(layout, &end)))
            .help("draw the level as it is once things have come to rest, or give the same steps to `start`; if they are a turn of the other side, add `allow unsettled-start`")
        })
    }

    /// Warnings about the spec that hold given all of the levels.
    pub fn warnings_beside(&self, levels: &[Level]) -> Vec<Diagnostic> {
        let setups: Option<Vec<&Setup>> = levels.iter().map(|level| level.setup.as_ref()).collect();
        let Some(setups) = setups.filter(|setups| !setups.is_empty() && !self.has_errors()) else { return Vec::new() };
        let drawn: HashSet<Cell> = setups.iter().flat_map(|setup| setup.start.cells.iter().dedup().copied()).collect();
        let supply = Supply::of(&self.puzzle, drawn.iter().copied());
        let mut warnings = Vec::new();
        let is_known =
            |goal: &&Test| self.diagnostics.iter().filter_map(Diagnostic::span).any(|span| goal.span.contains(span));
        for goal in self.puzzle.goals.iter().filter(|goal| !is_known(goal)) {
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
            let has_own_starts = levels
                .iter()
                .flat_map(|level| &level.draft.starts)
                .all(|start| Arc::ptr_eq(&start.span.source, &self.source));
            if has_own_starts && warnings.is_empty() && self.diagnostics.iter().all(|known| known.code == Code::Unused)
            {
                warnings.extend(self.impossible_in(&setups, &drawn));
            }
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
        warnings.extend(super::floating::warning(&self.puzzle, &setups));
        warnings.retain(|warning| !self.puzzle.allows(warning));
        warnings
    }

    /// The first thing that can never be, for want of a floor or of a counter's value. Others would be its echoes.
    fn impossible_in(&self, setups: &[&Setup], drawn: &HashSet<Cell>) -> Option<Diagnostic> {
        // A spec often has rules for pieces that only other levels bring.
        let pieces = self.puzzle.glyphs.all().map(|(_, cell)| Cell::of(cell.label())).filter(|cell| !cell.is_void());
        let starts = (0..self.puzzle.counters.len())
            .map(|nth| setups.iter().map(|setup| setup.start.counters[nth]).minmax().into_option());
        let supply = Supply::of(&self.puzzle, drawn.iter().copied().chain(pieces))
            .started_at(&self.puzzle, starts.collect::<Option<_>>()?);
        let is_own = |warning: &Diagnostic| warning.span().is_some_and(|span| Arc::ptr_eq(&span.source, &self.source));
        impossible::warnings(&self.puzzle, &supply, Levels::Own).into_iter().find(is_own)
    }

    /// A place in a goal where, in every level, no piece of the class can have its corner.
    fn out_of_reach(&self, selection: &Selection, (row, column): (i64, i64), setups: &[&Setup]) -> Option<Diagnostic> {
        let fits = |setup: &Setup, (height, width): (usize, usize)| {
            let has_room = |at: i64, length: usize, size: usize| {
                usize::try_from(at).is_ok_and(|at| at >= 1 && at - 1 + length <= size)
            };
            has_room(row, height, setup.layout.rows) && has_room(column, width, setup.layout.columns)
        };
        if !setups.iter().any(|setup| fits(setup, (1, 1))) {
            let message = format!("the goal names row {row}, column {column}, which is on no level's board");
            return Some(
                Diagnostic::new(Code::AbsentPiece, message)
                    .at(&selection.span, "can never be there")
                    .help("the row comes first, and both count from 1 at the top left"),
            );
        }
        let fitting = setups.iter().flat_map(|setup| {
            let pieces = setup.start.pieces(&setup.layout, |label| selection.class.contains(label));
            pieces.map(|piece| fits(setup, setup.layout.extent(&piece)))
        });
        (selection.class.iter().all(|label| self.puzzle.is_rigid(label)) && fitting.dedup().eq([false])).then(|| {
            Diagnostic::new(Code::NeverHolds, format!("the piece does not fit at row {row}, column {column}"))
                .at(&selection.span, "it would reach off the board")
                .help("`at` names the top left corner of the piece")
        })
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
        {
            warnings.extend(self.out_of_reach(selection, (row, column), setups));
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
                let bare = |label: &Label| self.puzzle.glyphs.bare.label(*label);
                let supplied: HashSet<Label> = supply.labels.iter().map(bare).collect();
                let mut labels = self.puzzle.pictures[*index].cells.iter().flatten().map(|cell| bare(&cell.label()));
                asked.push((
                    span,
                    labels.any(|label| label.is_piece() && !supplied.contains(&label)).then_some("piece"),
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

/// The states that `after` passes through, done once for each facing in turn.
fn round_of_after(game: rules::Game, facings: &[Facing], from: &State) -> Option<Vec<State>> {
    let mut states: Vec<State> = Vec::new();
    for &facing in facings {
        let before = states.last().unwrap_or(from);
        states.push(game.trace_after(before, facing).ok()?.pop().map_or_else(|| before.clone(), |last| last.state));
    }
    Some(states)
}

/// Whether the board would stop changing, were `after` done again and again. A blinker never does.
fn comes_to_rest(game: rules::Game, facings: &[Facing], mut state: State) -> Option<bool> {
    // So many rounds without a change on the board count as rest, whatever clocks go on.
    const QUIET_ROUNDS: usize = 8;
    const MOST_CELLS: usize = 100_000;
    let (mut seen, mut quiet) = (HashSet::default(), 0);
    for _ in 0..(MOST_CELLS / state.cells.len().max(1)).clamp(1, 100) {
        let mut states = round_of_after(game, facings, &state)?;
        quiet = if states.iter().all(|next| next.cells == state.cells) { quiet + 1 } else { 0 };
        if quiet == QUIET_ROUNDS || states.iter().all(|next| *next == state) {
            return Some(true);
        }
        if !seen.insert(std::mem::replace(&mut state, states.pop()?)) && quiet == 0 {
            break;
        }
    }
    Some(false)
}
