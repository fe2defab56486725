//! Chooses each column's scaling, from the source's statistics and a sample's profiles.

mod kinds;
mod profile;
mod views;

use fastrand::Rng;
use ndarray::{Array1, Axis};

use self::profile::Outline;
pub use self::profile::Profile;
use super::pilot;
use super::sampled::rescaled;
use super::settings::{Scale, Settings};
use crate::data::{
    Column, ColumnStatistics, Curve, CurveKind, Findings, Sample, Scaling, Space, Statistics,
};
use crate::error::{Error, Result};
use crate::fuzzy::Source;
use crate::methods::Preset;
use crate::runtime::{Runtime, chunks};
use crate::simd::power_of_two_below;

/// The default divides a column by the root of its variance plus this many floors, so that flags
/// and codes count less wherever distances are plain.
const FLOORS_IN_UNIT: f64 = 4.0;
/// Under min-max, a flag's variance is brought down to this share of the measurements' median.
const FLAG_VARIANCE_SHARE: f64 = 0.3;

/// A scaling, and what is known of the data in it. The arrays have a value for each live column.
#[derive(Clone)]
pub struct Scaled {
    pub scaling: Scaling,
    pub space: Space,
    /// See [`Profile::ties`]. 0 if the columns were not profiled.
    pub ties: Array1<f64>,
    pub flags: Vec<bool>,
    /// Whether the scale was ours to choose, so that starts may look at the rows in others.
    pub is_free: bool,
    /// The bounds within which the starts see each column.
    pub cores: Vec<[f64; 2]>,
}

/// What is known of the input's columns, from which a scaling can be made.
pub struct Draft {
    /// Row scalings and logarithms, but no origins or units yet.
    scaling: Scaling,
    /// Of the values so far.
    pub statistics: Statistics,
    /// One a view.
    pub scales: Vec<Scale>,
    /// Empty if nothing needs them.
    profiles: Vec<Profile>,
    /// Of rows that are scaled only within themselves.
    sample: Option<Sample>,
    epsilon: f64,
}

/// One column, while its scaling is being chosen.
struct Choice {
    column: Column,
    scale: Scale,
    statistics: ColumnStatistics,
    profile: Option<Profile>,
    core: [f64; 2],
}

impl Scaled {
    /// What is added to every cluster's variance in each column.
    pub fn floors(&self) -> Array1<f64> {
        &self.ties * &self.space.variances * (&self.ties + 1.0)
    }

    /// Rows that are scaled this way, scaled the `other` way.
    pub fn carried(&self, sample: &Sample, other: &Self, runtime: &Runtime) -> Result<Sample> {
        let unscaled = sample.with_rows(self.scaling.unscaled(sample.rows.clone()));
        rescaled(&unscaled, &other.scaling.unbounded(), runtime)
    }

    /// Scaled rows with their gaps filled and their tails cut.
    pub fn within_cores(&self, sample: Sample) -> Sample {
        within(sample, &self.cores)
    }

    /// The same, but only far rows are cut.
    pub fn within_fences(&self, sample: Sample) -> Sample {
        let live = self.scaling.columns.iter().filter(|column| column.is_live());
        within(sample, &live.map(|column| scaled_bounds(column, column.fences)).collect::<Vec<_>>())
    }
}

fn within(sample: Sample, bounds: &[[f64; 2]]) -> Sample {
    let mut sample = sample.filled();
    for mut row in sample.rows.rows_mut() {
        row.iter_mut().zip(bounds).for_each(|(x, [low, high])| *x = x.max(*low).min(*high));
    }
    sample
}

fn scaled_bounds(column: &Column, bounds: [f64; 2]) -> [f64; 2] {
    bounds.map(|bound| if bound.is_finite() { column.scaled(bound) } else { bound })
}

impl Choice {
    /// Once the column is divided by its unit.
    fn variance(&self) -> f64 {
        if self.column.is_live() {
            (self.statistics.deviation / self.column.unit).powi(2)
        } else {
            0.0
        }
    }
}

impl Draft {
    pub fn new(source: &mut dyn Source, settings: &Settings, runtime: &Runtime) -> Result<Self> {
        let mut draft = Self::measure(source, settings, settings.scales.clone(), runtime)?;
        let is_view = settings.entry.multiview;
        let recognize = |(columns, &scale): (std::ops::Range<usize>, &Scale)| match &draft.sample {
            Some(Sample { rows, .. }) if scale == Scale::Auto => {
                let rows = rows.slice_axis(Axis(1), columns.clone().into());
                kinds::recognize(rows, &draft.statistics.columns[columns], is_view)
            }
            _ => scale,
        };
        let scales: Vec<_> =
            draft.scaling.input_ranges().into_iter().zip(&draft.scales).map(recognize).collect();
        if scales != draft.scales {
            draft = Self::measure(source, settings, scales, runtime)?;
        }
        if let Some(sample) = &draft.sample
            && (settings.adapts() || draft.scales.contains(&Scale::Auto))
        {
            draft.profiles = draft.profile(sample, runtime)?;
        }
        draft.sample = draft.sample.filter(|_| balances_views(settings));
        Ok(draft)
    }

    fn measure(
        source: &mut dyn Source,
        settings: &Settings,
        scales: Vec<Scale>,
        runtime: &Runtime,
    ) -> Result<Self> {
        let mut scaling = Scaling::unchanged(source.shape().widths.iter().copied());
        for (view, &scale) in scaling.views.iter_mut().zip(&scales) {
            view.rows = if let Scale::Rows(rows) = scale { Some(rows) } else { None };
        }
        let by_rows = scaling.clone();
        for (column, scale) in scaling.columns.iter_mut().zip(by_columns(&by_rows, &scales)) {
            column.curve = (scale == Scale::Log).then_some(Curve {
                kind: CurveKind::Log1p,
                shift: 0.0,
                width: 1.0,
            });
        }
        source.rescale(scaling.clone());
        let statistics = checked_statistics(source, settings, runtime)?;
        let mut sample = None;
        if settings.adapts() || scales.contains(&Scale::Auto) || balances_views(settings) {
            source.rescale(by_rows);
            let (size, rng) =
                ((statistics.present, statistics.weight), &mut Rng::with_seed(settings.seed));
            sample = Some(pilot::sample(
                source,
                size,
                pilot::rows(scaling.columns.len(), 1),
                rng,
                runtime,
            )?);
        }
        let epsilon =
            if source.shape().single_precision { f32::EPSILON.into() } else { f64::EPSILON };
        Ok(Self { scaling, statistics, scales, profiles: Vec::new(), sample, epsilon })
    }

    fn profile(&self, sample: &Sample, runtime: &Runtime) -> Result<Vec<Profile>> {
        let (scales, Statistics { present, weight, .. }) =
            (by_columns(&self.scaling, &self.scales), &self.statistics);
        let rows = pilot::worth((*present, *weight), pilot::rows(scales.len(), 1));
        let profiles =
            runtime.map(chunks(scales.len(), 256 * sample.weights.len()), |columns| {
                let mut cells = Vec::with_capacity(sample.weights.len());
                let profile = |k: usize| {
                    cells.clear();
                    let pairs = sample.rows.column(k).into_iter().zip(&sample.weights);
                    cells.extend(
                        pairs.filter(|(x, _)| !x.is_nan()).map(|(&x, &weight)| [x, weight]),
                    );
                    let seen = rows * cells.len().max(1) as f64 / sample.weights.len() as f64;
                    Profile::new(&mut cells, seen, scales[k] == Scale::Auto)
                };
                Ok(columns.map(profile).collect::<Vec<_>>())
            })?;
        Ok(profiles.concat())
    }

    pub fn is_skewed(&self) -> bool {
        self.profiles.iter().any(|profile| profile.compressed.is_some())
    }

    /// With `compress`, long tails get their curves.
    pub fn scaled(&self, compress: bool, settings: &Settings, runtime: &Runtime) -> Result<Scaled> {
        let scales = by_columns(&self.scaling, &self.scales).into_iter().enumerate();
        let mut choices: Vec<_> =
            scales.map(|(k, scale)| self.choose(k, scale, compress, settings.adapts())).collect();
        if !settings.adapts() {
            shrink_flags(&mut choices);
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
        let ulp = self.epsilon * power_of_two_below::<f64>(exact.low.abs().max(exact.high.abs()));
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
    fn finish(&self, choices: &[Choice], adapts: bool) -> Scaled {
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
            gaps: self.statistics.findings.first_gap.is_some(),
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
            ties: live().map(|choice| choice.profile.map_or(0.0, |profile| profile.ties)).collect(),
            flags: live()
                .map(|choice| choice.profile.is_some_and(|profile| profile.is_flag))
                .collect(),
            is_free: self.scales == [Scale::Auto],
            cores: live().map(core).collect(),
            scaling,
            space,
        }
    }

    /// Whether any value lies beyond each column's fences.
    pub fn crossed<'a>(&'a self, scaling: &'a Scaling) -> impl Iterator<Item = bool> + 'a {
        scaling
            .columns
            .iter()
            .zip(&self.statistics.columns)
            .map(|(column, &exact)| crosses(column, exact))
    }

    /// `scaling` as the passes over these rows need it: with gaps if there are slips, and else
    /// without a search for them.
    pub fn lightly(&self, scaling: &Scaling) -> Scaling {
        if self.crossed(scaling).any(|crossed| crossed) {
            Scaling { gaps: true, ..scaling.clone() }
        } else {
            scaling.unfenced()
        }
    }

    /// Puts the source [`Self::lightly`] in `scaling`. Returns that map, and the cells set aside.
    pub fn apply(
        &self,
        source: &mut dyn Source,
        scaling: &Scaling,
        runtime: &Runtime,
    ) -> Result<(Scaling, Findings)> {
        let (applied, mut findings) = (self.lightly(scaling), Findings::default());
        if applied.is_fenced() || applied.columns.iter().any(Column::clips) {
            source.rescale(applied.to_columns());
            findings = source.statistics(runtime)?.findings;
        }
        source.rescale(applied.clone());
        Ok((applied, findings))
    }

    /// With a `scaling` that was chosen earlier.
    pub fn scaled_as(&self, scaling: &Scaling, space: Space) -> Scaled {
        let ties = space
            .columns
            .iter()
            .map(|&k| self.profiles.get(k).map_or(0.0, |profile| profile.ties))
            .collect();
        Scaled {
            scaling: scaling.clone(),
            ties,
            is_free: false,
            flags: Vec::new(),
            cores: Vec::new(),
            space,
        }
    }
}

/// The source's statistics, unless they show that it cannot be fitted.
fn checked_statistics(
    source: &dyn Source,
    settings: &Settings,
    runtime: &Runtime,
) -> Result<Statistics> {
    let statistics = source.statistics(runtime)?;
    statistics.findings.refuse_bad_cells(settings.allows_gaps)?;
    if statistics.present == 0 {
        return Err(Error::Value("sample_weight is zero for every row; nothing is left".into()));
    }
    if statistics.present < settings.clusters {
        return Err(Error::TooFewRows {
            clusters: settings.clusters,
            distinct: statistics.present,
        });
    }
    if let Some(column) = statistics.columns.iter().position(|column| column.low > column.high) {
        let problem = "has no value that is not missing; drop it".into();
        return Err(Error::Input { row: None, column, problem });
    }
    Ok(statistics)
}

fn balances_views(settings: &Settings) -> bool {
    settings.entry.multiview && settings.preset == Preset::Auto
}

fn crosses(column: &Column, exact: ColumnStatistics) -> bool {
    column.is_outlying(exact.low) || column.is_outlying(exact.high)
}

/// Each column's scale, from each view's.
fn by_columns(scaling: &Scaling, scales: &[Scale]) -> Vec<Scale> {
    let views = scaling.views.iter().zip(scales);
    views.flat_map(|(view, &scale)| std::iter::repeat_n(scale, view.width)).collect()
}

/// Min-max gives a two-valued column the largest variance there is, so one random flag would
/// outweigh every measurement.
fn shrink_flags(choices: &mut [Choice]) {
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
    for choice in
        choices.iter_mut().filter(|choice| automatic(choice).is_some_and(|profile| profile.is_flag))
    {
        choice.column.unit *= (choice.variance() / (FLAG_VARIANCE_SHARE * median)).sqrt().max(1.0);
    }
}
