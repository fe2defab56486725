//! Fits the default, adaptive VSFCM. `docs/defaults.md` gives the statistics.
//!
//! On a sample, [`search`] refines the partitions of [`proposals`] in each [`feature_space`] and
//! keeps the best, which gets a [`second_look`] if the data is long, and a [`polish`]. It is then
//! iterated on all rows; [`soften`] then sets `m`, and [`describe`] the feature weights.

mod candidates;
mod describe;
mod feature_space;
pub mod outliers;
mod polish;
mod proposals;
mod search;
mod second_look;
mod soften;
mod start;

use fastrand::Rng;
use ndarray::Array1;

use self::soften::Margins;
pub use self::start::partition;
use self::start::{AdaptiveStart, model_space};
use super::pilot::Data;
use super::sampled::rows_in;
use super::scale::ScalingBuilder;
use super::settings::Settings;
use super::start::Starter;
use super::{Fitted, intervals, resume};
use crate::data::{Diagnostics, Scaling};
use crate::error::Result;
use crate::fit::flatness;
use crate::fuzzy::{Estimate, Model, Source};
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
        let scaled = builder.scaled_as(&resumed.scaling, resumed.space.clone());
        let viewpoints = Starter::new(
            Data { source, scaling: &resumed.applied.to_columns(), space: &scaled.space, runtime },
            settings,
        )
        .viewpoints()?;
        let start = AdaptiveStart {
            space: model_space(&scaled, model),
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
            (resumed.applied, resumed.diagnostics),
            (Some(m), resumed.means),
            settings,
            runtime,
        );
    }
    let start = start::search(source, &builder, settings, covariance, runtime)?;
    let (applied, means) = (
        builder.apply(source, &start.scaled.scaling, runtime)?,
        Array1::zeros(start.scaled.space.width()),
    );
    finish(source, start, applied, (settings.m, means), settings, runtime)
}

fn finish(
    source: &dyn Source,
    start: AdaptiveStart,
    (applied, diagnostics): (Scaling, Diagnostics),
    (m, means): (Option<f64>, Array1<f64>),
    settings: &Settings,
    runtime: &Runtime,
) -> Result<Fitted> {
    let AdaptiveStart { scaled, space, model, method, viewpoints, numbered, confidence } = start;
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
        Scaling {
            missing: applied.missing,
            features,
            ..Scaling::unchanged([scaled.space.width()])
        },
    )?;
    let margins =
        Margins::new(&rows, &sample, intervals::of(&model).as_ref().unwrap_or(&model), runtime)?;
    let exponent = method.tails().exponent(model.centers.ncols());
    let automatic = || 1.0 + margins.temperature(confidence) / exponent;
    let is_flat =
        |m: &f64| flatness::is_flat(margins.mean_top((m - 1.0) * exponent), settings.clusters);
    model.assignment.set_m(m.unwrap_or_else(automatic));
    Ok(Fitted {
        safer_m: m.filter(is_flat).map(|m| flatness::lowered(m, automatic())),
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
        diagnostics,
    })
}
