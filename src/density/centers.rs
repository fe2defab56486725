//! Chooses the centres among the points, by `tau` (Algorithm 1).

use std::cmp::Reverse;

use super::metric::smaller;
use super::space::PointSpace;
use super::tree::{LEAF, Node};
use crate::error::Result;
use crate::runtime::chunks;

/// Differences of features between two checks for a stop.
const WORK_BETWEEN_CHECKS: usize = 1 << 16;
/// The most points put in order at a time.
const MAX_BATCH: usize = 1 << 18;

/// Walks the points by `tau` descending, ties by row, and takes up to `count` that lie at least
/// `spacing` apart. Also returns the best `count` of those passed over.
pub fn spaced(
    space: &PointSpace,
    tau: impl Fn(usize) -> f64,
    spacing: f64,
    count: usize,
) -> Result<(Vec<usize>, Vec<usize>)> {
    let tree = &space.tree;
    let key =
        |&point: &u32| (Reverse(tau(point as usize).to_bits()), tree.points[point as usize].row);
    let mut order: Vec<_> = (0..tree.points.len() as u32).collect();
    let (mut taken, mut passed, mut work) = (Vec::new(), Vec::new(), 0);
    // The walk seldom goes far, so only the next batch is sorted.
    let (mut rest, mut size) = (&mut order[..], count);
    while !rest.is_empty() {
        space.runtime.check()?;
        size = (8 * size).min(MAX_BATCH).min(rest.len());
        rest.select_nth_unstable_by_key(size - 1, key);
        let batch;
        (batch, rest) = rest.split_at_mut(size);
        batch.sort_by_cached_key(key);
        for point in batch.iter().map(|&point| point as usize) {
            if spacing == 0.0 || taken.iter().all(|&other| tree.distance(point, other) >= spacing) {
                taken.push(point);
            } else if passed.len() < count {
                passed.push(point);
            }
            work += taken.len() * tree.table.width;
            if taken.len() == count {
                return Ok((taken, passed));
            } else if work >= WORK_BETWEEN_CHECKS {
                work = 0;
                space.runtime.check()?;
            }
        }
    }
    Ok((taken, passed))
}

/// Adds the point farthest from those taken, ties by row, until there are `count`.
pub fn add_farthest(space: &PointSpace, taken: &mut Vec<usize>, count: usize) -> Result<()> {
    if taken.len() == count {
        return Ok(());
    }
    let tree = &space.tree;
    let mut gaps = vec![f64::INFINITY; tree.points.len()];
    // Each leaf's gaps, and its farthest point as a key that sorts by gap and then by row.
    let unknown = (f64::INFINITY.to_bits(), Reverse(0), 0);
    let mut leaves: Vec<_> = gaps.chunks_mut(LEAF).map(|gaps| (gaps, unknown)).collect();
    let share = leaves.len().div_ceil(chunks(leaves.len(), 4 * LEAF * tree.table.width).len());
    for next in 0..count - 1 {
        let center = taken[next];
        let around = tree.boxes.at(Node::leaf(center / LEAF));
        space.runtime.map(leaves.chunks_mut(share).enumerate(), |(part, leaves)| {
            for ((gaps, farthest), leaf) in leaves.iter_mut().zip(part * share..) {
                let near = tree.metric.span(around, tree.boxes.at(Node::leaf(leaf))).near;
                if near < f64::from_bits(farthest.0) {
                    let keys = gaps.iter_mut().zip(tree.points_of(leaf)).map(|(gap, point)| {
                        *gap = smaller(*gap, tree.distance(point, center));
                        (gap.to_bits(), Reverse(tree.points[point].row), point)
                    });
                    *farthest = keys.max().unwrap_or(unknown);
                }
            }
            Ok(())
        })?;
        if next + 1 == taken.len() {
            taken.extend(leaves.iter().map(|leaf| leaf.1).max().map(|key| key.2));
        }
    }
    Ok(())
}
