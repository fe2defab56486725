//! A table with its scaling: how it is cut into chunks and tiles, and its packed copy.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::{Filler, Lines, Scaler, Scaling, Storage, Table};
use crate::error::Result;
use crate::runtime::{Runtime, chunks, even_ranges};
use crate::simd::{Line, Real};

/// A packed copy this small is always worth keeping.
const SMALL_COPY: usize = 48 << 20;
/// More panels a tile spread the cost of summing across lanes, until the tile outgrows the cache.
pub const MAX_PANELS: usize = 8;
const MAX_TILE_LINES: usize = 1 << 12;
const MAX_SINGLE_ROWS: usize = 3;
const MIN_SINGLE_WIDTH: usize = 128;
/// A stored cell takes about as long as this many cells of a dense tile.
const CELL_COST: usize = 8;

/// A table as the kernels see it.
pub struct Rows<'a> {
    pub table: Table<'a>,
    scaler: Arc<Scaler>,
    copy_limit: usize,
    packed: OnceLock<Lines>,
}

/// A kernel's cost and buffer needs per row, which set the sizes of tiles and chunks.
#[derive(Clone, Copy, Default)]
pub struct Work {
    /// A rough count of multiply-adds.
    pub cost: usize,
    /// Values that it keeps beside the row.
    pub scratch: usize,
    /// Panels that it wants in a tile, even if they outgrow the cache.
    pub min_panels: usize,
    /// How often it ticks [`super::Tile::ahead`] for a panel.
    pub ticks: usize,
    /// Sums that each chunk sets up and merges.
    pub sums: usize,
    /// Whether it can work on [`super::Tile::cells`].
    pub takes_cells: bool,
}

impl<'a> Rows<'a> {
    /// For a single pass: every tile is read from the table.
    pub fn new(table: Table<'a>, scaling: Scaling) -> Self {
        Self::sharing(table, Scaler::new(scaling).into())
    }

    pub fn sharing(mut table: Table<'a>, scaler: Arc<Scaler>) -> Self {
        table.has_indicators = scaler.has_indicators();
        assert_eq!(table.width(), scaler.columns.len(), "a scaling for every column");
        Self { table, scaler, copy_limit: 0, packed: OnceLock::new() }
    }

    /// For many passes: keeps the tiles if they are small or, with `may_copy`, about as large as
    /// the table.
    pub fn kept(self, may_copy: bool) -> Self {
        let copy = if may_copy { self.table.bytes() } else { 0 };
        Self { copy_limit: SMALL_COPY.saturating_add(copy), ..self }
    }

    pub fn scaler(&self) -> &Scaler {
        &self.scaler
    }

    pub fn shared_scaler(&self) -> Arc<Scaler> {
        self.scaler.clone()
    }

    pub fn set_scaling(&mut self, scaling: Scaling) {
        *self = Self { copy_limit: self.copy_limit, ..Self::new(self.table.clone(), scaling) };
    }

    /// Features in the kernels' space.
    pub fn width(&self) -> usize {
        self.scaler.width()
    }

    /// Whether the rows are sparse, and their scaling lets a kernel's `work` skip the zeros.
    pub fn are_cells(&self, work: Work) -> bool {
        work.takes_cells
            && self
                .stored_cells()
                .is_some_and(|cells| CELL_COST.saturating_mul(cells) <= self.dense_cells())
    }

    fn dense_cells(&self) -> usize {
        self.table.shape.rows.saturating_mul(self.table.width())
    }

    /// How many cells the scaled rows have, if a view is sparse and they can be read as cells.
    pub fn stored_cells(&self) -> Option<usize> {
        let (storages, scaler) = (self.table.storages(), &self.scaler);
        if !self.table.shape.contents.iter().any(|contents| contents.is_sparse)
            || scaler.is_fenced
            || scaler.features.axes().is_some()
        {
            return None;
        }
        let views =
            storages.iter().zip(&self.table.shape.widths).zip(&scaler.baselines().skips_zeros);
        let cells = |((storage, &width), &skips_zeros): ((&Storage, &usize), &bool)| match storage {
            Storage::Sparse(sparse) if skips_zeros => {
                (!(scaler.missing && sparse.has_missing)).then(|| sparse.stored())
            }
            Storage::Coded(_, codes) if codes.has_missing => None,
            _ => (!scaler.missing).then(|| width.saturating_mul(self.table.shape.rows)),
        };
        views.map(cells).sum()
    }

    /// Whether the rows are so few that a panel would be mostly padding, and going row by row is
    /// faster.
    pub fn are_few_and_wide(&self, sets: usize) -> bool {
        self.table.shape.rows <= MAX_SINGLE_ROWS
            && self.scaler.live_width() >= MIN_SINGLE_WIDTH * sets
    }

    /// Unless it is projected, a panel is scaled in place, so it needs a line for every input
    /// column. Panels a power of two apart would all compete for the same places in the cache.
    pub(super) fn stride(&self) -> usize {
        let columns =
            self.scaler.features.axes().map_or(self.scaler.columns.len(), |axes| axes.nrows());
        columns + usize::from(columns.is_multiple_of(64))
    }

    /// Ranges of whole panels, cut by the shape alone.
    pub fn chunks<F: Real>(
        &self,
        work: Work,
    ) -> impl ExactSizeIterator<Item = Range<usize>> + Send + use<F> {
        let (rows, panels) = (self.table.shape.rows, self.table.shape.rows.div_ceil(F::ROWS));
        // Each chunk has sums of its own to set up and merge, so it should hold a full tile.
        let tiles = panels.div_ceil(MAX_PANELS).max(2);
        let projecting = self.scaler.features.axes().filter(|_| self.packed.get().is_none());
        let cost = work.cost + projecting.map_or(0, |axes| axes.len());
        let mut count = chunks(panels, cost.saturating_mul(F::ROWS)).len().min(tiles);
        if let Some(cells) = self.stored_cells().filter(|_| self.are_cells(work)) {
            count = chunks(cells, 4 * CELL_COST).len().min((cells / work.sums.max(1) / 4).max(2));
        }
        // A few chunks should share out evenly among 2, 4 or 8 threads.
        let count = if count < 8 { count.next_power_of_two() } else { count };
        even_ranges(panels, count).map(move |p| p.start * F::ROWS..rows.min(p.end * F::ROWS))
    }

    pub(super) fn tile_panels(&self, work: Work) -> usize {
        if self.are_cells(work) {
            return MAX_PANELS;
        }
        let cached = MAX_TILE_LINES / (self.stride() + work.scratch);
        cached.max(work.min_panels).clamp(1, MAX_PANELS)
    }

    pub(super) fn packed<F: Real>(&self) -> Option<&[Line<F>]> {
        self.packed.get().map(Lines::get)
    }

    /// Fills the packed copy, if one is allowed, so that later passes skip gathering and scaling.
    pub fn pack<F: Real>(&self, runtime: &Runtime) -> Result<()> {
        let count = self.table.shape.rows.div_ceil(F::ROWS).saturating_mul(self.stride());
        if self.packed.get().is_some()
            || count > self.copy_limit / size_of::<Line<F>>()
            || self.are_cells(Work { takes_cells: true, ..Work::default() })
        {
            return Ok(());
        }
        let mut packed = Lines::new(count)?;
        let mut rest = packed.get_mut::<F>();
        let work = Work { cost: 16 * self.scaler.live_width(), ..Work::default() };
        let tasks = self.chunks::<F>(work).map(|rows| {
            let lines = rest.split_off_mut(..rows.len().div_ceil(F::ROWS) * self.stride());
            (rows, lines.expect("a panel for every row"))
        });
        let fill = |filler: &mut Filler<F>, (rows, lines): (Range<usize>, &mut [Line<F>])| {
            let mut weights = Line::filled(0.0);
            for (index, rows) in panel_rows::<F>(rows).enumerate() {
                filler.panel(rows, &mut lines[index * self.stride()..], &mut weights, None);
            }
            Ok(())
        };
        runtime.fold(tasks, || Filler::for_panels(self, runtime.level), fill, |()| ())?;
        self.packed.get_or_init(|| packed);
        Ok(())
    }
}

pub(super) fn panel_rows<F: Real>(rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(F::ROWS).map(move |start| start..rows.end.min(start + F::ROWS))
}
