//! Sets of a tile's pairs as bits, and how many rows they stand for.

use super::points::Point;
use super::tree::LEAF;
use crate::simd::{Level, ones, with_simd};

/// Bit `j` of word `i` is the pair of the tile's row `i` and column `j`.
#[derive(Clone, Copy)]
pub struct Pairs(pub [u64; LEAF]);

/// Word `b` holds bit `b` of each weight in a leaf, so that adding weights is counting bits.
pub struct WeightBits(Vec<u64>);

impl WeightBits {
    pub fn new(leaf: &[Point]) -> Self {
        let used = leaf.iter().fold(1, |used, point| used | point.weight);
        let word = |b| leaf.iter().rfold(0, |word, p| word << 1 | u64::from(p.weight >> b & 1));
        Self((0..=used.ilog2()).map(word).collect())
    }
}

impl Pairs {
    pub const NONE: Self = Self([0; LEAF]);

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    #[inline(always)]
    pub fn without(mut self, other: &Self) -> Self {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word &= !other);
        self
    }

    /// Calls `visit` with the row and column of each pair.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize, usize)) {
        ones(self.rows()).for_each(|i| ones(self.0[i]).for_each(|j| visit(i, j)));
    }

    /// A bit for each row that has a pair.
    #[inline(always)]
    pub fn rows(&self) -> u64 {
        if self.is_empty() {
            return 0;
        }
        self.0.iter().rfold(0, |rows, &word| rows << 1 | u64::from(word != 0))
    }

    /// For each row, the weight of the columns that it is paired with.
    pub fn row_sums(&self, level: Level, columns: &WeightBits) -> [u32; LEAF] {
        let mut sums = [0; LEAF];
        with_simd!(level, _simd => {
            for (bit, weights) in columns.0.iter().enumerate() {
                for (sum, word) in sums.iter_mut().zip(&self.0) {
                    *sum += (word & weights).count_ones() << bit;
                }
            }
        });
        sums
    }

    /// For each column, the weight of the rows that it is paired with.
    pub fn column_sums(&self, level: Level, rows: &[Point]) -> [u32; LEAF] {
        with_simd!(level, _simd => {
            let mut sums = [0; LEAF];
            for (half, sums) in sums.as_chunks_mut::<32>().0.iter_mut().enumerate() {
                for (word, point) in self.0.iter().zip(rows) {
                    let (bits, weight) = ((word >> (32 * half)) as u32, point.weight);
                    for (j, sum) in sums.iter_mut().enumerate() {
                        *sum += weight & (bits >> j & 1).wrapping_neg();
                    }
                }
            }
            sums
        })
    }
}
