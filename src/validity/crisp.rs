//! The Calinski-Harabasz index of the crisp clusters, without the copies of each cluster's rows
//! that scikit-learn's makes.

use super::memberships::Memberships;
use super::points::{Points, READ_COST};
use super::tiles::Tiles;
use crate::error::Result;
use crate::runtime::Runtime;
use crate::simd::sweep::squared_distance;

/// Leaves out noise rows. None unless at least two clusters have rows, and one has several.
pub fn calinski_harabasz(
    points: Points,
    memberships: Memberships,
    runtime: &Runtime,
) -> Result<Option<f64>> {
    let ((rows, features), (_, clusters)) = (points.dim(), memberships.dim());
    memberships.match_rows("X", rows)?;
    let tiles = Tiles { rows, row_cost: (clusters + features) * READ_COST, lines: 0 };
    let labelled = |row| Some((memberships.leaders(row).label()?, points.row(row)));

    let mut sums = tiles.sum(clusters * (1 + features), runtime, |tile, _, sums| {
        let (sizes, totals) = sums.split_at_mut(clusters);
        for (cluster, values) in tile.filter_map(labelled) {
            sizes[cluster] += 1.0;
            totals[cluster * features..].iter_mut().zip(&*values).for_each(|(sum, x)| *sum += x);
        }
    })?;
    let (sizes, means) = sums.split_at_mut(clusters);
    let members: f64 = sizes.iter().sum();
    let filled = sizes.iter().filter(|&&size| size > 0.0).count() as f64;
    if filled < 2.0 || filled == members {
        return Ok(None);
    }
    let mut overall = vec![0.0; features];
    for (mean, size) in means.chunks_mut(features).zip(&*sizes) {
        for (sum, overall) in mean.iter_mut().zip(&mut overall) {
            *overall += *sum / members;
            *sum /= size.max(1.0);
        }
    }

    let means: Vec<&[f64]> = means.chunks(features).collect();
    let between: f64 =
        means.iter().zip(&*sizes).map(|(mean, size)| size * squared_distance(mean, &overall)).sum();
    let within = tiles.sum(1, runtime, |tile, _, sums| {
        for (cluster, values) in tile.filter_map(labelled) {
            sums[0] += squared_distance(&values, means[cluster]);
        }
    })?[0];
    Ok(Some(match within > 0.0 {
        true => between * (members - filled) / (within * (filled - 1.0)),
        false => 1.0,
    }))
}
