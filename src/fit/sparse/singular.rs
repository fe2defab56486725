//! The leading singular vectors of a sparse sample, by subspace iteration.

use fastrand::Rng;
use ndarray::{Array2, Axis, concatenate, s};

use super::Terms;
use crate::error::Result;
use crate::linalg::{eigen, orthonormalize};
use crate::runtime::Runtime;
use crate::simd::cells::Lookup;
use crate::simd::with_simd;

const SPARE_AXES: usize = 8;
const ROUNDS: usize = 4;
/// Axes that one task multiplies.
const AXES_PER_TASK: usize = 16;

/// Each row's coordinates along up to `rank` leading right singular vectors.
pub fn scores(terms: &Terms, rank: usize, rng: &mut Rng, runtime: &Runtime) -> Result<Array2<f64>> {
    let rows = terms.cells.rows();
    let count = (rank + SPARE_AXES).next_multiple_of(AXES_PER_TASK).min(rows);
    let mut basis = Array2::from_shape_simple_fn((count, rows), || rng.f32() - 0.5);
    for _ in 1..ROUNDS {
        basis = times_gram(terms, &basis, runtime)?;
        orthonormalize(&mut basis);
    }
    let moved = times_gram(terms, &basis, runtime)?;
    let (squares, turns) = eigen(moved.dot(&basis.t()).mapv(f64::from).view());
    let kept = rank.min(count);
    let lengths = squares
        .slice(s![..kept])
        .mapv(|square| square.max(f64::EPSILON * squares[0]).max(1e-30).sqrt());
    let roots = ndarray::aview1(&terms.weights)
        .mapv(|weight| weight.sqrt().max(1e-15))
        .insert_axis(Axis(1));
    Ok(moved.t().mapv(f64::from).dot(&turns.slice(s![..kept, ..]).t()) / lengths / roots)
}

/// Multiplies each row of `basis` by the Gram matrix of the weighted rows.
fn times_gram(terms: &Terms, basis: &Array2<f32>, runtime: &Runtime) -> Result<Array2<f32>> {
    let Terms { cells, width, weights } = terms;
    let parts = runtime.map(basis.axis_chunks_iter(Axis(0), AXES_PER_TASK), |axes| {
        let mut of_rows = Lookup::<f32>::transposing(axes, 1.0);
        let mut of_terms = Lookup::zeros(*width, axes.nrows());
        with_simd!(runtime.level, _simd => for is_back in [false, true] {
            for (row, weight) in weights.iter().enumerate() {
                let values = of_rows.row_mut(row);
                if is_back {
                    of_terms.multiply(cells.row(row), |x| x, values);
                }
                values.iter_mut().for_each(|x| *x *= weight.sqrt() as f32);
                if !is_back {
                    of_terms.add_outer(cells.row(row), values);
                }
            }
        });
        Ok(of_rows.transposed(weights.len()))
    })?;
    let parts: Vec<_> = parts.iter().map(|part| part.view()).collect();
    Ok(concatenate(Axis(0), &parts).expect("equally long rows"))
}
