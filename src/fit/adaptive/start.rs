//! Finds the model with which the default starts on all rows, and the start of the other methods.

use super::candidates::Evaluator;
use super::proposals::FLOORS_IN_VARIANCE;
use super::search::{Rival, Search};
use super::{outliers, second_look, soften};
use crate::data::{Sample, Space};
use crate::error::Result;
use crate::fit::pilot::{Data, Pilot};
use crate::fit::sampled::{labels, packed_rows, plain_rows};
use crate::fit::scale::{Scaled, ScalingBuilder};
use crate::fit::seeding;
use crate::fit::settings::{Init, Settings};
use crate::fit::start::Starter;
use crate::fit::starts::Partition;
use crate::fuzzy::{Geometry, Model, Source, Viewpoints};
use crate::methods::adaptive::{Adaptive, Covariance, Recipe};
use crate::runtime::Runtime;
use fastrand::Rng;
use ndarray::{Array1, Array2};

/// A random `init` is drawn this many times.
const DRAWS: usize = 4;

/// A model that is ready for all rows.
pub struct AdaptiveStart {
    pub scaled: Scaled,
    /// Of the model's features.
    pub space: Space,
    pub model: Model,
    pub method: Adaptive,
    pub viewpoints: Viewpoints,
    /// The first this many clusters keep their numbers.
    pub numbered: usize,
    /// The mean top membership to aim at.
    pub confidence: f64,
}

/// Searches the pilot sample. Leaves the source in some scaling.
pub fn search(
    source: &mut dyn Source,
    builder: &ScalingBuilder,
    settings: &Settings,
    covariance: Option<Covariance>,
    runtime: &Runtime,
) -> Result<AdaptiveStart> {
    let (clusters, recipe) = (settings.clusters, settings.recipe);
    let choices =
        [true, false].into_iter().skip(usize::from(!builder.is_skewed() || clusters == 1));
    let mut scalings = choices
        .map(|compress| builder.scaled(compress, settings, runtime))
        .collect::<Result<Vec<_>>>()?;
    outliers::judge(source, builder, &mut scalings, settings, runtime)?;
    runtime.report("starting", 0, 0);
    let (first, scaling) = (&scalings[0], &builder.lightly(&scalings[0].scaling));
    source.rescale(scaling.clone());
    let mut starter =
        Starter::new(Data { source, scaling, space: &first.space, runtime }, settings);
    let draws = if matches!(settings.init, Init::PlusPlus | Init::Random) { DRAWS } else { 1 };
    let mut given = (0..draws)
        .filter_map(|_| starter.given_centers().transpose())
        .collect::<Result<Vec<_>>>()?;
    let viewpoints = &starter.viewpoints()?;
    let (pilot, mut rng) = starter.into_pilot()?;
    let (sample, rng) = (pilot.with_missing(), &mut rng);
    let partitions = given
        .iter()
        .map(|centers| nearest(&pilot.filled, first, centers, runtime))
        .collect::<Result<_>>()?;
    let mut numbered = if matches!(settings.init, Init::Given(_)) { clusters } else { 0 };
    if let Viewpoints::Known(known) = viewpoints {
        numbered = numbered.max(known.nrows());
    }

    // One cluster, or one for each point, has no shape to learn. Row scaling spreads rows of mere
    // noise over a sphere, and a cluster that was free to be wide would make them typical.
    let is_round = [1, pilot.distinct].contains(&clusters) || first.scaling.scales_rows();
    let covariance = covariance.or(is_round.then_some(Covariance::Spherical));
    let search = Search {
        scalings: &scalings,
        sample,
        drawn: pilot.drawn,
        effective_rows: pilot.effective_rows,
        viewpoints,
        clusters,
        covariance,
        recipe,
        runtime,
    };
    let found = if first.space.width() == 0 { None } else { search.run(partitions, rng)? };
    let Some(mut found) = found else {
        let centers = given
            .pop()
            .map_or_else(|| seeding::plus_plus(&pilot.filled, clusters, rng, runtime), Ok)?;
        let mut model = Model::crisp(centers);
        viewpoints.pin(&mut model.centers);
        let (method, confidence) =
            (Adaptive { recipe, floors: first.floors() }, recipe.max_confidence);
        return Ok(AdaptiveStart {
            scaled: first.clone(),
            space: first.space.clone(),
            model,
            method,
            viewpoints: viewpoints.clone(),
            numbered,
            confidence,
        });
    };
    let rivals: Vec<Rival> = std::mem::take(&mut found.rivals);
    let (on_pilot, scaled) = (found.feature_space.sample.clone(), found.feature_space.scaled);
    let (feature_space, best) = if !given.is_empty() {
        (found.feature_space, found.best)
    } else {
        let scaling = &builder.lightly(&scaled.scaling);
        source.rescale(scaling.clone());
        second_look::reconsider(
            Data { source, scaling, space: &scaled.space, runtime },
            &search,
            found,
            rng,
        )?
    };
    let evaluator = Evaluator::new(&feature_space, runtime)?;
    let is_round = covariance.is_none() && given.is_empty() && evaluator.shows_nothing(&best)?;
    let mut model = if is_round {
        evaluator.k_means(best.model, rng)?
    } else {
        evaluator.polish(best, settings.max_iter)?
    };
    drop(evaluator);
    if let Some(mixture) = model.assignment.mixture_mut() {
        mixture.min_log_density = f64::MIN;
    }
    let labels = labels(&packed_rows(&on_pilot, true, runtime)?, &model, runtime)?;
    Ok(AdaptiveStart {
        confidence: soften::confidence(&labels, &rivals, &sample.weights, &model, &recipe),
        scaled: Scaled { scaling: feature_space.scaling(), ..scaled.clone() },
        space: Space {
            weight: scaled.space.weight,
            present: scaled.space.present,
            magnitude: scaled.space.magnitude,
            ranges: model_space(scaled, &model).ranges,
            ..feature_space.space
        },
        method: feature_space.method,
        viewpoints: feature_space.viewpoints,
        model,
        numbered,
    })
}

/// The columns' space, or if the model has components, one in which each is as wide as any column.
pub fn model_space(Scaled { space, .. }: &Scaled, model: &Model) -> Space {
    let width = model.centers.ncols();
    if width == space.width() {
        return space.clone();
    }
    let variances = Array1::from_elem(width, space.variances.mean().unwrap_or(1.0));
    let ranges = Array1::from_elem(width, space.widest_range());
    Space {
        ranges,
        magnitude: space.magnitude,
        ..Space::with_variances(variances, space.weight, space.present)
    }
}

/// Each row's nearest centre. A centre that is nearest to none takes its own nearest row.
fn nearest(
    sample: &Sample,
    scaled: &Scaled,
    centers: &Array2<f64>,
    runtime: &Runtime,
) -> Result<Partition> {
    // Far outside the rows, the least difference in that one feature would decide.
    let mut centers = centers.clone();
    for (mut own, values) in centers.columns_mut().into_iter().zip(sample.rows.columns()) {
        let (low, high) =
            values.fold((f64::MAX, f64::MIN), |(low, high), &x| (low.min(x), high.max(x)));
        own.mapv_inplace(|x| x.clamp(low, high));
    }
    let mut model = Model::crisp(centers.clone());
    if !scaled.is_free {
        // Binary and ordinal columns count less here too.
        let weights = (&scaled.ties * FLOORS_IN_VARIANCE + 1.0).powi(-2);
        model.geometry = Geometry::Diagonal(Array2::ones(centers.raw_dim()) * weights);
    }
    let mut partition = labels(&plain_rows(sample)?, &model, runtime)?;
    let mut sizes = vec![0; centers.nrows()];
    partition.iter().filter(|&&label| label >= 0).for_each(|&label| sizes[label as usize] += 1);
    for i in 0..centers.nrows() {
        let can_move = |&j: &usize| partition[j] < 0 || sizes[partition[j] as usize] > 1;
        if sizes[i] == 0 {
            let j = Viewpoints::nearest(
                centers.row(i),
                &sample.rows,
                (0..partition.len()).filter(can_move),
            );
            usize::try_from(partition[j]).iter().for_each(|&from| sizes[from] -= 1);
            (partition[j], sizes[i]) = (i as i64, 1);
        }
    }
    Ok(partition)
}

/// The clusters that the default finds in a pilot, as a start for other methods.
pub fn partition(
    pilot: &Pilot,
    scaled: &Scaled,
    clusters: usize,
    rng: &mut Rng,
    runtime: &Runtime,
) -> Result<Option<Partition>> {
    let (scalings, sample, viewpoints) =
        (std::slice::from_ref(scaled), pilot.with_missing(), &Viewpoints::None);
    let search = Search {
        scalings,
        sample,
        drawn: pilot.drawn,
        effective_rows: pilot.effective_rows,
        viewpoints,
        clusters,
        covariance: None,
        recipe: Recipe::DEFAULT,
        runtime,
    };
    let found = if pilot.distinct > clusters { search.run(Vec::new(), rng)? } else { None };
    found
        .map(|found| Evaluator::new(&found.feature_space, runtime)?.labels(&found.best.model))
        .transpose()
}
