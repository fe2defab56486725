//! Chooses how soft the memberships are: as sure as the likely rivals agree with the winner.

use ndarray::Array2;

use crate::data::Rows;
use crate::error::Result;
use crate::fit::sampled::distances;
use crate::fit::starts::Rival;
use crate::fuzzy::{Model, Tails};
use crate::methods::adaptive::Adaptive;
use crate::runtime::Runtime;

const MAX_TEMPERATURE: f64 = 1e5;
const BISECTIONS: usize = 12;

/// The mean top membership to aim at. `labels` are the winner's.
pub fn confidence(
    labels: &[i64],
    rivals: &[Rival],
    weights: &[f64],
    model: &Model,
    Adaptive { recipe, levels, .. }: &Adaptive,
) -> f64 {
    let reach = recipe.rival_reach
        * ((model.centers.ncols() + levels.len()).clamp(1, recipe.max_components) as f64).sqrt();
    let best = rivals.iter().fold(f64::MIN, |best, rival| best.max(rival.score));
    let (mut agreed, mut votes) = (0.0, 0.0);
    for rival in rivals {
        let vote = ((rival.score - best) / reach).exp();
        agreed += vote * agreement(labels, &rival.labels, weights, model.clusters());
        votes += vote;
    }
    if rivals.is_empty() {
        recipe.max_confidence
    } else {
        recipe.max_confidence.min(agreed / votes)
    }
}

/// The share of the weight on which two partitions agree, once their clusters are matched greedily.
pub fn agreement(a: &[i64], b: &[i64], weights: &[f64], clusters: usize) -> f64 {
    let mut table = Array2::<f64>::zeros((clusters, clusters));
    for ((&a, &b), weight) in
        a.iter().zip(b).zip(weights).filter(|((a, b), _)| **a >= 0 && **b >= 0)
    {
        table[[a as usize, b as usize]] += weight;
    }
    let mut cells: Vec<_> = table.indexed_iter().filter(|(_, weight)| **weight > 0.0).collect();
    cells.sort_by(|a, b| b.1.total_cmp(a.1));
    let (mut is_taken, mut agreed) = (vec![[false; 2]; clusters], 0.0);
    for ((a, b), weight) in cells {
        if !(is_taken[a][0] || is_taken[b][1]) {
            (is_taken[a][0], is_taken[b][1], agreed) = (true, true, agreed + weight);
        }
    }
    agreed / table.sum()
}

/// Each row's log-densities less its greatest, by which memberships follow from a temperature.
pub struct Margins {
    table: Array2<f32>,
    shares: Vec<f32>,
    exponent: f64,
}

impl Margins {
    /// `rows` have weights, and `model` is a mixture.
    pub fn new(rows: &Rows, model: &Model, runtime: &Runtime) -> Result<Self> {
        let tails = model.assignment.mixture().expect("a mixture").tails;
        let mut table = distances::<f64>(rows, model, runtime)?;
        let exponent = tails.exponent(model.centers.ncols());
        table.mapv_inplace(|x| if tails == Tails::Gaussian { x / 2.0 } else { exponent * x.ln() });
        for mut row in table.rows_mut() {
            let least = row.fold(f64::INFINITY, |least, &x| least.min(x));
            row.mapv_inplace(|x| least - x);
        }
        let weights = rows.table.weights().expect("a sample's weights");
        let total: f64 = weights.iter().sum();
        Ok(Self {
            exponent,
            table: table.mapv(|x| x as f32),
            shares: weights.iter().map(|weight| (weight / total) as f32).collect(),
        })
    }

    pub fn mean_top(&self, temperature: f64) -> f64 {
        let sharpness = temperature.recip() as f32;
        let top = |row: ndarray::ArrayView1<f32>| {
            row.fold(0.0, |sum, x| sum + (x * sharpness).max(-80.0).exp()).recip()
        };
        self.table
            .rows()
            .into_iter()
            .zip(&self.shares)
            .map(|(row, share)| f64::from(top(row) * share))
            .sum()
    }

    /// The temperature, 1 or more, at which the mean top membership comes down to `confidence`.
    pub fn temperature(&self, confidence: f64) -> f64 {
        let (mut low, mut high) = (1.0, MAX_TEMPERATURE.max(self.exponent));
        if self.table.ncols() == 1 || self.mean_top(low) <= confidence {
            return low;
        }
        for _ in 0..BISECTIONS {
            let middle = (low * high).sqrt();
            (low, high) =
                if self.mean_top(middle) > confidence { (middle, high) } else { (low, middle) };
        }
        high
    }
}
