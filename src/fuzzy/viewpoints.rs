//! Centres, or some of their coordinates, that are known beforehand (eqs. 17 and 32).

use ndarray::{Array1, Array2, ArrayView1, Axis, Zip, s};

use crate::error::Result;

#[derive(Clone, Debug, Default)]
pub enum Viewpoints {
    #[default]
    None,
    /// Row `i` fixes centre `i` wherever it is not NaN.
    Known(Array2<f64>),
    /// Replaces whichever centre is nearest to it.
    Peak(Array1<f64>),
}

impl Viewpoints {
    pub fn pin(&self, centers: &mut Array2<f64>) {
        match self {
            Self::None => {}
            Self::Known(known) => {
                Zip::from(centers.slice_mut(s![..known.nrows(), ..])).and(known).for_each(
                    |center, &known| *center = if known.is_nan() { *center } else { known },
                );
            }
            Self::Peak(peak) => {
                let nearest = Self::nearest(peak.view(), centers, 0..centers.nrows());
                centers.row_mut(nearest).assign(peak);
            }
        }
    }

    /// The same viewpoints in another space.
    pub fn mapped(&self, map: impl Fn(Array2<f64>) -> Result<Array2<f64>>) -> Result<Self> {
        Ok(match self {
            Self::None => Self::None,
            Self::Known(known) => Self::Known(map(known.clone())?),
            Self::Peak(peak) => {
                Self::Peak(map(peak.clone().insert_axis(Axis(0)))?.remove_axis(Axis(0)))
            }
        })
    }

    /// The first of the `candidates` nearest to `point`, by the coordinates that it has.
    pub fn nearest(
        point: ArrayView1<f64>,
        centers: &Array2<f64>,
        candidates: impl Iterator<Item = usize>,
    ) -> usize {
        let distance = |i: usize| -> f64 {
            let squares = centers.row(i).into_iter().zip(point).map(|(v, x)| (v - x) * (v - x));
            squares.filter(|square| !square.is_nan()).sum()
        };
        let nearest = candidates.map(|i| (distance(i), i)).min_by(|a, b| a.0.total_cmp(&b.0));
        nearest.expect("a candidate for every viewpoint").1
    }
}
