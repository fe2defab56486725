//! The indices and the Sammon map, for `vsfcm.metrics`.

use ndarray::Array2;
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::call::run;
use crate::validity::{self, Matrix, Memberships, Points, Sampling};

#[derive(FromPyObject)]
enum Floats<'py> {
    Double(PyReadonlyArray2<'py, f64>),
    Single(PyReadonlyArray2<'py, f32>),
}

impl Floats<'_> {
    fn matrix(&self) -> Matrix<'_> {
        match self {
            Self::Double(array) => Matrix::Double(array.as_array()),
            Self::Single(array) => Matrix::Single(array.as_array()),
        }
    }
}

/// The partition coefficient and the partition entropy.
#[pyfunction]
fn partition_indices(call: &Bound<'_, PyAny>, memberships: Floats) -> PyResult<(f64, f64)> {
    let u = memberships.matrix();
    let indices = run(call, |runtime| Memberships::new(u, runtime)?.partition_indices(runtime))?;
    Ok((indices.coefficient, indices.entropy))
}

/// Xie-Beni and Fukuyama-Sugeno.
#[pyfunction]
fn scatter_indices(
    call: &Bound<'_, PyAny>,
    x: Floats,
    memberships: Floats,
    centers: PyReadonlyArray2<f64>,
    m: f64,
) -> PyResult<(Option<f64>, f64)> {
    let (x, u, centers) = (x.matrix(), memberships.matrix(), centers.as_array());
    let indices = run(call, |runtime| {
        let (x, u) = (Points::new(x, runtime)?, Memberships::new(u, runtime)?);
        validity::scatter_indices(x, u, centers, m, runtime)
    })?;
    Ok((indices.xie_beni, indices.fukuyama_sugeno))
}

#[pyfunction]
fn calinski_harabasz(
    call: &Bound<'_, PyAny>,
    x: Floats,
    memberships: Floats,
) -> PyResult<Option<f64>> {
    let (x, u) = (x.matrix(), memberships.matrix());
    run(call, |runtime| {
        validity::calinski_harabasz(
            Points::new(x, runtime)?,
            Memberships::new(u, runtime)?,
            runtime,
        )
    })
}

#[pyfunction]
fn fuzzy_silhouette(
    call: &Bound<'_, PyAny>,
    x: Floats,
    memberships: Floats,
    size: usize,
    seed: u64,
) -> PyResult<f64> {
    let (x, u) = (x.matrix(), memberships.matrix());
    run(call, |runtime| {
        let (x, u) = (Points::new(x, runtime)?, Memberships::new(u, runtime)?);
        validity::fuzzy_silhouette(x, u, Sampling { size, seed }, runtime)
    })
}

#[pyfunction]
fn extended_adjusted_rand(
    call: &Bound<'_, PyAny>,
    classes: PyReadonlyArray1<i32>,
    memberships: Floats,
    size: usize,
    seed: u64,
) -> PyResult<f64> {
    let (classes, u) = (classes.as_slice()?, memberships.matrix());
    run(call, |runtime| {
        let u = Memberships::new(u, runtime)?;
        validity::extended_adjusted_rand(classes, u, Sampling { size, seed }, runtime)
    })
}

#[pyfunction]
fn sammon<'py>(
    call: &Bound<'py, PyAny>,
    x: Floats,
    max_iter: usize,
    size: usize,
    seed: u64,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let x = x.matrix();
    let places = run(call, |runtime| {
        validity::sammon(Points::new(x, runtime)?, max_iter, Sampling { size, seed }, runtime)
    })?;
    Ok(Array2::from(places).into_pyarray(call.py()))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(partition_indices, module)?)?;
    module.add_function(wrap_pyfunction!(scatter_indices, module)?)?;
    module.add_function(wrap_pyfunction!(calinski_harabasz, module)?)?;
    module.add_function(wrap_pyfunction!(fuzzy_silhouette, module)?)?;
    module.add_function(wrap_pyfunction!(extended_adjusted_rand, module)?)?;
    module.add_function(wrap_pyfunction!(sammon, module)?)
}
