//! Describes the map from the input's units to the kernels' space.
//!
//! A row is scaled within its view; then each value is clipped, logged, centred and divided.

use std::ops::Range;

use ndarray::Array2;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum RowScaling {
    UnitLength,
    ZScore,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ViewScaling {
    pub width: usize,
    pub rows: Option<RowScaling>,
}

/// `ln(1 + (x - shift) / width)`
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Logarithm {
    pub shift: f64,
    pub width: f64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Column {
    /// Values are clipped to `low..=high`.
    pub low: f64,
    pub high: f64,
    pub logarithm: Option<Logarithm>,
    pub origin: f64,
    /// Zero marks a constant column, which the kernels never see.
    pub unit: f64,
}

impl Column {
    pub const UNCHANGED: Self = Self {
        low: f64::NEG_INFINITY,
        high: f64::INFINITY,
        logarithm: None,
        origin: 0.0,
        unit: 1.0,
    };

    pub fn is_live(&self) -> bool {
        self.unit != 0.0
    }

    pub fn clips(&self) -> bool {
        self.low.is_finite() || self.high.is_finite()
    }

    /// Values must lie above this, unless clipping puts them there.
    pub(super) fn floor(&self) -> f64 {
        match self.logarithm {
            Some(log) if self.low <= log.shift - log.width => log.shift - log.width,
            _ => f64::NEG_INFINITY,
        }
    }

    fn unscaled(&self, scaled: f64) -> f64 {
        let value = scaled.mul_add(self.unit, self.origin);
        let value =
            self.logarithm.map_or(value, |log| value.exp_m1().mul_add(log.width, log.shift));
        value.clamp(f64::MIN, f64::MAX)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scaling {
    pub views: Vec<ViewScaling>,
    /// The columns of all views.
    pub columns: Vec<Column>,
    /// What 1 in the kernels' space is in the scaled space that parameters and objectives refer
    /// to. A power of two that keeps squares from overflowing or vanishing.
    pub magnitude: f64,
    /// Whether NaN marks a cell to be skipped.
    pub gaps: bool,
}

impl Scaling {
    pub fn unchanged(widths: impl IntoIterator<Item = usize>) -> Self {
        let views: Vec<_> =
            widths.into_iter().map(|width| ViewScaling { width, rows: None }).collect();
        let columns = vec![Column::UNCHANGED; views.iter().map(|view| view.width).sum()];
        Self { views, columns, magnitude: 1.0, gaps: false }
    }

    /// Each view's columns in the input.
    pub fn input_ranges(&self) -> Vec<Range<usize>> {
        consecutive(self.views.iter().map(|view| view.width))
    }

    /// Each view's features in the kernels' space.
    pub fn live_ranges(&self) -> Vec<Range<usize>> {
        let mut columns = self.columns.iter();
        let live =
            |view: &ViewScaling| columns.by_ref().take(view.width).filter(|c| c.is_live()).count();
        consecutive(self.views.iter().map(live))
    }

    /// The input column behind each feature of the kernels' space.
    pub fn live_columns(&self) -> impl Iterator<Item = usize> {
        (0..self.columns.len()).filter(|&column| self.columns[column].is_live())
    }

    pub fn scales_rows(&self) -> bool {
        self.views.iter().any(|view| view.rows.is_some())
    }

    /// The map of some columns as one view, if no rows are scaled.
    pub(super) fn strip(&self, columns: Range<usize>) -> Self {
        let views = vec![ViewScaling { width: columns.len(), rows: None }];
        Self { views, columns: self.columns[columns].to_vec(), ..*self }
    }

    /// The same map without clipping, for centres that the user chose.
    pub fn unclipped(&self) -> Self {
        let (mut scaling, Column { low, high, .. }) = (self.clone(), Column::UNCHANGED);
        scaling.columns.iter_mut().for_each(|column| (column.low, column.high) = (low, high));
        scaling
    }

    /// A table over the live features, with a column of zeros put back for each constant one.
    pub fn widened(&self, live: Array2<f64>) -> Array2<f64> {
        if live.ncols() == self.columns.len() {
            return live;
        }
        let mut table = Array2::zeros((live.nrows(), self.columns.len()));
        for (mut row, values) in table.rows_mut().into_iter().zip(live.rows()) {
            self.live_columns().zip(values).for_each(|(column, &value)| row[column] = value);
        }
        table
    }

    /// Points of the kernels' space in the input's units (after row scaling, in those).
    pub fn unscaled(&self, points: Array2<f64>) -> Array2<f64> {
        let mut points = self.widened(points);
        for point in points.rows_mut() {
            point.into_iter().zip(&self.columns).for_each(|(x, column)| *x = column.unscaled(*x));
        }
        points
    }
}

fn consecutive(widths: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    let ranges = widths.scan(0, |end, width| {
        *end += width;
        Some(*end - width..*end)
    });
    ranges.collect()
}
