//! Fits the default, adaptive VSFCM. `docs/defaults.md` gives the statistics.
//!
//! A fit begins with a [`start`], a [`sparse_start`] or a [`resumed`] model. For the first,
//! [`find`] takes a [`glance`] at a sample. Unless that is clear, [`search`] refines the
//! [`proposals`] in each of the [`spaces`] and keeps the best, which gets a [`second_look`] if the
//! data is long, and a [`polish`].
//!
//! [`finish`](mod@finish) then iterates on larger [`samples`] and on all rows. [`soften`] sets `m`,
//! and [`describe`] the feature weights.

mod candidates;
mod describe;
mod feature_space;
mod find;
mod finish;
mod given;
mod glance;
pub mod outliers;
mod polish;
mod proposals;
mod resumed;
mod samples;
mod search;
mod second_look;
mod soften;
mod spaces;
mod sparse_start;
mod start;

use ndarray::Array1;

pub use self::find::partition;
use self::finish::{Inputs, finish};
use super::resume::Resumed;
use super::scale::ScalingBuilder;
use super::settings::Settings;
use super::{Fitted, resume};
use crate::error::Result;
use crate::fuzzy::Source;
use crate::methods::adaptive::Covariance;
use crate::runtime::Runtime;

pub fn fit(
    source: &mut dyn Source,
    settings: &Settings,
    covariance: Option<Covariance>,
    runtime: &Runtime,
) -> Result<Fitted> {
    let builder = ScalingBuilder::new(source, settings, runtime)?;
    if let Some(earlier) = &settings.earlier
        && earlier.predictor.floors.is_some()
        && covariance.is_none_or(|wanted| wanted == Covariance::of(&earlier.predictor.model))
        && let Some(measured) = resume::measure(source, earlier, settings, runtime)?
    {
        let start =
            resumed::start(source, &builder, settings, &earlier.predictor, &measured, runtime)?;
        let m = settings.m.unwrap_or(earlier.predictor.model.assignment.m());
        let Resumed { applied, diagnostics, means, .. } = measured;
        source.rescale(applied.clone());
        let inputs = Inputs { applied, diagnostics, means, m: Some(m) };
        return finish(source, &builder, settings, start, inputs, runtime);
    }
    let start = match builder.is_sparse(settings) {
        true => sparse_start::search(source, &builder, settings, runtime)?,
        false => start::search(source, &builder, settings, covariance, runtime)?,
    };
    let (applied, diagnostics) = builder.apply(source, &start.scaled.scaling, runtime)?;
    let means = Array1::zeros(start.scaled.space.width());
    let inputs = Inputs { applied, diagnostics, means, m: settings.m };
    finish(source, &builder, settings, start, inputs, runtime)
}
