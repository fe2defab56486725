//! Tests whether the rows are more lopsided than one cloud can be.
//!
//! The null is any cloud that is symmetric about its centre once each column is turned into normal
//! scores: normal, uniform, log-normal or heavy-tailed, with any correlations. Its rows' directions
//! from the centre have no third moments. Overlapping clusters do, long before they show a dip.

use fastrand::Rng;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};

use super::normal::quantile;
use crate::error::Result;
use crate::linalg::{principal_axes, whitener};
use crate::runtime::Runtime;

/// The test is made in this many leading components, if there are enough rows for each.
const WIDTHS: [usize; 4] = [2, 4, 8, 16];
const ROWS_PER_COMPONENT: f64 = 5.0;
/// Normal scores have errors of their own, which bend the thinnest components. So a component needs
/// this share of a column's variance, and `RANK_ERROR / n`.
const MIN_VARIANCE: f64 = 0.02;
const RANK_ERROR: f64 = 8.0;
/// Rounds towards the spatial median and Tyler's scatter, which heavy tails cannot sway.
const ROUNDS: usize = 3;

/// The greatest lead over the null, in its standard deviations. A longer table has the lead that
/// `max_rows` of its rows would show, so that a slight bend does not count. NaN is a missing value.
pub fn lopsidedness(
    rows: ArrayView2<f64>,
    weights: ArrayView1<f64>,
    max_rows: f64,
    runtime: &Runtime,
) -> Result<f64> {
    let shares = &weights / weights.sum();
    let (effective_rows, most) = (shares.dot(&shares).recip(), WIDTHS[WIDTHS.len() - 1]);
    let mut scores = normal_scores(rows, &shares, runtime)?;
    if scores.ncols() > most {
        // Or else the components would follow the longest rows.
        scores = directions(&scores);
        scores -= &shares.dot(&scores);
    }
    let least =
        scores.pow2().mean().unwrap_or(0.0) * (RANK_ERROR / effective_rows).max(MIN_VARIANCE);
    let scores = scores.dot(&principal_axes(scores.view(), most, runtime)?.t());
    let usable = shares.dot(&scores.pow2()).iter().take_while(|&&x| x > least).count();
    let mut widths = WIDTHS.map(|width| width.min(usable)).to_vec();
    widths.dedup();
    widths.retain(|&width| width > 1 && width as f64 * ROWS_PER_COMPONENT <= effective_rows);
    let leads = runtime.map(widths.into_iter(), |width| {
        let directions = standardized_directions(scores.slice(s![.., ..width]).to_owned(), &shares);
        // Uniform directions give a chi-square with a degree of freedom for each cubic harmonic.
        let k = width as f64;
        let freedom = k * (k + 1.0) * (k + 2.0) / 6.0 - k;
        let ratio = third_moments(&directions, &shares) * effective_rows * (k + 2.0) / (k - 1.0);
        let ratio = 1.0 + (ratio - 1.0) * (max_rows / effective_rows).min(1.0);
        // Wilson and Hilferty's cube root makes it normal.
        let variance = 2.0 / (9.0 * freedom);
        Ok((ratio.cbrt() - 1.0 + variance) / variance.sqrt())
    })?;
    Ok(leads.into_iter().fold(0.0, f64::max))
}

/// Ties are broken at random, and a missing value gets a random score.
fn normal_scores(
    rows: ArrayView2<f64>,
    shares: &Array1<f64>,
    runtime: &Runtime,
) -> Result<Array2<f64>> {
    let mut columns = rows.t().as_standard_layout().into_owned();
    runtime.map(columns.rows_mut().into_iter().enumerate(), |(k, mut column)| {
        let mut rng = Rng::with_seed(k as u64);
        let mut cells: Vec<(f64, usize)> = column.iter().copied().zip(0..).collect();
        rng.shuffle(&mut cells);
        cells.sort_by(|a, b| a.0.total_cmp(&b.0));
        let present = cells.iter().filter(|cell| !cell.0.is_nan());
        let (total, mut below) = (present.map(|cell| shares[cell.1]).sum::<f64>(), 0.0);
        for (value, row) in cells {
            column[row] = quantile(if value.is_nan() {
                rng.f64()
            } else {
                below += shares[row];
                ((below - shares[row] / 2.0) / total).clamp(0.0, 1.0)
            });
        }
        Ok(())
    })?;
    Ok(columns.reversed_axes())
}

/// Each row divided by its length.
fn directions(rows: &Array2<f64>) -> Array2<f64> {
    let lengths = rows.map_axis(Axis(1), |row| row.dot(&row).sqrt().max(f64::MIN_POSITIVE));
    rows / &lengths.insert_axis(Axis(1))
}

fn standardized_directions(mut rows: Array2<f64>, shares: &Array1<f64>) -> Array2<f64> {
    let whitened = |rows: &Array2<f64>, by: &Array2<f64>| {
        rows.dot(&whitener((&by.t() * shares).dot(by).view()).t())
    };
    rows = whitened(&rows, &rows);
    for _ in 0..ROUNDS {
        let pulls = shares / rows.map_axis(Axis(1), |row| row.dot(&row).sqrt().max(1e-9));
        rows -= &(pulls.dot(&rows) / pulls.sum());
        rows = whitened(&rows, &directions(&rows));
    }
    directions(&rows)
}

/// The squared norm of the directions' third moments, less the part that their mean explains.
fn third_moments(directions: &Array2<f64>, shares: &Array1<f64>) -> f64 {
    let slice = |column: ArrayView1<f64>| {
        (&directions.t() * &(&column * shares)).dot(directions).pow2().sum()
    };
    let (mean, width) = (shares.dot(directions), directions.ncols() as f64);
    directions.columns().into_iter().map(slice).sum::<f64>() - 3.0 / (width + 2.0) * mean.dot(&mean)
}
