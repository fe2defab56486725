//! Turns a [`Predictor`] into named arrays and back, for pickles and saved files.
//!
//! The names are a published format (`docs/saving.md`): they stay when the structs change.

use std::collections::BTreeMap;

use ndarray::{Array, Array1, ArrayD, Dimension, IntoDimension, arr0};

use super::Predictor;
use crate::data::{Column, Curve, CurveKind, FeatureMap, RowScaling, Scaling, ViewScaling};
use crate::error::{Error, Result};
use crate::fuzzy::{
    Assignment, Collaboration, Consensus, Geometry, Mixture, Model, Tails, Typicality,
};

/// A column's curve is stored as its place in this list.
const CURVES: [Option<CurveKind>; 3] = [None, Some(CurveKind::Log1p), Some(CurveKind::Asinh)];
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
const CODE: Rule = ("0, 1 or 2", |x| [0.0, 1.0, 2.0].contains(&x));
const WIDTH: Rule = ("a count", |x| x.fract() == 0.0 && (1.0..=f64::from(u32::MAX)).contains(&x));

#[derive(Default)]
pub struct Stored {
    /// Which kind of `"features"`, `"geometry"`, `"assignment"` and `"rule"` the model has.
    pub kinds: BTreeMap<String, String>,
    pub arrays: BTreeMap<String, ArrayD<f64>>,
}

impl From<&Predictor> for Stored {
    fn from(predictor: &Predictor) -> Self {
        let mut stored = Self::default();
        stored.put_scaling(predictor.scaling());
        // No `..`: a new field must be given a place in the format, or be left out on purpose.
        let Model { centers, geometry, factors, offsets, unit, assignment } =
            predictor.model.clone();
        stored.put("centers", centers);
        stored.put_geometry(geometry);
        stored.put("factors", factors);
        stored.put("offsets", offsets);
        stored.put("distance_unit", arr0(unit));
        stored.put_assignment(assignment);
        let Typicality { weight, exponent, spreads } = predictor.typicality.clone();
        stored.put("typicality_weight", arr0(weight));
        stored.put("typicality_exponent", arr0(exponent));
        stored.put("spreads", spreads);
        if predictor.scaling().features.axes().is_some() {
            stored.put("column_centers", predictor.centers.clone());
        }
        stored.put_kind("rule", if predictor.floors.is_some() { "adaptive" } else { "printed" });
        predictor.floors.iter().for_each(|floors| stored.put("floors", floors.clone()));
        stored
    }
}

impl TryFrom<Stored> for Predictor {
    type Error = Error;

    /// Checks every shape and range that the kernels rely on.
    fn try_from(mut stored: Stored) -> Result<Self> {
        let scaling = stored.take_scaling()?;
        let (clusters, columns) = (stored.length("spreads"), scaling.live_columns().count());
        let shape = (clusters, scaling.features.axes().map_or(columns, |axes| axes.nrows()));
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
            assignment: stored.take_assignment(scaling.views.len(), &typicality)?,
        };
        let centers = match scaling.features {
            FeatureMap::Columns => model.centers.clone(),
            FeatureMap::Components(_) => {
                stored.take("column_centers", (clusters, columns), FINITE)?
            }
        };
        let floors = match stored.kind("rule", &["printed", "adaptive"])? {
            "adaptive" => Some(stored.take("floors", shape.1, WEIGHT)?),
            _ => None,
        };
        let is_student =
            model.assignment.mixture().is_some_and(|mixture| mixture.tails != Tails::Gaussian);
        let is_joint = model.geometry.tilted() > 0 || scaling.features.axes().is_some();
        if is_student != floors.is_some()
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
    fn put(&mut self, name: &str, values: Array<f64, impl Dimension>) {
        self.arrays.insert(name.into(), values.into_dyn());
    }

    fn put_kind(&mut self, part: &str, kind: &str) {
        self.kinds.insert(part.into(), kind.into());
    }

    fn put_scaling(&mut self, Scaling { views, columns, magnitude, gaps, features }: &Scaling) {
        fn code<T: PartialEq>(list: &[T], item: T) -> f64 {
            list.iter().position(|listed| *listed == item).expect("a code for every kind") as f64
        }
        self.put("widths", Array1::from_iter(views.iter().map(|view| view.width as f64)));
        self.put(
            "row_scalings",
            Array1::from_iter(views.iter().map(|view| code(&ROW_SCALINGS, view.rows))),
        );
        let fields = |&Column { fences, low, high, curve, origin, unit }: &Column| {
            let (shift, width) = curve.map_or((0.0, 1.0), |curve| (curve.shift, curve.width));
            [
                fences[0],
                fences[1],
                low,
                high,
                code(&CURVES, curve.map(|curve| curve.kind)),
                shift,
                width,
                origin,
                unit,
            ]
        };
        let names = [
            "low_fence",
            "high_fence",
            "low",
            "high",
            "curves",
            "curve_shift",
            "curve_width",
            "origin",
            "unit",
        ];
        for (place, name) in names.into_iter().enumerate() {
            self.put(name, Array1::from_iter(columns.iter().map(|column| fields(column)[place])));
        }
        self.put("magnitude", arr0(*magnitude));
        self.put("gaps", arr0(f64::from(*gaps)));
        self.put_kind("features", features.axes().map_or("columns", |_| "components"));
        features.axes().into_iter().for_each(|axes| self.put("axes", axes.clone()));
    }

    fn put_geometry(&mut self, geometry: Geometry) {
        let kind = match geometry {
            Geometry::Euclidean => "euclidean",
            Geometry::Diagonal(weights) => {
                self.put("distance_weights", weights);
                "diagonal"
            }
            Geometry::Full { whiteners, weights } => {
                self.put("whiteners", whiteners);
                self.put("distance_weights", weights);
                "full"
            }
        };
        self.put_kind("geometry", kind);
    }

    fn put_assignment(&mut self, assignment: Assignment) {
        if !matches!(assignment, Assignment::Crisp) {
            self.put("m", arr0(assignment.m()));
        }
        let kind = match assignment {
            Assignment::Crisp => "crisp",
            Assignment::Fuzzy { m: _ } => "fuzzy",
            Assignment::Noise { m: _, distance } => {
                self.put("noise_distance", arr0(distance));
                "noise"
            }
            // Its typicality is the predictor's.
            Assignment::Possibilistic { m: _, membership_weight, typicality: _ } => {
                self.put("membership_weight", arr0(membership_weight));
                "possibilistic"
            }
            Assignment::Collaborative { m: _, views } => {
                let Collaboration { strength, factors, weights, consensus } = views;
                self.put("collaboration", arr0(strength));
                self.put("view_factors", Array1::from(factors));
                self.put("view_weights", Array1::from(weights));
                self.put("geometric", arr0(f64::from(consensus == Consensus::Geometric)));
                "collaborative"
            }
            // Only a search bounds the log-density.
            Assignment::Mixture {
                m: _,
                mixture: Mixture { tails, log_scales, is_crisp, min_log_density: _ },
            } => {
                self.put("log_scales", log_scales);
                let Tails::Student(nu) = tails else {
                    return self.put_kind("assignment", "gaussian");
                };
                self.put("degrees_of_freedom", arr0(nu));
                self.put("crisp_steps", arr0(f64::from(is_crisp)));
                "student"
            }
        };
        self.put_kind("assignment", kind);
    }

    fn take_scaling(&mut self) -> Result<Scaling> {
        let count = self.length("widths");
        let widths = self.take("widths", count, WIDTH)?;
        let codes = self.take("row_scalings", count, CODE)?;
        let view = |(&width, &code): (&f64, &f64)| ViewScaling {
            width: width as usize,
            rows: ROW_SCALINGS[code as usize],
        };
        let views = widths.iter().zip(&codes).map(view).collect();
        let width = widths.sum() as usize;
        let fences =
            [self.take("low_fence", width, NUMBER)?, self.take("high_fence", width, NUMBER)?];
        let (low, high) = (self.take("low", width, NUMBER)?, self.take("high", width, NUMBER)?);
        let curves = self.take("curves", width, CODE)?;
        let (shifts, spans) =
            (self.take("curve_shift", width, FINITE)?, self.take("curve_width", width, POSITIVE)?);
        let origin = self.take("origin", width, FINITE)?;
        let unit = self.take("unit", width, AT_LEAST_ZERO)?;
        let column = |k: usize| Column {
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
        let live = unit.iter().filter(|&&unit| unit != 0.0).count();
        Ok(Scaling {
            views,
            columns: (0..width).map(column).collect(),
            magnitude: self.number("magnitude", POSITIVE)?,
            gaps: self.number("gaps", FLAG)? == 1.0,
            features: match self.kind("features", &["columns", "components"])? {
                "columns" => FeatureMap::Columns,
                _ => FeatureMap::Components(self.take(
                    "axes",
                    ((self.length("axes") / live.max(1)).max(1), live.max(1)),
                    FINITE,
                )?),
            },
        })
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

    fn take_assignment(&mut self, views: usize, typicality: &Typicality) -> Result<Assignment> {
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
                    mixture.tails = Tails::Student(self.number("degrees_of_freedom", POSITIVE)?);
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

    fn number(&mut self, name: &str, rule: Rule) -> Result<f64> {
        Ok(self.take(name, (), rule)?.into_scalar())
    }

    fn take<D: Dimension>(
        &mut self,
        name: &str,
        shape: impl IntoDimension<Dim = D>,
        (words, holds): Rule,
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
