//! VSFCM's weights without a parameter to tune: the limit of `w^t` as `t` grows, which weighs each
//! feature by the inverse of the cluster's variance in it.

use ndarray::{Array1, Array2, ArrayView1, Axis, Zip};

use crate::data::Space;
use crate::error::Result;
use crate::fuzzy::{Assignment, Geometry, Method, Model, Moments, Problem, Step};
use crate::methods::rules::{FeatureWeights, normalize};

/// Of the mean variance; it keeps a feature that is nearly blank from taking all the weight.
const BLUR: f64 = 0.01;
const LEAST_VARIANCE: f64 = 1e-14;

/// Each cluster's variance in each feature.
pub struct Shapes {
    /// As measured.
    pub scatter: Array2<f64>,
    /// Drawn towards the other clusters', plus the blur.
    pub variances: Array2<f64>,
    /// What every value is taken to be uncertain by. For flags and codes that is at least half a
    /// step and half a deviation, since any cut through them gives tight groups.
    pub blur: Array1<f64>,
}

impl Shapes {
    /// How much of a cluster's variance is its own, rather than pooled over the clusters.
    pub const OWN_SHARE: f64 = 0.9;

    pub fn new(moments: &Moments, centers: &Array2<f64>, space: &Space, own_share: f64) -> Self {
        let (mut scatter, masses) = (moments.scatter(centers, space), moments.masses());
        let total = masses.sum().max(f64::MIN_POSITIVE);
        // Pooling deviations, not variances, lets one wide cluster swell the others less.
        let mut pooled = Array1::<f64>::zeros(space.width());
        for (mut row, &mass) in scatter.rows_mut().into_iter().zip(masses) {
            let (inverse, share) = (mass.max(f64::MIN_POSITIVE).recip(), mass / total);
            row.mapv_inplace(|t| t * inverse);
            pooled.zip_mut_with(&row, |sum, variance| *sum += share * variance.sqrt());
        }
        pooled.mapv_inplace(|deviation| deviation * deviation);
        let least = BLUR * pooled.mean().unwrap_or(0.0) + LEAST_VARIANCE;
        let blur = Zip::from(&space.steps).and(&space.variances).map_collect(|&step, variance| {
            least + if step > 0.0 { (step * step).max(*variance) / 4.0 } else { 0.0 }
        });
        let shared = pooled * (1.0 - own_share) + &blur;
        let variances = Zip::from(&scatter)
            .and_broadcast(&shared)
            .map_collect(|own, shared| own_share * own + shared);
        Self { scatter, variances, blur }
    }

    /// Gives each cluster's weights a geometric mean of 1, so distances keep the data's units.
    pub fn level(weights: &mut Array2<f64>) {
        for mut row in weights.rows_mut() {
            row *= (-Self::log_volume(row.view()) / row.len().max(1) as f64).exp();
        }
    }

    /// The sum of the logarithms of one cluster's variances or weights. It takes one logarithm for
    /// several values; the least variance keeps their product in range.
    pub fn log_volume(values: ArrayView1<f64>) -> f64 {
        values.axis_chunks_iter(Axis(0), 8).map(|part| part.product().ln()).sum()
    }
}

#[derive(Clone)]
pub struct Untuned(pub FeatureWeights);

impl Method for Untuned {
    fn prepare(&mut self, centers: Array2<f64>, m: f64, problem: &Problem) -> Result<Model> {
        let mut model = problem.model(centers, Assignment::Fuzzy { m });
        self.0.start(&mut model, problem.space);
        Ok(model)
    }

    fn takes_shapes(&self) -> bool {
        true
    }

    fn reweigh(&mut self, model: &mut Model, step @ &Step { moments, space, .. }: &Step) {
        let shapes = Shapes::new(moments, &model.centers, space, Shapes::OWN_SHARE);
        self.0.shares = self.0.next(model, step, |i, mut row| {
            row.assign(&shapes.variances.row(i).recip());
            normalize(row);
        });
        let mut weights = self.0.shares.clone();
        Shapes::level(&mut weights);
        model.geometry = Geometry::Diagonal(weights);
    }

    fn feature_weights(&mut self) -> Option<&mut Array2<f64>> {
        Some(&mut self.0.shares)
    }
}
