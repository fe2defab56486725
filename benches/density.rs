//! Times each density-peak kernel on one thread.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use vsfcm::Runtime;
use vsfcm::density::points::{RowMajor, distinct};
use vsfcm::density::ranks::Ranks;
use vsfcm::density::space::{Others, PointSpace};
use vsfcm::density::{centers, delta, quantile, rho};
use vsfcm::simd::Level;

const SHAPES: [(usize, usize); 3] = [(10_000, 2), (4_000, 16), (2_000, 256)];

fn kernels(criterion: &mut Criterion) {
    let runtime = Runtime::new(Level::new(), Some(1), None);
    let mut rng = fastrand::Rng::with_seed(0);
    for (rows, width) in SHAPES {
        // Uniform noise gives the tree the least to rule out.
        let values: Vec<_> = (0..rows * width).map(|_| rng.f64()).collect();
        let table = RowMajor { values: &values, width };
        let build =
            || PointSpace::new(table, distinct(table, &runtime).unwrap().0, &runtime).unwrap();
        let (space, pairs) = (build(), quantile::pairs_among(rows));
        // Each kernel finds the tiles' bounds as the cut-off's pass leaves them in a real call.
        let cutoff = quantile::smallest(&space, pairs / 50).unwrap();
        let rho = rho::densities(&space, cutoff).unwrap();
        let ranks = Ranks::new(&space, &rho).unwrap();
        let (delta, _) = delta::nearest_denser(&space, &ranks).unwrap();
        let tau = |point: usize| f64::from(rho[point]) * delta[point];

        let mut group = criterion.benchmark_group(format!("density/{rows}x{width}"));
        group.throughput(Throughput::Elements(rows as u64));
        group.bench_function("tree", |bencher| bencher.iter(build));
        group.bench_function("density ranking", |bencher| {
            bencher.iter(|| Ranks::new(&space, &rho).unwrap());
        });
        group.bench_function("tau ranking", |bencher| {
            bencher.iter(|| centers::spaced(&space, tau, cutoff, 8).unwrap());
        });
        group.throughput(Throughput::Elements(pairs));
        group.bench_function("cut-off", |bencher| {
            bencher.iter_with_setup(build, |space| quantile::smallest(&space, pairs / 50).unwrap());
        });
        group.bench_function("rho", |bencher| {
            bencher.iter(|| rho::densities(&space, cutoff).unwrap());
        });
        group.bench_function("delta", |bencher| {
            bencher.iter(|| delta::nearest_denser(&space, &ranks).unwrap());
        });
        group.bench_function("pair distances", |bencher| bencher.iter(|| screen_all(&space)));
        group.finish();
    }
}

fn screen_all(space: &PointSpace) {
    let walked = space.walk(
        "pair distances",
        Others::Later,
        |tile, meeting, (): &mut ()| {
            if meeting.node.height == 0 {
                tile.measure(meeting)?;
            }
            Ok(true)
        },
        drop,
    );
    walked.unwrap();
}

criterion_group!(benches, kernels);
criterion_main!(benches);
