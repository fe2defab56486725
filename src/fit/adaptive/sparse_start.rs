//! The default's start on sparse rows, whose clusters are spherical.

use fastrand::Rng;

use super::soften;
use super::start::AdaptiveStart;
use crate::error::Result;
use crate::fit::pilot::Data;
use crate::fit::scale::{Scaled, ScalingBuilder};
use crate::fit::settings::{Init, Settings};
use crate::fit::sparse;
use crate::fit::start::{Starter, matching};
use crate::fuzzy::{Model, Source, Viewpoints};
use crate::runtime::Runtime;

pub fn search(
    source: &mut dyn Source,
    builder: &ScalingBuilder,
    settings: &Settings,
    runtime: &Runtime,
) -> Result<AdaptiveStart> {
    let scaled = Scaled { categories: None, ..builder.scaled(false, settings, runtime)? };
    let (Scaled { scaling, space, .. }, method) =
        (&scaled, sparse::method(&scaled, settings.recipe));
    runtime.report("starting", 0, 0);
    source.rescale(scaling.clone());
    let data = Data { source, scaling, space, runtime };
    let mut starter = Starter::new(data, settings);
    let (given, viewpoints) = (starter.given_centers()?, starter.viewpoints()?);
    let (mut model, confidence) = match given {
        Some(centers) => (Model::crisp(centers), settings.recipe.max_confidence),
        None => {
            let rng = &mut Rng::with_seed(settings.seed);
            let sample = sparse::sample(data, builder, settings.clusters, rng)?;
            let (centers, rivals) = sparse::search(data, &sample, settings.clusters, rng)?;
            let model = Model::crisp(centers);
            let confidence =
                soften::confidence(&rivals[0].labels, &rivals, &sample.weights, &model, &method);
            (model, confidence)
        }
    };
    if let (Viewpoints::Known(known), false) =
        (&viewpoints, matches!(settings.init, Init::Given(_)))
    {
        model.renumber(&matching(&model.centers, known));
    }
    method.sphere.iter().for_each(|sphere| sphere.project(&mut model.centers));
    viewpoints.pin(&mut model.centers);
    let (space, numbered) = (space.clone(), settings.numbered());
    Ok(AdaptiveStart {
        scaled,
        space,
        model,
        method,
        viewpoints,
        numbered,
        confidence,
        is_clear: false,
    })
}
