//! Checked memberships, and the indices that need nothing else.

use std::f64::consts::LN_2;
use std::hint::select_unpredictable;

use super::points::READ_COST;
use super::tiles::{TILE, Tiles};
use crate::data::View;
use crate::error::{Error, Result};
use crate::runtime::{Runtime, chunks};
use crate::simd::{Lanes, Line, steps, with_simd};

/// Admits memberships that were rounded for print, but not a transposed table.
const MAX_SUM: f64 = 1.05;

/// Non-negative, a row per sample. What a row lacks of 1 is the share of the noise.
#[derive(Clone, Copy)]
pub struct Memberships<'a>(View<'a>);

/// A row's two largest memberships.
#[derive(Clone, Copy, Default)]
pub(super) struct Leaders {
    pub cluster: usize,
    pub first: f64,
    pub second: f64,
    sum: f64,
}

impl Leaders {
    /// The row's crisp cluster, unless the noise has a larger share of it.
    pub fn label(self) -> Option<usize> {
        (self.first >= 1.0 - self.sum).then_some(self.cluster)
    }
}

pub struct PartitionIndices {
    /// Bezdek's partition coefficient, `sum u^2 / n`.
    pub coefficient: f64,
    /// The same, stretched to run from 0 to 1 (Dave 1996); none for one cluster.
    pub modified_coefficient: Option<f64>,
    /// `-sum u ln u / n`.
    pub entropy: f64,
}

impl<'a> Memberships<'a> {
    pub fn new(view: View<'a>, runtime: &Runtime) -> Result<Self> {
        let (rows, clusters) = view.dim();
        runtime.map(chunks(rows, clusters * READ_COST), |mut rows| {
            rows.try_for_each(|row| check_row(view, row))
        })?;
        Ok(Self(view))
    }

    pub fn dim(&self) -> (usize, usize) {
        self.0.dim()
    }

    /// Fails unless `argument`, which has `rows` rows, has one for each of ours.
    pub(super) fn match_rows(&self, argument: &str, rows: usize) -> Result<()> {
        if rows == self.dim().0 {
            return Ok(());
        }
        Err(Error::Value(format!(
            "{argument} has {rows} rows, but memberships has shape {:?}; pass one row of \
             memberships for each",
            self.dim()
        )))
    }

    pub(super) fn fill(&self, panel: &mut [Line<f64>], rows: impl IntoIterator<Item = usize>) {
        self.0.pick(rows, 1.0, panel);
    }

    pub(super) fn leaders(&self, row: usize) -> Leaders {
        let mut top = Leaders::default();
        self.0.read(row, |cluster, share| {
            // Unlike `max` and `min`, which mind NaN, each comparison is one instruction.
            let lesser = if share < top.first { share } else { top.first };
            top.cluster = select_unpredictable(share > top.first, cluster, top.cluster);
            top.second = if lesser > top.second { lesser } else { top.second };
            top.first = if share > top.first { share } else { top.first };
            top.sum += share;
        });
        top
    }

    pub fn partition_indices(&self, runtime: &Runtime) -> Result<PartitionIndices> {
        let (rows, clusters) = self.dim();
        let tiles = Tiles { rows, row_cost: 2 * READ_COST * clusters, lines: clusters };
        let sums = tiles.sum(2, runtime, |tile, panel, sums| {
            if tile.len() < TILE {
                panel.fill(Line::filled(0.0));
            }
            self.fill(panel, tile);
            with_simd!(runtime.level, simd => {
                let [mut squares, mut bits] = [Lanes::of(simd, 0.0); 2];
                for line in &*panel {
                    for step in 0..steps(simd) {
                        let share = Lanes::load(simd, line, step);
                        squares = share.mul_add(share, squares);
                        bits = share.mul_add(share.log2(), bits);
                    }
                }
                sums[0] += squares.sum();
                sums[1] -= bits.sum();
            });
        })?;
        let (coefficient, c) = (sums[0] / rows as f64, clusters as f64);
        let modified_coefficient = (clusters > 1).then(|| (c * coefficient - 1.0) / (c - 1.0));
        Ok(PartitionIndices {
            coefficient,
            modified_coefficient,
            entropy: sums[1] * LN_2 / rows as f64,
        })
    }
}

fn check_row(view: View, row: usize) -> Result<()> {
    let (mut sum, mut least) = (0.0, 0.0);
    view.read(row, |_, share| {
        (sum, least) = (sum + share, if share < least { share } else { least });
    });
    if least == 0.0 && sum <= MAX_SUM {
        return Ok(());
    }
    let fault = if least < 0.0 { format!("holds {least}") } else { format!("sums to {sum}") };
    Err(Error::Value(format!(
        "row {row} of memberships, of shape {:?}, {fault}; pass a row a sample and a column a \
         cluster, with shares that are not negative and sum to at most 1",
        view.dim()
    )))
}
