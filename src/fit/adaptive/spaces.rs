//! Chooses the feature spaces of a search: the columns in each scaling, or their components.

use super::feature_space::FeatureSpace;
use super::search::Search;
use crate::data::{FeatureMap, Sample};
use crate::error::Result;

use crate::fuzzy::Viewpoints;
use crate::linalg::principal_axes;
use crate::methods::adaptive::Covariance;
use crate::methods::refuse_too_wide;
use ndarray::{Array1, Array2, Axis, s};

/// Components are found on at most about this many rows.
const MAX_PROJECTED_ROWS: usize = 4000;

impl<'a> Search<'a, '_> {
    /// How many features a full covariance may have.
    fn components(&self) -> usize {
        let Self { clusters, effective_rows, recipe, .. } = *self;
        recipe
            .max_components
            .min((effective_rows / recipe.rows_per_component) as usize)
            .max(clusters + 2)
    }

    /// The columns in each scaling; or if they are too many to tilt, in the first and, if it
    /// `may_tilt`, its components.
    pub fn spaces(&self, may_tilt: bool) -> Result<Vec<FeatureSpace<'a>>> {
        let Self {
            scalings: [first, others @ ..], sample, effective_rows, recipe, runtime, ..
        } = *self
        else {
            unreachable!("a scaling")
        };
        let feature_space = |scaled, columns, features| {
            FeatureSpace::new(scaled, columns, effective_rows, features, recipe)
        };
        let mut spaces = vec![feature_space(first, sample.clone(), FeatureMap::Columns)];
        let width = spaces[0].space.width();
        let of_numbers = |rows: Array2<f64>| Ok(rows.slice(s![.., ..width]).to_owned());
        spaces[0].viewpoints = self.viewpoints.mapped(of_numbers)?;
        let is_pinned = !matches!(self.viewpoints, Viewpoints::None);
        if width <= self.components().min(recipe.max_components) {
            for other in others {
                let moved = |rows: Array2<f64>| {
                    let points =
                        Sample { weights: vec![1.0; rows.nrows()], rows, indices: Vec::new() };
                    of_numbers(first.carried(&points, other, runtime)?.rows)
                };
                let columns = first.carried(sample, other, runtime)?;
                spaces.push(FeatureSpace {
                    viewpoints: self.viewpoints.mapped(moved)?,
                    ..feature_space(other, columns, FeatureMap::Columns)
                });
            }
        } else if is_pinned && self.covariance == Some(Covariance::Full) {
            refuse_too_wide(width)?;
            spaces[0].tilted = width;
        } else {
            spaces[0].tilted = 0;
            if !may_tilt {
                return Ok(spaces);
            }
            let mut rows = first.within_fences(Sample {
                weights: sample.weights.clone(),
                ..spaces[0].sample.clone()
            });
            rows.rows *= &Array1::from(rows.weights.clone()).sqrt().insert_axis(Axis(1));
            let axes = principal_axes(
                rows.rows.slice(s![..; sample.weights.len().div_ceil(MAX_PROJECTED_ROWS), ..]),
                self.components(),
                runtime,
            )?;
            if !axes.is_empty() {
                let mut projected =
                    feature_space(first, sample.clone(), FeatureMap::Components(axes));
                // A pinned coordinate has no place among components; they then serve the starts
                // alone.
                projected.tilted *= usize::from(!is_pinned);
                spaces.push(projected);
            }
        }
        Ok(spaces)
    }
}
