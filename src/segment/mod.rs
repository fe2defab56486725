//! Segments images and volumes: Pham's robust FCM (2001), with a polynomial gain.
//!
//! With `b` the gain and `r` running over pixel `j`'s face neighbours, it minimises
//!
//! ```text
//! sum_ij u_ij^m (|x_j - b_j v_i|^2 + 1/2 sum_r beta_r sum_{l != i} u_lr^m)
//!     + ridge sum_j (b_j - 1)^2
//! ```
//!
//! after `x` has been blended a little with its neighbours, if the noise is heavy.
//!
//! Memberships depend on their neighbours', so unlike a table's fit it keeps them between passes.

mod background;
mod gain;
mod grid;
mod image;
mod noise;
mod outputs;
mod pixels;
mod settings;
mod smoothing;
mod solver;
mod start;
mod state;
mod survey;
mod sweep;
mod units;

use ndarray::{Array2, Axis, aview1};

use self::background::Background;
use self::gain::Gain;
pub use self::image::Image;
pub use self::outputs::Outputs;
use self::outputs::Presentation;
use self::pixels::Pixels;
pub use self::settings::Settings;
use self::smoothing::Smoothing;
use self::state::State;
use self::survey::Survey;
use crate::error::{Error, Result};
use crate::runtime::Runtime;
use crate::simd::Real;

/// So few channels do not flatten memberships.
const MAX_COLORS: usize = 4;

/// In the image's units, and its order of axes.
pub struct Segmentation {
    /// From dark to bright.
    pub centers: Array2<f64>,
    pub history: Vec<f64>,
    pub converged: bool,
    /// Each channel's standard deviation.
    pub noise: Vec<f64>,
    /// What each channel was multiplied by.
    pub channel_weights: Vec<f64>,
    /// `beta` along each axis.
    pub penalties: [f64; 3],
    /// How far each pixel was first moved to its neighbours' mean.
    pub blend: f64,
    /// The cluster that holds a blanked background, and nothing else.
    pub background: Option<usize>,
    /// How many lone extreme values were clipped.
    pub spikes: usize,
}

/// Finds as many clusters as `outputs` has memberships a pixel.
pub fn segment<T: Real>(
    image: Image<T>,
    settings: &Settings,
    mut outputs: Outputs,
    runtime: &Runtime,
) -> Result<Segmentation> {
    runtime.report("reading", 0, 0);
    let clusters = outputs.memberships.len_of(Axis(3));
    let whole = Survey::new(image, clusters, settings, runtime)?;
    if whole.distinct.nrows() < clusters {
        return Err(Error::Value(format!(
            "c={clusters} clusters need as many distinct values, but the image has only {}; \
             lower c",
            whole.distinct.nrows()
        )));
    }
    let background = (clusters > 1 && settings.smooth > 0.0)
        .then(|| Background::find(&whole.image, &whole.sample, &whole.noise));
    let Some(background) = background.flatten() else {
        return cluster(&whole, None, settings, outputs, runtime);
    };
    let foreground = background.foreground(&image, runtime)?;
    let rest = Image { values: image.values.view(), inside: foreground.view() };
    let rest = Survey::new(rest, clusters - 1, settings, runtime)?;
    let found = cluster(&rest, Some(&background), settings, outputs.reborrow(), runtime)?;
    let number = found.background.expect("it was given one");
    outputs.write_background(image.inside, foreground.view(), number, runtime)?;
    Ok(found)
}

/// Clusters the surveyed pixels. A `background` only takes its place in the numbering.
fn cluster<T: Real>(
    survey: &Survey<T>,
    background: Option<&Background>,
    settings: &Settings,
    outputs: Outputs,
    runtime: &Runtime,
) -> Result<Segmentation> {
    let silence = vec![0.0; survey.noise.len()];
    let noise = if settings.smooth > 0.0 { &survey.noise } else { &silence };
    let units = units::channels(survey, noise, outputs.gain.is_none());
    let variances = noise.iter().zip(&units).map(|(noise, unit)| (noise * unit.factor).powi(2));
    let variance: f64 = variances.sum();

    let mut pixels = Pixels::new(&survey.image, &units, runtime)?;
    runtime.report("starting", 0, 0);
    let start = start::centers(survey, &pixels, &units, variance, runtime)?;
    let Smoothing { blend, penalty } =
        Smoothing::new(survey, &pixels, variance, settings.smooth, runtime)?;
    if variance > 0.0 && units.len() > survey.clusters.max(MAX_COLORS) {
        pixels.project(&start, runtime)?;
    }
    if blend > 0.0 {
        pixels.blend(blend, survey.closeness, runtime)?;
    }
    let penalties = survey.closeness.map(|share| share * penalty / survey.faces());
    let gain = outputs.gain.is_some().then(|| Gain::new(&pixels, &survey.sample)).transpose()?;
    let mut state = State::new(&pixels, &start, settings.m, penalties, gain)?;
    let solution = solver::solve(&mut state, settings, runtime)?;

    runtime.report("writing", 0, 0);
    let mean_gain = solution.total_gain / survey.count as f64;
    let mut centers = Array2::from_shape_fn(start.raw_dim(), |(i, k)| {
        units[k].unscaled(f64::from(state.centers[i * units.len() + k]) * mean_gain)
    });
    if let Some(background) = background {
        centers.push_row(aview1(&background.value)).expect("a value for each channel");
    }
    let channel_weights: Vec<f64> = units.iter().map(|unit| unit.weight).collect();
    let brightness = centers.dot(&aview1(&channel_weights));
    let mut order: Vec<usize> = (0..centers.nrows()).collect();
    order.sort_by(|&a, &b| brightness[a].total_cmp(&brightness[b]));
    let numbers = inverse(&order);
    let shown = Presentation { numbers: &numbers, mean_gain };
    outputs.within(&survey.window).write(&state, &shown, runtime)?;

    let (unit, axes) = (units[0].weight / units[0].factor, inverse(&survey.window.axes));
    Ok(Segmentation {
        centers: centers.select(Axis(0), &order),
        history: solution.history.iter().map(|objective| objective * unit * unit).collect(),
        converged: solution.converged,
        noise: survey.noise.clone(),
        channel_weights,
        penalties: std::array::from_fn(|axis| penalties[axes[axis]] * unit * unit),
        blend,
        background: numbers.get(survey.clusters).copied(),
        spikes: pixels.spikes,
    })
}

fn inverse(permutation: &[usize]) -> Vec<usize> {
    let mut inverse = vec![0; permutation.len()];
    permutation.iter().enumerate().for_each(|(to, &from)| inverse[from] = to);
    inverse
}
