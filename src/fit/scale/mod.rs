//! Measures the source's columns, builds scalings from that, and applies them.

mod columns;
mod kinds;
mod profile;
mod scaled;
mod views;

use std::ops::Range;

use fastrand::Rng;

pub use self::profile::Profile;
pub use self::scaled::Scaled;
use super::categories::Categories;
use super::pilot;
use super::settings::{Rule, Scale, Settings};
use crate::data::{
    Column, ColumnStatistics, Contents, Curve, CurveKind, Diagnostics, RowScaling, Sample, Scaling,
    Shape, Space, Statistics,
};
use crate::error::{Error, Result};
use crate::fuzzy::Source;
use crate::methods::Preset;
use crate::methods::adaptive::Covariance;
use crate::runtime::{Runtime, chunks};

/// In a column's units.
const MAX_SINGLE_SIZE: f64 = 1e3;
const SINGLE_UNITS: Range<f64> = 1e-15..1e15;
const COUNTS: Scale = Scale::Rows(RowScaling::Counts);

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
    shape: Shape,
}

impl ScalingBuilder {
    pub fn new(source: &mut dyn Source, settings: &Settings, runtime: &Runtime) -> Result<Self> {
        // Counts can be weighed only once it is known how many rows have each term.
        let unweighed = |&scale: &Scale| if scale == COUNTS { Scale::Off } else { scale };
        let scales = settings.scales.iter().map(unweighed).collect();
        let mut builder = Self::measure(source, settings, scales, None, runtime)?;
        let views = builder.scaling.input_ranges().into_iter().zip(&source.shape().contents);
        let recognize = |((columns, contents), &scale): ((Range<usize>, &Contents), &Scale)| {
            let columns = &builder.statistics.columns[columns];
            let found = || kinds::of_zeros(columns, contents, settings.entry.multiview);
            (scale == Scale::Auto).then(found).flatten().unwrap_or(scale)
        };
        let scales: Vec<_> = views.zip(&settings.scales).map(recognize).collect();
        if scales != builder.scales {
            builder = Self::measure(source, settings, scales, Some(&builder.statistics), runtime)?;
        }
        let is_profiled = builder.scales.contains(&Scale::Auto)
            || (settings.adapts() && !builder.is_sparse(settings));
        if is_profiled || balances_views(settings) {
            let sample = builder.draw(source, settings, runtime)?;
            if !settings.entry.multiview
                && builder.scales == [Scale::Auto]
                && !builder.scaling.has_indicators()
                && kinds::are_components(sample.rows.view(), &builder.statistics.columns)
            {
                builder.scales = vec![Scale::Off];
            }
            if is_profiled {
                builder.profiles = builder.profile(&sample, runtime)?;
            }
            builder.sample = balances_views(settings).then_some(sample);
        }
        Ok(builder)
    }

    /// Counts are weighed by the statistics from `before`.
    fn measure(
        source: &mut dyn Source,
        settings: &Settings,
        scales: Vec<Scale>,
        before: Option<&Statistics>,
        runtime: &Runtime,
    ) -> Result<Self> {
        let mut scaling = Scaling::of(source.shape());
        for (view, &scale) in scaling.views.iter_mut().zip(&scales) {
            view.rows = if let Scale::Rows(rows) = scale { Some(rows) } else { None };
        }
        for (k, scale) in by_columns(&scaling, &scales).into_iter().enumerate() {
            if scale == Scale::Log && !scaling.is_indicator(k) {
                scaling.columns[k].curve =
                    Some(Curve { kind: CurveKind::Log1p, shift: 0.0, width: 1.0 });
            } else if let Some(before) = before.filter(|_| scale == COUNTS) {
                let rows = before.weight.max(before.present as f64);
                scaling.columns[k].idf = kinds::idf(&before.columns[k], rows);
            }
        }
        source.rescale(scaling.clone());
        let (statistics, shape) =
            (checked_statistics(source, settings, runtime)?, source.shape().clone());
        Ok(Self { scaling, statistics, scales, profiles: Vec::new(), sample: None, shape })
    }

    /// Rows that are scaled only within themselves.
    fn draw(
        &self,
        source: &mut dyn Source,
        settings: &Settings,
        runtime: &Runtime,
    ) -> Result<Sample> {
        let mut by_rows = self.scaling.clone();
        by_rows.columns.iter_mut().for_each(|column| column.curve = None);
        source.rescale(by_rows);
        let size = (self.statistics.present, self.statistics.weight);
        let (count, rng) =
            (pilot::rows(self.scaling.columns.len(), 1), &mut Rng::with_seed(settings.seed));
        pilot::sample(source, size, count, rng, runtime)
    }

    fn has_missing(&self) -> bool {
        self.statistics.diagnostics.first_missing.is_some() || self.shape.has_missing_codes()
    }

    /// The mean number of a row's cells that are not 0.
    pub fn filled(&self) -> f64 {
        kinds::filled(&self.statistics.columns)
    }

    /// Whether the rows are so wide and empty that they are sampled and started as sparse ones.
    pub fn is_sparse(&self, settings: &Settings) -> bool {
        let is_empty = self.filled() < kinds::SPARSE_SHARE * self.scaling.columns.len() as f64;
        let is_shaped =
            matches!(settings.rule, Rule::Adaptive(Some(shape)) if shape != Covariance::Spherical);
        (is_empty || self.scales.contains(&COUNTS))
            && self.scales != [Scale::Auto]
            && !(self.has_missing() || is_shaped || settings.preset == Preset::Paper)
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

    /// Whether `f32` holds every value to well within a thousandth of its column's unit.
    pub fn suits_single_precision(&self, scaling: &Scaling) -> bool {
        let suits = |(column, exact): (&Column, &ColumnStatistics)| {
            let unit = column.unit * column.curve.map_or(1.0, |curve| curve.width);
            let size = exact.low.abs().max(exact.high.abs());
            !column.is_live() || (SINGLE_UNITS.contains(&unit) && size < MAX_SINGLE_SIZE * unit)
        };
        self.scales.iter().all(|scale| !matches!(scale, Scale::Rows(_) | Scale::Log))
            && scaling.columns.iter().zip(&self.statistics.columns).all(suits)
    }

    /// `scaling` as the passes over these rows need it: with missing values if there are typos, and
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

    /// See [`Profile::ties`]. Of a column without a profile, only the zeros are known to be tied.
    fn ties(&self, k: usize) -> f64 {
        let ColumnStatistics { nonzero, weight, .. } = self.statistics.columns[k];
        self.profiles.get(k).map_or(4.0 / 3.0 * (1.0 - nonzero / weight).powi(3), |x| x.ties)
    }

    /// Those of a single view whose columns are scaled one by one.
    fn categories(&self, scaling: &Scaling) -> Option<Categories> {
        let [contents] = &self.shape.contents[..] else { return None };
        Categories::new(&contents.levels, scaling).filter(|_| !scaling.scales_rows())
    }

    /// With a `scaling` that was chosen earlier.
    pub fn scaled_as(&self, scaling: &Scaling, space: Space) -> Scaled {
        let ties = space.columns.iter().map(|&k| self.ties(k)).collect();
        Scaled {
            scaling: scaling.clone(),
            ties,
            categories: self.categories(scaling),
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
