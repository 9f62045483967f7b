//! Types expressions, and their operators.

use fixedbitset::FixedBitSet;

use super::directions::named;
use super::functions::FUNCTIONS;
use super::names::{Meaning, is_lower_case, is_reserved};
use super::values::{LabelValue, Numberless, Value, just_a_class, truth};
use super::variables::Held;
use super::{Checker, SymbolKind};
use crate::language::syntax::tree::{self, Expr, Form, Member, Word};
use crate::puzzle::*;
use crate::text::diagnostic::{Code, Diagnostic};
use crate::text::source::Span;

pub(super) fn bare(expr: &Expr) -> &Expr {
    match &*expr.form {
        Form::Parenthesised(inner) => bare(inner),
        _ => expr,
    }
}

pub(super) fn as_member(expr: &Expr) -> Option<&Member> {
    match &*bare(expr).form {
        Form::Subject(class) if class.members.len() == 1 => class.members.first(),
        _ => None,
    }
}

pub(super) fn as_name(expr: &Expr) -> Option<&Word> {
    match as_member(expr)? {
        Member::Name(name) => Some(name),
        _ => None,
    }
}

fn comparison(operator: &str) -> Option<Comparison> {
    Some(match operator {
        "<" => Comparison::Less,
        "<=" => Comparison::AtMost,
        "==" | "=" => Comparison::Equal,
        "!=" => Comparison::Unequal,
        ">=" => Comparison::AtLeast,
        ">" => Comparison::Greater,
        _ => return None,
    })
}

pub(super) fn negated_if(negated: bool, condition: Condition) -> Value {
    Value::Condition(if negated { Condition::Not(Box::new(condition)) } else { condition })
}

/// Whether it can only be a piece, a floor or a class of them.
fn is_class(class: &tree::Class) -> bool {
    match &class.members[..] {
        [Member::Number(_)] => false,
        [Member::Name(word)] => !is_lower_case(&word.text) || ["any", "edge", "plain"].contains(&word.text.as_str()),
        _ => true,
    }
}

impl Checker<'_> {
    fn numbers(&mut self, a: &Expr, b: &Expr) -> Option<Box<[Number; 2]>> {
        let (a, b) = (self.number(a), self.number(b));
        Some(Box::new([a?, b?]))
    }

    pub(super) fn value(&mut self, expr: &Expr) -> Option<Value> {
        let span = &expr.span;
        match &*expr.form {
            Form::Parenthesised(inner) => self.nested(span, |checker| checker.value(inner)),
            Form::If(test, yes, no) => self.nested(span, |checker| checker.conditional(test, yes, no)),
            Form::Subject(class) => self.subject(class),
            Form::Not(inner) => Some(negated_if(true, self.condition(inner)?)),
            Form::Negate(inner) => {
                Some(Value::Number(Number::Literal(0).then(Operator::Subtract, self.number(inner)?, span)))
            }
            Form::At(class, row, column) => {
                let (selection, place) =
                    (self.selection(class, &None), self.nested(span, |checker| checker.numbers(row, column)));
                Some(Value::Condition(Condition::At(selection?, place?)))
            }
            Form::Is(subject, class) => self.membership(subject, class).map(Value::Condition),
            Form::Bears(subject, bearing) => self.bearing(subject, bearing),
            Form::Chain(first, links) => self.chain(first, links),
            Form::Call(name, arguments) => self.nested(span, |checker| checker.call(name, arguments, span)),
            Form::Sum(name, number, search) => self.nested(span, |checker| checker.sum(name, number, search, span)),
            Form::Tally(name, tree::Selection { class, floors }) => {
                let selection = self.selection(class, floors)?;
                match name.text.as_str() {
                    "all" if floors.is_some() => Some(Value::Condition(Condition::AllOn(selection))),
                    _ => self.tally(name, Things::Pieces(selection), &class.span),
                }
            }
            Form::Search(name, search) => {
                let checked = self.nested(span, |checker| checker.search(search))?;
                self.tally(name, Things::Matches(Box::new(checked)), &search.brackets[0].span)
            }
        }
    }

    fn membership(&mut self, subject: &Expr, class: &tree::Class) -> Option<Condition> {
        let not_a_label = Diagnostic::new(Code::TypeMismatch, "`is` tests a variable");
        if matches!(&*subject.form, Form::Subject(own) if is_class(own) && !self.is_written_label(own)) {
            let help = "for a piece on a floor, write `some(Box on Store)`; for a place, `Box at (1, 1)`";
            return self.fail(not_a_label.at(&subject.span, "not a variable").help(help));
        }
        Some(match self.value(subject)? {
            Value::Label(LabelValue { index: Number::Label(Layer::Piece, variable), .. }) => {
                Condition::Is(variable, self.class(class)?)
            }
            Value::Label(LabelValue { layer: Layer::Piece, index, .. }) => {
                Condition::Among(Box::new(index), self.class(class)?.into_bits())
            }
            Value::Label(LabelValue { index, .. }) => {
                Condition::Among(Box::new(index), self.floors(class)?.into_bits())
            }
            value => {
                let help = match value {
                    Value::Direction(_) => "a direction is tested against directions, as in `facing is up down`",
                    _ => "numbers are compared with `==`",
                };
                return self.fail(not_a_label.at(&subject.span, value.noun()).help(help));
            }
        })
    }

    /// `facing is up`.
    fn bearing(&mut self, subject: &Expr, bearing: &tree::Bearing) -> Option<Value> {
        let set = self.direction_values(&bearing.directions);
        let direction = match self.value_or_facing(subject)? {
            Value::Direction(direction) => direction,
            value => {
                return self.fail(
                    Diagnostic::new(
                        Code::TypeMismatch,
                        format!("a direction is needed here, but this is {}", value.noun()),
                    )
                    .at(&subject.span, "not a direction")
                    .help(format!("to test the way of the move, write `facing is {}`", bearing.directions[0].text)),
                );
            }
        };
        let set: FixedBitSet = set?.into_iter().map(|index| index as usize).collect();
        Some(negated_if(bearing.negated, Condition::Among(Box::new(direction), set)))
    }

    fn written_label(&mut self, member: &Member) -> Option<Value> {
        let (layer, index) = self.sole_label(member)?;
        let labels = if layer == Layer::Piece { &self.puzzle.labels } else { &self.puzzle.floors };
        let numberless = labels[index as usize].number.is_none().then_some(Numberless::Written);
        Some(Value::Label(LabelValue { layer, index: Number::Literal(index), numberless }))
    }

    fn subject(&mut self, class: &tree::Class) -> Option<Value> {
        let number = |number| Some(Value::Number(number));
        let name = match &class.members[..] {
            [Member::Number(integer)] => return number(Number::Literal(integer.value)),
            [Member::Name(name)] if !is_class(class) => name,
            [member] if self.is_written_label(class) => return self.written_label(member),
            _ => {
                self.class(class)?;
                return self.fail(just_a_class(class));
            }
        };
        match self.held(name) {
            Some(Held::Unknown) => return None,
            Some(Held::Value(argument)) => {
                self.write_out(argument.size, argument.depth, &name.span)?;
                return Some(argument.value.clone());
            }
            Some(Held::Match(_)) => {
                let (layer, variable) = self.cell_variable(name)?;
                return Some(Value::of(Sort::Label(layer), Number::Label(layer, variable)));
            }
            None => {}
        }
        match (self.meaning(name), name.text.as_str()) {
            (Some(Meaning::Counter(counter)), _) => number(Number::Counter(counter)),
            (Some(Meaning::Definition(definition)), _) => self.apply(definition, &[], &name.span),
            (Some(Meaning::Table(function)), _) => self.look_up(&function, &[], &name.span),
            (Some(Meaning::Field(field)), _) => self.read_field(field, &[], &name.span),
            (Some(Meaning::Broken), _) => None,
            (_, "rows") => number(Number::Size(Axis::Row)),
            (_, "columns") => number(Number::Size(Axis::Column)),
            (_, "sorted") if self.puzzle.numbered.is_empty() && self.can_read_drawings => self.fail(
                Diagnostic::new(Code::TypeMismatch, "`sorted` needs numbered pieces, and the spec has none")
                    .at(&name.span, "nothing to sort")
                    .help("declare them without quotes and without `alike`, as in `piece Tile 1..9`"),
            ),
            (_, "sorted") => Some(Value::Condition(Condition::Sorted)),
            (_, "board" | "target") => self.fail(only_compared(&name.span)),
            (_, "facing") => Some(Value::Direction(Number::Facing(self.facing(&name.span)?))),
            _ if !named(name).is_empty() => Some(Value::Direction(Number::Literal(self.direction_value(name)?))),
            (_, function) if FUNCTIONS.contains(&function) && is_reserved(function) => self.fail(
                Diagnostic::new(Code::TypeMismatch, format!("`{function}` is a function, and is given nothing"))
                    .at(&name.span, "of what?")
                    .help(format!("name what it is about in parentheses, as in `{function}(x)`")),
            ),
            _ => {
                use SymbolKind::{Choice, Counter, Let, Parameter, Piece, Variable};
                let words = ["rows", "columns", "sorted", "board", "target"];
                self.unknown(name, "counter or variable", &[Counter, Variable, Choice, Parameter, Let, Piece], &words)
            }
        }
    }

    fn chain(&mut self, first: &Expr, links: &[(Word, Expr)]) -> Option<Value> {
        for (operator, _) in links {
            let text = operator.text.as_str();
            if let Some((_, meant)) = [("=", "=="), ("&&", "and"), ("||", "or")].iter().find(|pair| pair.0 == text) {
                self.report(
                    Diagnostic::new(Code::Syntax, format!("a condition has `{meant}`, not `{text}`"))
                        .at(&operator.span, "not an operator")
                        .help(format!("write `{meant}`"))
                        .fix(&operator.span, *meant),
                );
            }
        }
        let operands: Vec<&Expr> = [first].into_iter().chain(links.iter().map(|(_, operand)| operand)).collect();
        let (operator, second) = &links[0];
        match (operator.text.as_str(), comparison(&operator.text)) {
            (_, Some(_))
                if let [(_, b), (middle, c), (_, d)] = links
                    && ["==", "!="].contains(&middle.text.as_str())
                    && operator.text.starts_with(['<', '>']) =>
            {
                let (whole, halves) = (first.span.to(&d.span), [first.span.to(&b.span), c.span.to(&d.span)]);
                let mistake = Diagnostic::new(Code::TypeMismatch, "comparisons do not chain")
                    .at(&middle.span, "between two others");
                self.fail(
                    mistake.rewrite(&whole, format!("({}) {} ({})", halves[0].text(), middle.text, halves[1].text())),
                )
            }
            (_, Some(_)) if let Some((again, _)) = links.get(1) => self.fail(
                Diagnostic::new(Code::TypeMismatch, "comparisons do not chain")
                    .at(&again.span, "a second comparison")
                    .at(&operator.span, "after this one")
                    .help(format!("write `… and {} {} …`", second.span.text(), again.text)),
            ),
            (_, Some(comparison)) => self.compare(comparison, first, second),
            (word @ ("and" | "&&" | "or" | "||"), _) => {
                let join = if matches!(word, "and" | "&&") { Condition::And } else { Condition::Or };
                Some(Value::Condition(join(self.each(&operands, |checker, operand| checker.condition(operand))?)))
            }
            _ => {
                let mut numbers = self.each(&operands, |checker, operand| checker.number(operand))?.into_iter();
                let first = numbers.next()?;
                let steps = links.iter().zip(numbers);
                Some(Value::Number(
                    steps.fold(first, |a, ((sign, _), b)| a.then(arithmetic(&sign.text), b, &sign.span)),
                ))
            }
        }
    }

    fn compare(&mut self, comparison: Comparison, left: &Expr, right: &Expr) -> Option<Value> {
        let (unequal, whole) = (comparison == Comparison::Unequal, left.span.to(&right.span));
        if !unequal && comparison != Comparison::Equal {
            return Some(Value::Condition(Condition::Compare(comparison, self.numbers(left, right)?)));
        }
        for (one, other) in [(left, right), (right, left)] {
            if as_name(one).is_some_and(|name| name.text == "board") {
                return Some(negated_if(unequal, self.board_test(other, &whole)?));
            }
            if let Some(set) = self.meant_for_is(one, other) {
                let meant = format!("{} is {}{}", bare(one).span.text(), if unequal { "not " } else { "" }, set.text());
                return self.fail(
                    Diagnostic::new(
                        Code::TypeMismatch,
                        "a value is tested against a class, or several directions, with `is`",
                    )
                    .at(set, "not one value")
                    .help(format!("write `{meant}`"))
                    .fix(&whole, meant),
                );
            }
        }
        let (a, b) = (self.value(left), self.value(right));
        let pair = match (a, b) {
            (Some(Value::Label(a)), Some(Value::Label(b))) if a.layer == b.layer => {
                match [a.index, b.index].map(|index| self.bare_index(a.layer, index)) {
                    [Number::Label(Layer::Piece, x), Number::Label(Layer::Piece, y)] => {
                        return Some(negated_if(unequal, Condition::Same(x, y)));
                    }
                    [Number::Label(Layer::Piece, x), Number::Literal(index)] => {
                        let mut class = self.labels_from(0);
                        class.narrow(&FixedBitSet::from_iter([index as usize]));
                        return Some(negated_if(unequal, Condition::Is(x, class)));
                    }
                    indices => indices,
                }
            }
            (Some(Value::Direction(a)), Some(Value::Direction(b))) => [a, b],
            (Some(a), Some(b)) if !can_be_compared(&a, &b) => {
                return self.fail(
                    Diagnostic::new(Code::TypeMismatch, format!("{} cannot be compared with {}", a.noun(), b.noun()))
                        .at(&right.span, b.noun())
                        .at(&left.span, a.noun())
                        .help("compare like with like; a floor is named after `on`, as `f` is in `[Box on f]`"),
                );
            }
            (Some(Value::Condition(a)), Some(Value::Condition(b))) => [a, b].map(truth),
            // Beside a parameter or a mistake, whose type is not known, any type may be right.
            (None, _) | (_, None) => return None,
            (Some(a), Some(b)) => {
                let (a, b) = (self.as_number(a, &left.span), self.as_number(b, &right.span));
                [a?, b?]
            }
        };
        Some(Value::Condition(Condition::Compare(comparison, Box::new(pair))))
    }

    /// The class or direction, if a comparison sets it beside what `is` would test.
    fn meant_for_is<'e>(&self, tested: &Expr, other: &'e Expr) -> Option<&'e Span> {
        let Form::Subject(class) = &*bare(other).form else { return None };
        let is_table = |name: &Word| matches!(self.names.declared.get(&name.text), Some((_, Meaning::Table(_))));
        let is_meant = match (as_name(tested), &*bare(tested).form) {
            _ if class.as_name().is_some_and(|word| named(word).len() > 1) => true,
            _ if !is_class(class) || self.is_written_label(class) => false,
            (Some(name), _) => self.bound(&name.text).is_some(),
            (None, Form::Call(name, _)) => is_table(name),
            _ => false,
        };
        is_meant.then_some(&class.span)
    }

    fn board_test(&mut self, other: &Expr, whole: &Span) -> Option<Condition> {
        let drawing = match as_member(other) {
            Some(Member::Name(name)) if name.text == "target" => Drawing::Target,
            Some(Member::Glyph(text)) => {
                let texts = &mut self.puzzle.picture_texts;
                Drawing::Written(texts.iter().position(|known| known.span == text.span).unwrap_or_else(|| {
                    texts.push(text.clone());
                    texts.len() - 1
                }))
            }
            _ => return self.fail(only_compared(&other.span).suggest(other.span.text(), ["target"])),
        };
        Some(Condition::Shows(drawing, whole.clone()))
    }
}

/// A piece and a floor are compared by their numbers, unless one is written out and has none.
fn can_be_compared(a: &Value, b: &Value) -> bool {
    let is_bare = |label: &LabelValue| matches!(label.numberless, Some(Numberless::Written));
    !matches!((a, b), (Value::Label(a), Value::Label(b)) if is_bare(a) || is_bare(b))
}

fn arithmetic(sign: &str) -> Operator {
    match sign {
        "+" => Operator::Add,
        "-" => Operator::Subtract,
        "*" => Operator::Multiply,
        "/" => Operator::Divide,
        _ => Operator::Remainder,
    }
}

fn only_compared(span: &Span) -> Diagnostic {
    Diagnostic::new(Code::TypeMismatch, "the board can only be compared with a drawing")
        .at(span, "not such a comparison")
        .help("write `board == target` or `board == \"…\"`")
}
