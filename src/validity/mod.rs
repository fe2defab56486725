//! Indices that judge a clustering, tests of whether there are clusters, and the Sammon map.
//!
//! Every index runs its lanes across a tile of rows and computes in f64. The pairwise ones reduce
//! distances as they come; only the Sammon map keeps those of a few rows.

mod components;
mod crisp;
mod dips;
mod groups;
mod lopsided;
mod memberships;
mod missing;
mod normal;
mod points;
mod principal;
mod rand;
mod sammon;
mod scatter;
mod score;
mod silhouette;
mod tiles;

pub use crisp::calinski_harabasz;
pub use lopsided::lopsidedness;
pub use memberships::{Memberships, PartitionIndices};
pub use missing::fill_missing;
pub use points::Points;
pub use principal::principal_plane;
pub use rand::extended_adjusted_rand;
pub use sammon::sammon;
pub use scatter::{ScatterIndices, scatter_indices};
pub use score::score_partitions;
pub use silhouette::fuzzy_silhouette;

/// How a long table is sampled.
#[derive(Clone, Copy, Debug)]
pub struct Sampling {
    /// Tables of up to this many rows are used whole.
    pub size: usize,
    pub seed: u64,
}

impl Sampling {
    pub fn rng(self) -> fastrand::Rng {
        fastrand::Rng::with_seed(self.seed)
    }
}
