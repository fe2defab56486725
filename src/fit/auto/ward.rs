//! Ward's (1963) merging, by chains of nearest neighbours.

use crate::error::Result;
use crate::runtime::Runtime;

/// Lighter rows' costs would vanish in `f32`.
const LEAST_WEIGHT: f64 = 1e-9;

/// The groups that are left, and what merging each pair would add to the scatter.
struct Groups {
    /// Row-major; infinite on the diagonal.
    costs: Vec<f32>,
    weights: Vec<f32>,
    alive: Vec<usize>,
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
        let tip = chain.pop().unwrap_or(groups.alive[0]);
        let (nearest, cost) = groups.nearest(tip);
        match chain.pop_if(|previous| groups.row(tip)[*previous] <= cost) {
            Some(previous) => {
                runtime.check()?;
                merges.push((cost, tip.min(previous), tip.max(previous)));
                groups.merge(tip.min(previous), tip.max(previous));
            }
            None => chain.extend([tip, nearest]),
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
        // Chains end only if costs are symmetric to the last bit.
        for a in 0..count {
            for b in 0..a {
                let cost =
                    costs[a * count + b] * weights[a] * weights[b] / (weights[a] + weights[b]);
                (costs[a * count + b], costs[b * count + a]) = (cost, cost);
            }
            costs[a * count + a] = f32::INFINITY;
        }
        Self { costs, weights, alive: (0..count).collect() }
    }

    fn row(&self, group: usize) -> &[f32] {
        &self.costs[group * self.weights.len()..][..self.weights.len()]
    }

    fn nearest(&self, group: usize) -> (usize, f32) {
        let (row, mut best) = (self.row(group), (group, f32::INFINITY));
        for &other in &self.alive {
            if row[other] < best.1 {
                best = (other, row[other]);
            }
        }
        best
    }

    /// Lance and Williams's update.
    fn merge(&mut self, kept: usize, gone: usize) {
        let Self { costs, weights, alive } = self;
        let (count, between) = (weights.len(), costs[kept * weights.len() + gone]);
        alive.retain(|&group| group != gone);
        for &other in alive.iter().filter(|&&other| other != kept) {
            let (a, b, weight) =
                (costs[kept * count + other], costs[gone * count + other], weights[other]);
            let sum =
                (weights[kept] + weight) * a + (weights[gone] + weight) * b - weight * between;
            // Rounding must not bring the merged group nearer than both of its parts.
            let cost = (sum / (weights[kept] + weights[gone] + weight)).max(a.min(b));
            (costs[kept * count + other], costs[other * count + kept]) = (cost, cost);
        }
        weights[kept] += weights[gone];
    }
}
