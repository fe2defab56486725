//! The sample on which starts and `m` are tried out, so that their cost does not grow with n.

use fastrand::Rng;
use ndarray::{Array2, Axis};

use super::{Settings, seeding};
use crate::data::{Draw, Rows, Sample, Scaling, Space, Table, zeroed};
use crate::error::{Error, Result};
use crate::fuzzy::{Model, Output, Outputs, Problem, Source, Viewpoints, Writer};
use crate::runtime::Runtime;
use crate::simd::Real;

const ROWS: usize = 2500;
const ROWS_A_CLUSTER: usize = 20;
/// Very wide data gets fewer rows.
const MOST_CELLS: usize = 1 << 21;
const FEWEST_ROWS: usize = 100;

pub struct Pilot {
    /// With the column's mean in each gap.
    pub filled: Sample,
    with_gaps: Option<Sample>,
    /// The rows after this many are the far ones.
    pub drawn: usize,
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
        let (Self { source, space, runtime, .. }, &Settings { max_iter, tol, .. }) =
            (self, settings);
        Problem { source, space, viewpoints, max_iter, tol, stage: "iterating", runtime }
    }

    /// Every row if there are at most `count`, or else that many draws, weighted to stand for the
    /// whole.
    pub fn sample(self, count: usize, rng: &mut Rng) -> Result<Sample> {
        sample(self.source, (self.space.present, self.space.weight), count, rng, self.runtime)
    }

    /// A sample with at least `clusters` distinct rows, followed by the rows that lie farthest from
    /// it, so that a small far group is seen.
    pub fn pilot(self, clusters: usize, rng: &mut Rng) -> Result<Pilot> {
        let count = ROWS.min(MOST_CELLS / self.space.width().max(1)).max(FEWEST_ROWS);
        let count = count.max(ROWS_A_CLUSTER.saturating_mul(clusters));
        let mut sample = self.sample(count, rng)?;
        let (drawn, mut known) = (sample.weights.len(), 0);
        loop {
            let with_gaps = self.scaling.gaps.then(|| sample.clone());
            let filled = sample.filled();
            let distinct = distinct(&filled.rows);
            let is_stuck = self.space.present <= count || distinct.len() == known;
            if distinct.len() >= clusters && (is_stuck || known > 0) {
                return Ok(Pilot { filled, with_gaps, drawn });
            } else if is_stuck {
                return Err(Error::TooFewRows { clusters, distinct: distinct.len() });
            }
            known = distinct.len();
            let covered = if known > clusters {
                seeding::plus_plus(&filled, clusters, 1, rng, self.runtime)?.swap_remove(0)
            } else {
                filled.rows.select(Axis(0), &distinct)
            };
            let far =
                self.source.farthest(&Model::crisp(covered), 2 * clusters + 8, self.runtime)?;
            sample = with_gaps.unwrap_or(filled);
            let new = |&place: &usize| !sample.indices.contains(&far.sample.indices[place]);
            let places: Vec<_> = (0..far.distances.len()).filter(new).collect();
            sample.append(&far.sample.select(&places));
        }
    }

    /// The pilot as a source of its own, with the data's views and gaps.
    pub fn rows_of(self, pilot: &Pilot) -> Result<Rows<'_>> {
        let views = Scaling::unchanged(self.space.views.iter().map(|view| view.len()));
        let sample = pilot.with_gaps.as_ref().unwrap_or(&pilot.filled);
        rows_in(sample, Scaling { gaps: self.scaling.gaps, ..views })
    }

    /// Fails unless there are `clusters` distinct rows, which a few rows nearly always show.
    pub fn require_distinct(self, clusters: usize, rng: &mut Rng) -> Result<()> {
        if distinct(&self.sample(2 * clusters, rng)?.filled().rows).len() < clusters {
            self.pilot(clusters, rng)?;
        }
        Ok(())
    }
}

/// See [`Data::sample`]. The source has `present` rows, of this total `weight`.
pub fn sample(
    source: &dyn Source,
    (present, weight): (usize, f64),
    count: usize,
    rng: &mut Rng,
    runtime: &Runtime,
) -> Result<Sample> {
    if present <= count {
        return source.sample(&Draw::All, runtime);
    }
    let mut sample = source.sample(&Draw::stratified(weight, count, rng), runtime)?;
    sample.weights.iter_mut().for_each(|draws| *draws *= weight / count as f64);
    Ok(sample)
}

/// A sample without gaps as a source of one view.
pub fn plain_rows(sample: &Sample) -> Result<Rows<'_>> {
    rows_in(sample, Scaling::unchanged([sample.rows.ncols()]))
}

fn rows_in(sample: &Sample, scaling: Scaling) -> Result<Rows<'_>> {
    let table = Table::of(sample.rows.view()).weighted(Some(&sample.weights))?;
    Ok(Rows::new(table, scaling).kept(false))
}

/// Each row's nearest cluster; -1 for a row without any value.
pub fn labels(rows: &Rows, model: &Model, runtime: &Runtime) -> Result<Vec<i64>> {
    let mut labels = vec![0; rows.table.shape.rows];
    let outputs = Outputs::<f64> { labels: Some(&mut labels), tables: Vec::new() };
    Writer::default().write(rows, model, Output::Memberships, outputs, runtime)?;
    Ok(labels)
}

/// Each row's distance to each centre.
pub fn distances<F: Real>(rows: &Rows, model: &Model, runtime: &Runtime) -> Result<Vec<F>> {
    let mut table = zeroed(rows.table.shape.rows.saturating_mul(model.clusters()))?;
    let outputs = Outputs { labels: None, tables: vec![&mut table[..]] };
    Writer::default().write(rows, model, Output::Distances, outputs, runtime)?;
    Ok(table)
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
