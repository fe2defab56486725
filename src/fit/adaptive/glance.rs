//! Runs k-means on a sample, and tells whether its clusters are so clear that no search is needed.

use fastrand::Rng;
use ndarray::{Array1, Array2};

use crate::data::Sample;
use crate::error::Result;
use crate::fit::sampled::distances;
use crate::fit::scale::Scaled;
use crate::fit::starts::{KMeans, Partition};
use crate::fit::{pilot, seeding};
use crate::fuzzy::Model;
use crate::runtime::Runtime;

/// A cut through one cloud leaves its rows at most the root of 3 deviations from the boundary.
const CLEAR_MARGIN: f64 = 2.5;
/// A few rows say little of their own deviation.
const MIN_ROWS: f64 = 10.0;
/// With more clusters, the table of all margins costs more than the search that it could spare.
const MAX_CLUSTERS: usize = 250;

pub struct Glance {
    pub labels: Partition,
    pub centers: Array2<f64>,
    pub is_clear: bool,
}

impl Glance {
    pub fn at(
        sample: &Sample,
        scaled: &Scaled,
        clusters: usize,
        rng: &mut Rng,
        runtime: &Runtime,
    ) -> Result<Self> {
        let core = scaled.within_cores(sample.clone());
        let (k_means, seeded) =
            (KMeans::new(&core, runtime)?, pilot::rows(core.rows.ncols(), clusters));
        let thinned = (core.weights.len() > 2 * seeded).then(|| core.thinned(seeded, rng));
        let seeds =
            seeding::plus_plus::<f32>(thinned.as_ref().unwrap_or(&core), clusters, rng, runtime)?;
        let centers = k_means.repaired(seeds, rng)?.centers;
        let labels = k_means.labels(centers.clone())?;
        let is_clear = clusters <= MAX_CLUSTERS && scaled.categories.is_none() && {
            let squares = distances::<f32>(&k_means.rows, &Model::crisp(centers.clone()), runtime)?;
            are_apart(&squares, &labels, &centers, &scaled.floors())
        };
        Ok(Self { labels, centers, is_clear })
    }
}

/// Whether every cluster's rows lie several of their own deviations from its boundary with every
/// other. `squares` are their distances to the `centers`.
fn are_apart(
    squares: &Array2<f32>,
    labels: &[i64],
    centers: &Array2<f64>,
    floors: &Array1<f64>,
) -> bool {
    let (clusters, width) = centers.dim();
    let ([mut sums, mut products], mut sizes) =
        ([(); 2].map(|()| Array2::<f64>::zeros((clusters, clusters))), vec![0.0; clusters]);
    for (row, i) in squares.rows().into_iter().zip(labels.iter().map(|&i| i.max(0) as usize)) {
        sizes[i] += 1.0;
        ndarray::azip!((sum in sums.row_mut(i), product in products.row_mut(i), &square in row) {
            // The distance to the boundary, times twice that between the centres.
            let margin = f64::from(square - row[i]);
            (*sum, *product) = (*sum + margin, *product + margin * margin);
        });
    }
    let floored = (centers * floors).dot(&centers.t());
    let is_apart = |((i, l), sum): ((usize, usize), &f64)| {
        let (mean, floor) =
            (sum / sizes[i], floored[[i, i]] - 2.0 * floored[[i, l]] + floored[[l, l]]);
        let variance = products[[i, l]] / sizes[i] - mean * mean + 4.0 * floor;
        // In many features, the means of any few rows lie apart.
        let by_chance = width as f64 * (sizes[i].recip() + sizes[l].recip()) / 2.0;
        i == l || mean * mean > (CLEAR_MARGIN * CLEAR_MARGIN + by_chance) * variance
    };
    sizes.iter().all(|&size| size >= MIN_ROWS) && sums.indexed_iter().all(is_apart)
}
