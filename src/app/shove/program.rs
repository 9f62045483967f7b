//! A spec that is nearly all comments, as one that is its own large level is.

use std::path::Path;
use std::sync::Arc;

use super::file::Lines;
use crate::host::Resources;
use crate::text::source::Source;

/// The statements of a spec on the lines where they stand, without its comments and its repeats of a `use`, which
/// mean nothing. `None` if the file needs the ordinary reader: it has too much else, or blocks, or is not plain UTF-8.
pub fn without_comments(path: &Path, resources: &Resources) -> Option<Arc<Source>> {
    const MOST_BYTES: usize = 1 << 20;
    let mut lines = Lines::open(path, resources).ok()?;
    let (mut text, mut breaks, mut uses) = (String::new(), 0, foldhash::HashSet::<String>::default());
    while lines.read(0).ok()? {
        let line = lines.held[0].trim_ascii_end();
        let code = str::from_utf8(&line[..comment_start(line)]).ok()?.trim_end();
        if code.contains("\"\"\"") || memchr::memchr2(b'\r', 0, line).is_some() || text.len() + code.len() > MOST_BYTES
        {
            return None;
        }
        let is_repeat = code.trim_start().starts_with("use ") && (uses.contains(code) || !uses.insert(code.to_owned()));
        if !code.is_empty() && !is_repeat {
            text += &"\n".repeat(std::mem::take(&mut breaks));
            text += code;
        }
        breaks += 1;
    }
    Some(Source::at(path.display().to_string(), &text, Some(path.to_owned())))
}

/// The first `//` outside quotes, or the end of the line.
fn comment_start(line: &[u8]) -> usize {
    let (mut at, mut is_quoted) = (0, false);
    while at < line.len() && (is_quoted || !line[at..].starts_with(b"//")) {
        is_quoted ^= line[at] == b'"';
        at += if is_quoted && line[at] == b'\\' { 2 } else { 1 };
    }
    at.min(line.len())
}
