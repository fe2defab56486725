//! The distance stage: a tile's rows against every centre (`D_ij`, eq. 22).

use std::ops::Range;

use super::Model;
use super::forms::Block;
use crate::data::{Filler, Findings, Rows, Scaling, Scratch, Tile};
use crate::simd::{Lanes, Level, Line, Real, Simd, steps, with_simd};

/// So few rows, with so many features in a set of distances, are quicker one at a time.
const MOST_SINGLE_ROWS: usize = 3;
const LEAST_SINGLE_WIDTH: usize = 128;

/// A model, laid out for the distance stage.
pub(super) struct Metric<F> {
    clusters: usize,
    blocks: Vec<Block<F>>,
    /// Each cluster's factor and offset; empty if they change nothing.
    adjustments: Vec<[F; 2]>,
    gaps: bool,
}

/// One tile's distances.
pub(super) struct Distances<F> {
    /// For each panel, for each set of distances, a line a cluster.
    lines: Scratch<F>,
    per_panel: usize,
    /// With gaps, for each panel, the share of its features that each row has.
    pub coverage: Option<Scratch<F>>,
}

impl<F: Real> Distances<F> {
    #[inline(always)]
    pub fn panel(&self, index: usize) -> &[Line<F>] {
        &self.lines[index * self.per_panel..][..self.per_panel]
    }
}

impl<F: Real> Metric<F> {
    pub fn new(model: &Model, scaling: &Scaling, level: Level) -> Self {
        let block = |features| Block::new(model, features, scaling.gaps, level);
        let blocks = match model.assignment.collaboration() {
            Some(_) => scaling.live_ranges().into_iter().map(block).collect(),
            None => vec![block(0..model.centers.ncols())],
        };
        let pairs = model.factors.iter().zip(&model.offsets).map(|(&a, &b)| [a, b]);
        let is_plain = pairs.clone().all(|pair| pair == [1.0, 0.0]);
        let adjustments = pairs.filter(|_| !is_plain).map(|pair| pair.map(F::of)).collect();
        Self { clusters: model.clusters(), blocks, adjustments, gaps: scaling.gaps }
    }

    /// Each set of distances' features.
    pub fn features(&self) -> impl Iterator<Item = Range<usize>> {
        self.blocks.iter().map(|block| block.features.clone())
    }

    pub fn room(&self, panels: usize) -> Distances<F> {
        let per_panel = self.blocks.len() * self.clusters;
        let coverage = self.gaps.then(|| Scratch::new(panels));
        Distances { lines: Scratch::new(panels * per_panel), per_panel, coverage }
    }

    /// Ticks `tile.ahead` once for each cluster, feature and vector step.
    pub fn measure(&self, level: Level, tile: &Tile<F>, distances: &mut Distances<F>) {
        let Distances { lines, per_panel, coverage } = distances;
        with_simd!(level, simd => {
            for (set, block) in self.blocks.iter().enumerate() {
                block.measure(simd, tile, &mut lines[set * self.clusters..], *per_panel);
            }
            for (index, out) in lines.chunks_exact_mut(*per_panel).take(tile.panels()).enumerate() {
                if let Some(coverage) = coverage {
                    count_gaps(simd, tile.panel(index), &mut coverage[index]);
                    make_up_for_gaps(simd, tile.width, &mut coverage[index], out);
                }
                self.adjust(out);
            }
        });
    }

    /// Whether a panel of `rows` would be mostly padding, so that [`Self::measure_singly`] is faster.
    pub fn prefers_single(&self, rows: &Rows) -> bool {
        rows.table.shape.rows <= MOST_SINGLE_ROWS
            && rows.width() >= LEAST_SINGLE_WIDTH * self.blocks.len()
    }

    /// Makes all of `rows` the first panel of `distances`.
    pub fn measure_singly(
        &self,
        level: Level,
        rows: &Rows,
        findings: &mut Findings,
        distances: &mut Distances<F>,
    ) {
        let (mut filler, mut gaps) = (Filler::<F>::new(rows, level), Line::filled(0.0));
        let out = &mut distances.lines[..distances.per_panel];
        out.fill(Line::filled(0.0));
        for lane in 0..rows.table.shape.rows {
            let row = filler.row(lane, Some(findings));
            for (block, out) in self.blocks.iter().zip(out.chunks_mut(self.clusters)) {
                block.measure_row(level, &row[block.features.clone()], lane, out);
            }
            if findings.first_gap.is_some() {
                gaps[lane] = F::of(row.iter().filter(|&&x| x.into().is_nan()).count() as f64);
            }
        }
        if let Some(coverage) = &mut distances.coverage {
            coverage[0] = gaps;
            with_simd!(level, simd => make_up_for_gaps(simd, rows.width(), &mut coverage[0], out));
        }
        self.adjust(out);
    }

    #[inline(always)]
    fn adjust(&self, distances: &mut [Line<F>]) {
        for (line, &[factor, offset]) in distances.iter_mut().zip(&self.adjustments) {
            line.iter_mut().for_each(|distance| *distance = *distance * factor + offset);
        }
    }
}

#[inline(always)]
fn count_gaps<S: Simd, F: Real>(simd: S, panel: &[Line<F>], gaps: &mut Line<F>) {
    for step in 0..steps(simd) {
        let mut count = Lanes::of(simd, 0.0);
        for line in panel {
            count += Lanes::load(simd, line, step).is_nan().keep(count.like(1.0));
        }
        count.store(gaps, step);
    }
}

/// Turns each row's count of `gaps` into its coverage, and scales its partial distances by
/// `d / d_j`. An empty row's stay zero.
#[inline(always)]
fn make_up_for_gaps<S: Simd, F: Real>(
    simd: S,
    width: usize,
    gaps: &mut Line<F>,
    distances: &mut [Line<F>],
) {
    let width = Lanes::of(simd, width.max(1) as f64);
    for step in 0..steps(simd) {
        let seen = width - Lanes::load(simd, gaps, step);
        (seen / width).store(gaps, step);
        let factor = width.like(0.0).lt(seen).keep(width / seen);
        for line in distances.iter_mut() {
            (Lanes::load(simd, line, step) * factor).store(line, step);
        }
    }
}
