//! What `explore --graph` found, in words.

use std::cmp::Ordering;

use itertools::Itertools;

use super::answers::{amount, counts_moves, indented, stop_name, worth};
use super::wrapped;
use crate::engine::solve::Answer;
use crate::puzzle::rules::Game;
use crate::search::Census;
use crate::study::graph::{Findings, Omission, Omitted, Remainder, Removal, Share, Use};
use crate::text::diagnostic::{grouped, listing, plural, quote};
use crate::text::sorting::Arranged;

/// How many names a sentence lists.
const LISTED: usize = 12;

/// A level's findings, with all that it takes to word them.
pub struct Account<'a> {
    pub game: Game<'a>,
    pub census: &'a Census,
    pub findings: &'a Findings,
    /// The hardest state as a `level` statement, if one reads back as that state.
    pub hardest_level: Option<String>,
    pub removals: Option<Vec<(usize, Removal)>>,
}

/// The states at some distances from the start.
pub struct Bar {
    pub moves: String,
    pub states: u64,
    pub dead: u64,
}

/// The answer to one question.
pub struct Remark {
    pub topic: Topic,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Graph,
    Solutions,
    Bottlenecks,
    Dead,
    Hardest,
    Moves,
    Rules,
    Floors,
    Pieces,
    Removals,
}

fn some_of(names: Vec<String>, conjunction: &str) -> String {
    let more = names.len().checked_sub(LISTED).filter(|&more| more > 1);
    let shown = names.iter().take(if more.is_some() { LISTED } else { usize::MAX }).cloned();
    listing(&shown.chain(more.map(|more| format!("{} more", grouped(more)))).collect_vec(), conjunction)
}

/// One clause for each kind of use, headed by its words.
fn by_use(headings: [&str; 4], names: impl Fn(Use) -> Vec<String>) -> String {
    let kinds = [Use::Needed, Use::Optional, Use::Used, Use::Never].into_iter().map(names).zip(headings);
    kinds
        .filter(|(names, _)| !names.is_empty())
        .map(|(names, heading)| format!("{heading}: {}.", some_of(names, "and")))
        .join(" ")
}

/// `9 × walk, 3 × push`, where the spec has moves of several names.
pub fn shares(game: Game, shares: &[Share]) -> Option<String> {
    let part = |Share { name, moves, cost }: &Share| match counts_moves(game) {
        true => format!("{} × {name}", grouped(moves)),
        false => format!("{} × {name} costing {}", grouped(moves), grouped(cost)),
    };
    let parts = shares.iter().filter(|share| share.moves > 0).map(part).join(", ");
    Some(parts).filter(|parts| !parts.is_empty() && shares.len() > 1)
}

impl Account<'_> {
    fn has_goal(&self) -> bool {
        self.game.puzzle.has_goal()
    }

    pub fn remarks(&self) -> Vec<Remark> {
        let remarks = [
            (Topic::Graph, Some(self.shape())),
            (Topic::Solutions, self.has_goal().then(|| self.solutions())),
            (Topic::Bottlenecks, self.bottlenecks()),
            (Topic::Dead, self.dead()),
            (Topic::Hardest, self.hardest()),
            (Topic::Moves, Some(self.moves())),
            (Topic::Rules, self.omitted(|omitted| matches!(omitted, Omitted::Rule(_)))),
            (Topic::Floors, self.omitted(|omitted| matches!(omitted, Omitted::Floor(_)))),
            (Topic::Pieces, Some(self.pieces())),
            (
                Topic::Removals,
                self.removals.as_deref().filter(|all| !all.is_empty()).map(|removals| self.removed(removals)),
            ),
        ];
        let remarks = remarks.into_iter().filter_map(|(topic, text)| Some(Remark { topic, text: text? }));
        remarks.filter(|remark| !remark.text.is_empty()).collect()
    }

    fn shape(&self) -> String {
        let Findings { edges, components, largest_component, start_returns, .. } = *self.findings;
        let (edges, parts) = (plural(edges, "edge"), plural(components, "strongly connected component"));
        let largest = plural(largest_component, "state");
        match (components, start_returns) {
            (1, false) => format!("{edges}: no move changes the start."),
            (1, true) => format!("{edges} in {parts}: the start can always come back."),
            (_, true) => {
                format!("{edges} in {parts}, the largest of {largest}. The start can come back, but not always.")
            }
            (_, false) => format!("{edges} in {parts}, the largest of {largest}. The start never comes back."),
        }
    }

    fn solutions(&self) -> String {
        let Some(solvable) = &self.findings.solvable else { return "None: every state is dead.".to_owned() };
        let best = worth(self.game, solvable.score, solvable.price.cost);
        if solvable.solutions == 1_u8.into() {
            format!("The optimal solution ({best}) is unique.")
        } else {
            format!("There are {} optimal solutions ({best}).", grouped(&solvable.solutions))
        }
    }

    fn bottlenecks(&self) -> Option<String> {
        let positions = &self.findings.solvable.as_ref().filter(|solvable| solvable.price.moves > 1)?.bottlenecks;
        let runs = positions.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
            [first, .., last] => format!("{first}–{last}"),
            _ => run[0].to_string(),
        });
        let (states, moves) = (plural(positions.len(), "state"), some_of(runs.collect(), "and"));
        Some(match positions.len() {
            0 => "None: every state on the way can be avoided.".to_owned(),
            1 => format!("Every solution passes through {states}: that after move {moves} of an optimal one."),
            _ => format!("Every solution passes through {states}: those after moves {moves} of an optimal one."),
        })
    }

    fn dead(&self) -> Option<String> {
        let (solvable, dead) = (self.findings.solvable.as_ref()?, self.findings.dead());
        if dead == 0 {
            return Some("None: no move loses the level.".to_owned());
        }
        let share = format!("{} ({:.1}%)", plural(dead, "state"), dead as f64 * 100.0 / self.census.states as f64);
        let Some(loss) = &solvable.earliest_loss else { return Some(format!("{share}, met only past a goal.")) };
        let moves = loss.way.texts(self.game);
        let skipped = moves.len().saturating_sub(LISTED);
        let listed =
            (skipped > 0).then_some("…").into_iter().chain(moves[skipped..].iter().map(String::as_str)).join("; ");
        Some(format!("{share}. The level can be lost as early as move {}: {listed}", grouped(moves.len())))
    }

    fn hardest(&self) -> Option<String> {
        let hardest = &self.findings.solvable.as_ref()?.hardest;
        Some(match hardest.path.len() - 1 {
            0 => "No state is harder than the start.".to_owned(),
            depth => format!(
                "A state {} from the start takes {}.",
                plural(depth, "move"),
                amount(self.game, hardest.price.cost)
            ),
        })
    }

    fn moves(&self) -> String {
        let named = |own| self.findings.moves.iter().filter(|one| one.1 == own).map(|one| one.0.clone()).collect();
        let mut text = by_use(["Needed", "Not needed", "Used", "Never used"], named);
        let Some(solvable) = &self.findings.solvable else { return text };

        let optional: Vec<String> = named(Use::Optional);
        let unavoidable = optional.into_iter().filter(|name| solvable.unavoidable.contains(name)).collect_vec();
        if !unavoidable.is_empty() {
            text += &format!(" But every optimal solution uses {}.", some_of(unavoidable, "and"));
        }
        if let Some(shares) = shares(self.game, &solvable.shares) {
            text += &format!(" An optimal solution has {shares}.");
        }
        text
    }

    fn omitted(&self, is_meant: fn(&Omitted) -> bool) -> Option<String> {
        let solvable = self.findings.solvable.as_ref()?;
        let clause = |Omission { omitted, remainder }: &Omission| {
            let verdict = match *remainder {
                Remainder::Costs(cost) => self.comparison(None, cost),
                Remainder::Scores(score, cost) => self.comparison(Some(score), cost),
                Remainder::Unsolvable => "Unsolvable".to_owned(),
                Remainder::Unknown => "Too large to tell".to_owned(),
                Remainder::NoLevel => "Not a valid level".to_owned(),
            };
            match omitted {
                Omitted::Rule(span) => {
                    let rule = quote(&span.text().split_whitespace().join(" "));
                    format!("{verdict} without {rule} (line {}).", span.position().0)
                }
                Omitted::Floor(name) => format!("{verdict} without {name}."),
            }
        };
        Some(solvable.omissions.iter().filter(|one| is_meant(&one.omitted)).map(clause).join(" "))
    }

    /// The cost of a changed level, beside that of this one.
    fn comparison(&self, score: Option<i64>, cost: u64) -> String {
        if let Some(score) = score.filter(|_| self.findings.solvable.as_ref().is_none_or(|own| own.score != score)) {
            return format!("The best score is {score}");
        }
        let word = match self.findings.solvable.as_ref().map(|solvable| cost.cmp(&solvable.price.cost)) {
            Some(Ordering::Less) => "Only",
            Some(Ordering::Equal) => "Still",
            _ => "It takes",
        };
        format!("{word} {}", amount(self.game, cost))
    }

    fn piece_name(&self, cell: usize) -> String {
        self.game.puzzle.describe(self.game.setup.start.cells[cell])
    }

    /// Pieces by name, with their places unless they are all or most of those that have the name.
    fn piece_names(
        &self,
        chosen: impl Iterator<Item = usize>,
        all: impl Iterator<Item = usize>,
        quantifier: &str,
    ) -> Vec<String> {
        let totals = all.map(|cell| self.piece_name(cell)).counts();
        let groups = chosen.map(|cell| (self.piece_name(cell), cell)).into_group_map();
        let names = groups.into_iter().arranged_by_key(|(_, cells)| cells[0]).flat_map(|(name, cells)| {
            let placed = |cell| format!("{name} at {}", self.place(cell).iter().join(","));
            match cells.len() {
                count if count < totals[&name] && count > (totals[&name] / 2).max(LISTED / 2) => {
                    vec![format!("{} of the {} {name} pieces", grouped(count), grouped(totals[&name]))]
                }
                count if count < totals[&name] => cells.iter().copied().map(placed).collect(),
                1 => vec![name],
                _ => vec![format!("{quantifier} {name}")],
            }
        });
        names.collect()
    }

    fn place(&self, cell: usize) -> [usize; 2] {
        let (row, column) = self.game.layout().place(cell);
        [row + 1, column + 1]
    }

    fn pieces(&self) -> String {
        let Some(pieces) = &self.findings.pieces else {
            return "Not followed: the board is too large for so many states.".to_owned();
        };
        let named = |own| {
            let chosen = pieces.iter().filter(|piece| piece.1 == own).map(|piece| piece.0);
            self.piece_names(chosen, pieces.iter().map(|piece| piece.0), "each")
        };
        by_use(["Must move", "Need not move", "Can move", "Cannot move"], named)
    }

    fn removed(&self, removals: &[(usize, Removal)]) -> String {
        let verdict = |removal: &Removal| match removal {
            Removal::Answered(Answer::Solved(solution) | Answer::Feasible { solution, .. }) => {
                self.comparison(solution.score, solution.cost)
            }
            Removal::Answered(Answer::Unsolvable(_)) => "Unsolvable".to_owned(),
            Removal::Answered(Answer::Unknown { stop, .. }) => format!("Unknown (--{})", stop_name(*stop)),
            Removal::NoLevel => "Not a valid level".to_owned(),
        };
        let groups = removals.iter().map(|(cell, removal)| (verdict(removal), *cell)).into_group_map();
        let mut clauses = groups.into_iter().arranged_by_key(|(_, cells)| cells[0]).map(|(verdict, cells)| {
            let names = self.piece_names(cells.into_iter(), removals.iter().map(|removal| removal.0), "any one");
            format!("{verdict} without {}.", some_of(names, "or"))
        });
        format!("One piece at a time. {}", clauses.join(" "))
    }

    pub fn text(&self) -> String {
        const MARGIN: usize = 15;
        let solvable = self.findings.solvable.as_ref();
        let mut text = String::new();
        for Remark { topic, text: words } in self.remarks() {
            let lines = wrapped(&words, &" ".repeat(MARGIN));
            text += &format!("{:MARGIN$}{}", format!("  {topic:?}"), &lines[MARGIN..]);
            match (topic, solvable) {
                (Topic::Dead, Some(solvable)) => {
                    text.extend(solvable.earliest_loss.iter().map(|loss| indented(self.game, &loss.board, MARGIN + 2)));
                }
                // At the margin, where a statement must start.
                (Topic::Hardest, Some(solvable)) if solvable.hardest.path.len() > 1 => match &self.hardest_level {
                    Some(level) => text += &format!("\n{level}\n\n"),
                    None => {
                        text += &format!("{:MARGIN$}It does not read back as a level.\n", "");
                        text += &indented(self.game, &solvable.hardest.board, MARGIN + 2);
                    }
                },
                _ => {}
            }
        }
        text + &self.histogram()
    }

    /// The layers, with neighbours joined so that there are at most so many.
    pub fn bars(&self, most: usize) -> Vec<Bar> {
        let span = self.census.layers.len().div_ceil(most).max(1);
        let chunks = self.census.layers.chunks(span).zip(self.findings.dead_layers.chunks(span));
        let bars = chunks.zip((0..).step_by(span)).map(|((states, dead), first)| Bar {
            moves: if states.len() == 1 {
                format!("{first}")
            } else {
                format!("{first}–{}", first + states.len() - 1)
            },
            states: states.iter().sum(),
            dead: dead.iter().sum(),
        });
        bars.collect()
    }

    fn histogram(&self) -> String {
        const WIDTH: u64 = 40;
        let bars = self.bars(16);
        let most = bars.iter().map(|bar| bar.states).max().unwrap_or(1).max(WIDTH);
        let rows = bars.into_iter().map(|Bar { moves, states, dead }| {
            let (length, living) = ((states * WIDTH).div_ceil(most), ((states - dead) * WIDTH).div_ceil(most));
            let bar = "█".repeat(living as usize) + &"░".repeat((length - living) as usize);
            format!("  {moves:>11}  {bar} {}\n", grouped(states))
        });
        let key = if self.findings.dead() > 0 { " (░ dead)" } else { "" };
        format!("  Layers       States by moves from the start{key}:\n{}", rows.collect::<String>())
    }
}
