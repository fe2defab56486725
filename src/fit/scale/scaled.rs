//! A chosen scaling, with what the starts need to know of the columns.

use crate::data::{Column, Sample, Scaling, Space};
use crate::error::Result;
use crate::fit::categories::{Categories, SampleCodes};
use crate::fit::sampled::rescaled;
use crate::runtime::Runtime;
use ndarray::{Array1, s};
use std::borrow::Cow;

/// A scaling, and what is known of the data in it. The arrays have a value for each live column.
#[derive(Clone)]
pub struct Scaled {
    pub scaling: Scaling,
    pub space: Space,
    /// See [`Profile::ties`].
    pub ties: Array1<f64>,
    pub binary: Vec<bool>,
    /// Whether `scale` is "auto", which lets the starts try other scalings too.
    pub is_free: bool,
    /// The bounds within which the starts see each column.
    pub cores: Vec<[f64; 2]>,
    /// If the default gives them multinomials, rather than take their indicators for numbers.
    pub categories: Option<Categories>,
}

impl Scaled {
    /// Without the indicators of any [`Self::categories`].
    pub fn numbers(&self) -> Cow<'_, Self> {
        let Some(&Categories { numbers, .. }) = self.categories.as_ref() else {
            return Cow::Borrowed(self);
        };
        let head = |values: &Array1<f64>| values.slice(s![..numbers]).to_owned();
        let (space, scaling) = (&self.space, self.scaling.without_indicators());
        Cow::Owned(Self {
            space: Space {
                variances: head(&space.variances),
                ranges: head(&space.ranges),
                means: head(&space.means),
                columns: scaling.live_columns().collect(),
                views: scaling.live_ranges(),
                ..space.clone()
            },
            scaling,
            ties: head(&self.ties),
            categories: None,
            ..self.clone()
        })
    }

    /// How many levels each of the [`Self::categories`] has.
    pub fn levels(&self) -> Vec<usize> {
        self.categories.as_ref().map_or(Vec::new(), |categories| categories.levels.clone())
    }

    /// Takes the indicators of any [`Self::categories`] out of a sample.
    pub fn split(&self, sample: &mut Sample) -> Option<SampleCodes> {
        Some(self.categories.as_ref()?.split(sample))
    }

    /// What is added to every cluster's variance in each column.
    pub fn floors(&self) -> Array1<f64> {
        &self.ties * &self.space.variances * (&self.ties + 1.0)
    }

    /// Rows that are scaled this way, scaled the `other` way.
    pub fn carried(&self, sample: &Sample, other: &Self, runtime: &Runtime) -> Result<Sample> {
        let unscaled = sample.with_rows(self.scaling.unscaled(sample.rows.clone()));
        rescaled(&unscaled, &other.scaling.unbounded(), runtime)
    }

    /// Scaled rows with their missing values filled and their tails cut.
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

pub(super) fn scaled_bounds(column: &Column, bounds: [f64; 2]) -> [f64; 2] {
    bounds.map(|bound| if bound.is_finite() { column.scaled(bound) } else { bound })
}
