//! The input: views of the same rows, side by side, and the rows' weights.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::View;
use crate::error::{Error, Result};
use crate::runtime::even_ranges;
use crate::simd::{Level, Line, Real, power_of_two_below};

/// A source's size and precision, which are known before any of it is read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shape {
    pub rows: usize,
    /// Each view's columns.
    pub widths: Vec<usize>,
    /// Whether every view is `f32`, so that the kernels run in it.
    pub single_precision: bool,
}

#[derive(Clone)]
pub struct Table<'a> {
    views: Vec<View<'a>>,
    weights: Option<&'a [f64]>,
    /// Kernels see weights divided by this, which keeps them within the range of `f32`.
    weight_unit: f64,
    /// Where these cells begin in the whole input, if they are a part of it.
    pub first_row: usize,
    pub(super) first_column: usize,
    pub shape: Shape,
}

impl<'a> Table<'a> {
    pub fn new(views: Vec<View<'a>>) -> Result<Self> {
        let (rows, widths): (Vec<_>, _) = views.iter().map(View::dim).unzip();
        if rows.is_empty() || rows.iter().any(|&count| count != rows[0]) {
            return Err(Error::Value(format!("views need equal row counts, got {rows:?}")));
        }
        let single_precision = views.iter().all(View::is_single_precision);
        let shape = Shape { rows: rows[0], widths, single_precision };
        Ok(Self { views, weights: None, weight_unit: 1.0, first_row: 0, first_column: 0, shape })
    }

    /// A table of one view.
    pub fn of(view: impl Into<View<'a>>) -> Self {
        Self::new(vec![view.into()]).expect("one view has one row count")
    }

    pub fn weighted(self, weights: Option<&'a [f64]>) -> Result<Self> {
        let Some(given) = weights else { return Ok(self) };
        if given.len() != self.shape.rows {
            return Err(Error::Value(format!(
                "sample_weight has shape ({},), but there are {} rows; give one weight a row",
                given.len(),
                self.shape.rows
            )));
        }
        if let Some(row) = given.iter().position(|weight| !(0.0..=1e150).contains(weight)) {
            return Err(Error::Value(format!(
                "sample_weight[{}] is {:?}; each row's weight must be from 0 to 1e150",
                self.first_row + row,
                given[row]
            )));
        }
        let weight_unit = power_of_two_below::<f64>(given.iter().copied().fold(0.0, f64::max));
        Ok(Self { weights, weight_unit, ..self })
    }

    pub fn views(&self) -> &[View<'a>] {
        &self.views
    }

    pub fn width(&self) -> usize {
        self.shape.widths.iter().sum()
    }

    pub fn bytes(&self) -> usize {
        self.views.iter().map(View::bytes).fold(0, usize::saturating_add)
    }

    pub fn weights(&self) -> Option<&'a [f64]> {
        self.weights
    }

    pub(super) fn weight_of(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    pub fn weight_unit(&self) -> f64 {
        self.weight_unit
    }

    /// Tables of at most `width` neighbouring columns.
    pub(super) fn strips(&self, width: usize) -> Vec<Self> {
        let mut first_column = self.first_column;
        let mut strips = Vec::new();
        for (view, &columns) in self.views.iter().zip(&self.shape.widths) {
            for columns in even_ranges(columns, columns.div_ceil(width)) {
                let shape = Shape { widths: vec![columns.len()], ..self.shape };
                let views = vec![view.strip(columns.clone())];
                strips.push(Self { views, shape, first_column, ..*self });
                first_column += columns.len();
            }
        }
        strips
    }

    /// The bytes of `rows`, cut at the table's end; empty unless they are contiguous.
    pub(super) fn memory(&self, rows: Range<usize>) -> &'a [u8] {
        let [view] = self.views[..] else { return &[] };
        let bytes = view.memory();
        let row = bytes.len() / self.shape.rows;
        &bytes[(rows.start * row).min(bytes.len())..(rows.end * row).min(bytes.len())]
    }

    /// Copies at most a line's worth of `rows` into `panel`. Lanes beyond them may hold anything.
    pub(super) fn gather<F: Real>(
        &self,
        level: Level,
        rows: Range<usize>,
        staging: &mut Vec<F>,
        mut panel: &mut [Line<F>],
    ) {
        for (view, &width) in self.views.iter().zip(&self.shape.widths) {
            let lines = panel.split_off_mut(..width).expect("a line for every column");
            view.gather(level, rows.clone(), staging, lines);
        }
    }

    pub(super) fn read_row<F: Real>(&self, row: usize, mut out: &mut [F]) {
        for (view, &width) in self.views.iter().zip(&self.shape.widths) {
            view.read_row(row, out.split_off_mut(..width).expect("a cell for every column"));
        }
    }

    /// Fills `line`, which holds ones or earlier weights, with the weights of `rows` and then
    /// zeros. Returns whether all are positive.
    #[inline]
    pub(super) fn gather_weights<F: Real>(&self, rows: Range<usize>, line: &mut Line<F>) -> bool {
        let full = rows.len() == F::ROWS;
        let Some(weights) = self.weights else {
            // A line that ends in 1 is all ones already.
            if !full || line[F::ROWS - 1] != F::of(1.0) {
                *line = Line::filled(1.0);
                line[rows.len()..].fill(F::of(0.0));
            }
            return full;
        };
        let factor = self.weight_unit.recip();
        *line = Line::filled(0.0);
        line.iter_mut().zip(&weights[rows]).for_each(|(to, from)| *to = F::of(from * factor));
        line.iter().fold(true, |all, &weight| all & (weight > F::of(0.0)))
    }
}
