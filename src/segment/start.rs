//! The first centres: k-means on a sample of the pixels, with their noise damped.

use fastrand::Rng;
use ndarray::{Array2, Axis};

use super::grid::LANES;
use super::image::Position;
use super::pixels::{Pixels, slab_ranges};
use super::survey::Survey;
use super::units::Channel;
use crate::data::Sample;
use crate::error::Result;
use crate::fit::KMeans;
use crate::runtime::Runtime;
use crate::simd::{Real, with_simd};

/// About this many pixels are drawn evenly, and as many by their distance from the mean.
const MIN_DRAWN: usize = 2000;
const DRAWN_PER_CLUSTER: usize = 100;

/// `variance` is the noise's, summed over the scaled channels; 0 leaves the pixels as they are.
pub fn centers<T: Real>(
    survey: &Survey<T>,
    pixels: &Pixels,
    units: &[Channel],
    variance: f64,
    runtime: &Runtime,
) -> Result<Array2<f64>> {
    let mut distinct = survey.distinct.clone();
    distinct.indexed_iter_mut().for_each(|((_, k), value)| *value = units[k].scaled(*value));
    if distinct.nrows() == survey.clusters {
        return Ok(distinct);
    }
    let size = MIN_DRAWN.max(DRAWN_PER_CLUSTER * survey.clusters);
    let (drawn, mut weights): (Vec<_>, Vec<_>) =
        draw(survey, pixels, size, runtime)?.into_iter().unzip();
    let mut rows = damped(survey, pixels, &drawn, &weights, variance);
    // These count for next to nothing, unless the draw has too few distinct values.
    rows.append(Axis(0), distinct.view()).expect("as many channels");
    weights.resize(rows.nrows(), 1e-3);
    let sample = Sample { indices: (0..weights.len()).collect(), rows, weights };
    let (k_means, mut rng) = (KMeans::new(&sample, runtime)?, Rng::with_seed(0));
    let drawn = k_means.best_of_draws(survey.clusters, &mut rng)?;
    Ok(k_means.repaired(drawn.centers, &mut rng)?.centers)
}

/// Pixels, and how many each stands for. Those far from the mean are the likelier to be drawn,
/// so that a small bright object is not missed (a lightweight coreset; Bachem et al. 2018).
fn draw<T>(
    survey: &Survey<T>,
    pixels: &Pixels,
    size: usize,
    runtime: &Runtime,
) -> Result<Vec<(Position, f64)>> {
    let grid = pixels.grid;
    let even = pixels.rows(&survey.sample);
    let mean = even.mean_axis(Axis(0)).expect("a pixel is inside").mapv(|mean| mean as f32);
    let precision = even.var_axis(Axis(0), 0.0).sum().max(1e-12).recip() as f32;
    let rate = size as f32 / survey.count as f32;
    let parts = runtime.map(slab_ranges(&grid, pixels.channels), |slabs| {
        let mut rng = Rng::with_seed(slabs.start as u64);
        // With the chances laid end to end, one pixel is drawn from each stretch of length 1.
        let (mut within, mut drawn) = (rng.f32(), Vec::new());
        let mut ahead = within;
        with_simd!(runtime.level, _simd => {
            for line in grid.line(slabs.start, 0, 0)..grid.line(slabs.end, 0, 0) {
                let Some(panel) = pixels.panel(line) else { continue };
                let mut chances = [0.0_f32; LANES];
                for (values, mean) in panel.iter().zip(&mean) {
                    for (square, value) in chances.iter_mut().zip(values.iter()) {
                        *square += (value - mean) * (value - mean);
                    }
                }
                for chance in &mut chances {
                    let raw = rate * (1.0 + *chance * precision);
                    *chance = if raw.is_nan() { 0.0 } else { raw.min(1.0) };
                }
                let total = ndarray::aview1(&chances).sum();
                if total <= ahead && !chances.contains(&1.0) {
                    ahead -= total;
                    continue;
                }
                for (lane, &chance) in chances.iter().enumerate() {
                    if chance == 1.0 {
                        drawn.push((grid.position(line, lane), 1.0));
                        continue;
                    }
                    ahead -= chance;
                    while ahead < 0.0 {
                        drawn.push((grid.position(line, lane), f64::from(chance).recip()));
                        let next = rng.f32();
                        (ahead, within) = (ahead + 1.0 - within + next, next);
                    }
                }
            }
        });
        Ok(drawn)
    })?;
    Ok(parts.concat())
}

/// Each pixel, moved towards its neighbours' mean by the share of the difference that is noise.
fn damped<T: Real>(
    survey: &Survey<T>,
    pixels: &Pixels,
    drawn: &[Position],
    weights: &[f64],
    variance: f64,
) -> Array2<f64> {
    let values = pixels.rows(drawn);
    if variance == 0.0 {
        return values;
    }
    let mut residuals = Array2::<f64>::zeros(values.raw_dim());
    let (mut squares, mut varying) = (0.0, 0.0);
    for (j, mut residual) in residuals.outer_iter_mut().enumerate() {
        let mut total = f64::MIN_POSITIVE;
        for (axis, other) in survey.image.neighbours(drawn[j]) {
            total += survey.closeness[axis];
            for (k, sum) in residual.iter_mut().enumerate() {
                *sum += survey.closeness[axis] * (values[[j, k]] - pixels.value(other, k));
            }
        }
        residual /= total;
        let square = residual.dot(&residual);
        squares += weights[j] * square;
        varying += if square > 0.0 { weights[j] } else { 0.0 };
    }
    let faces = survey.faces();
    values - residuals * (faces / (faces + 1.0)).min(variance * varying / squares)
}
