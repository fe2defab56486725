//! All that a fit keeps in order to place new rows.

use std::sync::Arc;

use ndarray::{Array1, Array2};

use crate::data::{Findings, Rows, Scaler, Scaling, Table};
use crate::error::{Error, Result};
use crate::fuzzy::{Assignment, Model, Output, Outputs, Typicality, Writer};
use crate::runtime::Runtime;
use crate::simd::Real;

#[derive(Clone, Debug)]
pub struct Predictor {
    pub scaling: Arc<Scaler>,
    pub model: Model,
    pub typicality: Typicality,
    pub(super) writer: Writer,
}

impl Predictor {
    /// `spreads` are the clusters' mean distances. Possibilistic models bring their own.
    pub fn new(scaling: Scaling, model: Model, mut spreads: Array1<f64>) -> Self {
        let typicality = match &model.assignment {
            Assignment::Possibilistic { typicality, .. } => typicality.clone(),
            _ => {
                spreads.zip_mut_with(&model.offsets, |spread, offset| *spread -= offset.min(0.0));
                Typicality { weight: 1.0, exponent: 2.0, spreads }
            }
        };
        Self { scaling: Scaler::new(scaling).into(), model, writer: Writer::default(), typicality }
    }

    pub fn write<F: Real>(
        &self,
        table: Table,
        output: Output,
        outputs: Outputs<F>,
        runtime: &Runtime,
    ) -> Result<Findings> {
        runtime.report("assigning", 0, 0);
        self.writer.write(&self.rows(table)?, &self.model, output, outputs, runtime)
    }

    /// The rows in the scaled space, centred on the fitted data's mean, without constant columns.
    pub fn scaled(&self, table: Table, runtime: &Runtime) -> Result<Array2<f64>> {
        let (count, mut findings) = (table.shape.rows, Findings::default());
        let rows = self.rows(table)?.copy(count, |row| row, Some(&mut findings), runtime)?;
        findings.refuse_bad_cells(self.scaling.gaps)?;
        Ok(if self.scaling.magnitude == 1.0 { rows } else { rows * self.scaling.magnitude })
    }

    /// The centres in the space of [`Self::scaled`].
    pub fn scaled_centers(&self) -> Array2<f64> {
        &self.model.centers * self.scaling.magnitude
    }

    fn rows<'a>(&self, table: Table<'a>) -> Result<Rows<'a>> {
        let fitted: Vec<_> = self.scaling.views.iter().map(|view| view.width).collect();
        if table.shape.widths != fitted {
            let got = &table.shape.widths;
            return Err(Error::Value(format!("the fit had {fitted:?} columns, got {got:?}")));
        }
        Ok(Rows::sharing(table, self.scaling.clone()))
    }
}
