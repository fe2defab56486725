//! k-means on a sample: Lloyd's steps, several draws, and repair by splitting and merging.

use fastrand::Rng;
use ndarray::{Array1, Array2, Axis};

use super::{pair_squares, ward};
use crate::data::{Rows, Sample, Space};
use crate::error::Result;
use crate::fit::plus_plus::PlusPlus;
use crate::fit::sampled::{labels, packed_rows};
use crate::fuzzy::{
    Estimate, Method, Model, Neighborhoods, Problem, Solution, Source, Step, Tolerance, Viewpoints,
};
use crate::methods::adaptive::Adaptive;
use crate::runtime::Runtime;

const DRAWS: usize = 4;
const MAX_STEPS: usize = 30;
/// Steps after a split, and after a merge.
const REPAIR_STEPS: usize = 6;
const MAX_REPAIRS: usize = 12;
/// From this many clusters on, rows are grouped after a few steps, so that passes can skip most.
const MANY_CLUSTERS: usize = 64;
const STEPS_BEFORE_GROUPING: usize = 2;
/// A repair is worth repeating if it saves this share of one cluster's mean cost.
const MIN_SAVING: f64 = 0.05;

pub struct KMeans<'a> {
    sample: &'a Sample,
    pub rows: Rows<'a>,
    space: Space,
    runtime: &'a Runtime<'a>,
}

/// Centres, and the rows' weighted sum of squared distances to the nearest.
pub struct Clustering {
    pub centers: Array2<f64>,
    pub cost: f64,
    costs: Array1<f64>,
    masses: Array1<f64>,
}

impl Clustering {
    pub fn has_empty(&self) -> bool {
        self.masses.iter().any(|&mass| mass <= 0.0)
    }
}

/// Stops as the default does, but lets clusters run empty, since a repair moves those first.
#[derive(Clone)]
struct Lloyd {
    rule: Adaptive,
    shrinks: bool,
}

impl Method for Lloyd {
    /// Draws each centre towards the mean by James and Stein's rule. In many features the plain
    /// mean of a few rows is mostly their noise, and would never win another row.
    fn reweigh(&mut self, model: &mut Model, &Step { moments, space, .. }: &Step) {
        if !self.shrinks {
            return;
        }
        let (masses, width) = (moments.masses(), space.width() as f64);
        let mean = moments.first.sum_axis(Axis(0)) / masses.sum();
        let noise = moments.cost.sum() / space.count() * (width - 2.0).max(0.0) / width;
        for (mut center, mass) in model.centers.rows_mut().into_iter().zip(masses) {
            center -= &mean;
            center *= (1.0 - noise / (mass * center.dot(&center)).max(f64::MIN_POSITIVE)).max(0.0);
            center += &mean;
        }
    }

    fn is_settled(&self, next: &Model, step: &Step) -> bool {
        self.rule.is_settled(next, step)
    }
}

impl<'a> KMeans<'a> {
    /// The sample has no missing values.
    pub fn new(sample: &'a Sample, runtime: &'a Runtime) -> Result<Self> {
        let (count, width) = sample.rows.dim();
        let space = Space::with_variances(Array1::ones(width), count as f64, count);
        Ok(Self { sample, rows: packed_rows(sample, None, true, runtime)?, space, runtime })
    }

    pub fn labels(&self, centers: Array2<f64>) -> Result<Vec<i64>> {
        labels(&self.rows, &Model::crisp(centers), self.runtime)
    }

    pub fn from(&self, centers: Array2<f64>) -> Result<Clustering> {
        let (centers, groups) = self.grouped(centers, false)?;
        self.steps(centers, (MAX_STEPS, false), groups.as_ref())
    }

    /// Moves many `centers` to the middle of their rows, and groups the rows around them.
    fn grouped(
        &self,
        centers: Array2<f64>,
        shrinks: bool,
    ) -> Result<(Array2<f64>, Option<Neighborhoods<'a>>)> {
        if centers.nrows() < MANY_CLUSTERS {
            return Ok((centers, None));
        }
        let Clustering { centers, cost, .. } =
            self.steps(centers, (STEPS_BEFORE_GROUPING, shrinks), None)?;
        // No group is narrower than its rows' mean distance, so this spares a hopeless labelling.
        let (mean, total) = (
            centers.mean_axis(Axis(0)).expect("a centre"),
            self.sample.weights.iter().sum::<f64>(),
        );
        let between = 2.0 * (&centers - &mean).pow2().sum() / centers.nrows() as f64;
        if 4.0 * cost / total > between {
            return Ok((centers, None));
        }
        let labels = self.labels(centers.clone())?;
        let groups = Neighborhoods::new(self.sample, &centers, &labels, self.runtime)?;
        Ok((centers, groups))
    }

    fn steps(
        &self,
        centers: Array2<f64>,
        (max_iter, shrinks): (usize, bool),
        groups: Option<&Neighborhoods>,
    ) -> Result<Clustering> {
        let Self { rows: source, space, runtime, .. } = self;
        let (viewpoints, tolerance) = (&Viewpoints::None, Tolerance::SamplingError);
        let problem =
            Problem { source, space, viewpoints, max_iter, tolerance, stage: "starting", runtime };
        let method = Box::new(Lloyd { rule: Adaptive::without_floors(space.width()), shrinks });
        let pass = |model: &Model| match groups {
            Some(groups) => groups.moments(model, runtime),
            None => source.moments(model, runtime),
        };
        let Solution { model, moments, .. } =
            problem.iterate_by(Estimate { model: Model::crisp(centers), method }, &pass)?;
        let (costs, masses) = (moments.costs(&model), moments.masses().to_owned());
        Ok(Clustering { centers: model.centers, cost: costs.sum(), costs, masses })
    }

    pub fn best_of_draws(&self, clusters: usize, rng: &mut Rng) -> Result<Clustering> {
        let ends = self.draws(DRAWS, clusters, rng)?.into_iter().map(|centers| self.from(centers));
        let ends = ends.collect::<Result<Vec<_>>>()?.into_iter();
        Ok(ends.min_by(|a, b| a.cost.total_cmp(&b.cost)).expect("a draw"))
    }

    fn draws(&self, draws: usize, clusters: usize, rng: &mut Rng) -> Result<Vec<Array2<f64>>> {
        PlusPlus::<f32>::new(self.sample, self.runtime)?.draws(draws, clusters, rng)
    }

    pub fn repaired_draw(&self, clusters: usize, rng: &mut Rng) -> Result<Clustering> {
        self.repaired(self.draws(1, clusters, rng)?.remove(0), rng)
    }

    /// Splits the costliest clusters and merges as many by Ward's rule, for as long as that pays
    /// (after Fritzke's breathing k-means, 2020). Among many clusters, any draw leaves some groups
    /// with two centres and some with none.
    pub fn repaired(&self, centers: Array2<f64>, rng: &mut Rng) -> Result<Clustering> {
        let (centers, groups) = self.grouped(centers, true)?;
        let steps = |centers, count| self.steps(centers, (count, true), groups.as_ref());
        let mut best = steps(centers, 2 * REPAIR_STEPS)?;
        let clusters = best.centers.nrows();
        let mut splits = clusters.div_ceil(4);
        for _ in 0..MAX_REPAIRS {
            let split = steps(split(&best, splits, rng), REPAIR_STEPS)?;
            let next = steps(self.merged(split, clusters)?, REPAIR_STEPS)?;
            if best.cost - next.cost <= MIN_SAVING * best.cost / clusters as f64 {
                splits /= 8;
            }
            if next.cost < best.cost {
                best = next;
            }
            if splits == 0 {
                break;
            }
        }
        self.steps(best.centers, (MAX_STEPS, false), groups.as_ref())
    }

    fn merged(
        &self,
        Clustering { centers, masses, .. }: Clustering,
        clusters: usize,
    ) -> Result<Array2<f64>> {
        let weights = masses.mapv(|mass| mass.max(1e-100)).to_vec();
        let groups =
            ward::labels(pair_squares(&centers, self.runtime)?, &weights, clusters, self.runtime)?;
        let (mut sums, mut totals) =
            (Array2::zeros((clusters, centers.ncols())), Array2::<f64>::zeros((clusters, 1)));
        for ((center, weight), group) in centers.rows().into_iter().zip(weights).zip(groups) {
            sums.row_mut(group as usize).scaled_add(weight, &center);
            totals[[group as usize, 0]] += weight;
        }
        Ok(sums / totals)
    }
}

/// Gives each of the `count` costliest clusters a second centre beside its own.
fn split(clustering: &Clustering, count: usize, rng: &mut Rng) -> Array2<f64> {
    let mut order: Vec<usize> = (0..clustering.costs.len()).collect();
    order.sort_by(|&a, &b| clustering.costs[b].total_cmp(&clustering.costs[a]));
    let (mut centers, width) = (clustering.centers.clone(), clustering.centers.ncols());
    for &i in &order[..count] {
        let deviation =
            (clustering.costs[i] / clustering.masses[i].max(1e-100) / width as f64).sqrt();
        let shift = Array1::from_shape_simple_fn(width, || deviation * (rng.f64() - 0.5));
        centers.push_row((&clustering.centers.row(i) + &shift).view()).expect("equal widths");
        centers.row_mut(i).scaled_add(-1.0, &shift);
    }
    centers
}
