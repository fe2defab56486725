//! Finds a panel's missing values, and scales partial distances up to make up for them.

use crate::simd::{Lanes, Line, Real, Simd, steps};

#[inline(always)]
pub(super) fn has_missing<S: Simd, F: Real>(simd: S, panel: &[Line<F>]) -> bool {
    let zero = Lanes::<S, F>::of(simd, 0.0);
    let mut any = zero.lt(zero);
    for line in panel {
        for step in 0..steps(simd) {
            any = any | Lanes::load(simd, line, step).is_nan();
        }
    }
    any.any()
}

#[inline(always)]
pub(super) fn count_missing<S: Simd, F: Real>(simd: S, panel: &[Line<F>], missing: &mut Line<F>) {
    for step in 0..steps(simd) {
        let mut count = Lanes::of(simd, 0.0);
        for line in panel {
            count += Lanes::load(simd, line, step).is_nan().keep(count.like(1.0));
        }
        count.store(missing, step);
    }
}

/// Turns each row's count of `missing` into its coverage, and scales its partial distances by
/// `d / d_j`. An empty row's stay zero.
#[inline(always)]
pub(super) fn make_up_for_missing<S: Simd, F: Real>(
    simd: S,
    width: usize,
    missing: &mut Line<F>,
    distances: &mut [Line<F>],
) {
    let width = Lanes::of(simd, width.max(1) as f64);
    for step in 0..steps(simd) {
        let seen = width - Lanes::load(simd, missing, step);
        (seen / width).store(missing, step);
        let factor = width.like(0.0).lt(seen).keep(width / seen);
        for line in distances.iter_mut() {
            (Lanes::load(simd, line, step) * factor).store(line, step);
        }
    }
}
