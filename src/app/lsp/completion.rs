//! The words and names that fit at the cursor.

use itertools::Itertools;
use serde_json::{Value, json};

use super::analysis::Analysis;
use super::places::Range;
use super::vocabulary::{self, Cursor, Setting};
use crate::language::bundled;
use crate::language::check::{NAMED_COLORS, SymbolKind};
use crate::language::syntax::{DIRECTIONS, RESERVED, STATEMENTS};

/// The protocol's numbers, which choose an icon.
#[derive(Clone, Copy)]
enum Icon {
    Variable = 6,
    Class = 7,
    Module = 9,
    Keyword = 14,
    Color = 16,
}

struct Offer<'a> {
    label: &'a str,
    icon: Icon,
    detail: Option<&'a str>,
}

pub fn complete(analysis: &Analysis, offset: usize) -> Value {
    let cursor = Cursor::new(analysis.source(), offset);
    let range = Range::of(&analysis.source().span(cursor.word.start..offset));
    let item = |Offer { label, icon, detail }| json!({ "label": label, "kind": icon as u8, "detail": detail, "textEdit": { "range": range, "newText": label } });
    offers(analysis, &cursor).into_iter().unique_by(|offer| offer.label).map(item).collect()
}

fn offers<'a>(analysis: &'a Analysis, cursor: &Cursor) -> Vec<Offer<'a>> {
    use SymbolKind::{Counter, Floor, FloorVariable, Group, Piece, Run, Variable};
    let keywords = |words: &[&'static str]| -> Vec<Offer<'a>> {
        words.iter().map(|&label| Offer { label, icon: Icon::Keyword, detail: vocabulary::meaning(label) }).collect()
    };
    let names = |kinds: &[SymbolKind], words: &[&'static str]| -> Vec<Offer<'a>> {
        let offers = analysis.spec.symbols.iter().filter(|symbol| kinds.contains(&symbol.kind)).filter_map(|symbol| {
            let is_bound_here =
                analysis.is_own(&symbol.span) && (cursor.before.start..cursor.before.end).contains(&symbol.span.start);
            let icon = match symbol.kind {
                Piece | Floor | Group => Icon::Class,
                Variable | FloorVariable | Run if !is_bound_here => return None,
                _ => Icon::Variable,
            };
            Some(Offer { label: &symbol.name, icon, detail: symbol.declaration.text().lines().next() })
        });
        offers.chain(keywords(words)).collect()
    };
    let before = cursor.before.text();
    let previous = before.split_whitespace().next_back().unwrap_or("");
    match (cursor.setting, cursor.keyword()) {
        (Setting::String, Some("use")) => {
            bundled::names().map(|label| Offer { label, icon: Icon::Module, detail: Some("bundled spec") }).collect()
        }
        (Setting::String | Setting::Comment, _) => Vec::new(),
        (Setting::Code, None) => keywords(&STATEMENTS),
        (Setting::Code, Some(keyword)) => match (keyword, previous) {
            ("grid", _) => keywords(&["ragged", "words", "fenced", "wrap"]),
            // What follows is a new name or a string.
            ("piece" | "floor" | "group" | "move", _) if previous == keyword => Vec::new(),
            ("puzzle" | "use" | "empty" | "void" | "counter", _) => Vec::new(),
            ("piece" | "floor", "color") => {
                NAMED_COLORS.iter().map(|&(label, _)| Offer { label, icon: Icon::Color, detail: None }).collect()
            }
            ("piece", _) => keywords(&["alike", "rigid", "color"]),
            ("floor", _) => keywords(&["color"]),
            ("input", _) => names(&[Counter], &["counted", "board", "target", "until"]),
            ("level", "expect") => keywords(&["unsolvable", "states", "solutions"]),
            ("level", _) if previous == "with" || previous.ends_with(',') => names(&[Counter], &[]),
            ("level", _) => keywords(&["target", "with", "expect"]),
            ("move", _) if !before.contains(':') => keywords(&[&DIRECTIONS[..], &["mirrored"]].concat()),
            (_, "on") => names(&[Floor, Group, FloorVariable], &["plain", "not"]),
            (_, "set") => names(&[Counter], &[]),
            (_, "until") => keywords(&["blocked"]),
            ("glyph" | "group", _) => names(&[Piece, Floor, Group], &["on", "not", "any", "edge", "plain"]),
            _ if before.rfind('[') > before.rfind(']') => {
                names(&[Piece, Group, Variable, Run], &["on", "not", "any", "edge", "reverse"])
            }
            _ => names(
                &[Piece, Floor, Group, Counter, Variable, Run],
                &[&RESERVED[..], &DIRECTIONS, &["distance", "path"]].concat(),
            ),
        },
    }
}
