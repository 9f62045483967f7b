//! What an editor asks of a spec, for the language server and the playground alike. It knows no protocol: a place is
//! a byte offset in the [`Source`]'s text.

mod completion;
mod cursor;
mod findings;
mod highlight;
mod navigation;
mod vocabulary;

use std::sync::Arc;

pub use findings::Finding;
pub use highlight::{Role, highlight};
pub use navigation::{Destination, Hover};

use crate::language::spec::{Level, Spec};
use crate::language::syntax::{self, tree::Body};
use crate::text::diagnostic::Diagnostic;
use crate::text::source::{Source, Span, Text};

/// What is known of one version of a spec, which may be half typed.
pub struct Analysis {
    pub spec: Spec,
    pub levels: Vec<Level>,
    /// Those of the spec and of its levels.
    pub diagnostics: Vec<Diagnostic>,
    /// The name after each `use` of this file.
    uses: Vec<Text>,
}

impl Analysis {
    pub fn new(spec: Spec) -> Analysis {
        let levels = spec.own_levels();
        let statements = syntax::parse(&spec.source, &mut Vec::new());
        let uses = statements.into_iter().filter_map(|statement| match statement.body {
            Body::Use(name, _) => Some(name),
            _ => None,
        });
        Analysis { diagnostics: spec.all_diagnostics(&levels), uses: uses.collect(), spec, levels }
    }

    pub fn source(&self) -> &Arc<Source> {
        &self.spec.source
    }

    /// Whether a place is in this file, and not in one that it uses.
    pub fn is_own(&self, span: &Span) -> bool {
        Arc::ptr_eq(&span.source, self.source())
    }

    /// The `use` that names a source or else, since it may come by way of another file, the first `use`.
    fn entry_of(&self, used: &Source) -> Option<&Span> {
        let names_it =
            |name: &&Text| used.name.trim_end_matches(".puz").ends_with(name.value().trim_end_matches(".puz"));
        self.uses.iter().find(names_it).or(self.uses.first()).map(|name| &name.span)
    }
}

/// The analysis of a text, and the offset at which `‸` stood in it.
#[cfg(test)]
fn analysed(marked: &str) -> (Analysis, usize) {
    let source = Source::new("test.puz", &marked.replace('‸', ""));
    (Analysis::new(Spec::load(&source, None)), marked.find('‸').unwrap_or(0))
}
