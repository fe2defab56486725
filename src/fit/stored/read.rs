//! Builds a predictor from kinds and arrays that may be damaged.

use super::{CURVES, ROW_SCALINGS, Stored};
use crate::data::{Column, Curve, FeatureMap, Scaling, ViewScaling};
use crate::error::{Error, Result};
use crate::fit::Predictor;
use crate::fuzzy::{
    Assignment, Collaboration, Consensus, Geometry, Mixture, Model, Tails, Typicality,
};
use ndarray::{Array, Dimension, IntoDimension};

/// What an array's values must be, in words and as a test.
type Constraint = (&'static str, fn(f64) -> bool);

const NUMBER: Constraint = ("a number", |x| !x.is_nan());
const FINITE: Constraint = ("finite", f64::is_finite);
const AT_LEAST_ZERO: Constraint = ("0 or more", |x| x >= 0.0);
const WEIGHT: Constraint = ("finite and 0 or more", |x| x.is_finite() && x >= 0.0);
const POSITIVE: Constraint = ("finite and above 0", |x| x.is_finite() && x > 0.0);
const EXPONENT: Constraint = ("finite and above 1", |x| x.is_finite() && x > 1.0);
const SHARE: Constraint = ("from 0 to 1", |x| (0.0..=1.0).contains(&x));
const FLAG: Constraint = ("0 or 1", |x| [0.0, 1.0].contains(&x));
const CODE: Constraint = ("0, 1 or 2", |x| [0.0, 1.0, 2.0].contains(&x));
const ROW_CODE: Constraint = ("0, 1, 2 or 3", |x| [0.0, 1.0, 2.0, 3.0].contains(&x));
const COUNT: Constraint = ("a count", |x| x == 0.0 || WIDTH.1(x));
const WIDTH: Constraint =
    ("a count", |x| x.fract() == 0.0 && (1.0..=f64::from(u32::MAX)).contains(&x));

impl TryFrom<Stored> for Predictor {
    type Error = Error;

    /// Checks every shape and range that the kernels rely on.
    fn try_from(mut stored: Stored) -> Result<Self> {
        let mut scaling = stored.take_scaling()?;
        let has_levels = stored.arrays.get("level_costs").is_some_and(|costs| !costs.is_empty());
        let levels = if has_levels { scaling.views[0].indicators } else { 0 };
        let numbers = scaling.live_columns().filter(|k| k + levels < scaling.columns.len()).count();
        scaling.features = stored.take_features(numbers)?;
        let (clusters, columns) = (stored.length("spreads"), scaling.live_columns().count());
        let shape = (clusters, scaling.features.axes().map_or(numbers, |axes| axes.nrows()));
        let typicality = Typicality {
            weight: stored.number("typicality_weight", POSITIVE)?,
            exponent: stored.number("typicality_exponent", EXPONENT)?,
            spreads: stored.take("spreads", clusters, NUMBER)?,
        };
        let model = Model {
            centers: stored.take("centers", shape, FINITE)?,
            geometry: stored.take_geometry(shape)?,
            factors: stored.take("factors", clusters, WEIGHT)?,
            offsets: stored.take("offsets", clusters, FINITE)?,
            unit: stored.number("distance_unit", AT_LEAST_ZERO)?,
            assignment: stored.take_assignment((scaling.views.len(), levels), &typicality)?,
        };
        let are_own = scaling.features.axes().is_some() || has_levels;
        let centers = match are_own || stored.arrays.contains_key("column_centers") {
            true => stored.take("column_centers", (clusters, columns), FINITE)?,
            false => model.centers.clone(),
        };
        let floors = match stored.kind("rule", &["printed", "adaptive"])? {
            "adaptive" => Some(stored.take("floors", shape.1 + levels, WEIGHT)?),
            _ => None,
        };
        let is_student =
            model.assignment.mixture().is_some_and(|mixture| mixture.tails != Tails::Gaussian);
        let is_joint = model.geometry.tilted() > 0 || scaling.features.axes().is_some();
        if is_student != floors.is_some()
            || (has_levels && scaling.views.len() > 1)
            || (is_joint && model.assignment.collaboration().is_some())
        {
            return Err(Error::Value("the model's kinds do not go together".into()));
        }
        match stored.arrays.keys().chain(stored.kinds.keys()).next() {
            Some(name) => Err(Error::Value(format!("the model has no use for {name:?}"))),
            None => Ok(Self::new(scaling, model, typicality, centers, floors)),
        }
    }
}

impl Stored {
    fn take_scaling(&mut self) -> Result<Scaling> {
        let count = self.length("widths");
        let widths = self.take("widths", count, WIDTH)?;
        let codes = self.take("row_scalings", count, ROW_CODE)?;
        let indicators = self.take("indicators", count, COUNT)?;
        if indicators.iter().zip(&widths).any(|(indicators, width)| indicators > width) {
            return Err(Error::Value("the model has more indicators than columns".into()));
        }
        let view = |s: usize| ViewScaling {
            width: widths[s] as usize,
            indicators: indicators[s] as usize,
            rows: ROW_SCALINGS[codes[s] as usize],
        };
        let views = (0..count).map(view).collect();
        let width = widths.sum() as usize;
        let fences =
            [self.take("low_fence", width, NUMBER)?, self.take("high_fence", width, NUMBER)?];
        let (low, high) = (self.take("low", width, NUMBER)?, self.take("high", width, NUMBER)?);
        let curves = self.take("curves", width, CODE)?;
        let (shifts, spans) =
            (self.take("curve_shift", width, FINITE)?, self.take("curve_width", width, POSITIVE)?);
        let origin = self.take("origin", width, FINITE)?;
        let unit = self.take("unit", width, AT_LEAST_ZERO)?;
        let idf = self.take("idf", width, WEIGHT)?;
        let column = |k: usize| Column {
            idf: idf[k],
            fences: [fences[0][k], fences[1][k]],
            low: low[k],
            high: high[k],
            curve: CURVES[curves[k] as usize].map(|kind| Curve {
                kind,
                shift: shifts[k],
                width: spans[k],
            }),
            origin: origin[k],
            unit: unit[k],
        };
        Ok(Scaling {
            views,
            columns: (0..width).map(column).collect(),
            magnitude: self.number("magnitude", POSITIVE)?,
            missing: self.number("gaps", FLAG)? == 1.0,
            features: FeatureMap::Columns,
        })
    }

    /// Of this many scaled `columns`.
    fn take_features(&mut self, columns: usize) -> Result<FeatureMap> {
        if self.kind("features", &["columns", "components"])? == "columns" {
            return Ok(FeatureMap::Columns);
        }
        let shape = ((self.length("axes") / columns.max(1)).max(1), columns.max(1));
        Ok(FeatureMap::Components(self.take("axes", shape, FINITE)?))
    }

    fn take_geometry(&mut self, (clusters, width): (usize, usize)) -> Result<Geometry> {
        let kind = self.kind("geometry", &["euclidean", "diagonal", "full"])?;
        if kind == "euclidean" {
            return Ok(Geometry::Euclidean);
        }
        let weights = self.take("distance_weights", (clusters, width), WEIGHT)?;
        if kind == "diagonal" {
            return Ok(Geometry::Diagonal(weights));
        }
        let tilted = (self.length("whiteners") / clusters).isqrt().min(width).max(1);
        let whiteners = self.take("whiteners", (clusters, tilted, tilted), FINITE)?;
        if tilted > width {
            return Err(Error::Value("the model has whiteners, but no features".into()));
        }
        Ok(Geometry::Full { whiteners, weights })
    }

    fn take_assignment(
        &mut self,
        (views, levels): (usize, usize),
        typicality: &Typicality,
    ) -> Result<Assignment> {
        let kinds =
            ["crisp", "fuzzy", "noise", "possibilistic", "collaborative", "gaussian", "student"];
        let kind = self.kind("assignment", &kinds)?;
        if kind == "crisp" {
            return Ok(Assignment::Crisp);
        }
        let m = self.number("m", EXPONENT)?;
        Ok(match kind {
            "fuzzy" => Assignment::Fuzzy { m },
            "noise" => {
                Assignment::Noise { m, distance: self.number("noise_distance", AT_LEAST_ZERO)? }
            }
            "possibilistic" => {
                let membership_weight = self.number("membership_weight", WEIGHT)?;
                Assignment::Possibilistic { m, membership_weight, typicality: typicality.clone() }
            }
            "collaborative" => {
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
            }
            _ => {
                let mut mixture = Mixture::new(Tails::Gaussian, typicality.spreads.len());
                mixture.log_scales = self.take("log_scales", typicality.spreads.len(), FINITE)?;
                if kind == "student" {
                    mixture.level_costs =
                        self.take("level_costs", (typicality.spreads.len(), levels), FINITE)?;
                    mixture.tails = Tails::Student(self.number("degrees_of_freedom", POSITIVE)?);
                    mixture.is_tied = self.number("tied", FLAG)? == 1.0;
                    mixture.is_crisp = self.number("crisp_steps", FLAG)? == 1.0;
                }
                Assignment::Mixture { m, mixture }
            }
        })
    }

    fn kind(&mut self, part: &str, kinds: &[&'static str]) -> Result<&'static str> {
        let kind = self
            .kinds
            .remove(part)
            .ok_or_else(|| Error::Value(format!("the model does not name its {part}")))?;
        let known = kinds.iter().copied().find(|known| *known == kind);
        known.ok_or_else(|| {
            Error::Value(format!("the model's {part} is of the unknown kind {kind:.40?}"))
        })
    }

    /// At least 1, so that taking an empty array at this length fails.
    fn length(&self, name: &str) -> usize {
        self.arrays.get(name).map_or(1, |values| values.len().max(1))
    }

    fn number(&mut self, name: &str, constraint: Constraint) -> Result<f64> {
        Ok(self.take(name, (), constraint)?.into_scalar())
    }

    fn take<D: Dimension>(
        &mut self,
        name: &str,
        shape: impl IntoDimension<Dim = D>,
        (words, holds): Constraint,
    ) -> Result<Array<f64, D>> {
        let values = self
            .arrays
            .remove(name)
            .ok_or_else(|| Error::Value(format!("the model lacks {name:?}")))?;
        let fault = |problem: String| Error::Value(format!("the model's {name:?} {problem}"));
        let shape = shape.into_dimension();
        if values.shape() != shape.slice() {
            return Err(fault(format!("has shape {:?}, not {shape:?}", values.shape())));
        }
        if let Some(value) = values.iter().find(|&&value| !holds(value)) {
            return Err(fault(format!("holds {value}, which is not {words}")));
        }
        Ok(Array::from_shape_vec(shape, values.iter().copied().collect())
            .expect("the shape was checked"))
    }
}
