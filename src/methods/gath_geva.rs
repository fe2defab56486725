//! Gath and Geva (1989): FCM's memberships and centres, for the exponential distance
//! `D = sqrt(det F) / P exp(Q / 2)`. The covariances `F` and sizes `P` are weighed by the
//! posteriors `INV(D, 2)`. It starts from FCM's result, as the paper does.

use ndarray::Array2;

use super::gk::{fit_ellipsoids, round_ellipsoids};
use super::{Entry, Fcm};
use crate::data::Space;
use crate::error::Result;
use crate::fuzzy::{Assignment, Method, Mixture, Model, Moments, Problem, Step, Tails};

pub const ENTRY: Entry = Entry::new("gath-geva", |_, _| Ok(Box::new(GathGeva)));

#[derive(Clone)]
struct GathGeva;

impl Method for GathGeva {
    fn prepare(&mut self, centers: Array2<f64>, m: f64, problem: &Problem) -> Result<Model> {
        let mut first = round_ellipsoids(problem.model(centers.clone(), Assignment::Fuzzy { m }))?;
        first.centers = problem.solve(&Fcm, centers, m)?.model.centers;
        let moments = &problem.source.moments(&first, problem.runtime)?;
        let mut model = Model { unit: 1.0, ..first.clone() };
        update(
            &mut model,
            &Step { previous: &first, moments, space: problem.space },
            moments.masses(),
        );
        Ok(model)
    }

    fn reweigh(&mut self, model: &mut Model, step: &Step) {
        update(model, step, step.moments.census().sizes);
    }

    /// Minus the log-likelihood, which the steps need not lower.
    fn objective(&self, _: &Model, moments: &Moments, space: &Space) -> f64 {
        moments.penalty + space.weight * space.width() as f64 * space.magnitude.ln()
    }
}

fn update(model: &mut Model, step: &Step, sizes: ndarray::ArrayView1<f64>) {
    let shares = (&sizes / sizes.sum()).mapv(|share| share.max(1e-300));
    let log_scales = shares.ln() - fit_ellipsoids(model, step) / 2.0;
    let mixture = Mixture { log_scales, ..Mixture::new(Tails::Gaussian, model.clusters()) };
    model.assignment = Assignment::Mixture { m: model.assignment.m(), mixture };
}
