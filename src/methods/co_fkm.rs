//! Co-FKM (Cleuziou, Exbrayat, Martin and Sublemontier 2009): `J = sum_s MIX(u^m)^s D^s`, where
//! `MIX` blends a view's values with the mean of the other views'.

use ndarray::Array2;

use super::Entry;
use super::views::Views;
use crate::error::Result;
use crate::fuzzy::{Assignment, Collaboration, Consensus, Method, Model, Problem};

pub const ENTRY: Entry = Entry {
    multiview: true,
    ..Entry::new("co-fkm", |parameters, context| {
        Ok(Box::new(CoFkm(Views::read(parameters, context, 0.5)?)))
    })
};

#[derive(Clone)]
struct CoFkm(Views);

impl Method for CoFkm {
    fn prepare(&mut self, centers: Array2<f64>, m: f64, problem: &Problem) -> Result<Model> {
        let weights = self.0.starting_weights(problem.space)?.to_vec();
        let largest = weights.iter().copied().fold(0.0, f64::max);
        let factors = weights.iter().map(|weight| weight / largest).collect();
        let (strength, consensus) = (self.0.collaboration, Consensus::Geometric);
        let views = Collaboration { strength, factors, weights, consensus };
        Ok(problem.model(centers, Assignment::Collaborative { m, views }))
    }
}
