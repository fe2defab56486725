//! A fit over blocks that Python fetches responses from, and the blocks' own side of it.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use super::arrays::Arrays;
use super::call::run;
use super::fit::{Fit, Request, fit_source};
use crate::Error;
use crate::data::Shape;
use crate::fuzzy::{self, Blocks, Task};

/// `transport` takes a list of `(request, first block, end block)` and returns a list of responses.
#[pyfunction]
fn fit_blocks<'py>(
    shape: (usize, Vec<usize>, bool),
    count: usize,
    transport: Py<PyAny>,
    request: Request<'py>,
    call: &Bound<'py, PyAny>,
) -> PyResult<Fit> {
    let (rows, widths, single_precision) = shape;
    let carry = |tasks: Vec<Task>| {
        let tasks = tasks.into_iter().map(|(request, to)| (request, to.start, to.end));
        Python::try_attach(|py| transport.call1(py, (tasks.collect::<Vec<_>>(),))?.extract(py))
            .ok_or(Error::Stopped)?
            .map_err(|exception: PyErr| Error::Foreign(exception.into()))
    };
    let contents = vec![Default::default(); widths.len()];
    fit_source(
        Blocks::new(Shape { rows, widths, contents, single_precision }, count, carry),
        request,
        call,
    )
}

#[pyfunction]
fn respond<'py>(
    request: &[u8],
    views: Vec<Bound<'py, PyAny>>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    first_row: usize,
    call: &Bound<'py, PyAny>,
) -> PyResult<Vec<u8>> {
    let arrays = Arrays::new(&views, None)?;
    let mut table = arrays.table()?;
    table.first_row = first_row;
    let weights = weights.as_ref().map(|weights| weights.as_slice()).transpose()?;
    run(call, |runtime| fuzzy::respond(request, table, weights, runtime))
}

#[pyfunction]
fn merge_responses(py: Python<'_>, responses: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
    Ok(py.detach(|| fuzzy::merge_responses(&responses))?)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(fit_blocks, module)?)?;
    module.add_function(wrap_pyfunction!(respond, module)?)?;
    module.add_function(wrap_pyfunction!(merge_responses, module)?)
}
