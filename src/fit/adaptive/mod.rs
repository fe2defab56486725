//! Fits the default, adaptive VSFCM. `docs/defaults.md` gives the statistics.
//!
//! On a sample, [`search`] refines the partitions of [`proposals`] in each [`frame`] and keeps the
//! best, which gets a [`second_look`] if the data is long. The winner is iterated on all rows;
//! [`soften`] then sets `m`, and [`describe`] the feature weights.

mod describe;
mod frame;
pub mod outliers;
mod proposals;
mod search;
mod second_look;
mod soften;

use fastrand::Rng;
use ndarray::{Array1, Array2};

use self::proposals::FLOORS_IN_VARIANCE;
use self::search::{Rival, Search};
use self::soften::Margins;
use super::pilot::{Data, Pilot};
use super::sampled::{labels, packed_rows, plain_rows, rows_in};
use super::scale::{Draft, Scaled};
use super::settings::{Init, Settings};
use super::start::Starter;
use super::starts::Partition;
use super::{Fitted, intervals, resume, seeding};
use crate::data::{Findings, Sample, Scaling, Space};
use crate::error::Result;
use crate::fuzzy::{Estimate, Geometry, Model, Source, Viewpoints};
use crate::methods::adaptive::{Adaptive, Covariance, Recipe};
use crate::runtime::Runtime;

/// The temperature is set on this many memberships, but on at least so many rows.
const SOFTENED_CELLS: usize = 1 << 13;
const MIN_SOFTENED_ROWS: usize = 128;
/// A random `init` is drawn this many times.
const DRAWS: usize = 4;
/// Memberships are flat if the mean top one is within this share of `1 / c`.
const FLAT: f64 = 0.05;

/// A model that is ready for all rows.
struct Start {
    scaled: Scaled,
    /// Of the model's features.
    space: Space,
    model: Model,
    method: Adaptive,
    viewpoints: Viewpoints,
    /// The first this many clusters keep their numbers.
    numbered: usize,
    /// The mean top membership to aim at.
    confidence: f64,
}

pub fn fit(
    source: &mut dyn Source,
    settings: &Settings,
    covariance: Option<Covariance>,
    runtime: &Runtime,
) -> Result<Fitted> {
    let draft = Draft::new(source, settings, runtime)?;
    if let Some(earlier) = &settings.earlier
        && let Some(floors) = &earlier.predictor.floors
        && covariance.is_none_or(|wanted| wanted == Covariance::of(&earlier.predictor.model))
        && let Some(resumed) = resume::measure(source, earlier, settings, runtime)?
    {
        let model = &earlier.predictor.model;
        let scaled = draft.scaled_as(&resumed.scaling, resumed.space.clone());
        let viewpoints = Starter::new(
            Data { source, scaling: &resumed.applied.to_columns(), space: &scaled.space, runtime },
            settings,
        )
        .viewpoints()?;
        let start = Start {
            space: feature_space(&scaled, model),
            model: if Covariance::of(model) == Covariance::Spherical {
                Model::crisp(model.centers.clone())
            } else {
                model.clone()
            },
            method: Adaptive { recipe: settings.recipe, floors: floors.clone() },
            numbered: settings.clusters,
            confidence: settings.recipe.max_confidence,
            scaled,
            viewpoints,
        };
        let m = settings.m.unwrap_or(model.assignment.m());
        source.rescale(resumed.applied.clone());
        return finish(
            source,
            start,
            (resumed.applied, resumed.findings),
            (Some(m), resumed.means),
            settings,
            runtime,
        );
    }
    let start = search(source, &draft, settings, covariance, runtime)?;
    let (applied, means) = (
        draft.apply(source, &start.scaled.scaling, runtime)?,
        Array1::zeros(start.scaled.space.width()),
    );
    finish(source, start, applied, (settings.m, means), settings, runtime)
}

fn search(
    source: &mut dyn Source,
    draft: &Draft,
    settings: &Settings,
    covariance: Option<Covariance>,
    runtime: &Runtime,
) -> Result<Start> {
    let (clusters, recipe) = (settings.clusters, settings.recipe);
    let choices = [true, false].into_iter().skip(usize::from(!draft.is_skewed() || clusters == 1));
    let mut scalings = choices
        .map(|compress| draft.scaled(compress, settings, runtime))
        .collect::<Result<Vec<_>>>()?;
    outliers::judge(source, draft, &mut scalings, settings, runtime)?;
    runtime.report("starting", 0, 0);
    let (first, scaling) = (&scalings[0], &draft.lightly(&scalings[0].scaling));
    source.rescale(scaling.clone());
    let mut starter =
        Starter::new(Data { source, scaling, space: &first.space, runtime }, settings);
    let draws = if matches!(settings.init, Init::PlusPlus | Init::Random) { DRAWS } else { 1 };
    let mut given = (0..draws)
        .filter_map(|_| starter.given_centers().transpose())
        .collect::<Result<Vec<_>>>()?;
    let viewpoints = &starter.viewpoints()?;
    let (pilot, mut rng) = starter.into_pilot()?;
    let (sample, rng) = (pilot.with_gaps(), &mut rng);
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
        worth: pilot.worth,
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
        return Ok(Start {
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
    let (on_pilot, scaled) = (found.frame.sample.clone(), found.frame.scaled);
    let (frame, best) = if !given.is_empty() {
        (found.frame, found.best)
    } else {
        let scaling = &draft.lightly(&scaled.scaling);
        source.rescale(scaling.clone());
        second_look::reconsider(
            Data { source, scaling, space: &scaled.space, runtime },
            &search,
            found,
            rng,
        )?
    };
    let arena = frame.arena(runtime)?;
    let is_round = covariance.is_none() && given.is_empty() && arena.shows_nothing(&best)?;
    let mut model = if is_round {
        arena.k_means(best.model, rng)?
    } else {
        arena.polish(best, settings.max_iter)?
    };
    drop(arena);
    if let Some(mixture) = model.assignment.mixture_mut() {
        mixture.min_log_density = f64::MIN;
    }
    let labels = labels(&packed_rows(&on_pilot, true, runtime)?, &model, runtime)?;
    Ok(Start {
        confidence: soften::confidence(&labels, &rivals, &sample.weights, &model, &recipe),
        scaled: Scaled { scaling: frame.scaling(), ..scaled.clone() },
        space: Space {
            weight: scaled.space.weight,
            present: scaled.space.present,
            magnitude: scaled.space.magnitude,
            ranges: feature_space(scaled, &model).ranges,
            ..frame.space
        },
        method: frame.method,
        viewpoints: frame.viewpoints,
        model,
        numbered,
    })
}

/// The columns' space, or if the model has components, one in which each is as wide as any column.
fn feature_space(Scaled { space, .. }: &Scaled, model: &Model) -> Space {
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
        // Flags and codes count less here too.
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

fn finish(
    source: &dyn Source,
    start: Start,
    (applied, findings): (Scaling, Findings),
    (m, means): (Option<f64>, Array1<f64>),
    settings: &Settings,
    runtime: &Runtime,
) -> Result<Fitted> {
    let Start { scaled, space, model, method, viewpoints, numbered, confidence } = start;
    let data = Data { source, scaling: &applied, space: &scaled.space, runtime };
    let estimate = Estimate { model, method: Box::new(method.clone()) };
    let solution =
        Data { space: &space, ..data }.problem(settings, &viewpoints).iterate(estimate)?;
    let [centers, feature_weights] =
        describe::describe(data, &solution.model, &means, &scaled.ties)?;
    let mut spreads = solution.moments.spreads(&solution.model);
    let mut model = method.as_mixture(&solution.model, &solution.moments);
    if solution.model.assignment.mixture().is_none() {
        spreads = spreads * &model.factors + &model.offsets;
    }

    let count = (SOFTENED_CELLS / settings.clusters).max(MIN_SOFTENED_ROWS);
    let sample = data.sample(count, &mut Rng::with_seed(settings.seed))?;
    let features = applied.features.clone();
    let rows = rows_in(
        &sample,
        Scaling { gaps: applied.gaps, features, ..Scaling::unchanged([scaled.space.width()]) },
    )?;
    let margins =
        Margins::new(&rows, &sample, intervals::of(&model).as_ref().unwrap_or(&model), runtime)?;
    let exponent = method.tails().exponent(model.centers.ncols());
    let automatic = || 1.0 + margins.temperature(confidence) / exponent;
    let is_flat = |m: &f64| {
        settings.clusters > 1
            && margins.mean_top((m - 1.0) * exponent) < (1.0 + FLAT) / settings.clusters as f64
    };
    model.assignment.set_m(m.unwrap_or_else(automatic));
    Ok(Fitted {
        safer_m: m.filter(is_flat).map(|m| automatic().min(1.0 + (m - 1.0) / 2.0)),
        floors: Some(method.floors),
        feature_weights: Some(feature_weights),
        history: solution.history,
        converged: solution.converged,
        learned: None,
        scaling: scaled.scaling,
        space: scaled.space,
        model,
        spreads,
        centers,
        means,
        numbered,
        findings,
    })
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
        (std::slice::from_ref(scaled), pilot.with_gaps(), &Viewpoints::None);
    let search = Search {
        scalings,
        sample,
        drawn: pilot.drawn,
        worth: pilot.worth,
        viewpoints,
        clusters,
        covariance: None,
        recipe: Recipe::DEFAULT,
        runtime,
    };
    let found = if pilot.distinct > clusters { search.run(Vec::new(), rng)? } else { None };
    found.map(|found| found.frame.arena(runtime)?.labels(&found.best.model)).transpose()
}
