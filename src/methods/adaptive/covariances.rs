//! The M-step: each cluster's covariance, shrunk towards the pooled one, plus the floors.

use ndarray::{Array1, Array2, Array3, Axis, Zip, s};

use super::{Adaptive, MIN_VARIANCE, log_products};
use crate::fuzzy::{Geometry, Model, Step};
use crate::linalg::whitener;

/// A cluster's variance counts in the pool as at most this many times the median cluster's, so that
/// one wide group of far rows does not blur all the others.
const MAX_POOLED: f64 = 100.0;
/// Variances below this many roundings of a squared centre cannot be told from the sums.
const ROUNDINGS: f64 = 32.0;

impl Adaptive {
    /// Sets the geometry, the sizes, and the offsets: what the floors add to `Q` on average.
    /// Scatter is divided by the sum of the moment weights rather than by the size, which has the
    /// same fixed point and reaches it much sooner (Kent, Tyler and Vardi 1994).
    pub(super) fn fit_covariances(
        &self,
        model: &mut Model,
        &Step { previous, moments, space }: &Step,
    ) {
        let (recipe, (clusters, width), tilted) =
            (&self.recipe, model.centers.dim(), model.geometry.tilted());
        let sizes = moments.census().sizes;
        let shares = (&sizes / sizes.sum()).mapv(|share| share.max(1e-300));
        let rows = &shares * space.count();
        let is_tied = model.assignment.mixture().is_some_and(|mixture| mixture.is_tied);
        let own_share =
            |prior: f64| &rows / (&rows + prior) * if is_tied { 0.0 } else { recipe.own_share };

        let mut variances = moments.scatter(&model.centers, space);
        variances /=
            &moments.masses().mapv(|mass| mass.max(f64::MIN_POSITIVE)).insert_axis(Axis(1));
        variances.scaled_add(ROUNDINGS * moments.epsilon, &model.centers.pow2());
        let shifts = &model.centers - &previous.centers;
        let mut matrices = Array3::zeros((clusters, tilted, tilted));
        for (i, mut matrix) in matrices.outer_iter_mut().enumerate().filter(|_| tilted > 0) {
            moments.covariance(i, shifts.row(i)).inspect(|covariance| matrix.assign(covariance));
            variances.slice_mut(s![i, ..tilted]).assign(&matrix.diag().mapv(|x| x.max(0.0)));
        }
        let votes =
            &shares * &pooling_limits(variances.sum_axis(Axis(1)) + self.floors.sum(), &shares);
        let pooled = match tilted {
            // Pooling deviations lets a wide cluster swell the others less.
            0 => (&votes * &shares).sqrt().dot(&variances.sqrt()).pow2(),
            _ => votes.dot(&variances),
        };
        let floors = &self.floors + (recipe.ridge * pooled.mean().unwrap_or(0.0) + MIN_VARIANCE);

        // Components beyond the tilted ones share their variances.
        let own = if tilted > 0 { Array1::zeros(clusters) } else { own_share(recipe.prior_rows) };
        let mut weights = variances;
        Zip::from(&mut weights)
            .and_broadcast(&own.insert_axis(Axis(1)))
            .and_broadcast(&pooled)
            .and_broadcast(&floors)
            .for_each(|x, own, pooled, floor| {
                *x = (own * *x + (1.0 - own) * pooled + floor).recip()
            });
        model.geometry = if tilted == 0 {
            Geometry::Diagonal(weights)
        } else {
            let degrees_of_freedom = (space.count() - clusters as f64).max(0.0) + 1.0;
            let to_diagonal = (0.5 * tilted as f64 / degrees_of_freedom).min(0.5);
            let mut pool = Array2::zeros((tilted, tilted));
            matrices
                .outer_iter()
                .zip(&votes)
                .for_each(|(matrix, &vote)| pool.scaled_add(vote, &matrix));
            pool *= 1.0 - to_diagonal;
            pool.diag_mut().assign(&pooled.slice(s![..tilted]));
            for (mut matrix, own) in matrices
                .outer_iter_mut()
                .zip(own_share(recipe.prior_rows_per_feature * (tilted as f64 + 2.0)))
            {
                matrix *= own;
                matrix.scaled_add(1.0 - own, &pool);
                matrix.diag_mut().scaled_add(1.0, &floors.slice(s![..tilted]));
                let whitener = whitener(matrix.view());
                matrix.assign(&whitener);
            }
            Geometry::full(matrices, weights)
        };
        model.offsets = model.geometry.weights().expect("just set").dot(&floors);
        // A cluster's own rows are this much nearer to its centre than new ones would be.
        model.offsets += &rows.mapv(|rows| 2.0 * width as f64 / rows.max(1.0));
        if let Some(mixture) = model.assignment.mixture_mut() {
            mixture.tails = self.tails();
            let shares = if is_tied {
                Array1::from_elem(clusters, (clusters as f64).recip())
            } else {
                shares
            };
            mixture.log_scales =
                shares.ln() + log_products(&model.geometry.pivots(width, clusters)) / 2.0;
        }
    }
}

/// What each cluster's covariance is multiplied by in the pool, given its trace.
fn pooling_limits(traces: Array1<f64>, shares: &Array1<f64>) -> Array1<f64> {
    let mut order: Vec<usize> = (0..traces.len()).collect();
    order.sort_by(|&a, &b| traces[a].total_cmp(&traces[b]));
    let mut below = 0.0;
    let median = order.into_iter().find(|&i| {
        below += shares[i];
        below >= 0.5
    });
    let limit = MAX_POOLED * median.map_or(0.0, |i| traces[i]);
    traces.mapv(|trace| if trace > limit { limit / trace } else { 1.0 })
}
