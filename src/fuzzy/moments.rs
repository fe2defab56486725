//! The sums that one pass returns. Sums of separate blocks of rows can be added.

use std::ops::Range;

use ndarray::{Array1, Array2, Array3, ArrayView1, Axis, Zip};
use serde::{Deserialize, Serialize};

use super::{Model, nearest};
use crate::data::Space;
use crate::simd::Real;

/// With `p_ij` the moment weight (`u_ij^m` in FCM) times the row's weight.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Moments {
    /// `S0 = sum_j p_ij`: a row for each set of memberships, a column for each cluster.
    pub mass: Array2<f64>,
    /// `sum_j p_ij D_ij` over the cells that rows have: a row for each set of distances.
    pub cost: Array2<f64>,
    /// `S0` for each cluster and feature, where missing values or views make it differ between
    /// features.
    pub observed: Option<Array2<f64>>,
    /// `S1 = sum_j p_ij x_jk`
    pub first: Array2<f64>,
    /// `S2 = sum_j p_ij x_jk^2`, if the geometry has weights, or if it costs next to nothing.
    pub second: Option<Array2<f64>>,
    /// For a full geometry, each cluster's `sum_j p_ij z z'`, where `z` is a row's leading
    /// residuals and then a 1. Only the lower triangles count.
    pub products: Option<Array3<f64>>,
    /// For a mixture, a row per cluster: see [`Census`].
    pub(super) census: Array2<f64>,
    /// For a mixture with categories, the sum of the posteriors of the rows that have each level.
    pub tallies: Array2<f64>,
    /// The part of the objective that the assignment adds to the cost; for a mixture, minus the
    /// log-likelihood.
    pub penalty: f64,
    /// The sum of each row's top membership.
    pub confidence: f64,
    /// The precision that the sums were taken in.
    pub epsilon: f64,
}

/// How a mixture shares out the rows' weight, with a value for each cluster.
pub struct Census<'a> {
    /// The sums of the posteriors.
    pub sizes: ArrayView1<'a, f64>,
    /// The weight of the rows whose likeliest cluster it is.
    pub claims: ArrayView1<'a, f64>,
    /// Those rows' sum of `-ln(top posterior)`.
    pub uncertainties: ArrayView1<'a, f64>,
}

impl Moments {
    pub(super) fn zeros<F: Real>(model: &Model, missing: bool) -> Self {
        let (clusters, tilted) = (model.clusters(), model.geometry.tilted());
        // Unlike 0.0, this is really written; fresh pages that are first read fault twice.
        let table = || Array2::from_elem(model.centers.raw_dim(), -0.0);
        Self {
            mass: Array2::zeros((model.assignment.sets(), model.clusters())),
            cost: Array2::zeros((model.assignment.factors().len(), model.clusters())),
            observed: missing.then(table),
            first: table(),
            second: (model.geometry.weights().is_some() || nearest::applies(model)).then(table),
            products: (tilted > 0).then(|| Array3::zeros((clusters, tilted + 1, tilted + 1))),
            census: Array2::zeros((model.assignment.mixture().map_or(0, |_| clusters), 3)),
            tallies: Array2::zeros(model.level_costs().map_or((0, 0), Array2::dim)),
            penalty: 0.0,
            confidence: 0.0,
            epsilon: F::EPSILON,
        }
    }

    /// Adds `other`, whose rows' weights were given in units of `weight`.
    pub fn add(&mut self, other: &Self, weight: f64) {
        self.mass.scaled_add(weight, &other.mass);
        self.cost.scaled_add(weight, &other.cost);
        self.first.scaled_add(weight, &other.first);
        for (own, other) in
            [(&mut self.observed, &other.observed), (&mut self.second, &other.second)]
        {
            if let (Some(own), Some(other)) = (own, other) {
                own.scaled_add(weight, other);
            }
        }
        if let (Some(own), Some(other)) = (&mut self.products, &other.products) {
            own.scaled_add(weight, other);
        }
        self.census.scaled_add(weight, &other.census);
        self.tallies.scaled_add(weight, &other.tallies);
        self.penalty += weight * other.penalty;
        self.confidence += weight * other.confidence;
    }

    /// Gives each view's features the mass of that view's memberships.
    pub(super) fn spread_mass(&mut self, views: &[Range<usize>]) {
        if self.observed.is_none() && self.mass.nrows() > 1 {
            let mut observed = Array2::zeros(self.first.raw_dim());
            for (view, mass) in views.iter().zip(self.mass.rows()) {
                let mut features = observed.slice_axis_mut(Axis(1), view.clone().into());
                features.assign(&mass.insert_axis(Axis(1)));
            }
            self.observed = Some(observed);
        }
    }

    /// Completes the sums of sparse rows, which so far hold only what their cells add.
    pub(super) fn add_baselines(&mut self, baselines: &Array1<f64>) {
        let counts = self.observed.as_ref().map_or(self.mass.t(), |observed| observed.view());
        for (sums, power) in [(Some(&mut self.first), 1), (self.second.as_mut(), 2)] {
            let Some(sums) = sums else { continue };
            let terms = Zip::from(sums).and_broadcast(counts).and_broadcast(baselines);
            terms.for_each(|sum, count, x| *sum += count * x.powi(power));
        }
    }

    pub fn census(&self) -> Census<'_> {
        let [sizes, claims, uncertainties] = [0, 1, 2].map(|column| self.census.column(column));
        Census { sizes, claims, uncertainties }
    }

    /// A cluster's covariance in the leading features, about its centre once that has moved by
    /// `shift`. `None` without mass.
    pub fn covariance(&self, cluster: usize, shift: ArrayView1<f64>) -> Option<Array2<f64>> {
        let products = self.products.as_ref()?.index_axis(Axis(0), cluster);
        let last = products.nrows() - 1;
        let (sums, mass) = (products.row(last), products[[last, last]]);
        let entry = |(l, k): (usize, usize)| {
            let crossed = shift[l] * sums[k] + shift[k] * sums[l];
            (products[[l.max(k), l.min(k)]] - crossed) / mass + shift[l] * shift[k]
        };
        (mass > f64::MIN_POSITIVE).then(|| Array2::from_shape_fn((last, last), entry))
    }

    /// `S0_i`, for models with one set of memberships.
    pub fn masses(&self) -> ArrayView1<'_, f64> {
        self.mass.row(0)
    }

    /// `S0_i` as it counts in the cost: each row by the share of its cells that it has.
    pub fn seen_masses(&self) -> Array1<f64> {
        self.counts().mean_axis(Axis(1)).unwrap_or_else(|| self.masses().to_owned())
    }

    /// `S0_ik`
    pub fn counts(&self) -> ndarray::ArrayView2<'_, f64> {
        match &self.observed {
            Some(observed) => observed.view(),
            None => self.mass.t(),
        }
    }

    /// `S1 / S0`, mapped through `center(k, mean)`. Without mass, `previous` stays.
    pub fn centers(
        &self,
        previous: &Array2<f64>,
        center: impl Fn(usize, f64) -> f64,
    ) -> Array2<f64> {
        let mut centers = self.first.clone();
        for (i, row) in centers.rows_mut().into_iter().enumerate() {
            let sums = row.into_slice().expect("contiguous").iter_mut().enumerate();
            let (mass, previous) = (self.mass[[0, i]], previous.row(i));
            match &self.observed {
                None if mass > f64::MIN_POSITIVE => {
                    sums.for_each(|(k, x)| *x = center(k, *x / mass))
                }
                None => sums.for_each(|(k, x)| *x = previous[k]),
                Some(counts) => sums.zip(counts.row(i)).for_each(|((k, x), &count)| {
                    *x =
                        if count > f64::MIN_POSITIVE { center(k, *x / count) } else { previous[k] };
                }),
            }
        }
        centers
    }

    /// `T_ik`, the scatter about `centers`, as if there were no missing values: they must not pass
    /// for compactness. A feature that a cluster never saw gets the whole data's variance.
    pub fn scatter(&self, centers: &Array2<f64>, space: &Space) -> Array2<f64> {
        let mut scatter = self.second.clone().expect("a model that sums squares");
        Zip::from(&mut scatter)
            .and(&self.first)
            .and(centers)
            .and_broadcast(self.counts())
            .for_each(|t, first, v, count| {
                // Weights must not be shared out by what is only the rounding of the sums.
                let rest = *t - 2.0 * v * first + v * v * count;
                *t = if rest > 8.0 * self.epsilon * *t { rest } else { 0.0 };
            });
        if let Some(observed) = &self.observed {
            Zip::indexed(&mut scatter).and(observed).for_each(|(i, k), t, &count| {
                let seen = count > f64::MIN_POSITIVE;
                *t = self.mass[[0, i]] * if seen { *t / count } else { space.variances[k] };
            });
        }
        scatter
    }

    /// Each cluster's cost, over all views.
    pub fn costs(&self, model: &Model) -> Array1<f64> {
        let mut costs = Array1::zeros(model.clusters());
        for (cost, &factor) in self.cost.rows().into_iter().zip(model.assignment.factors()) {
            costs.scaled_add(factor, &cost);
        }
        costs
    }

    /// `gamma_i`: each cluster's `p`-weighted mean distance.
    pub fn spreads(&self, model: &Model) -> Array1<f64> {
        let mut spreads = self.costs(model);
        spreads.zip_mut_with(&self.seen_masses(), |spread, &mass| {
            *spread = if mass > 0.0 { *spread / mass } else { 0.0 };
        });
        if let Some(costs) = model.level_costs() {
            let sizes = self.census().sizes.mapv(|size| size.max(f64::MIN_POSITIVE));
            spreads += &((&self.tallies * costs).sum_axis(Axis(1)) * 2.0 / sizes);
        }
        spreads
    }
}
