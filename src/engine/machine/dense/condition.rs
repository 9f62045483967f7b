//! Conditions on packed states, as tests that jump to each other. Those that look for something all over the board are
//! matched as moves are.

use foldhash::HashMap;

use super::matcher::Matcher;
use super::packing::{Bits, Packing};
use crate::engine::model::{Halt, Model, Op, Term, Value, Values, Var, Vars};
use crate::puzzle::Comparison;

/// Fewer cases than this are quicker to test one by one.
const LEAST_CASES: usize = 6;
/// Different terms on two variables that get a table, which takes up to a millisecond.
const MOST_TABLED: usize = 32;

/// The next test among some [`Conditions`], or the outcome.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Condition(u32);

impl Condition {
    pub const TRUE: Condition = Condition(u32::MAX);
    pub const FALSE: Condition = Condition(u32::MAX - 1);
    const NO_MATCH: Condition = Condition(u32::MAX - 2);
}

#[derive(Default)]
pub struct Conditions {
    tests: Vec<Test>,
    rows: Vec<Values>,
    queries: Vec<Query>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Test {
    question: Question,
    yes: Condition,
    no: Condition,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Question {
    /// Whether some bits are one of the codes.
    Field { bits: Bits, codes: Values },
    /// Whether the second bits are among the codes that [`Conditions::rows`] has for the first, counting from `rows`.
    Pair { bits: [Bits; 2], rows: u32 },
    /// An index into [`Conditions::queries`].
    Query(u32),
}

enum Query {
    Term {
        term: Term,
        no_match: Condition,
    },
    /// How many cases hold, compared with a number.
    Count(Cases, Comparison, i64),
}

struct Cases {
    matcher: Matcher,
    /// What each case needs beyond its tests.
    rests: Vec<Condition>,
}

impl Conditions {
    #[inline(always)]
    pub fn holds(&self, mut next: Condition, state: &[u64], packing: &Packing) -> Result<bool, Halt> {
        while let Some(test) = self.tests.get(next.0 as usize) {
            next = match test.question {
                Question::Field { bits, codes } => {
                    if codes.has(bits.of(state)) {
                        test.yes
                    } else {
                        test.no
                    }
                }
                Question::Pair { bits: [first, second], rows } => {
                    let codes = self.rows[rows as usize + usize::from(first.of(state))];
                    if codes.has(second.of(state)) { test.yes } else { test.no }
                }
                Question::Query(query) => self.ask(&self.queries[query as usize], test, state, packing)?,
            };
        }
        if next == Condition::NO_MATCH { Err(Halt::NoMatch) } else { Ok(next == Condition::TRUE) }
    }

    fn ask(&self, query: &Query, test: &Test, state: &[u64], packing: &Packing) -> Result<Condition, Halt> {
        let holds = match query {
            Query::Term { term, no_match } => match term.holds(&|var| packing.get(state, var)) {
                Err(Halt::NoMatch) => return Ok(*no_match),
                holds => holds?,
            },
            Query::Count(Cases { matcher, rests }, comparison, number) => {
                let mut count = 0;
                let _ = matcher.each(state, |case| {
                    count += i64::from(self.holds(rests[case], state, packing) == Ok(true));
                    if count > *number { Err(()) } else { Ok(()) }
                });
                comparison.holds(count, *number)
            }
        };
        Ok(if holds { test.yes } else { test.no })
    }
}

/// Lays out conditions. Equal tests that lead on alike are shared, so that the guards of thousands of ops stay in a cache.
pub struct Compiler<'a> {
    pub model: &'a Model,
    packing: &'a Packing,
    pub conditions: Conditions,
    known: HashMap<Test, Condition>,
    tabled: Vec<Tabled>,
}

/// A term on two variables whose outcomes are in [`Conditions::rows`]: where it holds, and then where it has no match.
struct Tabled {
    term: Term,
    vars: [Var; 2],
    rows: [u32; 2],
}

/// Where a term leads.
#[derive(Clone, Copy)]
struct Exits {
    yes: Condition,
    no: Condition,
    no_match: Condition,
}

impl Exits {
    const OUTCOMES: Exits = Exits { yes: Condition::TRUE, no: Condition::FALSE, no_match: Condition::NO_MATCH };

    fn negated(self) -> Exits {
        Exits { yes: self.no, no: self.yes, ..self }
    }
}

impl<'a> Compiler<'a> {
    pub fn new(model: &'a Model, packing: &'a Packing) -> Compiler<'a> {
        Compiler { model, packing, conditions: Conditions::default(), known: HashMap::default(), tabled: Vec::new() }
    }

    /// Its matchers take at most the bytes left in `room`.
    pub fn add(&mut self, term: &Term, room: &mut usize) -> Condition {
        self.lay_out(term, Exits::OUTCOMES, room)
    }

    fn lay_out(&mut self, term: &Term, exits: Exits, room: &mut usize) -> Condition {
        if let Some(count) = self.count(term, room) {
            return self.query(count, exits);
        }
        match term {
            Term::Const(0) => exits.no,
            Term::Const(_) => exits.yes,
            &Term::In(var, values) if self.model.vocabulary.wide(var).is_none() => {
                let bits = self.bits(var);
                let codes = self.packing.values(var).iter().zip(0..).filter(|own| values.has(own.0));
                let codes = codes.map(|own| own.1).collect();
                let (yes, no) = (self.past_known(exits.yes, bits, codes), self.past_known(exits.no, bits, !codes));
                if yes == no { yes } else { self.test(Test { question: Question::Field { bits, codes }, yes, no }) }
            }
            Term::Not(inner) => self.lay_out(inner, exits.negated(), room),
            Term::Matched(inner) => self.lay_out(inner, Exits { no_match: exits.no, ..exits }, room),
            Term::All(parts) => {
                parts.iter().rfold(exits.yes, |yes, part| self.lay_out(part, Exits { yes, ..exits }, room))
            }
            Term::Any(parts) => {
                parts.iter().rfold(exits.no, |no, part| self.lay_out(part, Exits { no, ..exits }, room))
            }
            Term::If(three) => {
                let (yes, no) = (self.lay_out(&three[1], exits, room), self.lay_out(&three[2], exits, room));
                self.lay_out(&three[0], Exits { yes, no, ..exits }, room)
            }
            _ if let Some((vars, [holding, missing])) = self.table(term) => {
                let bits = vars.map(|var| self.bits(var));
                let mut ask = |rows, yes, no| {
                    if yes == no { yes } else { self.test(Test { question: Question::Pair { bits, rows }, yes, no }) }
                };
                let otherwise = ask(missing, exits.no_match, exits.no);
                ask(holding, exits.yes, otherwise)
            }
            _ => self.query(Query::Term { term: term.clone(), no_match: exits.no_match }, exits),
        }
    }

    fn bits(&self, var: Var) -> Bits {
        let field = self.packing.fields[var as usize];
        Bits { word: field.word, shift: field.shift as u8, mask: field.mask as u8 }
    }

    /// The two variables of a term, and its rows. Those of the same term on like variables are shared.
    fn table(&mut self, term: &Term) -> Option<([Var; 2], [u32; 2])> {
        let mut vars = Vars::new();
        let (true, &[a, b]) = (term.reads(&mut vars, 2), &vars[..]) else { return None };
        let values = [a, b].map(|var| self.packing.values(var));
        let is_alike = |known: &&Tabled| {
            known.vars.map(|var| self.packing.values(var)) == values
                && term.is_renamed_to(&known.term, &|var| known.vars[usize::from(var == b)])
        };
        if let Some(known) = self.tabled.iter().find(is_alike) {
            return Some(([a, b], known.rows));
        }
        if self.tabled.len() == MOST_TABLED || values.contains(&Values::NONE) || term.may_fault() {
            return None;
        }

        let rows = [Ok(true), Err(Halt::NoMatch)].map(|wanted| {
            let first = self.conditions.rows.len() as u32;
            self.conditions.rows.extend(values[0].iter().map(|one| {
                let outcome = |other: Value| term.value(&|var| if var == a { one } else { other }.into());
                let codes = values[1].iter().zip(0..).filter(|own| outcome(own.0).map(|number| number != 0) == wanted);
                codes.map(|own| own.1).collect::<Values>()
            }));
            first
        });
        self.tabled.push(Tabled { term: term.clone(), vars: [a, b], rows });
        Some(([a, b], rows))
    }

    fn test(&mut self, test: Test) -> Condition {
        *self.known.entry(test).or_insert_with(|| {
            self.conditions.tests.push(test);
            Condition(self.conditions.tests.len() as u32 - 1)
        })
    }

    fn query(&mut self, query: Query, Exits { yes, no, .. }: Exits) -> Condition {
        self.conditions.queries.push(query);
        self.test(Test { question: Question::Query(self.conditions.queries.len() as u32 - 1), yes, no })
    }

    /// Skips the tests that are decided where some bits are known to be one of some codes.
    fn past_known(&self, mut next: Condition, own: Bits, known: Values) -> Condition {
        while let Some(&Test { question: Question::Field { bits, codes }, yes, no }) =
            self.conditions.tests.get(next.0 as usize)
        {
            next = match bits == own {
                true if known.is_within(codes) => yes,
                true if known.is_within(!codes) => no,
                _ => break,
            };
        }
        next
    }

    /// The term as a count of cases, if it has many.
    fn count(&mut self, term: &Term, room: &mut usize) -> Option<Query> {
        let (terms, comparison, number) = match term {
            Term::Any(terms) => (terms, Comparison::Unequal, 0),
            Term::All(terms) => (terms, Comparison::Equal, 0),
            Term::Compare(comparison, pair) if let [Term::Count(terms), Term::Const(number)] = &**pair => {
                (terms, *comparison, *number)
            }
            _ => return None,
        };
        // Where an error or a missing number can end the evaluation, its order matters.
        if *room == 0 || terms.len() < LEAST_CASES || term.may_fault() || term.may_miss() {
            return None;
        }
        let case = |own: &Term| self.case(&if let Term::All(_) = term { own.clone().negated() } else { own.clone() });
        let cases: Vec<Op> = terms.iter().map(case).collect();
        let matcher = Matcher::new(&cases, None, self.packing, room)?;
        let rests = cases.iter().map(|op| op.guard.as_ref().map_or(Condition::TRUE, |rest| self.add(rest, room)));
        Some(Query::Count(Cases { matcher, rests: rests.collect() }, comparison, number))
    }

    /// An op that applies where the term holds.
    fn case(&self, term: &Term) -> Op {
        let mut op = Op::default();
        let is_rest = |part: &&Term| !matches!(**part, Term::In(var, values) if op.require(var, values, &self.model.domains).is_some());
        let rest = Term::all(term.conjuncts().iter().filter(is_rest).cloned());
        Op { guard: (rest != Term::TRUE).then(|| Box::new(rest)), ..op }
    }
}
