//! A chosen scaling, with what the starts need to know of the columns.

use crate::data::{Column, Sample, Scaling, Space};
use crate::error::Result;
use crate::fit::sampled::rescaled;
use crate::runtime::Runtime;
use ndarray::Array1;

/// A scaling, and what is known of the data in it. The arrays have a value for each live column.
#[derive(Clone)]
pub struct Scaled {
    pub scaling: Scaling,
    pub space: Space,
    /// See [`Profile::ties`]. 0 if the columns were not profiled.
    pub ties: Array1<f64>,
    pub binary: Vec<bool>,
    /// Whether `scale` is "auto", which lets the starts try other scalings too.
    pub is_free: bool,
    /// The bounds within which the starts see each column.
    pub cores: Vec<[f64; 2]>,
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
