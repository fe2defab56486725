//! Reads numbers that cannot be borrowed as they are: byte-swapped, misaligned or extra long.

use std::ops::Range;

use half::f16;
use ndarray::{ArrayView2, ArrayView3, Axis, s};

use super::view::Number;
use crate::simd::{Line, Real};

/// Turns a column, with a row of bytes for each cell, into values.
type Decoder = fn(ArrayView2<u8>, bool, &mut [f64]);

#[derive(Clone, Copy)]
pub struct Encoded<'a> {
    /// Rows, columns, and each cell's bytes.
    pub(super) bytes: ArrayView3<'a, u8>,
    pub(super) single_precision: bool,
    swapped: bool,
    decode: Decoder,
}

impl<'a> Encoded<'a> {
    /// `kind` is `f` for floats, and `i` or `u` for integers with or without a sign.
    pub fn new(bytes: ArrayView3<'a, u8>, kind: u8, swapped: bool) -> Option<Self> {
        let format = (kind, bytes.len_of(Axis(2)));
        let decode: Decoder = match format {
            (b'f', 2) => decode::<f16, 2>,
            (b'f', 4) => decode::<f32, 4>,
            (b'f', 8) => decode::<f64, 8>,
            (b'f', 16) => decode::<LongDouble, 16>,
            (b'i', 2) => decode::<i16, 2>,
            (b'i', 4) => decode::<i32, 4>,
            (b'i', 8) => decode::<i64, 8>,
            (b'u', 2) => decode::<u16, 2>,
            (b'u', 4) => decode::<u32, 4>,
            (b'u', 8) => decode::<u64, 8>,
            _ => return None,
        };
        let single_precision = format == (b'f', 4);
        (bytes.stride_of(Axis(2)) == 1).then_some(Self { bytes, single_precision, swapped, decode })
    }

    pub(super) fn gather<F: Real>(&self, rows: Range<usize>, lines: &mut [Line<F>]) {
        let mut values = [0.0; <f32 as Real>::ROWS];
        let values = &mut values[..rows.len()];
        let block = self.bytes.slice(s![rows, .., ..]);
        for (line, column) in lines.iter_mut().zip(block.axis_iter(Axis(1))) {
            (self.decode)(column, self.swapped, values);
            line.iter_mut().zip(&*values).for_each(|(cell, &value)| *cell = F::of(value));
        }
    }

    pub(super) fn strip(self, columns: Range<usize>) -> Self {
        Self { bytes: self.bytes.slice_axis_move(Axis(1), columns.into()), ..self }
    }

    pub(super) fn value(&self, row: usize, column: usize) -> f64 {
        let mut value = [0.0];
        (self.decode)(self.bytes.slice(s![row..=row, column, ..]), self.swapped, &mut value);
        value[0]
    }
}

fn decode<T: Number, const N: usize>(column: ArrayView2<u8>, swapped: bool, values: &mut [f64]) {
    for (value, cell) in values.iter_mut().zip(column.outer_iter()) {
        let mut bytes = *cell.as_slice().and_then(<[u8]>::first_chunk::<N>).expect("whole cells");
        if swapped {
            bytes.reverse();
        }
        *value = bytemuck::pod_read_unaligned::<T>(&bytes).value();
    }
}

/// C's 16-byte `long double`: padded 80-bit on x86-64, and IEEE quadruple on ARM.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
struct LongDouble(u128);

impl Number for LongDouble {
    fn value(self) -> f64 {
        let (head, fraction) = if cfg!(target_arch = "x86_64") {
            ((self.0 >> 64) as u16, u128::from(self.0 as u64) << 65 >> 16)
        } else {
            ((self.0 >> 112) as u16, self.0 << 16 >> 16)
        };
        let exponent = i32::from(head & 0x7fff) - 16383;
        if exponent == 16384 && fraction != 0 {
            return f64::NAN;
        }
        let significand = (fraction | 1 << 112) as f64 / (1u128 << 112) as f64;
        // In two steps, since 2^exponent alone may lie outside the range of `f64`.
        let magnitude = significand * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2);
        if head >> 15 == 0 { magnitude } else { -magnitude }
    }
}
