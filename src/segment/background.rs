//! Finds a blanked background, as skull stripping or padding leaves it.
//!
//! Such a region has no noise, so a pixel of any other value is not part of it, however near. As an
//! ordinary cluster it would take the darkest tissue's pixels, and bend the gain.

use ndarray::{Array3, Zip};

use super::image::{Image, Position};
use crate::data::filled;
use crate::error::Result;
use crate::runtime::Runtime;
use crate::simd::Real;

/// A background fills at least this share of the image.
const MIN_SHARE: f64 = 0.1;
/// Its border is looked for along every axis through this many pixels.
const PROBES: usize = 100;
/// Across at least this share of the border, the step exceeds the noise, and `MIN_STEP` times the
/// rest's interquartile range. Around a saturated, thresholded or compressed region it does not.
const MIN_SHARP: f64 = 0.75;
const MIN_STEP: f64 = 0.2;
/// If more of the rest is flat too, the image is a drawing, whose soft edges belong to both sides.
const MAX_FLAT: f64 = 0.25;

pub struct Background {
    /// In each channel.
    pub value: Vec<f64>,
}

impl Background {
    pub fn find<T: Real>(image: &Image<T>, sample: &[Position], noise: &[f64]) -> Option<Self> {
        let is_flat = |&at: &Position| image.neighbours(at).all(|(_, other)| image.same(at, other));
        let flat: Vec<_> = sample.iter().copied().filter(is_flat).collect();
        // Boyer and Moore's vote finds the value that most flat pixels have, if there is one.
        let (mut leader, mut lead) = (*flat.first()?, 0);
        for &at in &flat {
            leader = if lead == 0 { at } else { leader };
            lead += if image.same(at, leader) { 1 } else { -1 };
        }
        let blank = flat.iter().filter(|&&at| image.same(at, leader)).count();
        let rest: Vec<_> = sample.iter().copied().filter(|&at| !image.same(at, leader)).collect();
        let is_drawing = (flat.len() - blank) as f64 >= MAX_FLAT * rest.len() as f64;
        if (blank as f64) < MIN_SHARE * sample.len() as f64
            || is_drawing
            || noise.iter().all(|&x| x == 0.0)
        {
            return None;
        }
        let least_step = |(k, noise): (usize, &f64)| {
            let [low, high] = image.quantiles(&rest, k, [0.25, 0.75]);
            noise.max(MIN_STEP * (high - low))
        };
        let least_steps: Vec<f64> = noise.iter().enumerate().map(least_step).collect();
        let (mut border, mut sharp) = (0, 0);
        for &probe in sample.iter().step_by(sample.len().div_ceil(PROBES)) {
            for (before, after) in (0..3).flat_map(|axis| pairs_along(image, probe, axis)) {
                if image.same(before, leader) != image.same(after, leader) {
                    let step = |k| (image.value(before, k) - image.value(after, k)).abs();
                    border += 1;
                    sharp += usize::from(least_steps.iter().enumerate().any(|(k, &x)| step(k) > x));
                }
            }
        }
        let value = (0..image.channels()).map(|k| image.value(leader, k)).collect();
        (sharp as f64 > MIN_SHARP * f64::from(border)).then_some(Self { value })
    }

    /// Which pixels are inside, and not of the background.
    pub fn foreground<T: Real>(&self, image: &Image<T>, runtime: &Runtime) -> Result<Array3<bool>> {
        let cells = filled(image.inside.len(), false)?;
        let mut foreground =
            Array3::from_shape_vec(image.lengths(), cells).expect("a cell a pixel");
        runtime.map(foreground.outer_iter_mut().enumerate(), |(z, mut slab)| {
            for (k, &blank) in self.value.iter().enumerate() {
                let values = image.values.slice(ndarray::s![z, .., .., k]);
                let pixels = Zip::from(&mut slab).and(image.inside.slice(ndarray::s![z, .., ..]));
                pixels
                    .and(values)
                    .for_each(|kept, &inside, &x| *kept |= inside & (x.into() != blank));
            }
            Ok(())
        })?;
        Ok(foreground)
    }
}

/// The neighbours inside, on the line through `through` along `axis`.
fn pairs_along<T: Real>(
    image: &Image<T>,
    through: Position,
    axis: usize,
) -> impl Iterator<Item = (Position, Position)> {
    let at = move |index| std::array::from_fn(|a| if a == axis { index } else { through[a] });
    let pairs = (1..image.lengths()[axis]).map(move |index| (at(index - 1), at(index)));
    pairs.filter(|&(before, after)| image.inside[before] && image.inside[after])
}
