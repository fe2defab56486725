//! Fits the default, adaptive VSFCM. `docs/defaults.md` gives the statistics.
//!
//! [`find`] takes a [`glance`] at a sample. Unless that is clear, [`search`] refines the partitions
//! of [`proposals`] in each [`feature_space`] and keeps the best, which gets a [`second_look`] if
//! the data is long, and a [`polish`]. It is then iterated on larger [`samples`] and on all rows;
//! [`soften`] sets `m`, and [`describe`] the feature weights.

mod candidates;
mod describe;
mod feature_space;
mod find;
mod glance;
pub mod outliers;
mod polish;
mod proposals;
mod samples;
mod search;
mod second_look;
mod soften;
mod start;

use fastrand::Rng;
use ndarray::{Array1, Axis, concatenate, s};

use self::samples::Sampler;
use self::soften::Margins;
pub use self::start::partition;
use self::start::{AdaptiveStart, model_space};
use super::pilot::Data;
use super::scale::ScalingBuilder;
use super::settings::{Init, Settings};
use super::start::Starter;
use super::{Fitted, intervals, resume, sparse};
use crate::data::{Diagnostics, Scaling};
use crate::error::Result;
use crate::fit::flatness;
use crate::fuzzy::{Estimate, Model, Source, Tolerance};
use crate::methods::adaptive::{Adaptive, Covariance};
use crate::runtime::Runtime;

/// The temperature is set on this many memberships, but on at least so many rows.
const SOFTENED_CELLS: usize = 1 << 13;
const MIN_SOFTENED_ROWS: usize = 128;

pub fn fit(
    source: &mut dyn Source,
    settings: &Settings,
    covariance: Option<Covariance>,
    runtime: &Runtime,
) -> Result<Fitted> {
    let builder = ScalingBuilder::new(source, settings, runtime)?;
    if let Some(earlier) = &settings.earlier
        && let Some(floors) = &earlier.predictor.floors
        && covariance.is_none_or(|wanted| wanted == Covariance::of(&earlier.predictor.model))
        && let Some(resumed) = resume::measure(source, earlier, settings, runtime)?
    {
        let model = &earlier.predictor.model;
        let mut scaled = builder.scaled_as(&resumed.scaling, resumed.space.clone());
        scaled.categories = scaled.categories.filter(|_| model.level_costs().is_some());
        let width = scaled.numbers().space.width();
        let method = match builder.is_sparse(settings) {
            true => sparse::method(&scaled, settings.recipe),
            false => Adaptive {
                levels: scaled.levels(),
                ..Adaptive::new(settings.recipe, floors.clone())
            },
        };
        let (floors, level_floors) = floors.view().split_at(Axis(0), model.centers.ncols());
        let viewpoints = Starter::new(
            Data { source, scaling: &resumed.applied.to_columns(), space: &scaled.space, runtime },
            settings,
        )
        .viewpoints()?
        .mapped(|known| Ok(known.slice(s![.., ..width]).to_owned()))?;
        let start = AdaptiveStart {
            space: model_space(&scaled, model),
            model: if Covariance::of(model) == Covariance::Spherical {
                Model::crisp(model.centers.clone())
            } else {
                model.clone()
            },
            method: Adaptive {
                floors: floors.to_owned(),
                level_floors: level_floors.to_owned(),
                ..method
            },
            numbered: settings.clusters,
            confidence: settings.recipe.max_confidence,
            is_clear: false,
            scaled,
            viewpoints,
        };
        let m = settings.m.unwrap_or(model.assignment.m());
        source.rescale(resumed.applied.clone());
        return finish(
            source,
            start,
            (resumed.applied, resumed.diagnostics),
            (Some(m), resumed.means),
            (settings, &builder),
            runtime,
        );
    }
    let start = match builder.is_sparse(settings) {
        true => start::search_sparse(source, &builder, settings, runtime)?,
        false => start::search(source, &builder, settings, covariance, runtime)?,
    };
    let (applied, means) = (
        builder.apply(source, &start.scaled.scaling, runtime)?,
        Array1::zeros(start.scaled.space.width()),
    );
    finish(source, start, applied, (settings.m, means), (settings, &builder), runtime)
}

fn finish(
    source: &mut dyn Source,
    start: AdaptiveStart,
    (applied, diagnostics): (Scaling, Diagnostics),
    (m, means): (Option<f64>, Array1<f64>),
    (settings, builder): (&Settings, &ScalingBuilder),
    runtime: &Runtime,
) -> Result<Fitted> {
    let AdaptiveStart {
        scaled,
        space,
        mut model,
        method,
        viewpoints,
        numbered,
        confidence,
        is_clear,
    } = start;
    let data = Data { source, scaling: &applied, space: &scaled.space, runtime };
    let count = (SOFTENED_CELLS / settings.clusters).max(MIN_SOFTENED_ROWS);
    let (rng, numbers) = (&mut Rng::with_seed(settings.seed), scaled.numbers());
    let cells = (builder.is_sparse(settings) && !applied.missing).then(|| builder.filled());
    let sampler = Sampler { data, scaled: &scaled, cells };
    let drawn = sampler.draw(count, rng)?;
    let softened = sampler.rows(&drawn)?;
    // A start that the caller gave may already be at rest on all rows.
    if settings.tolerance == Tolerance::SamplingError && !matches!(settings.init, Init::Given(_)) {
        let problem = Data { space: &space, ..data }.problem(settings, &viewpoints);
        model = sampler.converge((model, is_clear), &method, problem, rng)?;
    }

    if scaled.categories.is_some() {
        source.rescale(applied.without_indicators());
    }
    let data = Data { source, scaling: &applied, space: &numbers.space, runtime };
    let estimate = Estimate { model, method: Box::new(method.clone()) };
    let solution =
        Data { space: &space, ..data }.problem(settings, &viewpoints).iterate(estimate)?;
    let [mut centers, mut feature_weights] =
        describe::describe(data, &solution, &means, &scaled.ties, method.sphere.is_some())?;
    if let Some(categories) = &scaled.categories {
        let [shares, divergences] = categories.describe(&solution.moments.tallies);
        centers = concatenate![Axis(1), centers, shares].as_standard_layout().into_owned();
        feature_weights = concatenate![Axis(1), feature_weights, divergences];
    }
    let mut spreads = solution.moments.spreads(&solution.model);
    let mut model = method.as_mixture(&solution.model, &solution.moments);
    if solution.model.assignment.mixture().is_none() {
        spreads = spreads * &model.factors + &model.offsets;
    }

    let margins =
        Margins::new(&softened, intervals::of(&model).as_ref().unwrap_or(&model), runtime)?;
    let exponent = method.tails().exponent(model.centers.ncols());
    let automatic = || 1.0 + margins.temperature(confidence) / exponent;
    let is_flat =
        |m: &f64| flatness::is_flat(margins.mean_top((m - 1.0) * exponent), settings.clusters);
    model.assignment.set_m(m.unwrap_or_else(automatic));
    Ok(Fitted {
        safer_m: m.filter(is_flat).map(|m| flatness::lowered(m, automatic())),
        floors: Some(concatenate![Axis(0), method.floors, method.level_floors]),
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
        diagnostics,
    })
}
