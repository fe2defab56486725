//! Writes each pixel's label, memberships and gain, back on the caller's grid.

use ndarray::{ArrayView3, ArrayViewMut3, ArrayViewMut4, Axis, azip, s};

use super::grid::LANES;
use super::image::Window;
use super::pixels::slab_ranges;
use super::state::{Floats, State};
use crate::error::Result;
use crate::fuzzy::Sharing;
use crate::runtime::Runtime;
use crate::simd::{Line, Simd, ones, steps, with_simd};

/// The reported gain stays above this, so that an image can be divided by it.
const MIN_GAIN: f64 = 0.05;

/// Only the pixels inside are written.
pub struct Outputs<'a> {
    pub labels: ArrayViewMut3<'a, i32>,
    pub memberships: ArrayViewMut4<'a, f32>,
    /// With it, a gain is fitted.
    pub gain: Option<ArrayViewMut3<'a, f32>>,
}

/// How the solver's clusters and gain are shown.
pub struct Presentation<'a> {
    /// Each cluster's number.
    pub numbers: &'a [usize],
    pub mean_gain: f64,
}

impl Outputs<'_> {
    pub(super) fn within(self, window: &Window) -> Self {
        let (labels, memberships) = (window.of(self.labels), window.of(self.memberships));
        Self { labels, memberships, gain: self.gain.map(|gain| window.of(gain)) }
    }

    pub(super) fn reborrow(&mut self) -> Outputs<'_> {
        let (labels, memberships) = (self.labels.view_mut(), self.memberships.view_mut());
        Outputs { labels, memberships, gain: self.gain.as_mut().map(|gain| gain.view_mut()) }
    }

    /// Gives the cluster `number` all pixels that are `inside` but not in the `foreground`.
    pub(super) fn write_background(
        mut self,
        inside: ArrayView3<bool>,
        foreground: ArrayView3<bool>,
        number: usize,
        runtime: &Runtime,
    ) -> Result<()> {
        let mut shares = self.memberships.index_axis_mut(Axis(3), number);
        let slabs = self.labels.outer_iter_mut().zip(shares.outer_iter_mut()).enumerate();
        let written = runtime.map(slabs, |(z, (labels, shares))| {
            let (inside, foreground) =
                (inside.slice(s![z, .., ..]), foreground.slice(s![z, .., ..]));
            azip!((label in labels, share in shares, &inside in inside, &kept in foreground) {
                if inside && !kept {
                    (*label, *share) = (number as i32, 1.0);
                }
            });
            Ok(())
        });
        written.map(drop)
    }

    fn split_at(self, slab: usize) -> (Self, Self) {
        let labels = self.labels.split_at(Axis(0), slab);
        let memberships = self.memberships.split_at(Axis(0), slab);
        let gain = self.gain.map(|gain| gain.split_at(Axis(0), slab)).unzip();
        (
            Self { labels: labels.0, memberships: memberships.0, gain: gain.0 },
            Self { labels: labels.1, memberships: memberships.1, gain: gain.1 },
        )
    }

    pub(super) fn write(
        self,
        state: &State,
        shown: &Presentation,
        runtime: &Runtime,
    ) -> Result<()> {
        let mut rest = Some(self);
        let tasks = slab_ranges(&state.pixels.grid, state.clusters).map(|slabs| {
            let (own, later) = rest.take().expect("put back below").split_at(slabs.len());
            rest = Some(later);
            (slabs, own)
        });
        runtime.fold(
            tasks,
            || Ok(Line::zeros(3 * state.clusters + 2)),
            |scratch, (slabs, mut outputs)| {
                slabs.enumerate().try_for_each(|slab| {
                    with_simd!(runtime.level, simd => {
                        outputs.write_slab(simd, (state, shown), slab, scratch, runtime)
                    })
                })
            },
            drop,
        )
    }

    /// `own` is the slab's number in these outputs.
    #[inline(always)]
    fn write_slab<S: Simd>(
        &mut self,
        simd: S,
        (state, shown): (&State, &Presentation),
        (own, slab): (usize, usize),
        scratch: &mut [Line<f32>],
        runtime: &Runtime,
    ) -> Result<()> {
        let grid = state.pixels.grid;
        let (distances, scratch) = scratch.split_at_mut(state.clusters);
        let (costs, scratch) = scratch.split_at_mut(state.clusters);
        let (shares, [nearest, gains]) = scratch.split_last_chunk_mut().expect("two more lines");
        let mut labels = self.labels.slice_mut(s![own, .., ..]);
        let mut memberships = self.memberships.slice_mut(s![own, .., .., ..]);
        let mut field = self.gain.as_mut().map(|gain| gain.slice_mut(s![own, .., ..]));
        let halves = [state.costs(slab, 0), state.costs(slab, 1)];
        for (line, half) in (0..2 * grid.lines).map(|both| (both / 2, both % 2)) {
            if line % LANES == LANES - 1 {
                runtime.check()?;
            }
            let Some(panel) = state.pixels.panel(grid.line(slab, half, line)) else { continue };
            let mut inside = 0;
            for step in 0..steps(simd) {
                let measured = halves[half].write(simd, panel, (line, step), distances, costs);
                let sharing = Sharing::new(simd, step, state.m);
                sharing.share(costs, None, shares);
                sharing.least(costs, 1.0).1.store(nearest, step);
                let gain = measured.gain * Floats::of(simd, shown.mean_gain.recip());
                gain.max(gain.like(MIN_GAIN)).store(gains, step);
                inside |= measured.inside.bits() << (step * Floats::<S>::LEN);
            }
            let ([_, mut y, mut x], mut last) = (grid.position(grid.line(0, half, line), 0), 0);
            for lane in ones(inside) {
                (x, last) = (x + 2 * (lane - last), lane);
                while x >= grid.pitch {
                    (y, x) = (y + 1, x - grid.pitch);
                }
                labels[[y, x]] = shown.numbers[nearest[lane] as usize] as i32;
                for (share, &number) in shares.iter().zip(shown.numbers) {
                    memberships[[y, x, number]] = share[lane];
                }
                if let Some(field) = &mut field {
                    field[[y, x]] = gains[lane];
                }
            }
        }
        Ok(())
    }
}
