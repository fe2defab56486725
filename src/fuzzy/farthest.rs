//! Finds the rows that lie farthest from a model's centres, which a sample may have missed.

use serde::{Deserialize, Serialize};

use super::distances::Distances;
use super::metric::Metric;
use super::shares::Sharing;
use super::{Model, pass};
use crate::data::{Reader, Rows, Sample};
use crate::error::Result;
use crate::runtime::Runtime;
use crate::simd::{Line, Real, steps, with_simd};

/// Rows at distinct, positive distances, farthest first; copies of a row would crowd out others.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Farthest {
    pub distances: Vec<f64>,
    pub sample: Sample,
}

impl Farthest {
    /// Adds those of later rows, and keeps the `count` farthest.
    pub fn merge(&mut self, later: &Self, count: usize) {
        self.sample.append(&later.sample);
        let mut ranking = Ranking { entries: Vec::new(), count };
        let distances = self.distances.iter().chain(&later.distances);
        distances.enumerate().for_each(|(position, &distance)| ranking.offer(distance, position));
        let (distances, positions): (_, Vec<_>) = ranking.entries.into_iter().unzip();
        *self = Self { distances, sample: self.sample.select(&positions) };
    }
}

struct Ranking {
    entries: Vec<(f64, usize)>,
    count: usize,
}

impl Ranking {
    fn threshold(&self) -> f64 {
        self.entries.get(self.count.saturating_sub(1)).map_or(0.0, |entry| entry.0)
    }

    fn offer(&mut self, distance: f64, row: usize) {
        if distance > self.threshold()
            && let Err(position) =
                self.entries.binary_search_by(|entry| distance.total_cmp(&entry.0))
        {
            self.entries.insert(position, (distance, row));
            self.entries.truncate(self.count);
        }
    }
}

pub(super) fn farthest<F: Real>(
    rows: &Rows,
    model: &Model,
    count: usize,
    runtime: &Runtime,
) -> Result<Farthest> {
    // No packing yet: the start, which asks for this, needs that memory first.
    let (level, work) = (runtime.level, pass::work(model, 1, runtime.level));
    let metric = Metric::<F>::new(model, rows);
    // A thread's earlier chunks raise the bar for its later ones. That only drops rows which the
    // merge would drop anyway.
    let scratch = || {
        let reader = Reader::new(rows, work, level)?;
        Ok((
            metric.buffers(model, reader.panels())?,
            reader,
            Ranking { entries: Vec::new(), count },
        ))
    };
    let of_chunk = |(distances, reader, best): &mut (Distances<F>, Reader<F>, Ranking), chunk| {
        let mut nearest = Line::<F>::filled(0.0);
        reader.visit(chunk, runtime, None, |tile| {
            metric.measure(model, level, tile, distances);
            for (index, weights) in tile.weights.iter().enumerate() {
                let any_beyond = with_simd!(level, simd => {
                    let mut any = false;
                    for step in 0..steps(simd) {
                        let rows = Sharing::new(simd, step, 1.0);
                        let (least, _) = rows.least(distances.panel(index), 1.0);
                        let least = least.like(0.0).lt(rows.load(weights)).keep(least);
                        least.store(&mut nearest, step);
                        any |= least.like(best.threshold()).lt(least).any();
                    }
                    any
                });
                if any_beyond {
                    let rows = tile.rows.start + index * F::ROWS..;
                    nearest
                        .iter()
                        .zip(rows)
                        .for_each(|(&least, row)| best.offer(least.into(), row));
                }
            }
        })?;
        Ok(best.entries.clone())
    };
    let mut total = Ranking { entries: Vec::new(), count };
    runtime.fold(rows.chunks::<F>(work), scratch, of_chunk, |entries| {
        entries.into_iter().for_each(|(distance, row)| total.offer(distance, row));
    })?;
    let (distances, indices) = total.entries.into_iter().unzip();
    Ok(Farthest { distances, sample: rows.pick(indices, runtime)? })
}
