//! The bias field: a cubic polynomial that multiplies every centre, and its least-squares step.

use std::ops::Range;

use ndarray::{Array1, Array2};

use super::grid::Grid;
use super::image::Position;
use super::pixels::Pixels;
use super::state::{Floats, State, sum_of};
use crate::data::Lines;
use crate::error::Result;
use crate::linalg::whitener;
use crate::runtime::{Runtime, even_ranges};
use crate::simd::{Line, Simd, steps, with_simd};

const DEGREE: usize = 3;
/// Powers of one coordinate in the field, and in the product of two fields.
const POWERS: usize = DEGREE + 1;
const PRODUCT_POWERS: usize = 2 * DEGREE + 1;
/// As a share of the pixels' mean square.
const RIDGE: f64 = 0.02;
/// A task sums this many lines of each half slab, over at most this many slabs.
const TASK_LINES: usize = 8;
const TASK_SLABS: usize = 256;
/// Shortens the step along fields that the pixels hardly tell apart, where the sums are mostly
/// rounding. A shorter step still lowers the objective.
const DAMPING: f64 = 1e-5;

/// Sums by the powers of the slab's, row's and column's coordinate.
type Moments = [[[f64; PRODUCT_POWERS]; PRODUCT_POWERS]; PRODUCT_POWERS];

pub struct Gain {
    grid: Grid,
    /// For each line of a slab, its rows' and its columns' coordinates.
    coordinates: Lines,
    /// Of the [`terms`], for the field less 1.
    pub coefficients: Array1<f64>,
    /// The objective gains this times `(b - 1)^2` for each pixel. That fixes the field's scale, and
    /// holds it near 1 where the image is too dark to show it.
    pub ridge: f64,
}

/// The field within one slab.
pub struct SlabGain<'a> {
    coordinates: &'a [Line<f32>],
    /// By the powers of the row's and the column's coordinate.
    coefficients: [[f32; POWERS]; POWERS],
}

/// The powers of the three coordinates in each term.
fn terms() -> impl Iterator<Item = [usize; 3]> {
    let cube = (0..POWERS.pow(3)).map(|i| [i / POWERS / POWERS, i / POWERS % POWERS, i % POWERS]);
    cube.filter(|powers| powers.iter().sum::<usize>() <= DEGREE)
}

/// From -1 to 1 along an axis.
fn coordinate(index: usize, length: usize) -> f64 {
    (2 * index.min(length - 1) + 1) as f64 / length as f64 - 1.0
}

impl SlabGain<'_> {
    /// At one step of a line, which counts from the start of the slab.
    #[inline(always)]
    pub fn at<S: Simd>(&self, simd: S, line: usize, step: usize) -> Floats<S> {
        let y = Floats::load(simd, &self.coordinates[2 * line], step);
        let x = Floats::load(simd, &self.coordinates[2 * line + 1], step);
        let mut field = Floats::splat(simd, self.coefficients[DEGREE][0]);
        for a in (0..DEGREE).rev() {
            let mut factor = Floats::splat(simd, self.coefficients[a][DEGREE - a]);
            for b in (0..DEGREE - a).rev() {
                factor = factor.mul_add(x, Floats::splat(simd, self.coefficients[a][b]));
            }
            field = field.mul_add(y, factor);
        }
        field + field.like(1.0)
    }
}

impl Gain {
    /// A field of ones.
    pub fn new(pixels: &Pixels, sample: &[Position]) -> Result<Self> {
        let grid = pixels.grid;
        let ridge = RIDGE * pixels.rows(sample).pow2().sum() / sample.len() as f64;
        let mut coordinates = Lines::new(4 * grid.lines)?;
        let pairs = coordinates.get_mut::<f32>().chunks_mut(2).take(2 * grid.lines);
        for (line, pair) in pairs.enumerate() {
            for (values, axis) in pair.iter_mut().zip([1, 2]) {
                for (lane, value) in values.iter_mut().enumerate() {
                    *value = coordinate(grid.position(line, lane)[axis], grid.lengths[axis]) as f32;
                }
            }
        }
        Ok(Self { grid, coordinates, coefficients: Array1::zeros(terms().count()), ridge })
    }

    pub fn multiply(&mut self, factor: f64) {
        self.coefficients *= factor;
        self.coefficients[0] += factor - 1.0;
    }

    pub fn in_slab(&self, slab: usize) -> SlabGain<'_> {
        let (z, mut sums) = (coordinate(slab, self.grid.slabs()), [[0.0; POWERS]; POWERS]);
        let powers: [f64; POWERS] = std::array::from_fn(|p| z.powi(p as i32));
        for ([p, a, b], coefficient) in terms().zip(&self.coefficients) {
            sums[a][b] += coefficient * powers[p];
        }
        let coefficients = sums.map(|row| row.map(|sum| sum as f32));
        SlabGain { coordinates: self.coordinates.get(), coefficients }
    }

    /// The change of the coefficients that minimises the objective. Solving for the change keeps
    /// the rounding of `f32` sums out of the field itself.
    pub fn step(&self, state: &State, runtime: &Runtime) -> Result<Array1<f64>> {
        let Grid { lines, lengths: [slabs, ..], .. } = self.grid;
        let fields: Vec<_> = (0..slabs).map(|slab| self.in_slab(slab)).collect();
        let tasks: Vec<_> = even_ranges(slabs, slabs.div_ceil(TASK_SLABS))
            .flat_map(|slabs| {
                let strips = even_ranges(lines, lines.div_ceil(TASK_LINES));
                strips
                    .flat_map(move |lines| [0, 1].map(|half| (half, lines.clone())))
                    .map(move |(half, lines)| (slabs.clone(), half, lines))
            })
            .collect();
        let mut totals = [Moments::default(); 2];
        runtime.fold(
            tasks.into_iter(),
            || Ok(()),
            |(), task| {
                Ok(with_simd!(runtime.level, simd => self.moments(simd, state, &fields, task)))
            },
            |moments| {
                let totals = totals.as_flattened_mut().as_flattened_mut().as_flattened_mut();
                let moments = moments.as_flattened().as_flattened().as_flattened();
                totals.iter_mut().zip(moments).for_each(|(total, moment)| *total += moment);
            },
        )?;
        let ([curvatures, slopes], terms) = (totals, terms().collect::<Vec<_>>());
        let slope: Array1<f64> = terms.iter().map(|&[p, a, b]| slopes[p][a][b]).collect();
        let normal = Array2::from_shape_fn((terms.len(), terms.len()), |(i, l)| {
            let [p, a, b] = [0, 1, 2].map(|axis| terms[i][axis] + terms[l][axis]);
            curvatures[p][a][b]
        });
        let damping = Array2::<f64>::eye(terms.len()) * (DAMPING * normal[[0, 0]]);
        let whitener = whitener((normal + damping).view());
        Ok(whitener.dot(&slope).dot(&whitener))
    }

    /// The moments of the objective's curvature and downward slope in each pixel's gain. A lane
    /// keeps its row and column from slab to slab, so their powers are applied once, at the end.
    #[inline(always)]
    fn moments<S: Simd>(
        &self,
        simd: S,
        state: &State,
        fields: &[SlabGain],
        (slabs, half, lines): (Range<usize>, usize, Range<usize>),
    ) -> [Moments; 2] {
        let (zero, ridge) = (Floats::of(simd, 0.0), Floats::of(simd, self.ridge));
        let mut sums = [[[Line::<f32>::filled(0.0); PRODUCT_POWERS]; 2]; TASK_LINES];
        let channels = state.pixels.channels;
        for slab in slabs {
            let z = Floats::of(simd, coordinate(slab, self.grid.slabs()));
            let weights = state.weights_of(slab, half);
            for (line, sums) in lines.clone().zip(&mut sums) {
                state.prefetch((slab + 1, half, line), slab + 1);
                let Some(panel) = state.pixels.panel(self.grid.line(slab, half, line)) else {
                    continue;
                };
                for step in 0..steps(simd) {
                    let gain = fields[slab].at(simd, half * self.grid.lines + line, step);
                    let (mut curvature, mut slope) = (ridge, ridge * (gain.like(1.0) - gain));
                    for (i, center) in state.centers.chunks_exact(channels).enumerate() {
                        let weight = Floats::load(simd, &weights[i * self.grid.lines + line], step);
                        for (values, &v) in panel.iter().zip(center) {
                            let (x, v) = (Floats::load(simd, values, step), Floats::splat(simd, v));
                            curvature = (weight * v).mul_add(v, curvature);
                            slope = (weight * v).mul_add(x - gain * v, slope);
                        }
                    }
                    let outside = Floats::load(simd, &panel[0], step).is_nan();
                    let [curvatures, slopes] = sums;
                    add_powers(outside.select(zero, curvature), z, curvatures, step);
                    add_powers(outside.select(zero, slope), z, &mut slopes[..POWERS], step);
                }
            }
        }
        let mut moments = [Moments::default(); 2];
        let coordinates =
            &self.coordinates.get::<f32>()[2 * (half * self.grid.lines + lines.start)..];
        let row_powers = if self.grid.lengths[1] > 1 { PRODUCT_POWERS } else { 1 };
        for (kind, powers) in [PRODUCT_POWERS, POWERS].into_iter().enumerate() {
            for p in 0..powers {
                let mut totals = [[Line::filled(0.0); PRODUCT_POWERS]; PRODUCT_POWERS];
                let totals = &mut totals[..row_powers.min(powers - p)];
                for (sums, pair) in sums[..lines.len()].iter().zip(coordinates.chunks(2)) {
                    for step in 0..steps(simd) {
                        let mut term = Floats::load(simd, &sums[kind][p], step);
                        let x = Floats::load(simd, &pair[1], step);
                        for (a, totals) in totals.iter_mut().enumerate() {
                            add_powers(term, x, &mut totals[..powers - p - a], step);
                            term = term * Floats::load(simd, &pair[0], step);
                        }
                    }
                }
                for (a, totals) in totals.iter().enumerate() {
                    for (b, total) in totals[..powers - p - a].iter().enumerate() {
                        moments[kind][p][a][b] = sum_of(simd, total);
                    }
                }
            }
        }
        moments
    }
}

/// Adds `term` times each power of `coordinate` to `sums`.
#[inline(always)]
fn add_powers<S: Simd>(
    mut term: Floats<S>,
    coordinate: Floats<S>,
    sums: &mut [Line<f32>],
    step: usize,
) {
    for sum in sums {
        term.add_to(sum, step);
        term = term * coordinate;
    }
}
