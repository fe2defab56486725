//! The fused pass: distances, assignment and moments, one tile at a time.

use std::ops::Range;

use ndarray::{Array1, Array2};

use super::assignment::MomentWeights;
use super::distances::Distances;
use super::metric::Metric;
use super::scatter::Scatterer;
use super::{Geometry, Model, Moments, cells, nearest};
use crate::data::{Reader, Rows, Scratch, Tile, Work};
use crate::error::Result;
use crate::runtime::Runtime;
use crate::simd::{Ahead, Level, Real, steps, with_simd};

/// Computing one membership costs about this many multiply-adds.
const SHARING_COST: usize = 32;

/// `stages` counts the sweeps over clusters and features.
pub(super) fn work(model: &Model, stages: usize, level: Level) -> Work {
    let (clusters, width) = model.centers.dim();
    let sets = model.assignment.factors().len() + model.assignment.sets();
    Work {
        cost: (clusters + 2) * (2 * width + model.geometry.tilted().pow(2) + SHARING_COST),
        scratch: sets * clusters,
        // With many clusters, summing moments across lanes costs more than leaving the cache.
        min_panels: if stages > 1 { clusters / 4 + model.geometry.tilted() } else { 1 },
        ticks: stages * clusters * width * with_simd!(level, simd => steps(simd)),
        sums: if stages > 1 { clusters * width } else { 0 },
        takes_cells: model.geometry.tilted() == 0,
    }
}

/// One thread's buffers for the first two stages.
struct Weigher<'a, F> {
    model: &'a Model,
    metric: &'a Metric<F>,
    distances: Distances<F>,
    weights: MomentWeights<F>,
    /// A panel, row by row.
    rows: Vec<F>,
}

impl<'a, F: Real> Weigher<'a, F> {
    fn new(model: &'a Model, metric: &'a Metric<F>, panels: usize) -> Result<Self> {
        Ok(Self {
            model,
            metric,
            distances: metric.buffers(model, panels)?,
            weights: MomentWeights::new(model, panels)?,
            rows: Vec::new(),
        })
    }

    /// Does all three stages for a tile whose rows go wholly to one of many clusters each, and
    /// returns whether it is one.
    fn sort(&mut self, level: Level, tile: &Tile<F>, moments: &mut Moments) -> bool {
        let Self { model, metric, distances, rows, .. } = self;
        let applies = nearest::applies(model) && moments.observed.is_none() && tile.cells.is_none();
        if applies {
            metric.measure(model, level, tile, distances);
            nearest::accumulate(level, tile, distances, rows, moments);
        }
        applies
    }

    fn weigh(&mut self, level: Level, tile: &Tile<F>, moments: &mut Moments) {
        let Self { model, metric, distances, weights, .. } = self;
        metric.measure(model, level, tile, distances);
        weights.assign(level, &model.assignment, (tile, distances), moments);
        weights.tally(level, tile.panels(), distances, moments);
        if let Some(levels) = tile.levels.filter(|_| !moments.tallies.is_empty()) {
            let shares = (&weights.shares[..], weights.per_panel);
            cells::tally(level, levels, shares, &mut moments.tallies);
        }
    }

    /// Adds what a sparse tile's cells give to `S1` and `S2`, beyond the `baselines`.
    fn accumulate_cells(
        &self,
        tile: &Tile<F>,
        baselines: &Array1<f64>,
        sets: &[Range<usize>],
        moments: &mut Moments,
    ) {
        for (set, features) in sets.iter().enumerate() {
            let cells = (tile.cells.expect("a sparse tile"), features);
            let weights =
                (&self.weights.lines[set * self.model.clusters()..], self.weights.per_panel);
            cells::accumulate(cells, weights, |_, x| x, &mut moments.first);
            if let Some(second) = &mut moments.second {
                cells::accumulate(cells, weights, |k, x| x * (x + 2.0 * baselines[k]), second);
            }
        }
    }
}

pub(super) fn moments<F: Real>(rows: &Rows, model: &Model, runtime: &Runtime) -> Result<Moments> {
    let (level, missing) = (runtime.level, rows.scaler().missing);
    let sums_squares = model.geometry.weights().is_some();
    let work = work(model, 2 + usize::from(missing) + usize::from(sums_squares), level);
    let metric = Metric::<F>::new(model, rows);
    let sets: Vec<_> = match model.assignment.sets() {
        1 => std::iter::once(0..rows.width()).collect(),
        _ => rows.scaler().live_ranges(),
    };
    let scratch = || {
        let reader = Reader::<F>::new(rows, work, level)?;
        let scatterer =
            metric.whitening.as_ref().map(|w| Scatterer::new(w, reader.panels())).transpose()?;
        Ok((Weigher::new(model, &metric, reader.panels())?, scatterer, reader))
    };
    let zeros = || Moments::zeros::<F>(model, missing);
    let baselines = rows.are_cells(work).then(|| &rows.scaler().baselines().values);
    let mut total = sum::<F, _>(rows, work, runtime, scratch, zeros, |scratch, chunk, part| {
        let (weigher, scatterer, reader) = scratch;
        reader.visit(chunk, runtime, None, |tile| {
            if weigher.sort(level, tile, part) {
                return;
            }
            weigher.weigh(level, tile, part);
            if let Some(baselines) = baselines {
                return weigher.accumulate_cells(tile, baselines, &sets, part);
            }
            let Weigher { weights, distances: Distances { has_missing, patterns, .. }, .. } =
                weigher;
            weights.accumulate(level, (tile, *has_missing), (&sets, model.geometry.tilted()), part);
            if let (Some(scatterer), Some(products)) = (&mut *scatterer, &mut part.products) {
                scatterer.accumulate(
                    level,
                    tile,
                    has_missing.then_some(patterns),
                    weights,
                    products,
                );
            }
        })
    })?;
    total.spread_mass(&sets);
    baselines.inspect(|baselines| total.add_baselines(baselines));
    Ok(total)
}

/// The same moment weights, but `S1` and `S2` of the scaled columns, whatever the model's geometry
/// and features. The model has one set of memberships.
pub(super) fn column_moments<F: Real>(
    rows: &Rows,
    model: &Model,
    runtime: &Runtime,
) -> Result<Moments> {
    let (level, scaler, width) = (runtime.level, rows.scaler(), rows.width());
    let projection = scaler.features.projection::<F>();
    let unprojected =
        projection.as_ref().map(|_| Rows::new(rows.table.clone(), scaler.to_columns()));
    let columns = unprojected.as_ref().unwrap_or(rows);
    let table = || Array2::zeros((model.clusters(), columns.width()));
    let outline = Model { geometry: Geometry::Diagonal(table()), ..model.moved(table()) };
    let takes_cells = model.geometry.tilted() == 0 && projection.is_none() && !scaler.missing;
    let (work, metric) =
        (Work { takes_cells, ..work(&outline, 3, level) }, Metric::<F>::new(model, rows));
    let baselines = columns.are_cells(work).then(|| &scaler.baselines().values);
    let scratch = || {
        let reader = Reader::<F>::new(columns, work, level)?;
        let features =
            Scratch::<F>::new(projection.as_ref().map_or(0, |_| reader.panels() * width))?;
        Ok((Weigher::new(model, &metric, reader.panels())?, features, reader))
    };
    let (zeros, all) = (|| Moments::zeros::<F>(&outline, scaler.missing), 0..columns.width());
    let mut total = sum::<F, _>(
        columns,
        work,
        runtime,
        scratch,
        zeros,
        |(weigher, features, reader), chunk, part| {
            reader.visit(chunk, runtime, None, |tile| {
                // Components hide the columns' missing values, so the columns are counted below.
                let observed = part.observed.take();
                if let Some(projection) = &projection {
                    for (index, out) in features.chunks_mut(width).take(tile.panels()).enumerate() {
                        projection.of_panel(level, tile.panel(index), out);
                    }
                    let (rows, ahead) = (tile.rows.clone(), Ahead::IDLE.into());
                    let lines = &features[..tile.panels() * width];
                    weigher.weigh(
                        level,
                        &Tile { rows, width, stride: width, lines, ahead, ..*tile },
                        part,
                    );
                } else {
                    weigher.weigh(level, tile, part);
                }
                part.observed = observed;
                let sets = std::slice::from_ref(&all);
                match baselines {
                    Some(baselines) => weigher.accumulate_cells(tile, baselines, sets, part),
                    None => {
                        weigher.weights.accumulate(level, (tile, scaler.missing), (sets, 0), part)
                    }
                }
            })
        },
    )?;
    baselines.inspect(|baselines| total.add_baselines(baselines));
    Ok(total)
}

/// Has `add` sum each chunk into its own `zeros`, and merges those in order.
fn sum<F: Real, S>(
    rows: &Rows,
    work: Work,
    runtime: &Runtime,
    scratch: impl Fn() -> Result<S> + Sync,
    zeros: impl Fn() -> Moments + Sync,
    add: impl Fn(&mut S, Range<usize>, &mut Moments) -> Result<()> + Sync,
) -> Result<Moments> {
    let of_chunk = |scratch: &mut S, chunk| {
        let mut part = zeros();
        add(scratch, chunk, &mut part).map(|()| part)
    };
    let (mut total, weight_unit) = (None, rows.table.weight_unit());
    runtime.fold(rows.chunks::<F>(work), scratch, of_chunk, |part| match total {
        // Spares small tables a second set of sums.
        None if weight_unit == 1.0 => total = Some(part),
        _ => total.get_or_insert_with(&zeros).add(&part, weight_unit),
    })?;
    Ok(total.unwrap_or_else(zeros))
}
