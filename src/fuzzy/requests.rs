//! What a block of rows held elsewhere is asked, and how the blocks' responses merge.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Farthest, Model, Moments, Source};
use crate::data::{CellSample, Draw, Rows, Sample, Scaling, Statistics, Table};
use crate::error::{Error, Result};
use crate::runtime::Runtime;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// One of the methods of [`Source`], with its arguments.
#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    Statistics,
    Sample(Draw),
    Cells(Draw),
    Farthest { model: Model, count: usize },
    Moments(Model),
    ColumnMoments(Model),
}

#[derive(Serialize, Deserialize)]
pub(super) enum Response {
    /// With each block's weight, as [`Draw::At`] counts it.
    Statistics(Statistics, Vec<f64>),
    Sample(Sample),
    Cells(CellSample),
    Farthest(Farthest, usize),
    Moments(Box<Moments>),
    /// Bad input is a response, so that the earliest block's fault is named whichever runs first.
    Refusal(String),
}

impl Request {
    pub fn encode(&self, scaling: &Scaling) -> Result<Vec<u8>> {
        encode(&(scaling, self))
    }
}

impl Response {
    /// Merges in the order given, which is that of the rows.
    pub fn merged(responses: &[impl AsRef<[u8]>]) -> Result<Self> {
        let mut responses = responses.iter().map(|response| decode::<Self>(response.as_ref()));
        let first = responses.next().ok_or_else(mismatch)??;
        responses.try_fold(first, |total, later| total.merge(later?))
    }

    fn merge(mut self, later: Self) -> Result<Self> {
        match (&mut self, later) {
            (Self::Refusal(_), _) => {}
            (_, refusal @ Self::Refusal(_)) => return Ok(refusal),
            (Self::Statistics(total, weights), Self::Statistics(later, more)) => {
                total.merge(later);
                weights.extend(more);
            }
            (Self::Sample(total), Self::Sample(later)) => total.append(&later),
            (Self::Cells(total), Self::Cells(later)) => total.append(&later),
            (Self::Farthest(total, count), Self::Farthest(later, _)) => total.merge(&later, *count),
            (Self::Moments(total), Self::Moments(later)) => total.add(&later, 1.0),
            _ => return Err(mismatch()),
        }
        Ok(self)
    }
}

/// One block's response. `table` knows where the block begins.
pub fn respond<'a>(
    request: &[u8],
    table: Table<'a>,
    weights: Option<&'a [f64]>,
    runtime: &Runtime,
) -> Result<Vec<u8>> {
    let (scaling, request) = decode(request)?;
    let rows = match table.weighted(weights) {
        Ok(table) => Rows::new(table, scaling),
        Err(error) => return encode(&Response::Refusal(error.to_string())),
    };
    encode(&match request {
        Request::Statistics => {
            let weight = weights.map_or(rows.shape().rows as f64, |weights| weights.iter().sum());
            Response::Statistics(rows.statistics(runtime)?, vec![weight])
        }
        Request::Sample(draw) => Response::Sample(rows.sample(&draw, runtime)?),
        Request::Cells(draw) => Response::Cells(rows.sample_cells(&draw, runtime)?),
        Request::Farthest { model, count } => {
            Response::Farthest(rows.farthest(&model, count, runtime)?, count)
        }
        Request::Moments(model) => Response::Moments(rows.moments(&model, runtime)?.into()),
        Request::ColumnMoments(model) => {
            Response::Moments(rows.column_moments(&model, runtime)?.into())
        }
    })
}

/// The responses of consecutive blocks, as one.
pub fn merge_responses(responses: &[impl AsRef<[u8]>]) -> Result<Vec<u8>> {
    encode(&Response::merged(responses)?)
}

pub(super) fn mismatch() -> Error {
    Error::Foreign("the blocks' answers do not match the question".into())
}

fn encode(message: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_vec(&(VERSION, message)).map_err(|error| Error::Foreign(error.into()))
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let unreadable = |error| Error::Foreign(Box::new(error));
    let (version, message): (&str, _) = postcard::take_from_bytes(bytes).map_err(unreadable)?;
    if version != VERSION {
        return Err(Error::Value(format!(
            "vsfcm {VERSION} got a message from vsfcm {version}; \
             install one version on the client and on every worker"
        )));
    }
    postcard::from_bytes(message).map_err(unreadable)
}
