//! Reads categories, which come as the codes of their levels.

use std::ops::Range;

use ndarray::ArrayView2;

use super::Cells;
use crate::error::{Error, Result};
use crate::simd::{Line, Real};

/// A column for each category. A negative code is passed over.
#[derive(Clone, Copy)]
pub struct Codes<'a> {
    pub(super) codes: ArrayView2<'a, i32>,
    /// How many levels each category has.
    pub(super) levels: &'a [usize],
    pub(super) has_missing: bool,
}

impl<'a> Codes<'a> {
    pub fn new(codes: ArrayView2<'a, i32>, levels: &'a [usize]) -> Result<Self> {
        let (mut are_levels, mut has_missing) = (codes.ncols() == levels.len(), false);
        for (column, &count) in codes.columns().into_iter().zip(levels) {
            let (low, high) = column.fold((0, 0), |(low, high), &x| (x.min(low), x.max(high)));
            (are_levels, has_missing) =
                (are_levels && (high as usize) < count, has_missing || low < 0);
        }
        match are_levels {
            true => Ok(Self { codes, levels, has_missing }),
            false => Err(Error::Value("a category's code is not one of its levels".into())),
        }
    }

    /// Writes a line of indicators for each level; NaN where the category is passed over.
    #[inline(always)]
    pub(super) fn gather<F: Real>(&self, rows: Range<usize>, mut lines: &mut [Line<F>]) {
        for (category, &count) in self.levels.iter().enumerate() {
            let own = lines.split_off_mut(..count).expect("a line for every level");
            let codes = rows.clone().map(|row| self.codes[[row, category]]);
            let mut blank = Line::filled(0.0);
            for (cell, _) in blank.iter_mut().zip(codes.clone()).filter(|(_, code)| *code < 0) {
                *cell = F::of(f64::NAN);
            }
            own.fill(blank);
            for (lane, code) in codes.enumerate().filter(|(_, code)| *code >= 0) {
                own[code as usize][lane] = F::of(1.0);
            }
        }
    }

    pub(super) fn read_row<F: Real>(&self, row: usize, mut out: &mut [F]) {
        for (&code, &count) in self.codes.row(row).iter().zip(self.levels) {
            let own = out.split_off_mut(..count).expect("a cell for every level");
            own.fill(F::of(if code < 0 { f64::NAN } else { 0.0 }));
            usize::try_from(code).iter().for_each(|&level| own[level] = F::of(1.0));
        }
    }

    /// Adds a row whose cells are its levels, counted across the categories.
    pub(super) fn push_row<F: Real>(&self, row: usize, cells: &mut Cells<F>) {
        let mut first = 0;
        for (category, &count) in self.levels.iter().enumerate() {
            if let code @ 0.. = self.codes[[row, category]] {
                cells.push(first + code, F::of(1.0));
            }
            first += count as i32;
        }
        cells.end_row();
    }
}
