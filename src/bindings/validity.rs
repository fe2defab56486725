//! The indices that judge a clustering.

use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2};
use pyo3::prelude::*;

use super::arrays::{Object, with_view};
use super::call::run;
use crate::validity::{self, Memberships, Points, Sampling, ScatterIndices};
use crate::{Result, Runtime};

/// From `(size, seed)`.
impl FromPyObject<'_, '_> for Sampling {
    type Error = PyErr;

    fn extract(pair: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        pair.extract().map(|(size, seed)| Self { size, seed })
    }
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
fn fill_missing(
    call: &Object,
    mut x: PyReadwriteArray2<f64>,
    memberships: Object,
    centers: PyReadonlyArray2<f64>,
) -> PyResult<Vec<usize>> {
    let (x, centers) = (x.as_array_mut(), centers.as_array());
    with_view(memberships, |u| run(call, |runtime| validity::fill_missing(x, u, centers, runtime)))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(partition_indices, module)?)?;
    module.add_function(wrap_pyfunction!(scatter_indices, module)?)?;
    module.add_function(wrap_pyfunction!(internal_indices, module)?)?;
    module.add_function(wrap_pyfunction!(fuzzy_silhouette, module)?)?;
    module.add_function(wrap_pyfunction!(extended_adjusted_rand, module)?)?;
    module.add_function(wrap_pyfunction!(fill_missing, module)?)
}
