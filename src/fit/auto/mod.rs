//! What `preset="auto"` sets from the data.
//!
//! [`scale`] and [`views`] prepare the columns. On a sample, [`start`] takes the partitions that
//! [`candidates`] proposes, has [`crisp`] steps refine them, and keeps the best; [`stretch`] turns
//! it into distance weights, and [`fuzzifier`] makes it as soft as it can bear.

mod candidates;
mod crisp;
pub mod fuzzifier;
mod graph;
mod residuals;
pub mod scale;
pub mod score;
pub mod start;
mod stretch;
pub mod views;
mod ward;
