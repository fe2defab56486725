//! Notes the cells that need an error or a warning, while the input is being read anyway.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Column, Scaling};
use crate::error::{Cell, Error, Result};
use crate::simd::{Lanes, Line, Real, Simd};

const CELLS_NAMED: usize = 5;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Findings {
    pub first_gap: Option<Cell>,
    /// The first cell that is infinite, or too low for its column's logarithm.
    pub first_unusable: Option<Cell>,
    pub clipped: usize,
    pub first_clipped: Vec<Cell>,
    /// Each column's clipped rows, by weight. Empty until a cell is clipped.
    pub clipped_weight: Vec<f64>,
}

/// Where a panel lies in the input, and how much its rows count.
pub(super) struct Place<'a, F> {
    pub rows: Range<usize>,
    pub weights: &'a Line<F>,
    pub weight_unit: f64,
}

impl Findings {
    /// Adds what was found in later rows.
    pub fn merge(&mut self, later: Self) {
        self.first_gap = self.first_gap.or(later.first_gap);
        self.first_unusable = self.first_unusable.or(later.first_unusable);
        self.clipped += later.clipped;
        self.first_clipped.extend(later.first_clipped);
        self.first_clipped.truncate(CELLS_NAMED);
        if self.clipped_weight.is_empty() {
            self.clipped_weight = later.clipped_weight;
        } else {
            self.clipped_weight.iter_mut().zip(later.clipped_weight).for_each(|(a, b)| *a += b);
        }
    }

    pub fn refuse_bad_cells(&self, gaps_allowed: bool) -> Result<()> {
        let gap = self.first_gap.filter(|_| !gaps_allowed);
        let first = gap.into_iter().chain(self.first_unusable).min_by_key(|c| (c.row, c.column));
        match first {
            None => Ok(()),
            Some(cell) if !cell.value.is_finite() => Err(Error::non_finite(cell)),
            Some(Cell { row, column, value }) => Err(Error::Input {
                row: Some(row),
                column,
                problem: format!(
                    "is {value:?}, but scale=\"log\" needs values above -1; \
                     shift the column or choose another scale"
                ),
            }),
        }
    }

    /// Whether [`Self::note`] could learn anything from this panel, which is rare.
    #[inline(always)]
    pub(super) fn would_grow<S: Simd, F: Real>(
        &self,
        simd: S,
        scaling: &Scaling,
        raw: &[Line<F>],
    ) -> bool {
        let zero = Lanes::<S, F>::of(simd, 0.0);
        let (mut odd, mut gap) = (zero.lt(zero), zero.lt(zero));
        for (line, column) in raw.iter().zip(&scaling.columns) {
            let (low, high) = (zero.like(column.low.max(floor(column))), zero.like(column.high));
            for step in 0..Lanes::<S, F>::STEPS {
                let x = Lanes::load(simd, line, step);
                (odd, gap) = (odd | x.le(low) | high.le(x), gap | x.is_nan());
            }
        }
        odd.any() || (self.first_gap.is_none() && gap.any())
    }

    pub(super) fn note<F: Real>(&mut self, scaling: &Scaling, raw: &[Line<F>], place: Place<F>) {
        for (lane, row) in place.rows.enumerate() {
            let weight = place.weights[lane].into() * place.weight_unit;
            for (column, (line, bounds)) in raw.iter().zip(&scaling.columns).enumerate() {
                let value: f64 = line[lane].into();
                let cell = Cell { row, column, value };
                if value.is_nan() {
                    self.first_gap.get_or_insert(cell);
                } else if value <= floor(bounds) || value == f64::INFINITY {
                    self.first_unusable.get_or_insert(cell);
                } else if weight > 0.0 && !(bounds.low..=bounds.high).contains(&value) {
                    self.clipped += 1;
                    self.clipped_weight.resize(raw.len(), 0.0);
                    self.clipped_weight[column] += weight;
                    if self.first_clipped.len() < CELLS_NAMED {
                        self.first_clipped.push(cell);
                    }
                }
            }
        }
    }
}

/// Values must lie above this, unless clipping puts them there.
#[inline(always)]
fn floor(column: &Column) -> f64 {
    match column.logarithm {
        Some(log) if column.low <= log.shift - log.width => log.shift - log.width,
        _ => f64::NEG_INFINITY,
    }
}
