//! Proposes partitions of a sample. Each way of cutting it fails on some kind of data.

mod graph;
mod k_means;
mod ward;

use std::ops::Range;

use fastrand::Rng;
use ndarray::{Array2, Axis, s};

use self::graph::Graph;
pub use self::k_means::KMeans;
use super::distinct::Distinct;
use super::sampled::distances;
use super::seeding::peak_rows;
use crate::data::{Rows, Sample};
use crate::error::Result;
use crate::fuzzy::{self, Model};
use crate::methods::PeakFinder;
use crate::runtime::Runtime;

/// Rows whose pairs are all measured: ten a cluster, within these bounds.
const SUBSAMPLE_ROWS: std::ops::RangeInclusive<usize> = 1000..=2500;
const SURVEYED_PER_CLUSTER: usize = 10;

/// Each row's cluster.
pub type Partition = Vec<i64>;

/// A refined start. Its score is in nats per row.
pub struct Rival {
    pub score: f64,
    pub labels: Partition,
}

#[derive(Clone, Copy, Debug)]
pub enum Partitioner {
    /// k-means on the links between neighbours, which follow clusters of any shape.
    Spectral,
    /// Merging, which does not miss small clusters.
    Ward,
    KMeans,
    /// One k-means draw, repaired.
    Repaired,
    /// k-means from the density peaks.
    Peaks,
    /// Each next centre is the row farthest from the others, which finds small far groups.
    Farthest,
}

/// Of a pilot's rows, those to survey: the farthest, and a random choice of the `drawn`. Nothing,
/// if too few pairs can be held to show so many clusters.
pub fn subsample_indices(
    (drawn, all): (usize, usize),
    clusters: usize,
    rng: &mut Rng,
) -> Option<Vec<usize>> {
    if !can_survey(drawn, clusters) {
        return None;
    }
    let wanted = SURVEYED_PER_CLUSTER.saturating_mul(clusters);
    let count = wanted.clamp(*SUBSAMPLE_ROWS.start(), *SUBSAMPLE_ROWS.end());
    let mut positions: Vec<_> = (drawn..all).take(count / 10).collect();
    positions.extend(rng.choose_multiple(0..drawn, count - positions.len()));
    Some(positions)
}

/// A partition of `count` rows, in which only those at `positions` have their `labels`.
pub fn among_all(labels: Partition, positions: &[usize], count: usize) -> Partition {
    let mut all = vec![-1; count];
    positions.iter().zip(labels).for_each(|(&row, label)| all[row] = label);
    all
}

/// Whether enough pairs of the `drawn` rows can be held to show so many clusters.
pub fn can_survey(drawn: usize, clusters: usize) -> bool {
    drawn.min(SURVEYED_PER_CLUSTER.saturating_mul(clusters)) <= *SUBSAMPLE_ROWS.end()
}

/// The distinct partitions without empty clusters that each partitioner finds in its sample. The
/// samples describe the same rows, without missing values.
pub fn partitions(
    cuts: &[(Partitioner, &Sample)],
    clusters: usize,
    rng: &mut Rng,
    runtime: &Runtime,
) -> Result<Vec<Partition>> {
    let tasks: Vec<_> = cuts.iter().map(|cut| (cut, rng.fork())).collect();
    let cut = |(&(partitioner, sample), mut rng): (&(Partitioner, &Sample), Rng)| {
        partitioner.cut(sample, clusters, &mut rng, runtime)
    };
    let mut partitions = Vec::new();
    for labels in runtime.map(tasks.into_iter(), cut)? {
        let (labels, used) =
            renumbered(labels.into_iter().map(|label| label.max(0) as usize), clusters);
        if used == clusters && !partitions.contains(&labels) {
            partitions.push(labels);
        }
    }
    Ok(partitions)
}

impl Partitioner {
    fn cut(
        self,
        sample: &Sample,
        clusters: usize,
        rng: &mut Rng,
        runtime: &Runtime,
    ) -> Result<Partition> {
        let k_means = || KMeans::new(sample, runtime);
        match self {
            Self::Spectral => spectral(
                sample,
                std::slice::from_ref(&(0..sample.rows.ncols())),
                clusters,
                rng,
                runtime,
            ),
            Self::Ward => ward::labels(
                pair_squares(&sample.rows, runtime)?,
                &sample.weights,
                clusters,
                runtime,
            ),
            Self::KMeans => {
                k_means().and_then(|k| k.labels(k.best_of_draws(clusters, rng)?.centers))
            }
            Self::Repaired => {
                k_means().and_then(|k| k.labels(k.repaired_draw(clusters, rng)?.centers))
            }
            Self::Peaks if Distinct::of(&sample.rows, runtime)?.firsts.len() < clusters => {
                Ok(Vec::new())
            }
            Self::Peaks => {
                let peaks = sample.rows.select(
                    Axis(0),
                    &peak_rows(&sample.rows, PeakFinder::Cdci, clusters, runtime)?,
                );
                k_means().and_then(|k| k.labels(k.from(peaks)?.centers))
            }
            Self::Farthest => farthest_first(sample, &k_means()?.rows, clusters, runtime),
        }
    }
}

/// Cuts the sum of the neighbour graphs of the `views`, each weighed by its variance. What the
/// views have in common shows better in that sum than in their columns side by side.
pub fn spectral(
    sample: &Sample,
    views: &[Range<usize>],
    clusters: usize,
    rng: &mut Rng,
    runtime: &Runtime,
) -> Result<Partition> {
    let (variances, mut links) =
        (sample.rows.var_axis(Axis(0), 0.0) + f64::MIN_POSITIVE, Vec::new());
    for view in views.iter().filter(|view| !view.is_empty()) {
        let share = variances.slice(s![view.clone()]).sum() / variances.sum();
        let squares = pair_squares(&sample.rows.slice(s![.., view.clone()]).to_owned(), runtime)?;
        links.extend(graph::links(&squares, share as f32, clusters, runtime)?);
    }
    let positions = Graph::new(sample.weights.len(), links).embedding(clusters, rng, runtime)?;
    Partitioner::KMeans.cut(&sample.with_rows(positions), clusters, rng, runtime)
}

/// Gonzalez (1985), from the row nearest to the mean, which is the origin.
fn farthest_first(
    sample: &Sample,
    rows: &Rows,
    clusters: usize,
    runtime: &Runtime,
) -> Result<Partition> {
    let lengths = sample.rows.map_axis(Axis(1), |row| row.dot(&row));
    let positions = || 0..lengths.len();
    let mut next = positions().min_by(|&a, &b| lengths[a].total_cmp(&lengths[b])).expect("a row");
    let mut nearest = vec![(f32::INFINITY, 0); lengths.len()];
    for label in 0..clusters as i64 {
        let center = Model::crisp(sample.rows.select(Axis(0), &[next]));
        for (nearest, &square) in nearest.iter_mut().zip(&distances::<f32>(rows, &center, runtime)?)
        {
            *nearest = if square < nearest.0 { (square, label) } else { *nearest };
        }
        next = positions().max_by(|&a, &b| nearest[a].0.total_cmp(&nearest[b].0)).expect("a row");
    }
    Ok(nearest.into_iter().map(|(_, label)| label).collect())
}

/// The rows' squared distances to each other.
fn pair_squares(rows: &Array2<f64>, runtime: &Runtime) -> Result<Array2<f32>> {
    let Distinct { firsts, sets } = Distinct::of(rows, runtime)?;
    if 2 * firsts.len() > rows.nrows() {
        return fuzzy::pair_squares(rows, runtime);
    }
    // Equal rows are the slowest to measure, so each set is measured once.
    let squares = fuzzy::pair_squares(&rows.select(Axis(0), &firsts), runtime)?;
    let to_all = Array2::from_shape_fn((firsts.len(), sets.len()), |(a, j)| squares[[a, sets[j]]]);
    Ok(to_all.select(Axis(0), &sets))
}

/// Numbers the clusters by first appearance, and counts those that have rows.
pub fn renumbered(labels: impl IntoIterator<Item = usize>, clusters: usize) -> (Partition, usize) {
    let (mut numbers, mut used) = (vec![None; clusters], 0);
    let number = |label: usize| {
        *numbers[label].get_or_insert_with(|| {
            used += 1;
            used as i64 - 1
        })
    };
    (labels.into_iter().map(number).collect(), used)
}
