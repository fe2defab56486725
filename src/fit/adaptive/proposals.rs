//! Proposes the default's starts: cuts a survey of the rows under several measures of distance.

use std::f64::consts::SQRT_2;

use fastrand::Rng;
use ndarray::{Array1, Array2, Axis, concatenate, s};

use super::feature_space::FeatureSpace;
use super::search::Search;
use crate::data::Sample;
use crate::error::Result;
use crate::fit::scale::Scaled;
use crate::fit::starts::{Partition, Partitioner, among_all, partitions, subsample_indices};
use crate::linalg::{eigen, principal_axes, unit_rows};
use crate::runtime::Runtime;

/// How many variance floors are added to a column's variance, and to a binary column's squared
/// range.
pub const FLOORS_IN_VARIANCE: f64 = 7.0;
const FLOORS_IN_RANGE: f64 = 14.0;
/// Directions are told from lengths only among this many features.
const MIN_DIRECTIONS: usize = 10;

/// The survey also takes up to this many rows that lie `REMOTE` deviations out in some feature.
const MAX_REMOTE: usize = 30;
const REMOTE: f64 = 6.0;

impl Search<'_, '_> {
    /// Partitions of the whole sample, in which the rows that were not surveyed have no label.
    /// There are none if the clusters are too many for a survey.
    pub fn proposals(&self, spaces: &[FeatureSpace], rng: &mut Rng) -> Result<Vec<Partition>> {
        let Self { sample, clusters, runtime, .. } = *self;
        let (scaled, count) = (spaces[0].scaled, sample.weights.len());
        let Some(mut positions) = subsample_indices((self.drawn, count), clusters, rng) else {
            return Ok(Vec::new());
        };
        // The few rows that a small far group has in the pilot must not be left to chance.
        let is_remote = spaces[0].rows_beyond(REMOTE);
        let remote = (0..self.drawn).filter(|&j| is_remote[j] && !positions.contains(&j));
        positions.extend(remote.take(MAX_REMOTE).collect::<Vec<_>>());
        let mut columns = sample.select(&positions);
        let indicators = scaled.categories.as_ref().map(|x| x.indicators(columns.rows.view()));
        scaled.split(&mut columns);
        let scaled = &*scaled.numbers();
        let components = spaces[spaces.len() - 1].features.axes().map(|axes| {
            let wanted = if scaled.space.width() <= self.recipe.max_components {
                usize::MAX
            } else {
                (2 * clusters).max(10)
            };
            scaled
                .within_fences(columns.clone())
                .rows
                .dot(&axes.slice(s![..wanted.min(axes.nrows()), ..]).t())
        });
        let raw = scaled.is_free.then(|| raw_rows(scaled, &columns));
        Ok(Subsample { scaled, columns, components, raw, indicators }
            .partitions(clusters, rng, runtime)?
            .into_iter()
            .map(|labels| among_all(labels, &positions, count))
            .collect())
    }
}

/// The surveyed rows.
struct Subsample<'a> {
    scaled: &'a Scaled,
    columns: Sample,
    /// The leading components, if the columns are too many to whiten.
    components: Option<Array2<f64>>,
    /// In the input's own units, up to a factor; `None` if the caller chose a scale.
    raw: Option<Array2<f64>>,
    /// Of the categories, which are not among the `columns`.
    indicators: Option<Array2<f64>>,
}

impl Subsample<'_> {
    fn partitions(
        self,
        clusters: usize,
        rng: &mut Rng,
        runtime: &Runtime,
    ) -> Result<Vec<Partition>> {
        let Self { scaled, columns, components, raw, indicators } = self;
        let (whole, core) = (columns.clone().filled(), scaled.within_cores(columns));
        let white = whole.with_rows(match components {
            Some(components) => whitened(components, &Array1::zeros(1)),
            None => whitened(core.rows.clone(), &scaled.floors()),
        });
        let (mut standard, mut ranged) = (core.clone(), core);
        if raw.is_some() {
            let deviations = standard.rows.std_axis(Axis(0), 0.0)
                * (&scaled.ties * FLOORS_IN_VARIANCE + 1.0).sqrt();
            standard.rows /= &deviations.mapv(|x| if x > 0.0 { x } else { 1.0 });
            for ((mut values, ties), &is_binary) in
                ranged.rows.columns_mut().into_iter().zip(&scaled.ties).zip(&scaled.binary)
            {
                let range = values.fold(f64::MIN, |a, &x| a.max(x))
                    - values.fold(f64::MAX, |a, &x| a.min(x));
                values /= if range > 0.0 { range } else { 1.0 }
                    * (1.0 + FLOORS_IN_RANGE * ties * f64::from(is_binary)).sqrt();
            }
        }
        let raw = raw.map(|raw| whole.with_rows(raw));
        let directions = (ranged.rows.ncols() >= MIN_DIRECTIONS).then(|| {
            ranged.with_rows(unit_rows(
                &ranged.rows - &ranged.rows.mean_axis(Axis(0)).expect("a row"),
            ))
        });
        // The longest first, so that the threads end together.
        let mut cuts = vec![
            (Partitioner::Spectral, directions.as_ref().unwrap_or(&ranged)),
            (Partitioner::Spectral, &white),
            (Partitioner::Ward, &standard),
            (Partitioner::Ward, &white),
            (Partitioner::Peaks, &ranged),
            (Partitioner::Repaired, &standard),
            (Partitioner::Farthest, &whole),
        ];
        cuts.extend(raw.as_ref().map(|raw| (Partitioner::KMeans, raw)));
        cuts.retain(|_| scaled.space.width() > 0);
        let beside = |numbers: &Sample, factor: f64| {
            let both = concatenate![Axis(1), &numbers.rows * factor, *indicators.as_ref()?];
            Some(numbers.with_rows(both.as_standard_layout().into_owned()))
        };
        // Two different levels lie the root of 2 apart, as then do the ends of a range.
        let mixed = beside(&standard, 1.0).zip(beside(&ranged, SQRT_2));
        let leading =
            mixed.as_ref().map(|(standard, _)| leading(standard, clusters, runtime)).transpose()?;
        if let Some(((standard, ranged), [few, more])) = mixed.as_ref().zip(leading.as_ref()) {
            cuts.extend([
                (Partitioner::KMeans, few),
                (Partitioner::Spectral, more),
                (Partitioner::Ward, more),
                (Partitioner::Spectral, standard),
                (Partitioner::Ward, standard),
                (Partitioner::KMeans, standard),
                (Partitioner::Repaired, ranged),
                (Partitioner::Peaks, ranged),
            ]);
        }
        partitions(&cuts, clusters, rng, runtime)
    }
}

/// The rows in the `clusters - 1` leading components, which could hold all the centres, and in
/// twice as many. Among many levels, most of a distance is chance.
fn leading(sample: &Sample, clusters: usize, runtime: &Runtime) -> Result<[Sample; 2]> {
    let rows = &sample.rows - &sample.rows.mean_axis(Axis(0)).expect("a row");
    let scores = rows.dot(&principal_axes(rows.view(), 2 * clusters, runtime)?.t());
    let first = |count: usize| scores.slice(s![.., ..count.min(scores.ncols())]).to_owned();
    Ok([first(clusters - 1), first(usize::MAX)].map(|rows| sample.with_rows(rows)))
}

fn whitened(mut rows: Array2<f64>, floors: &Array1<f64>) -> Array2<f64> {
    rows -= &rows.mean_axis(Axis(0)).expect("a row");
    let mut covariance = rows.t().dot(&rows) / rows.nrows() as f64;
    covariance.diag_mut().scaled_add(FLOORS_IN_VARIANCE, floors);
    let (variances, axes) = eigen(covariance.view());
    let ridge = 1e-3 * variances.mean().unwrap_or(0.0) + f64::MIN_POSITIVE;
    rows.dot(&axes.t()) / variances.mapv(|variance| (variance.max(0.0) + ridge).sqrt())
}

/// The rows in the input's units, centred, over the widest column's range.
fn raw_rows(scaled: &Scaled, columns: &Sample) -> Array2<f64> {
    let mut rows = scaled.scaling.unscaled(columns.clone().filled().rows) / 2.0;
    let middle = scaled.scaling.unscaled(Array2::zeros((1, columns.rows.ncols()))) / 2.0;
    rows -= &middle;
    let largest = rows.fold(f64::MIN_POSITIVE, |largest, x| x.abs().max(largest));
    rows / largest
}
