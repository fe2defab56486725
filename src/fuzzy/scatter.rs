//! The moment stage for correlated features: each cluster's products of residuals.
//!
//! They are taken about the current centres. Raw products from `f32` tiles would cancel to
//! matrices that are not positive definite.

use ndarray::Array3;

use super::accumulate::Weighed;
use super::assignment::MomentWeights;
use super::conditional::{Completer, Patterns};
use super::whitening::Whitening;
use crate::data::{Scratch, Tile};
use crate::error::Result;
use crate::simd::{Ahead, Lanes, Level, Line, Real, steps, with_simd};

/// One thread's buffers, each with a panel for every one of the tile's.
pub(super) struct Scatterer<'a, F> {
    whitening: &'a Whitening<F>,
    /// The residuals, and then a line of ones.
    residuals: Scratch<F>,
    /// The same, times the moment weights.
    weighed: Scratch<F>,
    completer: Completer,
}

impl<'a, F: Real> Scatterer<'a, F> {
    pub fn new(whitening: &'a Whitening<F>, panels: usize) -> Result<Self> {
        let lines = panels * (whitening.width + 1);
        let (mut residuals, weighed) = (Scratch::new(lines)?, Scratch::new(lines)?);
        residuals.fill(Line::filled(1.0));
        Ok(Self { whitening, residuals, weighed, completer: Completer::default() })
    }

    /// Adds to [`super::Moments::products`], with the last set of `weights`.
    pub fn accumulate(
        &mut self,
        level: Level,
        tile: &Tile<F>,
        missing: Option<&Patterns>,
        weights: &MomentWeights<F>,
        products: &mut Array3<f64>,
    ) {
        let Self { whitening, residuals, weighed, completer } = self;
        let (clusters, size, _) = products.dim();
        let (width, count) = (size - 1, tile.panels() * size);
        let sums = products.as_slice_mut().expect("contiguous").chunks_exact_mut(size * size);
        for (i, sums) in sums.enumerate() {
            let panels =
                residuals[..count].chunks_exact_mut(size).zip(weighed.chunks_exact_mut(size));
            with_simd!(level, simd => for (index, (residuals, weighed)) in panels.enumerate() {
                let p = &weights.lines[(index + 1) * weights.per_panel - clusters + i];
                whitening.residuals(simd, i, tile.panel(index), residuals);
                for row @ (lane, features) in missing.iter().flat_map(|rows| rows.in_panel(index)) {
                    if p[lane].into() <= F::EPSILON * tile.weights[index][lane].into() {
                        features.iter().for_each(|&k| residuals[k][lane] = F::of(0.0));
                        continue;
                    }
                    completer.complete(whitening.precision(i), &mut residuals[..width], row);
                    let pairs = features.iter().flat_map(|l| features.iter().map(move |k| (l, k)));
                    for ((l, k), covariance) in pairs.zip(&completer.covariance) {
                        sums[l * size + k] += p[lane].into() * covariance;
                    }
                }
                for (out, line) in weighed.iter_mut().zip(&*residuals) {
                    for step in 0..steps(simd) {
                        let residual = Lanes::load(simd, line, step);
                        (residual * Lanes::load(simd, p, step)).store(out, step);
                    }
                }
            });
            let (rows, lines, ahead) = (tile.rows.clone(), &residuals[..count], Ahead::IDLE.into());
            let tile = Tile { rows, width: size, stride: size, lines, ahead, ..*tile };
            Weighed {
                tile: &tile,
                weights: weighed,
                per_panel: size,
                first_line: 0,
                features: 0..size,
            }
            .add_triangle(level, sums);
        }
    }
}
