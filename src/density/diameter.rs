//! Finds the largest pair distance.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::space::{Meeting, Others, PointSpace};
use super::tile::LeafPair;
use crate::error::Result;

/// The largest distance; or, if that is above `enough`, any distance above `enough`.
pub fn largest(space: &PointSpace, enough: f64) -> Result<f64> {
    // Distances are not negative, so their bits sort as they do.
    let largest = AtomicU64::new(0);
    let so_far = || f64::from_bits(largest.load(Relaxed));
    let visit = |tile: &mut LeafPair, meeting: Meeting, (): &mut ()| {
        if meeting.span.far <= so_far() || so_far() > enough {
            return Ok(false);
        } else if meeting.node.height == 0 {
            tile.measure(meeting)?;
            let greatest = tile.extremes[1];
            if greatest.far > so_far() {
                let (short, _) = tile.screened_below(tile.slack.floor(so_far().max(greatest.near)));
                let mut found = 0;
                tile.all()
                    .without(&short)
                    .for_each(|i, j| found = found.max(tile.distance(i, j).to_bits()));
                largest.fetch_max(found, Relaxed);
            }
        }
        Ok(true)
    };
    space.walk("largest distance", Others::Later, visit, drop)?;
    Ok(so_far())
}
