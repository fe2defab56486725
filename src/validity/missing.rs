//! Fills the missing values in rows that are to be judged or drawn.

use ndarray::{ArrayView2, ArrayViewMut2, Axis};

use super::points::READ_COST;
use crate::data::View;
use crate::error::Result;
use crate::runtime::{Runtime, chunks};

/// Gives each missing value the row's membership-weighted mean of the centres. Returns the rows
/// that had no value at all.
pub fn fill_missing(
    mut rows: ArrayViewMut2<f64>,
    memberships: View,
    centers: ArrayView2<f64>,
    runtime: &Runtime,
) -> Result<Vec<usize>> {
    let (count, width) = rows.dim();
    let length = count.div_ceil(chunks(count, width * READ_COST).len().max(1)).max(1);
    let parts = rows.axis_chunks_iter_mut(Axis(0), length).enumerate();
    let empty = runtime.map(parts, |(part, mut rows)| {
        let (mut shares, mut empty) = (vec![0.0; centers.nrows()], Vec::new());
        // A sum is a quick look at every cell.
        if !rows.sum().is_nan() {
            return Ok(empty);
        }
        for (mut values, row) in rows.rows_mut().into_iter().zip(part * length..) {
            // A row that is all noise has no shares to go by, and gets the centres' mean.
            memberships.read(row, |cluster, share| shares[cluster] = share + 1e-300);
            let (total, mut missing) = (shares.iter().sum::<f64>(), 0);
            for (k, value) in values.iter_mut().enumerate().filter(|(_, value)| value.is_nan()) {
                *value = shares.iter().zip(centers.column(k)).map(|(u, v)| u / total * v).sum();
                missing += 1;
            }
            empty.extend((missing == width).then_some(row));
        }
        Ok(empty)
    })?;
    Ok(empty.concat())
}
