//! Links as they are written, by the numbers of their cells.

use foldhash::HashMap;

use super::Puzzle;
use super::board::Setup;
use crate::text::diagnostic::{Code, Diagnostic, plural};
use crate::text::source::Span;

/// A link that goes one way.
#[derive(Clone, Debug)]
pub struct Link {
    pub span: Span,
    /// The numbers of two cells, from 0 and without the void.
    pub from: usize,
    pub to: usize,
    pub weight: i64,
}

const NUMBERING: &str = "cells are numbered from 1, in reading order, leaving out the void";

impl Link {
    /// From numbers that count from 1.
    pub fn new(span: Span, [from, to]: [i64; 2], weight: i64) -> Result<Link, Diagnostic> {
        let index = |number: i64| usize::try_from(number).ok()?.checked_sub(1);
        let (message, help) = match index(from).zip(index(to)) {
            None => (format!("no cell has the number {}", from.min(to)), NUMBERING),
            _ if from == to => (format!("cell {from} is linked to itself"), "link two different cells"),
            _ if weight < 0 => (format!("a link cannot weigh {weight}"), "weights are 0 or more"),
            Some((from, to)) => return Ok(Link { span, from, to, weight }),
        };
        Err(Diagnostic::new(Code::BadLink, message).at(&span, "this link").help(help))
    }

    /// Refuses a link that is given two weights.
    pub fn check_weights<'a>(links: impl IntoIterator<Item = &'a Link>) -> Result<(), Diagnostic> {
        let mut firsts: HashMap<_, &Link> = HashMap::default();
        for link in links {
            let first = *firsts.entry((link.from, link.to)).or_insert(link);
            if first.weight != link.weight {
                let message = format!("the link from {} to {} has two weights", link.from + 1, link.to + 1);
                return Err(Diagnostic::new(Code::BadLink, message)
                    .at(&link.span, format!("{} here", link.weight))
                    .at(&first.span, format!("{} here", first.weight))
                    .help("keep one; `-` links both ways, and `->` one way"));
            }
        }
        Ok(())
    }
}

impl Puzzle {
    /// Gives a level the spec's links and its own, and checks that it has every cell that is named by number.
    pub fn link(&self, setup: &mut Setup, own: &[Link], level: &Span) -> Result<(), Diagnostic> {
        if self.links.is_empty() && own.is_empty() && self.last_cycled.is_none() {
            return Ok(());
        }
        let cells = setup.numbered_cells();
        let cell = |code, number: usize, span: &Span| {
            cells.get(number).copied().ok_or_else(|| {
                Diagnostic::new(code, format!("this level has no cell {}", number + 1))
                    .at(level, format!("it has {}", plural(cells.len(), "cell")))
                    .at(span, "but the cell is named here")
                    .help(NUMBERING)
            })
        };
        if let Some((number, span)) = &self.last_cycled {
            cell(Code::BadCycle, *number, span)?;
        }
        Link::check_weights(self.links.iter().chain(own))?;
        for Link { span, from, to, weight } in self.links.iter().chain(own) {
            setup.layout.add_link(cell(Code::BadLink, *from, span)?, cell(Code::BadLink, *to, span)?, *weight);
        }
        Ok(())
    }

    /// The links that a level adds to those of the spec: the numbers of their cells, from 1, and their weights.
    pub fn own_links(&self, setup: &Setup) -> Vec<(usize, usize, i64)> {
        let cells = if setup.layout.links().next().is_some() { setup.numbered_cells() } else { Vec::new() };
        let shared: foldhash::HashSet<_> = self.links.iter().map(|link| (link.from, link.to)).collect();
        let number = |cell| cells.partition_point(|&other| other < cell);
        let numbered = setup.layout.links().map(|(from, to, weight)| (number(from), number(to), weight));
        let own = numbered.filter(|&(from, to, _)| !shared.contains(&(from, to)));
        own.map(|(from, to, weight)| (from + 1, to + 1, weight)).collect()
    }
}
