//! The extended adjusted Rand index, EARI (Campello 2007; eqs. 43-49 of the VSFCM paper).
//!
//! A long table is shuffled and cut into blocks, and only pairs within a block are compared. With
//! every row in equally many pairs, the estimate is far closer than a subset of rows would give.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::Sampling;
use super::memberships::Memberships;
use super::tiles::{TILE, Tiles};
use crate::data::spread_rows;
use crate::error::Result;
use crate::runtime::Runtime;
use crate::simd::{Lanes, Line, Simd, steps, with_simd};

/// Below this, reading the rows costs more than comparing them, so rows are left out instead.
const MIN_BLOCK: usize = 4 * TILE;
/// Lines of a panel that come before the memberships: row, class, top cluster, top two shares.
const HEAD: usize = 5;

/// Compares `memberships` with crisp `classes`, over about the pairs that `sampling.size` rows
/// have.
pub fn extended_adjusted_rand(
    classes: &[i32],
    memberships: Memberships,
    sampling: Sampling,
    runtime: &Runtime,
) -> Result<f64> {
    memberships.match_rows("y", classes.len())?;
    let (rows, block) = draw_blocks(classes.len(), sampling);
    let done = AtomicUsize::new(0);
    let compare = |block: &[usize]| {
        let pack = |tile| runtime.check().map(|()| pack(tile, classes, memberships));
        let panels = block.chunks(TILE).map(pack).collect::<Result<Vec<_>>>()?;
        let row_cost = block.len().saturating_mul(panels[0].len());
        Tiles { rows: block.len(), row_cost, lines: 0 }.sum(4, runtime, |tile, _, sums| {
            runtime.report("pairs", done.fetch_add(tile.len(), Relaxed), rows.len());
            let (earlier, own) = (&panels[..tile.start / TILE], &panels[tile.start / TILE]);
            with_simd!(runtime.level, simd => {
                for other in earlier {
                    add_pairs(simd, own, other, 1.0, sums);
                }
                // Within a tile, each pair comes up twice.
                add_pairs(simd, own, own, 0.5, sums);
            });
        })
    };
    let sums = runtime.map(rows.chunks(block), compare)?;
    let [e, f, g, h] = [0, 1, 2, 3].map(|kind| sums.iter().map(|sums| sums[kind]).sum());
    Ok(adjusted_rand(e, f, g, h))
}

/// The rows to use, and how many make a block: whole tiles.
fn draw_blocks(rows: usize, sampling: Sampling) -> (Vec<usize>, usize) {
    let cells = sampling.size.saturating_mul(sampling.size);
    let block = (cells / rows.max(1)).min(rows).max(MIN_BLOCK).next_multiple_of(TILE);
    let mut drawn = spread_rows(rows, sampling.size.max(cells / MIN_BLOCK), &mut sampling.rng());
    if drawn.len() > block {
        sampling.rng().fork().shuffle(&mut drawn);
    }
    (drawn, block)
}

/// Spare lanes hold zeros, which add nothing to any sum.
fn pack(rows: &[usize], classes: &[i32], memberships: Memberships) -> Vec<Line<f64>> {
    let mut panel = Line::zeros(HEAD + memberships.dim().1);
    memberships.fill(&mut panel[HEAD..], rows.iter().copied());
    for (lane, &row) in rows.iter().enumerate() {
        let top = memberships.leaders(row);
        let head = [row as f64, classes[row].into(), top.cluster as f64, top.first, top.second];
        panel.iter_mut().zip(head).for_each(|(line, value)| line[lane] = value);
    }
    panel
}

/// Adds to `e, f, g, h` the pairs of a row of `own` and a different row of `other`, times `weight`.
#[inline(always)]
fn add_pairs<S: Simd>(
    simd: S,
    own: &[Line<f64>],
    other: &[Line<f64>],
    weight: f64,
    sums: &mut [f64],
) {
    let other = &other[..own.len()];
    for step in 0..steps(simd) {
        let [mut e, mut f, mut g, mut h] = [Lanes::of(simd, 0.0); 4];
        for lane in 0..TILE {
            let both = {
                #[inline(always)]
                |mine: &Line<f64>, theirs: &Line<f64>| {
                    (Lanes::load(simd, mine, step), Lanes::of(simd, theirs[lane]))
                }
            };
            let mut together = e.like(0.0);
            for (mine, theirs) in own[HEAD..].iter().zip(&other[HEAD..]) {
                let (mine, theirs) = both(mine, theirs);
                together = together.max(mine.min(theirs));
            }
            let (cluster, first) = (both(&own[2], &other[2]), both(&own[3], &other[3]));
            let second = both(&own[4], &other[4]);
            // The best pair of different clusters takes both leaders, unless they are the same.
            let crossed = first.0.min(second.1).max(second.0.min(first.1));
            let apart = cluster.0.eq(cluster.1).select(crossed, first.0.min(first.1));
            let (row, class) = (both(&own[0], &other[0]), both(&own[1], &other[1]));
            let same_class = class.0.eq(class.1);
            let counted = same_class & !row.0.eq(row.1);
            e += counted.keep(together);
            f += counted.keep(apart);
            g += (!same_class).keep(together);
            h += (!same_class).keep(apart);
        }
        for (sum, lanes) in sums.iter_mut().zip([e, f, g, h]) {
            *sum += weight * lanes.sum();
        }
    }
}

/// Eq. 49, rearranged so that it does not cancel. 0/0 is 1.
fn adjusted_rand(e: f64, f: f64, g: f64, h: f64) -> f64 {
    let denominator = (e + f) * (f + h) + (e + g) * (g + h);
    if denominator > 0.0 { 2.0 * (e * h - f * g) / denominator } else { 1.0 }
}
