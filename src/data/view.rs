//! Reads a borrowed array of any numeric type and any strides.

use std::any::TypeId;
use std::ops::Range;

use bytemuck::Pod;
use half::f16;
use ndarray::{ArrayView1, ArrayView2, Axis};

use super::{Encoded, Scratch};
use crate::error::Result;
use crate::simd::{Level, Line, Real, rows_to_panel, with_simd};

/// Rows that lie apart are copied together first, if they have this many cells.
const MIN_STAGED: usize = 16;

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

impl<'a> View<'a> {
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

    pub(super) fn bytes(&self) -> usize {
        with_array!(
            self,
            array => array.first().map_or(0, size_of_val).saturating_mul(array.len()),
            cells => cells.bytes.len()
        )
    }

    pub(super) fn is_single_precision(&self) -> bool {
        matches!(self, Self::F32(_) | Self::Encoded(Encoded { single_precision: true, .. }))
    }

    pub(super) fn strip(self, columns: Range<usize>) -> Self {
        with_array!(
            self,
            array => array.slice_axis_move(Axis(1), columns.into()).into(),
            cells => Self::Encoded(cells.strip(columns))
        )
    }

    /// The view's bytes if they are contiguous, else an empty slice.
    pub(super) fn memory(self) -> &'a [u8] {
        with_array!(
            self,
            array => bytemuck::cast_slice(array.to_slice().unwrap_or(&[])),
            cells => cells.bytes.to_slice().unwrap_or(&[])
        )
    }

    pub(crate) fn read_row<F: Real>(&self, row: usize, out: &mut [F]) {
        with_array!(
            self,
            array => convert_strided(array.row(row), out),
            _cells => self.read(row, |column, value| out[column] = F::of(value))
        );
    }

    /// As [`Self::gather`] for rows that lie anywhere, times `factor`. Other lanes stay as they
    /// are.
    pub fn pick(
        &self,
        rows: impl IntoIterator<Item = usize>,
        factor: f64,
        lines: &mut [Line<f64>],
    ) {
        for (lane, row) in rows.into_iter().enumerate() {
            self.read(row, |column, value| lines[column][lane] = value * factor);
        }
    }

    /// All rows as they are, panel by panel, padded with zeros.
    pub fn panels<F: Real>(&self, level: Level) -> Result<Scratch<F>> {
        let ((count, width), mut staging) = (self.dim(), Vec::new());
        let mut lines = Scratch::new(count.div_ceil(F::ROWS) * width)?;
        for (index, panel) in lines.chunks_mut(width.max(1)).enumerate() {
            let rows = index * F::ROWS..count.min((index + 1) * F::ROWS);
            self.gather(level, rows.clone(), &mut staging, panel);
            panel.iter_mut().for_each(|line| line[rows.len()..].fill(F::of(0.0)));
        }
        Ok(lines)
    }

    /// Copies at most a line's worth of `rows` into `lines`. Lanes beyond them may hold anything.
    pub(crate) fn gather<F: Real>(
        &self,
        level: Level,
        rows: Range<usize>,
        staging: &mut Vec<F>,
        lines: &mut [Line<F>],
    ) {
        with_array!(
            self,
            array => gather(level, array, rows, staging, lines),
            cells => cells.gather(rows, lines)
        );
    }
}

fn gather<T: Number, F: Real>(
    level: Level,
    array: &ArrayView2<T>,
    rows: Range<usize>,
    staging: &mut Vec<F>,
    lines: &mut [Line<F>],
) {
    let (width, cells) = (lines.len(), rows.len() * lines.len());
    let whole = array.as_slice().map(|values| &values[rows.start * width..]);
    let block = || array.slice_axis(Axis(0), rows.clone().into());
    match (whole, &mut *lines) {
        (Some(values), [line]) => with_simd!(level, _simd => convert(&values[..cells], line)),
        (Some(values), _) if TypeId::of::<T>() == TypeId::of::<F>() => {
            transpose(level, bytemuck::cast_slice(values), lines);
        }
        (None, _) if width < MIN_STAGED || array.stride_of(Axis(1)) != 1 => {
            let block = block();
            with_simd!(level, _simd => for (line, column) in lines.iter_mut().zip(block.columns()) {
                convert_strided(column, line);
            });
        }
        _ => {
            // Whole vectors can then be read from the last row too.
            staging.resize(staging.len().max(cells + F::ROWS), F::of(0.0));
            with_simd!(level, _simd => match whole {
                Some(values) => convert(&values[..cells], staging),
                None => for (row, out) in block().rows().into_iter().zip(staging.chunks_mut(width)) {
                    convert_strided(row, out);
                },
            });
            transpose(level, staging, lines);
        }
    }
}

#[inline(always)]
fn convert<T: Number, F: Real>(values: &[T], out: &mut [F]) {
    for (cell, value) in out.iter_mut().zip(values) {
        *cell = F::of(value.value());
    }
}

#[inline(always)]
fn convert_strided<T: Number, F: Real>(values: ArrayView1<T>, out: &mut [F]) {
    if let Some(values) = values.as_slice() {
        return convert(values, out);
    }
    for (k, cell) in out[..values.len()].iter_mut().enumerate() {
        *cell = F::of(values[k].value());
    }
}

fn transpose<F: Real>(level: Level, values: &[F], lines: &mut [Line<F>]) {
    with_simd!(level, simd => rows_to_panel(simd, values, lines.len(), lines));
}
