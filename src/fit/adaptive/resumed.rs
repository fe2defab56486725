//! Takes an earlier default fit as the start.

use ndarray::{Axis, s};

use super::start::{AdaptiveStart, model_space};
use crate::error::Result;
use crate::fit::pilot::Data;
use crate::fit::resume::Resumed;
use crate::fit::scale::ScalingBuilder;
use crate::fit::settings::Settings;
use crate::fit::start::Starter;
use crate::fit::{Predictor, sparse};
use crate::fuzzy::{Model, Source};
use crate::methods::adaptive::{Adaptive, Covariance};
use crate::runtime::Runtime;

pub fn start(
    source: &dyn Source,
    builder: &ScalingBuilder,
    settings: &Settings,
    earlier: &Predictor,
    resumed: &Resumed,
    runtime: &Runtime,
) -> Result<AdaptiveStart> {
    let (model, floors) = (&earlier.model, earlier.floors.as_ref().expect("an adaptive fit"));
    let mut scaled = builder.scaled_as(&resumed.scaling, resumed.space.clone());
    scaled.categories = scaled.categories.filter(|_| model.level_costs().is_some());
    let width = scaled.numbers().space.width();
    let method = match builder.is_sparse(settings) {
        true => sparse::method(&scaled, settings.recipe),
        false => {
            Adaptive { levels: scaled.levels(), ..Adaptive::new(settings.recipe, floors.clone()) }
        }
    };
    let (floors, level_floors) = floors.view().split_at(Axis(0), model.centers.ncols());
    let viewpoints = Starter::new(
        Data { source, scaling: &resumed.applied.to_columns(), space: &scaled.space, runtime },
        settings,
    )
    .viewpoints()?
    .mapped(|known| Ok(known.slice(s![.., ..width]).to_owned()))?;
    Ok(AdaptiveStart {
        space: model_space(&scaled, model),
        model: if Covariance::of(model) == Covariance::Spherical {
            Model::crisp(model.centers.clone())
        } else {
            model.clone()
        },
        method: Adaptive {
            floors: floors.to_owned(),
            level_floors: level_floors.to_owned(),
            ..method
        },
        numbered: settings.clusters,
        confidence: settings.recipe.max_confidence,
        is_clear: false,
        scaled,
        viewpoints,
    })
}
