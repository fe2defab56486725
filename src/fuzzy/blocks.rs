//! A source whose rows lie in blocks elsewhere: questions go out, and only answers come back.

use std::sync::OnceLock;

use super::questions::{Answer, Question, mismatch};
use super::{Farthest, Model, Moments, Source};
use crate::data::{Draw, Sample, Scaling, Shape, Statistics};
use crate::error::{Error, Result};
use crate::runtime::Runtime;

/// A question, and the numbers of the blocks that are to [answer](super::answer) it.
pub type Errand = (Vec<u8>, std::ops::Range<usize>);

pub struct Blocks<C> {
    shape: Shape,
    count: usize,
    scaling: Scaling,
    /// Each block's weight, known after the first statistics.
    weights: OnceLock<Vec<f64>>,
    courier: C,
}

impl<C: Fn(Vec<Errand>) -> Result<Vec<Vec<u8>>> + Sync> Blocks<C> {
    /// `courier` brings back the answers in the blocks' order, and may
    /// [merge](super::merge_answers) neighbours on the way.
    pub fn new(shape: Shape, count: usize, courier: C) -> Self {
        let scaling = Scaling::unchanged(shape.widths.iter().copied());
        Self { shape, count, scaling, weights: OnceLock::new(), courier }
    }

    fn ask_all(&self, question: Question, runtime: &Runtime) -> Result<Answer> {
        self.ask(vec![(question.encode(&self.scaling)?, 0..self.count)], runtime)
    }

    fn ask_moments(&self, question: Question, runtime: &Runtime) -> Result<Moments> {
        let Answer::Moments(moments) = self.ask_all(question, runtime)? else {
            return Err(mismatch());
        };
        Ok(moments)
    }

    fn ask(&self, errands: Vec<Errand>, runtime: &Runtime) -> Result<Answer> {
        runtime.check()?;
        match Answer::merged(&(self.courier)(errands)?)? {
            Answer::Refusal(problem) => Err(Error::Value(problem)),
            answer => Ok(answer),
        }
    }

    /// Gives each block its own positions. Blocks that get none are not read.
    fn share_out(&self, mut positions: &[f64], runtime: &Runtime) -> Result<Vec<Errand>> {
        if self.weights.get().is_none() {
            self.statistics(runtime)?;
        }
        let weights = self.weights.get().ok_or_else(mismatch)?;
        let last = weights.iter().rposition(|&weight| weight > 0.0).unwrap_or(0);
        let (mut errands, mut start) = (Vec::new(), 0.0);
        for (block, weight) in weights[..=last].iter().enumerate() {
            // Rounding can put a position just past the end.
            let end = if block == last { f64::INFINITY } else { start + weight };
            let own;
            (own, positions) = positions.split_at(positions.partition_point(|&at| at < end));
            if !own.is_empty() || (block == last && errands.is_empty()) {
                let question =
                    Question::Sample(Draw::At(own.iter().map(|at| at - start).collect()));
                errands.push((question.encode(&self.scaling)?, block..block + 1));
            }
            start = end;
        }
        Ok(errands)
    }
}

impl<C: Fn(Vec<Errand>) -> Result<Vec<Vec<u8>>> + Sync> Source for Blocks<C> {
    fn shape(&self) -> &Shape {
        &self.shape
    }

    fn rescale(&mut self, scaling: Scaling) {
        self.scaling = scaling;
    }

    fn statistics(&self, runtime: &Runtime) -> Result<Statistics> {
        let answer = self.ask_all(Question::Statistics, runtime)?;
        let Answer::Statistics(statistics, weights) = answer else { return Err(mismatch()) };
        self.weights.get_or_init(|| weights);
        Ok(statistics)
    }

    fn sample(&self, draw: &Draw, runtime: &Runtime) -> Result<Sample> {
        let answer = match draw {
            Draw::All => self.ask_all(Question::Sample(Draw::All), runtime)?,
            Draw::At(positions) => self.ask(self.share_out(positions, runtime)?, runtime)?,
        };
        let Answer::Sample(sample) = answer else { return Err(mismatch()) };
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
        let answer = self.ask_all(Question::Farthest { model: model.clone(), count }, runtime)?;
        let Answer::Farthest(farthest, _) = answer else { return Err(mismatch()) };
        Ok(farthest)
    }

    fn moments(&self, model: &Model, runtime: &Runtime) -> Result<Moments> {
        self.ask_moments(Question::Moments(model.clone()), runtime)
    }

    fn column_moments(&self, model: &Model, runtime: &Runtime) -> Result<Moments> {
        self.ask_moments(Question::ColumnMoments(model.clone()), runtime)
    }
}
