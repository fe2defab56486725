//! Chooses `m`: the softest that keeps the clusters.

use ndarray::Array2;

use super::residuals::Residuals;
use crate::data::Sample;
use crate::error::Result;
use crate::fit::Settings;
use crate::fit::pilot::{Data, Pilot};
use crate::fit::sampled::{labels, plain_rows};
use crate::fuzzy::{Estimate, Model, Moments, Problem, Source, Viewpoints};
use crate::methods::Fcm;

/// From 2 down, each `m` to try has an `m - 1` this many times smaller than the last.
const DESCENT: f64 = 1.4;
const CRISPEST: f64 = 1.001;
/// The mean top membership, and the share of rows that keep their crisp label.
const LEAST_CONFIDENCE: f64 = 0.75;
const LEAST_AGREEMENT: f64 = 0.95;
/// Iterations between two looks at those. An `m` that fails usually does so at once.
const STAGES: [usize; 4] = [4, 8, 16, 32];

/// The model of the pilot sample at the chosen `m`.
pub fn choose(
    data: Data,
    pilot: &Pilot,
    settings: &Settings,
    viewpoints: &Viewpoints,
    first: Model,
) -> Result<Estimate> {
    let (rows, weights, runtime) = (data.rows_of(pilot)?, &pilot.filled.weights, data.runtime);
    let whole = data.problem(settings, viewpoints);
    let problem = Problem {
        source: &rows,
        max_iter: STAGES.iter().sum(),
        tol: 1e-4,
        stage: "choosing m",
        ..whole
    };
    let method = if settings.entry.pilots_itself { settings.method.as_ref() } else { &Fcm };
    let mut crisp = match first.geometry.weights() {
        Some(_) => Estimate { model: first, method: Box::new(Fcm) },
        None => problem.solve(method, first.centers, CRISPEST)?.into(),
    };
    let crisp_labels = labels(&rows, &crisp.model, runtime)?;
    // Rows without any value have no say.
    let labelled = || crisp_labels.iter().zip(weights).map(|(&label, w)| f64::from(label >= 0) * w);
    let weight: f64 = labelled().sum();
    let is_confident = |moments: &Moments| moments.confidence >= LEAST_CONFIDENCE * weight;
    let agrees = |model: &Model| -> Result<bool> {
        let pairs = labels(&rows, model, runtime)?.into_iter().zip(&crisp_labels);
        let kept: f64 = pairs.zip(labelled()).map(|((a, b), w)| f64::from(a == *b) * w).sum();
        Ok(kept >= LEAST_AGREEMENT * weight)
    };
    let softened = |mut estimate: Estimate| -> Result<Option<Estimate>> {
        for max_iter in STAGES {
            let soft = Problem { max_iter, ..problem }.iterate(estimate)?;
            if !(is_confident(&soft.moments) && agrees(&soft.model)?) {
                return Ok(None);
            }
            let converged = soft.converged;
            estimate = soft.into();
            if converged {
                break;
            }
        }
        Ok(Some(estimate))
    };
    let mut m = 2.0;
    while m > CRISPEST {
        crisp.model.assignment.set_m(m);
        if is_confident(&rows.moments(&crisp.model, runtime)?)
            && let Some(soft) = softened(crisp.clone())?
        {
            return Ok(soft);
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
