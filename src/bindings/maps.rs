//! Maps of the rows in a plane, and the choice of the rows to draw.

use ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;

use super::arrays::{Object, with_view};
use super::call::run;
use crate::validity::{self, Points, Sampling};

#[pyfunction]
fn sammon<'py>(
    call: &Object<'py>,
    x: Object,
    max_iter: usize,
    sampling: Sampling,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let positions = with_view(x, |x| {
        run(call, |runtime| validity::sammon(Points::new(x, runtime)?, max_iter, sampling, runtime))
    })?;
    Ok(Array2::from(positions).into_pyarray(call.py()))
}

/// See [`validity::principal_plane`].
#[pyfunction]
fn principal_plane<'py>(
    call: &Object<'py>,
    x: PyReadonlyArray2<f64>,
    fitted: usize,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let x = x.as_array();
    Ok(run(call, |runtime| validity::principal_plane(x, fitted, runtime))?.into_pyarray(call.py()))
}

/// See [`crate::data::spread_rows`].
#[pyfunction]
fn spread_rows(py: Python<'_>, rows: usize, sampling: Sampling) -> Bound<'_, PyArray1<usize>> {
    crate::data::spread_rows(rows, sampling.size, &mut sampling.rng()).into_pyarray(py)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(sammon, module)?)?;
    module.add_function(wrap_pyfunction!(principal_plane, module)?)?;
    module.add_function(wrap_pyfunction!(spread_rows, module)?)
}
