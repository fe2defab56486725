//! Measures the data in an earlier fit's scaling, so that a fit can go on from that model.

use ndarray::Array1;

use super::settings::{Earlier, Settings};
use crate::data::{Diagnostics, Scaling, Space};
use crate::error::Result;
use crate::fuzzy::Source;
use crate::runtime::Runtime;

/// Data with more cells set aside than this share of its rows has moved on from the model.
const MAX_SET_ASIDE: f64 = 0.1;

pub struct Resumed {
    pub scaling: Scaling,
    /// The same, as the passes need it. The source is left in its columns.
    pub applied: Scaling,
    pub space: Space,
    /// Of the scaled columns.
    pub means: Array1<f64>,
    pub diagnostics: Diagnostics,
}

/// `None` if the scaling no longer suits the data.
pub fn measure(
    source: &mut dyn Source,
    earlier: &Earlier,
    settings: &Settings,
    runtime: &Runtime,
) -> Result<Option<Resumed>> {
    let scaling = Scaling::clone(earlier.predictor.scaling());
    if earlier.predictor.model.clusters() != settings.clusters || !scaling.fits(source.shape()) {
        return Ok(None);
    }
    source.rescale(scaling.to_columns());
    let found = source.statistics(runtime)?;
    let of_each = |value: fn(&crate::data::ColumnStatistics) -> f64| {
        found.columns.iter().map(value).collect::<Array1<f64>>()
    };
    let (variances, means) =
        (of_each(|column| column.deviation.powi(2)), of_each(|column| column.mean));
    let fenced = scaling.columns.iter().filter(|column| column.is_fenced()).count().max(1);
    let rows = found.present as f64;
    let is_lost =
        |column: &crate::data::ColumnStatistics| column.weight == 0.0 || column.range() > 1e12;
    if found.diagnostics.clipped as f64 > MAX_SET_ASIDE * rows * (fenced as f64).sqrt()
        || found.columns.iter().any(is_lost)
    {
        return Ok(None);
    }
    let space = Space {
        ranges: of_each(|column| column.range()),
        means: of_each(|column| column.mean - column.low),
        columns: scaling.live_columns().collect(),
        views: scaling.live_ranges(),
        agreements: Array1::ones(scaling.views.len()),
        magnitude: scaling.magnitude,
        ..Space::with_variances(variances, found.weight, found.present)
    };
    let missing = found.diagnostics.first_missing.is_some()
        || found.diagnostics.clipped > 0
        || source.shape().has_missing_codes();
    Ok(Some(Resumed {
        applied: Scaling { missing, ..scaling.clone() },
        scaling,
        space,
        means,
        diagnostics: found.diagnostics,
    }))
}
