//! Fuzzy clustering with feature weights and a density-peak start.
//!
//! Each module uses only those listed after it: `bindings`, `segment`, `fit`, `validity`,
//! `methods`, `fuzzy`, `density`, `data`, `linalg`, `runtime`, `simd`, `error`.

#![deny(unsafe_code)]

#[cfg(feature = "python")]
mod bindings;
pub mod data;
pub mod density;
pub mod error;
pub mod fit;
pub mod fuzzy;
pub mod linalg;
pub mod methods;
pub mod runtime;
pub mod segment;
pub mod simd;
pub mod validity;

pub use error::{Error, Result};
pub use runtime::Runtime;
