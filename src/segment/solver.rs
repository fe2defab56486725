//! Alternates memberships, centres and gain until the objective stops falling.

use ndarray::Array1;

use super::Settings;
use super::state::State;
use super::sweep::sweep;
use crate::error::Result;
use crate::runtime::Runtime;

/// The objective is quadratic in the centres and in the gain, so any multiple below 2 of the step
/// to the minimum still lowers it.
const OVER_RELAXATION: f64 = 1.9;
/// Steps are lengthened while the cosine between one and the next is above this.
const MIN_ALIGNMENT: f64 = 0.5;

pub struct Solution {
    /// The objective after each sweep.
    pub history: Vec<f64>,
    pub converged: bool,
    /// Over the pixels inside.
    pub total_gain: f64,
}

pub fn solve(state: &mut State, settings: &Settings, runtime: &Runtime) -> Result<Solution> {
    let mut history: Vec<f64> = Vec::new();
    let (mut center_steps, mut gain_steps) = (Relaxation::default(), Relaxation::default());
    loop {
        runtime.report("segmenting", history.len(), settings.max_iter);
        let sums = sweep(state, runtime)?;
        let objective = sums.objective();
        let converged = settings.tolerance > 0.0
            && history.last().is_some_and(|last| last - objective <= settings.tolerance * last);
        history.push(objective);
        if converged || history.len() >= settings.max_iter {
            return Ok(Solution { history, converged, total_gain: sums.gain() });
        }
        let step = center_steps.lengthened(sums.center_step(state.pixels.channels).collect());
        state.centers.iter_mut().zip(step).for_each(|(center, step)| *center += step as f32);
        if let Some(mut gain) = state.gain.take() {
            // Only the ridge sets the gain's scale against the centres', and it would do so slowly.
            let scale = sums.gain_scale();
            gain.multiply(scale);
            state.centers.iter_mut().for_each(|center| *center /= scale as f32);
            gain.coefficients += &gain_steps.lengthened(gain.step(state, runtime)?);
            state.gain = Some(gain);
        }
    }
}

#[derive(Default)]
struct Relaxation(Option<Array1<f64>>);

impl Relaxation {
    fn lengthened(&mut self, step: Array1<f64>) -> Array1<f64> {
        let aligned = self.0.replace(step.clone()).is_some_and(|last| {
            last.dot(&step) > MIN_ALIGNMENT * (last.dot(&last) * step.dot(&step)).sqrt()
        });
        if aligned { step * OVER_RELAXATION } else { step }
    }
}
