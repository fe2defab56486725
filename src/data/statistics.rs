//! Each column's mean, deviation and extremes, in one mergeable pass.

use serde::{Deserialize, Serialize};

use super::{Diagnostics, Reader, Rows, Table, Tile, Work};
use crate::error::Result;
use crate::runtime::Runtime;
use crate::simd::{Lanes, Real, Simd, power_of_two_below, with_simd};

const WIDE_ROW_COST: usize = 1 << 11;
/// Columns whose tile stays in cache.
const STRIP: usize = 256;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ColumnStatistics {
    /// The weight of the rows that have a value here.
    pub weight: f64,
    /// That of the rows whose value is not 0.
    pub nonzero: f64,
    pub mean: f64,
    /// The standard deviation; the variance could overflow.
    pub deviation: f64,
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Statistics {
    pub columns: Vec<ColumnStatistics>,
    /// The weight of all rows, and how many have any.
    pub weight: f64,
    pub present: usize,
    pub diagnostics: Diagnostics,
}

impl ColumnStatistics {
    const EMPTY: Self = Self {
        weight: 0.0,
        nonzero: 0.0,
        mean: 0.0,
        deviation: 0.0,
        low: f64::INFINITY,
        high: f64::NEG_INFINITY,
    };

    /// Saturates where the true range would overflow.
    pub fn range(self) -> f64 {
        (self.high - self.low).min(f64::MAX)
    }

    fn of_value(value: f64, weight: f64) -> Self {
        let nonzero = if value == 0.0 { 0.0 } else { weight };
        Self { weight, nonzero, mean: value, deviation: 0.0, low: value, high: value }
    }

    #[inline]
    fn add(&mut self, Self { weight, nonzero, mean, deviation, low, high }: Self) {
        (self.low, self.high) = (self.low.min(low), self.high.max(high));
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
        (self.weight, self.nonzero) = (self.weight + weight, self.nonzero + nonzero);
    }
}

impl Statistics {
    fn empty(width: usize) -> Self {
        let columns = vec![ColumnStatistics::EMPTY; width];
        Self { columns, weight: 0.0, present: 0, diagnostics: Diagnostics::default() }
    }

    /// Adds the statistics of later rows.
    pub fn merge(&mut self, later: Self) {
        self.columns.iter_mut().zip(later.columns).for_each(|(own, other)| own.add(other));
        self.weight += later.weight;
        self.present += later.present;
        self.diagnostics.merge(later.diagnostics);
    }

    /// Adds the statistics of further columns of the same rows.
    fn append(&mut self, further: Self) {
        self.columns.extend(further.columns);
        (self.weight, self.present) = (further.weight, further.present);
        self.diagnostics.merge(further.diagnostics);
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
        if tile.cells.is_some() {
            return;
        }
        for (k, column) in self.columns.iter_mut().enumerate() {
            let (low, high) = extremes(simd, tile, k);
            if low <= high {
                let [weight, nonzero, mean, deviation] = moments(simd, tile, k, low, high);
                column.add(ColumnStatistics {
                    weight: weight * weight_unit,
                    nonzero: nonzero * weight_unit,
                    mean,
                    deviation,
                    low,
                    high,
                });
            }
        }
    }
}

/// The least and the greatest finite value in a tile's column.
#[inline(always)]
fn extremes<S: Simd, F: Real>(simd: S, tile: &Tile<F>, k: usize) -> (f64, f64) {
    let zero = Lanes::<S, F>::of(simd, 0.0);
    let (mut least, mut greatest) = (zero.like(f64::INFINITY), zero.like(f64::NEG_INFINITY));
    for (panel, weights) in tile.weights.iter().enumerate() {
        for step in 0..Lanes::<S, F>::STEPS {
            let x = Lanes::load(simd, &tile.panel(panel)[k], step);
            let counts =
                zero.lt(Lanes::load(simd, weights, step)) & x.abs().lt(x.like(f64::INFINITY));
            least = counts.select(x.min(least), least);
            greatest = counts.select(x.max(greatest), greatest);
        }
    }
    (least.least(), greatest.greatest())
}

/// Weight, nonzero weight, mean and deviation of a tile's column, summed within its own range for accuracy.
#[inline(always)]
fn moments<S: Simd, F: Real>(simd: S, tile: &Tile<F>, k: usize, low: f64, high: f64) -> [f64; 4] {
    let middle: f64 = F::of(low + (high / 2.0 - low / 2.0)).into();
    let unit = power_of_two_below::<F>(high / 2.0 - low / 2.0);
    let zero = Lanes::<S, F>::of(simd, 0.0);
    let (mut total, mut nonzero, mut sum, mut squares) = (zero, zero, zero, zero);
    let mut ahead = tile.ahead.get();
    for (panel, weights) in tile.weights.iter().enumerate() {
        ahead.tick(2);
        ahead.tick(2);
        for step in 0..Lanes::<S, F>::STEPS {
            let x = Lanes::load(simd, &tile.panel(panel)[k], step);
            let weight = (!x.is_nan()).keep(Lanes::load(simd, weights, step));
            nonzero += (!x.eq(zero)).keep(weight);
            let x = zero.lt(weight).keep((x - x.like(middle)) * x.like(unit.recip()));
            (total, sum) = (total + weight, weight.mul_add(x, sum));
            squares = (weight * x).mul_add(x, squares);
        }
    }
    tile.ahead.set(ahead);
    let total = total.sum();
    let mean = sum.sum() / total;
    [
        total,
        nonzero.sum(),
        middle + mean * unit,
        (squares.sum() / total - mean * mean).max(0.0).sqrt() * unit,
    ]
}

/// Adds up sparse rows: their cells one by one, and in the end each column's zeros at once.
struct StoredCells<'r, 'a> {
    rows: &'r Rows<'a>,
    /// For each column, the rows with a cell, and the weight of those in which it is not finite.
    tallies: Vec<(usize, f64)>,
}

impl<'r, 'a> StoredCells<'r, 'a> {
    fn new(rows: &'r Rows<'a>) -> Self {
        Self { rows, tallies: vec![(0, 0.0); rows.width()] }
    }

    fn add<F: Real>(&mut self, tile: &Tile<F>, part: &mut Statistics) {
        let (cells, baselines) =
            (tile.cells.expect("sparse"), &self.rows.scaler().baselines().values);
        for (index, row) in tile.rows.clone().enumerate() {
            let ((features, values), weight) = (cells.row(index), self.rows.table.weight_of(row));
            for (k, &shift) in features.iter().map(|&k| k as usize).zip(values) {
                self.tallies[k].0 += 1;
                match baselines[k] + shift.into() {
                    x if x.is_finite() => {
                        part.columns[k].add(ColumnStatistics::of_value(x, weight))
                    }
                    _ => self.tallies[k].1 += weight,
                }
            }
        }
    }

    fn add_zeros(&self, part: &mut Statistics) {
        let columns = part.columns.iter_mut().zip(&self.rows.scaler().baselines().values);
        for ((column, &baseline), &(rows, unusable)) in columns.zip(&self.tallies) {
            if rows < part.present {
                let weight = (part.weight - column.weight - unusable).max(f64::MIN_POSITIVE);
                column.add(ColumnStatistics::of_value(baseline, weight));
            }
        }
    }
}

impl Rows<'_> {
    /// Statistics of the scaled features.
    pub fn statistics_in<F: Real>(&self, runtime: &Runtime) -> Result<Statistics> {
        // With few rows, only the columns can be shared out.
        if self.width() < self.table.shape.rows.max(2 * STRIP)
            || !self.scaler().is_columnwise()
            || self.table.views().len() < self.table.shape.widths.len()
        {
            return self.statistics_by_rows::<F>(runtime);
        }
        let of_strip = |(): &mut (), table: Table| {
            let scaling =
                self.scaler().strip(table.first_column..table.first_column + table.width());
            Rows::new(table, scaling).statistics_by_rows::<F>(runtime)
        };
        let (mut total, strips) = (Statistics::empty(0), self.table.strips(STRIP));
        runtime.fold(strips.into_iter(), || Ok(()), of_strip, |strip| total.append(strip))?;
        Ok(total)
    }

    fn statistics_by_rows<F: Real>(&self, runtime: &Runtime) -> Result<Statistics> {
        // Every chunk must first find each column's extremes, so it needs many rows however wide.
        let cost = 32 * self.width();
        let work = Work {
            cost: cost.min(WIDE_ROW_COST),
            ticks: 4 * self.width(),
            sums: 8 * self.width(),
            takes_cells: true,
            ..Work::default()
        };
        let weight_unit = self.table.weight_unit();
        let of_chunk = |reader: &mut Reader<F>, chunk| {
            let mut part = Statistics::empty(self.width());
            let mut diagnostics = Diagnostics::default();
            let mut stored = self.are_cells(work).then(|| StoredCells::new(self));
            reader.visit(chunk, runtime, Some(&mut diagnostics), |tile| {
                with_simd!(runtime.level, simd => part.add(simd, tile, weight_unit));
                stored.iter_mut().for_each(|stored| stored.add(tile, &mut part));
            })?;
            stored.iter().for_each(|stored| stored.add_zeros(&mut part));
            Ok(Statistics { diagnostics, ..part })
        };
        let mut total = Statistics::empty(self.width());
        let reader = || Reader::new(self, work, runtime.level);
        runtime.fold(self.chunks::<F>(work), reader, of_chunk, |part| total.merge(part))?;
        Ok(total)
    }
}
