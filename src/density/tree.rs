//! A k-d tree in flat arrays, whose leaves are the sides of distance tiles.
//!
//! Node `i` at height `h` holds the leaves `i << h .. (i + 1) << h`. A point is known by its index
//! in the tree's order.

use std::ops::Range;

use super::metric::{Euclidean, larger, smaller};
use super::points::{Point, RowMajor};
use crate::error::{Error, Result};
use crate::runtime::{Runtime, chunks};
use crate::simd::Real;

/// Points in a leaf; only the last leaf may hold fewer.
pub const LEAF: usize = <f32 as Real>::ROWS;
/// Points that choose the feature along which a node splits.
const SPLIT_SAMPLE: usize = 24;
/// About the multiply-adds that moving one point through one split is worth.
const SPLIT_COST: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub struct Node {
    pub height: usize,
    pub index: usize,
}

impl Node {
    pub fn leaf(index: usize) -> Self {
        Self { height: 0, index }
    }
}

/// One value for each node, by height.
pub struct PerNode<T>(pub Vec<Vec<T>>);

impl<T> PerNode<T> {
    /// `join` makes a parent's value from those of its one or two children.
    pub fn from_leaves(leaves: Vec<T>, join: impl Fn(&[T]) -> T) -> Self {
        let parents =
            |nodes: &Vec<T>| (nodes.len() > 1).then(|| nodes.chunks(2).map(&join).collect());
        Self(std::iter::successors(Some(leaves), parents).collect())
    }

    pub fn at(&self, node: Node) -> &T {
        &self.0[node.height][node.index]
    }
}

pub struct Tree<'a> {
    pub table: RowMajor<'a>,
    pub points: Vec<Point>,
    pub metric: Euclidean,
    /// The range of the widest column.
    pub extent: f64,
    /// The least corner of each node's box, then the greatest.
    pub boxes: PerNode<Vec<f64>>,
    /// The rows that each node stands for.
    pub weights: PerNode<u32>,
}

impl<'a> Tree<'a> {
    pub fn new(table: RowMajor<'a>, mut points: Vec<Point>, runtime: &Runtime) -> Result<Self> {
        arrange(table, &mut points, runtime)?;
        let leaves: Vec<_> = points.chunks(LEAF).collect();
        let boxes = runtime.map(chunks(leaves.len(), 8 * LEAF * table.width), |part| {
            let enclose_leaf = |leaf: &&[Point]| {
                let rows = leaf.iter().map(|point| table.row(point.row));
                enclose(runtime, table.width, rows.map(|row| (row, row)))
            };
            Ok(leaves[part].iter().map(enclose_leaf).collect::<Vec<_>>())
        })?;
        let boxes = PerNode::from_leaves(boxes.into_iter().flatten().collect(), |children| {
            enclose(runtime, table.width, children.iter().map(|child| child.split_at(table.width)))
        });
        let weights = leaves.iter().map(|leaf| leaf.iter().map(|point| point.weight).sum());
        let weights = PerNode::from_leaves(weights.collect(), |children| children.iter().sum());

        let (low, high) = boxes.0[boxes.0.len() - 1][0].split_at(table.width);
        let extent = low.iter().zip(high).map(|(low, high)| high - low).fold(0.0, larger);
        if extent.is_infinite() {
            return Err(overflow());
        }
        Ok(Self {
            table,
            points,
            metric: Euclidean::new(runtime.level, extent),
            extent,
            boxes,
            weights,
        })
    }

    pub fn leaves(&self) -> usize {
        self.points.len().div_ceil(LEAF)
    }

    pub fn points_of(&self, leaf: usize) -> Range<usize> {
        leaf * LEAF..self.points.len().min((leaf + 1) * LEAF)
    }

    #[inline(always)]
    pub fn values(&self, point: usize) -> &'a [f64] {
        self.table.row(self.points[point].row)
    }

    #[inline]
    pub fn distance(&self, a: usize, b: usize) -> f64 {
        self.metric.distance(self.values(a), self.values(b))
    }
}

pub fn overflow() -> Error {
    Error::Value("X has values so far apart that their distances overflow; scale X down".into())
}

/// Puts the points in the tree's order, one height at a time.
fn arrange(table: RowMajor, points: &mut [Point], runtime: &Runtime) -> Result<()> {
    let tasks = chunks(points.len(), SPLIT_COST + table.width).len();
    let mut size = points.len().next_power_of_two();
    while size > LEAF {
        let share = (points.len() / tasks).next_multiple_of(size);
        let split_each = |keyed: &mut Vec<_>, part: &mut [Point]| {
            let nodes = part.chunks_mut(size).filter(|node| node.len() > size / 2);
            nodes.for_each(|node| split(table, node, size / 2, keyed));
            Ok(())
        };
        runtime.fold(points.chunks_mut(share), || Ok(Vec::new()), split_each, drop)?;
        size /= 2;
    }
    Ok(())
}

/// Brings to the front the `left` points that are lowest in the most spread feature.
fn split(table: RowMajor, points: &mut [Point], left: usize, keyed: &mut Vec<(f64, Point)>) {
    let mut spreads = vec![0.0; table.width];
    let mut rng = fastrand::Rng::with_seed(points[0].row.into());
    let mut draw = || table.row(points[rng.usize(..points.len())].row);
    let mut previous = draw();
    for _ in 1..SPLIT_SAMPLE {
        let row = draw();
        for ((spread, x), y) in spreads.iter_mut().zip(row).zip(previous) {
            *spread += (x - y).abs();
        }
        previous = row;
    }
    let feature = (0..table.width).max_by(|&a, &b| spreads[a].total_cmp(&spreads[b])).unwrap_or(0);
    keyed.clear();
    keyed.extend(points.iter().map(|&point| (table.row(point.row)[feature], point)));
    keyed.select_nth_unstable_by(left, |a, b| a.0.total_cmp(&b.0));
    points.iter_mut().zip(keyed).for_each(|(point, (_, moved))| *point = *moved);
}

/// The box around boxes that are given by their least and greatest corners.
fn enclose<'a>(
    runtime: &Runtime,
    width: usize,
    corners: impl Iterator<Item = (&'a [f64], &'a [f64])>,
) -> Vec<f64> {
    let mut whole = vec![f64::INFINITY; 2 * width];
    let (least, greatest) = whole.split_at_mut(width);
    greatest.fill(f64::NEG_INFINITY);
    crate::simd::with_simd!(runtime.level, _simd => {
        for (low, high) in corners {
            least.iter_mut().zip(low).for_each(|(least, &low)| *least = smaller(*least, low));
            greatest.iter_mut().zip(high).for_each(|(most, &high)| *most = larger(*most, high));
        }
    });
    whole
}
