//! Alternates passes and a method's updates until the model rests (Algorithm 2).

use dyn_clone::DynClone;
use ndarray::{Array2, ArrayView1};

use super::{Assignment, Model, Moments, Source, Viewpoints};
use crate::data::Space;
use crate::error::Result;
use crate::runtime::Runtime;
use crate::simd::sweep::squared_distance;

/// A fit that stops at the sampling error seldom takes more, which would not repay a working copy.
const FEW_STEPS: usize = 2;

/// A clustering method's rules. The defaults are those of fuzzy c-means. Each fit works on a
/// clone, which keeps whatever the method learns beside the [`Model`].
pub trait Method: DynClone + Send + Sync {
    /// The model for the first pass.
    fn prepare(&mut self, centers: Array2<f64>, m: f64, problem: &Problem) -> Result<Model> {
        Ok(problem.model(centers, Assignment::Fuzzy { m }))
    }

    fn learns_view_weights(&self) -> bool {
        false
    }

    /// The next centres, before viewpoints are pinned.
    fn centers(&self, model: &Model, moments: &Moments) -> Array2<f64> {
        moments.centers(&model.centers, |_, mean| mean)
    }

    /// Updates the rest of the model, which already has its next centres.
    fn reweigh(&mut self, _model: &mut Model, _step: &Step) {}

    /// The papers' `w`, with rows summing to 1, for methods that learn it.
    fn feature_weights(&mut self) -> Option<&mut Array2<f64>> {
        None
    }

    /// Whether the step to `next` is too small for the data to tell; see
    /// [`Tolerance::SamplingError`].
    fn is_settled(&self, _next: &Model, _step: &Step) -> bool {
        false
    }

    /// Whether a model whose pass gave `moments` may be taken. If not, the fit ends before it.
    fn admits(&self, _moments: &Moments) -> bool {
        true
    }

    /// `J`, from a pass with `model`.
    fn objective(&self, model: &Model, moments: &Moments, _space: &Space) -> f64 {
        model.reported(moments.costs(model).sum() + moments.penalty)
    }

    /// A parameter that was set from the data, by its keyword.
    fn learned(&self, _model: &Model, _space: &Space) -> Option<(&'static str, f64)> {
        None
    }
}

dyn_clone::clone_trait_object!(Method);

type AnyMethod = dyn Method + 'static;

/// A fit in progress.
#[derive(Clone)]
pub struct Estimate {
    pub model: Model,
    pub method: Box<dyn Method>,
}

/// What an update may draw on.
pub struct Step<'a> {
    /// The model that `moments` were summed with.
    pub previous: &'a Model,
    pub moments: &'a Moments,
    pub space: &'a Space,
}

/// When a fit has converged. Moves of the centres are relative to the widest feature's range.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tolerance {
    /// Once the centres move less than this, as the papers have it.
    Centers(f64),
    /// Once the weights of features and views, too, change by less than this share.
    Model(f64),
    /// Once the method finds the next step settled. That step gets no pass, and is left in
    /// [`Solution::next`].
    SamplingError,
}

/// Data to be clustered, and when to stop.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    pub source: &'a dyn Source,
    pub space: &'a Space,
    pub viewpoints: &'a Viewpoints,
    pub max_iter: usize,
    pub tolerance: Tolerance,
    /// How a progress bar calls this work.
    pub stage: &'static str,
    pub runtime: &'a Runtime<'a>,
}

#[derive(Clone)]
pub struct Solution {
    pub model: Model,
    pub method: Box<dyn Method>,
    /// From one more pass with the final model.
    pub moments: Moments,
    /// The objective after each iteration.
    pub history: Vec<f64>,
    pub converged: bool,
    /// One step on from `model`, if that step was too small to be worth a pass of its own.
    pub next: Option<Model>,
}

impl From<Solution> for Estimate {
    fn from(Solution { model, method, .. }: Solution) -> Self {
        Self { model, method }
    }
}

impl Problem<'_> {
    /// A model with plain squared Euclidean distances.
    pub fn model(&self, centers: Array2<f64>, assignment: Assignment) -> Model {
        Model::new(centers, assignment, self.space.magnitude)
    }

    pub fn begin(&self, method: &AnyMethod, centers: Array2<f64>, m: f64) -> Result<Estimate> {
        let mut method = dyn_clone::clone_box(method);
        Ok(Estimate { model: method.prepare(centers, m, self)?, method })
    }

    pub fn solve(&self, method: &AnyMethod, centers: Array2<f64>, m: f64) -> Result<Solution> {
        self.iterate(self.begin(method, centers, m)?)
    }

    pub fn iterate(&self, estimate: Estimate) -> Result<Solution> {
        self.iterate_by(estimate, &|model| self.source.moments(model, self.runtime))
    }

    /// With a `pass` that gives the source's moments in a faster way.
    pub fn iterate_by(
        &self,
        Estimate { mut model, mut method }: Estimate,
        pass: &dyn Fn(&Model) -> Result<Moments>,
    ) -> Result<Solution> {
        let (space, runtime) = (self.space, self.runtime);
        let (mut history, mut converged, mut unmeasured) = (Vec::new(), false, None);
        if self.tolerance != Tolerance::SamplingError {
            self.source.expect_passes(runtime)?;
        }
        let mut moments = pass(&model)?;
        while !converged && history.len() < self.max_iter {
            runtime.report(self.stage, history.len(), self.max_iter);
            let mut centers = method.centers(&model, &moments);
            self.viewpoints.pin(&mut centers);
            let (mut next, step) =
                (model.moved(centers), Step { previous: &model, moments: &moments, space });
            method.reweigh(&mut next, &step);
            let rests = |tol| distance(&next.centers, &model.centers) < tol * space.widest_range();
            converged = match self.tolerance {
                Tolerance::Centers(tol) => rests(tol),
                Tolerance::Model(tol) => {
                    // Rounding can keep the weights from ever resting.
                    let is_stalled = matches!(history[..], [.., before, last] if last >= before);
                    rests(tol) && (is_stalled || reweighing(&next, &model) < tol)
                }
                Tolerance::SamplingError => method.is_settled(&next, &step),
            };
            if converged && self.tolerance == Tolerance::SamplingError {
                unmeasured = Some(next);
                break;
            }
            if history.len() == FEW_STEPS {
                self.source.expect_passes(runtime)?;
            }
            let next_moments = pass(&next)?;
            if !method.admits(&next_moments) && method.admits(&moments) {
                converged = true;
                break;
            }
            (model, moments) = (next, next_moments);
            history.push(method.objective(&model, &moments, space));
        }
        if history.is_empty() {
            history.push(method.objective(&model, &moments, space));
        }
        Ok(Solution { model, method, moments, history, converged, next: unmeasured })
    }
}

fn distance(a: &Array2<f64>, b: &Array2<f64>) -> f64 {
    let [a, b] = [a, b].map(|table| table.as_standard_layout());
    let [a, b] = [&a, &b].map(|table| table.as_slice().expect("standard layout"));
    squared_distance(a, b).sqrt()
}

/// The greatest relative change in a cluster's distance weights, or in the views' factors.
fn reweighing(next: &Model, previous: &Model) -> f64 {
    let change = |a: ArrayView1<f64>, b: ArrayView1<f64>| {
        ((&a - &b).pow2().sum() / a.dot(&a).max(f64::MIN_POSITIVE)).sqrt()
    };
    let of_views = change(next.assignment.factors().into(), previous.assignment.factors().into());
    let weights = next.geometry.weights().into_iter().zip(previous.geometry.weights());
    let clusters = weights.flat_map(|(a, b)| a.rows().into_iter().zip(b.rows()));
    clusters.map(|(a, b)| change(a, b)).fold(of_views, f64::max)
}
