//! Tells the categories that go with some other column from those that stand alone.
//!
//! A mixture can cut the rows by any one category, and be sure of every row. Only where other
//! columns follow that cut is it evidence of clusters.

use std::f64::consts::SQRT_2;

use ndarray::{Array2, ArrayView1, ArrayView2, Axis};

const MAX_ROWS: usize = 2500;
/// The columns that a category is compared with, spread evenly over all.
const MAX_PARTNERS: usize = 128;
/// Numbers are cut at the quartiles of a normal distribution.
const CUTS: [f64; 3] = [-0.67, 0.0, 0.67];

/// A column of codes, which are negative where a value is missing, and how many levels it has.
type Coded<'a> = (ArrayView1<'a, i32>, usize);

/// For each category, whether a chi-squared test at this `significance` links it to another column.
pub fn are_linked(
    codes: ArrayView2<i32>,
    levels: &[usize],
    numbers: ArrayView2<f64>,
    significance: f64,
) -> Vec<bool> {
    let rows = ndarray::s![..; codes.nrows().div_ceil(MAX_ROWS), ..];
    let (codes, mut numbers) = (codes.slice(rows), numbers.slice(rows).to_owned());
    let step = (levels.len() + numbers.ncols()).div_ceil(MAX_PARTNERS);
    numbers.slice_collapse(ndarray::s![.., ..; step]);
    // The numbers are centred, but need not be standardised.
    for mut column in numbers.columns_mut() {
        let seen = column.iter().filter(|x| !x.is_nan());
        let size = seen.clone().map(|x| x.abs()).sum::<f64>() / seen.count().max(1) as f64;
        column /= (1.25 * size).max(f64::MIN_POSITIVE);
    }
    let bins =
        numbers.mapv(|x| if x.is_nan() { -1 } else { CUTS.partition_point(|&cut| cut < x) as i32 });
    let category = |g: usize| (codes.column(g), levels[g]);
    let is_linked = |g: usize| {
        let others = (1..levels.len()).step_by(step).map(|on| category((g + on) % levels.len()));
        let mut partners = others.chain(bins.axis_iter(Axis(1)).map(|bins| (bins, CUTS.len() + 1)));
        let limit = significance / partners.clone().count() as f64;
        partners.any(|partner| p_value(category(g), partner) < limit)
    };
    (0..levels.len()).map(is_linked).collect()
}

/// Of Pearson's test of independence, by Wilson and Hilferty's approximation.
fn p_value((a, a_levels): Coded, (b, b_levels): Coded) -> f64 {
    let mut table = Array2::<f64>::zeros((a_levels, b_levels));
    for (&a, &b) in a.iter().zip(b).filter(|(a, b)| **a >= 0 && **b >= 0) {
        table[[a as usize, b as usize]] += 1.0;
    }
    let (of_a, of_b) = (table.sum_axis(Axis(1)), table.sum_axis(Axis(0)));
    let free =
        |sums: ArrayView1<f64>| sums.iter().filter(|&&sum| sum > 0.0).count().saturating_sub(1);
    let degrees = (free(of_a.view()) * free(of_b.view())) as f64;
    if degrees == 0.0 {
        return 1.0;
    }
    let filled = table.indexed_iter().filter(|(_, count)| **count > 0.0);
    let ratios: f64 = filled.map(|((i, k), count)| count * count / (of_a[i] * of_b[k])).sum();
    let (chi_squared, variance) = (of_a.sum() * (ratios - 1.0), 2.0 / (9.0 * degrees));
    let z = ((chi_squared / degrees).cbrt() - 1.0 + variance) / variance.sqrt();
    libm::erfc(z / SQRT_2) / 2.0
}
