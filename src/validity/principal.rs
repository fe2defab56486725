//! The plane of the two leading principal components, for maps.

use ndarray::{Array2, ArrayView2, Axis, s};

use crate::error::Result;
use crate::linalg::principal_axes;
use crate::runtime::Runtime;

/// Each point's two scores on the components of the first `fitted` points. The largest score of
/// each component is positive; a component that the points lack is 0.
pub fn principal_plane(
    points: ArrayView2<f64>,
    fitted: usize,
    runtime: &Runtime,
) -> Result<Array2<f64>> {
    // Subtracting a point first keeps the digits of data that lies far from the origin.
    let mut centered = &points - &points.row(0);
    centered -= &centered.slice(s![..fitted, ..]).mean_axis(Axis(0)).expect("a point");
    let axes = principal_axes(centered.slice(s![..fitted, ..]), 2, runtime)?;
    let mut plane = Array2::zeros((points.nrows(), 2));
    for (mut scores, axis) in plane.columns_mut().into_iter().zip(axes.rows()) {
        scores.assign(&centered.dot(&axis));
        scores *= scores.fold(0.0, |a: f64, &b| if b.abs() > a.abs() { b } else { a }).signum();
    }
    Ok(plane)
}
