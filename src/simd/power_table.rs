//! A fixed power of values from 0 to 1, without a logarithm or an exponential.
//!
//! With `x = 2^e c (1 + r)`, where `c` stands for the mantissa's first four bits, `x^p` is the
//! product of looked-up powers of `2^e` and `c`, and a short binomial series in `r`. That takes half
//! the operations, on a CPU that can look up sixteen `f64` values in its registers.

use fearless_simd::prelude::*;

use super::lanes::{Vector, four};
use super::{Lanes, Level, Line, Power, Real, with_simd};

const ENTRIES: usize = 16;
const MAX_TERMS: usize = 16;
/// The tables reach down to `2^-255`, whose power must be too small to matter.
const LEAST_LOG: f64 = -255.0;
const MIN_EXPONENT: f64 = 0.25;

#[derive(Clone)]
#[repr(C, align(64))]
pub struct PowerTable {
    /// `1 / c`
    reciprocals: [f64; ENTRIES],
    /// The powers of `c`, and of `2^e` by the last four bits of `e` and by the four before them.
    powers: [[f64; ENTRIES]; 3],
    /// Highest first, and how many there are.
    binomials: [f64; MAX_TERMS],
    terms: usize,
    /// Below this the power is zero, as in [`Power::term_of`].
    least: f64,
}

impl PowerTable {
    /// `None` where [`Power`] is as fast.
    pub fn new<F: Real>(Power(exponent): Power, level: Level) -> Option<Self> {
        if size_of::<F>() < 8
            || !has_lookup(level)
            || exponent < MIN_EXPONENT
            || [1.0, 2.0].contains(&exponent)
        {
            return None;
        }
        let (mut binomials, mut terms) = ([1.0; MAX_TERMS], 1);
        loop {
            let next = binomials[terms - 1] * (exponent + 1.0 - terms as f64) / terms as f64;
            if next.abs() < 8.0 * f64::EPSILON * (2.0 * ENTRIES as f64 + 1.0).powi(terms as i32) {
                break;
            }
            *binomials.get_mut(terms)? = next;
            terms += 1;
        }
        binomials[..terms].reverse();
        let center = |j: usize| 1.0 + (j as f64 + 0.5) / ENTRIES as f64;
        let mut lines = [Line::<f64>::filled(1.0); 2];
        let bases: &mut [f64] = bytemuck::cast_slice_mut(&mut lines);
        for j in 0..ENTRIES {
            let halvings = j as i32 - 15;
            [bases[j], bases[ENTRIES + j], bases[2 * ENTRIES + j]] =
                [center(j), f64::powi(2.0, halvings), f64::powi(2.0, 16 * halvings)];
        }
        with_simd!(level, simd => for line in &mut lines {
            for step in 0..super::steps(simd) {
                Power(exponent).term_of(Lanes::load(simd, line, step)).store(line, step);
            }
        });
        let powers: &[[f64; ENTRIES]] = bytemuck::cast_slice(&lines);
        Some(Self {
            reciprocals: std::array::from_fn(|j| center(j).recip()),
            powers: [powers[0], powers[1], powers[2]],
            binomials,
            terms,
            least: (f64::from(-f64::EXPONENT_BIAS / 3) / exponent).max(LEAST_LOG).exp2(),
        })
    }

    /// In the level and float type that the table was made for.
    #[inline(always)]
    pub fn of<S: Simd, F: Real>(&self, base: Lanes<S, F>) -> Lanes<S, F> {
        let (one, [of_mantissa, of_low, of_high]) = (base.like(1.0), &self.powers);
        let mantissa = Lanes(four!(i => Vector::<S, F>::from_bits(
            base.0[i].to_bits() & !base.like(f64::INFINITY).0[0].to_bits() | one.0[0].to_bits()
        )));
        let rest = mantissa.mul_add(base.look_up(&self.reciprocals, 48), one.like(-1.0));
        let mut series = one.like(self.binomials[0]);
        for &binomial in &self.binomials[1..self.terms.clamp(1, MAX_TERMS)] {
            series = series.mul_add(rest, one.like(binomial));
        }
        let scale = one.like(self.least).le(base).keep(base.look_up(of_high, 56));
        scale * base.look_up(of_low, 52) * base.look_up(of_mantissa, 48) * series
    }
}

#[cfg(target_arch = "x86_64")]
fn has_lookup(level: Level) -> bool {
    level.as_avx512().is_some()
}

#[cfg(not(target_arch = "x86_64"))]
fn has_lookup(_: Level) -> bool {
    false
}

impl<S: Simd, F: Real> Lanes<S, F> {
    /// The entries that the four bits from `first_bit` on name.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
    fn look_up(self, table: &[f64; ENTRIES], first_bit: u32) -> Self {
        let simd = self.0[0].token();
        #[cfg(target_arch = "x86_64")]
        if let (Some(avx512), 8) = (simd.level().as_avx512(), size_of::<F>()) {
            use fearless_simd::{f64x8, u64x8};
            let [low, high] =
                [&table[..8], &table[8..]].map(|half| f64x8::from_slice(avx512, half));
            return Self(four!(i => {
                let bits = u64x8::from_slice(avx512, bytemuck::cast_slice(self.0[i].as_slice()));
                let found = permute(avx512, low.into(), (bits >> first_bit).into(), high.into());
                let found: f64x8<_> = found.simd_into(avx512);
                Vector::<S, F>::from_slice(simd, bytemuck::cast_slice(found.as_slice()))
            }));
        }
        unreachable!("no table is made for this level")
    }
}

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{__m512d, __m512i, _mm512_permutex2var_pd};

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn permute(avx512: Avx512, low: __m512d, indices: __m512i, high: __m512d) -> __m512d {
        _mm512_permutex2var_pd(low, indices, high)
    }
);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::levels;

    #[test]
    fn tabled_powers_agree_with_std() {
        let mut rng = fastrand::Rng::with_seed(0);
        for (_, level) in levels().into_iter().filter(|&(_, level)| has_lookup(level)) {
            for trial in 0..3000 {
                let whole = f64::from(3 + trial % 9);
                let exponent = if trial % 4 == 0 { whole } else { (6.0 * rng.f64() - 2.0).exp2() };
                let table = PowerTable::new::<f64>(Power(exponent), level).expect("a table");
                let power =
                    |x| with_simd!(level, simd => table.of(Lanes::<_, f64>::of(simd, x)).least());
                let x = (-rng.f64().powi(4) * (340.0 / exponent).min(255.0)).exp2();
                let tolerance = f64::EPSILON * (64.0 + 2.0 * (exponent * x.log2()).abs());
                assert!((power(x) / x.powf(exponent) - 1.0).abs() < tolerance, "{x}^{exponent}");
                assert!((power(1.0) - 1.0).abs() < tolerance);
                assert_eq!([power(0.0), power(1e-80)], [0.0; 2]);
            }
        }
    }
}
