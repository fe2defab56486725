//! From a source and a call's keywords to a fitted model: scale, start, solve, describe.

mod adaptive;
mod associations;
mod categories;
mod distinct;
mod flatness;
mod intervals;
pub mod keywords;
mod numbering;
mod pilot;
mod plus_plus;
mod predictor;
mod printed;
mod residuals;
mod resume;
mod sampled;
mod scale;
mod seeding;
mod settings;
mod sparse;
mod start;
mod starts;
mod stored;

use ndarray::{Array1, Array2, Axis};
pub use predictor::Predictor;
use settings::Rule;
pub use settings::{Earlier, Settings};
pub(crate) use starts::KMeans;
pub use stored::Stored;

use crate::data::{Diagnostics, Scaling, Space};
use crate::error::Result;
use crate::fuzzy::{Model, Source};
use crate::methods::Value;
use crate::methods::adaptive::Covariance;
use crate::runtime::Runtime;

/// Tables have a row per cluster and the input's columns, views side by side.
pub struct Fit {
    pub predictor: Predictor,
    /// In the input's units; after row scaling, in those.
    pub centers: Array2<f64>,
    /// Summing to 1 in each view.
    pub feature_weights: Array2<f64>,
    /// `(centre - mean) / deviation`, in the scaled space.
    pub contrasts: Array2<f64>,
    /// One row: the centre of all rows, in the units of `centers`.
    pub means: Array2<f64>,
    pub view_weights: Vec<f64>,
    pub history: Vec<f64>,
    pub converged: bool,
    /// If the clusters collapsed, a lower `m` to try.
    pub safer_m: Option<f64>,
    pub diagnostics: Diagnostics,
    /// Each setting as it was used.
    pub parameters: Vec<(&'static str, Value)>,
}

/// What a rule arrives at. Tables have a row per cluster, and the scaled columns of `space`.
struct Fitted {
    scaling: Scaling,
    space: Space,
    model: Model,
    /// Each cluster's mean distance.
    spreads: Array1<f64>,
    /// See [`Predictor::floors`].
    floors: Option<Array1<f64>>,
    centers: Array2<f64>,
    /// Of all rows.
    means: Array1<f64>,
    /// In any proportion; `None` if they are even.
    feature_weights: Option<Array2<f64>>,
    /// A parameter that was set from the data, by its keyword.
    learned: Option<(&'static str, f64)>,
    /// The first this many clusters keep their numbers.
    numbered: usize,
    history: Vec<f64>,
    converged: bool,
    safer_m: Option<f64>,
    diagnostics: Diagnostics,
}

pub fn fit(source: &mut dyn Source, settings: Settings, runtime: &Runtime) -> Result<Fit> {
    runtime.report("scaling", 0, 0);
    let fitted = match &settings.rule {
        &Rule::Adaptive(covariance) => adaptive::fit(source, &settings, covariance, runtime)?,
        Rule::Printed(method) => printed::fit(source, &settings, method.as_ref(), runtime)?,
    };
    let Fitted { scaling, space, mut model, .. } = fitted;
    let order = numbering::order(&fitted.centers, fitted.numbered, &space);
    model.renumber(&order);
    let scaled_centers = fitted.centers.select(Axis(0), &order);
    let mut centers = scaling.unscaled(scaled_centers.clone());
    start::restore_viewpoints(&mut centers, &settings, &scaling);
    let deviations = space.variances.mapv(|variance| variance.sqrt().max(f64::MIN_POSITIVE));
    let weights = fitted.feature_weights.map(|weights| weights.select(Axis(0), &order));

    let mut parameters = settings.parameters;
    parameters.record(keywords::M.name, Value::Number(model.assignment.m()));
    if fitted.floors.is_some() {
        parameters.record(keywords::COVARIANCE.name, Covariance::of(&model).name().into());
    }
    if let Some((name, value)) = fitted.learned {
        parameters.record(name, Value::Number(value));
    }
    Ok(Fit {
        centers,
        feature_weights: shares(
            weights.unwrap_or_else(|| Array2::ones(scaled_centers.raw_dim())),
            &scaling,
        ),
        contrasts: scaling.widened((&scaled_centers - &fitted.means) / &deviations),
        means: scaling.unscaled(fitted.means.insert_axis(Axis(0))),
        view_weights: model.assignment.collaboration().map_or(vec![], |v| v.weights.clone()),
        history: fitted.history,
        converged: fitted.converged,
        safer_m: fitted.safer_m,
        diagnostics: fitted.diagnostics,
        parameters: parameters.into_used(),
        predictor: {
            let typicality = predictor::typicality(&model, fitted.spreads.select(Axis(0), &order));
            Predictor::new(
                Scaling { missing: settings.allows_missing, ..scaling },
                model,
                typicality,
                scaled_centers,
                fitted.floors,
            )
        },
    })
}

/// Weights that sum to 1 in each view. Constant columns get 0, unless a view has no others.
fn shares(weights: Array2<f64>, scaling: &Scaling) -> Array2<f64> {
    let mut weights = scaling.widened(weights);
    for columns in scaling.input_ranges() {
        for mut row in weights.slice_axis_mut(Axis(1), columns.into()).rows_mut() {
            match row.sum() {
                0.0 => row += 1.0 / row.len() as f64,
                total => row /= total,
            }
        }
    }
    weights
}
