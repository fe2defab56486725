//! The two leading principal components of a few rows, by power iteration.

use fastrand::Rng;
use ndarray::{Array1, Array2, Axis, aview1};

use crate::data::zeros;
use crate::error::Result;
use crate::runtime::Runtime;

/// Only components of nearly equal variance need more, and any mix of those serves as well.
const MOST_ITERATIONS: usize = 200;
const TOLERANCE: f64 = 1e-9;

/// Each point's scores. The largest score of each component is positive.
pub fn principal_plane(points: &[impl AsRef<[f64]>], runtime: &Runtime) -> Result<Vec<[f64; 2]>> {
    let mut centered = zeros(points.len(), points[0].as_ref().len())?;
    for (mut row, point) in centered.rows_mut().into_iter().zip(points) {
        row.assign(&(&aview1(point.as_ref()) - &aview1(points[0].as_ref())));
    }
    centered -= &centered.mean_axis(Axis(0)).expect("a point");
    let mut rng = Rng::with_seed(0);
    let mut plane = vec![[0.0; 2]; points.len()];
    let mut earlier = Array1::<f64>::zeros(points.len());
    for component in 0..2 {
        let mut scores = Array1::from_shape_simple_fn(points.len(), || rng.f64() - 0.5);
        let mut variance = 0.0;
        for _ in 0..MOST_ITERATIONS {
            runtime.check()?;
            let mut next = times_gram(&centered, &scores);
            let overlap: f64 = next.dot(&earlier);
            next.scaled_add(-overlap, &earlier);
            variance = next.dot(&next).sqrt();
            next /= variance.max(f64::MIN_POSITIVE);
            let settled = next.iter().zip(&scores).all(|(a, b)| (a - b).abs() < TOLERANCE);
            scores = next;
            if settled {
                break;
            }
        }
        let largest = scores.fold(0.0, |a: f64, &b| if b.abs() > a.abs() { b } else { a });
        for (place, score) in plane.iter_mut().zip(&scores) {
            place[component] = score * variance.sqrt().copysign(largest);
        }
        earlier = scores;
    }
    Ok(plane)
}

/// `X X' scores`, for the centred points `X`.
fn times_gram(points: &Array2<f64>, scores: &Array1<f64>) -> Array1<f64> {
    let mut axis = Array1::zeros(points.ncols());
    points
        .rows()
        .into_iter()
        .zip(scores)
        .for_each(|(point, &score)| axis.scaled_add(score, &point));
    points.dot(&axis)
}
