//! The input: where it lies, how it is scaled, and how it reaches the kernels in tiles.

mod coefficients;
mod diagnostics;
mod encoded;
mod feature_map;
mod filler;
mod memory;
mod reader;
mod row_scaling;
mod rows;
mod sample;
mod scaler;
mod scaling;
mod scratch;
mod space;
mod statistics;
mod table;
mod view;

pub use diagnostics::Diagnostics;
pub use encoded::Encoded;
pub use feature_map::{FeatureMap, Projection};
pub use filler::Filler;
pub use memory::{Lines, filled, reserved, zeros};
pub use reader::{Reader, Tile};
pub use rows::{MAX_PANELS, Rows, Work};
pub use sample::{Draw, Sample, spread_rows};
pub use scaler::Scaler;
pub use scaling::{Column, Curve, CurveKind, RowScaling, Scaling, ViewScaling};
pub use scratch::Scratch;
pub use space::Space;
pub use statistics::{ColumnStatistics, Statistics};
pub use table::{Shape, Table};
pub use view::View;
