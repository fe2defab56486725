//! Spends as much on the samples as their clusters need: a glance, a search, and a second look.

use fastrand::Rng;

use super::candidates::Evaluator;
use super::feature_space::FeatureSpace;
use super::glance::Glance;
use super::search::{Search, Starts, Winner};
use super::second_look::{SecondLook, best_or_spherical};
use super::soften;
use crate::error::Result;
use crate::fit::Settings;
use crate::fit::pilot::{Data, Pilot};
use crate::fit::sampled::labels;
use crate::fit::scale::Scaled;
use crate::fit::starts::{Partition, Rival, can_survey};
use crate::fuzzy::Model;
use crate::runtime::Runtime;

/// The larger sample takes the place of a glance at the pilot up to this many times its rows.
const MAX_DIRECT_LOOK: usize = 5;

/// The model to iterate on all rows.
pub struct Found<'a> {
    pub feature_space: FeatureSpace<'a>,
    pub model: Model,
    /// The mean top membership to aim at.
    pub confidence: f64,
    /// Whether its clusters lie so far apart that one step settles it.
    pub is_clear: bool,
}

/// `data` is in the search's first scaling. `None` if no start keeps all clusters.
pub fn find<'a>(
    data: Data,
    search: &Search<'a, '_>,
    max_iter: usize,
    rng: &mut Rng,
) -> Result<Option<Found<'a>>> {
    // The larger sample is looked at first if that costs little more, or if k-means stands alone.
    let (count, is_surveyed) =
        (SecondLook::rows(data, search), can_survey(search.drawn, search.clusters));
    let mut starts = Starts::Proposed;
    if count.is_none_or(|count| is_surveyed && count > MAX_DIRECT_LOOK * search.drawn) {
        let glance = search.glance(rng)?;
        if glance.is_clear {
            let found = search.run(Starts::Glanced(glance), rng)?;
            return Ok(found
                .map(|Winner { feature_space, best, .. }| sure(feature_space, best.model, true)));
        } else if count.is_none() && !is_surveyed {
            return settle(search, glance, rng);
        }
        starts = Starts::Glanced(glance);
    }
    let look = match count
        .map(|count| SecondLook::take(data, search, count, &mut rng.clone().fork()))
        .transpose()?
    {
        Some(SecondLook { ref sample, effective_rows, glance })
            if glance.is_clear || !is_surveyed =>
        {
            let drawn = sample.weights.len();
            return settle(&Search { sample, drawn, effective_rows, ..*search }, glance, rng);
        }
        look => look,
    };
    let k_means = match (&look, &starts) {
        (Some(SecondLook { glance, .. }), _) | (_, Starts::Glanced(glance)) => {
            glance.labels.clone()
        }
        _ => unreachable!("a glance at one of the samples"),
    };
    let Some(mut winner) = search.run(starts, rng)? else { return Ok(None) };
    let (on_pilot, rivals) = (winner.feature_space.clone(), std::mem::take(&mut winner.rivals));
    let (feature_space, best) = match look {
        Some(look) => look.reconsider(search, winner)?,
        None => (winner.feature_space, winner.best),
    };
    let evaluator = Evaluator::new(&feature_space, search.runtime)?;
    let model = match search.covariance {
        None if evaluator.shows_nothing(&best)? => evaluator.k_means(best.model, rng)?,
        None => evaluator.tied_if_enough(evaluator.polish(best, max_iter)?, &k_means, max_iter)?,
        Some(_) => evaluator.polish(best, max_iter)?.model,
    };
    drop(evaluator);
    let confidence = confidence(&on_pilot, &model, &rivals, search)?;
    Ok(Some(Found { feature_space, model, confidence, is_clear: false }))
}

/// From the caller's partitions alone.
pub fn refine_given<'a>(
    search: &Search<'a, '_>,
    given: Vec<Partition>,
    max_iter: usize,
    rng: &mut Rng,
) -> Result<Option<Found<'a>>> {
    let Some(Winner { feature_space, best, rivals }) = search.run(Starts::Given(given), rng)?
    else {
        return Ok(None);
    };
    let model = Evaluator::new(&feature_space, search.runtime)?.polish(best, max_iter)?.model;
    let confidence = confidence(&feature_space, &model, &rivals, search)?;
    Ok(Some(Found { feature_space, model, confidence, is_clear: false }))
}

/// Chooses the covariances of k-means's clusters, on a sample with enough rows for BIC to decide.
fn settle<'a>(search: &Search<'a, '_>, glance: Glance, rng: &mut Rng) -> Result<Option<Found<'a>>> {
    let (labels, is_clear) = (glance.labels.clone(), glance.is_clear);
    let Some(Winner { feature_space, best, .. }) = search.run(Starts::Glanced(glance), rng)? else {
        return Ok(None);
    };
    let evaluator = Evaluator::new(&feature_space, search.runtime)?;
    let best = best_or_spherical(&evaluator, vec![best], &labels, search)?;
    drop(evaluator);
    Ok(best.map(|best| sure(feature_space, best.model, is_clear)))
}

/// A start without rivals keeps its crisp steps.
fn sure(feature_space: FeatureSpace, model: Model, is_clear: bool) -> Found {
    Found { confidence: feature_space.method.recipe.max_confidence, feature_space, model, is_clear }
}

fn confidence(
    on_pilot: &FeatureSpace,
    model: &Model,
    rivals: &[Rival],
    search: &Search,
) -> Result<f64> {
    let labels = labels(&on_pilot.rows(search.runtime)?, model, search.runtime)?;
    Ok(soften::confidence(&labels, rivals, &search.sample.weights, model, &on_pilot.method))
}

/// The clusters that the default finds in a pilot, as a start for other methods.
pub fn partition(
    pilot: &Pilot,
    scaled: &Scaled,
    settings: &Settings,
    rng: &mut Rng,
    runtime: &Runtime,
) -> Result<Option<Partition>> {
    if pilot.distinct <= settings.clusters {
        return Ok(None);
    }
    let search = Search::of_pilot(pilot, std::slice::from_ref(scaled), settings, runtime);
    let Some(winner) = search.glance_and_run(rng)? else { return Ok(None) };
    Evaluator::new(&winner.feature_space, runtime)?.labels(&winner.best.model).map(Some)
}
