//! Refines every start on a sample, and chooses the kind of covariance and the best model.

use fastrand::Rng;
use ndarray::Array2;

use super::candidates::{Candidate, Evaluator};
use super::feature_space::FeatureSpace;
use super::glance::Glance;
use crate::data::Sample;
use crate::error::Result;
use crate::fit::Settings;
use crate::fit::pilot::Pilot;
use crate::fit::residuals::{self, Residuals};
use crate::fit::scale::Scaled;
use crate::fit::starts::{Partition, Rival};
use crate::fuzzy::Viewpoints;
use crate::methods::adaptive::{Covariance, Recipe};
use crate::runtime::Runtime;

const MAX_STEPS: usize = 50;
/// Correlations that cancel between the clusters gain no more nats than this for each feature.
const MAX_TILT_GAIN: f64 = 0.5;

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

/// A candidate, and the index of its feature space.
type PlacedCandidate = (usize, Candidate);

pub enum Starts {
    /// The caller's.
    Given(Vec<Partition>),
    /// The glance takes the place of the proposals if it is clear, or if there are none.
    Glanced(Glance),
    Proposed,
}

impl Starts {
    pub fn is_clear(&self) -> bool {
        matches!(self, Self::Glanced(Glance { is_clear: true, .. }))
    }
}

impl<'a, 's> Search<'a, 's> {
    /// Without viewpoints, and free to choose the covariance.
    pub fn of_pilot(
        pilot: &'s Pilot,
        scalings: &'a [Scaled],
        settings: &Settings,
        runtime: &'a Runtime<'a>,
    ) -> Self {
        Self {
            scalings,
            sample: pilot.with_missing(),
            drawn: pilot.drawn,
            effective_rows: pilot.effective_rows,
            viewpoints: &Viewpoints::None,
            clusters: settings.clusters,
            covariance: None,
            recipe: settings.recipe,
            runtime,
        }
    }

    /// [`Self::run`], with a glance at the same sample.
    pub fn glance_and_run(&self, rng: &mut Rng) -> Result<Option<Winner<'a>>> {
        self.run(Starts::Glanced(self.glance(rng)?), rng)
    }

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
        let entrants = match self.covariance {
            Some(covariance) => self.race(&evaluators, &starts, covariance)?,
            None => self.race_covariances(&evaluators, &starts)?,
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

    /// The candidates of the kind of covariance that the sample calls for.
    fn race_covariances(
        &self,
        evaluators: &[Evaluator],
        starts: &[Partition],
    ) -> Result<Vec<PlacedCandidate>> {
        let race = |covariance| self.race(evaluators, starts, covariance);
        let (mut entrants, columns) = (race(Covariance::Diagonal)?, evaluators[0].feature_space);
        let is_projected = evaluators.iter().any(|x| x.feature_space.features.axes().is_some());
        let is_redundant = match likeliest(&entrants) {
            Some((index, Candidate { model, .. })) => {
                let evaluator = &evaluators[*index];
                let FeatureSpace { scaled, sample, .. } = evaluator.feature_space;
                self.is_redundant(scaled, sample, &evaluator.labels(model)?, &model.centers)
            }
            None => true,
        };
        // BIC's price of the correlations, for each row and feature.
        let (width, rows) = (columns.space.width() as f64, self.effective_rows);
        let price = self.clusters as f64 * (width - 1.0) * rows.ln() / (4.0 * rows);
        if width > 1.0 && (is_redundant || (!is_projected && price < MAX_TILT_GAIN)) {
            let full = race(Covariance::Full)?;
            if !full.is_empty() && (is_redundant || bic(&full) > bic(&entrants)) {
                entrants = full;
            }
        }
        if entrants.is_empty() && columns.codes.is_none() {
            race(Covariance::Spherical)
        } else {
            Ok(entrants)
        }
    }

    /// Refines every start in every feature space that suits the `covariance`.
    fn race(
        &self,
        evaluators: &[Evaluator],
        starts: &[Partition],
        covariance: Covariance,
    ) -> Result<Vec<PlacedCandidate>> {
        let positions = (0..evaluators.len())
            .filter(|&index| evaluators[index].feature_space.suits(covariance));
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
