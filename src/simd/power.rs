//! Vector `log2`, `exp2` and `pow`, from bit casts and power series.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

use fearless_simd::prelude::*;

use super::lanes::{Vector, four};
use super::{Lanes, Real};

/// `log2((1 + s) / (1 - s)) / s` in powers of `s^2`.
const LOG2_SERIES: [f64; 9] = {
    let mut series = [0.0; 9];
    let mut n = 0;
    while n < series.len() {
        series[n] = 2.0 / LN_2 / (2 * n + 1) as f64;
        n += 1;
    }
    series
};

/// `2^f` in powers of `f`.
const EXP2_SERIES: [f64; 12] = {
    let mut series = [1.0; 12];
    let mut n = 1;
    while n < series.len() {
        series[n] = series[n - 1] * LN_2 / n as f64;
        n += 1;
    }
    series
};

impl<S: Simd, F: Real> Lanes<S, F> {
    /// For positive, normal values; zero gives the least exponent.
    #[inline(always)]
    pub fn log2(self) -> Self {
        // Splits the value into 2^exponent times a mantissa in [sqrt(1/2), sqrt(2)).
        let whole = (1u64 << F::FRACTION_BITS) as f64;
        let [one, root, whole_bits] = [
            self.like(1.0).0[0].to_bits(),
            self.like(FRAC_1_SQRT_2).0[0].to_bits(),
            self.like(whole).0[0].to_bits(),
        ];
        let biased = four!(i => (self.0[i].to_bits() + (one - root)) >> F::FRACTION_BITS);
        let mantissa = Self(four!(i => Vector::<S, F>::from_bits(
            self.0[i].to_bits() + one - (biased[i] << F::FRACTION_BITS)
        )));
        let exponent = Self(four!(i => Vector::<S, F>::from_bits(biased[i] | whole_bits)))
            - self.like(whole + f64::from(F::EXPONENT_BIAS));
        let s = (mantissa - self.like(1.0)) / (mantissa + self.like(1.0));
        s.mul_add((s * s).series(&LOG2_SERIES, 4), exponent)
    }

    /// `ln(1 + x)`, accurate near zero; minus infinity at and below -1. Keeps NaN.
    #[inline(always)]
    pub fn ln_1p(self) -> Self {
        let (zero, one) = (self.like(0.0), self.like(1.0));
        let sum = one + self;
        // The quotient undoes the rounding of the sum.
        let logarithm = sum.log2() * self.like(LN_2) * (self / (sum - one));
        sum.le(zero).select(self.like(f64::NEG_INFINITY), sum.eq(one).select(self, logarithm))
    }

    /// Saturates above the type's range, and gives zero at and below `2^floor`.
    #[inline(always)]
    pub fn exp2(self, floor: i32) -> Self {
        let floor = self.like(f64::from(floor));
        let bounded = self.min(self.like(f64::from(F::EXPONENT_BIAS - 1)));
        // Adding this rounds to an integer and leaves it in the low bits.
        let rounder = self.like((3u64 << (F::FRACTION_BITS - 1)) as f64);
        let rounded = bounded + rounder;
        let mantissa = (bounded - (rounded - rounder)).series(&EXP2_SERIES, 7);
        floor.lt(self).keep(Self(four!(i => Vector::<S, F>::from_bits(
            mantissa.0[i].to_bits() + (rounded.0[i].to_bits() << F::FRACTION_BITS)
        ))))
    }

    #[inline(always)]
    fn series(self, coefficients: &[f64], f32_terms: usize) -> Self {
        let terms = if size_of::<F>() == 4 { f32_terms } else { coefficients.len() };
        let mut sum = self.like(coefficients[terms - 1]);
        for &coefficient in coefficients[..terms - 1].iter().rev() {
            sum = sum.mul_add(self, self.like(coefficient));
        }
        sum
    }
}

/// Raises non-negative values to a fixed positive exponent.
#[derive(Clone, Copy, Debug)]
pub struct Power(pub f64);

impl Power {
    /// Flushes subnormal results, which are very slow on many CPUs, to zero.
    #[inline(always)]
    pub fn of<S: Simd, F: Real>(self, base: Lanes<S, F>) -> Lanes<S, F> {
        self.above(base, 2 - F::EXPONENT_BIAS)
    }

    /// For a term that is added to 1: also flushes results whose products would be subnormal.
    #[inline(always)]
    pub fn term_of<S: Simd, F: Real>(self, base: Lanes<S, F>) -> Lanes<S, F> {
        self.above(base, -F::EXPONENT_BIAS / 3)
    }

    #[inline(always)]
    fn above<S: Simd, F: Real>(self, base: Lanes<S, F>, floor: i32) -> Lanes<S, F> {
        if self.0 == 1.0 {
            base
        } else if self.0 == 2.0 {
            base * base
        } else {
            let power = (base.log2() * base.like(self.0.min(F::MAX))).exp2(floor);
            base.like(F::MIN_POSITIVE).le(base).keep(power)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::{Line, levels, with_simd};

    /// `Power(exponent).of(x)` and `ln_1p(x)`, on every level.
    fn evaluate<F: Real>(x: f64, exponent: f64) -> Vec<[f64; 2]> {
        let line = Line::<F>::filled(x);
        let on_level = |(_, level)| {
            with_simd!(level, simd => {
                let x = Lanes::load(simd, &line, 0);
                [Power(exponent).of(x).least(), x.ln_1p().least()]
            })
        };
        levels().into_iter().map(on_level).collect()
    }

    fn agrees_with_std<F: Real>() {
        let mut rng = fastrand::Rng::with_seed(0);
        for _ in 0..3000 {
            let x: f64 = F::of((24.0 * rng.f64() - 20.0).exp2()).into();
            let exponent: f64 = F::of(0.01 + 5.0 * rng.f64()).into();
            let tolerance = F::EPSILON * (64.0 + 2.0 * (exponent * x.log2()).abs());
            for [power, logarithm] in evaluate::<F>(x, exponent) {
                assert!((power / x.powf(exponent) - 1.0).abs() < tolerance, "{x}^{exponent}");
                assert!((logarithm / x.ln_1p() - 1.0).abs() < 16.0 * F::EPSILON, "ln_1p({x})");
            }
        }
    }

    #[test]
    fn power_and_logarithm_agree_with_std() {
        agrees_with_std::<f32>();
        agrees_with_std::<f64>();
    }

    #[test]
    fn zero_one_and_underflow_are_exact() {
        for (x, exponent, expected) in [(0.0, 0.03, 0.0), (1.0, 1e3, 1.0), (0.3, 1e3, 0.0)] {
            for [power, _] in [evaluate::<f32>(x, exponent), evaluate::<f64>(x, exponent)].concat()
            {
                assert_eq!(power, expected);
            }
        }
    }
}
