//! Looks for the text that a statement was meant to be.

use std::collections::{HashSet, VecDeque};

use itertools::Itertools;

use super::habits::HABITS;
use super::pattern::Statement;
use super::rewritten::{Rewritten, report};
use super::trial::{Trial, Trials, Verdict};
use super::{puzzlescript, repairs};
use crate::language::check::Symbol;
use crate::language::syntax::tokens;
use crate::text::diagnostic::{Code, Diagnostic, edited};
use crate::text::sorting::Arranged;
use crate::text::source::Span;

/// Habits in one statement.
const MOST_HABITS: usize = 4;
/// Texts that are rewritten further, for one statement.
const MOST_STAGES: usize = 8;

pub struct Hint {
    pub report: Diagnostic,
    /// What is still wrong with the spec after the fix, if there is one.
    pub remaining: Option<Vec<Diagnostic>>,
}

/// A text of the statement, some habits away from what was written.
struct Stage {
    text: String,
    trial: Trial,
    habits: usize,
    first: Option<Rewritten>,
}

pub struct Search<'a> {
    pub trials: Trials<'a>,
    pub symbols: &'a [Symbol],
}

impl Search<'_> {
    pub fn hint(&mut self, statement: &Span, errors: &[&Diagnostic]) -> Option<Hint> {
        let first = *errors.first().filter(|first| !matches!(first.code, Code::Limit | Code::BadLink))?;
        let written = self.trials.as_written(statement, errors);
        if let Some(fixed) = written.fixed.as_ref().filter(|_| errors.iter().all(|mistake| !mistake.fix.is_empty()))
            && self.trials.judge(statement, fixed)?.verdict <= Verdict::Doubtful
        {
            // `a = 1 && b = 2` is one habit; two misspelt names are two mistakes.
            let is_one = errors.len() > 1
                && errors.iter().all(|mistake| matches!(mistake.code, Code::Syntax | Code::TypeMismatch));
            return is_one.then(|| Hint { report: report(statement, first, None, fixed), remaining: None });
        }
        if let Some((report, trial)) = self.division(statement, first.code) {
            return Some(Hint { report, remaining: Some(trial.remaining) });
        }
        let (verdict, as_written) = (written.verdict, written.clone());
        let mut half_way = None;
        self.by_habits(statement, first, written, &mut half_way)
            .or_else(|| self.advice(statement, first, &as_written))
            .or_else(|| self.by_repair(statement, first, verdict))
            .or(half_way)
            .or_else(|| {
                // The same advice twice is one mistake, made on both sides of a rule.
                let is_one =
                    errors.len() > 1 && first.fix.is_empty() && errors.iter().all(|mistake| mistake.help == first.help);
                is_one.then(|| Hint { report: first.clone(), remaining: None })
            })
    }

    /// `set fuel = fuel // 2`, which runs.
    pub fn lost_divisor(&mut self, statement: &Span) -> Option<Diagnostic> {
        let comment = statement.source.text[statement.end..].trim_start_matches(' ').strip_prefix("//")?;
        let is_sum = comment.trim_start_matches(' ').starts_with(|c: char| c.is_ascii_digit())
            && statement.text().ends_with(|c: char| c == ')' || c.is_lowercase());
        if is_sum { self.division(statement, Code::Misread).map(|(report, _)| report) } else { None }
    }

    /// `fuel // 2 == 1`, of which the parser has seen only `fuel`.
    fn division(&mut self, statement: &Span, code: Code) -> Option<(Diagnostic, Trial)> {
        let source = &statement.source;
        let line = source.span(statement.end..source.line_range(source.line_of(statement.end)).end);
        let (_, divisor) = line.text().split_once("//")?;
        let sign = source.span(line.end - divisor.len() - 2..line.end - divisor.len());
        let whole = statement.to(&line);
        let report = Diagnostic::new(code, "`//` starts a comment, and does not divide")
            .at(&sign, "the rest of the line is not read")
            .help("write `/`, which rounds down")
            .fix(&sign, "/");
        let trial = self.trials.judge(&whole, &edited(&whole, &report.fix))?;
        (trial.verdict == Verdict::Sound).then_some((report, trial))
    }

    /// Breadth first, so that the fewest habits explain the mistake. A text is rewritten further only if it is no
    /// worse. `half_way` gets a text that mends the very place where parsing stopped, and leaves one other error.
    fn by_habits(
        &mut self,
        statement: &Span,
        error: &Diagnostic,
        trial: Trial,
        half_way: &mut Option<Hint>,
    ) -> Option<Hint> {
        let text = statement.text().to_owned();
        let mut seen = HashSet::from([text.clone()]);
        let mut stages = VecDeque::from([Stage { text, trial, habits: 0, first: None }]);
        let mut doubtful = None;
        for _ in 0..MOST_STAGES {
            let Some(stage) = stages.pop_front().filter(|_| doubtful.is_none()) else { break };
            let written = Statement::new(&stage.text, self.symbols);
            let own_fix = stage.trial.fixed.clone().and_then(|fixed| Rewritten::new(&stage.text, fixed, None));
            let habitual = HABITS.iter().flat_map(|habit| habit.rewrite(&stage.text, &written, self.symbols));
            let habitual = habitual.filter(|new| stage.trial.is_at_fault(&new.bytes));
            let spellings = repairs::spellings(&stage.text, self.symbols).collect_vec();
            let texts = own_fix
                .into_iter()
                .chain(spellings.clone())
                .chain(puzzlescript::translations(&stage.text, self.symbols))
                .chain(habitual);
            let mut next = Vec::new();
            for new in texts.filter(|new| seen.insert(new.text.clone())) {
                let Some(trial) = self.trials.judge(statement, &new.text) else { return doubtful };
                let first = stage.first.as_ref().unwrap_or(&new);
                let hint = |remaining| Hint {
                    report: report(statement, error, Some(first), &new.text),
                    remaining: Some(remaining),
                };
                if let (0, Verdict::Unparsed { bytes_left }, Verdict::Wrong { errors: 1 }) =
                    (stage.habits, stage.trial.verdict, trial.verdict)
                    && new.bytes.contains(&(stage.text.len() - bytes_left))
                    && trial.remaining.iter().any(|mistake| mistake.is_error() && mistake.code != Code::UnknownName)
                {
                    half_way.get_or_insert_with(|| Hint { remaining: None, ..hint(Vec::new()) });
                }
                match trial.verdict {
                    Verdict::Sound => return Some(hint(trial.remaining)),
                    Verdict::Doubtful => _ = doubtful.get_or_insert_with(|| hint(trial.remaining)),
                    verdict @ Verdict::Unparsed { .. }
                        if verdict == stage.trial.verdict && spellings.iter().all(|one| one.text != new.text) => {}
                    verdict if verdict > stage.trial.verdict || stage.habits + 1 == MOST_HABITS => {}
                    _ => {
                        next.push(Stage { first: Some(first.clone()), text: new.text, trial, habits: stage.habits + 1 })
                    }
                }
            }
            stages.extend(next.into_iter().arranged_by_key(|stage| stage.trial.verdict).take(3));
        }
        doubtful
    }

    fn advice(&self, statement: &Span, error: &Diagnostic, trial: &Trial) -> Option<Hint> {
        // The checker knows the field, and advice that was never tried does not.
        if error.code == Code::BadField {
            return None;
        }
        let written = Statement::new(statement.text(), self.symbols);
        let (habit, (bytes, advice)) = HABITS.iter().find_map(|habit| Some((habit, habit.advise(&written, trial)?)))?;
        let place = statement.source.span(statement.start + bytes.start..statement.start + bytes.end);
        let place = error.span().filter(|narrower| place.contains(narrower)).cloned().unwrap_or(place);
        let report =
            habit.headline.map_or(error.clone(), |headline| Diagnostic::new(error.code, headline).at(&place, "here"));
        Some(Hint { report: report.help(advice), remaining: None })
    }

    /// A repair knows nothing of what was meant, so it is offered only if no other checks.
    fn by_repair(&mut self, statement: &Span, error: &Diagnostic, verdict: Verdict) -> Option<Hint> {
        let Verdict::Unparsed { bytes_left } = verdict else { return None };
        let text = statement.text();
        let words = |text: &String| tokens::scan(text).map(|token| token.text).join(" ");
        let mut found = None;
        for rivals in repairs::near(text, text.len() - bytes_left) {
            for new in rivals.into_iter().unique_by(words) {
                let trial = self.trials.judge(statement, &new)?;
                if trial.verdict <= Verdict::Doubtful && found.replace((new, trial)).is_some() {
                    return None;
                }
            }
            if found.is_some() {
                break;
            }
        }
        let (new, trial) = found?;
        let repair = Rewritten::new(text, new, Some(&error.message))?;
        Some(Hint { report: report(statement, error, Some(&repair), &repair.text), remaining: Some(trial.remaining) })
    }
}
