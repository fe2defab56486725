//! Runs the kernels on a sample that is held in memory.

use ndarray::Array2;

use crate::data::{Rows, Sample, Scaling, Table, zeros};
use crate::error::Result;
use crate::fuzzy::{Model, Output, Outputs, Writer};
use crate::runtime::Runtime;
use crate::simd::Real;

/// A sample without gaps as a source of one view.
pub fn plain_rows(sample: &Sample) -> Result<Rows<'_>> {
    rows_in(sample, Scaling::unchanged([sample.rows.ncols()]))
}

pub fn rows_in(sample: &Sample, scaling: Scaling) -> Result<Rows<'_>> {
    let table = Table::of(sample.rows.view()).weighted(Some(&sample.weights))?;
    Ok(Rows::new(table, scaling).kept(false))
}

/// Each row's nearest cluster; -1 for a row without any value.
pub fn labels(rows: &Rows, model: &Model, runtime: &Runtime) -> Result<Vec<i64>> {
    let mut labels = vec![0; rows.table.shape.rows];
    let outputs = Outputs::<f64> { labels: Some(&mut labels), tables: Vec::new() };
    Writer::default().write(rows, model, Output::Memberships, outputs, runtime)?;
    Ok(labels)
}

/// Each row's distance to each centre.
pub fn distances<F: Real>(rows: &Rows, model: &Model, runtime: &Runtime) -> Result<Array2<F>> {
    let mut table = zeros(rows.table.shape.rows, model.clusters())?;
    let outputs = Outputs { labels: None, tables: table.as_slice_mut().into_iter().collect() };
    Writer::default().write(rows, model, Output::Distances, outputs, runtime)?;
    Ok(table)
}
