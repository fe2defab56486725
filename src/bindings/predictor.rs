//! `_core.Predictor`: places rows with a fitted model.

use numpy::{Element, IntoPyArray, PyArray2, PyReadwriteArray1, PyReadwriteArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::arrays::Arrays;
use super::call::run;
use super::values::{Clipped, clipped};
use crate::data::Table;
use crate::fuzzy::{Output, Outputs};
use crate::simd::Real;

#[pyclass(frozen, module = "vsfcm._core")]
pub struct Predictor(pub crate::fit::Predictor);

#[pymethods]
impl Predictor {
    #[getter]
    fn clusters(&self) -> usize {
        self.0.model.clusters()
    }

    /// Whether each view has memberships of its own.
    #[getter]
    fn views_differ(&self) -> bool {
        self.0.model.assignment.sets() > 1
    }

    /// Fills `labels` and `tables`, which are `float32` if every view is and `float64` otherwise.
    /// `first_row` is where these rows begin in the whole input.
    fn write<'py>(
        &self,
        views: Vec<Bound<'py, PyAny>>,
        first_row: usize,
        output: &str,
        mut labels: Option<PyReadwriteArray1<'py, i64>>,
        tables: Vec<Bound<'py, PyAny>>,
        call: &Bound<'py, PyAny>,
    ) -> PyResult<Clipped> {
        let output = match output {
            "memberships" => Output::Memberships,
            "distances" => Output::Distances,
            "typicality" => Output::Typicality(&self.0.typicality),
            _ => return Err(PyValueError::new_err(format!("no output is called {output:?}"))),
        };
        let arrays = Arrays::new(&views, None)?;
        let mut table = arrays.table()?;
        table.first_row = first_row;
        let labels = labels.as_mut().map(|labels| labels.as_slice_mut()).transpose()?;
        if table.shape.single_precision {
            self.write_as::<f32>(table, output, labels, &tables, call)
        } else {
            self.write_as::<f64>(table, output, labels, &tables, call)
        }
    }

    fn scaled<'py>(
        &self,
        views: Vec<Bound<'py, PyAny>>,
        call: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let arrays = Arrays::new(&views, None)?;
        let table = arrays.table()?;
        Ok(run(call, |runtime| self.0.scaled(table, runtime))?.into_pyarray(call.py()))
    }

    fn scaled_centers<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray2<f64>> {
        self.0.scaled_centers().into_pyarray(py)
    }
}

impl Predictor {
    fn write_as<F: Real + Element>(
        &self,
        table: Table,
        output: Output,
        labels: Option<&mut [i64]>,
        tables: &[Bound<'_, PyAny>],
        call: &Bound<'_, PyAny>,
    ) -> PyResult<Clipped> {
        let borrowed = tables.iter().map(|table| table.extract::<PyReadwriteArray2<F>>());
        let mut borrowed = borrowed.collect::<Result<Vec<_>, _>>()?;
        let tables = borrowed.iter_mut().map(|table| table.as_slice_mut());
        let outputs = Outputs { labels, tables: tables.collect::<Result<_, _>>()? };
        Ok(clipped(&run(call, |runtime| self.0.write(table, output, outputs, runtime))?))
    }
}
