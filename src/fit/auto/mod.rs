//! What `preset="auto"` sets from the data.

pub mod fuzzifier;
pub mod scale;
pub mod start;
pub mod views;
