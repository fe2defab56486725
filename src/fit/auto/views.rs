//! Gives each view a fair say before the start.

use crate::fit::scale::Draft;
use crate::fit::settings::Scale;

/// Scales each view to a total variance of 1, so that a wide one does not drown a narrow one.
pub fn balance(draft: &mut Draft) {
    for columns in draft.scaling.input_ranges() {
        let deviation = columns.clone().map(|k| draft.variance(k)).sum::<f64>().sqrt();
        if draft.scales[columns.start] != Scale::Off && deviation > 0.0 {
            draft.units[columns].iter_mut().for_each(|unit| *unit *= deviation);
        }
    }
}
