//! The editing services, in the protocol's types.

use std::collections::HashMap;
use std::path::PathBuf;

use gen_lsp_types::{self as lsp, Position, Range, SemanticTokenTypes, TextEdit};
use itertools::Itertools;

use super::client::Abilities;
use super::workspace::{Checked, Workspace, identity};
use crate::app::editing::{self, Destination, Finding, Role};
use crate::text::diagnostic::Severity;
use crate::text::source::Span;

/// Answers about one file, in the forms that the editor understands.
pub struct Answers<'a> {
    pub workspace: &'a Workspace,
    pub abilities: Abilities,
    pub file: std::sync::Arc<Checked>,
}

impl Answers<'_> {
    pub fn diagnostics(&self) -> Vec<lsp::Diagnostic> {
        self.findings().iter().map(|finding| self.diagnostic(finding)).collect()
    }

    fn findings(&self) -> Vec<Finding> {
        self.file.analysis.findings(self.file.costs.iter().filter_map(|cost| cost.get()?.fault.as_ref()))
    }

    fn diagnostic(&self, finding: &Finding) -> lsp::Diagnostic {
        let (mut message, mut related) = (finding.message.clone(), Vec::new());
        for label in &finding.related {
            match self.workspace.location(&self.file, &label.span).filter(|_| self.abilities.related_information) {
                Some(location) => {
                    related.push(lsp::DiagnosticRelatedInformation { location, message: label.text.clone() })
                }
                None => message += &format!("\n{:?}: {}", label.span, label.text),
            }
        }
        lsp::Diagnostic {
            range: self.file.positions.range(&finding.span),
            severity: Some(match finding.code.severity() {
                Severity::Error => lsp::DiagnosticSeverity::Error,
                Severity::Warning => lsp::DiagnosticSeverity::Warning,
            }),
            code: Some(lsp::Code::String(finding.code.name().to_owned())),
            source: Some("puz".to_owned()),
            message: lsp::Message::String(message),
            related_information: (!related.is_empty()).then_some(related),
            ..Default::default()
        }
    }

    /// Those of the lines that a range has a part of.
    pub fn quick_fixes(&self, asked: Range, only: Option<&[lsp::CodeActionKind]>) -> Vec<lsp::CodeActionResponse> {
        use lsp::CodeActionKind::{Empty, QuickFix};
        if !self.abilities.code_actions || only.is_some_and(|only| !only.contains(&QuickFix) && !only.contains(&Empty))
        {
            return Vec::new();
        }
        let last_line =
            |range: Range| range.end.line - u32::from(range.end.line > range.start.line && range.end.character == 0);
        let action = |finding: &Finding| {
            let (fix, range) = (finding.fix.as_ref()?, self.file.positions.range(&finding.span));
            let edits = fix.edits.iter().map(|edit| self.edit(&edit.span, &edit.replacement));
            let changes = Some(HashMap::from([(self.file.uri.clone(), edits.collect())]));
            (range.start.line <= last_line(asked) && asked.start.line <= last_line(range)).then(|| lsp::CodeAction {
                title: fix.title.clone(),
                kind: Some(QuickFix),
                diagnostics: Some(vec![self.diagnostic(finding)]),
                is_preferred: self.abilities.preferred_actions.then_some(true),
                edit: Some(lsp::WorkspaceEdit { changes, ..Default::default() }),
                ..Default::default()
            })
        };
        self.findings().iter().filter_map(action).map(lsp::CodeActionResponse::CodeAction).collect()
    }

    fn edit(&self, span: &Span, text: &str) -> TextEdit {
        TextEdit { range: self.file.positions.range(span), new_text: text.to_owned() }
    }

    pub fn completion(&self, position: Position) -> lsp::CompletionResponse {
        let completion = self.file.analysis.complete(self.file.positions.offset(position));
        let items = completion.offers.iter().map(|offer| lsp::CompletionItem {
            label: offer.text.to_owned(),
            kind: Some(match offer.role {
                Role::Class => lsp::CompletionItemKind::Class,
                Role::Variable => lsp::CompletionItemKind::Variable,
                Role::Function => lsp::CompletionItemKind::Function,
                Role::Color => lsp::CompletionItemKind::Color,
                Role::String => lsp::CompletionItemKind::Module,
                _ => lsp::CompletionItemKind::Keyword,
            }),
            detail: offer.detail.map(str::to_owned),
            text_edit: Some(lsp::CompletionItemTextEdit::TextEdit(self.edit(&completion.typed, offer.text))),
            ..Default::default()
        });
        lsp::CompletionResponse::CompletionItemList(items.collect())
    }

    pub fn hover(&self, position: Position) -> Option<lsp::Hover> {
        let editing::Hover { span, summary, excerpt } =
            self.file.analysis.hover(self.file.positions.offset(position))?;
        let (kind, excerpt) = if self.abilities.markdown {
            (lsp::MarkupKind::Markdown, excerpt.as_deref().map(fenced))
        } else {
            (lsp::MarkupKind::PlainText, excerpt)
        };
        let value = std::iter::once(summary).chain(excerpt).join("\n\n");
        let contents = lsp::Contents::MarkupContent(lsp::MarkupContent { kind, value });
        Some(lsp::Hover { contents, range: Some(self.file.positions.range(&span)) })
    }

    pub fn definition(&self, position: Position) -> Option<lsp::DefinitionResponse> {
        let location = match self.file.analysis.definition(self.file.positions.offset(position))? {
            Destination::Place(span) => self.workspace.location(&self.file, &span)?,
            Destination::File(path) => lsp::Location { uri: self.workspace.uri_of(&path)?, range: Range::default() },
        };
        Some(lsp::DefinitionResponse::Definition(lsp::Definition::Location(location)))
    }

    /// In this file, those that it uses, and every open file that knows the same declaration. That comes first.
    pub fn references(&self, position: Position, context: lsp::ReferenceContext) -> Option<Vec<lsp::Location>> {
        let (sought, _) = self.file.analysis.symbol_at(self.file.positions.offset(position))?;
        let file_of = |span: &Span| span.source.path.as_deref().map_or(PathBuf::from(&span.source.name), identity);
        let mut locations = Vec::new();
        let open = self.workspace.documents().map(|document| self.workspace.check(document));
        for file in std::iter::once(self.file.clone()).chain(open) {
            let same = file.analysis.spec.symbols.iter().filter(|symbol| {
                symbol.span.start == sought.span.start && file_of(&symbol.span) == file_of(&sought.span)
            });
            let spans = same
                .flat_map(|symbol| context.include_declaration.then_some(&symbol.span).into_iter().chain(&symbol.uses));
            locations.extend(spans.filter_map(|span| self.workspace.location(&file, span)));
        }
        Some(locations.into_iter().unique().collect())
    }

    pub fn semantic_tokens(&self) -> lsp::SemanticTokens {
        let text = &self.file.analysis.source().text;
        let (mut data, mut last) = (Vec::new(), Position::default());
        for (range, role) in editing::highlight(text) {
            let token_type = TOKEN_TYPES.iter().position(|(own, _)| *own == role).unwrap_or_default() as u32;
            // A token may not have several lines.
            let mut offset = range.start;
            for line in text[range].split('\n') {
                let [start, end] = [offset, offset + line.len()].map(|offset| self.file.positions.position(offset));
                offset += line.len() + 1;
                if line.is_empty() {
                    continue;
                }
                data.push(lsp::SemanticToken {
                    delta_line: start.line - last.line,
                    delta_start: start.character - if start.line == last.line { last.character } else { 0 },
                    length: end.character - start.character,
                    token_type,
                    token_modifiers_bitset: 0,
                });
                last = start;
            }
        }
        lsp::SemanticTokens { result_id: None, data }
    }
}

/// In a fence longer than any backticks in the text.
fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    format!("{0}puz\n{text}\n{0}", "`".repeat(3.max(longest + 1)))
}

const TOKEN_TYPES: [(Role, SemanticTokenTypes); 10] = [
    (Role::Keyword, SemanticTokenTypes::Keyword),
    (Role::Direction, SemanticTokenTypes::EnumMember),
    (Role::Class, SemanticTokenTypes::Type),
    (Role::Variable, SemanticTokenTypes::Variable),
    (Role::Function, SemanticTokenTypes::Function),
    (Role::Color, SemanticTokenTypes::Property),
    (Role::Number, SemanticTokenTypes::Number),
    (Role::String, SemanticTokenTypes::String),
    (Role::Operator, SemanticTokenTypes::Operator),
    (Role::Comment, SemanticTokenTypes::Comment),
];

pub fn capabilities() -> lsp::ServerCapabilities {
    let sync = lsp::TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(lsp::TextDocumentSyncKind::Full),
        save: Some(true.into()),
        ..Default::default()
    };
    let legend = lsp::SemanticTokensLegend {
        token_types: TOKEN_TYPES.map(|(_, name)| name.into()).into(),
        token_modifiers: Vec::new(),
    };
    let tokens = lsp::SemanticTokensOptions { legend, full: Some(true.into()), ..Default::default() };
    lsp::ServerCapabilities {
        position_encoding: Some(lsp::PositionEncodingKind::UTF16),
        text_document_sync: Some(sync.into()),
        hover_provider: Some(true.into()),
        definition_provider: Some(true.into()),
        references_provider: Some(true.into()),
        completion_provider: Some(lsp::CompletionOptions {
            trigger_characters: Some(vec!["\"".to_owned()]),
            ..Default::default()
        }),
        code_action_provider: Some(true.into()),
        inlay_hint_provider: Some(true.into()),
        semantic_tokens_provider: Some(tokens.into()),
        ..Default::default()
    }
}
