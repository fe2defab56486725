//! Proposes partitions of a sample. Each way of looking at the rows fails on some kind of data.

use std::borrow::Cow;

use fastrand::Rng;
use ndarray::{Array1, Array2};

use super::crisp::Form;
use super::graph::Graph;
use super::ward;
use crate::data::{Sample, Space};
use crate::error::Result;
use crate::fit::pilot::{distances, labels, plain_rows};
use crate::fit::seeding;
use crate::fuzzy::Model;
use crate::methods::PeakFinder;
use crate::runtime::Runtime;

const DRAWS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Look {
    Scaled,
    /// Every column with the same variance: min-max mutes those with long tails.
    Standardized,
    /// Without flags and codes, whose gaps draw every other search.
    Measured,
    /// By the links between neighbours.
    Linked,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Search {
    Peaks,
    Ward,
    KMeans,
}

pub const CANDIDATES: [(Search, Look); 7] = [
    (Search::Peaks, Look::Scaled),
    (Search::Ward, Look::Scaled),
    (Search::Ward, Look::Standardized),
    (Search::Ward, Look::Measured),
    (Search::KMeans, Look::Scaled),
    (Search::KMeans, Look::Standardized),
    (Search::KMeans, Look::Linked),
];

/// Few enough rows to hold the distances of all their pairs.
pub struct Survey<'a> {
    pub sample: Sample,
    pub graph: Graph,
    squares: Vec<f32>,
    clusters: usize,
    /// Whether the partitions will be refined with feature weights.
    shaped: bool,
    space: &'a Space,
    runtime: &'a Runtime<'a>,
}

impl<'a> Survey<'a> {
    pub fn new(
        sample: Sample,
        clusters: usize,
        shaped: bool,
        space: &'a Space,
        runtime: &'a Runtime,
    ) -> Result<Self> {
        let squares = pair_squares(&sample, runtime)?;
        let graph = Graph::new(&squares, sample.weights.len(), clusters);
        Ok(Self { sample, graph, squares, clusters, shaped, space, runtime })
    }

    /// Labels numbered by first appearance, so that equal partitions compare equal.
    pub fn propose(&self, search: Search, look: Look, rng: &mut Rng) -> Result<Option<Vec<i64>>> {
        let Self { clusters, runtime, .. } = *self;
        let Some(seen) = self.seen(look, rng)? else { return Ok(None) };
        let labels = match search {
            Search::Peaks => {
                let peaks = seeding::peaks(&seen.rows, PeakFinder::Cdci, clusters, runtime)?;
                k_means(&seen, vec![peaks], runtime)?
            }
            Search::Ward => {
                let squares = match look {
                    Look::Scaled => self.squares.clone(),
                    _ => pair_squares(&seen, runtime)?,
                };
                Some(ward::labels(squares, &seen.weights, clusters, runtime)?)
            }
            Search::KMeans => {
                let draws = seeding::plus_plus(&seen, clusters, DRAWS, rng, runtime)?;
                match k_means(&seen, draws, runtime)? {
                    Some(labels) if self.shaped && look != Look::Linked => {
                        Some(self.pooled(labels)?)
                    }
                    labels => labels,
                }
            }
        };
        Ok(labels.and_then(|labels| renumbered(labels, clusters)))
    }

    fn seen(&self, look: Look, rng: &mut Rng) -> Result<Option<Cow<'_, Sample>>> {
        let (Self { sample, .. }, Space { variances, steps, .. }) = (self, self.space);
        let rows: Array2<f64> = match look {
            Look::Scaled => return Ok(Some(Cow::Borrowed(sample))),
            Look::Standardized => {
                let spreads: Array1<f64> = variances + steps.pow2() / 4.0 + 1e-14;
                &sample.rows * spreads.sqrt().recip()
            }
            Look::Measured => {
                let measured = steps.mapv(|step| f64::from(step == 0.0));
                if measured.iter().all(|&kind| kind == measured[0]) {
                    return Ok(None);
                }
                &sample.rows * measured
            }
            Look::Linked => self.graph.embedding(self.clusters, rng, self.runtime)?,
        };
        Ok(Some(Cow::Owned(Sample { rows, indices: Vec::new(), weights: sample.weights.clone() })))
    }

    /// Goes on with feature weights that all clusters share, which mutes columns of noise.
    fn pooled(&self, first: Vec<i64>) -> Result<Vec<i64>> {
        let (form, rows) = (Form::Shaped(self.space, 0.0), plain_rows(&self.sample)?);
        let start =
            form.of_labels(self.sample.rows.view(), &self.sample.weights, &first, self.clusters);
        let fitted = form.refine(&rows, start.model, self.runtime)?;
        fitted.map_or(Ok(first), |fitted| labels(&rows, &fitted.model, self.runtime))
    }
}

fn pair_squares(sample: &Sample, runtime: &Runtime) -> Result<Vec<f32>> {
    distances(&plain_rows(sample)?, &Model::crisp(sample.rows.clone()), runtime)
}

/// The labels from whichever start ends with the least scatter.
fn k_means(
    sample: &Sample,
    starts: Vec<Array2<f64>>,
    runtime: &Runtime,
) -> Result<Option<Vec<i64>>> {
    let (rows, mut ends) = (plain_rows(sample)?, Vec::new());
    for start in starts {
        ends.extend(Form::Round.refine(&rows, Model::crisp(start), runtime)?);
    }
    let best = ends.into_iter().min_by(|a, b| a.misfit.total_cmp(&b.misfit));
    best.map(|best| labels(&rows, &best.model, runtime)).transpose()
}

/// Nothing, if a cluster is empty.
fn renumbered(mut labels: Vec<i64>, clusters: usize) -> Option<Vec<i64>> {
    let (mut numbers, mut used) = (vec![None; clusters], 0);
    for label in &mut labels {
        *label = *numbers[*label as usize].get_or_insert_with(|| {
            used += 1;
            used - 1
        });
    }
    (used == clusters as i64).then_some(labels)
}
