//! Hands a table to the kernels as scaled tiles that fit in cache.

use std::cell::Cell;
use std::ops::Range;
use std::sync::OnceLock;

use super::findings::Place;
use super::memory::Lines;
use super::scaler::Scaler;
use super::{Findings, Scaling, Scratch, Table};
use crate::error::Result;
use crate::runtime::{Runtime, chunks, even_ranges};
use crate::simd::{Ahead, Level, Line, Real, with_simd};

/// A packed copy this small is always worth keeping.
const SMALL_COPY: usize = 48 << 20;
/// Wider tables gain little from a copy, and their tiles and samples need the memory.
const WIDEST_COPY: usize = 4096;
/// More panels a tile spread the cost of summing across lanes, until the tile outgrows the cache.
const MOST_PANELS: usize = 8;
const MOST_TILE_LINES: usize = 1 << 14;
/// Multiply-adds between two looks at the stop flag.
const CHECK_COST: usize = 1 << 23;

/// A table as the kernels see it.
pub struct Rows<'a> {
    pub table: Table<'a>,
    scaling: Scaling,
    width: usize,
    copy_limit: usize,
    packed: OnceLock<Lines>,
}

/// What a kernel does with each row, which sets the sizes of tiles and chunks.
#[derive(Clone, Copy)]
pub struct Work {
    /// A rough count of multiply-adds.
    pub cost: usize,
    /// Values that it keeps beside the row.
    pub scratch: usize,
    /// How often it ticks [`Tile::ahead`] for a panel.
    pub ticks: usize,
}

/// Consecutive panels. Rows past the end, like rows of weight 0, are all zeros.
pub struct Tile<'a, F> {
    pub rows: Range<usize>,
    pub width: usize,
    /// Lines from one panel to the next.
    pub stride: usize,
    pub lines: &'a [Line<F>],
    /// One line a panel, in units of [`Table::weight_unit`].
    pub weights: &'a [Line<F>],
    /// Over the next tile.
    pub ahead: Cell<Ahead>,
}

impl<F> Tile<'_, F> {
    #[inline(always)]
    pub fn panels(&self) -> usize {
        self.weights.len()
    }

    #[inline(always)]
    pub fn panel(&self, index: usize) -> &[Line<F>] {
        &self.lines[index * self.stride..][..self.width]
    }
}

impl<'a> Rows<'a> {
    /// For a single pass: every tile is read from the table.
    pub fn new(table: Table<'a>, scaling: Scaling) -> Self {
        assert_eq!(table.width(), scaling.columns.len(), "a scaling for every column");
        let width = scaling.live_columns().count();
        Self { table, scaling, width, copy_limit: 0, packed: OnceLock::new() }
    }

    /// For many passes: keeps the tiles if they are small or, with `may_copy`, about as large as
    /// the table.
    pub fn kept(self, may_copy: bool) -> Self {
        let copy =
            if may_copy && self.table.width() <= WIDEST_COPY { self.table.bytes() } else { 0 };
        Self { copy_limit: SMALL_COPY.saturating_add(copy), ..self }
    }

    pub fn scaling(&self) -> &Scaling {
        &self.scaling
    }

    pub fn set_scaling(&mut self, scaling: Scaling) {
        *self = Self { copy_limit: self.copy_limit, ..Self::new(self.table.clone(), scaling) };
    }

    /// Features in the kernels' space.
    pub fn width(&self) -> usize {
        self.width
    }

    /// A panel is scaled in place, so it needs a line for every input column. Panels a power of
    /// two apart would all compete for the same places in the cache.
    fn stride(&self) -> usize {
        let columns = self.scaling.columns.len();
        columns + usize::from(columns.is_multiple_of(64))
    }

    /// Ranges of whole panels, cut by the shape alone.
    pub fn chunks<F: Real>(
        &self,
        work: Work,
    ) -> impl ExactSizeIterator<Item = Range<usize>> + Send + use<F> {
        let (rows, panels) = (self.table.shape.rows, self.table.shape.rows.div_ceil(F::ROWS));
        // Each chunk has sums of its own to set up and merge, so it should hold a full tile.
        let tiles = panels.div_ceil(MOST_PANELS).max(4);
        let count = chunks(panels, work.cost.saturating_mul(F::ROWS)).len().min(tiles);
        even_ranges(panels, count).map(move |p| p.start * F::ROWS..rows.min(p.end * F::ROWS))
    }

    fn tile_panels(&self, work: Work) -> usize {
        (MOST_TILE_LINES / (self.stride() + work.scratch)).clamp(1, MOST_PANELS)
    }

    /// Fills the packed copy, if one is allowed, so that later passes skip gathering and scaling.
    pub fn pack<F: Real>(&self, runtime: &Runtime) -> Result<()> {
        let count = self.table.shape.rows.div_ceil(F::ROWS).saturating_mul(self.stride());
        if self.packed.get().is_some() || count > self.copy_limit / size_of::<Line<F>>() {
            return Ok(());
        }
        let mut packed = Lines::new(count)?;
        let mut rest = packed.get_mut::<F>();
        let work = Work { cost: 16 * self.width, scratch: 0, ticks: 0 };
        let tasks = self.chunks::<F>(work).map(|rows| {
            let lines = rest.split_off_mut(..rows.len().div_ceil(F::ROWS) * self.stride());
            (rows, lines.expect("a panel for every row"))
        });
        let fill = |filler: &mut Filler<F>, (rows, lines): (Range<usize>, &mut [Line<F>])| {
            let mut weights = Line::filled(0.0);
            for (index, rows) in panel_rows::<F>(rows).enumerate() {
                filler.fill(rows, &mut lines[index * self.stride()..], &mut weights, None);
            }
            Ok(())
        };
        runtime.fold(tasks, || Filler::new(self, runtime.level), fill, |()| ())?;
        self.packed.get_or_init(|| packed);
        Ok(())
    }

    pub fn reader<F: Real>(&self, work: Work, level: Level) -> Reader<'_, 'a, F> {
        let panels = self.tile_panels(work).min(self.table.shape.rows.div_ceil(F::ROWS));
        let supply = match self.packed.get() {
            Some(packed) => Supply::Packed(packed.get()),
            None => Supply::Filled(Filler::new(self, level), Scratch::new(panels * self.stride())),
        };
        // However cheap the kernel claims to be, every cell has to be read.
        let cost = work.cost.max(16 * self.table.width());
        let check_every = CHECK_COST.div_ceil(cost.saturating_mul(panels * F::ROWS).max(1));
        let mut weights = Scratch::new(panels);
        weights.fill(Line::filled(1.0));
        Reader { rows: self, supply, weights, check_every, ticks: work.ticks }
    }
}

/// One thread's access to the tiles.
pub struct Reader<'r, 'a, F> {
    rows: &'r Rows<'a>,
    supply: Supply<'r, 'a, F>,
    weights: Scratch<F>,
    check_every: usize,
    ticks: usize,
}

enum Supply<'r, 'a, F> {
    Packed(&'r [Line<F>]),
    Filled(Filler<'r, 'a, F>, Scratch<F>),
}

impl<F: Real> Reader<'_, '_, F> {
    /// The most panels that a tile will have.
    pub fn panels(&self) -> usize {
        self.weights.len()
    }

    /// Visits the tiles of one of [`Rows::chunks`]. `findings` hears only of rows that are not
    /// packed; packed ones have been read before.
    pub fn visit(
        &mut self,
        chunk: Range<usize>,
        runtime: &Runtime,
        mut findings: Option<&mut Findings>,
        mut visitor: impl FnMut(&Tile<F>) -> Result<()>,
    ) -> Result<()> {
        let (panels, width) = (chunk.len().div_ceil(F::ROWS), self.rows.width);
        let stride = self.rows.stride();
        for (index, tile) in even_ranges(panels, panels.div_ceil(self.panels())).enumerate() {
            if (index + 1) % self.check_every == 0 {
                runtime.check()?;
            }
            let start = chunk.start + tile.start * F::ROWS;
            let rows = start..chunk.end.min(start + tile.len() * F::ROWS);
            let weights = &mut self.weights[..tile.len()];
            for (index, (rows, weights)) in
                panel_rows::<F>(rows.clone()).zip(&mut *weights).enumerate()
            {
                match &mut self.supply {
                    Supply::Packed(_) => _ = self.rows.table.gather_weights(rows, weights),
                    Supply::Filled(filler, lines) => {
                        let panel = &mut lines[index * stride..];
                        filler.fill(rows, panel, weights, findings.as_deref_mut());
                    }
                }
            }
            let (count, ticks) = (tile.len() * stride, tile.len() * self.ticks);
            let (lines, ahead) = match &self.supply {
                Supply::Packed(lines) => {
                    let (own, later) = lines[start / F::ROWS * stride..].split_at(count);
                    (own, Ahead::over(&later[..count.min(later.len())], ticks))
                }
                Supply::Filled(_, lines) => {
                    let later = self.rows.table.memory(rows.end..rows.end + rows.len());
                    (&lines[..count], Ahead::over(later, ticks))
                }
            };
            visitor(&Tile { rows, width, stride, lines, weights, ahead: ahead.into() })?;
        }
        Ok(())
    }
}

/// Turns rows of the table into a scaled panel.
struct Filler<'r, 'a, F> {
    rows: &'r Rows<'a>,
    level: Level,
    scaler: Scaler<'r, F>,
    staging: Vec<F>,
}

impl<'r, 'a, F: Real> Filler<'r, 'a, F> {
    fn new(rows: &'r Rows<'a>, level: Level) -> Self {
        Self { rows, level, scaler: Scaler::new(&rows.scaling), staging: Vec::new() }
    }

    fn fill(
        &mut self,
        rows: Range<usize>,
        panel: &mut [Line<F>],
        weights: &mut Line<F>,
        findings: Option<&mut Findings>,
    ) {
        let Rows { table, scaling, .. } = self.rows;
        let panel = &mut panel[..scaling.columns.len()];
        table.gather(self.level, rows.clone(), &mut self.staging, panel);
        let all_present = table.gather_weights(rows.clone(), weights);
        if let Some(findings) = findings
            && with_simd!(self.level, simd => findings.would_grow(simd, scaling, panel))
        {
            let rows = table.first_row + rows.start..table.first_row + rows.end;
            let place = Place { rows, weights, weight_unit: table.weight_unit() };
            findings.note(scaling, panel, place);
        }
        self.scaler.apply(self.level, panel, (!all_present).then_some(weights));
    }
}

fn panel_rows<F: Real>(rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(F::ROWS).map(move |start| start..rows.end.min(start + F::ROWS))
}
