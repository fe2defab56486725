//! Converts keywords and diagnostics between Python and the core.

use numpy::{IntoPyArray, PyArray2, PyArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};

use crate::data::Diagnostics;
use crate::fit::keywords::declarations;
use crate::methods::keyword::Declaration;
use crate::methods::{Parameters, Value};

/// How many cells were clipped, and the row, column and value of the first few.
pub type Clipped = (usize, Vec<(usize, usize, f64)>);

pub fn clipped(diagnostics: &Diagnostics) -> Clipped {
    let cells = diagnostics.first_clipped.iter().map(|cell| (cell.row, cell.column, cell.value));
    (diagnostics.clipped, cells.collect())
}

pub fn parameters(keywords: &Bound<'_, PyDict>) -> PyResult<Parameters> {
    let read = |(name, given): (Bound<PyAny>, Bound<PyAny>)| {
        Ok((name.extract::<String>()?, value(&given, true)?))
    };
    keywords.iter().map(read).collect()
}

/// A keyword's name, default, range and help.
type Declared<'py> = (&'static str, Bound<'py, PyAny>, String, &'static str);

#[pyfunction]
pub fn keywords(py: Python<'_>, multiview: bool) -> PyResult<Vec<Declared<'_>>> {
    let convert = |Declaration { name, default, range, help }| {
        Ok((name, to_python(py, default)?, range, help))
    };
    declarations(multiview).into_iter().map(convert).collect()
}

pub fn value(given: &Bound<'_, PyAny>, may_nest: bool) -> PyResult<Value> {
    Ok(if given.is_none() {
        Value::Off
    } else if let Ok(text) = given.cast::<PyString>() {
        Value::Text(text.to_string_lossy().into_owned())
    } else if let Ok(number) = given.cast::<PyFloat>() {
        Value::Number(number.value())
    } else if given.is_instance_of::<PyInt>()
        && !given.is_instance_of::<PyBool>()
        && let Ok(number) = given.extract()
    {
        Value::Whole(number)
    } else if let Ok(table) = given.cast::<PyArray2<f64>>() {
        Value::Table(table.to_owned_array())
    } else if let (true, Ok(items)) = (may_nest, given.cast::<PyList>()) {
        Value::List(items.iter().map(|item| value(&item, false)).collect::<PyResult<_>>()?)
    } else {
        Value::Other(given.repr()?.to_string_lossy().chars().take(80).collect())
    })
}

pub fn to_python(py: Python<'_>, value: Value) -> PyResult<Bound<'_, PyAny>> {
    match value {
        Value::Off => Ok(py.None().into_bound(py)),
        Value::Whole(number) => number.into_bound_py_any(py),
        Value::Number(number) => number.into_bound_py_any(py),
        Value::Text(text) | Value::Other(text) => text.into_bound_py_any(py),
        Value::Table(table) => Ok(table.into_pyarray(py).into_any()),
        Value::List(items) => {
            let items = items.into_iter().map(|item| to_python(py, item));
            Ok(PyTuple::new(py, items.collect::<PyResult<Vec<_>>>()?)?.into_any())
        }
    }
}
