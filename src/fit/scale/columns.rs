//! Chooses each column's curve, fences, origin and unit.

use super::profile::Outline;
use super::scaled::{Scaled, scaled_bounds};
use super::{Profile, ScalingBuilder, balances_views, by_columns, crosses, views};
use crate::data::{Column, ColumnStatistics, Scaling, Space};
use crate::error::Result;
use crate::fit::settings::{Scale, Settings};
use crate::runtime::Runtime;
use crate::simd::power_of_two_below;
use ndarray::Array1;

/// The default divides a column by the root of its variance plus this many floors, so that binary
/// and ordinal columns count less wherever distances are plain.
const FLOORS_IN_UNIT: f64 = 4.0;
/// Under min-max, a binary column's variance is brought down to this share of the measurements'
/// median.
const BINARY_VARIANCE_SHARE: f64 = 0.3;

/// One column, while its scaling is being chosen.
pub(super) struct Choice {
    pub column: Column,
    scale: Scale,
    statistics: ColumnStatistics,
    profile: Option<Profile>,
    core: [f64; 2],
}

impl Choice {
    /// Once the column is divided by its unit.
    pub fn variance(&self) -> f64 {
        if self.column.is_live() {
            (self.statistics.deviation / self.column.unit).powi(2)
        } else {
            0.0
        }
    }
}

impl ScalingBuilder {
    /// With `compress`, long tails get their curves.
    pub fn scaled(&self, compress: bool, settings: &Settings, runtime: &Runtime) -> Result<Scaled> {
        let scales = by_columns(&self.scaling, &self.scales).into_iter().enumerate();
        let mut choices: Vec<_> =
            scales.map(|(k, scale)| self.choose(k, scale, compress, settings.adapts())).collect();
        if !settings.adapts() {
            shrink_binary_columns(&mut choices);
        }
        let mut agreements = Array1::ones(self.scales.len());
        if balances_views(settings) {
            views::balance(self, &mut choices);
            agreements = views::weigh_by_agreement(self, &mut choices, settings, runtime)?;
        }
        let mut scaled = self.finish(&choices, settings.adapts());
        scaled.space.agreements = agreements;
        Ok(scaled)
    }

    fn choose(&self, k: usize, scale: Scale, compress: bool, adapts: bool) -> Choice {
        let (mut column, exact) = (self.scaling.columns[k], self.statistics.columns[k]);
        let (profile, mut statistics, mut core) =
            (self.profiles.get(k).copied(), exact, Column::UNCHANGED.fences);
        // Values that differ by rounding alone, such as 0.3 and 0.1 + 0.2, are one value.
        let epsilon = if self.shape.single_precision { f32::EPSILON.into() } else { f64::EPSILON };
        let ulp = epsilon * power_of_two_below::<f64>(exact.low.abs().max(exact.high.abs()));
        if exact.range() <= 4.0 * ulp {
            return Choice {
                column: Column { unit: 0.0, ..column },
                scale,
                statistics,
                profile,
                core,
            };
        }
        if let Some(profile) = profile
            && let Some(outline) = profile.compressed.filter(|_| compress).or(profile.plain)
        {
            let Outline { curve, statistics: inliers, .. } = outline;
            (column.curve, column.fences, core) = (curve, profile.fences, outline.core);
            // The exact figures are better, unless a long tail has got into them.
            if curve.is_some() || crosses(&column, exact) || exact.range() > 2.0 * inliers.range() {
                statistics = inliers;
            }
        }
        // Very uneven row weights can make the deviation vanish beside the range.
        let deviation = statistics.deviation.max(1e-12 * statistics.range());
        column.unit = match (scale, profile) {
            // Standardising would blow up the rarest levels.
            _ if self.scaling.is_indicator(k) => 1.0,
            (Scale::Auto, Some(Profile { ties, .. })) if adapts => {
                (deviation * (1.0 + FLOORS_IN_UNIT * ties).sqrt()).min(f64::MAX)
            }
            (Scale::Auto | Scale::MinMax | Scale::Log, _) => statistics.range(),
            (Scale::Standard, _) => deviation,
            (Scale::Rows(_) | Scale::Off, _) => 1.0,
        };
        Choice { column, scale, statistics, profile, core }
    }

    /// Centres every column, and divides all by the power of two that brings the widest near 1.
    pub(super) fn finish(&self, choices: &[Choice], adapts: bool) -> Scaled {
        let live = || choices.iter().filter(|choice| choice.column.is_live());
        let widest =
            live().map(|choice| choice.statistics.range() / choice.column.unit).reduce(f64::max);
        let is_standard = adapts && self.scales == [Scale::Auto];
        let magnitude = power_of_two_below::<f64>(widest.filter(|_| !is_standard).unwrap_or(1.0));
        let finished = |Choice { column, statistics, .. }: &Choice| Column {
            origin: statistics.mean.clamp(statistics.low, statistics.high),
            unit: (column.unit * magnitude).min(f64::MAX),
            ..*column
        };
        let bounded = |(choice, exact): (&Choice, &ColumnStatistics)| {
            let (column, clipped) = (finished(choice), finished(choice).barely_clipped());
            let overflows = exact.low < clipped.low || clipped.high < exact.high;
            if choice.scale == Scale::Auto && column.is_live() && overflows {
                clipped
            } else {
                column
            }
        };
        let scaling = Scaling {
            columns: choices.iter().zip(&self.statistics.columns).map(bounded).collect(),
            missing: self.has_missing(),
            magnitude,
            ..self.scaling.clone()
        };
        let in_units = |value: fn(&Choice) -> f64| {
            live().map(|choice| value(choice) / finished(choice).unit).collect::<Array1<f64>>()
        };
        let space = Space {
            weight: self.statistics.weight,
            present: self.statistics.present,
            variances: in_units(|choice| choice.statistics.deviation).pow2(),
            ranges: in_units(|choice| choice.statistics.range()),
            means: in_units(|Choice { scale, statistics, .. }| match scale {
                Scale::Auto | Scale::MinMax | Scale::Log => {
                    (statistics.mean - statistics.low).min(f64::MAX)
                }
                Scale::Standard => 0.0,
                Scale::Rows(_) | Scale::Off => statistics.mean,
            }),
            agreements: Array1::ones(self.scales.len()),
            views: scaling.live_ranges(),
            columns: scaling.live_columns().collect(),
            magnitude,
        };
        let core = |choice: &Choice| scaled_bounds(&finished(choice), choice.core);
        Scaled {
            ties: space.columns.iter().map(|&k| self.ties(k)).collect(),
            binary: live()
                .map(|choice| choice.profile.is_some_and(|profile| profile.is_binary))
                .collect(),
            is_free: self.scales == [Scale::Auto],
            cores: live().map(core).collect(),
            categories: self.categories(&scaling),
            scaling,
            space,
        }
    }
}

/// Min-max gives a two-valued column the largest variance there is, so one random binary column
/// would outweigh every measurement.
fn shrink_binary_columns(choices: &mut [Choice]) {
    let automatic = |choice: &Choice| {
        choice.profile.filter(|_| choice.scale == Scale::Auto && choice.column.is_live())
    };
    let measures = choices
        .iter()
        .filter(|choice| automatic(choice).is_some_and(|profile| profile.ties < 0.01));
    let mut variances: Vec<f64> = measures.map(Choice::variance).collect();
    if variances.len() < 2 {
        return;
    }
    variances.sort_by(f64::total_cmp);
    let median = (variances[(variances.len() - 1) / 2] + variances[variances.len() / 2]) / 2.0;
    for choice in choices
        .iter_mut()
        .filter(|choice| automatic(choice).is_some_and(|profile| profile.is_binary))
    {
        choice.column.unit *=
            (choice.variance() / (BINARY_VARIANCE_SHARE * median)).sqrt().max(1.0);
    }
}
