//! Converges on ever larger samples of a long table, so that all its rows need few passes.

use fastrand::Rng;

use crate::data::{CellSample, Rows, Sample, Scaling, Space};
use crate::error::Result;
use crate::fit::categories::SampleCodes;
use crate::fit::pilot::Data;
use crate::fit::sampled::coded_rows_in;
use crate::fit::scale::Scaled;
use crate::fuzzy::{Estimate, Method, Model, Problem};
use crate::methods::adaptive::Adaptive;

/// Each sample is this many times the one before it, and the first has at least so many rows.
const GROWTH: usize = 4;
const MIN_ROWS: usize = 8000;
/// With fewer cells for each coordinate of the centres, a sample saves all rows no step.
const CELLS_PER_COORDINATE: f64 = 100.0;
const MAX_CELLS: f64 = (1 << 22) as f64;
const MAX_STEPS: usize = 100;

/// Draws rows as the model reads them.
#[derive(Clone, Copy)]
pub struct Sampler<'a> {
    pub data: Data<'a>,
    pub scaled: &'a Scaled,
    /// If the rows are sparse, how many cells each has.
    pub cells: Option<f64>,
}

pub enum Drawn {
    Cells(CellSample),
    Dense(Sample, Option<SampleCodes>),
}

impl Sampler<'_> {
    pub fn draw(self, count: usize, rng: &mut Rng) -> Result<Drawn> {
        if self.cells.is_some() {
            return self.data.sample_cells(count, rng).map(Drawn::Cells);
        }
        let mut sample = self.data.sample(count, rng)?;
        let codes = self.scaled.split(&mut sample);
        Ok(Drawn::Dense(sample, codes))
    }

    pub fn rows<'d>(self, drawn: &'d Drawn) -> Result<Rows<'d>> {
        let Scaling { missing, ref features, .. } = *self.data.scaling;
        match drawn {
            Drawn::Cells(cells) => cells.rows(self.data.scaling),
            Drawn::Dense(sample, codes) => {
                let unchanged = Scaling::unchanged([sample.rows.ncols()]);
                coded_rows_in(
                    sample,
                    codes.as_ref(),
                    Scaling { missing, features: features.clone(), ..unchanged },
                )
            }
        }
    }

    /// The last sample locates the clusters more finely than a fit needs, so that one pass over
    /// all rows can show that it has converged. `problem` is that of all rows.
    pub fn converge(
        self,
        (mut model, is_clear): (Model, bool),
        method: &Adaptive,
        problem: Problem,
        rng: &mut Rng,
    ) -> Result<Model> {
        let Data { space, runtime, .. } = self.data;
        let ample = 2.0 * method.recipe.ample_rows * model.clusters() as f64;
        let cells = self.cells.unwrap_or(space.width() as f64);
        let most = ample.min(MAX_CELLS / cells) as usize;
        let telling = CELLS_PER_COORDINATE * model.clusters() as f64 * space.width() as f64 / cells;
        let least = MIN_ROWS.max(most / GROWTH.pow(2)).max(telling as usize);
        let mut counts: Vec<_> = std::iter::successors(Some(most), |count| Some(count / GROWTH))
            .take_while(|&count| count >= least)
            .collect();
        // Clear clusters need no steps, so only an ample sample spares them a pass.
        counts
            .retain(|&count| 3 * count <= space.present && (!is_clear || count >= ample as usize));
        for count in counts.into_iter().rev() {
            let drawn = self.draw(count, rng)?;
            let mut rows = self.rows(&drawn)?;
            rows.table.shape.single_precision = true;
            rows.pack::<f32>(runtime)?;
            let space = &Space { weight: count as f64, present: count, ..problem.space.clone() };
            let estimate = Estimate { model: model.clone(), method: Box::new(method.clone()) };
            let solution = Problem {
                source: &rows,
                space,
                max_iter: MAX_STEPS.min(problem.max_iter),
                stage: "starting",
                ..problem
            }
            .iterate(estimate)?;
            // A small cluster may have no rows in the sample.
            if method.admits(&solution.moments) {
                model = solution.next.unwrap_or(solution.model);
            }
        }
        Ok(model)
    }
}
