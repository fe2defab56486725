//! Borrows NumPy arrays of any numeric type as a [`Table`].

use half::f16;
use numpy::{PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::data::{Table, View};

macro_rules! borrowed {
    ($($variant:ident $type:ty),*) => {
        enum Borrowed<'py> {
            $($variant(PyReadonlyArray2<'py, $type>)),*
        }

        impl<'py> Borrowed<'py> {
            fn new(array: &Bound<'py, PyAny>) -> PyResult<Self> {
                $(if let Ok(array) = array.cast::<PyArray2<$type>>()
                    && array.is_aligned()
                {
                    return Ok(Self::$variant(array.try_readonly()?));
                })*
                Err(PyTypeError::new_err("expected an aligned 2-D array of native numbers"))
            }

            fn view(&self) -> View<'_> {
                match self {
                    $(Self::$variant(array) => array.as_array().into()),*
                }
            }
        }
    };
}
borrowed!(
    F64 f64, F32 f32, I64 i64, U8 u8, I32 i32, U16 u16, I16 i16, F16 f16, I8 i8, U32 u32, U64 u64
);

/// The views of one table, and its rows' weights.
pub struct Arrays<'py> {
    views: Vec<Borrowed<'py>>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
}

impl<'py> Arrays<'py> {
    pub fn new(
        views: &[Bound<'py, PyAny>],
        weights: Option<PyReadonlyArray1<'py, f64>>,
    ) -> PyResult<Self> {
        Ok(Self { views: views.iter().map(Borrowed::new).collect::<PyResult<_>>()?, weights })
    }

    pub fn table(&self) -> PyResult<Table<'_>> {
        let weights = self.weights.as_ref().map(|weights| weights.as_slice()).transpose()?;
        Ok(Table::new(self.views.iter().map(Borrowed::view).collect())?.weighted(weights)?)
    }
}
