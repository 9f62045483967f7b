//! The warning on what makes a search slow.

use crate::host::{Cause, Slowness};
use crate::text::diagnostic::{Code, Diagnostic, grouped};

pub fn warning(Slowness { span, cause }: &Slowness) -> Diagnostic {
    let (message, label, help) = match *cause {
        Cause::Scan { places } => (
            "this pattern slows the search",
            format!("it is tried at about {} places for each state", grouped(rounded(places))),
            "put a rare piece in it, such as the one that moves, or begin its `if` with `row(x) == …` or `column(x) == …`",
        ),
        Cause::Join { combinations } => (
            "these brackets slow the search",
            format!("they are tried in about {} combinations for each state", grouped(rounded(combinations))),
            "put neighbours in one bracket, or tie each bracket to an earlier one, as in `if row(b) == row(a)`",
        ),
        Cause::Trail { bytes } => (
            "this rule makes every state large",
            format!("it can leave a mark on so many cells that a state takes {}", super::bytes(bytes as u64)),
            "if only a few marks are there at once, draw that many pieces and move them; if the marks are the puzzle, as in a tour, add `allow slow`",
        ),
    };
    Diagnostic::new(Code::Slow, message).at(span, label).help(help)
}

/// To its first digit.
fn rounded(number: u64) -> u64 {
    let unit = 10_u64.pow(number.max(1).ilog10());
    (number + unit / 2) / unit * unit
}
