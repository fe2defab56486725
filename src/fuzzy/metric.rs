//! The distance stage: a tile's rows against every centre (`D_ij`, eq. 22).

use std::f64::consts::LOG2_E;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::cells::SparseMetric;
use super::conditional::{Completer, Patterns};
use super::coverage::{count_missing, has_missing, make_up_for_missing};
use super::distances::Distances;
use super::forms::DistanceBlock;
use super::whitening::Whitening;
use super::{Geometry, Model};
use crate::data::{Cells, Diagnostics, Filler, Rows, Scaler, Scratch, Tile};
use crate::error::Result;
use crate::simd::cells::Lookup;
use crate::simd::sweep::{Missing, sweep};
use crate::simd::{Level, Line, Real, steps, with_simd};

/// A model, laid out for the distance stage. Its methods must be given the model that it was built
/// from.
pub(super) struct Metric<F> {
    /// Each set of distances' features, less those that are whitened.
    features: Vec<Range<usize>>,
    /// For tiles without missing values and with them. Each is laid out when it is first needed.
    blocks: [OnceLock<Vec<DistanceBlock<F>>>; 2],
    sparse: OnceLock<SparseMetric<F>>,
    scaler: Arc<Scaler>,
    pub whitening: Option<Whitening<F>>,
    /// What each level adds to a mixture's energies.
    level_energies: Option<Lookup<F>>,
    /// Each cluster's factor and offset; empty if they change nothing.
    adjustments: Vec<[F; 2]>,
    /// For each cluster and feature, what a missing value there adds to
    /// [`Distances::log_volumes`].
    log_weights: OnceLock<Vec<F>>,
    missing: Missingness,
}

#[derive(Clone, Copy, PartialEq)]
enum Missingness {
    Never,
    /// Each tile is searched for them first.
    Seldom,
    Usually,
}

impl<F: Real> Metric<F> {
    pub fn new(model: &Model, rows: &Rows) -> Self {
        let scaler = rows.shared_scaler();
        let features = match model.assignment.collaboration() {
            Some(_) => scaler.live_ranges(),
            None => std::iter::once(model.geometry.tilted()..model.centers.ncols()).collect(),
        };
        let whitening = match &model.geometry {
            Geometry::Full { whiteners, .. } => Some(Whitening::new(&model.centers, whiteners)),
            _ => None,
        };
        let pairs = model.factors.iter().zip(&model.offsets).map(|(&a, &b)| [a, b]);
        let is_plain = pairs.clone().all(|pair| pair == [1.0, 0.0]);
        let adjustments = pairs.filter(|_| !is_plain).map(|pair| pair.map(F::of)).collect();
        let missing = match (scaler.may_have_missing(), model.assignment.mixture()) {
            (false, _) => Missingness::Never,
            (true, None) if scaler.missing => Missingness::Usually,
            (true, _) => Missingness::Seldom,
        };
        let level_energies =
            model.level_costs().map(|costs| Lookup::transposing(costs.view(), LOG2_E));
        let (blocks, sparse, log_weights) = Default::default();
        Self {
            features,
            blocks,
            sparse,
            scaler,
            whitening,
            level_energies,
            adjustments,
            log_weights,
            missing,
        }
    }

    pub fn buffers(&self, model: &Model, panels: usize) -> Result<Distances<F>> {
        let per_panel = self.features.len() * model.clusters();
        let with_missing = if self.missing == Missingness::Never { 0 } else { panels };
        let volumes = model.assignment.mixture().map_or(0, |_| with_missing * per_panel);
        let with_levels = self.level_energies.as_ref().map_or(0, |_| panels);
        Ok(Distances {
            level_energies: Scratch::new(with_levels * per_panel)?,
            presence: Scratch::new(with_levels)?,
            lines: Scratch::new(panels * per_panel)?,
            per_panel,
            has_missing: false,
            coverage: Scratch::new(with_missing)?,
            log_volumes: Scratch::new(volumes)?,
            patterns: Patterns::default(),
            residuals: Scratch::new(model.geometry.tilted())?,
            completer: Completer::default(),
        })
    }

    fn blocks(&self, model: &Model, missing: bool, level: Level) -> &[DistanceBlock<F>] {
        let block =
            |features: &Range<usize>| DistanceBlock::new(model, features.clone(), missing, level);
        self.blocks[usize::from(missing)].get_or_init(|| self.features.iter().map(block).collect())
    }

    /// Ticks `tile.ahead` once for each cluster, feature and vector step.
    pub fn measure(
        &self,
        model: &Model,
        level: Level,
        tile: &Tile<F>,
        distances: &mut Distances<F>,
    ) {
        if let Some(cells) = tile.cells {
            return self.measure_cells(model, level, cells, distances);
        }
        distances.has_missing = self.missing == Missingness::Usually;
        if self.missing == Missingness::Seldom {
            with_simd!(level, simd => for index in 0..tile.panels() {
                distances.has_missing |= has_missing(simd, tile.panel(index));
            });
        }
        let blocks = self.blocks(model, distances.has_missing, level);
        let (clusters, per_panel) = (model.clusters(), distances.per_panel);
        with_simd!(level, simd => for (set, block) in blocks.iter().enumerate() {
            block.measure(simd, tile, &mut distances.lines[set * clusters..], per_panel);
        });
        if distances.has_missing && !distances.log_volumes.is_empty() {
            self.measure_volumes(model, level, tile, &mut distances.log_volumes);
        }
        if let Some(whitening) = &self.whitening {
            distances.whiten(level, whitening, tile);
        }
        let Distances { lines, coverage, has_missing, .. } = distances;
        with_simd!(level, simd => {
            for (index, out) in lines.chunks_exact_mut(per_panel).take(tile.panels()).enumerate() {
                if *has_missing {
                    count_missing(simd, tile.panel(index), &mut coverage[index]);
                    make_up_for_missing(simd, tile.width, &mut coverage[index], out);
                }
                self.adjust(out);
            }
        });
        if let Some((energies, levels)) = self.level_energies.as_ref().zip(tile.levels) {
            distances.measure_levels(level, energies, levels, tile.width);
        }
    }

    fn measure_cells(
        &self,
        model: &Model,
        level: Level,
        cells: &Cells<F>,
        distances: &mut Distances<F>,
    ) {
        let baselines = &self.scaler.baselines().values;
        let sparse =
            self.sparse.get_or_init(|| SparseMetric::new(model, baselines, &self.features));
        sparse.measure(level, cells, &self.features, &mut distances.lines);
        distances.has_missing = false;
        let panels = distances.lines.chunks_exact_mut(distances.per_panel);
        panels.take(cells.rows().div_ceil(F::ROWS)).for_each(|out| self.adjust(out));
    }

    /// Writes [`Distances::log_volumes`], as far as the features are not whitened.
    fn measure_volumes(&self, model: &Model, level: Level, tile: &Tile<F>, out: &mut [Line<F>]) {
        let features = self.features[0].clone();
        let log_weights = self.log_weights.get_or_init(|| {
            let weight =
                |i, k| model.geometry.weights().map_or(1.0, |w| w[[i, k]]) * model.factors[i];
            let cells = (0..model.clusters()).flat_map(|i| features.clone().map(move |k| (i, k)));
            cells.map(|(i, k)| F::of(weight(i, k).max(f64::MIN_POSITIVE).log2() / 2.0)).collect()
        });
        with_simd!(level, simd => for index in 0..tile.panels() {
            let panel = &tile.panel(index)[features.clone()];
            let lines = &mut out[index * model.clusters()..][..model.clusters()];
            for (i, line) in lines.iter_mut().enumerate() {
                let own = [&log_weights[i * panel.len()..]];
                for step in 0..steps(simd) {
                    sweep::<_, F, Missing, 1>(simd, panel, step, own, own)[0].store(line, step);
                }
            }
        });
    }

    /// Whether [`Self::measure_singly`] applies, and is faster.
    pub fn prefers_single(&self, rows: &Rows) -> bool {
        let is_plain = self.whitening.is_none()
            && rows.scaler().features.axes().is_none()
            && rows.table.views().len() == rows.table.shape.widths.len();
        is_plain && rows.are_few_and_wide(self.features.len())
    }

    /// Makes all of `rows` the first panel of `distances`. Gives up on missing values that are
    /// seldom there.
    pub fn measure_singly(
        &self,
        model: &Model,
        level: Level,
        rows: &Rows,
        distances: &mut Distances<F>,
    ) -> Option<Diagnostics> {
        let (mut filler, mut missing) = (Filler::<F>::new(rows, level), Line::filled(0.0));
        let (out, mut diagnostics) =
            (&mut distances.lines[..distances.per_panel], Diagnostics::default());
        distances.has_missing = self.missing == Missingness::Usually;
        let blocks = self.blocks(model, distances.has_missing, level);
        out.fill(Line::filled(0.0));
        for lane in 0..rows.table.shape.rows {
            let row = filler.row(lane, Some(&mut diagnostics));
            for (block, out) in blocks.iter().zip(out.chunks_mut(model.clusters())) {
                block.measure_row(level, &row[block.features.clone()], lane, out);
            }
            if diagnostics.first_missing.is_some() || diagnostics.clipped > 0 {
                missing[lane] = F::of(row.iter().filter(|&&x| x.into().is_nan()).count() as f64);
            }
            if self.missing == Missingness::Seldom && missing[lane] > F::of(0.0) {
                return None;
            }
        }
        if distances.has_missing {
            let coverage = &mut distances.coverage[0];
            *coverage = missing;
            with_simd!(level, simd => make_up_for_missing(simd, rows.width(), coverage, out));
        }
        self.adjust(out);
        Some(diagnostics)
    }

    #[inline(always)]
    fn adjust(&self, distances: &mut [Line<F>]) {
        for (line, &[factor, offset]) in distances.iter_mut().zip(&self.adjustments) {
            line.iter_mut().for_each(|distance| *distance = *distance * factor + offset);
        }
    }
}
