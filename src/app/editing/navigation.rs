//! What is under the cursor: its meaning and its declaration.

use std::path::PathBuf;

use itertools::Itertools;

use super::cursor::{Cursor, Setting};
use super::{Analysis, vocabulary};
use crate::language::bundled;
use crate::language::check::{Symbol, imports};
use crate::render::explanation;
use crate::text::diagnostic::Code;
use crate::text::source::{Span, Text};

pub struct Hover {
    pub span: Span,
    /// A sentence, with the language's words in backticks.
    pub summary: String,
    /// Lines of a spec to show below it.
    pub excerpt: Option<String>,
}

pub enum Destination {
    /// In this file, or in one on disk.
    Place(Span),
    File(PathBuf),
}

fn touches(span: &Span, offset: usize) -> bool {
    (span.start..=span.end).contains(&offset)
}

fn excerpt(text: &str) -> Option<String> {
    const MOST_LINES: usize = 30;
    let rest = text.lines().nth(MOST_LINES).map(|_| "…");
    Some(text.lines().take(MOST_LINES).chain(rest).join("\n"))
}

impl Analysis {
    /// The name at an offset, and its mention there.
    pub fn symbol_at(&self, offset: usize) -> Option<(&Symbol, &Span)> {
        self.spec.symbols.iter().find_map(|symbol| {
            let mut mentions = std::iter::once(&symbol.span).chain(&symbol.uses);
            Some((symbol, mentions.find(|span| self.is_own(span) && touches(span, offset))?))
        })
    }

    fn use_at(&self, offset: usize) -> Option<&Text> {
        self.uses.iter().find(|name| touches(&name.span, offset))
    }

    pub fn hover(&self, offset: usize) -> Option<Hover> {
        if let Some((symbol, span)) = self.symbol_at(offset) {
            let mut summary = format!("{} `{}`", symbol.kind.noun(), symbol.name);
            if !self.is_own(&symbol.span) {
                summary += &format!(", from `{}`", symbol.span.source.name);
            }
            return Some(Hover { span: span.clone(), summary, excerpt: excerpt(symbol.declaration.text()) });
        }
        if let Some(name) = self.use_at(offset) {
            let excerpt = excerpt(&bundled::source(&name.value())?.text);
            return Some(Hover { span: name.span.clone(), summary: "A bundled spec.".to_owned(), excerpt });
        }
        let Cursor { setting: Setting::Code, word, before } = Cursor::new(self.source(), offset) else { return None };
        let is_allowed = before.first().is_some_and(|keyword| keyword.text == "allow");
        let summary = match Code::ALL.iter().find(|code| is_allowed && code.name() == word.text()) {
            Some(&code) => explanation::summary(code),
            None => vocabulary::meaning(word.text())?.to_owned(),
        };
        let summary = format!("`{}`: {summary}", word.text());
        Some(Hover { span: word, summary, excerpt: None })
    }

    /// A name from a bundled spec leads to its `use`, and a `use` of a file to that file.
    pub fn definition(&self, offset: usize) -> Option<Destination> {
        if let Some((Symbol { span, .. }, _)) = self.symbol_at(offset) {
            let is_bundled = !self.is_own(span) && span.source.path.is_none();
            return Some(Destination::Place(if is_bundled { self.entry_of(&span.source)? } else { span }.clone()));
        }
        let name = self.use_at(offset)?.value();
        imports::names_a_file(&name).then(|| Destination::File(imports::beside(self.source().path.as_deref(), &name)))
    }
}

#[cfg(test)]
mod tests {
    use super::Destination;
    use crate::app::editing::analysed;

    const SPEC: &str = "piece Frog \"F\"\ntable worth: \"F\" -> 1\nlet twice(n) = n + n\nstep rest: once [Frog] -> [.]\n\
                        allow no-change\nstart rest\njoined [x:Frog x]\n\
                        move hop: slide f:Frog to q if facing is up then rest cost twice(worth(f)) * twice(length(q))";

    #[test]
    fn every_kind_of_name_has_its_hover_its_definition_and_its_references() {
        for (mention, hover, declaration, references) in [
            ("worth(f)", "table `worth`", "worth:", 1),
            ("twice(l", "definition `twice`", "twice(n)", 2),
            ("n + n", "parameter `n`", "n) =", 2),
            ("rest cost", "step `rest`", "rest:", 2),
            ("q))", "variable `q`", "q if", 1),
            ("x]", "variable `x`", "x:Frog", 1),
        ] {
            let (analysis, offset) = (analysed(SPEC).0, SPEC.find(mention).unwrap());
            let Some(Destination::Place(place)) = analysis.definition(offset) else { panic!("{mention}") };
            assert_eq!(analysis.hover(offset).unwrap().summary, hover);
            assert_eq!(
                (Some(place.start), analysis.symbol_at(offset).unwrap().0.uses.len()),
                (SPEC.find(declaration), references)
            );
        }
    }

    #[test]
    fn words_and_codes_are_explained() {
        for (word, said) in [("facing", "direction"), ("to q", "ends"), ("joined", "body"), ("change", "right side")] {
            let summary = analysed(SPEC).0.hover(SPEC.find(word).unwrap()).unwrap().summary;
            assert!(summary.contains(said), "{summary}");
        }
    }
}
