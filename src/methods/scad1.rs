//! SCAD1 (Frigui and Nasraoui 2004): `J = sum w T + sum_i theta_i sum_k w_ik^2`.

use ndarray::{Array2, ArrayViewMut1};

use super::Entry;
use super::keyword::Bounds;
use super::keywords::WEIGHT_PENALTY;
use super::rules::{FeatureWeights, least};
use crate::data::Space;
use crate::error::Result;
use crate::fuzzy::{Assignment, Method, Model, Moments, Problem, Step};

pub const ENTRY: Entry = Entry::new("scad1", |parameters, _| {
    let penalty = parameters.number(&WEIGHT_PENALTY.narrowed(Bounds::POSITIVE), 1.0)?;
    Ok(Box::new(Scad1 { penalty, weights: FeatureWeights::new(1.0) }))
});

#[derive(Clone)]
struct Scad1 {
    /// `K`
    penalty: f64,
    weights: FeatureWeights,
}

impl Method for Scad1 {
    fn prepare(&mut self, centers: Array2<f64>, m: f64, problem: &Problem) -> Result<Model> {
        let mut model = problem.model(centers, Assignment::Fuzzy { m });
        self.weights.start(&mut model, problem.space);
        Ok(model)
    }

    fn reweigh(&mut self, model: &mut Model, step: &Step) {
        let shares = self.weights.next(model, step, |i, mut scatter| {
            let old = self.weights.shares.row(i);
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
        self.weights.set(shares, model, step.space);
    }

    fn feature_weights(&mut self) -> Option<&mut Array2<f64>> {
        Some(&mut self.weights.shares)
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
