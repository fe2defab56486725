//! Links each row to its nearest neighbours, which shows clusters whatever their shape.

use fastrand::Rng;
use ndarray::Array2;

use crate::error::Result;
use crate::runtime::Runtime;

const NEIGHBORS: std::ops::RangeInclusive<usize> = 4..=10;
const MOST_AXES: usize = 48;
const ROUNDS: usize = 6;
const STEPS_A_ROUND: usize = 10;

pub struct Graph {
    /// Each row's links, both ways: mutual neighbours are linked twice.
    links: Vec<Vec<usize>>,
}

impl Graph {
    /// From `count` rows' squared distances to each other.
    pub fn new(squares: &[f32], count: usize, clusters: usize) -> Self {
        let wanted = (count / clusters / 3).clamp(*NEIGHBORS.start(), *NEIGHBORS.end());
        let mut links = vec![Vec::new(); count];
        let mut nearest: Vec<(f32, usize)> = Vec::new();
        for (row, squares) in squares.chunks_exact(count).enumerate() {
            let mut limit = f32::INFINITY;
            // Going round from the row itself spreads the links among equal rows.
            for other in (row + 1..count).chain(0..row) {
                let square = squares[other];
                if square < limit {
                    nearest.truncate(wanted - 1);
                    nearest
                        .insert(nearest.partition_point(|near| near.0 <= square), (square, other));
                    limit = nearest.get(wanted - 1).map_or(limit, |last| last.0);
                }
            }
            for (_, other) in nearest.drain(..) {
                links[row].push(other);
                links[other].push(row);
            }
        }
        Self { links }
    }

    /// The share of a cluster's links that leave it, averaged over the clusters (Shi and Malik
    /// 2000).
    pub fn normalized_cut(&self, labels: &[i64], clusters: usize) -> f64 {
        let mut counts = vec![(0, 0); clusters];
        for (links, &label) in self.links.iter().zip(labels) {
            if let Ok(cluster) = usize::try_from(label) {
                counts[cluster].0 += links.iter().filter(|&&other| labels[other] == label).count();
                counts[cluster].1 += links.len();
            }
        }
        let kept = counts.iter().map(|&(inside, all)| inside as f64 / all.max(1) as f64);
        1.0 - kept.sum::<f64>() / clusters as f64
    }

    /// Places the rows on a sphere, the closer the better they are linked (Ng, Jordan and Weiss
    /// 2001). Subspace iteration stands in for the eigenvectors.
    pub fn embedding(
        &self,
        clusters: usize,
        rng: &mut Rng,
        runtime: &Runtime,
    ) -> Result<Array2<f64>> {
        let (count, axes) = (self.links.len(), clusters.min(MOST_AXES));
        let roots: Vec<f64> =
            self.links.iter().map(|l| (l.len().max(1) as f64).sqrt().recip()).collect();
        let mut places: Vec<f64> = (0..count * axes).map(|_| rng.f64() - 0.5).collect();
        let mut next = places.clone();
        for _ in 0..ROUNDS {
            for _ in 0..STEPS_A_ROUND {
                runtime.check()?;
                for (row, next) in next.chunks_exact_mut(axes).enumerate() {
                    // Staying put now and then damps the directions that flip at every step.
                    next.iter_mut().zip(&places[row * axes..]).for_each(|(to, x)| *to = 0.5 * x);
                    for &other in &self.links[row] {
                        let (weight, place) = (roots[row] * roots[other], &places[other * axes..]);
                        next.iter_mut().zip(place).for_each(|(to, x)| *to += weight * x);
                    }
                }
                std::mem::swap(&mut places, &mut next);
            }
            orthonormalize(&mut places, axes);
        }
        let mut places =
            Array2::from_shape_vec((count, axes), places).expect("a place for every row");
        for mut place in places.rows_mut() {
            place /= place.dot(&place).sqrt().max(f64::MIN_POSITIVE);
        }
        Ok(places)
    }
}

/// Gram-Schmidt on the columns of a row-major table.
fn orthonormalize(table: &mut [f64], width: usize) {
    for axis in 0..width {
        let mut products = vec![0.0; width - axis];
        for row in table.chunks_exact(width) {
            products.iter_mut().zip(&row[axis..]).for_each(|(sum, x)| *sum += row[axis] * x);
        }
        let inverse = products[0].max(1e-200).sqrt().recip();
        for row in table.chunks_exact_mut(width) {
            row[axis] *= inverse;
            let along = row[axis] * inverse;
            row[axis + 1..].iter_mut().zip(&products[1..]).for_each(|(x, p)| *x -= along * p);
        }
    }
}
