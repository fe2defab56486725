//! Applies a [`Scaling`] to a panel, or to one row.

use std::ops::{Deref, Range};
use std::sync::OnceLock;

use super::coefficients::{Coefficients, LaneColumns};
use super::{Baselines, Projection, RowScaling, Scaling};
use crate::simd::{Lanes, Level, Line, PerFloat, Real, steps, with_simd};

/// A row may have one typo, or one in this many of its cells.
const CELLS_PER_TYPO: usize = 4;

/// A scaling with its kernel coefficients cached. For a single wide row, those cost more than the
/// work.
#[derive(Debug)]
pub struct Scaler {
    scaling: Scaling,
    live: Vec<usize>,
    pub(super) row_scalings: Vec<(Range<usize>, RowScaling)>,
    pub(super) is_fenced: bool,
    coefficients: PerFloat,
    projection: PerFloat,
    baselines: OnceLock<Baselines>,
}

impl Deref for Scaler {
    type Target = Scaling;

    fn deref(&self) -> &Scaling {
        &self.scaling
    }
}

impl Scaler {
    pub fn new(scaling: Scaling) -> Self {
        let views = scaling.input_ranges().into_iter().zip(&scaling.views);
        let row_scalings = views.filter_map(|(range, view)| Some((range, view.rows?))).collect();
        let live = scaling.live_columns().collect();
        let (is_fenced, (coefficients, projection, baselines)) =
            (scaling.is_fenced(), Default::default());
        Self { scaling, live, row_scalings, is_fenced, coefficients, projection, baselines }
    }

    /// Features in the kernels' space.
    pub fn width(&self) -> usize {
        self.features.axes().map_or(self.live.len(), |axes| axes.nrows())
    }

    /// The scaled columns, which are those that are not constant.
    pub fn live_width(&self) -> usize {
        self.live.len()
    }

    /// Whether a tile may hold NaN.
    pub fn may_have_missing(&self) -> bool {
        self.missing || self.is_fenced || self.has_indicators()
    }

    pub fn baselines(&self) -> &Baselines {
        self.baselines.get_or_init(|| Baselines::of(self))
    }

    pub(super) fn projection<F: Real>(&self) -> Option<&Projection<F>> {
        self.features.axes()?;
        self.projection.get::<F, _>(|| self.features.projection()).as_ref()
    }

    /// Whether `outlying` cells of a row are typos, given a way to count the row's missing values.
    /// Many make it a far row instead.
    pub(super) fn are_typos(&self, outlying: usize, is_missing: impl Fn(usize) -> bool) -> bool {
        let seen = self.live.iter().filter(|&&k| !is_missing(k) && !self.is_indicator(k)).count();
        outlying < seen && outlying <= (seen / CELLS_PER_TYPO).max(1)
    }

    pub(super) fn typed<F: Real>(&self, level: Level) -> Typed<'_, F> {
        let coefficients = self.coefficients.get::<F, _>(|| Coefficients::new(&self.columns));
        Typed { scaler: self, coefficients, level }
    }
}

/// A panel has a line for each input column. A row has a cell for each, padded to whole lines.
pub(super) struct Typed<'a, F> {
    scaler: &'a Scaler,
    coefficients: &'a Coefficients<F>,
    level: Level,
}

impl<F: Real> Typed<'_, F> {
    /// The columns that need a closer look; see [`Coefficients::suspect`].
    pub fn suspects_in_panel(&self, panel: &[Line<F>], missing: bool) -> Vec<usize> {
        let mut suspects = Vec::new();
        with_simd!(self.level, simd => for (column, line) in panel.iter().enumerate() {
            for step in 0..steps(simd) {
                let x = Lanes::load(simd, line, step);
                if self.coefficients.suspect(simd, x, LaneColumns::In(column), missing) {
                    suspects.push(column);
                    break;
                }
            }
        });
        self.numbers_among(suspects)
    }

    /// A category's missing value is passed over without a word.
    fn numbers_among(&self, mut columns: Vec<usize>) -> Vec<usize> {
        columns.retain(|&column| !self.scaler.is_indicator(column));
        columns
    }

    pub fn suspects_in_row(&self, row: &[F], missing: bool) -> Vec<usize> {
        let mut suspects = Vec::new();
        with_simd!(self.level, simd => {
            let length = F::ROWS / steps(simd);
            for first in (0..row.len()).step_by(length) {
                let x = Lanes::from_slice(simd, &row[first..]);
                if self.coefficients.suspect(simd, x, LaneColumns::From(first), missing) {
                    suspects.extend(first..self.scaler.columns.len().min(first + length));
                }
            }
        });
        self.numbers_among(suspects)
    }

    /// Scales in place, and moves the live columns to the front. Rows whose weight in `absent` is
    /// zero become zeros, so that no distance to them overflows.
    pub fn scale_panel(&self, panel: &mut [Line<F>], absent: Option<&Line<F>>) {
        let Self { scaler, coefficients, level } = *self;
        for (columns, kind) in &scaler.row_scalings {
            kind.scale_panel(level, &mut panel[columns.clone()], &scaler.columns[columns.clone()]);
        }
        if coefficients.change_nothing() && absent.is_none() {
            return;
        }
        with_simd!(level, simd => for (k, &column) in scaler.live.iter().enumerate() {
            for step in 0..steps(simd) {
                let x = Lanes::load(simd, &panel[column], step);
                let mut x = coefficients.scale(simd, x, LaneColumns::In(column));
                if let Some(weights) = absent {
                    x = x.like(0.0).lt(Lanes::load(simd, weights, step)).keep(x);
                }
                x.store(&mut panel[k], step);
            }
        });
    }

    /// Scales in place, and moves the live columns to the front.
    pub fn scale_row(&self, row: &mut [F]) {
        let Self { scaler, coefficients, level } = *self;
        for (columns, kind) in &scaler.row_scalings {
            let idfs = scaler.columns[columns.clone()].iter().map(|column| column.idf);
            kind.scale_row(level, &mut row[columns.clone()], idfs);
        }
        with_simd!(level, simd => for first in (0..row.len()).step_by(F::ROWS / steps(simd)) {
            let x = Lanes::from_slice(simd, &row[first..]);
            coefficients.scale(simd, x, LaneColumns::From(first)).to_slice(&mut row[first..]);
        });
        if scaler.live_width() < scaler.columns.len() {
            scaler.live.iter().enumerate().for_each(|(k, &column)| row[k] = row[column]);
        }
    }
}
