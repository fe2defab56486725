//! What a sample says of one column: its ties, its skew, and where its outliers begin.

use crate::data::{Column, ColumnStatistics, Curve, CurveKind};

/// A value is outlying beyond this many times the range of the column's central 90%.
const FENCE: Reach = Reach { tail: 0.05, ranges: 3.0 };
/// The starts, which are easily drawn by tails, see values only this far.
const CORE: Reach = Reach { tail: 0.03, ranges: 1.0 };
/// In a short column a tail still holds a row and a half, up to this share.
const MAX_TAIL: f64 = 0.15;
/// In binary columns and columns that are mostly one value, the rare values are the point.
const MAX_FENCED_TIES: f64 = 0.25;
/// Among fewer rows, some value is too often far out by chance.
const MIN_FENCED_ROWS: f64 = 12.0;
/// A column is compressed if it has more values than this, and a skew beyond `MAX_SKEW`.
const MAX_ORDINAL_VALUES: usize = 10;
const MAX_SKEW: f64 = 1.0;
/// Of these widths, as shares of the range, the first that leaves at most `MILD_SKEW` is taken.
const WIDTHS: [f64; 6] = [0.3, 0.1, 0.03, 0.01, 0.003, 0.001];
const MILD_SKEW: f64 = 0.5;
/// Skews are taken of this many quantiles, from 1% to 99%.
const POINTS: usize = 100;

#[derive(Clone, Copy)]
struct Reach {
    tail: f64,
    ranges: f64,
}

#[derive(Clone, Copy)]
pub struct Profile {
    /// How tied the values are: 4/3 of the sum of the values' cubed shares.
    pub ties: f64,
    pub is_binary: bool,
    pub fences: [f64; 2],
    /// `None` if the central values are all equal.
    pub plain: Option<Outline>,
    pub compressed: Option<Outline>,
}

/// A column without its outliers, on a curve if it has one.
#[derive(Clone, Copy)]
pub struct Outline {
    pub curve: Option<Curve>,
    pub statistics: ColumnStatistics,
    /// In the input's units.
    pub core: [f64; 2],
}

/// Distinct values in ascending order, each with the weight up to and including it.
#[derive(Clone, Copy)]
struct Sorted<'a> {
    cells: &'a [[f64; 2]],
    /// The weight before the first.
    start: f64,
    /// How many rows the weight stands for.
    rows: f64,
}

impl Profile {
    /// `cells` are values with their weights, which stand for `rows` rows. They are overwritten.
    pub fn new(cells: &mut Vec<[f64; 2]>, rows: f64, has_outlines: bool) -> Self {
        cells.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
        cells.dedup_by(|later, kept| {
            kept[1] += if later[0] == kept[0] { later[1] } else { 0.0 };
            later[0] == kept[0]
        });
        let total: f64 = cells.iter().map(|cell| cell[1]).sum();
        let (mut cubes, mut below) = (0.0, 0.0);
        for [_, weight] in cells.iter_mut() {
            cubes += (*weight / total).powi(3);
            below += *weight / total;
            *weight = below;
        }
        let ties = 4.0 / 3.0 * (cubes - rows.powi(-2)).max(0.0);
        let (is_binary, fences) = (cells.len() <= 2, Column::UNCHANGED.fences);
        let mut profile = Self { ties, is_binary, fences, plain: None, compressed: None };
        if has_outlines && !is_binary {
            profile.outline(Sorted { cells, start: 0.0, rows });
        }
        profile
    }

    fn outline(&mut self, all: Sorted) {
        let is_fenced = self.ties < MAX_FENCED_TIES && all.rows >= MIN_FENCED_ROWS;
        let fences =
            |curve| all.fences(curve).filter(|_| is_fenced).unwrap_or(Column::UNCHANGED.fences);
        // Sentinels must not pass for a long tail.
        let curve = all.within(fences(None)).curve();
        self.fences = fences(curve);
        let inliers = all.within(self.fences);
        self.plain = inliers.outline(None, is_fenced);
        self.compressed = curve.and_then(|_| inliers.outline(curve, is_fenced));
    }
}

fn curved(curve: Option<Curve>, value: f64) -> f64 {
    curve.map_or(value, |curve| curve.of(value))
}

fn straightened(curve: Option<Curve>, bounds: [f64; 2]) -> [f64; 2] {
    bounds.map(|bound| curve.map_or(bound, |curve| curve.inverse(bound)).clamp(f64::MIN, f64::MAX))
}

impl Sorted<'_> {
    fn weight(self) -> f64 {
        self.cells[self.cells.len() - 1][1] - self.start
    }

    fn quantile(self, share: f64) -> f64 {
        let position = self.start + share * self.weight();
        self.cells[self.cells.partition_point(|cell| cell[1] < position).min(self.cells.len() - 1)]
            [0]
    }

    fn within(self, [low, high]: [f64; 2]) -> Self {
        let first = self.cells.partition_point(|cell| cell[0] < low);
        let end = self.cells.partition_point(|cell| cell[0] <= high);
        let start = first.checked_sub(1).map_or(self.start, |before| self.cells[before][1]);
        Self { cells: &self.cells[first..end], start, ..self }
    }

    /// Bounds on the curve, and the central range that they come from, unless that is 0.
    fn bounds(
        self,
        curve: Option<Curve>,
        Reach { tail, ranges }: Reach,
    ) -> Option<([f64; 2], f64)> {
        let [low, high] = [tail, 1.0 - tail].map(|share| curved(curve, self.quantile(share)));
        let range = high - low;
        (range > 0.0).then_some(([low - ranges * range, high + ranges * range], range))
    }

    /// A tail that goes on without a break is not outlying, however long it is.
    fn fences(self, curve: Option<Curve>) -> Option<[f64; 2]> {
        let tail = FENCE.tail.max((1.5 / self.rows).min(MAX_TAIL));
        let ([mut low, mut high], range) = self.bounds(curve, Reach { tail, ..FENCE })?;
        let [inner_low, inner_high] = straightened(curve, [low + range, high - range]);
        let values = || self.cells.iter().map(|cell| cell[0]);
        for value in values().skip(self.cells.partition_point(|cell| cell[0] <= inner_high)) {
            let value = curved(curve, value);
            high = if value <= high { high.max(value + range) } else { break };
        }
        for value in values().take(self.cells.partition_point(|cell| cell[0] < inner_low)).rev() {
            let value = curved(curve, value);
            low = if value >= low { low.min(value - range) } else { break };
        }
        Some(straightened(curve, [low, high]))
    }

    /// The mildest asinh that takes the skew away.
    fn curve(self) -> Option<Curve> {
        if self.cells.len() <= MAX_ORDINAL_VALUES {
            return None;
        }
        let share = |point: usize| ((point as f64 + 0.5) / POINTS as f64).clamp(0.01, 0.99);
        let mut points: [f64; POINTS] = std::array::from_fn(|point| self.quantile(share(point)));
        if points[0] == points[POINTS - 1] {
            (points[0], points[POINTS - 1]) = (self.quantile(0.0), self.quantile(1.0));
        }
        let (low, high) = (points[0], points[POINTS - 1]);
        let range = Some(high - low).filter(|range| (range * WIDTHS[5]).is_normal())?;
        let lean = skew(points.map(|x| (x - low) / range));
        let shift = if lean > 0.0 { low } else { high };
        let curve = |share: f64| Curve { kind: CurveKind::Asinh, shift, width: share * range };
        let is_mild =
            |curve: &Curve| lean.signum() * skew(points.map(|x| curve.of(x))) <= MILD_SKEW;
        let mildest = || WIDTHS.into_iter().map(curve).find(is_mild).unwrap_or(curve(WIDTHS[5]));
        (lean.abs() > MAX_SKEW).then(mildest)
    }

    fn outline(self, curve: Option<Curve>, is_fenced: bool) -> Option<Outline> {
        let unbounded = ([f64::MIN, f64::MAX], 0.0);
        let [floor, ceiling] =
            self.bounds(curve, FENCE).filter(|_| is_fenced).unwrap_or(unbounded).0;
        let value = |cell: &[f64; 2]| curved(curve, cell[0]).clamp(floor, ceiling);
        let (low, high) = (value(&self.cells[0]), value(&self.cells[self.cells.len() - 1]));
        let range = Some(high - low).filter(|range| range.is_normal())?;
        let (middle, mut below) = (value(&[self.quantile(0.5), 0.0]), self.start);
        let (mut sum, mut squares) = (0.0, 0.0);
        for cell in self.cells {
            let (x, weight) = ((value(cell) - middle) / range, cell[1] - below);
            (sum, squares, below) = (sum + weight * x, squares + weight * x * x, cell[1]);
        }
        let (weight, mean) = (self.weight(), sum / self.weight());
        let deviation = (squares / weight - mean * mean).max(0.0).sqrt() * range;
        let statistics = ColumnStatistics {
            weight,
            nonzero: weight,
            mean: middle + mean * range,
            deviation,
            low,
            high,
        };
        let core = straightened(curve, self.bounds(curve, CORE).unwrap_or(unbounded).0);
        Some(Outline { curve, statistics, core })
    }
}

fn skew(points: [f64; POINTS]) -> f64 {
    let mean = points.iter().sum::<f64>() / POINTS as f64;
    let moment = |power| points.iter().map(|x| (x - mean).powi(power)).sum::<f64>() / POINTS as f64;
    moment(3) / moment(2).powf(1.5)
}
