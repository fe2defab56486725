//! The best of several starts on the pilot sample.

use fastrand::Rng;
use ndarray::Array2;

use crate::data::Sample;
use crate::error::Result;
use crate::fit::pilot::Data;
use crate::fit::seeding;
use crate::fuzzy::{Model, Problem, Viewpoints};
use crate::methods::{Fcm, PeakFinder};

const DRAWS: usize = 10;
const CRISP_STEPS: usize = 30;

/// CDCI's peaks or a k-means++ draw, whichever has the least scatter after crisp steps.
pub fn best(data: Data, pilot: &Sample, clusters: usize, rng: &mut Rng) -> Result<Array2<f64>> {
    let Data { space, runtime, .. } = data;
    let mut starts = vec![seeding::peaks(&pilot.rows, PeakFinder::Cdci, clusters, runtime)?];
    starts.extend(seeding::plus_plus(data, pilot, clusters, DRAWS, rng)?);
    let (source, viewpoints) = (&data.rows_of(pilot)?, &Viewpoints::None);
    let (max_iter, tol, stage) = (CRISP_STEPS, 1e-3, "starting");
    let problem = Problem { source, space, viewpoints, max_iter, tol, stage, runtime };
    let refined =
        runtime.map(starts.into_iter(), |start| problem.iterate(&Fcm, Model::crisp(start)))?;
    let best =
        refined.into_iter().min_by(|a, b| a.moments.cost.sum().total_cmp(&b.moments.cost.sum()));
    Ok(best.expect("a start").model.centers)
}
