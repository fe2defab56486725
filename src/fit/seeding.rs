//! Draws starting centres from a sample's rows.

use fastrand::Rng;
use ndarray::{Array2, Axis, aview1};

use super::distinct::Distinct;
use super::sampled::{distances, plain_rows};
use crate::data::{Rows, Sample};
use crate::density;
use crate::error::Result;
use crate::fuzzy::Model;
use crate::methods::PeakFinder;
use crate::runtime::Runtime;
use crate::simd::{Real, with_simd};

/// A draw first finds its block of this many rows, whose sums vectorise.
const BLOCK: usize = 32;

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
pub fn plus_plus(
    sample: &Sample,
    clusters: usize,
    rng: &mut Rng,
    runtime: &Runtime,
) -> Result<Array2<f64>> {
    let rows = plain_rows(sample)?;
    let squares = |positions: &[usize]| squares_to::<f64>(&rows, positions, runtime);
    let draws = plus_plus_draws(&sample.weights, squares, (1, clusters), rng, runtime)?;
    Ok(sample.rows.select(Axis(0), &draws[0]))
}

/// For the row at each of `positions`, its squared distance to each of `rows`.
pub fn squares_to<F: Real>(
    rows: &Rows,
    positions: &[usize],
    runtime: &Runtime,
) -> Result<Array2<F>> {
    let model = Model::crisp(rows.pick(positions.to_vec(), runtime)?.rows);
    Ok(distances::<F>(rows, &model, runtime)?.t().as_standard_layout().into_owned())
}

/// The indices of `draws` greedy k-means++ draws of `clusters` rows (Arthur and Vassilvitskii
/// 2007). They advance together, so that each step asks for `squares`, as [`squares_to`] gives
/// them, once.
pub fn plus_plus_draws<F: Real>(
    weights: &[f64],
    squares: impl Fn(&[usize]) -> Result<Array2<F>>,
    (draws, clusters): (usize, usize),
    rng: &mut Rng,
    runtime: &Runtime,
) -> Result<Vec<Vec<usize>>> {
    let mut chosen = vec![Vec::new(); draws];
    // Each row's weight times its distance to the nearest centre so far.
    let mut costs = vec![vec![f64::INFINITY; weights.len()]; draws];
    let (mut trial, mut best) = (weights.to_vec(), weights.to_vec());
    for step in 0..clusters {
        runtime.check()?;
        let trials = if step == 0 { 1 } else { 2 + (clusters as f64).ln() as usize };
        let odds = costs.iter().map(|costs| if step == 0 { weights } else { costs });
        let candidates: Vec<_> = odds.flat_map(|odds| draw(odds, trials, rng)).collect();
        let squares = squares(&candidates)?;
        let mut candidates = candidates.into_iter().zip(squares.rows());
        for (chosen, costs) in chosen.iter_mut().zip(&mut costs) {
            let mut least = (f64::INFINITY, 0);
            for (index, squares) in candidates.by_ref().take(trials) {
                let squares = squares.to_slice().expect("row-major");
                let total = with_simd!(runtime.level, _simd => {
                    let rows = squares.iter().zip(weights).zip(&*costs);
                    for (cost, ((&square, weight), before)) in trial.iter_mut().zip(rows) {
                        *cost = before.min(square.into() * weight);
                    }
                    aview1(&trial).sum()
                });
                if total < least.0 {
                    least = (total, index);
                    std::mem::swap(&mut trial, &mut best);
                }
            }
            chosen.push(least.1);
            std::mem::swap(costs, &mut best);
        }
    }
    Ok(chosen)
}

/// `count` indices, each drawn in proportion to its weight.
fn draw(weights: &[f64], count: usize, rng: &mut Rng) -> Vec<usize> {
    let blocks: Vec<_> = weights.chunks(BLOCK).map(|block| aview1(block).sum()).collect();
    let total: f64 = blocks.iter().sum();
    let index = |_| {
        let (block, position) = locate(&blocks, rng.f64() * total);
        block * BLOCK
            + locate(&weights[block * BLOCK..weights.len().min((block + 1) * BLOCK)], position).0
    };
    (0..count).map(index).collect()
}

/// With `weights` laid end to end, the one at `position`, and how far into it that is. Rounding
/// may put a position past the end, which then counts as the last that has any weight.
fn locate(weights: &[f64], mut position: f64) -> (usize, f64) {
    for (index, &weight) in weights.iter().enumerate() {
        if position < weight {
            return (index, position);
        }
        position -= weight;
    }
    (weights.iter().rposition(|&weight| weight > 0.0).unwrap_or(0), f64::INFINITY)
}
