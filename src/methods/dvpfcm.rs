//! DVPFCM (Tang et al. 2019), partly reconstructed: PFCM with HDCCI's peak as a viewpoint and one
//! `gamma = sigma^2 / (m^2 c)`, where we take `sigma^2` to be the data's total variance.

use ndarray::{Array1, Array2};

use super::pfcm::Possibilistic;
use super::{Entry, PeakFinder, Preset};
use crate::error::Result;
use crate::fuzzy::Problem;

pub const ENTRY: Entry = Entry {
    peaks: PeakFinder::Hdcci,
    pins_peak: &[Preset::Auto, Preset::Paper],
    ..Entry::new("dvpfcm", |parameters, _| Ok(Box::new(Possibilistic::read(parameters, start)?)))
};

fn start(centers: Array2<f64>, m: f64, problem: &Problem) -> Result<(Array2<f64>, Array1<f64>)> {
    let clusters = centers.nrows();
    let spread = problem.space.variances.sum() / (m * m * clusters as f64);
    Ok((centers, Array1::from_elem(clusters, spread)))
}
