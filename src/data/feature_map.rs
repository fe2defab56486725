//! The last step from the input to the tiles: from the scaled columns to the model's features.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::simd::sweep::{Product, SeenProduct, Term, sweep, sweep_along};
use crate::simd::{Lanes, Level, Line, Real, Simd, has_many_registers, steps, with_simd};

/// Sweeps over a row's missing values, each of which fills them from the row's components so far.
const FILLING_ROUNDS: usize = 4;
/// Columns taken at a time, so that their lines stay in cache while the axes pass.
const SPAN: usize = 128;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum FeatureMap {
    Columns,
    /// A row's coordinates along these orthonormal axes, which are the rows of the array.
    Components(Array2<f64>),
}

/// [`FeatureMap::Components`], laid out for the kernels.
pub struct Projection<F> {
    axes: Vec<F>,
    columns: usize,
}

impl FeatureMap {
    pub fn axes(&self) -> Option<&Array2<f64>> {
        match self {
            Self::Columns => None,
            Self::Components(axes) => Some(axes),
        }
    }

    pub fn projection<F: Real>(&self) -> Option<Projection<F>> {
        let axes = self.axes()?;
        Some(Projection { axes: axes.iter().map(|&x| F::of(x)).collect(), columns: axes.ncols() })
    }
}

impl<F: Real> Projection<F> {
    /// Writes a line for each axis. Only a row without any value gets missing values.
    pub fn of_panel(&self, level: Level, panel: &[Line<F>], out: &mut [Line<F>]) {
        let panel = &panel[..self.columns];
        with_simd!(level, simd => for step in 0..steps(simd) {
            let mut missing = Vec::new();
            for (k, line) in panel.iter().enumerate() {
                let x = Lanes::load(simd, line, step);
                if x.is_nan().any() {
                    missing.push((k, x.like(0.0)));
                }
            }
            if missing.is_empty() {
                self.multiply::<_, Product>(simd, panel, step, out);
            } else {
                self.multiply::<_, SeenProduct>(simd, panel, step, out);
                self.fill(simd, panel, step, &mut missing, out);
            }
        });
    }

    /// Writes one `lane`, from a row without missing values.
    pub(super) fn of_row(&self, level: Level, row: &[F], lane: usize, out: &mut [Line<F>]) {
        let axes = self.axes.chunks(self.columns);
        with_simd!(level, simd => for (line, axis) in out.iter_mut().zip(axes) {
            line[lane] = F::of(sweep_along::<_, F, Product>(simd, row, axis, axis));
        });
    }

    #[inline(always)]
    fn multiply<S: Simd, T: Term>(
        &self,
        simd: S,
        panel: &[Line<F>],
        step: usize,
        out: &mut [Line<F>],
    ) {
        for line in out.iter_mut() {
            Lanes::of(simd, 0.0).store(line, step);
        }
        for (span, lines) in panel.chunks(SPAN).enumerate() {
            if has_many_registers::<S>() {
                self.add_span::<S, T, 4>(simd, lines, span * SPAN, step, out);
            } else {
                self.add_span::<S, T, 2>(simd, lines, span * SPAN, step, out);
            }
        }
    }

    #[inline(always)]
    fn add_span<S: Simd, T: Term, const N: usize>(
        &self,
        simd: S,
        lines: &[Line<F>],
        first: usize,
        step: usize,
        out: &mut [Line<F>],
    ) {
        for (group, out) in out.chunks_mut(N).enumerate() {
            // A short last group repeats its last axis.
            let mut axes = [&self.axes[..]; N];
            for (i, axis) in axes.iter_mut().enumerate() {
                *axis = &axis[(group * N + i.min(out.len() - 1)) * self.columns + first..];
            }
            let sums = sweep::<S, F, T, N>(simd, lines, step, axes, axes);
            for (sum, line) in sums.into_iter().zip(out) {
                sum.add_to(line, step);
            }
        }
    }

    /// Moves the components towards those that fit the row's other cells best (Gauss-Seidel).
    /// `missing` has each column with any missing value, and what fills it so far.
    #[inline(always)]
    fn fill<S: Simd>(
        &self,
        simd: S,
        panel: &[Line<F>],
        step: usize,
        missing: &mut [(usize, Lanes<S, F>)],
        out: &mut [Line<F>],
    ) {
        let zero = Lanes::of(simd, 0.0);
        for _ in 0..FILLING_ROUNDS {
            for (k, filling) in missing.iter_mut() {
                let loadings = self.axes[*k..].iter().step_by(self.columns);
                let mut fitted = zero;
                for (line, &loading) in out.iter().zip(loadings.clone()) {
                    fitted =
                        Lanes::load(simd, line, step).mul_add(Lanes::splat(simd, loading), fitted);
                }
                let change = Lanes::load(simd, &panel[*k], step).is_nan().keep(fitted - *filling);
                *filling += change;
                for (line, &loading) in out.iter_mut().zip(loadings) {
                    (change * Lanes::splat(simd, loading)).add_to(line, step);
                }
            }
        }
        if missing.len() == panel.len() {
            let mut empty = zero.le(zero);
            for line in panel {
                empty = empty & Lanes::load(simd, line, step).is_nan();
            }
            for line in out {
                empty.keep(zero.like(f64::NAN)).add_to(line, step);
            }
        }
    }
}
