//! Turns a [`Predictor`] into named arrays and back, for pickles and saved files.
//!
//! The names are a published format (`docs/saving.md`): they stay when the structs change.

use std::collections::BTreeMap;

use ndarray::{Array, Array1, ArrayD, Dimension, IntoDimension, arr0};

use super::Predictor;
use crate::data::{Column, Logarithm, RowScaling, Scaler, Scaling, ViewScaling};
use crate::error::{Error, Result};
use crate::fuzzy::{Assignment, Collaboration, Consensus, Geometry, Model, Typicality};

/// A view's row scaling is stored as its place in this list.
const ROW_SCALINGS: [Option<RowScaling>; 3] =
    [None, Some(RowScaling::UnitLength), Some(RowScaling::ZScore)];

/// What an array's values must be, in words and as a test.
type Rule = (&'static str, fn(f64) -> bool);

const NUMBER: Rule = ("a number", |x| !x.is_nan());
const FINITE: Rule = ("finite", f64::is_finite);
const AT_LEAST_ZERO: Rule = ("0 or more", |x| x >= 0.0);
const WEIGHT: Rule = ("finite and 0 or more", |x| x.is_finite() && x >= 0.0);
const POSITIVE: Rule = ("finite and above 0", |x| x.is_finite() && x > 0.0);
const EXPONENT: Rule = ("finite and above 1", |x| x.is_finite() && x > 1.0);
const SHARE: Rule = ("from 0 to 1", |x| (0.0..=1.0).contains(&x));
const FLAG: Rule = ("0 or 1", |x| [0.0, 1.0].contains(&x));
const ROW_SCALING: Rule = ("0, 1 or 2", |x| [0.0, 1.0, 2.0].contains(&x));
const WIDTH: Rule = ("a count", |x| x.fract() == 0.0 && (1.0..=f64::from(u32::MAX)).contains(&x));

#[derive(Default)]
pub struct Stored(pub BTreeMap<String, ArrayD<f64>>);

impl From<Predictor> for Stored {
    fn from(Predictor { scaling, model, typicality, .. }: Predictor) -> Self {
        let mut stored = Self::default();
        stored.put_scaling(&scaling);
        // No `..`: a new field must be given a place in the format, or be left out on purpose.
        let Model { centers, geometry, factors: _, offsets, unit, assignment } = model;
        stored.put("centers", centers);
        if let Geometry::Diagonal(weights) = geometry {
            stored.put("distance_weights", weights);
        }
        stored.put("offsets", offsets);
        stored.put("distance_unit", arr0(unit));
        stored.put_assignment(assignment);
        let Typicality { weight, exponent, spreads } = typicality;
        stored.put("typicality_weight", arr0(weight));
        stored.put("typicality_exponent", arr0(exponent));
        stored.put("spreads", spreads);
        stored
    }
}

impl TryFrom<Stored> for Predictor {
    type Error = Error;

    /// Checks every shape and range that the kernels rely on.
    fn try_from(mut stored: Stored) -> Result<Self> {
        let scaling = stored.take_scaling()?;
        let shape = (stored.length("spreads"), scaling.live_columns().count());
        let typicality = Typicality {
            weight: stored.number("typicality_weight", POSITIVE)?,
            exponent: stored.number("typicality_exponent", EXPONENT)?,
            spreads: stored.take("spreads", shape.0, NUMBER)?,
        };
        let model = Model {
            centers: stored.take("centers", shape, FINITE)?,
            geometry: stored
                .optional("distance_weights", shape, WEIGHT)?
                .map_or(Geometry::Euclidean, Geometry::Diagonal),
            factors: Array1::ones(shape.0),
            offsets: stored
                .optional("offsets", shape.0, FINITE)?
                .unwrap_or_else(|| Array1::zeros(shape.0)),
            unit: stored.number("distance_unit", AT_LEAST_ZERO)?,
            assignment: stored.take_assignment(scaling.views.len(), &typicality)?,
        };
        match stored.0.keys().next() {
            Some(name) => Err(Error::Value(format!("the model has no use for {name:?}"))),
            None => Ok(Self {
                scaling: Scaler::new(scaling).into(),
                model,
                typicality,
                writer: Default::default(),
            }),
        }
    }
}

impl Stored {
    fn put(&mut self, name: &str, values: Array<f64, impl Dimension>) {
        self.0.insert(name.into(), values.into_dyn());
    }

    fn put_scaling(&mut self, Scaling { views, columns, magnitude, gaps }: &Scaling) {
        let code = |view: &ViewScaling| match view.rows {
            None => 0.0,
            Some(RowScaling::UnitLength) => 1.0,
            Some(RowScaling::ZScore) => 2.0,
        };
        self.put("widths", Array1::from_iter(views.iter().map(|view| view.width as f64)));
        self.put("row_scalings", Array1::from_iter(views.iter().map(code)));
        let fields = |&Column { low, high, logarithm, origin, unit }: &Column| {
            let (shift, width) = logarithm.map_or((0.0, 0.0), |log| (log.shift, log.width));
            [low, high, shift, width, origin, unit]
        };
        let names = ["low", "high", "log_shift", "log_width", "origin", "unit"];
        for (place, name) in names.into_iter().enumerate() {
            self.put(name, Array1::from_iter(columns.iter().map(|column| fields(column)[place])));
        }
        self.put("magnitude", arr0(*magnitude));
        self.put("gaps", arr0(f64::from(*gaps)));
    }

    fn put_assignment(&mut self, assignment: Assignment) {
        if !matches!(assignment, Assignment::Crisp) {
            self.put("m", arr0(assignment.m()));
        }
        match assignment {
            Assignment::Crisp | Assignment::Fuzzy { m: _ } => {}
            Assignment::Noise { m: _, distance } => self.put("noise_distance", arr0(distance)),
            // Its typicality is the predictor's.
            Assignment::Possibilistic { m: _, membership_weight, typicality: _ } => {
                self.put("membership_weight", arr0(membership_weight));
            }
            Assignment::Collaborative { m: _, views } => {
                let Collaboration { strength, factors, weights, consensus } = views;
                self.put("collaboration", arr0(strength));
                self.put("view_factors", Array1::from(factors));
                self.put("view_weights", Array1::from(weights));
                self.put("geometric", arr0(f64::from(consensus == Consensus::Geometric)));
            }
        }
    }

    fn take_scaling(&mut self) -> Result<Scaling> {
        let count = self.length("widths");
        let widths = self.take("widths", count, WIDTH)?;
        let codes = self.take("row_scalings", count, ROW_SCALING)?;
        let view = |(&width, &code): (&f64, &f64)| ViewScaling {
            width: width as usize,
            rows: ROW_SCALINGS[code as usize],
        };
        let views = widths.iter().zip(&codes).map(view).collect();
        let width = widths.sum() as usize;
        let (low, high) = (self.take("low", width, NUMBER)?, self.take("high", width, NUMBER)?);
        let log_shift = self.take("log_shift", width, FINITE)?;
        let log_width = self.take("log_width", width, WEIGHT)?;
        let origin = self.take("origin", width, FINITE)?;
        let unit = self.take("unit", width, AT_LEAST_ZERO)?;
        let column = |k: usize| Column {
            low: low[k],
            high: high[k],
            logarithm: (log_width[k] > 0.0)
                .then_some(Logarithm { shift: log_shift[k], width: log_width[k] }),
            origin: origin[k],
            unit: unit[k],
        };
        Ok(Scaling {
            views,
            columns: (0..width).map(column).collect(),
            magnitude: self.number("magnitude", POSITIVE)?,
            gaps: self.number("gaps", FLAG)? == 1.0,
        })
    }

    fn take_assignment(&mut self, views: usize, typicality: &Typicality) -> Result<Assignment> {
        if !self.0.contains_key("m") {
            return Ok(Assignment::Crisp);
        }
        let m = self.number("m", EXPONENT)?;
        Ok(if self.0.contains_key("noise_distance") {
            Assignment::Noise { m, distance: self.number("noise_distance", AT_LEAST_ZERO)? }
        } else if self.0.contains_key("membership_weight") {
            let membership_weight = self.number("membership_weight", WEIGHT)?;
            Assignment::Possibilistic { m, membership_weight, typicality: typicality.clone() }
        } else if self.0.contains_key("collaboration") {
            let views = Collaboration {
                strength: self.number("collaboration", SHARE)?,
                factors: self.take("view_factors", views, SHARE)?.to_vec(),
                weights: self.take("view_weights", views, SHARE)?.to_vec(),
                consensus: match self.number("geometric", FLAG)? {
                    1.0 => Consensus::Geometric,
                    _ => Consensus::Arithmetic,
                },
            };
            Assignment::Collaborative { m, views }
        } else {
            Assignment::Fuzzy { m }
        })
    }

    /// At least 1, so that taking an empty array at this length fails.
    fn length(&self, name: &str) -> usize {
        self.0.get(name).map_or(1, |values| values.len().max(1))
    }

    fn number(&mut self, name: &str, rule: Rule) -> Result<f64> {
        Ok(self.take(name, (), rule)?.into_scalar())
    }

    fn take<D: Dimension>(
        &mut self,
        name: &str,
        shape: impl IntoDimension<Dim = D>,
        rule: Rule,
    ) -> Result<Array<f64, D>> {
        let values = self.optional(name, shape, rule)?;
        values.ok_or_else(|| Error::Value(format!("the model lacks {name:?}")))
    }

    fn optional<D: Dimension>(
        &mut self,
        name: &str,
        shape: impl IntoDimension<Dim = D>,
        (words, holds): Rule,
    ) -> Result<Option<Array<f64, D>>> {
        let Some(values) = self.0.remove(name) else { return Ok(None) };
        let fault = |problem: String| Error::Value(format!("the model's {name:?} {problem}"));
        let shape = shape.into_dimension();
        if values.shape() != shape.slice() {
            return Err(fault(format!("has shape {:?}, not {shape:?}", values.shape())));
        }
        if let Some(value) = values.iter().find(|&&value| !holds(value)) {
            return Err(fault(format!("holds {value}, which is not {words}")));
        }
        Ok(Array::from_shape_vec(shape, values.iter().copied().collect()).ok())
    }
}
