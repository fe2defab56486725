//! Scores a partition so that different numbers of clusters can be compared.

use ndarray::{ArrayViewMut2, Axis};

use super::scale::Profile;
use super::starts::renumbered;
use crate::data::Space;
use crate::error::Result;
use crate::fuzzy::{Method, Moments, Step};
use crate::methods::adaptive::{Adaptive, Recipe};
use crate::runtime::Runtime;
use crate::validity::Memberships;

/// The integrated completed likelihood (Biernacki, Celeux and Govaert 2000) for each cell, up to a
/// constant: the misfit, and BIC's price for a mean and a variance in every cluster and feature.
/// Lower is better. `rows` are centred, and are rescaled in place.
pub fn completed_likelihood(
    mut rows: ArrayViewMut2<f64>,
    memberships: Memberships,
    weights: &[f64],
    runtime: &Runtime,
) -> Result<f64> {
    let ((count, width), (_, clusters)) = (rows.dim(), memberships.dim());
    if width == 0 {
        return Ok(0.0);
    }
    rows /= rows.fold(f64::MIN_POSITIVE, |largest, x| x.abs().max(largest));
    let total: f64 = weights.iter().sum();
    let weights: Vec<_> = weights.iter().map(|weight| weight / total * count as f64).collect();
    let space = &Space::with_variances(rows.var_axis(Axis(0), 0.0), count as f64, count);
    let ties = runtime.map(0..width, |k| {
        let mut cells =
            rows.column(k).iter().zip(&weights).map(|(&x, &weight)| [x, weight]).collect();
        Ok(Profile::new(&mut cells, count as f64, false).ties)
    })?;
    let (labels, used) = renumbered(memberships.top_clusters(), clusters);
    let (previous, moments) = &Moments::of_partition(rows.view(), &weights, &labels, (used, 0));
    let (mut model, floors) = (previous.clone(), &space.variances * &ndarray::aview1(&ties));
    Adaptive::new(Recipe::DEFAULT, floors).reweigh(&mut model, &Step { previous, moments, space });
    let (precisions, mixture) = (
        model.geometry.weights().expect("diagonal"),
        model.assignment.mixture().expect("a mixture"),
    );
    let squares = (moments.scatter(&model.centers, space) * precisions).sum();
    let misfit = squares + moments.masses().dot(&(&model.offsets - &mixture.log_scales * 2.0));
    Ok(misfit / (count * width) as f64 + 2.0 * clusters as f64 * (count as f64).ln() / count as f64)
}
