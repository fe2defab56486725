//! Applies a [`Scaling`] to a panel.

use std::ops::Range;

use super::{Column, RowScaling, Scaling};
use crate::simd::{Lanes, Level, Line, Real, Simd, power_of_two_below, with_simd};

/// `(x * shrink + shift) * stretch`. The first factor is a power of two, so it rounds nothing and
/// keeps the difference from overflowing.
struct Feature<'a, F> {
    source: usize,
    /// The column, if it is first clipped or logged.
    bent: Option<&'a Column>,
    shrink: F,
    shift: F,
    stretch: F,
}

pub(super) struct Scaler<'a, F> {
    row_scalings: Vec<(Range<usize>, RowScaling)>,
    features: Vec<Feature<'a, F>>,
}

impl<'a, F: Real> Scaler<'a, F> {
    pub fn new(scaling: &'a Scaling) -> Self {
        let mut features = Vec::with_capacity(scaling.columns.len());
        features.extend(scaling.live_columns().map(|source| {
            let column = &scaling.columns[source];
            let shrink = power_of_two_below::<F>(column.unit).recip();
            Feature {
                source,
                bent: (column.clips() || column.logarithm.is_some()).then_some(column),
                shrink: F::of(shrink),
                shift: F::of(-column.origin * shrink),
                stretch: F::of((column.unit * shrink).recip()),
            }
        }));
        let views = scaling.input_ranges().into_iter().zip(&scaling.views);
        let row_scalings = views.filter_map(|(range, view)| Some((range, view.rows?))).collect();
        Self { row_scalings, features }
    }

    /// Scales a line for each input column in place, and moves the live ones to the front. Rows
    /// whose weight in `absent` is zero become zeros, so that no distance to them overflows.
    pub fn apply(&self, level: Level, panel: &mut [Line<F>], absent: Option<&Line<F>>) {
        for (columns, kind) in &self.row_scalings {
            with_simd!(level, simd => scale_rows(simd, *kind, &mut panel[columns.clone()]));
        }
        with_simd!(level, simd => self.scale_columns(simd, panel, absent));
    }

    #[inline(always)]
    fn scale_columns<S: Simd>(&self, simd: S, panel: &mut [Line<F>], absent: Option<&Line<F>>) {
        for (k, feature) in self.features.iter().enumerate() {
            let Feature { source, bent, shrink, shift, stretch } = *feature;
            for step in 0..Lanes::<S, F>::STEPS {
                let mut x = Lanes::load(simd, &panel[source], step);
                if let Some(column) = bent {
                    let (low, high) = (x.like(column.low), x.like(column.high));
                    x = x.lt(low).select(low, high.lt(x).select(high, x));
                    if let Some(log) = column.logarithm {
                        x = ((x - x.like(log.shift)) / x.like(log.width)).ln_1p();
                    }
                }
                x = x.mul_add(Lanes::splat(simd, shrink), Lanes::splat(simd, shift))
                    * Lanes::splat(simd, stretch);
                if let Some(weights) = absent {
                    x = x.like(0.0).lt(Lanes::load(simd, weights, step)).keep(x);
                }
                x.store(&mut panel[k], step);
            }
        }
    }
}

/// Gaps stay gaps, and the cells that a row has stand in for them. A flat row becomes zeros.
#[inline(always)]
fn scale_rows<S: Simd, F: Real>(simd: S, kind: RowScaling, lines: &mut [Line<F>]) {
    let (zero, one, half) = (Lanes::of(simd, 0.0), Lanes::of(simd, 1.0), Lanes::of(simd, 0.5));
    for step in 0..Lanes::<S, F>::STEPS {
        let (mut low, mut high) = (one.like(F::MAX), one.like(-F::MAX));
        for line in lines.iter() {
            let x = Lanes::load(simd, line, step);
            (low, high) = (x.lt(low).select(x, low), high.lt(x).select(x, high));
        }
        // Bring the row into [-1, 1] first, so that its squares neither overflow nor vanish.
        let largest = low.abs().max(high.abs());
        let (middle, reach) = match kind {
            RowScaling::UnitLength => (zero, largest),
            RowScaling::ZScore => (low * half + high * half, high * half - low * half),
        };
        let shrink = one / reach.max(one.like(F::MIN_POSITIVE));
        let (mut count, mut sum, mut squares) = (zero, zero, zero);
        for line in lines.iter() {
            let x = (Lanes::load(simd, line, step) - middle) * shrink;
            let (seen, x) = (!x.is_nan(), (!x.is_nan()).keep(x));
            (count, sum, squares) = (count + seen.keep(one), sum + x, x.mul_add(x, squares));
        }
        let (mean, variance) = match kind {
            RowScaling::UnitLength => (zero, squares * (one.like(lines.len() as f64) / count)),
            RowScaling::ZScore => (sum / count, (squares - sum * sum / count) / count),
        };
        let varies = (largest * one.like(2.0 * F::EPSILON)).lt(reach) & zero.lt(variance);
        let (mean, factor) = (varies.keep(mean), varies.keep(one / variance.sqrt()));
        for line in lines.iter_mut() {
            (((Lanes::load(simd, line, step) - middle) * shrink - mean) * factor).store(line, step);
        }
    }
}
