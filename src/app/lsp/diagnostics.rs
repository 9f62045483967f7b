//! Diagnostics and their quick fixes, as the protocol has them.

use itertools::Itertools;
use serde_json::{Value, json};

use super::analysis::Analysis;
use super::places::Range;
use crate::text::diagnostic::{Diagnostic, quote};

/// Editors slow down with more, and nobody reads them.
const MOST_SHOWN: usize = 500;

pub fn all(analysis: &Analysis) -> Vec<Value> {
    let errors_first = analysis.diagnostics().sorted_by_key(|diagnostic| !diagnostic.is_error());
    errors_first.take(MOST_SHOWN).map(|diagnostic| convert(analysis, diagnostic)).collect()
}

pub fn quick_fixes(analysis: &Analysis, asked: Range) -> Value {
    let action = |diagnostic: &Diagnostic| {
        let fix = diagnostic.fix.as_ref().filter(|fix| analysis.is_own(&fix.span))?;
        let (old, new) = (fix.span.text(), fix.replacement.as_str());
        let title = match (old, new.trim()) {
            ("", "") => "Indent the line".to_owned(),
            ("", new) => format!("Insert {}", quote(new)),
            (old, "") => format!("Remove {}", quote(old)),
            (old, new) => format!("Replace {} with {}", quote(old), quote(new)),
        };
        Some(json!({
            "title": title,
            "kind": "quickfix",
            "isPreferred": true,
            "diagnostics": [convert(analysis, diagnostic)],
            "edit": { "changes": { &analysis.uri: [{ "range": Range::of(&fix.span), "newText": new }] } },
        }))
    };
    let near = analysis.diagnostics().filter(|diagnostic| range(analysis, diagnostic).shares_a_line_with(asked));
    near.filter_map(action).collect()
}

/// A mistake in a used file is shown where this file takes part in it, or else at the `use`.
fn range(analysis: &Analysis, diagnostic: &Diagnostic) -> Range {
    let own = diagnostic.labels.iter().map(|label| &label.span).find(|span| analysis.is_own(span));
    let span = own.or_else(|| analysis.entry_of(&diagnostic.span()?.source));
    Range::of(span.unwrap_or(&analysis.source().span(0..0)))
}

fn convert(analysis: &Analysis, diagnostic: &Diagnostic) -> Value {
    let mut lines = vec![diagnostic.message.clone()];
    let mut related = Vec::new();
    for (nth, label) in diagnostic.labels.iter().enumerate() {
        match analysis.location(&label.span) {
            _ if nth == 0 && analysis.is_own(&label.span) => lines.push(label.text.clone()),
            Some(location) => related.push(json!({ "location": location, "message": label.text })),
            None => lines.push(format!("{:?}: {}", label.span, label.text)),
        }
    }
    if let Some(span) = diagnostic.span().filter(|span| !analysis.is_own(span)) {
        lines[0] += &format!(" (at {span:?})");
    }
    lines.extend(diagnostic.notes.iter().map(|note| format!("note: {note}")));
    lines.extend(diagnostic.help.iter().map(|help| format!("help: {help}")));
    json!({
        "range": range(analysis, diagnostic),
        "severity": if diagnostic.is_error() { 1 } else { 2 },
        "code": diagnostic.code.name(),
        "source": "puz",
        "message": lines.iter().filter(|line| !line.is_empty()).join("\n"),
        "relatedInformation": related,
    })
}
