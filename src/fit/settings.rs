//! Checks a call's keywords, and fills in what the preset decides.

use ndarray::Array2;

use super::{Predictor, keywords};
use crate::data::{RowScaling, Shape};
use crate::error::{Error, Result};
use crate::fuzzy::{Method, Tolerance};
use crate::methods::adaptive::{Covariance, Recipe};
use crate::methods::{Context, Entry, Parameters, PeakFinder, Preset, Value, adapts};

const PRINTED_TOL: f64 = 1e-5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scale {
    Auto,
    MinMax,
    Standard,
    Log,
    Rows(RowScaling),
    Off,
}

#[derive(Clone, Debug)]
pub enum Init {
    Auto,
    Peaks(PeakFinder),
    PlusPlus,
    Random,
    /// In the input's units.
    Given(Array2<f64>),
}

#[derive(Clone, Debug)]
pub enum Viewpoint {
    Off,
    Density,
    /// In the input's units; NaN is free.
    Given(Array2<f64>),
}

pub enum Rule {
    /// The default. Without a covariance, the data chooses.
    Adaptive(Option<Covariance>),
    /// A method's own update rules.
    Printed(Box<dyn Method>),
}

/// A fit with the same method and scale, to go on from. Its centres are the `init`.
pub struct Earlier {
    pub predictor: Predictor,
    /// With the input's columns.
    pub feature_weights: Array2<f64>,
}

pub struct Settings {
    pub clusters: usize,
    pub entry: Entry,
    pub rule: Rule,
    /// Not a keyword, but a Rust caller may vary it.
    pub recipe: Recipe,
    pub preset: Preset,
    /// Without it, chosen from the data.
    pub m: Option<f64>,
    /// One per view.
    pub scales: Vec<Scale>,
    pub init: Init,
    pub earlier: Option<Earlier>,
    pub viewpoint: Viewpoint,
    pub allows_missing: bool,
    pub max_iter: usize,
    pub tolerance: Tolerance,
    pub seed: u64,
    pub parameters: Parameters,
}

impl Settings {
    /// `multiview` says which family of methods the caller asked for.
    pub fn read(
        clusters: usize,
        mut parameters: Parameters,
        shape: &Shape,
        multiview: bool,
    ) -> Result<Self> {
        if clusters == 0 {
            return Err(Error::Value("c must be at least 1, got 0".into()));
        }
        let entry = parameters.get(&keywords::method(&keywords::family(multiview)))?;
        let preset = parameters.get(&keywords::PRESET)?;
        let paper = preset == Preset::Paper;
        let m = parameters.optional(&keywords::M)?;
        let scale =
            parameters.value(&keywords::SCALE, if paper { "minmax" } else { "auto" }.into());
        let scales = read_scales(scale, shape.widths.len(), paper)?;

        let centers = (clusters, shape.widths.iter().sum());
        let peaks = if entry.peaks == PeakFinder::Cdci { "cdci" } else { "hdcci" };
        let init = parameters.value(&keywords::INIT, if paper { peaks } else { "auto" }.into());
        let init = read_init(init, centers)?;
        let pinned = if entry.pins_peak.contains(&preset) { "density".into() } else { Value::Off };
        let viewpoint = read_viewpoint(parameters.value(&keywords::VIEWPOINTS, pinned), centers)?;

        let rule =
            read_rule(&entry, &mut parameters, Context { preset, views: shape.widths.len() })?;
        let tolerance = match rule {
            Rule::Adaptive(_) if parameters.is_auto(keywords::TOL.name) => {
                parameters.value(&keywords::TOL, "auto".into());
                Tolerance::SamplingError
            }
            _ if paper => Tolerance::Centers(parameters.number(&keywords::TOL, PRINTED_TOL)?),
            _ => Tolerance::Model(parameters.number(&keywords::TOL, PRINTED_TOL)?),
        };

        let settings = Self {
            allows_missing: parameters.get(&keywords::MISSING)?,
            max_iter: parameters.get(&keywords::MAX_ITER)? as usize,
            seed: parameters.get(&keywords::RANDOM_STATE)?,
            earlier: None,
            recipe: Recipe::DEFAULT,
            rule,
            tolerance,
            m: m.or(paper.then_some(2.0)),
            clusters,
            entry,
            preset,
            scales,
            init,
            viewpoint,
            parameters,
        };
        settings.parameters.refuse_leftovers(entry.name, || keywords::declarations(multiview))?;
        Ok(settings)
    }

    pub fn adapts(&self) -> bool {
        matches!(self.rule, Rule::Adaptive(_))
    }

    /// The first this many clusters keep the numbers that they start with.
    pub fn numbered(&self) -> usize {
        match (&self.init, &self.viewpoint) {
            (Init::Given(_), _) => self.clusters,
            (Init::Peaks(_), _) if self.preset == Preset::Paper => self.clusters,
            (_, Viewpoint::Given(known)) => known.nrows(),
            _ => 0,
        }
    }

    /// Whether the start will look for the exact density peaks.
    pub fn needs_every_row(&self) -> bool {
        matches!(self.init, Init::Peaks(_))
            || (self.preset == Preset::Paper && matches!(self.viewpoint, Viewpoint::Density))
    }
}

fn read_rule(entry: &Entry, parameters: &mut Parameters, context: Context) -> Result<Rule> {
    let covariance = parameters.take(keywords::COVARIANCE.name);
    if adapts(entry, context.preset, parameters) {
        return Ok(Rule::Adaptive(
            covariance.map(|value| keywords::COVARIANCE.check(&value)).transpose()?,
        ));
    }
    if let Some(value) = covariance.filter(|value| *value != Value::Off) {
        return Err(Error::Type(format!(
            "covariance={value} is for the default method alone; leave it out, or leave out \
             method, preset and the printed rule's parameters"
        )));
    }
    parameters.record(keywords::COVARIANCE.name, Value::Off);
    Ok(Rule::Printed((entry.build)(parameters, context)?))
}

fn read_scales(value: &Value, views: usize, paper: bool) -> Result<Vec<Scale>> {
    let read = |value: &Value| match value {
        Value::Off => Ok(Scale::Off),
        _ if paper && value.is_auto() => Ok(Scale::MinMax),
        _ => keywords::SCALE.check(value),
    };
    match value {
        Value::List(items) if items.len() == views => items.iter().map(read).collect(),
        Value::List(_) => Err(Error::Value(format!(
            "scale must be one choice, or one for each of the {views} views; got {value}"
        ))),
        _ => Ok(vec![read(value)?; views]),
    }
}

fn read_init(value: &Value, (clusters, width): (usize, usize)) -> Result<Init> {
    let Value::Table(centers) = value else { return keywords::INIT.check(value) };
    if centers.dim() != (clusters, width) {
        return Err(Error::Value(format!(
            "init must have shape ({clusters}, {width}), a row for each cluster; got {value}"
        )));
    }
    refuse_cells("init", centers, |x| !x.is_finite(), "starting centres must be finite")?;
    Ok(Init::Given(centers.clone()))
}

fn read_viewpoint(value: &Value, (clusters, width): (usize, usize)) -> Result<Viewpoint> {
    match value {
        Value::Off => Ok(Viewpoint::Off),
        Value::Table(known) if known.nrows() <= clusters && known.ncols() == width => {
            refuse_cells("viewpoints", known, f64::is_infinite, "use NaN for a free coordinate")?;
            Ok(Viewpoint::Given(known.clone()))
        }
        Value::Table(_) => Err(Error::Value(format!(
            "viewpoints must have shape ({clusters}, {width}), or fewer rows; got {value}"
        ))),
        _ => keywords::VIEWPOINTS.check(value),
    }
}

fn refuse_cells(name: &str, table: &Array2<f64>, bad: fn(f64) -> bool, advice: &str) -> Result<()> {
    match table.indexed_iter().find(|(_, x)| bad(**x)) {
        Some(((i, k), x)) => Err(Error::Value(format!("{name}[{i}, {k}] is {x}; {advice}"))),
        None => Ok(()),
    }
}
