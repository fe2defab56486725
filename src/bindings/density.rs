//! Density peaks for Python.

use numpy::{IntoPyArray, PyReadonlyArray2};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::call::run;
use crate::density::{self, Peaks};

#[pyfunction]
fn cdci<'py>(
    rows: PyReadonlyArray2<f64>,
    clusters: usize,
    call: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyDict>> {
    let rows = rows.as_array();
    fields(call.py(), run(call, |runtime| density::cdci(rows, clusters, runtime))?)
}

#[pyfunction]
fn hdcci<'py>(
    rows: PyReadonlyArray2<f64>,
    clusters: usize,
    call: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyDict>> {
    let rows = rows.as_array();
    fields(call.py(), run(call, |runtime| density::hdcci(rows, clusters, runtime))?)
}

#[pyfunction]
fn dpc<'py>(
    rows: PyReadonlyArray2<f64>,
    clusters: usize,
    call: &Bound<'py, PyAny>,
    cutoff: Option<f64>,
) -> PyResult<Bound<'py, PyDict>> {
    let rows = rows.as_array();
    fields(call.py(), run(call, |runtime| density::dpc(rows, clusters, cutoff, runtime))?)
}

fn fields(py: Python<'_>, peaks: Peaks) -> PyResult<Bound<'_, PyDict>> {
    let fields = PyDict::new(py);
    let indices: Vec<_> = peaks.indices.iter().map(|&row| row as i64).collect();
    fields.set_item(intern!(py, "indices"), indices.into_pyarray(py))?;
    fields.set_item(intern!(py, "cutoff"), peaks.cutoff)?;
    fields.set_item(intern!(py, "rho"), peaks.rho.into_pyarray(py))?;
    fields.set_item(intern!(py, "delta"), peaks.delta.into_pyarray(py))?;
    fields.set_item(intern!(py, "tau"), peaks.tau.into_pyarray(py))?;
    if !peaks.labels.is_empty() {
        fields.set_item(intern!(py, "labels"), peaks.labels.into_pyarray(py))?;
        fields.set_item(intern!(py, "halo"), peaks.halo.into_pyarray(py))?;
    }
    Ok(fields)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(cdci, module)?)?;
    module.add_function(wrap_pyfunction!(hdcci, module)?)?;
    module.add_function(wrap_pyfunction!(dpc, module)?)
}
