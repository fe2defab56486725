//! `_core.fit`

use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::arrays::Arrays;
use super::predictor::Predictor;
use super::values::{Clipped, clipped, parameters, to_python};
use crate::data::{Rows, Scaling};
use crate::fit::{Earlier, Settings};
use crate::fuzzy::Source;

/// See [`crate::fit::Fit`].
#[pyclass(frozen, get_all, module = "vsfcm._core")]
pub struct Fit {
    predictor: Py<Predictor>,
    centers: Py<PyArray2<f64>>,
    feature_weights: Py<PyArray2<f64>>,
    contrasts: Py<PyArray2<f64>>,
    means: Py<PyArray2<f64>>,
    view_weights: Vec<f64>,
    history: Py<PyArray1<f64>>,
    converged: bool,
    safer_m: Option<f64>,
    clipped: Clipped,
    parameters: Py<PyDict>,
}

/// `c`, the keywords, whether a multi-view method is wanted, and any [`Earlier`] fit.
pub type Request<'py> =
    (usize, Bound<'py, PyDict>, bool, Option<(Bound<'py, Predictor>, Bound<'py, PyArray2<f64>>)>);

#[pyfunction]
pub fn fit<'py>(
    views: Vec<Bound<'py, PyAny>>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    may_copy: bool,
    request: Request<'py>,
    call: &Bound<'py, PyAny>,
) -> PyResult<Fit> {
    let arrays = Arrays::new(&views, weights)?;
    let table = arrays.table()?;
    let scaling = Scaling::of(&table.shape);
    fit_source(Rows::new(table, scaling).kept(may_copy), request, call)
}

pub fn fit_source(
    mut source: impl Source + Send,
    (clusters, keywords, multiview, earlier): Request<'_>,
    call: &Bound<'_, PyAny>,
) -> PyResult<Fit> {
    let py = call.py();
    let mut settings = Settings::read(clusters, parameters(&keywords)?, source.shape(), multiview)?;
    settings.earlier = earlier.map(|(predictor, weights)| Earlier {
        predictor: predictor.get().0.clone(),
        feature_weights: weights.to_owned_array(),
    });
    if settings.needs_every_row() {
        source.offers_every_row()?;
    }
    let fit =
        super::call::run(call, move |runtime| crate::fit::fit(&mut source, settings, runtime))?;
    let parameters = PyDict::new(py);
    for (name, value) in fit.parameters {
        parameters.set_item(name, to_python(py, value)?)?;
    }
    Ok(Fit {
        predictor: Py::new(py, Predictor(fit.predictor))?,
        centers: fit.centers.into_pyarray(py).unbind(),
        feature_weights: fit.feature_weights.into_pyarray(py).unbind(),
        contrasts: fit.contrasts.into_pyarray(py).unbind(),
        means: fit.means.into_pyarray(py).unbind(),
        view_weights: fit.view_weights,
        history: fit.history.into_pyarray(py).unbind(),
        converged: fit.converged,
        safer_m: fit.safer_m,
        clipped: clipped(&fit.diagnostics),
        parameters: parameters.unbind(),
    })
}
