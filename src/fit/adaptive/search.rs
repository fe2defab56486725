//! Refines every start on a sample, and chooses the kind of covariance and the best model.

use fastrand::Rng;
use ndarray::{Array1, Array2, Axis, s};

use super::candidates::{Candidate, Evaluator};
use super::feature_space::FeatureSpace;
use super::glance::Glance;
use super::proposals::Subsample;
use crate::data::{FeatureMap, Sample};
use crate::error::Result;
use crate::fit::residuals::{self, Residuals};
use crate::fit::scale::Scaled;
use crate::fit::starts::{Partition, Rival, subsample_indices};
use crate::fuzzy::Viewpoints;
use crate::linalg::principal_axes;
use crate::methods::adaptive::{Covariance, Recipe};
use crate::methods::refuse_too_wide;
use crate::runtime::Runtime;

const MAX_STEPS: usize = 50;
/// This many rows are surveyed for lying so many deviations out in some feature.
const MAX_REMOTE: usize = 30;
const REMOTE: f64 = 6.0;
/// Correlations that cancel between the clusters gain no more nats than this for each feature.
const MAX_TILT_GAIN: f64 = 0.5;
/// Components are found on at most about this many rows.
const MAX_PROJECTED_ROWS: usize = 4000;

#[derive(Clone, Copy)]
pub struct Search<'a, 's> {
    /// With long tails compressed; and then without, if that differs.
    pub scalings: &'a [Scaled],
    /// In the first scaling. The rows after the first `drawn` are the farthest.
    pub sample: &'s Sample,
    pub drawn: usize,
    pub effective_rows: f64,
    pub viewpoints: &'a Viewpoints,
    pub clusters: usize,
    pub covariance: Option<Covariance>,
    pub recipe: Recipe,
    pub runtime: &'a Runtime<'a>,
}

/// The winner, and how the other candidates of its kind label the sample.
pub struct Winner<'a> {
    pub feature_space: FeatureSpace<'a>,
    pub best: Candidate,
    pub rivals: Vec<Rival>,
}

/// A candidate, and the place of its feature space.
type PlacedCandidate = (usize, Candidate);

pub enum Starts {
    /// The caller's.
    Given(Vec<Partition>),
    /// It takes the place of the proposals if it is clear, or if there are none.
    Glanced(Glance),
    Proposed,
}

impl Starts {
    pub fn is_clear(&self) -> bool {
        matches!(self, Self::Glanced(Glance { is_clear: true, .. }))
    }
}

impl<'a> Search<'a, '_> {
    /// It leaves `rng` as it is, so that a glance which shows nothing changes nothing.
    pub fn glance(&self, rng: &Rng) -> Result<Glance> {
        Glance::at(self.sample, &self.scalings[0], self.clusters, &mut rng.clone(), self.runtime)
    }

    /// `None` if no start keeps all clusters.
    pub fn run(&self, starts: Starts, rng: &mut Rng) -> Result<Option<Winner<'a>>> {
        let Self { runtime, recipe, .. } = *self;
        let may_tilt = match (&starts, self.covariance) {
            (Starts::Glanced(Glance { labels, centers, is_clear: true }), None) => {
                self.is_redundant(&self.scalings[0], self.sample, labels, centers)
            }
            (_, covariance) => !starts.is_clear() || covariance == Some(Covariance::Full),
        };
        let mut spaces = self.spaces(may_tilt)?;
        let starts = match starts {
            Starts::Given(given) => {
                spaces.iter_mut().for_each(|feature_space| feature_space.is_quick = false);
                given
            }
            Starts::Glanced(Glance { labels, is_clear: true, .. }) => vec![labels],
            Starts::Glanced(Glance { labels, .. }) => Some(self.proposals(&spaces, rng)?)
                .filter(|own| !own.is_empty())
                .unwrap_or(vec![labels]),
            Starts::Proposed => self.proposals(&spaces, rng)?,
        };
        let evaluators = spaces
            .iter()
            .map(|feature_space| Evaluator::new(feature_space, runtime))
            .collect::<Result<Vec<_>>>()?;
        let race = |covariance| self.race(&evaluators, &starts, covariance);
        let entrants = match self.covariance {
            Some(covariance) => race(covariance)?,
            None => {
                let mut entrants = race(Covariance::Diagonal)?;
                let is_projected =
                    spaces.iter().any(|feature_space| feature_space.features.axes().is_some());
                let is_redundant = match likeliest(&entrants) {
                    Some((index, Candidate { model, .. })) => {
                        let (FeatureSpace { scaled, sample, .. }, evaluator) =
                            (&spaces[*index], &evaluators[*index]);
                        self.is_redundant(scaled, sample, &evaluator.labels(model)?, &model.centers)
                    }
                    None => true,
                };
                // BIC's price of the correlations, for each row and feature.
                let (width, rows) = (spaces[0].space.width() as f64, self.effective_rows);
                let price = self.clusters as f64 * (width - 1.0) * rows.ln() / (4.0 * rows);
                if width > 1.0 && (is_redundant || (!is_projected && price < MAX_TILT_GAIN)) {
                    let full = race(Covariance::Full)?;
                    if !full.is_empty() && (is_redundant || bic(&full) > bic(&entrants)) {
                        entrants = full;
                    }
                }
                if entrants.is_empty() && spaces[0].codes.is_none() {
                    race(Covariance::Spherical)?
                } else {
                    entrants
                }
            }
        };
        let rival = |(index, candidate): &PlacedCandidate| {
            Ok(Rival {
                score: candidate.score(&recipe),
                labels: evaluators[*index].labels(&candidate.model)?,
            })
        };
        let rivals = runtime.map(entrants.iter(), rival)?;
        drop(evaluators);
        let best = entrants
            .into_iter()
            .rev()
            .max_by(|a, b| a.1.score(&recipe).total_cmp(&b.1.score(&recipe)));
        Ok(best.map(|(index, best)| Winner {
            feature_space: spaces.swap_remove(index),
            best,
            rivals,
        }))
    }

    /// How many features a full covariance may have.
    fn components(&self) -> usize {
        let Self { clusters, effective_rows, recipe, .. } = *self;
        recipe
            .max_components
            .min((effective_rows / recipe.rows_per_component) as usize)
            .max(clusters + 2)
    }

    /// The columns in each scaling; or if they are too many to tilt, in the first and, if it
    /// `may_tilt`, its components.
    fn spaces(&self, may_tilt: bool) -> Result<Vec<FeatureSpace<'a>>> {
        let Self {
            scalings: [first, others @ ..], sample, effective_rows, recipe, runtime, ..
        } = *self
        else {
            unreachable!("a scaling")
        };
        let feature_space = |scaled, columns, features| {
            FeatureSpace::new(scaled, columns, effective_rows, features, recipe)
        };
        let mut spaces = vec![feature_space(first, sample.clone(), FeatureMap::Columns)];
        let width = spaces[0].space.width();
        let of_numbers = |rows: Array2<f64>| Ok(rows.slice(s![.., ..width]).to_owned());
        spaces[0].viewpoints = self.viewpoints.mapped(of_numbers)?;
        let is_pinned = !matches!(self.viewpoints, Viewpoints::None);
        if width <= self.components().min(recipe.max_components) {
            for other in others {
                let moved = |rows: Array2<f64>| {
                    let points =
                        Sample { weights: vec![1.0; rows.nrows()], rows, indices: Vec::new() };
                    of_numbers(first.carried(&points, other, runtime)?.rows)
                };
                let columns = first.carried(sample, other, runtime)?;
                spaces.push(FeatureSpace {
                    viewpoints: self.viewpoints.mapped(moved)?,
                    ..feature_space(other, columns, FeatureMap::Columns)
                });
            }
        } else if is_pinned && self.covariance == Some(Covariance::Full) {
            refuse_too_wide(width)?;
            spaces[0].tilted = width;
        } else {
            spaces[0].tilted = 0;
            if !may_tilt {
                return Ok(spaces);
            }
            let mut rows = first.within_fences(Sample {
                weights: sample.weights.clone(),
                ..spaces[0].sample.clone()
            });
            rows.rows *= &Array1::from(rows.weights.clone()).sqrt().insert_axis(Axis(1));
            let axes = principal_axes(
                rows.rows.slice(s![..; sample.weights.len().div_ceil(MAX_PROJECTED_ROWS), ..]),
                self.components(),
                runtime,
            )?;
            if !axes.is_empty() {
                let mut projected =
                    feature_space(first, sample.clone(), FeatureMap::Components(axes));
                // A pinned coordinate has no place among components; they then serve the starts
                // alone.
                projected.tilted *= usize::from(!is_pinned);
                spaces.push(projected);
            }
        }
        Ok(spaces)
    }

    /// Partitions of the whole sample, in which the rows that were not surveyed have no label.
    /// There are none if the clusters are too many for a survey.
    fn proposals(&self, spaces: &[FeatureSpace], rng: &mut Rng) -> Result<Vec<Partition>> {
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
        let spread = |labels: Partition| {
            let mut all = vec![-1; count];
            positions.iter().zip(labels).for_each(|(&index, label)| all[index] = label);
            all
        };
        Ok(Subsample { scaled, columns, components, raw, indicators }
            .partitions(clusters, rng, runtime)?
            .into_iter()
            .map(spread)
            .collect())
    }

    fn suits(&self, feature_space: &FeatureSpace, covariance: Covariance) -> bool {
        if covariance == Covariance::Full {
            feature_space.tilted > 0
        } else {
            feature_space.features.axes().is_none()
        }
    }

    fn race(
        &self,
        evaluators: &[Evaluator],
        starts: &[Partition],
        covariance: Covariance,
    ) -> Result<Vec<PlacedCandidate>> {
        let positions = (0..evaluators.len())
            .filter(|&index| self.suits(evaluators[index].feature_space, covariance));
        // Crisp steps are quick, but keep a given start in whatever cut it began with.
        let steps: &[bool] =
            if !evaluators[0].feature_space.is_quick && covariance != Covariance::Spherical {
                &[true, false]
            } else {
                &[true]
            };
        let starts =
            || starts.iter().flat_map(|start| steps.iter().map(move |&is_crisp| (start, is_crisp)));
        let tasks: Vec<_> =
            positions.flat_map(|index| starts().map(move |start| (index, start))).collect();
        let refine = |(index, (start, is_crisp)): (usize, (&Partition, bool))| {
            let mut model = evaluators[index].model_of(start, self.clusters, covariance);
            model
                .assignment
                .mixture_mut()
                .into_iter()
                .for_each(|mixture| mixture.is_crisp = is_crisp);
            Ok(evaluators[index].refine(model, MAX_STEPS)?.map(|candidate| (index, candidate)))
        };
        Ok(self.runtime.map(tasks.into_iter(), refine)?.into_iter().flatten().collect())
    }

    /// Whether the features go together within the clusters.
    fn is_redundant(
        &self,
        scaled: &Scaled,
        sample: &Sample,
        labels: &[i64],
        centers: &Array2<f64>,
    ) -> bool {
        let few: Vec<_> =
            (0..labels.len()).step_by(labels.len().div_ceil(residuals::MAX_ROWS)).collect();
        let rows = sample.select(&few);
        let labels: Vec<_> = few.iter().map(|&j| labels[j]).collect();
        let free_share = 1.0 - self.clusters as f64 / sample.weights.len() as f64;
        let residuals = Residuals::new(&scaled.within_fences(rows), &labels, centers);
        residuals.redundancy(&scaled.numbers().floors(), free_share) > self.recipe.max_redundancy
    }
}

fn likeliest(entrants: &[PlacedCandidate]) -> Option<&PlacedCandidate> {
    entrants.iter().max_by(|a, b| a.1.log_likelihood.total_cmp(&b.1.log_likelihood))
}

fn bic(entrants: &[PlacedCandidate]) -> f64 {
    likeliest(entrants)
        .map_or(f64::NEG_INFINITY, |(_, candidate)| candidate.log_likelihood - candidate.price)
}

/// The rows in the input's units, centred, over the widest column's range.
fn raw_rows(scaled: &Scaled, columns: &Sample) -> Array2<f64> {
    let mut rows = scaled.scaling.unscaled(columns.clone().filled().rows) / 2.0;
    let middle = scaled.scaling.unscaled(Array2::zeros((1, columns.rows.ncols()))) / 2.0;
    rows -= &middle;
    let largest = rows.fold(f64::MIN_POSITIVE, |largest, x| x.abs().max(largest));
    rows / largest
}
