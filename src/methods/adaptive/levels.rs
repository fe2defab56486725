//! The M-step for categories: a multinomial for each cluster, shrunk towards the overall shares.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::Adaptive;
use crate::data::consecutive;
use crate::fuzzy::{Model, Step};

impl Adaptive {
    pub(super) fn fit_levels(&self, model: &mut Model, &Step { moments, space, .. }: &Step) {
        let Some(mixture) = model.assignment.mixture_mut() else { return };
        let rows = &moments.tallies * (space.count() / moments.census().sizes.sum());
        mixture.level_costs = Array2::zeros((mixture.log_scales.len(), rows.ncols()));
        for levels in consecutive(self.levels.iter().copied()) {
            let costs =
                self.costs(rows.slice(s![.., levels.clone()]), self.level_floors[levels.start]);
            mixture.level_costs.slice_mut(s![.., levels]).assign(&costs);
        }
    }

    /// Of one category, from each cluster's `rows` at each level.
    fn costs(&self, rows: ArrayView2<f64>, floor: f64) -> Array2<f64> {
        let (recipe, sizes) = (&self.recipe, rows.sum_axis(Axis(1)).insert_axis(Axis(1)));
        let overall = rows.sum_axis(Axis(0)) / sizes.sum().max(f64::MIN_POSITIVE);
        let expected = &sizes * &overall;
        let excess = &rows - &expected;
        // The share of the differences between clusters that chance would not give (James-Stein).
        let chi_squared = (excess.pow2() / (expected + f64::MIN_POSITIVE)).sum();
        let present = overall.iter().filter(|&&share| share > 0.0).count();
        let by_chance = ((rows.nrows() - 1) * present.saturating_sub(1)) as f64;
        let real = (1.0 - by_chance / chi_squared.max(f64::MIN_POSITIVE)).max(0.0);
        // The floor: some cells count as redrawn from the overall shares, and cost what such
        // draws cost on average. So no cut through this category alone can look tight.
        let kept = 1.0 - floor;
        let shares = excess * (real * kept) / (sizes + recipe.level_prior_rows) + &overall;
        let costs = shares.mapv(|share| if share > 0.0 { -share.ln() } else { 0.0 });
        let redrawn = costs.dot(&overall).insert_axis(Axis(1));
        (costs * kept + redrawn * floor) * overall.mapv(|share| f64::from(share > 0.0))
    }

    /// Twice each cluster's divergence from the `old` level costs to the `new`.
    pub(super) fn level_squares(new: &Array2<f64>, old: &Array2<f64>) -> Array1<f64> {
        ((new - old).pow2() * (-new).exp()).sum_axis(Axis(1))
    }

    /// For each cluster.
    pub fn level_parameters(&self) -> usize {
        self.levels.iter().map(|count| count - 1).sum()
    }
}
