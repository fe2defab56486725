//! FRFCM (Yang and Nataliani 2018): one weight per feature, and weak features dropped for good.
//! `J = sum delta w T + (n/c) sum w ln(delta w)`, with `delta` a feature's mean over its variance.

use ndarray::{Array1, Array2, Axis, Zip};

use super::Entry;
use super::rules::{least, normalize};
use crate::data::Space;
use crate::error::{Error, Result};
use crate::fuzzy::{Assignment, Geometry, Method, Model, Moments, Problem, Step};

pub const ENTRY: Entry = Entry::new("frfcm", |_, _| Ok(Box::new(Frfcm::default())));

#[derive(Clone, Default)]
struct Frfcm {
    /// The same row for each cluster.
    weights: Array2<f64>,
}

/// `delta`, times the space's magnitude.
fn dispersions(space: &Space) -> Array1<f64> {
    let unbiased = if space.weight > 1.0 { 1.0 - space.weight.recip() } else { 1.0 };
    // The floor keeps a feature far narrower than the widest from overflowing.
    Zip::from(&space.means).and(&space.variances).map_collect(|mean, variance| {
        (unbiased * mean / variance.max(1e-100)).max(f64::MIN_POSITIVE)
    })
}

impl Frfcm {
    fn set_weights(&mut self, model: &mut Model, weights: &Array1<f64>, space: &Space) {
        let for_each_cluster = |row: &Array1<f64>| {
            row.broadcast(model.centers.raw_dim()).expect("a weight a feature").to_owned()
        };
        let products = dispersions(space) * weights;
        let largest = products.fold(f64::MIN_POSITIVE, |largest, &product| largest.max(product));
        self.weights = for_each_cluster(weights);
        model.geometry = Geometry::Diagonal(for_each_cluster(&(products / largest)));
        model.unit = space.magnitude * largest;
    }
}

impl Method for Frfcm {
    fn prepare(&mut self, centers: Array2<f64>, m: f64, problem: &Problem) -> Result<Model> {
        let space = problem.space;
        if let Some(k) = space.means.iter().position(|&mean| mean <= 0.0) {
            let problem = "has a mean at or below 0 once scaled, but method \"frfcm\" takes its \
                           logarithm; use scale=\"minmax\"";
            return Err(Error::Input {
                row: None,
                column: space.columns[k],
                problem: problem.into(),
            });
        }
        let mut model = problem.model(centers, Assignment::Fuzzy { m });
        self.set_weights(
            &mut model,
            &Array1::from_elem(space.width(), 1.0 / space.width() as f64),
            space,
        );
        Ok(model)
    }

    fn reweigh(&mut self, model: &mut Model, &Step { moments, space, .. }: &Step) {
        let (dispersions, rows_a_cluster) =
            (dispersions(space), space.weight / model.clusters() as f64);
        let mut losses = moments.scatter(&model.centers, space).sum_axis(Axis(0));
        Zip::from(&mut losses).and(&dispersions).and(self.weights.row(0)).for_each(
            |loss, delta, &w| {
                let kept =
                    (delta * *loss / rows_a_cluster * space.magnitude).min(f64::MAX) + delta.ln();
                *loss = if w > 0.0 { kept } else { f64::INFINITY };
            },
        );
        let (lowest, live) =
            (least(&losses), losses.iter().filter(|loss| loss.is_finite()).count());
        let mut weights = losses.mapv(|loss| (lowest - loss).exp());
        // The largest weight is now 1, and is never dropped.
        let threshold = weights.sum() / (space.weight * live as f64).sqrt();
        weights.mapv_inplace(|w| if w <= threshold && w < 1.0 { 0.0 } else { w });
        normalize(weights.view_mut());
        self.set_weights(model, &weights, space);
    }

    fn feature_weights(&mut self) -> Option<&mut Array2<f64>> {
        Some(&mut self.weights)
    }

    fn objective(&self, model: &Model, moments: &Moments, space: &Space) -> f64 {
        let live =
            self.weights.row(0).into_iter().zip(dispersions(space)).filter(|(w, _)| **w > 0.0);
        let entropy: f64 =
            live.map(|(w, delta)| w * (w.ln() + delta.ln() - space.magnitude.ln())).sum();
        model.reported(moments.cost.sum()) + space.weight / model.clusters() as f64 * entropy
    }
}
