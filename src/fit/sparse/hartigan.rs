//! k-means on sparse rows by Hartigan's rule: each row in turn goes where it adds most.
//!
//! Lloyd's steps stall on such rows. A row is most of its own centre in each of its rare terms, so
//! it stays wherever it began. Here it is taken out of its cluster before it chooses.

use super::Terms;
use crate::error::Result;
use crate::fit::starts::{Partition, Rival};
use crate::runtime::Runtime;
use crate::simd::cells::{Lookup, dot};
use crate::simd::with_simd;

const MAX_SWEEPS: usize = 15;
/// It is settled once a sweep moves no more than one row in this many.
const ROWS_PER_MOVE: usize = 500;
/// Rows between two looks at the stop flag.
const CHECKED_ROWS: usize = 1024;

pub struct Hartigan<'a> {
    terms: &'a Terms,
    /// A row with a negative label has yet to be placed.
    labels: Partition,
    /// Each cluster's weighted sum of rows.
    sums: Lookup<f32>,
    clusters: Vec<Cluster>,
    is_spherical: bool,
}

#[derive(Clone, Copy, Default)]
struct Cluster {
    /// The squared length of its sum.
    square: f64,
    mass: f64,
    rows: usize,
}

impl Cluster {
    /// With a row added, or if its `weight` is negative, taken away.
    fn with(self, weight: f64, product: f32, row_square: f64) -> Self {
        Self {
            square: (self.square + weight * (2.0 * f64::from(product) + weight * row_square))
                .max(0.0),
            mass: self.mass + weight,
            rows: if weight < 0.0 { self.rows - 1 } else { self.rows + 1 },
        }
    }

    /// Its rows' sum of cosines with their centre; or the scatter that their mean takes away.
    fn merit(self, is_spherical: bool) -> f64 {
        if is_spherical {
            self.square.sqrt()
        } else {
            self.square / self.mass.max(f64::MIN_POSITIVE)
        }
    }
}

impl<'a> Hartigan<'a> {
    pub fn new(terms: &'a Terms, labels: Partition, clusters: usize, is_spherical: bool) -> Self {
        let (sums, clusters) =
            (Lookup::zeros(terms.width, clusters), vec![Cluster::default(); clusters]);
        let mut start = Self { terms, labels, sums, clusters, is_spherical };
        for (row, &weight) in terms.weights.iter().enumerate() {
            if let Ok(i) = usize::try_from(start.labels[row]) {
                start.add(row, i, weight);
                start.clusters[i] = start.clusters[i].with(weight, 0.0, 0.0);
            }
        }
        for term in 0..terms.width {
            for (cluster, &sum) in start.clusters.iter_mut().zip(&*start.sums.row_mut(term)) {
                cluster.square += f64::from(sum * sum);
            }
        }
        start
    }

    pub fn refine(mut self, runtime: &Runtime) -> Result<Rival> {
        let (Terms { cells, weights, .. }, mut products) = (self.terms, self.sums.buffer());
        for _ in 0..MAX_SWEEPS {
            let mut moves = 0;
            for first in (0..cells.rows()).step_by(CHECKED_ROWS) {
                runtime.check()?;
                with_simd!(runtime.level, _simd => for row in first..cells.rows().min(first + CHECKED_ROWS) {
                    moves += usize::from(self.place(row, &mut products));
                });
            }
            if moves <= cells.rows() / ROWS_PER_MOVE {
                break;
            }
        }
        // A row's log-likelihood, if it had as many features as it has cells.
        let merit: f64 = self.clusters.iter().map(|cluster| cluster.merit(self.is_spherical)).sum();
        let whole = |(row, weight): (usize, &f64)| {
            let square = f64::from(dot(cells.row(row).1, cells.row(row).1));
            weight * if self.is_spherical { square.sqrt() } else { square }
        };
        let cost = weights.iter().enumerate().map(whole).sum::<f64>() - merit;
        let score = -(cells.values.len() as f64) / cells.rows() as f64 / 2.0 * cost.max(1e-30).ln();
        Ok(Rival { score, labels: self.labels })
    }

    /// Returns whether the row moved.
    #[inline(always)]
    fn place(&mut self, row: usize, products: &mut [f32]) -> bool {
        let (cells, weight) = (self.terms.cells.row(row), self.terms.weights[row]);
        let (square, from) =
            (f64::from(dot(cells.1, cells.1)), usize::try_from(self.labels[row]).ok());
        if from.is_some_and(|i| self.clusters[i].rows == 1) {
            return false;
        }
        self.sums.multiply(cells, |x| x, products);
        let changed = |clusters: &[Cluster], i: usize| {
            clusters[i].with(if from == Some(i) { -weight } else { weight }, products[i], square)
        };
        let gain = |i: usize| {
            let change = changed(&self.clusters, i).merit(self.is_spherical)
                - self.clusters[i].merit(self.is_spherical);
            if from == Some(i) { -change } else { change }
        };
        let mut best = from.map_or((f64::NEG_INFINITY, 0), |i| (gain(i), i));
        for i in 0..self.clusters.len() {
            best = Some((gain(i), i)).filter(|other| other.0 > best.0).unwrap_or(best);
        }
        if from == Some(best.1) {
            return false;
        }
        for (i, weight) in from.map(|i| (i, -weight)).into_iter().chain([(best.1, weight)]) {
            self.clusters[i] = changed(&self.clusters, i);
            self.add(row, i, weight);
        }
        self.labels[row] = best.1 as i64;
        true
    }

    #[inline(always)]
    fn add(&mut self, row: usize, cluster: usize, weight: f64) {
        let (terms, values) = self.terms.cells.row(row);
        for (&term, value) in terms.iter().zip(values) {
            self.sums.row_mut(term as usize)[cluster] += weight as f32 * value;
        }
    }
}
