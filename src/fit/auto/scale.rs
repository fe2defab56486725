//! The guards that `scale="auto"` adds to min-max scaling.

use crate::data::{Column, ColumnStatistics, MOST_EXTREMES};
use crate::error::Result;
use crate::fit::scale::Draft;
use crate::fit::settings::Scale;
use crate::fuzzy::Source;
use crate::runtime::Runtime;

const WILD_RANGES: f64 = 3.0;
const MOST_WILD_SHARE: f64 = 0.1;
const MANY_VALUES: usize = 10;
const FLAG_VARIANCE_SHARE: f64 = 0.3;

/// Up to twice [`MOST_EXTREMES`].
fn distinct_values(column: ColumnStatistics) -> usize {
    let last_low = column.lowest[column.lowest.len() - 1];
    column.lowest.len() + column.highest.iter().filter(|&&high| high > last_low).count()
}

/// The least gap between a flag's or a code's values, or 0. Only a list that holds them all ends
/// on the highest.
pub fn step(column: ColumnStatistics) -> f64 {
    let values = column.lowest;
    let is_coded = values.len() <= MANY_VALUES && values.last() == column.highest.first();
    let gaps = values.windows(2).map(|pair| (pair[1] - pair[0]).min(f64::MAX));
    gaps.reduce(f64::min).filter(|_| is_coded).unwrap_or(0.0)
}

/// The range of a column's values that are not typos or sentinels, if it has any of those.
fn tame_range(column: ColumnStatistics) -> Option<(f64, f64)> {
    let trimmed = (distinct_values(column) / 8).min(3);
    let (low, high) = (column.lowest[trimmed], column.highest[trimmed]);
    let margin = WILD_RANGES * (high - low);
    let tame =
        |values: &[f64]| values.iter().position(|x| (low - margin..=high + margin).contains(x));
    let (wild_lows, wild_highs) = (tame(column.lowest)?, tame(column.highest)?);
    (wild_lows + wild_highs > 0).then(|| (column.lowest[wild_lows], column.highest[wild_highs]))
}

/// One wild value would squeeze the rest of its column to nothing.
pub fn clip_wild_cells(
    draft: &mut Draft,
    source: &mut dyn Source,
    runtime: &Runtime,
) -> Result<()> {
    let mut changed = false;
    for (k, column) in draft.scaling.columns.iter_mut().enumerate() {
        if draft.scales[k] == Scale::Auto
            && let Some(range) = tame_range(draft.statistics.column(k))
        {
            ((column.low, column.high), changed) = (range, true);
        }
    }
    while std::mem::take(&mut changed) {
        source.rescale(draft.scaling.clone());
        draft.statistics = source.statistics(MOST_EXTREMES, runtime)?;
        for (&k, &clipped) in &draft.statistics.findings.clipped_weight {
            // So many cells are a group, not a slip.
            if clipped > MOST_WILD_SHARE * draft.statistics.column(k).weight {
                (draft.scaling.columns[k], changed) = (Column::UNCHANGED, true);
            }
        }
    }
    Ok(())
}

/// Min-max gives a two-valued column the largest variance there is, so one random flag would
/// outweigh every measurement.
pub fn shrink_flags(draft: &mut Draft) {
    let with_values = |wanted: fn(usize) -> bool| -> Vec<usize> {
        let automatic = |&k: &usize| draft.scales[k] == Scale::Auto && draft.units[k] > 0.0;
        let columns = (0..draft.units.len()).filter(automatic);
        columns.filter(|&k| wanted(distinct_values(draft.statistics.column(k)))).collect()
    };
    let (flags, measures) = (with_values(|n| n == 2), with_values(|n| n > MANY_VALUES));
    let mut variances: Vec<f64> = measures.iter().map(|&k| draft.variance(k)).collect();
    if variances.len() < 2 {
        return;
    }
    variances.sort_by(f64::total_cmp);
    let median = (variances[(variances.len() - 1) / 2] + variances[variances.len() / 2]) / 2.0;
    for k in flags {
        draft.units[k] *= (draft.variance(k) / (FLAG_VARIANCE_SHARE * median)).sqrt().max(1.0);
    }
}
