//! Ten iterations of `segment` on one thread, on each SIMD level.

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use ndarray::{Array3, Array4};
use vsfcm::Runtime;
use vsfcm::segment::{Image, Outputs, Settings, segment};

const ITERATIONS: usize = 10;
/// The grid, its channels and the clusters.
const SHAPES: [([usize; 3], usize, usize); 2] = [([100, 100, 100], 1, 3), ([1, 768, 1024], 3, 6)];

fn iterations(criterion: &mut Criterion) {
    let settings =
        Settings { m: 1.5, smooth: 1.0, spacing: [1.0; 3], max_iter: ITERATIONS, tolerance: 0.0 };
    for ([slabs, rows, columns], channels, clusters) in SHAPES {
        let mut rng = fastrand::Rng::with_seed(0);
        let values = Array4::from_shape_fn((slabs, rows, columns, channels), |(z, y, x, _)| {
            ((z / 8 + y / 8 + x / 8) % clusters + 1) as f32 + rng.f32()
        });
        let inside = Array3::from_elem((slabs, rows, columns), true);
        let image = Image { values: values.view(), inside: inside.view() };
        let (mut labels, mut gain) = (Array3::zeros(inside.dim()), Array3::zeros(inside.dim()));
        let mut memberships = Array4::zeros((slabs, rows, columns, clusters));
        let name = format!("segment/{slabs}x{rows}x{columns}x{channels},{clusters}");
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Elements((inside.len() * ITERATIONS) as u64)).sample_size(10);
        for (level_name, level) in vsfcm::simd::levels() {
            let runtime = Runtime::new(level, Some(1), None);
            for (name, bias) in [("plain", false), ("with a gain", true)] {
                group.bench_function(BenchmarkId::new(name, level_name), |bencher| {
                    bencher.iter(|| {
                        let outputs = Outputs {
                            labels: labels.view_mut(),
                            memberships: memberships.view_mut(),
                            gain: bias.then(|| gain.view_mut()),
                        };
                        segment(image, &settings, outputs, &runtime).unwrap()
                    });
                });
            }
        }
    }
}

criterion_group!(benches, iterations);
criterion_main!(benches);
