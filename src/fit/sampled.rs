//! Runs the kernels on a sample that is held in memory.

use ndarray::Array2;

use super::categories::SampleCodes;
use crate::data::{Rows, Sample, Scaling, Storage, Table, zeros};
use crate::error::Result;
use crate::fuzzy::{Model, Output, Outputs, Writer};
use crate::runtime::Runtime;
use crate::simd::Real;

/// A sample without missing values as a source of one view.
pub fn plain_rows(sample: &Sample) -> Result<Rows<'_>> {
    rows_in(sample, Scaling::unchanged([sample.rows.ncols()]))
}

pub fn rows_in(sample: &Sample, scaling: Scaling) -> Result<Rows<'_>> {
    coded_rows_in(sample, None, scaling)
}

/// With the rows' `codes`, if they have any, beside the scaling's columns.
pub fn coded_rows_in<'a>(
    sample: &'a Sample,
    codes: Option<&'a SampleCodes>,
    scaling: Scaling,
) -> Result<Rows<'a>> {
    let numbers = sample.rows.view().into();
    let storage = match codes {
        Some(codes) => Storage::Coded(numbers, codes.borrowed()?),
        None => Storage::Dense(numbers),
    };
    Ok(Rows::new(Table::of(storage).weighted(Some(&sample.weights))?, scaling).kept(false))
}

/// A sample as a source of one view, ready for many passes; in `f32` if `is_quick`.
pub fn packed_rows<'a>(
    sample: &'a Sample,
    codes: Option<&'a SampleCodes>,
    is_quick: bool,
    runtime: &Runtime,
) -> Result<Rows<'a>> {
    let missing = sample.rows.fold(false, |any, x| any | x.is_nan());
    let mut rows = coded_rows_in(
        sample,
        codes,
        Scaling { missing, ..Scaling::unchanged([sample.rows.ncols()]) },
    )?;
    rows.table.shape.single_precision = is_quick;
    if is_quick {
        rows.pack::<f32>(runtime)?
    } else {
        rows.pack::<f64>(runtime)?
    }
    Ok(rows)
}

/// The scaled columns of a sample that is in the input's units, after any row scaling.
pub fn rescaled(sample: &Sample, scaling: &Scaling, runtime: &Runtime) -> Result<Sample> {
    let rows = rows_in(sample, scaling.after_rows())?;
    Ok(sample.with_rows(rows.copy(sample.weights.len(), |row| row, None, runtime)?))
}

/// Each row's nearest cluster; -1 for a row without any value.
pub fn labels(rows: &Rows, model: &Model, runtime: &Runtime) -> Result<Vec<i64>> {
    if rows.table.shape.single_precision {
        labels_in::<f32>(rows, model, runtime)
    } else {
        labels_in::<f64>(rows, model, runtime)
    }
}

fn labels_in<F: Real>(rows: &Rows, model: &Model, runtime: &Runtime) -> Result<Vec<i64>> {
    let mut labels = vec![0; rows.table.shape.rows];
    let outputs = Outputs::<F> { labels: Some(&mut labels), tables: Vec::new() };
    Writer::default().write(rows, model, Output::Fitted, outputs, runtime)?;
    Ok(labels)
}

/// Each row's distance to each centre.
pub fn distances<F: Real>(rows: &Rows, model: &Model, runtime: &Runtime) -> Result<Array2<F>> {
    let mut table = zeros(rows.table.shape.rows, model.clusters())?;
    let outputs = Outputs { labels: None, tables: table.as_slice_mut().into_iter().collect() };
    Writer::default().write(rows, model, Output::Distances, outputs, runtime)?;
    Ok(table)
}
