//! Greedy k-means++ (Arthur and Vassilvitskii 2007): of a few rows that are drawn by their cost,
//! each step takes the one that saves most.

use fastrand::Rng;
use ndarray::{Array2, Axis};

use crate::data::{Sample, Scratch, View};
use crate::error::Result;
use crate::runtime::{Runtime, chunks};
use crate::simd::sweep::{Squared, sweep};
use crate::simd::{Lanes, Line, Real, Simd, has_many_registers, steps, with_simd};

/// A sample without missing values, in panels.
pub struct PlusPlus<'a, F> {
    sample: &'a Sample,
    lines: Scratch<F>,
    /// At most 1.
    weights: Vec<Line<F>>,
    runtime: &'a Runtime<'a>,
}

impl<'a, F: Real> PlusPlus<'a, F> {
    pub fn new(sample: &'a Sample, runtime: &'a Runtime) -> Result<Self> {
        let count = sample.weights.len();
        let lines = View::from(sample.rows.view()).panels(runtime.level)?;
        let heaviest = sample.weights.iter().copied().fold(0.0, f64::max);
        let mut weights = Line::zeros(count.div_ceil(F::ROWS));
        for (to, weight) in
            bytemuck::cast_slice_mut::<_, F>(&mut weights).iter_mut().zip(&sample.weights)
        {
            *to = F::of(weight / heaviest);
        }
        Ok(Self { sample, lines, weights, runtime })
    }

    /// The centres of several `draws`.
    pub fn draws(&self, draws: usize, clusters: usize, rng: &mut Rng) -> Result<Vec<Array2<f64>>> {
        let (panels, trials) = (self.weights.len(), 2 + (clusters as f64).ln() as usize);
        // A draw's centres, and each row's weight times its distance to the nearest of them.
        let mut draws = vec![(Vec::new(), vec![Line::filled(F::MAX); panels]); draws];
        // The same costs for each trial, panel by panel.
        let mut tried = Line::zeros(panels * trials);
        for step in 0..clusters {
            self.runtime.check()?;
            for (chosen, costs) in &mut draws {
                let (odds, count) = if step == 0 { (&self.weights, 1) } else { (&*costs, trials) };
                let candidates = self.rows_by(odds, count, rng);
                let totals = self.try_out(&candidates, costs, &mut tried[..panels * count])?;
                let best =
                    (0..count).min_by(|&a, &b| totals[a].total_cmp(&totals[b])).expect("a trial");
                costs
                    .iter_mut()
                    .zip(tried[best..].iter().step_by(count))
                    .for_each(|(a, b)| *a = *b);
                chosen.push(candidates[best]);
            }
        }
        Ok(draws.iter().map(|(chosen, _)| self.sample.rows.select(Axis(0), chosen)).collect())
    }

    /// Writes the costs with each candidate as one more centre, and returns their sums.
    fn try_out(
        &self,
        candidates: &[usize],
        costs: &[Line<F>],
        mut tried: &mut [Line<F>],
    ) -> Result<Vec<f64>> {
        let (width, count) = (self.sample.rows.ncols(), candidates.len());
        let point = |&row: &usize| self.sample.rows.row(row).iter().map(|&x| F::of(x)).collect();
        let points: Vec<Vec<F>> = candidates.iter().map(point).collect();
        let tasks = chunks(costs.len(), 2 * F::ROWS * count * (width + 2)).map(|panels| {
            (tried.split_off_mut(..panels.len() * count).expect("lines for every panel"), panels)
        });
        let of_chunk = |(): &mut (), (tried, panels): (&mut [Line<F>], std::ops::Range<usize>)| {
            let mut sums = Line::<F>::zeros(count);
            with_simd!(self.runtime.level, simd => for (index, out) in panels.zip(tried.chunks_mut(count)) {
                let rows = (&self.lines[index * width..][..width], &self.weights[index], &costs[index]);
                lower(simd, rows, &points, out, &mut sums);
            });
            Ok(sums)
        };
        let mut totals = vec![0.0; count];
        self.runtime.fold(
            tasks,
            || Ok(()),
            of_chunk,
            |sums| {
                for (total, line) in totals.iter_mut().zip(&sums) {
                    *total += with_simd!(self.runtime.level, simd => sum_of(simd, line));
                }
            },
        )?;
        Ok(totals)
    }

    /// `count` rows, each drawn in proportion to its `odds`.
    fn rows_by(&self, odds: &[Line<F>], count: usize, rng: &mut Rng) -> Vec<usize> {
        let mut sums = vec![0.0; odds.len()];
        with_simd!(self.runtime.level, simd => for (sum, line) in sums.iter_mut().zip(odds) {
            *sum = sum_of(simd, line);
        });
        let total: f64 = sums.iter().sum();
        let row = |_| {
            let (panel, position) = locate(&sums, rng.f64() * total);
            // A square that overflows gives the padding odds too.
            (panel * F::ROWS + locate(&odds[panel], position).0).min(self.sample.weights.len() - 1)
        };
        (0..count).map(row).collect()
    }
}

/// For one panel, with its weights and costs.
#[inline(always)]
fn lower<S: Simd, F: Real>(
    simd: S,
    rows: (&[Line<F>], &Line<F>, &Line<F>),
    points: &[Vec<F>],
    out: &mut [Line<F>],
    sums: &mut [Line<F>],
) {
    let most = if has_many_registers::<S>() { 4 } else { 2 };
    for ((points, out), sums) in
        points.chunks(most).zip(out.chunks_mut(most)).zip(sums.chunks_mut(most))
    {
        if points.len() > 2 {
            lower_by::<S, F, 4>(simd, rows, points, out, sums);
        } else {
            lower_by::<S, F, 2>(simd, rows, points, out, sums);
        }
    }
}

/// A short group repeats its last point.
#[inline(always)]
fn lower_by<S: Simd, F: Real, const N: usize>(
    simd: S,
    (panel, weights, costs): (&[Line<F>], &Line<F>, &Line<F>),
    points: &[Vec<F>],
    out: &mut [Line<F>],
    sums: &mut [Line<F>],
) {
    let mut group = [&points[0][..]; N];
    for (i, point) in group.iter_mut().enumerate() {
        *point = &points[i.min(points.len() - 1)];
    }
    for step in 0..steps(simd) {
        let squares = sweep::<S, F, Squared, N>(simd, panel, step, group, group);
        for ((square, out), sum) in squares.into_iter().zip(&mut *out).zip(&mut *sums) {
            let cost =
                (square * Lanes::load(simd, weights, step)).min(Lanes::load(simd, costs, step));
            cost.store(out, step);
            cost.add_to(sum, step);
        }
    }
}

#[inline(always)]
fn sum_of<S: Simd, F: Real>(simd: S, line: &Line<F>) -> f64 {
    let mut sum = Lanes::of(simd, 0.0);
    for step in 0..steps(simd) {
        sum += Lanes::load(simd, line, step);
    }
    sum.sum()
}

/// With `weights` laid end to end, the one at `position`, and how far into it that is. Rounding
/// may put a position past the end, which then counts as the last that has any weight.
fn locate<T: Copy + Into<f64>>(weights: &[T], mut position: f64) -> (usize, f64) {
    for (index, &weight) in weights.iter().enumerate() {
        if position < weight.into() {
            return (index, position);
        }
        position -= weight.into();
    }
    (weights.iter().rposition(|&weight| weight.into() > 0.0).unwrap_or(0), f64::INFINITY)
}
