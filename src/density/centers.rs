//! Chooses the centres among the points, by `tau` (Algorithm 1).

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::metric::smaller;
use super::space::Space;
use crate::error::Result;
use crate::runtime::chunks;

/// Differences of features between two checks for a stop.
const WORK_BETWEEN_CHECKS: usize = 1 << 16;

/// Walks the points by `tau` descending, ties by row, and takes up to `count` that lie at least
/// `spacing` apart. Also returns those passed over, best first.
pub fn spaced(
    space: &Space,
    tau: impl Iterator<Item = f64>,
    spacing: f64,
    count: usize,
) -> Result<(Vec<usize>, Vec<usize>)> {
    let tree = &space.tree;
    // The walk seldom goes far, so a heap beats a sort.
    let keys = tau.zip(&tree.points).zip(0u32..);
    let mut queue: BinaryHeap<_> =
        keys.map(|((tau, point), place)| (tau.to_bits(), Reverse(point.row), place)).collect();
    let (mut taken, mut passed, mut work) = (Vec::new(), Vec::new(), 0);
    while taken.len() < count
        && let Some((_, _, point)) = queue.pop()
    {
        let point = point as usize;
        let crowded = spacing > 0.0 && taken.iter().any(|&c| tree.distance(point, c) < spacing);
        if crowded { &mut passed } else { &mut taken }.push(point);
        work += taken.len() * tree.table.width;
        if work >= WORK_BETWEEN_CHECKS {
            work = 0;
            space.runtime.check()?;
        }
    }
    Ok((taken, passed))
}

/// Adds the point farthest from those taken, ties by row, until there are `count`.
pub fn add_farthest(space: &Space, taken: &mut Vec<usize>, count: usize) -> Result<()> {
    if taken.len() == count {
        return Ok(());
    }
    let tree = &space.tree;
    let mut gaps = vec![f64::INFINITY; tree.points.len()];
    let share = gaps.len().div_ceil(chunks(gaps.len(), 4 * tree.table.width + 64).len());
    for next in 0..count - 1 {
        let center = taken[next];
        let shrink = |(part, gaps): (usize, &mut [f64])| {
            let keys = gaps.iter_mut().zip(part * share..).map(|(gap, point)| {
                *gap = smaller(*gap, tree.distance(point, center));
                (gap.to_bits(), Reverse(tree.points[point].row), point)
            });
            Ok(keys.max())
        };
        let farthest = space.runtime.map(gaps.chunks_mut(share).enumerate(), shrink)?;
        if next + 1 == taken.len() {
            taken.extend(farthest.into_iter().flatten().max().map(|key| key.2));
        }
    }
    Ok(())
}
