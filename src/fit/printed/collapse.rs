//! Notices when a fit has lost its clusters, and finds an `m` that would keep them.

use fastrand::Rng;
use ndarray::{Array2, s};

use super::fuzzifier::safe_m;
use crate::error::Result;
use crate::fit::flatness;
use crate::fit::pilot::Data;
use crate::fuzzy::Solution;

/// Centres coincide within this share of their clusters' mean squared distance.
const COINCIDENT: f64 = 1e-3;
/// Squared distances below this are rounding, even between clusters without any spread.
const ROUNDING: f64 = 1e-30;
const SAMPLED_ROWS: usize = 128;
/// A few rows cannot show more dimensions than this many features do.
const MAX_FEATURES: usize = 1024;

/// If the solution has collapsed, a lower `m`.
pub fn safer_m(
    data: Data,
    solution: &Solution,
    start: &Array2<f64>,
    seed: u64,
) -> Result<Option<f64>> {
    let clusters = solution.model.clusters();
    let is_flat = flatness::is_flat(solution.moments.confidence / data.space.weight, clusters);
    if clusters == 1 || !(is_flat || centers_coincide(data, solution)) {
        return Ok(None);
    }
    let mut sample = data.sample(SAMPLED_ROWS, &mut Rng::with_seed(seed))?;
    let features = s![.., ..; data.space.width().div_ceil(MAX_FEATURES).max(1)];
    sample.rows = sample.rows.slice(features).as_standard_layout().into_owned();
    let start = &start.slice(features).as_standard_layout().into_owned();
    Ok(Some(flatness::lowered(solution.model.assignment.m(), safe_m(data, sample, start)?)))
}

fn centers_coincide(data: Data, Solution { model, moments, .. }: &Solution) -> bool {
    let spreads = moments.spreads(model) - &model.offsets;
    let mut factors = vec![1.0; data.space.width()];
    for (view, &factor) in data.space.views.iter().zip(model.assignment.factors()) {
        factors[view.clone()].fill(factor);
    }
    let is_near = |i: usize, other: usize| {
        let mut slack = COINCIDENT * spreads[i].min(spreads[other]).max(0.0) + ROUNDING;
        factors.iter().enumerate().all(|(k, factor)| {
            let weight = model.geometry.weights().map_or(1.0, |w| w[[i, k]].max(w[[other, k]]));
            slack -= factor * weight * (model.centers[[i, k]] - model.centers[[other, k]]).powi(2);
            slack >= 0.0
        })
    };
    (0..model.clusters()).any(|i| (0..i).any(|other| is_near(i, other)))
}
