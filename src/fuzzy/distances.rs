//! One tile's distances, with what its missing values and categories add to them.

use super::cells::add_products;
use super::conditional::{Completer, Patterns};
use super::mixture::Squares;
use super::whitening::Whitening;
use crate::data::{Cells, Scratch, Tile};
use crate::simd::cells::Lookup;
use crate::simd::{Level, Line, Real, with_simd};

/// One tile's distances.
pub(super) struct Distances<F> {
    /// For each panel, for each set of distances, a line per cluster.
    pub lines: Scratch<F>,
    pub per_panel: usize,
    pub has_missing: bool,
    /// For each panel, its [`MissingCells`].
    pub coverage: Scratch<F>,
    pub log_volumes: Scratch<F>,
    /// If there are categories: for each panel a line per cluster, and whether a row has any value.
    pub level_energies: Scratch<F>,
    pub presence: Scratch<F>,
    pub patterns: Patterns,
    pub residuals: Scratch<F>,
    pub completer: Completer,
}

/// What a panel's missing values change.
#[derive(Clone, Copy)]
pub(super) struct MissingCells<'a, F> {
    /// The share of its features that each row has. Its distances are divided by that.
    pub coverage: &'a Line<F>,
    /// For a mixture, what leaving them out adds to each cluster's `log2 det(covariance) / 2`.
    pub log_volumes: &'a [Line<F>],
}

impl<F: Real> Distances<F> {
    #[inline(always)]
    pub fn panel(&self, index: usize) -> &[Line<F>] {
        &self.lines[index * self.per_panel..][..self.per_panel]
    }

    #[inline(always)]
    pub fn missing(&self, index: usize) -> Option<MissingCells<'_, F>> {
        self.has_missing.then(|| MissingCells {
            coverage: &self.coverage[index],
            log_volumes: self.log_volumes.get(index * self.per_panel..).unwrap_or_default(),
        })
    }

    #[inline(always)]
    pub fn squares(&self, index: usize) -> Squares<'_, F> {
        let levels = self.level_energies.get(index * self.per_panel..(index + 1) * self.per_panel);
        Squares { lines: self.panel(index), missing: self.missing(index), levels }
    }

    /// `width` counts the other features.
    pub fn measure_levels(
        &mut self,
        level: Level,
        energies: &Lookup<F>,
        levels: &Cells<F>,
        width: usize,
    ) {
        self.level_energies.fill(Line::filled(0.0));
        let out = (&mut self.level_energies[..], self.per_panel);
        add_products(level, (levels, &(0..usize::MAX)), (energies, |x| x), out);
        for row in 0..levels.rows() {
            let (panel, lane) = (row / F::ROWS, row % F::ROWS);
            self.presence[panel][lane] = match levels.row(row).0 {
                [] if self.has_missing => self.coverage[panel][lane],
                own => F::of((own.len() + width) as f64),
            };
        }
    }

    /// Zero for each row without any value, if there can be such rows.
    #[inline(always)]
    pub fn presence(&self, index: usize) -> Option<&Line<F>> {
        match self.presence.get(index) {
            None if self.has_missing => Some(&self.coverage[index]),
            presence => presence,
        }
    }

    /// Adds the leading features' part of the distances.
    pub fn whiten(&mut self, level: Level, whitening: &Whitening<F>, tile: &Tile<F>) {
        let Distances {
            lines,
            per_panel,
            has_missing,
            log_volumes,
            patterns,
            residuals,
            completer,
            ..
        } = self;
        if *has_missing {
            patterns.find(level, tile, whitening.width);
        }
        with_simd!(level, simd => for index in 0..tile.panels() {
            for (i, position) in (index * *per_panel..(index + 1) * *per_panel).enumerate() {
                whitening.residuals(simd, i, tile.panel(index), residuals);
                if *has_missing {
                    for row @ (lane, _) in patterns.in_panel(index) {
                        let precision = whitening.precision(i);
                        let log_determinant = completer.complete(precision, residuals, row);
                        if let Some(line) = log_volumes.get_mut(position) {
                            line[lane] += F::of(log_determinant / 2.0);
                        }
                    }
                }
                whitening.add_squares(simd, i, residuals, &mut lines[position]);
            }
        });
    }
}
