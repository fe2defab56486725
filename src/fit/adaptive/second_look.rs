//! Runs k-means on a larger sample, in which many or faint clusters show, and tries the winner
//! against it.

use fastrand::Rng;

use super::candidates::{Candidate, Evaluator};
use super::feature_space::FeatureSpace;
use super::glance::Glance;
use super::search::{Search, Winner};
use crate::data::Sample;
use crate::error::Result;
use crate::fit::pilot::{self, Data};
use crate::fit::starts::Partition;
use crate::methods::adaptive::Covariance;

/// The sample has this many rows for each coordinate of a centre, as far as its cells allow, but
/// at least so many for each cluster.
const ROWS_PER_COORDINATE: usize = 100;
const MAX_CELLS: usize = 1 << 22;
const ROWS_PER_CLUSTER: usize = 50;
const MAX_STEPS: usize = 30;

/// The larger sample, in the search's first scaling.
pub struct SecondLook {
    pub sample: Sample,
    pub effective_rows: f64,
    pub glance: Glance,
}

impl SecondLook {
    /// `None` if it would not have twice the `search`'s rows.
    pub fn rows(data: Data, search: &Search) -> Option<usize> {
        let (clusters, width) = (search.clusters, data.space.width().max(1));
        let count = (ROWS_PER_COORDINATE * clusters * width)
            .min(MAX_CELLS / width)
            .max(ROWS_PER_CLUSTER * clusters)
            .min(data.space.present);
        (clusters > 1 && count >= 2 * search.drawn).then_some(count)
    }

    pub fn take(data: Data, search: &Search, count: usize, rng: &mut Rng) -> Result<Self> {
        let mut sample = data.sample(count, rng)?;
        if count < data.space.present {
            let far: Vec<_> = (search.drawn..search.sample.weights.len()).collect();
            sample.append(&search.sample.select(&far));
        }
        let glance =
            Glance::at(&sample, &search.scalings[0], search.clusters, rng, search.runtime)?;
        let effective_rows = pilot::effective_rows((data.space.present, data.space.weight), count);
        Ok(Self { sample, effective_rows, glance })
    }

    /// The best feature space and model.
    pub fn reconsider<'a>(
        self,
        search: &Search,
        found: Winner<'a>,
    ) -> Result<(FeatureSpace<'a>, Candidate)> {
        let (Search { scalings, recipe, runtime, .. }, Winner { feature_space: first, best, .. }) =
            (*search, found);
        let columns = match std::ptr::eq(first.scaled, &scalings[0]) {
            true => self.sample,
            false => scalings[0].carried(&self.sample, first.scaled, runtime)?,
        };
        let feature_space = FeatureSpace {
            viewpoints: first.viewpoints.clone(),
            tilted: first.tilted,
            ..FeatureSpace::new(
                first.scaled,
                columns,
                self.effective_rows,
                first.features.clone(),
                recipe,
            )
        };
        let (evaluator, labels) = (Evaluator::new(&feature_space, runtime)?, &self.glance.labels);
        let mut ends = Vec::new();
        let own = evaluator.model_of(labels, search.clusters, Covariance::of(&best.model));
        for model in [best.model.clone(), own] {
            ends.extend(evaluator.refine(model, MAX_STEPS)?);
        }
        let end = best_or_spherical(&evaluator, ends, labels, search)?;
        drop(evaluator);
        Ok(end.map_or((first, best), |end| (feature_space, end)))
    }
}

/// The best by BIC. On so many rows, diagonal covariances must also beat k-means's own `labels`.
pub fn best_or_spherical(
    evaluator: &Evaluator,
    mut ends: Vec<Candidate>,
    labels: &Partition,
    search: &Search,
) -> Result<Option<Candidate>> {
    let is_diagonal = ends.iter().any(|end| Covariance::of(&end.model) == Covariance::Diagonal);
    if search.covariance.is_none() && is_diagonal && evaluator.feature_space.codes.is_none() {
        let model = evaluator.model_of(labels, search.clusters, Covariance::Spherical);
        ends.extend(evaluator.refine(model, MAX_STEPS)?);
    }
    let merit = |candidate: &Candidate| candidate.score(&search.recipe) - candidate.price;
    Ok(ends.into_iter().rev().max_by(|a, b| merit(a).total_cmp(&merit(b))))
}
