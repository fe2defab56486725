//! Shares rows among clusters that are densities.
//!
//! With `Q` the squared Mahalanobis distance in `k` features, a cluster's size times its density is
//! `exp(log_scale) (1 + Q / nu)^(-(nu + k) / 2)`, or `exp(log_scale - Q / 2)` under Gaussian tails,
//! times a constant, and times the probability of each of the row's levels. The kernel works on
//! minus its binary logarithm, the *energy*.

use std::f64::consts::{LN_2, LOG2_E, PI};

use ndarray::{Array1, Array2};
use serde::{Deserialize, Serialize};

use super::Model;
use super::distances::MissingCells;
use super::shares::Sharing;
use crate::simd::{Lanes, Line, Power, Real, Simd};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Tails {
    /// With `nu` degrees of freedom.
    Student(f64),
    Gaussian,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mixture {
    pub tails: Tails,
    /// `ln size - ln det(covariance) / 2`
    pub log_scales: Array1<f64>,
    /// Minus the log-probability that each cluster gives each level of each category.
    pub level_costs: Array2<f64>,
    /// Whether a fit gives each row wholly to its likeliest cluster.
    pub is_crisp: bool,
    /// Whether a fit gives all clusters one covariance and one size.
    pub is_tied: bool,
    /// No row's log-likelihood counts as lower than this.
    pub min_log_density: f64,
}

impl Mixture {
    /// Of clusters that all have the same size and volume.
    pub fn new(tails: Tails, clusters: usize) -> Self {
        let log_scales = Array1::from_elem(clusters, -(clusters as f64).ln());
        let level_costs = Array2::zeros((clusters, 0));
        Self {
            tails,
            log_scales,
            level_costs,
            is_crisp: false,
            is_tied: false,
            min_log_density: f64::MIN,
        }
    }
}

impl Tails {
    /// Memberships are `INV(D, m)`, where `D` is `2^(energy / exponent)` times a constant.
    pub fn exponent(self, width: usize) -> f64 {
        match self {
            Self::Student(nu) => (nu + width as f64) / 2.0,
            Self::Gaussian => 1.0,
        }
    }

    /// The log-density at an energy of 0.
    fn log_constant(self, width: usize) -> f64 {
        let half = width as f64 / 2.0;
        let Self::Student(nu) = self else { return -half * (2.0 * PI).ln() };
        libm::lgamma(nu / 2.0 + half)
            - libm::lgamma(nu / 2.0)
            - half * (nu * PI).ln()
            - (nu / 2.0 + half) * (2.0 * half / nu).ln_1p()
    }
}

/// A mixture, laid out for the kernels.
pub(super) struct Densities<F> {
    tails: Tails,
    width: f64,
    /// Each cluster's part of the energy, less the least.
    biases: Vec<F>,
    least_bias: f64,
    log_constant: f64,
    min_log_density: f64,
    is_crisp: bool,
    m: f64,
    exponent: f64,
}

/// A panel's squared Mahalanobis distances.
#[derive(Clone, Copy)]
pub(super) struct Squares<'a, F> {
    pub lines: &'a [Line<F>],
    pub missing: Option<MissingCells<'a, F>>,
    /// What the rows' levels add to each cluster's energy.
    pub levels: Option<&'a [Line<F>]>,
}

impl<F: Real> Densities<F> {
    pub fn of(model: &Model) -> Option<Self> {
        let &Mixture { tails, ref log_scales, is_crisp, min_log_density, .. } =
            model.assignment.mixture()?;
        let (m, width) = (model.assignment.m(), model.centers.ncols());
        let greatest = log_scales.fold(f64::MIN, |greatest, &scale| greatest.max(scale));
        Some(Self {
            tails,
            width: width as f64,
            biases: log_scales.iter().map(|x| F::of(((greatest - x) * LOG2_E).min(1e30))).collect(),
            least_bias: -greatest * LOG2_E,
            log_constant: tails.log_constant(width),
            min_log_density,
            is_crisp,
            m,
            exponent: tails.exponent(width),
        })
    }

    /// The share of its features that each row has.
    #[inline(always)]
    fn coverage<S: Simd>(rows: Sharing<S>, squares: Squares<F>) -> Lanes<S, F> {
        match squares.missing {
            Some(missing) => rows.load(missing.coverage),
            None => Lanes::of(rows.simd, 1.0),
        }
    }

    /// Writes the energies of the cells that the rows have, and returns the least.
    #[inline(always)]
    fn energies<S: Simd>(
        &self,
        rows: Sharing<S>,
        squares: Squares<F>,
        out: &mut [Line<F>],
    ) -> Lanes<S, F> {
        let coverage = Self::coverage(rows, squares);
        let nu = coverage.like(if let Tails::Student(nu) = self.tails { nu } else { 1.0 });
        // Dividing by the degrees keeps the logarithms small, and so their digits.
        let degrees = coverage.mul_add(nu.like(self.width), nu);
        let (slope, intercept, half) = (coverage / degrees, nu / degrees, degrees * nu.like(0.5));
        let mut least = nu.like(F::MAX);
        for (i, (line, &bias)) in out.iter_mut().zip(&self.biases).enumerate() {
            let (square, mut bias) = (rows.load(&squares.lines[i]), Lanes::splat(rows.simd, bias));
            if let Some(missing) = squares.missing {
                bias += rows.load(&missing.log_volumes[i]);
            }
            if let Some(levels) = squares.levels {
                bias += rows.load(&levels[i]);
            }
            let energy = match self.tails {
                Tails::Student(_) => square.mul_add(slope, intercept).log2().mul_add(half, bias),
                Tails::Gaussian => square.mul_add(coverage * nu.like(LOG2_E / 2.0), bias),
            };
            least = least.min(energy);
            energy.store(line, rows.step);
        }
        least
    }

    /// Turns energies into densities relative to the greatest, raised to `sharpness`. Returns their
    /// sum.
    #[inline(always)]
    fn exponentiate<S: Simd>(
        rows: Sharing<S>,
        least: Lanes<S, F>,
        sharpness: f64,
        lines: &mut [Line<F>],
    ) -> Lanes<S, F> {
        let (mut total, sharpness) = (least.like(0.0), least.like(sharpness.min(F::MAX)));
        for line in lines {
            let share = ((least - rows.load(line)) * sharpness).exp2(-F::EXPONENT_BIAS / 3);
            total += share;
            share.store(line, rows.step);
        }
        total
    }

    /// Writes the memberships at `m`, and returns the labels.
    #[inline(always)]
    pub fn memberships<S: Simd>(
        &self,
        rows: Sharing<S>,
        squares: Squares<F>,
        out: &mut [Line<F>],
    ) -> Lanes<S, F> {
        self.energies(rows, squares, out);
        let (least, labels) = rows.least(out, 1.0);
        let total = Self::exponentiate(rows, least, ((self.m - 1.0) * self.exponent).recip(), out);
        let top = total.like(1.0) / total;
        for line in out {
            (rows.load(line) * top).store(line, rows.step);
        }
        labels
    }

    /// Writes `D`; or under Gaussian tails, where that would overflow, twice its logarithm.
    #[inline(always)]
    pub fn dissimilarities<S: Simd>(
        &self,
        rows: Sharing<S>,
        squares: Squares<F>,
        out: &mut [Line<F>],
    ) {
        let zero = self.energies(rows, squares, out).like(0.0);
        for line in out {
            let energy = rows.load(line) + zero.like(self.least_bias);
            let value = match self.tails {
                Tails::Student(_) => {
                    let exponent = energy.mul_add(
                        zero.like(self.exponent.recip()),
                        zero.like((2.0 * self.exponent).log2()),
                    );
                    exponent
                        .min(zero.like(f64::from(F::EXPONENT_BIAS - 1)))
                        .exp2(2 - F::EXPONENT_BIAS)
                }
                Tails::Gaussian => energy * zero.like(2.0 * LN_2),
            };
            value.store(line, rows.step);
        }
    }

    /// The E-step. Writes the moment weights, adds to the three lines a cluster of the `census`,
    /// and returns the top memberships and the log-likelihoods. If there are lines for the rows'
    /// `shares`, it writes the posteriors times the weights there.
    ///
    /// Student's weights are the posteriors times `(nu + k) / (nu + Q)`, so that far rows lose
    /// their pull. Gaussian tails give two sets: `u^m` for the centres, and then the posteriors.
    #[inline(always)]
    pub fn weigh<S: Simd>(
        &self,
        rows: Sharing<S>,
        squares: Squares<F>,
        weight: Lanes<S, F>,
        census: &mut [Line<F>],
        [shares, out]: [&mut [Line<F>]; 2],
    ) -> [Lanes<S, F>; 2] {
        let (one, coverage) = (weight.like(1.0), Self::coverage(rows, squares));
        let (for_centers, posteriors) = out.split_at_mut(out.len() - self.biases.len());
        let least = self.energies(rows, squares, posteriors);
        let total = Self::exponentiate(rows, least, 1.0, posteriors);
        let (top, log_total) = (one / total, total.log2());
        let (mut unclaimed, uncertainty) = (weight, log_total * one.like(LN_2));
        let clusters = posteriors.iter_mut().zip(squares.lines).zip(census.as_chunks_mut().0);
        for (i, ((line, square), [size, claimed, uncertainties])) in clusters.enumerate() {
            let claim = one.le(rows.load(line)).keep(unclaimed);
            unclaimed = unclaimed - claim;
            let mut part = if self.is_crisp { claim } else { rows.load(line) * (top * weight) };
            part.add_to(size, rows.step);
            if let Some(line) = shares.get_mut(i) {
                part.store(line, rows.step);
            }
            claim.add_to(claimed, rows.step);
            (claim * uncertainty).add_to(uncertainties, rows.step);
            if let Tails::Student(nu) = self.tails {
                let degrees = coverage.mul_add(one.like(self.width), one.like(nu));
                part = part * degrees / rows.load(square).mul_add(coverage, one.like(nu));
            }
            part.store(line, rows.step);
        }
        let mut top = top;
        if !for_centers.is_empty() {
            self.memberships(rows, squares, for_centers);
            top = rows.least(for_centers, -1.0).0;
            for line in for_centers {
                (Power(self.m).of(rows.load(line)) * weight).store(line, rows.step);
            }
        }
        let energy = least - log_total + one.like(self.least_bias);
        let log_density = energy.mul_add(one.like(-LN_2), coverage * one.like(self.log_constant));
        [top, log_density.max(one.like(self.min_log_density.max(-F::MAX)))]
    }
}
