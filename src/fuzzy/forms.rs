//! Sums squared differences to the centres, in the cheapest form that keeps their digits.

use std::ops::Range;

use ndarray::Array2;

use super::Model;
use crate::simd::sweep::{
    Partial, Product, Squared, Stretched, Term, Weighted, squared_norms, sweep, sweep_ahead,
    sweep_along,
};
use crate::simd::{Ahead, Lanes, Level, Line, Real, Simd, has_many_registers, steps, with_simd};

/// From this many features on, the cheaper forms repay the check for cancellation.
const WIDE: usize = 16;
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
        let form = match (gaps, model.weights.is_some(), features.len() >= WIDE) {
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
        let whole = Span { panel, features: 0..panel.len() };
        match self.form {
            Form::Squared => whole.sweep::<S, Squared>(simd, [centers; 2], ahead, out),
            Form::Weighted => whole.sweep::<S, Weighted>(simd, [centers, weights], ahead, out),
            Form::Partial => {
                for span in whole.parts() {
                    span.sweep::<S, Partial>(simd, [centers, weights], ahead, out);
                }
            }
            Form::Expanded => {
                let mut row_norms = Line::filled(0.0);
                for span in whole.parts() {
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
                for span in whole.parts() {
                    span.sweep::<S, Stretched>(simd, [shifts, roots], ahead, out);
                }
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

/// Some features of a panel.
struct Span<'a, F> {
    panel: &'a [Line<F>],
    features: Range<usize>,
}

impl<F: Real> Span<'_, F> {
    #[inline(always)]
    fn parts(&self) -> impl Iterator<Item = Self> {
        let (panel, end) = (self.panel, self.features.end);
        let starts = (0..end.max(1)).step_by(SPAN);
        starts.map(move |start| Self { panel, features: start..end.min(start + SPAN) })
    }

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
        let mut done = 0;
        if has_many_registers::<S>() {
            done = self.sweep_by::<S, T, 4>(simd, coefficients, done, ahead, out);
        }
        done = self.sweep_by::<S, T, 2>(simd, coefficients, done, ahead, out);
        self.sweep_by::<S, T, 1>(simd, coefficients, done, ahead, out);
    }

    /// Sweeps whole groups of `N` clusters from `first` on; returns the first one left.
    #[inline(always)]
    fn sweep_by<S: Simd, T: Term, const N: usize>(
        &self,
        simd: S,
        [a, b]: [&Vec<F>; 2],
        mut first: usize,
        ahead: &mut Ahead,
        out: &mut [Line<F>],
    ) -> usize {
        while let Some(lines) = out.get_mut(first..first + N) {
            let (mut a, mut b) = ([&a[..]; N], [&b[..]; N]);
            for i in 0..N {
                let start = (first + i) * self.panel.len() + self.features.start;
                (a[i], b[i]) = (&a[i][start..], &b[i][start..]);
            }
            for step in 0..steps(simd) {
                let sums = sweep_ahead::<S, F, T, N>(simd, self.lines(), step, (a, b), Some(ahead));
                for i in 0..N {
                    match self.features.start {
                        0 => sums[i].store(&mut lines[i], step),
                        _ => sums[i].add_to(&mut lines[i], step),
                    }
                }
            }
            first += N;
        }
        first
    }
}
