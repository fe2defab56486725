//! The starting centres and the viewpoints that a call asks for.

use fastrand::Rng;
use ndarray::{Array2, Axis, Zip};

use super::pilot::{Data, Pilot};
use super::seeding;
use super::settings::{Init, Scale, Settings, Viewpoint};
use crate::data::{Draw, Rows, Scaling, Table};
use crate::error::{Error, Result};
use crate::fuzzy::{Source, Viewpoints};
use crate::methods::{PeakFinder, Preset};

/// Given centres farther out than this many ranges of the data would overflow `f32` distances.
const FARTHEST_CENTER: f64 = 1e12;

/// Draws the pilot sample and finds the exact peaks only if they are needed, and then once.
pub struct Starter<'a> {
    data: Data<'a>,
    settings: &'a Settings,
    clusters: usize,
    rng: Rng,
    pilot: Option<Pilot>,
    exact_peaks: Option<(PeakFinder, Array2<f64>)>,
}

impl<'a> Starter<'a> {
    pub fn new(data: Data<'a>, settings: &'a Settings) -> Self {
        let (clusters, rng) = (settings.clusters, Rng::with_seed(settings.seed));
        Self { data, settings, clusters, rng, pilot: None, exact_peaks: None }
    }

    pub fn into_pilot(mut self) -> Result<(Pilot, Rng)> {
        self.pilot()?;
        Ok((self.pilot.expect("just drawn"), self.rng))
    }

    pub fn pilot(&mut self) -> Result<(&Pilot, &mut Rng)> {
        let pilot = match self.pilot.take() {
            Some(pilot) => pilot,
            None => self.data.pilot(self.clusters, &mut self.rng)?,
        };
        Ok((self.pilot.insert(pilot), &mut self.rng))
    }

    /// The papers find peaks among min-max scaled rows, which the default's own are not.
    fn peaks(&self, rows: &Array2<f64>, finder: PeakFinder) -> Result<Array2<f64>> {
        let Self { data, settings, clusters, .. } = *self;
        let ranged = (settings.adapts() && settings.scales == [Scale::Auto])
            .then(|| rows / &data.space.ranges);
        Ok(rows.select(
            Axis(0),
            &seeding::peak_rows(ranged.as_ref().unwrap_or(rows), finder, clusters, data.runtime)?,
        ))
    }

    fn exact_peaks(&mut self, finder: PeakFinder) -> Result<Array2<f64>> {
        if let Some((_, peaks)) = self.exact_peaks.as_ref().filter(|(used, _)| *used == finder) {
            return Ok(peaks.clone());
        }
        let Data { source, runtime, .. } = self.data;
        let rows = source.every_row(runtime)?.filled().rows;
        let peaks = self.peaks(&rows, finder)?;
        Ok(self.exact_peaks.insert((finder, peaks)).1.clone())
    }

    /// `None` if the start is left to us.
    pub fn given_centers(&mut self) -> Result<Option<Array2<f64>>> {
        let Self { data, clusters, settings, .. } = *self;
        Ok(Some(match &settings.init {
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
                seeding::plus_plus::<f64>(&pilot.filled, clusters, rng, data.runtime)?
            }
            Init::Auto => return Ok(None),
        }))
    }

    pub fn viewpoints(&mut self) -> Result<Viewpoints> {
        let Self { data, settings, .. } = *self;
        let peaks = match (&settings.viewpoint, &settings.init) {
            (Viewpoint::Off, _) => return Ok(Viewpoints::None),
            (Viewpoint::Given(known), _) => {
                return scaled("viewpoints", known, data).map(Viewpoints::Known);
            }
            (Viewpoint::Density, &Init::Peaks(finder)) => self.exact_peaks(finder)?,
            _ if settings.preset == Preset::Paper => self.exact_peaks(settings.entry.peaks)?,
            _ => {
                let rows = self.pilot()?.0.filled.rows.clone();
                self.peaks(&rows, settings.entry.peaks)?
            }
        };
        Ok(Viewpoints::Peak(peaks.row(0).to_owned()))
    }
}

/// Takes centres from the input's units to the kernels' space.
fn scaled(name: &str, centers: &Array2<f64>, data: Data) -> Result<Array2<f64>> {
    let rows = Rows::new(Table::of(centers.view()), data.scaling.unbounded());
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
pub fn matching(centers: &Array2<f64>, known: &Array2<f64>) -> Vec<usize> {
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
