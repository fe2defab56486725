//! Adaptive VSFCM, the default: EM for a Student-t mixture, whose inverse covariances take the
//! place of VSFCM's feature weights. Spherical clusters are fitted crisply, which is k-means.

mod covariances;
mod levels;
mod recipe;

use ndarray::{Array1, Array2, ArrayView1, Axis, s};
pub use recipe::Recipe;

use crate::data::Space;
use crate::fuzzy::{Assignment, Geometry, Method, Mixture, Model, Moments, Step, Tails};

/// Keeps a cluster of equal rows measurable, where the columns' spreads are near 1.
const MIN_VARIANCE: f64 = 1e-14;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Covariance {
    /// One variance and one size for all clusters.
    Spherical,
    Diagonal,
    Full,
}

impl Covariance {
    pub const NAMES: [(&str, Self); 3] =
        [("spherical", Self::Spherical), ("diagonal", Self::Diagonal), ("full", Self::Full)];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    pub fn of(model: &Model) -> Self {
        match model.geometry {
            Geometry::Euclidean => Self::Spherical,
            Geometry::Diagonal(_) => Self::Diagonal,
            Geometry::Full { .. } => Self::Full,
        }
    }
}

/// The rule for a model of any geometry, which it keeps.
#[derive(Clone, Debug)]
pub struct Adaptive {
    pub recipe: Recipe,
    /// What is added to every cluster's variance in each feature, so that no cut through tied
    /// values can look tight.
    pub floors: Array1<f64>,
    /// How many levels each category has, if the mixture models them apart from the features.
    pub levels: Vec<usize>,
    /// For each level, the share of its category's cells that count as random.
    pub level_floors: Array1<f64>,
    /// If the rows lie on one, centres are kept on it too, which is spherical k-means.
    pub sphere: Option<Sphere>,
}

#[derive(Clone, Debug)]
pub struct Sphere {
    pub center: Array1<f64>,
    pub radius: f64,
}

impl Sphere {
    /// Moves each point out to the sphere. In many features the mean of a loose cluster lies near
    /// the middle, where it would draw rows from all the others.
    pub fn project(&self, points: &mut Array2<f64>) {
        for mut point in points.rows_mut() {
            point -= &self.center;
            point *= self.radius / point.dot(&point).sqrt().max(1e-6 * self.radius);
            point += &self.center;
        }
    }
}

impl Adaptive {
    /// For numbers alone.
    pub fn new(recipe: Recipe, floors: Array1<f64>) -> Self {
        Self { recipe, floors, levels: Vec::new(), level_floors: Array1::zeros(0), sphere: None }
    }

    /// For plain k-means in `width` features.
    pub fn without_floors(width: usize) -> Self {
        Self::new(Recipe::DEFAULT, Array1::zeros(width))
    }

    pub fn tails(&self) -> Tails {
        Tails::Student(self.recipe.degrees_of_freedom)
    }

    /// The mixture that a k-means model stands for, given its pass. Any other model is one already.
    pub fn as_mixture(&self, model: &Model, moments: &Moments) -> Model {
        if model.assignment.mixture().is_some() {
            return model.clone();
        }
        let (variance, (clusters, width)) = (self.shared_variance(moments), model.centers.dim());
        let mut mixture = Mixture::new(self.tails(), clusters);
        mixture.log_scales -= width as f64 / 2.0 * variance.ln();
        Model {
            factors: Array1::from_elem(clusters, variance.recip()),
            offsets: Array1::from_elem(clusters, self.floors.sum() / variance),
            ..Model::new(model.centers.clone(), Assignment::Mixture { m: 2.0, mixture }, 1.0)
        }
    }

    fn shared_variance(&self, moments: &Moments) -> f64 {
        let scatter = moments.cost.sum() / moments.seen_masses().sum().max(f64::MIN_POSITIVE);
        (scatter + self.floors.sum()) / self.floors.len().max(1) as f64 + MIN_VARIANCE
    }
}

/// The weight of the rows that each cluster is the likeliest for.
pub fn claims<'a>(moments: &'a Moments) -> ArrayView1<'a, f64> {
    Some(moments.census().claims).filter(|claims| !claims.is_empty()).unwrap_or(moments.masses())
}

impl Method for Adaptive {
    fn centers(&self, model: &Model, moments: &Moments) -> Array2<f64> {
        let mut centers = moments.centers(&model.centers, |_, mean| mean);
        // These sums have the missing values completed.
        for (i, products) in moments.products.iter().flat_map(|all| all.outer_iter()).enumerate() {
            let last = products.nrows() - 1;
            if products[[last, last]] > f64::MIN_POSITIVE {
                let shift = &products.slice(s![last, ..last]) / products[[last, last]];
                centers
                    .slice_mut(s![i, ..last])
                    .assign(&(shift + model.centers.slice(s![i, ..last])));
            }
        }
        self.sphere.iter().for_each(|sphere| sphere.project(&mut centers));
        centers
    }

    fn reweigh(&mut self, model: &mut Model, step: &Step) {
        if model.assignment.mixture().is_some() {
            self.fit_covariances(model, step);
            self.fit_levels(model, step);
        }
    }

    /// Twice the Kullback-Leibler divergence of a step, times the rows, is about the number of
    /// parameters if the step is one standard error long. The centres, sizes and conditional
    /// deviations stand for the whole model.
    fn is_settled(&self, next: &Model, &Step { previous, moments, space }: &Step) -> bool {
        let (clusters, width) = next.centers.dim();
        let shifts = &next.centers - &previous.centers;
        let mut squares = next.geometry.squares(&shifts);
        let mut parameters = clusters * width;
        if let Some((new, old)) = next.assignment.mixture().zip(previous.assignment.mixture()) {
            let ratios =
                next.geometry.pivots(width, clusters) / previous.geometry.pivots(width, clusters);
            let resized = &new.log_scales - &old.log_scales - log_products(&ratios) / 2.0;
            squares += &((&ratios - 1.0).pow2() / (ratios * 2.0)).sum_axis(Axis(1));
            squares += &resized.pow2();
            if new.level_costs.dim() == old.level_costs.dim() {
                squares += &Self::level_squares(&new.level_costs, &old.level_costs);
            }
            parameters += clusters * (width + 1 + self.level_parameters());
        } else {
            squares /= self.shared_variance(moments);
        }
        let (count, &Recipe { settled_step, short_rows, ample_rows, .. }) =
            (space.count(), &self.recipe);
        let rows = (&moments.masses() * (count / moments.masses().sum()))
            .mapv(|rows| rows.min(ample_rows));
        let squared_errors = (settled_step.powi(2) * (count / short_rows).max(1.0)).min(1.0);
        squares.dot(&rows) <= squared_errors * parameters as f64
    }

    /// Every cluster keeps some rows.
    fn admits(&self, moments: &Moments) -> bool {
        claims(moments).iter().all(|&claim| claim > 0.0)
    }

    /// Minus the log-likelihood; for k-means, that of its labels under Gaussian tails.
    fn objective(&self, model: &Model, moments: &Moments, space: &Space) -> f64 {
        let (clusters, width) = model.centers.dim();
        let units = space.weight * width as f64 * space.magnitude.ln();
        if model.assignment.mixture().is_some() {
            return moments.penalty + units;
        }
        let entropy = (std::f64::consts::TAU * self.shared_variance(moments)).ln() + 1.0;
        space.weight * (width as f64 / 2.0 * entropy + (clusters as f64).ln()) + units
    }
}

/// Each row's sum of logarithms. It takes one logarithm for several values, whose product stays in
/// range.
fn log_products(table: &Array2<f64>) -> Array1<f64> {
    table.map_axis(Axis(1), |row| {
        row.axis_chunks_iter(Axis(0), 8).map(|part| part.product().ln()).sum()
    })
}
