//! All that a fit keeps in order to place new rows.

use std::sync::Arc;

use ndarray::{Array1, Array2};

use super::intervals;
use crate::data::{Cells, Diagnostics, Rows, Scaler, Scaling, Table};
use crate::error::{Error, Result};
use crate::fuzzy::{Assignment, Model, Output, Outputs, Typicality, Writer};
use crate::runtime::Runtime;
use crate::simd::Real;

#[derive(Clone, Debug)]
pub struct Predictor {
    /// To the scaled columns, among which categories are indicators.
    columns: Arc<Scaler>,
    /// To the model's features. It is the same, unless the model reads the categories' codes.
    scaler: Arc<Scaler>,
    pub model: Model,
    pub typicality: Typicality,
    /// The clusters' means in the scaled columns, which the model's own centres need not be.
    pub centers: Array2<f64>,
    /// The adaptive rule's floors, of the features and then of the levels, with which a fit can go
    /// on. Other rules have none.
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
        let numbers = model.level_costs().map(|_| Scaler::new(scaling.without_indicators()).into());
        let columns = Arc::new(Scaler::new(scaling));
        let scaler = numbers.unwrap_or_else(|| columns.clone());
        let unfenced = scaler.is_fenced().then(|| Scaler::new(scaler.unfenced()).into());
        let (unfenced, intervals) =
            (unfenced.unwrap_or_else(|| scaler.clone()), intervals::of(&model));
        Self {
            columns,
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
        &self.columns
    }

    pub fn allowing_missing(&self, missing: bool) -> Self {
        let Self { model, typicality, centers, floors, .. } = self.clone();
        Self::new(Scaling { missing, ..self.scaling().clone() }, model, typicality, centers, floors)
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

    /// The rows in the scaled columns. Unless missing values are allowed, typos are at the column's
    /// mean.
    pub fn scaled(&self, table: Table, runtime: &Runtime) -> Result<Array2<f64>> {
        let (count, mut diagnostics, &Scaling { missing, magnitude, .. }) =
            (table.shape.rows, Diagnostics::default(), self.scaling());
        let mut rows = self.rows(table, &self.columns)?.copy(
            count,
            |row| row,
            Some(&mut diagnostics),
            runtime,
        )?;
        diagnostics.refuse_bad_cells(missing)?;
        if (diagnostics.clipped > 0 || self.columns.has_indicators()) && !missing {
            rows.mapv_inplace(|x| if x.is_nan() { 0.0 } else { x });
        }
        Ok(if magnitude == 1.0 { rows } else { rows * magnitude })
    }

    /// [`Self::scaled`] as baselines and cells, if the rows are sparse and their scaling allows it.
    pub fn scaled_cells(
        &self,
        table: Table,
        runtime: &Runtime,
    ) -> Result<Option<(Array1<f64>, Cells<f64>)>> {
        let all: Vec<_> = (0..table.shape.rows).collect();
        let rows = self.rows(table, &Scaler::new(self.columns.unfenced().to_columns()).into())?;
        if rows.stored_cells().is_none() {
            return Ok(None);
        }
        let (mut diagnostics, magnitude) = (Diagnostics::default(), self.columns.magnitude);
        let mut cells = rows.copy_cells(&all, Some(&mut diagnostics), runtime)?;
        diagnostics.refuse_bad_cells(false)?;
        cells.values.iter_mut().for_each(|value| *value *= magnitude);
        Ok(Some((&rows.scaler().baselines().values * magnitude, cells)))
    }

    /// The centres in the space of [`Self::scaled`].
    pub fn scaled_centers(&self) -> Array2<f64> {
        &self.centers * self.scaler.magnitude
    }

    fn rows<'a>(&self, table: Table<'a>, scaler: &Arc<Scaler>) -> Result<Rows<'a>> {
        if !self.columns.fits(&table.shape) {
            let fitted: Vec<_> = self.columns.views.iter().map(|view| view.width).collect();
            let got = &table.shape.widths;
            return Err(Error::Value(format!("the fit had {fitted:?} columns, got {got:?}")));
        }
        Ok(Rows::sharing(table, scaler.clone()))
    }
}
