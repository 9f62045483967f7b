//! What is under the cursor: its meaning, its declaration and its uses.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::{Value, json};

use super::analysis::Analysis;
use super::places::{self, Range};
use super::vocabulary::{self, Cursor, Setting};
use crate::language::bundled;
use crate::language::check::Symbol;
use crate::text::source::Span;

fn mentions(symbol: &Symbol) -> impl Iterator<Item = &Span> {
    std::iter::once(&symbol.span).chain(&symbol.uses)
}

fn touches(span: &Span, offset: usize) -> bool {
    (span.start..=span.end).contains(&offset)
}

fn symbol_at(analysis: &Analysis, offset: usize) -> Option<(&Symbol, &Span)> {
    analysis.spec.symbols.iter().find_map(|symbol| {
        Some((symbol, mentions(symbol).find(|span| analysis.is_own(span) && touches(span, offset))?))
    })
}

/// Markdown, in a fence longer than any that the text is likely to hold.
fn code_block(text: &str) -> String {
    const MOST_LINES: usize = 30;
    let rest = text.lines().nth(MOST_LINES).map(|_| "…");
    format!("`````puz\n{}\n`````", text.lines().take(MOST_LINES).chain(rest).join("\n"))
}

pub fn hover(analysis: &Analysis, offset: usize) -> Option<Value> {
    let of_symbol = symbol_at(analysis, offset).map(|(symbol, span)| {
        let origin = Some(&symbol.span).filter(|span| !analysis.is_own(span));
        let origin = origin.map_or(String::new(), |span| format!(", from `{}`", span.source.name));
        let declaration = code_block(symbol.declaration.text());
        (format!("{} `{}`{origin}\n\n{declaration}", symbol.kind.noun(), symbol.name), span.clone())
    });
    let of_bundled = || {
        let (name, span) = analysis.uses().find(|(_, span)| touches(span, offset))?;
        Some((code_block(&bundled::source(&name)?.text), span.clone()))
    };
    let of_keyword = || {
        let cursor = Some(Cursor::new(analysis.source(), offset)).filter(|cursor| cursor.setting == Setting::Code)?;
        let meaning = vocabulary::meaning(cursor.word.text())?;
        Some((format!("`{}`: {meaning}", cursor.word.text()), cursor.word))
    };
    let (text, span) = of_symbol.or_else(of_bundled).or_else(of_keyword)?;
    Some(json!({ "contents": { "kind": "markdown", "value": text }, "range": Range::of(&span) }))
}

/// A name from a bundled spec leads to its `use`, and a `use` of a file to that file.
pub fn definition(analysis: &Analysis, offset: usize) -> Option<Value> {
    if let Some((symbol, _)) = symbol_at(analysis, offset) {
        return analysis.location(&symbol.span).or_else(|| analysis.location(analysis.entry_of(&symbol.span.source)?));
    }
    let (name, _) = analysis.uses().find(|(name, span)| touches(span, offset) && bundled::source(name).is_none())?;
    let uri = places::uri_of(&analysis.source().path.as_ref()?.parent()?.join(name))?;
    Some(json!({ "uri": uri, "range": Range::of(&analysis.source().span(0..0)) }))
}

/// The declaration comes first.
pub fn references(analysis: &Analysis, offset: usize, wants_declaration: bool) -> Option<Value> {
    let (symbol, _) = symbol_at(analysis, offset)?;
    let spans = mentions(symbol).skip(usize::from(!wants_declaration));
    let distinct = spans.unique_by(|span| (Arc::as_ptr(&span.source), span.start));
    Some(distinct.filter_map(|span| analysis.location(span)).collect())
}
