//! What `scan` and `stability` need: scores of partitions, tests for structure, and refits.

use numpy::{IntoPyArray, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::arrays::{Arrays, Object};
use super::call::run;
use super::predictor::Predictor;
use super::values::parameters;
use crate::Error;
use crate::data::{Rows, Scaling};
use crate::fit::{Fit, Settings, fit};
use crate::validity::{self};

/// See [`validity::score_partitions`].
#[pyfunction]
fn score_partitions(
    call: &Object,
    x: PyReadonlyArray2<f64>,
    partitions: PyReadonlyArray2<i64>,
    weights: PyReadonlyArray1<f64>,
) -> PyResult<Vec<[f64; 3]>> {
    let (x, partitions, weights) = (x.as_array(), partitions.as_array(), weights.as_array());
    run(call, |runtime| validity::score_partitions(x, partitions, weights, runtime))
}

/// See [`validity::lopsidedness`].
#[pyfunction]
fn lopsidedness(
    call: &Object,
    x: PyReadonlyArray2<f64>,
    weights: PyReadonlyArray1<f64>,
    max_rows: f64,
) -> PyResult<f64> {
    let (x, weights) = (x.as_array(), weights.as_array());
    run(call, |runtime| validity::lopsidedness(x, weights, max_rows, runtime))
}

/// The rows in the units of the centres: the input's, or after row scaling, those.
#[pyfunction]
fn unscaled<'py>(
    call: &Object<'py>,
    predictor: &Predictor,
    views: Vec<Object<'py>>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let arrays = Arrays::new(&views, None)?;
    let (table, scaling) = (arrays.table()?, predictor.0.scaling());
    let rows = run(call, |runtime| {
        Ok(scaling.unscaled(predictor.0.scaled(table, runtime)? / scaling.magnitude))
    })?;
    Ok(rows.into_pyarray(call.py()))
}

/// Fits one sample several times, a fit to a thread. Each job is the rows' weights, `c` and the
/// keywords. It gives a model and its `m`, or `None` if the weighted rows cannot be fitted.
#[pyfunction]
fn refit<'py>(
    call: &Object<'py>,
    views: Vec<Object<'py>>,
    jobs: Vec<(Vec<f64>, usize, Bound<'py, PyDict>)>,
    multiview: bool,
) -> PyResult<Vec<Option<(Predictor, f64)>>> {
    let arrays = Arrays::new(&views, None)?;
    let table = arrays.table()?;
    let mut tasks = Vec::new();
    for (weights, clusters, keywords) in &jobs {
        let settings = Settings::read(*clusters, parameters(keywords)?, &table.shape, multiview)?;
        tasks.push((table.clone().weighted(Some(weights))?, settings));
    }
    run(call, |runtime| {
        runtime.map(tasks.into_iter(), |(table, settings)| {
            let scaling = Scaling::of(&table.shape);
            match fit(&mut Rows::new(table, scaling).kept(true), settings, runtime) {
                Ok(Fit { predictor, .. }) => {
                    let m = predictor.model.assignment.m();
                    Ok(Some((Predictor(predictor), m)))
                }
                Err(Error::TooFewRows { .. } | Error::Input { .. }) => Ok(None),
                Err(error) => Err(error),
            }
        })
    })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(score_partitions, module)?)?;
    module.add_function(wrap_pyfunction!(lopsidedness, module)?)?;
    module.add_function(wrap_pyfunction!(unscaled, module)?)?;
    module.add_function(wrap_pyfunction!(refit, module)?)
}
