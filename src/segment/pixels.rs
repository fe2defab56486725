//! The working copy of an image: scaled, in `f32`, on the chequerboard's grid.

use std::ops::Range;

use ndarray::{Array2, s};

use super::grid::{Grid, LANES};
use super::image::{Image, Position};
use super::units::Channel;
use crate::data::{Lines, filled};
use crate::error::Result;
use crate::linalg::orthonormalize;
use crate::runtime::{Runtime, chunks};
use crate::simd::sweep::{Product, sweep};
use crate::simd::{Lanes, Line, Real, Simd, steps, with_simd};

/// Lines in a task that may begin anywhere.
const BLOCK: usize = 1024;

pub struct Pixels {
    pub grid: Grid,
    pub channels: usize,
    /// For each line of the grid, a line for each channel; NaN outside.
    panels: Lines,
    /// Whether each line of the grid has a pixel inside.
    occupied: Vec<bool>,
    /// How many lone values were brought within their channel's fences.
    pub spikes: usize,
}

impl Pixels {
    pub fn new<T: Real>(image: &Image<T>, units: &[Channel], runtime: &Runtime) -> Result<Self> {
        let (grid, channels) = (Grid::new(image.lengths()), image.channels());
        let [slabs, rows, columns] = grid.lengths;
        let mut panels = Lines::new(grid.line(slabs, 0, 0) * channels)?;
        let mut occupied = filled(grid.line(slabs, 0, 0), false)?;
        let mut rest = (panels.get_mut::<f32>(), &mut occupied[..]);
        let tasks = slab_ranges(&grid, channels).map(|slabs| {
            let lines = grid.line(slabs.len(), 0, 0);
            let panels = rest.0.split_off_mut(..lines * channels).expect("a panel a line");
            (slabs, panels, rest.1.split_off_mut(..lines).expect("a flag a line"))
        });
        let spikes = runtime.map(tasks, |(slabs, panels, occupied)| {
            let mut spikes = 0;
            panels.fill(Line::filled(f64::NAN));
            for (own, z) in slabs.enumerate() {
                runtime.check()?;
                for y in 0..rows {
                    let inside = image.inside.slice(s![z, y, ..]);
                    for (k, unit) in units.iter().enumerate() {
                        let values = image.values.slice(s![z, y, .., k]);
                        for x in (0..columns).filter(|&x| inside[x]) {
                            let mut value = values[x].into();
                            if unit.fenced(value) != value && is_alone(image, [z, y, x], k, unit) {
                                value = unit.fenced(value);
                                spikes += 1;
                            }
                            let (line, lane) = grid.locate([own, y, x]);
                            panels[line * channels + k][lane] = unit.scaled(value) as f32;
                            occupied[line] = true;
                        }
                    }
                }
            }
            Ok(spikes)
        })?;
        Ok(Self { grid, channels, panels, occupied, spikes: spikes.into_iter().sum() })
    }

    /// Moves each pixel by `share` of the way to its neighbours' mean, in which a neighbour along
    /// each axis counts for its `closeness`.
    pub fn blend(&mut self, share: f64, closeness: [f64; 3], runtime: &Runtime) -> Result<()> {
        let (grid, channels) = (self.grid, self.channels);
        let (margin, lines) = (grid.line(1, 0, 0), self.occupied.len());
        let mut copy = Lines::new(lines + 2 * margin)?;
        let copy = copy.get_mut::<f32>();
        copy[..margin].fill(Line::filled(f64::NAN));
        copy[margin + lines..].fill(Line::filled(f64::NAN));
        let panels = &mut self.panels.get_mut::<f32>()[..lines * channels];
        for channel in 0..channels {
            let blocks = copy[margin..].chunks_mut(BLOCK).zip(panels.chunks(BLOCK * channels));
            runtime.map(blocks, |(copy, panels)| {
                let lines = copy.iter_mut().zip(panels.chunks(channels));
                lines.for_each(|(line, panel)| *line = panel[channel]);
                Ok(())
            })?;
            let values: &[f32] = bytemuck::cast_slice(copy);
            runtime.map(panels.chunks_mut(BLOCK * channels).enumerate(), |(block, panels)| {
                with_simd!(runtime.level, simd => {
                    for (line, panel) in (block * BLOCK..).zip(panels.chunks_mut(channels)) {
                        if self.occupied[line] {
                            let place = (&grid, margin + line);
                            blend_line(simd, values, place, closeness, share, &mut panel[channel]);
                        }
                    }
                });
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Drops what lies outside the span of `centers`. It adds the same to a pixel's every distance,
    /// and in many channels would flatten the memberships until small classes are lost.
    pub fn project(&mut self, centers: &Array2<f64>, runtime: &Runtime) -> Result<()> {
        let (mut axes, channels) = (centers.clone(), self.channels);
        orthonormalize(&mut axes);
        let axes: Vec<f32> = axes.iter().map(|&x| x as f32).collect();
        let panels = &mut self.panels.get_mut::<f32>()[..self.occupied.len() * channels];
        runtime.fold(
            panels.chunks_mut(channels),
            || Ok(Line::zeros(centers.nrows())),
            |scores, panel| {
                with_simd!(runtime.level, simd => project_panel(simd, &axes, scores, panel));
                Ok(())
            },
            drop,
        )
    }

    /// The pixels at `positions`, a row each.
    pub fn rows(&self, positions: &[Position]) -> Array2<f64> {
        let shape = (positions.len(), self.channels);
        Array2::from_shape_fn(shape, |(j, channel)| self.value(positions[j], channel))
    }

    /// A line's channels, unless it is wholly outside.
    #[inline(always)]
    pub fn panel(&self, line: usize) -> Option<&[Line<f32>]> {
        let panel = &self.panels.get()[line * self.channels..][..self.channels];
        self.occupied[line].then_some(panel)
    }

    pub fn value(&self, at: Position, channel: usize) -> f64 {
        let (line, lane) = self.grid.locate(at);
        self.panels.get::<f32>()[line * self.channels + channel][lane].into()
    }
}

/// `values` are one channel's, with an empty slab at each end; `line` counts among them.
#[inline(always)]
fn blend_line<S: Simd>(
    simd: S,
    values: &[f32],
    (grid, line): (&Grid, usize),
    closeness: [f64; 3],
    share: f64,
    out: &mut Line<f32>,
) {
    let (half, zero) = (line / grid.lines % 2, Lanes::<S, f32>::of(simd, 0.0));
    let other_half = if half == 0 { line + grid.lines } else { line - grid.lines };
    for step in 0..steps(simd) {
        let own = Lanes::load(simd, out, step);
        let (mut pull, mut total) = (zero, zero.like(1e-30));
        for axis in (0..3).filter(|&axis| closeness[axis] > 0.0) {
            let lane =
                if axis == 0 { line } else { other_half } * LANES + step * Lanes::<S, f32>::LEN;
            for offset in grid.offsets(axis, half, grid.line(1, 0, 0) * LANES) {
                let other = Lanes::from_slice(simd, &values[lane.wrapping_add_signed(offset)..]);
                let (inside, weight) = (!other.is_nan(), zero.like(closeness[axis]));
                pull += inside.keep(weight * (other - own));
                total += inside.keep(weight);
            }
        }
        (pull / total).mul_add(zero.like(share), own).store(out, step);
    }
}

#[inline(always)]
fn project_panel<S: Simd>(
    simd: S,
    axes: &[f32],
    scores: &mut [Line<f32>],
    panel: &mut [Line<f32>],
) {
    let channels = panel.len();
    for step in 0..steps(simd) {
        for (score, axis) in scores.iter_mut().zip(axes.chunks(channels)) {
            sweep::<S, f32, Product, 1>(simd, panel, step, [axis], [axis])[0].store(score, step);
        }
        for (k, line) in panel.iter_mut().enumerate() {
            let mut sum = Lanes::of(simd, 0.0);
            for (score, axis) in scores.iter().zip(axes.chunks(channels)) {
                sum = Lanes::load(simd, score, step).mul_add(Lanes::splat(simd, axis[k]), sum);
            }
            sum.store(line, step);
        }
    }
}

/// Tasks for a pass that handles `width` values a pixel.
pub fn slab_ranges(
    grid: &Grid,
    width: usize,
) -> impl ExactSizeIterator<Item = Range<usize>> + Send + use<> {
    chunks(grid.slabs(), 1024 * grid.lines * width)
}

/// Corners count as touching, so that a thin slanted line is not taken for spikes.
#[cold]
fn is_alone<T: Real>(image: &Image<T>, at: Position, channel: usize, unit: &Channel) -> bool {
    let around = (0..27).filter_map(|i| image.shifted(at, [i / 9 - 1, i / 3 % 3 - 1, i % 3 - 1]));
    !around.filter(|&other| other != at).any(|other| unit.supports(image.value(other, channel)))
}
