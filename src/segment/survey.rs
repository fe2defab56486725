//! A first look at an image: where its pixels lie, a sample of them, and their noise.

use ndarray::Array2;

use super::Settings;
use super::image::{Image, Position, Window};
use super::noise::Pairs;
use crate::error::{Error, Result};
use crate::runtime::Runtime;
use crate::simd::Real;

/// The sample has about this many values, but no fewer pixels than the least.
const SAMPLE_VALUES: usize = 10_000;
const MIN_SAMPLE: usize = 2000;

/// Positions and axes are those of the window.
pub struct Survey<'a, T> {
    pub window: Window,
    pub image: Image<'a, T>,
    pub clusters: usize,
    /// How many pixels are inside, and an even sample of them.
    pub count: usize,
    pub sample: Vec<Position>,
    /// One more value than there are clusters; or all, if there are fewer.
    pub distinct: Array2<f64>,
    /// What a neighbour along each axis counts for: 1 for the nearest, and 0 if there is none.
    pub closeness: [f64; 3],
    pub pairs: Pairs,
    /// Each channel's standard deviation.
    pub noise: Vec<f64>,
}

impl<'a, T: Real> Survey<'a, T> {
    pub fn new(
        image: Image<'a, T>,
        clusters: usize,
        settings: &Settings,
        runtime: &Runtime,
    ) -> Result<Self> {
        let window = Window::around(image.inside).ok_or_else(|| {
            Error::Value("no pixel is left to segment: each is NaN or outside the mask".into())
        })?;
        let image = Image { values: window.of(image.values), inside: window.of(image.inside) };
        let distinct = image.distinct(clusters + 1, runtime)?;
        let closeness = closeness(image.lengths(), window.axes.map(|axis| settings.spacing[axis]));
        let (count, sample) =
            image.sample(MIN_SAMPLE.max(SAMPLE_VALUES / image.channels()), runtime)?;
        // An image of c values is its own segmentation, however finely they are mixed.
        let pairs = if distinct.nrows() <= clusters {
            Pairs::default()
        } else {
            // Across thick slices, differences are more anatomy than noise.
            Pairs::around(&image, &sample, closeness.map(|share| share > 0.5))
        };
        let noise = pairs.deviations(&image, runtime)?;
        Ok(Self { window, image, clusters, count, sample, distinct, closeness, pairs, noise })
    }

    /// What all of a pixel's neighbours count for.
    pub fn faces(&self) -> f64 {
        2.0 * self.closeness.iter().sum::<f64>().max(1.0)
    }
}

fn closeness(lengths: [usize; 3], spacing: [f64; 3]) -> [f64; 3] {
    let gaps = [0, 1, 2].map(|axis| if lengths[axis] > 1 { spacing[axis] } else { f64::INFINITY });
    let nearest = gaps.into_iter().fold(f64::MAX, f64::min);
    gaps.map(|gap| (nearest / gap).powi(2))
}
