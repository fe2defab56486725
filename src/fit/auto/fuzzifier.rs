//! Chooses `m`: the softest that keeps the clusters.

use ndarray::{Array2, Axis};

use crate::data::{Rows, Sample};
use crate::error::Result;
use crate::fit::Settings;
use crate::fit::pilot::Data;
use crate::fuzzy::{Model, Output, Outputs, Problem, Viewpoints, write};
use crate::methods::Fcm;
use crate::runtime::Runtime;

/// Wide data's effective dimension is estimated from this many rows.
pub const GRAM_ROWS: usize = 256;
const GROWTH: f64 = 1.5;
const LEAST_AGREEMENT: f64 = 0.98;

/// The model of the pilot sample at the chosen `m`.
pub fn choose(
    data: Data,
    pilot: &Sample,
    settings: &Settings,
    viewpoints: &Viewpoints,
    start: &Array2<f64>,
) -> Result<Model> {
    let rows = data.rows_of(pilot)?;
    let whole = data.problem(settings, viewpoints);
    let (max_iter, tol) = (whole.max_iter.min(100), whole.tol.max(1e-3));
    let problem = Problem { source: &rows, max_iter, tol, stage: "choosing m", ..whole };
    let method = if settings.entry.pilots_itself { settings.method.as_ref() } else { &Fcm };
    let mut best = problem.solve(method, start.clone(), safe_m(data, pilot, start)?)?.model;
    let first_labels = labels(&rows, &best, data.runtime)?;
    let weight: f64 = pilot.weights.iter().sum();
    while best.assignment.m() < 2.0 {
        let mut softer = best.clone();
        softer.assignment.set_m((1.0 + GROWTH * (best.assignment.m() - 1.0)).min(2.0));
        let softer = problem.iterate(method, softer)?;
        let pairs = labels(&rows, &softer.model, data.runtime)?.into_iter().zip(&first_labels);
        let kept: f64 = pairs.zip(&pilot.weights).map(|((a, b), w)| f64::from(a == *b) * w).sum();
        let least_confidence = (1.0 + 1.0 / settings.clusters as f64) / 2.0;
        if kept < LEAST_AGREEMENT * weight || softer.moments.confidence < least_confidence * weight
        {
            break;
        }
        best = softer.model;
    }
    Ok(best)
}

/// `min(2, 1 + 2 / d_eff)`, with `d_eff = trace(C)^2 / |C|^2` for the scatter `C` of the rows
/// about their nearest centres. Above it, centres may drift to the mean.
pub fn safe_m(data: Data, sample: &Sample, centers: &Array2<f64>) -> Result<f64> {
    let (count, width) = sample.rows.dim();
    let stride = if width > GRAM_ROWS / 4 { count.div_ceil(GRAM_ROWS) } else { 1 };
    let mut sample = sample.select(&(0..count).step_by(stride).collect::<Vec<_>>());
    let nearest = labels(&data.rows_of(&sample)?, &Model::crisp(centers.clone()), data.runtime)?;
    let total: f64 = sample.weights.iter().sum();
    for ((mut row, label), weight) in
        sample.rows.axis_iter_mut(Axis(0)).zip(nearest).zip(sample.weights)
    {
        let factor = (weight / total).sqrt();
        row.zip_mut_with(&centers.row(label as usize), |x, center| *x = (*x - center) * factor);
    }
    let residuals = if width > sample.rows.nrows() { sample.rows.view() } else { sample.rows.t() };
    let gram = residuals.dot(&residuals.t());
    Ok((1.0 + 2.0 * gram.pow2().sum() / gram.diag().sum().powi(2)).min(2.0))
}

fn labels(rows: &Rows, model: &Model, runtime: &Runtime) -> Result<Vec<i64>> {
    let mut labels = vec![0; rows.table.shape.rows];
    let outputs = Outputs::<f64> { labels: Some(&mut labels), tables: Vec::new() };
    write(rows, model, Output::Memberships, outputs, runtime)?;
    Ok(labels)
}
