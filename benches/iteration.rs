//! The fused pass, and the distance stage alone, on each SIMD level.

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use ndarray::{Array2, s};
use vsfcm::Runtime;
use vsfcm::data::{Rows, Scaling, Table};
use vsfcm::fuzzy::{
    Assignment, Collaboration, Consensus, Geometry, Model, Output, Outputs, Source, Writer,
};

const SHAPES: [(usize, usize, usize); 3] = [(100_000, 8, 8), (50_000, 64, 16), (5_000, 1_024, 20)];

fn models(centers: Array2<f64>) -> Vec<(&'static str, Model)> {
    let model = |assignment| Model::new(centers.clone(), assignment, 1.0);
    let two_views = |strength| {
        let (factors, weights) = (vec![1.0, 0.5], vec![0.6, 0.4]);
        let views = Collaboration { strength, factors, weights, consensus: Consensus::Arithmetic };
        model(Assignment::Collaborative { m: 2.0, views })
    };
    let geometry = Geometry::Diagonal(Array2::ones(centers.raw_dim()));
    let fuzzy = model(Assignment::Fuzzy { m: 2.0 });
    vec![
        ("m=2", fuzzy.clone()),
        ("m=1.3", model(Assignment::Fuzzy { m: 1.3 })),
        ("feature weights", Model { geometry, ..fuzzy }),
        ("views, shared", two_views(0.5)),
        ("views, separate", two_views(0.25)),
    ]
}

fn kernels(criterion: &mut Criterion) {
    for (n, d, c) in SHAPES {
        let mut rng = fastrand::Rng::with_seed(0);
        let data = Array2::from_shape_simple_fn((n, d), || rng.f64() - 0.5);
        let (left, right) = data.view().split_at(ndarray::Axis(1), d / 2);
        let table = Table::new(vec![left.into(), right.into()]).expect("equal row counts");
        let rows = Rows::new(table, Scaling::unchanged([d / 2, d - d / 2])).kept(true);
        let centers = data.slice(s![..c, ..]).to_owned();
        let mut distances = vec![0.0; n * c];
        let mut group = criterion.benchmark_group(format!("{n}x{d},{c}"));
        group.throughput(Throughput::Elements((n * d * c) as u64)).sample_size(20);
        for (level_name, level) in vsfcm::simd::levels() {
            let runtime = Runtime::new(level, None, None);
            for (name, model) in models(centers.clone()) {
                let id = BenchmarkId::new(format!("pass, {name}"), level_name);
                group.bench_function(id, |b| b.iter(|| rows.moments(&model, &runtime).unwrap()));
            }
            let model = Model::crisp(centers.clone());
            group.bench_function(BenchmarkId::new("distances", level_name), |b| {
                b.iter(|| {
                    let outputs = Outputs { labels: None, tables: vec![&mut distances[..]] };
                    Writer::default()
                        .write::<f64>(&rows, &model, Output::Distances, outputs, &runtime)
                        .unwrap()
                });
            });
        }
    }
}

criterion_group!(benches, kernels);
criterion_main!(benches);
