//! A position and its moves.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyString};

use super::waiting::{limit_name, limits, wait_for};
use super::{Spec, item};
use crate::api::{self, Answer, Search};

/// Where a level was read, which is what a pickle of it holds beside its state.
pub struct Origin {
    pub spec: Py<Spec>,
    /// `None` for one of the spec's own.
    pub text: Option<Py<PyString>>,
    pub index: usize,
}

/// A position of a puzzle: a level's start, or what moves have made of it.
///
/// It never changes. Two are equal if they are the same state of the same level.
#[pyclass(frozen, module = "puzlang")]
pub struct Level {
    level: api::Level,
    origin: Arc<Origin>,
}

/// A legal move.
#[pyclass(frozen, module = "puzlang")]
pub struct Move {
    successor: api::Successor,
    origin: Arc<Origin>,
}

impl Level {
    pub fn new(level: api::Level, origin: Origin) -> Level {
        Level { level, origin: Arc::new(origin) }
    }

    fn at(&self, level: api::Level) -> Level {
        Level { level, origin: Arc::clone(&self.origin) }
    }

    fn score_after(&self, moves: &[String]) -> PyResult<Option<i64>> {
        Ok(self.level.apply(&moves.join(";"))?.score()?)
    }
}

#[pymethods]
impl Level {
    /// The rules that it is played by.
    #[getter]
    fn spec(&self, py: Python) -> Py<Spec> {
        self.origin.spec.clone_ref(py)
    }

    /// The title beside it in its file.
    #[getter]
    fn name(&self) -> Option<&str> {
        self.level.name()
    }

    /// The lines of its drawing.
    #[getter]
    fn board(&self) -> Vec<String> {
        self.level.board()
    }

    /// Each counter's value, by its name.
    #[getter]
    fn counters<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        self.level.counters().into_py_dict(py)
    }

    /// Whether it meets the spec's goal.
    #[getter]
    fn is_goal(&self) -> PyResult<bool> {
        Ok(self.level.is_goal()?)
    }

    /// Its score, if it is solved in a spec that has one.
    #[getter]
    fn score(&self) -> PyResult<Option<i64>> {
        Ok(self.level.score()?)
    }

    /// The state with all that its drawing hides, in JSON, as `puz --state` takes it.
    #[getter]
    fn state(&self) -> String {
        self.level.state()
    }

    /// The same level in another state, given in JSON.
    fn with_state(&self, state: &str) -> PyResult<Level> {
        Ok(self.at(self.level.with_state(state)?))
    }

    /// The legal moves.
    fn moves(&self) -> PyResult<Vec<Move>> {
        let successors = self.level.successors()?.into_iter();
        Ok(successors.map(|successor| Move { successor, origin: Arc::clone(&self.origin) }).collect())
    }

    /// The position after some moves, written as for `puz apply`. An illegal one raises `Error`.
    fn apply(&self, moves: &str) -> PyResult<Level> {
        Ok(self.at(self.level.apply(moves)?))
    }

    /// Find an optimal solution, or prove that there is none. With `any`, stop at the first solution.
    ///
    /// `timeout` is in seconds, and `max_memory` in bytes. A limit that is reached gives the status "unknown".
    #[pyo3(signature = (*, timeout = None, max_states = None, max_memory = None, threads = None, any = false))]
    fn solve<'py>(
        level: Bound<'py, Level>,
        timeout: Option<f64>,
        max_states: Option<u64>,
        max_memory: Option<u64>,
        threads: Option<usize>,
        any: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, own) = (level.py(), level.get());
        let search = own.level.search(&limits(timeout, max_states, max_memory, threads)?);
        let search = if any { search.for_any_solution() } else { search };

        let fields = PyDict::new(py);
        let solved = |cost: u64, moves: Vec<String>, optimal: bool, shortest: bool| {
            fields.set_item("cost", cost)?;
            fields.set_item("score", own.score_after(&moves)?)?;
            fields.set_item("moves", moves)?;
            fields.set_item("optimal", optimal)?;
            fields.set_item("shortest", shortest).map(|()| "solved")
        };
        let status = match wait_for(py, &search, Search::run)? {
            Answer::Solved { cost, moves, shortest, .. } => {
                fields.set_item("lower_bound", any.then_some(cost))?;
                solved(cost, moves, true, shortest)?
            }
            Answer::Feasible { solution, lower_bound, .. } => {
                fields.set_item("lower_bound", lower_bound)?;
                solved(solution.cost, solution.moves, false, solution.shortest)?
            }
            Answer::Unsolvable { reason, .. } => fields.set_item("reason", reason).map(|()| "unsolvable")?,
            Answer::Unknown { lower_bound, best, limit, .. } => {
                fields.set_item("lower_bound", lower_bound)?;
                fields.set_item("limit", limit_name(limit))?;
                if let Some(best) = best {
                    fields.set_item("upper_bound", best.cost)?;
                    fields.set_item("score", own.score_after(&best.moves)?)?;
                    fields.set_item("best", best.moves)?;
                }
                "unknown"
            }
        };
        // With a score, a cheaper solution may be a worse one.
        if own.level.spec().has_score() {
            fields.set_item("lower_bound", py.None())?;
            fields.set_item("upper_bound", py.None())?;
        }
        item(py, "_results", "Answer")?.call((&level, status), Some(&fields))
    }

    /// Count the states that can be reached. The limits are as for `solve`.
    #[pyo3(signature = (*, timeout = None, max_states = None, max_memory = None, threads = None))]
    fn explore<'py>(
        &self,
        py: Python<'py>,
        timeout: Option<f64>,
        max_states: Option<u64>,
        max_memory: Option<u64>,
        threads: Option<usize>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let search = self.level.search(&limits(timeout, max_states, max_memory, threads)?);
        let counts = wait_for(py, &search, Search::explore)?;
        let status = if counts.is_complete { "complete" } else { "unknown" };
        item(py, "_results", "Counts")?.call1((
            status,
            counts.states,
            counts.layers,
            counts.goals,
            counts.limit.map(limit_name),
        ))
    }

    /// The board as SVG, and after it the board after each of the moves.
    #[pyo3(signature = (moves = ""))]
    fn picture(&self, moves: &str) -> PyResult<String> {
        Ok(self.level.picture(moves)?)
    }

    /// A notebook shows the text of what is too large to draw.
    fn _repr_svg_(&self) -> Option<String> {
        self.level.picture("").ok()
    }

    fn __str__(&self) -> String {
        self.level.to_string()
    }

    fn __repr__(&self) -> String {
        format!("<Level {:?}>", self.level.to_string())
    }

    fn __eq__(&self, other: &Level) -> bool {
        self.level == other.level
    }

    fn __hash__(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::default().hash_one(&self.level)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyAny>)> {
        let Origin { spec, text, index } = &*self.origin;
        Ok((item(py, "_pickling", "level")?, (spec, text.as_ref(), index, self.state()).into_pyobject(py)?.into_any()))
    }
}

#[pymethods]
impl Move {
    /// As `Level.apply` and `puz apply` read it.
    #[getter]
    fn text(&self) -> PyResult<String> {
        Ok(self.successor.text()?)
    }

    /// What it adds to the cost of a solution.
    #[getter]
    fn cost(&self) -> u64 {
        self.successor.cost()
    }

    /// Where it leads.
    #[getter]
    fn result(&self) -> PyResult<Level> {
        Ok(Level { level: self.successor.result()?, origin: Arc::clone(&self.origin) })
    }

    fn __str__(&self) -> PyResult<String> {
        self.text()
    }

    fn __repr__(&self) -> PyResult<String> {
        Ok(format!("<Move {:?}>", self.text()?))
    }
}
