//! Iterates a start on all rows, and sets its `m` and its description.

use fastrand::Rng;
use ndarray::{Array1, Axis, concatenate};

use super::describe;
use super::samples::Sampler;
use super::soften::Margins;
use super::start::AdaptiveStart;
use crate::data::{Diagnostics, Scaling};
use crate::error::Result;
use crate::fit::pilot::Data;
use crate::fit::scale::ScalingBuilder;
use crate::fit::settings::{Init, Settings};
use crate::fit::{Fitted, flatness, intervals};
use crate::fuzzy::{Estimate, Model, Source, Tolerance};
use crate::runtime::Runtime;

/// The temperature is set on this many memberships, but on at least so many rows.
const SOFTENED_CELLS: usize = 1 << 13;
const MIN_SOFTENED_ROWS: usize = 128;
/// From so many rows on, passes are made in `f32`, and the last step is taken without one.
const LONG_ROWS: usize = 20_000;
/// In a cluster's own deviations. Its variances are differences of squares up to this large.
const MAX_SINGLE_DISTANCE: f64 = 100.0;

/// What a fresh fit and a resumed one find in different ways, besides the start.
pub struct Inputs {
    /// The scaling that the source is in.
    pub applied: Scaling,
    pub diagnostics: Diagnostics,
    /// Of the scaled columns.
    pub means: Array1<f64>,
    /// Without it, chosen from the data.
    pub m: Option<f64>,
}

pub fn finish(
    source: &mut dyn Source,
    builder: &ScalingBuilder,
    settings: &Settings,
    start: AdaptiveStart,
    Inputs { applied, diagnostics, means, m }: Inputs,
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
    let is_sampled =
        settings.tolerance == Tolerance::SamplingError && !matches!(settings.init, Init::Given(_));
    let is_long = space.present >= LONG_ROWS;
    if is_sampled {
        let problem = Data { space: &space, ..data }.problem(settings, &viewpoints);
        model = sampler.converge((model, is_clear), &method, problem, rng)?;
    }

    // Rounding is far below the sampling error, at which such a fit stops.
    if is_sampled
        && is_long
        && builder.suits_single_precision(&applied)
        && lie_near_the_mean(&method.as_mixture(&model, &softened.moments(&model, runtime)?))
    {
        source.allow_single_precision();
    }
    if scaled.categories.is_some() {
        source.rescale(applied.without_indicators());
    }
    let data = Data { source, scaling: &applied, space: &numbers.space, runtime };
    let estimate = Estimate { model, method: Box::new(method.clone()) };
    let mut solution =
        Data { space: &space, ..data }.problem(settings, &viewpoints).iterate(estimate)?;
    // Without that step, the centres would be only as precise as the last sample's.
    if is_long && let Some(next) = solution.next.take() {
        solution.model = next;
    }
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

/// Whether `f32` keeps enough digits of each cluster's variances.
fn lie_near_the_mean(mixture: &Model) -> bool {
    let squares = mixture.geometry.squares(&mixture.centers) * &mixture.factors;
    squares.iter().all(|&square| square < MAX_SINGLE_DISTANCE.powi(2))
}
