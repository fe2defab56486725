//! A sample in the features that one kind of covariance is fitted in.

use crate::data::{Column, CurveKind, FeatureMap, Rows, Sample, Scaling, Space};
use crate::error::Result;
use crate::fit::categories::SampleCodes;
use crate::fit::sampled::packed_rows;
use crate::fit::scale::Scaled;
use crate::fuzzy::Viewpoints;
use crate::methods::adaptive::{Adaptive, Covariance, Recipe};
use crate::runtime::Runtime;
use ndarray::{Array1, Array2, ArrayView1};
use std::f64::consts::TAU;

/// A row is far if it lies this many deviations out in some feature, as the fences of a normal
/// column do.
const FAR: f64 = 11.0;

#[derive(Clone)]
pub struct FeatureSpace<'a> {
    pub scaled: &'a Scaled,
    pub features: FeatureMap,
    /// Its weights sum to the effective number of rows.
    pub sample: Sample,
    pub codes: Option<SampleCodes>,
    pub space: Space,
    pub method: Adaptive,
    pub viewpoints: Viewpoints,
    /// How many leading features a full covariance spans.
    pub tilted: usize,
    /// Whether passes run in `f32`, which is enough to tell starts apart.
    pub is_quick: bool,
    /// Added to a mean log-likelihood in this space, it gives the one in the input's units.
    pub log_jacobian: f64,
}

impl<'a> FeatureSpace<'a> {
    /// `columns` are scaled as `scaled` says, and count as `effective_rows` rows.
    pub fn new(
        scaled: &'a Scaled,
        mut columns: Sample,
        effective_rows: f64,
        features: FeatureMap,
        recipe: Recipe,
    ) -> Self {
        let total: f64 = columns.weights.iter().sum();
        columns.weights.iter_mut().for_each(|weight| *weight = *weight / total * effective_rows);
        let shares = Array1::from(columns.weights.clone()) / effective_rows;
        let (codes, numbers) = (scaled.split(&mut columns), scaled.numbers());
        let floors = |codes: &SampleCodes| codes.floors(columns.rows.view(), &recipe);
        let level_floors = codes.as_ref().map(floors).unwrap_or_default();
        let log_jacobian = log_jacobian(&numbers.scaling, &columns.rows, &shares);
        let (sample, variances, floors) = match features.axes() {
            None => (columns, numbers.space.variances.clone(), numbers.floors()),
            Some(axes) => {
                let mut sample = columns.filled();
                sample.rows = sample.rows.dot(&axes.t());
                let limit = FAR * FAR * numbers.space.variances.sum();
                let variances = shares.dot(&sample.rows.mapv(|x| (x * x).min(limit)));
                (sample, variances, Array1::zeros(axes.nrows()))
            }
        };
        let (tilted, space) = (
            variances.len().min(recipe.max_components),
            Space::with_variances(variances, effective_rows, 0),
        );
        let (method, viewpoints) = (
            Adaptive { levels: scaled.levels(), level_floors, ..Adaptive::new(recipe, floors) },
            Viewpoints::None,
        );
        Self {
            scaled,
            features,
            sample,
            codes,
            space,
            method,
            viewpoints,
            tilted,
            is_quick: true,
            log_jacobian,
        }
    }

    pub fn scaling(&self) -> Scaling {
        Scaling { features: self.features.clone(), ..self.scaled.scaling.clone() }
    }

    pub fn rows(&self, runtime: &Runtime) -> Result<Rows<'_>> {
        packed_rows(&self.sample, self.codes.as_ref(), self.is_quick, runtime)
    }

    pub fn suits(&self, covariance: Covariance) -> bool {
        if covariance == Covariance::Full {
            self.tilted > 0
        } else {
            self.features.axes().is_none()
        }
    }

    pub fn far_rows(&self) -> Vec<bool> {
        self.rows_beyond(FAR)
    }

    /// Whether each row lies so many `deviations` out in some feature.
    pub fn rows_beyond(&self, deviations: f64) -> Vec<bool> {
        let limits = (&self.space.variances + &self.method.floors) * deviations.powi(2);
        let is_far =
            |row: ArrayView1<f64>| row.iter().zip(&limits).any(|(x, limit)| x * x > *limit);
        self.sample.rows.rows().into_iter().map(is_far).collect()
    }

    /// The log-density of a row that is far in every feature, under one cluster of all rows. No row
    /// counts as less likely, so stray rows cannot buy themselves a cluster.
    pub fn min_log_density(&self) -> f64 {
        let (nu, width) = (self.method.recipe.degrees_of_freedom, self.space.width() as f64);
        let volume = self.space.variances.mapv(|variance| (TAU * variance.max(1e-30)).ln()).sum();
        let rarest_levels = self.method.levels.len() as f64 * self.space.count().ln();
        -((nu + width) * (FAR * FAR * width / nu).ln_1p() + volume) / 2.0 - rarest_levels
    }
}

/// The mean logarithm of the slopes of the map to the scaled `columns`.
fn log_jacobian(scaling: &Scaling, columns: &Array2<f64>, shares: &Array1<f64>) -> f64 {
    let mut seen = Array1::<f64>::zeros(columns.ncols());
    for (row, &share) in columns.rows().into_iter().zip(shares) {
        seen.zip_mut_with(&row, |sum, x| *sum += if x.is_nan() { 0.0 } else { share });
    }
    let of_column = |((k, values), seen): ((usize, ArrayView1<f64>), f64)| {
        let Column { curve, unit, origin, .. } = scaling.columns[k];
        let Some(curve) = curve.filter(|curve| curve.kind == CurveKind::Asinh) else {
            return seen * unit.ln();
        };
        let log_cosh = |y: f64| if y.abs() > 20.0 { y.abs() - 2f64.ln() } else { y.cosh().ln() };
        let cells = values.iter().zip(shares).filter(|(x, _)| !x.is_nan());
        let bent: f64 = cells.map(|(&x, share)| share * log_cosh(x * unit + origin)).sum();
        seen * (unit.ln() + curve.width.ln()) + bent
    };
    -scaling.live_columns().zip(columns.columns()).zip(seen).map(of_column).sum::<f64>()
}
