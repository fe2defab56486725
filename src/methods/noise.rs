//! Noise clustering (Dave 1991): FCM with one more cluster, equally far from every row.

use ndarray::Array2;

use super::keywords::NOISE_DISTANCE;
use super::{Entry, Fcm};
use crate::data::Space;
use crate::error::Result;
use crate::fuzzy::{Assignment, Method, Model, Problem};

pub const ENTRY: Entry = Entry::new("noise", |parameters, _| {
    Ok(Box::new(Noise { distance: parameters.optional(&NOISE_DISTANCE)? }))
});

#[derive(Clone)]
struct Noise {
    /// `delta`, in the scaled space. Without it, the root mean square distance of an FCM result.
    distance: Option<f64>,
}

impl Method for Noise {
    fn prepare(&mut self, mut centers: Array2<f64>, m: f64, problem: &Problem) -> Result<Model> {
        let distance = match self.distance {
            Some(delta) => (delta / problem.space.magnitude).powi(2),
            None => {
                centers = problem.solve(&Fcm, centers, m)?.model.centers;
                problem.space.variances.sum() + centers.pow2().sum() / centers.nrows() as f64
            }
        };
        let distance = distance.clamp(f64::MIN_POSITIVE, f64::MAX);
        Ok(problem.model(centers, Assignment::Noise { m, distance }))
    }

    fn learned(&self, model: &Model, space: &Space) -> Option<(&'static str, f64)> {
        let Assignment::Noise { distance, .. } = model.assignment else { return None };
        Some((NOISE_DISTANCE.name, self.distance.unwrap_or(distance.sqrt() * space.magnitude)))
    }
}
