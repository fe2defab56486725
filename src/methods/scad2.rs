//! SCAD2 (Frigui and Nasraoui 2004): `J = sum w^q T`.

use ndarray::Array2;

use super::Entry;
use super::keywords::WEIGHT_EXPONENT;
use super::rules::{FeatureWeights, share_inversely};
use crate::error::Result;
use crate::fuzzy::{Assignment, Method, Model, Problem, Step};

pub const ENTRY: Entry = Entry::new("scad2", |parameters, _| {
    let exponent = parameters.number(&WEIGHT_EXPONENT, 2.0)?;
    Ok(Box::new(Scad2 { weights: FeatureWeights::new(exponent) }))
});

#[derive(Clone)]
struct Scad2 {
    /// Its exponent is `q`.
    weights: FeatureWeights,
}

impl Method for Scad2 {
    fn prepare(&mut self, centers: Array2<f64>, m: f64, problem: &Problem) -> Result<Model> {
        let mut model = problem.model(centers, Assignment::Fuzzy { m });
        self.weights.start(&mut model, problem.space);
        Ok(model)
    }

    fn reweigh(&mut self, model: &mut Model, step: &Step) {
        let shares =
            self.weights.next(model, step, |_, t| share_inversely(t, self.weights.exponent));
        self.weights.set(shares, model, step.space);
    }

    fn feature_weights(&mut self) -> Option<&mut Array2<f64>> {
        Some(&mut self.weights.shares)
    }
}
