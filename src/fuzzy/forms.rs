//! Sums squared differences to the centres, in the cheapest form that keeps their digits.

use std::ops::Range;

use ndarray::Array2;

use super::Model;
use crate::simd::sweep::{
    Partial, Product, Squared, Stretched, Term, Weighted, group_size, squared_norms, sweep,
    sweep_ahead, sweep_along,
};
use crate::simd::{Ahead, Lanes, Level, Line, Real, Simd, has_many_registers, steps, with_simd};

/// From this many features and clusters on, the cheaper forms repay preparing and checking them.
const WIDE: usize = 16;
const MANY: usize = 4;
/// Features taken at a time: their lines stay in cache while all the centres pass.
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
pub(super) struct Block<F> {
    pub features: Range<usize>,
    form: Form,
    centers: Vec<F>,
    weights: Vec<F>,
    /// The coefficients of the stretched form.
    stretched: [Vec<F>; 2],
    /// For the cheaper forms, each centre's weighted squared length.
    norms: Vec<f64>,
}

impl<F: Real> Block<F> {
    pub fn new(model: &Model, features: Range<usize>, gaps: bool, level: Level) -> Self {
        let is_large = features.len() >= WIDE && model.clusters() >= MANY;
        let form = match (gaps, model.weights.is_some(), is_large) {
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
        let weights = match &model.weights {
            Some(weights) => coefficients(weights),
            None => vec![F::of(1.0); if gaps { centers.len() } else { 0 }],
        };
        let (stretched, norms) = Default::default();
        let mut block = Self { features, form, centers, weights, stretched, norms };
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

    /// Writes a line a cluster.
    #[inline(always)]
    pub fn measure<S: Simd>(
        &self,
        simd: S,
        panel: &[Line<F>],
        ahead: &mut Ahead,
        out: &mut [Line<F>],
    ) {
        let Self { centers, weights, stretched: [shifts, roots], .. } = self;
        // Below this share of `|v|^2`, the expanded form has lost too many digits.
        let doubt = if size_of::<F>() == 4 { 1.0 / 256.0 } else { 1e-4 };
        match self.form {
            Form::Squared => sweep_all::<S, F, Squared>(simd, panel, [centers; 2], ahead, out),
            Form::Weighted => {
                sweep_all::<S, F, Weighted>(simd, panel, [centers, weights], ahead, out)
            }
            Form::Partial => {
                sweep_all::<S, F, Partial>(simd, panel, [centers, weights], ahead, out)
            }
            Form::Expanded => {
                let mut row_norms = Line::filled(0.0);
                for span in spans(panel) {
                    span.sweep::<S, Product>(simd, [centers; 2], ahead, out);
                    for step in 0..steps(simd) {
                        squared_norms(simd, span.lines(), step).add_to(&mut row_norms, step);
                    }
                }
                for (line, &norm) in out.iter_mut().zip(&self.norms) {
                    for step in 0..steps(simd) {
                        let norms = Lanes::load(simd, &row_norms, step) + Lanes::of(simd, norm);
                        let product = Lanes::load(simd, line, step);
                        product.mul_add(norms.like(-2.0), norms).store(line, step);
                    }
                }
                self.recheck::<S, Squared>(simd, panel, centers, doubt, out);
            }
            Form::Stretched => {
                sweep_all::<S, F, Stretched>(simd, panel, [shifts, roots], ahead, out);
                self.recheck::<S, Weighted>(simd, panel, weights, doubt * doubt, out);
            }
        }
    }

    /// Writes one `lane` of a line a cluster. Memory sets its pace, so it needs no cheaper form.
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
            for step in 0..steps(simd) {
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

#[inline(always)]
fn sweep_all<S: Simd, F: Real, T: Term>(
    simd: S,
    panel: &[Line<F>],
    coefficients: [&Vec<F>; 2],
    ahead: &mut Ahead,
    out: &mut [Line<F>],
) {
    for span in spans(panel) {
        span.sweep::<S, T>(simd, coefficients, ahead, out);
    }
}

/// At least one, so that even without features the sums are written.
#[inline(always)]
fn spans<F>(panel: &[Line<F>]) -> impl Iterator<Item = Span<'_, F>> {
    let spans = 0..panel.len().div_ceil(SPAN).max(1);
    spans.map(|span| Span { panel, features: span * SPAN..panel.len().min((span + 1) * SPAN) })
}

/// Some features of a panel.
struct Span<'a, F> {
    panel: &'a [Line<F>],
    features: Range<usize>,
}

impl<F: Real> Span<'_, F> {
    #[inline(always)]
    fn lines(&self) -> &[Line<F>] {
        &self.panel[self.features.clone()]
    }

    /// Adds to the earlier features' sums, for as many clusters at a time as the registers hold.
    #[inline(always)]
    fn sweep<S: Simd, T: Term>(
        &self,
        simd: S,
        coefficients: [&Vec<F>; 2],
        ahead: &mut Ahead,
        out: &mut [Line<F>],
    ) {
        let (most, mut first) = (if has_many_registers::<S>() { 4 } else { 2 }, 0);
        while first < out.len() {
            let (count, out) = (group_size(out.len() - first, most), &mut out[first..]);
            match count {
                1 => self.sweep_group::<S, T, 1>(simd, coefficients, first, ahead, out),
                3 if most > 2 => self.sweep_group::<S, T, 3>(simd, coefficients, first, ahead, out),
                4 if most > 2 => self.sweep_group::<S, T, 4>(simd, coefficients, first, ahead, out),
                _ => self.sweep_group::<S, T, 2>(simd, coefficients, first, ahead, out),
            }
            first += count;
        }
    }

    /// `out` begins with the lines of the `N` clusters from `first` on.
    #[inline(always)]
    fn sweep_group<S: Simd, T: Term, const N: usize>(
        &self,
        simd: S,
        [a, b]: [&Vec<F>; 2],
        first: usize,
        ahead: &mut Ahead,
        out: &mut [Line<F>],
    ) {
        let (mut a, mut b, out) = ([&a[..]; N], [&b[..]; N], &mut out[..N]);
        for i in 0..N {
            let start = (first + i) * self.panel.len() + self.features.start;
            (a[i], b[i]) = (&a[i][start..], &b[i][start..]);
        }
        for step in 0..steps(simd) {
            let sums = sweep_ahead::<S, F, T, N>(simd, self.lines(), step, (a, b), Some(ahead));
            for i in 0..N {
                match self.features.start {
                    0 => sums[i].store(&mut out[i], step),
                    _ => sums[i].add_to(&mut out[i], step),
                }
            }
        }
    }
}
