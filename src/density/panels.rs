//! Keeps the leaves in `f32`, one line per feature, as far as memory allows.

use super::metric::scale_to;
use super::tree::{LEAF, Tree};
use crate::data::{Lines, Scratch};
use crate::error::Result;
use crate::runtime::Runtime;
use crate::simd::{Line, rows_to_panel, with_simd};

/// Features handled at a time: their lines stay in the first cache, and rounding stays small.
pub const BLOCK: usize = 64;
/// Panels are kept up to this size; the others are packed when they are needed.
const MAX_BYTES: usize = 40 << 20;
/// Panels of so few features are all kept: they are smaller than the outputs.
const NARROW: usize = 6;
/// Lines that one task packs.
const PACKED_LINES: usize = 1 << 10;

pub struct Panels {
    /// The power of two that takes the input's units to the panels'.
    pub scale: f64,
    /// The first point of each leaf, from which its panel is measured.
    pub origins: Vec<f64>,
    /// The first leaves.
    kept: Lines,
    kept_leaves: usize,
}

/// One thread's buffer for a leaf that is not kept.
pub struct Spare {
    leaf: Option<usize>,
    panel: Scratch<f32>,
}

impl Panels {
    pub fn new(tree: &Tree, runtime: &Runtime) -> Result<Self> {
        let width = tree.table.width;
        let affordable = MAX_BYTES / (width * size_of::<Line<f32>>());
        let count = if width <= NARROW { tree.leaves() } else { tree.leaves().min(affordable) };
        // Sums of squares of such values stay well inside `f32`.
        let scale = scale_to(44, tree.extent);
        let mut kept = Lines::new(count * width)?;
        let share = PACKED_LINES.div_ceil(width);
        runtime.map(
            kept.get_mut()[..count * width].chunks_mut(share * width).enumerate(),
            |(part, lines)| {
                let leaves = lines.chunks_mut(width).zip(part * share..);
                leaves.for_each(|(panel, leaf)| pack(tree, scale, leaf, panel));
                Ok(())
            },
        )?;
        let origins =
            (0..tree.leaves()).flat_map(|leaf| tree.values(leaf * LEAF)).copied().collect();
        Ok(Self { scale, origins, kept, kept_leaves: count })
    }

    /// A buffer for the leaves that are not kept.
    pub fn spare(&self, tree: &Tree) -> Result<Spare> {
        let lines = if self.kept_leaves < tree.leaves() { tree.table.width } else { 0 };
        Ok(Spare { leaf: None, panel: Scratch::new(lines)? })
    }

    pub fn get<'a>(&'a self, tree: &Tree, leaf: usize, spare: &'a mut Spare) -> &'a [Line<f32>] {
        let width = tree.table.width;
        if leaf < self.kept_leaves {
            return &self.kept.get()[leaf * width..][..width];
        }
        let panel = &mut spare.panel;
        if spare.leaf.replace(leaf) != Some(leaf) {
            pack(tree, self.scale, leaf, panel);
        }
        panel
    }
}

/// Measures a leaf from its first point, which keeps `f32` precise wherever the leaf lies. A short
/// leaf is padded with that point.
fn pack(tree: &Tree, scale: f64, leaf: usize, panel: &mut [Line<f32>]) {
    let stride = panel.len().min(BLOCK);
    // Room for whole vectors past the last row keeps the transposition on its fast path.
    let mut rows = vec![0f32; LEAF * stride + LEAF];
    with_simd!(tree.metric.level, simd => {
        for (lines, start) in panel.chunks_mut(BLOCK).zip((0..).step_by(BLOCK)) {
            let origin = &tree.values(leaf * LEAF)[start..];
            for (point, row) in tree.points_of(leaf).zip(rows.chunks_mut(stride)) {
                let values = &tree.values(point)[start..];
                for ((packed, value), origin) in row.iter_mut().zip(values).zip(origin) {
                    *packed = ((value - origin) * scale) as f32;
                }
            }
            rows_to_panel(simd, &rows, stride, lines);
        }
    });
}
