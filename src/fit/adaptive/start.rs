//! Finds the model with which the default starts on all rows.

use ndarray::Array1;

use super::find::{Found, find, refine_given};
use super::search::Search;
use super::{given, outliers};
use crate::data::Space;
use crate::error::Result;
use crate::fit::pilot::Data;
use crate::fit::scale::{Scaled, ScalingBuilder};
use crate::fit::seeding;
use crate::fit::settings::{Init, Settings, Viewpoint};
use crate::fit::start::Starter;
use crate::fuzzy::{Model, Source, Viewpoints};
use crate::methods::adaptive::{Adaptive, Covariance};
use crate::runtime::Runtime;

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
    let rng = &mut rng;
    let partitions = given
        .iter()
        .map(|centers| given::partition(&pilot.filled, first, centers, runtime))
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
    let search =
        Search { viewpoints, covariance, ..Search::of_pilot(&pilot, &scalings, settings, runtime) };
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
