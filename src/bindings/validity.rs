//! The indices and the Sammon map, for `vsfcm.metrics`.

use ndarray::Array2;
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::arrays::Arrays;
use super::call::run;
use crate::data::View;
use crate::validity::{self, Memberships, Points, Sampling};
use crate::{Result, Runtime};

type Object<'py> = Bound<'py, PyAny>;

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

/// The partition coefficient and the partition entropy.
#[pyfunction]
fn partition_indices(call: &Object, memberships: Object) -> PyResult<(f64, f64)> {
    let indices = with_view(memberships, |u| {
        run(call, |runtime| Memberships::new(u, runtime)?.partition_indices(runtime))
    })?;
    Ok((indices.coefficient, indices.entropy))
}

/// Xie-Beni and Fukuyama-Sugeno.
#[pyfunction]
fn scatter_indices(
    call: &Object,
    x: Object,
    memberships: Object,
    centers: PyReadonlyArray2<f64>,
    m: f64,
) -> PyResult<(Option<f64>, f64)> {
    let centers = centers.as_array();
    let indices = judge(call, x, memberships, |x, u, runtime| {
        validity::scatter_indices(x, u, centers, m, runtime)
    })?;
    Ok((indices.xie_beni, indices.fukuyama_sugeno))
}

#[pyfunction]
fn calinski_harabasz(call: &Object, x: Object, memberships: Object) -> PyResult<Option<f64>> {
    judge(call, x, memberships, validity::calinski_harabasz)
}

#[pyfunction]
fn completed_likelihood(
    call: &Bound<'_, PyAny>,
    x: PyReadonlyArray2<f64>,
    labels: PyReadonlyArray1<i64>,
    weights: PyReadonlyArray1<f64>,
    clusters: usize,
) -> PyResult<f64> {
    let (x, labels, weights) = (x.as_array(), labels.as_slice()?, weights.as_slice()?);
    run(call, |runtime| crate::fit::completed_likelihood(x, labels, weights, clusters, runtime))
}

#[pyfunction]
fn fuzzy_silhouette(
    call: &Object,
    x: Object,
    memberships: Object,
    size: usize,
    seed: u64,
) -> PyResult<f64> {
    judge(call, x, memberships, |x, u, runtime| {
        validity::fuzzy_silhouette(x, u, Sampling { size, seed }, runtime)
    })
}

#[pyfunction]
fn extended_adjusted_rand(
    call: &Object,
    classes: PyReadonlyArray1<i32>,
    memberships: Object,
    size: usize,
    seed: u64,
) -> PyResult<f64> {
    let classes = classes.as_slice()?;
    with_view(memberships, |u| {
        run(call, |runtime| {
            let u = Memberships::new(u, runtime)?;
            validity::extended_adjusted_rand(classes, u, Sampling { size, seed }, runtime)
        })
    })
}

#[pyfunction]
fn sammon<'py>(
    call: &Object<'py>,
    x: Object,
    max_iter: usize,
    size: usize,
    seed: u64,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let places = with_view(x, |x| {
        run(call, |runtime| {
            validity::sammon(Points::new(x, runtime)?, max_iter, Sampling { size, seed }, runtime)
        })
    })?;
    Ok(Array2::from(places).into_pyarray(call.py()))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(partition_indices, module)?)?;
    module.add_function(wrap_pyfunction!(scatter_indices, module)?)?;
    module.add_function(wrap_pyfunction!(completed_likelihood, module)?)?;
    module.add_function(wrap_pyfunction!(calinski_harabasz, module)?)?;
    module.add_function(wrap_pyfunction!(fuzzy_silhouette, module)?)?;
    module.add_function(wrap_pyfunction!(extended_adjusted_rand, module)?)?;
    module.add_function(wrap_pyfunction!(sammon, module)?)
}
