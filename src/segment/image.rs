//! The caller's image, cut to its mask's bounding box and turned so that its rows are long.

use std::collections::BTreeSet;
use std::ops::Range;

use fastrand::Rng;
use ndarray::{Array2, ArrayBase, ArrayView3, ArrayView4, Axis, Data, Dimension, s};

use crate::error::Result;
use crate::runtime::{Runtime, chunks};
use crate::simd::Real;

/// A pixel's slab, row and column.
pub type Position = [usize; 3];

/// Axes at least this long keep their order, in a picture and in a volume.
const LONG_AXIS: [usize; 2] = [512, 64];

/// The part of a grid that is worked on, and the order of its axes.
pub struct Window {
    bounds: [Range<usize>; 3],
    pub axes: [usize; 3],
}

impl Window {
    /// `None` if no pixel is inside.
    pub fn around(inside: ArrayView3<bool>) -> Option<Self> {
        let (mut first, mut last) = ([usize::MAX; 3], [0; 3]);
        for (z, slab) in inside.outer_iter().enumerate() {
            for (y, row) in slab.outer_iter().enumerate() {
                let Some(left) = row.iter().position(|&inside| inside) else { continue };
                let right = row.iter().rposition(|&inside| inside).unwrap_or(left);
                for (axis, (low, high)) in [(z, z), (y, y), (left, right)].into_iter().enumerate() {
                    (first[axis], last[axis]) = (first[axis].min(low), last[axis].max(high));
                }
            }
        }
        let bounds = [0, 1, 2].map(|axis| first[axis]..last[axis] + 1);
        let is_volume = bounds.iter().all(|range| range.len() > 1);
        // Short rows would be mostly padding.
        let mut axes = [0, 1, 2];
        axes.sort_by_key(|&axis| bounds[axis].len().min(LONG_AXIS[usize::from(is_volume)]));
        if !is_volume {
            // Threads share out slabs, so each row of a picture is a slab.
            axes.swap(0, 1);
        }
        (first[0] != usize::MAX).then_some(Self { bounds, axes })
    }

    /// Cuts and turns the first three axes of `array`.
    pub fn of<S: Data, D: Dimension>(&self, mut array: ArrayBase<S, D>) -> ArrayBase<S, D> {
        let mut order = array.raw_dim();
        for axis in 0..array.ndim() {
            order[axis] = self.axes.get(axis).copied().unwrap_or(axis);
        }
        for (axis, range) in self.bounds.iter().enumerate() {
            array.slice_axis_inplace(Axis(axis), range.clone().into());
        }
        array.permuted_axes(order)
    }
}

#[derive(Clone, Copy)]
pub struct Image<'a, T> {
    /// Channels come last. Values are finite wherever `inside` is set.
    pub values: ArrayView4<'a, T>,
    pub inside: ArrayView3<'a, bool>,
}

impl<T: Real> Image<'_, T> {
    pub fn lengths(&self) -> [usize; 3] {
        self.inside.dim().into()
    }

    pub fn channels(&self) -> usize {
        self.values.len_of(Axis(3))
    }

    pub fn value(&self, [z, y, x]: Position, channel: usize) -> f64 {
        self.values[[z, y, x, channel]].into()
    }

    pub fn same(&self, a: Position, b: Position) -> bool {
        (0..self.channels()).all(|channel| self.value(a, channel) == self.value(b, channel))
    }

    /// Of one channel, among some `pixels`; there must be one at least.
    pub fn quantiles<const N: usize>(
        &self,
        pixels: &[Position],
        channel: usize,
        shares: [f64; N],
    ) -> [f64; N] {
        let mut values: Vec<f64> = pixels.iter().map(|&at| self.value(at, channel)).collect();
        shares.map(|share| {
            let rank = (share * (values.len() - 1) as f64).round() as usize;
            *values.select_nth_unstable_by(rank, f64::total_cmp).1
        })
    }

    /// The pixel at `offset` from `at`, if it is inside.
    pub fn shifted(&self, at: Position, offset: [isize; 3]) -> Option<Position> {
        let to = [0, 1, 2].map(|axis| at[axis].wrapping_add_signed(offset[axis]));
        self.inside.get(to).is_some_and(|&inside| inside).then_some(to)
    }

    /// The neighbours inside that share a face with `at`, each with its axis.
    pub fn neighbours(&self, at: Position) -> impl Iterator<Item = (usize, Position)> {
        (0..6).filter_map(move |face| {
            let mut offset = [0; 3];
            offset[face / 2] = if face % 2 == 0 { -1 } else { 1 };
            Some((face / 2, self.shifted(at, offset)?))
        })
    }

    /// How many pixels are inside, and about `size` of them, spread evenly; or all, if fewer.
    pub fn sample(&self, size: usize, runtime: &Runtime) -> Result<(usize, Vec<Position>)> {
        let [slabs, rows, columns] = self.lengths();
        let count = self.inside.fold(0, |count, &inside| count + usize::from(inside));
        let gap = count.div_ceil(size);
        let parts = runtime.map(chunks(slabs * rows, 8 * columns), |lines| {
            // Gaps of random length cannot fall in step with a pattern.
            let mut rng = Rng::with_seed(lines.start as u64);
            let (mut skipped, mut drawn) = (rng.usize(..gap), Vec::new());
            for (z, y) in lines.map(|line| (line / rows, line % rows)) {
                let row = self.inside.slice(s![z, y, ..]);
                for x in (0..columns).filter(|&x| row[x]) {
                    if skipped == 0 {
                        drawn.push([z, y, x]);
                        skipped = rng.usize(1..2 * gap);
                    }
                    skipped -= 1;
                }
            }
            Ok(drawn)
        })?;
        Ok((count, parts.concat()))
    }

    /// The first `most` distinct values, a row each; or all, if there are fewer.
    pub fn distinct(&self, most: usize, runtime: &Runtime) -> Result<Array2<f64>> {
        let [slabs, rows, columns] = self.lengths();
        let (mut seen, mut key) = (BTreeSet::new(), vec![u64::MAX; self.channels()]);
        'search: for (z, y) in (0..slabs * rows).map(|line| (line / rows, line % rows)) {
            runtime.check()?;
            let inside = self.inside.slice(s![z, y, ..]);
            let values = self.values.slice(s![z, y, .., ..]);
            for x in (0..columns).filter(|&x| inside[x]) {
                let mut changed = false;
                for (channel, bits) in key.iter_mut().enumerate() {
                    // Adding zero makes one value of 0 and -0.
                    let new = (values[[x, channel]].into() + 0.0_f64).to_bits();
                    changed |= std::mem::replace(bits, new) != new;
                }
                if changed && !seen.contains(&key) && seen.insert(key.clone()) && seen.len() == most
                {
                    break 'search;
                }
            }
        }
        let shape = (seen.len(), key.len());
        let values = seen.into_iter().flatten().map(f64::from_bits).collect();
        Ok(Array2::from_shape_vec(shape, values).expect("a value for each channel"))
    }
}
