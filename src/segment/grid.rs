//! Lays pixels out so that a vector holds one colour of a chequerboard, and its neighbours in any
//! direction are a vector too.
//!
//! A slab's rows are padded to an odd length and laid end to end. Its even cells make one *half*
//! and its odd cells the other. Neighbours within the slab then lie in the other half, at a fixed
//! offset; those in the next slab lie in the same half, which there has the other colour.

use super::image::Position;
use crate::simd::Real;

/// Pixels in a line.
pub const LANES: usize = <f32 as Real>::ROWS;

#[derive(Clone, Copy)]
pub struct Grid {
    /// Slabs, rows and columns.
    pub lengths: [usize; 3],
    /// Cells from one row to the next.
    pub pitch: usize,
    /// Lines in half a slab.
    pub lines: usize,
}

impl Grid {
    pub fn new(lengths: [usize; 3]) -> Self {
        // An empty column and row keep opposite edges from being neighbours.
        let pitch = (lengths[2] + 1) | 1;
        let rows = lengths[1] + usize::from(lengths[1] > 1);
        Self { lengths, pitch, lines: (rows * pitch).div_ceil(2 * LANES) }
    }

    pub fn slabs(&self) -> usize {
        self.lengths[0]
    }

    /// A line's number among all.
    #[inline(always)]
    pub fn line(&self, slab: usize, half: usize, line: usize) -> usize {
        (2 * slab + half) * self.lines + line
    }

    /// A pixel's line among all, and its lane.
    #[inline(always)]
    pub fn locate(&self, [slab, row, column]: Position) -> (usize, usize) {
        let cell = row * self.pitch + column;
        (self.line(slab, cell % 2, cell / 2 / LANES), cell / 2 % LANES)
    }

    /// The inverse of [`Self::locate`]. Padding lies beyond the lengths.
    pub fn position(&self, line: usize, lane: usize) -> Position {
        let (half, line) = (line / self.lines, line % self.lines);
        let cell = 2 * (line * LANES + lane) + half % 2;
        [half / 2, cell / self.pitch, cell % self.pitch]
    }

    /// From a lane of `half` to its two neighbours along `axis`, in an array of the other colour
    /// that has `slab_length` values a slab.
    pub fn offsets(&self, axis: usize, half: usize, slab_length: usize) -> [isize; 2] {
        if axis == 0 {
            return [-(slab_length as isize), slab_length as isize];
        }
        let cells = if axis == 1 { self.pitch as isize } else { 1 };
        [half as isize - (cells + 1) / 2, half as isize + (cells - 1) / 2]
    }
}
