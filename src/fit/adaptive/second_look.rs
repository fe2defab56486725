//! Tries the winner against k-means on a larger sample, in which many or faint clusters show.

use fastrand::Rng;

use super::candidates::{Candidate, Evaluator};
use super::feature_space::FeatureSpace;
use super::search::{Search, Winner};
use crate::data::Sample;
use crate::error::Result;
use crate::fit::pilot::{self, Data};
use crate::fit::seeding;
use crate::fit::starts::KMeans;
use crate::methods::adaptive::Covariance;

/// The sample has this many rows for each coordinate of a centre, as far as its cells allow, but
/// at least so many for each cluster.
const ROWS_PER_COORDINATE: usize = 100;
const MAX_CELLS: usize = 1 << 22;
const ROWS_PER_CLUSTER: usize = 50;
const MAX_STEPS: usize = 30;

/// `data` is in the scaled columns of the winner's feature space. Returns the best feature space
/// and model.
pub fn reconsider<'a>(
    data: Data,
    search: &Search,
    found: Winner<'a>,
    rng: &mut Rng,
) -> Result<(FeatureSpace<'a>, Candidate)> {
    let (Search { clusters, recipe, runtime, .. }, Winner { feature_space: first, best, .. }) =
        (*search, found);
    let width = data.space.width().max(1);
    let count = (ROWS_PER_COORDINATE * clusters * width)
        .min(MAX_CELLS / width)
        .max(ROWS_PER_CLUSTER * clusters);
    if clusters == 1 || count.min(data.space.present) < 2 * search.drawn {
        return Ok((first, best));
    }
    let mut columns: Sample = data.sample(count, rng)?;
    if count < data.space.present {
        let far =
            search.sample.select(&(search.drawn..search.sample.weights.len()).collect::<Vec<_>>());
        columns.append(&search.scalings[0].carried(&far, first.scaled, runtime)?);
    }
    let k_means_labels = {
        let core = first.scaled.within_cores(columns.clone());
        let k_means = KMeans::new(&core, runtime)?;
        let seeds = seeding::plus_plus(
            &core.thinned(pilot::rows(width, clusters), rng),
            clusters,
            rng,
            runtime,
        )?;
        k_means.labels(k_means.repaired(seeds, rng)?.centers)?
    };
    let effective_rows = pilot::effective_rows((data.space.present, data.space.weight), count);
    let feature_space = FeatureSpace {
        viewpoints: first.viewpoints.clone(),
        tilted: first.tilted,
        ..FeatureSpace::new(first.scaled, columns, effective_rows, first.features.clone(), recipe)
    };
    let evaluator = Evaluator::new(&feature_space, runtime)?;
    let covariance = Covariance::of(&best.model);
    let mut models =
        vec![best.model.clone(), evaluator.model_of(&k_means_labels, clusters, covariance)];
    if search.covariance.is_none()
        && covariance == Covariance::Diagonal
        && feature_space.codes.is_none()
    {
        models.push(evaluator.model_of(&k_means_labels, clusters, Covariance::Spherical));
    }
    let mut ends = Vec::new();
    for model in models {
        ends.extend(evaluator.refine(model, MAX_STEPS)?);
    }
    drop(evaluator);
    let merit = |candidate: &Candidate| candidate.score(&recipe) - candidate.price;
    Ok(match ends.into_iter().rev().max_by(|a, b| merit(a).total_cmp(&merit(b))) {
        Some(end) => (feature_space, end),
        None => (first, best),
    })
}
