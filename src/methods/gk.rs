//! Gustafson and Kessel (1979): FCM in which each cluster measures by its own covariance, scaled
//! to a determinant of 1. `J = sum u^m D`.

use ndarray::{Array2, Array3, Axis};

use super::Entry;
use crate::error::{Error, Result};
use crate::fuzzy::{Assignment, Geometry, Method, Model, Problem, Step};
use crate::linalg::{eigen, whitener};

pub const ENTRY: Entry = Entry::new("gk", |_, _| Ok(Box::new(GustafsonKessel)));

/// A covariance takes the square of this in memory, and the cube in time.
pub const MAX_TILTED: usize = 512;
/// Babuska, van der Veen and Kaymak (2002) raise each eigenvalue to the largest over this.
const MAX_CONDITION: f64 = 1e15;
/// Keeps a cluster of equal rows measurable.
const MIN_VARIANCE: f64 = 1e-24;

#[derive(Clone)]
struct GustafsonKessel;

impl Method for GustafsonKessel {
    fn prepare(&mut self, centers: Array2<f64>, m: f64, problem: &Problem) -> Result<Model> {
        round_ellipsoids(problem.model(centers, Assignment::Fuzzy { m }))
    }

    fn reweigh(&mut self, model: &mut Model, step: &Step) {
        let width = model.centers.ncols().max(1) as f64;
        model.factors = fit_ellipsoids(model, step).mapv(|log_det| (log_det / width).exp());
    }
}

/// Gives a model full covariances that are all the identity.
pub(super) fn round_ellipsoids(mut model: Model) -> Result<Model> {
    let (clusters, width) = model.centers.dim();
    refuse_too_wide(width)?;
    if width > 0 {
        let identities =
            Array3::from_shape_fn((clusters, width, width), |(_, l, k)| f64::from(l == k));
        model.geometry = Geometry::full(identities, Array2::zeros((clusters, width)));
    }
    Ok(model)
}

pub fn refuse_too_wide(width: usize) -> Result<()> {
    if width <= MAX_TILTED {
        return Ok(());
    }
    Err(Error::Value(format!(
        "a full covariance over all of X's columns takes at most {MAX_TILTED}, got {width}; reduce \
         them first, or use the default method without viewpoints"
    )))
}

/// Gives each cluster with any mass its conditioned covariance about its new centre. Returns the
/// logarithms of the determinants.
pub(super) fn fit_ellipsoids(model: &mut Model, step: &Step) -> ndarray::Array1<f64> {
    let Geometry::Full { mut whiteners, weights } = model.geometry.clone() else {
        return ndarray::Array1::zeros(model.clusters());
    };
    let shifts = &model.centers - &step.previous.centers;
    for (i, mut own) in whiteners.outer_iter_mut().enumerate() {
        let Some(covariance) = step.moments.covariance(i, shifts.row(i)) else { continue };
        let (variances, axes) = eigen(covariance.view());
        // Sums in `f32` resolve far less than the published limit.
        let condition = MAX_CONDITION.min(0.25 / step.moments.epsilon);
        let least = (variances[0] / condition).max(MIN_VARIANCE);
        let stretched = &axes * &variances.mapv(|x| x.max(least)).insert_axis(Axis(1));
        own.assign(&whitener(axes.t().dot(&stretched).view()));
    }
    let log_dets = whiteners.outer_iter().map(|own| -2.0 * own.diag().ln().sum()).collect();
    model.geometry = Geometry::full(whiteners, weights);
    log_dets
}
