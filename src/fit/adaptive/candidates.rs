//! Fits candidate models to a sample, and scores them.

use ndarray::Array1;

use super::feature_space::FeatureSpace;
use crate::data::Rows;
use crate::error::Result;
use crate::fit::sampled::labels;
use crate::fit::start::matching;
use crate::fuzzy::{
    Estimate, Method, Model, Moments, Problem, Source, Step, Tolerance, Viewpoints,
};
use crate::methods::adaptive::{Covariance, Recipe};
use crate::runtime::Runtime;

/// A cluster is small below this share of an even size. Unless it lies `APART` deviations from the
/// others, it is then taken for stray rows.
const SMALL: f64 = 0.1;
const APART: f64 = 6.0;
const STRAY_UNCERTAINTY: f64 = 1.0;

/// A feature space that is ready for passes.
pub struct Evaluator<'a> {
    pub feature_space: &'a FeatureSpace<'a>,
    rows: Rows<'a>,
    is_far: Vec<bool>,
    pub runtime: &'a Runtime<'a>,
}

/// A model of a feature space's sample. Its figures are in nats per row.
#[derive(Clone)]
pub struct Candidate {
    pub model: Model,
    pub log_likelihood: f64,
    /// Each cluster's mean `-ln(top posterior)`.
    pub uncertainties: Array1<f64>,
    pub shares: Array1<f64>,
    pub has_far_group: bool,
    /// The BIC penalty for the parameters.
    pub price: f64,
}

impl<'a> Evaluator<'a> {
    pub fn new(feature_space: &'a FeatureSpace, runtime: &'a Runtime) -> Result<Self> {
        let rows = feature_space.rows(runtime)?;
        Ok(Self { feature_space, rows, is_far: feature_space.far_rows(), runtime })
    }

    /// The model of a partition. Rows with a negative label are left out, and so are far rows,
    /// unless they are most of their cluster.
    pub fn model_of(&self, labels: &[i64], clusters: usize, covariance: Covariance) -> Model {
        let FeatureSpace { sample, codes, space, method, viewpoints, tilted, .. } =
            self.feature_space;
        let mut excess = vec![0i64; clusters];
        for (&label, &is_far) in labels.iter().zip(&self.is_far).filter(|(label, _)| **label >= 0) {
            excess[label as usize] += if is_far { 1 } else { -1 };
        }
        let kept = |(&label, &is_far): (&i64, &bool)| {
            if is_far && label >= 0 && excess[label as usize] < 0 { -1 } else { label }
        };
        let labels: Vec<_> = labels.iter().zip(&self.is_far).map(kept).collect();
        let tilted = if covariance == Covariance::Full { *tilted } else { 0 };
        let (previous, mut moments) =
            Moments::of_partition(sample.rows.view(), &sample.weights, &labels, (clusters, tilted));
        if let Some(codes) = codes {
            moments.tallies = codes.tallies(&sample.weights, &labels, clusters);
        }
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

    /// `None` if a cluster is left without rows.
    pub fn refine(&self, model: Model, max_iter: usize) -> Result<Option<Candidate>> {
        let (Self { rows: source, runtime, .. }, FeatureSpace { space, method, viewpoints, .. }) =
            (self, self.feature_space);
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
        let (mut uncertainties, shares, mut has_far_group) =
            (&census.uncertainties / &census.claims, &census.claims / count, false);
        for i in (0..shares.len()).filter(|&i| shares[i] * (shares.len() as f64) < SMALL) {
            // A few rows from another cluster's tail always look sure of themselves.
            if lies_apart(&mixture, i) {
                has_far_group = true
            } else {
                uncertainties[i] = STRAY_UNCERTAINTY
            }
        }
        let candidate = Candidate {
            log_likelihood: self.feature_space.log_jacobian - moments.penalty / count,
            uncertainties,
            has_far_group,
            shares,
            price: self.parameters(&solution.model) as f64 * count.ln() / (2.0 * count),
            model: solution.model,
        };
        Ok((method.admits(&moments) && candidate.log_likelihood.is_finite()).then_some(candidate))
    }

    pub fn labels(&self, model: &Model) -> Result<Vec<i64>> {
        labels(&self.rows, model, self.runtime)
    }

    pub fn parameters(&self, model: &Model) -> usize {
        let ((clusters, width), tilted) = (model.centers.dim(), model.geometry.tilted());
        let of_numbers = match Covariance::of(model) {
            Covariance::Spherical => width,
            Covariance::Diagonal => 2 * width + 1,
            Covariance::Full => width + tilted + 1 + tilted * (tilted - 1) / 2,
        };
        clusters * (of_numbers + self.feature_space.method.level_parameters())
    }

    fn floored(&self, mut model: Model) -> Model {
        if let Some(mixture) = model.assignment.mixture_mut() {
            mixture.min_log_density = self.feature_space.min_log_density();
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

impl Candidate {
    /// The uncertainty is averaged over clusters, not rows, so a small distinct cluster counts
    /// fully.
    pub fn score(&self, recipe: &Recipe) -> f64 {
        self.log_likelihood - recipe.uncertainty_price * self.uncertainties.mean().unwrap_or(0.0)
    }
}
