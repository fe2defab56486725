//! A k-means pass that skips the clusters which cannot win any row of a group of near rows.
//!
//! A group's rows lie within `R` of its anchor. If the nearest centre is `D` from the anchor, each
//! row has a centre within `D + R`, and no centre beyond `D + 2 R` is as near.

use std::ops::Range;

use ndarray::{Array2, Axis};

use super::{Model, Moments};
use crate::data::{Sample, Scratch, View};
use crate::error::Result;
use crate::runtime::{Runtime, chunks};
use crate::simd::sweep::{Squared, squared_distance, sweep};
use crate::simd::{Lanes, Line, Real, Simd, ones, steps, with_simd};

/// Covers the rounding of distances in `f32`.
const SLACK: f64 = 1.001;
/// Skipping must leave under this share of a plain pass's work.
const MAX_WORK: f64 = 0.5;

/// A sample without missing values, sorted into groups.
pub struct Neighborhoods<'a> {
    sample: &'a Sample,
    groups: Vec<Group>,
}

struct Group {
    rows: Vec<usize>,
    panels: Scratch<f32>,
    anchor: Vec<f32>,
    radius: f64,
}

/// Centres, both row by row and in panels.
struct Centers {
    rows: Array2<f32>,
    panels: Scratch<f32>,
}

impl<'a> Neighborhoods<'a> {
    /// Groups the rows by their `labels`, around those `centers`. `None` if that spares little.
    pub fn new(
        sample: &'a Sample,
        centers: &Array2<f64>,
        labels: &[i64],
        runtime: &Runtime,
    ) -> Result<Option<Self>> {
        let mut members = vec![Vec::new(); centers.nrows()];
        labels.iter().enumerate().for_each(|(row, &i)| members[i.max(0) as usize].push(row));
        let (table, centers) = (sample.rows.as_standard_layout(), centers.as_standard_layout());
        let (laid_out, mut groups, mut work) =
            (Centers::new(&centers.to_owned(), runtime)?, vec![], 0);
        let (mut squares, mut near) = (Vec::new(), Vec::new());
        for (rows, center) in members.into_iter().zip(centers.rows()) {
            let center = center.to_slice().expect("standard layout");
            let square =
                |&j: &usize| squared_distance(table.row(j).to_slice().expect("the same"), center);
            let group = Group {
                radius: rows.iter().map(square).fold(0.0, f64::max).sqrt(),
                anchor: center.iter().map(|&x| x as f32).collect(),
                panels: Scratch::new(0)?,
                rows,
            };
            with_simd!(runtime.level, simd => laid_out.near(simd, &group, &mut squares, &mut near));
            work += group.rows.len().next_multiple_of(f32::ROWS) * near.len() + centers.nrows();
            if work as f64 > MAX_WORK * (labels.len() * centers.nrows()) as f64 {
                return Ok(None);
            }
            groups.push(group);
        }
        groups.retain(|group| !group.rows.is_empty());
        for group in &mut groups {
            group.panels =
                View::from(table.select(Axis(0), &group.rows).view()).panels(runtime.level)?;
        }
        Ok(Some(Self { sample, groups }))
    }

    /// As a pass with a crisp `model` gives them, but without `S2`.
    pub fn moments(&self, model: &Model, runtime: &Runtime) -> Result<Moments> {
        let (centers, width) = (Centers::new(&model.centers, runtime)?, model.centers.ncols());
        let assign = |groups: Range<usize>| {
            let (mut squares, mut near, mut found) = (Vec::new(), Vec::new(), Vec::new());
            with_simd!(runtime.level, simd => for group in &self.groups[groups] {
                centers.near(simd, group, &mut squares, &mut near);
                for (rows, panel) in group.rows.chunks(f32::ROWS).zip(group.panels.chunks(width)) {
                    let [least, labels] = centers.nearest(simd, panel, &near);
                    found.extend((0..rows.len()).map(|j| (rows[j], labels[j] as usize, least[j])));
                }
            });
            Ok(found)
        };
        let cost = 2 * width * (model.clusters() + self.sample.weights.len());
        let mut moments = Moments { second: None, ..Moments::zeros::<f32>(model, false) };
        let first = moments.first.as_slice_mut().expect("contiguous");
        let table = self.sample.rows.as_standard_layout();
        let table = table.as_slice().expect("standard layout");
        for found in runtime.map(chunks(self.groups.len(), cost / 8), assign)? {
            for (row, i, square) in found {
                let weight = self.sample.weights[row];
                moments.mass[[0, i]] += weight;
                moments.cost[[0, i]] += weight * f64::from(square);
                let sums = first[i * width..].iter_mut().zip(&table[row * width..][..width]);
                sums.for_each(|(sum, x)| *sum += weight * x);
            }
        }
        Ok(moments)
    }
}

impl Centers {
    fn new(centers: &Array2<f64>, runtime: &Runtime) -> Result<Self> {
        let rows = centers.as_standard_layout().mapv(|x| x as f32);
        Ok(Self { rows, panels: View::from(centers.view()).panels(runtime.level)? })
    }

    /// Fills `near` with the centres that may win a row of the `group`.
    #[inline(always)]
    fn near<S: Simd>(
        &self,
        simd: S,
        group: &Group,
        squares: &mut Vec<Line<f32>>,
        near: &mut Vec<usize>,
    ) {
        let ((count, width), anchor) = (self.rows.dim(), [&group.anchor[..]]);
        squares.resize(count.div_ceil(f32::ROWS), Line::filled(0.0));
        for (panel, line) in self.panels.chunks(width).zip(&mut *squares) {
            for step in 0..steps(simd) {
                sweep::<S, f32, Squared, 1>(simd, panel, step, anchor, anchor)[0].store(line, step);
            }
        }
        let squares: &mut [f32] = bytemuck::cast_slice_mut(squares);
        squares[count..].fill(f32::INFINITY);
        let (mut least, length) = (Lanes::splat(simd, f32::INFINITY), Lanes::<S, f32>::LEN);
        for part in squares.chunks(length) {
            least = least.min(Lanes::from_slice(simd, part));
        }
        let reach = least.like((SLACK * (least.least().sqrt() + 2.0 * group.radius)).powi(2));
        near.clear();
        for (index, part) in squares.chunks(length).enumerate() {
            let within = ones((!reach.lt(Lanes::from_slice(simd, part))).bits());
            near.extend(within.map(|lane| index * length + lane).filter(|&i| i < count));
        }
    }

    /// Each row's least square to the `near` centres, and the first centre that has it.
    #[inline(always)]
    fn nearest<S: Simd>(&self, simd: S, panel: &[Line<f32>], near: &[usize]) -> [Line<f32>; 2] {
        let (mut lines, rows) =
            ([Line::filled(0.0); 2], self.rows.as_slice().expect("standard layout"));
        for step in 0..steps(simd) {
            let (mut least, mut label) =
                (Lanes::splat(simd, f32::INFINITY), Lanes::splat(simd, 0.0));
            for pair in near.chunks(2) {
                let pair = [pair[0], pair[pair.len() - 1]];
                let points = [&rows[pair[0] * panel.len()..], &rows[pair[1] * panel.len()..]];
                let squares = sweep::<S, f32, Squared, 2>(simd, panel, step, points, points);
                for k in 0..2 {
                    label = squares[k].lt(least).select(least.like(pair[k] as f64), label);
                    least = least.min(squares[k]);
                }
            }
            least.store(&mut lines[0], step);
            label.store(&mut lines[1], step);
        }
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::levels;

    #[test]
    fn skipping_finds_the_nearest_centres_however_far_they_have_moved() {
        let mut rng = fastrand::Rng::with_seed(0);
        let mut points = |count| Array2::from_shape_simple_fn((count, 2), || rng.f64());
        let (rows, anchors) = (points(9000), points(150));
        let weights: Vec<_> = rows.column(0).iter().map(|x| x + 0.5).collect();
        let sample = Sample { rows, weights, indices: Vec::new() };
        let plain = |centers: &Array2<f64>| -> Vec<i64> {
            let nearest = |row: ndarray::ArrayView1<f64>| {
                let square = |&i: &usize| (&centers.row(i) - &row).pow2().sum().to_bits();
                (0..centers.nrows()).min_by_key(square).unwrap() as i64
            };
            sample.rows.rows().into_iter().map(nearest).collect()
        };
        let labels = plain(&anchors);
        for centers in [&anchors + points(150) / 50.0, points(67)] {
            let (_, expected) = Moments::of_partition(
                sample.rows.view(),
                &sample.weights,
                &plain(&centers),
                (centers.nrows(), 0),
            );
            for (name, level) in levels() {
                let runtime = Runtime::new(level, None, None);
                let groups =
                    Neighborhoods::new(&sample, &anchors, &labels, &runtime).unwrap().unwrap();
                let found = groups.moments(&Model::crisp(centers.clone()), &runtime).unwrap();
                assert!((&found.mass - &expected.mass).abs().sum() < 1e-9, "{name}");
                assert!((&found.first - &expected.first).abs().sum() < 1e-9, "{name}");
            }
        }
    }
}
