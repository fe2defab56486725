//! The distances between all rows of a sample. They are symmetric, so a centre's line of distances
//! is a piece of its row in the table, and nothing has to be transposed.

use std::ops::Range;

use ndarray::{Array2, ArrayViewMut2, Axis, s};

use super::distances::Distances;
use super::metric::Metric;
use super::{Model, pass};
use crate::data::{Reader, Rows, Scaling, Table, zeros};
use crate::error::Result;
use crate::runtime::Runtime;
use crate::simd::Real;

/// Squared and Euclidean. The `points` have no missing values.
pub fn pair_squares(points: &Array2<f64>, runtime: &Runtime) -> Result<Array2<f32>> {
    let rows = Rows::new(Table::of(points.view()), Scaling::unchanged([points.ncols()]));
    let (model, level) = (Model::crisp(points.clone()), runtime.level);
    let (metric, work) = (Metric::<f32>::new(&model, &rows), pass::work(&model, 1, level));
    let scratch = || {
        let reader = Reader::new(&rows, work, level)?;
        Ok((metric.buffers(&model, reader.panels())?, reader))
    };
    let of_chunk = |(distances, reader): &mut (Distances<f32>, Reader<f32>),
                    (chunk, mut out): (Range<usize>, ArrayViewMut2<f32>)| {
        reader.visit(chunk.clone(), runtime, None, |tile| {
            metric.measure(&model, level, tile, distances);
            let own = s![.., tile.rows.start - chunk.start..tile.rows.end - chunk.start];
            for (i, row) in out.slice_mut(own).rows_mut().into_iter().enumerate() {
                let pieces = row.into_slice().expect("contiguous").chunks_mut(f32::ROWS);
                for (index, piece) in pieces.enumerate() {
                    piece.copy_from_slice(&distances.panel(index)[i][..piece.len()]);
                }
            }
        })
    };
    let mut squares = zeros(points.nrows(), points.nrows())?;
    let mut rest = Some(squares.view_mut());
    let tasks = rows.chunks::<f32>(work).map(|chunk| {
        let (own, later) = rest.take().expect("put back").split_at(Axis(1), chunk.len());
        rest = Some(later);
        (chunk, own)
    });
    runtime.fold(tasks, scratch, of_chunk, |()| ())?;
    Ok(squares)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::levels;

    #[test]
    fn agrees_with_plain_sums() {
        let mut rng = fastrand::Rng::with_seed(0);
        for shape in [(1, 1), (67, 3), (700, 20)] {
            let points = Array2::from_shape_simple_fn(shape, || rng.f64());
            for (_, level) in levels() {
                let squares = pair_squares(&points, &Runtime::new(level, Some(3), None)).unwrap();
                for ((a, b), &square) in squares.indexed_iter() {
                    let plain = (&points.row(a) - &points.row(b)).pow2().sum();
                    assert!((f64::from(square) - plain).abs() < 1e-4);
                }
            }
        }
    }
}
