//! The table of habits, and the texts that each makes of a statement.

use std::ops::Range;
use std::sync::LazyLock;

use super::pattern::{Match, Pattern, Statement};
use super::rewritten::{Rewritten, spliced};
use super::trial::Trial;
use crate::language::check::Symbol;

pub static HABITS: LazyLock<Vec<Habit>> = LazyLock::new(|| parse(include_str!("habits.txt")));

#[derive(Default)]
pub struct Habit {
    pub headline: Option<&'static str>,
    /// Each pattern with its replacement.
    rewrites: Vec<(Pattern, &'static str)>,
    /// What else they may have been meant to say.
    alternative: Option<&'static str>,
    /// The patterns that have none, and the hint for them.
    signs: Vec<Pattern>,
    advice: &'static str,
}

fn parse(table: &'static str) -> Vec<Habit> {
    let mut habits: Vec<Habit> = Vec::new();
    for line in table.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (mark, rest) = (&line[..1], line[1..].trim());
        match (mark, habits.last_mut(), rest.split_once(" ⟶")) {
            (" ", Some(habit), Some((pattern, new))) => habit.rewrites.push((Pattern::parse(pattern), new.trim())),
            (" ", Some(habit), None) => habit.signs.push(Pattern::parse(rest)),
            (";", Some(habit), _) => habit.alternative = Some(rest),
            ("?", Some(habit), _) => habit.advice = rest,
            _ => habits.push(Habit { headline: Some(rest).filter(|text| !text.is_empty()), ..Habit::default() }),
        }
    }
    habits
}

impl Habit {
    /// The statement with every match replaced, and then with each match alone.
    pub fn rewrite(&self, text: &str, statement: &Statement, symbols: &[Symbol]) -> Vec<Rewritten> {
        let replaced = |text: &str, found: &Match, template| spliced(text, found.bytes.clone(), &found.fill(template));
        let mut all = Vec::new();
        for (pattern, template) in &self.rewrites {
            all.extend(pattern.matches(statement).filter_map(|found| {
                let alternative = self.alternative.map(|alternative| found.fill(alternative));
                Some(Rewritten {
                    alternative,
                    ..Rewritten::new(text, replaced(text, &found, template), self.headline)?
                })
            }));
        }
        let Some(mut everywhere) = all.iter().min_by_key(|one| one.bytes.start).filter(|_| all.len() > 1).cloned()
        else {
            return all;
        };
        everywhere.text = text.to_owned();
        for (pattern, template) in &self.rewrites {
            let before = everywhere.text.clone();
            let mut found: Vec<Match> = pattern.matches(&Statement::new(&before, symbols)).collect();
            found.dedup_by(|later, earlier| later.bytes.start < earlier.bytes.end);
            everywhere.text = found.iter().rev().fold(before.clone(), |text, found| replaced(&text, found, template));
        }
        all.insert(0, everywhere);
        all
    }

    /// Where the statement shows the habit at one of its faults, and the hint.
    pub fn advise(&self, statement: &Statement, trial: &Trial) -> Option<(Range<usize>, String)> {
        let found = self
            .signs
            .iter()
            .find_map(|pattern| pattern.matches(statement).find(|found| trial.is_at_fault(&found.bytes)))?;
        Some((found.bytes.clone(), found.fill(self.advice)))
    }
}
