//! The loops that the kernels share: over tiles of rows, and over their distances to some points.

use std::ops::Range;

use crate::data::{Scratch, reserved};
use crate::error::Result;
use crate::runtime::{Runtime, chunks};
use crate::simd::sweep::{Squared, sweep};
use crate::simd::{Lanes, Line, Real, Simd, has_many_registers};

/// Rows in a tile.
pub const TILE: usize = <f64 as Real>::ROWS;
/// What a square root or a division costs, in multiply-adds.
pub const SQRT_COST: usize = 16;

/// A job over the tiles of `0..rows`. Its work gets each tile's rows and a panel to fill.
pub struct Tiles {
    pub rows: usize,
    /// A rough count of multiply-adds.
    pub row_cost: usize,
    /// Lines in the panel.
    pub lines: usize,
}

impl Tiles {
    /// The totals of the `count` sums that `work` adds to.
    pub fn sum(
        &self,
        count: usize,
        runtime: &Runtime,
        work: impl Fn(Range<usize>, &mut [Line<f64>], &mut [f64]) + Sync,
    ) -> Result<Vec<f64>> {
        let mut totals = vec![0.0; count];
        self.fold(
            runtime,
            || vec![0.0; count],
            |tile, panel, sums| work(tile, panel, sums),
            |sums| totals.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum),
        )?;
        Ok(totals)
    }

    /// What `work` appends, in the rows' order.
    pub fn collect<T: Send>(
        &self,
        runtime: &Runtime,
        work: impl Fn(Range<usize>, &mut [Line<f64>], &mut Vec<T>) + Sync,
    ) -> Result<Vec<T>> {
        let mut all = reserved(self.rows)?;
        self.fold(runtime, Vec::new, work, |some| all.extend(some))?;
        Ok(all)
    }

    fn fold<R: Send>(
        &self,
        runtime: &Runtime,
        start: impl Fn() -> R + Sync,
        work: impl Fn(Range<usize>, &mut [Line<f64>], &mut R) + Sync,
        merge: impl FnMut(R) + Send,
    ) -> Result<()> {
        let work_chunk = |panel: &mut Scratch<f64>, tiles: Range<usize>| {
            let mut gathered = start();
            for tile in tiles {
                runtime.check()?;
                work(tile * TILE..self.rows.min((tile + 1) * TILE), panel, &mut gathered);
            }
            Ok(gathered)
        };
        let tasks = chunks(self.rows.div_ceil(TILE), self.row_cost.saturating_mul(TILE));
        runtime.fold(tasks, || Scratch::zeros(self.lines), work_chunk, merge)
    }
}

/// Hands `visit` each point's index and its squared distances to one `step` of `panel`'s rows.
#[inline(always)]
pub fn for_each_distance<S: Simd>(
    simd: S,
    panel: &[Line<f64>],
    step: usize,
    points: &[impl AsRef<[f64]>],
    mut visit: impl FnMut(usize, Lanes<S, f64>),
) {
    let done = match has_many_registers::<S>() {
        true => in_groups::<S, 4>(simd, panel, step, points, 0, &mut visit),
        false => in_groups::<S, 2>(simd, panel, step, points, 0, &mut visit),
    };
    in_groups::<S, 1>(simd, panel, step, points, done, &mut visit);
}

/// Visits whole groups of `N` points, starting at `next`, and returns the first point left.
#[inline(always)]
fn in_groups<S: Simd, const N: usize>(
    simd: S,
    panel: &[Line<f64>],
    step: usize,
    points: &[impl AsRef<[f64]>],
    mut next: usize,
    visit: &mut impl FnMut(usize, Lanes<S, f64>),
) -> usize {
    while let Some(group) = points[next..].first_chunk::<N>() {
        let group = group.each_ref().map(AsRef::as_ref);
        for squared in sweep::<S, f64, Squared, N>(simd, panel, step, group, group) {
            visit(next, squared);
            next += 1;
        }
    }
    next
}
