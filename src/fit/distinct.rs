//! Sorts a sample's rows into sets of equal ones.

use ndarray::Array2;

use crate::density::points::{RowMajor, distinct};
use crate::error::Result;
use crate::runtime::Runtime;

pub struct Distinct {
    /// The first row of each set, ascending.
    pub firsts: Vec<usize>,
    /// Each row's set; empty if all differ.
    pub sets: Vec<usize>,
}

impl Distinct {
    /// `rows` have no missing values.
    pub fn of(rows: &Array2<f64>, runtime: &Runtime) -> Result<Self> {
        if rows.is_empty() {
            return Ok(Self { firsts: vec![0], sets: vec![0; rows.nrows()] });
        }
        let rows = rows.as_standard_layout();
        let table = RowMajor { values: rows.as_slice().expect("row-major"), width: rows.ncols() };
        let (points, originals) = distinct(table, runtime)?;
        let set = |original: u32| points.partition_point(|point| point.row < original);
        let sets = originals.into_iter().map(set).collect();
        Ok(Self { firsts: points.iter().map(|point| point.row as usize).collect(), sets })
    }
}
