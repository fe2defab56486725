//! Shares a row among the clusters (eq. 26), and says how typical of each it is.
//!
//! With `r_i = D_min / D_i`, `s_i = r_i^(1/(m-1))` and `S = sum s`: `u_i = s_i / S`, and
//! `u_i^m = s_i r_i S^-m`. Ratios are at most 1, so nothing overflows as `m` nears 1.

use super::{Collaboration, Typicality};
use crate::simd::{Lanes, Level, Line, Power, PowerTable, Real, Simd};

/// One step of a panel's rows, to be shared with the fuzzifier `m`.
#[derive(Clone, Copy)]
pub(crate) struct Sharing<'a, S> {
    pub simd: S,
    pub step: usize,
    share: Power,
    rest: Power,
    tables: &'a Tables,
    /// The squared distance to the noise cluster.
    noise: Option<f64>,
}

/// A faster form of [`Sharing`]'s two powers, where there is one. It repays its making over a pass.
pub(super) struct Tables([Option<Box<PowerTable>>; 2]);

impl Tables {
    const NONE: &Self = &Self([None, None]);

    pub fn new<F: Real>(m: f64, level: Level) -> Self {
        Self(powers(m).map(|power| PowerTable::new::<F>(power, level).map(Box::new)))
    }
}

#[inline(always)]
fn powers(m: f64) -> [Power; 2] {
    [Power((m - 1.0).recip()), Power(m - 1.0)]
}

/// What sharing finds beside the clusters' parts.
pub(crate) struct Shared<S: Simd, F: Real> {
    /// The largest membership.
    pub top: Lanes<S, F>,
    /// The noise cluster's part.
    pub noise: Lanes<S, F>,
}

impl<'a, S: Simd> Sharing<'a, S> {
    #[inline(always)]
    pub fn new(simd: S, step: usize, m: f64) -> Self {
        let [share, rest] = powers(m);
        Self { simd, step, share, rest, tables: Tables::NONE, noise: None }
    }

    #[inline(always)]
    pub(super) fn with_tables(self, tables: &'a Tables) -> Self {
        Self { tables, ..self }
    }

    #[inline(always)]
    pub fn with_noise(self, noise: Option<f64>) -> Self {
        Self { noise, ..self }
    }

    #[inline(always)]
    pub fn load<F: Real>(self, line: &Line<F>) -> Lanes<S, F> {
        Lanes::load(self.simd, line, self.step)
    }

    /// Writes `u`, or with a `weight`, `weight u^m`.
    #[inline(always)]
    pub fn share<F: Real>(
        self,
        distances: &[Line<F>],
        weight: Option<Lanes<S, F>>,
        out: &mut [Line<F>],
    ) -> Shared<S, F> {
        let (zero, one) = (Lanes::of(self.simd, 0.0), Lanes::of(self.simd, 1.0));
        let noise_distance = one.like(self.noise.unwrap_or(F::MAX).min(F::MAX));
        let mut nearest = noise_distance;
        for line in distances {
            nearest = nearest.min(self.load(line));
        }
        // Distances at or below zero share the row equally, and the others get none of it.
        let nearest = nearest.max(zero);
        let (mut total, mut noise) = (zero, zero);
        let (Power(exponent), Tables([shares, rests])) = (self.share, self.tables);
        if let (Some(table), Some(_), None) = (shares, weight, self.noise) {
            total = self.share_by_table(table, distances, nearest, out);
        } else if exponent > 1.0 && exponent != 2.0 && self.noise.is_none() {
            total = self.share_steeply(distances, nearest, weight.is_some(), out);
        } else {
            for i in 0..distances.len() + usize::from(self.noise.is_some()) {
                let distance =
                    if i < distances.len() { self.load(&distances[i]) } else { noise_distance };
                let ratio = distance.le(nearest).select(one, nearest / distance);
                let share = self.share.term_of(ratio);
                total += share;
                let part = if weight.is_some() { share * ratio } else { share };
                match out.get_mut(i) {
                    Some(line) => part.store(line, self.step),
                    None => noise = part,
                }
            }
        }
        let top = one / total;
        let factor = match (weight, rests) {
            (Some(weight), Some(table)) => weight * top * table.of(top),
            (Some(weight), _) => weight * top * self.rest.of(top),
            (None, _) => top,
        };
        for line in out {
            (self.load(line) * factor).store(line, self.step);
        }
        Shared { top, noise: noise * factor }
    }

    /// Writes `s r`, and returns `S`. Each division is begun a cluster ahead, so that nothing waits
    /// for it.
    #[inline(always)]
    fn share_by_table<F: Real>(
        self,
        table: &PowerTable,
        distances: &[Line<F>],
        nearest: Lanes<S, F>,
        out: &mut [Line<F>],
    ) -> Lanes<S, F> {
        macro_rules! ratio {
            ($line:expr) => {
                self.load($line).le(nearest).select(nearest.like(1.0), nearest / self.load($line))
            };
        }
        let (mut total, mut next) = (nearest.like(0.0), ratio!(&distances[0]));
        for (i, line) in out.iter_mut().enumerate().take(distances.len()) {
            let ratio = next;
            if let Some(distance) = distances.get(i + 1) {
                next = ratio!(distance);
            }
            let share = table.of(ratio);
            total += share;
            (share * ratio).store(line, self.step);
        }
        total
    }

    /// Writes `s`, or if `raised`, `s r`, and returns `S`; for `m` below 2. The power taken is `s
    /// r`, and `s` follows from it without a division. Logarithms and exponentials get a loop each,
    /// since the CPU overlaps short chains of operations better than one long one.
    #[inline(always)]
    fn share_steeply<F: Real>(
        self,
        distances: &[Line<F>],
        nearest: Lanes<S, F>,
        raised: bool,
        out: &mut [Line<F>],
    ) -> Lanes<S, F> {
        let (one, most) = (nearest.like(1.0), nearest.like(F::MAX));
        let (inverse, exponent) = (one / nearest, one.like((-1.0 - self.share.0).max(-F::MAX)));
        macro_rules! excess {
            ($line:expr) => {
                self.load($line).le(nearest).select(one, (self.load($line) * inverse).min(most))
            };
        }
        for (line, distance) in out.iter_mut().zip(distances) {
            (excess!(distance).log2() * exponent).store(line, self.step);
        }
        let mut total = one.like(0.0);
        for (line, distance) in out.iter_mut().zip(distances) {
            let power = self.load(line).exp2(-F::EXPONENT_BIAS / 2);
            let share = power * excess!(distance);
            total += share;
            (if raised { power } else { share }).store(line, self.step);
        }
        total
    }

    /// The first of the least values, and its index.
    #[inline(always)]
    pub fn least<F: Real>(self, lines: &[Line<F>], sign: f64) -> (Lanes<S, F>, Lanes<S, F>) {
        let mut least = Lanes::of(self.simd, f64::INFINITY);
        let mut index = least.like(0.0);
        for (i, line) in lines.iter().enumerate() {
            let value = self.load(line) * least.like(sign);
            let lower = value.lt(least);
            (least, index) =
                (lower.select(value, least), lower.select(least.like(i as f64), index));
        }
        (least * least.like(sign), index)
    }

    /// Writes `weight` for the nearest cluster and zero for the others.
    #[inline(always)]
    pub fn choose<F: Real>(self, distances: &[Line<F>], weight: Lanes<S, F>, out: &mut [Line<F>]) {
        let (_, nearest) = self.least(distances, 1.0);
        for (i, line) in out.iter_mut().enumerate() {
            nearest.eq(weight.like(i as f64)).keep(weight).store(line, self.step);
        }
    }

    /// `t` for one cluster, and `(1 - t)^(e-1) / t^(e-1)`, which is the scaled distance.
    #[inline(always)]
    pub fn typicality<F: Real>(
        self,
        typicality: &Typicality,
        cluster: usize,
        distance: Lanes<S, F>,
    ) -> (Lanes<S, F>, Lanes<S, F>) {
        // Far beyond where `t` stops mattering, yet its products stay normal.
        let far = distance.like(f64::powi(2.0, F::EXPONENT_BIAS / 3));
        let rate = typicality.weight / typicality.spreads[cluster].max(F::MIN_POSITIVE);
        let scaled = (distance.max(far.like(0.0)) * far.like(rate.min(F::MAX))).min(far);
        let odds = Power((typicality.exponent - 1.0).recip()).term_of(scaled).min(far);
        (far.like(1.0) / (far.like(1.0) + odds), scaled)
    }

    /// Writes `sum_s factors_s Z^s`, given each view's lines one after another.
    #[inline(always)]
    pub fn combine<F: Real>(self, factors: &[f64], views: &[Line<F>], out: &mut [Line<F>]) {
        let clusters = out.len();
        for (i, line) in out.iter_mut().enumerate() {
            let mut sum = Lanes::of(self.simd, 0.0);
            for (view, &factor) in factors.iter().enumerate() {
                sum = self.load(&views[view * clusters + i]).mul_add(sum.like(factor), sum);
            }
            sum.store(line, self.step);
        }
    }

    /// Writes `MIX(Z)` for every view: of `factors Z` if `factored`.
    #[inline(always)]
    pub fn mix<F: Real>(
        self,
        collaboration: &Collaboration,
        factored: bool,
        views: &[Line<F>],
        out: &mut [Line<F>],
    ) {
        let (own, all) = collaboration.mix();
        let clusters = views.len() / collaboration.factors.len();
        let factors = collaboration.factors.iter().map(|&f| if factored { f } else { 1.0 });
        for i in 0..clusters {
            let mut common = Lanes::of(self.simd, 0.0);
            for (view, factor) in factors.clone().enumerate() {
                let z = self.load(&views[view * clusters + i]);
                common = z.mul_add(z.like(all * factor), common);
            }
            for (view, factor) in factors.clone().enumerate() {
                let z = self.load(&views[view * clusters + i]);
                z.mul_add(z.like(own * factor), common)
                    .store(&mut out[view * clusters + i], self.step);
            }
        }
    }
}
