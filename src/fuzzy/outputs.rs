//! The pass that writes a value for every row: labels, memberships, distances or typicality.

use std::ops::Range;

use super::distances::Distances;
use super::metric::Metric;
use super::panel::Panel;
use super::{Model, Typicality, pass};
use crate::data::{Diagnostics, Reader, Rows};
use crate::error::{Error, Result};
use crate::runtime::Runtime;
use crate::simd::{PerFloat, Real, Simd, panel_to_rows, with_simd};

#[derive(Clone, Copy)]
pub enum Output<'a> {
    /// Labels, memberships, and then each view's own memberships, as far as there is room.
    Memberships,
    /// The same, of the rows that were fitted. Only a row of weight 0 can be unusable, and it is
    /// left unassigned: the weight may be there to mask a sentinel or a NaN.
    Fitted,
    /// In the model's reported units.
    Distances,
    /// `u^m D`, in those units.
    Costs,
    /// Of the distances less any negative offsets.
    Typicality(&'a Typicality),
}

/// Where to write: one label per row, and row-major n x c tables.
pub struct Outputs<'a, F> {
    pub labels: Option<&'a mut [i64]>,
    pub tables: Vec<&'a mut [F]>,
}

impl<F: Real> Outputs<'_, F> {
    fn take_rows(&mut self, rows: usize, clusters: usize) -> Self {
        fn take<'a, T>(rest: &mut &'a mut [T], count: usize) -> &'a mut [T] {
            rest.split_off_mut(..count).expect("room for every row")
        }
        Self {
            labels: self.labels.as_mut().map(|labels| take(labels, rows)),
            tables: self.tables.iter_mut().map(|table| take(table, rows * clusters)).collect(),
        }
    }

    /// Fills `rows`, at most a line's worth.
    #[inline(always)]
    fn copy<S: Simd>(&mut self, simd: S, panel: &Panel<F>, rows: Range<usize>, clusters: usize) {
        if let Some(labels) = &mut self.labels {
            for (to, &label) in labels[rows.clone()].iter_mut().zip(panel.labels.iter()) {
                *to = label.into() as i64;
            }
        }
        for (table, lines) in self.tables.iter_mut().zip(panel.lines.chunks_exact(clusters)) {
            panel_to_rows(simd, lines, &mut table[rows.start * clusters..rows.end * clusters]);
        }
    }
}

/// Writes with one model and one scaling. For a single wide row, laying the model out costs more
/// than using it, so that is done once.
#[derive(Clone, Debug, Default)]
pub struct Writer(PerFloat);

impl Writer {
    /// Fails on the first cell or row that cannot be used.
    pub fn write<F: Real>(
        &self,
        rows: &Rows,
        model: &Model,
        output: Output,
        mut outputs: Outputs<F>,
        runtime: &Runtime,
    ) -> Result<Diagnostics> {
        rows.pack::<F>(runtime)?;
        let (level, clusters) = (runtime.level, model.clusters());
        let metric = self.0.get::<F, _>(|| Metric::<F>::new(model, rows));
        let work = pass::work(model, 1, level);
        let new_reader = || Reader::new(rows, work, level);
        let scratch = || {
            let reader = (!metric.prefers_single(rows)).then(new_reader).transpose()?;
            Ok((
                metric.buffers(model, reader.as_ref().map_or(1, Reader::panels))?,
                reader,
                Panel::new(model)?,
            ))
        };
        let of_chunk = |(distances, reader, panel): &mut (Distances<F>, Option<_>, Panel<F>),
                        (chunk, mut outputs): (Range<usize>, Outputs<F>)| {
            let (mut diagnostics, mut overflow) = (Diagnostics::default(), None);
            let mut write_tile = |tile: Range<usize>, distances: &Distances<F>| {
                for (index, start) in tile.clone().step_by(F::ROWS).enumerate() {
                    let own = start - chunk.start..tile.end.min(start + F::ROWS) - chunk.start;
                    let overflows = with_simd!(level, simd => {
                        let overflows = panel.compute(simd, model, output, distances, index);
                        outputs.copy(simd, panel, own.clone(), clusters);
                        overflows
                    });
                    let lane = overflows.trailing_zeros() as usize;
                    overflow = overflow.or((lane < own.len()).then_some(start + lane));
                }
            };
            if reader.is_none()
                && let Some(found) = metric.measure_singly(model, level, rows, distances)
            {
                diagnostics = found;
                write_tile(chunk.clone(), distances);
            } else {
                let reader = match reader {
                    Some(reader) => reader,
                    None => reader.insert(new_reader()?),
                };
                reader.visit(chunk.clone(), runtime, Some(&mut diagnostics), |tile| {
                    metric.measure(model, level, tile, distances);
                    write_tile(tile.rows.clone(), distances);
                })?;
            }
            if !matches!(output, Output::Fitted) {
                diagnostics.refuse_bad_cells(rows.scaler().missing)?;
            }
            overflow.map_or(Ok(diagnostics), |row| Err(too_far(rows.table.first_row + row)))
        };
        let tasks =
            rows.chunks::<F>(work).map(|r| (r.clone(), outputs.take_rows(r.len(), clusters)));
        let mut diagnostics = Diagnostics::default();
        runtime.fold(tasks, scratch, of_chunk, |later| diagnostics.merge(later))?;
        Ok(diagnostics)
    }
}

fn too_far(row: usize) -> Error {
    Error::Value(format!(
        "row {row} lies so far from the fitted data that its distances overflow; \
         check its values and their units"
    ))
}
