//! Each column's mean, deviation and extremes, in one mergeable pass.

use serde::{Deserialize, Serialize};

use super::{Findings, Reader, Rows, Tile, Work};
use crate::error::Result;
use crate::runtime::Runtime;
use crate::simd::{Lanes, Real, Simd, power_of_two_below, with_simd};

const WIDE_ROW_COST: usize = 1 << 11;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ColumnStatistics {
    /// The weight of the rows that have a value here.
    pub weight: f64,
    pub mean: f64,
    /// The standard deviation; the variance could overflow.
    pub deviation: f64,
    /// The lowest distinct values, ascending, and the highest, descending.
    pub lowest: Vec<f64>,
    pub highest: Vec<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Statistics {
    pub columns: Vec<ColumnStatistics>,
    /// The weight of all rows, and how many have any.
    pub weight: f64,
    pub present: usize,
    pub findings: Findings,
    /// How many extremes are kept at each end.
    depth: usize,
}

impl ColumnStatistics {
    /// Saturates where the true range would overflow.
    pub fn range(&self) -> f64 {
        (self.highest[0] - self.lowest[0]).min(f64::MAX)
    }

    fn add_moments(&mut self, weight: f64, mean: f64, deviation: f64) {
        if self.weight == 0.0 {
            (self.mean, self.deviation) = (mean, deviation);
        } else if weight > 0.0 {
            let share = weight / (self.weight + weight);
            let half_gap = mean / 2.0 - self.mean / 2.0;
            let unit = power_of_two_below::<f64>(half_gap.abs().max(deviation).max(self.deviation));
            let [own, other, half] = [self.deviation, deviation, half_gap].map(|x| x / unit);
            let within = (1.0 - share) * own * own + share * other * other;
            self.deviation = (within + 4.0 * share * (1.0 - share) * half * half).sqrt() * unit;
            self.mean = self.mean + share * half_gap + share * half_gap;
        }
        self.weight += weight;
    }
}

impl Statistics {
    fn empty(width: usize, depth: usize) -> Self {
        let columns = vec![ColumnStatistics::default(); width];
        Self { columns, weight: 0.0, present: 0, findings: Findings::default(), depth }
    }

    /// Adds the statistics of later rows.
    pub fn merge(&mut self, later: Self) {
        for (column, other) in self.columns.iter_mut().zip(later.columns) {
            column.add_moments(other.weight, other.mean, other.deviation);
            for (kept, values, sign) in [
                (&mut column.lowest, other.lowest, 1.0),
                (&mut column.highest, other.highest, -1.0),
            ] {
                values.into_iter().for_each(|value| _ = keep(kept, value, sign, self.depth));
            }
        }
        self.weight += later.weight;
        self.present += later.present;
        self.findings.merge(later.findings);
    }

    #[inline(always)]
    fn add<S: Simd, F: Real>(&mut self, simd: S, tile: &Tile<F>, weight_unit: f64) {
        let zero = Lanes::<S, F>::of(simd, 0.0);
        let (mut weight, mut present) = (zero, zero);
        for line in tile.weights {
            for step in 0..Lanes::<S, F>::STEPS {
                weight += Lanes::load(simd, line, step);
                present += zero.lt(Lanes::load(simd, line, step)).keep(zero.like(1.0));
            }
        }
        self.weight += weight.sum() * weight_unit;
        self.present += present.sum() as usize;
        for (k, column) in self.columns.iter_mut().enumerate() {
            let low = add_extremes(simd, tile, k, &mut column.lowest, 1.0, self.depth);
            let high = add_extremes(simd, tile, k, &mut column.highest, -1.0, self.depth);
            if low <= high {
                let [weight, mean, deviation] = moments(simd, tile, k, low, high);
                column.add_moments(weight * weight_unit, mean, deviation);
            }
        }
    }
}

/// Puts `value` among the `depth` distinct values that are least when multiplied by `sign`.
/// Returns whether a later value in that order could still be among them.
fn keep(kept: &mut Vec<f64>, value: f64, sign: f64, depth: usize) -> bool {
    let place = kept.partition_point(|other| sign * other < sign * value);
    if place < depth && kept.get(place) != Some(&value) {
        kept.truncate(depth - 1);
        kept.insert(place, value);
    }
    place + 1 < depth
}

/// Walks in from one end of a tile's column, a distinct value at a time; returns the first.
#[inline(always)]
fn add_extremes<S: Simd, F: Real>(
    simd: S,
    tile: &Tile<F>,
    k: usize,
    kept: &mut Vec<f64>,
    sign: f64,
    depth: usize,
) -> f64 {
    let (mut first, mut previous) = (f64::INFINITY, f64::NEG_INFINITY);
    loop {
        let mut least = Lanes::<S, F>::of(simd, f64::INFINITY);
        for (panel, weights) in tile.weights.iter().enumerate() {
            for step in 0..Lanes::<S, F>::STEPS {
                let x = Lanes::load(simd, &tile.panel(panel)[k], step) * least.like(sign);
                let present = x.like(0.0).lt(Lanes::load(simd, weights, step));
                least = (present & x.like(previous).lt(x)).select(x.min(least), least);
            }
        }
        previous = least.least();
        first = first.min(previous);
        if previous == f64::INFINITY || !keep(kept, sign * previous, sign, depth) {
            return sign * first;
        }
    }
}

/// Weight, mean and deviation of a tile's column, summed within its own range for accuracy.
#[inline(always)]
fn moments<S: Simd, F: Real>(simd: S, tile: &Tile<F>, k: usize, low: f64, high: f64) -> [f64; 3] {
    let middle: f64 = F::of(low + (high / 2.0 - low / 2.0)).into();
    let unit = power_of_two_below::<F>(high / 2.0 - low / 2.0);
    let zero = Lanes::<S, F>::of(simd, 0.0);
    let (mut total, mut sum, mut squares) = (zero, zero, zero);
    let mut ahead = tile.ahead.get();
    for (panel, weights) in tile.weights.iter().enumerate() {
        ahead.tick(2);
        ahead.tick(2);
        for step in 0..Lanes::<S, F>::STEPS {
            let x = Lanes::load(simd, &tile.panel(panel)[k], step);
            let weight = (!x.is_nan()).keep(Lanes::load(simd, weights, step));
            let x = zero.lt(weight).keep((x - x.like(middle)) * x.like(unit.recip()));
            (total, sum) = (total + weight, weight.mul_add(x, sum));
            squares = (weight * x).mul_add(x, squares);
        }
    }
    tile.ahead.set(ahead);
    let total = total.sum();
    let mean = sum.sum() / total;
    [total, middle + mean * unit, (squares.sum() / total - mean * mean).max(0.0).sqrt() * unit]
}

impl Rows<'_> {
    /// Statistics of the scaled features, with `depth` extremes at each end.
    pub fn statistics_in<F: Real>(&self, depth: usize, runtime: &Runtime) -> Result<Statistics> {
        // Every chunk must first find each column's extremes, so it needs many rows however wide.
        let cost = 32usize.div_ceil(depth) * self.width();
        let work = Work { cost: cost.min(WIDE_ROW_COST), scratch: 0, ticks: 4 * self.width() };
        let weight_unit = self.table.weight_unit();
        let of_chunk = |reader: &mut Reader<F>, chunk| {
            let mut part = Statistics::empty(self.width(), depth);
            let mut findings = Findings::default();
            reader.visit(chunk, runtime, Some(&mut findings), |tile| {
                with_simd!(runtime.level, simd => part.add(simd, tile, weight_unit));
                Ok(())
            })?;
            Ok(Statistics { findings, ..part })
        };
        let mut total = Statistics::empty(self.width(), depth);
        let reader = || self.reader(work, runtime.level);
        runtime.fold(self.chunks::<F>(work), reader, of_chunk, |part| total.merge(part))?;
        Ok(total)
    }
}
