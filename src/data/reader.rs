//! Hands a kernel its rows as tiles that fit in cache.

use std::cell::Cell;
use std::ops::Range;

use super::cells::CellFiller;
use super::rows::panel_rows;
use super::{Cells, Diagnostics, Filler, Rows, Scratch, Work};
use crate::error::Result;
use crate::runtime::{Runtime, even_ranges};
use crate::simd::{Ahead, Level, Line, Real};

/// Multiply-adds between two looks at the stop flag.
const CHECK_COST: usize = 1 << 23;

/// Consecutive panels. Rows past the end, like rows of weight 0, are all zeros.
pub struct Tile<'a, F> {
    pub rows: Range<usize>,
    pub width: usize,
    /// Lines from one panel to the next.
    pub stride: usize,
    pub lines: &'a [Line<F>],
    /// Sparse rows come as these, and then there are no `lines`.
    pub cells: Option<&'a Cells<F>>,
    /// Each row's levels, if its categories are not among the features.
    pub levels: Option<&'a Cells<F>>,
    /// One line per panel, in units of [`super::Table::weight_unit`].
    pub weights: &'a [Line<F>],
    /// Prefetches the next tile.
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

/// One thread's access to the tiles.
pub struct Reader<'r, 'a, F> {
    rows: &'r Rows<'a>,
    supply: Supply<'r, 'a, F>,
    levels: Cells<F>,
    weights: Scratch<F>,
    check_every: usize,
    ticks: usize,
}

enum Supply<'r, 'a, F> {
    Packed(&'r [Line<F>]),
    Filled(Box<Filler<'r, 'a, F>>, Scratch<F>),
    Cells(CellFiller<'r, 'a>, Cells<F>),
}

impl<'r, 'a, F: Real> Reader<'r, 'a, F> {
    pub fn new(rows: &'r Rows<'a>, work: Work, level: Level) -> Result<Self> {
        let panels = rows.tile_panels(work).min(rows.table.shape.rows.div_ceil(F::ROWS));
        let supply = match rows.packed() {
            _ if rows.are_cells(work) => {
                Supply::Cells(CellFiller::new(rows, level), Cells::default())
            }
            Some(packed) => Supply::Packed(packed),
            None => Supply::Filled(
                Filler::for_panels(rows, level)?.into(),
                Scratch::new(panels * rows.stride())?,
            ),
        };
        // However cheap the kernel claims to be, every cell has to be read.
        let cost = work.cost.max(16 * rows.table.width());
        let check_every = CHECK_COST.div_ceil(cost.saturating_mul(panels * F::ROWS).max(1));
        let mut weights = Scratch::new(panels)?;
        weights.fill(Line::filled(1.0));
        Ok(Self { rows, supply, levels: Cells::default(), weights, check_every, ticks: work.ticks })
    }

    /// The most panels that a tile will have.
    pub fn panels(&self) -> usize {
        self.weights.len()
    }

    /// Visits the tiles of one of [`Rows::chunks`]. `diagnostics` hears only of rows that are not
    /// packed; packed ones have been read before.
    pub fn visit(
        &mut self,
        chunk: Range<usize>,
        runtime: &Runtime,
        mut diagnostics: Option<&mut Diagnostics>,
        mut visitor: impl FnMut(&Tile<F>),
    ) -> Result<()> {
        let (panels, width) = (chunk.len().div_ceil(F::ROWS), self.rows.width());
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
                    Supply::Packed(_) | Supply::Cells(..) => {
                        _ = self.rows.table.gather_weights(rows, weights)
                    }
                    Supply::Filled(filler, lines) => {
                        let panel = &mut lines[index * stride..];
                        filler.panel(rows, panel, weights, diagnostics.as_deref_mut());
                    }
                }
            }
            if let Supply::Cells(filler, cells) = &mut self.supply {
                cells.clear();
                rows.clone()
                    .for_each(|row| filler.push_row(row, cells, diagnostics.as_deref_mut()));
            }
            let levels = self.rows.table.codes().map(|codes| {
                self.levels.clear();
                rows.clone().for_each(|row| codes.push_row(row, &mut self.levels));
                &self.levels
            });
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
                Supply::Cells(..) => (&[][..], Ahead::IDLE),
            };
            let cells = if let Supply::Cells(_, cells) = &self.supply { Some(cells) } else { None };
            visitor(&Tile {
                rows,
                width,
                stride,
                lines,
                cells,
                levels,
                weights,
                ahead: ahead.into(),
            });
        }
        Ok(())
    }
}
