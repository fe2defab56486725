//! Turns the winner of the search into the model to iterate: by soft EM steps, or by k-means.

use super::candidates::{Candidate, Evaluator};
use super::feature_space::FeatureSpace;
use super::soften::agreement;
use crate::error::Result;
use crate::fit::starts::KMeans;
use crate::fuzzy::{Model, Viewpoints};
use crate::methods::adaptive::{Adaptive, Covariance, Recipe};
use fastrand::Rng;
use ndarray::Array2;

const MAX_SOFT_STEPS: usize = 100;
/// Two partitions that agree on this share of the rows lead to the same end.
const SAME_CLUSTERS: f64 = 0.95;
/// Likelier clusters may be less distinct by this much of the score, as soft steps leave them.
const MAX_BLUR: f64 = 0.25;

impl Evaluator<'_> {
    /// Whether the candidate is surely no better than one cluster. Its shapes and sizes are then
    /// chance, and would only shrink some clusters to a few stray rows.
    pub fn shows_nothing(&self, candidate: &Candidate) -> Result<bool> {
        let FeatureSpace { sample, space, method: Adaptive { recipe, .. }, viewpoints, .. } =
            self.feature_space;
        if candidate.model.clusters() == 1
            || !matches!(viewpoints, Viewpoints::None)
            || self.feature_space.codes.is_some()
        {
            return Ok(false);
        }
        let whole =
            self.model_of(&vec![0; sample.weights.len()], 1, Covariance::of(&candidate.model));
        let Some(whole) = self.refine(whole, 3)? else { return Ok(false) };
        let chance = (self.parameters(&candidate.model) - self.parameters(&whole.model)) as f64
            / space.count();
        let gain =
            self.likelihood_without_floors(candidate) - self.likelihood_without_floors(&whole);
        Ok(chance < recipe.max_chance
            && gain < chance + recipe.min_gain
            && !candidate.has_far_group)
    }

    /// The best of k-means from the `rival`'s centres and from a few draws.
    pub fn k_means(&self, rival: Model, rng: &mut Rng) -> Result<Model> {
        let sample = self.feature_space.sample.clone().filled();
        let k_means = KMeans::new(&sample, self.runtime)?;
        let (drawn, given) =
            (k_means.best_of_draws(rival.clusters(), rng)?, k_means.from(rival.centers)?);
        Ok(Model::crisp(if drawn.cost < given.cost || given.has_empty() {
            drawn.centers
        } else {
            given.centers
        }))
    }

    /// EM from a crisp fit, which removes its bias where clusters overlap. The crisp fit stands if
    /// soft steps lead to other clusters, as they do where a binary or ordinal column alone parts
    /// them.
    pub fn polish(&self, crisp: Candidate, max_iter: usize) -> Result<Candidate> {
        let mut soft = crisp.model.clone();
        let Some(mixture) = soft.assignment.mixture_mut() else { return Ok(crisp) };
        mixture.is_crisp = false;
        let Some(soft) = self.refine(soft, max_iter.min(MAX_SOFT_STEPS))? else { return Ok(crisp) };
        let kept = agreement(
            &self.labels(&crisp.model)?,
            &self.labels(&soft.model)?,
            &self.feature_space.sample.weights,
            crisp.model.clusters(),
        );
        let Recipe { min_kept, min_gain, .. } = self.feature_space.method.recipe;
        let gain = self.likelihood_without_floors(&soft) - self.likelihood_without_floors(&crisp);
        Ok(if kept >= min_kept && gain >= -min_gain { soft } else { crisp })
    }

    /// Gives all clusters one shape and size, unless their own are likelier than chance would make
    /// them. Where clusters overlap, free sizes and spreads trade off against each other, which
    /// costs EM many steps and moves the boundaries.
    ///
    /// Crisp steps cannot tell a pair of overlapping clusters from a cut through one. So tied
    /// clusters also start from `k_means`'s labels, and the likelier end counts.
    pub fn tied_if_enough(
        &self,
        free: Candidate,
        k_means: &[i64],
        max_iter: usize,
    ) -> Result<Model> {
        let FeatureSpace { space, method, codes, sample, .. } = self.feature_space;
        let (clusters, width) = free.model.centers.dim();
        if codes.is_some() || free.model.assignment.mixture().is_none() {
            return Ok(free.model);
        }
        let tie = |mut model: Model, is_crisp: bool| {
            let mixture = model.assignment.mixture_mut().expect("a mixture");
            (mixture.is_tied, mixture.is_crisp) = (true, is_crisp);
            self.refine(model, max_iter.min(MAX_SOFT_STEPS))
        };
        let is_crisp = free.model.assignment.mixture().is_some_and(|mixture| mixture.is_crisp);
        let own = (self.parameters(&free.model) / clusters - width) * (clusters - 1);
        let Recipe { min_gain, min_untied_gain, min_kept, .. } = method.recipe;
        // Chance gains half a nat for each parameter. The rest allows for its spread.
        let expected = own as f64 / (2.0 * space.count());
        let chance = expected + expected.min(min_gain / 2.0);
        let is_enough =
            |tied: &Candidate| free.log_likelihood - tied.log_likelihood < chance + min_untied_gain;
        let mut best = tie(free.model.clone(), is_crisp)?.filter(is_enough);
        let kept = |model: &Model| -> Result<f64> {
            Ok(agreement(&self.labels(model)?, k_means, &sample.weights, clusters))
        };
        if k_means.len() == sample.weights.len() && kept(&free.model)? < SAME_CLUSTERS {
            let start = self.model_of(k_means, clusters, Covariance::of(&free.model));
            if let Some(other) = tie(start, false)?.filter(is_enough)
                && best.as_ref().is_none_or(|tied| tied.log_likelihood < other.log_likelihood)
                && other.score(&method.recipe) > free.score(&method.recipe) - MAX_BLUR
                && kept(&other.model)? >= min_kept
            {
                best = Some(other);
            }
        }
        Ok(best.unwrap_or(free).model)
    }

    /// About the log-likelihood of the values as they are, without the spread that the floors add.
    fn likelihood_without_floors(
        &self,
        Candidate { model, log_likelihood, shares, .. }: &Candidate,
    ) -> f64 {
        let floor_term = |weights: &Array2<f64>| {
            shares.dot(&weights.dot(&self.feature_space.method.floors)) / 2.0
        };
        log_likelihood + model.geometry.weights().map_or(0.0, floor_term)
    }
}
