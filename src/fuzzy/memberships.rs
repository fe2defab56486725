//! The assignment stage of a prediction: turns a panel's distances into memberships and labels.

use super::shares::Sharing;
use super::{Assignment, Collaboration, Consensus};
use crate::simd::{Lanes, Line, Real, Simd};

/// The label of noise and of empty rows.
pub(super) const UNASSIGNED: f64 = -1.0;

/// Writes a line per cluster to `out`, then the same for each view that has its own memberships.
/// Returns the labels. `spare` is as long as `distances`.
#[inline(always)]
pub(super) fn memberships<S: Simd, F: Real>(
    rows: Sharing<S>,
    assignment: &Assignment,
    distances: &[Line<F>],
    spare: &mut [Line<F>],
    out: &mut [Line<F>],
) -> Lanes<S, F> {
    let clusters = distances.len() / assignment.factors().len();
    let (out, views_out) = out.split_at_mut(clusters);
    let one = Lanes::of(rows.simd, 1.0);
    let mut noise = one.like(0.0);
    match assignment {
        Assignment::Crisp => rows.choose(distances, one, out),
        Assignment::Collaborative { views, .. } if !views.is_shared() => {
            rows.mix(views, true, distances, spare);
            for (mixed, out) in spare.chunks(clusters).zip(views_out.chunks_mut(clusters)) {
                rows.share(mixed, None, out);
            }
            consensus(rows, views, views_out, out);
        }
        _ => {
            let (mut distances, mut noise_distance) = (distances, None);
            match assignment {
                Assignment::Noise { distance, .. } => noise_distance = Some(*distance),
                Assignment::Collaborative { views, .. } => {
                    rows.combine(&views.factors, distances, &mut spare[..clusters]);
                    distances = &spare[..clusters];
                }
                _ => {}
            }
            noise = rows.with_noise(noise_distance).share(distances, None, out).noise;
        }
    }
    if let Assignment::Possibilistic { membership_weight: 0.0, typicality, .. } = assignment {
        // Typicality falls as the scaled distance grows, and rounds to ties sooner.
        for (i, (line, distance)) in spare.iter_mut().zip(distances).enumerate() {
            rows.typicality(typicality, i, rows.load(distance)).1.store(line, rows.step);
        }
        return rows.least(spare, 1.0).1;
    }
    let (top, label) = rows.least(out, -1.0);
    top.lt(noise).select(one.like(UNASSIGNED), label)
}

#[inline(always)]
fn consensus<S: Simd, F: Real>(
    rows: Sharing<S>,
    views: &Collaboration,
    memberships: &[Line<F>],
    out: &mut [Line<F>],
) {
    if views.consensus == Consensus::Arithmetic {
        return rows.combine(&views.weights, memberships, out);
    }
    let (clusters, zero) = (out.len(), Lanes::of(rows.simd, 0.0));
    let floor = zero.like(F::MIN_POSITIVE.max(1e-300));
    let mut highest = zero.like(f64::NEG_INFINITY);
    for (i, line) in out.iter_mut().enumerate() {
        let mut mean = zero;
        for (view, &view_weight) in views.weights.iter().enumerate() {
            let logarithm = rows.load(&memberships[view * clusters + i]).max(floor).log2();
            mean = logarithm.mul_add(zero.like(view_weight), mean);
        }
        highest = highest.max(mean);
        mean.store(line, rows.step);
    }
    let mut total = zero;
    for line in out.iter_mut() {
        let share = (rows.load(line) - highest).exp2(-F::EXPONENT_BIAS / 3);
        total += share;
        share.store(line, rows.step);
    }
    for line in out {
        (rows.load(line) / total).store(line, rows.step);
    }
}
