//! Checks a call's keywords, and fills in what the preset decides.

use ndarray::Array2;

use super::Predictor;
use crate::data::{RowScaling, Shape};
use crate::error::{Error, Result};
use crate::fuzzy::{Method, Tolerance};
use crate::methods::adaptive::{Covariance, Recipe};
use crate::methods::{
    Bounds, Context, Entry, METHODS, Parameters, PeakFinder, Preset, Value, adapts,
};

const TOL: f64 = 1e-5;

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
    /// One a view.
    pub scales: Vec<Scale>,
    pub init: Init,
    pub earlier: Option<Earlier>,
    pub viewpoint: Viewpoint,
    pub allows_gaps: bool,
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
        let family = METHODS.iter().filter(|entry| entry.multiview == multiview);
        let methods: Vec<_> = family.map(|entry| (entry.name, entry)).collect();
        let entry =
            *parameters.value("method", methods[0].0.into()).choice("method", &methods, "")?;
        let presets = [("auto", Preset::Auto), ("paper", Preset::Paper)];
        let preset = parameters.value("preset", "auto".into()).choice("preset", &presets, "")?;
        let paper = preset == Preset::Paper;
        let m = parameters.take("m").map(|m| m.number("m", Bounds::ABOVE_ONE)).transpose()?;
        let scale = parameters.value("scale", if paper { "minmax" } else { "auto" }.into());
        let scales = read_scales(scale, shape.widths.len(), paper)?;

        let centers = (clusters, shape.widths.iter().sum());
        let peaks = if entry.peaks == PeakFinder::Cdci { "cdci" } else { "hdcci" };
        let init = parameters.value("init", if paper { peaks } else { "auto" }.into());
        let init = read_init(init, centers)?;
        let pinned = if entry.pins_peak.contains(&preset) { "density".into() } else { Value::Off };
        let viewpoint = read_viewpoint(parameters.value("viewpoints", pinned), centers)?;

        let rule =
            read_rule(&entry, &mut parameters, Context { preset, views: shape.widths.len() })?;
        let tolerance = match rule {
            Rule::Adaptive(_) if parameters.is_auto("tol") => {
                parameters.value("tol", "auto".into());
                Tolerance::SamplingError
            }
            _ if paper => {
                Tolerance::Centers(parameters.number("tol", TOL, Bounds::NON_NEGATIVE)?)
            }
            _ => Tolerance::Model(parameters.number("tol", TOL, Bounds::NON_NEGATIVE)?),
        };

        let missing = [("raise", false), ("ignore", true)];
        let settings = Self {
            allows_gaps: parameters
                .value("missing", "raise".into())
                .choice("missing", &missing, "")?,
            max_iter: parameters.whole("max_iter", 300, 1)?,
            seed: parameters.whole("random_state", 0, 0)? as u64,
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
        settings.parameters.refuse_leftovers(entry.name)?;
        Ok(settings)
    }

    pub fn adapts(&self) -> bool {
        matches!(self.rule, Rule::Adaptive(_))
    }

    /// Whether the start will look for the exact density peaks.
    pub fn needs_every_row(&self) -> bool {
        matches!(self.init, Init::Peaks(_))
            || (self.preset == Preset::Paper && matches!(self.viewpoint, Viewpoint::Density))
    }
}

fn read_rule(entry: &Entry, parameters: &mut Parameters, context: Context) -> Result<Rule> {
    let covariance = parameters.take("covariance");
    if adapts(entry, context.preset, parameters) {
        let choice = |value: Value| value.choice("covariance", &Covariance::NAMES, " or \"auto\"");
        return Ok(Rule::Adaptive(covariance.map(choice).transpose()?));
    }
    if let Some(value) = covariance.filter(|value| *value != Value::Off) {
        return Err(Error::Type(format!(
            "covariance={value} is for the default method alone; leave it out, or leave out method, \
             preset and the printed rule's parameters"
        )));
    }
    parameters.record("covariance", Value::Off);
    Ok(Rule::Printed((entry.build)(parameters, context)?))
}

fn read_scales(value: &Value, views: usize, paper: bool) -> Result<Vec<Scale>> {
    let choices = [
        ("auto", if paper { Scale::MinMax } else { Scale::Auto }),
        ("minmax", Scale::MinMax),
        ("standard", Scale::Standard),
        ("log", Scale::Log),
        ("row-l2", Scale::Rows(RowScaling::UnitLength)),
        ("row-zscore", Scale::Rows(RowScaling::ZScore)),
    ];
    let read = |value: &Value| match value {
        Value::Off => Ok(Scale::Off),
        _ => value.choice("scale", &choices, " or None"),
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
    let Value::Table(centers) = value else {
        let choices = [
            ("auto", &Init::Auto),
            ("cdci", &Init::Peaks(PeakFinder::Cdci)),
            ("hdcci", &Init::Peaks(PeakFinder::Hdcci)),
            ("k-means++", &Init::PlusPlus),
            ("random", &Init::Random),
        ];
        return value
            .choice("init", &choices, ", an array of centres or an earlier result")
            .cloned();
    };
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
        _ => {
            let others = ", \"auto\", None or an array of centres";
            value.choice("viewpoints", &[("density", &Viewpoint::Density)], others).cloned()
        }
    }
}

fn refuse_cells(name: &str, table: &Array2<f64>, bad: fn(f64) -> bool, advice: &str) -> Result<()> {
    match table.indexed_iter().find(|(_, x)| bad(**x)) {
        Some(((i, k), x)) => Err(Error::Value(format!("{name}[{i}, {k}] is {x}; {advice}"))),
        None => Ok(()),
    }
}
