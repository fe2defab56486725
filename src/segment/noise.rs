//! Estimates the noise from the differences between neighbours.

use std::f64::consts::SQRT_2;

use super::image::{Image, Position};
use super::pixels::Pixels;
use crate::error::Result;
use crate::linalg::principal_axes;
use crate::runtime::Runtime;
use crate::simd::Real;

/// The median size of a standard normal value.
const NORMAL_MEDIAN: f64 = 0.674_489_750_196_081_7;

/// Neighbouring pixels, one of each pair in each list.
#[derive(Default)]
pub struct Pairs(Vec<Position>, Vec<Position>);

impl Pairs {
    /// The pixels of `sample` with their neighbours along the `axes` that are set.
    pub fn around<T: Real>(image: &Image<T>, sample: &[Position], axes: [bool; 3]) -> Self {
        let mut pairs = Self::default();
        for &at in sample {
            let neighbours = image.neighbours(at).filter(|&(axis, _)| axes[axis]);
            pairs.1.extend(neighbours.map(|(_, other)| other));
            // A blanked or saturated region says nothing of the noise elsewhere.
            if pairs.1[pairs.0.len()..].iter().all(|&other| image.same(at, other)) {
                pairs.1.truncate(pairs.0.len());
            }
            pairs.0.resize(pairs.1.len(), at);
        }
        pairs
    }

    /// The noise's standard deviation in each channel.
    pub fn deviations<T: Real>(&self, image: &Image<T>, runtime: &Runtime) -> Result<Vec<f64>> {
        runtime.map(0..image.channels(), |k| {
            let pairs = self.0.iter().zip(&self.1);
            Ok(deviation(pairs.map(|(&a, &b)| image.value(a, k) - image.value(b, k))))
        })
    }

    /// The noise's variance in the direction in which neighbours differ most, which is where it
    /// confuses classes. So a repeated or a constant channel changes nothing.
    pub fn leading_variance(&self, pixels: &Pixels, runtime: &Runtime) -> Result<f64> {
        let differences = pixels.rows(&self.0) - pixels.rows(&self.1);
        let axes = principal_axes(differences.view(), 1, runtime)?;
        Ok(deviation(differences.dot(&axes.t()).into_iter()).powi(2))
    }
}

fn deviation(differences: impl Iterator<Item = f64>) -> f64 {
    grouped_median(differences.map(f64::abs).collect()) / (NORMAL_MEDIAN * SQRT_2)
}

/// The median, with its ties spread evenly to half-way to the next values, so that it does not jump
/// between the levels of a quantised image. A median of zero stays zero: edges alone are not noise.
fn grouped_median(mut sizes: Vec<f64>) -> f64 {
    if sizes.is_empty() {
        return 0.0;
    }
    let middle = (sizes.len() - 1) / 2;
    let median = *sizes.select_nth_unstable_by(middle, f64::total_cmp).1;
    let below = || sizes.iter().copied().filter(|&size| size < median);
    let ties = sizes.iter().filter(|&&size| size == median).count();
    let level = median - below().reduce(f64::max).unwrap_or(median);
    median + level * ((sizes.len() as f64 / 2.0 - below().count() as f64) / ties as f64 - 0.5)
}
