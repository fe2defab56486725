//! Scores a partition so that different numbers of clusters can be compared.

use ndarray::{Array1, ArrayView2};

use super::crisp::Form;
use super::scale::step;
use crate::data::{ColumnStatistics, MOST_EXTREMES, Rows, Scaling, Space, Table};
use crate::error::Result;
use crate::fuzzy::Source;
use crate::methods::Shapes;
use crate::runtime::Runtime;

/// The integrated completed likelihood (Biernacki, Celeux and Govaert 2000) for each cell, up to a
/// constant: the misfit, and BIC's price for a mean and a variance in every cluster and feature.
/// Lower is better. Rows are centred and have ranges near 1; labels run from 0 and skip none,
/// so they may use fewer than `clusters`.
pub fn completed_likelihood(
    rows: ArrayView2<f64>,
    labels: &[i64],
    weights: &[f64],
    clusters: usize,
    runtime: &Runtime,
) -> Result<f64> {
    let (count, width) = rows.dim();
    if width == 0 {
        return Ok(0.0);
    }
    let source = Rows::new(Table::of(rows), Scaling::unchanged([width]));
    let statistics = source.statistics(MOST_EXTREMES, runtime)?;
    let of_each = |value: fn(ColumnStatistics) -> f64| statistics.columns().map(value).collect();
    let space = Space {
        weight: weights.iter().sum(),
        present: count,
        variances: of_each(|column| column.deviation.powi(2)),
        ranges: of_each(|column| column.range()),
        steps: of_each(step),
        means: of_each(|column| column.mean),
        columns: (0..width).collect(),
        views: source.scaler().live_ranges(),
        agreements: Array1::ones(1),
        magnitude: 1.0,
    };
    let used = labels.iter().max().map_or(0, |&last| last as usize + 1);
    let fitted = Form::Shaped(&space, Shapes::OWN_SHARE).of_labels(rows, weights, labels, used);
    Ok(fitted.misfit + 2.0 * clusters as f64 * (count as f64).ln() / count as f64)
}
