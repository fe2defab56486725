//! The `f32` squared distances between two panels, and how far they may be off.

use fearless_simd::SimdBase;

use super::metric::{Interval, larger};
use super::panels::BLOCK;
use super::tree::LEAF;
use crate::simd::sweep::{Product, Squared, Term, squared_norms};
use crate::simd::{Lanes, Line, Real, Simd, has_many_registers};

/// From this many features, `|x|^2 + |y|^2 - 2 x.y` is faster than summing squared differences.
const MIN_EXPANDED_WIDTH: usize = 12;
/// It cancels badly in a leaf whose squared lengths are this much above their lower quartile.
const MAX_EXPANDED_SPREAD: f32 = 256.0;
/// The relative error of one operation in `f32`.
const ROUNDING: f64 = <f32 as Real>::EPSILON / 2.0;

/// The squared lengths of a panel's rows.
#[derive(Clone, Copy)]
pub struct Norms {
    line: Line<f32>,
    greatest: f32,
}

impl Norms {
    /// `None` where the first `rows` of `panel` are better screened by their differences.
    #[inline(always)]
    pub fn if_expandable<S: Simd>(simd: S, panel: &[Line<f32>], rows: usize) -> Option<Self> {
        if panel.len() < MIN_EXPANDED_WIDTH {
            return None;
        }
        let mut line = Line::filled(0.0);
        for block in panel.chunks(BLOCK) {
            for step in 0..Lanes::<S, f32>::STEPS {
                squared_norms(simd, block, step).add_to(&mut line, step);
            }
        }
        let greatest = line.iter().copied().fold(0.0, f32::max);
        let short = line[1..rows].iter().filter(|&&n| n * MAX_EXPANDED_SPREAD < greatest).count();
        (short < rows / 4).then_some(Self { line, greatest })
    }
}

/// Some features of both sides of a tile. Each side is measured from its own origin.
pub struct FeatureBlock<'a> {
    pub rows: &'a [Line<f32>],
    pub columns: &'a [Line<f32>],
    /// The rows' and the columns' origin, in the input's units.
    pub origins: [&'a [f64]; 2],
    pub scale: f64,
    pub norms: Option<&'a Norms>,
    pub is_first: bool,
}

impl FeatureBlock<'_> {
    /// Adds to the first `count` lines of `squares`; returns the least and greatest sum so far.
    #[inline(always)]
    pub fn add_to<S: Simd>(
        &self,
        simd: S,
        squares: &mut [Line<f32>],
        count: usize,
        shifted: &mut [Line<f32>],
    ) -> [f32; 2] {
        let shifted = &mut shifted[..self.rows.len()];
        let mut extremes = [f32::INFINITY, 0.0];
        for step in 0..Lanes::<S, f32>::STEPS {
            let factor = Lanes::splat(simd, if self.norms.is_some() { -2.0 } else { 1.0 });
            let mut lengths = Lanes::splat(simd, 0.0);
            let origins = self.origins[0].iter().zip(self.origins[1]);
            for ((shifted, line), (to, from)) in shifted.iter_mut().zip(self.columns).zip(origins) {
                let y = Lanes::load(simd, line, step) + Lanes::of(simd, (from - to) * self.scale);
                lengths = y.mul_add(y, lengths);
                (y * factor).store(shifted, step);
            }
            let [least, greatest] = if self.norms.is_some() {
                self.add_step::<S, Product>(simd, squares, count, shifted, step, lengths)
            } else {
                self.add_step::<S, Squared>(simd, squares, count, shifted, step, lengths.like(0.0))
            };
            extremes = [extremes[0].min(least), extremes[1].max(greatest)];
        }
        extremes
    }

    /// The GEMM-shaped loop: a few rows at a time against one `step` of the columns.
    #[inline(always)]
    fn add_step<S: Simd, T: Term>(
        &self,
        simd: S,
        squares: &mut [Line<f32>],
        count: usize,
        columns: &[Line<f32>],
        step: usize,
        start: Lanes<S, f32>,
    ) -> [f32; 2] {
        let together = if has_many_registers::<S>() { 4 } else { 2 };
        let [mut least, mut greatest] =
            [start.like(f64::INFINITY).vectors()[0], start.like(0.0).vectors()[0]];
        let squares = &mut squares[..LEAF];
        for group in 0..count.min(LEAF).div_ceil(together) {
            // The remainder lets the compiler drop the bounds checks.
            let first = group % (LEAF / together) * together;
            let mut sums = [start; 4];
            for (rows, columns) in self.rows.iter().zip(columns) {
                let y = Lanes::load(simd, columns, step);
                for i in 0..together {
                    sums[i] = T::add(sums[i], y, [Lanes::splat(simd, rows[first + i]); 2]);
                }
            }
            for i in 0..together {
                let mut sum = sums[i];
                if !self.is_first {
                    sum += Lanes::load(simd, &squares[first + i], step);
                } else if let Some(norms) = self.norms {
                    sum += Lanes::splat(simd, norms.line[first + i]);
                }
                sum.store(&mut squares[first + i], step);
                let [a, b, c, d] = sum.vectors();
                least = least.min(a.min(b).min(c.min(d)));
                greatest = greatest.max(a.max(b).max(c.max(d)));
            }
        }
        [least.reduce_min(), greatest.reduce_max()]
    }
}

/// Worst-case bounds between exact distances and screened squares.
#[derive(Clone, Copy, Default)]
pub struct Slack {
    /// The distance that one unit of the panels stands for.
    unit: f64,
    /// Errors in the root of a screened square, and then in the square itself.
    relative: f64,
    absolute: f64,
    square: f64,
}

impl Slack {
    /// For a tile whose boxes reach as `far` apart.
    pub fn new(unit: f64, width: usize, far: f64, norms: Option<&Norms>) -> Self {
        // A term is rounded once or twice as it is summed in its block, and its block once.
        let sums = width.min(BLOCK) * if norms.is_some() { 2 } else { 1 } + width / BLOCK;
        let relative = (sums + 16) as f64 * ROUNDING;
        // Packing and shifting round values that add up to at most six times `far`.
        let absolute = 8.0 * ROUNDING * far / unit;
        // The expanded terms add up to (|x| + |y|)^2, which is at most 8 |x|^2 + 2 |x - y|^2.
        let cancellation = norms.map_or(0.0, |norms| 8.0 * relative * f64::from(norms.greatest));
        let underflow = 4.0 * width as f64 * <f32 as Real>::MIN_POSITIVE;
        Self { unit, relative, absolute, square: cancellation + underflow }
    }

    /// Every pair within `distance` screens below this.
    #[inline(always)]
    pub fn ceiling(self, distance: f64) -> f32 {
        let root = (distance * self.unit.recip() + self.absolute) * (1.0 + self.relative);
        (root * root + self.square) as f32
    }

    /// No pair at or beyond `distance` screens below this.
    #[inline(always)]
    pub fn floor(self, distance: f64) -> f32 {
        let root =
            larger(distance * self.unit.recip() - self.absolute, 0.0) * (1.0 - self.relative);
        (root * root - self.square) as f32
    }

    /// Bounds on the distance of a pair that screens as `square`.
    #[inline(always)]
    pub fn span(self, square: f32) -> Interval {
        let near = larger(f64::from(square) - self.square, 0.0).sqrt() / (1.0 + self.relative);
        let far = (f64::from(square) + self.square).sqrt() * (1.0 - self.relative).recip();
        Interval {
            near: larger(near - self.absolute, 0.0) * self.unit,
            far: (far + self.absolute) * self.unit,
        }
    }
}
