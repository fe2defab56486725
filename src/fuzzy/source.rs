//! The only operations on the data that scaling, starts and the solver may use.

use super::farthest::farthest;
use super::{Farthest, Model, Moments, pass};
use crate::data::{CellSample, Draw, Rows, Sample, Scaling, Shape, Statistics};
use crate::error::{Error, Result};
use crate::runtime::Runtime;

/// Exact density peaks need dense rows, which sparse input may have this many cells of.
const MAX_DENSIFIED_CELLS: usize = 1 << 25;

/// Rows in memory or in distributed blocks. Every response merges across blocks of rows, and is
/// given in the scaling last set.
pub trait Source: Sync {
    fn shape(&self) -> &Shape;

    fn rescale(&mut self, scaling: Scaling);

    fn statistics(&self, runtime: &Runtime) -> Result<Statistics>;

    fn sample(&self, draw: &Draw, runtime: &Runtime) -> Result<Sample>;

    /// The scaling has no fences, and the rows have no missing values.
    fn sample_cells(&self, draw: &Draw, runtime: &Runtime) -> Result<CellSample>;

    /// Fails if the source cannot gather all of its rows in memory.
    fn offers_every_row(&self) -> Result<()> {
        Ok(())
    }

    /// For exact density peaks.
    fn every_row(&self, runtime: &Runtime) -> Result<Sample> {
        self.offers_every_row()?;
        self.sample(&Draw::All, runtime)
    }

    /// Up to `count` rows, by their distance to the nearest of the model's centres.
    fn farthest(&self, model: &Model, count: usize, runtime: &Runtime) -> Result<Farthest>;

    /// Lets later passes run in `f32`.
    fn allow_single_precision(&mut self) {}

    /// Gets ready for many passes.
    fn expect_passes(&self, _runtime: &Runtime) -> Result<()> {
        Ok(())
    }

    fn moments(&self, model: &Model, runtime: &Runtime) -> Result<Moments>;

    /// With `S1` and `S2` of the scaled columns, whatever the model's geometry and features.
    fn column_moments(&self, model: &Model, runtime: &Runtime) -> Result<Moments>;
}

macro_rules! in_own_precision {
    ($rows:ident, $($kernel:ident)::+($($argument:expr),*)) => {
        if $rows.shape().single_precision {
            $($kernel)::+::<f32>($rows, $($argument),*)
        } else {
            $($kernel)::+::<f64>($rows, $($argument),*)
        }
    };
}

impl Source for Rows<'_> {
    fn shape(&self) -> &Shape {
        &self.table.shape
    }

    fn rescale(&mut self, scaling: Scaling) {
        self.set_scaling(scaling);
    }

    fn statistics(&self, runtime: &Runtime) -> Result<Statistics> {
        in_own_precision!(self, Rows::statistics_in(runtime))
    }

    fn sample(&self, draw: &Draw, runtime: &Runtime) -> Result<Sample> {
        self.draw(draw, runtime)
    }

    fn sample_cells(&self, draw: &Draw, runtime: &Runtime) -> Result<CellSample> {
        self.draw_cells(draw, runtime)
    }

    fn offers_every_row(&self) -> Result<()> {
        let Shape { rows, contents, .. } = self.shape();
        let cells = rows.saturating_mul(self.table.width());
        if contents.iter().any(|view| view.is_sparse) && cells > MAX_DENSIFIED_CELLS {
            return Err(Error::Value(format!(
                "exact density peaks need dense rows, and this sparse matrix would have {cells} \
                 cells, over the limit of {MAX_DENSIFIED_CELLS}. Use preset=\"auto\" and \
                 init=\"auto\", or give init and viewpoints as arrays"
            )));
        }
        Ok(())
    }

    fn farthest(&self, model: &Model, count: usize, runtime: &Runtime) -> Result<Farthest> {
        in_own_precision!(self, farthest(model, count, runtime))
    }

    fn allow_single_precision(&mut self) {
        self.table.shape.single_precision = true;
        // This drops any packed copy, which would be in the other precision.
        self.set_scaling(Scaling::clone(self.scaler()));
    }

    fn expect_passes(&self, runtime: &Runtime) -> Result<()> {
        in_own_precision!(self, Rows::pack(runtime))
    }

    fn moments(&self, model: &Model, runtime: &Runtime) -> Result<Moments> {
        in_own_precision!(self, pass::moments(model, runtime))
    }

    fn column_moments(&self, model: &Model, runtime: &Runtime) -> Result<Moments> {
        in_own_precision!(self, pass::column_moments(model, runtime))
    }
}
