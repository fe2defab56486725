//! Everything that can go wrong, in words that a user can act on.

use serde::{Deserialize, Serialize};

pub type Result<T> = std::result::Result<T, Error>;

/// A failure that began outside this crate and passes through it unchanged.
pub type Foreign = Box<dyn std::error::Error + Send + Sync>;

/// One value of the input. Columns count across all views.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct Cell {
    pub row: usize,
    pub column: usize,
    pub value: f64,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An argument has a value that cannot be used.
    #[error("{0}")]
    Value(String),
    /// An argument has the wrong type, or does not apply.
    #[error("{0}")]
    Type(String),
    /// A fault in one cell, or without `row` in a whole column, which the caller may know by name.
    #[error("X[{}, {column}] {problem}", row.map_or(":".into(), |row| row.to_string()))]
    Input { row: Option<usize>, column: usize, problem: String },
    #[error(
        "c={clusters} clusters need as many distinct rows, but the data has only {distinct}; \
         lower c, or transpose the table if its samples are columns (rows are samples). \
         Rows also count as equal if one huge value leaves their differences to rounding"
    )]
    TooFewRows { clusters: usize, distinct: usize },
    #[error("cannot allocate {:.2} GiB of working memory", *bytes as f64 / (1u64 << 30) as f64)]
    Memory { bytes: usize },
    #[error("the call was stopped")]
    Stopped,
    #[error(transparent)]
    Foreign(Foreign),
}

impl Error {
    /// The error for a cell that is NaN or infinite.
    pub fn non_finite(cell: Cell) -> Self {
        let problem = if cell.value.is_nan() {
            "is missing (NaN); fill or drop such cells, or pass missing=\"ignore\"".into()
        } else {
            format!("is {}; replace or drop infinite values", cell.value)
        };
        Self::Input { row: Some(cell.row), column: cell.column, problem }
    }
}
