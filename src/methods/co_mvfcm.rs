//! Co-MVFCM (Wirel. Commun. Mob. Comput. 2021, 9963133), reconstructed from the paper's prose:
//! Co-FKM with learned view weights. `J = sum_s w_s^q Q_s`, with `Q_s = sum MIX(u^m)^s D^s`.

use ndarray::{Array1, Array2};

use super::co_fkm::Views;
use super::rules::{normalize, relative_powers, share_inversely};
use super::{Bounds, Context, Entry, Parameters, Preset};
use crate::data::Space;
use crate::error::Result;
use crate::fuzzy::{Assignment, Collaboration, Consensus, Method, Model, Problem, Step};

pub const ENTRY: Entry =
    Entry { multiview: true, pilots_itself: true, ..Entry::new("co-mvfcm", build) };

/// Unshrunk weights give nearly everything to the narrowest view.
const AUTO_SHRINKAGE: f64 = 2.0;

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
        exponent: parameters.number("weight_exponent", 2.0, Bounds::ABOVE_ONE)?,
        shrinkage: if context.preset == Preset::Auto { AUTO_SHRINKAGE } else { 0.0 },
    }))
}

impl CoMvfcm {
    fn set_weights(&self, model: &mut Model, m: f64, weights: &Array1<f64>, space: &Space) {
        let (factors, unit) = relative_powers(weights, self.exponent, space);
        // The scaling has already put the agreements into the distances.
        let mut weights = weights * &space.agreements;
        normalize(weights.view_mut());
        let (factors, weights) = (factors.to_vec(), weights.to_vec());
        let (strength, consensus) = (self.views.collaboration, Consensus::Arithmetic);
        let views = Collaboration { strength, factors, weights, consensus };
        (model.assignment, model.unit) = (Assignment::Collaborative { m, views }, unit);
    }
}

impl Method for CoMvfcm {
    fn prepare(&self, centers: Array2<f64>, m: f64, problem: &Problem) -> Result<Model> {
        let mut model = problem.model(centers, Assignment::Fuzzy { m });
        self.set_weights(&mut model, m, &self.views.starting_weights(problem.space)?, problem.space);
        Ok(model)
    }

    fn learns_view_weights(&self) -> bool {
        self.views.fixed_weights.is_none()
    }

    fn reweigh(&self, model: &mut Model, step: &Step) {
        if self.views.fixed_weights.is_some() || step.space.width() == 0 {
            return;
        }
        let live: Vec<_> = (0..step.space.views.len()).filter(|&s| !step.space.views[s].is_empty()).collect();
        let mut costs: Array1<f64> = live.iter().map(|&s| view_cost(s, &model.centers, step) / step.space.agreements[s]).collect();
        costs += self.shrinkage * costs.sum() / live.len() as f64;
        share_inversely(costs.view_mut(), self.exponent);
        let mut weights = Array1::zeros(step.space.views.len());
        live.iter().zip(costs).for_each(|(&s, weight)| weights[s] = weight);
        self.set_weights(model, model.assignment.m(), &weights, step.space);
    }
}

/// `Q_s` at the new centres: the pass's cost, corrected for their move, so no `S2` is needed.
/// It is scaled up for the view's gaps, lest they pass for compactness.
fn view_cost(view: usize, centers: &Array2<f64>, step: &Step) -> f64 {
    let (Step { previous, moments, space }, counts) = (step, step.moments.counts());
    let (features, mut change, mut seen) = (space.views[view].clone(), 0.0, 0.0);
    for i in 0..centers.nrows() {
        for k in features.clone() {
            let (new, old) = (centers[[i, k]], previous[[i, k]]);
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
