//! What judges a clustering: the indices, maps, tests for structure and refits.

use ndarray::Array2;
use numpy::{
    IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2,
};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::arrays::Arrays;
use super::call::run;
use super::predictor::Predictor;
use super::values::parameters;
use crate::data::{Rows, Scaling, View};
use crate::fit::{Fit, Settings, fit};
use crate::validity::{self, Memberships, Points, Sampling, ScatterIndices};
use crate::{Error, Result, Runtime};

type Object<'py> = Bound<'py, PyAny>;

/// From `(size, seed)`.
impl FromPyObject<'_, '_> for Sampling {
    type Error = PyErr;

    fn extract(pair: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        pair.extract().map(|(size, seed)| Self { size, seed })
    }
}

/// Runs `work` on a 2-D array of any numeric type.
fn with_view<T>(array: Object, work: impl FnOnce(View) -> PyResult<T>) -> PyResult<T> {
    work(Arrays::new(&[array], None)?.table()?.views()[0])
}

fn judge<T: Send>(
    call: &Object,
    x: Object,
    memberships: Object,
    index: impl FnOnce(Points, Memberships, &Runtime) -> Result<T> + Send,
) -> PyResult<T> {
    with_view(x, |x| {
        with_view(memberships, |u| {
            run(call, |runtime| {
                index(Points::new(x, runtime)?, Memberships::new(u, runtime)?, runtime)
            })
        })
    })
}

/// Indices by name; `None` where one is undefined.
type Indices = Vec<(&'static str, Option<f64>)>;

fn of_partition(u: Memberships, runtime: &Runtime) -> Result<Indices> {
    let indices = u.partition_indices(runtime)?;
    Ok(vec![
        ("partition_coefficient", Some(indices.coefficient)),
        ("modified_partition_coefficient", indices.modified_coefficient),
        ("partition_entropy", Some(indices.entropy)),
    ])
}

fn of_scatter(indices: ScatterIndices) -> Indices {
    vec![("xie_beni", indices.xie_beni), ("fukuyama_sugeno", Some(indices.fukuyama_sugeno))]
}

#[pyfunction]
fn partition_indices(call: &Object, memberships: Object) -> PyResult<Indices> {
    with_view(memberships, |u| {
        run(call, |runtime| of_partition(Memberships::new(u, runtime)?, runtime))
    })
}

#[pyfunction]
fn scatter_indices(
    call: &Object,
    x: Object,
    memberships: Object,
    centers: PyReadonlyArray2<f64>,
    m: f64,
) -> PyResult<Indices> {
    let centers = centers.as_array();
    judge(call, x, memberships, |x, u, runtime| {
        validity::scatter_indices(x, u, centers, m, runtime).map(of_scatter)
    })
}

/// All that need no true classes.
#[pyfunction]
fn internal_indices(
    call: &Object,
    x: Object,
    memberships: Object,
    centers: PyReadonlyArray2<f64>,
    m: f64,
    sampling: Sampling,
) -> PyResult<Indices> {
    let centers = centers.as_array();
    judge(call, x, memberships, |x, u, runtime| {
        let mut indices = of_scatter(validity::scatter_indices(x, u, centers, m, runtime)?);
        let silhouette = validity::fuzzy_silhouette(x, u, sampling, runtime)?;
        indices.push(("fuzzy_silhouette", Some(silhouette)));
        indices.push(("calinski_harabasz", validity::calinski_harabasz(x, u, runtime)?));
        indices.extend(of_partition(u, runtime)?);
        Ok(indices)
    })
}

#[pyfunction]
fn fill_missing(
    call: &Object,
    mut x: PyReadwriteArray2<f64>,
    memberships: Object,
    centers: PyReadonlyArray2<f64>,
) -> PyResult<Vec<usize>> {
    let (x, centers) = (x.as_array_mut(), centers.as_array());
    with_view(memberships, |u| run(call, |runtime| validity::fill_missing(x, u, centers, runtime)))
}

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

#[pyfunction]
fn fuzzy_silhouette(
    call: &Object,
    x: Object,
    memberships: Object,
    sampling: Sampling,
) -> PyResult<f64> {
    judge(call, x, memberships, |x, u, runtime| validity::fuzzy_silhouette(x, u, sampling, runtime))
}

#[pyfunction]
fn extended_adjusted_rand(
    call: &Object,
    classes: PyReadonlyArray1<i32>,
    memberships: Object,
    sampling: Sampling,
) -> PyResult<f64> {
    let classes = classes.as_slice()?;
    with_view(memberships, |u| {
        run(call, |runtime| {
            let u = Memberships::new(u, runtime)?;
            validity::extended_adjusted_rand(classes, u, sampling, runtime)
        })
    })
}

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
    module.add_function(wrap_pyfunction!(partition_indices, module)?)?;
    module.add_function(wrap_pyfunction!(scatter_indices, module)?)?;
    module.add_function(wrap_pyfunction!(score_partitions, module)?)?;
    module.add_function(wrap_pyfunction!(lopsidedness, module)?)?;
    module.add_function(wrap_pyfunction!(unscaled, module)?)?;
    module.add_function(wrap_pyfunction!(refit, module)?)?;
    module.add_function(wrap_pyfunction!(internal_indices, module)?)?;
    module.add_function(wrap_pyfunction!(principal_plane, module)?)?;
    module.add_function(wrap_pyfunction!(spread_rows, module)?)?;
    module.add_function(wrap_pyfunction!(fill_missing, module)?)?;
    module.add_function(wrap_pyfunction!(fuzzy_silhouette, module)?)?;
    module.add_function(wrap_pyfunction!(extended_adjusted_rand, module)?)?;
    module.add_function(wrap_pyfunction!(sammon, module)?)
}
