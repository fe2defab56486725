//! Alternates passes and a method's updates until the centres rest (Algorithm 2).

use dyn_clone::DynClone;
use ndarray::Array2;

use super::{Assignment, Model, Moments, Source, Viewpoints};
use crate::data::Space;
use crate::error::Result;
use crate::runtime::Runtime;
use crate::simd::sweep::squared_distance;

/// A clustering method's rules. The defaults are those of fuzzy c-means. Each fit works on a
/// clone, which keeps whatever the method learns beside the [`Model`].
pub trait Method: DynClone + Send + Sync {
    /// The model for the first pass.
    fn prepare(&mut self, centers: Array2<f64>, m: f64, problem: &Problem) -> Result<Model> {
        Ok(problem.model(centers, Assignment::Fuzzy { m }))
    }

    /// Whether the method can go on from a start that gives each cluster its own distance weights.
    fn takes_shapes(&self) -> bool {
        false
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

/// Data to be clustered, and when to stop.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    pub source: &'a dyn Source,
    pub space: &'a Space,
    pub viewpoints: &'a Viewpoints,
    pub max_iter: usize,
    /// Relative to the widest feature's range.
    pub tol: f64,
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

    pub fn iterate(&self, Estimate { mut model, mut method }: Estimate) -> Result<Solution> {
        let (space, runtime) = (self.space, self.runtime);
        let tolerance = self.tol * space.widest_range();
        let (mut history, mut converged) = (Vec::new(), false);
        let mut moments = self.source.moments(&model, runtime)?;
        while !converged && history.len() < self.max_iter {
            runtime.report(self.stage, history.len(), self.max_iter);
            let mut centers = method.centers(&model, &moments);
            self.viewpoints.pin(&mut centers);
            let [new, old] = [&centers, &model.centers].map(|centers| centers.as_standard_layout());
            let [new, old] =
                [&new, &old].map(|centers| centers.as_slice().expect("standard layout"));
            converged = squared_distance(new, old).sqrt() < tolerance;
            let mut next = model.moved(centers);
            method.reweigh(&mut next, &Step { previous: &model, moments: &moments, space });
            model = next;
            moments = self.source.moments(&model, runtime)?;
            history.push(method.objective(&model, &moments, space));
        }
        Ok(Solution { model, method, moments, history, converged })
    }
}
