//! A source whose rows lie in blocks elsewhere: requests go out, and only responses come back.

use std::sync::OnceLock;

use super::requests::{Request, Response, mismatch};
use super::{Farthest, Model, Moments, Source};
use crate::data::{CellSample, Draw, Sample, Scaling, Shape, Statistics};
use crate::error::{Error, Result};
use crate::runtime::Runtime;

/// A request, and the numbers of the blocks that are to [answer](super::answer) it.
pub type Task = (Vec<u8>, std::ops::Range<usize>);

pub struct Blocks<C> {
    shape: Shape,
    count: usize,
    scaling: Scaling,
    /// Each block's weight, known after the first statistics.
    weights: OnceLock<Vec<f64>>,
    transport: C,
}

impl<C: Fn(Vec<Task>) -> Result<Vec<Vec<u8>>> + Sync> Blocks<C> {
    /// `transport` brings back the responses in the blocks' order, and may
    /// [merge](super::merge_answers) neighbours on the way.
    pub fn new(shape: Shape, count: usize, transport: C) -> Self {
        let scaling = Scaling::of(&shape);
        Self { shape, count, scaling, weights: OnceLock::new(), transport }
    }

    fn ask_all(&self, request: Request, runtime: &Runtime) -> Result<Response> {
        self.ask(vec![(request.encode(&self.scaling)?, 0..self.count)], runtime)
    }

    fn ask_moments(&self, request: Request, runtime: &Runtime) -> Result<Moments> {
        let Response::Moments(moments) = self.ask_all(request, runtime)? else {
            return Err(mismatch());
        };
        Ok(*moments)
    }

    fn ask(&self, tasks: Vec<Task>, runtime: &Runtime) -> Result<Response> {
        runtime.check()?;
        match Response::merged(&(self.transport)(tasks)?)? {
            Response::Refusal(problem) => Err(Error::Value(problem)),
            response => Ok(response),
        }
    }

    /// Gives each block its own positions. Blocks that get none are not read.
    fn ask_drawn(
        &self,
        request: fn(Draw) -> Request,
        draw: &Draw,
        runtime: &Runtime,
    ) -> Result<Response> {
        let Draw::At(positions) = draw else { return self.ask_all(request(Draw::All), runtime) };
        let mut positions = &positions[..];
        if self.weights.get().is_none() {
            self.statistics(runtime)?;
        }
        let weights = self.weights.get().ok_or_else(mismatch)?;
        let last = weights.iter().rposition(|&weight| weight > 0.0).unwrap_or(0);
        let (mut tasks, mut start) = (Vec::new(), 0.0);
        for (block, weight) in weights[..=last].iter().enumerate() {
            // Rounding can put a position just past the last block.
            let end = if block == last { f64::INFINITY } else { start + weight };
            let own;
            (own, positions) = positions.split_at(positions.partition_point(|&at| at < end));
            if !own.is_empty() || (block == last && tasks.is_empty()) {
                let request = request(Draw::At(own.iter().map(|at| at - start).collect()));
                tasks.push((request.encode(&self.scaling)?, block..block + 1));
            }
            start = end;
        }
        self.ask(tasks, runtime)
    }
}

impl<C: Fn(Vec<Task>) -> Result<Vec<Vec<u8>>> + Sync> Source for Blocks<C> {
    fn shape(&self) -> &Shape {
        &self.shape
    }

    fn rescale(&mut self, scaling: Scaling) {
        self.scaling = scaling;
    }

    fn statistics(&self, runtime: &Runtime) -> Result<Statistics> {
        let response = self.ask_all(Request::Statistics, runtime)?;
        let Response::Statistics(statistics, weights) = response else { return Err(mismatch()) };
        self.weights.get_or_init(|| weights);
        Ok(statistics)
    }

    fn sample(&self, draw: &Draw, runtime: &Runtime) -> Result<Sample> {
        let response = self.ask_drawn(Request::Sample, draw, runtime)?;
        let Response::Sample(sample) = response else { return Err(mismatch()) };
        Ok(sample)
    }

    fn sample_cells(&self, draw: &Draw, runtime: &Runtime) -> Result<CellSample> {
        let response = self.ask_drawn(Request::Cells, draw, runtime)?;
        let Response::Cells(sample) = response else { return Err(mismatch()) };
        Ok(sample)
    }

    fn offers_every_row(&self) -> Result<()> {
        Err(Error::Value(
            "exact CDCI and HDCCI compare every pair of rows, which cannot be distributed over a \
             Dask array; init=\"cdci\", init=\"hdcci\" and the start and density viewpoint of \
             preset=\"paper\" need them. Use preset=\"auto\" and init=\"auto\", which work from a \
             sample; or give init and viewpoints as arrays; or pass X.compute()"
                .into(),
        ))
    }

    fn farthest(&self, model: &Model, count: usize, runtime: &Runtime) -> Result<Farthest> {
        let response = self.ask_all(Request::Farthest { model: model.clone(), count }, runtime)?;
        let Response::Farthest(farthest, _) = response else { return Err(mismatch()) };
        Ok(farthest)
    }

    fn moments(&self, model: &Model, runtime: &Runtime) -> Result<Moments> {
        self.ask_moments(Request::Moments(model.clone()), runtime)
    }

    fn column_moments(&self, model: &Model, runtime: &Runtime) -> Result<Moments> {
        self.ask_moments(Request::ColumnMoments(model.clone()), runtime)
    }
}
