//! Draws the rows that stand in for a long table.

use fastrand::Rng;

use crate::error::Result;
use crate::runtime::Runtime;

const ROWS_PER_CHECK: usize = 1 << 10;

#[derive(Clone, Copy, Debug)]
pub struct Sampling {
    /// Tables of up to this many rows are used whole.
    pub size: usize,
    pub seed: u64,
}

impl Sampling {
    /// `count` of the `rows` rows, or all if there are no more, in ascending order.
    pub(super) fn draw(self, count: usize, rows: usize, runtime: &Runtime) -> Result<Vec<usize>> {
        let stratum = Stratum { left: rows, wanted: count };
        Ok(self.draw_strata(vec![stratum], rows, |_| Some(0), runtime)?.concat())
    }

    /// The rows drawn from each stratum. One pass, which holds no more than what it draws.
    pub(super) fn draw_strata(
        self,
        mut strata: Vec<Stratum>,
        rows: usize,
        stratum_of: impl Fn(usize) -> Option<usize>,
        runtime: &Runtime,
    ) -> Result<Vec<Vec<usize>>> {
        let mut rng = Rng::with_seed(self.seed);
        let mut drawn = vec![Vec::new(); strata.len()];
        for row in 0..rows {
            if row % ROWS_PER_CHECK == 0 {
                runtime.check()?;
            }
            let Some(index) = stratum_of(row) else { continue };
            let Stratum { left, wanted } = &mut strata[index];
            if *left > 0 && rng.u64(..*left as u64) < *wanted as u64 {
                drawn[index].push(row);
                *wanted -= 1;
            }
            *left = left.saturating_sub(1);
        }
        Ok(drawn)
    }
}

/// A group of rows, of which `wanted` are to be drawn from those `left`.
pub(super) struct Stratum {
    pub left: usize,
    pub wanted: usize,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_stratum_gives_its_quota_or_all_it_has() {
        let strata = vec![Stratum { left: 100, wanted: 7 }, Stratum { left: 100, wanted: 500 }];
        let stratum_of = |row| [Some(0), Some(1), None][row % 3];
        let sampling = Sampling { size: 0, seed: 1 };
        let drawn = sampling.draw_strata(strata, 300, stratum_of, &Runtime::default()).unwrap();
        assert_eq!(drawn[0].iter().map(|row| row % 3).collect::<Vec<_>>(), [0; 7]);
        assert!(drawn[1].iter().copied().eq((1..300).step_by(3)));
    }
}
