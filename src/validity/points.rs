//! The rows being judged: checked once, then read in place as f64.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use ndarray::Axis;

use crate::data::View;
use crate::error::{Error, Result};
use crate::runtime::{Runtime, chunks};
use crate::simd::{Line, power_of_two_below};

/// What reading one cell costs, in the multiply-adds that [`chunks`] counts.
pub const READ_COST: usize = 16;
/// Magnitudes whose cubes, and those of their differences, f64 holds with room to spare.
const SAFE_MAGNITUDES: RangeInclusive<f64> = 1e-50..=1e50;

/// Finite rows, read in a unit in which their distances neither overflow nor vanish.
#[derive(Clone, Copy)]
pub struct Points<'a> {
    view: View<'a>,
    magnitude: f64,
}

impl<'a> Points<'a> {
    pub fn new(view: View<'a>, runtime: &Runtime) -> Result<Self> {
        let (rows, columns) = view.dim();
        let magnitudes = runtime.map(chunks(rows, columns * READ_COST), |rows| {
            // The bits of magnitudes sort as their values do, with NaN above infinity.
            let mut largest = 0;
            for row in rows {
                view.read(row, |_, value| largest = largest.max(value.abs().to_bits()));
                if largest >= f64::INFINITY.to_bits() {
                    return Err(non_finite(view, row));
                }
            }
            Ok(f64::from_bits(largest))
        })?;
        Ok(Self { view, magnitude: magnitudes.into_iter().fold(0.0, f64::max) })
    }

    pub fn dim(&self) -> (usize, usize) {
        self.view.dim()
    }

    /// In a unit that also suits values as large as `magnitude`.
    pub(super) fn covering(self, magnitude: f64) -> Self {
        Self { magnitude: self.magnitude.max(magnitude), ..self }
    }

    /// The power of two that values are divided by as they are read.
    pub(super) fn unit(&self) -> f64 {
        match SAFE_MAGNITUDES.contains(&self.magnitude) {
            true => 1.0,
            false => power_of_two_below::<f64>(self.magnitude),
        }
    }

    /// See [`View::pick`].
    pub(super) fn fill(&self, panel: &mut [Line<f64>], rows: impl IntoIterator<Item = usize>) {
        self.view.pick(rows, self.unit().recip(), panel);
    }

    pub(super) fn gather(&self, rows: &[usize], runtime: &Runtime) -> Result<Vec<Cow<'a, [f64]>>> {
        rows.iter().map(|&row| runtime.check().map(|()| self.row(row))).collect()
    }

    /// Borrows the row where its layout and unit allow.
    pub(super) fn row(&self, row: usize) -> Cow<'a, [f64]> {
        if let View::F64(cells) = self.view
            && self.unit() == 1.0
            && let Some(values) = cells.index_axis_move(Axis(0), row).to_slice()
        {
            return values.into();
        }
        let (mut values, factor) = (vec![0.0; self.dim().1], self.unit().recip());
        self.view.read(row, |column, value| values[column] = value * factor);
        values.into()
    }
}

fn non_finite(view: View, row: usize) -> Error {
    let mut first = None;
    view.read(row, |column, value| {
        first = first.or((!value.is_finite()).then_some((column, value)));
    });
    let (column, value) = first.unwrap_or_default();
    let problem = format!("is {value}, but must be finite; fill or drop such cells");
    Error::Input { row: Some(row), column, problem }
}
