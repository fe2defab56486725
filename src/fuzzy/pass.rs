//! The fused pass: distances, assignment and moments, one tile at a time.

use super::assignment::MomentWeights;
use super::distances::{Distances, Metric};
use super::{Model, Moments};
use crate::data::{Reader, Rows, Work};
use crate::error::Result;
use crate::runtime::Runtime;
use crate::simd::{Level, Real, steps, with_simd};

/// Sharing a row costs each cluster about as much as this many multiply-adds.
const SHARING_COST: usize = 32;

/// `stages` counts the sweeps over clusters and features.
pub(super) fn work(model: &Model, stages: usize, level: Level) -> Work {
    let (clusters, width) = model.centers.dim();
    let sets = model.assignment.factors().len() + model.assignment.sets();
    Work {
        cost: (clusters + 2) * (2 * width + SHARING_COST),
        scratch: sets * clusters,
        // With many clusters, summing moments across lanes costs more than leaving the cache.
        least_panels: if stages > 1 { clusters / 4 } else { 1 },
        ticks: stages * clusters * width * with_simd!(level, simd => steps(simd)),
    }
}

pub(super) fn moments<F: Real>(rows: &Rows, model: &Model, runtime: &Runtime) -> Result<Moments> {
    rows.pack::<F>(runtime)?;
    let (level, gaps) = (runtime.level, rows.scaler().gaps);
    let sums_squares = model.geometry.weights().is_some();
    let work = work(model, 2 + usize::from(gaps) + usize::from(sums_squares), level);
    let metric = Metric::<F>::new(model, rows.scaler(), level);
    let sets: Vec<_> = match model.assignment.sets() {
        1 => std::iter::once(0..rows.width()).collect(),
        _ => metric.features().collect(),
    };
    let scratch = || {
        let reader = Reader::new(rows, work, level);
        let panels = reader.panels();
        (reader, metric.room(panels), MomentWeights::new(model, panels))
    };
    let of_chunk = |scratch: &mut (Reader<F>, Distances<F>, MomentWeights<F>), chunk| {
        let (reader, distances, weights) = scratch;
        let mut part = Moments::zeros::<F>(model, gaps);
        reader.visit(chunk, runtime, None, |tile| {
            metric.measure(level, tile, distances);
            weights.assign(level, &model.assignment, (tile, distances), &mut part);
            weights.tally(level, tile.panels(), distances, &mut part);
            weights.accumulate(level, tile, &sets, &mut part);
        })?;
        Ok(part)
    };
    let (mut total, weight_unit) = (None, rows.table.weight_unit());
    let zeros = || Moments::zeros::<F>(model, gaps);
    runtime.fold(rows.chunks::<F>(work), scratch, of_chunk, |part| match total {
        // Spares small tables a second set of sums.
        None if weight_unit == 1.0 => total = Some(part),
        _ => total.get_or_insert_with(zeros).add(&part, weight_unit),
    })?;
    let mut total = total.unwrap_or_else(zeros);
    total.spread_mass(&sets);
    Ok(total)
}
