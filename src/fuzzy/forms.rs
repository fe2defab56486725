//! Sums squared differences to the centres, in the cheapest form that keeps their digits.

use std::ops::Range;

use ndarray::Array2;

use super::Model;
use crate::data::{MAX_PANELS, Tile};
use crate::simd::sweep::{
    Partial, Product, Squared, Stretched, Term, Weighted, group_size, squared_norms, sweep,
    sweep_ahead, sweep_along,
};
use crate::simd::{Lanes, Level, Line, Real, Simd, has_many_registers, steps, with_simd};

/// From this many features and clusters on, the cheaper forms repay preparing and checking them.
const WIDE: usize = 16;
const MANY: usize = 4;
/// Features taken at a time: a few centres' coefficients stay in cache while the panels pass.
const SPAN: usize = 512;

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
pub(super) struct DistanceBlock<F> {
    pub features: Range<usize>,
    clusters: usize,
    form: Form,
    centers: Vec<F>,
    weights: Vec<F>,
    /// The coefficients of the stretched form.
    stretched: [Vec<F>; 2],
    /// For the cheaper forms, each centre's weighted squared length.
    norms: Vec<f64>,
}

impl<F: Real> DistanceBlock<F> {
    pub fn new(model: &Model, features: Range<usize>, missing: bool, level: Level) -> Self {
        let is_large = features.len() >= WIDE && model.clusters() >= MANY;
        let form = match (missing, model.geometry.weights().is_some(), is_large) {
            (true, ..) => Form::Partial,
            (_, false, false) => Form::Squared,
            (_, true, false) => Form::Weighted,
            (_, false, true) => Form::Expanded,
            (_, true, true) => Form::Stretched,
        };
        let coefficients = |table: &Array2<f64>| {
            let table = table.as_standard_layout();
            let rows = table.as_slice().expect("standard layout").chunks(table.ncols().max(1));
            let mut values = Vec::with_capacity(model.clusters() * features.len());
            rows.for_each(|row| values.extend(row[features.clone()].iter().map(|&x| F::of(x))));
            values
        };
        let centers = coefficients(&model.centers);
        let weights = match model.geometry.weights() {
            Some(weights) => coefficients(weights),
            None => vec![F::of(1.0); if missing { centers.len() } else { 0 }],
        };
        let (stretched, norms) = Default::default();
        let mut block =
            Self { features, clusters: model.clusters(), form, centers, weights, stretched, norms };
        with_simd!(level, simd => block.prepare_cheaper_form(simd));
        block
    }

    #[inline(always)]
    fn prepare_cheaper_form<S: Simd>(&mut self, simd: S) {
        let points = match self.form {
            Form::Expanded => &self.centers,
            Form::Stretched => {
                self.stretched = [self.centers.clone(), self.weights.clone()];
                let [shifts, roots] = &mut self.stretched;
                for (shift, root) in shifts.iter_mut().zip(roots) {
                    *root = F::of((*root).into().sqrt());
                    *shift *= -*root;
                }
                shifts
            }
            _ => return,
        };
        for point in points.chunks(self.features.len()) {
            self.norms.push(sweep_along::<S, F, Product>(simd, point, point, point));
        }
    }

    /// Writes a line per cluster for each panel, `stride` lines apart.
    #[inline(always)]
    pub fn measure<S: Simd>(&self, simd: S, tile: &Tile<F>, out: &mut [Line<F>], stride: usize) {
        let Self { centers, weights, stretched: [shifts, roots], clusters, .. } = self;
        // Below this share of `|v|^2`, the expanded form has lost too many digits.
        let uncertainty = if size_of::<F>() == 4 { 1.0 / 256.0 } else { 1e-4 };
        let mut row_norms = None;
        // One span even without features, so that the sums are written.
        for span in 0..self.features.len().div_ceil(SPAN).max(1) {
            let own = span * SPAN..self.features.len().min((span + 1) * SPAN);
            let mut span = FeatureSpan { block: self, tile, own, out, stride };
            match self.form {
                Form::Squared => span.sweep::<S, Squared>(simd, [centers; 2]),
                Form::Weighted => span.sweep::<S, Weighted>(simd, [centers, weights]),
                Form::Partial => span.sweep::<S, Partial>(simd, [centers, weights]),
                Form::Stretched => span.sweep::<S, Stretched>(simd, [shifts, roots]),
                Form::Expanded => {
                    span.sweep::<S, Product>(simd, [centers; 2]);
                    let norms = row_norms.get_or_insert([Line::filled(0.0); MAX_PANELS]);
                    for (panel, norms) in norms[..tile.panels()].iter_mut().enumerate() {
                        for step in 0..steps(simd) {
                            squared_norms(simd, span.lines(panel), step).add_to(norms, step);
                        }
                    }
                }
            }
        }
        for (index, out) in out.chunks_mut(stride).take(tile.panels()).enumerate() {
            let (panel, out) = (&tile.panel(index)[self.features.clone()], &mut out[..*clusters]);
            if let Some(row_norms) = &row_norms {
                for (line, &norm) in out.iter_mut().zip(&self.norms) {
                    for step in 0..steps(simd) {
                        let norms =
                            Lanes::load(simd, &row_norms[index], step) + Lanes::of(simd, norm);
                        let product = Lanes::load(simd, line, step);
                        product.mul_add(norms.like(-2.0), norms).store(line, step);
                    }
                }
                self.recheck::<S, Squared>(simd, panel, centers, uncertainty, out);
            } else if self.form == Form::Stretched {
                self.recheck::<S, Weighted>(simd, panel, weights, uncertainty * uncertainty, out);
            }
        }
    }

    /// Writes one `lane` of a line per cluster. Memory sets its pace, so it needs no cheaper form.
    pub fn measure_row(&self, level: Level, row: &[F], lane: usize, out: &mut [Line<F>]) {
        with_simd!(level, simd => for (i, line) in out.iter_mut().enumerate() {
            let own = i * row.len()..(i + 1) * row.len();
            let center = &self.centers[own.clone()];
            line[lane] = F::of(match (self.form, self.weights.get(own)) {
                (_, None) => sweep_along::<_, F, Squared>(simd, row, center, center),
                (Form::Partial, Some(b)) => sweep_along::<_, F, Partial>(simd, row, center, b),
                (_, Some(b)) => sweep_along::<_, F, Weighted>(simd, row, center, b),
            });
        });
    }

    /// Replaces uncertain distances lane by lane, so a row's result owes nothing to its neighbours.
    #[inline(always)]
    fn recheck<S: Simd, T: Term>(
        &self,
        simd: S,
        panel: &[Line<F>],
        weights: &[F],
        uncertainty: f64,
        out: &mut [Line<F>],
    ) {
        for (i, (line, norm)) in out.iter_mut().zip(&self.norms).enumerate() {
            for step in 0..steps(simd) {
                let cheap = Lanes::load(simd, line, step);
                let doubtful = cheap.lt(cheap.like(uncertainty * norm));
                if doubtful.any() {
                    let (a, b) = (&self.centers[i * panel.len()..], &weights[i * panel.len()..]);
                    let [direct] = sweep::<S, F, T, 1>(simd, panel, step, [a], [b]);
                    doubtful.select(direct, cheap).store(line, step);
                }
            }
        }
    }
}

/// Some of a block's features in a tile, and where their sums go.
struct FeatureSpan<'a, F> {
    block: &'a DistanceBlock<F>,
    tile: &'a Tile<'a, F>,
    /// Counted from the block's first.
    own: Range<usize>,
    out: &'a mut [Line<F>],
    stride: usize,
}

impl<'a, F: Real> FeatureSpan<'a, F> {
    #[inline(always)]
    fn lines(&self, panel: usize) -> &'a [Line<F>] {
        &self.tile.panel(panel)[self.block.features.start + self.own.start..][..self.own.len()]
    }

    /// Adds to the earlier features' sums, for as many clusters at a time as the registers hold.
    #[inline(always)]
    fn sweep<S: Simd, T: Term>(&mut self, simd: S, coefficients: [&Vec<F>; 2]) {
        let (most, mut first) = (if has_many_registers::<S>() { 4 } else { 2 }, 0);
        while first < self.block.clusters {
            let count = group_size(self.block.clusters - first, most);
            match count {
                1 => self.sweep_group::<S, T, 1>(simd, coefficients, first),
                3 if most > 2 => self.sweep_group::<S, T, 3>(simd, coefficients, first),
                4 if most > 2 => self.sweep_group::<S, T, 4>(simd, coefficients, first),
                _ => self.sweep_group::<S, T, 2>(simd, coefficients, first),
            }
            first += count;
        }
    }

    /// For the `N` clusters from `first` on.
    #[inline(always)]
    fn sweep_group<S: Simd, T: Term, const N: usize>(
        &mut self,
        simd: S,
        [a, b]: [&Vec<F>; 2],
        first: usize,
    ) {
        let (mut a, mut b, mut ahead) = ([&a[..]; N], [&b[..]; N], self.tile.ahead.get());
        for i in 0..N {
            let start = (first + i) * self.block.features.len() + self.own.start;
            (a[i], b[i]) = (&a[i][start..][..self.own.len()], &b[i][start..][..self.own.len()]);
        }
        for panel in 0..self.tile.panels() {
            let lines = self.lines(panel);
            let out = &mut self.out[panel * self.stride + first..][..N];
            for step in 0..steps(simd) {
                let sums = sweep_ahead::<S, F, T, N>(simd, lines, step, (a, b), Some(&mut ahead));
                for i in 0..N {
                    match self.own.start {
                        0 => sums[i].store(&mut out[i], step),
                        _ => sums[i].add_to(&mut out[i], step),
                    }
                }
            }
        }
        self.tile.ahead.set(ahead);
    }
}
