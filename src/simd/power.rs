//! Vector `log2`, `exp2` and `pow`, from bit casts and polynomials.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

use fearless_simd::prelude::*;

use super::lanes::{Vector, four};
use super::{Lanes, Real};

// Chebyshev fits, with as few terms as each type's precision needs.
/// `log2((1 + s) / (1 - s)) / s` in powers of `s^2`, for `|s| <= 3 - sqrt(8)`.
const LOG2_F64: [f64; 7] = [
    2.885390081777927,
    0.9617966939243345,
    0.5770780172463286,
    0.4121984020482752,
    0.32061638813224547,
    0.2614442493522915,
    0.2429160853987535,
];
const LOG2_F32: [f64; 3] = [2.8853904219618327, 0.9615889466940781, 0.5957596069003719];
/// `2^f` in powers of `f`, for `|f| <= 1/2`.
#[allow(clippy::approx_constant)]
const EXP2_F64: [f64; 11] = [
    1.0,
    0.6931471805599462,
    0.24022650695910075,
    0.05550410866465167,
    0.009618129107618665,
    0.0013333558200794592,
    0.00015403530424776529,
    1.5252672924850737e-05,
    1.3215451633221434e-06,
    1.0205905413765595e-07,
    7.070977866508138e-09,
];
#[allow(clippy::approx_constant)]
const EXP2_F32: [f64; 6] = [
    1.0,
    0.6931471805599453,
    0.2402234903802036,
    0.05550381013796457,
    0.009666368515385448,
    0.0013381302537320797,
];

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
        s.mul_add((s * s).polynomial(&LOG2_F32, &LOG2_F64), exponent)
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

    /// Keeps NaN.
    #[inline(always)]
    pub fn asinh(self) -> Self {
        let (one, size) = (self.like(1.0), self.abs().min(self.like(F::MAX / 4.0)));
        // Beyond this the quotient is 1, and the square could overflow.
        let bounded = size.min(self.like(1e17));
        let quotient = bounded / (one + bounded.mul_add(bounded, one).sqrt());
        let value = size.mul_add(quotient, size).ln_1p();
        self.is_nan().select(self, self.lt(self.like(0.0)).select(self.like(0.0) - value, value))
    }

    /// For exponents below the type's greatest. Gives zero at and below `2^floor`.
    #[inline(always)]
    pub fn exp2(self, floor: i32) -> Self {
        let floor = self.like(f64::from(floor));
        // Adding this rounds to an integer and leaves it in the low bits.
        let rounder = self.like((3u64 << (F::FRACTION_BITS - 1)) as f64);
        let rounded = self + rounder;
        let mantissa = (self - (rounded - rounder)).polynomial(&EXP2_F32, &EXP2_F64);
        floor.lt(self).keep(Self(four!(i => Vector::<S, F>::from_bits(
            mantissa.0[i].to_bits() + (rounded.0[i].to_bits() << F::FRACTION_BITS)
        ))))
    }

    #[inline(always)]
    fn polynomial(self, for_f32: &[f64], for_f64: &[f64]) -> Self {
        let coefficients = if size_of::<F>() == 4 { for_f32 } else { for_f64 };
        let terms = coefficients.len();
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
            let exponent = base.log2() * base.like(self.0.min(F::MAX));
            let power = exponent.min(base.like(f64::from(F::EXPONENT_BIAS - 1))).exp2(floor);
            base.like(F::MIN_POSITIVE).le(base).keep(power)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::{Line, levels, with_simd};

    /// `Power(exponent).of(x)`, `ln_1p(x)` and `asinh(-x)`, on every level.
    fn evaluate<F: Real>(x: f64, exponent: f64) -> Vec<[f64; 3]> {
        let line = Line::<F>::filled(x);
        let on_level = |(_, level)| {
            with_simd!(level, simd => {
                let x = Lanes::load(simd, &line, 0);
                let asinh = (x.like(0.0) - x).asinh();
                [Power(exponent).of(x).least(), x.ln_1p().least(), asinh.least()]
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
            for [power, logarithm, asinh] in evaluate::<F>(x, exponent) {
                assert!((power / x.powf(exponent) - 1.0).abs() < tolerance, "{x}^{exponent}");
                assert!((logarithm / x.ln_1p() - 1.0).abs() < 16.0 * F::EPSILON, "ln_1p({x})");
                assert!((asinh / x.asinh() + 1.0).abs() < 16.0 * F::EPSILON, "asinh({x})");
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
            for [power, ..] in [evaluate::<f32>(x, exponent), evaluate::<f64>(x, exponent)].concat()
            {
                assert_eq!(power, expected);
            }
        }
    }
}
