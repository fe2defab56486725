//! Links each row to its nearest neighbours, which shows clusters whatever their shape.

use std::array::from_fn;

use fastrand::Rng;
use ndarray::{Array2, Axis};

use crate::error::Result;
use crate::runtime::{Runtime, chunks};
use crate::simd::{Lanes, Simd, ones, with_simd};

const NEIGHBORS: std::ops::RangeInclusive<usize> = 4..=10;
const MOST_AXES: usize = 48;
const ROUNDS: usize = 6;
const STEPS_A_ROUND: usize = 10;
/// Values that are handled side by side, so that loops vectorise.
const BLOCK: usize = 8;
const LANES: usize = 32;

pub struct Graph {
    /// Each row's links, both ways: mutual neighbours are linked twice.
    links: Vec<Vec<u16>>,
}

impl Graph {
    /// From the rows' squared distances to each other.
    pub fn new(squares: &Array2<f32>, clusters: usize, runtime: &Runtime) -> Result<Self> {
        let (count, squares) = (squares.nrows(), squares.as_slice().expect("row-major"));
        let wanted = (count / clusters / 3).clamp(*NEIGHBORS.start(), *NEIGHBORS.end());
        let pairs = runtime.map(chunks(count, 8 * count), |rows| {
            let (mut pairs, mut near) = (Vec::new(), Vec::new());
            for row in rows {
                let squares = &squares[row * count..][..count];
                with_simd!(runtime.level, simd => nearest(simd, squares, row, wanted, &mut near));
                pairs.extend(near.drain(..).map(|key| [row, (row + key as u32 as usize) % count]));
            }
            Ok(pairs)
        })?;
        let mut links: Vec<_> = (0..count).map(|_| Vec::with_capacity(3 * wanted)).collect();
        for pair in pairs.into_iter().flatten() {
            let [row, other] = pair.map(|row| u16::try_from(row).expect("a few thousand rows"));
            links[pair[0]].push(other);
            links[pair[1]].push(row);
        }
        Ok(Self { links })
    }

    /// The share of a cluster's links that leave it, averaged over the clusters (Shi and Malik
    /// 2000).
    pub fn normalized_cut(&self, labels: &[i64], clusters: usize) -> f64 {
        let mut counts = vec![(0, 0); clusters];
        for (links, &label) in self.links.iter().zip(labels) {
            if let Ok(cluster) = usize::try_from(label) {
                counts[cluster].0 +=
                    links.iter().filter(|&&other| labels[usize::from(other)] == label).count();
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
        let drawn = Array2::from_shape_simple_fn((count, axes), || rng.f32() - 0.5);
        let mut places = drawn.t().as_standard_layout().into_owned();
        // Rows with equally many links follow each other, so that the CPU foresees each loop's end.
        let mut order: Vec<usize> = (0..count).collect();
        order.sort_by_key(|&row| self.links[row].len());
        for _ in 0..ROUNDS {
            runtime.check()?;
            for mut axes in places.axis_chunks_iter_mut(Axis(0), BLOCK) {
                let mut block = vec![[0.0; BLOCK]; count];
                axes.indexed_iter().for_each(|((axis, row), &x)| block[row][axis] = x);
                let mut next = block.clone();
                for _ in 0..STEPS_A_ROUND {
                    with_simd!(runtime.level, _simd => self.average(&order, &block, &mut next));
                    std::mem::swap(&mut block, &mut next);
                }
                axes.indexed_iter_mut().for_each(|((axis, row), x)| *x = block[row][axis]);
            }
            orthonormalize(&mut places);
        }
        let mut places = Array2::from_shape_fn((count, axes), |(j, k)| f64::from(places[[k, j]]));
        for mut place in places.rows_mut() {
            place /= place.dot(&place).sqrt().max(f64::MIN_POSITIVE);
        }
        Ok(places)
    }

    /// Moves each row to its neighbours' mean. Keeping some of its own place damps the directions
    /// that would flip at every step.
    #[inline(always)]
    fn average(&self, order: &[usize], places: &[[f32; BLOCK]], next: &mut [[f32; BLOCK]]) {
        for &row in order {
            let (links, mut sum) = (&self.links[row], [0.0; BLOCK]);
            for &other in links {
                let place = &places[usize::from(other)];
                sum = from_fn(|k| sum[k] + place[k]);
            }
            let (share, own) = ((links.len().max(1) as f32).recip(), &places[row]);
            next[row] = from_fn(|k| share * sum[k] + 0.5 * own[k]);
        }
    }
}

/// Fills `near` with the `wanted` others nearest to `row`: a square's bits, which sort as it does,
/// then how far on from `row` it is. Counting on from there spreads the links among equal rows.
#[inline(always)]
fn nearest<S: Simd>(simd: S, squares: &[f32], row: usize, wanted: usize, near: &mut Vec<u64>) {
    let (bound, length) = (bound(squares, wanted + 1), Lanes::<S, f32>::LEN);
    let mut offer = |other: usize| {
        let onward = if other < row { other + squares.len() } else { other } - row;
        near.extend(
            (onward > 0).then_some(u64::from(squares[other].to_bits()) << 32 | onward as u64),
        );
    };
    for (block, values) in squares.chunks_exact(length).enumerate() {
        let within = Lanes::from_slice(simd, values).le(Lanes::splat(simd, bound));
        ones(within.bits()).for_each(|lane| offer(block * length + lane));
    }
    (squares.len() / length * length..squares.len())
        .filter(|&j| squares[j] <= bound)
        .for_each(offer);
    if near.len() > wanted {
        near.select_nth_unstable(wanted);
        near.truncate(wanted);
    }
}

/// A value that at least `count` of `values` do not exceed, and few more.
#[inline(always)]
fn bound(values: &[f32], count: usize) -> f32 {
    let (mut least, mut ranks) = ([f32::INFINITY; LANES], [0; LANES]);
    for part in values.as_chunks::<LANES>().0 {
        least
            .iter_mut()
            .zip(part)
            .for_each(|(least, &x)| *least = if x < *least { x } else { *least });
    }
    for value in least {
        ranks.iter_mut().zip(&least).for_each(|(rank, &x)| *rank += u32::from(value < x));
    }
    let within =
        least.iter().zip(&ranks).map(|(x, &rank)| x.to_bits() * u32::from(rank < count as u32));
    f32::from_bits(within.fold(0, u32::max))
}

/// Gram-Schmidt on the rows of `axes`.
fn orthonormalize(axes: &mut Array2<f32>) {
    for first in 0..axes.nrows() {
        let mut later = axes.rows_mut().into_iter().skip(first);
        let mut axis = later.next().expect("a row");
        axis *= axis.dot(&axis).max(1e-20).sqrt().recip();
        for mut other in later {
            let overlap = other.dot(&axis);
            other.scaled_add(-overlap, &axis);
        }
    }
}
