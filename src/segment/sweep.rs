//! Updates the memberships of one colour of the chequerboard, and sums what the centres need.
//!
//! No two pixels of a colour are neighbours, so each update is an exact minimum of the objective,
//! in any order and on any number of threads.

use std::ops::Range;

use super::pixels::slab_ranges;
use super::state::{Floats, Measured, State, sum_of};
use crate::data::Lines;
use crate::error::Result;
use crate::fuzzy::Sharing;
use crate::runtime::Runtime;
use crate::simd::{Line, Simd, steps, with_simd};

/// `f32` sums move to `f64` after this many lines.
const LINES_PER_FLUSH: usize = 64;
const LINES_AHEAD: usize = 3;
const OBJECTIVE: usize = 0;
const GAIN: usize = 1;
const SQUARED_GAIN: usize = 2;
const CLUSTERS: usize = 3;

/// The objective, `sum b`, `sum b^2`, and for each cluster `sum u^m b^2` and each channel's
/// `sum u^m b (x - b v)`.
pub struct Sums(Vec<f64>);

impl Sums {
    fn zero(state: &State) -> Self {
        Self(vec![0.0; CLUSTERS + state.clusters * (1 + state.pixels.channels)])
    }

    pub fn objective(&self) -> f64 {
        self.0[OBJECTIVE]
    }

    pub fn gain(&self) -> f64 {
        self.0[GAIN]
    }

    /// The multiple of the gain that is nearest to 1.
    pub fn gain_scale(&self) -> f64 {
        self.0[GAIN] / self.0[SQUARED_GAIN]
    }

    /// The change of the centres that minimises the objective. An empty cluster stays put.
    pub fn center_step(&self, channels: usize) -> impl Iterator<Item = f64> {
        self.0[CLUSTERS..].chunks(1 + channels).flat_map(|sums| {
            sums[1..].iter().map(|sum| if sums[0] > 0.0 { sum / sums[0] } else { 0.0 })
        })
    }

    #[inline(always)]
    fn take<S: Simd>(&mut self, simd: S, lines: &mut [Line<f32>]) {
        for (sum, line) in self.0.iter_mut().zip(lines) {
            *sum += sum_of(simd, line);
            line.fill(0.0);
        }
    }
}

/// Updates both colours in turn.
pub fn sweep(state: &mut State, runtime: &Runtime) -> Result<Sums> {
    let mut totals = Sums::zero(state);
    for colour in 0..2 {
        let mut weights = std::mem::replace(&mut state.weights[colour], Lines::new(0)?);
        let (pixels, slab_lines) = (state.pixels, state.slab_lines());
        let mut rest = &mut weights.get_mut::<f32>()[slab_lines..];
        let tasks = slab_ranges(&pixels.grid, state.clusters * pixels.channels).map(|slabs| {
            (rest.split_off_mut(..slabs.len() * slab_lines).expect("weights for each slab"), slabs)
        });
        let lines = 3 * state.clusters + totals.0.len();
        runtime.fold(
            tasks,
            || Ok(Line::zeros(lines)),
            |scratch, (weights, slabs)| {
                with_simd!(runtime.level, simd => {
                    update(simd, state, (colour, slabs), weights, scratch, runtime)
                })
            },
            |sums| totals.0.iter_mut().zip(sums.0).for_each(|(total, sum)| *total += sum),
        )?;
        state.weights[colour] = weights;
    }
    Ok(totals)
}

#[inline(always)]
fn update<S: Simd>(
    simd: S,
    state: &State,
    (colour, slabs): (usize, Range<usize>),
    weights: &mut [Line<f32>],
    scratch: &mut [Line<f32>],
    runtime: &Runtime,
) -> Result<Sums> {
    let (grid, channels) = (state.pixels.grid, state.pixels.channels);
    let (distances, scratch) = scratch.split_at_mut(state.clusters);
    let (costs, scratch) = scratch.split_at_mut(state.clusters);
    let (shares, running) = scratch.split_at_mut(state.clusters);
    let (mut sums, mut pending) = (Sums::zero(state), 0);
    let one = Floats::of(simd, 1.0);
    let ridge = one.like(state.gain.as_ref().map_or(0.0, |gain| gain.ridge));
    for (slab, weights) in slabs.zip(weights.chunks_mut(state.slab_lines())) {
        let half = (slab + colour) % 2;
        let measure = state.costs(slab, half);
        for line in 0..grid.lines {
            state.prefetch((slab, half, line + LINES_AHEAD), slab + 1);
            let Some(panel) = state.pixels.panel(grid.line(slab, half, line)) else { continue };
            for step in 0..steps(simd) {
                let Measured { inside, gain } =
                    measure.write(simd, panel, (line, step), distances, costs);
                Sharing::new(simd, step, state.m).share(costs, Some(inside.keep(one)), shares);
                // Each pair of neighbours has one pixel of the second colour, which counts it.
                let counted = if colour == 0 { &*distances } else { &*costs };
                let mut objective = inside.keep(ridge * (gain - one) * (gain - one));
                let clusters = running[CLUSTERS..].chunks_exact_mut(1 + channels);
                for (i, (sums, center)) in
                    clusters.zip(state.centers.chunks_exact(channels)).enumerate()
                {
                    let weight = Floats::load(simd, &shares[i], step);
                    weight.store(&mut weights[i * grid.lines + line], step);
                    objective = weight.mul_add(Floats::load(simd, &counted[i], step), objective);
                    let weight = weight * gain;
                    (weight * gain).add_to(&mut sums[0], step);
                    for ((sum, values), &v) in sums[1..].iter_mut().zip(panel).zip(center) {
                        let x = Floats::load(simd, values, step);
                        let residual = gain.mul_add(Floats::splat(simd, -v), x);
                        inside.keep(weight * residual).add_to(sum, step);
                    }
                }
                objective.add_to(&mut running[OBJECTIVE], step);
                inside.keep(gain).add_to(&mut running[GAIN], step);
                inside.keep(gain * gain).add_to(&mut running[SQUARED_GAIN], step);
            }
            pending += 1;
            if pending % LINES_PER_FLUSH == 0 {
                sums.take(simd, running);
                runtime.check()?;
            }
        }
    }
    sums.take(simd, running);
    Ok(sums)
}
