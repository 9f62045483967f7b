//! `level` statements in a level file, as `explore` prints them.

use std::ops::Range;
use std::sync::Arc;

use super::{Draft, Sketch};
use crate::language::syntax::{self, tree::Body};
use crate::puzzle::{Puzzle, Start};
use crate::text::diagnostic::{Code, Diagnostic, quote};
use crate::text::source::{Line, Source, Span};

fn is_clause(text: &str) -> bool {
    ["\"", "target \"", "with ", "links ", "expect "].iter().any(|start| text.trim_start().starts_with(start))
}

/// Whether a line ends in the middle of a list.
fn goes_on(text: &str) -> bool {
    text.trim_end().ends_with(',')
}

/// Whether a line begins one. `level: 3` and `level "one"` are titles.
pub fn begins(text: &str, next: &str) -> bool {
    let Some(rest) = text.trim().strip_prefix("level").map(str::trim_start) else { return false };
    let is_named = rest.starts_with('"');
    let after_colon = if is_named { rest.split_once("\":").map(|parts| parts.1) } else { rest.strip_prefix(':') };
    match after_colon {
        Some("") => is_clause(next),
        Some(clauses) => is_clause(clauses),
        None => is_named && rest.matches('"').count() > 2,
    }
}

/// Each statement, with its lines.
pub fn find(puzzle: &Puzzle, source: &Arc<Source>, lines: &[Line]) -> Vec<(Range<usize>, Draft)> {
    let text = |at: usize| lines.get(at).map_or("", |line| line.text);
    let (mut found, mut start) = (Vec::new(), 0);
    while start < lines.len() {
        let mut end = start + 1;
        if begins(text(start), text(end)) {
            let mut block_quotes = text(start).matches("\"\"\"").count();
            while end < lines.len()
                && !begins(text(end), text(end + 1))
                && (block_quotes % 2 == 1 || is_clause(text(end)) || goes_on(text(end - 1)))
            {
                block_quotes += text(end).matches("\"\"\"").count();
                end += 1;
            }
            let span = source.span(lines[start].trim().start..lines[end - 1].range().end);
            let head = source.span(lines[start].trim().range());
            found.push((start..end, read(puzzle, &span).unwrap_or_else(|mistake| Draft::spoilt(head, mistake))));
        }
        start = end;
    }
    found
}

fn read(puzzle: &Puzzle, span: &Span) -> Result<Draft, Diagnostic> {
    let Body::Level(level) = syntax::statement(span)? else { unreachable!("the statement begins with `level`") };
    if let [first, second, ..] = &level.targets[..] {
        let mistake = Diagnostic::new(Code::Duplicate, "this level has two targets");
        return Err(mistake.at(&second.span, "again here").at(&first.span, "first here").help("keep one"));
    }
    let mut starts = Vec::new();
    for (name, value) in &level.starts {
        let names = || puzzle.counters.iter().map(|counter| counter.name.as_str());
        let counter = names().position(|known| known == name.text).ok_or_else(|| {
            Diagnostic::new(Code::UnknownName, format!("there is no counter called {}", quote(&name.text)))
                .at(&name.span, "not declared")
                .help("remove it, or declare it in the spec")
                .suggest(&name.text, names())
        })?;
        starts.push(Start { counter, value: value.value, span: value.span.clone() });
    }
    level.expectations.iter().try_for_each(|(expectation, span)| puzzle.check_expectation(expectation, span))?;
    Ok(Draft {
        name: level.name.map(|name| name.value()),
        board: level.drawing.map(Sketch::from),
        target: level.targets.into_iter().next().map(Sketch::from),
        starts,
        links: level.links,
        expectations: level.expectations,
        ..Draft::at(level.keyword)
    })
}
