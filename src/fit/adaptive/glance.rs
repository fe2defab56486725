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
/// Of the median cluster's. A looser cluster may be stray rows, which cost two others their own.
const MAX_VARIANCE: f64 = 3.0;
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
        // Seeding is slow and a repair follows, so it gets half a pilot's rows for each cluster.
        let (k_means, seeded) =
            (KMeans::new(&core, runtime)?, pilot::rows(core.rows.ncols(), clusters / 2));
        let thinned = (core.weights.len() > 2 * seeded).then(|| core.thinned(seeded, rng));
        let seeds =
            seeding::plus_plus::<f32>(thinned.as_ref().unwrap_or(&core), clusters, rng, runtime)?;
        let centers = k_means.repaired(seeds, rng)?.centers;
        let labels = k_means.labels(centers.clone())?;
        let is_clear = clusters <= MAX_CLUSTERS && scaled.categories.is_none() && {
            let squares = distances::<f32>(&k_means.rows, &Model::crisp(centers.clone()), runtime)?;
            let floors = scaled.floors();
            are_apart(&squares, &labels, &centers, &floors)
                && are_equally_tight(&squares, &labels, floors.sum())
        };
        Ok(Self { labels, centers, is_clear })
    }
}

/// Whether no cluster is much looser than most, as k-means assumes.
fn are_equally_tight(squares: &Array2<f32>, labels: &[i64], floor: f64) -> bool {
    let mut totals = vec![(0.0, 0.0); squares.ncols()];
    for (row, i) in squares.rows().into_iter().zip(labels.iter().map(|&i| i.max(0) as usize)) {
        totals[i] = (totals[i].0 + f64::from(row[i]), totals[i].1 + 1.0);
    }
    let mut variances: Vec<f64> = totals.iter().map(|(sum, size)| sum / size + floor).collect();
    variances.sort_by(f64::total_cmp);
    variances[variances.len() - 1] <= MAX_VARIANCE * variances[variances.len() / 2]
}

/// Whether the rows of every two clusters lie several of their deviations from the boundary between
/// them. `squares` are their distances to the `centers`.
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
    // The mean and the deviation of cluster `i`'s margin towards `l`.
    let margin = |i: usize, l: usize| {
        let (mean, floor) =
            (sums[[i, l]] / sizes[i], floored[[i, i]] - 2.0 * floored[[i, l]] + floored[[l, l]]);
        (mean, (products[[i, l]] / sizes[i] - mean * mean + 4.0 * floor).max(0.0).sqrt())
    };
    let is_apart = |i: usize, l: usize| {
        let (own, other) = (margin(i, l), margin(l, i));
        // In many features, the means of any few rows lie apart.
        let by_chance = width as f64 * (sizes[i].recip() + sizes[l].recip()) / 2.0;
        own.0 + other.0 > (CLEAR_MARGIN * CLEAR_MARGIN + by_chance).sqrt() * (own.1 + other.1)
    };
    sizes.iter().all(|&size| size >= MIN_ROWS)
        && (0..clusters).all(|i| (0..i).all(|l| is_apart(i, l)))
}
