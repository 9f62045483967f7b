//! What each part of a move can read and change. It is stated here once, and every analysis reads it from here.

use super::{BodyShove, Cost, Forced, Haul, Model, Node, NodeId, Op, Roam, Shove, TableId, Term, Values};
use crate::puzzle::board::Direction;

/// One thing that a part of a move may do. Analyses match on it without a wildcard, so that none can miss a new one.
#[derive(Clone, Copy, Debug)]
pub enum Effect<'a> {
    /// Applies ops of a table, which state their own tests and writes.
    Applies(TableId),
    /// Evaluates a term, and changes nothing by that.
    #[allow(dead_code)]
    Reads(&'a Term),
    /// Moves whole pieces with these values one way, cell by cell, into cells that are empty or that they leave.
    /// It may read the content of any cell, and neither makes nor removes a piece.
    Carries { movers: Values, direction: Direction },
    /// Puts the piece that the op before it lifted on cells that are empty. It may read the content of any cell.
    PutsDown(&'a Roam),
    /// Sets the move's cost.
    Costs(&'a Cost),
    /// Goes on with another node.
    LeadsTo(NodeId),
}

impl Node {
    pub fn effects(&self) -> Vec<Effect<'_>> {
        use Effect::*;
        let then = |mut effects: Vec<_>, next: &NodeId| {
            effects.push(LeadsTo(*next));
            effects
        };
        match self {
            Node::Finish(cost) => cost.iter().map(Costs).collect(),
            Node::Choose(table) => vec![Applies(*table)],
            Node::Fork(ways) => ways.iter().copied().map(LeadsTo).collect(),
            Node::Force(steps, next) => then(steps.iter().flat_map(Forced::effects).collect(), next),
            Node::Shove(shove, next) => then(shove.effects(), next),
            Node::Roam(roam, next) => then(vec![Reads(&roam.guard), PutsDown(roam)], next),
            Node::Haul(haul) => haul.effects(),
            Node::Repeat { body, next } => then(vec![LeadsTo(*body)], next),
            Node::RoundEnd => Vec::new(),
        }
    }
}

impl Forced {
    pub fn effects(&self) -> Vec<Effect<'_>> {
        match self {
            Forced::Rules(_, table) => vec![Effect::Applies(*table)],
            Forced::Shove(shove) => shove.effects(),
            Forced::ShoveBodies(shove) => shove.effects(),
            Forced::Settle(steps) => steps.iter().flat_map(Forced::effects).collect(),
        }
    }
}

impl Shove {
    fn effects(&self) -> Vec<Effect<'_>> {
        let Shove { guard, direction, movers, until_blocked: _ } = self;
        vec![Effect::Reads(guard), Effect::Carries { movers: *movers, direction: *direction }]
    }
}

impl Haul {
    fn effects(&self) -> Vec<Effect<'_>> {
        let Haul { movers, ways, bodies, landings, from: _, reach: _, lengthwise: _, pushed: _, rivals: _, alone: _ } =
            self;
        let carries = ways.iter().map(|&direction| Effect::Carries { movers: *movers, direction });
        let lands =
            landings.all.values().flat_map(|landing| [Effect::Reads(&landing.guard), Effect::LeadsTo(landing.next)]);
        carries.chain([Effect::Reads(bodies.reads_as_term())]).chain(lands).collect()
    }
}

impl BodyShove {
    fn effects(&self) -> Vec<Effect<'_>> {
        let BodyShove { guard, direction, movers, bodies, class: _, lengthwise: _, until_blocked: _ } = self;
        let carries = Effect::Carries { movers: *movers, direction: *direction };
        vec![Effect::Reads(guard), Effect::Reads(bodies.reads_as_term()), carries]
    }
}

impl Model {
    /// All that any move may do.
    pub fn effects(&self) -> impl Iterator<Item = Effect<'_>> {
        self.effects_after(Effect::Applies(0))
    }

    /// An effect, and all that may follow it within a move.
    pub fn effects_after<'a>(&'a self, first: Effect<'a>) -> impl Iterator<Item = Effect<'a>> {
        let (mut open, mut is_seen) = (vec![first], vec![false; self.nodes.len()]);
        std::iter::from_fn(move || {
            let effect = open.pop()?;
            let mut visit = |node: NodeId| {
                if !std::mem::replace(&mut is_seen[node], true) {
                    open.extend(self.nodes[node].effects());
                }
            };
            match effect {
                Effect::Applies(table) => self.tables[table].iter().for_each(|op| visit(op.next)),
                Effect::LeadsTo(node) => visit(node),
                Effect::Reads(_) | Effect::Carries { .. } | Effect::PutsDown(_) | Effect::Costs(_) => {}
            }
            Some(effect)
        })
    }

    /// The values that are moved otherwise than by ops, cell by cell.
    pub fn carried(&self) -> Values {
        self.effects().fold(Values::NONE, |carried, effect| match effect {
            Effect::Carries { movers, .. } => carried | movers,
            Effect::Applies(_) | Effect::Reads(_) | Effect::PutsDown(_) | Effect::Costs(_) | Effect::LeadsTo(_) => {
                carried
            }
        })
    }

    /// The ops that may change how many there are of some value.
    pub fn counted_ops(&self) -> impl Iterator<Item = &Op> {
        let puts_down = |node: &Node| node.effects().iter().any(|effect| matches!(effect, Effect::PutsDown(_)));
        let restores: Vec<bool> = self.nodes.iter().map(puts_down).collect();
        let ops = self.effects().flat_map(|effect| match effect {
            Effect::Applies(table) => &self.tables[table][..],
            Effect::Carries { .. } | Effect::PutsDown(_) => &[],
            Effect::Reads(_) | Effect::Costs(_) | Effect::LeadsTo(_) => &[],
        });
        // An op that lifts a piece removes it only until it is put down.
        ops.filter(move |op| !restores[op.next])
    }
}
