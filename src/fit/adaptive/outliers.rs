//! Decides whether outlying cells are typos, or a group that should have a cluster.

use fastrand::Rng;

use super::candidates::{Candidate, Evaluator};
use super::search::{Search, Winner};
use crate::data::{Column, Sample};
use crate::error::Result;
use crate::fit::Settings;
use crate::fit::distinct::Distinct;
use crate::fit::pilot::{self, Data};
use crate::fit::sampled::rescaled;
use crate::fit::scale::{Scaled, ScalingBuilder};
use crate::fuzzy::Source;
use crate::runtime::Runtime;

/// Rows that show whether the others need every cluster: this many, or a pilot's share.
const ROWS: usize = 600;
/// The most uncertain clusters, each of which is dropped in turn.
const MAX_DROPS: usize = 4;
const DROP_STEPS: usize = 20;
/// A cluster for the group is worth this many nats for each of its rows. It is little, so that it
/// only tips the balance where two clusters are about as good as one.
const GROUP_GAIN: f64 = 1.0;

/// Takes the fences off the columns whose outliers are a group for which a cluster is free. Far
/// rows would drag a printed method's centres, so for those they are clipped unless one is free.
pub fn judge(
    source: &mut dyn Source,
    builder: &ScalingBuilder,
    scalings: &mut [Scaled],
    settings: &Settings,
    runtime: &Runtime,
) -> Result<()> {
    let crossed: Vec<usize> = builder
        .crossed(&scalings[0].scaling)
        .enumerate()
        .filter(|(_, crossed)| *crossed)
        .map(|(k, _)| k)
        .collect();
    if crossed.is_empty() {
        return Ok(());
    }
    let lifted = groups(source, scalings, &crossed, settings, runtime)?;
    for scaled in scalings {
        for &k in &crossed {
            let column = &mut scaled.scaling.columns[k];
            if lifted.contains(&k) {
                column.fences = Column::UNCHANGED.fences;
            } else if !settings.adapts() {
                [column.low, column.high] = column.fences;
            }
        }
    }
    Ok(())
}

/// Those of the `crossed` columns whose outliers are to be kept.
fn groups(
    source: &mut dyn Source,
    scalings: &[Scaled],
    crossed: &[usize],
    settings: &Settings,
    runtime: &Runtime,
) -> Result<Vec<usize>> {
    let (Scaled { scaling, space, .. }, clusters, recipe) =
        (&scalings[0], settings.clusters, settings.recipe);
    let (open, rng) = (scaling.unfenced(), &mut Rng::with_seed(settings.seed));
    source.rescale(open.clone());
    let data = Data { source, scaling: &open, space, runtime };
    let pilot = data.pilot(clusters, rng)?;
    let raw = pilot.filled.with_rows(open.unscaled(pilot.with_missing().rows.clone()));
    let fenced = rescaled(&raw, scaling, runtime)?;
    if Distinct::of(&fenced.clone().filled().rows, runtime)?.firsts.len() < clusters
        || pilot.distinct == clusters
    {
        return Ok(crossed.to_vec());
    }

    let (count, is_whole) = (raw.weights.len(), space.present <= data.pilot_rows(clusters));
    let (mut kept, mut is_ordinary) = (Vec::new(), vec![true; count]);
    for &k in crossed {
        let outlying: Vec<_> =
            (0..count).filter(|&j| scaling.columns[k].is_outlying(raw.rows[[j, k]])).collect();
        let feature = space.columns.binary_search(&k).expect("a fenced column is live");
        let far: Vec<_> =
            outlying.iter().copied().filter(|&j| !fenced.rows[[j, feature]].is_nan()).collect();
        let size: f64 =
            outlying.iter().map(|&j| if is_whole { raw.weights[j].max(1.0) } else { 1.0 }).sum();
        let is_group = size >= recipe.min_group && far.len() < outlying.len();
        if is_group || (!settings.adapts() && !far.is_empty()) {
            kept.push(k);
        }
        for j in if is_group { outlying } else { far } {
            is_ordinary[j] = false;
        }
    }
    let ordinary: Vec<_> = (0..pilot.drawn).filter(|&j| is_ordinary[j]).collect();
    if kept.is_empty() || clusters == 1 || 2 * ordinary.len() < pilot.drawn {
        return Ok(Vec::new());
    }
    let sample: &Sample =
        &fenced.select(&ordinary).thinned(ROWS.max(pilot::ROWS_PER_CLUSTER * clusters), rng);
    let drawn = sample.weights.len();
    let effective_rows = pilot.effective_rows * drawn as f64 / pilot.drawn as f64;
    let search = Search {
        sample,
        drawn,
        effective_rows,
        ..Search::of_pilot(&pilot, scalings, settings, runtime)
    };
    let has_spare = match search.glance_and_run(rng)? {
        Some(found) => {
            has_spare_cluster(&found, 1.0 - ordinary.len() as f64 / pilot.drawn as f64, runtime)?
        }
        None => true,
    };
    Ok(if has_spare { kept } else { Vec::new() })
}

/// Whether the rows are described as well without one of the clusters, by AIC.
fn has_spare_cluster(
    Winner { feature_space, best, .. }: &Winner,
    group_share: f64,
    runtime: &Runtime,
) -> Result<bool> {
    let (evaluator, clusters) = (Evaluator::new(feature_space, runtime)?, best.model.clusters());
    let merit = |Candidate { model, log_likelihood, uncertainties, shares, .. }: &Candidate| {
        let optimism = evaluator.parameters(model) as f64 / feature_space.space.count();
        log_likelihood - uncertainties.dot(shares) - optimism
    };
    let mut order: Vec<usize> = (0..clusters).collect();
    order.sort_by(|&a, &b| best.uncertainties[b].total_cmp(&best.uncertainties[a]));
    for dropped in order.into_iter().take(MAX_DROPS) {
        let mut fewer = best.model.clone();
        fewer.renumber(&(0..clusters).filter(|&i| i != dropped).collect::<Vec<_>>());
        if evaluator
            .refine(fewer, DROP_STEPS)?
            .is_some_and(|fewer| merit(&fewer) + GROUP_GAIN * group_share >= merit(best))
        {
            return Ok(true);
        }
    }
    Ok(false)
}
