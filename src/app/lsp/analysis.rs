//! What is known of one version of an open file.

use std::sync::{Arc, OnceLock};

use serde_json::{Value, json};

use super::costs::Cost;
use super::places::{self, Range};
use crate::language::spec::{Level, Spec};
use crate::language::syntax::tree::{Body, Statement};
use crate::text::diagnostic::Diagnostic;
use crate::text::source::{Source, Span};

pub struct Analysis {
    pub uri: String,
    pub spec: Spec,
    /// Those of this file alone, broken ones included.
    pub statements: Vec<Statement>,
    pub levels: Vec<Level>,
    /// One for each level, filled in by the searcher.
    pub costs: Vec<OnceLock<Cost>>,
    checked: Vec<Diagnostic>,
}

impl Analysis {
    pub fn new(uri: &str, text: &str) -> Analysis {
        let path = places::path_of(uri);
        let name = path.as_ref().map_or(uri.to_owned(), |path| path.display().to_string());
        let source = Source::at(name, text, path);
        let spec = Spec::load(&source, None);
        let levels = spec.own_levels();
        Analysis {
            uri: uri.to_owned(),
            statements: crate::language::syntax::parse(&source, &mut Vec::new()),
            costs: levels.iter().map(|_| OnceLock::new()).collect(),
            checked: spec.all_diagnostics(&levels),
            spec,
            levels,
        }
    }

    pub fn source(&self) -> &Arc<Source> {
        &self.spec.source
    }

    /// The checker's, and then the errors that searches have run into.
    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        let faults = self.costs.iter().filter_map(|cost| cost.get()?.fault.as_ref());
        self.checked.iter().chain(faults)
    }

    pub fn is_own(&self, span: &Span) -> bool {
        Arc::ptr_eq(&span.source, self.source())
    }

    /// `None` for a place in a bundled spec, which no editor can open.
    pub fn location(&self, span: &Span) -> Option<Value> {
        let uri = if self.is_own(span) { self.uri.clone() } else { places::uri_of(span.source.path.as_ref()?)? };
        Some(json!({ "uri": uri, "range": Range::of(span) }))
    }

    /// Each `use`, as its text and where that stands.
    pub fn uses(&self) -> impl Iterator<Item = (String, &Span)> {
        self.statements.iter().filter_map(|statement| match &statement.body {
            Body::Use(name) => Some((name.value(), &name.span)),
            _ => None,
        })
    }

    /// The `use` that names a source or else, since it may come by way of another file, the first `use`.
    pub fn entry_of(&self, used: &Source) -> Option<&Span> {
        let names_it = |name: &str| used.name.trim_end_matches(".puz").ends_with(name.trim_end_matches(".puz"));
        self.uses().find(|(name, _)| names_it(name)).or_else(|| self.uses().next()).map(|(_, span)| span)
    }
}
