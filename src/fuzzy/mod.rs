//! The one pass and the one solver loop that serve every method.
//!
//! For each tile of rows, in cache: [`distances`] to the centres, their [`assignment`] to moment
//! weights, and the sums that make the [`Moments`]. A [`Method`] turns moments into the next
//! [`Model`]. No n x c array exists until a [`Writer`] is asked for one.

mod accumulate;
mod assignment;
mod blocks;
mod cells;
mod conditional;
mod coverage;
mod distances;
mod farthest;
mod forms;
mod geometry;
mod memberships;
mod metric;
mod mixture;
mod model;
mod moments;
mod nearest;
mod neighborhoods;
mod outputs;
mod pairs;
mod panel;
mod partition;
mod pass;
mod requests;
mod scatter;
mod shares;
mod solver;
mod source;
mod viewpoints;
mod whitening;

pub use blocks::{Blocks, Task};
pub use farthest::Farthest;
pub use geometry::Geometry;
pub use mixture::{Mixture, Tails};
pub use model::{Assignment, Collaboration, Consensus, Model, Typicality};
pub use moments::{Census, Moments};
pub use neighborhoods::Neighborhoods;
pub use outputs::{Output, Outputs, Writer};
pub use pairs::pair_squares;
pub use requests::{merge_responses, respond};
pub(crate) use shares::Sharing;
pub use solver::{Estimate, Method, Problem, Solution, Step, Tolerance};
pub use source::Source;
pub use viewpoints::Viewpoints;
