//! The grid, kinds, groups and counters.

use super::classes::Members;
use super::glyphs::Spelling;
use super::names::Meaning;
use super::{Checker, NAMED_COLORS, SymbolKind, colors, duplicate};
use crate::language::syntax::STATEMENTS;
use crate::language::syntax::tree::{self, Body, Member, Statement, Word};
use crate::puzzle::board::{Cell, Floor, Label};
use crate::puzzle::{Counter, Glyphs, Kind, LabelFacts};
use crate::text::diagnostic::{Code, Diagnostic, Severity, grouped, quote};
use crate::text::limits;
use crate::text::source::{Span, Text};

/// Empty and edge, and the plain floor. They do not count toward the limit.
pub(super) const BUILT_IN_LABELS: usize = 2;
pub(super) const BUILT_IN_FLOORS: usize = 1;

impl<'a> Checker<'a> {
    pub(super) fn declarations(&mut self, statements: &'a [Statement]) {
        self.puzzle.labels = vec![LabelFacts::default(); BUILT_IN_LABELS];
        self.puzzle.floors = vec![LabelFacts::default(); BUILT_IN_FLOORS];
        let mut spellings = Vec::new();
        let (mut title, mut options): (Option<&Span>, Vec<&Word>) = (None, Vec::new());
        let (mut allowed, mut joint): (Vec<&Word>, _) = (Vec::new(), None);
        let errors = self.diagnostics.len();
        for Statement { span, body } in statements {
            match body {
                Body::Title(text) => match title.replace(&text.span) {
                    Some(first) => self.report(duplicate("the spec has two titles", &text.span, first, "remove one")),
                    None => self.puzzle.title = Some(text.value()),
                },
                Body::Grid(words) => options.extend(words),
                Body::Piece(kind) => self.kind(kind, SymbolKind::Piece, span, &mut spellings),
                Body::Floor(kind) => self.kind(kind, SymbolKind::Floor, span, &mut spellings),
                Body::Empty(texts) => spellings.extend(texts.iter().map(|text| (Spelling::of(text), Cell::EMPTY))),
                Body::Void(texts) => spellings.extend(texts.iter().map(|text| (Spelling::of(text), Cell::VOID))),
                Body::Group(name, class) => self.declare(name, SymbolKind::Group, span, Meaning::Group(class)),
                Body::Counter(counter) => self.declare_counter(counter, span),
                Body::Allow(codes) => allowed.extend(codes),
                Body::Joined(_) => joint = Some(span),
                Body::Broken { keyword, name } => self.excuse(keyword, name.as_deref()),
                _ => {}
            }
        }
        self.puzzle.numbered.sort_unstable();
        self.labelling.declared = [self.puzzle.labels.len(), self.puzzle.floors.len()];
        self.grid(&options, statements);
        self.glyphs(statements, spellings);
        self.can_read_drawings &= self.diagnostics.len() == errors;
        allowed.into_iter().for_each(|code| self.allow(code));
        self.check_joint_grid(joint, &options);
        for statement in statements {
            if let Body::Group(name, _) = &statement.body {
                self.resolve_group(name);
            }
        }
    }

    fn excuse(&mut self, keyword: &str, name: Option<&str>) {
        let meant = crate::text::diagnostic::nearest(keyword, STATEMENTS).filter(|_| !STATEMENTS.contains(&keyword));
        let keyword = meant.unwrap_or(keyword);
        self.names.all_excused |= keyword == "use";
        const NAMELESS: &str =
            "puzzle allow joined links move after start goal never require maximize minimize input level";
        if NAMELESS.split(' ').all(|nameless| nameless != keyword) {
            self.can_read_drawings &= ["group", "counter", "table", "let", "step"].contains(&keyword);
            self.names.excused.extend(name.map(str::to_owned));
        }
    }

    fn grid(&mut self, options: &[&Word], statements: &[Statement]) {
        let find = |name: &str| options.iter().find(|word| word.text == name).map(|word| word.span.clone());
        let grid = &mut self.puzzle.grid;
        [grid.ragged, grid.words, grid.fenced, grid.wrap] =
            ["ragged", "words", "fenced", "wrap"].map(|name| find(name).is_some());
        if let Some(hex) = find("hex") {
            (grid.hex, grid.ragged) = (true, true);
            self.hex = Some(hex);
            self.check_hex_grid(options, statements);
        }
        let Some(wrap) = find("wrap") else { return };
        let rigid = self.puzzle.kinds.iter().find(|kind| kind.rigid).map(|kind| kind.span.clone());
        for (other, what) in [(find("fenced"), "fences"), (rigid, "rigid pieces")] {
            if let Some(other) = other {
                self.report(
                    Diagnostic::new(Code::GridConflict, format!("a grid that wraps cannot have {what}"))
                        .at(&wrap, "the edges are joined here")
                        .at(&other, "not with this")
                        .help("remove one of the two"),
                );
            }
        }
    }

    fn check_hex_grid(&mut self, options: &[&Word], statements: &[Statement]) {
        for option in options.iter().filter(|word| ["wrap", "fenced", "words"].contains(&word.text.as_str())) {
            self.refuse_on_hex(&format!("`{}`", option.text), &option.span, "remove one of the two");
        }
        for statement in statements {
            if let Body::Piece(tree::Kind { rigid: Some(tree::Rigid { span, size: Some(_) }), .. }) = &statement.body {
                self.refuse_on_hex("rectangles", span, "write just `rigid`: a piece has the shape that it is drawn in");
            }
        }
    }

    /// Reports what does not go with hexagons, if the grid has them.
    pub(super) fn refuse_on_hex(&mut self, what: &str, span: &Span, help: &str) -> Option<()> {
        let Some(hex) = &self.hex else { return Some(()) };
        let mistake = Diagnostic::new(Code::GridConflict, format!("a hex grid has no {what}"));
        self.fail(mistake.at(span, "not among hexagons").at(hex, "the grid is declared here").help(help))
    }

    fn check_joint_grid(&mut self, joint: Option<&Span>, options: &[&Word]) {
        let option = options.iter().find(|word| ["wrap", "fenced"].contains(&word.text.as_str()));
        if let Some((joint, option)) = joint.zip(option) {
            self.report(
                Diagnostic::new(Code::GridConflict, format!("under `grid {}`, pieces cannot be joined", option.text))
                    .at(joint, "joins pieces")
                    .at(&option.span, "not with this")
                    .help("remove one of the two"),
            );
        }
    }

    fn allow(&mut self, word: &Word) {
        let is_warning = |code: &Code| code.severity() == Severity::Warning;
        let mistake = match Code::ALL.iter().copied().find(|code| code.name() == word.text) {
            Some(code) if is_warning(&code) => return self.puzzle.allowed.push(code),
            Some(_) => Diagnostic::new(Code::BadOption, format!("`{}` is an error, and cannot be allowed", word.text))
                .at(&word.span, "not a warning")
                .help(format!("`puz explain {}` tells how to mend it", word.text)),
            None => Diagnostic::new(Code::UnknownName, format!("there is no warning called {}", quote(&word.text)))
                .at(&word.span, "unknown code")
                .help("the code stands in the warning's first line, as in `warning[unused]`")
                .suggest(&word.text, Code::ALL.iter().copied().filter(is_warning).map(Code::name)),
        };
        self.report(mistake);
    }

    fn declare_counter(&mut self, counter: &tree::Counter, statement: &Span) {
        let tree::Counter { name, low, high, start } = counter;
        self.declare(name, SymbolKind::Counter, statement, Meaning::Counter(self.puzzle.counters.len()));
        let span = low.span.to(&high.span);
        if low.value > high.value {
            self.report(backwards(&span));
        }
        let (low, high) = (low.value.min(high.value), low.value.max(high.value));
        let mut declared = Counter { name: name.text.clone(), span, low, high, start: low };
        if let Some(start) = start {
            match declared.check_start(start.value, &start.span) {
                Ok(()) => declared.start = start.value,
                Err(mistake) => self.report(mistake),
            }
        }
        self.puzzle.counters.push(declared);
    }

    fn kind(&mut self, kind: &tree::Kind, sort: SymbolKind, statement: &Span, spellings: &mut Vec<(Spelling, Cell)>) {
        let is_floor = sort == SymbolKind::Floor;
        let options = kind.alike.iter().chain(kind.rigid.iter().map(|rigid| &rigid.span));
        for option in options.filter(|_| is_floor) {
            self.report(
                Diagnostic::new(Code::BadOption, format!("a floor cannot be {}", quote(option.text())))
                    .at(option, "only for pieces")
                    .help("remove it, or declare a `piece`"),
            );
        }
        let size = kind.rigid.as_ref().and_then(|rigid| Some((rigid.size?, &rigid.span)));
        if let Some(((0, _) | (_, 0), span)) = size {
            self.report(
                Diagnostic::new(Code::BadOption, "a rigid piece has at least one row and one column")
                    .at(span, "no cells")
                    .help("give rows and columns, as in `rigid 2x2`"),
            );
        }
        let alike = kind.alike.is_some() && !is_floor;
        let first = if is_floor { self.puzzle.floors.len() } else { self.puzzle.labels.len() };
        let declared = first - if is_floor { BUILT_IN_FLOORS } else { BUILT_IN_LABELS };
        let room = if alike { limits::LABELS } else { limits::LABELS.saturating_sub(declared) };
        let (mut own, mut ends) = (Vec::new(), vec![0]);
        for glyphs in &kind.glyphs {
            own.extend(self.expand(glyphs, room.saturating_sub(own.len())).unwrap_or_default());
            ends.push(own.len());
        }
        let colors = self.colors(&kind.colors, &ends);
        let index = self.puzzle.kinds.len();
        self.puzzle.kinds.push(Kind {
            name: kind.name.text.clone(),
            span: kind.name.span.clone(),
            alike,
            rigid: kind.rigid.is_some(),
            size: size.map(|((rows, columns), _)| (rows as usize, columns as usize)),
            colors,
            first,
        });

        let count = if alike { 1 } else { own.len().max(1) };
        if declared + count > limits::LABELS {
            return self.report(too_many_labels(&kind.name.span));
        }
        let facts = (0..count).map(|nth| LabelFacts {
            kind: Some(index),
            number: own.get(nth).and_then(|spelling| spelling.number).filter(|_| !alike),
        });
        if is_floor {
            self.puzzle.floors.extend(facts);
        } else {
            let numbered = facts.clone().zip(first..).filter_map(|(facts, at)| Some((facts.number?, Label(at as u16))));
            self.puzzle.numbered.extend(numbered);
            self.puzzle.labels.extend(facts);
        }
        spellings.extend(own.into_iter().enumerate().map(|(nth, spelling)| match (is_floor, alike) {
            (true, _) => (spelling, Cell::EMPTY.on(Floor((first + nth) as u16))),
            (_, true) => (spelling, Cell::of(Label(first as u16)).looking(nth as u16)),
            _ => (spelling, Cell::of(Label((first + nth) as u16))),
        }));
        let members = Members::range(is_floor, first..first + count);
        self.declare(&kind.name, sort, statement, Meaning::Class(members));
    }

    /// A colour for each glyph. `ends` tells how many glyphs are declared by none, one, two… of the written ranges.
    fn colors(&mut self, written: &[(usize, Word)], ends: &[usize]) -> Vec<[u8; 3]> {
        let mut colors = Vec::new();
        for (nth, (before, word)) in written.iter().enumerate() {
            let color = self.color(word).unwrap_or_default();
            match written.get(nth + 1) {
                Some((next, _)) if next == before => {}
                Some(_) => colors.resize(ends[*before], color),
                None => colors.resize(ends[ends.len() - 1].max(1), color),
            }
        }
        colors
    }

    fn color(&mut self, word: &Word) -> Option<[u8; 3]> {
        colors::parse(&word.text).or_else(|| {
            self.fail(
                Diagnostic::new(Code::BadOption, format!("{} is not a colour", quote(&word.text)))
                    .at(&word.span, "unknown colour")
                    .help("write a common name such as `red`, or hex digits such as `\"#c33\"`")
                    .suggest(&word.text, NAMED_COLORS.map(|(name, _)| name)),
            )
        })
    }

    /// The glyphs of a range, if there is room for so many.
    pub(super) fn expand(&mut self, glyphs: &tree::Glyphs, room: usize) -> Option<Vec<Spelling>> {
        let last = glyphs.last.as_ref().unwrap_or(&glyphs.first);
        let span = glyphs.span();
        let code_point = |text: &Text| {
            let composed = Glyphs::normal(&text.value()).into_owned();
            itertools::Itertools::exactly_one(composed.chars()).ok().map(|c| i64::from(u32::from(c)))
        };
        let ends = match (&glyphs.first, last) {
            (Member::Glyph(text), _) if glyphs.last.is_none() && room > 0 => return Some(vec![Spelling::of(text)]),
            _ if room == 0 => return self.fail(too_many_labels(&span)),
            (Member::Number(low), Member::Number(high)) => Some((low.value, high.value)),
            (Member::Glyph(low), Member::Glyph(high)) => code_point(low).zip(code_point(high)),
            _ => None,
        };
        let Some((low, high)) = ends else {
            return self.fail(
                Diagnostic::new(Code::BadRange, "a range runs between two numbers, or two single characters")
                    .at(&span, "neither")
                    .help("write it like `1..15` or `\"A\"..\"Z\"`"),
            );
        };
        if low > high {
            return self.fail(backwards(&span));
        }
        if high.abs_diff(low) >= room as u64 {
            return self.fail(too_many_labels(&span));
        }
        let is_numeric = matches!(last, Member::Number(_));
        let spelling = |value: i64| {
            let text = if is_numeric { value.to_string() } else { char::from_u32(value as u32)?.to_string() };
            Some(Spelling { text, span: span.clone(), number: is_numeric.then_some(value), is_block: false })
        };
        Some((low..=high).filter_map(spelling).collect())
    }
}

pub(super) fn backwards(range: &Span) -> Diagnostic {
    Diagnostic::new(Code::BadRange, "this range runs backwards").at(range, "high to low").help("put the low end first")
}

pub(super) fn too_many_labels(span: &Span) -> Diagnostic {
    Diagnostic::new(Code::Limit, format!("the spec has more than {} labels", grouped(limits::LABELS)))
        .at(span, "too many")
        .help("declare only the labels that can occur")
}
