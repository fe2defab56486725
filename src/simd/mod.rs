//! Vector arithmetic, written once and compiled for each instruction set.
//!
//! Lanes run across rows. A [`Line`] holds one quantity for a few dozen rows; a *panel* is one line
//! a feature; [`Lanes`] is the part of a line that sits in registers. Code that is generic over
//! [`Simd`] must be `#[inline(always)]` all the way up to [`with_simd!`] or [`Simd::vectorize`],
//! closures included, or it is compiled without the instruction set and runs many times slower.

mod ahead;
pub mod cells;
mod lanes;
mod power;
mod power_table;
mod real;
pub mod sweep;
mod transpose;

pub use ahead::Ahead;
pub use fearless_simd::{Level, Simd};
pub use lanes::{Lanes, Mask, Vector};
pub use power::Power;
pub use power_table::PowerTable;
pub use real::{Line, PerFloat, Real, power_of_two_below};
pub use transpose::{panel_to_rows, rows_to_panel, sum_each};

/// Evaluates `$body` with `$simd` bound to the token for `$level`.
macro_rules! with_simd {
    ($level:expr, $simd:ident => $body:expr) => {{
        // SSE4.2 adds nothing that these kernels use, so it gets no copy of them.
        #[cfg(target_arch = "x86_64")]
        let result = {
            use $crate::simd::{Level, Simd};
            match $level {
                Level::Avx512($simd) => $simd.vectorize(
                    #[inline(always)]
                    || $body,
                ),
                Level::Avx2($simd) => $simd.vectorize(
                    #[inline(always)]
                    || $body,
                ),
                level => {
                    let $simd = level.as_sse2().expect("x86-64 has SSE2");
                    $simd.vectorize(
                        #[inline(always)]
                        || $body,
                    )
                }
            }
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = fearless_simd::dispatch!($level, $simd => $body);
        result
    }};
}
pub(crate) use with_simd;

/// The instruction sets that this CPU can run, by name, fastest first.
pub fn levels() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let levels = [
        best.as_avx512().map(|simd| ("avx512", simd.level())),
        best.as_avx2().map(|simd| ("avx2", simd.level())),
        best.as_sse2().map(|simd| ("baseline", simd.level())),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let levels = [Some((if cfg!(target_arch = "aarch64") { "neon" } else { "baseline" }, best))];
    levels.into_iter().flatten().collect()
}

/// Whether there are 32 vector registers, enough for sixteen running sums, rather than 16.
#[inline(always)]
pub const fn has_many_registers<S: Simd>() -> bool {
    cfg!(target_arch = "aarch64") || size_of::<S::f64s>() >= 64
}

/// How many [`Lanes`] make a [`Line`], in either float type.
#[inline(always)]
pub const fn steps<S: Simd>(_: S) -> usize {
    Lanes::<S, f64>::STEPS
}

/// The indices of the set bits, as of [`Mask::bits`].
#[inline(always)]
pub fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        index
    })
}
