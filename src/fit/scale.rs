//! Chooses each column's scaling from the source's statistics.

use ndarray::Array1;

use super::auto;
use super::settings::{Init, Scale, Settings};
use crate::data::{
    ColumnStatistics, Findings, Logarithm, MOST_EXTREMES, Scaling, Space, Statistics,
};
use crate::error::{Error, Result};
use crate::fuzzy::Source;
use crate::methods::Preset;
use crate::runtime::Runtime;
use crate::simd::power_of_two_below;

pub struct Scaled {
    pub scaling: Scaling,
    pub space: Space,
    pub findings: Findings,
}

/// A scaling while it is being chosen.
pub struct Draft {
    /// Row scalings, clips and logarithms, but no origins or units yet.
    pub scaling: Scaling,
    /// Of the values so far.
    pub statistics: Statistics,
    /// One a column.
    pub scales: Vec<Scale>,
    /// What each column will be divided by; 0 if it is constant.
    pub units: Vec<f64>,
    /// See [`Space::agreements`].
    pub agreements: Array1<f64>,
}

/// Leaves the source in the scaling that it returns.
pub fn scale(source: &mut dyn Source, settings: &Settings, runtime: &Runtime) -> Result<Scaled> {
    let balances = settings.entry.multiview && settings.preset == Preset::Auto;
    let mut draft = Draft::new(source, settings, &settings.scales, runtime)?;
    if balances && let Some(scales) = auto::views::for_sparse(&draft, source, settings, runtime)? {
        draft = Draft::new(source, settings, &scales, runtime)?;
    }
    auto::scale::clip_wild_cells(&mut draft, source, runtime)?;
    let epsilon = if source.shape().single_precision { f32::EPSILON.into() } else { f64::EPSILON };
    let columns = draft.statistics.columns().zip(&draft.scales);
    draft.units = columns.map(|(column, &scale)| unit(column, scale, epsilon)).collect();
    auto::scale::shrink_flags(&mut draft);
    if balances {
        auto::views::balance(&mut draft);
        auto::views::weigh_by_agreement(&mut draft, source, settings, runtime)?;
    }
    let scaled = draft.finish();
    source.rescale(scaled.scaling.clone());
    Ok(scaled)
}

fn unit(column: ColumnStatistics, scale: Scale, epsilon: f64) -> f64 {
    // Values that differ by rounding alone, such as 0.3 and 0.1 + 0.2, are one value.
    let ulp =
        epsilon * power_of_two_below::<f64>(column.lowest[0].abs().max(column.highest[0].abs()));
    match scale {
        _ if column.range() <= 4.0 * ulp => 0.0,
        Scale::Auto | Scale::MinMax | Scale::Log => column.range(),
        // Very uneven row weights can make the deviation vanish beside the range.
        Scale::Standard => column.deviation.max(1e-12 * column.range()),
        Scale::Rows(_) | Scale::Off => 1.0,
    }
}

impl Draft {
    fn new(
        source: &mut dyn Source,
        settings: &Settings,
        of_views: &[Scale],
        runtime: &Runtime,
    ) -> Result<Self> {
        let mut scaling = Scaling::unchanged(source.shape().widths.iter().copied());
        let mut scales = Vec::with_capacity(scaling.columns.len());
        for (view, &scale) in scaling.views.iter_mut().zip(of_views) {
            view.rows = if let Scale::Rows(rows) = scale { Some(rows) } else { None };
            scales.extend(std::iter::repeat_n(scale, view.width));
        }
        for (column, &scale) in scaling.columns.iter_mut().zip(&scales) {
            column.logarithm =
                (scale == Scale::Log).then_some(Logarithm { shift: 0.0, width: 1.0 });
        }
        source.rescale(scaling.clone());
        let counts_values = scales.contains(&Scale::Auto) || matches!(settings.init, Init::Auto);
        let depth = if counts_values { MOST_EXTREMES } else { 1 };
        let statistics = source.statistics(depth, runtime)?;
        statistics.findings.refuse_bad_cells(settings.allows_gaps)?;
        if statistics.present == 0 {
            return Err(Error::Value(
                "sample_weight is zero for every row; nothing is left".into(),
            ));
        }
        if statistics.present < settings.clusters {
            let (clusters, distinct) = (settings.clusters, statistics.present);
            return Err(Error::TooFewRows { clusters, distinct });
        }
        if let Some(column) = statistics.columns().position(|column| column.lowest.is_empty()) {
            let problem = "has no value that is not missing; drop it".into();
            return Err(Error::Input { row: None, column, problem });
        }
        let agreements = Array1::ones(of_views.len());
        Ok(Self { scaling, statistics, scales, units: Vec::new(), agreements })
    }

    /// A column's variance once it is divided by its unit.
    pub fn variance(&self, column: usize) -> f64 {
        match self.units[column] {
            0.0 => 0.0,
            unit => (self.statistics.column(column).deviation / unit).powi(2),
        }
    }

    /// Centres every column, and divides all by the power of two that brings the widest near 1.
    pub fn finish(&self) -> Scaled {
        let (Self { statistics, scales, units, .. }, mut scaling) = (self, self.scaling.clone());
        let live = statistics.columns().zip(units).filter(|(_, unit)| **unit > 0.0);
        let widest = live.map(|(column, unit)| column.range() / unit).reduce(f64::max);
        scaling.magnitude = power_of_two_below::<f64>(widest.unwrap_or(1.0));
        scaling.gaps = statistics.findings.first_gap.is_some();
        for ((column, found), unit) in
            scaling.columns.iter_mut().zip(statistics.columns()).zip(units)
        {
            column.origin = found.mean.clamp(found.lowest[0], found.highest[0]);
            column.unit = (unit * scaling.magnitude).min(f64::MAX);
        }
        let columns: Vec<usize> = scaling.live_columns().collect();
        let [mut variances, mut ranges, mut steps, mut means] =
            [(); 4].map(|()| Array1::zeros(columns.len()));
        for (feature, &k) in columns.iter().enumerate() {
            let (column, unit) = (statistics.column(k), scaling.columns[k].unit);
            variances[feature] = (column.deviation / unit).powi(2);
            ranges[feature] = column.range() / unit;
            steps[feature] = auto::scale::step(column) / unit;
            means[feature] = match scales[k] {
                Scale::Auto | Scale::MinMax | Scale::Log => {
                    (column.mean - column.lowest[0]).min(f64::MAX) / unit
                }
                Scale::Standard => 0.0,
                Scale::Rows(_) | Scale::Off => column.mean / unit,
            };
        }
        let space = Space {
            weight: statistics.weight,
            present: statistics.present,
            variances,
            ranges,
            steps,
            agreements: self.agreements.clone(),
            means,
            views: scaling.live_ranges(),
            magnitude: scaling.magnitude,
            columns,
        };
        Scaled { scaling, space, findings: statistics.findings.clone() }
    }
}
