//! Settles the starting centres, the viewpoints and `m`.

use fastrand::Rng;
use ndarray::{Array2, Axis, Zip};

use super::pilot::{Data, Pilot};
use super::settings::{Init, Settings, Viewpoint};
use super::{auto, seeding};
use crate::data::{Draw, Rows, Scaling, Table};
use crate::error::{Error, Result};
use crate::fuzzy::{Estimate, Model, Source, Viewpoints};
use crate::methods::{Fcm, PeakFinder, Preset};

/// Given centres farther out than this many ranges of the data would overflow `f32` distances.
const FARTHEST_CENTER: f64 = 1e12;

pub struct Start {
    pub centers: Array2<f64>,
    pub m: f64,
    /// A model that the method has already refined on the pilot sample.
    pub estimate: Option<Estimate>,
    pub viewpoints: Viewpoints,
    /// The first this many clusters keep the numbers that they start with.
    pub numbered: usize,
}

/// Draws the pilot sample and finds the exact peaks only if they are needed, and then once.
struct Starter<'a> {
    data: Data<'a>,
    clusters: usize,
    rng: Rng,
    pilot: Option<Pilot>,
    exact_peaks: Option<(PeakFinder, Array2<f64>)>,
}

pub fn start(data: Data, settings: &Settings) -> Result<Start> {
    let (clusters, rng) = (settings.clusters, Rng::with_seed(settings.seed));
    let mut starter = Starter { data, clusters, rng, pilot: None, exact_peaks: None };
    let mut first = starter.first_model(settings)?;
    let mut numbered = match settings.init {
        Init::Given(_) => clusters,
        Init::Peaks(_) if settings.preset == Preset::Paper => clusters,
        _ => 0,
    };
    let viewpoints = starter.viewpoints(settings)?;
    if let Viewpoints::Known(known) = &viewpoints {
        if !matches!(settings.init, Init::Given(_)) {
            first.renumber(&matching(&first.centers, known));
        }
        viewpoints.pin(&mut first.centers);
        numbered = numbered.max(known.nrows());
    }
    let centers = first.centers.clone();
    if let Some(m) = settings.m {
        first.assignment.set_m(m);
        let is_shaped = first.geometry.weights().is_some();
        let estimate = is_shaped.then(|| Estimate { model: first, method: Box::new(Fcm) });
        return Ok(Start { centers, m, estimate, viewpoints, numbered });
    }
    let estimate = auto::fuzzifier::choose(data, starter.pilot()?.0, settings, &viewpoints, first)?;
    let m = estimate.model.assignment.m();
    if !matches!(settings.init, Init::Auto) {
        return Ok(Start { centers, m, estimate: None, viewpoints, numbered });
    }
    let centers = estimate.model.centers.clone();
    let estimate = settings.entry.pilots_itself.then_some(estimate);
    Ok(Start { centers, m, estimate, viewpoints, numbered })
}

impl Starter<'_> {
    fn pilot(&mut self) -> Result<(&Pilot, &mut Rng)> {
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
        let peaks =
            rows.select(Axis(0), &seeding::peak_rows(&rows, finder, self.clusters, runtime)?);
        Ok(self.exact_peaks.insert((finder, peaks)).1.clone())
    }

    /// Bare centres, unless the automatic start finds the clusters' shapes too.
    fn first_model(&mut self, settings: &Settings) -> Result<Model> {
        let Self { data, clusters, .. } = *self;
        Ok(Model::crisp(match &settings.init {
            Init::Given(centers) => {
                data.require_distinct(clusters, &mut self.rng)?;
                scaled("init", centers, data)?
            }
            &Init::Peaks(finder) => {
                if data.space.width() == 0 {
                    data.require_distinct(clusters, &mut self.rng)?;
                }
                self.exact_peaks(finder)?
            }
            Init::Random => {
                let (pilot, rng) = self.pilot()?;
                seeding::random(&pilot.filled, clusters, rng, data.runtime)?
            }
            Init::PlusPlus => {
                let (pilot, rng) = self.pilot()?;
                seeding::plus_plus(&pilot.filled, clusters, rng, data.runtime)?
            }
            Init::Auto => {
                let (pilot, rng) = self.pilot()?;
                return auto::start::best(data, pilot, settings, rng);
            }
        }))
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
                let (rows, finder) = (&self.pilot()?.0.filled.rows, settings.entry.peaks);
                rows.select(Axis(0), &seeding::peak_rows(rows, finder, clusters, data.runtime)?)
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

/// An order that puts first the centres nearest to each viewpoint in turn.
fn matching(centers: &Array2<f64>, known: &Array2<f64>) -> Vec<usize> {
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
    order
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
