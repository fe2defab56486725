//! Estimates each channel's noise from the differences between neighbours.

use std::f64::consts::SQRT_2;

use super::image::{Image, Position};
use crate::error::Result;
use crate::runtime::Runtime;
use crate::simd::Real;

/// The median size of a standard normal value.
const NORMAL_MEDIAN: f64 = 0.674_489_750_196_081_7;

/// Each channel's standard deviation, from the pixels of `sample` and their neighbours along the
/// `axes` that are set.
pub fn deviations<T: Real>(
    image: &Image<T>,
    sample: &[Position],
    axes: [bool; 3],
    runtime: &Runtime,
) -> Result<Vec<f64>> {
    let mut pairs = Vec::new();
    for &at in sample {
        let (before, mut varies) = (pairs.len(), false);
        for (_, other) in image.neighbours(at).filter(|&(axis, _)| axes[axis]) {
            varies |= !image.same(at, other);
            pairs.push((at, other));
        }
        // A blanked or saturated region says nothing of the noise elsewhere.
        if !varies {
            pairs.truncate(before);
        }
    }
    runtime.map(0..image.channels(), |channel| {
        let size = |&(a, b): &_| (image.value(a, channel) - image.value(b, channel)).abs();
        Ok(grouped_median(pairs.iter().map(size).collect()) / (NORMAL_MEDIAN * SQRT_2))
    })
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
