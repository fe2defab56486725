//! How a cluster measures the distance from its centre to a row.

use ndarray::{Array1, Array2, Array3, Axis, s};
use serde::{Deserialize, Serialize};

/// With `r` a row less a cluster's centre. A pass sums the moments that its geometry is learned
/// from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Geometry {
    /// `|r|^2`
    Euclidean,
    /// `sum_k w_ik r_k^2`
    Diagonal(Array2<f64>),
    /// `|W_i r|^2` over as many leading features as the lower-triangular `whiteners` have rows,
    /// and [`Self::Diagonal`] over any others. The leading `weights` are the diagonal of `W' W`.
    Full { whiteners: Array3<f64>, weights: Array2<f64> },
}

impl Geometry {
    /// Each cluster's weight for each feature, if they differ.
    pub fn weights(&self) -> Option<&Array2<f64>> {
        match self {
            Self::Euclidean => None,
            Self::Diagonal(weights) | Self::Full { weights, .. } => Some(weights),
        }
    }

    /// How many leading features may be correlated.
    pub fn tilted(&self) -> usize {
        if let Self::Full { whiteners, .. } = self { whiteners.dim().1 } else { 0 }
    }

    /// Works out the leading `weights`.
    pub fn full(whiteners: Array3<f64>, mut weights: Array2<f64>) -> Self {
        let leading = s![.., ..whiteners.dim().1];
        weights.slice_mut(leading).assign(&whiteners.pow2().sum_axis(Axis(1)));
        Self::Full { whiteners, weights }
    }

    /// Each cluster's distance for its own row of `residuals`.
    pub fn squares(&self, residuals: &Array2<f64>) -> Array1<f64> {
        let of_cluster = |i: usize| {
            let (leading, others) = residuals.row(i).split_at(Axis(0), self.tilted());
            let tilted = match self {
                Self::Full { whiteners, .. } => {
                    whiteners.index_axis(Axis(0), i).dot(&leading).pow2().sum()
                }
                _ => 0.0,
            };
            let weighed =
                |weights: &Array2<f64>| weights.slice(s![i, leading.len()..]).dot(&others.pow2());
            tilted + self.weights().map_or_else(|| others.dot(&others), weighed)
        };
        Array1::from_shape_fn(residuals.nrows(), of_cluster)
    }

    /// Each feature's inverse variance, given the features before it. A cluster's product of them
    /// is the determinant of its weights.
    pub fn pivots(&self, width: usize, clusters: usize) -> Array2<f64> {
        let mut pivots = self.weights().cloned().unwrap_or_else(|| Array2::ones((clusters, width)));
        if let Self::Full { whiteners, .. } = self {
            for (mut row, whitener) in pivots.rows_mut().into_iter().zip(whiteners.outer_iter()) {
                row.slice_mut(s![..self.tilted()]).assign(&whitener.diag().pow2());
            }
        }
        pivots
    }

    pub(super) fn renumber(&mut self, order: &[usize]) {
        match self {
            Self::Euclidean => {}
            Self::Diagonal(weights) => *weights = weights.select(Axis(0), order),
            Self::Full { whiteners, weights } => {
                (*whiteners, *weights) =
                    (whiteners.select(Axis(0), order), weights.select(Axis(0), order));
            }
        }
    }
}
