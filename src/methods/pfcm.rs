//! PFCM (Pal, Pal, Keller and Bezdek 2005):
//! `J = sum (a u^m + b t^e) D + sum_i gamma_i sum_j (1 - t_ij)^e`.

use ndarray::{Array1, Array2};

use super::keywords::{MEMBERSHIP_WEIGHT, TYPICALITY_EXPONENT, TYPICALITY_WEIGHT};
use super::{Entry, Fcm, Parameters};
use crate::data::Space;
use crate::error::Result;
use crate::fuzzy::{Assignment, Method, Model, Moments, Problem, Typicality};

pub const ENTRY: Entry =
    Entry::new("pfcm", |parameters, _| Ok(Box::new(Possibilistic::read(parameters, from_fcm)?)));

/// Gives the starting centres and each cluster's `gamma`.
pub type SpreadsStart = fn(Array2<f64>, f64, &Problem) -> Result<(Array2<f64>, Array1<f64>)>;

#[derive(Clone)]
pub struct Possibilistic {
    /// `a`
    pub membership_weight: f64,
    /// `b`
    pub typicality_weight: f64,
    /// `e`; without it, `m`.
    pub exponent: Option<f64>,
    pub start: SpreadsStart,
}

/// Runs FCM, and takes its centres and its clusters' mean distances.
pub fn from_fcm(
    start: Array2<f64>,
    m: f64,
    problem: &Problem,
) -> Result<(Array2<f64>, Array1<f64>)> {
    let fcm = problem.solve(&Fcm, start, m)?;
    let spreads = fcm.moments.spreads(&fcm.model);
    Ok((fcm.model.centers, spreads))
}

impl Possibilistic {
    pub fn read(parameters: &mut Parameters, start: SpreadsStart) -> Result<Self> {
        Ok(Self {
            membership_weight: parameters.number(&MEMBERSHIP_WEIGHT, 1.0)?,
            typicality_weight: parameters.number(&TYPICALITY_WEIGHT, 1.0)?,
            exponent: Some(parameters.number(&TYPICALITY_EXPONENT, 2.0)?),
            start,
        })
    }
}

impl Method for Possibilistic {
    fn prepare(&mut self, centers: Array2<f64>, m: f64, problem: &Problem) -> Result<Model> {
        let (centers, spreads) = (self.start)(centers, m, problem)?;
        let (weight, exponent) = (self.typicality_weight, self.exponent.unwrap_or(m));
        let typicality = Typicality { weight, exponent, spreads };
        let membership_weight = self.membership_weight;
        Ok(problem.model(centers, Assignment::Possibilistic { m, membership_weight, typicality }))
    }

    fn objective(&self, model: &Model, moments: &Moments, _: &Space) -> f64 {
        let both = self.membership_weight + self.typicality_weight;
        model.reported(both * moments.cost.sum() + moments.penalty)
    }
}
