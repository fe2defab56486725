//! V-FCM (Pedrycz, Loia and Senatore 2010): FCM with viewpoints, by default the density peak.

use super::{Entry, Preset, fcm};

pub const ENTRY: Entry =
    Entry { name: "vfcm", pins_peak: &[Preset::Auto, Preset::Paper], ..fcm::ENTRY };
