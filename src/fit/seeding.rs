//! Draws starting centres from a sample's rows.

use fastrand::Rng;
use ndarray::{Array2, Axis};

use super::distinct::Distinct;
use super::plus_plus::PlusPlus;
use crate::data::Sample;
use crate::density;
use crate::error::Result;
use crate::methods::PeakFinder;
use crate::runtime::Runtime;
use crate::simd::Real;

/// The indices of the density peaks, highest first.
pub fn peak_rows(
    rows: &Array2<f64>,
    finder: PeakFinder,
    clusters: usize,
    runtime: &Runtime,
) -> Result<Vec<usize>> {
    if rows.ncols() == 0 {
        return Ok(vec![0; clusters]);
    }
    let find = if finder == PeakFinder::Cdci { density::cdci } else { density::hdcci };
    Ok(find(rows.view(), clusters, runtime)?.indices)
}

/// Distinct rows, drawn by weight.
pub fn random(
    sample: &Sample,
    clusters: usize,
    rng: &mut Rng,
    runtime: &Runtime,
) -> Result<Array2<f64>> {
    let keys: Vec<f64> = sample.weights.iter().map(|weight| -rng.f64().ln() / weight).collect();
    let mut order: Vec<usize> = (0..keys.len()).collect();
    order.sort_by(|&a, &b| keys[a].total_cmp(&keys[b]));
    let shuffled = sample.rows.select(Axis(0), &order);
    Ok(shuffled.select(Axis(0), &Distinct::of(&shuffled, runtime)?.firsts[..clusters]))
}

/// One greedy k-means++ draw.
pub fn plus_plus<F: Real>(
    sample: &Sample,
    clusters: usize,
    rng: &mut Rng,
    runtime: &Runtime,
) -> Result<Array2<f64>> {
    Ok(PlusPlus::<F>::new(sample, runtime)?.draws(1, clusters, rng)?.remove(0))
}
