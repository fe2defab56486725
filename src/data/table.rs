//! Borrowed input arrays of any numeric type and any strides.

use std::any::TypeId;
use std::ops::Range;

use bytemuck::Pod;
use half::f16;
use ndarray::{ArrayView2, ArrayViewMut1, Zip, s};
use serde::{Deserialize, Serialize};

use super::Encoded;
use crate::error::{Error, Result};
use crate::simd::{Level, Line, Real, power_of_two_below, rows_to_panel, with_simd};

pub(super) trait Number: Pod {
    fn value(self) -> f64;
}

impl Number for f16 {
    fn value(self) -> f64 {
        self.to_f64()
    }
}

macro_rules! views {
    ($($variant:ident $type:ty),*) => {
        /// A block of columns.
        #[derive(Clone, Copy)]
        pub enum View<'a> {
            Encoded(Encoded<'a>),
            F16(ArrayView2<'a, f16>),
            $($variant(ArrayView2<'a, $type>)),*
        }

        views!(@from F16 f16);
        $(
            views!(@from $variant $type);

            impl Number for $type {
                #[inline(always)]
                fn value(self) -> f64 {
                    self as f64
                }
            }
        )*

        macro_rules! with_array {
            ($view:expr, $array:ident => $body:expr, $encoded:ident => $other:expr) => {
                match $view {
                    View::Encoded($encoded) => $other,
                    View::F16($array) => $body,
                    $(View::$variant($array) => $body),*
                }
            };
        }
    };
    (@from $variant:ident $type:ty) => {
        impl<'a> From<ArrayView2<'a, $type>> for View<'a> {
            fn from(array: ArrayView2<'a, $type>) -> Self {
                Self::$variant(array)
            }
        }
    };
}
views!(F32 f32, F64 f64, I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64);

impl View<'_> {
    pub fn dim(&self) -> (usize, usize) {
        with_array!(self, array => array.dim(), cells => (cells.bytes.dim().0, cells.bytes.dim().1))
    }

    /// Hands `visit` each column and value of `row`.
    #[inline(always)]
    pub fn read(&self, row: usize, mut visit: impl FnMut(usize, f64)) {
        // Indexing inlines into a tight loop, which ndarray's iterators do not.
        with_array!(
            self,
            array => (0..array.ncols()).for_each(|k| visit(k, array[[row, k]].value())),
            cells => (0..cells.bytes.dim().1).for_each(|k| visit(k, cells.value(row, k)))
        )
    }

    fn bytes(&self) -> usize {
        with_array!(
            self,
            array => array.first().map_or(0, size_of_val).saturating_mul(array.len()),
            cells => cells.bytes.len()
        )
    }

    fn is_single_precision(&self) -> bool {
        matches!(self, Self::F32(_) | Self::Encoded(Encoded { single_precision: true, .. }))
    }
}

/// What is known of a source before any of it is read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shape {
    pub rows: usize,
    /// Each view's columns.
    pub widths: Vec<usize>,
    /// Whether every view is `f32`, so that the kernels run in it.
    pub single_precision: bool,
}

/// Views of the same rows, side by side, and the rows' weights.
#[derive(Clone)]
pub struct Table<'a> {
    views: Vec<View<'a>>,
    weights: Option<&'a [f64]>,
    /// Kernels see weights divided by this, which keeps them within the range of `f32`.
    weight_unit: f64,
    /// Where these rows begin in the whole input, if they are one block of it.
    pub first_row: usize,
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
        Ok(Self { views, weights: None, weight_unit: 1.0, first_row: 0, shape })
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

    pub fn weight_unit(&self) -> f64 {
        self.weight_unit
    }

    /// Where `rows` lie, as far as they exist, if they lie in one piece.
    pub(super) fn memory(&self, rows: Range<usize>) -> &'a [u8] {
        let [view] = self.views[..] else { return &[] };
        let bytes: &[u8] = with_array!(
            view,
            array => bytemuck::cast_slice(array.to_slice().unwrap_or(&[])),
            cells => cells.bytes.to_slice().unwrap_or(&[])
        );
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
            with_array!(
                view,
                array => gather(level, array, rows.clone(), staging, lines),
                cells => cells.gather(rows.clone(), lines)
            );
        }
    }

    /// As [`Self::gather`], for rows that lie anywhere.
    pub(super) fn pick(&self, rows: &[usize], mut panel: &mut [Line<f64>]) {
        for (view, &width) in self.views.iter().zip(&self.shape.widths) {
            let lines = panel.split_off_mut(..width).expect("a line for every column");
            with_array!(view, array => {
                for (line, column) in lines.iter_mut().zip(array.columns()) {
                    line.iter_mut().zip(rows).for_each(|(cell, &row)| *cell = column[row].value());
                }
            }, cells => cells.pick(rows, lines));
        }
    }

    /// Fills `line`, which holds one value throughout or earlier weights, with the weights of `rows` and then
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

fn gather<T: Number, F: Real>(
    level: Level,
    array: &ArrayView2<T>,
    rows: Range<usize>,
    staging: &mut Vec<F>,
    lines: &mut [Line<F>],
) {
    let width = lines.len();
    let Some(values) = array.as_slice() else {
        let block = array.slice(s![rows, ..]);
        for (line, column) in lines.iter_mut().zip(block.columns()) {
            let cells = ArrayViewMut1::from(&mut line[..column.len()]);
            Zip::from(cells).and(column).for_each(|cell, value| *cell = F::of(value.value()));
        }
        return;
    };
    let values = &values[rows.start * width..];
    let convert = |to: &mut [F]| {
        let pairs = to.iter_mut().zip(&values[..rows.len() * width]);
        with_simd!(level, _simd => pairs.for_each(|(cell, value)| *cell = F::of(value.value())));
    };
    if let [line] = lines {
        convert(line);
    } else if TypeId::of::<T>() == TypeId::of::<F>() {
        transpose(level, bytemuck::cast_slice(values), lines);
    } else {
        // Whole vectors can then be read from the last row too.
        staging.resize(staging.len().max(rows.len() * width + F::ROWS), F::of(0.0));
        convert(staging);
        transpose(level, staging, lines);
    }
}

fn transpose<F: Real>(level: Level, values: &[F], lines: &mut [Line<F>]) {
    with_simd!(level, simd => rows_to_panel(simd, values, lines.len(), lines));
}
