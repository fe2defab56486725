//! SCAD2 (Frigui and Nasraoui 2004): `J = sum w^q T`.

use ndarray::Array2;

use super::rules::{set_even_weights, set_weights, share_inversely, weights_from};
use super::{Bounds, Entry};
use crate::error::Result;
use crate::fuzzy::{Assignment, Method, Model, Problem, Step};

pub const ENTRY: Entry = Entry::new("scad2", |parameters, _| {
    Ok(Box::new(Scad2 { exponent: parameters.number("weight_exponent", 2.0, Bounds::ABOVE_ONE)? }))
});

struct Scad2 {
    /// `q`
    exponent: f64,
}

impl Method for Scad2 {
    fn prepare(&self, centers: Array2<f64>, m: f64, problem: &Problem) -> Result<Model> {
        let mut model = problem.model(centers, Assignment::Fuzzy { m });
        set_even_weights(&mut model, self.exponent, problem.space);
        Ok(model)
    }

    fn reweigh(&self, model: &mut Model, &Step { moments, space, .. }: &Step) {
        let scatter = moments.scatter(&model.centers, space);
        let weights =
            weights_from(scatter, model, moments, |_, t| share_inversely(t, self.exponent));
        set_weights(model, weights, self.exponent, space);
    }
}
