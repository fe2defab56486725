//! The GEMM-shaped inner loop of every distance: a panel's rows against a few points at once.

use super::{Ahead, Lanes, Line, Real, Simd};

/// What one feature adds to a running sum, given the rows' values and a point's two coefficients.
pub trait Term {
    fn add<S: Simd, F: Real>(sum: Lanes<S, F>, x: Lanes<S, F>, ab: [Lanes<S, F>; 2])
    -> Lanes<S, F>;
}

macro_rules! term {
    ($(#[$doc:meta])* $name:ident: |$sum:ident, $x:ident, $a:ident, $b:pat_param| $body:expr) => {
        $(#[$doc])*
        pub struct $name;

        impl Term for $name {
            #[inline(always)]
            fn add<S: Simd, F: Real>(
                $sum: Lanes<S, F>,
                $x: Lanes<S, F>,
                [$a, $b]: [Lanes<S, F>; 2],
            ) -> Lanes<S, F> {
                $body
            }
        }
    };
}

term!(
    /// `a x`
    Product: |sum, x, a, _| x.mul_add(a, sum)
);
term!(
    /// [`Product`], skipping values that are NaN.
    SeenProduct: |sum, x, a, _| (!x.is_nan()).keep(x).mul_add(a, sum)
);
term!(
    /// `a` for each value that is NaN.
    Missing: |sum, x, a, _| x.is_nan().select(sum + a, sum)
);
term!(
    /// `(x - a)^2`
    Squared: |sum, x, a, _| (x - a).mul_add(x - a, sum)
);
term!(
    /// `b (x - a)^2`
    Weighted: |sum, x, a, b| ((x - a) * b).mul_add(x - a, sum)
);
term!(
    /// `(b x + a)^2`: [`Weighted`] in one operation fewer, but not exactly zero on the point.
    Stretched: |sum, x, a, b| x.mul_add(b, a).mul_add(x.mul_add(b, a), sum)
);
term!(
    /// [`Weighted`], skipping values that are NaN.
    Partial: |sum, x, a, b| x.is_nan().select(sum, Weighted::add(sum, x, [a, b]))
);

/// How many of the `left` points to take at once, if the registers hold the sums of `most`. A last
/// one on its own would wait on every addition.
#[inline(always)]
pub fn group_size(left: usize, most: usize) -> usize {
    if left == most + 1 && most > 2 { most - 1 } else { left.min(most) }
}

/// Sums `T` over the features of `panel`, for one `step` of its rows and each of `N` points.
/// `a[i]` and `b[i]` are point `i`'s coefficients; terms that need no `b` may be given `a` again.
#[inline(always)]
pub fn sweep<S: Simd, F: Real, T: Term, const N: usize>(
    simd: S,
    panel: &[Line<F>],
    step: usize,
    a: [&[F]; N],
    b: [&[F]; N],
) -> [Lanes<S, F>; N] {
    sweep_ahead::<S, F, T, N>(simd, panel, step, (a, b), None)
}

/// [`sweep`], ticking `ahead` once for each point and feature.
#[inline(always)]
pub fn sweep_ahead<S: Simd, F: Real, T: Term, const N: usize>(
    simd: S,
    panel: &[Line<F>],
    step: usize,
    (mut a, mut b): ([&[F]; N], [&[F]; N]),
    mut ahead: Option<&mut Ahead>,
) -> [Lanes<S, F>; N] {
    for i in 0..N {
        (a[i], b[i]) = (&a[i][..panel.len()], &b[i][..panel.len()]);
    }
    let mut sums = [Lanes::of(simd, 0.0); N];
    for k in 0..panel.len() {
        let x = Lanes::load(simd, &panel[k], step);
        if let Some(ahead) = &mut ahead {
            ahead.tick(N);
        }
        for i in 0..N {
            sums[i] =
                T::add(sums[i], x, [Lanes::splat(simd, a[i][k]), Lanes::splat(simd, b[i][k])]);
        }
    }
    sums
}

/// [`sweep`] for one row and one point, with the lanes running along the features.
#[inline(always)]
pub fn sweep_along<S: Simd, F: Real, T: Term>(simd: S, x: &[F], a: &[F], b: &[F]) -> f64 {
    let (mut sum, length) = (Lanes::of(simd, 0.0), Lanes::<S, F>::LEN);
    for ((x, a), b) in
        x.chunks_exact(length).zip(a.chunks_exact(length)).zip(b.chunks_exact(length))
    {
        let coefficients = [Lanes::from_slice(simd, a), Lanes::from_slice(simd, b)];
        sum = T::add(sum, Lanes::from_slice(simd, x), coefficients);
    }
    let rest = x.len() - x.len() % length..x.len();
    if !rest.is_empty() {
        // Zeros add nothing to any term.
        let mut lines = [Line::filled(0.0); 3];
        for (line, values) in lines.iter_mut().zip([x, a, b]) {
            line[..rest.len()].copy_from_slice(&values[rest.clone()]);
        }
        let coefficients = [Lanes::load(simd, &lines[1], 0), Lanes::load(simd, &lines[2], 0)];
        sum = T::add(sum, Lanes::load(simd, &lines[0], 0), coefficients);
    }
    sum.sum()
}

/// For code outside the kernels. It keeps several running sums, so that the additions overlap.
pub fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    let mut add = |a: &[f64], b: &[f64]| {
        sums.iter_mut().zip(a).zip(b).for_each(|((sum, a), b)| *sum += (a - b) * (a - b));
    };
    a.iter().zip(b).for_each(|(a, b)| add(a, b));
    add(a_rest, b_rest);
    sums.iter().sum()
}

/// The squared length of each row, for one `step` of `panel`.
#[inline(always)]
pub fn squared_norms<S: Simd, F: Real>(simd: S, panel: &[Line<F>], step: usize) -> Lanes<S, F> {
    let mut sum = Lanes::of(simd, 0.0);
    for line in panel {
        let x = Lanes::load(simd, line, step);
        sum = x.mul_add(x, sum);
    }
    sum
}
