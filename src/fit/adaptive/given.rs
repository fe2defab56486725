//! Turns the caller's starting centres into a partition of the pilot.

use ndarray::Array2;

use super::proposals::FLOORS_IN_VARIANCE;
use crate::data::Sample;
use crate::error::Result;
use crate::fit::sampled::{labels, plain_rows};
use crate::fit::scale::Scaled;
use crate::fit::starts::Partition;
use crate::fuzzy::{Geometry, Model, Viewpoints};
use crate::runtime::Runtime;

/// Each row's nearest centre. A centre that is nearest to none takes its own nearest row.
pub fn partition(
    sample: &Sample,
    scaled: &Scaled,
    centers: &Array2<f64>,
    runtime: &Runtime,
) -> Result<Partition> {
    // Far outside the rows, the least difference in that one feature would decide.
    let mut centers = centers.clone();
    for (mut own, values) in centers.columns_mut().into_iter().zip(sample.rows.columns()) {
        let (low, high) =
            values.fold((f64::MAX, f64::MIN), |(low, high), &x| (low.min(x), high.max(x)));
        own.mapv_inplace(|x| x.clamp(low, high));
    }
    let mut model = Model::crisp(centers.clone());
    if !scaled.is_free {
        // Binary and ordinal columns count less here too.
        let weights = (&scaled.ties * FLOORS_IN_VARIANCE + 1.0).powi(-2);
        model.geometry = Geometry::Diagonal(Array2::ones(centers.raw_dim()) * weights);
    }
    let mut partition = labels(&plain_rows(sample)?, &model, runtime)?;
    let mut sizes = vec![0; centers.nrows()];
    partition.iter().filter(|&&label| label >= 0).for_each(|&label| sizes[label as usize] += 1);
    for i in 0..centers.nrows() {
        let can_move = |&j: &usize| partition[j] < 0 || sizes[partition[j] as usize] > 1;
        if sizes[i] == 0 {
            let j = Viewpoints::nearest(
                centers.row(i),
                &sample.rows,
                (0..partition.len()).filter(can_move),
            );
            usize::try_from(partition[j]).iter().for_each(|&from| sizes[from] -= 1);
            (partition[j], sizes[i]) = (i as i64, 1);
        }
    }
    Ok(partition)
}
