//! Counts each point's neighbours (`rho`, the local density).

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::space::{Meeting, Others, PointSpace};
use super::tile::LeafPair;
use super::tree::{LEAF, Node, PerNode};
use crate::data::filled;
use crate::error::Result;
use crate::runtime::lock;

/// For each point, the number of other rows nearer than `radius`.
pub fn densities(space: &PointSpace, radius: f64) -> Result<Vec<u32>> {
    let tree = &space.tree;
    let mut densities = filled(tree.points.len(), 0)?;
    let counts: Vec<_> = densities.chunks_mut(LEAF).map(Mutex::new).collect();
    let add = |leaf: usize, sums: [u32; LEAF]| {
        lock(&counts[leaf]).iter_mut().zip(sums).for_each(|(count, sum)| *count += sum);
    };
    // Neighbours that all the points of a node have in common.
    let zeros = counts.iter().map(|_| AtomicU32::new(0)).collect();
    let shared = PerNode::from_leaves(zeros, |_| AtomicU32::new(0));
    let visit = |tile: &mut LeafPair, meeting: Meeting, (): &mut ()| {
        let (Meeting { node, span, .. }, own) = (meeting, Node::leaf(meeting.leaf));
        if span.near >= radius {
            return Ok(false);
        } else if span.far < radius && node != own {
            shared.at(own).fetch_add(*tree.weights.at(node), Relaxed);
            shared.at(node).fetch_add(*tree.weights.at(own), Relaxed);
            return Ok(false);
        } else if node.height == 0 {
            tile.measure(meeting)?;
            let pairs = tile.nearer_than(radius);
            if !pairs.is_empty() {
                add(meeting.leaf, tile.row_sums(&pairs));
                let rows = &tree.points[tile.rows.clone()];
                add(node.index, pairs.column_sums(space.runtime.level, rows));
            }
        }
        Ok(true)
    };
    space.walk("densities", Others::Later, visit, drop)?;

    for (leaf, points) in tree.points.chunks(LEAF).enumerate() {
        let ancestors = shared.0.iter().enumerate().map(|(height, nodes)| &nodes[leaf >> height]);
        let common: u32 = ancestors.map(|count| count.load(Relaxed)).sum();
        add(leaf, std::array::from_fn(|i| points.get(i).map_or(0, |at| common + at.weight - 1)));
    }
    Ok(densities)
}
