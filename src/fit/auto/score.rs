//! Scores a partition so that different numbers of clusters can be compared.

use ndarray::{Array1, ArrayViewMut2};

use super::crisp::{Form, renumbered};
use super::scale::step;
use crate::data::{ColumnStatistics, MOST_EXTREMES, Rows, Scaling, Space, Table};
use crate::error::Result;
use crate::fuzzy::Source;
use crate::methods::Shapes;
use crate::runtime::Runtime;
use crate::validity::Memberships;

/// The integrated completed likelihood (Biernacki, Celeux and Govaert 2000) for each cell, up to a
/// constant: the misfit, and BIC's price for a mean and a variance in every cluster and feature.
/// Lower is better. `rows` are centred, and are rescaled in place.
pub fn completed_likelihood(
    mut rows: ArrayViewMut2<f64>,
    memberships: Memberships,
    weights: &[f64],
    runtime: &Runtime,
) -> Result<f64> {
    let ((count, width), (_, clusters)) = (rows.dim(), memberships.dim());
    if width == 0 {
        return Ok(0.0);
    }
    rows /= rows.fold(f64::MIN_POSITIVE, |largest, x| x.abs().max(largest));
    let heaviest = weights.iter().copied().fold(0.0, f64::max);
    let weights: Vec<_> = weights.iter().map(|weight| weight / heaviest).collect();
    let source = Rows::new(Table::of(rows.view()), Scaling::unchanged([width]));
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
    let (labels, used) = renumbered(memberships.top_clusters(), clusters);
    let form = Form::Shaped(&space, Shapes::OWN_SHARE);
    let fitted = form.of_labels(rows.view(), &weights, &labels, used);
    Ok(fitted.misfit + 2.0 * clusters as f64 * (count as f64).ln() / count as f64)
}
