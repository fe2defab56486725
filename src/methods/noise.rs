//! Noise clustering (Dave 1991): FCM with one more cluster, equally far from every row.

use ndarray::Array2;

use super::{Bounds, Entry, Fcm};
use crate::data::Space;
use crate::error::Result;
use crate::fuzzy::{Assignment, Method, Model, Problem};

const KEYWORD: &str = "noise_distance";

pub const ENTRY: Entry = Entry::new("noise", |parameters, _| {
    let distance = parameters.take(KEYWORD).map(|given| given.number(KEYWORD, Bounds::POSITIVE));
    Ok(Box::new(Noise { distance: distance.transpose()? }))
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
        Some((KEYWORD, self.distance.unwrap_or(distance.sqrt() * space.magnitude)))
    }
}
