//! Reads a borrowed matrix of compressed sparse rows.

use super::view::Number;
use crate::error::{Error, Result};

#[derive(Clone, Copy)]
pub enum Indices<'a> {
    I32(&'a [i32]),
    I64(&'a [i64]),
}

#[derive(Clone, Copy)]
pub enum Values<'a> {
    F32(&'a [f32]),
    F64(&'a [f64]),
    I32(&'a [i32]),
    I64(&'a [i64]),
}

macro_rules! with_slice {
    ($of:expr, $type:ident: $($variant:ident)*, $slice:ident => $body:expr) => {
        match $of {
            $($type::$variant($slice) => $body),*
        }
    };
}

/// A row's cells are sorted by column, and none is repeated.
#[derive(Clone, Copy)]
pub struct Sparse<'a> {
    starts: Indices<'a>,
    columns: Indices<'a>,
    values: Values<'a>,
    pub(super) dim: (usize, usize),
    pub(super) has_missing: bool,
}

impl<'a> Sparse<'a> {
    pub fn new(
        starts: Indices<'a>,
        columns: Indices<'a>,
        values: Values<'a>,
        dim: (usize, usize),
    ) -> Result<Self> {
        let (stored, has_missing) = with_slice!(values, Values: F32 F64 I32 I64, values => {
            (values.len(), values.iter().fold(false, |any, x| any | x.value().is_nan()))
        });
        let are_rows = with_slice!(starts, Indices: I32 I64, starts => {
            starts.len() == dim.0 + 1 && starts[0] == 0 && starts.is_sorted()
                && starts[dim.0] as usize == stored
        });
        let are_columns = with_slice!(columns, Indices: I32 I64, columns => {
            let (low, high) = columns.iter().fold((0, 0), |(a, b), &k| (k.min(a), k.max(b)));
            columns.len() == stored && low == 0 && (high as usize) < dim.1
        });
        if !(are_rows && are_columns) || i32::try_from(dim.1).is_err() {
            return Err(Error::Value(format!(
                "the sparse matrix's indices do not fit its shape {dim:?}, or it has 2^31 columns \
                 or more; check it with X.check_format()"
            )));
        }
        Ok(Self { starts, columns, values, dim, has_missing })
    }

    pub(super) fn stored(&self) -> usize {
        with_slice!(self.values, Values: F32 F64 I32 I64, values => values.len())
    }

    pub(super) fn is_single_precision(&self) -> bool {
        matches!(self.values, Values::F32(_))
    }

    /// Hands `visit` the column and value of each stored cell of `row`.
    #[inline(always)]
    pub(super) fn read(&self, row: usize, mut visit: impl FnMut(usize, f64)) {
        let own = with_slice!(self.starts, Indices: I32 I64, starts => {
            starts[row] as usize..starts[row + 1] as usize
        });
        with_slice!(self.columns, Indices: I32 I64, columns => {
            with_slice!(self.values, Values: F32 F64 I32 I64, values => {
                for (&k, x) in columns[own.clone()].iter().zip(&values[own]) {
                    visit(k as usize, x.value());
                }
            })
        })
    }
}
