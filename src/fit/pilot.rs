//! The sample on which starts and `m` are tried out, so that their cost does not grow with n.

use fastrand::Rng;
use ndarray::Axis;

use super::distinct::Distinct;
use super::sampled::rows_in;
use super::{Settings, seeding};
use crate::data::{CellSample, Draw, Rows, Sample, Scaling, Space};
use crate::error::{Error, Result};
use crate::fuzzy::{Model, Problem, Source, Viewpoints};
use crate::runtime::Runtime;

const ROWS: usize = 2500;
pub const ROWS_PER_CLUSTER: usize = 20;
/// Very wide data gets fewer rows.
const MAX_CELLS: usize = 1 << 21;
const MIN_ROWS: usize = 100;

pub struct Pilot {
    /// Missing values are replaced by the column's mean.
    pub filled: Sample,
    with_missing: Option<Sample>,
    /// The rows after this many are the far ones.
    pub drawn: usize,
    /// The number of rows that it counts as in standard errors and BIC.
    pub effective_rows: f64,
    pub distinct: usize,
}

impl Pilot {
    pub fn with_missing(&self) -> &Sample {
        self.with_missing.as_ref().unwrap_or(&self.filled)
    }
}

/// A scaled source and what is known of it.
#[derive(Clone, Copy)]
pub struct Data<'a> {
    pub source: &'a dyn Source,
    pub scaling: &'a Scaling,
    pub space: &'a Space,
    pub runtime: &'a Runtime<'a>,
}

impl<'a> Data<'a> {
    pub fn problem(self, settings: &Settings, viewpoints: &'a Viewpoints) -> Problem<'a> {
        let (Self { source, space, runtime, .. }, &Settings { max_iter, tolerance, .. }) =
            (self, settings);
        Problem { source, space, viewpoints, max_iter, tolerance, stage: "iterating", runtime }
    }

    /// Every row if there are at most `count`, or else that many draws, weighted to stand for the
    /// whole.
    pub fn sample(self, count: usize, rng: &mut Rng) -> Result<Sample> {
        sample(self.source, (self.space.present, self.space.weight), count, rng, self.runtime)
    }

    /// The same, of sparse rows.
    pub fn sample_cells(self, count: usize, rng: &mut Rng) -> Result<CellSample> {
        let (draw, unit) = draw((self.space.present, self.space.weight), count, rng);
        let mut sample = self.source.sample_cells(&draw, self.runtime)?;
        sample.weights.iter_mut().for_each(|weight| *weight *= unit);
        Ok(sample)
    }

    /// A sample with at least `clusters` distinct rows, followed by the rows that lie farthest from
    /// it, so that a small far group is seen.
    pub fn pilot(self, clusters: usize, rng: &mut Rng) -> Result<Pilot> {
        let count = self.pilot_rows(clusters);
        let mut sample = self.sample(count, rng)?;
        let (drawn, mut known) = (sample.weights.len(), 0);
        loop {
            let with_missing = self.scaling.missing.then(|| sample.clone());
            let filled = sample.filled();
            let distinct = Distinct::of(&filled.rows, self.runtime)?.firsts;
            let is_stuck = self.space.present <= count || distinct.len() == known;
            if distinct.len() >= clusters && (is_stuck || known > 0) {
                let effective_rows = effective_rows((self.space.present, self.space.weight), count);
                return Ok(Pilot {
                    filled,
                    with_missing,
                    drawn,
                    effective_rows,
                    distinct: distinct.len(),
                });
            } else if is_stuck {
                return Err(Error::TooFewRows { clusters, distinct: distinct.len() });
            }
            known = distinct.len();
            let covered = if known > clusters {
                seeding::plus_plus::<f32>(&filled, clusters, rng, self.runtime)?
            } else {
                filled.rows.select(Axis(0), &distinct)
            };
            let far =
                self.source.farthest(&Model::crisp(covered), 2 * clusters + 8, self.runtime)?;
            sample = with_missing.unwrap_or(filled);
            let new = |&index: &usize| !sample.indices.contains(&far.sample.indices[index]);
            let positions: Vec<_> = (0..far.distances.len()).filter(new).collect();
            sample.append(&far.sample.select(&positions));
        }
    }

    /// How many rows a pilot draws. A table that is not much longer is taken whole, which spares
    /// the search for far rows.
    pub fn pilot_rows(self, clusters: usize) -> usize {
        let count = rows(self.space.width(), clusters);
        if 2 * self.space.present <= 3 * count { count.max(self.space.present) } else { count }
    }

    /// The pilot as a source of its own, with the data's views and missing values.
    pub fn rows_of(self, pilot: &Pilot) -> Result<Rows<'_>> {
        let views = Scaling::unchanged(self.space.views.iter().map(|view| view.len()));
        rows_in(pilot.with_missing(), Scaling { missing: self.scaling.missing, ..views })
    }

    /// Fails unless there are `clusters` distinct rows, which a few rows nearly always show.
    pub fn require_distinct(self, clusters: usize, rng: &mut Rng) -> Result<()> {
        let few = self.sample(2 * clusters, rng)?.filled();
        if Distinct::of(&few.rows, self.runtime)?.firsts.len() < clusters {
            self.pilot(clusters, rng)?;
        }
        Ok(())
    }
}

/// How many rows show this many clusters.
pub fn rows(width: usize, clusters: usize) -> usize {
    let count = ROWS.min(MAX_CELLS / width.max(1)).max(MIN_ROWS);
    count.max(ROWS_PER_CLUSTER.saturating_mul(clusters))
}

/// The number of rows that a [`sample`] counts as in standard errors and BIC.
pub fn effective_rows((present, weight): (usize, f64), count: usize) -> f64 {
    if present <= count { weight.max(present as f64) } else { count as f64 }
}

/// See [`Data::sample`]. The source has `present` rows, of this total `weight`.
pub fn sample(
    source: &dyn Source,
    (present, weight): (usize, f64),
    count: usize,
    rng: &mut Rng,
    runtime: &Runtime,
) -> Result<Sample> {
    let (draw, unit) = draw((present, weight), count, rng);
    let mut sample = source.sample(&draw, runtime)?;
    sample.weights.iter_mut().for_each(|weight| *weight *= unit);
    Ok(sample)
}

/// The rows to take, and what 1 of their weights stands for.
fn draw((present, weight): (usize, f64), count: usize, rng: &mut Rng) -> (Draw, f64) {
    if present <= count {
        (Draw::All, 1.0)
    } else {
        (Draw::stratified(weight, count, rng), weight / count as f64)
    }
}
