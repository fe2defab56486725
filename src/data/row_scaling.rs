//! Scales each row by its own length, or by its own mean and deviation; counts are weighed first.
//!
//! Missing values stay missing, and the cells that a row has stand in for them. A flat row becomes
//! zeros.

use super::{Column, RowScaling};
use crate::simd::{Lanes, Level, Line, Real, Simd, steps, with_simd};

impl RowScaling {
    pub(super) fn scale_panel<F: Real>(
        self,
        level: Level,
        lines: &mut [Line<F>],
        columns: &[Column],
    ) {
        if self == Self::Counts {
            with_simd!(level, simd => for (line, column) in lines.iter_mut().zip(columns) {
                for step in 0..steps(simd) {
                    let x = Lanes::load(simd, line, step);
                    (damped(x) * x.like(column.idf)).store(line, step);
                }
            });
        }
        let (width, cells) = (lines.len(), bytemuck::cast_slice_mut::<_, F>(lines));
        with_simd!(level, simd => for step in 0..steps(simd) {
            self.scale(simd, width, &mut cells[step * F::ROWS / steps(simd)..], false);
        });
    }

    pub(super) fn scale_row<F: Real>(
        self,
        level: Level,
        row: &mut [F],
        idfs: impl Iterator<Item = f64>,
    ) {
        let mut cells = vec![F::of(f64::NAN); row.len().next_multiple_of(F::ROWS)];
        cells[..row.len()].copy_from_slice(row);
        if self == Self::Counts {
            with_simd!(level, simd => for cells in cells.chunks_mut(F::ROWS / steps(simd)) {
                damped(Lanes::from_slice(simd, cells)).to_slice(cells);
            });
            cells.iter_mut().zip(idfs).for_each(|(cell, idf)| *cell *= F::of(idf));
        }
        with_simd!(level, simd => self.scale(simd, row.len(), &mut cells, true));
        row.copy_from_slice(&cells[..row.len()]);
    }

    /// `cells` begin with one step of a panel, unless the lanes run `along` a single row.
    #[inline(always)]
    fn scale<S: Simd, F: Real>(self, simd: S, width: usize, cells: &mut [F], along: bool) {
        let (zero, one, half) = (Lanes::of(simd, 0.0), Lanes::of(simd, 1.0), Lanes::of(simd, 0.5));
        let stride = if along { Lanes::<S, F>::LEN } else { F::ROWS };
        let (mut low, mut high) = (one.like(F::MAX), one.like(-F::MAX));
        for cells in cells.chunks(stride) {
            let x = Lanes::from_slice(simd, cells);
            (low, high) = (x.lt(low).select(x, low), high.lt(x).select(x, high));
        }
        if along {
            (low, high) = (one.like(low.least()), one.like(high.greatest()));
        }
        // Bring the row into [-1, 1] first, so that its squares neither overflow nor vanish.
        let largest = low.abs().max(high.abs());
        let (middle, reach) = match self {
            Self::UnitLength | Self::Counts => (zero, largest),
            Self::ZScore => (low * half + high * half, high * half - low * half),
        };
        let shrink = one / reach.max(one.like(F::MIN_POSITIVE));
        let (mut count, mut sum, mut squares) = (zero, zero, zero);
        for cells in cells.chunks(stride) {
            let x = (Lanes::from_slice(simd, cells) - middle) * shrink;
            let (seen, x) = (!x.is_nan(), (!x.is_nan()).keep(x));
            (count, sum, squares) = (count + seen.keep(one), sum + x, x.mul_add(x, squares));
        }
        if along {
            (count, sum, squares) =
                (one.like(count.sum()), one.like(sum.sum()), one.like(squares.sum()));
        }
        let (mean, variance) = match self {
            Self::UnitLength | Self::Counts => (zero, squares * (one.like(width as f64) / count)),
            Self::ZScore => (sum / count, (squares - sum * sum / count) / count),
        };
        let varies = (largest * one.like(2.0 * F::EPSILON)).lt(reach) & zero.lt(variance);
        let (mean, factor) = (varies.keep(mean), varies.keep(one / variance.sqrt()));
        for cells in cells.chunks_mut(stride) {
            (((Lanes::from_slice(simd, cells) - middle) * shrink - mean) * factor).to_slice(cells);
        }
    }
}

/// `log1p`, mirrored for negative values.
#[inline(always)]
fn damped<S: Simd, F: Real>(x: Lanes<S, F>) -> Lanes<S, F> {
    let (size, zero) = (x.abs().ln_1p(), x.like(0.0));
    x.lt(zero).select(zero - size, size)
}
