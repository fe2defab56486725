//! Turns a panel's distances into the values that were asked for.

use std::f64::consts::LN_2;

use super::distances::Distances;
use super::memberships::{UNASSIGNED, memberships};
use super::mixture::Densities;
use super::shares::Sharing;
use super::{Model, Output};
use crate::data::Scratch;
use crate::error::Result;
use crate::simd::{Lanes, Line, Power, Real, Simd, steps};

/// A usable distance is this many times below the largest float, so that the views' can be added.
const HEADROOM: f64 = 1e6;

/// One panel's results.
pub(super) struct Panel<F> {
    /// For each table, a line per cluster.
    pub lines: Scratch<F>,
    pub labels: Line<F>,
    spare: Scratch<F>,
    densities: Option<Densities<F>>,
}

impl<F: Real> Panel<F> {
    pub fn new(model: &Model) -> Result<Self> {
        let (sets, clusters) = (model.assignment.factors().len(), model.clusters());
        let (lines, spare) = (Scratch::new((1 + sets) * clusters)?, Scratch::new(sets * clusters)?);
        Ok(Self { lines, labels: Line::filled(0.0), spare, densities: Densities::of(model) })
    }

    /// Returns a bit for each lane whose distances overflow.
    #[inline(always)]
    pub fn compute<S: Simd>(
        &mut self,
        simd: S,
        model: &Model,
        output: Output,
        tile: &Distances<F>,
        index: usize,
    ) -> u64 {
        let (lines, spare, assignment) = (&mut self.lines, &mut self.spare, &model.assignment);
        let (distances, zero) = (tile.panel(index), Lanes::<S, F>::of(simd, 0.0));
        let (clusters, mut overflows) = (model.clusters(), 0);
        let squares = tile.squares(index);
        for step in 0..steps(simd) {
            let rows = Sharing::new(simd, step, assignment.m());
            let mut usable = zero.le(zero);
            for line in distances {
                usable = usable & rows.load(line).abs().le(zero.like(F::MAX / HEADROOM));
            }
            let mut empty = match tile.presence(index) {
                Some(presence) => rows.load(presence).eq(zero),
                None => zero.lt(zero),
            };
            match output {
                Output::Fitted => empty = empty | !usable,
                _ if (!usable).any() => {
                    overflows |= (!usable).bits() << (step * Lanes::<S, F>::LEN)
                }
                _ => {}
            }
            let mut tables = 1;
            if let Output::Memberships | Output::Fitted | Output::Costs = output {
                let labels = match &self.densities {
                    Some(densities) => densities.memberships(rows, squares, &mut lines[..clusters]),
                    None => memberships(rows, assignment, distances, spare, lines),
                };
                empty.select(zero.like(UNASSIGNED), labels).store(&mut self.labels, step);
            }
            match (output, &self.densities) {
                (Output::Memberships | Output::Fitted, _) if assignment.sets() == 1 => {}
                (Output::Memberships | Output::Fitted, _) => tables += assignment.sets(),
                (Output::Distances | Output::Costs, Some(densities)) => {
                    densities.dissimilarities(rows, squares, spare)
                }
                _ => rows.combine(assignment.factors(), distances, &mut spare[..clusters]),
            }
            for (i, line) in lines[..tables * clusters].iter_mut().enumerate() {
                let value = match output {
                    Output::Memberships | Output::Fitted => {
                        empty.select(zero.like(1.0 / clusters as f64), rows.load(line))
                    }
                    Output::Distances => reported(model, rows.load(&spare[i])),
                    Output::Costs => reported(
                        model,
                        Power(assignment.m()).of(rows.load(line)) * rows.load(&spare[i]),
                    ),
                    Output::Typicality(typicality) => {
                        let offset = model.offsets[i].min(0.0);
                        let mut distance = rows.load(&spare[i]) - zero.like(offset);
                        if let Some(levels) = squares.levels {
                            // Their deviance, which is to categories what Q is to numbers.
                            distance += rows.load(&levels[i]) * zero.like(2.0 * LN_2);
                        }
                        (!empty).keep(rows.typicality(typicality, i, distance).0)
                    }
                };
                value.store(line, step);
            }
        }
        overflows
    }
}

/// As [`Model::reported`].
#[inline(always)]
fn reported<S: Simd, F: Real>(model: &Model, distance: Lanes<S, F>) -> Lanes<S, F> {
    (!distance.eq(distance.like(0.0))).keep(distance * distance.like(model.unit))
}
