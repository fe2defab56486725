//! The fuzzy silhouette (Campello and Hruschka 2006).

use std::borrow::Cow;
use std::ops::Range;

use super::Sampling;
use super::memberships::Memberships;
use super::points::{Points, READ_COST};
use super::tiles::{SQRT_COST, TILE, Tiles, for_each_distance};
use crate::data::{Scratch, spread_rows};
use crate::error::Result;
use crate::runtime::{Runtime, chunks};
use crate::simd::{Lanes, Line, Simd, steps, with_simd};

/// A sample takes this many rows of even the smallest cluster, since any may be a row's neighbour.
const MIN_PER_CLUSTER: usize = 32;

/// Sampled rows, one crisp cluster after another.
#[derive(Default)]
struct Drawn<'a> {
    rows: Vec<usize>,
    values: Vec<Cow<'a, [f64]>>,
    /// Each cluster's range within those rows.
    clusters: Vec<Range<usize>>,
}

/// What a tile of one cluster's rows finds from itself and the rows before it.
struct TileSums {
    cluster: usize,
    tile: Range<usize>,
    /// For each row up to the tile's end, a part of its distances to this cluster.
    sums: Vec<f64>,
    /// For each of its own rows, the mean distance to the nearest earlier cluster.
    outside: Line<f64>,
}

/// The rows' silhouettes, averaged with the lead of each row's top membership as its weight.
/// Noise rows are left out. Zero unless two crisp clusters have rows.
pub fn fuzzy_silhouette(
    points: Points,
    memberships: Memberships,
    sampling: Sampling,
    runtime: &Runtime,
) -> Result<f64> {
    memberships.match_rows("X", points.dim().0)?;
    let (mut drawn, mut sizes) = (Drawn::default(), Vec::new());
    for (rows, size) in draw_by_cluster(memberships, sampling, runtime)? {
        drawn.clusters.push(drawn.rows.len()..drawn.rows.len() + rows.len());
        drawn.rows.extend(rows);
        sizes.push(size);
    }
    if sizes.len() < 2 {
        return Ok(0.0);
    }
    drawn.values = points.gather(&drawn.rows, runtime)?;
    let [inside, outside] = drawn.mean_distances(points, runtime)?;
    let (mut sum, mut total) = (0.0, 0.0);
    for (indices, size) in drawn.clusters.iter().zip(sizes) {
        for index in indices.clone() {
            let top = memberships.leaders(drawn.rows[index]);
            let weight = (top.first - top.second) * size / indices.len() as f64;
            let larger = inside[index].max(outside[index]);
            if indices.len() > 1 && larger > 0.0 {
                sum += weight * (outside[index] - inside[index]) / larger;
            }
            total += weight;
        }
    }
    Ok(if total > 0.0 { sum / total } else { 0.0 })
}

/// For each crisp cluster that has rows: its share of the sample, and its size.
fn draw_by_cluster(
    memberships: Memberships,
    sampling: Sampling,
    runtime: &Runtime,
) -> Result<Vec<(Vec<usize>, f64)>> {
    let (rows, clusters) = memberships.dim();
    let label = |row| memberships.leaders(row).label();
    let tiles = Tiles { rows, row_cost: clusters * READ_COST, lines: 0 };
    let sizes = tiles.sum(clusters, runtime, |tile, _, sizes| {
        tile.filter_map(label).for_each(|cluster| sizes[cluster] += 1.0);
    })?;
    let share = sampling.size as f64 / sizes.iter().sum::<f64>().max(1.0);
    // Rows are drawn by their rank within their cluster, and then found in one pass.
    let mut rng = sampling.rng();
    let ranks = |&size: &f64| {
        spread_rows(size as usize, MIN_PER_CLUSTER.max((size * share).ceil() as usize), &mut rng)
    };
    let mut drawn: Vec<_> = sizes.iter().map(ranks).collect();
    let mut counts = vec![(0, 0); clusters];
    for start in (0..rows).step_by(TILE * TILE) {
        runtime.check()?;
        for (row, cluster) in
            (start..rows.min(start + TILE * TILE)).filter_map(|row| Some((row, label(row)?)))
        {
            let (seen, found) = &mut counts[cluster];
            if let Some(rank) = drawn[cluster].get_mut(*found).filter(|rank| **rank == *seen) {
                (*rank, *found) = (row, *found + 1);
            }
            *seen += 1;
        }
    }
    Ok(drawn.into_iter().zip(sizes).filter(|(drawn, _)| !drawn.is_empty()).collect())
}

impl Drawn<'_> {
    /// Each row's mean distance to the rest of its cluster, and to the nearest other one.
    fn mean_distances(&self, points: Points, runtime: &Runtime) -> Result<[Vec<f64>; 2]> {
        let (count, features) = (self.rows.len(), points.dim().1);
        let tiles_of = |(cluster, indices): (usize, &Range<usize>)| {
            let end = indices.end;
            indices.clone().step_by(TILE).map(move |start| (cluster, start..end.min(start + TILE)))
        };
        let tiles: Vec<_> = self.clusters.iter().enumerate().flat_map(tiles_of).collect();
        let measure = |panel: &mut Scratch<f64>, part: Range<usize>| {
            let of_tile = |(cluster, tile): (usize, Range<usize>)| {
                runtime.check()?;
                points.fill(panel, self.rows[tile.clone()].iter().copied());
                Ok(with_simd!(runtime.level, simd => self.measure(simd, panel, cluster, tile)))
            };
            tiles[part].iter().cloned().map(of_tile).collect::<Result<Vec<_>>>()
        };
        let (mut inside, mut outside) = (vec![0.0; count], vec![f64::INFINITY; count]);
        let mut sums = vec![0.0; count];
        let mut add = |found: TileSums| {
            runtime.report("silhouette", found.tile.end, count);
            let own = self.clusters[found.cluster].clone();
            outside[found.tile.clone()].copy_from_slice(&found.outside[..found.tile.len()]);
            sums.iter_mut().zip(found.sums).for_each(|(sum, part)| *sum += part);
            if found.tile.end == own.end {
                let size = own.len() as f64;
                (0..own.start)
                    .for_each(|index| outside[index] = outside[index].min(sums[index] / size));
                own.for_each(|index| inside[index] = sums[index] / (size - 1.0).max(1.0));
                sums.fill(0.0);
            }
        };
        let tasks = chunks(tiles.len(), (TILE * count / 2).saturating_mul(features + SQRT_COST));
        runtime.fold(
            tasks,
            || Scratch::zeros(features),
            measure,
            |part| part.into_iter().for_each(&mut add),
        )?;
        Ok([inside, outside])
    }

    /// A pair with a row before the tile is measured once, and counts for both its rows.
    #[inline(always)]
    fn measure<S: Simd>(
        &self,
        simd: S,
        panel: &[Line<f64>],
        cluster: usize,
        tile: Range<usize>,
    ) -> TileSums {
        let (mut sums, start) = (vec![0.0; tile.end], self.clusters[cluster].start);
        let [mut present, mut inside, mut outside] = [0.0, 0.0, f64::INFINITY].map(Line::filled);
        present[..tile.len()].fill(1.0);
        for step in 0..steps(simd) {
            let present = Lanes::load(simd, &present, step);
            let earlier = self.clusters[..cluster].iter().cloned();
            for others in earlier.chain([start..tile.start, tile.clone()]) {
                let (mut sum, values) = (present.like(0.0), &self.values[others.clone()]);
                for_each_distance(
                    simd,
                    panel,
                    step,
                    values,
                    #[inline(always)]
                    |other, squared| {
                        let distance = squared.sqrt();
                        sum += distance;
                        sums[others.start + other] += (distance * present).sum();
                    },
                );
                if others.start >= start {
                    sum.add_to(&mut inside, step);
                } else {
                    let mean = sum / sum.like(others.len() as f64);
                    Lanes::load(simd, &outside, step).min(mean).store(&mut outside, step);
                }
            }
        }
        // Within the tile, its lanes have seen every pair from both sides.
        sums[tile.clone()].copy_from_slice(&inside[..tile.len()]);
        TileSums { cluster, tile, sums, outside }
    }
}
