//! Screens the distances between two leaves in `f32`, and rechecks those too close to call.

use std::ops::Range;

use super::metric::Interval;
use super::pairs::Pairs;
use super::panels::{BLOCK, Spare};
use super::screen::{FeatureBlock, Norms, Slack};
use super::space::{Meeting, PointSpace};
use super::tree::LEAF;
use crate::data::Scratch;
use crate::error::Result;
use crate::simd::{Lanes, Simd, with_simd};

const FEATURES_BETWEEN_CHECKS: usize = 1024;

/// One thread's view of the pairs between a leaf that walks (rows) and another (columns).
pub struct LeafPair<'a> {
    pub space: &'a PointSpace<'a>,
    /// The points on each side.
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    /// Screened squared distances, one line per row.
    pub squares: Scratch<f32>,
    pub slack: Slack,
    /// Bounds on the least and on the greatest distance.
    pub extremes: [Interval; 2],
    /// One for each of the leaves that walk together.
    walkers: Vec<Walker>,
    spare: Spare,
    shifted: Scratch<f32>,
    unchecked_features: usize,
}

struct Walker {
    leaf: Option<usize>,
    norms: Option<Norms>,
    spare: Spare,
}

impl<'a> LeafPair<'a> {
    pub fn new(space: &'a PointSpace<'a>, walkers: usize) -> Result<Self> {
        let spare = || space.panels.spare(&space.tree);
        Ok(Self {
            space,
            rows: 0..0,
            columns: 0..0,
            squares: Scratch::new(LEAF)?,
            slack: Slack::default(),
            extremes: [Interval { near: 0.0, far: 0.0 }; 2],
            walkers: (0..walkers)
                .map(|_| Ok(Walker { leaf: None, norms: None, spare: spare()? }))
                .collect::<Result<_>>()?,
            spare: spare()?,
            shifted: Scratch::new(space.tree.table.width.min(BLOCK))?,
            unchecked_features: 0,
        })
    }

    /// Screens every pair between two leaves that have met.
    pub fn measure(&mut self, meeting: Meeting) -> Result<()> {
        let PointSpace { tree, panels, runtime, .. } = self.space;
        let (leaf, other, width) = (meeting.leaf, meeting.node.index, tree.table.width);
        (self.rows, self.columns) = (tree.points_of(leaf), tree.points_of(other));
        let (count, position) = (self.rows.len(), leaf % self.walkers.len());
        let walker = &mut self.walkers[position];
        let rows = panels.get(tree, leaf, &mut walker.spare);
        let columns = panels.get(tree, other, &mut self.spare);
        if walker.leaf.replace(leaf) != Some(leaf) {
            walker.norms =
                with_simd!(runtime.level, simd => Norms::if_expandable(simd, rows, count));
        }
        let (norms, mut extremes) = (walker.norms.as_ref(), [0.0; 2]);
        for start in (0..width).step_by(BLOCK) {
            let end = width.min(start + BLOCK);
            self.unchecked_features += end - start + 16;
            if self.unchecked_features >= FEATURES_BETWEEN_CHECKS {
                self.unchecked_features = 0;
                runtime.check()?;
            }
            let block = FeatureBlock {
                rows: &rows[start..end],
                columns: &columns[start..end],
                origins: [leaf, other].map(|leaf| &panels.origins[leaf * width..][start..end]),
                scale: panels.scale,
                norms,
                is_first: start == 0,
            };
            let (squares, shifted) = (&mut self.squares, &mut self.shifted);
            extremes =
                with_simd!(runtime.level, simd => block.add_to(simd, squares, count, shifted));
        }
        self.slack = Slack::new(self.space.unit(), width, meeting.boxes.far, norms);
        self.extremes = extremes.map(|square| self.slack.span(square));
        let span = Interval { near: self.extremes[0].near, far: self.extremes[1].far };
        self.space.remember(leaf, other, span);
        Ok(())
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

    /// The pairs that screen below `limit`, and a bound on their screened squares.
    pub fn screened_below(&self, limit: f32) -> (Pairs, f32) {
        with_simd!(self.space.runtime.level, simd => self.compare(simd, limit))
    }

    #[inline(always)]
    fn compare<S: Simd>(&self, simd: S, limit: f32) -> (Pairs, f32) {
        let (mut pairs, limit) = (self.all(), Lanes::splat(simd, limit));
        let mut greatest = limit.like(f64::NEG_INFINITY);
        for (word, line) in pairs.0.iter_mut().zip(&self.squares[..self.rows.len()]) {
            let mut bits = 0;
            for step in 0..Lanes::<S, f32>::STEPS {
                let squares = Lanes::load(simd, line, step);
                let below = squares.lt(limit);
                greatest = below.select(greatest.max(squares), greatest);
                bits |= below.bits() << (step * Lanes::<S, f32>::LEN);
            }
            *word &= bits;
        }
        (pairs, greatest.greatest() as f32)
    }

    /// Exactly the pairs nearer than `distance`.
    pub fn nearer_than(&self, distance: f64) -> Pairs {
        if distance <= self.extremes[0].near {
            return Pairs::NONE;
        } else if self.extremes[1].far < distance {
            return self.all();
        }
        let (mut pairs, greatest) = self.screened_below(self.slack.ceiling(distance));
        let floor = self.slack.floor(distance);
        if greatest >= floor {
            pairs.without(&self.screened_below(floor).0).for_each(|i, j| {
                pairs.0[i] ^= u64::from(self.distance(i, j) >= distance) << j;
            });
        }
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
