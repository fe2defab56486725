//! Makes the clusters of a single feature intervals.
//!
//! Far enough out, the widest cluster of a mixture is the likeliest on both sides. So rows are
//! placed by clusters of one variance instead, whose sizes put the boundaries where the mixture has
//! them between neighbouring centres.

use ndarray::Array1;

use crate::fuzzy::{Assignment, Mixture, Model, Tails};

const BISECTIONS: usize = 50;

/// `None` unless the model is a Student-t mixture in one feature with variances of its own.
pub fn of(model: &Model) -> Option<Model> {
    let (&Mixture { tails: tails @ Tails::Student(nu), ref log_scales, .. }, weights) =
        (model.assignment.mixture()?, model.geometry.weights()?)
    else {
        return None;
    };
    if model.centers.ncols() != 1 || model.level_costs().is_some() {
        return None;
    }
    let (centers, precisions, exponent) =
        (model.centers.column(0), weights.column(0), tails.exponent(1));
    let log_density = |i: usize, x: f64| {
        log_scales[i]
            - exponent
                * ((precisions[i] * (x - centers[i]).powi(2) + model.offsets[i]) / nu).ln_1p()
    };
    let sizes = log_scales.exp() / precisions.sqrt();
    let precision = (sizes.dot(&precisions.ln()) / sizes.sum()).exp();

    let mut order: Vec<usize> = (0..centers.len()).collect();
    order.sort_by(|&a, &b| centers[a].total_cmp(&centers[b]));
    let mut scales = Array1::<f64>::zeros(centers.len());
    for pair in order.windows(2) {
        let (left, right) = (pair[0], pair[1]);
        let leans_left = |x: f64| log_density(left, x) > log_density(right, x);
        let (mut low, mut high) = (centers[left], centers[right]);
        if leans_left(low) && !leans_left(high) {
            for _ in 0..BISECTIONS {
                let middle = low.midpoint(high);
                (low, high) = if leans_left(middle) { (middle, high) } else { (low, middle) };
            }
        }
        let past_the_middle = low.midpoint(high) - centers[left].midpoint(centers[right]);
        scales[right] =
            scales[left] - precision * past_the_middle * (centers[right] - centers[left]);
    }
    scales -= scales.fold(f64::MIN, |greatest, &scale| greatest.max(scale));
    let mixture = Mixture { log_scales: scales, ..Mixture::new(Tails::Gaussian, centers.len()) };
    let m = 1.0 + (model.assignment.m() - 1.0) * exponent;
    let factors = Array1::from_elem(centers.len(), precision);
    Some(Model {
        factors,
        ..Model::new(model.centers.clone(), Assignment::Mixture { m, mixture }, 1.0)
    })
}
