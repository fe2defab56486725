//! Density peaks, exact and without holding the pairs: CDCI, HDCCI and DPC.
//!
//! Equal rows are merged into weighted `points`, which a k-d `tree` groups into leaves. Each
//! quantity (`quantile`, `diameter`, `rho`, `delta`, `halo`) is a walk through that `space`: boxes
//! settle whole nodes where they can, and the other pairs of leaves are screened as a `tile` in
//! `f32`. Whatever a screen cannot call goes to the exact `metric`, so neither the instruction set
//! nor the threads can change a result.

pub mod centers;
pub mod delta;
pub mod diameter;
mod halo;
mod metric;
mod pairs;
mod panels;
pub mod points;
pub mod quantile;
pub mod ranks;
pub mod rho;
mod screen;
pub mod space;
mod tile;
mod tree;

use ndarray::ArrayView2;

use self::points::{Point, RowMajor};
use self::ranks::Ranks;
use self::space::PointSpace;
use crate::data::filled;
use crate::error::{Error, Result};
use crate::runtime::Runtime;

/// A distance counts as below the cut-off only if it is below this share of it, so that ties on
/// grids do not hang on how the data was rounded.
const TIE_FACTOR: f64 = 1.0 - 1e-12;

/// Distances are in the input's units; the vectors other than `indices` have a value for each row.
#[derive(Clone, Debug, PartialEq)]
pub struct Peaks {
    /// The rows chosen as centres, all distinct. The first is the densest row: the viewpoint.
    pub indices: Vec<usize>,
    /// Zero only if all rows are equal.
    pub cutoff: f64,
    /// The number of other rows nearer than the cut-off.
    pub rho: Vec<i64>,
    /// The distance to the nearest denser row; for the densest, to the farthest row.
    pub delta: Vec<f64>,
    /// `rho * delta`
    pub tau: Vec<f64>,
    /// Each row's place in `indices`; empty but for [`dpc`].
    pub labels: Vec<i64>,
    /// Whether a row is less dense than its cluster's border; empty but for [`dpc`].
    pub halo: Vec<bool>,
}

#[derive(Clone, Copy, PartialEq)]
enum Variant {
    Cdci,
    Hdcci,
    Dpc { cutoff: Option<f64> },
}

/// The start of VSFCM (Algorithm 1). Like the others, it copies `rows` unless they are row-major.
pub fn cdci(rows: ArrayView2<f64>, clusters: usize, runtime: &Runtime) -> Result<Peaks> {
    find(rows, clusters, Variant::Cdci, runtime)
}

/// The start of DVPFCM, whose cut-off is the largest distance over `clusters`.
pub fn hdcci(rows: ArrayView2<f64>, clusters: usize, runtime: &Runtime) -> Result<Peaks> {
    find(rows, clusters, Variant::Hdcci, runtime)
}

/// Rodriguez and Laio's clustering. Without a `cutoff`, 2% of the pairs lie within it.
pub fn dpc(
    rows: ArrayView2<f64>,
    clusters: usize,
    cutoff: Option<f64>,
    runtime: &Runtime,
) -> Result<Peaks> {
    if let Some(got) = cutoff.filter(|cutoff| !(cutoff.is_finite() && *cutoff > 0.0)) {
        let message = format!("cutoff must be \"auto\" or a finite distance above 0, got {got}");
        return Err(Error::Value(message));
    }
    find(rows, clusters, Variant::Dpc { cutoff }, runtime)
}

fn find(
    rows: ArrayView2<f64>,
    clusters: usize,
    method: Variant,
    runtime: &Runtime,
) -> Result<Peaks> {
    if rows.is_empty() || clusters == 0 {
        let (n, d) = rows.dim();
        return Err(Error::Value(format!(
            "density peaks need at least one row, column and cluster; got {n} x {d} and c={clusters}"
        )));
    }
    let rows = rows.as_standard_layout();
    let table = RowMajor { values: rows.as_slice().expect("row-major"), width: rows.ncols() };
    let (points, originals) = points::distinct(table, runtime)?;
    if points.len() < clusters {
        return Err(Error::TooFewRows { clusters, distinct: points.len() });
    }
    let space = PointSpace::new(table, points, runtime)?;
    let scale = space.tree.metric.scale;
    let cutoff = method.cutoff(&space, clusters)?;
    let radius = cutoff * TIE_FACTOR;
    if space.tree.points.len() > 1 && radius < metric::MIN_DISTANCE {
        return Err(Error::Value(
            "the cut-off is under 1e-298 of the range of X, too small to measure beside it; \
             drop the extreme values of X"
                .into(),
        ));
    }
    let rho = if radius > 0.0 { rho::densities(&space, radius)? } else { vec![0] };
    let ranks = Ranks::new(&space, &rho)?;
    let (delta, parents) = delta::nearest_denser(&space, &ranks)?;
    let tau = |point: usize| f64::from(rho[point]) * delta[point];
    let centers = method.centers(&space, tau, radius, clusters)?;

    let (mut labels, mut halo) = (Vec::new(), Vec::new());
    if let Variant::Dpc { .. } = method {
        let own = halo::labels(&ranks, &parents, &centers);
        let borders = halo::borders(&space, radius, &rho, &own, clusters)?;
        let by_row = ByRow { points: &space.tree.points, originals: &originals, runtime };
        labels = by_row.copied(|point| own[point].into())?;
        halo = by_row.copied(|point| 2 * rho[point] < borders[own[point] as usize])?;
    }
    let points = space.into_points();
    drop((ranks, parents));
    let by_row = ByRow { points: &points, originals: &originals, runtime };
    let rho = by_row.copied(move |point| i64::from(rho[point]))?;
    // A repeated row lies on its first copy, which is ranked before it.
    let delta = by_row.first_only(move |point| delta[point] / scale)?;
    let tau: Vec<_> = rho.iter().zip(&delta).map(|(&rho, delta)| rho as f64 * delta).collect();
    let cutoff =
        if let Variant::Dpc { cutoff: Some(given) } = method { given } else { cutoff / scale };
    if !(cutoff.is_finite() && tau.iter().all(|tau| tau.is_finite())) {
        return Err(tree::overflow());
    }
    let indices = centers.iter().map(|&center| points[center].row as usize).collect();
    Ok(Peaks { indices, cutoff, rho, delta, tau, labels, halo })
}

impl Variant {
    /// Eqs. 12 and 13 for CDCI.
    fn cutoff(self, space: &PointSpace, clusters: usize) -> Result<f64> {
        // 2% of the pairs, to the nearest whole number.
        let rank = (quantile::pairs_among(space.tree.table.rows()) + 25) / 50;
        match self {
            Self::Dpc { cutoff: Some(given) } => {
                Ok((given * space.tree.metric.scale).max(2.0 * metric::MIN_DISTANCE))
            }
            _ if space.tree.points.len() == 1 => Ok(0.0),
            Self::Dpc { cutoff: None } => quantile::smallest(space, rank),
            Self::Hdcci => Ok(diameter::largest(space, f64::INFINITY)? / clusters as f64),
            Self::Cdci => {
                let (near, parts) = (quantile::smallest(space, rank)?, 2.0 * clusters as f64);
                let far = diameter::largest(space, (near * parts).next_up())? / parts;
                Ok(near.min((near + far) / 2.0))
            }
        }
    }

    fn centers(
        self,
        space: &PointSpace,
        tau: impl Fn(usize) -> f64,
        radius: f64,
        count: usize,
    ) -> Result<Vec<usize>> {
        let spacing = if let Self::Dpc { .. } = self { 0.0 } else { radius };
        let (mut taken, passed) = centers::spaced(space, tau, spacing, count)?;
        if self == Self::Cdci {
            centers::add_farthest(space, &mut taken, count)?;
        }
        taken.extend(&passed[..count - taken.len()]);
        Ok(taken)
    }
}

/// Takes values from the tree's points back to the input's rows.
struct ByRow<'a> {
    points: &'a [Point],
    /// Empty if no row is repeated.
    originals: &'a [u32],
    runtime: &'a Runtime<'a>,
}

impl ByRow<'_> {
    /// Repeated rows get the default.
    fn first_only<T: Copy + Default>(&self, value: impl Fn(usize) -> T) -> Result<Vec<T>> {
        self.runtime.check()?;
        let mut values = filled(self.originals.len().max(self.points.len()), T::default())?;
        for (index, point) in self.points.iter().enumerate() {
            values[point.row as usize] = value(index);
        }
        Ok(values)
    }

    /// Repeated rows get the value of their first copy.
    fn copied<T: Copy + Default>(&self, value: impl Fn(usize) -> T) -> Result<Vec<T>> {
        let mut values = self.first_only(value)?;
        for (row, &original) in self.originals.iter().enumerate() {
            values[row] = values[original as usize];
        }
        Ok(values)
    }
}
