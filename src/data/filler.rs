//! Takes rows from a table to the kernels' space: gathers, inspects and scales them.

use std::ops::Range;

use super::scaler::Typed;
use super::{Findings, Rows};
use crate::error::Cell;
use crate::simd::{Level, Line, Real};

/// One thread's means of doing so.
pub struct Filler<'r, 'a, F> {
    rows: &'r Rows<'a>,
    level: Level,
    scaler: Typed<'r, F>,
    staging: Vec<F>,
}

impl<'r, 'a, F: Real> Filler<'r, 'a, F> {
    pub fn new(rows: &'r Rows<'a>, level: Level) -> Self {
        Self { rows, level, scaler: rows.scaler().typed(level), staging: Vec::new() }
    }

    pub(super) fn panel(
        &mut self,
        rows: Range<usize>,
        panel: &mut [Line<F>],
        weights: &mut Line<F>,
        findings: Option<&mut Findings>,
    ) {
        let table = &self.rows.table;
        let panel = &mut panel[..self.rows.scaler().columns.len()];
        table.gather(self.level, rows.clone(), &mut self.staging, panel);
        let all_present = table.gather_weights(rows.clone(), weights);
        if let Some(findings) = findings
            && let suspects = self.scaler.suspects_in_panel(panel, findings.first_gap.is_none())
            && !suspects.is_empty()
        {
            for (lane, row) in rows.enumerate() {
                suspects.iter().for_each(|&k| self.note(findings, row, k, panel[k][lane]));
            }
        }
        self.scaler.scale_panel(panel, (!all_present).then_some(weights));
    }

    /// One row, whatever its weight.
    pub fn row(&mut self, row: usize, findings: Option<&mut Findings>) -> &[F] {
        let columns = self.rows.scaler().columns.len();
        self.staging.resize(columns.next_multiple_of(F::ROWS), F::of(0.0));
        self.rows.table.read_row(row, &mut self.staging);
        if let Some(findings) = findings {
            let suspects = self.scaler.suspects_in_row(&self.staging, findings.first_gap.is_none());
            suspects.into_iter().for_each(|k| self.note(findings, row, k, self.staging[k]));
        }
        self.scaler.scale_row(&mut self.staging);
        &self.staging[..self.rows.width()]
    }

    fn note(&self, findings: &mut Findings, row: usize, column: usize, value: F) {
        let (table, value) = (&self.rows.table, value.into());
        let cell = Cell { row: table.first_row + row, column: table.first_column + column, value };
        findings.note(cell, &self.rows.scaler().columns[column], table.weight_of(row));
    }
}
