//! Image segmentation for Python.

use numpy::{
    Element, IntoPyArray, PyReadonlyArray3, PyReadonlyArray4, PyReadwriteArray3, PyReadwriteArray4,
};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::call::run;
use super::values::parameters;
use crate::segment::{Image, Outputs, Segmentation, Settings};
use crate::simd::Real;

#[derive(FromPyObject)]
pub enum Values<'py> {
    Single(PyReadonlyArray4<'py, f32>),
    Double(PyReadonlyArray4<'py, f64>),
}

/// The labels, the memberships, and the gain if one is wanted.
type Buffers<'py> =
    (PyReadwriteArray3<'py, i32>, PyReadwriteArray4<'py, f32>, Option<PyReadwriteArray3<'py, f32>>);

#[pyfunction]
pub fn segment<'py>(
    values: Values<'py>,
    inside: PyReadonlyArray3<'py, bool>,
    spacing: [f64; 3],
    keywords: &Bound<'py, PyDict>,
    mut buffers: Buffers<'py>,
    call: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyDict>> {
    let outputs = Outputs {
        labels: buffers.0.as_array_mut(),
        memberships: buffers.1.as_array_mut(),
        gain: buffers.2.as_mut().map(|gain| gain.as_array_mut()),
    };
    let settings = Settings::read(spacing, parameters(keywords)?)?;
    let found = match values {
        Values::Single(values) => segment_as(values, inside, &settings, outputs, call),
        Values::Double(values) => segment_as(values, inside, &settings, outputs, call),
    }?;
    let (py, fields) = (call.py(), PyDict::new(call.py()));
    fields.set_item("centers", found.centers.into_pyarray(py))?;
    fields.set_item("history", found.history.into_pyarray(py))?;
    fields.set_item("converged", found.converged)?;
    fields.set_item("noise", found.noise)?;
    fields.set_item("channel_weights", found.channel_weights)?;
    fields.set_item("beta", found.penalties)?;
    fields.set_item("background", found.background)?;
    fields.set_item("blend", found.blend)?;
    fields.set_item("spikes", found.spikes)?;
    fields.set_item("m", settings.m)?;
    fields.set_item("smooth", settings.smooth)?;
    fields.set_item("max_iter", settings.max_iter)?;
    fields.set_item("tol", settings.tolerance)?;
    Ok(fields)
}

fn segment_as<T: Real + Element>(
    values: PyReadonlyArray4<T>,
    inside: PyReadonlyArray3<bool>,
    settings: &Settings,
    outputs: Outputs,
    call: &Bound<'_, PyAny>,
) -> PyResult<Segmentation> {
    let image = Image { values: values.as_array(), inside: inside.as_array() };
    run(call, |runtime| crate::segment::segment(image, settings, outputs, runtime))
}
