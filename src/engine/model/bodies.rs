//! Bodies, found by following the links that hold between cells.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::{Term, Value, Values, Var};

/// The cells of a body, in reading order.
pub type Body = SmallVec<[usize; 16]>;

/// Where two neighbouring cells are in one body: by `joined`, or as parts of a rigid piece.
#[derive(Debug)]
pub struct Joints {
    /// For each cell, its links to others.
    links: Vec<Vec<Link>>,
    pieces: Values,
    /// The cells that can hold a piece.
    cells: Vec<usize>,
    /// All that finding bodies reads, in order.
    vars: Vec<Var>,
    /// The values that can bear on a link. To the others, a cell might as well be empty.
    linking: Values,
}

#[derive(Clone, Debug)]
pub struct Link {
    pub other: usize,
    /// For each value of the cell, the values of the other that are joined to it.
    pub partners: Vec<Values>,
    /// Where they are joined besides, if that takes more than the two values to tell. It raises no error.
    pub further: Term,
}

/// A level has one set of joints.
impl PartialEq for Joints {
    fn eq(&self, other: &Joints) -> bool {
        std::ptr::eq(self, other)
    }
}

/// The cells that a search for bodies has met.
struct Met(SmallVec<[u64; 4]>);

impl Met {
    fn none(cells: usize) -> Met {
        Met(smallvec![0; cells.div_ceil(64)])
    }

    fn has(&self, cell: usize) -> bool {
        self.0[cell / 64] >> (cell % 64) & 1 == 1
    }

    fn add(&mut self, cell: usize) {
        self.0[cell / 64] |= 1 << (cell % 64);
    }
}

impl Joints {
    pub fn new(links: Vec<Vec<Link>>, pieces: Values, domains: &[Values]) -> Joints {
        let cells: Vec<usize> = (0..links.len()).filter(|&cell| !(domains[cell] & pieces).is_empty()).collect();
        let further = Term::count(links.iter().flatten().map(|link| link.further.clone()));
        let mut vars: Vec<Var> = cells.iter().map(|&cell| cell as Var).collect();
        further.every_read(&mut |var, _| {
            vars.push(var);
            true
        });
        vars.sort_unstable();
        vars.dedup();
        let partners = links.iter().flatten().flat_map(|link| &link.partners).fold(Values::NONE, |all, &own| all | own);
        let linking = if further == Term::FALSE { partners } else { Values::ALL };
        Joints { links, pieces, cells, vars, linking }
    }

    /// The body of the piece in a cell.
    #[inline]
    pub fn body(&self, cell: usize, read: &impl Fn(Var) -> u64) -> Body {
        if self.links[cell].is_empty() {
            return smallvec![cell];
        }
        self.flood(cell, &mut Met::none(self.links.len()), read)
    }

    /// The bodies that have a piece with one of the values.
    pub fn bodies(&self, values: Values, read: &impl Fn(Var) -> u64) -> impl Iterator<Item = Body> {
        let (values, mut met) = (values & self.pieces, Met::none(self.links.len()));
        self.cells.iter().filter_map(move |&cell| {
            let is_new = !met.has(cell) && values.has(read(cell as Var) as Value);
            if is_new { Some(self.flood(cell, &mut met, read)) } else { None }
        })
    }

    fn flood(&self, start: usize, met: &mut Met, read: &impl Fn(Var) -> u64) -> Body {
        let (mut body, mut done): (Body, _) = (smallvec![start], 0);
        met.add(start);
        while let Some(&cell) = body.get(done) {
            let own = read(cell as Var) as usize;
            for link in &self.links[cell] {
                let is_joined =
                    || link.partners[own].has(read(link.other as Var) as Value) || link.further.holds(read) == Ok(true);
                if !met.has(link.other) && is_joined() {
                    met.add(link.other);
                    body.push(link.other);
                }
            }
            done += 1;
        }
        body.sort_unstable();
        body
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Question {
    /// How many bodies have a piece with one of the values.
    Count(Values),
    /// Whether two cells that can hold pieces hold parts of one body.
    Joined(usize, usize),
}

/// A term about bodies. It has a value in every state.
#[derive(Clone, Debug, PartialEq)]
pub struct BodyTerm {
    joints: Arc<Joints>,
    question: Question,
    /// The variables that are read in the place of others, in the order of those.
    renames: Vec<(Var, Var)>,
}

impl BodyTerm {
    pub fn term(joints: Arc<Joints>, question: Question) -> Term {
        Term::Body(Box::new(BodyTerm { joints, question, renames: Vec::new() }))
    }

    fn source(&self, var: Var) -> Var {
        self.renames.binary_search_by_key(&var, |rename| rename.0).map_or(var, |at| self.renames[at].1)
    }

    pub fn reads(&self) -> impl Iterator<Item = Var> {
        self.joints.vars.iter().map(|&var| self.source(var))
    }

    /// What it makes of a value: the same number for those that it cannot tell apart.
    pub fn sees(&self, value: Value) -> i64 {
        let counted = if let Question::Count(values) = self.question { values } else { Values::NONE };
        if (self.joints.linking | counted & self.joints.pieces).has(value) { value.into() } else { -1 }
    }

    pub fn renamed(&self, source: impl Fn(Var) -> Var) -> BodyTerm {
        let renames =
            self.joints.vars.iter().map(|&var| (var, source(self.source(var)))).filter(|(var, new)| var != new);
        BodyTerm { joints: Arc::clone(&self.joints), question: self.question, renames: renames.collect() }
    }

    /// Few variables whose values are enough for there to be so many bodies: the smallest with all that bounds them, and
    /// a piece of one more.
    pub fn witnesses(&self, bodies: usize, read: &dyn Fn(Var) -> u64) -> Option<Vec<Var>> {
        let Question::Count(values) = self.question else { return None };
        let read = |var| read(self.source(var));
        let mut all: Vec<Body> = self.joints.bodies(values, &read).collect();
        all.sort_by_key(|body| body.len());
        let (last, enclosed) = all.get(..bodies)?.split_last()?;

        let mut vars = vec![*last.iter().find(|&&cell| values.has(read(cell as Var) as Value))? as Var];
        for &cell in enclosed.iter().flatten() {
            vars.push(cell as Var);
            for link in &self.joints.links[cell] {
                vars.push(link.other as Var);
                link.further.every_read(&mut |var, _| {
                    vars.push(var);
                    true
                });
            }
        }
        Some(vars.into_iter().map(|var| self.source(var)).collect())
    }

    /// Takes its reader as an object, or else each term within a link would ask for one more instance of this.
    pub fn evaluate(&self, read: &dyn Fn(Var) -> u64) -> i64 {
        let read = |var| read(self.source(var));
        match self.question {
            Question::Count(values) => self.joints.bodies(values, &read).count() as i64,
            Question::Joined(a, b) => {
                let is_piece = |cell| self.joints.pieces.has(read(cell as Var) as Value);
                (is_piece(a) && is_piece(b) && self.joints.body(a, &read).contains(&b)).into()
            }
        }
    }
}
