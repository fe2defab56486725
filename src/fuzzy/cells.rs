//! The distance and moment stages for rows that come as [`Cells`]: sparse rows, and levels.
//!
//! Lanes run across clusters here, since neighbouring rows have their cells in different places.

use std::ops::Range;

use ndarray::{Array1, Array2};

use super::Model;
use crate::data::Cells;
use crate::simd::cells::{Lookup, dot};
use crate::simd::{Level, Line, Real, with_simd};

/// Adds each row's products with `lookup` to a line per cluster, whose panels lie `stride` apart.
pub(super) fn add_products<F: Real>(
    level: Level,
    (cells, features): (&Cells<F>, &Range<usize>),
    (lookup, of_value): (&Lookup<F>, impl Fn(F) -> F + Copy),
    (out, stride): (&mut [Line<F>], usize),
) {
    let mut sums = lookup.buffer();
    with_simd!(level, _simd => for row in 0..cells.rows() {
        lookup.multiply(cells.row_within(row, features), of_value, &mut sums);
        let lines = &mut out[row / F::ROWS * stride..][..lookup.columns()];
        lines.iter_mut().zip(&sums).for_each(|(line, &sum)| line[row % F::ROWS] += sum);
    });
}

/// Adds `of_cell(feature, value)`, times each cluster's line of `weights`, to its row of `sums`.
pub(super) fn accumulate<F: Real>(
    (cells, features): (&Cells<F>, &Range<usize>),
    (weights, stride): (&[Line<F>], usize),
    of_cell: impl Fn(usize, f64) -> f64,
    sums: &mut Array2<f64>,
) {
    // A cluster at a time, so that its sums stay in cache.
    for (i, sums) in sums.rows_mut().into_iter().enumerate() {
        let sums = sums.into_slice().expect("contiguous");
        for row in 0..cells.rows() {
            let weight: f64 = weights[row / F::ROWS * stride + i][row % F::ROWS].into();
            if weight > 0.0 {
                let (features, values) = cells.row_within(row, features);
                for (k, &value) in features.iter().map(|&k| k as usize).zip(values) {
                    sums[k] += weight * of_cell(k, value.into());
                }
            }
        }
    }
}

/// As [`accumulate`] of the cells' own values, for a few features: a row's clusters are added at once.
pub(super) fn tally<F: Real>(
    level: Level,
    cells: &Cells<F>,
    (weights, stride): (&[Line<F>], usize),
    sums: &mut Array2<f64>,
) {
    let (clusters, features) = sums.dim();
    let mut lookup = Lookup::zeros(features, clusters);
    let (mut panel, padded) = (lookup.buffer().repeat(F::ROWS), lookup.buffer().len());
    with_simd!(level, _simd => for first in (0..cells.rows()).step_by(F::ROWS) {
        for (i, line) in weights[first / F::ROWS * stride..][..clusters].iter().enumerate() {
            panel[i..].iter_mut().step_by(padded).zip(line.iter()).for_each(|(to, x)| *to = *x);
        }
        for (row, weights) in (first..cells.rows()).zip(panel.chunks_exact(padded)) {
            lookup.add_outer(cells.row(row), weights);
        }
    });
    sums.zip_mut_with(&lookup.transposed(features), |sum, &part| *sum += part.into());
}

/// With `z` the baselines and `s` a row's cells, `sum w (z + s - v)^2` is the distance of a row of
/// zeros, plus `2 w (z - v) s + w s^2` for each cell.
pub(super) struct SparseMetric<F> {
    /// For each set of distances and each cluster.
    of_zeros: Vec<F>,
    slopes: Lookup<F>,
    weights: Option<Lookup<F>>,
}

impl<F: Real> SparseMetric<F> {
    pub fn new(model: &Model, baselines: &Array1<f64>, sets: &[Range<usize>]) -> Self {
        let weights = model.geometry.weights();
        let gaps = baselines - &model.centers;
        let weighed = weights.map(|weights| &gaps * weights);
        let weighed = weighed.as_ref().unwrap_or(&gaps);
        let of_zeros = sets.iter().flat_map(|set| {
            let own = ndarray::s![set.clone()];
            let rows = gaps.rows().into_iter().zip(weighed.rows());
            rows.map(move |(a, b)| F::of(a.slice(own).dot(&b.slice(own))))
        });
        Self {
            of_zeros: of_zeros.collect(),
            slopes: Lookup::transposing(weighed.view(), 2.0),
            weights: weights.map(|weights| Lookup::transposing(weights.view(), 1.0)),
        }
    }

    /// Writes whole panels of a line for each set and cluster.
    pub fn measure(
        &self,
        level: Level,
        cells: &Cells<F>,
        sets: &[Range<usize>],
        out: &mut [Line<F>],
    ) {
        let (clusters, stride) = (self.slopes.columns(), self.of_zeros.len());
        let out = &mut out[..cells.rows().div_ceil(F::ROWS) * stride];
        out.iter_mut().zip(self.of_zeros.iter().cycle()).for_each(|(line, &x)| line.fill(x));
        for (set, features) in sets.iter().enumerate() {
            let out = &mut out[set * clusters..];
            add_products(level, (cells, features), (&self.slopes, |x| x), (out, stride));
            if let Some(weights) = &self.weights {
                add_products(level, (cells, features), (weights, |x| x * x), (out, stride));
                continue;
            }
            for row in 0..cells.rows() {
                let values = cells.row_within(row, features).1;
                let (square, lines) = (dot(values, values), &mut out[row / F::ROWS * stride..]);
                lines[..clusters].iter_mut().for_each(|line| line[row % F::ROWS] += square);
            }
        }
        // Rounding may take a row on its centre below zero.
        for x in out.iter_mut().flat_map(|line| line.iter_mut()) {
            *x = if *x < F::of(0.0) { F::of(0.0) } else { *x };
        }
    }
}
