//! Names the kinds and arrays of a predictor.

use super::{CURVES, ROW_SCALINGS, Stored};
use crate::data::{Column, Scaling};
use crate::fit::Predictor;
use crate::fuzzy::{
    Assignment, Collaboration, Consensus, Geometry, Mixture, Model, Tails, Typicality,
};
use ndarray::{Array, Array1, Dimension, arr0};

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
        if predictor.scaling().features.axes().is_some()
            || predictor.centers != predictor.model.centers
        {
            stored.put("column_centers", predictor.centers.clone());
        }
        stored.put_kind("rule", if predictor.floors.is_some() { "adaptive" } else { "printed" });
        predictor.floors.iter().for_each(|floors| stored.put("floors", floors.clone()));
        stored
    }
}

impl Stored {
    fn put(&mut self, name: &str, values: Array<f64, impl Dimension>) {
        self.arrays.insert(name.into(), values.into_dyn());
    }

    fn put_kind(&mut self, part: &str, kind: &str) {
        self.kinds.insert(part.into(), kind.into());
    }

    fn put_scaling(&mut self, Scaling { views, columns, magnitude, missing, features }: &Scaling) {
        fn code<T: PartialEq>(list: &[T], item: T) -> f64 {
            list.iter().position(|listed| *listed == item).expect("a code for every kind") as f64
        }
        self.put("widths", Array1::from_iter(views.iter().map(|view| view.width as f64)));
        self.put("indicators", Array1::from_iter(views.iter().map(|view| view.indicators as f64)));
        self.put(
            "row_scalings",
            Array1::from_iter(views.iter().map(|view| code(&ROW_SCALINGS, view.rows))),
        );
        let fields = |&Column { idf, fences, low, high, curve, origin, unit }: &Column| {
            let (shift, width) = curve.map_or((0.0, 1.0), |curve| (curve.shift, curve.width));
            [
                idf,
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
            "idf",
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
        for (index, name) in names.into_iter().enumerate() {
            self.put(name, Array1::from_iter(columns.iter().map(|column| fields(column)[index])));
        }
        self.put("magnitude", arr0(*magnitude));
        self.put("gaps", arr0(f64::from(*missing)));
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
                mixture:
                    Mixture { tails, log_scales, level_costs, is_crisp, is_tied, min_log_density: _ },
            } => {
                self.put("log_scales", log_scales);
                let Tails::Student(nu) = tails else {
                    return self.put_kind("assignment", "gaussian");
                };
                self.put("level_costs", level_costs);
                self.put("degrees_of_freedom", arr0(nu));
                self.put("crisp_steps", arr0(f64::from(is_crisp)));
                self.put("tied", arr0(f64::from(is_tied)));
                "student"
            }
        };
        self.put_kind("assignment", kind);
    }
}
