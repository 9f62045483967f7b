//! Expressions, with their operators in the order of precedence.

use std::sync::LazyLock;

use pest::pratt_parser::{Assoc, Op, PrattParser};

use super::{Built, Node, R, class, search, selection};
use crate::language::syntax::tree::*;
use crate::text::source::Span;

/// From the loosest to the tightest.
static PRECEDENCE: LazyLock<PrattParser<R>> = LazyLock::new(|| {
    PrattParser::new()
        .op(Op::infix(R::or, Assoc::Left))
        .op(Op::infix(R::and, Assoc::Left))
        .op(Op::prefix(R::negation))
        .op(Op::infix(R::comparison, Assoc::Left))
        .op(Op::infix(R::additive, Assoc::Left))
        .op(Op::infix(R::multiplicative, Assoc::Left))
        .op(Op::prefix(R::sign))
        .op(Op::postfix(R::membership))
});

/// An operand, with the class of its operators if it is a chain that more of that class would extend.
struct Operand {
    expr: Expr,
    operators: Option<R>,
}

impl Operand {
    fn new(span: Span, form: Form) -> Operand {
        Operand { expr: Expr { span, form: Box::new(form) }, operators: None }
    }
}

pub(super) fn expression(node: Node) -> Built<Expr> {
    let within = node.within;
    let parsed: Built<Operand> = PRECEDENCE
        .map_primary(|pair| Ok(Operand { expr: primary(Node { within, pair })?, operators: None }))
        .map_prefix(|pair, operand| Ok(prefixed(Node { within, pair }, operand?)))
        .map_postfix(|operand, pair| membership(operand?.expr, Node { within, pair }))
        .map_infix(|left, pair, right| Ok(chained(left?, Node { within, pair }, right?.expr)))
        .parse(node.pair.into_inner());
    Ok(parsed?.expr)
}

/// Any number of `not`s or signs says no more than one or two do.
fn prefixed(prefixes: Node, operand: Operand) -> Operand {
    let form = if prefixes.rule() == R::negation { Form::Not } else { Form::Negate };
    let span = prefixes.span().to(&operand.expr.span);
    let once = Operand::new(span.clone(), form(operand.expr));
    if prefixes.pair.into_inner().len() % 2 == 1 { once } else { Operand::new(span, form(once.expr)) }
}

fn membership(subject: Expr, node: Node) -> Built<Operand> {
    let (span, set) = (subject.span.to(&node.span()), node.parts().next());
    if set.rule() == R::class {
        return Ok(Operand::new(span, Form::Is(subject, class(set)?)));
    }
    let mut parts = set.parts();
    let negated = parts.take(R::kw_not).is_some();
    let directions = parts.all(R::direction, |direction| Ok(direction.word()))?;
    Ok(Operand::new(span, Form::Bears(subject, Bearing { negated, directions })))
}

fn chained(mut left: Operand, operator: Node, right: Expr) -> Operand {
    let (span, operators) = (left.expr.span.to(&right.span), Some(operator.rule()));
    match &mut *left.expr.form {
        Form::Chain(_, links) if left.operators == operators => {
            links.push((operator.word(), right));
            left.expr.span = span;
            left
        }
        _ => Operand { operators, ..Operand::new(span, Form::Chain(left.expr, vec![(operator.word(), right)])) },
    }
}

pub(super) fn primary(node: Node) -> Built<Expr> {
    let mut parts = node.parts();
    let form = match node.rule() {
        R::computed => match parts.next() {
            inner if inner.rule() == R::expression => Form::Parenthesised(expression(inner)?),
            conditional => {
                let mut parts = conditional.parts();
                Form::If(expression(parts.next())?, expression(parts.next())?, expression(parts.next())?)
            }
        },
        R::call => {
            let (name, mut arguments) = (parts.next().word(), parts.all(R::expression, expression)?);
            match parts.take(R::kw_for) {
                Some(_) => Form::Sum(name, arguments.remove(0), search(parts.next().parts())?),
                None => Form::Call(name, arguments),
            }
        }
        R::tally => match (parts.next().word(), parts.next()) {
            (name, argument) if argument.rule() == R::selection => Form::Tally(name, selection(argument)?),
            (name, argument) => Form::Search(name, search(argument.parts())?),
        },
        _ => {
            let members = parts.members()?;
            let span = members[0].span().to(members[members.len() - 1].span());
            let subject = Class { span, negated: false, members };
            match parts.take(R::kw_at) {
                Some(_) => Form::At(subject, expression(parts.next())?, expression(parts.next())?),
                None => Form::Subject(subject),
            }
        }
    };
    Ok(Expr { span: node.span(), form: Box::new(form) })
}
