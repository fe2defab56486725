//! The clustering methods: each a file of scalar rules on the shared pass and solver.
//!
//! To add one, write its file with an `ENTRY` and name it in `methods!` below.

pub mod adaptive;
pub mod keyword;
pub mod keywords;
mod parameters;
mod rules;
mod views;

pub use self::vsfcm::adapts;
pub use fcm::Fcm;
pub use gk::refuse_too_wide;
pub use parameters::{Parameters, Value};

use crate::error::Result;
use crate::fuzzy::Method;

macro_rules! methods {
    ($($name:ident),*) => {
        $(mod $name;)*

        pub const METHODS: &[Entry] = &[$(self::$name::ENTRY),*];
    };
}
methods!(
    vsfcm, fcm, vfcm, scad1, scad2, essc, frfcm, dvpfcm, pcm, pfcm, noise, gk, gath_geva, co_mvfcm,
    co_fkm
);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Preset {
    Auto,
    Paper,
}

/// A way to find density peaks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PeakFinder {
    Cdci,
    Hdcci,
}

/// What a method may know while it reads its parameters.
#[derive(Clone, Copy)]
pub struct Context {
    pub preset: Preset,
    pub views: usize,
}

type Build = fn(&mut Parameters, Context) -> Result<Box<dyn Method>>;

/// How a method is called, built and started.
#[derive(Clone, Copy)]
pub struct Entry {
    pub name: &'static str,
    pub build: Build,
    pub multiview: bool,
    pub peaks: PeakFinder,
    /// The presets under which the highest density peak is a viewpoint.
    pub pins_peak: &'static [Preset],
    /// Whether the automatic start and `m` are found with this method's rules, or with FCM's.
    pub pilots_itself: bool,
}

impl Entry {
    const fn new(name: &'static str, build: Build) -> Self {
        let peaks = PeakFinder::Cdci;
        Self { name, build, multiview: false, peaks, pins_peak: &[], pilots_itself: false }
    }
}
