//! Lowers the right side of a rule to effects.

use itertools::Itertools;

use super::queries::{Key, Laid};
use super::{Lowering, Translation};
use crate::engine::core::*;
use crate::puzzle::board::Facing;
use crate::puzzle::{self, Bracket, Capture, FloorWrite, Operator, PieceWrite, Rule};

/// A cell or run on the right side.
struct Stroke<'r> {
    write: &'r puzzle::Write,
    start: Place,
    /// The item on the left that covers the same cells, however long the runs are.
    under: Option<usize>,
}

/// What a rule does to its cells, in the order written.
#[derive(Default)]
struct Writes {
    /// Each with whether it is worked out only once the guard has held.
    effects: Vec<(Effect, bool)>,
    spent: Vec<Class>,
}

impl Lowering<'_> {
    /// `None` if it can never match.
    pub(super) fn rule(&mut self, rule: &Rule, facing: Facing, order: Order) -> Option<Rewrite> {
        self.face(rule.facing, facing.direction);
        let (laid, same) = self.brackets(&rule.left, facing);
        let (laid, condition) = (laid?, Expr::all([same, self.guard(&rule.guard)]));
        let counts = rule.sets.iter().map(|(counter, number)| Effect::Count(*counter, self.whole_number(number)));
        let counts = counts.collect_vec();
        let Writes { effects: cells, spent } = self.writes(rule, &laid);
        let mut query = self.query(laid.into_iter().map(|laid| laid.pattern).collect(), condition, order)?;

        // What rules out a match without arithmetic comes first, so that a non-match raises no error.
        let guard = query.guard.take().map(Effect::Require);
        let all = Rewrite {
            effects: counts.iter().chain(cells.iter().map(|own| &own.0)).cloned().collect(),
            ..Rewrite::default()
        };
        let effects = if guard.is_some() || all.all_effects().any(|effect| self.program.may_fault(effect.expression()))
        {
            let (late, early): (Vec<_>, Vec<_>) = cells.into_iter().partition(|own| own.1);
            let [early, late] = [early, late].map(|effects| effects.into_iter().map(|own| own.0));
            early.chain(guard).chain(counts).chain(late).collect()
        } else {
            all.effects
        };
        Some(Rewrite { query, effects, spent, span: Some(rule.span.clone()) })
    }

    fn writes(&mut self, rule: &Rule, laid: &[Laid]) -> Writes {
        let sides = || rule.left.iter().zip(laid).zip(&rule.right);
        let strokes = sides().map(|((bracket, laid), writes)| strokes(bracket, laid, writes)).collect_vec();

        // The slots that are surely overwritten. Each is struck out when a write carries its symbol elsewhere.
        let mut lifted: Vec<(&Item, usize)> = Vec::new();
        for (((bracket, laid), _), strokes) in sides().zip(&strokes) {
            for (nth, layer) in (0..bracket.items.len()).cartesian_product(0..LAYERS) {
                let under = strokes.iter().any(|stroke| stroke.under == Some(nth)).then_some(nth);
                let mut over = strokes.iter().filter(|stroke| stroke.under == under);
                if over.all(|stroke| !self.keeps(stroke, bracket, laid, layer)) {
                    lifted.push((laid.last_item(nth), layer));
                }
            }
        }

        let mut writes = Writes::default();
        for (((bracket, laid), _), strokes) in sides().zip(&strokes) {
            for (stroke, layer) in strokes.iter().cartesian_product(0..LAYERS) {
                if self.keeps(stroke, bracket, laid, layer) {
                    continue;
                }
                let is_beneath = |&nth: &usize| match stroke.under {
                    Some(under) => nth == under,
                    None => strokes.iter().all(|other| other.under != Some(nth)),
                };
                let beneath =
                    (0..bracket.items.len()).filter(is_beneath).map(|nth| &laid.last_item(nth).classes[layer]);
                let over = beneath.fold(self.program.alphabet.none(), |all, class| &all | class);
                self.write(stroke, laid, layer, over, &mut lifted, &mut writes);
            }
        }
        let single = lifted.into_iter().filter(|(item, _)| item.run.is_none());
        writes.spent = single.map(|(item, layer)| item.classes[layer].clone()).collect();
        writes
    }

    /// Whether a write leaves a layer as it is.
    fn keeps(&self, &Stroke { write, under, .. }: &Stroke, bracket: &Bracket, laid: &Laid, layer: usize) -> bool {
        let alphabet = &self.program.alphabet;
        let is_captured = |variable| {
            let capture = under.and_then(|nth| [bracket.items[nth].capture, bracket.items[nth].floor_capture][layer]);
            capture.map(Capture::variable) == Some(variable)
        };
        let is_always = |same: &dyn Fn(Symbol) -> bool| {
            under.is_some_and(|nth| members(&laid.last_item(nth).classes[layer]).all(|own| own == VOID || same(own)))
        };
        match (layer, &write.piece, &write.floor) {
            (CONTENT, PieceWrite::Keep, _) | (FLOOR, _, None) => true,
            (CONTENT, PieceWrite::RunForward, _) => under.is_some(),
            (CONTENT, PieceWrite::Variable(variable), _) | (FLOOR, _, Some(FloorWrite::Variable(variable))) => {
                is_captured(*variable)
            }
            (CONTENT, PieceWrite::Label(label), _) => is_always(&|own| alphabet.label(own) == Some(*label)),
            (FLOOR, _, Some(FloorWrite::Floor(floor))) => is_always(&|own| alphabet.floor(own) == Some(*floor)),
            _ => false,
        }
    }

    fn write(
        &mut self,
        stroke: &Stroke,
        laid: &Laid,
        layer: usize,
        over: Class,
        lifted: &mut Vec<(&Item, usize)>,
        writes: &mut Writes,
    ) {
        let write = stroke.write;
        let index = self.length_register(Key::of(write, 0));
        let place = if write.run.is_some() { stroke.start.clone().past(index, 1) } else { stroke.start.clone() };
        let constant = |symbol: Option<Symbol>| symbol.map_or(Expr::Miss, |symbol| Expr::Const(symbol.into()));
        let (symbol, is_late) = match (layer, &write.piece, &write.floor) {
            (CONTENT, PieceWrite::Label(label), _) => (constant(self.program.alphabet.of_label(*label)), false),
            (FLOOR, _, Some(FloorWrite::Floor(floor))) => (constant(self.program.alphabet.of_floor(*floor)), false),
            (CONTENT, PieceWrite::Variable(variable), _) | (FLOOR, _, Some(FloorWrite::Variable(variable))) => {
                (self.symbol(self.bindings[variable.0].symbol), false)
            }
            (CONTENT, PieceWrite::Numbered(number), _) => (self.translated(Translation::NumberToSymbol, number), true),
            (CONTENT, PieceWrite::Computed(label), _) => (self.translated(Translation::LabelToSymbol, label), true),
            (FLOOR, _, Some(FloorWrite::Computed(floor))) => (self.translated(Translation::FloorToSymbol, floor), true),
            (_, piece, _) => {
                let run = write.run.expect("only a run is copied");
                let source = match piece {
                    PieceWrite::RunReversed => laid.after(run, laid.start(run)).ahead(-1).past(index, -1),
                    _ => laid.start(run).past(index, 1),
                };
                (Expr::Symbol(Source::Slot(CONTENT, source)), false)
            }
        };

        let is_source = |&(item, own): &(&Item, usize)| match (&symbol, write.run) {
            _ if own != layer => false,
            (Expr::Symbol(Source::Slot(..)), Some(run)) => std::ptr::eq(item, laid.last_item(run)),
            (Expr::Symbol(Source::Register(register)), None) => item.run.is_none() && item.symbols[layer] == *register,
            (&Expr::Const(symbol), None) => {
                item.run.is_none() && only_member(&item.classes[layer]) == Some(symbol as Symbol)
            }
            _ => false,
        };
        let is_carried = lifted.iter().position(is_source).map(|at| lifted.swap_remove(at)).is_some();

        let mut add = |effect, is_late| {
            let looped = match write.run {
                Some(run) => Effect::ForEach(index, laid.length(run), vec![effect]),
                None => effect,
            };
            writes.effects.push((looped, is_late));
        };
        if matches!((layer, &write.piece), (CONTENT, PieceWrite::Numbered(_))) {
            let alphabet = &self.program.alphabet;
            let unnumbered = &alphabet.contents_where(|label| self.puzzle.number(label).is_none()) & &alphabet.rigid();
            if !unnumbered.is_disjoint(&over) {
                add(Effect::Require(Expr::In(Source::Slot(CONTENT, place.clone()), unnumbered).negated()), false);
            }
        }
        add(Effect::Write(Write { layer, place, symbol, over, is_carried }), is_late);
    }
}

fn strokes<'r>(bracket: &Bracket, laid: &Laid, writes: &'r [puzzle::Write]) -> Vec<Stroke<'r>> {
    if bracket.has_several_rows() || !laid.pattern.has_runs() {
        let stroke = |(nth, write)| Stroke { write, start: laid.start(nth), under: Some(nth) };
        return writes.iter().enumerate().map(stroke).collect();
    }
    let starts = (0..bracket.items.len()).map(|nth| laid.start(nth)).collect_vec();
    let mut next = starts[0].clone();
    let stroke = |write: &'r puzzle::Write| {
        let end = write.run.map_or(next.ahead(1), |run| laid.after(run, next.clone()));
        let start = std::mem::replace(&mut next, end);
        let is_under = |&nth: &usize| starts[nth] == start && bracket.items[nth].run.map(|_| nth) == write.run;
        Stroke { write, under: (0..starts.len()).find(is_under), start }
    };
    writes.iter().map(stroke).collect()
}

impl Laid {
    fn start(&self, nth: usize) -> Place {
        self.pattern.place(self.items[nth].start)
    }

    fn last_item(&self, nth: usize) -> &Item {
        &self.pattern.items[self.items[nth].end - 1]
    }

    fn run(&self, nth: usize) -> Register {
        self.last_item(nth).run.expect("the item is a run")
    }

    /// A place, moved on by the length of a run.
    fn after(&self, nth: usize, place: Place) -> Place {
        place.ahead(self.items[nth].len() as isize - 1).past(self.run(nth), 1)
    }

    fn length(&self, nth: usize) -> Expr {
        Expr::arithmetic(Operator::Add, Expr::Number(self.run(nth)), Expr::Const(self.items[nth].len() as i64 - 1))
    }
}
