//! Takes categories from the indicator columns of scaled rows to their codes, and shares back.
//!
//! Scaling, samples and starts see a column for each level. The default's mixture sees the numbers
//! as its features, and gives each category a multinomial.

use std::iter::repeat_n;

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::associations::are_linked;
use crate::data::{Codes, Column, Sample, Scaling};
use crate::error::Result;
use crate::methods::adaptive::Recipe;

#[derive(Clone, Debug)]
pub struct Categories {
    /// How many levels each has.
    pub levels: Vec<usize>,
    /// How many scaled columns come before the indicators.
    pub numbers: usize,
    /// The indicators that are not constant.
    indicators: Vec<Indicator>,
}

#[derive(Clone, Copy, Debug)]
struct Indicator {
    category: usize,
    code: i32,
    /// Counted across the categories.
    level: usize,
    column: Column,
}

/// The codes of a sample's rows.
#[derive(Clone)]
pub struct SampleCodes {
    codes: Array2<i32>,
    levels: Vec<usize>,
}

impl Categories {
    /// `scaling` has one view. `None` if no category varies.
    pub fn new(levels: &[usize], scaling: &Scaling) -> Option<Self> {
        let columns = &scaling.columns[scaling.columns.len() - scaling.views[0].indicators..];
        let codes =
            levels.iter().enumerate().flat_map(|(g, &count)| (0..count).map(move |k| (g, k)));
        let indicator = |(level, ((category, code), &column))| Indicator {
            category,
            code: code as i32,
            level,
            column,
        };
        let all = codes.zip(columns).enumerate().map(indicator);
        let indicators: Vec<_> = all.filter(|indicator| indicator.column.is_live()).collect();
        let numbers = scaling.live_columns().count() - indicators.len();
        (!indicators.is_empty()).then(|| Self { levels: levels.to_vec(), numbers, indicators })
    }

    /// Takes the indicators out of a sample.
    pub fn split(&self, sample: &mut Sample) -> SampleCodes {
        let mut codes = Array2::from_elem((sample.weights.len(), self.levels.len()), -1);
        let rows = sample.rows.slice(s![.., self.numbers..]);
        for (mut codes, row) in codes.rows_mut().into_iter().zip(rows.rows()) {
            // An indicator is centred on its share, so only a 1 is above zero.
            for (indicator, _) in self.indicators.iter().zip(row).filter(|(_, x)| **x > 0.0) {
                codes[indicator.category] = indicator.code;
            }
        }
        sample.rows = sample.rows.slice(s![.., ..self.numbers]).to_owned();
        SampleCodes { codes, levels: self.levels.clone() }
    }

    /// A sample's indicators, each with the range 1 and with its missing values at its mean.
    pub fn indicators(&self, rows: ArrayView2<f64>) -> Array2<f64> {
        let unit = self.indicators[0].column.unit;
        rows.slice(s![.., self.numbers..]).mapv(|x| if x.is_nan() { 0.0 } else { x * unit })
    }

    /// For each cluster and indicator, given the `tallies`: its share as a scaled centre, and its
    /// part of the divergence between the cluster's shares and the overall ones.
    pub fn describe(&self, tallies: &Array2<f64>) -> [Array2<f64>; 2] {
        let mut totals = Array2::<f64>::zeros((tallies.nrows(), self.levels.len()));
        for indicator in &self.indicators {
            totals.column_mut(indicator.category).scaled_add(1.0, &tallies.column(indicator.level));
        }
        let (everywhere, all) = (tallies.sum_axis(Axis(0)), totals.sum_axis(Axis(0)));
        let table = |of: &dyn Fn(&Column, f64, f64) -> f64| {
            Array2::from_shape_fn((tallies.nrows(), self.indicators.len()), |(i, k)| {
                let Indicator { category, level, ref column, .. } = self.indicators[k];
                let overall = everywhere[level] / all[category].max(f64::MIN_POSITIVE);
                let total = totals[[i, category]];
                of(column, if total > 0.0 { tallies[[i, level]] / total } else { overall }, overall)
            })
        };
        let divergence = |_: &Column, own: f64, overall: f64| {
            (if own > 0.0 { own * (own / overall).ln() } else { 0.0 } - own + overall).max(0.0)
        };
        [table(&|column, own, _| column.scaled(own)), table(&divergence)]
    }
}

impl SampleCodes {
    pub fn borrowed(&self) -> Result<Codes<'_>> {
        Codes::new(self.codes.view(), &self.levels)
    }

    /// See [`crate::methods::adaptive::Adaptive::level_floors`].
    pub fn floors(&self, numbers: ArrayView2<f64>, recipe: &Recipe) -> Array1<f64> {
        let linked = are_linked(self.codes.view(), &self.levels, numbers, recipe.false_association);
        let floor = |is_linked| if is_linked { 0.0 } else { recipe.level_noise };
        linked
            .into_iter()
            .zip(&self.levels)
            .flat_map(|(x, &count)| repeat_n(floor(x), count))
            .collect()
    }

    /// Each cluster's weight at each level. Rows with a negative label are left out.
    pub fn tallies(&self, weights: &[f64], labels: &[i64], clusters: usize) -> Array2<f64> {
        let (mut tallies, mut first) = (Array2::zeros((clusters, self.levels.iter().sum())), 0);
        for (codes, count) in self.codes.columns().into_iter().zip(&self.levels) {
            for ((&code, &label), weight) in codes.iter().zip(labels).zip(weights) {
                if code >= 0 && label >= 0 {
                    tallies[[label as usize, first + code as usize]] += weight;
                }
            }
            first += count;
        }
        tallies
    }
}
