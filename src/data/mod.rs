//! The input: where it lies, how it is scaled, and how it reaches the kernels in tiles.

mod encoded;
mod findings;
mod memory;
mod rows;
mod sample;
mod scaler;
mod scaling;
mod scratch;
mod space;
mod statistics;
mod table;

pub use encoded::Encoded;
pub use findings::Findings;
pub use memory::{reserved, zeroed, zeros};
pub use rows::{Reader, Rows, Tile, Work};
pub use sample::{Draw, Sample};
pub use scaling::{Column, Logarithm, RowScaling, Scaling, ViewScaling};
pub use scratch::Scratch;
pub use space::Space;
pub use statistics::{ColumnStatistics, Statistics};
pub use table::{Shape, Table, View};
