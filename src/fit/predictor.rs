//! All that a fit keeps in order to place new rows.

use std::sync::Arc;

use ndarray::{Array1, Array2};

use super::intervals;
use crate::data::{Diagnostics, Rows, Scaler, Scaling, Table};
use crate::error::{Error, Result};
use crate::fuzzy::{Assignment, Model, Output, Outputs, Typicality, Writer};
use crate::runtime::Runtime;
use crate::simd::Real;

#[derive(Clone, Debug)]
pub struct Predictor {
    scaler: Arc<Scaler>,
    pub model: Model,
    pub typicality: Typicality,
    /// In the scaled columns, which the model's features may be components of.
    pub centers: Array2<f64>,
    /// The adaptive rule's variance floors, with which a fit can go on. Other rules have none.
    pub floors: Option<Array1<f64>>,
    /// Typicality and the noise cluster must see outlying cells as they are.
    unfenced: Arc<Scaler>,
    intervals: Option<Model>,
    /// For typicality, and for all else.
    writers: [Writer; 2],
}

/// `spreads` are the clusters' mean distances. Possibilistic models bring their own.
pub fn typicality(model: &Model, mut spreads: Array1<f64>) -> Typicality {
    match &model.assignment {
        Assignment::Possibilistic { typicality, .. } => typicality.clone(),
        _ => {
            spreads.zip_mut_with(&model.offsets, |spread, offset| *spread -= offset.min(0.0));
            Typicality { weight: 1.0, exponent: 2.0, spreads }
        }
    }
}

impl Predictor {
    pub fn new(
        scaling: Scaling,
        model: Model,
        typicality: Typicality,
        centers: Array2<f64>,
        floors: Option<Array1<f64>>,
    ) -> Self {
        let unfenced = scaling.is_fenced().then(|| Scaler::new(scaling.unfenced()).into());
        let scaler = Arc::new(Scaler::new(scaling));
        let (unfenced, intervals) =
            (unfenced.unwrap_or_else(|| scaler.clone()), intervals::of(&model));
        Self {
            scaler,
            model,
            typicality,
            centers,
            floors,
            unfenced,
            intervals,
            writers: Default::default(),
        }
    }

    pub fn scaling(&self) -> &Scaling {
        &self.scaler
    }

    pub fn write<F: Real>(
        &self,
        table: Table,
        output: Output,
        outputs: Outputs<F>,
        runtime: &Runtime,
    ) -> Result<Diagnostics> {
        runtime.report("assigning", 0, 0);
        let (scaler, model, writer) = match (output, &self.model.assignment) {
            (Output::Typicality(_), _) | (_, Assignment::Noise { .. }) => {
                (&self.unfenced, &self.model, &self.writers[0])
            }
            _ => (&self.scaler, self.intervals.as_ref().unwrap_or(&self.model), &self.writers[1]),
        };
        writer.write(&self.rows(table, scaler)?, model, output, outputs, runtime)
    }

    /// The rows in the scaled columns. Unless missing values are allowed, slips are at the column's
    /// mean.
    pub fn scaled(&self, table: Table, runtime: &Runtime) -> Result<Array2<f64>> {
        let (count, mut diagnostics, &Scaling { missing, magnitude, .. }) =
            (table.shape.rows, Diagnostics::default(), self.scaling());
        let mut rows = self.rows(table, &self.scaler)?.copy(
            count,
            |row| row,
            Some(&mut diagnostics),
            runtime,
        )?;
        diagnostics.refuse_bad_cells(missing)?;
        if diagnostics.clipped > 0 && !missing {
            rows.mapv_inplace(|x| if x.is_nan() { 0.0 } else { x });
        }
        Ok(if magnitude == 1.0 { rows } else { rows * magnitude })
    }

    /// The centres in the space of [`Self::scaled`].
    pub fn scaled_centers(&self) -> Array2<f64> {
        &self.centers * self.scaler.magnitude
    }

    fn rows<'a>(&self, table: Table<'a>, scaler: &Arc<Scaler>) -> Result<Rows<'a>> {
        let fitted: Vec<_> = scaler.views.iter().map(|view| view.width).collect();
        if table.shape.widths != fitted {
            let got = &table.shape.widths;
            return Err(Error::Value(format!("the fit had {fitted:?} columns, got {got:?}")));
        }
        Ok(Rows::sharing(table, scaler.clone()))
    }
}
