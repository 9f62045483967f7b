//! Text to a tree with spans. It never knows what names mean.

mod build;
mod keywords;
mod mistakes;
mod split;
mod strings;
pub mod tokens;
pub mod tree;

use std::sync::Arc;

pub use keywords::{DIRECTIONS, RESERVED, STATEMENTS, meaning};
use pest::Parser;

use crate::text::diagnostic::Diagnostic;
use crate::text::source::{Source, Span};
use tree::{Body, Expr, Statement};

#[derive(pest_derive::Parser)]
#[grammar = "grammar/puz.pest"]
struct Grammar;

/// Parses each statement alone; those that fail come back as [`Body::Broken`].
pub fn parse(source: &Arc<Source>, diagnostics: &mut Vec<Diagnostic>) -> Vec<Statement> {
    let spans = split::statements(source, diagnostics);
    let parsed = spans.into_iter().map(|span| {
        let body = statement(&span).unwrap_or_else(|mistake| {
            diagnostics.push(mistake);
            broken(&span)
        });
        Statement { span, body }
    });
    parsed.collect()
}

/// Where the statements of a text stand, whether they parse or not.
pub fn statement_spans(source: &Arc<Source>) -> Vec<Span> {
    split::statements(source, &mut Vec::new())
}

/// Parses a condition that stands alone, as on the command line.
pub fn parse_expression(source: &Arc<Source>) -> Result<Expr, Diagnostic> {
    let span = source.span(0..source.text.len());
    build::lone_expression(&span, recognise(&span, Rule::lone_expression)?)
}

/// The words and signs in a part of a spec.
pub fn size(span: &Span) -> usize {
    tokens::scan(span.text()).count()
}

pub fn statement(span: &Span) -> Result<Body, Diagnostic> {
    mistakes::check_keyword(span)?;
    build::statement(span, recognise(span, Rule::statement)?)
}

fn recognise(span: &Span, rule: Rule) -> Result<pest::iterators::Pair<'_, Rule>, Diagnostic> {
    tokens::check(span)?;
    let mut pairs = Grammar::parse(rule, span.text()).map_err(|error| mistakes::explain(span, &error))?;
    Ok(pairs.next().expect("a parse yields its top rule"))
}

fn broken(span: &Span) -> Body {
    let mut words = tokens::scan(span.text()).map(|token| strings::composed(token.text));
    Body::Broken { keyword: words.next().unwrap_or_default(), name: words.next() }
}
