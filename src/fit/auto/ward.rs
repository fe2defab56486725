//! Ward's (1963) merging, by chains of nearest neighbours.

use crate::error::Result;
use crate::runtime::Runtime;
use crate::simd::with_simd;

/// Lighter rows' costs would vanish in `f32`.
const LEAST_WEIGHT: f64 = 1e-9;

/// The groups that are left, and what merging each pair would add to the scatter.
struct Groups {
    /// Row-major; infinite on the diagonal.
    costs: Vec<f32>,
    weights: Vec<f32>,
    alive: Vec<usize>,
    /// 0 for a group that is alive, else infinity, so that whole rows can be searched at once.
    absence: Vec<f32>,
}

/// Labels from 0 to `clusters - 1`, given the rows' squared distances to each other.
pub fn labels(
    squares: Vec<f32>,
    weights: &[f64],
    clusters: usize,
    runtime: &Runtime,
) -> Result<Vec<i64>> {
    let mut groups = Groups::new(squares, weights);
    let (mut chain, mut merges) = (Vec::new(), Vec::new());
    while groups.alive.len() > 1 {
        let (tip, reached) = chain.pop().unwrap_or((groups.alive[0], f32::INFINITY));
        let (nearest, cost) = with_simd!(runtime.level, _simd => groups.nearest(tip));
        // Costs fall strictly along the chain, so it ends even if rounding makes them asymmetric.
        match chain.pop_if(|_| reached <= cost) {
            Some((previous, _)) => {
                runtime.check()?;
                let (kept, gone) = (tip.min(previous), tip.max(previous));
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
    fn new(mut costs: Vec<f32>, weights: &[f64]) -> Self {
        let heaviest = weights.iter().copied().fold(0.0, f64::max);
        let weights: Vec<_> =
            weights.iter().map(|weight| (weight / heaviest).max(LEAST_WEIGHT) as f32).collect();
        let count = weights.len();
        for (group, (row, own)) in costs.chunks_exact_mut(count).zip(&weights).enumerate() {
            row.iter_mut()
                .zip(&weights)
                .for_each(|(cost, other)| *cost *= own * other / (own + other));
            row[group] = f32::INFINITY;
        }
        Self { costs, weights, alive: (0..count).collect(), absence: vec![0.0; count] }
    }

    /// Costs are not negative, so their bits sort as they do; integer minima vectorise.
    #[inline(always)]
    fn nearest(&self, group: usize) -> (usize, f32) {
        let row = &self.costs[group * self.weights.len()..];
        let keys =
            row.iter().zip(&self.absence).zip(0..).map(|((cost, absence), other): (_, u64)| {
                u64::from((cost + absence).to_bits()) << 32 | other
            });
        let least = keys.fold(u64::MAX, u64::min);
        (least as u32 as usize, f32::from_bits((least >> 32) as u32))
    }

    /// Lance and Williams's update.
    #[inline(always)]
    fn merge(&mut self, kept: usize, gone: usize) {
        let Self { costs, weights, alive, absence } = self;
        let (count, own, joining) = (weights.len(), weights[kept], weights[gone]);
        let (before, after) = costs.split_at_mut(gone * count);
        let row = &mut before[kept * count..][..count];
        let between = row[gone];
        for ((a, b), weight) in row.iter_mut().zip(&*after).zip(&*weights) {
            let sum = (own + weight) * *a + (joining + weight) * b - weight * between;
            // Rounding must not put this merge's successors before it.
            *a = (sum / (own + joining + weight)).max(between);
        }
        alive.remove(alive.partition_point(|&group| group < gone));
        for &other in &*alive {
            costs[other * count + kept] = costs[kept * count + other];
        }
        (weights[kept], absence[gone]) = (own + joining, f32::INFINITY);
    }
}
