//! Gives each view a fair weight before the start.

use fastrand::Rng;
use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::ScalingBuilder;
use super::columns::Choice;
use crate::data::Sample;
use crate::error::Result;
use crate::fit::sampled::rescaled;
use crate::fit::settings::{Rule, Scale, Settings};
use crate::fit::starts::KMeans;
use crate::linalg::principal_axes;
use crate::runtime::Runtime;

const ROWS: usize = 256;
/// Added to every view's agreement, so that views which all agree by chance alone stay level.
const CHANCE_AGREEMENT: f64 = 0.02;
const CLEAR_AGREEMENT: f64 = 0.1;

/// Scales each view to a total variance of 1, so that a wide one does not drown a narrow one.
pub(super) fn balance(builder: &ScalingBuilder, choices: &mut [Choice]) {
    for (columns, &scale) in builder.scaling.input_ranges().into_iter().zip(&builder.scales) {
        let deviation = choices[columns.clone()].iter().map(Choice::variance).sum::<f64>().sqrt();
        if scale != Scale::Off && deviation > 0.0 {
            choices[columns].iter_mut().for_each(|choice| choice.column.unit *= deviation);
        }
    }
}

/// Multiplies each view's variance by its kernel alignment with the other views, and
/// returns those factors. A narrow view of noise is easy to cut tightly, so its cost alone would
/// make it look the best. With two views the alignment is symmetric, so if it is low, each view's
/// own cluster structure is added.
pub(super) fn weigh_by_agreement(
    builder: &ScalingBuilder,
    choices: &mut [Choice],
    settings: &Settings,
    runtime: &Runtime,
) -> Result<Array1<f64>> {
    let learns = matches!(&settings.rule, Rule::Printed(method) if method.learns_view_weights());
    let Some(sample) = builder
        .sample
        .as_ref()
        .filter(|_| builder.scales.len() == 2 || (learns && builder.scales.len() > 2))
        .filter(|_| builder.scales.iter().any(|&scale| scale != Scale::Off))
    else {
        return Ok(Array1::ones(builder.scales.len()));
    };
    let (scaled, rng) = (builder.finish(choices, false), &mut Rng::with_seed(settings.seed));
    let sample =
        scaled.within_cores(rescaled(&sample.thinned(ROWS, rng), &scaled.scaling, runtime)?);
    // A view's cosines with all others add up to one product with their sum.
    let [mut all, mut own] =
        [(); 2].map(|()| Array2::zeros((sample.rows.nrows(), sample.rows.nrows())));
    let views =
        scaled.space.views.iter().map(|view| sample.rows.slice_axis(Axis(1), view.clone().into()));
    for view in views.clone() {
        runtime.check()?;
        let factor = gram_matrix(view, &mut own);
        all.scaled_add(factor, &own);
    }
    let mut sums = Vec::new();
    for view in views {
        runtime.check()?;
        let factor = gram_matrix(view, &mut own);
        let with_others = factor * (product(&all, &own) - factor * product(&own, &own));
        let alone = match builder.scales.len() {
            2 if with_others < CLEAR_AGREEMENT => {
                clumping(&sample.with_rows(view.to_owned()), settings.clusters, rng, runtime)?
            }
            _ => 0.0,
        };
        sums.push(with_others.max(0.0) + alone + CHANCE_AGREEMENT);
    }
    let best = sums.iter().copied().fold(0.0, f64::max);
    let mut agreements = Array1::from(sums) / best;
    for ((columns, agreement), &scale) in
        builder.scaling.input_ranges().into_iter().zip(&mut agreements).zip(&builder.scales)
    {
        if scale == Scale::Off {
            *agreement = 1.0;
        }
        choices[columns].iter_mut().for_each(|choice| choice.column.unit /= agreement.sqrt());
    }
    Ok(if learns { agreements } else { Array1::ones(builder.scales.len()) })
}

/// The share of a view's variance that k-means takes away, beyond what cuts could take from a box
/// that is evenly filled and has the same principal variances.
fn clumping(view: &Sample, clusters: usize, rng: &mut Rng, runtime: &Runtime) -> Result<f64> {
    let weights = Array1::from(view.weights.clone()) / view.weights.iter().sum::<f64>();
    let centered = (&view.rows - weights.dot(&view.rows)) * weights.sqrt().insert_axis(Axis(1));
    let total = product(&centered, &centered);
    if total == 0.0 || clusters >= weights.len() {
        return Ok(0.0);
    }
    let axes = principal_axes(centered.view(), clusters.ilog2() as usize * 2 + 1, runtime)?;
    let variances = axes.dot(&centered.t()).pow2().sum_axis(Axis(1));
    // The leading axes are cut until their pieces are equally wide.
    let (mut log_volume, mut boxed) = (-2.0 * (clusters as f64).ln(), 0.0);
    for (cut, variance) in (1..).zip(&variances) {
        log_volume += variance.ln();
        let piece = (log_volume / f64::from(cut)).exp();
        if piece < *variance {
            boxed = variances.iter().take(cut as usize).sum::<f64>() - f64::from(cut) * piece;
        }
    }
    let k_means = KMeans::new(view, runtime)?;
    let left = k_means.best_of_draws(clusters, rng)?.cost / view.weights.iter().sum::<f64>();
    Ok(((total - left - boxed) / total).max(0.0))
}

/// Writes the Gram matrix of the centred rows without its diagonal. Returns the inverse of its
/// norm.
fn gram_matrix(view: ArrayView2<f64>, products: &mut Array2<f64>) -> f64 {
    general_mat_mul(1.0, &view, &view.t(), 0.0, products);
    products.diag_mut().fill(0.0);
    product(products, products).sqrt().max(f64::MIN_POSITIVE.sqrt()).recip()
}

fn product(a: &Array2<f64>, b: &Array2<f64>) -> f64 {
    a.flatten().dot(&b.flatten())
}
