//! Moves values between lanes: rows into panels, and vectors into their sums.

use fearless_simd::prelude::*;

use super::lanes::Vector;
use super::{Lanes, Line, Real};

/// Lanes in the widest vector.
const MOST_LANES: usize = 16;

/// Fills `panel` with the first [`Real::ROWS`] rows of `values`, which start `stride` apart.
/// Returns `false`, doing nothing, unless `values` runs a vector's width past the last row.
#[inline(always)]
pub fn rows_to_panel<S: Simd, F: Real>(
    simd: S,
    values: &[F],
    stride: usize,
    panel: &mut [Line<F>],
) -> bool {
    let width = Lanes::<S, F>::WIDTH;
    if values.len() < (F::ROWS - 1) * stride + panel.len().next_multiple_of(width) {
        return false;
    }
    for row in (0..F::ROWS).step_by(width) {
        for (block, lines) in panel.chunks_mut(width).enumerate() {
            let corner = &values[row * stride + block * width..];
            let mut square = [Vector::<S, F>::splat(simd, F::of(0.0)); MOST_LANES];
            for i in 0..width {
                square[i] = Vector::<S, F>::from_slice(simd, &corner[i * stride..][..width]);
            }
            // A perfect shuffle, log2(width) times over, is a transposition.
            for _ in 0..width.ilog2() {
                let before = square;
                for i in 0..width / 2 {
                    (square[2 * i], square[2 * i + 1]) =
                        before[i].interleave(before[i + width / 2]);
                }
            }
            for (i, column) in square[..width].iter().enumerate() {
                if let Some(line) = lines.get_mut(i) {
                    column.store_slice(&mut line[row..][..width]);
                }
            }
        }
    }
    true
}

/// The sum of each vector's lanes, for far less than summing them one by one.
/// `N` is a power of two, at most 16.
#[inline(always)]
pub fn sum_each<S: Simd, F: Real, const N: usize>(mut vectors: [Vector<S, F>; N]) -> [F; N] {
    let width = Lanes::<S, F>::WIDTH;
    for round in 0..width.ilog2() {
        let left = (N >> round).max(1);
        for i in 0..left.div_ceil(2) {
            let (even, odd) = vectors[2 * i].deinterleave(vectors[(2 * i + 1).min(left - 1)]);
            vectors[i] = even + odd;
        }
    }
    let mut sums = [F::of(0.0); N];
    for (sums, vector) in sums.chunks_mut(width).zip(&vectors) {
        sums.copy_from_slice(&vector.as_slice()[..sums.len()]);
    }
    sums
}
