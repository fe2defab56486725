//! The ways in which one view's cells are held, each of which reads as dense columns.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Codes, Sparse, View};
use crate::simd::{Level, Line, Real, with_simd};

#[derive(Clone, Copy)]
pub enum Storage<'a> {
    Dense(View<'a>),
    Sparse(Sparse<'a>),
    /// Numbers, and after them an indicator column for each level of each category.
    Coded(View<'a>, Codes<'a>),
}

/// What is known of a [`Storage`] without its cells.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Contents {
    pub is_sparse: bool,
    /// How many levels each category has.
    pub levels: Vec<usize>,
    pub has_missing_codes: bool,
}

impl<'a, T: Into<View<'a>>> From<T> for Storage<'a> {
    fn from(view: T) -> Self {
        Self::Dense(view.into())
    }
}

impl Contents {
    pub fn indicators(&self) -> usize {
        self.levels.iter().sum()
    }
}

impl Storage<'_> {
    pub(super) fn contents(&self) -> Contents {
        match self {
            Self::Coded(_, codes) => Contents {
                is_sparse: false,
                levels: codes.levels.to_vec(),
                has_missing_codes: codes.has_missing,
            },
            _ => Contents { is_sparse: matches!(self, Self::Sparse(_)), ..Contents::default() },
        }
    }

    /// Without the indicators.
    pub(super) fn dim(&self) -> (usize, usize) {
        match self {
            Self::Dense(view) => view.dim(),
            Self::Sparse(sparse) => sparse.dim,
            Self::Coded(view, codes) => (view.dim().0.min(codes.codes.nrows()), view.dim().1),
        }
    }

    /// Of its numbers.
    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Dense(view) | Self::Coded(view, _) => view.bytes(),
            Self::Sparse(sparse) => 8 * sparse.stored(),
        }
    }

    pub(super) fn is_single_precision(&self) -> bool {
        match self {
            Self::Dense(view) | Self::Coded(view, _) => view.is_single_precision(),
            Self::Sparse(sparse) => sparse.is_single_precision(),
        }
    }

    /// See [`View::gather`]. Indicators are written if there are lines for them.
    pub(super) fn gather<F: Real>(
        &self,
        level: Level,
        rows: Range<usize>,
        staging: &mut Vec<F>,
        lines: &mut [Line<F>],
    ) {
        match self {
            Self::Dense(view) => view.gather(level, rows, staging, lines),
            Self::Sparse(sparse) => {
                lines.fill(Line::filled(0.0));
                for (lane, row) in rows.enumerate() {
                    sparse.read(row, |column, value| lines[column][lane] = F::of(value));
                }
            }
            Self::Coded(view, codes) => {
                let (numbers, indicators) = lines.split_at_mut(view.dim().1);
                if !numbers.is_empty() {
                    view.gather(level, rows.clone(), staging, numbers);
                }
                if !indicators.is_empty() {
                    with_simd!(level, _simd => codes.gather(rows, indicators));
                }
            }
        }
    }

    pub(super) fn read_row<F: Real>(&self, row: usize, out: &mut [F]) {
        match self {
            Self::Dense(view) => view.read_row(row, out),
            Self::Sparse(sparse) => {
                out.fill(F::of(0.0));
                sparse.read(row, |column, value| out[column] = F::of(value));
            }
            Self::Coded(view, codes) => {
                let (numbers, indicators) = out.split_at_mut(view.dim().1);
                view.read_row(row, numbers);
                if !indicators.is_empty() {
                    codes.read_row(row, indicators);
                }
            }
        }
    }
}
