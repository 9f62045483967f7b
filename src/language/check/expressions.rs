//! Types expressions as numbers or as conditions.

use super::names::{Meaning, is_lower_case};
use super::{Checker, SymbolKind};
use crate::language::syntax::tree::{self, Expr, Form, Member, Word};
use crate::puzzle::board::Label;
use crate::puzzle::*;
use crate::text::diagnostic::{Code, Diagnostic, plural, quote};
use crate::text::source::Span;

enum Typed {
    Number(Number),
    Condition(Condition),
}

const FUNCTIONS: [&str; 10] = ["abs", "all", "column", "count", "length", "max", "min", "no", "row", "some"];

fn bare(expr: &Expr) -> &Expr {
    match &*expr.form {
        Form::Parenthesised(inner) => bare(inner),
        _ => expr,
    }
}

fn as_member(expr: &Expr) -> Option<&Member> {
    match &*bare(expr).form {
        Form::Subject(class) if class.members.len() == 1 => class.members.first(),
        _ => None,
    }
}

fn as_name(expr: &Expr) -> Option<&Word> {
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

fn negated_if(negated: bool, condition: Condition) -> Typed {
    Typed::Condition(if negated { Condition::Not(Box::new(condition)) } else { condition })
}

impl Checker<'_> {
    pub(super) fn number(&mut self, expr: &Expr) -> Option<Number> {
        match self.typed(expr)? {
            Typed::Number(number) => Some(number),
            Typed::Condition(_) => self.fail(
                Diagnostic::new(Code::TypeMismatch, "a number is needed here, but this is a condition")
                    .at(&expr.span, "true or false")
                    .help(
                        "`count(…)` gives a number; for a cost that depends on a condition, write two moves with `if`",
                    ),
            ),
        }
    }

    pub(super) fn condition(&mut self, expr: &Expr) -> Option<Condition> {
        match self.typed(expr)? {
            Typed::Condition(condition) => Some(condition),
            Typed::Number(_) => self.fail(
                Diagnostic::new(Code::TypeMismatch, "a condition is needed here, but this is a number")
                    .at(&expr.span, "a number")
                    .help("compare it with something, as in `… > 0`"),
            ),
        }
    }

    fn numbers(&mut self, a: &Expr, b: &Expr) -> Option<Box<[Number; 2]>> {
        let (a, b) = (self.number(a), self.number(b));
        Some(Box::new([a?, b?]))
    }

    fn typed(&mut self, expr: &Expr) -> Option<Typed> {
        match &*expr.form {
            Form::Parenthesised(inner) => self.typed(inner),
            Form::Subject(class) => self.subject(class),
            Form::Not(inner) => Some(negated_if(true, self.condition(inner)?)),
            Form::Negate(inner) => {
                let pair = Box::new([Number::Literal(0), self.number(inner)?]);
                self.arithmetic(Operator::Subtract, pair, &expr.span)
            }
            Form::At(class, row, column) => {
                let (selection, place) = (self.selection(class, &None), self.numbers(row, column));
                Some(Typed::Condition(Condition::At(selection?, place?)))
            }
            Form::Is(subject, class) => {
                let (variable, class) = (self.tested_variable(subject), self.class(class));
                Some(Typed::Condition(Condition::Is(variable?, class?)))
            }
            Form::Binary(operator, left, right) => self.binary(operator, left, right),
            Form::Call(name, arguments) => self.call(name, arguments, &expr.span),
            Form::Tally(name, tree::Selection { class, floors }) => {
                let selection = self.selection(class, floors)?;
                match name.text.as_str() {
                    "all" if floors.is_some() => Some(Typed::Condition(Condition::AllOn(selection))),
                    _ => self.tally(name, Things::Pieces(selection), &class.span),
                }
            }
            Form::Search(name, search) => {
                let things = Things::Matches(Box::new(self.scoped(|checker| checker.search(search))?));
                self.tally(name, things, &search.brackets[0].span)
            }
        }
    }

    fn tested_variable(&mut self, subject: &tree::Class) -> Option<Variable> {
        match subject.as_name().filter(|name| is_lower_case(&name.text)) {
            Some(name) => self.variable(name, SymbolKind::Variable, Carried::Content),
            None => self.fail(
                Diagnostic::new(Code::TypeMismatch, "`is` tests a variable")
                    .at(&subject.span, "not a variable")
                    .help("for a piece on a floor, write `some(Box on Store)`; for a place, `Box at (1, 1)`"),
            ),
        }
    }

    fn subject(&mut self, class: &tree::Class) -> Option<Typed> {
        let number = |number| Some(Typed::Number(number));
        let name = match &class.members[..] {
            [Member::Number(integer)] => return number(Number::Literal(integer.value)),
            [Member::Name(name)] if is_lower_case(&name.text) && !["any", "edge"].contains(&name.text.as_str()) => name,
            _ => {
                self.class(class)?;
                return self.fail(
                    Diagnostic::new(
                        Code::TypeMismatch,
                        format!("{} is a piece, not a number or a condition", quote(class.span.text())),
                    )
                    .at(&class.span, "what about it?")
                    .help(format!("write `some({0})`, `count({0})` or `{0} at (1, 1)`", class.span.text())),
                );
            }
        };
        if self.bound(&name.text).is_some() {
            return number(Number::Of(self.variable(name, SymbolKind::Variable, Carried::Content)?));
        }
        match (self.meaning(name), name.text.as_str()) {
            (Some(Meaning::Counter(counter)), _) => number(Number::Counter(counter)),
            (_, "rows") => number(Number::Size(Axis::Row)),
            (_, "columns") => number(Number::Size(Axis::Column)),
            (_, "sorted") if self.puzzle.numbered.is_empty() && self.can_read_drawings => self.fail(
                Diagnostic::new(Code::TypeMismatch, "`sorted` needs numbered pieces, and the spec has none")
                    .at(&name.span, "nothing to sort")
                    .help("declare them without quotes and without `alike`, as in `piece Tile 1..9`"),
            ),
            (_, "sorted") => Some(Typed::Condition(Condition::Sorted)),
            (_, "board" | "target") => self.fail(only_compared(&name.span)),
            _ => {
                let kinds = [SymbolKind::Counter, SymbolKind::Variable, SymbolKind::Piece];
                self.unknown(name, "counter or variable", &kinds, &["rows", "columns", "sorted", "board", "target"])
            }
        }
    }

    fn binary(&mut self, operator: &Word, left: &Expr, right: &Expr) -> Option<Typed> {
        let text = operator.text.as_str();
        if let Some((_, right_word)) = [("=", "=="), ("&&", "and"), ("||", "or")].iter().find(|pair| pair.0 == text) {
            self.report(
                Diagnostic::new(Code::Syntax, format!("a condition has `{right_word}`, not `{text}`"))
                    .at(&operator.span, "not an operator")
                    .help(format!("write `{right_word}`"))
                    .fix(&operator.span, *right_word),
            );
        }
        if let Some(comparison) = comparison(text) {
            return self.compare(comparison, operator, left, right);
        }
        let arithmetic = match text {
            "+" => Operator::Add,
            "-" => Operator::Subtract,
            "*" => Operator::Multiply,
            "/" => Operator::Divide,
            "%" => Operator::Remainder,
            _ => {
                let (left, right) = (self.condition(left), self.condition(right));
                let join = if matches!(text, "and" | "&&") { Condition::And } else { Condition::Or };
                return Some(Typed::Condition(join(Box::new([left?, right?]))));
            }
        };
        let pair = self.numbers(left, right)?;
        self.arithmetic(arithmetic, pair, &operator.span)
    }

    /// Folds constants, but leaves an overflow to the moment that it is reached, since that may never come.
    fn arithmetic(&mut self, operator: Operator, pair: Box<[Number; 2]>, span: &Span) -> Option<Typed> {
        let folded = match *pair {
            [Number::Literal(a), Number::Literal(b)] => operator.apply(a, b),
            _ => None,
        };
        Some(Typed::Number(folded.map_or_else(|| Number::Arithmetic(operator, pair, span.clone()), Number::Literal)))
    }

    fn compare(&mut self, comparison: Comparison, operator: &Word, left: &Expr, right: &Expr) -> Option<Typed> {
        if let Form::Binary(earlier, _, middle) = &*left.form
            && self::comparison(&earlier.text).is_some()
        {
            return self.fail(
                Diagnostic::new(Code::TypeMismatch, "comparisons do not chain")
                    .at(&operator.span, "a second comparison")
                    .at(&earlier.span, "after this one")
                    .help(format!("write `… and {} {} …`", middle.span.text(), operator.text)),
            );
        }
        let unequal = comparison == Comparison::Unequal;
        if unequal || comparison == Comparison::Equal {
            for (one, other) in [(left, right), (right, left)] {
                let Some(name) = as_name(one) else { continue };
                if name.text == "board" {
                    return Some(negated_if(unequal, self.board_test(other, &left.span.to(&right.span))?));
                }
                if self.bound(&name.text).is_some()
                    && let Some(tested) = self.compare_variable(name, other, unequal, &left.span.to(&right.span))
                {
                    return Some(negated_if(unequal, tested?));
                }
            }
        }
        Some(Typed::Condition(Condition::Compare(comparison, self.numbers(left, right)?)))
    }

    /// `x == …`, unless that compares numbers.
    fn compare_variable(
        &mut self,
        name: &Word,
        other: &Expr,
        unequal: bool,
        whole: &Span,
    ) -> Option<Option<Condition>> {
        let Form::Subject(class) = &*bare(other).form else { return None };
        match &class.members[..] {
            [Member::Number(_)] => None,
            [Member::Name(second)] if self.bound(&second.text).is_some() => {
                let first = self.variable(name, SymbolKind::Variable, Carried::Content);
                Some(first.and_then(|x| {
                    Some(Condition::Same(x, self.variable(second, SymbolKind::Variable, Carried::Content)?))
                }))
            }
            [Member::Name(word)] if is_lower_case(&word.text) && !["any", "edge"].contains(&word.text.as_str()) => None,
            _ => {
                let meant = format!("{} is {}{}", name.text, if unequal { "not " } else { "" }, class.span.text());
                Some(
                    self.fail(
                        Diagnostic::new(Code::TypeMismatch, "a variable is tested against a class with `is`")
                            .at(&class.span, "a class, not a variable or a number")
                            .help(format!("write `{meant}`"))
                            .fix(whole, meant),
                    ),
                )
            }
        }
    }

    fn board_test(&mut self, other: &Expr, whole: &Span) -> Option<Condition> {
        let drawing = match as_member(other) {
            Some(Member::Name(name)) if name.text == "target" => Drawing::Target,
            Some(Member::Glyph(text)) => {
                self.puzzle.picture_texts.push(text.clone());
                Drawing::Written(self.puzzle.picture_texts.len() - 1)
            }
            _ => return self.fail(only_compared(&other.span).suggest(other.span.text(), ["target"])),
        };
        Some(Condition::Shows(drawing, whole.clone()))
    }

    fn call(&mut self, name: &Word, arguments: &[Expr], whole: &Span) -> Option<Typed> {
        match (name.text.as_str(), arguments) {
            ("abs", [value]) => {
                let pair = Box::new([self.number(value)?, Number::Literal(0)]);
                self.arithmetic(Operator::Distance, pair, whole)
            }
            ("min" | "max", [_, _, ..]) => {
                let operator = if name.text == "min" { Operator::Min } else { Operator::Max };
                let numbers = self.each(arguments, Self::number)?.into_iter();
                numbers.reduce(|a, b| Number::Arithmetic(operator, Box::new([a, b]), whole.clone())).map(Typed::Number)
            }
            ("row", [subject]) => self.corner(Axis::Row, subject),
            ("column", [subject]) => self.corner(Axis::Column, subject),
            ("length", [run]) => match as_name(run) {
                Some(run) => {
                    Some(Typed::Number(Number::Length(self.variable(run, SymbolKind::Run, Carried::Place)?)))
                }
                None => self.fail(
                    Diagnostic::new(Code::BadRun, "`length` takes the name of a run")
                        .at(&run.span, "not a run")
                        .help("name one in a pattern, as in `r:any+`"),
                ),
            },
            (function, _) if FUNCTIONS.contains(&function) => {
                let wanted = if matches!(function, "min" | "max") { "two or more values" } else { "one value" };
                self.fail(
                    Diagnostic::new(Code::TypeMismatch, format!("`{function}` takes {wanted}"))
                        .at(whole, format!("{} here", plural(arguments.len(), "value")))
                        .help("separate the values with commas"),
                )
            }
            (function, _) => self.fail(
                Diagnostic::new(Code::UnknownName, format!("there is no function called {}", quote(function)))
                    .at(&name.span, "unknown function")
                    .help(format!("the functions are {}", crate::text::diagnostic::listing(&FUNCTIONS, "and")))
                    .suggest(function, FUNCTIONS),
            ),
        }
    }

    fn corner(&mut self, axis: Axis, subject: &Expr) -> Option<Typed> {
        if let Some(name) = as_name(subject).filter(|name| is_lower_case(&name.text) && name.text != "any") {
            return Some(Typed::Number(Number::Corner(
                axis,
                self.variable(name, SymbolKind::Variable, Carried::Place)?,
            )));
        }
        let (negated, inner) = match &*subject.form {
            Form::Not(inner) => (true, inner),
            _ => (false, subject),
        };
        match &*inner.form {
            Form::Subject(class) => {
                Some(Typed::Number(Number::FirstCorner(axis, self.class(&tree::Class { negated, ..class.clone() })?)))
            }
            _ => self.fail(
                Diagnostic::new(Code::TypeMismatch, "only a piece has a row and a column")
                    .at(&subject.span, "not a piece")
                    .help("name a variable or a class, as in `row(x)` or `row(King)`"),
            ),
        }
    }

    fn tally(&mut self, name: &Word, things: Things, argument: &Span) -> Option<Typed> {
        if matches!(&things, Things::Pieces(pieces) if pieces.class.only() == Some(Label::EDGE)) {
            return self.fail(
                Diagnostic::new(Code::BadClass, "`edge` is not on the board, so it cannot be counted")
                    .at(argument, "off the board")
                    .help("look for a piece beside it, as in `some([King edge])`"),
            );
        }
        match name.text.as_str() {
            "count" => Some(Typed::Number(Number::Count(things))),
            "all" => self.fail(
                Diagnostic::new(Code::TypeMismatch, "`all` takes a class on floors")
                    .at(argument, "no floor here")
                    .help("write it like `all(Box on Store)`, or say with `no(…)` what must not be there"),
            ),
            word => Some(negated_if(word == "no", Condition::Exists(things))),
        }
    }

    fn search(&mut self, written: &tree::Search) -> Option<Search> {
        let facings = self.facings(&written.directions);
        let brackets = self.left_side(&written.brackets);
        let reason = written.directions.first().map_or(&written.brackets[0].span, |word| &word.span);
        let effective: Vec<_> = facings.iter().map(|&facing| (facing, reason.clone())).collect();
        let faces = brackets.as_ref().and_then(|brackets| self.check_pattern_facings(brackets, &effective));
        let guard = self.maybe(&written.guard, Self::condition);
        faces?;
        Some(Search { facings, brackets: brackets?, guard: guard? })
    }
}

fn only_compared(span: &Span) -> Diagnostic {
    Diagnostic::new(Code::TypeMismatch, "the board can only be compared with a drawing")
        .at(span, "not such a comparison")
        .help("write `board == target` or `board == \"…\"`")
}
