//! Labels the points of DPC, and finds the density at each cluster's border.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::ranks::Ranks;
use super::space::{Meeting, Others, PointSpace};
use super::tile::LeafPair;
use super::tree::{LEAF, PerNode};
use crate::error::Result;

/// Every point but the centres takes its parent's label. `parents` holds ranks.
pub fn labels(ranks: &Ranks, parents: &[u32], centers: &[usize]) -> Vec<u32> {
    let points = parents.len();
    // Each entry is the parent's rank until its turn comes, which is after the parent's.
    let mut by_rank = vec![0; points];
    (0..points).for_each(|point| by_rank[ranks.of(point) as usize] = parents[point]);
    let mut centers: Vec<_> = centers.iter().map(|&center| ranks.of(center)).zip(0..).collect();
    centers.sort_unstable();
    let mut centers = centers.into_iter().peekable();
    for rank in 0..points {
        let center = centers.next_if(|center| center.0 as usize == rank);
        by_rank[rank] = center.map_or_else(|| by_rank[by_rank[rank] as usize], |center| center.1);
    }
    (0..points).map(|point| by_rank[ranks.of(point) as usize]).collect()
}

/// The greatest density in a node, and its label if it has only one.
type Summary = (u32, Option<u32>);

fn join(parts: impl Iterator<Item = Summary>) -> Summary {
    parts.reduce(|a, b| (a.0.max(b.0), a.1.filter(|_| a.1 == b.1))).unwrap_or_default()
}

/// For each cluster, the greatest sum of two densities over the pairs nearer than `radius` that
/// have just one point in it.
pub fn borders(
    space: &PointSpace,
    radius: f64,
    densities: &[u32],
    labels: &[u32],
    clusters: usize,
) -> Result<Vec<u32>> {
    let borders: Vec<_> = (0..clusters).map(|_| AtomicU32::new(0)).collect();
    let border = |point: usize| &borders[labels[point] as usize];
    let leaves = densities.chunks(LEAF).zip(labels.chunks(LEAF));
    let leaves =
        leaves.map(|(rho, labels)| join(rho.iter().zip(labels).map(|(&r, &l)| (r, Some(l)))));
    let summaries =
        PerNode::from_leaves(leaves.collect(), |children| join(children.iter().copied()));
    let visit = |tile: &mut LeafPair, meeting: Meeting, (): &mut ()| {
        let (densest, label) = *summaries.at(meeting.node);
        let may_raise = |point: usize| {
            label != Some(labels[point]) && densities[point] + densest > border(point).load(Relaxed)
        };
        if meeting.span.near >= radius || !space.tree.points_of(meeting.leaf).any(may_raise) {
            return Ok(false);
        } else if meeting.node.height == 0 {
            tile.measure(meeting)?;
            tile.nearer_than(radius).for_each(|i, j| {
                let (a, b) = (tile.rows.start + i, tile.columns.start + j);
                let sum = densities[a] + densities[b];
                for point in [a, b] {
                    if labels[a] != labels[b] && sum > border(point).load(Relaxed) {
                        border(point).fetch_max(sum, Relaxed);
                    }
                }
            });
        }
        Ok(true)
    };
    space.walk("borders", Others::All, visit, drop)?;
    Ok(borders.into_iter().map(AtomicU32::into_inner).collect())
}
