//! Trades a Gaussian model's offsets for one factor a cluster.
//!
//! Offsets let large clusters claim more rows, but with them no row would lie at distance 0 or have
//! membership 1. So each cluster's distances are multiplied until it holds the weight that it had.

use ndarray::Array2;

const SWEEPS: usize = 3;
/// A cluster within this share of its weight is left alone.
const SLACK: f64 = 1e-6;
/// Bounds one change of a factor, where a row on a centre would ask for 0 or infinity.
const MOST_CHANGE: f64 = 1e3;

/// `distances` has a row for each of `weights`, and a column for each of `masses`.
pub fn factors(distances: &Array2<f64>, weights: &[f64], masses: &[f64]) -> Vec<f64> {
    let mut factors = vec![1.0; masses.len()];
    let rows = || distances.as_slice().expect("row-major").chunks_exact(masses.len());
    for _ in 0..SWEEPS {
        // For each cluster, the rows that it could win or lose, and from whom.
        let mut contested = vec![Vec::new(); masses.len()];
        for (row, &weight) in rows().zip(weights) {
            let [first, second] = nearest_two(row, &factors);
            // A row without any value is at distance 0 from every centre.
            if row[second] > 0.0 {
                contested[first].push((row, second, weight));
                contested[second].push((row, first, weight));
            }
        }
        for (i, contested) in contested.into_iter().enumerate() {
            let margin = |(row, rival, weight): (&[f64], usize, f64)| {
                let ratio = row[rival] * factors[rival] / (row[i] * factors[i]);
                (ratio.clamp(MOST_CHANGE.recip(), MOST_CHANGE), weight)
            };
            factors[i] *= change(contested.into_iter().map(margin).collect(), masses[i]);
        }
    }
    factors
}

fn nearest_two(row: &[f64], factors: &[f64]) -> [usize; 2] {
    let mut best = [(f64::INFINITY, 0); 2];
    for (i, (distance, factor)) in row.iter().zip(factors).enumerate() {
        let entry = (distance * factor, i);
        if entry.0 < best[1].0 {
            best = if entry.0 < best[0].0 { [entry, best[0]] } else { [best[0], entry] };
        }
    }
    best.map(|(_, i)| i)
}

/// A row stays with the cluster while the change is below its margin.
fn change(mut margins: Vec<(f64, f64)>, mass: f64) -> f64 {
    let held: f64 = margins.iter().filter(|(margin, _)| *margin > 1.0).map(|(_, w)| w).sum();
    let (mut error, mut change, mut taken) = ((held - mass).abs() - SLACK * mass, 1.0, 0.0);
    if error > 0.0 {
        margins.sort_by(|a, b| b.0.total_cmp(&a.0));
        for pair in margins.windows(2) {
            taken += pair[0].1;
            if pair[0].0 > pair[1].0 && (taken - mass).abs() < error {
                (error, change) = ((taken - mass).abs(), (pair[0].0 * pair[1].0).sqrt());
            }
        }
    }
    change
}
