//! How a level compares with its `expect`s, in words and as an edit.

use itertools::Itertools;

use super::{answers, json, wrapped};
use crate::language::spec::Level;
use crate::puzzle::Expectation;
use crate::study::expectations::Comparison;
use crate::text::diagnostic::{Code, Diagnostic, Edit, grouped};

/// How many moves of a solution a report lists.
const LISTED: usize = 60;

/// As it is written after `expect`.
pub fn written(expectation: &Expectation) -> String {
    match expectation {
        Expectation::Cost(cost) => cost.to_string(),
        Expectation::Unsolvable => "unsolvable".to_owned(),
        Expectation::States(states) => format!("states {states}"),
        Expectation::Solutions(solutions) => format!("solutions {solutions}"),
        Expectation::Score(score) => format!("score {score}"),
        Expectation::Needs(name) => format!("needs {name}"),
        Expectation::Without(name) => format!("without {name}"),
    }
}

fn in_words(expectation: &Expectation) -> String {
    if let Expectation::Cost(cost) = expectation { format!("cost {cost}") } else { written(expectation) }
}

impl Comparison<'_> {
    pub fn text(&self) -> String {
        let expected = in_words(self.expected);
        match &self.found {
            Ok(_) if self.is_met() => expected,
            Ok(found) => format!("expected {expected}, found {}", in_words(&found.expectation)),
            Err(stop) => format!("expected {expected}, but {}", answers::stop_reason(*stop)),
        }
    }

    pub fn json(&self) -> json::Expectation {
        let (line, column) = self.span.position();
        json::Expectation {
            expected: written(self.expected),
            found: self.found.as_ref().ok().map(|found| written(&found.expectation)),
            line,
            column,
            limit: self.found.as_ref().err().copied().map(answers::stop_name),
            moves: self.surprise().and_then(|found| found.witness.clone()),
        }
    }

    /// The report on an `expect` that does not hold.
    pub fn difference(&self, level: &Level) -> Option<Diagnostic> {
        let found = self.surprise()?;
        let (label, heading) = match &found.expectation {
            Expectation::Without(name) => (format!("it can be solved without `{name}`"), "the way round"),
            Expectation::Needs(name) => (format!("it cannot be solved without `{name}`"), "a solution with it"),
            other => (format!("found {}", in_words(other)), "the solution that was found"),
        };
        let mut mistake =
            Diagnostic::new(Code::Expectation, format!("{} is not as expected", level.title())).at(self.span, label);

        if let Some(moves) = found.witness.as_ref().filter(|moves| !moves.is_empty()) {
            let mut listed = moves.iter().take(LISTED).join("; ");
            if moves.len() > LISTED {
                listed += &format!("; and {} more", grouped(moves.len() - LISTED));
            }
            mistake = mistake.note(format!("{heading}:\n{}", wrapped(&listed, "")));
        }
        let right = written(&found.expectation);
        Some(mistake.help(match self.update() {
            Some(_) => {
                format!("if the level and the rules are right, write `expect {right}`, as `puz test --update` does")
            }
            None => format!("change the level; or, if it and the rules are right, write `expect {right}`"),
        }))
    }

    /// The edit to the figure that makes it hold. What a level is about, `needs` or `without`, is its author's to change.
    pub fn update(&self) -> Option<Edit> {
        let figure = match (self.expected, &self.surprise()?.expectation) {
            (Expectation::Needs(_) | Expectation::Without(_), _) | (Expectation::Score(_), Expectation::Unsolvable) => {
                return None;
            }
            (_, found) => written(found).rsplit(' ').next()?.to_owned(),
        };

        let before = match self.expected {
            Expectation::Unsolvable => self.span.text().strip_suffix("unsolvable")?,
            _ => self.span.text().trim_end_matches(|c: char| c.is_ascii_digit()),
        };
        let before = match self.expected {
            Expectation::Score(_) => before.trim_end().strip_suffix('-').unwrap_or(before),
            _ => before,
        };
        // As in `expect score-3`.
        let replacement = if before.ends_with(char::is_whitespace) { figure } else { format!(" {figure}") };
        Some(Edit { span: self.span.source.span(self.span.start + before.len()..self.span.end), replacement })
    }
}
