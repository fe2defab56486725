//! Measures how many directions the rows really vary in, about their centres.

use ndarray::{Array1, Array2, Axis};

use crate::data::Sample;

/// The cost grows with the square of the lesser of rows and features.
pub const MAX_ROWS: usize = 256;

/// Each row minus its centre, times the square root of its share of the weight.
pub struct Residuals(Array2<f64>);

impl Residuals {
    pub fn new(sample: &Sample, labels: &[i64], centers: &Array2<f64>) -> Self {
        let indices: Vec<_> = (0..labels.len()).step_by(labels.len().div_ceil(MAX_ROWS)).collect();
        let total: f64 = indices.iter().map(|&j| sample.weights[j]).sum();
        let mut rows = sample.rows.select(Axis(0), &indices);
        for (mut row, &j) in rows.rows_mut().into_iter().zip(&indices) {
            let factor = (sample.weights[j] / total).sqrt();
            row.zip_mut_with(&centers.row(labels[j].max(0) as usize), |x, v| {
                *x = (*x - v) * factor
            });
        }
        Self(rows)
    }

    /// `trace(C)^2 / |C|^2`, for the covariance `C`; NaN without any scatter.
    pub fn effective_dimension(&self) -> f64 {
        self.variances().sum().powi(2) / self.squared_covariances()
    }

    /// The mean sum of a feature's squared correlations with the others, less its expectation under
    /// independence. `free_share` is the share of the rows not used up by the centres.
    pub fn redundancy(mut self, floors: &Array1<f64>, free_share: f64) -> f64 {
        let variances = self.variances();
        let least = 0.02 * variances.mean().unwrap_or(0.0) + 1e-14;
        self.0 /= &(variances + floors + least).sqrt();
        let variances = self.variances();
        let own = variances.dot(&variances);
        let chance =
            (variances.sum().powi(2) - own) / (self.0.nrows() as f64 * free_share).max(1.0);
        ((self.squared_covariances() - chance) / own - 1.0).max(0.0)
    }

    fn variances(&self) -> Array1<f64> {
        let mut sums = Array1::zeros(self.0.ncols());
        for row in self.0.rows() {
            sums.zip_mut_with(&row, |sum, x| *sum += x * x);
        }
        sums
    }

    fn squared_covariances(&self) -> f64 {
        let narrow = if self.0.ncols() > self.0.nrows() { self.0.view() } else { self.0.t() };
        let products = narrow.dot(&narrow.t());
        products.flatten().dot(&products.flatten())
    }
}
