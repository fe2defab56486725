//! The space in which partitions of one sample are compared: its leading principal components.

use fastrand::Rng;
use ndarray::{Array2, ArrayView1, ArrayView2, ArrayViewMut1, Axis};

use super::normal::quantile;
use crate::error::Result;
use crate::linalg::principal_axes;
use crate::runtime::Runtime;

/// The noise on a tied value, in steps to the nearest other value. It is the least that leaves two
/// neighbouring values with one mode.
const TIE_NOISE: f64 = 0.5;

/// Centred rows of size about 1, and noise for their tied values. Without the noise, the density
/// would dip between any two whole numbers.
pub struct Untied {
    pub columns: Array2<f64>,
    noise: Array2<f64>,
}

impl Untied {
    pub fn new(rows: ArrayView2<f64>, runtime: &Runtime) -> Result<Self> {
        let largest = rows.fold(f64::MIN_POSITIVE, |largest, x| x.abs().max(largest));
        let mut columns = rows.t().as_standard_layout().into_owned() / largest;
        let mut noise = Array2::zeros(columns.raw_dim());
        let pairs = columns.outer_iter_mut().zip(noise.outer_iter_mut());
        runtime.map(pairs.enumerate(), |(k, (mut column, noise))| {
            draw_noise(column.view(), noise, &mut Rng::with_seed(k as u64));
            column -= column.mean().unwrap_or(0.0);
            Ok(())
        })?;
        Ok(Self { columns: columns.reversed_axes(), noise: noise.reversed_axes() })
    }

    /// Some of the columns, with their noise.
    pub fn select(&self, columns: &[usize]) -> Array2<f64> {
        self.columns.select(Axis(1), columns) + self.noise.select(Axis(1), columns)
    }

    /// On at most `count` principal axes. A sum of many columns has no steps of its own, so a
    /// column gets less noise if it can make up less than half of any direction within those axes.
    pub fn components(&self, count: usize, runtime: &Runtime) -> Result<Array2<f64>> {
        let axes = principal_axes(self.columns.view(), count, runtime)?;
        let damped = &axes * &axes.pow2().sum_axis(Axis(0)).mapv(|share| (2.0 * share).min(1.0));
        let scores = self.columns.dot(&axes.t()) + self.noise.dot(&damped.t());
        Ok(scores.as_standard_layout().into_owned())
    }
}

fn draw_noise(column: ArrayView1<f64>, mut noise: ArrayViewMut1<f64>, rng: &mut Rng) {
    let mut cells: Vec<(f64, usize)> = column.iter().copied().zip(0..).collect();
    cells.sort_by(|a, b| a.0.total_cmp(&b.0));
    let runs: Vec<_> = cells.chunk_by(|a, b| a.0 == b.0).collect();
    for (index, run) in runs.iter().enumerate().filter(|(_, run)| run.len() > 1) {
        let neighbors = [index.wrapping_sub(1), index + 1].into_iter().filter_map(|i| runs.get(i));
        let step = neighbors.map(|other| (other[0].0 - run[0].0).abs()).reduce(f64::min);
        for &(_, row) in *run {
            noise[row] = TIE_NOISE * step.unwrap_or(0.0) * quantile(rng.f64());
        }
    }
}
