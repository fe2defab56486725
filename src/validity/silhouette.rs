//! The fuzzy silhouette (Campello and Hruschka 2006).

use std::borrow::Cow;

use super::memberships::Memberships;
use super::points::{Points, READ_COST};
use super::sample::{Sampling, Stratum};
use super::tiles::{SQRT_COST, Tiles, for_each_distance};
use crate::error::Result;
use crate::runtime::Runtime;
use crate::simd::{Lanes, Line, Simd, steps, with_simd};

/// A sample takes this many rows of even the smallest cluster, since any may be a row's neighbour.
const LEAST_PER_CLUSTER: usize = 32;

/// The sampled rows of one crisp cluster.
struct Cluster<'a> {
    points: Vec<Cow<'a, [f64]>>,
    /// How many of its rows each sampled one stands for.
    weight: f64,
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
    let (mut clusters, mut rows, mut labels) = (Vec::new(), Vec::new(), Vec::new());
    for (drawn, size) in draw_by_cluster(memberships, sampling, runtime)? {
        labels.resize(labels.len() + drawn.len(), clusters.len());
        clusters.push(Cluster {
            points: points.gather(&drawn, runtime)?,
            weight: size / drawn.len() as f64,
        });
        rows.extend(drawn);
    }
    if clusters.len() < 2 {
        return Ok(0.0);
    }

    let features = points.dim().1;
    let row_cost = rows.len().saturating_mul(features + SQRT_COST);
    let tiles = Tiles { rows: rows.len(), row_cost, lines: features };
    let sums = tiles.sum(2, runtime, |tile, panel, sums| {
        runtime.report("silhouette", tile.start, rows.len());
        let (rows, labels) = (&rows[tile.clone()], &labels[tile]);
        points.fill(panel, rows.iter().copied());
        let mut own = Line::filled(0.0);
        own.iter_mut().zip(labels).for_each(|(own, &label)| *own = label as f64);
        let [inside, outside] =
            with_simd!(runtime.level, simd => mean_distances(simd, panel, &own, &clusters));
        for (lane, (&row, &label)) in rows.iter().zip(labels).enumerate() {
            let (top, cluster) = (memberships.leaders(row), &clusters[label]);
            let weight = (top.first - top.second) * cluster.weight;
            let larger = inside[lane].max(outside[lane]);
            if cluster.points.len() > 1 && larger > 0.0 {
                sums[0] += weight * (outside[lane] - inside[lane]) / larger;
            }
            sums[1] += weight;
        }
    })?;
    Ok(if sums[1] > 0.0 { sums[0] / sums[1] } else { 0.0 })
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
    let strata = sizes.iter().map(|size| Stratum {
        left: *size as usize,
        wanted: LEAST_PER_CLUSTER.max((size * share).ceil() as usize),
    });
    let drawn = sampling.draw_strata(strata.collect(), rows, label, runtime)?;
    Ok(drawn.into_iter().zip(sizes).filter(|(drawn, _)| !drawn.is_empty()).collect())
}

/// Each row's mean distance to the rest of its `own` cluster, and to the nearest other one.
#[inline(always)]
fn mean_distances<S: Simd>(
    simd: S,
    panel: &[Line<f64>],
    own: &Line<f64>,
    clusters: &[Cluster],
) -> [Line<f64>; 2] {
    let mut means = [Line::filled(0.0); 2];
    for step in 0..steps(simd) {
        let own = Lanes::load(simd, own, step);
        let (mut inside, mut outside) = (own.like(0.0), own.like(f64::INFINITY));
        for (label, cluster) in clusters.iter().enumerate() {
            let mut sum = own.like(0.0);
            for_each_distance(
                simd,
                panel,
                step,
                &cluster.points,
                #[inline(always)]
                |_, squared| sum += squared.sqrt(),
            );
            let (is_own, size) = (own.eq(own.like(label as f64)), cluster.points.len() as f64);
            inside = is_own.select(sum / own.like((size - 1.0).max(1.0)), inside);
            outside = is_own.select(outside, outside.min(sum / own.like(size)));
        }
        inside.store(&mut means[0], step);
        outside.store(&mut means[1], step);
    }
    means
}
