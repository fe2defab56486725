//! Copies chosen rows out of a table, as scaled columns in `f64`.

use std::ops::Range;

use ndarray::{Array2, Axis};
use serde::{Deserialize, Serialize};

use super::cells::CellFiller;
use super::{CellSample, Cells, Diagnostics, Filler, Rows, zeros};
use crate::error::Result;
use crate::runtime::{Runtime, chunks, even_ranges};
use crate::simd::Ahead;

/// Drawn rows lie far apart, so each is asked of the memory this many rows early.
const FETCHED_AHEAD: usize = 8;

/// Which rows to take. Rows of weight 0 are never taken.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Draw {
    /// Every row, with its own weight.
    All,
    /// With the rows laid end to end, each as long as its weight, those at these ascending
    /// positions. A row's weight in the sample is the number of positions that fall in it.
    At(Vec<f64>),
}

impl Draw {
    /// One position in each of `count` equal parts of `weight`, so sorted data is covered evenly.
    pub fn stratified(weight: f64, count: usize, rng: &mut fastrand::Rng) -> Self {
        Self::At((0..count).map(|part| (part as f64 + rng.f64()) / count as f64 * weight).collect())
    }
}

/// As [`Draw::stratified`] without weights or repeats: one row from each of `count` even parts of
/// `0..rows`, or every row if there are no more.
pub fn spread_rows(rows: usize, count: usize, rng: &mut fastrand::Rng) -> Vec<usize> {
    even_ranges(rows, count).map(|part| rng.usize(part)).collect()
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sample {
    /// Places in the whole input.
    pub indices: Vec<usize>,
    pub rows: Array2<f64>,
    pub weights: Vec<f64>,
}

impl Sample {
    pub fn append(&mut self, other: &Self) {
        self.indices.extend(&other.indices);
        self.weights.extend(&other.weights);
        self.rows.append(Axis(0), other.rows.view()).expect("samples of one source");
    }

    pub fn select(&self, slots: &[usize]) -> Self {
        Self {
            indices: slots.iter().map(|&slot| self.indices[slot]).collect(),
            rows: self.rows.select(Axis(0), slots),
            weights: slots.iter().map(|&slot| self.weights[slot]).collect(),
        }
    }

    /// The same indices and weights, with other values.
    pub fn with_rows(&self, rows: Array2<f64>) -> Self {
        Self { indices: self.indices.clone(), rows, weights: self.weights.clone() }
    }

    /// At most `count` of the rows, at random.
    pub fn thinned(&self, count: usize, rng: &mut fastrand::Rng) -> Self {
        self.select(&rng.choose_multiple(0..self.weights.len(), count))
    }

    /// Replaces each missing value by the column's mean, which is zero once scaled.
    pub fn filled(mut self) -> Self {
        self.rows.mapv_inplace(|value| if value.is_nan() { 0.0 } else { value });
        self
    }
}

impl Rows<'_> {
    pub fn draw(&self, draw: &Draw, runtime: &Runtime) -> Result<Sample> {
        let (rows, weights) = self.drawn(draw);
        Ok(Sample { weights, ..self.pick(rows, runtime)? })
    }

    /// The scaling has no fences, and the rows have no missing values.
    pub fn draw_cells(&self, draw: &Draw, runtime: &Runtime) -> Result<CellSample> {
        let (rows, weights) = self.drawn(draw);
        Ok(CellSample { cells: self.copy_cells(&rows, None, runtime)?, weights })
    }

    pub fn copy_cells(
        &self,
        rows: &[usize],
        mut diagnostics: Option<&mut Diagnostics>,
        runtime: &Runtime,
    ) -> Result<Cells<f64>> {
        let (mut all, inspects) = (Cells::default(), diagnostics.is_some());
        let copy = |filler: &mut CellFiller, slots: Range<usize>| {
            let (mut cells, mut found) = (Cells::default(), inspects.then(Diagnostics::default));
            rows[slots].iter().for_each(|&row| filler.push_row(row, &mut cells, found.as_mut()));
            Ok((cells, found))
        };
        let filler = || Ok(CellFiller::new(self, runtime.level));
        runtime.fold(chunks(rows.len(), 1 << 12), filler, copy, |(cells, found)| {
            all.append(&cells);
            diagnostics.iter_mut().zip(found).for_each(|(all, found)| all.merge(found));
        })?;
        Ok(all)
    }

    /// The rows, and their weights in the sample.
    fn drawn(&self, draw: &Draw) -> (Vec<usize>, Vec<f64>) {
        let present = (0..self.table.shape.rows).filter(|&row| self.table.weight_of(row) > 0.0);
        let Draw::At(positions) = draw else {
            return present.map(|row| (row, self.table.weight_of(row))).unzip();
        };
        let hits: Vec<usize> = if self.table.weights().is_none() {
            let last = self.table.shape.rows.checked_sub(1);
            positions.iter().filter_map(|&position| Some(last?.min(position as usize))).collect()
        } else {
            let (mut present, mut row, mut end) = (present, None, f64::NEG_INFINITY);
            let row_at = |&position: &f64| {
                while end <= position
                    && let Some(next) = present.next()
                {
                    (row, end) = (Some(next), end.max(0.0) + self.table.weight_of(next));
                }
                row
            };
            positions.iter().filter_map(row_at).collect()
        };
        hits.chunk_by(|a, b| a == b).map(|h| (h[0], h.len() as f64)).unzip()
    }

    /// The given rows, with their own weights.
    pub fn pick(&self, indices: Vec<usize>, runtime: &Runtime) -> Result<Sample> {
        let rows = self.copy(indices.len(), |slot| indices[slot], None, runtime)?;
        let weights = indices.iter().map(|&row| self.table.weight_of(row)).collect();
        let indices = indices.into_iter().map(|row| self.table.first_row + row).collect();
        Ok(Sample { indices, rows, weights })
    }

    /// Copies `count` rows. Output row `j` is the table's row `row_at(j)`.
    pub fn copy(
        &self,
        count: usize,
        row_at: impl Fn(usize) -> usize + Sync,
        mut diagnostics: Option<&mut Diagnostics>,
        runtime: &Runtime,
    ) -> Result<Array2<f64>> {
        let (width, inspects) = (self.scaler().live_width(), diagnostics.is_some());
        let mut rows = zeros(count, width)?;
        let mut rest = rows.as_slice_mut().expect("a new array is contiguous");
        let tasks = chunks(count, 16 * (width + 16)).map(|slots| {
            (rest.split_off_mut(..slots.len() * width).expect("room for every row"), slots)
        });
        let copy = |filler: &mut Filler<f64>, (out, slots): (&mut [f64], Range<usize>)| {
            let mut found = inspects.then(Diagnostics::default);
            for (index, slot) in slots.clone().enumerate() {
                let later = row_at((slot + FETCHED_AHEAD).min(slots.end - 1));
                Ahead::over(self.table.memory(later..later + 1), 2).tick(2);
                let row = filler.row(row_at(slot), found.as_mut());
                out[index * width..][..width].copy_from_slice(row);
            }
            Ok(found)
        };
        runtime.fold(
            tasks,
            || Ok(Filler::new(self, runtime.level)),
            copy,
            |found| {
                diagnostics
                    .iter_mut()
                    .zip(found)
                    .for_each(|(diagnostics, found)| diagnostics.merge(found));
            },
        )?;
        Ok(rows)
    }
}
