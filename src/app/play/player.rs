//! The game as a whole: the levels, the moves made in each, and reloading.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use super::hint_search::HintSearch;
use crate::app::game::{Action, Pack, Table, Turn};
use crate::host::Limits;
use crate::render::answers::heading;
use crate::text::diagnostic::{Code, Diagnostic, plural};

#[derive(Clone, Copy)]
pub enum Command {
    Act(Action),
    ChangeLevel(Turn),
}

/// A level that was played and left.
struct Visit {
    summary: String,
    moves: Vec<String>,
}

pub struct Player {
    pub(super) table: Table,
    /// An answer to the last command or save.
    pub(super) remark: Option<String>,
    /// Why the files as last saved are not the ones in play.
    pub(super) errors: Vec<Diagnostic>,
    /// By the level's number.
    visits: BTreeMap<usize, Visit>,
    pub(super) search: Option<HintSearch>,
    limits: Limits,
}

impl Player {
    /// Starts at the first level without an error, if there is one. The limits are for each hint.
    pub fn new(pack: Pack, limits: Limits) -> Option<Player> {
        let pack = Arc::new(pack);
        let table = (0..pack.levels.len()).find_map(|index| Table::new(&pack, index, &[]))?;
        Some(Player { table, remark: None, errors: Vec::new(), visits: BTreeMap::new(), search: None, limits })
    }

    pub(super) fn obey(&mut self, command: Command) {
        self.remark = match command {
            Command::Act(action) => self.table.act(action).err(),
            Command::ChangeLevel(turn) => self.change_level(turn).err(),
        };
    }

    /// Starts, collects or ends the search for a hint. Returns whether there may be something new to show.
    pub(super) fn poll_hint(&mut self) -> bool {
        if !self.table.hints.wants_search() {
            self.search = None;
            return false;
        }
        let search = self.search.get_or_insert_with(|| HintSearch::start(&self.table, &self.limits));
        if let Some(prospect) = search.news() {
            self.table.learn(prospect);
        }
        true
    }

    fn change_level(&mut self, turn: Turn) -> Result<(), String> {
        let (pack, present) = (&self.table.pack, self.table.index);
        let open = |index: usize| {
            let visit = self.visits.get(&pack.levels[index].number);
            Table::new(pack, index, visit.map_or(&[], |visit| &visit.moves))
        };
        let table = match turn {
            Turn::Forward => (present + 1..pack.levels.len()).find_map(open).ok_or("There is no later level.")?,
            Turn::Back => (0..present).rev().find_map(open).ok_or("There is no earlier level.")?,
        };
        let visit = Visit { summary: self.summary(), moves: self.table.history.moves().cloned().collect() };
        self.visits.insert(self.table.level().number, visit);
        self.table = table;
        Ok(())
    }

    /// Goes on with the files as saved; or, if they have errors, with the old ones.
    pub(super) fn reload(&mut self, loaded: Result<Pack, Vec<Diagnostic>>) {
        match loaded.and_then(|pack| self.resume(&Arc::new(pack))) {
            Ok(table) => {
                let warnings = table.pack.spec.diagnostics.len() + table.level().diagnostics.len();
                self.remark = Some(match table.history.stranded().first() {
                    Some(first) => format!(
                        "Reloaded, up to move {}: `{first}` is no longer legal.",
                        table.history.moves().len() + 1
                    ),
                    None if warnings == 0 => "Reloaded.".to_owned(),
                    None => format!("Reloaded, with {} that `puz check` shows.", plural(warnings, "warning")),
                });
                (self.table, self.errors) = (table, Vec::new());
            }
            Err(mistakes) => {
                (self.remark, self.errors) = (None, mistakes.into_iter().filter(Diagnostic::is_error).collect());
            }
        }
    }

    /// The level is known by its name where that is clear, since levels may have been added above it.
    fn resume(&self, pack: &Arc<Pack>) -> Result<Table, Vec<Diagnostic>> {
        let (old, history) = (self.table.level(), &self.table.history);
        let named = pack.levels.iter().positions(|new| new.draft.name.is_some() && new.draft.name == old.draft.name);
        let Some(last) = pack.levels.len().checked_sub(1) else {
            let mistake = Diagnostic::new(Code::NoLevel, format!("`{}` has no level", pack.spec.source.name));
            return Err(vec![mistake.help("add a `level`")]);
        };
        let index = named.exactly_one().unwrap_or(self.table.index.min(last));
        let moves: Vec<String> = history.moves().chain(history.stranded()).cloned().collect();
        Table::new(pack, index, &moves).ok_or_else(|| pack.levels[index].diagnostics.clone())
    }

    fn summary(&self) -> String {
        let outcome = if self.table.is_solved { "solved in" } else { "left after" };
        format!("{}: {outcome} {}", heading(self.table.level()), self.table.tally())
    }

    /// The present level's moves, as `puz apply` reads them; `None` if there are none.
    pub fn script(&self) -> Option<String> {
        Some(self.table.history.moves().join("; ")).filter(|script| !script.is_empty())
    }

    /// What to tell at the end: the moves of the levels that were left, and then how the present one stands.
    pub fn report(&self) -> Vec<String> {
        let present = self.table.level().number;
        let left = self.visits.iter().filter(|(number, visit)| **number != present && !visit.moves.is_empty());
        let last = self.script().map(|_| format!("{}, which `puz apply --level {present}` replays.", self.summary()));
        left.map(|(_, visit)| format!("{}: {}", visit.summary, visit.moves.join("; "))).chain(last).collect()
    }
}
