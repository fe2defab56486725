//! What every pass over the pairs shares: the tree, its leaves in `f32`, and the way through them.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::metric::{Interval, larger, smaller};
use super::pairs::WeightBits;
use super::panels::Panels;
use super::points::{Point, RowMajor};
use super::tile::LeafPair;
use super::tree::{LEAF, Node, Tree};
use crate::error::Result;
use crate::runtime::{Runtime, chunks};
use crate::simd::ones;

/// With up to this many leaves, each tile's least and greatest distance is remembered.
const MAX_REMEMBERED_LEAVES: usize = 1024;
/// Leaves walk in groups, so that a panel fetched from memory serves several tiles.
const MAX_WALKERS: usize = 8;
/// A group's panels have at most this many features in all, and there are this many groups.
const MAX_WALKING_FEATURES: usize = 1 << 14;
const MIN_GROUPS: usize = 16;

pub struct PointSpace<'a> {
    pub tree: Tree<'a>,
    pub runtime: &'a Runtime<'a>,
    pub panels: Panels,
    pub weight_bits: Vec<WeightBits>,
    /// Two `f32` bounds a tile, in the panels' units; zero until the tile has been measured.
    remembered: Vec<AtomicU64>,
}

/// The leaves that a walk sets against its own.
#[derive(Clone, Copy, PartialEq)]
pub enum Others {
    /// Its own and those after it, so that all walks together see each pair once.
    Later,
    All,
}

/// A node as seen from the leaf that walks.
#[derive(Clone, Copy)]
pub struct Meeting {
    pub leaf: usize,
    pub node: Node,
    /// Bounds from the boxes alone, which never change.
    pub boxes: Interval,
    /// The tightest bounds known.
    pub span: Interval,
}

impl<'a> PointSpace<'a> {
    pub fn new(table: RowMajor<'a>, points: Vec<Point>, runtime: &'a Runtime<'a>) -> Result<Self> {
        let tree = Tree::new(table, points, runtime)?;
        let leaves = tree.leaves();
        let tiles = if leaves <= MAX_REMEMBERED_LEAVES { leaves * (leaves + 1) / 2 } else { 0 };
        Ok(Self {
            runtime,
            panels: Panels::new(&tree, runtime)?,
            weight_bits: tree.points.chunks(LEAF).map(WeightBits::new).collect(),
            remembered: (0..tiles).map(|_| AtomicU64::new(0)).collect(),
            tree,
        })
    }

    /// Frees everything else.
    pub fn into_points(self) -> Vec<Point> {
        self.tree.points
    }

    /// The distance that one unit of the panels stands for.
    pub fn unit(&self) -> f64 {
        self.tree.metric.scale / self.panels.scale
    }

    /// Where boxes rule out nothing, as in wide data, this lets later passes skip most tiles.
    pub fn remember(&self, a: usize, b: usize, span: Interval) {
        if let Some(slot) = self.slot(a, b) {
            let near = ((span.near / self.unit()) as f32).next_down().max(0.0);
            let far = ((span.far / self.unit()) as f32).next_up();
            slot.store(bytemuck::cast([near, far]), Relaxed);
        }
    }

    fn slot(&self, a: usize, b: usize) -> Option<&AtomicU64> {
        self.remembered.get(a.max(b) * (a.max(b) + 1) / 2 + a.min(b))
    }

    fn meet(&self, leaf: usize, node: Node) -> Meeting {
        let Tree { metric, boxes, .. } = &self.tree;
        let boxes = metric.span(boxes.at(Node::leaf(leaf)), boxes.at(node));
        let mut span = boxes;
        if node.height == 0
            && let Some(bits @ 1..) = self.slot(leaf, node.index).map(|slot| slot.load(Relaxed))
        {
            let [near, far] =
                bytemuck::cast::<_, [f32; 2]>(bits).map(|x| f64::from(x) * self.unit());
            span = Interval { near: larger(span.near, near), far: smaller(span.far, far) };
        }
        Meeting { leaf, node, boxes, span }
    }

    /// Walks the tree from every leaf, roughly from near to far. `visit` says whether to go on into
    /// the node's children; at a leaf it may measure the tile. Neighbouring leaves share one `R`.
    pub fn walk<R: Default + Send>(
        &self,
        stage: &'static str,
        others: Others,
        visit: impl Fn(&mut LeafPair, Meeting, &mut R) -> Result<bool> + Sync,
        mut merge: impl FnMut(R) + Send,
    ) -> Result<()> {
        let (leaves, width) = (self.tree.leaves(), self.tree.table.width);
        let walkers = (leaves / MIN_GROUPS).min(MAX_WALKING_FEATURES / width).clamp(1, MAX_WALKERS);
        let groups = leaves.div_ceil(walkers);
        let walk_from = |tile: &mut LeafPair, part: Range<usize>| {
            let mut found = R::default();
            for group in part.clone() {
                self.runtime.check()?;
                let group = group * walkers..leaves.min((group + 1) * walkers);
                self.descend(group, others, |meeting| visit(tile, meeting, &mut found))?;
            }
            Ok((part.end, found))
        };
        let parts = chunks(groups, walkers * self.tree.points.len() * LEAF / 8 * (width + 16));
        self.runtime.fold(
            parts,
            || LeafPair::new(self, walkers),
            walk_from,
            |(done, found)| {
                self.runtime.report(stage, done, groups);
                merge(found);
            },
        )
    }

    fn descend(
        &self,
        group: Range<usize>,
        others: Others,
        mut visit: impl FnMut(Meeting) -> Result<bool>,
    ) -> Result<()> {
        let levels = &self.tree.weights.0;
        // Each node to go into, with a bit for each leaf of the group that wants to.
        let mut pending = Vec::with_capacity(levels.len() + 1);
        pending.push((Node { height: levels.len() - 1, index: 0 }, (1 << group.len()) - 1));
        while let Some((node @ Node { height, index }, walking)) = pending.pop() {
            let mut onward = 0;
            for member in ones(walking) {
                let leaf = group.start + member;
                let is_above = height > 0 && index == leaf >> height;
                let is_wanted = others == Others::All || index >= leaf >> height;
                if is_above || is_wanted && visit(self.meet(leaf, node))? {
                    onward |= 1 << member;
                }
            }
            if height > 0 && onward != 0 {
                let nearer = usize::from(2 * index < group.start >> (height - 1));
                let children = [2 * index + 1 - nearer, 2 * index + nearer].into_iter();
                let children = children.filter(|&child| child < levels[height - 1].len());
                pending.extend(children.map(|index| (Node { height: height - 1, index }, onward)));
            }
        }
        Ok(())
    }
}
