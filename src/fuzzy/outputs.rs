//! The pass that writes a value for every row: labels, memberships, distances or typicality.

use std::any::Any;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::distances::{Distances, Metric};
use super::memberships::{UNASSIGNED, memberships};
use super::shares::Sharing;
use super::{Model, Typicality, pass};
use crate::data::{Findings, Reader, Rows, Scratch};
use crate::error::{Error, Result};
use crate::runtime::Runtime;
use crate::simd::{Lanes, Line, Real, Simd, panel_to_rows, with_simd};

/// A usable distance is this many times below the largest float, so that the views' can be added.
const HEADROOM: f64 = 1e6;

#[derive(Clone, Copy)]
pub enum Output<'a> {
    /// Labels, memberships, and then each view's own memberships, as far as there is room.
    Memberships,
    /// The same, of the rows that were fitted. Only one of weight 0 can overflow, and it is left
    /// unassigned: the weight may be there to mask a sentinel.
    Fitted,
    /// In the model's reported units.
    Distances,
    /// Of the distances less any negative offsets.
    Typicality(&'a Typicality),
}

/// Where to write: one label a row, and row-major n x c tables.
pub struct Outputs<'a, F> {
    pub labels: Option<&'a mut [i64]>,
    pub tables: Vec<&'a mut [F]>,
}

impl<'a, F> Outputs<'a, F> {
    fn take_rows(&mut self, rows: usize, clusters: usize) -> Self {
        fn take<'a, T>(rest: &mut &'a mut [T], count: usize) -> &'a mut [T] {
            rest.split_off_mut(..count).expect("room for every row")
        }
        Self {
            labels: self.labels.as_mut().map(|labels| take(labels, rows)),
            tables: self.tables.iter_mut().map(|table| take(table, rows * clusters)).collect(),
        }
    }
}

/// One panel's results.
struct Panel<F> {
    lines: Scratch<F>,
    spare: Scratch<F>,
    labels: Line<F>,
}

/// Fails on the first cell or row that cannot be used.
pub fn write<F: Real>(
    rows: &Rows,
    model: &Model,
    output: Output,
    outputs: Outputs<F>,
    runtime: &Runtime,
) -> Result<Findings> {
    write_with(rows, (model, &Metric::new(model, rows.scaling())), output, outputs, runtime)
}

/// Writes with one model and scaling again and again. For a single wide row, laying the model out
/// costs more than using it, so that is done once for each float type.
#[derive(Clone, Debug, Default)]
pub struct Writer([OnceLock<Arc<dyn Any + Send + Sync>>; 2]);

impl Writer {
    pub fn write<F: Real>(
        &self,
        rows: &Rows,
        model: &Model,
        output: Output,
        outputs: Outputs<F>,
        runtime: &Runtime,
    ) -> Result<Findings> {
        let lay_out = || Arc::new(Metric::<F>::new(model, rows.scaling())) as _;
        let metric = self.0[size_of::<F>() / 8].get_or_init(lay_out);
        let metric = metric.downcast_ref().expect("a place for each float type");
        write_with(rows, (model, metric), output, outputs, runtime)
    }
}

fn write_with<F: Real>(
    rows: &Rows,
    (model, metric): (&Model, &Metric<F>),
    output: Output,
    mut outputs: Outputs<F>,
    runtime: &Runtime,
) -> Result<Findings> {
    rows.pack::<F>(runtime)?;
    let (level, work, clusters) =
        (runtime.level, pass::work(model, 1, runtime.level), model.clusters());
    let scratch = || {
        let (reader, sets) = (rows.reader(work, level), model.assignment.factors().len());
        let (lines, spare) = (Scratch::new((1 + sets) * clusters), Scratch::new(sets * clusters));
        (metric.room(reader.panels()), reader, Panel { lines, spare, labels: Line::filled(0.0) })
    };
    let of_chunk = |scratch: &mut (Distances<F>, Reader<F>, Panel<F>),
                    (chunk, mut outputs): (Range<usize>, Outputs<F>)| {
        let (distances, reader, panel) = scratch;
        let (mut findings, mut overflow) = (Findings::default(), None);
        reader.visit(chunk.clone(), runtime, Some(&mut findings), |tile| {
            metric.measure(level, tile, distances);
            for (index, start) in tile.rows.clone().step_by(F::ROWS).enumerate() {
                let count = F::ROWS.min(tile.rows.end - start);
                if !with_simd!(level, simd => panel.compute(simd, model, output, distances, index))
                {
                    let lane = first_overflow(distances.panel(index), count);
                    overflow = overflow.or(lane.map(|lane| rows.table.first_row + start + lane));
                }
                panel.copy_to(&mut outputs, start - chunk.start, count, clusters);
            }
            Ok(())
        })?;
        findings.refuse_bad_cells(rows.scaling().gaps)?;
        match overflow {
            None => Ok(findings),
            Some(row) => Err(Error::Value(format!(
                "row {row} lies so far from the fitted data that its distances overflow; \
                 check its values and their units"
            ))),
        }
    };
    let tasks = rows.chunks::<F>(work).map(|r| (r.clone(), outputs.take_rows(r.len(), clusters)));
    let mut findings = Findings::default();
    runtime.fold(tasks, scratch, of_chunk, |later| findings.merge(later))?;
    Ok(findings)
}

fn first_overflow<F: Real>(distances: &[Line<F>], rows: usize) -> Option<usize> {
    let usable = |line: &Line<F>, lane: usize| line[lane].into().abs() <= F::MAX / HEADROOM;
    (0..rows).find(|&lane| !distances.iter().all(|line| usable(line, lane)))
}

impl<F: Real> Panel<F> {
    /// Returns whether every distance is usable.
    #[inline(always)]
    fn compute<S: Simd>(
        &mut self,
        simd: S,
        model: &Model,
        output: Output,
        tile: &Distances<F>,
        index: usize,
    ) -> bool {
        let (distances, zero) = (tile.panel(index), Lanes::<S, F>::of(simd, 0.0));
        let (clusters, sets, mut all_usable) = (model.clusters(), model.assignment.sets(), true);
        for step in 0..Lanes::<S, F>::STEPS {
            let rows = Sharing::new(simd, step, model.assignment.m());
            let mut usable = zero.le(zero);
            for line in distances {
                usable = usable & rows.load(line).abs().le(zero.like(F::MAX / HEADROOM));
            }
            let mut empty = match &tile.coverage {
                Some(coverage) => rows.load(&coverage[index]).eq(zero),
                None => zero.lt(zero),
            };
            match output {
                Output::Fitted => empty = empty | !usable,
                _ => all_usable &= !(!usable).any(),
            }
            let (mut labels, mut tables) = (zero, 1);
            if let Output::Memberships | Output::Fitted = output {
                let Self { lines, spare, .. } = self;
                labels = memberships(rows, &model.assignment, distances, spare, lines);
                tables += if sets > 1 { sets } else { 0 };
            } else {
                rows.combine(model.assignment.factors(), distances, &mut self.lines[..clusters]);
            }
            empty.select(zero.like(UNASSIGNED), labels).store(&mut self.labels, step);
            for (i, line) in self.lines[..tables * clusters].iter_mut().enumerate() {
                let value = rows.load(line);
                let value = match output {
                    Output::Memberships | Output::Fitted => {
                        empty.select(zero.like(1.0 / clusters as f64), value)
                    }
                    Output::Distances => (!value.eq(zero)).keep(value * zero.like(model.unit)),
                    Output::Typicality(typicality) => {
                        let offset = model.offsets.as_ref().map_or(0.0, |o| o[i].min(0.0));
                        (!empty).keep(rows.typicality(typicality, i, value - zero.like(offset)).0)
                    }
                };
                value.store(line, step);
            }
        }
        all_usable
    }

    fn copy_to(&self, outputs: &mut Outputs<F>, first: usize, rows: usize, clusters: usize) {
        if let Some(labels) = &mut outputs.labels {
            let pairs = labels[first..][..rows].iter_mut().zip(self.labels.iter());
            pairs.for_each(|(to, &label)| *to = label.into() as i64);
        }
        for (table, lines) in outputs.tables.iter_mut().zip(self.lines.chunks_exact(clusters)) {
            panel_to_rows(lines, &mut table[first * clusters..][..rows * clusters]);
        }
    }
}
