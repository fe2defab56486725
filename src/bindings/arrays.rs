//! Borrows NumPy arrays of any numeric type, sparse matrices and categories as a [`Table`].

use half::f16;
use numpy::prelude::*;
use numpy::{PyArray2, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3, PyUntypedArray};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::data::{Codes, Encoded, Indices, Sparse, Storage, Table, Values, View};

pub type Object<'py> = Bound<'py, PyAny>;

macro_rules! borrowed {
    ($($variant:ident $type:ty),*) => {
        enum Borrowed<'py> {
            Bytes(Bytes<'py>),
            $($variant(PyReadonlyArray2<'py, $type>)),*
        }

        impl<'py> Borrowed<'py> {
            fn new(array: &Object<'py>) -> PyResult<Self> {
                $(if let Ok(array) = array.cast::<PyArray2<$type>>()
                    && array.is_aligned()
                {
                    return Ok(Self::$variant(array.try_readonly()?));
                })*
                Bytes::new(array.cast()?).map(Self::Bytes)
            }

            fn view(&self) -> PyResult<View<'_>> {
                match self {
                    Self::Bytes(bytes) => bytes.view(),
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
struct Bytes<'py> {
    bytes: PyReadonlyArray3<'py, u8>,
    kind: u8,
    swapped: bool,
}

impl<'py> Bytes<'py> {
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

/// One view.
enum Held<'py> {
    Dense(Borrowed<'py>),
    /// SciPy's `indptr`, `indices` and `data`, and the shape.
    Sparse(Box<[Borrowed<'py>; 3]>, (usize, usize)),
    Coded(Borrowed<'py>, PyReadonlyArray2<'py, i32>, Vec<usize>),
}

impl<'py> Held<'py> {
    fn new(view: &Object<'py>) -> PyResult<Self> {
        if view.is_instance_of::<PyUntypedArray>() {
            return Borrowed::new(view).map(Self::Dense);
        }
        if view.hasattr("codes")? {
            let (codes, levels) =
                (view.getattr("codes")?.extract()?, view.getattr("levels")?.extract()?);
            return Ok(Self::Coded(Borrowed::new(&view.getattr("numbers")?)?, codes, levels));
        }
        let row = |name: &str| Borrowed::new(&view.getattr(name)?.get_item(view.py().None())?);
        let parts = [row("indptr")?, row("indices")?, row("data")?];
        Ok(Self::Sparse(parts.into(), view.getattr("shape")?.extract()?))
    }

    fn storage(&self) -> PyResult<Storage<'_>> {
        Ok(match self {
            Self::Dense(array) => Storage::Dense(array.view()?),
            Self::Coded(numbers, codes, levels) => {
                Storage::Coded(numbers.view()?, Codes::new(codes.as_array(), levels)?)
            }
            Self::Sparse(parts, dim) => {
                let [starts, columns, values] = &**parts;
                Storage::Sparse(Sparse::new(
                    starts.indices()?,
                    columns.indices()?,
                    values.values()?,
                    *dim,
                )?)
            }
        })
    }
}

impl Borrowed<'_> {
    fn indices(&self) -> PyResult<Indices<'_>> {
        match self.values()? {
            Values::I32(values) => Ok(Indices::I32(values)),
            Values::I64(values) => Ok(Indices::I64(values)),
            _ => Err(PyTypeError::new_err("expected integer indices")),
        }
    }

    fn values(&self) -> PyResult<Values<'_>> {
        Ok(match self {
            Self::F32(array) => Values::F32(array.as_slice()?),
            Self::F64(array) => Values::F64(array.as_slice()?),
            Self::I32(array) => Values::I32(array.as_slice()?),
            Self::I64(array) => Values::I64(array.as_slice()?),
            _ => return Err(PyTypeError::new_err("expected numbers of 32 or 64 bits")),
        })
    }
}

/// The views of one table, and its rows' weights.
pub struct Arrays<'py> {
    views: Vec<Held<'py>>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
}

impl<'py> Arrays<'py> {
    pub fn new(
        views: &[Object<'py>],
        weights: Option<PyReadonlyArray1<'py, f64>>,
    ) -> PyResult<Self> {
        Ok(Self { views: views.iter().map(Held::new).collect::<PyResult<_>>()?, weights })
    }

    pub fn table(&self) -> PyResult<Table<'_>> {
        let weights = self.weights.as_ref().map(|weights| weights.as_slice()).transpose()?;
        let views = self.views.iter().map(Held::storage).collect::<PyResult<_>>()?;
        Ok(Table::new(views)?.weighted(weights)?)
    }
}

/// Runs `work` on a 2-D array of any numeric type.
pub fn with_view<T>(array: Object, work: impl FnOnce(View) -> PyResult<T>) -> PyResult<T> {
    work(Arrays::new(&[array], None)?.table()?.views()[0])
}
