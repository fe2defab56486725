//! The `vsfcm._core` module. It converts arguments, releases the GIL and maps errors; no more.

mod arrays;
mod blocks;
mod call;
mod density;
mod fit;
mod maps;
mod predictor;
mod segment;
mod trust;
mod validity;
mod values;

use std::sync::LazyLock;

use pyo3::prelude::*;

/// The instruction sets that this CPU can run, fastest first.
#[pyfunction]
fn simd_levels() -> Vec<&'static str> {
    crate::simd::levels().into_iter().map(|(name, _)| name).collect()
}

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    LazyLock::force(&call::OPENMP_THREADS);
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(simd_levels, module)?)?;
    module.add_function(wrap_pyfunction!(fit::fit, module)?)?;
    module.add_function(wrap_pyfunction!(values::keywords, module)?)?;
    module.add_function(wrap_pyfunction!(segment::segment, module)?)?;
    module.add_class::<fit::Fit>()?;
    module.add_class::<predictor::Predictor>()?;
    blocks::register(module)?;
    validity::register(module)?;
    trust::register(module)?;
    maps::register(module)?;
    density::register(module)?;
    Ok(())
}
