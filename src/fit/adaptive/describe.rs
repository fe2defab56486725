//! Says where each cluster lies in the scaled columns, and which of them set it apart.

use ndarray::{Array1, Array2, Axis, Zip, s};

use crate::error::Result;
use crate::fit::pilot::Data;
use crate::fuzzy::Solution;

/// Of a column's variance; it bounds the weight of one in which a cluster does not vary.
const MIN_FLOOR: f64 = 1e-3;

/// The centres, and each column's divergence between each cluster and the whole: `(z^2 + r - 1 -
/// ln r) / 2`, with `z` the standardised shift and `r` the ratio of the floored variances.
pub fn describe(
    data: Data,
    Solution { model, moments, .. }: &Solution,
    means: &Array1<f64>,
    ties: &Array1<f64>,
    is_on_sphere: bool,
) -> Result<[Array2<f64>; 2]> {
    let moments = match (&moments.second, data.scaling.features.axes()) {
        (Some(_), None) => moments,
        _ => &data.source.column_moments(model, data.runtime)?,
    };
    let centers = match data.scaling.features.axes() {
        Some(axes) => moments.centers(&model.centers.dot(axes), |_, mean| mean),
        None if is_on_sphere => moments.centers(&model.centers, |_, mean| mean),
        None => model.centers.clone(),
    };
    let masses = moments.masses().mapv(|mass| mass.max(f64::MIN_POSITIVE)).insert_axis(Axis(1));
    let mut divergences = moments.scatter(&centers, data.space) / masses;
    // Features with a full covariance have their products summed, rather than their squares.
    let unmoved = Array1::zeros(model.geometry.tilted());
    for (i, mut own) in divergences.rows_mut().into_iter().enumerate() {
        if let Some(covariance) = moments.covariance(i, unmoved.view()) {
            own.slice_mut(s![..unmoved.len()]).assign(&covariance.diag());
        }
    }
    Zip::indexed(&mut divergences).and(&centers).for_each(|(_, k), own, center| {
        let whole = data.space.variances[k].max(1e-300);
        let floor = (ties[k] + MIN_FLOOR) * whole;
        let (shift, ratio) =
            ((center - means[k]).powi(2) / (whole + floor), (*own + floor) / (whole + floor));
        *own = ((shift + ratio - 1.0 - ratio.ln()) / 2.0).clamp(0.0, 1e300);
    });
    Ok([centers, divergences])
}
