//! Patterns that parse, but are not read as they look.

use itertools::Itertools;

use super::Checker;
use super::accidents::{Origin, origins};
use super::directions::Inherited;
use crate::language::syntax::tree::{self, Content, Member};
use crate::puzzle::Rule;
use crate::puzzle::board::Direction;
use crate::text::diagnostic::{Code, Diagnostic};
use crate::text::source::Span;

/// The first thing in the brackets that is misread. Its fix mends them all.
pub(super) fn misread<'a>(brackets: impl Iterator<Item = &'a tree::Bracket> + Clone) -> Option<Diagnostic> {
    let breaks = brackets.clone().flat_map(unmarked_rows).collect_vec();
    if let Some(first) = breaks.first() {
        let warning = Diagnostic::new(Code::Misread, "a line break does not start a row of a pattern")
            .at(first, "the next line goes on in this row")
            .help("end each row but the last with `/`; or, if it is one row, write it on one line");
        return Some(
            breaks.iter().fold(warning, |warning, last| warning.fix(&last.source.span(last.end..last.end), " /")),
        );
    }
    let gaps = brackets.clone().flat_map(ellipses).collect_vec();
    let warning = Diagnostic::new(Code::Misread, "`...` is exactly three empty cells")
        .at(gaps.first()?, "not a gap of any length")
        .help("write `.*` for any number of empty cells, `any*` for any cells, or `. . .` for three");
    Some(gaps.iter().fold(warning, |warning, gap| warning.fix(gap, ".*")))
}

/// The last cell of each line but the last, in a row that is laid out as a rectangle.
fn unmarked_rows(bracket: &tree::Bracket) -> Vec<Span> {
    let [row] = &bracket.rows[..] else { return Vec::new() };
    let line = |cell: &tree::Cell| cell.span.source.line_of(cell.span.start);
    let lines = row.chunk_by(|a, b| line(a) == line(b)).collect_vec();
    let is_rectangle = lines.iter().map(|cells| cells.len()).all_equal();
    lines.iter().dropping_back(1).filter(|_| is_rectangle).map(|cells| cells[cells.len() - 1].span.clone()).collect()
}

/// Three dots that stand by themselves between other cells.
fn ellipses(bracket: &tree::Bracket) -> Vec<Span> {
    let [row] = &bracket.rows[..] else { return Vec::new() };
    let gaps = row.windows(5).filter_map(|cells| {
        let dots = cells[1].span.to(&cells[3].span);
        (dots.text() == "..." && cells[0].span.end < dots.start && dots.end < cells[4].span.start).then_some(dots)
    });
    gaps.collect()
}

impl Checker<'_> {
    pub(super) fn warn_of_search(&mut self, search: &tree::Search) {
        if let Some(warning) = misread(search.brackets.iter()).or_else(|| lone_choice(search)) {
            self.warn(warning);
        }
    }
}

/// `some([Player | Box])`, which needs no brackets if it means what it says.
fn lone_choice(search: &tree::Search) -> Option<Diagnostic> {
    let cell = search.brackets.iter().flat_map(|bracket| bracket.rows.iter().flatten()).exactly_one().ok()?;
    let Content::Class(class) = &cell.content else { return None };
    let is_bare = cell.span == class.span && !class.negated && search.guard.is_none();
    let cells = class.members.iter().map(Member::span).map(Span::text).join(" ");
    (is_bare && class.members.len() > 1).then(|| {
        Diagnostic::new(Code::Misread, "`|` means \"or\", so this pattern is a single cell")
            .at(&class.span, "one cell that holds any of these")
            .help(format!("write `[{cells}]` for neighbours; or, for any of them, leave out the brackets"))
            .fix(&class.span, cells)
    })
}

/// A pattern that is drawn as it lies on the board, and then turned as well.
pub(super) fn turned_twice(written: &tree::Rule, rule: &Rule, ways: &[Inherited]) -> Option<Diagnostic> {
    let ([left], [right]) = (&written.left[..], &written.right[..]) else { return None };
    let (facing, reason) = ways.first()?;
    let direction = facing.direction.filter(|_| ways.iter().any(|(way, _)| way.direction != Some(Direction::Right)))?;
    let warning = Diagnostic::new(Code::TurnedPattern, "a pattern is written facing right, and then turned");
    if left.rows.len() > 1 && left.rows[0].len() == 1 {
        let (start, old) = (written.span.source.span(written.span.start..left.span.start), reason.text());
        let turned = if ways.len() == 1 {
            format!("facing `{old}`, this does not lie as it is drawn")
        } else {
            "this is turned with each direction".to_owned()
        };
        return Some(warning.at(&left.span, turned).help("put `fixed` before the rule to take it as drawn; or write it in one row, as in `down [Box .] -> [. Box]`").fix(&start, "fixed "));
    }
    let is_against_reading = ways.len() == 1 && matches!(direction, Direction::Left | Direction::Up);
    let ([from], [to]) = (&left.rows[..], &right.rows[..]) else { return None };
    let sources = origins(rule)?.into_iter().enumerate();
    let steps_back =
        sources.filter_map(|(at, origin)| if let Origin::Moved(from) = origin { Some(at < from) } else { None });
    if !is_against_reading || steps_back.dedup().ne([true]) {
        return None;
    }
    let reversed = |cells: &[tree::Cell]| cells.iter().rev().map(|cell| cell.span.text()).join(" ");
    let meant = format!("[{}] -> [{}]", reversed(from), reversed(to));
    Some(
        warning
            .at(&left.span.to(&right.span), format!("this moves the pieces {}", direction.opposite().name()))
            .at(reason, format!("since it is turned to face {}", direction.name()))
            .rewrite(&left.span.to(&right.span), meant),
    )
}
