//! Numbers clusters by their centres, so that the order of the rows cannot change the numbers.

use ndarray::Array2;

use crate::data::Space;

/// Coordinates within this share of the feature's range tie, and the next feature decides.
const TIE: f64 = 1e-3;

/// The old number of each new one. The first `numbered` clusters keep theirs.
pub fn order(centers: &Array2<f64>, numbered: usize, space: &Space) -> Vec<usize> {
    let mut order: Vec<usize> = (0..centers.nrows()).collect();
    let mut tied = vec![&mut order[numbered..]];
    for (column, range) in centers.columns().into_iter().zip(&space.ranges) {
        tied.retain(|group| group.len() > 1);
        let split = tied.into_iter().flat_map(|group| {
            group.sort_by(|&a, &b| column[a].total_cmp(&column[b]));
            group.chunk_by_mut(|&a, &b| column[b] - column[a] <= TIE * range)
        });
        tied = split.collect();
    }
    order
}
