//! When memberships are too flat to tell the clusters apart, and how far to lower `m` then.

/// Memberships are flat if the mean top one is within this share of `1 / c`.
const FLAT: f64 = 0.05;

pub fn is_flat(mean_top: f64, clusters: usize) -> bool {
    clusters > 1 && mean_top < (1.0 + FLAT) / clusters as f64
}

/// `suggested`, but at least halfway from `m` to a crisp fit.
pub fn lowered(m: f64, suggested: f64) -> f64 {
    suggested.min(1.0 + (m - 1.0) / 2.0)
}
