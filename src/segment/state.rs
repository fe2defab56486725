//! What the solver keeps between passes, and each pixel's cost of joining each cluster.

use ndarray::Array2;

use super::gain::{Gain, SlabGain};
use super::grid::LANES;
use super::pixels::Pixels;
use crate::data::Lines;
use crate::error::Result;
use crate::simd::{Ahead, Lanes, Line, Mask, Simd, steps};

pub type Floats<S> = Lanes<S, f32>;

#[inline(always)]
pub fn sum_of<S: Simd>(simd: S, line: &Line<f32>) -> f64 {
    let mut sum = 0.0;
    for step in 0..steps(simd) {
        sum += Floats::load(simd, line, step).sum();
    }
    sum
}

/// Asks the CPU for `lines`. Its own guesses come too late where a mask leaves gaps.
#[inline(always)]
fn prefetch(lines: &[Line<f32>]) {
    let cache_lines = size_of_val(lines) / 64;
    let mut ahead = Ahead::over(lines, cache_lines);
    (0..cache_lines).for_each(|_| ahead.tick(1));
}

pub struct State<'a> {
    pub pixels: &'a Pixels,
    pub clusters: usize,
    pub m: f64,
    /// `beta`: what it costs to differ from a neighbour along each axis.
    pub penalties: [f64; 3],
    /// Cluster by cluster.
    pub centers: Vec<f32>,
    pub gain: Option<Gain>,
    /// `u^m` for each colour: by slab, then cluster, then line; zero outside. An empty slab at each
    /// end gives the first and the last their neighbours.
    pub weights: [Lines; 2],
}

impl<'a> State<'a> {
    pub fn new(
        pixels: &'a Pixels,
        centers: &Array2<f64>,
        m: f64,
        penalties: [f64; 3],
        gain: Option<Gain>,
    ) -> Result<Self> {
        let clusters = centers.nrows();
        let lines = ((pixels.grid.slabs() + 2) * pixels.grid.lines).saturating_mul(clusters);
        let weights = [Lines::new(lines)?, Lines::new(lines)?];
        let centers = centers.iter().map(|&value| value as f32).collect();
        Ok(Self { pixels, clusters, m, penalties, centers, gain, weights })
    }

    /// Lines of one colour's weights in a slab.
    #[inline(always)]
    pub fn slab_lines(&self) -> usize {
        self.clusters * self.pixels.grid.lines
    }

    #[inline(always)]
    pub fn weights_of(&self, slab: usize, half: usize) -> &[Line<f32>] {
        &self.weights[(slab + half) % 2].get()[(slab + 1) * self.slab_lines()..]
    }

    /// Fetches a line's pixels, and the weights at its place in the slab `weights_slab`.
    #[inline(always)]
    pub fn prefetch(&self, (slab, half, line): (usize, usize, usize), weights_slab: usize) {
        let grid = &self.pixels.grid;
        if slab < grid.slabs()
            && line < grid.lines
            && let Some(panel) = self.pixels.panel(grid.line(slab, half, line))
        {
            prefetch(panel);
            let weights = &self.weights_of(weights_slab, half)[line..];
            (0..self.clusters).for_each(|i| prefetch(&weights[i * grid.lines..][..1]));
        }
    }

    /// For the pixels in one half of a slab. It reads only the other colour's weights.
    pub fn costs(&self, slab: usize, half: usize) -> Costs<'_> {
        let (grid, slab_length) = (self.pixels.grid, self.slab_lines() * LANES);
        let weights: &[f32] =
            bytemuck::cast_slice(self.weights[(slab + half + 1) % 2].get::<f32>());
        let neighbours = std::array::from_fn(|axis| {
            let from = |offset| &weights[((slab + 1) * slab_length).wrapping_add_signed(offset)..];
            let penalty = self.penalties[axis] as f32;
            (penalty > 0.0).then(|| (penalty, grid.offsets(axis, half, slab_length).map(from)))
        });
        let gain = self.gain.as_ref().map(|gain| gain.in_slab(slab));
        Costs { centers: &self.centers, lines: grid.lines, half, neighbours, gain }
    }
}

/// Along one axis: the penalty, and the weights before and after, aligned with the half's own.
type Neighbours<'a> = (f32, [&'a [f32]; 2]);

pub struct Costs<'a> {
    centers: &'a [f32],
    lines: usize,
    half: usize,
    neighbours: [Option<Neighbours<'a>>; 3],
    gain: Option<SlabGain<'a>>,
}

/// What [`Costs::write`] finds beside the costs.
pub struct Measured<S: Simd> {
    pub inside: Mask<S, f32>,
    pub gain: Floats<S>,
}

impl Costs<'_> {
    /// Writes `|x - b v_i|^2` to `distances`, and to `costs` that plus the penalty for the
    /// neighbours' weights in other clusters. Both are finite outside too.
    #[inline(always)]
    pub fn write<S: Simd>(
        &self,
        simd: S,
        panel: &[Line<f32>],
        (line, step): (usize, usize),
        distances: &mut [Line<f32>],
        costs: &mut [Line<f32>],
    ) -> Measured<S> {
        let zero = Floats::of(simd, 0.0);
        let inside = !Floats::load(simd, &panel[0], step).is_nan();
        let gain = match &self.gain {
            Some(gain) => gain.at(simd, self.half * self.lines + line, step),
            None => zero.like(1.0),
        };
        let mut total = zero;
        for (i, cost) in costs.iter_mut().enumerate() {
            let lane = (i * self.lines + line) * LANES + step * Floats::<S>::LEN;
            let mut agreement = zero;
            for (penalty, [before, after]) in self.neighbours.iter().flatten() {
                let pair = Floats::from_slice(simd, &before[lane..])
                    + Floats::from_slice(simd, &after[lane..]);
                agreement = pair.mul_add(Floats::splat(simd, *penalty), agreement);
            }
            agreement.store(cost, step);
            total += agreement;
        }
        let centers = self.centers.chunks_exact(panel.len());
        for ((center, distance), cost) in centers.zip(distances).zip(costs) {
            let mut sum = zero;
            for (values, &v) in panel.iter().zip(center) {
                let x = Floats::load(simd, values, step);
                let residual = gain.mul_add(Floats::splat(simd, -v), x);
                sum = residual.mul_add(residual, sum);
            }
            let sum = inside.select(sum, zero.like(1.0));
            sum.store(distance, step);
            (sum + (total - Floats::load(simd, cost, step))).store(cost, step);
        }
        Measured { inside, gain }
    }
}
