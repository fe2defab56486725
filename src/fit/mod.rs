//! From a source and a call's keywords to a fitted model: scale, start, solve, describe.

mod auto;
mod collapse;
mod distinct;
mod numbering;
mod pilot;
mod predictor;
mod sampled;
mod scale;
mod seeding;
mod settings;
mod start;
mod stored;

pub use auto::score::completed_likelihood;
use ndarray::{Array2, Axis};
pub use predictor::Predictor;
pub use settings::Settings;
pub use stored::Stored;

use crate::data::{Findings, Scaling, Space};
use crate::error::{Error, Result};
use crate::fuzzy::{Model, Source};
use crate::methods::Value;
use crate::runtime::Runtime;

/// Tables have a row a cluster and the input's columns, views side by side.
pub struct Fit {
    pub predictor: Predictor,
    /// In the input's units; after row scaling, in those.
    pub centers: Array2<f64>,
    /// Summing to 1 in each view.
    pub feature_weights: Array2<f64>,
    /// `(centre - mean) / deviation`, in the scaled space.
    pub contrasts: Array2<f64>,
    pub view_weights: Vec<f64>,
    pub history: Vec<f64>,
    pub converged: bool,
    /// If the clusters collapsed, a lower `m` to try.
    pub safer_m: Option<f64>,
    pub findings: Findings,
    /// Each setting as it was used.
    pub parameters: Vec<(&'static str, Value)>,
}

pub fn fit(source: &mut dyn Source, settings: Settings, runtime: &Runtime) -> Result<Fit> {
    runtime.report("scaling", 0, 0);
    let scale::Scaled { scaling, space, findings } = scale::scale(source, &settings, runtime)?;
    runtime.report("starting", 0, 0);
    let data = pilot::Data { source, scaling: &scaling, space: &space, runtime };
    let start = start::start(data, &settings)?;
    let problem = data.problem(&settings, &start.viewpoints);
    let method = settings.method.as_ref();
    let solve = |m: f64| {
        let solution = match start.estimate.clone() {
            Some(mut estimate) => {
                estimate.model.assignment.set_m(m);
                problem.iterate(estimate)?
            }
            None => problem.solve(method, start.centers.clone(), m)?,
        };
        if !solution.model.centers.iter().chain(&solution.moments.cost).all(|x| x.is_finite())
            || solution.history.iter().any(|objective| objective.is_nan())
        {
            let problem = "the fit overflowed; bring the method's parameters nearer their defaults";
            return Err(Error::Value(problem.into()));
        }
        let safer_m = collapse::safer_m(data, &solution, &start.centers, settings.seed)?;
        Ok((solution, safer_m))
    };
    let (mut solution, mut safer_m) = solve(start.m)?;
    // The sample that chose m can look better clustered than the whole.
    if let Some(m) = safer_m.filter(|_| settings.m.is_none())
        && let (crisper, None) = solve(m)?
    {
        (solution, safer_m) = (crisper, None);
    }
    let spreads = solution.moments.spreads(&solution.model);
    let order = numbering::order(&solution.model.centers, start.numbered, &space);
    solution.model.renumber(&order);
    let model = solution.model;
    let learned = solution.method.feature_weights().map(|weights| weights.select(Axis(0), &order));

    let mut centers = scaling.unscaled(model.centers.clone());
    start::restore_viewpoints(&mut centers, &settings, &scaling);
    let deviations = space.variances.mapv(|variance| variance.sqrt().max(f64::MIN_POSITIVE));
    let mut parameters = settings.parameters;
    parameters.record("m", Value::Number(model.assignment.m()));
    if let Some((name, value)) = settings.method.learned(&model, &space) {
        parameters.record(name, Value::Number(value));
    }
    Ok(Fit {
        centers,
        feature_weights: feature_weights(learned, &model, &scaling, &space),
        contrasts: scaling.widened(&model.centers / &deviations),
        view_weights: model.assignment.collaboration().map_or(vec![], |v| v.weights.clone()),
        history: solution.history,
        converged: solution.converged,
        safer_m,
        findings,
        parameters: parameters.into_used(),
        predictor: Predictor::new(
            Scaling { gaps: settings.allows_gaps, ..scaling },
            model,
            spreads.select(Axis(0), &order),
        ),
    })
}

/// Even where the method learns none. Constant columns get 0, unless a view has no others.
fn feature_weights(
    learned: Option<Array2<f64>>,
    model: &Model,
    scaling: &Scaling,
    space: &Space,
) -> Array2<f64> {
    let even = || Array2::ones((model.clusters(), space.width()));
    let learned = learned.or_else(|| model.geometry.weights().cloned());
    let mut weights = scaling.widened(learned.unwrap_or_else(even));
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
