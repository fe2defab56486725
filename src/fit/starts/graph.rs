//! Links each row to its nearest neighbours, which shows clusters whatever their shape.

use fastrand::Rng;
use fearless_simd::{f32x16, prelude::*};
use ndarray::{Array2, Axis, s};

use crate::error::Result;
use crate::linalg::{eigen, orthonormalize, unit_rows};
use crate::runtime::{Runtime, chunks};
use crate::simd::{Lanes, ones, with_simd};

const NEIGHBORS: std::ops::RangeInclusive<usize> = 4..=12;
/// This share of the mean degree is added to each, so that a few stray rows are not a cluster.
const REGULARIZATION: f32 = 0.02;
const MAX_AXES: usize = 58;
const SPARE_AXES: usize = 6;
const ROUNDS: usize = 8;
/// The degree of each round's Chebyshev filter, which damps the eigenvalues from -1 to 0.5.
const DEGREE: usize = 8;
/// Values that are handled side by side, so that loops vectorise.
const BLOCK: usize = 16;
const LANES: usize = 32;
const GROUP: usize = 4;

/// A row's value on each of a block of axes. It fills one cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Position([f32; BLOCK]);

/// Two rows, and a weight.
pub type Link = (usize, usize, f32);

pub struct Graph {
    count: usize,
    /// Rows with about equally many links, whose sums the CPU can then work on side by side.
    groups: Vec<Group>,
}

struct Group {
    rows: [u32; GROUP],
    /// Each row's next link, with its weight over the roots of both ends' degrees. A row that has
    /// run out gets a weight of 0.
    links: Vec<[(u32, f32); GROUP]>,
}

impl Graph {
    /// Of `count` rows. Links between the same rows add up.
    pub fn new(count: usize, found: impl IntoIterator<Item = Link>) -> Self {
        let mut links: Vec<Vec<(u32, f32)>> =
            (0..count).map(|_| Vec::with_capacity(2 * NEIGHBORS.end())).collect();
        let mut degrees = vec![0.0; count];
        for (row, other, weight) in found {
            for (from, to) in [(row, other as u32), (other, row as u32)] {
                degrees[from] += weight;
                match links[from].iter_mut().find(|link| link.0 == to) {
                    Some(link) => link.1 += weight,
                    None => links[from].push((to, weight)),
                }
            }
        }
        let least = REGULARIZATION * degrees.iter().sum::<f32>() / count as f32;
        degrees.iter_mut().for_each(|degree| *degree = (*degree + least).sqrt().recip());
        for (links, own) in links.iter_mut().zip(&degrees) {
            links.iter_mut().for_each(|(other, weight)| *weight *= own * degrees[*other as usize]);
        }
        // The last group is filled up with a spare row, which has no links.
        links.push(Vec::new());
        let mut order: Vec<u32> = (0..count as u32).collect();
        order.resize(count.next_multiple_of(GROUP), count as u32);
        order.sort_by_key(|&row| links[row as usize].len());
        let group = |&rows: &[u32; GROUP]| {
            let own = rows.map(|row| &links[row as usize]);
            let nth = |k: usize| own.map(|links| links.get(k).copied().unwrap_or_default());
            Group { rows, links: (0..own[GROUP - 1].len()).map(nth).collect() }
        };
        Self { count, groups: order.as_chunks().0.iter().map(group).collect() }
    }

    /// Places the rows on a sphere, the closer the better they are linked (Ng, Jordan and Weiss
    /// 2001). The eigenvectors come from filtered subspace iteration.
    pub fn embedding(
        &self,
        clusters: usize,
        rng: &mut Rng,
        runtime: &Runtime,
    ) -> Result<Array2<f64>> {
        let (count, wanted) = (self.count, clusters.min(MAX_AXES));
        let mut axes =
            Array2::from_shape_simple_fn(((wanted + SPARE_AXES).min(count), count), || {
                rng.f32() - 0.5
            });
        for _ in 0..ROUNDS {
            runtime.check()?;
            self.filter(&mut axes, DEGREE, runtime);
            orthonormalize(&mut axes);
        }
        let mut moved = axes.clone();
        self.filter(&mut moved, 1, runtime);
        let turns = eigen(moved.dot(&axes.t()).mapv(f64::from).view()).1;
        Ok(unit_rows(axes.t().mapv(f64::from).dot(&turns.slice(s![..wanted, ..]).t())))
    }

    /// Multiplies each row of `axes` by the Chebyshev polynomial of the links that has this
    /// `degree`.
    fn filter(&self, axes: &mut Array2<f32>, degree: usize, runtime: &Runtime) {
        for mut axes in axes.axis_chunks_iter_mut(Axis(0), BLOCK) {
            let mut before = vec![Position::default(); self.count + 1];
            let mut block = before.clone();
            for (axis, values) in axes.rows().into_iter().enumerate() {
                block.iter_mut().zip(values).for_each(|(position, &x)| position.0[axis] = x);
            }
            for step in 0..degree {
                let factor = if step == 0 { 1.0 } else { 2.0 } / 0.75;
                with_simd!(runtime.level, simd => self.recur(simd, factor, &block, &mut before));
                std::mem::swap(&mut block, &mut before);
            }
            for (axis, values) in axes.rows_mut().into_iter().enumerate() {
                values.into_iter().zip(&block).for_each(|(x, position)| *x = position.0[axis]);
            }
        }
    }

    /// Turns the term `before` the `latest` into the one after it.
    #[inline(always)]
    fn recur<S: Simd>(&self, simd: S, factor: f32, latest: &[Position], before: &mut [Position]) {
        for Group { rows, links } in &self.groups {
            let mut sums = [f32x16::splat(simd, 0.0); GROUP];
            for (sum, &row) in sums.iter_mut().zip(rows) {
                *sum = f32x16::from_slice(simd, &latest[row as usize].0) * 0.25;
            }
            for links in links {
                for (sum, &(other, weight)) in sums.iter_mut().zip(links) {
                    *sum =
                        f32x16::from_slice(simd, &latest[other as usize].0).mul_add(weight, *sum);
                }
            }
            for (&sum, &row) in sums.iter().zip(rows) {
                let own = &mut before[row as usize].0;
                (sum * factor - f32x16::from_slice(simd, own)).store_slice(own);
            }
        }
    }
}

/// Links each row to its nearest, given their squared distances. Weights fall from `weight` by
/// rank.
pub fn links(
    squares: &Array2<f32>,
    weight: f32,
    clusters: usize,
    runtime: &Runtime,
) -> Result<Vec<Link>> {
    let (count, squares) = (squares.nrows(), squares.as_slice().expect("row-major"));
    let size = count / clusters;
    let wanted = (size / 4).clamp(*NEIGHBORS.start(), *NEIGHBORS.end()).min(size.max(2) - 1);
    let found = runtime.map(chunks(count, 8 * count), |rows| {
        let (mut found, mut near) = (Vec::new(), Vec::new());
        for row in rows {
            let squares = &squares[row * count..][..count];
            with_simd!(runtime.level, simd => nearest(simd, squares, row, wanted, &mut near));
            near.sort_unstable();
            let link = |(key, rank): (u64, u8)| {
                (row, (row + key as u32 as usize) % count, weight / f32::from(rank).sqrt())
            };
            found.extend(near.drain(..).zip(1..).map(link));
        }
        Ok(found)
    })?;
    Ok(found.concat())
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
