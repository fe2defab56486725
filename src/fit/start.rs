//! Settles the starting centres, the viewpoints and `m`.

use fastrand::Rng;
use ndarray::{Array2, Axis, Zip};

use super::pilot::Data;
use super::settings::{Init, Settings, Viewpoint};
use super::{auto, seeding};
use crate::data::{Draw, Rows, Sample, Scaling, Table};
use crate::error::{Error, Result};
use crate::fuzzy::{Model, Source, Viewpoints};
use crate::methods::{PeakFinder, Preset};

/// Given centres farther out than this many ranges of the data would overflow `f32` distances.
const FARTHEST_CENTER: f64 = 1e12;

pub struct Start {
    pub centers: Array2<f64>,
    pub m: f64,
    /// A model that the method has already refined on the pilot sample.
    pub model: Option<Model>,
    pub viewpoints: Viewpoints,
    /// The first this many clusters keep the numbers that they start with.
    pub numbered: usize,
}

/// Draws the pilot sample and finds the exact peaks only if they are needed, and then once.
struct Starter<'a> {
    data: Data<'a>,
    clusters: usize,
    rng: Rng,
    pilot: Option<Sample>,
    exact_peaks: Option<(PeakFinder, Array2<f64>)>,
}

pub fn start(data: Data, settings: &Settings) -> Result<Start> {
    let (clusters, rng) = (settings.clusters, Rng::with_seed(settings.seed));
    let mut starter = Starter { data, clusters, rng, pilot: None, exact_peaks: None };
    let mut centers = starter.centers(&settings.init)?;
    let mut numbered = match settings.init {
        Init::Given(_) => clusters,
        Init::Peaks(_) if settings.preset == Preset::Paper => clusters,
        _ => 0,
    };
    let viewpoints = starter.viewpoints(settings)?;
    if let Viewpoints::Known(known) = &viewpoints {
        if !matches!(settings.init, Init::Given(_)) {
            centers = matched(&centers, known);
        }
        viewpoints.pin(&mut centers);
        numbered = numbered.max(known.nrows());
    }
    if let Some(m) = settings.m {
        return Ok(Start { centers, m, model: None, viewpoints, numbered });
    }
    let model = auto::fuzzifier::choose(data, starter.pilot()?.0, settings, &viewpoints, &centers)?;
    let m = model.assignment.m();
    if !matches!(settings.init, Init::Auto) {
        return Ok(Start { centers, m, model: None, viewpoints, numbered });
    }
    let centers = model.centers.clone();
    Ok(Start {
        centers,
        m,
        model: settings.entry.pilots_itself.then_some(model),
        viewpoints,
        numbered,
    })
}

impl Starter<'_> {
    fn pilot(&mut self) -> Result<(&Sample, &mut Rng)> {
        let pilot = match self.pilot.take() {
            Some(pilot) => pilot,
            None => self.data.pilot(self.clusters, &mut self.rng)?,
        };
        Ok((self.pilot.insert(pilot), &mut self.rng))
    }

    fn exact_peaks(&mut self, finder: PeakFinder) -> Result<Array2<f64>> {
        if let Some((_, peaks)) = self.exact_peaks.as_ref().filter(|(used, _)| *used == finder) {
            return Ok(peaks.clone());
        }
        let Data { source, runtime, .. } = self.data;
        let rows = source.every_row(runtime)?.filled().rows;
        let peaks = seeding::peaks(&rows, finder, self.clusters, runtime)?;
        Ok(self.exact_peaks.insert((finder, peaks)).1.clone())
    }

    fn centers(&mut self, init: &Init) -> Result<Array2<f64>> {
        let Self { data, clusters, .. } = *self;
        match init {
            Init::Given(centers) => {
                data.require_distinct(clusters, &mut self.rng)?;
                scaled("init", centers, data)
            }
            &Init::Peaks(finder) => {
                if data.space.width() == 0 {
                    data.require_distinct(clusters, &mut self.rng)?;
                }
                self.exact_peaks(finder)
            }
            Init::Random => self.pilot().map(|(pilot, rng)| seeding::random(pilot, clusters, rng)),
            Init::PlusPlus => {
                let (pilot, rng) = self.pilot()?;
                Ok(seeding::plus_plus(data, pilot, clusters, 1, rng)?.swap_remove(0))
            }
            Init::Auto => {
                let (pilot, rng) = self.pilot()?;
                auto::start::best(data, pilot, clusters, rng)
            }
        }
    }

    fn viewpoints(&mut self, settings: &Settings) -> Result<Viewpoints> {
        let Self { data, clusters, .. } = *self;
        let peaks = match (&settings.viewpoint, &settings.init) {
            (Viewpoint::Off, _) => return Ok(Viewpoints::None),
            (Viewpoint::Given(known), _) => {
                return scaled("viewpoints", known, data).map(Viewpoints::Known);
            }
            (Viewpoint::Density, &Init::Peaks(finder)) => self.exact_peaks(finder)?,
            _ if settings.preset == Preset::Paper => self.exact_peaks(settings.entry.peaks)?,
            _ => {
                seeding::peaks(&self.pilot()?.0.rows, settings.entry.peaks, clusters, data.runtime)?
            }
        };
        Ok(Viewpoints::Peak(peaks.row(0).to_owned()))
    }
}

/// Takes centres from the input's units to the kernels' space.
fn scaled(name: &str, centers: &Array2<f64>, data: Data) -> Result<Array2<f64>> {
    let rows = Rows::new(Table::of(centers.view()), data.scaling.unclipped());
    let scaled = rows.sample(&Draw::All, data.runtime)?.rows;
    match scaled.indexed_iter().find(|(_, x)| x.abs() > FARTHEST_CENTER) {
        None => Ok(scaled),
        Some(((i, k), _)) => {
            let column = data.space.columns[k];
            Err(Error::Value(format!(
                "{name}[{i}, {column}] is {:?}, too far outside the data; give it in the input's units",
                centers[[i, column]]
            )))
        }
    }
}

/// Puts first the centres nearest to each viewpoint in turn.
fn matched(centers: &Array2<f64>, known: &Array2<f64>) -> Array2<f64> {
    let mut order = vec![usize::MAX; centers.nrows()];
    let mut free: Vec<usize> = (0..centers.nrows()).collect();
    // A viewpoint that says nothing must not take the centre that another one needs.
    for (i, viewpoint) in known.rows().into_iter().enumerate() {
        if viewpoint.iter().any(|x| !x.is_nan()) {
            order[i] = Viewpoints::nearest(viewpoint, centers, free.iter().copied());
            free.retain(|&center| center != order[i]);
        }
    }
    order.iter_mut().filter(|center| **center == usize::MAX).zip(free).for_each(|(a, b)| *a = b);
    centers.select(Axis(0), &order)
}

/// Gives known coordinates back exactly as they came, without the scaling's rounding.
pub fn restore_viewpoints(centers: &mut Array2<f64>, settings: &Settings, scaling: &Scaling) {
    let Viewpoint::Given(known) = &settings.viewpoint else { return };
    for (columns, view) in scaling.input_ranges().into_iter().zip(&scaling.views) {
        if view.rows.is_none() {
            let part = ndarray::s![..known.nrows(), columns];
            Zip::from(centers.slice_mut(part)).and(known.slice(part)).for_each(|center, &known| {
                *center = if known.is_nan() { *center } else { known };
            });
        }
    }
}
