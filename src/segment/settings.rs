//! The keywords of a segmentation, checked.

use crate::error::Result;
use crate::fit::keywords::{M, MAX_ITER, TOL};
use crate::methods::Parameters;
use crate::methods::keyword::{Bounds, Keyword, Literal};

const SMOOTH: Keyword<Bounds> = Keyword {
    name: "smooth",
    default: Literal::Auto,
    range: Bounds("of at least 0, or \"auto\"", &|x| x >= 0.0),
    help: "Multiplies the smoothing that the noise calls for.",
};
const DEFAULT_M: f64 = 1.5;
const DEFAULT_TOL: f64 = 1e-5;
/// Without smoothing, the result is to agree with other programs' FCM to several digits.
const PLAIN_TOL: f64 = 1e-8;

pub struct Settings {
    pub m: f64,
    /// Multiplies the penalty that the noise calls for.
    pub smooth: f64,
    /// Between pixels, along each axis.
    pub spacing: [f64; 3],
    pub max_iter: usize,
    /// Stop once the objective falls by less than this share.
    pub tolerance: f64,
}

impl Settings {
    pub fn read(spacing: [f64; 3], mut parameters: Parameters) -> Result<Self> {
        let smooth = parameters.number(&SMOOTH, 1.0)?;
        Ok(Self {
            m: parameters.number(&M, DEFAULT_M)?,
            smooth,
            spacing,
            max_iter: parameters.get(&MAX_ITER)? as usize,
            tolerance: parameters
                .number(&TOL, if smooth > 0.0 { DEFAULT_TOL } else { PLAIN_TOL })?,
        })
    }
}
