//! Specs that run, but do not mean what they say. Those that show only beside a level are in `spec::warnings`.

use super::directions::Inherited;
use super::{Checker, SymbolKind};
use crate::language::impossible::{self, Levels, Supply};
use crate::language::syntax::tree;
use crate::puzzle::board::Cell;
use crate::puzzle::*;
use crate::text::diagnostic::{Code, Diagnostic};

impl Checker<'_> {
    /// Only the spec at hand is warned of, not those that it uses.
    pub(super) fn warn(&mut self, warning: Diagnostic) {
        if warning.span().is_some_and(|span| self.is_own(span)) {
            self.report(warning);
        }
    }

    pub(super) fn warn_of_variable(&mut self, symbol: usize) {
        let symbols = &self.names.symbols;
        let variable = &symbols[symbol];
        let has_class = variable.declaration.text().contains(':');
        let is_floor = variable.kind == SymbolKind::FloorVariable;
        let kinds = [if is_floor { SymbolKind::Floor } else { SymbolKind::Piece }, SymbolKind::Group];
        let namesakes = self.names.uncased.get(&variable.name.to_lowercase()).into_iter().flatten();
        let namesake = namesakes.map(|&symbol| &symbols[symbol]).find(|other| kinds.contains(&other.kind));
        let of_move = self.names.move_variables.get(&variable.name).map(|&symbol| &symbols[symbol]);
        let warning = if let Some(kind) = namesake.filter(|_| !has_class) {
            let anything = if is_floor { "any floor" } else { "any piece" };
            Diagnostic::new(Code::VariableCase, format!("`{}` is a variable, and matches {anything}", variable.name))
                .at(&variable.span, format!("not only `{}`", kind.name))
                .at(&kind.span, format!("the {} has a capital", kind.kind.noun()))
                .help(format!("write `{}` on both sides; or, to match {anything}, rename the variable", kind.name))
                .fix(&variable.span, &kind.name)
        } else if !has_class
            && !is_floor
            && ["empty", "void", "blank", "nothing", "none", "space"].contains(&&*variable.name)
        {
            Diagnostic::new(Code::VariableCase, format!("`{}` is a variable, and matches any piece", variable.name))
                .at(&variable.span, "never an empty cell")
                .help("an empty cell is `.`, and a cell off the board is `edge`")
        } else if let Some(other) = of_move.filter(|_| self.scope.is_after) {
            Diagnostic::new(Code::AfterVariable, format!("this `{0}` is not the move's `{0}`", variable.name))
                .at(&variable.span, "a new variable")
                .at(&other.span, "`after` does not see this one")
                .help("to mean the same piece, join the step to the move with `then`; otherwise rename it")
        } else {
            return;
        };
        self.warn(warning);
    }

    pub(super) fn warn_of_else_direction(&mut self, rules: &[tree::Rule], inherited: &[Inherited]) {
        let Some(word) = rules[0].directions.first() else { return };
        let is_the_same =
            inherited.iter().all(|(facing, _)| facing.direction.is_some_and(|way| way.name() == word.text));
        let is_turned = |rule: &&tree::Rule| rule.left.iter().any(|bracket| bracket.rows.iter().flatten().count() > 1);
        for rule in rules[1..].iter().filter(|rule| rule.directions.is_empty() && !is_the_same).filter(is_turned) {
            let start = rule.span.source.span(rule.span.start..rule.span.start);
            self.warn(
                Diagnostic::new(
                    Code::ElseDirection,
                    format!("this rule faces the way of the move, not `{}`", word.text),
                )
                .at(&rule.left[0].span, "no direction of its own")
                .at(&word.span, "this is for the first rule only")
                .help(format!("write `else {} […]`", word.text))
                .fix(&start, format!("{} ", word.text)),
            );
        }
    }

    pub(super) fn warn_of_unused_names(&mut self) {
        let kinds = |cell: Cell| [self.puzzle.kind(cell.label()), self.puzzle.floor_kind(cell.floor())];
        let drawn = self.puzzle.glyphs.all().flat_map(|(_, cell)| kinds(cell)).flatten();
        let drawn: foldhash::HashSet<&str> = drawn.map(|kind| kind.name.as_str()).collect();
        let unused = self.names.symbols.iter().filter(|symbol| symbol.uses.is_empty()).filter_map(|symbol| {
            if symbol.kind == SymbolKind::Variable
                && !symbol.declaration.text().contains(':')
                && let Some(cell) = self.puzzle.glyphs.read(&symbol.name)
            {
                let meant = self.puzzle.floor_kind(cell.floor()).map_or(format!("\"{}\"", symbol.name), |floor| {
                    format!("{} on {}", self.puzzle.kind(cell.label()).map_or(".", |kind| &kind.name), floor.name)
                });
                return Some(
                    Diagnostic::new(
                        Code::VariableCase,
                        format!("`{}` is a variable, and matches any piece", symbol.name),
                    )
                    .at(&symbol.span, "not the glyph")
                    .help(format!("write `{meant}`; or, to match any piece, rename the variable"))
                    .fix(&symbol.span, meant),
                );
            }
            let help = match symbol.kind {
                SymbolKind::Move => return None,
                // Walls and the like do their job by being drawn.
                SymbolKind::Piece | SymbolKind::Floor if drawn.contains(symbol.name.as_str()) => return None,
                SymbolKind::Variable | SymbolKind::FloorVariable | SymbolKind::Run => {
                    symbol.declaration.text().contains(':').then(|| format!("remove `{}:`", symbol.name))?
                }
                _ => "use it, or remove it".to_owned(),
            };
            Some(symbol.unused().help(help))
        });
        for warning in unused.collect::<Vec<_>>() {
            self.warn(warning);
        }
    }

    pub(super) fn warn_of_rules(&mut self) {
        let puzzle = &self.puzzle;
        let supply = Supply::of_any_level(puzzle);
        let mut warnings: Vec<_> =
            puzzle.after.iter().filter_map(|step| stalling_counter(puzzle, &supply, step)).collect();
        // The test that was meant to notice the end of such a counter is the same mistake.
        let is_echo = |warning: &Diagnostic| warning.code == Code::NeverHolds && !warnings.is_empty();
        let found = impossible::warnings(puzzle, &supply, Levels::Any).into_iter().filter(|one| !is_echo(one));
        warnings.extend(found.collect::<Vec<_>>());
        for part in puzzle.move_parts().chain(puzzle.start_parts()) {
            if let Part::Step(Step::Forced(_, rules, _)) = part {
                warnings.extend(rules.iter().filter_map(idle));
            }
        }
        // Beside other steps, a rule that changes nothing is a test; before `after`, it is a way to wait.
        for one in puzzle.moves.iter().filter(|_| puzzle.after.is_empty()) {
            if let [Step::Rule(rule)] = &one.steps[..] {
                warnings.extend(idle(rule));
            }
        }
        for warning in warnings {
            self.warn(warning);
        }
    }
}

fn idle(rule: &Rule) -> Option<Diagnostic> {
    let keeps = |(index, (item, write)): (usize, (&Item, &Write))| {
        let names = |capture, variable| matches!(capture, Some(Capture::Bind(x) | Capture::Same(x)) if x == variable);
        let keeps_piece = match write.piece {
            PieceWrite::Keep => true,
            PieceWrite::Label(label) => item.class.only() == Some(label),
            PieceWrite::Variable(variable) => names(item.capture, variable),
            PieceWrite::RunForward => true,
            PieceWrite::Numbered(_) | PieceWrite::Computed(_) | PieceWrite::RunReversed => false,
        };
        let keeps_floor = write.floor.as_ref().is_none_or(|floor| match *floor {
            FloorWrite::Computed(_) => false,
            FloorWrite::Floor(floor) => item.floors.as_ref().is_some_and(|floors| floors.only() == Some(floor)),
            FloorWrite::Variable(variable) => names(item.floor_capture, variable),
        });
        keeps_piece && keeps_floor && write.run == item.run.map(|_| index)
    };
    let keeps_cells =
        rule.left.iter().zip(&rule.right).all(|(left, right)| left.items.iter().zip(right).enumerate().all(keeps));
    let keeps_counters =
        rule.sets.iter().all(|(counter, value)| matches!(value, Number::Counter(same) if same == counter));
    (keeps_cells && keeps_counters).then(|| {
        Diagnostic::new(Code::NoChange, "this rule never changes anything")
            .at(&rule.span, "both sides are the same")
            .help("on the right side, write the cells as they are after the move")
    })
}

/// `after once set fuel = fuel - 1`, where nothing notices that the fuel is gone.
fn stalling_counter(puzzle: &Puzzle, supply: &Supply, step: &Step) -> Option<Diagnostic> {
    let Step::Forced(Forcing::Once, rules, _) = step else { return None };
    let [rule @ Rule { guard: None, .. }] = &rules[..] else { return None };
    let [(counter, Number::Arithmetic(first, operations))] = &rule.sets[..] else { return None };
    let [Operation { operator: Operator::Add | Operator::Subtract, .. }] = operations[..] else { return None };
    let is_own = |part: Part| matches!(part, Part::Number(Number::Counter(other)) if other == counter);
    let reads = |root: Part| parts([root]).filter(|&part| is_own(part)).count();
    let in_idle_tests = puzzle.all_parts().filter(|part| match part {
        Part::Condition(test @ Condition::Compare(..)) => {
            reads(*part) > 0 && impossible::is_constant(puzzle, supply, test)
        }
        _ => false,
    });
    let idle_reads = in_idle_tests.map(reads).sum::<usize>() + 1;
    let is_unnoticed = puzzle.all_parts().filter(|&part| is_own(part)).count() == idle_reads;
    let Counter { name, span, .. } = &puzzle.counters[*counter];
    (rule.left.is_empty() && is_own(Part::Number(first)) && is_unnoticed).then(|| {
        Diagnostic::new(Code::NeverRunsOut, format!("`{name}` never runs out"))
            .at(&rule.span, "at the end of the range this is skipped, and the move is legal all the same")
            .at(span, "the range")
            .help(format!("end each move with `then {}`: a step of a move must be possible", rule.span.text()))
    })
}
