//! The native part of the Python package `puzlang`, over `api` alone. The rest of it is in the folder of that name.

mod level;
mod waiting;

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::api;
use level::{Level, Move, Origin};

/// Something of the package's Python part.
fn item<'py>(py: Python<'py>, module: &str, name: &str) -> PyResult<Bound<'py, PyAny>> {
    py.import(format!("puzlang.{module}"))?.getattr(name)
}

impl From<api::Error> for PyErr {
    fn from(error: api::Error) -> PyErr {
        let build = |py: Python| {
            let problem = |own: api::Problem| {
                let (line, column) = own.position.unzip();
                item(py, "_results", "Problem")?.call1((own.code, own.message, line, column))
            };
            let problems = error.problems().into_iter().map(problem).collect::<PyResult<Vec<_>>>()?;
            Ok(PyErr::from_value(item(py, "_results", "Error")?.call1((error.to_string().trim_end(), problems))?))
        };
        Python::attach(|py| build(py).unwrap_or_else(|failure| failure))
    }
}

/// The rules of a puzzle, checked and ready to run. Specs with the same text are equal.
#[pyclass(frozen, eq, hash, module = "puzlang")]
#[derive(PartialEq, Eq, Hash)]
pub struct Spec(api::Spec);

#[pymethods]
impl Spec {
    /// Read a spec from its text.
    #[staticmethod]
    fn parse(py: Python, text: &str) -> PyResult<Spec> {
        Ok(Spec(py.detach(|| api::Spec::parse(text))?))
    }

    /// Read a `.puz` file. Paths in `use` are relative to it.
    #[staticmethod]
    fn open(py: Python, path: PathBuf) -> PyResult<Spec> {
        Ok(Spec(py.detach(|| api::Spec::open(path))?))
    }

    /// One of the specs that `puz list` shows.
    #[staticmethod]
    fn bundled(name: &str) -> PyResult<Spec> {
        Ok(Spec(api::Spec::named(name)?))
    }

    /// What its `puzzle` statement calls it.
    #[getter]
    fn title(&self) -> Option<&str> {
        self.0.title()
    }

    /// The spec's own levels. A mistake in any of them raises `Error`.
    fn levels(spec: Bound<Spec>) -> PyResult<Vec<Level>> {
        let own = &spec.get().0;
        Spec::adopt(&spec, spec.py().detach(|| own.levels()), None)
    }

    /// The levels in the text of a level file. A mistake in any of them, or a text with none, raises `Error`.
    fn read_levels(spec: Bound<Spec>, text: Bound<PyString>) -> PyResult<Vec<Level>> {
        let (own, content) = (&spec.get().0, text.to_str()?);
        let levels = spec.py().detach(|| own.read_levels(content));
        if levels.is_empty() {
            return Err(own.no_level_in(content).into());
        }
        Spec::adopt(&spec, levels, Some(&text))
    }

    fn __repr__(&self) -> String {
        self.title().map_or("<Spec>".to_owned(), |title| format!("<Spec {title:?}>"))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (String,))> {
        Ok((item(py, "_pickling", "spec")?, (self.0.save(),)))
    }
}

impl Spec {
    fn adopt(
        spec: &Bound<Spec>,
        levels: Vec<Result<api::Level, api::Error>>,
        text: Option<&Bound<PyString>>,
    ) -> PyResult<Vec<Level>> {
        let origin =
            |index| Origin { spec: spec.clone().unbind(), text: text.map(|text| text.clone().unbind()), index };
        levels.into_iter().enumerate().map(|(index, level)| Ok(Level::new(level?, origin(index)))).collect()
    }
}

#[pyfunction]
fn restore_spec(py: Python, saved: &str) -> PyResult<Spec> {
    Ok(Spec(py.detach(|| api::Spec::restore(saved))?))
}

#[pyfunction]
fn run_command_line(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| crate::run_command_line(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Level, Move, Spec, restore_spec, run_command_line};
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
