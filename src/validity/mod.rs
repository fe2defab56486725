//! Indices that judge a clustering, and the Sammon map.
//!
//! Every kernel runs its lanes across a tile of rows and computes in f64. The pairwise ones reduce
//! distances as they come; only the Sammon map keeps those of a few rows.

mod crisp;
mod gaps;
mod memberships;
mod points;
mod principal;
mod rand;
mod sammon;
mod sample;
mod scatter;
mod silhouette;
mod tiles;

pub use crisp::calinski_harabasz;
pub use gaps::fill_gaps;
pub use memberships::{Memberships, PartitionIndices};
pub use points::Points;
pub use rand::extended_adjusted_rand;
pub use sammon::sammon;
pub use sample::Sampling;
pub use scatter::{ScatterIndices, scatter_indices};
pub use silhouette::fuzzy_silhouette;
