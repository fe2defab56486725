//! The moment stage: sums a tile's rows by their moment weights, as a GEMM across lanes.

use std::ops::Range;

use fearless_simd::prelude::*;
use ndarray::Array2;

use super::Moments;
use super::assignment::MomentWeights;
use super::distances::Distances;
use crate::data::Tile;
use crate::simd::sweep::group_size;
use crate::simd::{
    Ahead, Lanes, Level, Line, Real, Vector, has_many_registers, steps, sum_each, with_simd,
};

/// Features summed at once.
const FEATURES: usize = 4;
/// A patch of sums. Its values and weights stay in cache however many there are of either.
const PATCH_FEATURES: usize = 128;
const PATCH_CLUSTERS: usize = 12;

#[inline(always)]
fn has_many_registers_for<S: Simd>(_: S) -> bool {
    has_many_registers::<S>()
}

/// What is summed for a value `x`.
trait Summand {
    fn of<S: Simd, F: Real>(x: Vector<S, F>) -> Vector<S, F>;
}

macro_rules! summand {
    ($name:ident: |$x:ident| $body:expr) => {
        struct $name;

        impl Summand for $name {
            #[inline(always)]
            fn of<S: Simd, F: Real>($x: Vector<S, F>) -> Vector<S, F> {
                $body
            }
        }
    };
}

macro_rules! constant {
    ($like:ident, $value:expr) => {
        Vector::<S, F>::splat($like.token(), F::of($value))
    };
}

summand!(Value: |x| x);
summand!(Square: |x| x * x);
summand!(Seen: |x| x.is_nan().select(constant!(x, 0.0), constant!(x, 1.0)));
summand!(SeenValue: |x| x.is_nan().select(constant!(x, 0.0), x));
summand!(SeenSquare: |x| x.is_nan().select(constant!(x, 0.0), x * x));

/// The rows of a tile, with one set of moment weights and the features that it applies to.
pub(super) struct Weighed<'a, F> {
    pub tile: &'a Tile<'a, F>,
    pub weights: &'a [Line<F>],
    pub per_panel: usize,
    /// Where the set begins among a panel's moment weights.
    pub first_line: usize,
    pub features: Range<usize>,
}

impl<F: Real> MomentWeights<F> {
    /// `sets` gives the features of each set of memberships. The first `tilted` features get no
    /// `S2`, as they have their products.
    pub fn accumulate(
        &self,
        level: Level,
        (tile, has_missing): (&Tile<F>, bool),
        (sets, tilted): (&[Range<usize>], usize),
        moments: &mut Moments,
    ) {
        for (set, features) in sets.iter().cloned().enumerate() {
            let (first_line, per_panel) = (set * moments.first.nrows(), self.per_panel);
            let mut rows = Weighed { tile, weights: &self.lines, per_panel, first_line, features };
            match moments.observed.as_mut().filter(|_| has_missing) {
                None => rows.add::<Value>(level, &mut moments.first),
                Some(observed) => {
                    rows.add::<Seen>(level, observed);
                    rows.add::<SeenValue>(level, &mut moments.first);
                }
            }
            rows.features.start += tilted;
            match &mut moments.second {
                Some(second) if has_missing => rows.add::<SeenSquare>(level, second),
                Some(second) => rows.add::<Square>(level, second),
                None => {}
            }
        }
    }

    /// Adds to [`Moments::mass`] and [`Moments::cost`], and for a tile without missing values, to
    /// [`Moments::observed`].
    pub fn tally(
        &self,
        level: Level,
        panels: usize,
        distances: &Distances<F>,
        moments: &mut Moments,
    ) {
        let masses = moments.mass.as_slice_mut().expect("contiguous");
        let costs = moments.cost.as_slice_mut().expect("contiguous");
        with_simd!(level, simd => {
            // Views that share their memberships go round the same weights.
            let lines = (0..self.per_panel).cycle();
            for ((index, total), line) in costs.iter_mut().enumerate().zip(lines) {
                let (mut mass, mut cost) = (Lanes::of(simd, 0.0), Lanes::of(simd, 0.0));
                for panel in 0..panels {
                    for step in 0..steps(simd) {
                        let p = Lanes::load(simd, &self.lines[panel * self.per_panel + line], step);
                        let mut distance = Lanes::load(simd, &distances.panel(panel)[index], step);
                        if let Some(missing) = distances.missing(panel) {
                            distance = distance * Lanes::load(simd, missing.coverage, step);
                        }
                        (mass, cost) = (mass + p, p.mul_add(distance, cost));
                    }
                }
                *total += cost.sum();
                if let Some(total) = masses.get_mut(index) {
                    *total += mass.sum();
                    if let Some(observed) = moments.observed.as_mut()
                        && !distances.has_missing
                    {
                        let mass = mass.sum();
                        observed.row_mut(index).mapv_inplace(|count| count + mass);
                    }
                }
            }
        });
    }
}

impl<F: Real> Weighed<'_, F> {
    fn add<T: Summand>(&self, level: Level, sums: &mut Array2<f64>) {
        let clusters = sums.nrows();
        let sums = sums.as_slice_mut().expect("contiguous");
        with_simd!(level, simd => for start in self.features.clone().step_by(PATCH_FEATURES) {
            let features = start..self.features.end.min(start + PATCH_FEATURES);
            for first in (0..clusters).step_by(PATCH_CLUSTERS) {
                let clusters = first..clusters.min(first + PATCH_CLUSTERS);
                self.add_patch::<_, T>(simd, clusters, features.clone(), sums);
            }
        });
    }

    /// With a line of weights for each feature, adds to at least the lower triangle of `sums`.
    pub fn add_triangle(&self, level: Level, sums: &mut [f64]) {
        let size = self.features.end;
        with_simd!(level, simd => {
            let step = if has_many_registers_for(simd) { 4 } else { 3 };
            // The odd rows come first, where they are short.
            for end in ((size - 1) % step + 1..=size).step_by(step) {
                self.add_patch::<_, Value>(simd, end.saturating_sub(step)..end, 0..end, sums);
            }
        });
    }

    #[inline(always)]
    fn add_patch<S: Simd, T: Summand>(
        &self,
        simd: S,
        clusters: Range<usize>,
        features: Range<usize>,
        sums: &mut [f64],
    ) {
        let mut ahead = self.tile.ahead.get();
        let most = if has_many_registers::<S>() { 4 } else { 3 };
        for k in features.step_by(FEATURES) {
            let mut i = clusters.start;
            while i < clusters.end {
                let (count, ahead) = (group_size(clusters.end - i, most), &mut ahead);
                match count {
                    1 => self.add_block::<S, T, 1, FEATURES>(simd, i, k, ahead, sums),
                    2 => self.add_block::<S, T, 2, { 2 * FEATURES }>(simd, i, k, ahead, sums),
                    4 if most > 3 => {
                        self.add_block::<S, T, 4, { 4 * FEATURES }>(simd, i, k, ahead, sums)
                    }
                    _ => self.add_block::<S, T, 3, { 4 * FEATURES }>(simd, i, k, ahead, sums),
                }
                i += count;
            }
        }
        self.tile.ahead.set(ahead);
    }

    /// Adds the sums of `C` clusters from `i` and the features from `k` on, with room for `N`.
    #[inline(always)]
    fn add_block<S: Simd, T: Summand, const C: usize, const N: usize>(
        &self,
        simd: S,
        i: usize,
        k: usize,
        ahead: &mut Ahead,
        sums: &mut [f64],
    ) {
        let lanes = Lanes::<S, F>::WIDTH;
        // A short last block repeats its last feature and drops the extra sums.
        let features = FEATURES.min(self.features.end - k);
        let mut running = [Vector::<S, F>::splat(simd, F::of(0.0)); N];
        // Unrolled, this loop would load more vectors at once than there are registers.
        let vectors = std::hint::black_box(F::ROWS / lanes).max(1);
        let columns: [usize; FEATURES] = std::array::from_fn(|f| k + f.min(features - 1));
        let (first, panels) = (self.first_line + i, self.tile.lines.chunks_exact(self.tile.stride));
        for (x, p) in panels.zip(self.weights.chunks_exact(self.per_panel)) {
            let x: [&Line<F>; FEATURES] = std::array::from_fn(|f| &x[columns[f]]);
            let p = &p[first..][..C];
            for row in (0..vectors).map(|vector| vector * lanes % F::ROWS) {
                ahead.tick(C);
                for f in 0..FEATURES {
                    let x = T::of::<S, F>(Vector::<S, F>::from_slice(simd, &x[f][row..][..lanes]));
                    for c in 0..C {
                        let p = Vector::<S, F>::from_slice(simd, &p[c][row..][..lanes]);
                        running[c * FEATURES + f] = p.mul_add(x, running[c * FEATURES + f]);
                    }
                }
            }
        }
        let block = sum_each::<S, F, N>(running);
        for (c, block) in block.as_chunks::<FEATURES>().0.iter().take(C).enumerate() {
            let sums = &mut sums[(i + c) * self.tile.width + k..];
            if features == FEATURES {
                sums[..FEATURES].iter_mut().zip(block).for_each(|(sum, &part)| *sum += part.into());
            } else {
                sums[..features].iter_mut().zip(block).for_each(|(sum, &part)| *sum += part.into());
            }
        }
    }
}
