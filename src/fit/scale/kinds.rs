//! Recognises tables whose columns already share a unit, which `scale="auto"` must not undo.

use ndarray::{ArrayView2, Axis};

use crate::data::{ColumnStatistics, RowScaling};
use crate::fit::settings::Scale;

/// A sparse table has several cells filled in a row, but less than this share of them. Among
/// several views the share is larger, since a view that is scaled wrongly also loses its weight.
const SPARSE_SHARE: f64 = 0.05;
const SPARSE_VIEW_SHARE: f64 = 0.2;
const SEVERAL: f64 = 3.0;
/// Fewer columns may be in order by chance.
const MIN_COMPONENTS: usize = 8;
/// In a part of the rows, a component may be this much wider than the one before it.
const MAX_DISORDER: f64 = 1.1;
const MIN_DECLINE: f64 = 1.5;

/// The scale for one view, given a sample of its rows.
pub fn recognize(rows: ArrayView2<f64>, columns: &[ColumnStatistics], is_view: bool) -> Scale {
    let filled = rows.iter().filter(|&&x| x != 0.0).count() as f64 / rows.nrows() as f64;
    let share = if is_view { SPARSE_VIEW_SHARE } else { SPARSE_SHARE };
    if (SEVERAL..share * rows.ncols() as f64).contains(&filled) {
        // Scaling columns would blow up the rarest, and leave them to tell long rows from short.
        Scale::Rows(RowScaling::UnitLength)
    } else if !is_view && are_components(rows, columns) {
        Scale::Off
    } else {
        Scale::Auto
    }
}

/// Principal components fall in variance, and are uncorrelated.
fn are_components(rows: ArrayView2<f64>, columns: &[ColumnStatistics]) -> bool {
    let declines = columns.len() >= MIN_COMPONENTS
        && columns.windows(2).all(|pair| pair[1].deviation < MAX_DISORDER * pair[0].deviation)
        && columns[1].deviation > MIN_DECLINE * columns[columns.len() - 1].deviation;
    declines && {
        let mut leading = rows.slice_axis(Axis(1), (..MIN_COMPONENTS).into()).to_owned();
        for (mut values, column) in leading.columns_mut().into_iter().zip(columns) {
            values.mapv_inplace(|x| (x - column.mean) / column.deviation);
        }
        let mut correlations = leading.t().dot(&leading) / rows.nrows() as f64;
        correlations.diag_mut().fill(0.0);
        // Chance alone gives each pair a square of 1 / n.
        correlations.pow2().mean().is_some_and(|square| square < 3.0 / rows.nrows() as f64)
    }
}
