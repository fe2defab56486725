//! The distance stage: a tile's rows against every centre (`D_ij`, eq. 22).

use std::ops::Range;

use super::Model;
use crate::data::{Scaling, Scratch, Tile};
use crate::simd::sweep::{
    Partial, Product, Squared, Stretched, Term, Weighted, squared_norms, sweep, sweep_ahead,
};
use crate::simd::{Ahead, Lanes, Level, Line, Real, Simd, has_many_registers, with_simd};

/// From this many features on, the cheaper forms repay the check for cancellation.
const WIDE: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Squared,
    Weighted,
    Partial,
    /// `|x|^2 - 2 x.v + |v|^2`
    Expanded,
    Stretched,
}

/// The features that one set of distances sums over, with a row of coefficients a cluster.
struct Block<F> {
    features: Range<usize>,
    form: Form,
    centers: Vec<F>,
    weights: Vec<F>,
    /// The coefficients of the cheaper form.
    cheap: [Vec<F>; 2],
    /// Each centre's weighted squared length.
    norms: Vec<f64>,
}

/// A model, laid out for the distance stage.
pub(super) struct Metric<F> {
    clusters: usize,
    blocks: Vec<Block<F>>,
    offsets: Vec<F>,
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
    pub fn new(model: &Model, scaling: &Scaling) -> Self {
        let block = |features| Block::new(model, features, scaling.gaps);
        let blocks = match model.assignment.collaboration() {
            Some(_) => scaling.live_ranges().into_iter().map(block).collect(),
            None => vec![block(0..model.centers.ncols())],
        };
        let offsets = model.offsets.iter().flatten().map(|&offset| F::of(offset)).collect();
        Self { clusters: model.clusters(), blocks, offsets, gaps: scaling.gaps }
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
        with_simd!(level, simd => {
            let mut ahead = tile.ahead.get();
            let panels = distances.lines.chunks_exact_mut(distances.per_panel).take(tile.panels());
            for (index, out) in panels.enumerate() {
                let panel = tile.panel(index);
                for (set, block) in self.blocks.iter().enumerate() {
                    let out = &mut out[set * self.clusters..][..self.clusters];
                    block.measure(simd, &panel[block.features.clone()], &mut ahead, out);
                }
                if let Some(coverage) = &mut distances.coverage {
                    make_up_for_gaps(simd, panel, &mut coverage[index], out);
                }
                for (line, &offset) in out.iter_mut().zip(&self.offsets) {
                    line.iter_mut().for_each(|distance| *distance += offset);
                }
            }
            tile.ahead.set(ahead);
        });
    }
}

impl<F: Real> Block<F> {
    fn new(model: &Model, features: Range<usize>, gaps: bool) -> Self {
        let form = match (gaps, model.weights.is_some(), features.len() >= WIDE) {
            (true, ..) => Form::Partial,
            (_, false, false) => Form::Squared,
            (_, true, false) => Form::Weighted,
            (_, false, true) => Form::Expanded,
            (_, true, true) => Form::Stretched,
        };
        let coefficients = |table: &ndarray::Array2<f64>| {
            let table = table.as_standard_layout();
            let rows = table.as_slice().expect("standard layout").chunks(table.ncols().max(1));
            let mut values = Vec::with_capacity(model.clusters() * features.len());
            rows.for_each(|row| values.extend(row[features.clone()].iter().map(|&x| F::of(x))));
            values
        };
        let centers = coefficients(&model.centers);
        let weights = match &model.weights {
            Some(weights) => coefficients(weights),
            None => vec![F::of(1.0); if gaps { centers.len() } else { 0 }],
        };
        let (cheap, lengths): ([Vec<F>; 2], f64) = match form {
            Form::Expanded => ([centers.iter().map(|&v| F::of(-2.0) * v).collect(), vec![]], 0.25),
            Form::Stretched => {
                let roots: Vec<F> = weights.iter().map(|&a| F::of(a.into().sqrt())).collect();
                ([roots.iter().zip(&centers).map(|(&root, &v)| -root * v).collect(), roots], 1.0)
            }
            _ => ([vec![], vec![]], 0.0),
        };
        let norms = cheap[0].chunks(features.len().max(1)).map(|row| lengths * squared_length(row));
        Self { norms: norms.collect(), features, form, centers, weights, cheap }
    }

    #[inline(always)]
    fn measure<S: Simd>(&self, simd: S, panel: &[Line<F>], ahead: &mut Ahead, out: &mut [Line<F>]) {
        let Self { centers, weights, cheap: [a, b], .. } = self;
        // Below this share of `|v|^2`, the expanded form has lost too many digits.
        let doubt = if size_of::<F>() == 4 { 1.0 / 256.0 } else { 1e-4 };
        match self.form {
            Form::Squared => sweep_all::<S, F, Squared>(simd, panel, centers, centers, ahead, out),
            Form::Weighted => {
                sweep_all::<S, F, Weighted>(simd, panel, centers, weights, ahead, out)
            }
            Form::Partial => sweep_all::<S, F, Partial>(simd, panel, centers, weights, ahead, out),
            Form::Expanded => {
                sweep_all::<S, F, Product>(simd, panel, a, a, ahead, out);
                for step in 0..Lanes::<S, F>::STEPS {
                    let row_norms = squared_norms(simd, panel, step);
                    for (line, &norm) in out.iter_mut().zip(&self.norms) {
                        (row_norms + row_norms.like(norm)).add_to(line, step);
                    }
                }
                self.recheck::<S, Squared>(simd, panel, centers, doubt, out);
            }
            Form::Stretched => {
                sweep_all::<S, F, Stretched>(simd, panel, a, b, ahead, out);
                self.recheck::<S, Weighted>(simd, panel, weights, doubt * doubt, out);
            }
        }
    }

    /// Replaces doubtful distances lane by lane, so a row's result owes nothing to its neighbours.
    #[inline(always)]
    fn recheck<S: Simd, T: Term>(
        &self,
        simd: S,
        panel: &[Line<F>],
        weights: &[F],
        doubt: f64,
        out: &mut [Line<F>],
    ) {
        for (i, (line, norm)) in out.iter_mut().zip(&self.norms).enumerate() {
            for step in 0..Lanes::<S, F>::STEPS {
                let cheap = Lanes::load(simd, line, step);
                let doubtful = cheap.lt(cheap.like(doubt * norm));
                if doubtful.any() {
                    let (a, b) = (&self.centers[i * panel.len()..], &weights[i * panel.len()..]);
                    let [direct] = sweep::<S, F, T, 1>(simd, panel, step, [a], [b]);
                    doubtful.select(direct, cheap).store(line, step);
                }
            }
        }
    }
}

/// Several running sums, so that the additions overlap.
fn squared_length<F: Real>(values: &[F]) -> f64 {
    let mut sums = [0.0; 8];
    for part in values.chunks(8) {
        sums.iter_mut().zip(part).for_each(|(sum, &x)| *sum += x.into() * x.into());
    }
    sums.iter().sum()
}

/// Takes the clusters as many at a time as the registers hold.
#[inline(always)]
fn sweep_all<S: Simd, F: Real, T: Term>(
    simd: S,
    panel: &[Line<F>],
    a: &[F],
    b: &[F],
    ahead: &mut Ahead,
    out: &mut [Line<F>],
) {
    let mut done = 0;
    if has_many_registers::<S>() {
        done = sweep_by::<S, F, T, 4>(simd, panel, a, b, done, ahead, out);
    }
    done = sweep_by::<S, F, T, 2>(simd, panel, a, b, done, ahead, out);
    sweep_by::<S, F, T, 1>(simd, panel, a, b, done, ahead, out);
}

/// Sweeps whole groups of `N` clusters from `first` on; returns the first one left.
#[inline(always)]
fn sweep_by<S: Simd, F: Real, T: Term, const N: usize>(
    simd: S,
    panel: &[Line<F>],
    a: &[F],
    b: &[F],
    mut first: usize,
    ahead: &mut Ahead,
    out: &mut [Line<F>],
) -> usize {
    while let Some(lines) = out.get_mut(first..first + N) {
        let (mut a, mut b) = ([a; N], [b; N]);
        for i in 0..N {
            (a[i], b[i]) = (&a[i][(first + i) * panel.len()..], &b[i][(first + i) * panel.len()..]);
        }
        for step in 0..Lanes::<S, F>::STEPS {
            let sums = sweep_ahead::<S, F, T, N>(simd, panel, step, (a, b), Some(ahead));
            for i in 0..N {
                sums[i].store(&mut lines[i], step);
            }
        }
        first += N;
    }
    first
}

/// Scales partial distances by `d / d_j`. An empty row's stay zero.
#[inline(always)]
fn make_up_for_gaps<S: Simd, F: Real>(
    simd: S,
    panel: &[Line<F>],
    coverage: &mut Line<F>,
    out: &mut [Line<F>],
) {
    let (zero, one) = (Lanes::of(simd, 0.0), Lanes::of(simd, 1.0));
    let width = one.like(panel.len().max(1) as f64);
    for step in 0..Lanes::<S, F>::STEPS {
        let mut seen = width;
        for line in panel {
            seen = seen - Lanes::load(simd, line, step).is_nan().keep(one);
        }
        (seen / width).store(coverage, step);
        let factor = zero.lt(seen).keep(width / seen);
        for line in out.iter_mut() {
            (Lanes::load(simd, line, step) * factor).store(line, step);
        }
    }
}
