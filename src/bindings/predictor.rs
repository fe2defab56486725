//! `_core.Predictor`: places rows with a fitted model.

use std::collections::BTreeMap;

use numpy::{
    Element, IntoPyArray, PyArray2, PyArrayDyn, PyReadonlyArrayDyn, PyReadwriteArray1,
    PyReadwriteArray2, PyUntypedArrayMethods,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyType;

use super::arrays::Arrays;
use super::call::run;
use super::values::{Clipped, clipped};
use crate::data::{Cells, RowScaling, Table};
use crate::fit::Stored;
use crate::fuzzy::{Output, Outputs};
use crate::simd::Real;

type Kinds = BTreeMap<String, String>;
type Named<'py> = BTreeMap<String, Bound<'py, PyArrayDyn<f64>>>;

#[pyclass(frozen, module = "vsfcm._core")]
pub struct Predictor(pub crate::fit::Predictor);

#[pymethods]
impl Predictor {
    /// From what [`Self::stored`] gave.
    #[new]
    fn new(kinds: Kinds, arrays: BTreeMap<String, PyReadonlyArrayDyn<'_, f64>>) -> PyResult<Self> {
        let copy = |(name, values): (String, PyReadonlyArrayDyn<f64>)| {
            if values.ndim() > 3 {
                return Err(PyValueError::new_err(format!("the model's {name:?} is not a table")));
            }
            // Out-of-band pickles, such as Dask's, leave arrays misaligned; a copy never is.
            let values: PyReadonlyArrayDyn<f64> = values.call_method0("copy")?.extract()?;
            Ok((name, values.as_array().to_owned()))
        };
        let stored =
            Stored { kinds, arrays: arrays.into_iter().map(copy).collect::<PyResult<_>>()? };
        Ok(Self(stored.try_into()?))
    }

    fn stored<'py>(&self, py: Python<'py>) -> (Kinds, Named<'py>) {
        let Stored { kinds, arrays } = (&self.0).into();
        (kinds, arrays.into_iter().map(|(name, values)| (name, values.into_pyarray(py))).collect())
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (Kinds, Named<'py>)) {
        (py.get_type::<Self>(), self.stored(py))
    }

    #[getter]
    fn clusters(&self) -> usize {
        self.0.model.clusters()
    }

    /// Whether each view has memberships of its own.
    #[getter]
    fn views_differ(&self) -> bool {
        self.0.model.assignment.sets() > 1
    }

    #[getter]
    fn allows_missing(&self) -> bool {
        self.0.scaling().missing
    }

    /// Whether each view holds counts.
    #[getter]
    fn counts(&self) -> Vec<bool> {
        self.0.scaling().views.iter().map(|view| view.rows == Some(RowScaling::Counts)).collect()
    }

    fn allowing_missing(&self, is_allowed: bool) -> Self {
        Self(self.0.allowing_missing(is_allowed))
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
            "fitted" => Output::Fitted,
            "distances" => Output::Distances,
            "costs" => Output::Costs,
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

    /// The baselines, and then SciPy's `data`, `indices` and `indptr`.
    fn scaled_cells<'py>(
        &self,
        views: Vec<Bound<'py, PyAny>>,
        call: &Bound<'py, PyAny>,
    ) -> PyResult<Option<impl IntoPyObject<'py> + use<'py>>> {
        let (arrays, py) = (Arrays::new(&views, None)?, call.py());
        let table = arrays.table()?;
        let found = run(call, |runtime| self.0.scaled_cells(table, runtime))?;
        Ok(found.map(|(baselines, Cells { starts, features, values })| {
            (
                baselines.into_pyarray(py),
                values.into_pyarray(py),
                features.into_pyarray(py),
                starts.into_pyarray(py),
            )
        }))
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
