//! Refines a partition by crisp steps, and says how well it fits.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Zip};

use crate::data::{Rows, Space};
use crate::error::Result;
use crate::fit::sampled::distances;
use crate::fuzzy::{Geometry, Model, Moments, Source};
use crate::methods::Shapes;
use crate::runtime::Runtime;

const MOST_STEPS: usize = 20;
/// A step that takes less than this from the misfit is the last.
const LEAST_GAIN: f64 = 1e-4;
/// A cluster this much farther than the nearest has no share in a row that is worth computing.
const FARTHEST_SHARE: f64 = 20.0;

/// What clusters are taken to look like.
#[derive(Clone, Copy)]
pub enum Form<'a> {
    /// Balls of one size, as in k-means.
    Round,
    /// Gaussians with a size each, and with variances that are their own by this share.
    Shaped(&'a Space, f64),
}

/// A partition, and the model that it gives.
pub struct Fitted {
    pub model: Model,
    pub masses: Array1<f64>,
    /// `-2 ln(likelihood)` for each cell, up to a constant. Infinite if a cluster is empty.
    pub misfit: f64,
}

impl Fitted {
    /// What the misfit falls by if rows may be shared, as in a mixture. Without that, merging two
    /// clusters that overlap looks better than keeping them.
    pub fn overlap(&self, rows: &Rows, weights: &[f64], runtime: &Runtime) -> Result<f64> {
        if self.model.geometry.weights().is_none() {
            return Ok(0.0);
        }
        let distances = distances::<f64>(rows, &self.model, runtime)?;
        let gain = |(row, weight): (ArrayView1<f64>, &f64)| {
            let least = row.iter().copied().fold(f64::INFINITY, f64::min);
            let near =
                row.iter().map(|distance| distance - least).filter(|&gap| gap < FARTHEST_SHARE);
            2.0 * weight * near.map(|gap| (-gap / 2.0).exp()).sum::<f64>().ln()
        };
        let total: f64 = distances.rows().into_iter().zip(weights).map(gain).sum();
        Ok(total / self.masses.sum() / rows.width() as f64)
    }
}

impl Form<'_> {
    pub fn of_labels(
        self,
        rows: ArrayView2<f64>,
        weights: &[f64],
        labels: &[i64],
        clusters: usize,
    ) -> Fitted {
        let table = || Array2::zeros((clusters, rows.ncols()));
        let (mut mass, mut first, mut second) = (Array2::zeros((1, clusters)), table(), table());
        for ((row, weight), &label) in rows.rows().into_iter().zip(weights).zip(labels) {
            let i = label as usize;
            mass[[0, i]] += weight;
            Zip::from(first.row_mut(i)).and(second.row_mut(i)).and(row).for_each(
                |sum, squares, x| {
                    *sum += weight * x;
                    *squares += weight * x * x;
                },
            );
        }
        let cost = Array2::from_elem((1, 1), second.sum());
        let (second, observed, penalty, confidence) = (Some(second), None, 0.0, 0.0);
        self.of_moments(
            &Moments {
                mass,
                cost,
                observed,
                first,
                second,
                penalty,
                confidence,
                epsilon: f64::EPSILON,
            },
            &table(),
        )
    }

    /// Alternates assigning and fitting, but stops short of a step that would empty a cluster.
    pub fn refine(
        self,
        rows: &Rows,
        mut model: Model,
        runtime: &Runtime,
    ) -> Result<Option<Fitted>> {
        let mut best: Option<Fitted> = None;
        for _ in 0..MOST_STEPS {
            let fitted = self.of_moments(&rows.moments(&model, runtime)?, &model.centers);
            if !fitted.misfit.is_finite() {
                break;
            }
            let is_last = best.is_some_and(|best| (best.misfit - fitted.misfit).abs() < LEAST_GAIN);
            (model, best) = (fitted.model.clone(), Some(fitted));
            if is_last {
                break;
            }
        }
        Ok(best)
    }

    fn of_moments(self, moments: &Moments, previous: &Array2<f64>) -> Fitted {
        let mut model = Model::crisp(moments.centers(previous, |_, mean| mean));
        let masses = moments.masses().to_owned();
        let shares = &masses / masses.sum();
        let misfit = match self {
            _ if shares.iter().any(|&share| share <= 0.0) => f64::INFINITY,
            Self::Round => {
                let moves = Zip::from(&model.centers).and(previous).and_broadcast(moments.counts());
                let gain =
                    moves.fold(0.0, |sum, new, old, count| sum + count * (new - old).powi(2));
                ((moments.cost.sum() - gain) / masses.sum()).max(f64::MIN_POSITIVE).ln()
            }
            Self::Shaped(space, own_share) => {
                let Shapes { scatter, variances, blur } =
                    Shapes::new(moments, &model.centers, space, own_share);
                let weights = variances.recip();
                let offsets = Array1::from_shape_fn(model.clusters(), |i| {
                    Shapes::log_volume(variances.row(i)) + weights.row(i).dot(&blur)
                        - 2.0 * shares[i].ln()
                });
                let spreads =
                    Zip::from(weights.rows()).and(scatter.rows()).map_collect(|a, t| a.dot(&t));
                let misfit = shares.dot(&(spreads + &offsets)) / space.width() as f64;
                let least = offsets.fold(f64::INFINITY, |least, &offset| least.min(offset));
                (model.geometry, model.offsets) = (Geometry::Diagonal(weights), offsets - least);
                misfit
            }
        };
        Fitted { model, masses, misfit }
    }
}

/// Numbers the clusters by first appearance, and counts those that have rows.
pub fn renumbered(labels: impl IntoIterator<Item = usize>, clusters: usize) -> (Vec<i64>, usize) {
    let (mut numbers, mut used) = (vec![None; clusters], 0);
    let number = |label: usize| {
        *numbers[label].get_or_insert_with(|| {
            used += 1;
            used as i64 - 1
        })
    };
    (labels.into_iter().map(number).collect(), used)
}
