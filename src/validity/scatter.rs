//! The indices built on the fuzzy scatter `sum u^m |x - v|^2`: Xie-Beni and Fukuyama-Sugeno.

use ndarray::ArrayView2;

use super::memberships::Memberships;
use super::points::{Points, READ_COST};
use super::tiles::{TILE, Tiles, for_each_distance};
use crate::error::{Error, Result};
use crate::runtime::Runtime;
use crate::simd::sweep::squared_distance;
use crate::simd::{Lanes, Line, Power, steps, with_simd};

pub struct ScatterIndices {
    /// Infinite where centres coincide; none for one cluster.
    pub xie_beni: Option<f64>,
    pub fukuyama_sugeno: f64,
}

pub fn scatter_indices(
    points: Points,
    memberships: Memberships,
    centers: ArrayView2<f64>,
    fuzzifier: f64,
    runtime: &Runtime,
) -> Result<ScatterIndices> {
    let ((rows, features), (_, clusters)) = (points.dim(), memberships.dim());
    memberships.match_rows("X", rows)?;
    check(centers, (clusters, features), fuzzifier)?;
    let points = points.covering(centers.fold(0.0, |largest, x| x.abs().max(largest)));
    let unit = points.unit();
    let centers: Vec<Vec<f64>> =
        centers.outer_iter().map(|center| center.iter().map(|x| x / unit).collect()).collect();

    let lines = clusters + features;
    let tiles = Tiles { rows, row_cost: lines * READ_COST + clusters * features, lines };
    let sums = tiles.sum(1 + lines, runtime, |tile, panel, sums| {
        if tile.len() < TILE {
            panel.fill(Line::filled(0.0));
        }
        let (shares, values) = panel.split_at_mut(clusters);
        memberships.fill(shares, tile.clone());
        points.fill(values, tile);
        let (scatter, sums) = sums.split_at_mut(1);
        let (masses, totals) = sums.split_at_mut(clusters);
        with_simd!(runtime.level, simd => for step in 0..steps(simd) {
            let mut sum = Lanes::of(simd, 0.0);
            for_each_distance(simd, values, step, &centers, #[inline(always)] |cluster, squared| {
                let mass = Power(fuzzifier).of(Lanes::load(simd, &shares[cluster], step));
                sum = mass.mul_add(squared, sum);
                masses[cluster] += mass.sum();
            });
            scatter[0] += sum.sum();
            for (total, line) in totals.iter_mut().zip(&*values) {
                *total += Lanes::load(simd, line, step).sum();
            }
        });
    })?;

    let (scatter, (masses, totals)) = (sums[0], sums[1..].split_at(clusters));
    let mean: Vec<f64> = totals.iter().map(|total| total / rows as f64).collect();
    let spread: f64 =
        masses.iter().zip(&centers).map(|(mass, v)| mass * squared_distance(v, &mean)).sum();
    let xie_beni = least_separation(&centers, runtime)?.map(|separation| match separation > 0.0 {
        true => scatter / (rows as f64 * separation),
        false => f64::INFINITY,
    });
    Ok(ScatterIndices { xie_beni, fukuyama_sugeno: (scatter - spread) * unit * unit })
}

/// The least squared distance between two centres.
fn least_separation(centers: &[Vec<f64>], runtime: &Runtime) -> Result<Option<f64>> {
    let mut least = None;
    for (index, center) in centers.iter().enumerate() {
        runtime.check()?;
        let earlier = centers[..index].iter().map(|other| squared_distance(center, other));
        least = earlier.chain(least).reduce(f64::min);
    }
    Ok(least)
}

fn check(centers: ArrayView2<f64>, shape: (usize, usize), fuzzifier: f64) -> Result<()> {
    let fault = if centers.dim() != shape {
        format!(
            "centers has shape {:?}, but must be {shape:?}: a row for each column of memberships \
             and a column for each feature of X",
            centers.dim()
        )
    } else if let Some(((row, column), x)) = centers.indexed_iter().find(|(_, x)| !x.is_finite()) {
        format!("centers[{row}, {column}] is {x}, but must be finite")
    } else if !(fuzzifier > 1.0 && fuzzifier.is_finite()) {
        format!("m must be a finite number above 1, got {fuzzifier}")
    } else {
        return Ok(());
    };
    Err(Error::Value(fault))
}
