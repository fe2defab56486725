//! Four vectors that act as one number, so that formulas read as scalar code while four
//! independent chains keep the CPU's pipelines full.

use std::ops::{Add, AddAssign, BitAnd, BitOr, Div, Mul, Not, Sub};

use fearless_simd::{SimdFloatElement, prelude::*};

use super::{Line, Real};

pub type Vector<S, F> = <F as SimdFloatElement>::Native<S>;

#[derive(Clone, Copy)]
pub struct Lanes<S: Simd, F: Real>(pub(super) [Vector<S, F>; 4]);

#[derive(Clone, Copy)]
pub struct Mask<S: Simd, F: Real>([<Vector<S, F> as SimdBase<S>>::Mask; 4]);

/// `array::map` would hide the vector instructions in a closure that may not be inlined.
macro_rules! four {
    ($i:ident => $value:expr) => {
        four!($i => $value; 0 1 2 3)
    };
    ($i:ident => $value:expr; $($index:literal)*) => {
        [$({
            let $i = $index;
            $value
        }),*]
    };
}
pub(super) use four;

macro_rules! lanewise {
    ($output:ident: $($name:ident = $method:ident($($argument:ident),*)),*) => {$(
        #[inline(always)]
        pub fn $name(self, $($argument: Self),*) -> $output<S, F> {
            $output(four!(i => self.0[i].$method($($argument.0[i]),*)))
        }
    )*};
}

macro_rules! operators {
    ($type:ident: $($trait:ident $method:ident),*) => {$(
        impl<S: Simd, F: Real> $trait for $type<S, F> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(four!(i => $trait::$method(self.0[i], other.0[i])))
            }
        }
    )*};
}

operators!(Lanes: Add add, Sub sub, Mul mul, Div div);
operators!(Mask: BitAnd bitand, BitOr bitor);

impl<S: Simd, F: Real> AddAssign for Lanes<S, F> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl<S: Simd, F: Real> Lanes<S, F> {
    /// Lanes in one vector.
    pub const WIDTH: usize = <Vector<S, F> as SimdBase<S>>::LEN;
    pub const LEN: usize = 4 * Self::WIDTH;
    /// How many of these make a [`Line`]; `step` arguments count up to it.
    pub const STEPS: usize = F::ROWS / Self::LEN;

    #[inline(always)]
    pub fn splat(simd: S, value: F) -> Self {
        Self([Vector::<S, F>::splat(simd, value); 4])
    }

    #[inline(always)]
    pub fn of(simd: S, value: f64) -> Self {
        Self::splat(simd, F::of(value))
    }

    /// A constant of the same type as `self`.
    #[inline(always)]
    pub fn like(self, value: f64) -> Self {
        Self::of(self.0[0].token(), value)
    }

    #[inline(always)]
    pub fn load(simd: S, line: &Line<F>, step: usize) -> Self {
        // The remainder lets the compiler drop the bounds check.
        Self::from_slice(simd, &line[step % Self::STEPS * Self::LEN..])
    }

    /// The first [`Self::LEN`] values.
    #[inline(always)]
    pub fn from_slice(simd: S, values: &[F]) -> Self {
        let (values, width) = (&values[..Self::LEN], Self::WIDTH);
        Self(four!(i => Vector::<S, F>::from_slice(simd, &values[i * width..][..width])))
    }

    /// Overwrites the first [`Self::LEN`] values.
    #[inline(always)]
    pub fn to_slice(self, values: &mut [F]) {
        let values = &mut values[..Self::LEN];
        four!(i => self.0[i].store_slice(&mut values[i * Self::WIDTH..][..Self::WIDTH]));
    }

    #[inline(always)]
    pub fn store(self, line: &mut Line<F>, step: usize) {
        self.to_slice(&mut line[step % Self::STEPS * Self::LEN..]);
    }

    #[inline(always)]
    pub fn add_to(self, line: &mut Line<F>, step: usize) {
        (Self::load(self.0[0].token(), line, step) + self).store(line, step);
    }

    #[inline(always)]
    pub fn vectors(self) -> [Vector<S, F>; 4] {
        self.0
    }

    // `min` and `max` may return either side when one is NaN.
    lanewise!(Lanes: abs = abs(), sqrt = sqrt(), min = min(other), max = max(other));
    lanewise!(Lanes: mul_add = mul_add(factor, term));
    lanewise!(Mask: lt = simd_lt(other), le = simd_le(other), eq = simd_eq(other));
    lanewise!(Mask: is_nan = is_nan());

    #[inline(always)]
    pub fn sum(self) -> f64 {
        let [a, b, c, d] = self.0;
        ((a + b) + (c + d)).reduce_sum().into()
    }

    #[inline(always)]
    pub fn least(self) -> f64 {
        let [a, b, c, d] = self.0;
        a.min(b).min(c.min(d)).reduce_min().into()
    }

    #[inline(always)]
    pub fn greatest(self) -> f64 {
        let [a, b, c, d] = self.0;
        a.max(b).max(c.max(d)).reduce_max().into()
    }
}

impl<S: Simd, F: Real> Mask<S, F> {
    #[inline(always)]
    pub fn select(self, then: Lanes<S, F>, otherwise: Lanes<S, F>) -> Lanes<S, F> {
        Lanes(four!(i => self.0[i].select(then.0[i], otherwise.0[i])))
    }

    /// `value` where the mask is set, and zero elsewhere.
    #[inline(always)]
    pub fn keep(self, value: Lanes<S, F>) -> Lanes<S, F> {
        self.select(value, value.like(0.0))
    }

    #[inline(always)]
    pub fn any(self) -> bool {
        let [a, b, c, d] = self.0;
        ((a | b) | (c | d)).any_true()
    }

    /// Bit `i` is lane `i`.
    #[inline(always)]
    pub fn bits(self) -> u64 {
        let [a, b, c, d] = four!(i => self.0[i].to_bitmask() << (i * Lanes::<S, F>::WIDTH));
        a | b | c | d
    }
}

impl<S: Simd, F: Real> Not for Mask<S, F> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(four!(i => !self.0[i]))
    }
}
