//! Working lines that a thread reuses. On a small table, allocating them afresh for every pass
//! costs more than the pass.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use crate::simd::{Line, Real};

/// A thread keeps at most a megabyte.
const MOST_KEPT: usize = 8;
const LONGEST_KEPT: usize = 512;

thread_local!(static SPARE: RefCell<Vec<Vec<Line<f64>>>> = const { RefCell::new(Vec::new()) });

/// Lines that start out holding anything.
pub struct Scratch<F> {
    lines: Vec<Line<f64>>,
    count: usize,
    float: PhantomData<F>,
}

impl<F> Scratch<F> {
    pub fn new(count: usize) -> Self {
        let mut lines = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
        if lines.len() < count {
            lines = Line::zeros(count);
        }
        Self { lines, count, float: PhantomData }
    }
}

impl<F> Drop for Scratch<F> {
    fn drop(&mut self) {
        SPARE.with_borrow_mut(|spare| {
            if spare.len() < MOST_KEPT && self.lines.len() <= LONGEST_KEPT {
                spare.push(std::mem::take(&mut self.lines));
            }
        });
    }
}

impl<F: Real> Deref for Scratch<F> {
    type Target = [Line<F>];

    #[inline(always)]
    fn deref(&self) -> &[Line<F>] {
        bytemuck::cast_slice(&self.lines[..self.count])
    }
}

impl<F: Real> DerefMut for Scratch<F> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Line<F>] {
        bytemuck::cast_slice_mut(&mut self.lines[..self.count])
    }
}
