//! Hints that are known to mend their mistake.
//!
//! A statement with errors is rewritten, and the spec is checked again with each new text: first by the habits of
//! `habits.txt`, then by small repairs that know no habit. A text that checks becomes the hint and the fix of one
//! report, which stands for all of the statement's errors and for their echoes elsewhere.

mod habits;
mod pattern;
mod puzzlescript;
mod repairs;
mod rewritten;
mod search;
#[cfg(test)]
mod tests;
mod trial;

use std::sync::Arc;

use foldhash::HashSet;
use itertools::Itertools;

use super::check::{self, Checked, Symbol};
use super::syntax::{self, tokens};
use crate::host::Files;
use crate::text::diagnostic::{Code, Diagnostic, Edit};
use crate::text::sorting::Arranged;
use crate::text::source::{Source, Span};
use search::{Hint, Search};
use trial::Trials;

/// A longer statement is left with the checker's own reports.
const MOST_TOKENS: usize = 150;
/// Statements of one spec that get a search.
const MOST_STATEMENTS: usize = 20;

/// Checks a spec, and gives its errors the best hints that can be found.
pub fn check(main: &Arc<Source>, goal: Option<&Arc<Source>>, files: &dyn Files) -> Checked {
    let mut checked = check::check(main, goal, files);
    let Checked { diagnostics, symbols, .. } = &mut checked;
    diagnostics.iter_mut().take(MOST_STATEMENTS).for_each(|mistake| respell_everywhere(mistake, symbols));
    let mut search = Search { trials: Trials::new(main, goal, files), symbols };
    let mut reports = Vec::new();
    for statement in statements_with_errors(diagnostics) {
        let own: Vec<&Diagnostic> = errors_in(diagnostics, &statement).collect();
        let Some(Hint { report, remaining }) = search.hint(&statement, &own) else { continue };
        let messages: Option<HashSet<&str>> =
            remaining.as_ref().map(|all| all.iter().map(|other| &*other.message).collect());
        let is_echo = |mistake: &Diagnostic| messages.as_ref().is_some_and(|left| !left.contains(&*mistake.message));
        diagnostics.retain(|mistake| !(lies_in(mistake, &statement) || mistake.is_error() && is_echo(mistake)));
        reports.push(report);
    }
    if reports.is_empty() && main.text.len() < trial::MOST_BYTES && main.text.contains("//") {
        for statement in syntax::statement_spans(main) {
            let Some(report) = search.lost_divisor(&statement) else { continue };
            diagnostics.retain(|mistake| !lies_in(mistake, &statement));
            reports.push(report);
        }
    }
    diagnostics.extend(reports);
    checked
}

fn lies_in(mistake: &Diagnostic, statement: &Span) -> bool {
    let is_inside = |span: &Span| (statement.start..=statement.end).contains(&span.start);
    mistake.span().is_some_and(|span| Arc::ptr_eq(&span.source, &statement.source) && is_inside(span))
}

fn errors_in<'a>(diagnostics: &'a [Diagnostic], statement: &Span) -> impl Iterator<Item = &'a Diagnostic> {
    let errors = diagnostics.iter().filter(|mistake| mistake.is_error() && lies_in(mistake, statement));
    errors.arranged_by_key(|mistake| mistake.span().map(|span| span.start))
}

fn statements_with_errors(diagnostics: &[Diagnostic]) -> Vec<Span> {
    let errors = &diagnostics[..diagnostics.len().min(10 * MOST_STATEMENTS)];
    let sources =
        errors.iter().filter(|mistake| mistake.is_error()).filter_map(|mistake| Some(&mistake.span()?.source));
    let sources =
        sources.unique_by(|source| Arc::as_ptr(source)).filter(|source| source.text.len() < trial::MOST_BYTES);
    let is_short = |statement: &Span| tokens::scan(statement.text()).nth(MOST_TOKENS).is_none();
    let wrong =
        sources.flat_map(syntax::statement_spans).filter(|statement| errors_in(errors, statement).next().is_some());
    wrong.filter(is_short).take(MOST_STATEMENTS).collect()
}

/// A wrong name is reported once, so its fix has to reach the other places where it stands.
fn respell_everywhere(mistake: &mut Diagnostic, symbols: &[Symbol]) {
    let [Edit { span, replacement }] = &mistake.fix.clone()[..] else { return };
    let others: Vec<Span> = match mistake.code {
        Code::VariableCase => {
            symbols.iter().filter(|symbol| symbol.span == *span).flat_map(|symbol| symbol.uses.clone()).collect()
        }
        Code::UnknownName | Code::BadName
            if span.source.text.len() < trial::MOST_BYTES
                && [span.text(), replacement].iter().all(|word| word.chars().all(tokens::is_word_part)) =>
        {
            let namesakes = symbols.iter().filter(|symbol| symbol.name == span.text() && symbol.span != *span);
            let declared: Vec<&Span> = namesakes.flat_map(|symbol| symbol.uses.iter().chain([&symbol.span])).collect();
            let whole = span.source.span(0..span.source.text.len());
            let same =
                tokens::scan(whole.text()).filter(|token| token.text == span.text()).map(|token| token.span(&whole));
            same.filter(|other| other != span && !declared.contains(&other)).collect()
        }
        _ => return,
    };
    mistake.fix.extend(others.into_iter().map(|span| Edit { span, replacement: replacement.clone() }));
}
