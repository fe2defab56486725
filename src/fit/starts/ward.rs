//! Ward's (1963) merging, by chains of nearest neighbours.

use ndarray::Array2;

use crate::error::Result;
use crate::runtime::Runtime;
use crate::simd::{Lanes, Real, Simd, with_simd};

/// Lighter rows' costs would vanish in `f32`.
const MIN_WEIGHT: f64 = 1e-9;

/// The groups that are left, and what merging each pair would add to the scatter.
struct Groups {
    /// Row-major; infinite on the diagonal. A merge writes its row alone, since a column is
    /// scattered over memory; other rows catch up when they are next needed.
    costs: Vec<f32>,
    weights: Vec<f32>,
    /// How many merges each row has caught up with.
    known: Vec<usize>,
    /// The living groups that were made by a merge, in order, with its number.
    merged: Vec<(usize, usize)>,
    /// 0 for a group that is alive, else infinity, so that whole rows can be searched at once.
    absence: Vec<f32>,
}

/// Labels from 0 to `clusters - 1`, given the rows' squared distances to each other.
pub fn labels(
    squares: Array2<f32>,
    weights: &[f64],
    clusters: usize,
    runtime: &Runtime,
) -> Result<Vec<i64>> {
    let mut groups = with_simd!(runtime.level, _simd => Groups::new(squares, weights));
    let (mut chain, mut merges) = (Vec::new(), Vec::new());
    while merges.len() + 1 < weights.len() {
        let (tip, reached) = chain.pop().unwrap_or((0, f32::INFINITY));
        groups.catch_up(tip);
        let (nearest, cost) = with_simd!(runtime.level, simd => groups.nearest(simd, tip));
        // Costs fall strictly along the chain, so it ends even if rounding makes them asymmetric.
        match chain.pop_if(|_| reached <= cost) {
            Some((previous, _)) => {
                runtime.check()?;
                let (kept, gone) = (tip.min(previous), tip.max(previous));
                groups.catch_up(previous);
                merges.push((cost, kept, gone));
                with_simd!(runtime.level, _simd => groups.merge(kept, gone));
                if chain.iter().any(|&(group, _)| group == kept || group == gone) {
                    chain.clear();
                }
            }
            None => chain.extend([(tip, reached), (nearest, cost)]),
        }
    }
    // A group goes by its first row, so a row's parent has its label before the row needs it.
    merges.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut parents = vec![None; weights.len()];
    for &(_, kept, gone) in &merges[..weights.len().saturating_sub(clusters)] {
        parents[gone] = Some(kept);
    }
    let (mut labels, mut fresh) = (Vec::new(), 0..);
    for parent in parents {
        labels.extend(parent.map(|parent| labels[parent]).or_else(|| fresh.next()));
    }
    Ok(labels)
}

impl Groups {
    #[inline(always)]
    fn new(squares: Array2<f32>, weights: &[f64]) -> Self {
        let mut costs = squares.into_raw_vec_and_offset().0;
        let heaviest = weights.iter().copied().fold(0.0, f64::max);
        let weights: Vec<_> =
            weights.iter().map(|weight| (weight / heaviest).max(MIN_WEIGHT) as f32).collect();
        let count = weights.len();
        for (group, (row, own)) in costs.chunks_exact_mut(count).zip(&weights).enumerate() {
            for (cost, other) in row.iter_mut().zip(&weights) {
                *cost *= own * other / (own + other);
            }
            row[group] = f32::INFINITY;
        }
        let mut absence = vec![0.0; count];
        // A short row is searched in whole lanes too.
        absence.resize(count.max(f32::ROWS), f32::INFINITY);
        costs.resize(costs.len() + absence.len() - count, 0.0);
        Self { costs, weights, known: vec![0; count], merged: Vec::new(), absence }
    }

    /// The latest merge's group is always alive.
    fn merges(&self) -> usize {
        self.merged.last().map_or(0, |&(_, merge)| merge)
    }

    fn catch_up(&mut self, group: usize) {
        let (count, known) = (self.weights.len(), self.known[group]);
        for &(other, _) in self.merged.iter().rev().take_while(|(_, merge)| *merge > known) {
            self.costs[group * count + other] = self.costs[other * count + group];
        }
        self.known[group] = self.merges();
    }

    /// The first of the groups that cost least to merge with.
    #[inline(always)]
    fn nearest<S: Simd>(&self, simd: S, group: usize) -> (usize, f32) {
        let (row, length) = (&self.costs[group * self.weights.len()..], Lanes::<S, f32>::LEN);
        // The last block overlaps the one before it.
        let last = self.absence.len() - length;
        macro_rules! costs {
            ($start:ident) => {
                Lanes::from_slice(simd, &row[$start..])
                    + Lanes::from_slice(simd, &self.absence[$start..])
            };
        }
        let mut least = costs!(last);
        for start in (0..last).step_by(length) {
            least = least.min(costs!(start));
        }
        let cost = least.least() as f32;
        for start in (0..last).step_by(length).chain([last]) {
            if let lanes @ 1.. = costs!(start).le(Lanes::splat(simd, cost)).bits() {
                return (start + lanes.trailing_zeros() as usize, cost);
            }
        }
        unreachable!("the least cost is among the costs")
    }

    /// Lance and Williams's update.
    #[inline(always)]
    fn merge(&mut self, kept: usize, gone: usize) {
        let Self { costs, weights, .. } = self;
        let (count, own, joining) = (weights.len(), weights[kept], weights[gone]);
        let (before, after) = costs.split_at_mut(gone * count);
        let row = &mut before[kept * count..][..count];
        let between = row[gone];
        for ((a, b), weight) in row.iter_mut().zip(&*after).zip(&*weights) {
            let sum = (own + weight) * *a + (joining + weight) * b - weight * between;
            // Rounding must not put this merge's successors before it.
            *a = (sum / (own + joining + weight)).max(between);
        }
        (weights[kept], self.absence[gone]) = (own + joining, f32::INFINITY);
        let merge = self.merges() + 1;
        self.known[kept] = merge;
        self.merged.retain(|&(group, _)| group != kept && group != gone);
        self.merged.push((kept, merge));
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array1;

    use super::*;
    use crate::simd::levels;

    /// Merges the cheapest pair of centroids, one at a time.
    fn plain(rows: &Array2<f64>, weights: &[f64], clusters: usize) -> Vec<i64> {
        let alone = |j: usize| (rows.row(j).to_owned(), weights[j], vec![j]);
        let mut groups: Vec<(Array1<f64>, f64, Vec<usize>)> =
            (0..weights.len()).map(alone).collect();
        while groups.len() > clusters {
            let cost = |&(a, b): &(usize, usize)| {
                let ((x, v, _), (y, w, _)) = (&groups[a], &groups[b]);
                ((x - y).pow2().sum() * v * w / (v + w)).to_bits()
            };
            let pairs = (0..groups.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
            let (a, b) = pairs.min_by_key(cost).unwrap();
            let ((y, w, later), (x, v, earlier)) = (groups.remove(b), groups[a].clone());
            groups[a] = ((x * v + y * w) / (v + w), v + w, [earlier, later].concat());
        }
        let label = |j| groups.iter().position(|group| group.2.contains(&j)).unwrap() as i64;
        (0..weights.len()).map(label).collect()
    }

    #[test]
    fn chains_find_the_cheapest_merges() {
        let mut rng = fastrand::Rng::with_seed(0);
        for (count, clusters) in [(2, 2), (9, 3), (64, 20), (100, 4)] {
            let rows = Array2::from_shape_simple_fn((count, 3), || rng.f64());
            let weights: Vec<_> = (0..count).map(|_| 0.5 + rng.f64()).collect();
            let square = |(a, b)| (&rows.row(a) - &rows.row(b)).pow2().sum() as f32;
            let expected = plain(&rows, &weights, clusters);
            for (_, level) in levels() {
                let squares = Array2::from_shape_fn((count, count), square);
                let found = labels(squares, &weights, clusters, &Runtime::new(level, None, None));
                assert_eq!(found.unwrap(), expected);
            }
        }
    }
}
