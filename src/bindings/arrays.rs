//! Borrows NumPy arrays of any numeric type as a [`Table`].

use half::f16;
use numpy::prelude::*;
use numpy::{PyArray2, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3, PyUntypedArray};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::data::{Encoded, Table, View};

macro_rules! borrowed {
    ($($variant:ident $type:ty),*) => {
        enum Borrowed<'py> {
            Cells(Cells<'py>),
            $($variant(PyReadonlyArray2<'py, $type>)),*
        }

        impl<'py> Borrowed<'py> {
            fn new(array: &Bound<'py, PyAny>) -> PyResult<Self> {
                $(if let Ok(array) = array.cast::<PyArray2<$type>>()
                    && array.is_aligned()
                {
                    return Ok(Self::$variant(array.try_readonly()?));
                })*
                Cells::new(array.cast()?).map(Self::Cells)
            }

            fn view(&self) -> PyResult<View<'_>> {
                match self {
                    Self::Cells(cells) => cells.view(),
                    $(Self::$variant(array) => Ok(array.as_array().into())),*
                }
            }
        }
    };
}
borrowed!(
    F64 f64, F32 f32, I64 i64, U8 u8, I32 i32, U16 u16, I16 i16, F16 f16, I8 i8, U32 u32, U64 u64
);

/// The bytes of an array whose numbers Rust cannot borrow as they are.
struct Cells<'py> {
    bytes: PyReadonlyArray3<'py, u8>,
    kind: u8,
    swapped: bool,
}

impl<'py> Cells<'py> {
    fn new(array: &Bound<'py, PyUntypedArray>) -> PyResult<Self> {
        let (py, dtype) = (array.py(), array.dtype());
        let bytes = array.get_item((py.Ellipsis(), py.None()))?.call_method1("view", ("u1",))?;
        let swapped = dtype.is_native_byteorder() == Some(false);
        Ok(Self { bytes: bytes.extract()?, kind: dtype.kind(), swapped })
    }

    fn view(&self) -> PyResult<View<'_>> {
        let encoded = Encoded::new(self.bytes.as_array(), self.kind, self.swapped);
        encoded.map(View::Encoded).ok_or_else(|| PyTypeError::new_err("expected real numbers"))
    }
}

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
        let views = self.views.iter().map(Borrowed::view).collect::<PyResult<_>>()?;
        Ok(Table::new(views)?.weighted(weights)?)
    }
}
