//! `level`, `links` and `input`.

use super::{Built, Node, Parts, R};
use crate::language::syntax::tree::*;
use crate::puzzle::{Expectation, Link};
use crate::text::source::Span;

pub(super) fn input(mut parts: Parts) -> Built<Input> {
    let mut input = Input { items: Vec::new(), until: None };
    while let Some(node) = parts.any() {
        let mut inner = node.parts();
        match node.rule() {
            R::name => input.items.push(InputItem::Name(node.word())),
            R::wildcard => input.items.push(InputItem::Skip),
            R::input_drawing => input.items.push(InputItem::Drawing(inner.next().word(), inner.members()?)),
            R::input_links => {
                inner.next();
                input.items.extend(inner.members()?.pop().map(InputItem::Links));
            }
            _ => input.until = Some(node.text()?),
        }
    }
    Ok(input)
}

pub(super) fn level(keyword: Span, mut parts: Parts) -> Built<Level> {
    let mut level = Level {
        keyword,
        name: parts.maybe(R::level_name, |name| name.parts().next().text())?,
        drawing: parts.maybe(R::string, Node::text)?,
        targets: Vec::new(),
        starts: Vec::new(),
        links: Vec::new(),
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
            R::kw_links => level.links.extend(links(inner)?),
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
        R::kw_score => Expectation::Score(parts.next().integer()?.value),
        R::kw_needs => Expectation::Needs(parts.next().word().text),
        R::kw_without => Expectation::Without(parts.next().word().text),
        _ => Expectation::Cost(first.integer()?.value.unsigned_abs()),
    })
}

pub(super) fn links(mut parts: Parts) -> Built<Vec<Link>> {
    Ok(parts.all(R::chain, chain)?.concat())
}

fn chain(node: Node) -> Built<Vec<Link>> {
    let mut parts = node.parts();
    let (mut from, mut pairs) = (parts.next().integer()?, Vec::new());
    while let Some(sign) = parts.take(R::link_sign) {
        let to = parts.next().integer()?;
        let span = from.span.to(&to.span);
        pairs.push((span.clone(), from.value, to.value));
        if sign.pair.as_str() == "-" {
            pairs.push((span, to.value, from.value));
        }
        from = to;
    }
    let weight = parts.maybe(R::signed, Node::integer)?.map_or(1, |weight| weight.value);
    pairs.into_iter().map(|(span, from, to)| Link::new(span, [from, to], weight)).collect()
}
