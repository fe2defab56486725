//! Describes the map from the input's units to the kernels' space.
//!
//! A row is scaled within its view, and its typos become missing values. Each value is then
//! clipped, curved, centred and divided, which gives the scaled columns. A [`FeatureMap`] takes
//! those to the tiles.

use std::ops::Range;

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::{Column, FeatureMap, Shape};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum RowScaling {
    UnitLength,
    ZScore,
    /// `log1p`, times the column's [`Column::idf`], and then unit length.
    Counts,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ViewScaling {
    pub width: usize,
    /// How many of its last columns are the levels of categories.
    pub indicators: usize,
    pub rows: Option<RowScaling>,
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
    pub missing: bool,
    pub features: FeatureMap,
}

impl Scaling {
    pub fn unchanged(widths: impl IntoIterator<Item = usize>) -> Self {
        let views: Vec<_> = widths
            .into_iter()
            .map(|width| ViewScaling { width, indicators: 0, rows: None })
            .collect();
        let columns = vec![Column::UNCHANGED; views.iter().map(|view| view.width).sum()];
        Self { views, columns, magnitude: 1.0, missing: false, features: FeatureMap::Columns }
    }

    /// Leaves a source as it is, and reads its categories as indicator columns.
    pub fn of(shape: &Shape) -> Self {
        let mut scaling = Self::unchanged(shape.widths.iter().copied());
        for (view, contents) in scaling.views.iter_mut().zip(&shape.contents) {
            view.indicators = contents.indicators();
        }
        scaling
    }

    /// Whether a source of this `shape` has the columns that are scaled.
    pub fn fits(&self, shape: &Shape) -> bool {
        let columns =
            shape.widths.iter().zip(&shape.contents).map(|(&width, x)| (width, x.indicators()));
        self.views.iter().map(|view| (view.width, view.indicators)).eq(columns)
    }

    pub fn has_indicators(&self) -> bool {
        self.views.iter().any(|view| view.indicators > 0)
    }

    pub fn is_indicator(&self, mut column: usize) -> bool {
        for view in &self.views {
            if column < view.width {
                return column + view.indicators >= view.width;
            }
            column -= view.width;
        }
        false
    }

    /// The map of a single view's numbers, for a model that reads the categories' codes.
    pub fn without_indicators(&self) -> Self {
        let (mut numbers, view) = (self.clone(), self.views[0]);
        numbers.views[0] =
            ViewScaling { width: view.width - view.indicators, indicators: 0, ..view };
        numbers.columns.truncate(numbers.views[0].width);
        numbers
    }

    /// Each view's columns in the input.
    pub fn input_ranges(&self) -> Vec<Range<usize>> {
        consecutive(self.views.iter().map(|view| view.width))
    }

    /// Each view's scaled columns.
    pub fn live_ranges(&self) -> Vec<Range<usize>> {
        let mut columns = self.columns.iter();
        let live =
            |view: &ViewScaling| columns.by_ref().take(view.width).filter(|c| c.is_live()).count();
        consecutive(self.views.iter().map(live))
    }

    /// The input column behind each scaled column.
    pub fn live_columns(&self) -> impl Iterator<Item = usize> {
        (0..self.columns.len()).filter(|&column| self.columns[column].is_live())
    }

    pub fn scales_rows(&self) -> bool {
        self.views.iter().any(|view| view.rows.is_some())
    }

    pub fn is_fenced(&self) -> bool {
        self.columns.iter().any(Column::is_fenced)
    }

    /// Whether a column can be scaled without a look at the others.
    pub(super) fn is_columnwise(&self) -> bool {
        !self.scales_rows() && !self.is_fenced()
    }

    /// The map of some columns as one view, if [`Self::is_columnwise`].
    pub(super) fn strip(&self, columns: Range<usize>) -> Self {
        let views = vec![ViewScaling { width: columns.len(), indicators: 0, rows: None }];
        Self {
            views,
            columns: self.columns[columns].to_vec(),
            features: FeatureMap::Columns,
            ..*self
        }
    }

    /// The same map without fences or clipping, for centres that the user chose.
    pub fn unbounded(&self) -> Self {
        Self { columns: self.columns.iter().map(|c| c.unbounded()).collect(), ..self.clone() }
    }

    /// The same map, but outlying values are taken as they are.
    pub fn unfenced(&self) -> Self {
        let open = |&column: &Column| match (column.is_fenced(), column.clips()) {
            (false, _) => column,
            (true, false) => column.unbounded(),
            (true, true) => column.unbounded().barely_clipped(),
        };
        Self { columns: self.columns.iter().map(open).collect(), ..self.clone() }
    }

    /// The same map for rows that [`Self::unscaled`] gave, whose row scaling is done.
    pub fn after_rows(&self) -> Self {
        let views = self.views.iter().map(|view| ViewScaling { rows: None, ..*view }).collect();
        Self { views, ..self.to_columns() }
    }

    /// The same map as far as the scaled columns.
    pub fn to_columns(&self) -> Self {
        let (views, columns) = (self.views.clone(), self.columns.clone());
        Self { views, columns, features: FeatureMap::Columns, ..*self }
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

    /// Points of the scaled columns in the input's units (after row scaling, in those).
    pub fn unscaled(&self, points: Array2<f64>) -> Array2<f64> {
        let mut points = self.widened(points);
        for point in points.rows_mut() {
            point.into_iter().zip(&self.columns).for_each(|(x, column)| *x = column.unscaled(*x));
        }
        points
    }
}

/// Ranges of these `widths`, laid end to end from 0.
pub fn consecutive(widths: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    let ranges = widths.scan(0, |end, width| {
        *end += width;
        Some(*end - width..*end)
    });
    ranges.collect()
}
