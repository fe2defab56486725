//! Update rules that several methods share.

use ndarray::{Array1, Array2, ArrayViewMut1, Zip};

use crate::data::Space;
use crate::fuzzy::{Geometry, Model, Moments, Step};

/// Spares the common exponents a call to `powf`.
pub fn power(base: f64, exponent: f64) -> f64 {
    match exponent {
        1.0 => base,
        2.0 => base * base,
        _ => base.powf(exponent),
    }
}

pub fn least<'a>(values: impl IntoIterator<Item = &'a f64>) -> f64 {
    values.into_iter().fold(f64::INFINITY, |least, &value| least.min(value))
}

pub fn normalize(mut values: ArrayViewMut1<f64>) {
    let factor = values.sum().recip();
    values.mapv_inplace(|value| value * factor);
}

/// `INV`: shares 1 in proportion to `cost^(-1 / (exponent - 1))`, as in eq. 38. Costs at or below
/// zero share it equally.
pub fn share_inversely(mut costs: ArrayViewMut1<f64>, exponent: f64) {
    let (least, exponent) = (least(&costs).max(0.0), (exponent - 1.0).recip());
    costs.mapv_inplace(|cost| if cost <= least { 1.0 } else { power(least / cost, exponent) });
    normalize(costs);
}

/// Raises `weights` to `exponent` relative to the largest, which cannot underflow. Returns the
/// distance unit that makes up for it.
pub fn raise_relatively(weights: &mut [f64], exponent: f64, space: &Space) -> f64 {
    let largest = weights.iter().fold(f64::MIN_POSITIVE, |largest, &weight| largest.max(weight));
    weights.iter_mut().for_each(|weight| *weight = power(*weight / largest, exponent));
    (space.magnitude * power(largest, exponent / 2.0)).powi(2)
}

/// The papers' `w`, with a row summing to 1 for each cluster. Distances are weighed by
/// `w^exponent`.
#[derive(Clone)]
pub struct FeatureWeights {
    pub shares: Array2<f64>,
    pub exponent: f64,
}

impl FeatureWeights {
    pub fn new(exponent: f64) -> Self {
        Self { shares: Array2::default((0, 0)), exponent }
    }

    /// Starts every weight at `1 / d`.
    pub fn start(&mut self, model: &mut Model, space: &Space) {
        self.set(
            Array2::from_elem(model.centers.raw_dim(), (space.width() as f64).recip()),
            model,
            space,
        );
    }

    pub fn set(&mut self, shares: Array2<f64>, model: &mut Model, space: &Space) {
        let mut powers = shares.clone();
        let values = powers.as_slice_memory_order_mut().expect("contiguous");
        model.unit = raise_relatively(values, self.exponent, space);
        (model.geometry, self.shares) = (Geometry::Diagonal(powers), shares);
    }

    /// The next weights: `rule(i, row)` turns row `i` of the scatter about the model's centres
    /// into cluster `i`'s. A cluster without mass keeps those that it has.
    pub fn next(
        &self,
        model: &Model,
        &Step { moments, space, .. }: &Step,
        rule: impl Fn(usize, ArrayViewMut1<f64>),
    ) -> Array2<f64> {
        let mut scatter = moments.scatter(&model.centers, space);
        for (i, mut row) in scatter.rows_mut().into_iter().enumerate() {
            if moments.masses()[i] > f64::MIN_POSITIVE {
                rule(i, row);
            } else {
                row.assign(&self.shares.row(i));
            }
        }
        scatter
    }
}

/// Rewards centres for lying far from a reference point.
#[derive(Clone)]
pub struct Separation {
    /// `eta`
    strength: f64,
    pub reference: Array1<f64>,
}

impl Separation {
    pub fn new(strength: f64) -> Self {
        Self { strength, reference: Array1::default(0) }
    }

    /// Eq. 31.
    pub fn centers(&self, model: &Model, moments: &Moments) -> Array2<f64> {
        let Self { strength: eta, reference } = self;
        moments.centers(&model.centers, |k, mean| (mean - eta * reference[k]) / (1.0 - eta))
    }

    /// Takes cluster `i`'s reward from its scatter.
    pub fn discount(
        &self,
        model: &Model,
        moments: &Moments,
        i: usize,
        row: &mut ArrayViewMut1<f64>,
    ) {
        let rate = self.strength * moments.masses()[i];
        Zip::from(row).and(model.centers.row(i)).and(&self.reference).for_each(|t, v, v0| {
            *t -= rate * (v - v0) * (v - v0);
        });
    }

    /// Takes each cluster's reward from its distances (eq. 22).
    pub fn set_offsets(&self, model: &mut Model) {
        let Some(weights) = model.geometry.weights().filter(|_| self.strength > 0.0) else {
            return;
        };
        for (i, offset) in model.offsets.iter_mut().enumerate() {
            let features = Zip::from(weights.row(i)).and(model.centers.row(i)).and(&self.reference);
            *offset =
                -self.strength * features.fold(0.0, |sum, a, v, v0| sum + a * (v - v0) * (v - v0));
        }
    }
}
