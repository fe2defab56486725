//! Sammon's map (1969): places in the plane whose distances match the rows', short ones above all.
//!
//! A sample of landmarks is mapped by Sammon's own iteration. Any other row is then placed where
//! its stress against the landmarks is least.

use std::borrow::Cow;
use std::ops::Range;

use ndarray::Array2;

use super::Sampling;
use super::points::Points;
use super::principal::principal_plane;
use super::tiles::{SQRT_COST, TILE, Tiles, for_each_distance};
use crate::data::spread_rows;
use crate::error::Result;
use crate::runtime::Runtime;
use crate::simd::{Lanes, Line, Simd, steps, with_simd};

/// Sammon's "magic factor": the share of a Newton step that is tried first.
const STEP_SIZE: f64 = 0.3;
const MAX_HALVINGS: i32 = 20;
const MIN_GAIN: f64 = 1e-9;
/// Each roughly halves a row's distance from its best place.
const PLACING_STEPS: usize = 12;

/// The distances between this many landmarks are kept; more are measured again at each step.
const MAX_KEPT: usize = 2048;

type Position = [f64; 2];

/// A place for each row, in the rows' units.
pub fn sammon(
    points: Points,
    max_iter: usize,
    sampling: Sampling,
    runtime: &Runtime,
) -> Result<Vec<Position>> {
    let rows = spread_rows(points.dim().0, sampling.size, &mut sampling.rng());
    let landmarks = points.gather(&rows, runtime)?;
    let table = Array2::from_shape_fn((rows.len(), points.dim().1), |(j, k)| landmarks[j][k]);
    let plane = principal_plane(table.view(), rows.len(), runtime)?;
    let start: Vec<Position> =
        plane.rows().into_iter().map(|scores| [scores[0], scores[1]]).collect();
    drop(table);
    let extent = start.as_flattened().iter().fold(1e-70, |extent, y| y.abs().max(extent));
    let mut map = Map { points, rows, landmarks, extent, kept: Vec::new() };
    if map.rows.len() <= MAX_KEPT {
        map.kept = map.tiles().collect(runtime, |tile, panel, kept| {
            kept.push(map.distances(tile, panel, runtime));
        })?;
    }
    let mut positions = map.descend(start, max_iter, runtime)?;
    if positions.len() < points.dim().0 {
        positions = map.place_all(&positions, runtime)?;
    }
    positions.as_flattened_mut().iter_mut().for_each(|y| *y *= points.unit());
    Ok(positions)
}

struct Map<'a> {
    points: Points<'a>,
    /// The landmarks' rows and values.
    rows: Vec<usize>,
    landmarks: Vec<Cow<'a, [f64]>>,
    /// The size of the map, by which small quantities are judged.
    extent: f64,
    /// For each tile of landmarks, its [`Map::distances`].
    kept: Vec<Vec<Line<f64>>>,
}

/// One landmark's part of the stress, before normalising, and its Newton step.
struct Slope {
    stress: f64,
    step: Position,
}

impl Map<'_> {
    /// Shorter distances count as none.
    fn floor(&self) -> f64 {
        1e-12 * self.extent
    }

    fn descend(
        &self,
        mut positions: Vec<Position>,
        max_iter: usize,
        runtime: &Runtime,
    ) -> Result<Vec<Position>> {
        let stress = |slopes: &[Slope]| slopes.iter().map(|slope| slope.stress).sum::<f64>();
        let mut slopes = self.slopes(&positions, runtime)?;
        'descent: for iteration in 0..max_iter {
            runtime.report("Sammon map", iteration, max_iter);
            let before = stress(&slopes);
            for halvings in 0..=MAX_HALVINGS {
                let size = STEP_SIZE * 0.5_f64.powi(halvings);
                let moved = |(position, slope): (&Position, &Slope)| {
                    [0, 1].map(|axis| position[axis] + size * slope.step[axis])
                };
                let trial: Vec<Position> = positions.iter().zip(&slopes).map(moved).collect();
                let trial_slopes = self.slopes(&trial, runtime)?;
                let gain = before - stress(&trial_slopes);
                if gain > 0.0 {
                    (positions, slopes) = (trial, trial_slopes);
                    match gain >= MIN_GAIN * before {
                        true => continue 'descent,
                        false => break,
                    }
                }
            }
            break;
        }
        Ok(positions)
    }

    fn tiles(&self) -> Tiles {
        let (rows, lines) =
            (self.rows.len(), if self.kept.is_empty() { self.points.dim().1 } else { 0 });
        Tiles { rows, row_cost: rows * (lines + 4 * SQRT_COST), lines }
    }

    /// A line for each landmark: its distances to the landmarks of `tile`.
    fn distances(
        &self,
        tile: Range<usize>,
        panel: &mut [Line<f64>],
        runtime: &Runtime,
    ) -> Vec<Line<f64>> {
        self.points.fill(panel, self.rows[tile].iter().copied());
        let mut lines = Line::zeros(self.rows.len());
        with_simd!(runtime.level, simd => for step in 0..steps(simd) {
            for_each_distance(simd, panel, step, &self.landmarks, #[inline(always)] |other, squared| {
                squared.sqrt().store(&mut lines[other], step);
            });
        });
        lines
    }

    fn slopes(&self, positions: &[Position], runtime: &Runtime) -> Result<Vec<Slope>> {
        self.tiles().collect(runtime, |tile, panel, slopes| {
            let wanted = match self.kept.get(tile.start / TILE) {
                Some(kept) => kept,
                None => &self.distances(tile.clone(), panel, runtime),
            };
            let mut own = [Line::filled(0.0); 2];
            for (lane, position) in positions[tile.clone()].iter().enumerate() {
                [own[0][lane], own[1][lane]] = *position;
            }
            let [stress, x, y] =
                with_simd!(runtime.level, simd => self.tile_slopes(simd, wanted, &own, positions));
            let slope = |lane: usize| Slope { stress: stress[lane], step: [x[lane], y[lane]] };
            slopes.extend((0..tile.len()).map(slope));
        })
    }

    /// The stress and the two coordinates of the step, for a tile of landmarks.
    #[inline(always)]
    fn tile_slopes<S: Simd>(
        &self,
        simd: S,
        wanted: &[Line<f64>],
        own: &[Line<f64>; 2],
        positions: &[Position],
    ) -> [Line<f64>; 3] {
        let mut slopes = [Line::filled(0.0); 3];
        let (zero, floor) = (Lanes::of(simd, 0.0), Lanes::of(simd, self.floor()));
        for step in 0..steps(simd) {
            let own = [Lanes::load(simd, &own[0], step), Lanes::load(simd, &own[1], step)];
            let (mut stress, mut pull, mut curvature) = (zero, [zero; 2], [zero; 2]);
            for (wanted, &position) in wanted.iter().zip(positions) {
                let (offset, mapped) = offset_from(own, position, floor);
                let wanted = Lanes::load(simd, wanted, step);
                // One division gives both reciprocals; it is zero for a duplicate row.
                let both = floor.lt(wanted).keep(zero.like(1.0) / (wanted * mapped));
                let (error, over_mapped) = (wanted - mapped, both * wanted);
                stress = (error * error).mul_add(both * mapped, stress);
                for axis in 0..2 {
                    let cosine = offset[axis] * over_mapped;
                    pull[axis] = (error * both).mul_add(offset[axis], pull[axis]);
                    curvature[axis] += error * both - cosine * cosine * over_mapped;
                }
            }
            stress.store(&mut slopes[0], step);
            for axis in 0..2 {
                let curvature = curvature[axis].abs().max(zero.like(1e-12 / self.extent));
                (pull[axis] / curvature).store(&mut slopes[1 + axis], step);
            }
        }
        slopes
    }

    fn place_all(&self, positions: &[Position], runtime: &Runtime) -> Result<Vec<Position>> {
        let (rows, features) = self.points.dim();
        let row_cost = positions.len() * (features + 2 * SQRT_COST * PLACING_STEPS);
        let tiles = Tiles { rows, row_cost, lines: features };
        tiles.collect(runtime, |tile, panel, placed| {
            runtime.report("placing rows", tile.start, rows);
            self.points.fill(panel, tile.clone());
            let [x, y] = with_simd!(runtime.level, simd => self.place_tile(simd, panel, positions));
            placed.extend((0..tile.len()).map(|lane| [x[lane], y[lane]]));
        })
    }

    /// Starts each row at its nearest landmark and lowers its stress by majorisation: with
    /// `w = 1 / A`, a step goes to `(sum w y_l + sum (y - y_l) / B) / sum w`.
    #[inline(always)]
    fn place_tile<S: Simd>(
        &self,
        simd: S,
        panel: &[Line<f64>],
        positions: &[Position],
    ) -> [Line<f64>; 2] {
        let mut placed = [Line::filled(0.0); 2];
        let (zero, floor) = (Lanes::of(simd, 0.0), Lanes::of(simd, self.floor()));
        for step in 0..steps(simd) {
            let (mut closest, mut total, mut own, mut anchor) = (zero, zero, [zero; 2], [zero; 2]);
            for_each_distance(
                simd,
                panel,
                step,
                &self.landmarks,
                #[inline(always)]
                |other, squared| {
                    let weight = zero.like(1.0) / squared.sqrt().max(floor);
                    for axis in 0..2 {
                        let position = zero.like(positions[other][axis]);
                        own[axis] = closest.lt(weight).select(position, own[axis]);
                        anchor[axis] = weight.mul_add(position, anchor[axis]);
                    }
                    (closest, total) = (closest.max(weight), total + weight);
                },
            );
            // Exactly on a landmark, a row would have no direction in which to leave it.
            own[0] += floor;
            for _ in 0..PLACING_STEPS {
                let mut sum = anchor;
                for &position in positions {
                    let (offset, mapped) = offset_from(own, position, floor);
                    let over_mapped = zero.like(1.0) / mapped;
                    sum = [
                        offset[0].mul_add(over_mapped, sum[0]),
                        offset[1].mul_add(over_mapped, sum[1]),
                    ];
                }
                own = [sum[0] / total, sum[1] / total];
            }
            own[0].store(&mut placed[0], step);
            own[1].store(&mut placed[1], step);
        }
        placed
    }
}

/// The vector from `position` to each of `own`, and its length or `floor`.
#[inline(always)]
fn offset_from<S: Simd>(
    own: [Lanes<S, f64>; 2],
    position: Position,
    floor: Lanes<S, f64>,
) -> ([Lanes<S, f64>; 2], Lanes<S, f64>) {
    let (x, y) = (own[0] - floor.like(position[0]), own[1] - floor.like(position[1]));
    ([x, y], x.mul_add(x, y * y).sqrt().max(floor))
}
