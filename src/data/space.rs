//! What methods and starts may know of the data without reading it.

use std::ops::Range;

use ndarray::Array1;

/// The kernels' space: live features only, centred on their means, the widest range near 1.
#[derive(Clone, Debug)]
pub struct Space {
    /// `n`: the weight of all rows.
    pub weight: f64,
    /// Rows of positive weight.
    pub present: usize,
    pub variances: Array1<f64>,
    pub ranges: Array1<f64>,
    /// The least gap between the values of a flag or code; 0 for a feature with many values.
    pub steps: Array1<f64>,
    /// The means before centring.
    pub means: Array1<f64>,
    /// Each feature's column in the input.
    pub columns: Vec<usize>,
    /// Each view's features.
    pub views: Vec<Range<usize>>,
    /// What each view's variance was multiplied by, for its agreement with the others; up to 1.
    pub agreements: Array1<f64>,
    /// See [`super::Scaling::magnitude`].
    pub magnitude: f64,
}

impl Space {
    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// 1 if every column is constant.
    pub fn widest_range(&self) -> f64 {
        self.ranges.iter().copied().reduce(f64::max).unwrap_or(1.0)
    }
}
