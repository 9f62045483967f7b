//! Symmetry: of states that are twins under some exchange of cells, only one is searched.

mod check;
mod impartial;
mod lines;
mod quotient;
mod turns;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::Reduction;
use crate::engine::core::{Program, Survey};
use crate::engine::ground::{Effort, stages};
use crate::engine::model::{Model, Var};
use crate::engine::thresholds::compiling::WORK_PER_OP;
use crate::host::Budget;
use crate::puzzle::Axis;
use crate::search::{Allowance, Store, Successors};
use check::Rules;
use quotient::Packed;
pub use quotient::Quotient;

/// Larger boards are seldom symmetric, and their states take too long to compare.
const MOST_CELLS: usize = 1024;
const MOST_OPS: usize = 1 << 17;

/// What kind of symmetry there is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Likeness {
    /// So many rows or columns can be exchanged with others.
    Lines(Axis, usize),
    /// So many turns and reflections, the one that changes nothing included.
    Turns(usize),
}

/// A group of exchanges that map the moves, the goal and `never` onto themselves.
#[derive(Clone)]
pub struct Symmetry {
    pub likeness: Likeness,
    form: Form,
}

#[derive(Clone)]
enum Form {
    /// Sets of lines that can be put in any order: the variables of each line, one line after another.
    Sorted(Vec<Lines>),
    /// The variables that can change, and what each is read from under each turn.
    Least { vars: Vec<Var>, turns: Vec<Vec<Var>> },
}

#[derive(Clone)]
struct Lines {
    vars: Vec<Var>,
    length: usize,
}

/// Room in which to find the state that stands for another.
#[derive(Default)]
struct Scratch {
    old: Vec<u8>,
    order: Vec<usize>,
    changed: Vec<Var>,
    numbers: Vec<u128>,
    keys: Vec<u64>,
}

/// The cells of each row or column.
pub fn lines(model: &Model, axis: Axis) -> Vec<Vec<usize>> {
    let (rows, columns) = (model.vocabulary.layout.rows, model.vocabulary.layout.columns);
    match axis {
        Axis::Row => (0..rows).map(|row| (0..columns).map(|column| row * columns + column).collect()).collect(),
        Axis::Column => (0..columns).map(|column| (0..rows).map(|row| row * columns + column).collect()).collect(),
    }
}

/// How the smallest rectangle round some cells can be laid on itself. Each map gives the image of every cell.
pub struct Frame {
    top: usize,
    left: usize,
    rows: usize,
    columns: usize,
    board_columns: usize,
    board_cells: usize,
}

impl Frame {
    /// Round the cells whose content or floor can change.
    pub fn of(model: &Model) -> Option<Frame> {
        let layout = &model.vocabulary.layout;
        let live = model.live_vars().filter(|&var| !model.vocabulary.is_counter(var));
        let (rows, columns): (Vec<_>, Vec<_>) = live.map(|var| layout.place(var as usize % layout.cells())).unzip();
        let span =
            |places: Vec<usize>| places.into_iter().minmax().into_option().map(|(low, high)| (low, high - low + 1));
        let ((top, rows), (left, columns)) = (span(rows)?, span(columns)?);
        Some(Frame { top, left, rows, columns, board_columns: layout.columns, board_cells: layout.cells() })
    }

    fn map(&self, image: impl Fn(usize, usize) -> (usize, usize)) -> Vec<usize> {
        let cell = |(row, column): (usize, usize)| (self.top + row) * self.board_columns + self.left + column;
        let mut map: Vec<usize> = (0..self.board_cells).collect();
        (0..self.rows)
            .cartesian_product(0..self.columns)
            .for_each(|place| map[cell(place)] = cell(image(place.0, place.1)));
        map
    }

    /// Its turns and reflections.
    pub fn turns(&self) -> Vec<Vec<usize>> {
        let flip = |place: usize, size: usize, is_flipped: bool| if is_flipped { size - 1 - place } else { place };
        let turn = |bits: u8| {
            self.map(|row, column| {
                let (row, column) = if bits & 4 == 0 { (row, column) } else { (column, row) };
                (flip(row, self.rows, bits & 1 != 0), flip(column, self.columns, bits & 2 != 0))
            })
        };
        (1..if self.rows == self.columns { 8 } else { 4 }).map(turn).collect()
    }

    /// By one cell, with what leaves at one side coming in at the other.
    pub fn shifts(&self) -> [Vec<usize>; 2] {
        let (rows, columns) = (self.rows, self.columns);
        [self.map(|row, column| (row, (column + 1) % columns)), self.map(|row, column| ((row + 1) % rows, column))]
    }
}

/// The products of some permutations of so many places, the identity first; at most so many.
pub fn generated(places: usize, generators: &[Vec<usize>], most: usize) -> Vec<Vec<usize>> {
    let (mut group, mut done) = (vec![(0..places).collect_vec()], 0);
    while let Some(known) = group.get(done).cloned() {
        for generator in generators {
            let product = known.iter().map(|&place| generator[place]).collect();
            if group.len() < most && !group.contains(&product) {
                group.push(product);
            }
        }
        done += 1;
    }
    group
}

impl Symmetry {
    /// The largest that it finds. The model is one of the program.
    pub fn find(model: &Model, program: Option<&Program>, allowance: &Allowance, budget: &Budget) -> Option<Symmetry> {
        if model.is_flat() {
            return Symmetry::among(model, &|_| true, allowance);
        }
        if let Some(symmetry) = Symmetry::of_text(program?, model, allowance) {
            return Some(symmetry);
        }
        allowance.spend(model.op_count() as u64 * WORK_PER_OP)?;
        let (stages, _memory) = stages(program?, Effort { allowance: MOST_OPS, most_fused: None }, budget).ok()?;
        // The interpreter is made for the states that can be reached. With the start, their twins are among them.
        let start = |var: Var| stages.start[var as usize];
        let keeps_start = |map: &[usize]| stages.live_vars().all(|var| start(var) == start(check::image(map, var)));
        Symmetry::among(&stages, &keeps_start, allowance)
    }

    fn among(model: &Model, is_wanted: &dyn Fn(&[usize]) -> bool, allowance: &Allowance) -> Option<Symmetry> {
        let is_small = model.vocabulary.layout.cells() <= MOST_CELLS;
        let rules = Rules::new(model, model.flat().filter(|ops| is_small && ops.len() <= MOST_OPS)?);
        let holds = |map: &[usize]| is_wanted(map) && rules.are_kept_by(map, allowance);
        let [rows, columns] = [Axis::Row, Axis::Column].map(|axis| Symmetry::of_lines(model, axis, &holds));
        [rows, columns, Symmetry::of_turns(model, &holds)].into_iter().flatten().max_by_key(Symmetry::order)
    }

    /// For a model that is a relaxation of the program.
    fn of_text(program: &Program, model: &Model, allowance: &Allowance) -> Option<Symmetry> {
        let (survey, conditions) = (Survey::of(program), Rules::new(model, &[]));
        let along = |axis| {
            let lines = impartial::Lines::of(program, &survey, axis)?;
            let is_alike = |(cell, &image): (usize, &usize)| {
                let domains = |cell| [cell, model.vocabulary.floor_var(cell) as usize].map(|var| model.domains[var]);
                cell == image || domains(cell) == domains(image) && lines.are_alike(cell, image)
            };
            let holds = |map: &[usize]| map.iter().enumerate().all(is_alike) && conditions.are_kept_by(map, allowance);
            Symmetry::of_lines(model, axis, &holds)
        };
        [Axis::Row, Axis::Column].into_iter().filter(|_| program.layout.cells() <= MOST_CELLS).find_map(along)
    }

    fn of_lines(model: &Model, axis: Axis, holds: &dyn Fn(&[usize]) -> bool) -> Option<Symmetry> {
        let vars = |line: &[usize]| {
            let both = line.iter().flat_map(|&cell| [cell as Var, model.vocabulary.floor_var(cell)]);
            both.filter(|&var| model.domains[var as usize].only().is_none()).collect_vec()
        };
        let mut classes: Vec<Vec<Vec<usize>>> = Vec::new();
        for line in lines(model, axis).into_iter().filter(|line| !vars(line).is_empty()) {
            let is_alike = |class: &&mut Vec<Vec<usize>>| {
                let mut map = (0..model.vocabulary.layout.cells()).collect_vec();
                class[0].iter().zip(&line).for_each(|(&a, &b)| map.swap(a, b));
                holds(&map)
            };
            // A board with so many different lines is no rack.
            let is_rack = classes.len() <= 4;
            match classes.iter_mut().filter(|_| is_rack).find(is_alike) {
                Some(class) => class.push(line),
                None => classes.push(vec![line]),
            }
        }
        classes.retain(|class| class.len() > 1);
        let lines = |class: &Vec<Vec<usize>>| Lines {
            vars: class.iter().flat_map(|line| vars(line)).collect(),
            length: vars(&class[0]).len(),
        };
        let likeness = Likeness::Lines(axis, classes.iter().map(Vec::len).sum());
        (!classes.is_empty()).then(|| Symmetry { likeness, form: Form::Sorted(classes.iter().map(lines).collect()) })
    }

    fn of_turns(model: &Model, holds: &dyn Fn(&[usize]) -> bool) -> Option<Symmetry> {
        let cells = model.vocabulary.layout.cells();
        let generators = Frame::of(model)?.turns().into_iter().filter(|map| holds(map)).collect_vec();
        let vars = model.live_vars().filter(|&var| !model.vocabulary.is_counter(var)).collect_vec();
        let turn = |map: Vec<usize>| vars.iter().map(|&var| check::image(&map, var)).collect_vec();
        let turns = generated(cells, &generators, usize::MAX).into_iter().skip(1).map(turn).collect_vec();
        (!turns.is_empty())
            .then(|| Symmetry { likeness: Likeness::Turns(turns.len() + 1), form: Form::Least { vars, turns } })
    }

    /// Maps of the variables whose products are all of its exchanges.
    pub fn generators(&self) -> Vec<HashMap<Var, Var>> {
        let map = |from: &[Var], to: &[Var]| from.iter().copied().zip(to.iter().copied()).collect_vec();
        match &self.form {
            Form::Sorted(sets) => {
                let pairs = sets.iter().flat_map(|set| set.vars.chunks(set.length).tuple_windows());
                pairs.map(|(a, b)| [map(a, b), map(b, a)].into_iter().flatten().collect()).collect()
            }
            Form::Least { vars, turns } => turns.iter().map(|turn| map(vars, turn).into_iter().collect()).collect(),
        }
    }

    /// How many variables it moves.
    fn vars(&self) -> usize {
        match &self.form {
            Form::Sorted(sets) => sets.iter().map(|set| set.vars.len()).sum(),
            Form::Least { vars, .. } => vars.len(),
        }
    }

    /// The most twins that a state can have, itself included.
    fn order(&self) -> usize {
        match &self.form {
            Form::Sorted(sets) => {
                sets.iter().flat_map(|set| 1..=set.vars.len() / set.length).fold(1, usize::saturating_mul)
            }
            Form::Least { turns, .. } => turns.len() + 1,
        }
    }

    /// Whether the states near the start have twins enough to repay the time that finding them takes.
    pub fn pays(&self, level: &Quotient, budget: &Budget) -> bool {
        let sample = ((1 << 17) / level.model.start.len()).clamp(128, 2048);
        // A program's states are slow to unpack.
        if !level.model.is_flat() {
            return Packed::new(self, level.machine()).is_some();
        }
        if matches!(self.form, Form::Sorted(_)) && self.order() >= 6 {
            return true;
        }
        let (machine, mut next, mut scratch) = (level.machine(), Successors::default(), Scratch::default());
        let (mut store, mut expander) = (Store::new(machine.words(), 0, budget), machine.expander(budget));
        next.states = level.start();
        let mut done = 0;
        while store.number_all(&next.states, &mut Vec::new()).is_ok() && (done + 1..sample).contains(&store.len()) {
            next.clear();
            if expander.expand(store.get(done), &mut next).is_err() {
                return false;
            }
            done += 1;
        }
        let forms = (0..store.len()).map(|number| {
            let mut values = machine.unpack(store.get(number));
            self.canonicalize(&mut values, &mut scratch);
            machine.pack(&values)
        });
        forms.collect::<HashSet<_>>().len() * 3 <= store.len()
    }

    /// Replaces a state by the one that stands for it and all its twins, and lists in `scratch` what that changed.
    fn canonicalize(&self, values: &mut [u64], scratch: &mut Scratch) {
        let Scratch { old, order, changed, .. } = scratch;
        changed.clear();
        let mut set = |values: &mut [u64], var: Var, value: u8| {
            if std::mem::replace(&mut values[var as usize], value.into()) != u64::from(value) {
                changed.push(var);
            }
        };
        match &self.form {
            Form::Sorted(sets) => {
                for Lines { vars, length } in sets {
                    old.clear();
                    old.extend(vars.iter().map(|&var| values[var as usize] as u8));
                    let line = |nth: usize| &old[nth * length..][..*length];
                    order.clear();
                    order.extend(0..vars.len() / length);
                    // Lines mostly differ in their first cells, where a loop beats a call.
                    order.sort_by(|&a, &b| line(a).iter().cmp(line(b)));
                    for (to, &from) in order.iter().enumerate().filter(|(to, from)| to != *from) {
                        vars[to * length..].iter().zip(line(from)).for_each(|(&var, &value)| set(values, var, value));
                    }
                }
            }
            Form::Least { vars, turns } => {
                let read = |var: &Var| values[*var as usize] as u8;
                let is_less = |a: &[Var], b: &[Var]| a.iter().map(read).lt(b.iter().map(read));
                let least = turns.iter().fold(vars, |least, turn| if is_less(turn, least) { turn } else { least });
                old.clear();
                old.extend(least.iter().map(read));
                vars.iter().zip(&*old).for_each(|(&var, &value)| set(values, var, value));
            }
        }
    }
}
