//! Runs the core on behalf of Python: GIL released, signals heard, errors turned into exceptions.

use std::sync::{LazyLock, OnceLock};

use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;

use super::values::value;
use crate::fit::keywords::N_THREADS;
use crate::methods::Value;
use crate::runtime::Progress;
use crate::simd::{Level, levels};
use crate::{Error, Result, Runtime};

/// Runs `work` as the `Call` object says.
pub fn run<T: Send>(
    call: &Bound<'_, PyAny>,
    work: impl FnOnce(&Runtime) -> Result<T> + Send,
) -> PyResult<T> {
    let py = call.py();
    let threads = match value(&call.getattr(intern!(py, "n_threads"))?, false)? {
        Value::Off => *OPENMP_THREADS,
        given => Some(N_THREADS.check(&given)? as usize),
    };
    let level = chosen_level()?;
    let raised = OnceLock::new();
    let unbound = call.as_unbound();
    let watcher = |Progress { stage, done, total }| {
        // In a daemon thread, Python may be shutting down. The call then stops.
        let reported = Python::try_attach(|py| {
            py.check_signals()?;
            unbound.call_method1(py, "report", (stage, done, total)).map(drop)
        });
        reported.is_some_and(|reported| reported.map_err(|error| raised.set(error)).is_ok())
    };
    let result = py.detach(|| work(&Runtime::new(level, threads, Some(&watcher))));
    match (raised.into_inner(), result) {
        (Some(exception), _) => Err(exception),
        (None, Err(Error::Input { row, column, problem })) => Err(PyValueError::new_err(
            call.call_method1("explain", (row, column, problem))?.unbind(),
        )),
        (None, result) => Ok(result?),
    }
}

/// joblib and job schedulers share out cores through this variable. It may list nested levels.
/// It is read once, on import, because starting a Dask cluster sets it to 1 in the parent too.
pub static OPENMP_THREADS: LazyLock<Option<usize>> = LazyLock::new(|| {
    let setting = std::env::var("OMP_NUM_THREADS").ok()?;
    setting.split(',').next()?.trim().parse().ok().filter(|&threads| threads > 0)
});

fn chosen_level() -> PyResult<Level> {
    let Ok(wanted) = std::env::var("VSFCM_SIMD") else { return Ok(Level::new()) };
    let found = levels().into_iter().find(|(name, _)| *name == wanted);
    found.map(|(_, level)| level).ok_or_else(|| {
        let names = super::simd_levels();
        PyValueError::new_err(format!("VSFCM_SIMD is {wanted:?}; this CPU runs {names:?}"))
    })
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Value(_) | Error::Input { .. } | Error::TooFewRows { .. } => {
                PyValueError::new_err(error.to_string())
            }
            Error::Type(_) => PyTypeError::new_err(error.to_string()),
            Error::Memory { .. } => PyMemoryError::new_err(error.to_string()),
            Error::Stopped => PyRuntimeError::new_err(error.to_string()),
            Error::Foreign(foreign) => match foreign.downcast::<PyErr>() {
                Ok(exception) => *exception,
                Err(other) => PyRuntimeError::new_err(other.to_string()),
            },
        }
    }
}
