//! Measures the source's columns, builds scalings from that, and applies them.

mod columns;
mod kinds;
mod profile;
mod scaled;
mod views;

use fastrand::Rng;
use ndarray::Axis;

pub use self::profile::Profile;
pub use self::scaled::Scaled;
use super::pilot;
use super::settings::{Scale, Settings};
use crate::data::{
    Column, ColumnStatistics, Curve, CurveKind, Diagnostics, Sample, Scaling, Space, Statistics,
};
use crate::error::{Error, Result};
use crate::fuzzy::Source;
use crate::methods::Preset;
use crate::runtime::{Runtime, chunks};

/// What is known of the input's columns, from which a scaling can be made.
pub struct ScalingBuilder {
    /// Row scalings and logarithms, but no origins or units yet.
    scaling: Scaling,
    /// Of the values so far.
    pub statistics: Statistics,
    /// One per view.
    pub scales: Vec<Scale>,
    /// Empty if nothing needs them.
    profiles: Vec<Profile>,
    /// Of rows that are scaled only within themselves.
    sample: Option<Sample>,
    epsilon: f64,
}

impl ScalingBuilder {
    pub fn new(source: &mut dyn Source, settings: &Settings, runtime: &Runtime) -> Result<Self> {
        let mut builder = Self::measure(source, settings, settings.scales.clone(), runtime)?;
        let is_view = settings.entry.multiview;
        let recognize = |(columns, &scale): (std::ops::Range<usize>, &Scale)| match &builder.sample
        {
            Some(Sample { rows, .. }) if scale == Scale::Auto => {
                let rows = rows.slice_axis(Axis(1), columns.clone().into());
                kinds::recognize(rows, &builder.statistics.columns[columns], is_view)
            }
            _ => scale,
        };
        let scales: Vec<_> = builder
            .scaling
            .input_ranges()
            .into_iter()
            .zip(&builder.scales)
            .map(recognize)
            .collect();
        if scales != builder.scales {
            builder = Self::measure(source, settings, scales, runtime)?;
        }
        if let Some(sample) = &builder.sample
            && (settings.adapts() || builder.scales.contains(&Scale::Auto))
        {
            builder.profiles = builder.profile(sample, runtime)?;
        }
        builder.sample = builder.sample.filter(|_| balances_views(settings));
        Ok(builder)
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
        let rows = pilot::effective_rows((*present, *weight), pilot::rows(scales.len(), 1));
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

    /// Whether any value lies beyond each column's fences.
    pub fn crossed<'a>(&'a self, scaling: &'a Scaling) -> impl Iterator<Item = bool> + 'a {
        scaling
            .columns
            .iter()
            .zip(&self.statistics.columns)
            .map(|(column, &exact)| crosses(column, exact))
    }

    /// `scaling` as the passes over these rows need it: with missing values if there are slips, and
    /// else without a search for them.
    pub fn lightly(&self, scaling: &Scaling) -> Scaling {
        if self.crossed(scaling).any(|crossed| crossed) {
            Scaling { missing: true, ..scaling.clone() }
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
    ) -> Result<(Scaling, Diagnostics)> {
        let (applied, mut diagnostics) = (self.lightly(scaling), Diagnostics::default());
        if applied.is_fenced() || applied.columns.iter().any(Column::clips) {
            source.rescale(applied.to_columns());
            diagnostics = source.statistics(runtime)?.diagnostics;
        }
        source.rescale(applied.clone());
        Ok((applied, diagnostics))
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
            binary: Vec::new(),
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
    statistics.diagnostics.refuse_bad_cells(settings.allows_missing)?;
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
