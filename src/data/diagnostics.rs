//! Records the cells that need an error or a warning, as a side effect of reading the input.

use serde::{Deserialize, Serialize};

use super::Column;
use crate::error::{Cell, Error, Result};

const CELLS_NAMED: usize = 5;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Diagnostics {
    pub first_missing: Option<Cell>,
    /// The first cell that is infinite, or too low for its column's logarithm.
    pub first_unusable: Option<Cell>,
    /// Cells that were clipped, or set aside as typos.
    pub clipped: usize,
    pub first_clipped: Vec<Cell>,
}

impl Diagnostics {
    /// Adds what was found in other cells.
    pub fn merge(&mut self, other: Self) {
        self.first_missing = earlier(self.first_missing, other.first_missing);
        self.first_unusable = earlier(self.first_unusable, other.first_unusable);
        self.clipped += other.clipped;
        self.first_clipped.extend(other.first_clipped);
        self.first_clipped.sort_by_key(index);
        self.first_clipped.truncate(CELLS_NAMED);
    }

    pub fn refuse_bad_cells(&self, missing_allowed: bool) -> Result<()> {
        match earlier(self.first_missing.filter(|_| !missing_allowed), self.first_unusable) {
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

    /// Cells must come in the order of their rows, and then of their columns.
    pub(super) fn note(&mut self, cell: Cell, column: &Column, weight: f64, is_typo: bool) {
        if weight == 0.0 {
            // The row is absent, whatever it holds.
        } else if cell.value.is_nan() {
            self.first_missing.get_or_insert(cell);
        } else if cell.value <= column.floor() || cell.value == f64::INFINITY {
            self.first_unusable.get_or_insert(cell);
        } else if is_typo || !(column.low..=column.high).contains(&cell.value) {
            self.clipped += 1;
            if self.first_clipped.len() < CELLS_NAMED {
                self.first_clipped.push(cell);
            }
        }
    }
}

fn index(cell: &Cell) -> (usize, usize) {
    (cell.row, cell.column)
}

fn earlier(a: Option<Cell>, b: Option<Cell>) -> Option<Cell> {
    a.into_iter().chain(b).min_by_key(index)
}
