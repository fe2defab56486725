//! Sets how much neighbours count, from the noise.

use ndarray::Axis;

use super::pixels::Pixels;
use super::survey::Survey;
use crate::error::Result;
use crate::runtime::Runtime;

/// Differing from all neighbours costs this many noise variances.
const PENALTY: f64 = 8.0;
/// Penalties stop here, so that their sums stay finite in `f32`.
const MAX_PENALTY: f64 = 1e30;
/// Less is not worth a pass, and more blurs thin structures away.
const MIN_BLEND: f64 = 0.01;
const MAX_BLEND: f64 = 0.5;

pub struct Smoothing {
    /// How far each pixel moves to its neighbours' mean before it is clustered. In heavy noise
    /// that does better than the penalty alone.
    pub blend: f64,
    /// For differing from all neighbours.
    pub penalty: f64,
}

impl Smoothing {
    /// `variance` is the noise's, summed over the scaled channels; `smooth` multiplies it.
    pub fn new<T>(
        survey: &Survey<T>,
        pixels: &Pixels,
        variance: f64,
        smooth: f64,
        runtime: &Runtime,
    ) -> Result<Self> {
        if variance == 0.0 {
            return Ok(Self { blend: 0.0, penalty: 0.0 });
        }
        let leading = survey.pairs.leading_variance(pixels, runtime)?;
        let signal = (pixels.rows(&survey.sample).var_axis(Axis(0), 0.0).sum() - variance).max(0.0);
        let (noise, spread) = (smooth * leading, signal + leading);
        // The square keeps a good image sharp: there, much of what passes for noise is anatomy.
        let blend = (2.0 * noise / spread.max(f64::MIN_POSITIVE)).powi(2).min(MAX_BLEND);
        let blend = if blend < MIN_BLEND { 0.0 } else { blend };
        Ok(Self { blend, penalty: (PENALTY * noise * (1.0 - blend)).min(MAX_PENALTY) })
    }
}
