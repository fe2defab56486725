//! The exact Euclidean distance, which decides every comparison.
//!
//! It is unfused and summed in one fixed order, so it has the same bits on every CPU. Rounding is
//! monotonic, so the same sum over the gaps between two boxes bounds it with no allowance.

use crate::simd::{Level, power_of_two_below, with_simd};

/// Partial sums, enough to fill the widest vector.
const SUMS: usize = 8;
/// The squares of smaller distances lose precision.
pub const MIN_DISTANCE: f64 = 1.5e-154;

/// Bounds on the distances between two sets of points.
#[derive(Clone, Copy, Debug)]
pub struct Interval {
    pub near: f64,
    pub far: f64,
}

#[derive(Clone, Copy)]
pub struct Euclidean {
    pub level: Level,
    /// The power of two by which distances exceed those in the input's units.
    pub scale: f64,
}

/// The power of two that brings `extent` near `2^exponent`, or as near as a float allows.
pub fn scale_to(exponent: i32, extent: f64) -> f64 {
    power_of_two_below::<f64>(2f64.powi(exponent) / extent)
}

impl Euclidean {
    /// For data whose widest column has the range `extent`.
    pub fn new(level: Level, extent: f64) -> Self {
        // Large squares leave the most room for those of small differences.
        Self { level, scale: scale_to(480, extent) }
    }

    #[inline]
    pub fn distance(self, x: &[f64], y: &[f64]) -> f64 {
        self.length([x, y], |[x, y]| x - y)
    }

    /// A box is its least corner followed by its greatest.
    #[inline]
    pub fn span(self, a: &[f64], b: &[f64]) -> Interval {
        let ((a_low, a_high), (b_low, b_high)) = (a.split_at(a.len() / 2), b.split_at(a.len() / 2));
        let corners = [a_low, a_high, b_low, b_high];
        Interval {
            near: self.length(corners, |[al, ah, bl, bh]| larger(larger(al - bh, bl - ah), 0.0)),
            far: self.length(corners, |[al, ah, bl, bh]| larger(ah - bl, bh - al)),
        }
    }

    #[inline(always)]
    fn length<const N: usize>(self, inputs: [&[f64]; N], side: impl Fn([f64; N]) -> f64) -> f64 {
        let (width, blocks) = (inputs[0].len(), inputs[0].len() / SUMS);
        let mut sum = 0.0;
        if blocks > 0 {
            let s = with_simd!(self.level, _simd => {
                let mut sums = [0.0; SUMS];
                for block in 0..blocks {
                    self.add_squares(&mut sums, inputs, block * SUMS, &side);
                }
                sums
            });
            sum = ((s[0] + s[1]) + (s[2] + s[3])) + ((s[4] + s[5]) + (s[6] + s[7]));
        }
        for feature in blocks * SUMS..width {
            self.add_squares(std::array::from_mut(&mut sum), inputs, feature, &side);
        }
        sum.sqrt()
    }

    /// Plain loops, because `array::map` may not be inlined and would then run without vectors.
    #[inline(always)]
    fn add_squares<const N: usize, const M: usize>(
        self,
        sums: &mut [f64; M],
        inputs: [&[f64]; N],
        start: usize,
        side: &impl Fn([f64; N]) -> f64,
    ) {
        let mut features = [[0.0; N]; M];
        for (i, input) in inputs.iter().enumerate() {
            for (values, &value) in features.iter_mut().zip(&input[start..start + M]) {
                values[i] = value;
            }
        }
        for (sum, values) in sums.iter_mut().zip(&features) {
            let length = side(*values) * self.scale;
            *sum += length * length;
        }
    }
}

/// One instruction, where `f64::max` spends more on NaN.
#[inline(always)]
pub fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

#[inline(always)]
pub fn smaller(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}
