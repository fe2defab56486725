//! Moves values between lanes: between rows and panels, and from vectors to their sums.

use fearless_simd::prelude::*;

use super::lanes::Vector;
use super::{Lanes, Line, Real};

/// Lanes in the widest vector.
const MAX_LANES: usize = 16;

/// Fills `panel` with the first [`Real::ROWS`] rows of `values`, which start `stride` apart.
/// What lies past the end of `values` is zero.
#[inline(always)]
pub fn rows_to_panel<S: Simd, F: Real>(
    simd: S,
    values: &[F],
    stride: usize,
    panel: &mut [Line<F>],
) {
    let width = Lanes::<S, F>::WIDTH;
    for row in (0..F::ROWS).step_by(width) {
        if row * stride >= values.len() {
            return panel.iter_mut().for_each(|line| line[row..].fill(F::of(0.0)));
        }
        for (block, lines) in panel.chunks_mut(width).enumerate() {
            let mut square = [Vector::<S, F>::splat(simd, F::of(0.0)); MAX_LANES];
            let (corner, edge);
            let start = row * stride + block * width;
            let stride =
                if let Some(inside) = values.get(start..start + (width - 1) * stride + width) {
                    corner = inside;
                    stride
                } else {
                    edge = square_at_the_edge(values, start, stride, width);
                    corner = &edge;
                    width
                };
            for (i, vector) in square[..width].iter_mut().enumerate() {
                *vector = Vector::<S, F>::from_slice(simd, &corner[i * stride..][..width]);
            }
            transpose::<S, F>(&mut square);
            for (i, column) in square[..width].iter().enumerate() {
                if let Some(line) = lines.get_mut(i) {
                    column.store_slice(&mut line[row..][..width]);
                }
            }
        }
    }
}

#[cold]
fn square_at_the_edge<F: Real>(
    values: &[F],
    start: usize,
    stride: usize,
    width: usize,
) -> [F; MAX_LANES * MAX_LANES] {
    let mut square = [F::of(0.0); MAX_LANES * MAX_LANES];
    for (i, row) in square.chunks_mut(width).take(width).enumerate() {
        let rest = values.get(start + i * stride..).unwrap_or_default();
        row.iter_mut().zip(rest).for_each(|(to, from)| *to = *from);
    }
    square
}

/// A perfect shuffle, log2(width) times over, is a transposition.
#[inline(always)]
fn transpose<S: Simd, F: Real>(square: &mut [Vector<S, F>; MAX_LANES]) {
    let width = Lanes::<S, F>::WIDTH;
    for _ in 0..width.ilog2() {
        let before = *square;
        for i in 0..width / 2 {
            (square[2 * i], square[2 * i + 1]) = before[i].interleave(before[i + width / 2]);
        }
    }
}

/// Fills the row-major `rows`, at most a line's worth, from `panel`.
#[inline(always)]
pub fn panel_to_rows<S: Simd, F: Real>(simd: S, panel: &[Line<F>], rows: &mut [F]) {
    let (width, columns) = (Lanes::<S, F>::WIDTH, panel.len());
    for (group, rows) in rows.chunks_mut(width * columns).enumerate() {
        let (lane, mut done) = (group * width % F::ROWS, 0);
        if rows.len() == width * columns {
            for lines in panel.chunks_exact(width) {
                let mut square = [Vector::<S, F>::splat(simd, F::of(0.0)); MAX_LANES];
                for i in 0..width {
                    square[i] = Vector::<S, F>::from_slice(simd, &lines[i][lane..][..width]);
                }
                transpose::<S, F>(&mut square);
                for (i, row) in square[..width].iter().enumerate() {
                    row.store_slice(&mut rows[i * columns + done..][..width]);
                }
                done += width;
            }
        }
        for (column, line) in panel.iter().enumerate().skip(done) {
            for i in 0..width {
                if let Some(cell) = rows.get_mut(i * columns + column) {
                    *cell = line[lane + i];
                }
            }
        }
    }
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
