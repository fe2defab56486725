//! Completes a row's missing values by what a cluster's covariance expects, given the row's other
//! cells.
//!
//! With `P` the precision and `g` the missing values, the residuals there are `-P_gg^-1 (P r)_g`,
//! and their covariance is `P_gg^-1`. The completed row's Mahalanobis distance is that of its own
//! cells.

use std::ops::Range;

use crate::data::Tile;
use crate::simd::{Lanes, Level, Line, Real, ones, steps, with_simd};

/// The rows of a tile that have missing values among its leading features.
#[derive(Default)]
pub(super) struct Patterns {
    /// For each panel, its part of `rows`.
    panels: Vec<Range<usize>>,
    /// Each row's lane, and its part of `features`.
    rows: Vec<(usize, Range<usize>)>,
    features: Vec<usize>,
}

impl Patterns {
    pub fn find<F: Real>(&mut self, level: Level, tile: &Tile<F>, leading: usize) {
        let Self { panels, rows, features } = self;
        (_, _, _) = (panels.clear(), rows.clear(), features.clear());
        for index in 0..tile.panels() {
            let (panel, first_row) = (tile.panel(index), rows.len());
            let mut lanes = 0;
            with_simd!(level, simd => for line in &panel[..leading] {
                for step in 0..steps(simd) {
                    let missing = Lanes::load(simd, line, step).is_nan().bits();
                    lanes |= missing << (step * F::ROWS / steps(simd));
                }
            });
            for lane in ones(lanes) {
                let first = features.len();
                let lines = panel[..leading].iter().enumerate();
                features
                    .extend(lines.filter(|(_, line)| line[lane].into().is_nan()).map(|(k, _)| k));
                rows.push((lane, first..features.len()));
            }
            panels.push(first_row..rows.len());
        }
    }

    /// Each such row's lane, and its missing values in ascending order.
    pub fn in_panel(&self, index: usize) -> impl Iterator<Item = (usize, &[usize])> {
        let rows = self.rows[self.panels[index].clone()].iter();
        rows.map(|(lane, missing)| (*lane, &self.features[missing.clone()]))
    }
}

/// One thread's buffers.
#[derive(Default)]
pub(super) struct Completer {
    /// The last row's `P_gg^-1`, row-major.
    pub covariance: Vec<f64>,
    row: Vec<f64>,
    pulls: Vec<f64>,
}

impl Completer {
    /// Fills the `missing` in one `lane` of `residuals`, and returns `log2 det P_gg`.
    pub fn complete<F: Real>(
        &mut self,
        precision: &[f64],
        residuals: &mut [Line<F>],
        (lane, missing): (usize, &[usize]),
    ) -> f64 {
        let (Self { covariance, row, pulls }, width) = (self, residuals.len());
        (_, _, _) = (covariance.clear(), row.clear(), pulls.clear());
        row.extend(residuals.iter().map(|line| line[lane].into()));
        missing.iter().for_each(|&k| row[k] = 0.0);
        for &k in missing {
            let own = &precision[k * width..][..width];
            pulls.push(ndarray::aview1(own).dot(&ndarray::aview1(row)));
            covariance.extend(missing.iter().map(|&other| own[other]));
        }
        let log_determinant = invert(covariance, missing.len());
        for (&k, own) in missing.iter().zip(covariance.chunks_exact(missing.len())) {
            residuals[k][lane] = F::of(-own.iter().zip(&*pulls).map(|(a, b)| a * b).sum::<f64>());
        }
        log_determinant
    }
}

/// Gauss-Jordan in place, for a positive definite matrix; returns `log2 det`. It runs for every
/// row and cluster on a few values, where a library's allocations would be most of the time.
fn invert(matrix: &mut [f64], size: usize) -> f64 {
    let (mut product, mut logarithm) = (1.0, 0.0);
    for k in 0..size {
        let (before, rest) = matrix.split_at_mut(k * size);
        let (own, after) = rest.split_at_mut(size);
        let pivot = std::mem::replace(&mut own[k], 1.0).max(1e-100);
        own.iter_mut().for_each(|x| *x /= pivot);
        for other in before.chunks_exact_mut(size).chain(after.chunks_exact_mut(size)) {
            let factor = std::mem::take(&mut other[k]);
            other.iter_mut().zip(&*own).for_each(|(x, y)| *x -= factor * y);
        }
        product *= pivot;
        if !(1e-100..1e100).contains(&product) {
            logarithm += std::mem::replace(&mut product, 1.0).log2();
        }
    }
    logarithm + product.log2()
}
