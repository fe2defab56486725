//! SCAD1 (Frigui and Nasraoui 2004): `J = sum w T + sum_i theta_i sum_k w_ik^2`.

use ndarray::{Array2, ArrayViewMut1};

use super::rules::{least, set_even_weights, set_weights, weights_from};
use super::{Bounds, Entry};
use crate::data::Space;
use crate::error::Result;
use crate::fuzzy::{Assignment, Method, Model, Moments, Problem, Step};

pub const ENTRY: Entry = Entry::new("scad1", |parameters, _| {
    Ok(Box::new(Scad1 { penalty: parameters.number("weight_penalty", 1.0, Bounds::POSITIVE)? }))
});

struct Scad1 {
    /// `K`
    penalty: f64,
}

impl Method for Scad1 {
    fn prepare(&self, centers: Array2<f64>, m: f64, problem: &Problem) -> Result<Model> {
        let mut model = problem.model(centers, Assignment::Fuzzy { m });
        set_even_weights(&mut model, 1.0, problem.space);
        Ok(model)
    }

    fn reweigh(&self, model: &mut Model, &Step { moments, space, .. }: &Step) {
        let previous = model.feature_weights.as_ref().expect("a model with feature weights");
        let scatter = moments.scatter(&model.centers, space);
        let weights = weights_from(scatter, model, moments, |i, mut scatter| {
            let old = previous.row(i);
            let theta = self.penalty * old.dot(&scatter) / old.dot(&old);
            if theta > 0.0 {
                // The projection ignores a common shift, and gives 0 to all that lies 1 lower.
                let least = least(&scatter);
                scatter.mapv_inplace(|t| ((least - t) / (2.0 * theta)).max(-1.0));
                project_on_simplex(scatter);
            } else {
                scatter.assign(&old);
            }
        });
        set_weights(model, weights, 1.0, space);
    }

    /// By theta's definition, the second term is `K` times the first.
    fn objective(&self, model: &Model, moments: &Moments, _: &Space) -> f64 {
        model.reported((1.0 + self.penalty) * moments.cost.sum())
    }
}

/// The nearest non-negative weights that sum to 1: the exact minimiser, unlike clipping and
/// rescaling. The threshold rises until no more values fall below it, so nothing is sorted.
fn project_on_simplex(mut values: ArrayViewMut1<f64>) {
    let (mut threshold, mut kept) = (f64::NEG_INFINITY, usize::MAX);
    loop {
        let above = values.iter().filter(|&&value| value > threshold);
        let (count, sum) = above.fold((0, 0.0), |(count, sum), value| (count + 1, sum + value));
        if count >= kept {
            return values.mapv_inplace(|value| (value - threshold).max(0.0));
        }
        (threshold, kept) = ((sum - 1.0) / count as f64, count);
    }
}
