//! Finds the k-th smallest pair distance exactly, without holding the pairs.
//!
//! A sample suggests a bracket. One pass counts the pairs below it and samples those inside, or
//! keeps them all if they are few. Each round narrows the range that is known to hold the response.

use fastrand::Rng;

use super::pairs::Pairs;
use super::space::{Meeting, Others, PointSpace};
use super::tile::LeafPair;
use super::tree::{Node, Tree};
use crate::error::Result;
use crate::simd::ones;

/// The most distances held at once, give or take the error of an estimate.
const MAX_KEPT: u64 = 1 << 21;
/// Half a bracket's width in standard errors; about one bracket in 300 misses.
const MARGIN: f64 = 3.0;
/// Features that one task compares: some tens of microseconds.
const MEASURED_FEATURES: usize = 1 << 17;

/// A distance, and how many of the sampled pairs of rows have it.
type SampledDistance = (f64, u64);

/// The distances `low..=high`, with the number of pairs below and inside them.
#[derive(Clone, Copy)]
struct Bracket {
    low: f64,
    high: f64,
    below: u64,
    inside: u64,
}

/// The `rank`-th smallest distance between rows, from 1; or the smallest positive one, if that is
/// 0.
pub fn smallest(space: &PointSpace, rank: u64) -> Result<f64> {
    narrow(space, rank, first_sample(space)?, MAX_KEPT)
}

pub fn pairs_among(count: usize) -> u64 {
    count as u64 * (count as u64 - 1) / 2
}

fn narrow(
    space: &PointSpace,
    rank: u64,
    mut sample: Vec<SampledDistance>,
    most_kept: u64,
) -> Result<f64> {
    let points = &space.tree.points;
    let equal: u64 = points.iter().map(|point| pairs_among(point.weight as usize)).sum();
    let rank = rank.saturating_sub(equal).max(1);
    let inside = pairs_among(space.tree.table.rows()) - equal;
    let mut known = Bracket { low: 0.0, high: f64::MAX, below: 0, inside };
    while known.low < known.high {
        sample.retain(|(distance, _)| (known.low..=known.high).contains(distance));
        let keeps_all = |pairs: u64| pairs.min(pairs_among(points.len())) <= most_kept;
        let (low, high, expected) = propose(&mut sample, known, rank, keeps_all);
        let stride = if keeps_all(expected) { 1 } else { expected.div_ceil(most_kept / 2) };
        let (tried, mut draws) = subsample(space, low, high, stride)?;
        let through = tried.below + tried.inside;
        if rank <= tried.below {
            known = Bracket { high: low.next_down(), inside: tried.below - known.below, ..known };
        } else if rank > through {
            let inside = known.below + known.inside - through;
            known = Bracket { low: high.next_up(), below: through, inside, ..known };
        } else if stride == 1 && low < high {
            return Ok(select(&mut draws, rank - tried.below));
        } else {
            (known, sample) = (tried, draws);
        }
    }
    Ok(known.low)
}

/// Random pairs of unequal rows: as many as balance their cost against that of the bracket's pairs.
fn first_sample(space: &PointSpace) -> Result<Vec<SampledDistance>> {
    let size = (pairs_among(space.tree.points.len()) as f64 / 3.0).powf(2.0 / 3.0) as u64;
    let (mut rng, rows) = (Rng::with_seed(0), space.tree.table.rows() as u32);
    let pairs = (0..size.min(MAX_KEPT / 2)).map(|_| pending([rng.u32(..rows), rng.u32(..rows)], 1));
    let mut sample = measured(space, pairs.collect())?;
    sample.retain(|draw| draw.0 > 0.0);
    Ok(sample)
}

/// A draw that holds its two rows in place of their distance.
fn pending(rows: [u32; 2], count: u64) -> SampledDistance {
    (bytemuck::cast(rows), count)
}

/// Measures pending draws together, so that their waits for memory overlap.
fn measured(space: &PointSpace, mut draws: Vec<SampledDistance>) -> Result<Vec<SampledDistance>> {
    let Tree { table, metric, .. } = space.tree;
    let share = (MEASURED_FEATURES / (table.width + 16)).max(1);
    let measure = |draws: &mut [SampledDistance]| {
        for (value, _) in draws {
            let [a, b] = bytemuck::cast(*value);
            *value = metric.distance(table.row(a), table.row(b));
        }
        Ok(())
    };
    space.runtime.map(draws.chunks_mut(share), measure)?;
    Ok(draws)
}

/// The ends of a bracket that should hold the response, and about the most pairs that lie inside
/// it.
fn propose(
    sample: &mut [SampledDistance],
    known: Bracket,
    rank: u64,
    keeps_all: impl Fn(u64) -> bool,
) -> (f64, f64, u64) {
    let size: u64 = sample.iter().map(|draw| draw.1).sum();
    if size == 0 {
        return (known.low, known.high, known.inside);
    }
    let share = (rank - known.below) as f64 / known.inside as f64;
    let middle = share * size as f64;
    let margin = MARGIN * (middle * (1.0 - share)).sqrt() + 2.0;
    let (first, last) = ((middle - margin) as u64, (middle + margin).ceil() as u64);
    let low = if first >= 1 { select(sample, first) } else { known.low };
    let high = if last <= size { select(sample, last) } else { known.high };
    let held: u64 = sample.iter().filter(|d| (low..=high).contains(&d.0)).map(|d| d.1).sum();
    // Memory rests on this estimate, so it errs on the high side.
    let generous = (held as f64).sqrt() + MARGIN;
    let expected = ((generous * generous / size as f64).min(1.0) * known.inside as f64) as u64;
    if 2 * held > size && !keeps_all(expected) {
        // Masses of equal distances keep the bracket wide, so try one of them alone.
        let tie = select(sample, (middle as u64).clamp(1, size));
        return (tie, tie, 0);
    }
    (low, high, expected)
}

/// The `rank`-th smallest distance of `draws`, from 1.
fn select(mut draws: &mut [SampledDistance], mut rank: u64) -> f64 {
    loop {
        let total: u64 = draws.iter().map(|draw| draw.1).sum();
        // Right at once where every count is 1; otherwise a guess, kept away from the ends.
        let (count, edge) = (draws.len(), draws.len() / 8);
        let guess = (rank - 1) as f64 * (count as f64 / total as f64);
        let edge = if total == count as u64 { 0 } else { edge };
        let index = (guess as usize).clamp(edge, count - 1 - edge);
        // Distances are not negative, so their bits sort as they do.
        let (before, pivot, after) = draws.select_nth_unstable_by_key(index, |d| d.0.to_bits());
        let below: u64 = before.iter().map(|draw| draw.1).sum();
        if rank <= below {
            draws = before;
        } else if rank <= below + pivot.1 {
            return pivot.0;
        } else {
            (draws, rank) = (after, rank - below - pivot.1);
        }
    }
}

#[derive(Default)]
struct Tally {
    below: u64,
    inside: u64,
    draws: Vec<SampledDistance>,
    /// Pairs to pass over before the next draw.
    skip: Option<u64>,
}

/// Counts the pairs below and inside `low..=high`, and draws every `stride`-th of those inside.
fn subsample(
    space: &PointSpace,
    low: f64,
    high: f64,
    stride: u64,
) -> Result<(Bracket, Vec<SampledDistance>)> {
    let weight = |node| u64::from(*space.tree.weights.at(node));
    let visit = |tile: &mut LeafPair, meeting: Meeting, tally: &mut Tally| {
        let (Meeting { node, span, .. }, own) = (meeting, Node::leaf(meeting.leaf));
        if span.near > high {
            return Ok(false);
        } else if span.far < low && node != own {
            tally.below += weight(own) * weight(node);
            return Ok(false);
        } else if node.height == 0 {
            tile.measure(meeting)?;
            let within = tile.nearer_than(high.next_up());
            if !within.is_empty() {
                let below = tile.nearer_than(low);
                tally.add(tile, &below, &within.without(&below), (low < high).then_some(stride));
            }
        }
        Ok(true)
    };
    let (mut bracket, mut draws) = (Bracket { low, high, below: 0, inside: 0 }, Vec::new());
    space.walk("cut-off", Others::Later, visit, |tally: Tally| {
        bracket.below += tally.below;
        bracket.inside += tally.inside;
        draws.extend(tally.draws);
    })?;
    Ok((bracket, measured(space, draws)?))
}

impl Tally {
    fn add(&mut self, tile: &LeafPair, below: &Pairs, inside: &Pairs, stride: Option<u64>) {
        let points = &tile.space.tree.points;
        let (rows, columns) = (&points[tile.rows.clone()], &points[tile.columns.clone()]);
        let total = |sums: &[u32]| -> u64 {
            rows.iter().zip(sums).map(|(row, &sum)| u64::from(row.weight) * u64::from(sum)).sum()
        };
        let partners = tile.row_sums(inside);
        self.below += total(&tile.row_sums(below));
        self.inside += total(&partners);
        let Some(stride) = stride else { return };
        let skip =
            self.skip.get_or_insert_with(|| Rng::with_seed(tile.rows.start as u64).u64(..stride));
        for i in ones(inside.rows()) {
            let weight = u64::from(rows[i].weight);
            if let Some(left) = skip.checked_sub(weight * u64::from(partners[i])) {
                *skip = left;
                continue;
            }
            for j in ones(inside.0[i]) {
                let pairs = weight * u64::from(columns[j].weight);
                if *skip < pairs {
                    let count = if pairs == 1 { 1 } else { (pairs - *skip).div_ceil(stride) };
                    self.draws.push(pending([rows[i].row, columns[j].row], count));
                    *skip += count * stride;
                }
                *skip -= pairs;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::points::{RowMajor, distinct};
    use super::*;
    use crate::runtime::Runtime;
    use crate::simd::levels;

    /// Compares with sorting every pair, on smooth data and on grids that are mostly ties.
    /// `mislead` moves the first sample.
    fn agrees_with_sorting(most_kept: u64, mislead: impl Fn(f64) -> f64) {
        let mut rng = Rng::with_seed(0);
        for (width, steps) in [(1, 1 << 30), (2, 9), (3, 40), (13, 2), (20, 1 << 30)] {
            let values: Vec<_> = (0..200 * width).map(|_| f64::from(rng.u32(..steps))).collect();
            let table = RowMajor { values: &values, width };
            for (_, level) in levels() {
                let runtime = Runtime::new(level, Some(2), None);
                let space =
                    PointSpace::new(table, distinct(table, &runtime).unwrap().0, &runtime).unwrap();
                let distance = |a, b| space.tree.metric.distance(table.row(a), table.row(b));
                let mut sorted: Vec<_> =
                    (0..200).flat_map(|a| (0..a).map(move |b| distance(a, b))).collect();
                sorted.sort_by(f64::total_cmp);
                for rank in [1, 398, 9000, sorted.len()] {
                    let expected = sorted[rank - 1..].iter().find(|&&distance| distance > 0.0);
                    let mut sample = first_sample(&space).unwrap();
                    sample.iter_mut().for_each(|draw| draw.0 = mislead(draw.0));
                    let found = narrow(&space, rank as u64, sample, most_kept).unwrap();
                    assert_eq!(Some(&found), expected, "width {width}, rank {rank}");
                }
            }
        }
    }

    #[test]
    fn a_bracket_that_misses_is_moved() {
        for factor in [1e-3, 0.7, 1.4, 1e3] {
            agrees_with_sorting(MAX_KEPT, |distance| factor * distance);
        }
    }

    #[test]
    fn a_bracket_too_full_to_keep_is_narrowed() {
        agrees_with_sorting(8, |distance| distance);
        agrees_with_sorting(100, |distance| 2.0 * distance);
    }
}
