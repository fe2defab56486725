//! The moment stage of k-means: each row is added to its own cluster alone, so the others cost
//! nothing.

use super::distances::Distances;
use super::shares::Sharing;
use super::{Assignment, Model, Moments};
use crate::data::Tile;
use crate::simd::{Level, Line, Real, panel_to_rows, steps, with_simd};

/// With fewer, summing every row into every cluster by a weight of 0 or 1 is as fast.
const MIN_CLUSTERS: usize = 16;

pub(super) fn applies(model: &Model) -> bool {
    matches!(model.assignment, Assignment::Crisp) && model.clusters() >= MIN_CLUSTERS
}

/// The tile has no missing values. `rows` is a buffer.
pub(super) fn accumulate<F: Real>(
    level: Level,
    tile: &Tile<F>,
    distances: &Distances<F>,
    rows: &mut Vec<F>,
    moments: &mut Moments,
) {
    let Moments { mass, cost, first, second, confidence, .. } = moments;
    let sums = [mass, cost, first, second.as_mut().expect("kept wherever this applies")];
    let [mass, cost, first, second] = sums.map(|x| x.as_slice_mut().expect("contiguous"));
    let (width, [mut least, mut labels]) = (tile.width, [Line::<F>::filled(0.0); 2]);
    rows.resize(F::ROWS * width, F::of(0.0));
    with_simd!(level, simd => for (index, weights) in tile.weights.iter().enumerate() {
        for step in 0..steps(simd) {
            let found = Sharing::new(simd, step, 1.0).least(distances.panel(index), 1.0);
            found.0.store(&mut least, step);
            found.1.store(&mut labels, step);
        }
        panel_to_rows(simd, tile.panel(index), rows);
        for lane in (0..F::ROWS).filter(|&lane| weights[lane] > F::of(0.0)) {
            let (i, weight): (usize, f64) = (labels[lane].into() as usize, weights[lane].into());
            let row = &rows[lane * width..][..width];
            mass[i] += weight;
            cost[i] += weight * least[lane].into();
            *confidence += weight;
            let sums = first[i * width..].iter_mut().zip(&mut second[i * width..]);
            for ((sum, squares), &x) in sums.zip(row) {
                let weighed = weight * x.into();
                (*sum, *squares) = (*sum + weighed, *squares + weighed * x.into());
            }
        }
    });
}
