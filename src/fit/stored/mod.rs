//! Turns a [`Predictor`] into named arrays and back, for pickles and saved files.
//!
//! The names are a published format (`docs/file-format.md`): they stay when the structs change.

mod read;
mod write;

use std::collections::BTreeMap;

use ndarray::ArrayD;

use crate::data::{CurveKind, RowScaling};

/// A column's curve is stored as its index in this list.
const CURVES: [Option<CurveKind>; 3] = [None, Some(CurveKind::Log1p), Some(CurveKind::Asinh)];
/// A view's row scaling is stored as its index in this list.
const ROW_SCALINGS: [Option<RowScaling>; 4] =
    [None, Some(RowScaling::UnitLength), Some(RowScaling::ZScore), Some(RowScaling::Counts)];

#[derive(Default)]
pub struct Stored {
    /// Which kind of `"features"`, `"geometry"`, `"assignment"` and `"constraint"` the model has.
    pub kinds: BTreeMap<String, String>,
    pub arrays: BTreeMap<String, ArrayD<f64>>,
}
