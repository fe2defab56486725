//! Scaled rows as lists of the cells in which they differ from a row of zeros.
//!
//! Centring fills a sparse matrix in, but moves every zero of a column to the same value, its
//! *baseline*. So a scaled row is the baselines plus a few cells.

use std::ops::Range;

use ndarray::Array1;
use serde::{Deserialize, Serialize};

use super::{
    Column, Diagnostics, Indices, RowScaling, Rows, Scaling, Sparse, Storage, Table, Values,
};
use crate::error::{Cell, Result};
use crate::simd::{Level, Real};

/// Beyond this, adding a cell to its baseline would cancel too many digits.
const MAX_BASELINE: f64 = 16.0;

/// Compressed sparse rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cells<F> {
    pub starts: Vec<i64>,
    pub features: Vec<i32>,
    pub values: Vec<F>,
}

impl<F> Default for Cells<F> {
    fn default() -> Self {
        Self { starts: vec![0], features: Vec::new(), values: Vec::new() }
    }
}

impl<F: Copy> Cells<F> {
    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> (&[i32], &[F]) {
        let own = self.starts[row] as usize..self.starts[row + 1] as usize;
        (&self.features[own.clone()], &self.values[own])
    }

    /// A row's cells among some of the features.
    #[inline(always)]
    pub fn row_within(&self, row: usize, wanted: &Range<usize>) -> (&[i32], &[F]) {
        let (features, values) = self.row(row);
        let place = |bound: usize| match features.last() {
            _ if bound == 0 => 0,
            Some(&last) if (last as usize) < bound => features.len(),
            _ => features.partition_point(|&k| (k as usize) < bound),
        };
        let own = place(wanted.start)..place(wanted.end);
        (&features[own.clone()], &values[own])
    }

    #[inline(always)]
    pub fn push(&mut self, feature: i32, value: F) {
        self.features.push(feature);
        self.values.push(value);
    }

    pub fn end_row(&mut self) {
        self.starts.push(self.values.len() as i64);
    }

    pub fn append(&mut self, later: &Self) {
        let before = self.values.len() as i64;
        self.starts.extend(later.starts[1..].iter().map(|start| before + start));
        self.features.extend(&later.features);
        self.values.extend(&later.values);
    }

    pub(super) fn clear(&mut self) {
        self.starts.truncate(1);
        self.features.clear();
        self.values.clear();
    }
}

/// Chosen rows of a table, and their weights.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CellSample {
    pub cells: Cells<f64>,
    pub weights: Vec<f64>,
}

impl CellSample {
    pub fn append(&mut self, later: &Self) {
        self.cells.append(&later.cells);
        self.weights.extend(&later.weights);
    }

    /// The sample as a source, in the space of the `scaling` that it was drawn in.
    pub fn rows(&self, scaling: &Scaling) -> Result<Rows<'_>> {
        let (Cells { starts, features, values }, baselines) =
            (&self.cells, Baselines::of(scaling).values);
        let (starts, columns) = (Indices::I64(starts), Indices::I32(features));
        let dim = (self.weights.len(), baselines.len());
        let sparse = Sparse::new(starts, columns, Values::F64(values), dim)?;
        let mut shifted = Scaling::unchanged(scaling.live_ranges().iter().map(Range::len));
        shifted.columns.iter_mut().zip(baselines).for_each(|(column, x)| column.origin = -x);
        Ok(Rows::new(Table::of(Storage::Sparse(sparse)).weighted(Some(&self.weights))?, shifted))
    }
}

/// A scaling, laid out for reading cells.
#[derive(Debug)]
pub struct Baselines {
    /// For each scaled column.
    pub values: Array1<f64>,
    /// For each view, whether its zeros are left out. If not, its baselines are 0.
    pub(super) skips_zeros: Vec<bool>,
    /// For each input column.
    steps: Vec<Step>,
    views: Vec<Range<usize>>,
}

/// The few bytes of a [`Column`] that most cells need.
#[derive(Clone, Copy, Debug)]
struct Step {
    /// Negative if the column is constant.
    feature: i32,
    /// NaN unless a cell is its value times this.
    slope: f64,
    idf: f64,
}

fn clipped_and_scaled(column: &Column, value: f64) -> f64 {
    column.scaled(value.max(column.low).min(column.high))
}

impl Baselines {
    pub fn of(scaling: &Scaling) -> Self {
        let (mut values, mut skips_zeros, mut steps) = (Vec::new(), Vec::new(), Vec::new());
        for (columns, view) in scaling.input_ranges().into_iter().zip(&scaling.views) {
            let columns = &scaling.columns[columns];
            let is_near = |column: &Column| clipped_and_scaled(column, 0.0).abs() <= MAX_BASELINE;
            let skips = view.rows != Some(RowScaling::ZScore)
                && columns.iter().filter(|column| column.is_live()).all(is_near);
            for column in columns {
                let is_linear = skips && column.curve.is_none() && !column.clips();
                steps.push(Step {
                    feature: if column.is_live() { values.len() as i32 } else { -1 },
                    slope: if is_linear { column.unit.recip() } else { f64::NAN },
                    idf: column.idf,
                });
                let baseline = || if skips { clipped_and_scaled(column, 0.0) } else { 0.0 };
                values.extend(column.is_live().then(baseline));
            }
            skips_zeros.push(skips);
        }
        Self { values: values.into(), skips_zeros, steps, views: scaling.input_ranges() }
    }
}

/// One thread's means of reading a table's rows as cells. Its scaling has no fences.
pub(super) struct CellFiller<'r, 'a> {
    rows: &'r Rows<'a>,
    level: Level,
    columns: Vec<usize>,
    values: Vec<f64>,
    dense: Vec<f64>,
}

impl<'r, 'a> CellFiller<'r, 'a> {
    pub fn new(rows: &'r Rows<'a>, level: Level) -> Self {
        Self { rows, level, columns: Vec::new(), values: Vec::new(), dense: Vec::new() }
    }

    /// A row of weight 0 gets no cells.
    pub fn push_row<F: Real>(
        &mut self,
        row: usize,
        cells: &mut Cells<F>,
        mut diagnostics: Option<&mut Diagnostics>,
    ) {
        let (table, scaler) = (&self.rows.table, self.rows.scaler());
        let Baselines { values: baselines, steps, .. } = scaler.baselines();
        if table.weight_of(row) == 0.0 {
            return cells.end_row();
        }
        self.read(row);
        let Self { level, columns, values, .. } = self;
        if let Some(diagnostics) = &mut diagnostics {
            for (&k, &value) in columns.iter().zip(&*values) {
                if !(value * steps[k].slope).is_finite() && !scaler.is_indicator(k) {
                    let cell = Cell { row: table.first_row + row, column: k, value };
                    diagnostics.note(cell, &scaler.columns[k], 1.0, false);
                }
            }
        }
        for (view, kind) in &scaler.row_scalings {
            let [first, end] = [view.start, view.end].map(|k| columns.partition_point(|&x| x < k));
            let idfs = columns[first..end].iter().map(|&k| steps[k].idf);
            kind.scale_row(*level, &mut values[first..end], idfs);
        }
        for (&k, &value) in columns.iter().zip(&*values) {
            let Step { feature, slope, .. } = steps[k];
            if feature >= 0 {
                let shift = match slope.is_finite() || !value.is_finite() {
                    true => value * slope,
                    false => {
                        clipped_and_scaled(&scaler.columns[k], value) - baselines[feature as usize]
                    }
                };
                cells.push(feature, F::of(shift));
            }
        }
        cells.end_row();
    }

    /// Lists the row's cells as they are, without the zeros that can be skipped.
    fn read(&mut self, row: usize) {
        let Self { rows: Rows { table, .. }, columns, values, dense, .. } = self;
        let Baselines { skips_zeros, views, .. } = self.rows.scaler().baselines();
        (_, _) = (columns.clear(), values.clear());
        let mut keep = |k: usize, x: f64| (_, _) = (columns.push(k), values.push(x));
        if let ([Storage::Sparse(sparse)], false) = (table.storages(), skips_zeros.contains(&false))
        {
            return sparse.read(row, keep);
        }
        for ((storage, view), &skips) in table.storages().iter().zip(views).zip(skips_zeros) {
            if let (Storage::Sparse(sparse), true) = (storage, skips) {
                sparse.read(row, |k, x| keep(view.start + k, x));
            } else {
                dense.resize(view.len(), 0.0);
                storage.read_row(row, dense);
                let kept = view.clone().zip(&*dense).filter(|(_, x)| !skips || **x != 0.0);
                kept.for_each(|(k, &x)| keep(k, x));
            }
        }
    }
}
