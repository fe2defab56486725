//! Picks the best of several starts on the pilot sample.

use fastrand::Rng;
use ndarray::{Array1, Axis};

use super::candidates::Survey;
use super::crisp::{Fitted, Form};
use super::residuals::Residuals;
use super::stretch;
use crate::data::Rows;
use crate::error::Result;
use crate::fit::distinct::Distinct;
use crate::fit::pilot::{Data, Pilot};
use crate::fit::sampled::{distances, labels};
use crate::fit::{Settings, seeding};
use crate::fuzzy::{Geometry, Model};
use crate::methods::Shapes;

/// Rows whose pairs are all measured: ten a cluster, within these bounds.
const SURVEYED: std::ops::RangeInclusive<usize> = 1000..=2500;
const SURVEYED_A_CLUSTER: usize = 10;

/// A crisp model; with distance weights if the method takes them.
pub fn best(data: Data, pilot: &Pilot, settings: &Settings, rng: &mut Rng) -> Result<Model> {
    let (Data { space, runtime, .. }, clusters) = (data, settings.clusters);
    if clusters == 1 {
        return Ok(Model::crisp(Array1::zeros(space.width()).insert_axis(Axis(0))));
    }
    // Row scaling spreads rows of mere noise over a whole sphere. A cluster that is free to be wide
    // would be spent on them, and make them typical.
    let shaped = !data.scaling.scales_rows() && settings.method.takes_shapes();
    // With only a few rows each, clusters' own variances are mostly chance.
    let own_share = Shapes::OWN_SHARE * freedom(pilot, clusters).powi(2);
    let form = if shaped { Form::Shaped(space, own_share) } else { Form::Round };
    let rows = data.rows_of(pilot)?;
    let fitted = match surveyed(data, pilot, &rows, form, clusters, rng)? {
        Some(fitted) => fitted,
        None => {
            let draw = seeding::plus_plus(&pilot.filled, clusters, rng, runtime)?;
            let mut first = Model::crisp(draw.clone());
            if shaped {
                first.geometry = Geometry::Diagonal(draw.mapv(|_| 1.0));
            }
            let Some(fitted) = form.refine(&rows, first, runtime)? else {
                return Ok(Model::crisp(draw));
            };
            fitted
        }
    };
    if shaped { without_offsets(data, pilot, &rows, fitted) } else { Ok(fitted.model) }
}

/// The share of the rows that the centres do not use up.
fn freedom(pilot: &Pilot, clusters: usize) -> f64 {
    1.0 - clusters as f64 / pilot.filled.weights.len() as f64
}

/// Nothing, if a survey would be too small to show so many clusters.
fn surveyed(
    Data { space, runtime, .. }: Data,
    pilot: &Pilot,
    rows: &Rows,
    form: Form,
    clusters: usize,
    rng: &mut Rng,
) -> Result<Option<Fitted>> {
    if pilot.drawn.min(SURVEYED_A_CLUSTER * clusters) > *SURVEYED.end() {
        return Ok(None);
    }
    let places = places(pilot, clusters, rng);
    let sample = pilot.filled.select(&places);
    let distinct = Distinct::of(&sample.rows, runtime)?;
    if distinct.firsts.len() < clusters {
        return Ok(None);
    }
    let survey =
        Survey::new(&sample, distinct, clusters, matches!(form, Form::Shaped(..)), space, runtime)?;
    let (partitions, graph) = survey.partitions(rng)?;
    rows.pack::<f64>(runtime)?;
    let refine = |partition: &Vec<i64>| {
        let first = form.of_labels(sample.rows.view(), &sample.weights, partition, clusters);
        let Some(mut fitted) = form.refine(rows, first.model, runtime)? else { return Ok(None) };
        fitted.misfit -= fitted.overlap(rows, &pilot.filled.weights, runtime)?;
        let labels = labels(rows, &fitted.model, runtime)?;
        let labels: Vec<_> = places.iter().map(|&place| labels[place].max(0)).collect();
        Ok(Some((fitted, labels)))
    };
    let mut ends: Vec<_> = runtime.map(partitions.iter(), refine)?.into_iter().flatten().collect();
    ends.sort_by(|a, b| a.0.misfit.total_cmp(&b.0.misfit));
    let [(likeliest, labels), _, ..] = &ends[..] else { return Ok(ends.pop().map(|end| end.0)) };

    // The misfit takes features to be independent within a cluster. The less they are, the more
    // it matters that neighbours stay together.
    let residuals = Residuals::new(&sample, labels, &likeliest.model.centers);
    let cut_weight = residuals.redundancy(&space.steps, freedom(pilot, clusters));
    let scored = ends.into_iter().map(|(fitted, labels)| {
        (fitted.misfit + cut_weight * graph.normalized_cut(&labels, clusters), fitted)
    });
    Ok(scored.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, fitted)| fitted))
}

/// The pilot's rows to survey: the farthest, and a random choice of the others.
fn places(pilot: &Pilot, clusters: usize, rng: &mut Rng) -> Vec<usize> {
    let count = (SURVEYED_A_CLUSTER * clusters).clamp(*SURVEYED.start(), *SURVEYED.end());
    let mut places: Vec<_> = (pilot.drawn..pilot.filled.weights.len()).take(count / 10).collect();
    let mut drawn: Vec<_> = (0..pilot.drawn).collect();
    rng.shuffle(&mut drawn);
    places.extend(drawn.into_iter().take(count - places.len()));
    places
}

fn without_offsets(data: Data, pilot: &Pilot, rows: &Rows, fitted: Fitted) -> Result<Model> {
    let mut weights = fitted.model.geometry.weights().cloned().expect("a shaped model");
    Shapes::level(&mut weights);
    let mut model = Model {
        geometry: Geometry::Diagonal(weights.clone()),
        ..Model::crisp(fitted.model.centers)
    };
    let distances = distances(rows, &model, data.runtime)?;
    let factors = stretch::factors(&distances, &pilot.filled.weights, &fitted.masses.to_vec());
    weights *= &Array1::from(factors).insert_axis(Axis(1));
    (model.geometry, model.unit) = (Geometry::Diagonal(weights), data.space.magnitude.powi(2));
    Ok(model)
}
