//! Chooses `m`: the softest that keeps the clusters.

use ndarray::Array2;

use super::residuals::Residuals;
use crate::data::Sample;
use crate::error::Result;
use crate::fit::Settings;
use crate::fit::pilot::{Data, Pilot, labels, plain_rows};
use crate::fuzzy::{Model, Moments, Problem, Source, Viewpoints};
use crate::methods::Fcm;

/// From 2 down, each `m` to try has an `m - 1` this many times smaller than the last.
const DESCENT: f64 = 1.4;
const CRISPEST: f64 = 1.001;
/// The mean top membership, and the share of rows that keep their crisp label.
const LEAST_CONFIDENCE: f64 = 0.75;
const LEAST_AGREEMENT: f64 = 0.95;

/// The model of the pilot sample at the chosen `m`.
pub fn choose(
    data: Data,
    pilot: &Pilot,
    settings: &Settings,
    viewpoints: &Viewpoints,
    first: Model,
) -> Result<Model> {
    let (rows, weights, runtime) = (data.rows_of(pilot)?, &pilot.filled.weights, data.runtime);
    let whole = data.problem(settings, viewpoints);
    let problem = Problem { source: &rows, max_iter: 60, tol: 1e-4, stage: "choosing m", ..whole };
    let method = if settings.entry.pilots_itself { settings.method.as_ref() } else { &Fcm };
    let mut crisp = match first.weights {
        Some(_) => first,
        None => problem.solve(method, first.centers, CRISPEST)?.model,
    };
    let crisp_labels = labels(&rows, &crisp, runtime)?;
    let is_confident = |moments: &Moments, weight| moments.confidence >= LEAST_CONFIDENCE * weight;
    // Rows without any value have no say.
    let labelled = || crisp_labels.iter().zip(weights).map(|(&label, w)| f64::from(label >= 0) * w);
    let weight: f64 = labelled().sum();
    let mut m = 2.0;
    while m > CRISPEST {
        crisp.assignment.set_m(m);
        if is_confident(&rows.moments(&crisp, runtime)?, weight) {
            let soft = problem.iterate(method, crisp.clone())?;
            let pairs = labels(&rows, &soft.model, runtime)?.into_iter().zip(&crisp_labels);
            let kept: f64 = pairs.zip(labelled()).map(|((a, b), w)| f64::from(a == *b) * w).sum();
            if kept >= LEAST_AGREEMENT * weight && is_confident(&soft.moments, weight) {
                return Ok(soft.model);
            }
        }
        m = 1.0 + (m - 1.0) / DESCENT;
    }
    Ok(crisp)
}

/// `min(2, 1 + 2 / d_eff)`, for the rows' effective dimension about their nearest centres. Above
/// it, centres may drift to the mean.
pub fn safe_m(data: Data, sample: Sample, centers: &Array2<f64>) -> Result<f64> {
    let sample = sample.filled();
    let nearest = labels(&plain_rows(&sample)?, &Model::crisp(centers.clone()), data.runtime)?;
    Ok((1.0 + 2.0 / Residuals::new(&sample, &nearest, centers).effective_dimension()).min(2.0))
}
