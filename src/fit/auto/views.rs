//! Gives each view a fair say before the start.

use fastrand::Rng;
use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, Array2, ArrayView2, Axis};

use crate::data::{RowScaling, Sample};
use crate::error::Result;
use crate::fit::pilot;
use crate::fit::scale::Draft;
use crate::fit::settings::{Scale, Settings};
use crate::fuzzy::Source;
use crate::runtime::Runtime;

const ROWS: usize = 256;
/// A sparse view has fewer than this share of its cells filled, but several in a row.
const SPARSE_SHARE: f64 = 0.2;
const SEVERAL: f64 = 3.0;
/// Added to every view's agreement, so that views which all agree by chance alone stay level.
const CHANCE_AGREEMENT: f64 = 0.02;

fn sample(
    draft: &Draft,
    source: &dyn Source,
    settings: &Settings,
    runtime: &Runtime,
) -> Result<Sample> {
    let (size, rng) =
        ((draft.statistics.present, draft.statistics.weight), &mut Rng::with_seed(settings.seed));
    pilot::sample(source, size, ROWS, rng, runtime)
}

/// The views' scales, if any view is sparse. Min-max would blow up such a view's rarest columns,
/// and leave it to tell long documents from short ones.
pub fn for_sparse(
    draft: &Draft,
    source: &dyn Source,
    settings: &Settings,
    runtime: &Runtime,
) -> Result<Option<Vec<Scale>>> {
    let (rows, mut scales) =
        (sample(draft, source, settings, runtime)?.rows, settings.scales.clone());
    for (scale, columns) in scales.iter_mut().zip(draft.scaling.input_ranges()) {
        let view = rows.slice_axis(Axis(1), columns.into());
        let filled = view.iter().filter(|&&x| x != 0.0).count() as f64 / view.nrows() as f64;
        if *scale == Scale::Auto && (SEVERAL..SPARSE_SHARE * view.ncols() as f64).contains(&filled)
        {
            *scale = Scale::Rows(RowScaling::UnitLength);
        }
    }
    Ok((scales != settings.scales).then_some(scales))
}

/// Scales each view to a total variance of 1, so that a wide one does not drown a narrow one.
pub fn balance(draft: &mut Draft) {
    for columns in draft.scaling.input_ranges() {
        let deviation = columns.clone().map(|k| draft.variance(k)).sum::<f64>().sqrt();
        if draft.scales[columns.start] != Scale::Off && deviation > 0.0 {
            draft.units[columns].iter_mut().for_each(|unit| *unit *= deviation);
        }
    }
}

/// Multiplies each view's variance by how far the others agree on which rows are alike. A narrow
/// view of noise is easy to cut tightly, so its cost alone would make it look the best. Of two
/// views, neither can outvote the other.
pub fn weigh_by_agreement(
    draft: &mut Draft,
    source: &mut dyn Source,
    settings: &Settings,
    runtime: &Runtime,
) -> Result<()> {
    if settings.scales.len() < 3 || !settings.method.learns_view_weights() {
        return Ok(());
    }
    let scaling = draft.finish().scaling;
    let views = scaling.live_ranges();
    source.rescale(scaling);
    let rows = sample(draft, source, settings, runtime)?.filled().rows;
    // A view's cosines with all others add up to one product with their sum.
    let [mut all, mut own] = [(); 2].map(|()| Array2::zeros((rows.nrows(), rows.nrows())));
    let views = views.into_iter().map(|view| rows.slice_axis(Axis(1), view.into()));
    for view in views.clone() {
        runtime.check()?;
        let factor = likeness(view, &mut own);
        all.scaled_add(factor, &own);
    }
    let mut sums = Vec::new();
    for view in views {
        runtime.check()?;
        let factor = likeness(view, &mut own);
        let with_others = factor * (product(&all, &own) - factor * product(&own, &own));
        sums.push(with_others.max(0.0) + CHANCE_AGREEMENT);
    }
    let best = sums.iter().copied().fold(0.0, f64::max);
    draft.agreements = Array1::from(sums) / best;
    for (columns, agreement) in draft.scaling.input_ranges().into_iter().zip(&mut draft.agreements)
    {
        if draft.scales[columns.start] == Scale::Off {
            *agreement = 1.0;
        }
        draft.units[columns].iter_mut().for_each(|unit| *unit /= agreement.sqrt());
    }
    Ok(())
}

/// Writes the products of distinct centred rows, and returns what scales them to length 1.
fn likeness(view: ArrayView2<f64>, products: &mut Array2<f64>) -> f64 {
    general_mat_mul(1.0, &view, &view.t(), 0.0, products);
    products.diag_mut().fill(0.0);
    product(products, products).sqrt().max(f64::MIN_POSITIVE.sqrt()).recip()
}

fn product(a: &Array2<f64>, b: &Array2<f64>) -> f64 {
    a.flatten().dot(&b.flatten())
}
