//! A new text for a statement, and the report that offers it.

use std::ops::Range;

use itertools::Itertools;

use crate::language::syntax::tokens::{self, Token};
use crate::text::diagnostic::{Diagnostic, quote};
use crate::text::source::Span;

#[derive(Clone)]
pub struct Rewritten {
    pub text: String,
    /// Without one, the checker's headline and labels stay.
    pub headline: Option<String>,
    /// The tokens at fault in the old text. Where some are missing, the one that follows the gap, or else the last.
    pub bytes: Range<usize>,
    /// The same with whole brackets, as a report shows them.
    pub shown: Range<usize>,
    /// What to say there.
    pub label: String,
    /// What else may have been meant.
    pub alternative: Option<String>,
}

impl Rewritten {
    /// `None` if the two have the same tokens.
    pub fn new(old: &str, new: String, headline: Option<&str>) -> Option<Rewritten> {
        let [before, after]: [Vec<Token>; 2] = [old, &new].map(|text| tokens::scan(text).collect());
        let is_same = |pair: &(&Token, &Token)| pair.0.text == pair.1.text;
        let start = before.iter().zip(&after).take_while(is_same).count();
        let end = before[start..].iter().rev().zip(after[start..].iter().rev()).take_while(is_same).count();
        let changed = |tokens: &[Token], (start, end): (usize, usize)| {
            Some(tokens[start..tokens.len() - end].first()?.start..tokens[tokens.len() - end - 1].end())
        };
        let whole = |token: &Token| token.start..token.end();
        let wider = with_whole_brackets([&before, &after], start, end);
        let (shown, label) = match (changed(&before, wider), changed(&after, wider), before.get(start)) {
            (Some(gone), Some(come), _) => (gone, format!("this should be {}", quote(&new[come]))),
            (Some(_), None, _) if new.matches("//").count() > old.matches("//").count() => {
                (whole(&before[start]), "this starts no comment".to_owned())
            }
            (Some(gone), None, _) => (gone.clone(), format!("leave out the {}", quote(&old[gone]))),
            (None, Some(come), Some(next)) => (whole(next), format!("{} is missing before this", quote(&new[come]))),
            (None, Some(come), None) => (whole(before.last()?), format!("{} is missing after this", quote(&new[come]))),
            (None, None, _) => return None,
        };
        let bytes = if wider == (start, end) { shown.clone() } else { changed(&before, (start, end))? };
        Some(Rewritten { text: new, headline: headline.map(str::to_owned), bytes, shown, label, alternative: None })
    }
}

/// Of the tokens that two texts share at their start and end, how many stay outside a change that cuts no brackets.
fn with_whole_brackets(texts: [&[Token]; 2], start: usize, end: usize) -> (usize, usize) {
    // How many brackets a change closes without opening them, and how many it leaves open.
    let loose = |start: usize, end: usize| {
        texts.map(|tokens| {
            tokens[start..tokens.len() - end].iter().fold((0, 0), |(closed, open), token| match token.text {
                "(" | "[" => (closed, open + 1),
                ")" | "]" if open > 0 => (closed, open - 1),
                ")" | "]" => (closed + 1, open),
                _ => (closed, open),
            })
        })
    };
    if texts.iter().any(|tokens| tokens.len() - end - start < 2) {
        return (start, end);
    }
    let from = (0..=start).rfind(|&from| loose(from, end).iter().any(|&(closed, _)| closed == 0)).unwrap_or(start);
    let to = (0..=end).rfind(|&to| loose(from, to).iter().any(|&(_, open)| open == 0)).unwrap_or(end);
    (from, to)
}

/// The report of a statement that `mended` mends. `first` is the first rewriting on the way there.
pub fn report(statement: &Span, error: &Diagnostic, first: Option<&Rewritten>, mended: &str) -> Diagnostic {
    const LONGEST_SHOWN: usize = 110;
    let part = |bytes: Range<usize>| statement.source.span(statement.start + bytes.start..statement.start + bytes.end);
    let report = match first {
        Some(Rewritten { headline: Some(headline), shown, label, .. }) => {
            Diagnostic::new(error.code, headline).at(&part(shown.clone()), label)
        }
        _ => error.clone(),
    };
    let (old, mended) = (statement.text(), tidied(mended, statement.text()));
    let bytes = |pairs: &mut dyn Iterator<Item = (char, char)>| -> usize {
        pairs.take_while(|(a, b)| a == b).map(|(same, _)| same.len_utf8()).sum()
    };
    // Whole words are replaced, so that the title of a quick fix can be read.
    let start = old[..bytes(&mut old.chars().zip(mended.chars()))].trim_end_matches(tokens::is_word_part).len();
    let kept = bytes(&mut old[start..].chars().rev().zip(mended[start..].chars().rev()));
    let kept = old[old.len() - kept..].trim_start_matches(tokens::is_word_part).len();

    // The hint shows the lines that change, or of long ones only the words.
    let around = |is_end: fn(char) -> bool| {
        let from = mended[..start].trim_end_matches(|c| !is_end(c)).len();
        let to = mended[mended.len() - kept..].trim_start_matches(|c| !is_end(c)).len();
        mended[from..mended.len() - to].lines().map(str::trim).join(" ")
    };
    let shown = Some(around(|c| c == '\n')).filter(|lines| lines.chars().count() <= LONGEST_SHOWN);
    let mut help = match shown.unwrap_or_else(|| around(char::is_whitespace)) {
        shown if shown.is_empty() => "remove it".to_owned(),
        shown => format!("write `{shown}`"),
    };
    if let Some(alternative) = first.and_then(|first| first.alternative.as_ref()) {
        help += &format!("; {alternative}");
    }
    report.help(help).fix(&part(start..old.len() - kept), &mended[start..mended.len() - kept])
}

/// Without the spaces that leaving something out has left before a sign or at the end.
fn tidied(mended: &str, written: &str) -> String {
    let spaced = [" ]", " )", " :", " ,"].into_iter().filter(|spaced| !written.contains(spaced));
    spaced.fold(mended.trim_end().to_owned(), |text, spaced| text.replace(spaced, &spaced[1..]))
}

/// A text with a part replaced, and spaced as a person would. What comes before the part is kept as it is.
pub fn spliced(text: &str, part: Range<usize>, middle: &str) -> String {
    let (mut new, mut after) = (text[..part.start].to_owned(), &text[part.end..]);
    let is_open = |text: &str| text.is_empty() || text.ends_with([' ', '\t', '\n', '[', '(', '{']);
    let is_closed =
        |text: &str| text.is_empty() || text.starts_with([' ', '\t', '\n', ']', ')', '}', ',', ':', '*', '+', '?']);
    if middle.is_empty() && is_open(&new) {
        after = after.trim_start_matches(' ');
    }
    for part in [middle, after] {
        let is_call = part.starts_with('(') && is_function(&new);
        if !is_open(&new) && !is_closed(part) && !is_call && !part.starts_with("..") && !new.ends_with("..") {
            new.push(' ');
        }
        new += part;
    }
    new
}

fn is_function(text: &str) -> bool {
    let word = &text[text.trim_end_matches(tokens::is_word_part).len()..];
    ["count", "some", "no", "all", "row", "column", "length", "min", "max", "abs", "bodies", "reverse", "sum"]
        .contains(&word)
}
