//! The few lowest and highest distinct values of each column.

use serde::{Deserialize, Serialize};

use super::Tile;
use crate::simd::{Lanes, Real, Simd};

/// The most that can be kept at each end.
pub const MOST_EXTREMES: usize = 12;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Extremes {
    depth: usize,
    /// `depth` values a column, from the outermost inwards; infinite where there are fewer.
    lowest: Vec<f64>,
    highest: Vec<f64>,
}

impl Extremes {
    pub fn new(width: usize, depth: usize) -> Self {
        let [lowest, highest] = [f64::INFINITY, f64::NEG_INFINITY].map(|x| vec![x; width * depth]);
        Self { depth, lowest, highest }
    }

    /// The lowest, ascending, and the highest, descending.
    pub fn of(&self, column: usize) -> [&[f64]; 2] {
        [&self.lowest, &self.highest].map(|all| {
            let own = &all[column * self.depth..][..self.depth];
            &own[..own.iter().rposition(|x| x.is_finite()).map_or(0, |last| last + 1)]
        })
    }

    /// Adds those of other rows.
    pub fn merge(&mut self, other: &Self) {
        let ends =
            [(&mut self.lowest, &other.lowest, 1.0), (&mut self.highest, &other.highest, -1.0)];
        for (own, other, sign) in ends {
            let columns = own.chunks_mut(self.depth).zip(other.chunks(self.depth));
            columns.for_each(|(kept, found)| keep(kept, found, sign));
        }
    }

    /// Adds those of further columns.
    pub fn append(&mut self, other: &Self) {
        self.lowest.extend(&other.lowest);
        self.highest.extend(&other.highest);
    }

    /// Walks in from both ends of a tile's column, a distinct value at a time. Returns those ends.
    #[inline(always)]
    pub fn add<S: Simd, F: Real>(&mut self, simd: S, tile: &Tile<F>, k: usize) -> (f64, f64) {
        let own = k * self.depth..(k + 1) * self.depth;
        let (lowest, highest) = (&mut self.lowest[own.clone()], &mut self.highest[own]);
        let mut lows = [f64::INFINITY; MOST_EXTREMES];
        let mut highs = [f64::NEG_INFINITY; MOST_EXTREMES];
        let (mut low, mut high) = (f64::NEG_INFINITY, f64::INFINITY);
        for round in 0..self.depth {
            (low, high) = next_within(simd, tile, k, low, high);
            (lows[round], highs[round]) = (low, high);
            if low >= lowest[self.depth - 1] && high <= highest[self.depth - 1] {
                break;
            }
        }
        keep(lowest, &lows, 1.0);
        keep(highest, &highs, -1.0);
        (lows[0], highs[0])
    }
}

/// The least value above `low` and the greatest below `high`, in a tile's column.
#[inline(always)]
fn next_within<S: Simd, F: Real>(
    simd: S,
    tile: &Tile<F>,
    k: usize,
    low: f64,
    high: f64,
) -> (f64, f64) {
    let zero = Lanes::<S, F>::of(simd, 0.0);
    let (mut least, mut greatest) = (zero.like(f64::INFINITY), zero.like(f64::NEG_INFINITY));
    for (panel, weights) in tile.weights.iter().enumerate() {
        for step in 0..Lanes::<S, F>::STEPS {
            let x = Lanes::load(simd, &tile.panel(panel)[k], step);
            let present = zero.lt(Lanes::load(simd, weights, step));
            least = (present & x.like(low).lt(x)).select(x.min(least), least);
            greatest = (present & x.lt(x.like(high))).select(x.max(greatest), greatest);
        }
    }
    (least.least(), greatest.greatest())
}

/// Merges `found` into `kept`. Both ascend once multiplied by `sign`.
#[inline(always)]
fn keep(kept: &mut [f64], found: &[f64], sign: f64) {
    if kept[0].is_infinite() {
        kept.iter_mut().zip(found).for_each(|(kept, &found)| *kept = found);
    } else if sign * found[0] < sign * kept[kept.len() - 1] {
        let (mut merged, mut i, mut j) = ([0.0; MOST_EXTREMES], 0, 0);
        for value in &mut merged[..kept.len()] {
            let (a, b) = (sign * kept[i], sign * found[j]);
            *value = sign * a.min(b);
            (i, j) = (i + usize::from(a <= b), j + usize::from(b <= a));
        }
        kept.iter_mut().zip(merged).for_each(|(kept, merged)| *kept = merged);
    }
}
