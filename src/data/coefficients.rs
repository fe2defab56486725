//! Each column's scaling, laid out so that lanes can run across rows or along one.

use super::{Column, CurveKind};
use crate::simd::{Lanes, Real, Simd, power_of_two_below};

/// Where in a row some lanes lie.
#[derive(Clone, Copy)]
pub(super) enum LaneColumns {
    /// Every lane is in this column.
    In(usize),
    /// The lanes are this column and those after it.
    From(usize),
}

impl LaneColumns {
    #[inline(always)]
    fn of<S: Simd, F: Real>(self, simd: S, values: &[F]) -> Lanes<S, F> {
        match self {
            Self::In(column) => Lanes::splat(simd, values[column]),
            Self::From(column) => Lanes::from_slice(simd, &values[column..]),
        }
    }
}

/// A value for each column, padded to whole lines. A step that no column needs is left out.
pub(super) struct Coefficients<F> {
    /// Low and high.
    bounds: Option<[Vec<F>; 2]>,
    /// Values strictly between these need no closer look.
    ordinary: Option<[Vec<F>; 2]>,
    /// For each kind of curve, shift and width; the width is zero where there is none.
    curves: Vec<(CurveKind, [Vec<F>; 2])>,
    /// `(x * shrink + shift) * stretch`. The first factor is a power of two, so it rounds nothing
    /// and keeps the difference from overflowing.
    lines: Option<[Vec<F>; 3]>,
}

impl<F: Real> Coefficients<F> {
    pub fn new(columns: &[Column]) -> Self {
        let clips = columns.iter().any(|column| column.clips() || column.floor().is_finite());
        let is_fenced = columns.iter().any(Column::is_fenced);
        let moves = columns.iter().any(|column| (column.origin, column.unit) != (0.0, 1.0));
        let bounds = |column: &Column| [column.low.max(column.floor()), column.high];
        let ordinary = |column: &Column| {
            let [low, high] = bounds(column);
            [low.max(column.fences[0]), high.min(column.fences[1])]
        };
        let curves = [CurveKind::Log1p, CurveKind::Asinh].into_iter().filter_map(|kind| {
            let own = |column: &Column| column.curve.filter(|curve| curve.kind == kind);
            let pair = |column: &Column| own(column).map_or([0.0; 2], |c| [c.shift, c.width]);
            columns.iter().find_map(own).map(|_| (kind, lay_out(columns, pair)))
        });
        let line = |column: &Column| {
            let shrink = power_of_two_below::<F>(column.unit).recip();
            [shrink, -column.origin * shrink, (column.unit * shrink).recip()]
        };
        Self {
            bounds: clips.then(|| lay_out(columns, bounds)),
            ordinary: (clips || is_fenced).then(|| lay_out(columns, ordinary)),
            curves: curves.collect(),
            lines: moves.then(|| lay_out(columns, line)),
        }
    }

    pub fn change_nothing(&self) -> bool {
        self.bounds.is_none() && self.curves.is_empty() && self.lines.is_none()
    }

    /// Whether a value may be infinite, outlying, clipped or too low for its logarithm; or with
    /// `missing`, NaN.
    #[inline(always)]
    pub fn suspect<S: Simd>(
        &self,
        simd: S,
        x: Lanes<S, F>,
        columns: LaneColumns,
        missing: bool,
    ) -> bool {
        let (low, high) = match &self.ordinary {
            Some([low, high]) => (columns.of(simd, low), columns.of(simd, high)),
            None => (x.like(f64::NEG_INFINITY), x.like(f64::INFINITY)),
        };
        if missing { (!(low.lt(x) & x.lt(high))).any() } else { (x.le(low) | high.le(x)).any() }
    }

    #[inline(always)]
    pub fn scale<S: Simd>(&self, simd: S, mut x: Lanes<S, F>, columns: LaneColumns) -> Lanes<S, F> {
        if let Some([low, high]) = &self.bounds {
            let (low, high) = (columns.of(simd, low), columns.of(simd, high));
            x = x.lt(low).select(low, high.lt(x).select(high, x));
        }
        for (kind, [shift, width]) in &self.curves {
            let width = columns.of(simd, width);
            let curved = x.like(0.0).lt(width);
            if curved.any() {
                let ratio = (x - columns.of(simd, shift)) / width;
                x = curved.select(
                    if *kind == CurveKind::Log1p { ratio.ln_1p() } else { ratio.asinh() },
                    x,
                );
            }
        }
        if let Some([shrink, shift, stretch]) = &self.lines {
            x = x.mul_add(columns.of(simd, shrink), columns.of(simd, shift))
                * columns.of(simd, stretch);
        }
        x
    }
}

fn lay_out<F: Real, const N: usize>(
    columns: &[Column],
    of_column: impl Fn(&Column) -> [f64; N],
) -> [Vec<F>; N] {
    let length = columns.len().next_multiple_of(F::ROWS);
    let mut tables = of_column(&Column::UNCHANGED).map(|padding| vec![F::of(padding); length]);
    for (k, column) in columns.iter().enumerate() {
        tables.iter_mut().zip(of_column(column)).for_each(|(table, x)| table[k] = F::of(x));
    }
    tables
}
