//! The parser's pairs to a tree.

mod expressions;
mod levels;

use std::iter::Peekable;

use expressions::{expression, primary};
use levels::{input, level, links};
use pest::iterators::{Pair, Pairs};

use super::Rule as R;
use super::strings::{self, composed};
use super::tree::*;
use crate::puzzle::{Reach, Sense};
use crate::text::diagnostic::{Code, Diagnostic, quote};
use crate::text::source::{Span, Text};

type Built<T> = Result<T, Diagnostic>;

pub fn statement(within: &Span, pair: Pair<R>) -> Built<Body> {
    let node = Node { within, pair };
    let mut parts = node.parts();
    let keyword = parts.next();
    Ok(match keyword.rule() {
        R::kw_puzzle => Body::Title(parts.next().text()?),
        R::kw_use => Body::Use(parts.next().text()?, left_out(parts)?),
        R::kw_allow => Body::Allow(parts.all(R::move_name, |code| Ok(code.word()))?),
        R::kw_grid => Body::Grid(parts.all(R::grid_option, |option| Ok(option.word()))?),
        R::kw_piece => Body::Piece(kind(parts)?),
        R::kw_floor => Body::Floor(kind(parts)?),
        R::kw_empty => Body::Empty(parts.all(R::string, Node::text)?),
        R::kw_void => Body::Void(parts.all(R::string, Node::text)?),
        R::kw_glyph => Body::Glyph(parts.next().text()?, marked(parts.next())?, parts.maybe(R::marked, marked)?),
        R::kw_group => Body::Group(parts.next().word(), class(parts.next())?),
        R::kw_counter => Body::Counter(Counter {
            name: parts.next().word(),
            low: parts.next().integer()?,
            high: parts.next().integer()?,
            start: parts.maybe(R::signed, Node::integer)?,
        }),
        R::kw_field => Body::Field(field(parts)?),
        R::kw_links => Body::Links(links(parts)?),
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
        R::kw_maximize => Body::Score(Sense::Maximize, expression(parts.next())?),
        R::kw_minimize => Body::Score(Sense::Minimize, expression(parts.next())?),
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
        const JOINTS: [R; 26] = [
            R::arrow,
            R::assign,
            R::bar,
            R::close,
            R::close_bracket,
            R::close_brace,
            R::open_brace,
            R::kw_in,
            R::kw_of,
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

fn left_out(mut parts: Parts) -> Built<Vec<Word>> {
    parts.take(R::kw_without);
    parts.all(R::move_name, |name| Ok(name.word()))
}

fn field(mut parts: Parts) -> Built<Field> {
    let name = parts.next().word();
    let values = match parts.maybe(R::signed, Node::integer)? {
        Some(low) => FieldValues::Range(low, parts.next().integer()?),
        None => FieldValues::Directions(directions(&mut parts)),
    };
    Ok(Field { name, values, start: parts.members()?.pop(), owners: parts.maybe(R::class, class)? })
}

fn marked(node: Node) -> Built<Marked> {
    let mut parts = node.parts();
    Ok(Marked { class: class(parts.next())?, braces: parts.maybe(R::braces, braces)? })
}

fn braces(node: Node) -> Built<Braces> {
    Ok(Braces { span: node.span(), settings: node.parts().all(R::setting, setting)? })
}

fn setting(node: Node) -> Built<(Word, Expr)> {
    let mut parts = node.parts();
    Ok((parts.next().word(), expression(parts.next())?))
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
        R::choose => Step::Choose(choose(node)?),
        R::cycle => {
            let directions = directions(&mut parts);
            parts.next();
            let rings = parts.all(R::ring, |ring| ring.parts().all(R::integer, Node::integer))?;
            Step::Cycle(Cycle { span: node.span(), directions, rings })
        }
        _ => Step::Rule(rule(node)?),
    })
}

fn choose(node: Node) -> Built<Choose> {
    let mut parts = node.parts();
    parts.next();
    let name = parts.next().word();
    let options = match parts.peek() {
        Some(R::directions) => Options::Directions(directions(&mut parts)),
        Some(R::class) => Options::Class(class(parts.next())?),
        _ => {
            let mut ends = parts.next().parts();
            Options::Range(expression(ends.next())?, expression(ends.next())?)
        }
    };
    Ok(Choose { span: node.span(), name, options, guard: parts.maybe(R::expression, expression)? })
}

fn slide(node: Node) -> Built<Slide> {
    let mut parts = node.parts();
    let mut slide = Slide {
        span: node.span(),
        directions: directions(&mut parts),
        all: parts.take(R::kw_all).map(|all| all.span()),
        binder: parts.binder(),
        class: class(parts.next())?,
        lengthwise: None,
        reaches: Vec::new(),
        pushings: Vec::new(),
        ends: Vec::new(),
        guard: None,
    };
    while let Some(part) = parts.any() {
        match part.rule() {
            R::kw_lengthwise => slide.lengthwise = Some(part.span()),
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
        sets: parts.all(R::setting, setting)?,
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
    let own_braces = parts.maybe(R::braces, braces)?;
    let mut suffixes = parts.all(R::suffix, suffix)?;
    let floor = parts.maybe(R::floor, |floor| {
        let mut parts = floor.parts();
        let (binder, content) = (parts.binder(), parts.next());
        let span = content.span();
        let content = match content.rule() {
            R::computed => FloorContent::Computed(primary(content)?),
            _ => FloorContent::Class(class(content)?),
        };
        Ok(Floor { span, binder, content, braces: parts.maybe(R::braces, braces)? })
    })?;
    suffixes.extend(parts.all(R::suffix, suffix)?);
    Ok(Cell { span: node.span(), binder, content, braces: own_braces, floor, suffixes })
}

fn search(mut parts: Parts) -> Built<Search> {
    Ok(Search {
        facing: parts.take(R::kw_facing).map(|word| word.span()),
        directions: directions(&mut parts),
        brackets: pattern(parts.next())?,
        guard: parts.maybe(R::expression, expression)?,
    })
}
