//! VSFCM's weights without a parameter to tune: the limit of `w^t` as `t` grows, with each
//! cluster's variances shrunk towards those of the other clusters and features.

use ndarray::{Array2, ArrayView1, Axis, Zip};

use crate::error::Result;
use crate::fuzzy::{Assignment, Method, Model, Problem, Step};
use crate::methods::rules::{normalize, set_even_weights, weights_from};

const POOLED_SHARE: f64 = 0.25;
const OWN_MEAN_SHARE: f64 = 0.05;
const LEAST_VARIANCE: f64 = 1e-12;

pub struct Untuned;

impl Method for Untuned {
    fn prepare(&self, centers: Array2<f64>, m: f64, problem: &Problem) -> Result<Model> {
        let mut model = problem.model(centers, Assignment::Fuzzy { m });
        set_even_weights(&mut model, 0.0, problem.space);
        Ok(model)
    }

    fn reweigh(&self, model: &mut Model, &Step { moments, space, .. }: &Step) {
        let scatter = moments.scatter(&model.centers, space);
        let pooled = scatter.sum_axis(Axis(0)) / moments.masses().sum().max(f64::MIN_POSITIVE);
        let weights = weights_from(scatter, model, moments, |i, mut scatter| {
            let share = moments.masses()[i].recip();
            let floor = OWN_MEAN_SHARE * share * scatter.mean().unwrap_or(0.0) + LEAST_VARIANCE;
            Zip::from(&mut scatter).and(&pooled).for_each(|t, pooled| {
                *t = (*t * share + POOLED_SHARE * pooled + floor).recip();
            });
            normalize(scatter);
        });
        let mut distance_weights = weights.clone();
        for mut row in distance_weights.rows_mut() {
            row *= geometric_mean(row.view()).recip();
        }
        (model.weights, model.feature_weights) = (Some(distance_weights), Some(weights));
    }
}

/// Takes one logarithm for several values; the variance floor keeps their product in range.
fn geometric_mean(values: ArrayView1<f64>) -> f64 {
    let logarithms = values.axis_chunks_iter(Axis(0), 8).map(|part| part.product().ln());
    (logarithms.sum::<f64>() / values.len().max(1) as f64).exp()
}
