//! The assignment stage of a fit: turns a tile's distances into moment weights (`p_ij`).

use super::distances::Distances;
use super::mixture::Densities;
use super::shares::{Sharing, Tables};
use super::{Assignment, Collaboration, Model, Moments, Tails, Typicality};
use crate::data::{Scratch, Tile};
use crate::error::Result;
use crate::simd::{Lanes, Level, Line, Power, Real, Simd, steps, with_simd};

/// One tile's moment weights.
pub(super) struct MomentWeights<F> {
    /// For each panel, for each set of memberships, a line per cluster.
    pub lines: Scratch<F>,
    pub per_panel: usize,
    /// With categories, the rows' own shares in the same order: far rows count fully among levels.
    pub shares: Scratch<F>,
    /// Room for the views' mixed distances and unmixed weights, or for a mixture's census.
    spare: Scratch<F>,
    densities: Option<Densities<F>>,
    /// Made for the first tile that needs them.
    tables: Option<Tables>,
}

/// What a step of rows adds to [`Moments::confidence`] and [`Moments::penalty`].
struct Totals<S: Simd, F: Real> {
    top: Lanes<S, F>,
    penalty: Lanes<S, F>,
}

impl<F: Real> MomentWeights<F> {
    pub fn new(model: &Model, panels: usize) -> Result<Self> {
        let (sets, spare) = match &model.assignment {
            Assignment::Mixture { mixture, .. } => {
                (1 + usize::from(mixture.tails == Tails::Gaussian), 3)
            }
            views @ Assignment::Collaborative { .. } => (views.sets(), 2 * views.sets()),
            _ => (1, 0),
        };
        let (per_panel, spare) = (sets * model.clusters(), Scratch::new(spare * model.clusters())?);
        Ok(Self {
            lines: Scratch::new(panels * per_panel)?,
            shares: Scratch::new(model.level_costs().map_or(0, |_| panels * per_panel))?,
            per_panel,
            spare,
            densities: Densities::of(model),
            tables: None,
        })
    }

    pub fn assign(
        &mut self,
        level: Level,
        assignment: &Assignment,
        (tile, distances): (&Tile<F>, &Distances<F>),
        moments: &mut Moments,
    ) {
        let (m, spare) = (assignment.m(), &mut self.spare[..]);
        let tables = &*self.tables.get_or_insert_with(|| match assignment {
            Assignment::Crisp | Assignment::Mixture { .. } => Tables::new::<F>(2.0, level),
            _ => Tables::new::<F>(m, level),
        });
        // Each rule is compiled into its own loop over the tile.
        macro_rules! for_each_step {
            (|$rows:ident, $distances:ident, $weight:ident, $out:ident $(, $index:ident)?| $rule:expr) => {
                with_simd!(level, simd => {
                    let zero = Lanes::of(simd, 0.0);
                    let (mut confidence, mut penalty) = (zero, zero);
                    let panels = self.lines.chunks_exact_mut(self.per_panel).zip(tile.weights);
                    for (index, ($out, weights)) in panels.enumerate() {
                        let $distances = distances.panel(index);
                        $(let $index = index;)?
                        for step in 0..steps(simd) {
                            let $rows = Sharing::new(simd, step, m).with_tables(tables);
                            let mut $weight = $rows.load(weights);
                            if let Some(presence) = distances.presence(index) {
                                $weight = zero.lt($rows.load(presence)).keep($weight);
                            }
                            let totals: Totals<_, F> = $rule;
                            confidence = totals.top.mul_add($weight, confidence);
                            penalty += totals.penalty;
                        }
                    }
                    moments.confidence += confidence.sum();
                    moments.penalty += penalty.sum();
                })
            };
        }
        match assignment {
            Assignment::Crisp => for_each_step!(|rows, distances, weight, out| {
                rows.choose(distances, weight, out);
                Totals { top: weight.like(1.0), penalty: weight.like(0.0) }
            }),
            Assignment::Fuzzy { .. } => for_each_step!(|rows, distances, weight, out| {
                let top = rows.share(distances, Some(weight), out).top;
                Totals { top, penalty: weight.like(0.0) }
            }),
            &Assignment::Noise { distance, .. } => {
                for_each_step!(|rows, distances, weight, out| {
                    let shared =
                        rows.with_noise(Some(distance)).share(distances, Some(weight), out);
                    Totals {
                        top: shared.top,
                        penalty: shared.noise * weight.like(distance.min(F::MAX)),
                    }
                })
            }
            Assignment::Possibilistic { membership_weight, typicality, .. } => {
                for_each_step!(|rows, distances, weight, out| {
                    possibilistic(rows, *membership_weight, typicality, distances, weight, out)
                })
            }
            Assignment::Collaborative { views, .. } => {
                for_each_step!(|rows, distances, weight, out| {
                    collaborative(rows, views, distances, weight, spare, out)
                })
            }
            Assignment::Mixture { .. } => {
                let densities = self.densities.as_ref().expect("laid out with the model");
                spare.fill(Line::filled(0.0));
                let shares = &mut self.shares[..];
                for_each_step!(|rows, _lines, weight, out, index| {
                    let shares = shares.get_mut(index * out.len()..).unwrap_or_default();
                    let [top, log_density] = densities.weigh(
                        rows,
                        distances.squares(index),
                        weight,
                        spare,
                        [shares, out],
                    );
                    Totals { top, penalty: (weight.like(0.0) - weight) * log_density }
                });
                let totals = moments.census.as_slice_mut().expect("contiguous").iter_mut();
                with_simd!(level, simd => for (total, line) in totals.zip(&*spare) {
                    for step in 0..steps(simd) {
                        *total += Lanes::load(simd, line, step).sum();
                    }
                });
            }
        }
    }
}

#[inline(always)]
fn possibilistic<S: Simd, F: Real>(
    rows: Sharing<S>,
    membership_weight: f64,
    typicality: &Typicality,
    distances: &[Line<F>],
    weight: Lanes<S, F>,
    out: &mut [Line<F>],
) -> Totals<S, F> {
    // Moment weights are kept at or below 1; the method scales the cost back.
    let both = membership_weight + typicality.weight;
    let top = rows.share(distances, Some(weight * weight.like(membership_weight / both)), out).top;
    let (one, mut penalty) = (weight.like(1.0), weight.like(0.0));
    let typical_weight = weight * weight.like(typicality.weight / both);
    for (i, (line, distance)) in out.iter_mut().zip(distances).enumerate() {
        let (t, scaled) = rows.typicality(typicality, i, rows.load(distance));
        let lesser_power = Power(typicality.exponent - 1.0).of(t);
        (typical_weight * t * lesser_power).add_to(line, rows.step);
        let atypical = (one - t) * (scaled * lesser_power).min(one);
        penalty = atypical.mul_add(one.like(typicality.spreads[i]), penalty);
    }
    Totals { top, penalty: penalty * weight }
}

#[inline(always)]
fn collaborative<S: Simd, F: Real>(
    rows: Sharing<S>,
    views: &Collaboration,
    distances: &[Line<F>],
    weight: Lanes<S, F>,
    spare: &mut [Line<F>],
    out: &mut [Line<F>],
) -> Totals<S, F> {
    let zero = weight.like(0.0);
    let (mixed, unmixed) = spare.split_at_mut(out.len());
    if out.len() < distances.len() || views.factors.len() == 1 {
        rows.combine(&views.factors, distances, mixed);
        return Totals { top: rows.share(mixed, Some(weight), out).top, penalty: zero };
    }
    rows.mix(views, true, distances, mixed);
    let (clusters, mut top) = (out.len() / views.factors.len(), zero);
    let sets = mixed.chunks_exact(clusters).zip(unmixed.chunks_exact_mut(clusters));
    for ((distances, out), &view_weight) in sets.zip(&views.weights) {
        top = rows.share(distances, Some(weight), out).top.mul_add(zero.like(view_weight), top);
    }
    rows.mix(views, false, unmixed, out);
    Totals { top, penalty: zero }
}
