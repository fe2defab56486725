//! Brings an image's values near 1, where `f32` holds them well, and takes centres back.

use super::survey::Survey;
use crate::simd::{Real, power_of_two_below};

/// Scaled values stop here, so that sums of their squares stay finite.
const MAX_SCALED: f64 = 1e14;
/// The bulk of a channel leaves out this share at each end.
const TAIL: f64 = 0.01;
/// A lone pixel counts as no farther from the bulk than this many times the bulk's width.
const FENCE: f64 = 3.0;
/// Channels whose noise differs by more than this factor are taken to be in different units.
const MAX_NOISE_RATIO: f64 = 2.0;
/// Below this, a channel's factor could underflow.
const MIN_WEIGHT: f64 = 1e-100;

#[derive(Clone, Copy)]
pub struct Channel {
    offset: f64,
    /// The scaled value is `(x - offset) * factor`.
    pub factor: f64,
    /// What the channel's differences are multiplied by, beside those of the quietest.
    pub weight: f64,
    bulk: (f64, f64),
    fences: (f64, f64),
}

impl Channel {
    #[inline(always)]
    pub fn scaled(&self, value: f64) -> f64 {
        ((value - self.offset) * self.factor).clamp(-MAX_SCALED, MAX_SCALED)
    }

    pub fn unscaled(&self, value: f64) -> f64 {
        value / self.factor + self.offset
    }

    /// `value`, brought within the fences.
    #[inline(always)]
    pub fn fenced(&self, value: f64) -> f64 {
        value.max(self.fences.0).min(self.fences.1)
    }

    /// Whether a pixel that touches one beyond the fences makes it part of a real object.
    pub fn supports(&self, value: f64) -> bool {
        value < self.bulk.0.midpoint(self.fences.0) || value > self.bulk.1.midpoint(self.fences.1)
    }
}

/// `noise` is each channel's, or zeros to take the values as they are. A gain multiplies values
/// from zero, so it needs them not `centred`.
pub fn channels<T: Real>(survey: &Survey<T>, noise: &[f64], centred: bool) -> Vec<Channel> {
    let Survey { image, sample, distinct, .. } = survey;
    let noisy = || noise.iter().copied().filter(|&deviation| deviation > 0.0);
    let quietest = noisy().fold(f64::INFINITY, f64::min);
    let mixed_units = noisy().any(|deviation| deviation > MAX_NOISE_RATIO * quietest);
    let (mut channels, mut widest, mut farthest) = (Vec::new(), 0.0_f64, 0.0_f64);
    for (k, &noise) in noise.iter().enumerate() {
        let [low, median, high] = image.quantiles(sample, k, [TAIL, 0.5, 1.0 - TAIL]);
        let offset = if centred { median } else { 0.0 };
        let weight =
            if mixed_units && noise > 0.0 { (quietest / noise).max(MIN_WEIGHT) } else { 1.0 };
        let margin = if noise > 0.0 && high > low { FENCE * (high - low) } else { f64::INFINITY };
        let reach = |most: f64, value: &f64| most.max(weight * (value - offset).abs());
        widest = [low, high].iter().fold(widest, reach);
        farthest = distinct.column(k).fold(farthest, reach);
        let fences = (low - margin, high + margin);
        channels.push(Channel { offset, factor: weight, weight, bulk: (low, high), fences });
    }
    let unit = power_of_two_below::<f64>(if widest > 0.0 { widest } else { farthest });
    channels.iter_mut().for_each(|channel| channel.factor /= unit);
    channels
}
