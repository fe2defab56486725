//! Draws starting centres from a sample's rows.

use fastrand::Rng;
use ndarray::{Array2, Axis};

use super::pilot::{distances, distinct, plain_rows};
use crate::data::Sample;
use crate::density;
use crate::error::Result;
use crate::fuzzy::Model;
use crate::methods::PeakFinder;
use crate::runtime::Runtime;

/// The density peaks, highest first.
pub fn peaks(
    rows: &Array2<f64>,
    finder: PeakFinder,
    clusters: usize,
    runtime: &Runtime,
) -> Result<Array2<f64>> {
    if rows.ncols() == 0 {
        return Ok(Array2::zeros((clusters, 0)));
    }
    let find = if finder == PeakFinder::Cdci { density::cdci } else { density::hdcci };
    Ok(rows.select(Axis(0), &find(rows.view(), clusters, runtime)?.indices))
}

/// Distinct rows, drawn by weight.
pub fn random(sample: &Sample, clusters: usize, rng: &mut Rng) -> Array2<f64> {
    let keys: Vec<f64> = sample.weights.iter().map(|weight| -rng.f64().ln() / weight).collect();
    let mut order: Vec<usize> = (0..keys.len()).collect();
    order.sort_by(|&a, &b| keys[a].total_cmp(&keys[b]));
    let shuffled = sample.rows.select(Axis(0), &order);
    shuffled.select(Axis(0), &distinct(&shuffled)[..clusters])
}

/// Independent greedy k-means++ draws (Arthur and Vassilvitskii 2007). They advance together, so
/// that each step reads the sample once for all.
pub fn plus_plus(
    sample: &Sample,
    clusters: usize,
    draws: usize,
    rng: &mut Rng,
    runtime: &Runtime,
) -> Result<Vec<Array2<f64>>> {
    let rows = plain_rows(sample)?;
    let mut chosen = vec![Vec::new(); draws];
    // Each row's weight times its distance to the nearest centre so far.
    let mut costs = vec![sample.weights.clone(); draws];
    for step in 0..clusters {
        runtime.check()?;
        let trials = if step == 0 { 1 } else { 2 + (clusters as f64).ln() as usize };
        let candidates: Vec<_> = costs.iter().flat_map(|costs| draw(costs, trials, rng)).collect();
        let model = Model::crisp(sample.rows.select(Axis(0), &candidates));
        let mut after = distances::<f64>(&rows, &model, runtime)?;
        let mut totals = vec![0.0; candidates.len()];
        let cells = after.chunks_exact_mut(candidates.len());
        for (j, (row, weight)) in cells.zip(&sample.weights).enumerate() {
            for (row, costs) in row.chunks_exact_mut(trials).zip(&costs) {
                let before = if step == 0 { f64::INFINITY } else { costs[j] };
                row.iter_mut().for_each(|distance| *distance = (*distance * weight).min(before));
            }
            totals.iter_mut().zip(&*row).for_each(|(total, cost)| *total += cost);
        }
        for (index, (chosen, costs)) in chosen.iter_mut().zip(&mut costs).enumerate() {
            let own = index * trials..(index + 1) * trials;
            let best = own.min_by(|&a, &b| totals[a].total_cmp(&totals[b])).expect("a trial");
            chosen.push(candidates[best]);
            let column = after[best..].iter().step_by(candidates.len());
            costs.iter_mut().zip(column).for_each(|(cost, &new)| *cost = new);
        }
    }
    Ok(chosen.iter().map(|places| sample.rows.select(Axis(0), places)).collect())
}

/// `count` places, each drawn in proportion to its weight.
fn draw(weights: &[f64], count: usize, rng: &mut Rng) -> Vec<usize> {
    let running = weights.iter().scan(0.0, |sum, weight| {
        *sum += weight;
        Some(*sum)
    });
    let ends: Vec<f64> = running.collect();
    let place = |position| ends.partition_point(|&end| end <= position).min(ends.len() - 1);
    (0..count).map(|_| place(rng.f64() * ends[ends.len() - 1])).collect()
}
