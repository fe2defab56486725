//! Starts a fit on rows that are mostly zeros, such as counts of words or genes.
//!
//! A sample is cut in its leading singular vectors, where such rows can be compared. Each cut is
//! then refined and judged by k-means on all the terms.

mod hartigan;
mod singular;

use fastrand::Rng;
use ndarray::{Array1, Array2, s};

use self::hartigan::Hartigan;
use super::pilot::Data;
use super::scale::{Scaled, ScalingBuilder};
use super::starts::{Partitioner, Rival, among_all, partitions, subsample_indices};
use crate::data::{Baselines, CellSample, Cells, RowScaling, Sample, Scaling, zeros};
use crate::error::Result;
use crate::linalg::unit_rows;
use crate::methods::adaptive::{Adaptive, Recipe, Sphere};

/// The sample has this many cells, within these bounds on its rows; but so many for each cluster.
const CELLS: f64 = (1 << 20) as f64;
const ROWS: (usize, usize) = (2_000, 20_000);
const ROWS_PER_CLUSTER: usize = 100;
const MIN_RANK: usize = 10;

fn has_unit_rows(scaling: &Scaling) -> bool {
    let is_unit = |rows| matches!(rows, Some(RowScaling::Counts | RowScaling::UnitLength));
    scaling.views.iter().all(|view| is_unit(view.rows))
}

/// The default's rule for sparse rows: k-means, and spherical k-means if they have unit length.
pub fn method(Scaled { scaling, space, .. }: &Scaled, recipe: Recipe) -> Adaptive {
    let sphere =
        || Sphere { center: Baselines::of(scaling).values, radius: space.magnitude.recip() };
    let sphere = has_unit_rows(scaling).then(sphere);
    Adaptive { sphere, ..Adaptive::new(recipe, Array1::zeros(space.width())) }
}

pub fn sample(
    data: Data,
    builder: &ScalingBuilder,
    clusters: usize,
    rng: &mut Rng,
) -> Result<CellSample> {
    let count = ((CELLS / builder.filled()) as usize).clamp(ROWS.0, ROWS.1);
    data.sample_cells(count.max(ROWS_PER_CLUSTER.saturating_mul(clusters)), rng)
}

/// The means of the best partition of the `sample`, and all partitions with the best first.
pub fn search(
    data: Data,
    sample: &CellSample,
    clusters: usize,
    rng: &mut Rng,
) -> Result<(Array2<f64>, Vec<Rival>)> {
    data.require_distinct(clusters, rng)?;
    let (Data { runtime, scaling, .. }, count) = (data, sample.weights.len());
    let (terms, is_spherical) = (Terms::of(sample, data.space.width()), has_unit_rows(scaling));
    let scores = singular::scores(&terms, (2 * clusters + 1).max(MIN_RANK), rng, runtime)?;
    let leading = |rank: usize| {
        let rows = scores.slice(s![.., ..rank.min(scores.ncols())]).to_owned();
        let rows = if is_spherical { unit_rows(rows) } else { rows };
        Sample { rows, indices: (0..count).collect(), weights: sample.weights.clone() }
    };
    // The best number of singular vectors differs from one corpus to the next.
    let (narrow, wide) = (leading(clusters + 1), leading(usize::MAX));
    let surveyed = subsample_indices((count, count), clusters, rng)
        .map(|rows| [narrow.select(&rows), wide.select(&rows)]);
    let cuts =
        [&narrow, &wide].map(|rows| [(Partitioner::KMeans, rows), (Partitioner::Repaired, rows)]);
    let mut starts = partitions(cuts.as_flattened(), clusters, rng, runtime)?;
    if let Some([narrow, wide]) = &surveyed {
        let cuts = [(Partitioner::Ward, narrow), (Partitioner::Ward, wide)];
        for labels in partitions(&cuts, clusters, rng, runtime)? {
            starts.push(among_all(labels, &narrow.indices, count));
        }
    }
    if starts.is_empty() {
        starts.push((0..count).map(|row| (row % clusters) as i64).collect());
    }
    let refine = |labels| Hartigan::new(&terms, labels, clusters, is_spherical).refine(runtime);
    let mut rivals = runtime.map(starts.into_iter(), refine)?;
    rivals.sort_by(|a, b| b.score.total_cmp(&a.score));
    let means = means(sample, &rivals[0].labels, (clusters, data.space.width()))?;
    Ok((means + Baselines::of(scaling).values, rivals))
}

/// A sample in `f32`, with only the features that it has, and weights whose mean is 1.
struct Terms {
    cells: Cells<f32>,
    width: usize,
    weights: Vec<f64>,
}

impl Terms {
    fn of(CellSample { cells, weights }: &CellSample, features: usize) -> Self {
        let (mut numbers, mut width) = (vec![-1; features], 0);
        let number = |&feature: &i32| {
            if numbers[feature as usize] < 0 {
                (numbers[feature as usize], width) = (width, width + 1);
            }
            numbers[feature as usize]
        };
        let features = cells.features.iter().map(number).collect();
        let values = cells.values.iter().map(|&x| x as f32).collect();
        let mean = weights.iter().sum::<f64>() / weights.len() as f64;
        Self {
            cells: Cells { starts: cells.starts.clone(), features, values },
            width: width as usize,
            weights: weights.iter().map(|weight| weight / mean).collect(),
        }
    }
}

/// Of each cluster's cells.
fn means(sample: &CellSample, labels: &[i64], shape: (usize, usize)) -> Result<Array2<f64>> {
    let (mut sums, mut masses) =
        (zeros::<f64>(shape.0, shape.1)?, Array2::from_elem((shape.0, 1), f64::MIN_POSITIVE));
    for (row, (&label, &weight)) in labels.iter().zip(&sample.weights).enumerate() {
        let (features, values) = sample.cells.row(row);
        features
            .iter()
            .zip(values)
            .for_each(|(&k, x)| sums[[label as usize, k as usize]] += weight * x);
        masses[[label as usize, 0]] += weight;
    }
    Ok(sums / masses)
}
