//! The parser's pairs to a tree.

use std::iter::Peekable;
use std::sync::LazyLock;

use pest::iterators::{Pair, Pairs};
use pest::pratt_parser::{Assoc, Op, PrattParser};

use super::Rule as R;
use super::strings::{self, composed};
use super::tree::*;
use crate::puzzle::{Expectation, Reach};
use crate::text::diagnostic::{Code, Diagnostic, quote};
use crate::text::source::{Span, Text};

type Built<T> = Result<T, Diagnostic>;

pub fn statement(within: &Span, pair: Pair<R>) -> Built<Body> {
    let node = Node { within, pair };
    let mut parts = node.parts();
    let keyword = parts.next();
    Ok(match keyword.rule() {
        R::kw_puzzle => Body::Title(parts.next().text()?),
        R::kw_use => Body::Use(parts.next().text()?),
        R::kw_allow => Body::Allow(parts.all(R::move_name, |code| Ok(code.word()))?),
        R::kw_grid => Body::Grid(parts.all(R::grid_option, |option| Ok(option.word()))?),
        R::kw_piece => Body::Piece(kind(parts)?),
        R::kw_floor => Body::Floor(kind(parts)?),
        R::kw_empty => Body::Empty(parts.all(R::string, Node::text)?),
        R::kw_void => Body::Void(parts.all(R::string, Node::text)?),
        R::kw_glyph => Body::Glyph(parts.next().text()?, selection(parts.next())?),
        R::kw_group => Body::Group(parts.next().word(), class(parts.next())?),
        R::kw_counter => Body::Counter(Counter {
            name: parts.next().word(),
            low: parts.next().integer()?,
            high: parts.next().integer()?,
            start: parts.maybe(R::signed, Node::integer)?,
        }),
        R::kw_joined => Body::Joined(search(parts.next().parts())?),
        R::kw_table => Body::Table(Table {
            name: parts.next().word(),
            entries: parts.all(R::entry, |entry| entry.parts().all(R::entry_item, glyphs))?,
            otherwise: parts.maybe(R::entry_item, glyphs)?,
        }),
        R::kw_let => Body::Let(Let {
            name: parts.next().word(),
            parameters: parts.all(R::name, |name| Ok(name.word()))?,
            body: expression(parts.next())?,
        }),
        R::kw_step => Body::Step(parts.next().word(), parts.all(R::step, step)?),
        R::kw_move => Body::Move(Move {
            name: parts.next().word(),
            directions: directions(&mut parts),
            steps: parts.all(R::step, step)?,
            cost: parts.maybe(R::expression, expression)?,
        }),
        R::kw_after => Body::After(keyword.span(), parts.all(R::step, step)?),
        R::kw_start => Body::Start(keyword.span(), parts.all(R::step, step)?),
        R::kw_goal => Body::Goal(expression(parts.next())?),
        R::kw_never => Body::Never(expression(parts.next())?),
        R::kw_require => Body::Require(expression(parts.next())?, parts.maybe(R::string, Node::text)?),
        R::kw_input => Body::Input(input(parts)?),
        _ => Body::Level(level(keyword.span(), parts)?),
    })
}

pub fn lone_expression(within: &Span, pair: Pair<R>) -> Built<Expr> {
    expression(Node { within, pair })
}

struct Node<'a> {
    within: &'a Span,
    pair: Pair<'a, R>,
}

impl<'a> Node<'a> {
    fn rule(&self) -> R {
        self.pair.as_rule()
    }

    /// Without the spaces and comments that the parser skipped after its last part.
    fn span(&self) -> Span {
        let mut last = self.pair.clone();
        while let Some(inner) = last.clone().into_inner().next_back() {
            last = inner;
        }
        self.within
            .source
            .span(self.within.start + self.pair.as_span().start()..self.within.start + last.as_span().end())
    }

    fn parts(&self) -> Parts<'a> {
        Parts { within: self.within, pairs: self.pair.clone().into_inner().peekable() }
    }

    fn word(self) -> Word {
        Word { text: composed(self.pair.as_str()), span: self.span() }
    }

    fn text(self) -> Built<Text> {
        strings::text(self.span())
    }

    fn integer(self) -> Built<Integer> {
        let value = self.pair.as_str().parse().map_err(|_| {
            Diagnostic::new(Code::Arithmetic, format!("{} is too large a number", quote(self.pair.as_str())))
                .at(&self.span(), "does not fit in 64 bits")
                .help(format!("numbers go up to {}", i64::MAX))
        })?;
        Ok(Integer { value, span: self.span() })
    }
}

/// The children of a node, without the words and signs that only join them.
struct Parts<'a> {
    within: &'a Span,
    pairs: Peekable<Pairs<'a, R>>,
}

impl<'a> Parts<'a> {
    fn peek(&mut self) -> Option<R> {
        const JOINTS: [R; 22] = [
            R::arrow,
            R::assign,
            R::bar,
            R::close,
            R::close_bracket,
            R::colon,
            R::comma,
            R::open,
            R::open_bracket,
            R::slash,
            R::through,
            R::kw_then,
            R::kw_else,
            R::kw_cost,
            R::kw_if,
            R::kw_is,
            R::kw_on,
            R::kw_pushing,
            R::kw_to,
            R::kw_set,
            R::kw_slide,
            R::kw_until,
        ];
        while self.pairs.next_if(|pair| JOINTS.contains(&pair.as_rule())).is_some() {}
        self.pairs.peek().map(Pair::as_rule)
    }

    fn any(&mut self) -> Option<Node<'a>> {
        self.peek()?;
        self.pairs.next().map(|pair| Node { within: self.within, pair })
    }

    fn next(&mut self) -> Node<'a> {
        self.any().expect("the grammar requires this part")
    }

    fn take(&mut self, rule: R) -> Option<Node<'a>> {
        (self.peek() == Some(rule)).then(|| self.next())
    }

    fn maybe<T>(&mut self, rule: R, build: impl Fn(Node<'a>) -> Built<T>) -> Built<Option<T>> {
        self.take(rule).map(build).transpose()
    }

    fn all<T>(&mut self, rule: R, build: impl Fn(Node<'a>) -> Built<T>) -> Built<Vec<T>> {
        std::iter::from_fn(|| self.take(rule)).map(build).collect()
    }

    fn members(&mut self) -> Built<Vec<Member>> {
        let mut members = Vec::new();
        while let Some(rule @ (R::name | R::direction | R::string | R::integer | R::signed | R::dot)) = self.peek() {
            let node = self.next();
            members.push(match rule {
                R::name | R::direction => Member::Name(node.word()),
                R::string => Member::Glyph(node.text()?),
                R::integer | R::signed => Member::Number(node.integer()?),
                _ => Member::Dot(node.span()),
            });
        }
        Ok(members)
    }

    fn binder(&mut self) -> Option<Word> {
        self.take(R::binder).map(|binder| binder.parts().next().word())
    }
}

fn kind(mut parts: Parts) -> Built<Kind> {
    let mut kind = Kind { name: parts.next().word(), glyphs: Vec::new(), alike: None, rigid: None, colors: Vec::new() };
    while let Some(node) = parts.any() {
        let mut inner = node.parts();
        match node.rule() {
            R::glyphs => kind.glyphs.push(glyphs(node)?),
            R::kw_alike => kind.alike = Some(node.span()),
            R::rigid => {
                inner.next();
                let size = inner.maybe(R::size, |size| size.parts().all(R::integer, Node::integer))?;
                kind.rigid = Some(Rigid { span: node.span(), size: size.map(|size| (size[0].value, size[1].value)) });
            }
            _ => {
                inner.next();
                let color = inner.next();
                let word = match color.rule() {
                    R::name => color.word(),
                    _ => Word { span: color.span(), text: color.text()?.value() },
                };
                kind.colors.push((kind.glyphs.len(), word));
            }
        }
    }
    Ok(kind)
}

fn glyphs(node: Node) -> Built<Glyphs> {
    let mut ends = node.parts().members()?;
    Ok(Glyphs { first: ends.remove(0), last: ends.pop() })
}

fn class(node: Node) -> Built<Class> {
    let mut parts = node.parts();
    Ok(Class { span: node.span(), negated: parts.take(R::kw_not).is_some(), members: parts.members()? })
}

fn selection(node: Node) -> Built<Selection> {
    let mut parts = node.parts();
    Ok(Selection { class: class(parts.next())?, floors: parts.maybe(R::class, class)? })
}

fn directions(parts: &mut Parts) -> Vec<Word> {
    let Some(mut words) = parts.take(R::directions).map(|node| node.parts()) else { return Vec::new() };
    std::iter::from_fn(|| words.any()).map(Node::word).collect()
}

fn step(node: Node) -> Built<Step> {
    let node = node.parts().next();
    let mut parts = node.parts();
    Ok(match node.rule() {
        R::block => Step::Block(parts.next().word(), parts.all(R::step, step)?),
        R::forced => Step::Forced(parts.next().word(), parts.all(R::rewrite, rule)?),
        R::step_name => Step::Named(node.word()),
        R::slide => Step::Slide(slide(node)?),
        _ => Step::Rule(rule(node)?),
    })
}

fn slide(node: Node) -> Built<Slide> {
    let mut parts = node.parts();
    let mut slide = Slide {
        span: node.span(),
        directions: directions(&mut parts),
        all: parts.take(R::kw_all).map(|all| all.span()),
        binder: parts.binder(),
        class: class(parts.next())?,
        lengthwise: false,
        reaches: Vec::new(),
        pushings: Vec::new(),
        ends: Vec::new(),
        guard: None,
    };
    while let Some(part) = parts.any() {
        match part.rule() {
            R::kw_lengthwise => slide.lengthwise = true,
            R::reach => {
                let reach = match part.pair.clone().into_inner().next_back().map(|word| word.as_rule()) {
                    Some(R::kw_distance) => Reach::AnyDistance,
                    Some(R::kw_path) => Reach::AnyPath,
                    _ => Reach::UntilBlocked,
                };
                slide.reaches.push((reach, part.span()));
            }
            R::pushing => slide.pushings.push((class(part.parts().next())?, part.span())),
            R::ending => slide.ends.push((part.parts().next().word(), part.span())),
            _ => slide.guard = Some(expression(part)?),
        }
    }
    Ok(slide)
}

fn rule(node: Node) -> Built<Rule> {
    let mut parts = node.parts();
    Ok(Rule {
        span: node.span(),
        directions: directions(&mut parts),
        left: parts.maybe(R::pattern, pattern)?.unwrap_or_default(),
        right: parts.maybe(R::pattern, pattern)?.unwrap_or_default(),
        sets: parts.all(R::setting, |setting| {
            let mut parts = setting.parts();
            Ok((parts.next().word(), expression(parts.next())?))
        })?,
        guard: parts.maybe(R::expression, expression)?,
    })
}

fn pattern(node: Node) -> Built<Vec<Bracket>> {
    node.parts().all(R::bracket, |bracket| {
        Ok(Bracket { span: bracket.span(), rows: bracket.parts().all(R::row, |row| row.parts().all(R::cell, cell))? })
    })
}

fn cell(node: Node) -> Built<Cell> {
    let suffix = |node: Node| match node.pair.as_str() {
        "?" => Ok((Suffix::Optional, node.span())),
        "*" => Ok((Suffix::ZeroOrMore, node.span())),
        _ => Ok((Suffix::OneOrMore, node.span())),
    };
    let mut parts = node.parts();
    let binder = parts.binder();
    let content = parts.next();
    let mut inner = content.parts();
    let content = match content.rule() {
        R::wildcard => Content::Wildcard,
        R::reversed => {
            inner.next();
            Content::Reversed(inner.next().word())
        }
        R::computed => Content::Computed(primary(content)?),
        _ => Content::Class(class(content)?),
    };
    let mut suffixes = parts.all(R::suffix, suffix)?;
    let floor = parts.maybe(R::floor, |floor| {
        let mut parts = floor.parts();
        let (binder, content) = (parts.binder(), parts.next());
        let span = content.span();
        let content = match content.rule() {
            R::computed => FloorContent::Computed(primary(content)?),
            _ => FloorContent::Class(class(content)?),
        };
        Ok(Floor { span, binder, content })
    })?;
    suffixes.extend(parts.all(R::suffix, suffix)?);
    Ok(Cell { span: node.span(), binder, content, floor, suffixes })
}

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

fn expression(node: Node) -> Built<Expr> {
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

fn primary(node: Node) -> Built<Expr> {
    let mut parts = node.parts();
    let form = match node.rule() {
        R::computed => match parts.next() {
            inner if inner.rule() == R::expression => Form::Parenthesised(expression(inner)?),
            conditional => {
                let mut parts = conditional.parts();
                Form::If(expression(parts.next())?, expression(parts.next())?, expression(parts.next())?)
            }
        },
        R::call => Form::Call(parts.next().word(), parts.all(R::expression, expression)?),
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

fn search(mut parts: Parts) -> Built<Search> {
    Ok(Search {
        facing: parts.take(R::kw_facing).map(|word| word.span()),
        directions: directions(&mut parts),
        brackets: pattern(parts.next())?,
        guard: parts.maybe(R::expression, expression)?,
    })
}

fn input(mut parts: Parts) -> Built<Input> {
    let mut input = Input { items: Vec::new(), until: None };
    while let Some(node) = parts.any() {
        let mut inner = node.parts();
        match node.rule() {
            R::name => input.items.push(InputItem::Name(node.word())),
            R::wildcard => input.items.push(InputItem::Skip),
            R::input_drawing => input.items.push(InputItem::Drawing(inner.next().word(), inner.members()?)),
            _ => input.until = Some(node.text()?),
        }
    }
    Ok(input)
}

fn level(keyword: Span, mut parts: Parts) -> Built<Level> {
    let mut level = Level {
        keyword,
        name: parts.maybe(R::level_name, |name| name.parts().next().text())?,
        drawing: parts.maybe(R::string, Node::text)?,
        targets: Vec::new(),
        starts: Vec::new(),
        expectations: Vec::new(),
    };
    while let Some(node) = parts.any() {
        let mut inner = node.parts();
        match inner.next().rule() {
            R::kw_target => level.targets.push(inner.next().text()?),
            R::kw_with => level.starts.extend(inner.all(R::start, |start| {
                let mut parts = start.parts();
                Ok((parts.next().word(), parts.next().integer()?))
            })?),
            _ => level.expectations.push((expectation(inner)?, node.span())),
        }
    }
    Ok(level)
}

fn expectation(mut parts: Parts) -> Built<Expectation> {
    let first = parts.next();
    Ok(match first.rule() {
        R::kw_unsolvable => Expectation::Unsolvable,
        R::kw_states => Expectation::States(parts.next().integer()?.value.unsigned_abs()),
        R::kw_solutions => Expectation::Solutions(parts.next().pair.as_str().parse().expect("digits are a number")),
        _ => Expectation::Cost(first.integer()?.value.unsigned_abs()),
    })
}
