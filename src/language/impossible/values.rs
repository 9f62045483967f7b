//! Sets of integers. Each may hold more than the truth, but never less.

use itertools::Itertools;

use crate::puzzle::{Comparison, Operator};
use crate::text::sorting::Arranged;

/// Ranges that take in both their ends, in order and apart.
#[derive(Clone, Debug, PartialEq)]
pub struct Values(Vec<(i64, i64)>);

impl FromIterator<(i64, i64)> for Values {
    fn from_iter<I: IntoIterator<Item = (i64, i64)>>(ranges: I) -> Values {
        const MOST_RANGES: usize = 32;
        let ranges = ranges.into_iter().filter(|(low, high)| low <= high).arranged();
        let merge = |a: (i64, i64), b: (i64, i64)| {
            if b.0 <= a.1.saturating_add(1) { Ok((a.0, a.1.max(b.1))) } else { Err((a, b)) }
        };
        let ranges = ranges.coalesce(merge).collect_vec();
        Values(if ranges.len() > MOST_RANGES { vec![(ranges[0].0, ranges[ranges.len() - 1].1)] } else { ranges })
    }
}

impl FromIterator<i64> for Values {
    fn from_iter<I: IntoIterator<Item = i64>>(values: I) -> Values {
        values.into_iter().map(|value| (value, value)).collect()
    }
}

impl Values {
    pub fn between(low: i64, high: i64) -> Values {
        Values::from_iter([(low, high)])
    }

    pub fn all() -> Values {
        Values::between(i64::MIN, i64::MAX)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn bounds(&self) -> Option<(i64, i64)> {
        Some((self.0.first()?.0, self.0.last()?.1))
    }

    pub fn contains(&self, value: i64) -> bool {
        self.0.iter().any(|(low, high)| (low..=high).contains(&&value))
    }

    pub fn and(&self, other: &Values) -> Values {
        self.pairs(other).map(|(a, b)| (a.0.max(b.0), a.1.min(b.1))).collect()
    }

    pub fn or(&self, other: &Values) -> Values {
        self.0.iter().chain(&other.0).copied().collect()
    }

    fn pairs(&self, other: &Values) -> impl Iterator<Item = ((i64, i64), (i64, i64))> {
        self.0.iter().copied().cartesian_product(other.0.iter().copied())
    }

    /// Those that compare so with some of the others.
    pub fn such_that(&self, comparison: Comparison, others: &Values) -> Values {
        let Some((low, high)) = others.bounds() else { return others.clone() };
        let below = |end: i64| Values::from_iter(end.checked_sub(1).map(|end| (i64::MIN, end)));
        let above = |end: i64| Values::from_iter(end.checked_add(1).map(|end| (end, i64::MAX)));
        self.and(&match comparison {
            Comparison::Less => below(high),
            Comparison::AtMost => Values::between(i64::MIN, high),
            Comparison::Equal => others.clone(),
            Comparison::Unequal if low == high => below(low).or(&above(low)),
            Comparison::Unequal => Values::all(),
            Comparison::AtLeast => Values::between(low, i64::MAX),
            Comparison::Greater => above(low),
        })
    }

    /// An operation that may raise an error gives every value, since an error is not "never".
    pub fn combined(&self, operator: Operator, others: &Values) -> Values {
        let range = |(a, b): ((i64, i64), (i64, i64))| {
            let corners = [(a.0, b.0), (a.0, b.1), (a.1, b.0), (a.1, b.1)].map(|(a, b)| operator.apply(a, b));
            let (low, high) = corners.into_iter().collect::<Option<Vec<_>>>()?.into_iter().minmax().into_option()?;
            match operator {
                _ if a.0 == a.1 && b.0 == b.1 => Some((low, high)),
                Operator::Divide | Operator::Remainder if b.0 <= 0 => None,
                Operator::Remainder => Some((0, b.1 - 1)),
                Operator::Distance => Some((0, high)),
                Operator::Add
                | Operator::Subtract
                | Operator::Multiply
                | Operator::Divide
                | Operator::Min
                | Operator::Max => Some((low, high)),
            }
        };
        self.pairs(others).map(|pair| range(pair).unwrap_or((i64::MIN, i64::MAX))).collect()
    }
}
