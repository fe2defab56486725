//! What every pass over the pairs shares: the tree, its leaves in `f32`, and the way through them.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::metric::{Span, larger, scale_to, smaller};
use super::pairs::WeightBits;
use super::points::Point;
use super::tile::Tile;
use super::tree::{LEAF, Node, Tree};
use crate::error::Result;
use crate::runtime::{Runtime, chunks};
use crate::simd::{Line, rows_to_panel, with_simd};

/// Panels are kept up to this size; the others are packed each time that they are needed.
const PANEL_BYTES: usize = 40 << 20;
/// Panels of so few features are all kept: they are smaller than the outputs.
const NARROW: usize = 6;
/// With up to this many leaves, each tile's least and greatest distance is remembered.
const MOST_REMEMBERED_LEAVES: usize = 1024;

pub struct Space<'a> {
    pub tree: Tree<'a>,
    pub runtime: &'a Runtime<'a>,
    /// The power of two that takes the input's units to the panels'.
    pub scale: f64,
    /// The first leaves, each measured from its own first point.
    pub panels: Vec<Vec<Line<f32>>>,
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
    pub node: Node,
    /// Bounds from the boxes alone, which never change.
    pub boxes: Span,
    /// The tightest bounds known.
    pub span: Span,
}

impl<'a> Space<'a> {
    pub fn new(tree: Tree<'a>, runtime: &'a Runtime<'a>) -> Result<Self> {
        let width = tree.table.width;
        let affordable = PANEL_BYTES / (width * size_of::<Line<f32>>());
        Self::keeping(if width <= NARROW { usize::MAX } else { affordable }, tree, runtime)
    }

    pub fn keeping(panels: usize, tree: Tree<'a>, runtime: &'a Runtime<'a>) -> Result<Self> {
        let (leaves, width) = (tree.leaves(), tree.table.width);
        let tiles = if leaves <= MOST_REMEMBERED_LEAVES { leaves * (leaves + 1) / 2 } else { 0 };
        let mut space = Self {
            runtime,
            // Sums of squares of such values stay well inside `f32`.
            scale: scale_to(48, tree.extent),
            panels: Vec::new(),
            weight_bits: tree.points.chunks(LEAF).map(WeightBits::new).collect(),
            remembered: (0..tiles).map(|_| AtomicU64::new(0)).collect(),
            tree,
        };
        let mut packed = Vec::new();
        let pack = |rows: &mut Vec<f32>, part: std::ops::Range<usize>| {
            let pack_leaf = |leaf| {
                let mut panel = Line::zeros(width);
                space.pack_panel(leaf, 0, rows, &mut panel);
                panel
            };
            Ok(part.map(pack_leaf).collect::<Vec<_>>())
        };
        let parts = chunks(leaves.min(panels), 16 * LEAF * width);
        runtime.fold(parts, Vec::new, pack, |panels| packed.extend(panels))?;
        space.panels = packed;
        Ok(space)
    }

    /// Frees everything else.
    pub fn into_points(self) -> Vec<Point> {
        self.tree.points
    }

    /// The distance that one unit of the panels stands for.
    pub fn unit(&self) -> f64 {
        self.tree.metric.scale / self.scale
    }

    /// Writes `width` features of a leaf's points, from feature `start`, row by row. Measuring from
    /// the first point keeps `f32` precise wherever the leaf lies. A short leaf repeats that point.
    pub fn pack_rows(&self, leaf: usize, start: usize, width: usize, rows: &mut Vec<f32>) {
        rows.clear();
        // The transposition reads a vector past the end.
        rows.resize(LEAF * width + LEAF, 0.0);
        let (origin, scale) = (&self.tree.values(leaf * LEAF)[start..], self.scale);
        with_simd!(self.runtime.level, _simd => {
            for (point, row) in self.tree.points_of(leaf).zip(rows.chunks_mut(width)) {
                let values = &self.tree.values(point)[start..];
                for ((packed, value), origin) in row.iter_mut().zip(values).zip(origin) {
                    *packed = ((value - origin) * scale) as f32;
                }
            }
        });
    }

    /// As [`Self::pack_rows`], but one line a feature.
    pub fn pack_panel(
        &self,
        leaf: usize,
        start: usize,
        rows: &mut Vec<f32>,
        panel: &mut [Line<f32>],
    ) {
        self.pack_rows(leaf, start, panel.len(), rows);
        with_simd!(self.runtime.level, simd => rows_to_panel(simd, rows, panel.len(), panel));
    }

    /// Where boxes rule out nothing, as in wide data, this lets later passes skip most tiles.
    pub fn remember(&self, a: usize, b: usize, span: Span) {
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
            span = Span { near: larger(span.near, near), far: smaller(span.far, far) };
        }
        Meeting { node, boxes, span }
    }

    /// Walks the tree from every leaf, roughly from near to far. `visit` says whether to go on into
    /// the node's children; at a leaf it may measure the tile. Neighbouring leaves share one `R`.
    pub fn walk<R: Default + Send>(
        &self,
        stage: &'static str,
        others: Others,
        visit: impl Fn(&mut Tile, Meeting, &mut R) -> Result<bool> + Sync,
        mut merge: impl FnMut(R) + Send,
    ) -> Result<()> {
        let (leaves, levels) = (self.tree.leaves(), &self.tree.weights.0);
        let walk_from = |(tile, pending): &mut (Tile, Vec<Node>), part: std::ops::Range<usize>| {
            let mut found = R::default();
            for leaf in part.clone() {
                tile.start_from(leaf)?;
                let heights = (0..levels.len()).rev();
                let siblings = heights.map(|height| Node { height, index: (leaf >> height) ^ 1 });
                pending.extend(siblings.filter(|s| others == Others::All || s.index % 2 == 1));
                pending.push(Node::leaf(leaf));
                while let Some(node @ Node { height, index }) = pending.pop() {
                    if index < levels[height].len()
                        && visit(tile, self.meet(leaf, node), &mut found)?
                        && height > 0
                    {
                        let child = |side| Node { height: height - 1, index: 2 * index + side };
                        pending.extend([child(1), child(0)]);
                    }
                }
            }
            Ok((part.end, found))
        };
        let leaf_cost = self.tree.points.len() * LEAF / 8 * (self.tree.table.width + 16);
        let scratch = || (Tile::new(self), Vec::new());
        self.runtime.fold(chunks(leaves, leaf_cost), scratch, walk_from, |(done, found)| {
            self.runtime.report(stage, done, leaves);
            merge(found);
        })
    }
}

/// A panic elsewhere is already on its way to the caller; it needs no second one.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
