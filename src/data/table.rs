//! The input: views of the same rows, side by side, and the rows' weights.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Codes, Contents, Storage, View};
use crate::error::{Error, Result};
use crate::runtime::even_ranges;
use crate::simd::{Level, Line, Real, power_of_two_below};

/// A source's size and precision, which are known before any of it is read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shape {
    pub rows: usize,
    /// Each view's columns, with the indicators of its categories.
    pub widths: Vec<usize>,
    pub contents: Vec<Contents>,
    /// Whether every view is `f32`, so that the kernels run in it.
    pub single_precision: bool,
}

impl Shape {
    pub fn has_missing_codes(&self) -> bool {
        self.contents.iter().any(|contents| contents.has_missing_codes)
    }
}

#[derive(Clone)]
pub struct Table<'a> {
    storages: Vec<Storage<'a>>,
    /// Whether categories are read as indicator columns, or only as [`Self::codes`].
    pub(super) has_indicators: bool,
    weights: Option<&'a [f64]>,
    /// Kernels see weights divided by this, which keeps them within the range of `f32`.
    weight_unit: f64,
    /// Where these cells begin in the whole input, if they are a part of it.
    pub first_row: usize,
    pub(super) first_column: usize,
    pub shape: Shape,
}

impl<'a> Table<'a> {
    pub fn new(storages: Vec<Storage<'a>>) -> Result<Self> {
        let (rows, mut widths): (Vec<_>, Vec<_>) = storages.iter().map(Storage::dim).unzip();
        if rows.is_empty() || rows.iter().any(|&count| count != rows[0]) {
            return Err(Error::Value(format!("views need equal row counts, got {rows:?}")));
        }
        let contents: Vec<_> = storages.iter().map(Storage::contents).collect();
        widths.iter_mut().zip(&contents).for_each(|(width, own)| *width += own.indicators());
        let single_precision = storages.iter().all(Storage::is_single_precision);
        Ok(Self {
            shape: Shape { rows: rows[0], widths, contents, single_precision },
            storages,
            has_indicators: true,
            weights: None,
            weight_unit: 1.0,
            first_row: 0,
            first_column: 0,
        })
    }

    /// A table of one view.
    pub fn of(view: impl Into<Storage<'a>>) -> Self {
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

    pub(super) fn storages(&self) -> &[Storage<'a>] {
        &self.storages
    }

    /// Those that are plain arrays.
    pub fn views(&self) -> Vec<View<'a>> {
        let view = |storage: &Storage<'a>| match *storage {
            Storage::Dense(view) => Some(view),
            _ => None,
        };
        self.storages.iter().filter_map(view).collect()
    }

    /// The categories, if they are not read as indicator columns.
    pub fn codes(&self) -> Option<Codes<'a>> {
        match self.storages[..] {
            [Storage::Coded(_, codes)] if !self.has_indicators => Some(codes),
            _ => None,
        }
    }

    /// Each view's columns, as they are read.
    fn widths(&self) -> impl Iterator<Item = usize> {
        let widths = self.storages.iter().zip(&self.shape.widths);
        widths.map(|(storage, &all)| if self.has_indicators { all } else { storage.dim().1 })
    }

    pub fn width(&self) -> usize {
        self.widths().sum()
    }

    pub fn bytes(&self) -> usize {
        self.storages.iter().map(Storage::bytes).fold(0, usize::saturating_add)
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

    /// Tables of at most `width` neighbouring columns, if every view is a plain array.
    pub(super) fn strips(&self, width: usize) -> Vec<Self> {
        let mut first_column = self.first_column;
        let mut strips = Vec::new();
        for (view, &columns) in self.views().iter().zip(&self.shape.widths) {
            for columns in even_ranges(columns, columns.div_ceil(width)) {
                let (widths, contents) = (vec![columns.len()], vec![Contents::default()]);
                let shape = Shape { widths, contents, ..self.shape };
                let storages = vec![view.strip(columns.clone()).into()];
                strips.push(Self { storages, shape, first_column, ..*self });
                first_column += columns.len();
            }
        }
        strips
    }

    /// The bytes of `rows`, cut at the table's end; empty unless they are contiguous.
    pub(super) fn memory(&self, rows: Range<usize>) -> &'a [u8] {
        let [Storage::Dense(view)] = self.storages[..] else { return &[] };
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
        for (view, width) in self.storages.iter().zip(self.widths()) {
            let lines = panel.split_off_mut(..width).expect("a line for every column");
            view.gather(level, rows.clone(), staging, lines);
        }
    }

    pub(super) fn read_row<F: Real>(&self, row: usize, mut out: &mut [F]) {
        for (view, width) in self.storages.iter().zip(self.widths()) {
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
