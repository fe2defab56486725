//! Scores partitions of one sample, so that different numbers of clusters can be compared.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};

use super::components::Untied;
use super::dips::dips;
use super::groups::{Group, members, pooled};
use crate::error::Result;
use crate::linalg::whitener;
use crate::methods::adaptive::Recipe;
use crate::runtime::Runtime;

const RECIPE: Recipe = Recipe::DEFAULT;
const MIN_COMPONENTS: usize = 3;
/// Dips are also sought in the few columns that part the clusters best, which components can miss.
const MAX_COLUMNS: usize = 8;
const ROWS_PER_COLUMN: usize = 100;

/// For each row of `partitions`, three figures. The first is the integrated completed likelihood
/// (Biernacki, Celeux and Govaert 2000) under the default model, for each cell and up to a constant;
/// lower is better. The others are the weakest and strongest of its [`dips`].
pub fn score_partitions(
    rows: ArrayView2<f64>,
    partitions: ArrayView2<i64>,
    weights: ArrayView1<f64>,
    runtime: &Runtime,
) -> Result<Vec<[f64; 3]>> {
    let (count, weights) = (rows.nrows(), &weights / weights.sum() * weights.len() as f64);
    let most = ((count as f64 / RECIPE.rows_per_component) as usize)
        .clamp(MIN_COMPONENTS, RECIPE.max_components);
    let untied = Untied::new(rows, runtime)?;
    let scores = untied.components(most, runtime)?;
    runtime.map(partitions.rows().into_iter(), |labels| {
        let members = members(labels);
        let [weakest, mut strongest] = dips(scores.view(), &members, weights.view(), runtime)?;
        if rows.ncols() > most {
            let most = (count / ROWS_PER_COLUMN).clamp(1, MAX_COLUMNS);
            let telling = untied.select(&telling_columns(&untied.columns, &members, most));
            strongest = strongest.max(dips(telling.view(), &members, weights.view(), runtime)?[1]);
        }
        Ok([likelihood(scores.view(), &members, &weights), weakest, strongest])
    })
}

/// Minus the log-likelihood of Student-t clusters, with BIC's price for a mean and a variance in
/// every cluster and feature. The weights have the mean 1.
fn likelihood(rows: ArrayView2<f64>, members: &[Vec<usize>], weights: &Array1<f64>) -> f64 {
    let (count, width, nu) = (rows.nrows() as f64, rows.ncols() as f64, RECIPE.degrees_of_freedom);
    if rows.ncols() == 0 {
        return 0.0;
    }
    let (mut pulls, mut deviance) = (weights.clone(), 0.0);
    // The second round gives far rows less pull.
    for _ in 0..2 {
        let groups: Vec<_> =
            members.iter().map(|own| Group::new(rows, own, pulls.view())).collect();
        let pool = pooled(&groups, rows);
        deviance = 0.0;
        for group in groups {
            let size: f64 = group.members.iter().map(|&row| weights[row]).sum();
            let own =
                RECIPE.own_share * size / (size + RECIPE.prior_rows_per_feature * (width + 2.0));
            let root = whitener((group.scatter * (own / size) + &pool * (1.0 - own)).view());
            deviance -= size * ((size / count).ln() + root.diag().ln().sum());
            let squares = group.residuals.dot(&root.t()).pow2().sum_axis(Axis(1));
            for (&row, square) in group.members.iter().zip(squares) {
                deviance += weights[row] * (nu + width) / 2.0 * (square / nu).ln_1p();
                pulls[row] = weights[row] * (nu + width) / (nu + square);
            }
        }
    }
    deviance / (count * width) + members.len() as f64 * count.ln() / count
}

/// Of centred columns, the `count` with the largest share of their variance between the clusters.
fn telling_columns(columns: &Array2<f64>, members: &[Vec<usize>], count: usize) -> Vec<usize> {
    let share = |column: ArrayView1<f64>| {
        let between = |own: &Vec<usize>| {
            own.iter().map(|&row| column[row]).sum::<f64>().powi(2) / own.len() as f64
        };
        members.iter().map(between).sum::<f64>() / column.dot(&column).max(f64::MIN_POSITIVE)
    };
    let mut ranked: Vec<_> = columns.columns().into_iter().map(share).zip(0..).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.iter().take(count).map(|pair| pair.1).collect()
}
