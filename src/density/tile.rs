//! Screens the distances between two leaves in `f32`, and rechecks those too close to call.

use std::ops::Range;

use fearless_simd::SimdBase;

use super::metric::{Span, larger};
use super::pairs::Pairs;
use super::space::{Meeting, Space};
use super::tree::LEAF;
use crate::error::Result;
use crate::simd::sweep::{Squared, sweep};
use crate::simd::{Lanes, Line, Real, Simd, has_many_registers, with_simd};

/// Features summed at a time: their lines stay in the first cache, and rounding stays small.
const BLOCK: usize = 96;
const FEATURES_BETWEEN_CHECKS: usize = 1024;

/// How far the root of a screened square may lie from the exact distance.
#[derive(Clone, Copy, Default)]
pub struct Slack {
    unit: f64,
    relative: f64,
    absolute: f64,
}

impl Slack {
    fn new(space: &Space, boxes: Span) -> Self {
        let (unit, width) = (space.unit(), space.tree.table.width);
        // Roundings of half an epsilon: one or two a term, halved by the root, and a few to spare.
        let relative =
            (width.min(BLOCK) + width / BLOCK + 16) as f64 * <f32 as Real>::EPSILON / 2.0;
        // Packing and shifting round values that add up to at most six times the boxes' reach.
        let rounding = 4.0 * <f32 as Real>::EPSILON * boxes.far / unit;
        let underflow = (4.0 * width as f64 * <f32 as Real>::MIN_POSITIVE).sqrt();
        Self { unit, relative, absolute: rounding + underflow }
    }

    /// No pair within `distance` screens above this.
    #[inline(always)]
    pub fn ceiling(self, distance: f64) -> f32 {
        let root = (distance * self.unit.recip() + self.absolute) * (1.0 + self.relative);
        (root * root) as f32
    }

    /// No pair at or beyond `distance` screens below this.
    #[inline(always)]
    pub fn floor(self, distance: f64) -> f32 {
        let root =
            larger(distance * self.unit.recip() - self.absolute, 0.0) * (1.0 - self.relative);
        (root * root) as f32
    }

    /// Bounds on the distance of a pair that screens as `square`.
    #[inline(always)]
    pub fn span(self, square: f32) -> Span {
        let root = f64::from(square.sqrt());
        Span {
            near: larger(root * (1.0 - self.relative) - self.absolute, 0.0) * self.unit,
            far: (root * (1.0 + self.relative) + self.absolute) * self.unit,
        }
    }
}

/// One thread's view of the pairs between the leaf that walks (rows) and another (columns).
pub struct Tile<'a> {
    pub space: &'a Space<'a>,
    pub leaf: usize,
    /// The points on each side.
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    /// Screened squared distances, one line a row.
    pub squares: Vec<Line<f32>>,
    pub slack: Slack,
    /// Bounds on the least and on the greatest distance.
    pub extremes: [Span; 2],
    /// The rows' values; empty until a tile needs them.
    packed: Vec<f32>,
    /// A block of the columns' features, measured from the rows' origin.
    shifted: Vec<Line<f32>>,
    spare: Vec<f32>,
    unchecked_features: usize,
}

impl<'a> Tile<'a> {
    pub fn new(space: &'a Space<'a>) -> Self {
        Self {
            space,
            leaf: 0,
            rows: 0..0,
            columns: 0..0,
            squares: Line::zeros(LEAF),
            slack: Slack::default(),
            extremes: [Span { near: 0.0, far: 0.0 }; 2],
            packed: Vec::new(),
            shifted: Line::zeros(space.tree.table.width.min(BLOCK)),
            spare: Vec::new(),
            unchecked_features: 0,
        }
    }

    pub fn start_from(&mut self, leaf: usize) -> Result<()> {
        (self.leaf, self.rows) = (leaf, self.space.tree.points_of(leaf));
        self.packed.clear();
        self.space.runtime.check()
    }

    /// Screens every pair with the leaf that was met.
    pub fn measure(&mut self, meeting: Meeting) -> Result<()> {
        let (space, other, width) = (self.space, meeting.node.index, self.space.tree.table.width);
        if self.packed.is_empty() {
            space.pack_rows(self.leaf, 0, width, &mut self.packed);
        }
        self.columns = space.tree.points_of(other);
        let mut extremes = [0.0; 2];
        for start in (0..width).step_by(BLOCK) {
            let features = start..width.min(start + BLOCK);
            self.unchecked_features += features.len() + 16;
            if self.unchecked_features >= FEATURES_BETWEEN_CHECKS {
                self.unchecked_features = 0;
                space.runtime.check()?;
            }
            if other >= space.panels.len() {
                space.pack_panel(
                    other,
                    start,
                    &mut self.spare,
                    &mut self.shifted[..features.len()],
                );
            }
            extremes =
                with_simd!(space.runtime.level, simd => self.add_block(simd, other, features));
        }
        self.slack = Slack::new(space, meeting.boxes);
        self.extremes = extremes.map(|square| self.slack.span(square));
        let span = Span { near: self.extremes[0].near, far: self.extremes[1].far };
        space.remember(self.leaf, other, span);
        Ok(())
    }

    #[inline(always)]
    fn add_block<S: Simd>(&mut self, simd: S, other: usize, features: Range<usize>) -> [f32; 2] {
        let Space { tree, scale, panels, .. } = self.space;
        let (from, to) = (tree.values(self.columns.start), tree.values(self.rows.start));
        for (shifted, k) in self.shifted.iter_mut().zip(features.clone()) {
            let shift = Lanes::of(simd, (from[k] - to[k]) * scale);
            for step in 0..Lanes::<S, f32>::STEPS {
                let line = panels.get(other).map_or(&*shifted, |panel| &panel[k]);
                (Lanes::load(simd, line, step) + shift).store(shifted, step);
            }
        }
        if has_many_registers::<S>() {
            self.add_squares::<S, 4>(simd, features)
        } else {
            self.add_squares::<S, 2>(simd, features)
        }
    }

    /// Takes `N` rows at a time. Returns the least and the greatest sum so far.
    #[inline(always)]
    fn add_squares<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        features: Range<usize>,
    ) -> [f32; 2] {
        let (width, panel) = (self.space.tree.table.width, &self.shifted[..features.len()]);
        let mut least = Lanes::splat(simd, f32::INFINITY).vectors()[0];
        let mut greatest = Lanes::splat(simd, 0f32).vectors()[0];
        let groups = &mut self.squares.as_chunks_mut::<N>().0[..self.rows.len().div_ceil(N)];
        for step in 0..Lanes::<S, f32>::STEPS {
            for (group, lines) in groups.iter_mut().enumerate() {
                let mut rows = [&self.packed[..0]; N];
                for (i, row) in rows.iter_mut().enumerate() {
                    *row = &self.packed[(group * N + i) * width + features.start..];
                }
                let sums = sweep::<S, f32, Squared, N>(simd, panel, step, rows, rows);
                for i in 0..N {
                    let mut sum = sums[i];
                    if features.start > 0 {
                        sum += Lanes::load(simd, &lines[i], step);
                    }
                    sum.store(&mut lines[i], step);
                    let [a, b, c, d] = sum.vectors();
                    least = least.min(a.min(b).min(c.min(d)));
                    greatest = greatest.max(a.max(b).max(c.max(d)));
                }
            }
        }
        [least.reduce_min(), greatest.reduce_max()]
    }

    /// Every pair of two different points, once.
    #[inline(always)]
    pub fn all(&self) -> Pairs {
        let (mut pairs, columns) = (Pairs::NONE, u64::MAX >> (LEAF - self.columns.len()));
        for (i, word) in pairs.0[..self.rows.len()].iter_mut().enumerate() {
            *word = if self.rows == self.columns { columns & !1 << i } else { columns };
        }
        pairs
    }

    /// The pairs that screen below `limit`.
    pub fn screened_below(&self, limit: f32) -> Pairs {
        with_simd!(self.space.runtime.level, simd => self.compare(simd, limit))
    }

    #[inline(always)]
    fn compare<S: Simd>(&self, simd: S, limit: f32) -> Pairs {
        let (mut pairs, limit) = (self.all(), Lanes::splat(simd, limit));
        for (word, line) in pairs.0.iter_mut().zip(&self.squares) {
            let mut below = 0;
            for step in 0..Lanes::<S, f32>::STEPS {
                let bits = Lanes::load(simd, line, step).lt(limit).bits();
                below |= bits << (step * Lanes::<S, f32>::LEN);
            }
            *word &= below;
        }
        pairs
    }

    /// Exactly the pairs nearer than `distance`.
    pub fn nearer_than(&self, distance: f64) -> Pairs {
        if distance <= self.extremes[0].near {
            return Pairs::NONE;
        } else if self.extremes[1].far < distance {
            return self.all();
        }
        let mut pairs = self.screened_below(self.slack.ceiling(distance));
        pairs.without(&self.screened_below(self.slack.floor(distance))).for_each(|i, j| {
            pairs.0[i] ^= u64::from(self.distance(i, j) >= distance) << j;
        });
        pairs
    }

    /// The exact distance between a row and a column.
    #[inline]
    pub fn distance(&self, i: usize, j: usize) -> f64 {
        self.space.tree.distance(self.rows.start + i, self.columns.start + j)
    }

    /// For each row, the weight of its partners in `pairs`.
    pub fn row_sums(&self, pairs: &Pairs) -> [u32; LEAF] {
        let weights = &self.space.weight_bits[self.columns.start / LEAF];
        pairs.row_sums(self.space.runtime.level, weights)
    }
}
