//! How a cluster measures the distance from its centre to a row.

use ndarray::{Array2, Axis};
use serde::{Deserialize, Serialize};

/// With `r` a row less a cluster's centre. A pass sums the moments that its geometry is learned from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Geometry {
    /// `|r|^2`
    Euclidean,
    /// `sum_k w_ik r_k^2`
    Diagonal(Array2<f64>),
}

impl Geometry {
    /// Each cluster's weight for each feature, if they differ.
    pub fn weights(&self) -> Option<&Array2<f64>> {
        match self {
            Self::Euclidean => None,
            Self::Diagonal(weights) => Some(weights),
        }
    }

    pub(super) fn renumber(&mut self, order: &[usize]) {
        match self {
            Self::Euclidean => {}
            Self::Diagonal(weights) => *weights = weights.select(Axis(0), order),
        }
    }
}
