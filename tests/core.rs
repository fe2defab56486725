//! The library on its own, without Python: the pass against scalar loops, and a whole fit.

use ndarray::{Array1, Array2, Axis, s};
use vsfcm::Runtime;
use vsfcm::data::{Rows, Scaling, Table};
use vsfcm::fit::{Settings, fit};
use vsfcm::fuzzy::{Assignment, Geometry, Model, Source};
use vsfcm::methods::Parameters;
use vsfcm::simd::levels;

/// `S1`, `S2` and the cost.
fn plain_moments(rows: &Array2<f64>, model: &Model) -> (Array2<f64>, Array2<f64>, f64) {
    let (m, weights) = (model.assignment.m(), model.geometry.weights());
    let zeros = Array2::zeros(model.centers.raw_dim());
    let (mut first, mut second, mut cost) = (zeros.clone(), zeros, 0.0);
    for row in rows.rows() {
        let squares = (&model.centers - &row).pow2();
        let distances = weights.map_or(squares.clone(), |w| w * &squares).sum_axis(Axis(1));
        let shares = distances.powf(-1.0 / (m - 1.0));
        let p: Array1<f64> = (&shares / shares.sum()).powf(m);
        cost += p.dot(&distances);
        first += &(&p.view().insert_axis(Axis(1)) * &row);
        second += &(&p.view().insert_axis(Axis(1)) * &row.pow2());
    }
    (first, second, cost)
}

#[test]
fn the_pass_agrees_with_scalar_loops_on_every_level() {
    let mut rng = fastrand::Rng::with_seed(0);
    for (n, d, c, m) in [(1, 1, 1, 2.0), (70, 3, 7, 2.0), (300, 16, 5, 1.3), (133, 37, 4, 3.5)] {
        let mut random = |rows| Array2::from_shape_simple_fn((rows, d), || rng.f32());
        let single = random(n);
        let [rows, centers, weights] =
            [single.clone(), random(c), random(c)].map(|a| a.mapv(f64::from));
        for geometry in [Geometry::Euclidean, Geometry::Diagonal(weights)] {
            let plain = Model::new(centers.clone(), Assignment::Fuzzy { m }, 1.0);
            let model = Model { geometry, ..plain };
            let (first, second, cost) = plain_moments(&rows, &model);
            for (table, tolerance) in
                [(Table::of(rows.view()), 1e-11), (Table::of(single.view()), 1e-4)]
            {
                for (name, level) in levels() {
                    let source = Rows::new(table.clone(), Scaling::unchanged([d]));
                    let got = source.moments(&model, &Runtime::new(level, None, None)).unwrap();
                    let errors = [
                        (got.first - &first).abs().sum() / first.sum(),
                        got.second.map_or(0.0, |got| (got - &second).abs().sum() / second.sum()),
                        (got.cost.sum() / cost - 1.0).abs(),
                    ];
                    assert!(errors.iter().all(|&e| e < tolerance), "{name}, {n} x {d}: {errors:?}");
                }
            }
        }
    }
}

#[test]
fn the_default_fit_finds_three_blobs() {
    let mut rng = fastrand::Rng::with_seed(0);
    let rows = Array2::from_shape_fn((300, 5), |(j, _)| 10.0 * (j % 3) as f64 + rng.f64() - 0.5);
    let mut source = Rows::new(Table::of(rows.view()), Scaling::unchanged([5]));
    let settings = Settings::read(3, Parameters::default(), source.shape(), false).unwrap();
    let fitted = fit(&mut source, settings, &Runtime::default()).unwrap();
    for (i, center) in fitted.centers.rows().into_iter().enumerate() {
        let mean = rows.slice(s![i..;3, ..]).mean_axis(Axis(0)).unwrap();
        assert!((mean - center).iter().all(|error| error.abs() < 0.01), "{center}");
    }
}
