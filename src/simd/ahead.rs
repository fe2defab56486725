//! Fetches the next tile from memory while this one is being worked on.
//!
//! Left to itself, the CPU reads a tile in one burst and then computes with the bus idle.

/// Walks through memory that will be read soon, a little at each tick of an inner loop.
#[derive(Clone, Copy)]
pub struct Ahead {
    next: *const u8,
    step: usize,
}

impl Ahead {
    /// Does not move.
    pub const IDLE: Self = Self { next: &0, step: 0 };

    /// Covers `memory` in about `ticks` ticks.
    pub fn over<T>(memory: &[T], ticks: usize) -> Self {
        if memory.is_empty() {
            return Self::IDLE;
        }
        Self { next: memory.as_ptr().cast(), step: size_of_val(memory).div_ceil(ticks.max(1)) }
    }

    #[inline(always)]
    pub fn tick(&mut self, ticks: usize) {
        prefetch(self.next);
        if ticks > 1 {
            prefetch(self.next.wrapping_add(ticks / 2 * self.step));
        }
        self.next = self.next.wrapping_add(ticks * self.step);
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
#[allow(unsafe_code)]
fn prefetch(address: *const u8) {
    use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
    // SAFETY: every x86-64 CPU has this instruction, and it is a hint that faults at no address.
    unsafe { _mm_prefetch::<_MM_HINT_T1>(address.cast()) }
}

/// Stable Rust has the hint on x86 alone.
#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn prefetch(_: *const u8) {}
