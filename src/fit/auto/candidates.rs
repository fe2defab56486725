//! Proposes partitions of a sample. Each way of looking at the rows fails on some kind of data.

use fastrand::Rng;
use ndarray::{Array1, Array2, Axis};

use super::crisp::{Form, renumbered};
use super::graph::Graph;
use super::ward;
use crate::data::{Draw, Rows, Sample, Scaling, Space, Table};
use crate::error::Result;
use crate::fit::distinct::Distinct;
use crate::fit::sampled::{distances, labels, plain_rows, rows_in};
use crate::fit::seeding::{self, plus_plus_draws, squares_to};
use crate::fuzzy::{Model, Source};
use crate::methods::PeakFinder;
use crate::runtime::Runtime;

const DRAWS: usize = 4;

/// Each row's cluster.
type Partition = Vec<i64>;

#[derive(Clone, Copy)]
enum Search {
    /// Ward and k-means, with every column given the same variance: min-max mutes long tails.
    Standardized,
    /// Ward and k-means, on the rows as they are.
    Scaled,
    /// Ward without flags and codes, whose gaps draw every other search.
    Measured,
    /// k-means on the links between neighbours.
    Linked,
    /// k-means from the density peaks.
    Peaks,
}

/// The longest first, so that the threads end together.
const SEARCHES: [Search; 5] =
    [Search::Standardized, Search::Scaled, Search::Measured, Search::Linked, Search::Peaks];

/// Few enough rows to hold the distances of all their pairs.
pub struct Survey<'a> {
    graph: Graph,
    sample: &'a Sample,
    distinct: Distinct,
    rows: Rows<'a>,
    squares: Array2<f32>,
    clusters: usize,
    /// Whether the partitions will be refined with feature weights.
    shaped: bool,
    space: &'a Space,
    runtime: &'a Runtime<'a>,
}

impl<'a> Survey<'a> {
    pub fn new(
        sample: &'a Sample,
        distinct: Distinct,
        clusters: usize,
        shaped: bool,
        space: &'a Space,
        runtime: &'a Runtime,
    ) -> Result<Self> {
        let rows = plain_rows(sample)?;
        let squares = pair_squares(&rows, &distinct, runtime)?;
        let graph = Graph::new(&squares, clusters, runtime)?;
        rows.pack::<f64>(runtime)?;
        Ok(Self { graph, sample, distinct, rows, squares, clusters, shaped, space, runtime })
    }

    /// Distinct partitions without empty clusters, and the graph by which to judge them.
    pub fn partitions(self, rng: &mut Rng) -> Result<(Vec<Partition>, Graph)> {
        let tasks = SEARCHES.map(|search| (search, rng.fork())).into_iter();
        let found = self.runtime.map(tasks, |(search, mut rng)| self.search(search, &mut rng))?;
        let mut partitions = Vec::new();
        for partition in found.into_iter().flatten() {
            add_if_new(&mut partitions, partition, self.clusters);
        }
        Ok((partitions, self.graph))
    }

    fn search(&self, search: Search, rng: &mut Rng) -> Result<Vec<Partition>> {
        let Self { sample, clusters, runtime, space: Space { variances, steps, .. }, .. } = *self;
        Ok(match search {
            Search::Standardized => {
                let rows = self.in_units((variances + steps.pow2() / 4.0 + 1e-14).sqrt())?;
                self.ward_and_k_means(&rows, pair_squares(&rows, &self.distinct, runtime)?, rng)?
            }
            Search::Scaled => self.ward_and_k_means(&self.rows, self.squares.clone(), rng)?,
            Search::Measured => {
                let rows = self.in_units(steps.mapv(|step| f64::from(step == 0.0)))?;
                if [0, steps.len()].contains(&rows.width()) {
                    return Ok(Vec::new());
                }
                vec![ward::labels(
                    pair_squares(&rows, &self.distinct, runtime)?,
                    &sample.weights,
                    clusters,
                    runtime,
                )?]
            }
            Search::Linked => {
                let places = self.graph.embedding(clusters, rng, runtime)?;
                let placed =
                    Sample { rows: places, indices: Vec::new(), weights: sample.weights.clone() };
                let rows = plain_rows(&placed)?;
                let squares = |places: &[usize]| squares_to(&rows, places, runtime);
                let draws =
                    plus_plus_draws(&sample.weights, squares, (DRAWS, clusters), rng, runtime)?;
                self.k_means(&rows, draws)?.into_iter().collect()
            }
            Search::Peaks => {
                let peaks = seeding::peak_rows(&sample.rows, PeakFinder::Cdci, clusters, runtime)?;
                self.k_means(&self.rows, vec![peaks])?.into_iter().collect()
            }
        })
    }

    /// The sample with each column divided by its unit; 0 leaves it out.
    fn in_units(&self, units: Array1<f64>) -> Result<Rows<'a>> {
        let mut scaling = Scaling::unchanged([units.len()]);
        scaling.columns.iter_mut().zip(units).for_each(|(column, unit)| column.unit = unit);
        rows_in(self.sample, scaling)
    }

    fn ward_and_k_means(
        &self,
        rows: &Rows,
        squares: Array2<f32>,
        rng: &mut Rng,
    ) -> Result<Vec<Partition>> {
        let Self { clusters, runtime, sample: Sample { weights, .. }, .. } = *self;
        let to_places = |places: &[usize]| Ok(squares.select(Axis(0), places));
        let mut draws = plus_plus_draws(weights, to_places, (DRAWS, clusters), rng, runtime)?;
        // Draws that cut the rows alike would end alike.
        let mut cuts = Vec::new();
        draws.retain(|places| add_if_new(&mut cuts, nearest(&squares, places), clusters));
        let mut partitions = vec![ward::labels(squares, weights, clusters, runtime)?];
        if let Some(labels) = self.k_means(rows, draws)? {
            partitions.push(if self.shaped { self.pooled(labels)? } else { labels });
        }
        Ok(partitions)
    }

    /// The labels from whichever start ends with the least scatter.
    fn k_means(&self, rows: &Rows, starts: Vec<Vec<usize>>) -> Result<Option<Partition>> {
        let mut ends = Vec::new();
        for start in starts {
            let start = Model::crisp(rows.pick(start, self.runtime)?.rows);
            ends.extend(Form::Round.refine(rows, start, self.runtime)?);
        }
        let best = ends.into_iter().min_by(|a, b| a.misfit.total_cmp(&b.misfit));
        best.map(|best| labels(rows, &best.model, self.runtime)).transpose()
    }

    /// Goes on with feature weights that all clusters share, which mutes columns of noise.
    fn pooled(&self, first: Partition) -> Result<Partition> {
        let (form, Sample { rows, weights, .. }) = (Form::Shaped(self.space, 0.0), self.sample);
        let start = form.of_labels(rows.view(), weights, &first, self.clusters);
        let fitted = form.refine(&self.rows, start.model, self.runtime)?;
        fitted.map_or(Ok(first), |fitted| labels(&self.rows, &fitted.model, self.runtime))
    }
}

fn pair_squares(rows: &Rows, distinct: &Distinct, runtime: &Runtime) -> Result<Array2<f32>> {
    let Distinct { firsts, sets } = distinct;
    if 2 * firsts.len() > rows.table.shape.rows {
        let model = Model::crisp(rows.sample(&Draw::All, runtime)?.rows);
        return distances(&rows.unpacked(), &model, runtime);
    }
    // Equal rows are the slowest to measure, so each set is measured once.
    let model = Model::crisp(rows.pick(firsts.clone(), runtime)?.rows);
    let once = Rows::new(Table::of(model.centers.view()), Scaling::unchanged([rows.width()]));
    let squares = distances(&once, &model, runtime)?;
    let to_all = Array2::from_shape_fn((firsts.len(), sets.len()), |(a, j)| squares[[a, sets[j]]]);
    Ok(to_all.select(Axis(0), sets))
}

/// For each row, the nearest of the rows at `places`.
fn nearest(squares: &Array2<f32>, places: &[usize]) -> Partition {
    let mut keys = vec![u64::MAX; squares.ncols()];
    for (&place, label) in places.iter().zip(0..) {
        // Squares are not negative, so their bits sort as they do.
        for (key, square) in keys.iter_mut().zip(squares.row(place)) {
            *key = (u64::from(square.to_bits()) << 32 | label).min(*key);
        }
    }
    keys.into_iter().map(|key| i64::from(key as u32)).collect()
}

/// Unless it has an empty cluster, or is known under other numbers.
fn add_if_new(known: &mut Vec<Partition>, labels: Partition, clusters: usize) -> bool {
    let (labels, used) = renumbered(labels.into_iter().map(|label| label as usize), clusters);
    let is_new = used == clusters && !known.contains(&labels);
    known.extend(is_new.then_some(labels));
    is_new
}
