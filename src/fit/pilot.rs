//! The sample on which starts and `m` are tried out, so that their cost does not grow with n.

use fastrand::Rng;
use ndarray::{Array2, Axis};

use super::{Settings, seeding};
use crate::data::{Draw, Rows, Sample, Scaling, Space, Table};
use crate::error::{Error, Result};
use crate::fuzzy::{Model, Problem, Source, Viewpoints};
use crate::runtime::Runtime;

const ROWS: usize = 2500;
const ROWS_A_CLUSTER: usize = 20;
/// Very wide data gets fewer rows.
const MOST_CELLS: usize = 1 << 21;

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
        let (Self { source, space, runtime, .. }, &Settings { max_iter, tol, .. }) =
            (self, settings);
        Problem { source, space, viewpoints, max_iter, tol, stage: "iterating", runtime }
    }

    /// Every row if there are at most `count`, or else that many draws, weighted to stand for the
    /// whole. Gaps are filled with the mean.
    pub fn sample(self, count: usize, rng: &mut Rng) -> Result<Sample> {
        if self.space.present <= count {
            return Ok(self.source.sample(&Draw::All, self.runtime)?.filled());
        }
        let draw = Draw::stratified(self.space.weight, count, rng);
        let mut sample = self.source.sample(&draw, self.runtime)?.filled();
        sample.weights.iter_mut().for_each(|draws| *draws *= self.space.weight / count as f64);
        Ok(sample)
    }

    /// A sample with at least `clusters` distinct rows, and the rows that lie farthest from it, so
    /// that a small far group is seen.
    pub fn pilot(self, clusters: usize, rng: &mut Rng) -> Result<Sample> {
        let count = ROWS.min(MOST_CELLS / self.space.width().max(1));
        let count = count.max(ROWS_A_CLUSTER.saturating_mul(clusters));
        let mut sample = self.sample(count, rng)?;
        let mut known = 0;
        loop {
            let distinct = distinct(&sample.rows);
            let is_stuck = self.space.present <= count || distinct.len() == known;
            if distinct.len() >= clusters && (is_stuck || known > 0) {
                return Ok(sample);
            } else if is_stuck {
                return Err(Error::TooFewRows { clusters, distinct: distinct.len() });
            }
            known = distinct.len();
            let covered = if known > clusters {
                seeding::plus_plus(self, &sample, clusters, 1, rng)?.swap_remove(0)
            } else {
                sample.rows.select(Axis(0), &distinct)
            };
            let far =
                self.source.farthest(&Model::crisp(covered), 2 * clusters + 8, self.runtime)?;
            let new = |&place: &usize| !sample.indices.contains(&far.sample.indices[place]);
            let places: Vec<_> = (0..far.distances.len()).filter(new).collect();
            sample.append(&far.sample.select(&places).filled());
        }
    }

    /// A sample as a source of its own.
    pub fn rows_of<'s>(self, sample: &'s Sample) -> Result<Rows<'s>> {
        let table = Table::of(sample.rows.view()).weighted(Some(&sample.weights))?;
        Ok(Rows::new(table, Scaling::unchanged(self.space.views.iter().map(|v| v.len())))
            .kept(false))
    }

    /// Fails unless there are `clusters` distinct rows, which a few rows nearly always show.
    pub fn require_distinct(self, clusters: usize, rng: &mut Rng) -> Result<()> {
        if distinct(&self.sample(2 * clusters, rng)?.rows).len() < clusters {
            self.pilot(clusters, rng)?;
        }
        Ok(())
    }
}

/// The first of each set of equal rows, ascending.
pub fn distinct(rows: &Array2<f64>) -> Vec<usize> {
    let (rows, width) = (rows.as_standard_layout(), rows.ncols());
    let values = rows.as_slice().expect("standard layout");
    let row = |index: usize| &values[index * width..][..width];
    let mut order: Vec<usize> = (0..rows.nrows()).collect();
    order.sort_by(|&a, &b| row(a).partial_cmp(row(b)).expect("gaps are filled"));
    order.dedup_by(|a, b| row(*a) == row(*b));
    order.sort_unstable();
    order
}
