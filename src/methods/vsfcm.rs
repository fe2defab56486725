//! VSFCM as printed (Appl. Sci. 2023, 13(10), 6342). Equation numbers are that paper's.

pub mod untuned;

use ndarray::{Array2, Axis};

use super::rules::{Separation, set_even_weights, set_weights, share_inversely, weights_from};
use super::{Bounds, Context, Entry, Parameters, Preset};
use crate::data::Space;
use crate::error::Result;
use crate::fuzzy::{Assignment, Method, Model, Moments, Problem, Step};

pub const ENTRY: Entry =
    Entry { pins_peak: &[Preset::Paper], pilots_itself: true, ..Entry::new("vsfcm", build) };

const KEYWORDS: [&str; 3] = ["weight_exponent", "weight_penalty", "separation"];

struct Vsfcm {
    /// `t`
    exponent: f64,
    /// `K`
    penalty: f64,
    separation: Separation,
}

fn build(parameters: &mut Parameters, context: Context) -> Result<Box<dyn Method>> {
    let [exponent, penalty, separation] = KEYWORDS;
    if context.preset == Preset::Auto && !KEYWORDS.iter().any(|name| parameters.is_set(name)) {
        KEYWORDS.iter().for_each(|name| drop(parameters.take(name)));
        return Ok(Box::new(untuned::Untuned));
    }
    Ok(Box::new(Vsfcm {
        exponent: parameters.number(exponent, 2.0, Bounds::ABOVE_ONE)?,
        penalty: parameters.number(penalty, 3.0, Bounds::NON_NEGATIVE)?,
        // Eq. 28 always gives 0, because the viewpoint is both a row and a centre.
        separation: Separation(parameters.number(separation, 0.0, Bounds::BELOW_ONE)?),
    }))
}

impl Method for Vsfcm {
    fn prepare(&self, centers: Array2<f64>, m: f64, problem: &Problem) -> Result<Model> {
        let reference = centers.mean_axis(Axis(0));
        let mut model = Model { reference, ..problem.model(centers, Assignment::Fuzzy { m }) };
        set_even_weights(&mut model, self.exponent, problem.space);
        self.separation.set_offsets(&mut model);
        Ok(model)
    }

    fn centers(&self, model: &Model, moments: &Moments) -> Array2<f64> {
        self.separation.centers(model, moments)
    }

    fn reweigh(&self, model: &mut Model, &Step { moments, space, .. }: &Step) {
        let powers = model.weights.as_ref().expect("a weighted model");
        let scatter = moments.scatter(&model.centers, space);
        let weights = weights_from(scatter, model, moments, |i, mut scatter| {
            // Eq. 39, without the separation term: weights would lock onto what it drives to 0.
            let mean = powers.row(i).dot(&scatter) / powers.row(i).sum().max(f64::MIN_POSITIVE);
            let phi = (self.penalty * mean).min(f64::MAX / 2.0);
            self.separation.discount(model, moments, i, &mut scatter);
            scatter.mapv_inplace(|t| t.max(0.0) + phi);
            share_inversely(scatter, self.exponent);
        });
        set_weights(model, weights, self.exponent, space);
        self.separation.set_offsets(model);
    }

    /// Eq. 16. By eq. 39 its middle term is `K` times the cost without the separation term.
    fn objective(&self, model: &Model, moments: &Moments, _: &Space) -> f64 {
        let cost = moments.cost.sum();
        let reward =
            model.offsets.as_ref().map_or(0.0, |offsets| offsets.dot(&moments.seen_masses()));
        model.reported(cost + self.penalty * (cost - reward))
    }
}
