//! Recognises tables whose columns already share a unit, which `scale="auto"` must not undo.

use ndarray::{ArrayView2, Axis};

use crate::data::{ColumnStatistics, Contents, RowScaling};
use crate::fit::settings::Scale;

/// A table is mostly zeros if it has several cells filled in a row, but less than this share of
/// them. Among several views the share is larger, since a view that is scaled wrongly also loses
/// its weight.
pub const SPARSE_SHARE: f64 = 0.05;
const SPARSE_VIEW_SHARE: f64 = 0.2;
const SEVERAL: f64 = 3.0;
/// A sparse matrix that is fuller than this is a dense table in all but its format.
const SPARSE_MATRIX_SHARE: f64 = 0.5;
/// From this width on, it has counts even if its rows have only a cell or two.
const MIN_TERMS: usize = 32;
/// Fewer columns may be in order by chance.
const MIN_COMPONENTS: usize = 8;
/// In a part of the rows, a component may be this much wider than the one before it.
const MAX_DISORDER: f64 = 1.1;
const MIN_DECLINE: f64 = 1.5;

/// The mean number of a row's cells that are not 0.
pub fn filled(columns: &[ColumnStatistics]) -> f64 {
    columns.iter().map(|column| column.nonzero / column.weight).sum()
}

/// The scale for a view that is mostly zeros. Scaling its columns would blow up the rarest, and
/// leave them to tell long rows from short.
pub fn of_zeros(columns: &[ColumnStatistics], contents: &Contents, is_view: bool) -> Option<Scale> {
    let (filled, width) = (filled(columns), columns.len() as f64);
    let is_positive = columns.iter().all(|column| column.low >= 0.0);
    let (share, least) = match (contents.is_sparse, is_view) {
        (true, _) if is_positive => {
            (SPARSE_MATRIX_SHARE, if columns.len() < MIN_TERMS { SEVERAL } else { 0.0 })
        }
        (_, true) => (SPARSE_VIEW_SHARE, SEVERAL),
        (_, false) => (SPARSE_SHARE, SEVERAL),
    };
    let rows = if is_positive { RowScaling::Counts } else { RowScaling::UnitLength };
    (contents.levels.is_empty() && (least..share * width).contains(&filled))
        .then_some(Scale::Rows(rows))
}

/// `ln(1 + n / df)`, with `df` the rows that have the term. One that every row has still counts, as
/// a gene that differs only in its level must.
pub fn idf(column: &ColumnStatistics, rows: f64) -> f64 {
    (column.nonzero / column.weight).max(rows.recip()).recip().ln_1p()
}

/// Principal components fall in variance, and are uncorrelated.
pub fn are_components(rows: ArrayView2<f64>, columns: &[ColumnStatistics]) -> bool {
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
