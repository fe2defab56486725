//! Checks the rows and merges equal ones into weighted points, so that duplicates cost nothing.

use crate::data::filled;
use crate::error::{Cell, Error, Result};
use crate::runtime::Runtime;

/// Rows are counted in `u32`, and ranks are compared as the bits of finite `f32` values.
const MAX_ROWS: usize = 2_000_000_000;
const ROWS_BETWEEN_CHECKS: usize = 1 << 10;
/// Values that one task hashes.
const HASHED_VALUES: usize = 1 << 17;

/// A row-major table.
#[derive(Clone, Copy)]
pub struct RowMajor<'a> {
    pub values: &'a [f64],
    pub width: usize,
}

impl<'a> RowMajor<'a> {
    pub fn rows(self) -> usize {
        self.values.len() / self.width
    }

    #[inline(always)]
    pub fn row(self, row: u32) -> &'a [f64] {
        &self.values[row as usize * self.width..][..self.width]
    }
}

/// The first of `weight` equal rows.
#[derive(Clone, Copy)]
pub struct Point {
    pub row: u32,
    pub weight: u32,
}

/// The distinct points, and for each row the first row that equals it, unless all differ.
pub fn distinct(table: RowMajor, runtime: &Runtime) -> Result<(Vec<Point>, Vec<u32>)> {
    let rows = table.rows();
    if rows > MAX_ROWS {
        return Err(Error::Value(format!(
            "X has {rows} rows, but density peaks take at most {MAX_ROWS}; pass a sample"
        )));
    }
    let mut slots = filled((rows + rows / 2).next_power_of_two(), u32::MAX)?;
    // Each entry is a hash until its row has been looked up.
    let mut originals = hashes(table, runtime)?;
    let mut points = filled(rows, Point { row: 0, weight: 0 })?;
    let last_slot = slots.len() - 1;
    for (row, original) in originals.iter_mut().enumerate() {
        if row.is_multiple_of(ROWS_BETWEEN_CHECKS) {
            runtime.check()?;
        }
        let mut slot = *original as usize & last_slot;
        while slots[slot] != u32::MAX && table.row(slots[slot]) != table.row(row as u32) {
            slot = (slot + 1) & last_slot;
        }
        let first = slots[slot].min(row as u32);
        (slots[slot], *original) = (first, first);
        points[first as usize] = Point { row: first, weight: points[first as usize].weight + 1 };
    }
    points.retain(|point| point.weight > 0);
    points.shrink_to_fit();
    let originals = if points.len() < rows { originals } else { Vec::new() };
    Ok((points, originals))
}

fn hashes(table: RowMajor, runtime: &Runtime) -> Result<Vec<u32>> {
    let mut hashes = filled(table.rows(), 0)?;
    let share = (HASHED_VALUES / table.width).max(1);
    runtime.map(hashes.chunks_mut(share).enumerate(), |(part, hashes)| {
        for (hashed, row) in hashes.iter_mut().zip(part * share..) {
            *hashed = hash(table.row(row as u32), row)?;
        }
        Ok(())
    })?;
    Ok(hashes)
}

fn hash(values: &[f64], row: usize) -> Result<u32> {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let mix = |bits: u64| {
        let product = u128::from(bits) * u128::from(ODD);
        product as u64 ^ (product >> 64) as u64
    };
    let (mut sum, mut salt) = (0u64, ODD);
    for (column, &value) in values.iter().enumerate() {
        if value.is_nan() {
            let problem = "is missing (NaN); fill or drop such cells".into();
            return Err(Error::Input { row: Some(row), column, problem });
        } else if value.is_infinite() {
            return Err(Error::non_finite(Cell { row, column, value }));
        }
        // Adding zero makes -0.0 hash as 0.0.
        sum = sum.wrapping_add(mix((value + 0.0).to_bits().rotate_left(32) ^ salt));
        salt = salt.wrapping_add(ODD);
    }
    Ok((mix(sum) >> 16) as u32)
}
