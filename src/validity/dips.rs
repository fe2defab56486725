//! Looks for a dip in the density between neighbouring clusters.
//!
//! A cloud with one mode has none along any line, however it was cut.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};

use super::groups::{Group, pooled};
use crate::error::Result;
use crate::linalg::whitener;
use crate::runtime::Runtime;

/// The histogram along the line through two centres has this many bins, and this many of them lie
/// beyond each centre.
const BINS: usize = 16;
const MARGIN: usize = 2;
/// The tube around that line is wide enough for this share of the two clusters' rows.
const TUBE_SHARE: f64 = 0.9;

/// The weights before each bin's edge, and their squares.
type Cumulative = [[f64; 2]; BINS + 1];

/// The weakest and the strongest evidence for a dip, as likelihood-ratio statistics. Any gap is
/// crossed by the centres' minimum spanning tree, so only its edges are searched.
pub fn dips(
    rows: ArrayView2<f64>,
    members: &[Vec<usize>],
    weights: ArrayView1<f64>,
    runtime: &Runtime,
) -> Result<[f64; 2]> {
    if members.len() < 2 || rows.ncols() == 0 {
        return Ok([0.0; 2]);
    }
    let groups = |rows: ArrayView2<f64>| -> Vec<Group> {
        members.iter().map(|own| Group::new(rows, own, weights)).collect()
    };
    let rows = rows.dot(&whitener(pooled(&groups(rows), rows).view()).t());
    let groups = groups(rows.view());
    spanning_tree(&groups).into_iter().try_fold(
        [f64::MAX, 0.0],
        |[least, most]: [f64; 2], (a, b)| {
            runtime.check()?;
            let dip = dip_between(&rows, [&groups[a], &groups[b]], weights);
            Ok([least.min(dip), most.max(dip)])
        },
    )
}

/// By Prim's algorithm.
fn spanning_tree(groups: &[Group]) -> Vec<(usize, usize)> {
    let square = |a: usize, b: usize| (&groups[a].mean - &groups[b].mean).pow2().sum();
    let mut open: Vec<_> = (1..groups.len()).map(|b| (square(0, b), 0, b)).collect();
    let mut edges = Vec::new();
    while let Some(nearest) = (0..open.len()).min_by(|&i, &j| open[i].0.total_cmp(&open[j].0)) {
        let (_, a, joined) = open.swap_remove(nearest);
        edges.push((a, joined));
        for link in &mut open {
            let new = square(joined, link.2);
            if new < link.0 {
                *link = (new, joined, link.2);
            }
        }
    }
    edges
}

/// Along Fisher's discriminant, among all rows and among those near the line. Rows are never picked
/// by their label: two cells of any partition have a waist where they meet.
fn dip_between(rows: &Array2<f64>, [a, b]: [&Group; 2], weights: ArrayView1<f64>) -> f64 {
    let (step, width) = (&b.mean - &a.mean, rows.ncols());
    // The rows are whitened, so the identity stands for the pooled covariance.
    let inverse_root =
        whitener((&a.scatter + &b.scatter + Array2::<f64>::eye(width) * width as f64).view());
    let direction = inverse_root.dot(&step).dot(&inverse_root);
    let direction = &direction / direction.dot(&step).max(f64::MIN_POSITIVE);
    let along = rows.dot(&direction) - a.mean.dot(&direction);
    let off_line = |(row, t): (ArrayView1<f64>, &f64)| {
        row.iter()
            .zip(&a.mean)
            .zip(&step)
            .map(|((x, from), step)| (x - from - t * step).powi(2))
            .sum()
    };
    let across: Array1<f64> = rows.axis_iter(Axis(0)).zip(&along).map(off_line).collect();
    let mut own: Vec<f64> = a.members.iter().chain(&b.members).map(|&row| across[row]).collect();
    let rank = (own.len() as f64 * TUBE_SHARE) as usize;
    // In one feature every row is on the line, up to rounding.
    let radius = *own.select_nth_unstable_by(rank, f64::total_cmp).1 + 1e-9;
    let within = |radius: f64| {
        let near = (0..along.len()).filter(|&row| across[row] <= radius);
        dip(&histogram(near.map(|row| (along[row], weights[row]))))
    };
    within(radius).max(within(f64::INFINITY))
}

/// Of positions from 0 at one centre to 1 at the other, with their weights.
fn histogram(cells: impl Iterator<Item = (f64, f64)>) -> Cumulative {
    let mut sums = [[0.0; 2]; BINS + 1];
    for (position, weight) in cells {
        let bin = position * (BINS - 2 * MARGIN) as f64 + MARGIN as f64;
        if (0.0..BINS as f64).contains(&bin) {
            sums[bin as usize + 1][0] += weight;
            sums[bin as usize + 1][1] += weight * weight;
        }
    }
    for edge in 1..=BINS {
        sums[edge] = [0, 1].map(|power| sums[edge][power] + sums[edge - 1][power]);
    }
    sums
}

/// Over all valleys, the evidence that a stretch on each side is denser; the weaker side counts.
fn dip(sums: &Cumulative) -> f64 {
    let stretch = |from: usize, to: usize| {
        [(to - from) as f64, sums[to][0] - sums[from][0], sums[to][1] - sums[from][1]]
    };
    let mut deepest: f64 = 0.0;
    for (from, to) in (1..BINS).flat_map(|from| (from + 1..BINS).map(move |to| (from, to))) {
        let over = |best: f64, peak| best.max(excess(peak, stretch(from, to)));
        let left = (0..from).map(|edge| stretch(edge, from)).fold(0.0, over);
        if left > deepest {
            let right = (to + 1..=BINS).map(|edge| stretch(to, edge)).fold(0.0, over);
            deepest = deepest.max(left.min(right));
        }
    }
    deepest
}

/// The G statistic of a peak against a valley. Each is its width, weight and squared weights.
fn excess(peak: [f64; 3], valley: [f64; 3]) -> f64 {
    let [width, weight, squares] = [0, 1, 2].map(|part| peak[part] + valley[part]);
    if peak[1] * valley[0] <= valley[1] * peak[0] || squares <= 0.0 {
        return 0.0;
    }
    let term = |[own_width, own, _]: [f64; 3]| {
        if own > 0.0 { own * (own * width / (weight * own_width)).ln() } else { 0.0 }
    };
    // Uneven weights count as Kish's effective number of rows.
    2.0 * (term(peak) + term(valley)) * weight / squares
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_counts(counts: [usize; 12], weight: f64) -> f64 {
        let bin = |(k, count)| vec![((k as f64 + 0.5) / 12.0, weight); count];
        dip(&histogram(counts.into_iter().enumerate().flat_map(bin)))
    }

    #[test]
    fn one_mode_has_no_dip_even_with_a_shoulder() {
        assert!(of_counts([1, 5, 90, 900, 400, 90, 90, 90, 90, 20, 3, 1], 1.0) < 1e-9);
    }

    #[test]
    fn an_empty_valley_gives_its_g_statistic_at_any_common_weight() {
        for weight in [1.0, 1e-3] {
            let found = of_counts([10, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 40], weight);
            assert!((found - 20.0 * 11f64.ln()).abs() < 1e-6);
        }
    }
}
