//! VSFCM as printed (Appl. Sci. 2023, 13(10), 6342). Equation numbers are that paper's.

use ndarray::{Array2, Axis};

use super::keywords::{SEPARATION, WEIGHT_EXPONENT, WEIGHT_PENALTY};
use super::rules::{FeatureWeights, Separation, share_inversely};
use super::{Context, Entry, Parameters, Preset};
use crate::data::Space;
use crate::error::Result;
use crate::fuzzy::{Assignment, Method, Model, Moments, Problem, Step};

pub const ENTRY: Entry =
    Entry { pins_peak: &[Preset::Paper], pilots_itself: true, ..Entry::new("vsfcm", build) };

const KEYWORDS: [&str; 3] = [WEIGHT_EXPONENT.name, WEIGHT_PENALTY.name, SEPARATION.name];

#[derive(Clone)]
struct Vsfcm {
    /// Its exponent is `t`.
    weights: FeatureWeights,
    /// `K`
    penalty: f64,
    separation: Separation,
}

/// Whether [the adaptive rule](super::adaptive) takes the place of the printed one. If so, the
/// printed rule's keywords, which are then all unset, are used up.
pub fn adapts(entry: &Entry, preset: Preset, parameters: &mut Parameters) -> bool {
    let is_unset = |name: &&str| !parameters.is_set(name);
    let adapts =
        entry.name == ENTRY.name && preset == Preset::Auto && KEYWORDS.iter().all(is_unset);
    KEYWORDS.iter().filter(|_| adapts).for_each(|name| drop(parameters.take(name)));
    adapts
}

fn build(parameters: &mut Parameters, _: Context) -> Result<Box<dyn Method>> {
    Ok(Box::new(Vsfcm {
        weights: FeatureWeights::new(parameters.number(&WEIGHT_EXPONENT, 2.0)?),
        penalty: parameters.number(&WEIGHT_PENALTY, 3.0)?,
        // Eq. 28 always gives 0, because the viewpoint is both a row and a centre.
        separation: Separation::new(parameters.number(&SEPARATION, 0.0)?),
    }))
}

impl Method for Vsfcm {
    fn prepare(&mut self, centers: Array2<f64>, m: f64, problem: &Problem) -> Result<Model> {
        self.separation.reference = centers.mean_axis(Axis(0)).expect("a centre");
        let mut model = problem.model(centers, Assignment::Fuzzy { m });
        self.weights.start(&mut model, problem.space);
        self.separation.set_offsets(&mut model);
        Ok(model)
    }

    fn centers(&self, model: &Model, moments: &Moments) -> Array2<f64> {
        self.separation.centers(model, moments)
    }

    fn reweigh(&mut self, model: &mut Model, step @ &Step { moments, space, .. }: &Step) {
        let powers = model.geometry.weights().unwrap_or(&self.weights.shares);
        let shares = self.weights.next(model, step, |i, mut scatter| {
            // Eq. 39, without the separation term: weights would lock onto what it drives to 0.
            let mean = powers.row(i).dot(&scatter) / powers.row(i).sum().max(f64::MIN_POSITIVE);
            let phi = (self.penalty * mean).min(f64::MAX / 2.0);
            self.separation.discount(model, moments, i, &mut scatter);
            scatter.mapv_inplace(|t| t.max(0.0) + phi);
            share_inversely(scatter, self.weights.exponent);
        });
        self.weights.set(shares, model, space);
        self.separation.set_offsets(model);
    }

    fn feature_weights(&mut self) -> Option<&mut Array2<f64>> {
        Some(&mut self.weights.shares)
    }

    /// Eq. 16. By eq. 39 its middle term is `K` times the cost without the separation term.
    fn objective(&self, model: &Model, moments: &Moments, _: &Space) -> f64 {
        let cost = moments.cost.sum();
        let reward = model.offsets.dot(&moments.seen_masses());
        model.reported(cost + self.penalty * (cost - reward))
    }
}
