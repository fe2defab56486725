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
    /// The means before centring.
    pub means: Array1<f64>,
    /// Each feature's column in the input.
    pub columns: Vec<usize>,
    /// Each view's features.
    pub views: Vec<Range<usize>>,
    /// Each view's kernel alignment with the others, up to 1. Its variance was multiplied by this.
    pub agreements: Array1<f64>,
    /// See [`super::Scaling::magnitude`].
    pub magnitude: f64,
}

impl Space {
    /// One view of features of which only the variances are known.
    pub fn with_variances(variances: Array1<f64>, weight: f64, present: usize) -> Self {
        let width = variances.len();
        Self {
            weight,
            present,
            ranges: variances.sqrt(),
            variances,
            means: Array1::zeros(width),
            columns: (0..width).collect(),
            views: std::iter::once(0..width).collect(),
            agreements: Array1::ones(1),
            magnitude: 1.0,
        }
    }

    /// The effective number of rows: the total weight, but at least the number of rows present.
    pub fn count(&self) -> f64 {
        self.weight.max(self.present as f64)
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// 1 if every column is constant.
    pub fn widest_range(&self) -> f64 {
        self.ranges.iter().copied().reduce(f64::max).unwrap_or(1.0)
    }
}
