//! The rows of each cluster of a crisp partition, with their mean and scatter.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};

/// Of the mean variance; it keeps flat clusters' covariances invertible.
const RIDGE: f64 = 1e-5;

pub struct Group {
    /// Its rows' positions.
    pub members: Vec<usize>,
    pub mean: Array1<f64>,
    pub residuals: Array2<f64>,
    /// The weighted sum of the residuals' products.
    pub scatter: Array2<f64>,
}

/// The positions in each cluster that has any. Negative labels are in none.
pub fn members(labels: ArrayView1<i64>) -> Vec<Vec<usize>> {
    let mut order: Vec<usize> = (0..labels.len()).filter(|&row| labels[row] >= 0).collect();
    order.sort_by_key(|&row| labels[row]);
    order.chunk_by(|&a, &b| labels[a] == labels[b]).map(<[usize]>::to_vec).collect()
}

impl Group {
    pub fn new(rows: ArrayView2<f64>, members: &[usize], weights: ArrayView1<f64>) -> Self {
        let weights = weights.select(Axis(0), members);
        let (mut residuals, size) = (rows.select(Axis(0), members), weights.sum());
        let mean = weights.dot(&residuals) / size;
        residuals -= &mean;
        let scatter = (&residuals.t() * &weights).dot(&residuals);
        Self { members: members.to_vec(), mean, residuals, scatter }
    }
}

/// The covariance within the `groups` of the centred `rows`, whose weights have the mean 1.
pub fn pooled(groups: &[Group], rows: ArrayView2<f64>) -> Array2<f64> {
    let ridge = RIDGE * rows.fold(f64::MIN_POSITIVE, |sum, x| sum + x * x) / rows.len() as f64;
    let start = Array2::eye(rows.ncols()) * ridge.max(1e-100);
    groups.iter().fold(start, |sum, group| sum + &group.scatter / rows.nrows() as f64)
}
