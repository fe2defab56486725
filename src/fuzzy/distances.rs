//! The distance stage: a tile's rows against every centre (`D_ij`, eq. 22).

use std::f64::consts::LOG2_E;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::cells::{SparseMetric, add_products};
use super::conditional::{Completer, Patterns};
use super::forms::DistanceBlock;
use super::mixture::Squares;
use super::whitening::Whitening;
use super::{Geometry, Model};
use crate::data::{Cells, Diagnostics, Filler, Rows, Scaler, Scratch, Tile};
use crate::error::Result;
use crate::simd::cells::Lookup;
use crate::simd::sweep::{Missing, sweep};
use crate::simd::{Lanes, Level, Line, Real, Simd, steps, with_simd};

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
    /// [`MissingCells::log_volumes`].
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

/// One tile's distances.
pub(super) struct Distances<F> {
    /// For each panel, for each set of distances, a line per cluster.
    lines: Scratch<F>,
    per_panel: usize,
    pub has_missing: bool,
    coverage: Scratch<F>,
    log_volumes: Scratch<F>,
    /// If there are categories: for each panel a line per cluster, and whether a row has any value.
    level_energies: Scratch<F>,
    presence: Scratch<F>,
    pub patterns: Patterns,
    residuals: Scratch<F>,
    completer: Completer,
}

/// What a panel's missing values change.
#[derive(Clone, Copy)]
pub(super) struct MissingCells<'a, F> {
    /// The share of its features that each row has. Its distances are divided by that.
    pub coverage: &'a Line<F>,
    /// For a mixture, what leaving them out adds to each cluster's `log2 det(covariance) / 2`.
    pub log_volumes: &'a [Line<F>],
}

impl<F: Real> Distances<F> {
    #[inline(always)]
    pub fn panel(&self, index: usize) -> &[Line<F>] {
        &self.lines[index * self.per_panel..][..self.per_panel]
    }

    #[inline(always)]
    pub fn missing(&self, index: usize) -> Option<MissingCells<'_, F>> {
        self.has_missing.then(|| MissingCells {
            coverage: &self.coverage[index],
            log_volumes: self.log_volumes.get(index * self.per_panel..).unwrap_or_default(),
        })
    }

    #[inline(always)]
    pub fn squares(&self, index: usize) -> Squares<'_, F> {
        let levels = self.level_energies.get(index * self.per_panel..(index + 1) * self.per_panel);
        Squares { lines: self.panel(index), missing: self.missing(index), levels }
    }

    /// `width` counts the other features.
    fn measure_levels(
        &mut self,
        level: Level,
        energies: &Lookup<F>,
        levels: &Cells<F>,
        width: usize,
    ) {
        self.level_energies.fill(Line::filled(0.0));
        let out = (&mut self.level_energies[..], self.per_panel);
        add_products(level, (levels, &(0..usize::MAX)), (energies, |x| x), out);
        for row in 0..levels.rows() {
            let (panel, lane) = (row / F::ROWS, row % F::ROWS);
            self.presence[panel][lane] = match levels.row(row).0 {
                [] if self.has_missing => self.coverage[panel][lane],
                own => F::of((own.len() + width) as f64),
            };
        }
    }

    /// Zero for each row without any value, if there can be such rows.
    #[inline(always)]
    pub fn presence(&self, index: usize) -> Option<&Line<F>> {
        match self.presence.get(index) {
            None if self.has_missing => Some(&self.coverage[index]),
            presence => presence,
        }
    }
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
            whiten(level, whitening, tile, distances);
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

    /// Writes [`MissingCells::log_volumes`], as far as the features are not whitened.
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

/// Adds the leading features' part of the distances.
fn whiten<F: Real>(
    level: Level,
    whitening: &Whitening<F>,
    tile: &Tile<F>,
    distances: &mut Distances<F>,
) {
    let Distances {
        lines,
        per_panel,
        has_missing,
        log_volumes,
        patterns,
        residuals,
        completer,
        ..
    } = distances;
    if *has_missing {
        patterns.find(level, tile, whitening.width);
    }
    with_simd!(level, simd => for index in 0..tile.panels() {
        for (i, position) in (index * *per_panel..(index + 1) * *per_panel).enumerate() {
            whitening.residuals(simd, i, tile.panel(index), residuals);
            if *has_missing {
                for row @ (lane, _) in patterns.in_panel(index) {
                    let precision = whitening.precision(i);
                    let log_determinant = completer.complete(precision, residuals, row);
                    if let Some(line) = log_volumes.get_mut(position) {
                        line[lane] += F::of(log_determinant / 2.0);
                    }
                }
            }
            whitening.add_squares(simd, i, residuals, &mut lines[position]);
        }
    });
}

#[inline(always)]
fn has_missing<S: Simd, F: Real>(simd: S, panel: &[Line<F>]) -> bool {
    let zero = Lanes::<S, F>::of(simd, 0.0);
    let mut any = zero.lt(zero);
    for line in panel {
        for step in 0..steps(simd) {
            any = any | Lanes::load(simd, line, step).is_nan();
        }
    }
    any.any()
}

#[inline(always)]
fn count_missing<S: Simd, F: Real>(simd: S, panel: &[Line<F>], missing: &mut Line<F>) {
    for step in 0..steps(simd) {
        let mut count = Lanes::of(simd, 0.0);
        for line in panel {
            count += Lanes::load(simd, line, step).is_nan().keep(count.like(1.0));
        }
        count.store(missing, step);
    }
}

/// Turns each row's count of `missing` into its coverage, and scales its partial distances by
/// `d / d_j`. An empty row's stay zero.
#[inline(always)]
fn make_up_for_missing<S: Simd, F: Real>(
    simd: S,
    width: usize,
    missing: &mut Line<F>,
    distances: &mut [Line<F>],
) {
    let width = Lanes::of(simd, width.max(1) as f64);
    for step in 0..steps(simd) {
        let seen = width - Lanes::load(simd, missing, step);
        (seen / width).store(missing, step);
        let factor = width.like(0.0).lt(seen).keep(width / seen);
        for line in distances.iter_mut() {
            (Lanes::load(simd, line, step) * factor).store(line, step);
        }
    }
}
