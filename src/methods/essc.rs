//! ESSC (Deng, Choi, Chung and Wang 2010): `J = sum w E + gamma sum w ln w`, where `E` is the
//! scatter less a reward for lying far from the data's mean.

use ndarray::{Array1, Array2};

use super::Entry;
use super::keyword::Bounds;
use super::keywords::{SEPARATION, WEIGHT_PENALTY};
use super::rules::{FeatureWeights, Separation, least, normalize};
use crate::data::Space;
use crate::error::Result;
use crate::fuzzy::{Assignment, Method, Model, Moments, Problem, Step};

pub const ENTRY: Entry = Entry::new("essc", |parameters, _| {
    Ok(Box::new(Essc {
        penalty: parameters.number(&WEIGHT_PENALTY.narrowed(Bounds::POSITIVE), 10.0)?,
        separation: Separation::new(parameters.number(&SEPARATION, 0.1)?),
        weights: FeatureWeights::new(1.0),
    }))
});

#[derive(Clone)]
struct Essc {
    /// `gamma`, in the units of the scatter.
    penalty: f64,
    separation: Separation,
    weights: FeatureWeights,
}

impl Method for Essc {
    fn prepare(&mut self, centers: Array2<f64>, m: f64, problem: &Problem) -> Result<Model> {
        self.separation.reference = Array1::zeros(centers.ncols());
        let mut model = problem.model(centers, Assignment::Fuzzy { m });
        self.weights.start(&mut model, problem.space);
        self.separation.set_offsets(&mut model);
        Ok(model)
    }

    fn centers(&self, model: &Model, moments: &Moments) -> Array2<f64> {
        self.separation.centers(model, moments)
    }

    fn reweigh(&mut self, model: &mut Model, step @ &Step { moments, space, .. }: &Step) {
        let rate = (space.magnitude / self.penalty * space.magnitude).min(f64::MAX);
        let shares = self.weights.next(model, step, |i, mut scatter| {
            self.separation.discount(model, moments, i, &mut scatter);
            let least = least(&scatter);
            scatter.mapv_inplace(|e| ((least - e) * rate).exp());
            normalize(scatter);
        });
        self.weights.set(shares, model, space);
        self.separation.set_offsets(model);
    }

    fn feature_weights(&mut self) -> Option<&mut Array2<f64>> {
        Some(&mut self.weights.shares)
    }

    fn objective(&self, model: &Model, moments: &Moments, _: &Space) -> f64 {
        let weights = self.weights.shares.iter().filter(|&&w| w > 0.0);
        let entropy = self.penalty * weights.map(|w| w * w.ln()).sum::<f64>();
        model.reported(moments.cost.sum()) + entropy.max(f64::MIN)
    }
}
