//! One column's map from the input's units: its fences, clipping, curve, origin and unit.

use serde::{Deserialize, Serialize};

/// The squares of scaled values up to this stay within `f32`, even over a small variance.
const MAX_SCALED: f64 = 1e9;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum CurveKind {
    Log1p,
    Asinh,
}

/// A function of `(x - shift) / width` that compresses long tails.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Curve {
    pub kind: CurveKind,
    pub shift: f64,
    pub width: f64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Column {
    /// The inverse document frequency, for [`super::RowScaling::Counts`].
    pub idf: f64,
    /// A value outside these is outlying. If few of its row's are, it is a typo, and counts as a
    /// missing value.
    pub fences: [f64; 2],
    /// Other values are clipped to `low..=high`.
    pub low: f64,
    pub high: f64,
    pub curve: Option<Curve>,
    pub origin: f64,
    /// Zero marks a constant column, which the kernels never see.
    pub unit: f64,
}

impl Curve {
    pub fn of(self, value: f64) -> f64 {
        let ratio = ((value - self.shift) / self.width).clamp(-1e300, 1e300);
        if self.kind == CurveKind::Log1p { ratio.ln_1p() } else { ratio.asinh() }
    }

    pub fn inverse(self, curved: f64) -> f64 {
        let ratio = if self.kind == CurveKind::Log1p { curved.exp_m1() } else { curved.sinh() };
        ratio.mul_add(self.width, self.shift)
    }
}

impl Column {
    pub const UNCHANGED: Self = Self {
        idf: 1.0,
        fences: [f64::NEG_INFINITY, f64::INFINITY],
        low: f64::NEG_INFINITY,
        high: f64::INFINITY,
        curve: None,
        origin: 0.0,
        unit: 1.0,
    };

    pub fn is_live(&self) -> bool {
        self.unit != 0.0
    }

    pub fn clips(&self) -> bool {
        self.low.is_finite() || self.high.is_finite()
    }

    pub fn is_fenced(&self) -> bool {
        self.fences != Self::UNCHANGED.fences
    }

    pub fn is_outlying(&self, value: f64) -> bool {
        value < self.fences[0] || self.fences[1] < value
    }

    /// Takes every value as it comes.
    pub fn unbounded(self) -> Self {
        let Self { fences, low, high, .. } = Self::UNCHANGED;
        Self { fences, low, high, ..self }
    }

    /// Values must lie above this, unless clipping puts them there.
    pub(super) fn floor(&self) -> f64 {
        match self.curve {
            Some(Curve { kind: CurveKind::Log1p, shift, width }) if self.low <= shift - width => {
                shift - width
            }
            _ => f64::NEG_INFINITY,
        }
    }

    /// Without fences or clipping.
    pub fn scaled(&self, value: f64) -> f64 {
        let curved = self.curve.map_or(value, |curve| curve.of(value));
        (curved / 2.0 - self.origin / 2.0) / self.unit * 2.0
    }

    /// Clips only what would overflow the kernels.
    pub fn barely_clipped(self) -> Self {
        Self { low: self.unscaled(-MAX_SCALED), high: self.unscaled(MAX_SCALED), ..self }
    }

    pub(super) fn unscaled(&self, scaled: f64) -> f64 {
        let value = scaled.mul_add(self.unit, self.origin);
        self.curve.map_or(value, |curve| curve.inverse(value)).clamp(f64::MIN, f64::MAX)
    }
}
