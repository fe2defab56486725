//! Takes rows from a table to the kernels' space: gathers, inspects, scales and projects them.

use std::ops::Range;

use super::scaler::Typed;
use super::{Diagnostics, Rows, Scratch};
use crate::error::{Cell, Result};
use crate::simd::{Level, Line, Real};

/// One thread's means of doing so.
pub struct Filler<'r, 'a, F> {
    rows: &'r Rows<'a>,
    level: Level,
    scaler: Typed<'r, F>,
    staging: Vec<F>,
    /// A panel of columns that awaits projection.
    columns: Option<Scratch<F>>,
}

impl<'r, 'a, F: Real> Filler<'r, 'a, F> {
    pub fn new(rows: &'r Rows<'a>, level: Level) -> Self {
        Self { rows, level, scaler: rows.scaler().typed(level), staging: Vec::new(), columns: None }
    }

    /// Also has the buffer that [`Self::panel`] needs under a projection.
    pub(super) fn for_panels(rows: &'r Rows<'a>, level: Level) -> Result<Self> {
        let lines = rows.scaler().features.axes().map_or(0, |_| rows.scaler().columns.len());
        Ok(Self { columns: Some(Scratch::new(lines)?), ..Self::new(rows, level) })
    }

    pub(super) fn panel(
        &mut self,
        rows: Range<usize>,
        panel: &mut [Line<F>],
        weights: &mut Line<F>,
        mut diagnostics: Option<&mut Diagnostics>,
    ) {
        let (scaler, level) = (self.rows.scaler(), self.level);
        let Some(projection) = scaler.projection() else {
            return self.scaled_columns(rows, panel, weights, diagnostics);
        };
        let panel = &mut panel[..scaler.width()];
        if self.rows.are_few_and_wide(1) {
            let mut found = Diagnostics::default();
            panel.fill(Line::filled(0.0));
            for (lane, row) in rows.clone().enumerate() {
                projection.of_row(level, self.row(row, Some(&mut found)), lane, panel);
            }
            // Only the panel path can fill missing values.
            if !panel[0].iter().any(|&x| x.into().is_nan()) {
                self.rows.table.gather_weights(rows, weights);
                return diagnostics
                    .iter_mut()
                    .for_each(|diagnostics| diagnostics.merge(found.clone()));
            }
        }
        let mut columns = self.columns.take().expect("a filler that was made for panels");
        self.scaled_columns(rows, &mut columns, weights, diagnostics);
        projection.of_panel(level, &columns, panel);
        self.columns = Some(columns);
    }

    fn scaled_columns(
        &mut self,
        rows: Range<usize>,
        panel: &mut [Line<F>],
        weights: &mut Line<F>,
        mut diagnostics: Option<&mut Diagnostics>,
    ) {
        let (table, scaler) = (&self.rows.table, self.rows.scaler());
        let panel = &mut panel[..scaler.columns.len()];
        table.gather(self.level, rows.clone(), &mut self.staging, panel);
        let all_present = table.gather_weights(rows.clone(), weights);
        if (diagnostics.is_some() || scaler.is_fenced)
            && let suspects = self.scaler.suspects_in_panel(panel, seeks_missing(&diagnostics))
            && !suspects.is_empty()
        {
            let cells = bytemuck::cast_slice_mut::<_, F>(panel);
            for (lane, row) in rows.enumerate() {
                inspect(self.rows, row, (&mut cells[lane..], F::ROWS), &suspects, &mut diagnostics);
            }
        }
        self.scaler.scale_panel(panel, (!all_present).then_some(weights));
    }

    /// One row's scaled columns, whatever its weight.
    pub fn row(&mut self, row: usize, mut diagnostics: Option<&mut Diagnostics>) -> &[F] {
        let scaler = self.rows.scaler();
        self.staging.resize(scaler.columns.len().next_multiple_of(F::ROWS), F::of(0.0));
        self.rows.table.read_row(row, &mut self.staging);
        if diagnostics.is_some() || scaler.is_fenced {
            let suspects = self.scaler.suspects_in_row(&self.staging, seeks_missing(&diagnostics));
            inspect(self.rows, row, (&mut self.staging, 1), &suspects, &mut diagnostics);
        }
        self.scaler.scale_row(&mut self.staging);
        &self.staging[..scaler.live_width()]
    }
}

fn seeks_missing(diagnostics: &Option<&mut Diagnostics>) -> bool {
    diagnostics.as_ref().is_some_and(|diagnostics| diagnostics.first_missing.is_none())
}

/// Notes the `suspects` among one row's `cells`, which lie `stride` apart, and makes its typos
/// missing values.
fn inspect<F: Real>(
    rows: &Rows,
    row: usize,
    (cells, stride): (&mut [F], usize),
    suspects: &[usize],
    diagnostics: &mut Option<&mut Diagnostics>,
) {
    let (table, scaler) = (&rows.table, rows.scaler());
    let value_in = |k: usize| -> f64 { cells[k * stride].into() };
    let outlying = suspects.iter().filter(|&&k| scaler.columns[k].is_outlying(value_in(k))).count();
    let has_typos = outlying > 0 && scaler.are_typos(outlying, |k| value_in(k).is_nan());
    for &k in suspects {
        let (column, value) = (&scaler.columns[k], cells[k * stride].into());
        let is_typo = has_typos && column.is_outlying(value);
        if let Some(diagnostics) = diagnostics {
            let cell = Cell { row: table.first_row + row, column: table.first_column + k, value };
            diagnostics.note(cell, column, table.weight_of(row), is_typo);
        }
        if is_typo {
            cells[k * stride] = F::of(f64::NAN);
        }
    }
}
