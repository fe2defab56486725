//! The two float types that kernels run in, and their aligned storage.

use std::any::Any;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, OnceLock};

use bytemuck::{Pod, Zeroable};
use fearless_simd::SimdFloatElement;

const LINE_BYTES: usize = 256;

pub trait Real: SimdFloatElement + Pod + Into<f64> + Send + Sync {
    /// Rows in a [`Line`].
    const ROWS: usize = LINE_BYTES / size_of::<Self>();
    const EPSILON: f64;
    const MIN_POSITIVE: f64;
    const MAX: f64;
    const FRACTION_BITS: u32;
    const EXPONENT_BIAS: i32;

    /// The nearest value of this type.
    fn of(value: f64) -> Self;
}

macro_rules! impl_real {
    ($float:ty) => {
        impl Real for $float {
            const EPSILON: f64 = <$float>::EPSILON as f64;
            const MIN_POSITIVE: f64 = <$float>::MIN_POSITIVE as f64;
            const MAX: f64 = <$float>::MAX as f64;
            const FRACTION_BITS: u32 = <$float>::MANTISSA_DIGITS - 1;
            const EXPONENT_BIAS: i32 = <$float>::MAX_EXP - 1;

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as $float
            }
        }
    };
}
impl_real!(f32);
impl_real!(f64);

/// The largest power of two not above `magnitude`, kept where `F` can hold it and its reciprocal.
/// Dividing by it brings values near 1 without rounding them.
#[inline]
pub fn power_of_two_below<F: Real>(magnitude: f64) -> f64 {
    let bounded = magnitude.clamp(F::MIN_POSITIVE, 1.0 / F::MIN_POSITIVE);
    f64::from_bits(bounded.to_bits() & f64::INFINITY.to_bits())
}

/// A value for each float type, made on first use.
#[derive(Clone, Debug, Default)]
pub struct PerFloat([OnceLock<Arc<dyn Any + Send + Sync>>; 2]);

impl PerFloat {
    pub fn get<F: Real, T: Any + Send + Sync>(&self, make: impl FnOnce() -> T) -> &T {
        let value = self.0[size_of::<F>() / 8].get_or_init(|| Arc::new(make()));
        value.downcast_ref().expect("one type for each float type")
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Aligned([u8; LINE_BYTES]);

/// One quantity for [`Real::ROWS`] rows: four of the widest vectors.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Line<F>(Aligned, PhantomData<F>);

impl<F: Real> Line<F> {
    #[inline(always)]
    pub fn filled(value: f64) -> Self {
        let mut line = Self::zeroed();
        line.fill(F::of(value));
        line
    }

    pub fn zeros(count: usize) -> Vec<Self> {
        bytemuck::zeroed_vec(count)
    }
}

impl<F: Real> Deref for Line<F> {
    type Target = [F];

    #[inline(always)]
    fn deref(&self) -> &[F] {
        bytemuck::cast_slice(std::slice::from_ref(&self.0))
    }
}

impl<F: Real> DerefMut for Line<F> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [F] {
        bytemuck::cast_slice_mut(std::slice::from_mut(&mut self.0))
    }
}
