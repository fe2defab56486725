//! The moments of a given partition, from which a method can take its first model.

use ndarray::{Array2, ArrayView2, Axis, Zip, s};

use super::{Assignment, Geometry, Mixture, Model, Moments, Tails};

impl Moments {
    /// What a pass would sum if each row went wholly to its label, and the model of that pass,
    /// which is at the clusters' means. Rows with a negative label are left out. Products are taken
    /// of the first `tilted` features, with each missing value at the mean.
    pub fn of_partition(
        rows: ArrayView2<f64>,
        weights: &[f64],
        labels: &[i64],
        (clusters, tilted): (usize, usize),
    ) -> (Model, Self) {
        let table = || Array2::<f64>::zeros((clusters, rows.ncols()));
        let mixture = Mixture::new(Tails::Gaussian, clusters);
        let mut model = Model::new(table(), Assignment::Mixture { m: 2.0, mixture }, 1.0);
        model.geometry = match tilted {
            0 => Geometry::Diagonal(table()),
            _ => Geometry::full(ndarray::Array3::zeros((clusters, tilted, tilted)), table()),
        };
        let mut moments = Self::zeros::<f64>(&model, true);
        let (mut observed, mut second) = (table(), table());
        let mut members = vec![Vec::new(); clusters];
        for (j, &label) in labels.iter().enumerate() {
            let Ok(i) = usize::try_from(label) else { continue };
            let weight = weights[j];
            members[i].push(j);
            moments.mass[[0, i]] += weight;
            let sums =
                Zip::from(observed.row_mut(i)).and(moments.first.row_mut(i)).and(second.row_mut(i));
            sums.and(rows.row(j)).for_each(|count, sum, squares, &x| {
                let (weight, x) = if x.is_nan() { (0.0, 0.0) } else { (weight, x) };
                (*count, *sum, *squares) =
                    (*count + weight, *sum + weight * x, *squares + weight * x * x);
            });
        }
        (moments.observed, moments.second) = (Some(observed), Some(second));
        moments.census.slice_mut(s![.., ..2]).assign(&moments.mass.t());
        model.centers = moments.centers(&model.centers, |_, mean| mean);
        for (i, mut products) in
            moments.products.iter_mut().flat_map(|p| p.axis_iter_mut(Axis(0))).enumerate()
        {
            let weighed = Array2::from_shape_fn((members[i].len(), tilted + 1), |(index, k)| {
                let j = members[i][index];
                let residual = if k < tilted { rows[[j, k]] - model.centers[[i, k]] } else { 1.0 };
                if residual.is_nan() { 0.0 } else { residual * weights[j].sqrt() }
            });
            products.assign(&weighed.t().dot(&weighed));
        }
        (model, moments)
    }
}
