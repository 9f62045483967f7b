//! The value of a quoted string or a block.

use unicode_normalization::UnicodeNormalization;

use super::tokens::BLOCK_QUOTES;
use crate::text::diagnostic::{Code, Diagnostic};
use crate::text::source::{Line, Quoting, Span, Text};

/// The same text with accents composed, so that both ways to save `é` are equal.
pub fn composed(text: &str) -> String {
    if text.is_ascii() { text.to_owned() } else { text.nfc().collect() }
}

pub fn text(span: Span) -> Result<Text, Diagnostic> {
    if span.text().starts_with(BLOCK_QUOTES) { block(span) } else { quoted(span) }
}

fn quoted(span: Span) -> Result<Text, Diagnostic> {
    let start = span.start + 1;
    let mut rows = Vec::new();
    let mut row = (String::new(), start);
    let mut characters = span.source.text[start..span.end - 1].char_indices();
    while let Some((at, character)) = characters.next() {
        if character != '\\' {
            row.0.push(character);
            continue;
        }
        match characters.next().map_or('\\', |(_, escaped)| escaped) {
            'n' => rows.push(std::mem::replace(&mut row, (String::new(), start + at + 2))),
            escaped @ ('"' | '\\') => row.0.push(escaped),
            other => {
                let place = span.source.span(start + at..start + at + 1 + other.len_utf8());
                return Err(Diagnostic::new(Code::BadEscape, format!("`\\{other}` means nothing in a string"))
                    .at(&place, "unknown escape")
                    .help("the escapes are `\\n`, `\\\"` and `\\\\`; write `\\\\` for a backslash"));
            }
        }
    }
    rows.push(row);
    Ok(Text { span, quoting: Quoting::Escaped, rows })
}

fn block(span: Span) -> Result<Text, Diagnostic> {
    let inside = &span.text()[BLOCK_QUOTES.len()..span.text().len() - BLOCK_QUOTES.len()];
    let inside = Line { text: inside, start: span.start + BLOCK_QUOTES.len(), quoting: Quoting::Raw };
    let lines: Vec<Line> = inside.split('\n').collect();
    let [opening, lines @ .., indent] = &lines[..] else { unreachable!("a block holds a line break") };
    if !opening.is_blank() {
        return Err(Diagnostic::new(Code::Syntax, "a block of text starts on the line after its `\"\"\"`")
            .at(&span.source.span(opening.trim().range()), "on the same line")
            .help("move this to the next line"));
    }
    let rows = lines.iter().map(|line| match line.text.strip_prefix(indent.text) {
        Some(rest) => Ok((rest.to_owned(), line.start + indent.text.len())),
        None if line.is_blank() => Ok((String::new(), line.start)),
        None => {
            let mixed = line.text.contains('\t') != indent.text.contains('\t');
            Err(Diagnostic::new(Code::Indentation, "this line is indented less than the closing quotes")
                .at(&span.source.span(line.trim().range()), "starts too far left")
                .at(&span.source.span(span.end - BLOCK_QUOTES.len()..span.end), "every line loses this indentation")
                .help(if mixed {
                    "one is indented with tabs and the other with spaces: use the same for both"
                } else {
                    "indent the line, or move the closing quotes left"
                }))
        }
    });
    let rows = rows.collect::<Result<_, _>>()?;
    Ok(Text { span, quoting: Quoting::Raw, rows })
}
