//! Working lines that a thread reuses. On a small table, allocating them afresh for every pass
//! costs more than the pass.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use crate::simd::{Line, Real};

/// A thread keeps this many buffers, of two megabytes in all.
const MOST_KEPT: usize = 8;
const MOST_KEPT_LINES: usize = 1 << 13;

thread_local!(static SPARE: RefCell<Vec<Vec<Line<f64>>>> = const { RefCell::new(Vec::new()) });

/// Lines that start out holding anything.
pub struct Scratch<F> {
    lines: Vec<Line<f64>>,
    count: usize,
    float: PhantomData<F>,
}

impl<F> Scratch<F> {
    pub fn new(count: usize) -> Self {
        let kept = SPARE.with_borrow_mut(|spare| {
            let place = spare.iter().rposition(|lines| lines.len() >= count)?;
            Some(spare.remove(place))
        });
        let lines = kept.unwrap_or_else(|| Line::zeros(count));
        Self { lines, count, float: PhantomData }
    }
}

impl<F> Drop for Scratch<F> {
    fn drop(&mut self) {
        if self.lines.len() <= MOST_KEPT_LINES {
            SPARE.with_borrow_mut(|spare| {
                // Longest first, so that the last one that is long enough wastes least.
                let place = spare.partition_point(|lines| lines.len() > self.lines.len());
                spare.insert(place, std::mem::take(&mut self.lines));
                spare.truncate(MOST_KEPT);
                while spare.iter().map(Vec::len).sum::<usize>() > MOST_KEPT_LINES {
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
        bytemuck::cast_slice(&self.lines[..self.count])
    }
}

impl<F: Real> DerefMut for Scratch<F> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Line<F>] {
        bytemuck::cast_slice_mut(&mut self.lines[..self.count])
    }
}
