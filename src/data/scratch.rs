//! Working lines that a thread reuses. On a small table, allocating them afresh for every pass
//! costs more than the pass.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::Lines;
use crate::error::Result;
use crate::simd::{Line, Real};

/// A thread keeps this many buffers, of two megabytes in all.
const MAX_KEPT: usize = 8;
const MAX_KEPT_LINES: usize = 1 << 13;

thread_local!(static SPARE: RefCell<Vec<Lines>> = const { RefCell::new(Vec::new()) });

/// Lines that start out holding anything.
pub struct Scratch<F> {
    lines: Lines,
    count: usize,
    float: PhantomData<F>,
}

impl<F> Scratch<F> {
    pub fn new(count: usize) -> Result<Self> {
        if count == 0 {
            return Ok(Self { lines: Lines::Heap(Vec::new()), count, float: PhantomData });
        }
        let kept = SPARE.with_borrow_mut(|spare| {
            let index = spare.iter().rposition(|lines| lines.count() >= count)?;
            Some(spare.remove(index))
        });
        let lines = kept.map_or_else(|| Lines::new(count), Ok)?;
        Ok(Self { lines, count, float: PhantomData })
    }
}

impl<F: Real> Scratch<F> {
    pub fn zeros(count: usize) -> Result<Self> {
        let mut scratch = Self::new(count)?;
        scratch.fill(Line::filled(0.0));
        Ok(scratch)
    }
}

impl<F> Drop for Scratch<F> {
    fn drop(&mut self) {
        if (1..MAX_KEPT_LINES).contains(&self.lines.count()) {
            SPARE.with_borrow_mut(|spare| {
                // Longest first, so that the last one that is long enough wastes least.
                let index = spare.partition_point(|lines| lines.count() > self.lines.count());
                spare.insert(index, std::mem::replace(&mut self.lines, Lines::Heap(Vec::new())));
                spare.truncate(MAX_KEPT);
                while spare.iter().map(Lines::count).sum::<usize>() > MAX_KEPT_LINES {
                    spare.remove(0);
                }
            });
        }
    }
}

impl<F: Real> Deref for Scratch<F> {
    type Target = [Line<F>];

    #[inline(always)]
    fn deref(&self) -> &[Line<F>] {
        &self.lines.get()[..self.count]
    }
}

impl<F: Real> DerefMut for Scratch<F> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Line<F>] {
        &mut self.lines.get_mut()[..self.count]
    }
}
