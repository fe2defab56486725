//! Each column's scaling, laid out so that lanes can run across rows or along one.

use super::Column;
use crate::simd::{Lanes, Real, Simd, power_of_two_below};

/// Where in a row some lanes lie.
#[derive(Clone, Copy)]
pub(super) enum Place {
    /// Every lane is in this column.
    In(usize),
    /// The lanes are this column and those after it.
    From(usize),
}

impl Place {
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
    /// Shift and width; the width is zero where there is none.
    logarithms: Option<[Vec<F>; 2]>,
    /// `(x * shrink + shift) * stretch`. The first factor is a power of two, so it rounds nothing
    /// and keeps the difference from overflowing.
    lines: Option<[Vec<F>; 3]>,
}

impl<F: Real> Coefficients<F> {
    pub fn new(columns: &[Column]) -> Self {
        let logs = columns.iter().any(|column| column.logarithm.is_some());
        let moves = columns.iter().any(|column| (column.origin, column.unit) != (0.0, 1.0));
        let bounds = |column: &Column| [column.low.max(column.floor()), column.high];
        let logarithm = |column: &Column| column.logarithm.map_or([0.0; 2], |l| [l.shift, l.width]);
        let line = |column: &Column| {
            let shrink = power_of_two_below::<F>(column.unit).recip();
            [shrink, -column.origin * shrink, (column.unit * shrink).recip()]
        };
        Self {
            bounds: (logs || columns.iter().any(Column::clips)).then(|| lay_out(columns, bounds)),
            logarithms: logs.then(|| lay_out(columns, logarithm)),
            lines: moves.then(|| lay_out(columns, line)),
        }
    }

    pub fn change_nothing(&self) -> bool {
        self.bounds.is_none() && self.lines.is_none()
    }

    /// Whether a value may be infinite, clipped or too low for its logarithm; or with `gaps`, NaN.
    #[inline(always)]
    pub fn suspect<S: Simd>(&self, simd: S, x: Lanes<S, F>, place: Place, gaps: bool) -> bool {
        let (low, high) = match &self.bounds {
            Some([low, high]) => (place.of(simd, low), place.of(simd, high)),
            None => (x.like(f64::NEG_INFINITY), x.like(f64::INFINITY)),
        };
        if gaps { (!(low.lt(x) & x.lt(high))).any() } else { (x.le(low) | high.le(x)).any() }
    }

    #[inline(always)]
    pub fn scale<S: Simd>(&self, simd: S, mut x: Lanes<S, F>, place: Place) -> Lanes<S, F> {
        if let Some([low, high]) = &self.bounds {
            let (low, high) = (place.of(simd, low), place.of(simd, high));
            x = x.lt(low).select(low, high.lt(x).select(high, x));
        }
        if let Some([shift, width]) = &self.logarithms {
            let width = place.of(simd, width);
            x = x.like(0.0).lt(width).select(((x - place.of(simd, shift)) / width).ln_1p(), x);
        }
        if let Some([shrink, shift, stretch]) = &self.lines {
            x = x.mul_add(place.of(simd, shrink), place.of(simd, shift)) * place.of(simd, stretch);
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
