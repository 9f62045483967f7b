//! `.slc` packs: XML with a `Level` element for each level, and an `L` in it for each row.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::{Draft, Sketch};
use crate::text::diagnostic::{Code, Diagnostic};
use crate::text::source::{Quoting, Source, Text};

/// The name of the outermost element, if a text begins as XML does.
pub fn root_element(text: &str) -> Option<String> {
    let mut reader = Reader::from_str(text);
    loop {
        match reader.read_event().ok()? {
            Event::Start(root) | Event::Empty(root) => return Some(root.local_name().as_ref().to_owned()),
            Event::Text(text) if text.trim().is_empty() => {}
            Event::Decl(_) | Event::DocType(_) | Event::Comment(_) | Event::PI(_) => {}
            _ => return None,
        }
    }
}

pub fn is_pack(text: &str) -> bool {
    let text = text.trim_start();
    text.starts_with("<?xml")
        || text.starts_with('<')
            && root_element(text)
                .is_some_and(|root| ["SokobanLevels", "LevelCollection", "Level"].contains(&root.as_str()))
}

/// Where the XML breaks off, the rest of the file is one level with that error.
pub fn find(source: &Arc<Source>) -> Vec<Draft> {
    let (mut reader, mut drafts) = (Reader::from_str(&source.text), Vec::new());
    reader.config_mut().expand_empty_elements = true;
    if let Err(why) = read_levels(source, &mut reader, &mut drafts) {
        let start = source.text.floor_char_boundary((reader.buffer_position() as usize).saturating_sub(1));
        let span = source.span(start..source.text.ceil_char_boundary(start + 1));
        let mistake = Diagnostic::new(Code::Syntax, "this pack is not well-formed XML, and is not read further")
            .at(&span, "reading stopped here")
            .note(why.to_string())
            .help("mend the XML here, or get the pack again");
        drafts.push(Draft::spoilt(span, mistake));
    }
    drafts
}

fn read_levels(source: &Arc<Source>, reader: &mut Reader<&[u8]>, drafts: &mut Vec<Draft>) -> quick_xml::Result<()> {
    let is_named = |element: &BytesStart, name: &str| element.local_name().as_ref() == name;
    let (mut open, mut rows) = (Vec::<(BytesStart, Range<usize>)>::new(), Vec::new());
    loop {
        let start = reader.buffer_position() as usize;
        match reader.read_event()? {
            Event::Start(row) if is_named(&row, "L") => {
                let place = reader.read_to_end(row.name())?;
                rows.push(place.start as usize..place.end as usize);
            }
            Event::Start(element) => open.push((element, start..reader.buffer_position() as usize)),
            Event::End(_) => {
                if let Some((level, tag)) = open.pop().filter(|(element, _)| is_named(element, "Level")) {
                    let id = level.try_get_attribute("Id")?;
                    let name = id.map(|id| id.normalized_value(XmlVersion::Implicit1_0)).transpose()?;
                    let board = sketch(source, &std::mem::take(&mut rows), tag)?;
                    drafts.push(Draft { name: name.map(Into::into), ..Draft::of(board) });
                }
            }
            Event::Eof if open.is_empty() => return Ok(()),
            Event::Eof => return Err(std::io::Error::other("the file ends inside an element").into()),
            _ => {}
        }
    }
}

fn sketch(source: &Arc<Source>, rows: &[Range<usize>], tag: Range<usize>) -> quick_xml::Result<Sketch> {
    let raw = || rows.iter().map(|row| &source.text[row.clone()]);
    if raw().any(|row| row.contains(['&', '<'])) {
        // Such rows stand nowhere in the file as they are read, so they are a text of their own.
        let plain = |row| match str::strip_prefix(row, "<![CDATA[").and_then(|row| row.strip_suffix("]]>")) {
            Some(row) => Ok(row.into()),
            None => quick_xml::escape::unescape(row),
        };
        let name = format!("the level on line {} of {}", source.line_of(tag.start) + 1, source.name);
        let own = Source::new(name, &raw().map(plain).collect::<Result<Vec<_>, _>>()?.iter().join("\n"));
        return Ok(Sketch::of_lines(&own, &own.lines().collect_vec()));
    }
    let rows = raw().zip(rows).map(|(text, row)| (text.to_owned(), row.start)).collect();
    Ok(Text { span: source.span(tag), quoting: Quoting::Raw, rows }.into())
}
