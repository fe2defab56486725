//! Co-MVFCM (Wirel. Commun. Mob. Comput. 2021, 9963133), reconstructed from the paper's prose:
//! Co-FKM with learned view weights. `J = sum_s w_s^q Q_s`, with `Q_s = sum MIX(u^m)^s D^s`.

use ndarray::Array2;

use super::keywords::WEIGHT_EXPONENT;
use super::rules::{normalize, raise_relatively, share_inversely};
use super::views::Views;
use super::{Context, Entry, Parameters, Preset};
use crate::data::Space;
use crate::error::Result;
use crate::fuzzy::{Assignment, Collaboration, Consensus, Method, Model, Problem, Step};

pub const ENTRY: Entry =
    Entry { multiview: true, pilots_itself: true, ..Entry::new("co-mvfcm", build) };

/// Unshrunk weights give nearly everything to the narrowest view.
const AUTO_SHRINKAGE: f64 = 2.0;

#[derive(Clone)]
struct CoMvfcm {
    views: Views,
    /// `q`
    exponent: f64,
    /// How many mean costs are added to each view's cost before it is weighed.
    shrinkage: f64,
}

fn build(parameters: &mut Parameters, context: Context) -> Result<Box<dyn Method>> {
    Ok(Box::new(CoMvfcm {
        views: Views::read(parameters, context, 1.0)?,
        exponent: parameters.number(&WEIGHT_EXPONENT, 2.0)?,
        shrinkage: if context.preset == Preset::Auto { AUTO_SHRINKAGE } else { 0.0 },
    }))
}

impl CoMvfcm {
    /// Derives the views' factors from their weights `w`, and returns the distance unit.
    fn apply_weights(&self, views: &mut Collaboration, space: &Space) -> f64 {
        views.factors.clone_from(&views.weights);
        let unit = raise_relatively(&mut views.factors, self.exponent, space);
        // The scaling has already put the agreements into the distances.
        views.weights.iter_mut().zip(&space.agreements).for_each(|(w, agreement)| *w *= agreement);
        normalize((&mut views.weights).into());
        unit
    }
}

impl Method for CoMvfcm {
    fn prepare(&mut self, centers: Array2<f64>, m: f64, problem: &Problem) -> Result<Model> {
        let weights = self.views.starting_weights(problem.space)?.to_vec();
        let (strength, consensus) = (self.views.collaboration, Consensus::Arithmetic);
        let mut views = Collaboration { strength, factors: Vec::new(), weights, consensus };
        let unit = self.apply_weights(&mut views, problem.space);
        Ok(Model { unit, ..problem.model(centers, Assignment::Collaborative { m, views }) })
    }

    fn learns_view_weights(&self) -> bool {
        self.views.fixed_weights.is_none()
    }

    fn reweigh(&mut self, model: &mut Model, step: &Step) {
        let (space, Assignment::Collaborative { views, .. }) = (step.space, &mut model.assignment)
        else {
            unreachable!("a model that this method prepared")
        };
        if self.views.fixed_weights.is_some() || space.width() == 0 {
            return;
        }
        let (costs, mut total, mut live) = (&mut views.weights, 0.0, 0.0);
        for (view, cost) in costs.iter_mut().enumerate() {
            // A view of constant columns costs nothing, but must get no weight.
            *cost = f64::INFINITY;
            if !space.views[view].is_empty() {
                *cost = view_cost(view, &model.centers, step) / space.agreements[view];
                (total, live) = (total + *cost, live + 1.0);
            }
        }
        costs.iter_mut().for_each(|cost| *cost += self.shrinkage * total / live);
        share_inversely(costs.into(), self.exponent);
        model.unit = self.apply_weights(views, space);
    }
}

/// `Q_s` at the new centres: the pass's cost, corrected for their move, so no `S2` is needed.
/// It is scaled up for the view's missing values, lest they pass for compactness.
fn view_cost(view: usize, centers: &Array2<f64>, step: &Step) -> f64 {
    let (Step { previous, moments, space }, counts) = (step, step.moments.counts());
    let (features, mut change, mut seen) = (space.views[view].clone(), 0.0, 0.0);
    for i in 0..centers.nrows() {
        for k in features.clone() {
            let (new, old) = (centers[[i, k]], previous.centers[[i, k]]);
            let count = counts[[i, k.min(counts.ncols() - 1)]];
            change += (new - old) * ((new + old) * count - 2.0 * moments.first[[i, k]]);
            seen += count;
        }
    }
    let cost = (moments.cost.row(view).sum() + change).max(0.0);
    if moments.observed.is_none() || seen == 0.0 {
        return cost;
    }
    let mass = moments.mass.row(view.min(moments.mass.nrows() - 1)).sum();
    cost / seen * mass * features.len() as f64
}
