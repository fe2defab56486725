//! Factors of small symmetric matrices, and the leading axes of a table. All on one thread.

use fastrand::Rng;
use nalgebra::DMatrix;
use ndarray::{Array1, Array2, ArrayView2, Axis, NdFloat, s};

use crate::error::Result;
use crate::runtime::Runtime;

/// Subspace iteration carries this many axes more than are wanted, for this many rounds.
const SPARE_AXES: usize = 10;
const ROUNDS: usize = 4;
/// An axis with less than this share of the first one's variance is rounding.
const MIN_VARIANCE: f64 = 1e-10;

fn to_matrix(table: ArrayView2<f64>) -> DMatrix<f64> {
    DMatrix::from_fn(table.nrows(), table.ncols(), |i, k| table[[i, k]])
}

/// The lower-triangular `W` with `W' W` the inverse of `covariance`. A matrix that rounding has
/// left singular gets the least ridge that mends it.
pub fn whitener(covariance: ArrayView2<f64>) -> Array2<f64> {
    let size = covariance.nrows();
    let scale = covariance.diag().fold(1e-100, |largest: f64, &x| largest.max(x));
    let ridges = std::iter::once(0.0).chain((-7..3).map(|power| scale * 100f64.powi(power)));
    let factor = |ridge: f64| {
        let mut matrix = to_matrix(covariance);
        (0..size).for_each(|k| matrix[(k, k)] += ridge);
        matrix.cholesky()
    };
    let mut inverse = DMatrix::identity(size, size);
    if let Some(factor) = ridges.into_iter().find_map(factor) {
        factor.l_dirty().solve_lower_triangular_mut(&mut inverse);
    }
    Array2::from_shape_fn((size, size), |index| inverse[index])
}

/// A symmetric matrix's eigenvalues, descending, and its eigenvectors as rows.
pub fn eigen(matrix: ArrayView2<f64>) -> (Array1<f64>, Array2<f64>) {
    let size = matrix.nrows();
    let found = (size > 0).then(|| to_matrix(matrix).try_symmetric_eigen(f64::EPSILON, 100 * size));
    let Some(found) = found.flatten() else { return (matrix.diag().to_owned(), Array2::eye(size)) };
    let mut order: Vec<usize> = (0..size).collect();
    order.sort_by(|&a, &b| found.eigenvalues[b].total_cmp(&found.eigenvalues[a]));
    let vectors = Array2::from_shape_fn((size, size), |(i, k)| found.eigenvectors[(k, order[i])]);
    (order.iter().map(|&i| found.eigenvalues[i]).collect(), vectors)
}

/// Divides each row by its length. A row of zeros stays.
pub fn unit_rows(mut rows: Array2<f64>) -> Array2<f64> {
    for mut row in rows.rows_mut() {
        row /= row.dot(&row).sqrt().max(1e-12);
    }
    rows
}

/// Gram-Schmidt on the rows. One that depends on those before it becomes zeros.
pub fn orthonormalize<F: NdFloat>(axes: &mut Array2<F>) {
    let lengths: Vec<F> = axes.rows().into_iter().map(|axis| axis.dot(&axis).sqrt()).collect();
    let noise = F::epsilon() * F::from(16).expect("a small integer");
    for (first, before) in lengths.into_iter().enumerate() {
        let mut later = axes.rows_mut().into_iter().skip(first);
        let mut axis = later.next().expect("a row");
        let length = axis.dot(&axis).sqrt();
        axis *= if length > noise * before { length.recip() } else { F::zero() };
        for mut other in later {
            let overlap = other.dot(&axis);
            other.scaled_add(-overlap, &axis);
        }
    }
}

/// Up to `count` leading principal axes of the centred `rows`, as rows. Beyond a few dozen rows and
/// columns they come from subspace iteration, which may mix axes of nearly equal variance.
pub fn principal_axes(
    rows: ArrayView2<f64>,
    count: usize,
    runtime: &Runtime,
) -> Result<Array2<f64>> {
    let is_wide = rows.ncols() > rows.nrows();
    let tall = if is_wide { rows.t() } else { rows };
    let (variances, axes) = if tall.ncols() <= 2 * (count + SPARE_AXES) {
        eigen(tall.t().dot(&tall).view())
    } else {
        let mut rng = Rng::with_seed(0);
        let mut basis =
            Array2::from_shape_simple_fn((count + SPARE_AXES, tall.ncols()), || rng.f64() - 0.5);
        for _ in 0..ROUNDS {
            runtime.check()?;
            basis = basis.dot(&tall.t()).dot(&tall).as_standard_layout().into_owned();
            orthonormalize(&mut basis);
        }
        let scores = basis.dot(&tall.t());
        let (variances, turns) = eigen(scores.dot(&scores.t()).view());
        (variances, turns.dot(&basis))
    };
    let kept =
        variances.iter().take(count).take_while(|&&x| x > MIN_VARIANCE * variances[0]).count();
    let (variances, axes) = (variances.slice(s![..kept]), axes.slice(s![..kept, ..]));
    let axes = if is_wide {
        axes.dot(&rows) / variances.sqrt().insert_axis(Axis(1))
    } else {
        axes.to_owned()
    };
    Ok(axes.as_standard_layout().into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whitener_turns_its_covariance_into_the_identity() {
        let mut rng = Rng::with_seed(0);
        let rows = Array2::from_shape_simple_fn((20, 7), || rng.f64());
        let covariance = rows.t().dot(&rows);
        let whitener = whitener(covariance.view());
        let error = whitener.dot(&covariance).dot(&whitener.t()) - Array2::<f64>::eye(7);
        assert!(error.abs().sum() < 1e-10);
    }

    #[test]
    fn leading_axes_are_found_in_tall_and_wide_tables() {
        let mut rng = Rng::with_seed(0);
        for shape in [(300, 9), (300, 80), (60, 400), (12, 400)] {
            let spread = |k: usize| [1e4, 1e2].get(k).copied().unwrap_or(1.0);
            let rows = Array2::from_shape_fn(shape, |(_, k)| spread(k) * (rng.f64() - 0.5));
            let axes = principal_axes(rows.view(), 2, &Runtime::default()).unwrap();
            assert!(axes[[0, 0]].abs() > 0.99 && axes[[1, 1]].abs() > 0.99, "{shape:?}");
        }
    }
}
