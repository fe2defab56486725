//! Chooses `m`: the softest that keeps the clusters.

use ndarray::Array2;

use crate::data::{Rows, Sample};
use crate::error::Result;
use crate::fit::Settings;
use crate::fit::pilot::Data;
use crate::fit::residuals::Residuals;
use crate::fit::sampled::{labels, plain_rows};
use crate::fuzzy::{Estimate, Method, Model, Problem, Tolerance, Viewpoints};
use crate::methods::Fcm;

/// From 2 down, each `m` to try has an `m - 1` this many times smaller than the last.
const DESCENT: f64 = 1.4;
const CRISPEST: f64 = 1.001;
/// The share of rows that keep their crisp label.
const MIN_AGREEMENT: f64 = 0.95;
/// The share of its crisp distance that each centre keeps from the nearest other.
const MIN_SPACING: f64 = 0.3;
/// Iterations between two looks at those. An `m` that fails usually does so at once.
const STAGES: [usize; 4] = [4, 8, 16, 32];

/// The model of a sample's `rows` at the chosen `m`.
pub fn choose(
    data: Data,
    rows: &Rows,
    (settings, method): (&Settings, &(dyn Method + 'static)),
    viewpoints: &Viewpoints,
    centers: Array2<f64>,
) -> Result<Estimate> {
    let (weights, runtime) = (rows.table.weights().expect("a sample's weights"), data.runtime);
    let whole = data.problem(settings, viewpoints);
    let problem = Problem {
        source: rows,
        max_iter: STAGES.iter().sum(),
        tolerance: Tolerance::Centers(1e-4),
        stage: "choosing m",
        ..whole
    };
    let method = if settings.entry.pilots_itself { method } else { &Fcm };
    let mut crisp: Estimate = problem.solve(method, centers, CRISPEST)?.into();
    let crisp_labels = labels(rows, &crisp.model, runtime)?;
    let crisp_spacings = spacings(&crisp.model.centers);
    // Rows without any value have no weight.
    let labelled = || crisp_labels.iter().zip(weights).map(|(&label, w)| f64::from(label >= 0) * w);
    let weight: f64 = labelled().sum();
    let agrees = |model: &Model| -> Result<bool> {
        let pairs = labels(rows, model, runtime)?.into_iter().zip(&crisp_labels);
        let kept: f64 = pairs.zip(labelled()).map(|((a, b), w)| f64::from(a == *b) * w).sum();
        Ok(kept >= MIN_AGREEMENT * weight)
    };
    let stays_apart = |model: &Model| {
        let mut pairs = spacings(&model.centers).into_iter().zip(&crisp_spacings);
        pairs.all(|(soft, crisp)| soft >= MIN_SPACING.powi(2) * crisp)
    };
    // The floor is known for one table only.
    let (width, count) = (data.space.width() as f64, data.space.present as f64);
    let floor = if data.space.views.len() == 1 { noise_floor(width, count) } else { 1.0 };
    let softened = |mut estimate: Estimate| -> Result<Option<Estimate>> {
        let is_above_floor = estimate.model.assignment.m() > floor;
        for max_iter in STAGES {
            let soft = Problem { max_iter, ..problem }.iterate(estimate)?;
            if !stays_apart(&soft.model) || (is_above_floor && !agrees(&soft.model)?) {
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
        if let Some(soft) = softened(crisp.clone())? {
            return Ok(soft);
        }
        let lower = 1.0 + (m - 1.0) / DESCENT;
        m = if m > floor { lower.max(floor) } else { lower };
    }
    Ok(crisp)
}

/// The `m` below which FCM finds clusters in mere noise (Schwammle and Jensen 2010, eq. 5). Labels
/// that only a crisper `m` would keep are not worth keeping.
fn noise_floor(width: f64, rows: f64) -> f64 {
    let slow = (12.33 / rows + 0.243) * width.powf(-0.0406 * rows.ln() - 0.1134);
    1.0 + (1418.0 / rows + 22.05) / (width * width) + slow
}

/// Each centre's squared distance to the nearest other one.
fn spacings(centers: &Array2<f64>) -> Vec<f64> {
    let rows = || centers.rows().into_iter().enumerate();
    let nearest = |(i, own): (usize, ndarray::ArrayView1<f64>)| {
        let square = |(_, other): (usize, ndarray::ArrayView1<f64>)| {
            own.iter().zip(other).map(|(a, b)| (a - b) * (a - b)).sum()
        };
        rows().filter(|(other, _)| *other != i).map(square).fold(f64::MAX, f64::min)
    };
    rows().map(nearest).collect()
}

/// `min(2, 1 + 2 / d_eff)`, for the rows' effective dimension about their nearest centres. Above
/// it, centres may drift to the mean.
pub fn safe_m(data: Data, sample: Sample, centers: &Array2<f64>) -> Result<f64> {
    let sample = sample.filled();
    let nearest = labels(&plain_rows(&sample)?, &Model::crisp(centers.clone()), data.runtime)?;
    Ok((1.0 + 2.0 / Residuals::new(&sample, &nearest, centers).effective_dimension()).min(2.0))
}
