//! Finds the model with which the default starts on all rows, and the start of the other methods.

use super::candidates::Evaluator;
use super::find::{Found, find, refine_given};
use super::proposals::FLOORS_IN_VARIANCE;
use super::search::{Search, Starts};
use super::{outliers, soften};
use crate::data::{Sample, Space};
use crate::error::Result;
use crate::fit::pilot::{Data, Pilot};
use crate::fit::sampled::{labels, plain_rows};
use crate::fit::scale::{Scaled, ScalingBuilder};
use crate::fit::seeding;
use crate::fit::settings::{Init, Settings, Viewpoint};
use crate::fit::sparse;
use crate::fit::start::{Starter, matching};
use crate::fit::starts::Partition;
use crate::fuzzy::{Geometry, Model, Source, Viewpoints};
use crate::methods::adaptive::{Adaptive, Covariance};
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
    /// See [`Found::is_clear`].
    pub is_clear: bool,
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
    if covariance == Some(Covariance::Spherical) || pins_a_level(settings, &scalings[0]) {
        scalings.iter_mut().for_each(|scaled| scaled.categories = None);
    }
    outliers::judge(source, builder, &mut scalings, settings, runtime)?;
    runtime.report("starting", 0, 0);
    let (first, scaling) = (&scalings[0], &builder.lightly(&scalings[0].scaling));
    source.rescale(scaling.clone());
    let data = Data { source, scaling, space: &first.space, runtime };
    let mut starter = Starter::new(data, settings);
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
    let numbered = settings.numbered();

    // One cluster, or one for each point, has no shape to learn. Row scaling spreads rows of mere
    // noise over a sphere, and a cluster that was free to be wide would make them typical.
    let is_round = [1, pilot.distinct].contains(&clusters) || first.scaling.scales_rows();
    // Only a mixture has multinomials, so k-means begins again with the indicators as numbers.
    let as_k_means =
        |source| search(source, builder, settings, Some(Covariance::Spherical), runtime);
    if is_round && first.categories.is_some() {
        return as_k_means(source);
    }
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
    let found = match (first.space.width(), given.is_empty()) {
        (0, _) => None,
        (_, true) => find(data, &search, settings.max_iter, rng)?,
        (_, false) => refine_given(&search, partitions, settings.max_iter, rng)?,
    };
    let Some(Found { feature_space, mut model, confidence, is_clear }) = found else {
        if first.categories.is_some() {
            return as_k_means(source);
        }
        let centers = given
            .pop()
            .map_or_else(|| seeding::plus_plus::<f64>(&pilot.filled, clusters, rng, runtime), Ok)?;
        let mut model = Model::crisp(centers);
        viewpoints.pin(&mut model.centers);
        let (method, confidence) = (Adaptive::new(recipe, first.floors()), recipe.max_confidence);
        return Ok(AdaptiveStart {
            scaled: first.clone(),
            space: first.space.clone(),
            model,
            method,
            viewpoints: viewpoints.clone(),
            numbered,
            confidence,
            is_clear: false,
        });
    };
    let scaled = feature_space.scaled;
    if let Some(mixture) = model.assignment.mixture_mut() {
        mixture.min_log_density = f64::MIN;
    }
    Ok(AdaptiveStart {
        confidence,
        is_clear,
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

/// A multinomial's shares cannot be pinned, but an indicator's centre can.
fn pins_a_level(settings: &Settings, scaled: &Scaled) -> bool {
    match &settings.viewpoint {
        Viewpoint::Off => false,
        Viewpoint::Density => true,
        Viewpoint::Given(known) => {
            known.indexed_iter().any(|((_, k), x)| !x.is_nan() && scaled.scaling.is_indicator(k))
        }
    }
}

/// The start for sparse rows, whose clusters are spherical.
pub fn search_sparse(
    source: &mut dyn Source,
    builder: &ScalingBuilder,
    settings: &Settings,
    runtime: &Runtime,
) -> Result<AdaptiveStart> {
    let scaled = Scaled { categories: None, ..builder.scaled(false, settings, runtime)? };
    let (Scaled { scaling, space, .. }, method) =
        (&scaled, sparse::method(&scaled, settings.recipe));
    runtime.report("starting", 0, 0);
    source.rescale(scaling.clone());
    let data = Data { source, scaling, space, runtime };
    let mut starter = Starter::new(data, settings);
    let (given, viewpoints) = (starter.given_centers()?, starter.viewpoints()?);
    let (mut model, confidence) = match given {
        Some(centers) => (Model::crisp(centers), settings.recipe.max_confidence),
        None => {
            let rng = &mut Rng::with_seed(settings.seed);
            let sample = sparse::sample(data, builder, settings.clusters, rng)?;
            let (centers, rivals) = sparse::search(data, &sample, settings.clusters, rng)?;
            let model = Model::crisp(centers);
            let confidence =
                soften::confidence(&rivals[0].labels, &rivals, &sample.weights, &model, &method);
            (model, confidence)
        }
    };
    if let (Viewpoints::Known(known), false) =
        (&viewpoints, matches!(settings.init, Init::Given(_)))
    {
        model.renumber(&matching(&model.centers, known));
    }
    method.sphere.iter().for_each(|sphere| sphere.project(&mut model.centers));
    viewpoints.pin(&mut model.centers);
    let (space, numbered) = (space.clone(), settings.numbered());
    Ok(AdaptiveStart {
        scaled,
        space,
        model,
        method,
        viewpoints,
        numbered,
        confidence,
        is_clear: false,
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
    &Settings { clusters, recipe, .. }: &Settings,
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
        recipe,
        runtime,
    };
    let found = if pilot.distinct > clusters {
        search.run(Starts::Glanced(search.glance(rng)?), rng)?
    } else {
        None
    };
    found
        .map(|found| Evaluator::new(&found.feature_space, runtime)?.labels(&found.best.model))
        .transpose()
}
