//! A ground move: tests and writes on particular variables.

use smallvec::SmallVec;

use super::{Halt, Meaning, Term, Value, Values, Var, Vocabulary};

#[derive(Clone, Debug, PartialEq)]
pub struct Op {
    pub tests: SmallVec<[(Var, Values); 2]>,
    /// What the tests could not express.
    pub guard: Option<Box<Term>>,
    /// All read the state before any is made.
    pub writes: SmallVec<[(Var, Source); 2]>,
    pub cost: Cost,
    /// The index of its move in the spec.
    pub origin: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Const(Value),
    Copy(Var),
    /// A counter's new number, or the value of a cell.
    Computed(Box<Term>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cost {
    Fixed(u64),
    Computed(Box<Term>),
}

impl From<Term> for Cost {
    fn from(term: Term) -> Cost {
        match term {
            Term::Const(cost @ 0..) => Cost::Fixed(cost as u64),
            term => Cost::Computed(Box::new(term)),
        }
    }
}

impl Cost {
    /// No use of the op costs less.
    pub fn least(&self) -> u64 {
        match self {
            Cost::Fixed(cost) => *cost,
            Cost::Computed(term) => term.bounds().map_or(0, |(least, _)| least.max(0) as u64),
        }
    }

    pub fn fixed(&self) -> Option<u64> {
        if let Cost::Fixed(cost) = self { Some(*cost) } else { None }
    }
}

impl Default for Op {
    fn default() -> Op {
        Op { tests: SmallVec::new(), guard: None, writes: SmallVec::new(), cost: Cost::Fixed(1), origin: 0 }
    }
}

impl Vocabulary {
    /// The value that a computed number stands for in a variable, if there is one.
    #[inline]
    pub fn value_for(&self, var: Var, number: i64) -> Option<u64> {
        match self.meaning(var) {
            Meaning::Counter(counter) => {
                let (low, high) = self.counters[counter];
                (low..=high).contains(&number).then(|| number.abs_diff(low))
            }
            _ => Some(number as u64),
        }
    }
}

/// What an op does in one state.
pub struct Outcome {
    /// In the order of its writes.
    pub written: SmallVec<[u64; 8]>,
    pub cost: u64,
}

impl Op {
    /// The one statement of what makes an op applicable, for every analysis: its tests pass, its guard holds, and each
    /// number that it writes and its cost have a value. Whether `never` allows the result is for the caller to ask.
    pub fn outcome(&self, vocabulary: &Vocabulary, read: &impl Fn(Var) -> u64) -> Result<Outcome, Halt> {
        if self.passes(read) { self.outcome_past_tests(vocabulary, read) } else { Err(Halt::NoMatch) }
    }

    #[inline]
    pub fn passes(&self, read: &impl Fn(Var) -> u64) -> bool {
        self.tests.iter().all(|&(var, values)| values.has(read(var) as Value))
    }

    /// The outcome in a state that is known to pass its tests, of which only the rest need be read.
    pub fn outcome_past_tests(&self, vocabulary: &Vocabulary, read: &impl Fn(Var) -> u64) -> Result<Outcome, Halt> {
        let mut written = SmallVec::with_capacity(self.writes.len());
        let cost = self.apply(vocabulary, read, |_, value| written.push(value))?;
        Ok(Outcome { written, cost })
    }

    /// The same, with each write handed over as it is worked out. Gives the cost.
    #[inline]
    pub fn apply(
        &self,
        vocabulary: &Vocabulary,
        read: &impl Fn(Var) -> u64,
        mut write: impl FnMut(Var, u64),
    ) -> Result<u64, Halt> {
        if let Some(guard) = &self.guard
            && !guard.holds(read)?
        {
            return Err(Halt::NoMatch);
        }
        for (var, source) in &self.writes {
            let value = match source {
                Source::Const(value) => u64::from(*value),
                Source::Copy(from) => read(*from),
                Source::Computed(term) => vocabulary.value_for(*var, term.evaluate(read)?).ok_or(Halt::NoMatch)?,
            };
            write(*var, value);
        }
        match &self.cost {
            Cost::Fixed(cost) => Ok(*cost),
            Cost::Computed(term) => u64::try_from(term.evaluate(read)?).map_err(|_| Halt::Fault),
        }
    }

    /// The values that a variable can have when the op applies.
    #[inline]
    pub fn allowed(&self, var: Var, domains: &[Values]) -> Values {
        self.tests
            .iter()
            .find(|test| test.0 == var)
            .map_or(domains[var as usize], |test| test.1 & domains[var as usize])
    }

    /// Adds a test. `None` if the op can then never apply.
    pub fn require(&mut self, var: Var, values: Values, domains: &[Values]) -> Option<()> {
        let allowed = self.allowed(var, domains);
        match self.tests.iter_mut().find(|test| test.0 == var) {
            _ if allowed.is_within(values) => {}
            Some(test) => test.1 = allowed & values,
            None => self.tests.push((var, allowed & values)),
        }
        (!(allowed & values).is_empty()).then_some(())
    }

    pub fn add_guard(&mut self, term: Term) {
        if matches!(term, Term::Const(1)) {
            return;
        }
        let joined = Term::all(self.guard.take().map(|guard| *guard).into_iter().chain([term.matched()]));
        self.guard = (joined != Term::TRUE).then(|| Box::new(joined));
    }

    pub fn write_to(&self, var: Var) -> Option<&Source> {
        self.writes.iter().find(|write| write.0 == var).map(|write| &write.1)
    }

    /// The terms that are evaluated when it applies.
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        let computed = self
            .writes
            .iter()
            .filter_map(|write| if let Source::Computed(term) = &write.1 { Some(term) } else { None });
        let cost = if let Cost::Computed(term) = &self.cost { Some(term) } else { None };
        self.guard.iter().chain(computed).chain(cost).map(|term| &**term)
    }

    pub fn has_terms(&self) -> bool {
        let is_computed = |write: &(Var, Source)| matches!(write.1, Source::Computed(_));
        self.guard.is_some() || self.cost.fixed().is_none() || self.writes.iter().any(is_computed)
    }

    /// True only if another op is this one with each variable replaced by its image.
    pub fn is_renamed_to(&self, other: &Op, image: &dyn Fn(Var) -> Var) -> bool {
        let is_written = |((var, source), (new, theirs)): (&(Var, Source), &(Var, Source))| {
            image(*var) == *new
                && match (source, theirs) {
                    (Source::Copy(from), _) => *theirs == Source::Copy(image(*from)),
                    (Source::Computed(_), Source::Computed(_)) => true,
                    _ => source == theirs,
                }
        };
        let outline = |op: &Op| (op.guard.is_some(), op.writes.len(), op.cost.fixed());
        outline(self) == outline(other)
            && self.tests.iter().map(|&(var, values)| (image(var), values)).eq(other.tests.iter().copied())
            && self.writes.iter().zip(&other.writes).all(is_written)
            && self.terms().zip(other.terms()).all(|(own, theirs)| own.is_renamed_to(theirs, image))
    }

    /// Simplifies it for the domains. `None` if it can never apply or raise an error.
    pub fn simplify(&mut self, domains: &[Values], vocabulary: &Vocabulary) -> Option<()> {
        let mut is_any_idle = false;
        for (var, values) in &mut self.tests {
            let domain = domains[*var as usize];
            *values = Some(*values & domain).filter(|values| !values.is_empty())?;
            is_any_idle |= *values == domain;
        }
        if is_any_idle {
            self.tests.retain(|test| test.1 != domains[test.0 as usize]);
        }
        while let Some(guard) = self.guard.take() {
            let guard = guard.simplified(&|var| self.allowed(var, domains));
            let harmless = guard.conjuncts().iter().take_while(|term| !term.may_fault()).count();
            let (mut rest, mut has_narrowed) = (Vec::new(), false);
            for (index, term) in guard.conjuncts().iter().enumerate() {
                match term {
                    Term::Const(_) if index < harmless => return None,
                    &Term::In(var, values) if index < harmless => {
                        (_, has_narrowed) = (self.require(var, values, domains)?, true)
                    }
                    _ => rest.push(term.clone()),
                }
            }
            self.add_guard(Term::all(rest));
            if !has_narrowed {
                break;
            }
        }
        let is_change = |(var, source): &(Var, Source)| matches!(source, Source::Const(value) if self.allowed(*var, domains) != Values::of(*value));
        if self.cost.fixed().is_some() && self.writes.iter().all(is_change) {
            return Some(());
        }
        let mut writes = std::mem::take(&mut self.writes);
        let allowed = |var| self.allowed(var, domains);
        let mut may_fault = self.guard.as_ref().is_some_and(|guard| guard.may_fault());
        for (var, source) in &mut writes {
            match source {
                Source::Copy(from) if let Some(value) = allowed(*from).only() => *source = Source::Const(value),
                Source::Computed(term) => {
                    **term = term.simplified(&allowed);
                    let value = term.constant().map(|number| vocabulary.value_for(*var, number));
                    if !may_fault && (value == Some(None) || **term == Term::Halt(Halt::NoMatch)) {
                        return None;
                    }
                    may_fault |= term.may_fault();
                    if let Some(Some(value)) = value.filter(|_| vocabulary.wide(*var).is_none()) {
                        *source = Source::Const(value as Value);
                    }
                }
                _ => {}
            }
        }
        writes.retain(|(var, source)| match source {
            Source::Const(value) => allowed(*var).only() != Some(*value),
            source => *source != Source::Copy(*var),
        });
        if let Cost::Computed(term) = &self.cost {
            self.cost = term.simplified(&allowed).into();
        }
        self.writes = writes;
        Some(())
    }

    /// The variables that its terms read, if they are few and none is a wide counter.
    pub fn term_vars(&self, vocabulary: &Vocabulary) -> Option<SmallVec<[Var; 8]>> {
        let mut vars = SmallVec::new();
        (self.terms().all(|term| term.reads(&mut vars, 12)) && vars.iter().all(|&var| vocabulary.wide(var).is_none()))
            .then_some(vars)
    }

    /// Into how many ops [`Op::split`] makes it, at most.
    pub fn cases(&self, vars: &[Var], domains: &[Values]) -> usize {
        vars.iter().fold(1, |product: usize, &var| product.saturating_mul(self.allowed(var, domains).len()))
    }

    /// Appends an op for each combination of values of the variables.
    pub fn split(self, vars: &[Var], domains: &[Values], vocabulary: &Vocabulary, into: &mut Vec<Op>) {
        let Some((&var, rest)) = vars.split_first() else { return into.push(self) };
        let allowed = self.allowed(var, domains);
        if allowed.only().is_some() {
            return self.split(rest, domains, vocabulary, into);
        }
        for value in allowed.iter() {
            let mut case = self.clone();
            if case.require(var, Values::of(value), domains).and_then(|()| case.simplify(domains, vocabulary)).is_some()
            {
                case.split(rest, domains, vocabulary, into);
            }
        }
    }

    /// Each written variable with its value before and after, if the op fixes all of those.
    #[inline]
    pub fn changes(&self, domains: &[Values]) -> impl Iterator<Item = Option<(Var, Value, Value)>> {
        self.writes.iter().map(|(var, source)| match source {
            Source::Const(new) => Some((*var, self.allowed(*var, domains).only()?, *new)),
            _ => None,
        })
    }

    /// Whether it has no terms, and fixes all that it changes.
    pub fn is_exact(&self, domains: &[Values]) -> bool {
        self.guard.is_none() && self.cost.fixed().is_some() && self.changes(domains).all(|change| change.is_some())
    }

    /// For each variable that it overwrites, where the old value is afterwards. `None` if one is lost or doubled.
    pub fn undoing(&self, domains: &[Values]) -> Option<SmallVec<[(Var, Source); 2]>> {
        let is_moved = |source: &Source| match source {
            Source::Const(_) => true,
            Source::Copy(from) => self.write_to(*from).is_some(),
            Source::Computed(_) => false,
        };
        let undo = |&(var, _): &(Var, Source)| {
            let mut copies = self.writes.iter().filter(|write| write.1 == Source::Copy(var));
            match (copies.next(), copies.next()) {
                (Some(copy), None) => Some((var, Source::Copy(copy.0))),
                (None, _) => Some((var, Source::Const(self.allowed(var, domains).only()?))),
                _ => None,
            }
        };
        self.writes.iter().all(|write| is_moved(&write.1)).then(|| self.writes.iter().map(undo).collect())?
    }

    /// The op that leads from each of this one's results to exactly the state that it came from.
    pub fn reversed(&self, domains: &[Values]) -> Option<Op> {
        let writes = self.undoing(domains)?;
        let mut tests: SmallVec<_> =
            self.tests.iter().copied().filter(|test| self.write_to(test.0).is_none()).collect();
        tests.extend(self.writes.iter().map(|(var, source)| match source {
            Source::Const(value) => (*var, Values::of(*value)),
            Source::Copy(from) => (*var, self.allowed(*from, domains)),
            Source::Computed(_) => unreachable!("a computed write cannot be undone"),
        }));
        let mut reads_lost_value = false;
        let guard = self.guard.as_ref().map(|guard| {
            // Only an order test can still read a variable whose value the op fixes.
            reads_lost_value = !guard.every_read(&mut |var, _| {
                !writes.iter().any(|write| write.0 == var && matches!(write.1, Source::Const(_)))
            });
            Box::new(guard.rewritten(&|var| match writes.iter().find(|write| write.0 == var) {
                Some((_, Source::Copy(now))) => (*now, self.allowed(var, domains)),
                _ => (var, self.allowed(var, domains)),
            }))
        });
        (!reads_lost_value).then_some(Op {
            tests,
            guard,
            writes,
            cost: Cost::Fixed(self.cost.fixed()?),
            origin: self.origin,
        })
    }
}
