//! The distance stage for correlated features: `|W (x - v)|^2`, with `W` lower-triangular.

use std::sync::OnceLock;

use ndarray::{Array2, Array3, s};

use crate::simd::sweep::{Product, sweep};
use crate::simd::{Lanes, Line, Real, Simd, has_many_registers, steps};

/// The leading features of a [`super::Geometry::Full`], laid out for the kernels.
pub(super) struct Whitening<F> {
    pub width: usize,
    centers: Vec<F>,
    whiteners: Vec<F>,
    /// Only rows with missing values need them.
    precisions: OnceLock<Vec<f64>>,
}

impl<F: Real> Whitening<F> {
    pub fn new(centers: &Array2<f64>, whiteners: &Array3<f64>) -> Self {
        let width = whiteners.dim().1;
        Self {
            width,
            centers: centers.slice(s![.., ..width]).iter().map(|&x| F::of(x)).collect(),
            whiteners: whiteners.iter().map(|&x| F::of(x)).collect(),
            precisions: OnceLock::new(),
        }
    }

    /// `W' W`, row-major.
    pub fn precision(&self, cluster: usize) -> &[f64] {
        let size = self.width * self.width;
        let precision = |whitener: &[F]| {
            let entry = |(l, k): (usize, usize)| whitener[l * self.width + k].into();
            let whitener: Array2<f64> = Array2::from_shape_fn((self.width, self.width), entry);
            whitener.t().dot(&whitener)
        };
        let all = || self.whiteners.chunks(size).flat_map(precision).collect();
        &self.precisions.get_or_init(all)[cluster * size..][..size]
    }

    /// Writes the rows less a cluster's centre, a line per feature.
    #[inline(always)]
    pub fn residuals<S: Simd>(
        &self,
        simd: S,
        cluster: usize,
        panel: &[Line<F>],
        out: &mut [Line<F>],
    ) {
        let center = &self.centers[cluster * self.width..][..self.width];
        for ((out, line), &v) in out.iter_mut().zip(panel).zip(center) {
            for step in 0..steps(simd) {
                (Lanes::load(simd, line, step) - Lanes::splat(simd, v)).store(out, step);
            }
        }
    }

    #[inline(always)]
    pub fn add_squares<S: Simd>(
        &self,
        simd: S,
        cluster: usize,
        residuals: &[Line<F>],
        out: &mut Line<F>,
    ) {
        let whitener = &self.whiteners[cluster * self.width * self.width..];
        for step in 0..steps(simd) {
            // The odd rows come first, where they are short.
            let (mut sum, mut row) = (Lanes::of(simd, 0.0), 0);
            if self.width % 2 == 1 {
                sum = self.add_rows::<S, 1>(simd, whitener, &mut row, residuals, step, sum);
            }
            while row < self.width {
                sum = if has_many_registers::<S>() && (self.width - row).is_multiple_of(4) {
                    self.add_rows::<S, 4>(simd, whitener, &mut row, residuals, step, sum)
                } else {
                    self.add_rows::<S, 2>(simd, whitener, &mut row, residuals, step, sum)
                };
            }
            sum.add_to(out, step);
        }
    }

    /// Adds the squares from `N` rows of the whitener, and moves `row` past them.
    #[inline(always)]
    fn add_rows<S: Simd, const N: usize>(
        &self,
        simd: S,
        whitener: &[F],
        row: &mut usize,
        residuals: &[Line<F>],
        step: usize,
        mut sum: Lanes<S, F>,
    ) -> Lanes<S, F> {
        let mut rows = [whitener; N];
        for (i, coefficients) in rows.iter_mut().enumerate() {
            *coefficients = &whitener[(*row + i) * self.width..];
        }
        *row += N;
        for value in sweep::<S, F, Product, N>(simd, &residuals[..*row], step, rows, rows) {
            sum = value.mul_add(value, sum);
        }
        sum
    }
}
