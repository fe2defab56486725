//! The parameters of both multi-view methods.

use ndarray::Array1;

use super::keyword::{Bounds, Range};
use super::keywords::{COLLABORATION, VIEW_WEIGHTS};
use super::rules::normalize;
use super::{Context, Parameters, Value};
use crate::data::Space;
use crate::error::{Error, Result};

#[derive(Clone)]
pub struct Views {
    /// `eta`
    pub collaboration: f64,
    pub fixed_weights: Option<Array1<f64>>,
}

impl Views {
    /// `strength` is the default collaboration, as a share of the greatest.
    pub fn read(parameters: &mut Parameters, context: Context, strength: f64) -> Result<Self> {
        let most = (context.views - 1) as f64 / context.views as f64;
        let words = format!("from 0 to (V - 1) / V = {most} for {} views", context.views);
        let bounds = Bounds(&words, &|eta| (0.0..=most + 1e-12).contains(&eta));
        let collaboration =
            parameters.number(&COLLABORATION.narrowed(bounds), strength * most)?.min(most);
        let fixed_weights = match parameters.value(&VIEW_WEIGHTS, Value::Off) {
            Value::Off => None,
            Value::List(items) if items.len() == context.views => {
                let weight =
                    |item: &Value| Bounds::NON_NEGATIVE.check("each of view_weights", item);
                Some(items.iter().map(weight).collect::<Result<_>>()?)
            }
            other => {
                let wanted = format!("one number for each of the {} views", context.views);
                return Err(Error::Value(format!("view_weights must be {wanted}, got {other}")));
            }
        };
        Ok(Self { collaboration, fixed_weights })
    }

    /// Summing to 1. Unless they are fixed, a view of constant columns gets none.
    pub fn starting_weights(&self, space: &Space) -> Result<Array1<f64>> {
        let varies = |view: &std::ops::Range<usize>| !view.is_empty() || space.width() == 0;
        let even: Array1<f64> = space.views.iter().map(|view| f64::from(varies(view))).collect();
        let mut weights = self.fixed_weights.clone().unwrap_or_else(|| even.clone());
        if weights.dot(&even) == 0.0 {
            let problem = "view_weights must be above 0 for at least one view that is not constant";
            return Err(Error::Value(problem.into()));
        }
        weights /= weights.fold(0.0, |largest, &weight| weight.max(largest));
        normalize(weights.view_mut());
        Ok(weights)
    }
}
