//! Fits a method by its own update rules, from a start and an `m` that may be left to us.

mod collapse;
mod fuzzifier;

use fastrand::Rng;
use ndarray::{Array1, Array2, Axis};

use super::adaptive::{self, outliers};
use super::pilot::{Data, Pilot};
use super::scale::{Scaled, ScalingBuilder};
use super::settings::{Earlier, Init, Settings};
use super::start::{Starter, matching};
use super::starts::{KMeans, Partition, spectral, subsample_indices};
use super::{Fitted, resume, seeding, sparse};
use crate::data::{Diagnostics, Sample, Scaling};
use crate::error::{Error, Result};
use crate::fuzzy::{Estimate, Method, Moments, Problem, Solution, Source, Viewpoints};
use crate::runtime::Runtime;

const MAX_LOOSENESS: f64 = 1.05;

struct PrintedStart {
    centers: Array2<f64>,
    m: f64,
    /// A model that the method has already refined.
    estimate: Option<Estimate>,
    viewpoints: Viewpoints,
    /// The first this many clusters keep the numbers that they start with.
    numbered: usize,
}

pub fn fit(
    source: &mut dyn Source,
    settings: &Settings,
    method: &(dyn Method + 'static),
    runtime: &Runtime,
) -> Result<Fitted> {
    let builder = ScalingBuilder::new(source, settings, runtime)?;
    if let Some(earlier) =
        settings.earlier.as_ref().filter(|earlier| earlier.predictor.floors.is_none())
        && let Some(mut resumed) = resume::measure(source, earlier, settings, runtime)?
    {
        if settings.entry.multiview {
            resumed.space.agreements = builder.scaled(false, settings, runtime)?.space.agreements;
        }
        let data = Data { source, scaling: &resumed.applied, space: &resumed.space, runtime };
        let fitted = solve(
            data,
            settings,
            method,
            going_on(data, settings, method, earlier)?,
            &resumed.scaling,
            resumed.diagnostics,
        )?;
        return Ok(Fitted { means: resumed.means, ..fitted });
    }
    let mut scalings = [builder.scaled(false, settings, runtime)?];
    outliers::judge(source, &builder, &mut scalings, settings, runtime)?;
    let [scaled] = &scalings;
    let (applied, diagnostics) = builder.apply(source, &scaled.scaling, runtime)?;
    runtime.report("starting", 0, 0);
    let data = Data { source, scaling: &applied, space: &scaled.space, runtime };
    solve(
        data,
        settings,
        method,
        start(data, (&builder, scaled), settings, method)?,
        &scaled.scaling,
        diagnostics,
    )
}

fn going_on(
    data: Data,
    settings: &Settings,
    method: &(dyn Method + 'static),
    earlier: &Earlier,
) -> Result<PrintedStart> {
    let (model, viewpoints) =
        (earlier.predictor.model.clone(), Starter::new(data, settings).viewpoints()?);
    let (centers, m) = (model.centers.clone(), settings.m.unwrap_or(model.assignment.m()));
    let first_step = Problem { max_iter: 0, ..data.problem(settings, &viewpoints) };
    let mut method = first_step.begin(method, centers.clone(), m)?.method;
    if let Some(weights) = method.feature_weights() {
        *weights = earlier.feature_weights.select(Axis(1), &data.space.columns);
    }
    Ok(PrintedStart {
        centers,
        m,
        estimate: Some(Estimate { model, method }),
        viewpoints,
        numbered: settings.clusters,
    })
}

fn start(
    data: Data,
    (builder, scaled): (&ScalingBuilder, &Scaled),
    settings: &Settings,
    method: &(dyn Method + 'static),
) -> Result<PrintedStart> {
    let mut starter = Starter::new(data, settings);
    let (rng, numbered) = (&mut Rng::with_seed(settings.seed), settings.numbered());
    let is_sampled = settings.m.is_none() || matches!(settings.init, Init::Auto);
    let cells = (is_sampled && builder.is_sparse(settings) && !data.scaling.missing)
        .then(|| sparse::sample(data, builder, settings.clusters, rng))
        .transpose()?;
    let mut centers = match (starter.given_centers()?, &cells) {
        (Some(centers), _) => centers,
        (None, Some(cells)) => sparse::search(data, cells, settings.clusters, rng)?.0,
        (None, None) => starter
            .pilot()
            .and_then(|(pilot, rng)| first_centers(pilot, scaled, settings, rng, data.runtime))?,
    };
    let viewpoints = starter.viewpoints()?;
    if let Viewpoints::Known(known) = &viewpoints {
        if !matches!(settings.init, Init::Given(_)) {
            centers = centers.select(Axis(0), &matching(&centers, known));
        }
        viewpoints.pin(&mut centers);
    }
    if let Some(m) = settings.m {
        return Ok(PrintedStart { centers, m, estimate: None, viewpoints, numbered });
    }
    let rows = match &cells {
        Some(cells) => cells.rows(data.scaling)?,
        None => data.rows_of(starter.pilot()?.0)?,
    };
    let estimate =
        fuzzifier::choose(data, &rows, (settings, method), &viewpoints, centers.clone())?;
    let m = estimate.model.assignment.m();
    if !matches!(settings.init, Init::Auto) {
        return Ok(PrintedStart { centers, m, estimate: None, viewpoints, numbered });
    }
    let centers = estimate.model.centers.clone();
    Ok(PrintedStart {
        centers,
        m,
        estimate: settings.entry.pilots_itself.then_some(estimate),
        viewpoints,
        numbered,
    })
}

/// The means of the default's clusters. For several views, those that the views' neighbours show,
/// unless they are clearly looser.
fn first_centers(
    pilot: &Pilot,
    scaled: &Scaled,
    settings: &Settings,
    rng: &mut Rng,
    runtime: &Runtime,
) -> Result<Array2<f64>> {
    let (sample, views, clusters) = (&pilot.filled, &scaled.space.views, settings.clusters);
    if clusters == 1 {
        return Ok(Array2::zeros((1, sample.rows.ncols())));
    }
    let means = |sample: &Sample, labels: Partition| {
        Moments::of_partition(sample.rows.view(), &sample.weights, &labels, (clusters, 0)).0.centers
    };
    let Some(labels) = adaptive::partition(pilot, scaled, settings, rng, runtime)? else {
        return seeding::plus_plus::<f64>(sample, clusters, rng, runtime);
    };
    let centers = means(sample, labels);
    let Some(indices) = subsample_indices((pilot.drawn, sample.weights.len()), clusters, rng)
        .filter(|_| views.len() > 1)
    else {
        return Ok(centers);
    };
    let (subsample, k_means) = (sample.select(&indices), KMeans::new(sample, runtime)?);
    let linked = means(&subsample, spectral(&subsample, views, clusters, rng, runtime)?);
    let is_tight =
        k_means.from(linked.clone())?.cost <= MAX_LOOSENESS * k_means.from(centers.clone())?.cost;
    Ok(if is_tight { linked } else { centers })
}

fn solve(
    data: Data,
    settings: &Settings,
    method: &(dyn Method + 'static),
    start: PrintedStart,
    scaling: &Scaling,
    diagnostics: Diagnostics,
) -> Result<Fitted> {
    let problem = data.problem(settings, &start.viewpoints);
    let solve = |m: f64| {
        let solution = match start.estimate.clone() {
            Some(mut estimate) => {
                estimate.model.assignment.set_m(m);
                problem.iterate(estimate)?
            }
            None => problem.solve(method, start.centers.clone(), m)?,
        };
        if !solution.model.centers.iter().chain(&solution.moments.cost).all(|x| x.is_finite())
            || solution.history.iter().any(|objective| objective.is_nan())
        {
            let problem = "the fit overflowed; bring the method's parameters nearer their defaults";
            return Err(Error::Value(problem.into()));
        }
        let safer_m = collapse::safer_m(data, &solution, &start.centers, settings.seed)?;
        Ok((solution, safer_m))
    };
    let (mut solution, mut safer_m) = solve(start.m)?;
    // The sample that chose m can look better clustered than the whole.
    if let Some(m) = safer_m.filter(|_| settings.m.is_none())
        && let (crisper, None) = solve(m)?
    {
        (solution, safer_m) = (crisper, None);
    }
    let Solution { model, mut method, moments, history, converged, .. } = solution;
    Ok(Fitted {
        scaling: scaling.clone(),
        space: data.space.clone(),
        spreads: moments.spreads(&model),
        floors: None,
        centers: model.centers.clone(),
        means: Array1::zeros(data.space.width()),
        feature_weights: method
            .feature_weights()
            .map(|weights| weights.clone())
            .or_else(|| model.geometry.weights().cloned()),
        learned: method.learned(&model, data.space),
        numbered: start.numbered,
        model,
        history,
        converged,
        safer_m,
        diagnostics,
    })
}
