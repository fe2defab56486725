//! Links each row to its nearest neighbours, which shows clusters whatever their shape.

use std::array::from_fn;

use fastrand::Rng;
use ndarray::Array2;

use crate::error::Result;
use crate::runtime::Runtime;

const NEIGHBORS: std::ops::RangeInclusive<usize> = 4..=10;
const MOST_AXES: usize = 48;
const ROUNDS: usize = 6;
const STEPS_A_ROUND: usize = 10;
/// Values that are handled side by side, so that loops vectorise.
const BLOCK: usize = 8;
const LANES: usize = 32;

pub struct Graph {
    /// Each row's links, both ways: mutual neighbours are linked twice.
    links: Vec<Vec<usize>>,
}

impl Graph {
    /// From `count` rows' squared distances to each other.
    pub fn new(squares: &[f32], count: usize, clusters: usize) -> Self {
        let wanted = (count / clusters / 3).clamp(*NEIGHBORS.start(), *NEIGHBORS.end());
        let mut links: Vec<_> = (0..count).map(|_| Vec::with_capacity(3 * wanted)).collect();
        let mut near = vec![0; count];
        for (row, squares) in squares.chunks_exact(count).enumerate() {
            let (bound, mut found) = (bound(squares, wanted + 1), 0);
            // Counting on from the row itself spreads the links among equal rows.
            for (first, part) in [(row + 1, &squares[row + 1..]), (0, &squares[..row])] {
                for (other, &square) in (first..).zip(part) {
                    near[found] = other;
                    found += usize::from(square <= bound);
                }
            }
            near[..found].sort_by(|&a, &b| squares[a].total_cmp(&squares[b]));
            for &other in &near[..found.min(wanted)] {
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
        let blocks = axes.div_ceil(BLOCK);
        let draw = |cell| if cell % (blocks * BLOCK) < axes { rng.f32() - 0.5 } else { 0.0 };
        let mut places: Vec<f32> = (0..count * blocks * BLOCK).map(draw).collect();
        let mut next = places.clone();
        for _ in 0..ROUNDS {
            runtime.check()?;
            for _ in 0..STEPS_A_ROUND {
                self.average(places.as_chunks().0, next.as_chunks_mut().0, blocks);
                std::mem::swap(&mut places, &mut next);
            }
            orthonormalize(&mut places, blocks * BLOCK, axes);
        }
        let place = |(row, axis)| f64::from(places[row * blocks * BLOCK + axis]);
        let mut places = Array2::from_shape_fn((count, axes), place);
        for mut place in places.rows_mut() {
            place /= place.dot(&place).sqrt().max(f64::MIN_POSITIVE);
        }
        Ok(places)
    }

    /// Moves each row to its neighbours' mean. Keeping some of its own place damps the directions
    /// that would flip at every step.
    fn average(&self, places: &[[f32; BLOCK]], next: &mut [[f32; BLOCK]], blocks: usize) {
        for (row, links) in self.links.iter().enumerate() {
            let share = (links.len().max(1) as f32).recip();
            for block in 0..blocks {
                let mut sum = [0.0; BLOCK];
                for other in links {
                    let place = &places[other * blocks + block];
                    sum = from_fn(|k| sum[k] + place[k]);
                }
                let own = &places[row * blocks + block];
                next[row * blocks + block] = from_fn(|k| share * sum[k] + 0.5 * own[k]);
            }
        }
    }
}

/// A value that at least `count` of `values` do not exceed, and few more.
fn bound(values: &[f32], count: usize) -> f32 {
    let mut least = [f32::INFINITY; LANES];
    for part in values.as_chunks::<LANES>().0 {
        least = from_fn(|k| if part[k] < least[k] { part[k] } else { least[k] });
    }
    // Squares are not negative, so their bits sort as they do.
    f32::from_bits(*least.map(f32::to_bits).select_nth_unstable(count - 1).1)
}

/// Gram-Schmidt on the first `axes` columns of a row-major table.
fn orthonormalize(table: &mut [f32], width: usize, axes: usize) {
    for axis in 0..axes {
        let mut products = vec![0.0; axes - axis];
        for row in table.chunks_exact(width) {
            products.iter_mut().zip(&row[axis..]).for_each(|(sum, x)| *sum += row[axis] * x);
        }
        let inverse = products[0].max(1e-20).sqrt().recip();
        for row in table.chunks_exact_mut(width) {
            row[axis] *= inverse;
            let along = row[axis] * inverse;
            row[axis + 1..].iter_mut().zip(&products[1..]).for_each(|(x, p)| *x -= along * p);
        }
    }
}
