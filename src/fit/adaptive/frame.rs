//! A sample in the features that one kind of covariance is fitted in, and the fits on it.

use std::f64::consts::TAU;

use fastrand::Rng;
use ndarray::{Array1, Array2, Axis};

use super::soften::agreement;
use crate::data::{CurveKind, FeatureMap, Rows, Sample, Scaling, Space};
use crate::error::Result;
use crate::fit::sampled::{labels, packed_rows};
use crate::fit::scale::Scaled;
use crate::fit::start::matching;
use crate::fit::starts::KMeans;
use crate::fuzzy::{
    Estimate, Method, Model, Moments, Problem, Source, Step, Tolerance, Viewpoints,
};
use crate::methods::adaptive::{Adaptive, Covariance, Recipe};
use crate::runtime::Runtime;

/// A row is far if it lies this many deviations out in some feature, as the fences of a normal
/// column do.
const FAR: f64 = 11.0;
/// A cluster is small below this share of an even size. Unless it lies `APART` deviations from the
/// others, it is then taken for stray rows.
const SMALL: f64 = 0.1;
const APART: f64 = 6.0;
const STRAY_DOUBT: f64 = 1.0;
const MAX_SOFT_STEPS: usize = 100;

pub struct Frame<'a> {
    pub scaled: &'a Scaled,
    pub features: FeatureMap,
    /// Its weights sum to the rows' worth of evidence that it holds.
    pub sample: Sample,
    pub space: Space,
    pub method: Adaptive,
    pub viewpoints: Viewpoints,
    /// How many leading features a full covariance spans.
    pub tilted: usize,
    /// Whether passes run in `f32`, which is enough to tell starts apart.
    pub is_quick: bool,
    /// What takes a mean log-likelihood here to the input's units.
    pub log_jacobian: f64,
}

/// A frame that is ready for passes.
pub struct Arena<'a> {
    pub frame: &'a Frame<'a>,
    rows: Rows<'a>,
    is_far: Vec<bool>,
    runtime: &'a Runtime<'a>,
}

/// A model of a frame's sample. Its figures are in nats a row.
#[derive(Clone)]
pub struct Candidate {
    pub model: Model,
    pub log_likelihood: f64,
    /// Each cluster's mean `-ln(top posterior)`.
    pub doubts: Array1<f64>,
    pub shares: Array1<f64>,
    pub has_far_group: bool,
    /// BIC's, for the parameters.
    pub price: f64,
}

impl<'a> Frame<'a> {
    /// `columns` are scaled as `scaled` says, and are `worth` so many rows.
    pub fn new(
        scaled: &'a Scaled,
        mut columns: Sample,
        worth: f64,
        features: FeatureMap,
        recipe: Recipe,
    ) -> Self {
        let total: f64 = columns.weights.iter().sum();
        columns.weights.iter_mut().for_each(|weight| *weight = *weight / total * worth);
        let shares = Array1::from(columns.weights.clone()) / worth;
        let log_jacobian = log_jacobian(&scaled.scaling, &columns.rows, &shares);
        let (sample, variances, floors) = match features.axes() {
            None => (columns, scaled.space.variances.clone(), scaled.floors()),
            Some(axes) => {
                let mut sample = columns.filled();
                sample.rows = sample.rows.dot(&axes.t());
                let limit = FAR * FAR * scaled.space.variances.sum();
                let variances = shares.dot(&sample.rows.mapv(|x| (x * x).min(limit)));
                (sample, variances, Array1::zeros(axes.nrows()))
            }
        };
        let (tilted, space) = (
            variances.len().min(recipe.max_components),
            Space::with_variances(variances, worth, 0),
        );
        let (method, viewpoints) = (Adaptive { recipe, floors }, Viewpoints::None);
        Self {
            scaled,
            features,
            sample,
            space,
            method,
            viewpoints,
            tilted,
            is_quick: true,
            log_jacobian,
        }
    }

    pub fn scaling(&self) -> Scaling {
        Scaling { features: self.features.clone(), ..self.scaled.scaling.clone() }
    }

    pub fn arena(&'a self, runtime: &'a Runtime) -> Result<Arena<'a>> {
        let limits = (&self.space.variances + &self.method.floors) * (FAR * FAR);
        let is_far = self
            .sample
            .rows
            .map_axis(Axis(1), |row| row.iter().zip(&limits).any(|(x, limit)| x * x > *limit));
        Ok(Arena {
            frame: self,
            rows: packed_rows(&self.sample, self.is_quick, runtime)?,
            is_far: is_far.to_vec(),
            runtime,
        })
    }

    /// The log-density of a row that is far in every feature, under one cluster of all rows. No row
    /// counts as less likely, so stray rows cannot buy themselves a cluster.
    fn min_log_density(&self) -> f64 {
        let (nu, width) = (self.method.recipe.degrees_of_freedom, self.space.width() as f64);
        let volume = self.space.variances.mapv(|variance| (TAU * variance.max(1e-30)).ln()).sum();
        -((nu + width) * (FAR * FAR * width / nu).ln_1p() + volume) / 2.0
    }
}

/// The mean logarithm of the slopes of the map to the scaled `columns`.
fn log_jacobian(scaling: &Scaling, columns: &Array2<f64>, shares: &Array1<f64>) -> f64 {
    let of_column = |(k, values): (usize, ndarray::ArrayView1<f64>)| {
        let column = &scaling.columns[k];
        let (curve, unit) =
            (column.curve.filter(|curve| curve.kind == CurveKind::Asinh), column.unit);
        let least = unit.ln() + curve.map_or(0.0, |curve| curve.width.ln());
        let log_cosh = |y: f64| if y.abs() > 20.0 { y.abs() - 2f64.ln() } else { y.cosh().ln() };
        let stretch = |x: f64| least + curve.map_or(0.0, |_| log_cosh(x * unit + column.origin));
        values
            .iter()
            .zip(shares)
            .filter(|(x, _)| !x.is_nan())
            .map(|(&x, share)| share * stretch(x))
            .sum::<f64>()
    };
    -scaling.live_columns().zip(columns.columns()).map(of_column).sum::<f64>()
}

impl Arena<'_> {
    /// The model of a partition. Rows with a negative label are left out, and so are far rows,
    /// unless they are most of their cluster.
    pub fn model_of(&self, labels: &[i64], clusters: usize, covariance: Covariance) -> Model {
        let Frame { sample, space, method, viewpoints, tilted, .. } = self.frame;
        let mut excess = vec![0i64; clusters];
        for (&label, &is_far) in labels.iter().zip(&self.is_far).filter(|(label, _)| **label >= 0) {
            excess[label as usize] += if is_far { 1 } else { -1 };
        }
        let kept = |(&label, &is_far): (&i64, &bool)| {
            if is_far && label >= 0 && excess[label as usize] < 0 { -1 } else { label }
        };
        let labels: Vec<_> = labels.iter().zip(&self.is_far).map(kept).collect();
        let tilted = if covariance == Covariance::Full { *tilted } else { 0 };
        let (previous, moments) =
            Moments::of_partition(sample.rows.view(), &sample.weights, &labels, (clusters, tilted));
        let mut model = Model::crisp(previous.centers.clone());
        if covariance != Covariance::Spherical {
            model = previous.clone();
            method
                .clone()
                .reweigh(&mut model, &Step { previous: &previous, moments: &moments, space });
            if let Some(mixture) = model.assignment.mixture_mut() {
                mixture.is_crisp = true;
            }
        }
        if let Viewpoints::Known(known) = viewpoints {
            model.renumber(&matching(&model.centers, known));
        }
        viewpoints.pin(&mut model.centers);
        model
    }

    /// Nothing, if a cluster is left without rows.
    pub fn refine(&self, model: Model, max_iter: usize) -> Result<Option<Candidate>> {
        let (Self { rows: source, runtime, .. }, Frame { space, method, viewpoints, .. }) =
            (self, self.frame);
        let tolerance = Tolerance::SamplingError;
        let problem =
            Problem { source, space, viewpoints, max_iter, tolerance, stage: "starting", runtime };
        let solution = problem
            .iterate(Estimate { model: self.floored(model), method: Box::new(method.clone()) })?;
        let mixture = self.floored(method.as_mixture(&solution.model, &solution.moments));
        let moments = match solution.model.assignment.mixture() {
            Some(_) => solution.moments,
            None => source.moments(&mixture, runtime)?,
        };
        let (census, count) = (moments.census(), space.count());
        let (mut doubts, shares, mut has_far_group) =
            (&census.doubts / &census.claims, &census.claims / count, false);
        for i in (0..shares.len()).filter(|&i| shares[i] * (shares.len() as f64) < SMALL) {
            // A few rows from another cluster's tail always look sure of themselves.
            if lies_apart(&mixture, i) { has_far_group = true } else { doubts[i] = STRAY_DOUBT }
        }
        let candidate = Candidate {
            log_likelihood: self.frame.log_jacobian - moments.penalty / count,
            doubts,
            has_far_group,
            shares,
            price: parameters(&solution.model) as f64 * count.ln() / (2.0 * count),
            model: solution.model,
        };
        Ok((method.admits(&moments) && candidate.log_likelihood.is_finite()).then_some(candidate))
    }

    /// Whether the candidate is surely no better than one cluster. Its shapes and sizes are then
    /// chance, and would only shrink some clusters to a few stray rows.
    pub fn shows_nothing(&self, candidate: &Candidate) -> Result<bool> {
        let Frame { sample, space, method: Adaptive { recipe, .. }, viewpoints, .. } = self.frame;
        if candidate.model.clusters() == 1 || !matches!(viewpoints, Viewpoints::None) {
            return Ok(false);
        }
        let whole =
            self.model_of(&vec![0; sample.weights.len()], 1, Covariance::of(&candidate.model));
        let Some(whole) = self.refine(whole, 3)? else { return Ok(false) };
        let chance =
            (parameters(&candidate.model) - parameters(&whole.model)) as f64 / space.count();
        let gain = self.unblurred(candidate) - self.unblurred(&whole);
        Ok(chance < recipe.max_chance
            && gain < chance + recipe.min_gain
            && !candidate.has_far_group)
    }

    /// The best of k-means from the `rival`'s centres and from a few draws.
    pub fn k_means(&self, rival: Model, rng: &mut Rng) -> Result<Model> {
        let sample = self.frame.sample.clone().filled();
        let k_means = KMeans::new(&sample, self.runtime)?;
        let (drawn, given) =
            (k_means.best_of_draws(rival.clusters(), rng)?, k_means.from(rival.centers)?);
        Ok(Model::crisp(if drawn.cost < given.cost || given.has_empty() {
            drawn.centers
        } else {
            given.centers
        }))
    }

    /// EM from a crisp fit, which removes its bias where clusters overlap. The crisp fit stands if
    /// soft steps lead to other clusters, as they do where a flag or a code alone parts them.
    pub fn polish(&self, crisp: Candidate, max_iter: usize) -> Result<Model> {
        let (before, crisp) = (self.unblurred(&crisp), crisp.model);
        let mut soft = crisp.clone();
        let Some(mixture) = soft.assignment.mixture_mut() else { return Ok(crisp) };
        mixture.is_crisp = false;
        let Some(soft) = self.refine(soft, max_iter.min(MAX_SOFT_STEPS))? else { return Ok(crisp) };
        let kept = agreement(
            &self.labels(&crisp)?,
            &self.labels(&soft.model)?,
            &self.frame.sample.weights,
            crisp.clusters(),
        );
        let Recipe { min_kept, min_gain, .. } = self.frame.method.recipe;
        Ok(if kept >= min_kept && self.unblurred(&soft) >= before - min_gain {
            soft.model
        } else {
            crisp
        })
    }

    pub fn labels(&self, model: &Model) -> Result<Vec<i64>> {
        labels(&self.rows, model, self.runtime)
    }

    /// About the log-likelihood of the values as they are, without the spread that the floors add.
    fn unblurred(&self, Candidate { model, log_likelihood, shares, .. }: &Candidate) -> f64 {
        let blur =
            |weights: &Array2<f64>| shares.dot(&weights.dot(&self.frame.method.floors)) / 2.0;
        log_likelihood + model.geometry.weights().map_or(0.0, blur)
    }

    fn floored(&self, mut model: Model) -> Model {
        if let Some(mixture) = model.assignment.mixture_mut() {
            mixture.min_log_density = self.frame.min_log_density();
        }
        model
    }
}

fn lies_apart(model: &Model, cluster: usize) -> bool {
    let mut squares =
        model.geometry.squares(&(&model.centers - &model.centers.row(cluster))) * &model.factors;
    squares[cluster] = f64::INFINITY;
    // A cluster's own rows lie at about the number of features.
    squares.iter().all(|&square| square > 2.0 * model.centers.ncols() as f64 + APART * APART)
}

fn parameters(model: &Model) -> usize {
    let ((clusters, width), tilted) = (model.centers.dim(), model.geometry.tilted());
    clusters
        * match Covariance::of(model) {
            Covariance::Spherical => width,
            Covariance::Diagonal => 2 * width + 1,
            Covariance::Full => width + tilted + 1 + tilted * (tilted - 1) / 2,
        }
}

impl Candidate {
    /// Clusters count alike in the doubt, so that a small clear one is worth as much as a large one.
    pub fn score(&self, recipe: &Recipe) -> f64 {
        self.log_likelihood - recipe.doubt_price * self.doubts.mean().unwrap_or(0.0)
    }
}
