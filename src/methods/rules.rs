//! Update rules that several methods share.

use ndarray::{Array1, Array2, ArrayViewMut1, Zip};

use crate::data::Space;
use crate::fuzzy::{Model, Moments};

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

/// Gives the model the feature weights `w`, and the distance weights `w^exponent`.
pub fn set_weights(model: &mut Model, weights: Array2<f64>, exponent: f64, space: &Space) {
    let mut powers = weights.clone();
    let values = powers.as_slice_memory_order_mut().expect("contiguous");
    model.unit = raise_relatively(values, exponent, space);
    (model.weights, model.feature_weights) = (Some(powers), Some(weights));
    model.sums_squares = true;
}

/// Starts every feature weight at `1 / d`.
pub fn set_even_weights(model: &mut Model, exponent: f64, space: &Space) {
    let even = Array2::from_elem(model.centers.raw_dim(), (space.width() as f64).recip());
    set_weights(model, even, exponent, space);
}

/// The next feature weights: `rule(i, row)` turns row `i` of `scatter` into cluster `i`'s.
/// A cluster without mass keeps those that it has.
pub fn weights_from(
    mut scatter: Array2<f64>,
    model: &Model,
    moments: &Moments,
    rule: impl Fn(usize, ArrayViewMut1<f64>),
) -> Array2<f64> {
    let previous = model.feature_weights.as_ref().expect("a model with feature weights");
    for (i, mut row) in scatter.rows_mut().into_iter().enumerate() {
        if moments.masses()[i] > f64::MIN_POSITIVE {
            rule(i, row);
        } else {
            row.assign(&previous.row(i));
        }
    }
    scatter
}

/// `eta`: rewards centres for lying far from the model's reference point.
#[derive(Clone, Copy)]
pub struct Separation(pub f64);

impl Separation {
    /// Eq. 31.
    pub fn centers(self, model: &Model, moments: &Moments) -> Array2<f64> {
        let (Self(eta), reference) = (self, reference(model));
        moments.centers(&model.centers, |k, mean| (mean - eta * reference[k]) / (1.0 - eta))
    }

    /// Takes cluster `i`'s reward from its scatter.
    pub fn discount(
        self,
        model: &Model,
        moments: &Moments,
        i: usize,
        row: &mut ArrayViewMut1<f64>,
    ) {
        let rate = self.0 * moments.masses()[i];
        Zip::from(row).and(model.centers.row(i)).and(reference(model)).for_each(|t, v, v0| {
            *t -= rate * (v - v0) * (v - v0);
        });
    }

    /// Takes each cluster's reward from its distances (eq. 22).
    pub fn set_offsets(self, model: &mut Model) {
        let weights = model.weights.as_ref().expect("a weighted model");
        let offset = |i: usize| {
            let features =
                Zip::from(weights.row(i)).and(model.centers.row(i)).and(reference(model));
            -self.0 * features.fold(0.0, |sum, a, v, v0| sum + a * (v - v0) * (v - v0))
        };
        model.offsets = (self.0 > 0.0).then(|| Array1::from_shape_fn(model.clusters(), offset));
    }
}

fn reference(model: &Model) -> &Array1<f64> {
    model.reference.as_ref().expect("a model with a separation term")
}
