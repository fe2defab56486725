//! Ranks the points by density, descending; ties go by row.

use super::space::PointSpace;
use super::tree::LEAF;
use crate::data::filled;
use crate::error::Result;
use crate::simd::Line;

const FIRST_RANK: u32 = f32::MIN_POSITIVE.to_bits();
const ROWS_BETWEEN_CHECKS: usize = 1 << 16;

pub struct Ranks {
    /// One line a leaf. A rank is the bits of a normal float, which sorts alike and compares in the
    /// distances' lanes. The last leaf is padded with NaN, which is neither before nor after.
    pub lines: Vec<Line<f32>>,
    /// The point of rank 0.
    pub first: usize,
}

impl Ranks {
    /// A counting sort.
    pub fn new(space: &PointSpace, densities: &[u32]) -> Result<Self> {
        let tree = &space.tree;
        let mut next_ranks = filled(densities.iter().max().map_or(0, |&rho| rho as usize + 1), 0)?;
        densities.iter().for_each(|&rho| next_ranks[rho as usize] += 1);
        next_ranks.iter_mut().rfold(0, |denser, count| denser + std::mem::replace(count, denser));

        let mut point_of_row = filled(tree.table.rows(), u32::MAX)?;
        tree.points.iter().zip(0..).for_each(|(at, point)| point_of_row[at.row as usize] = point);
        let (mut lines, mut first) = (filled(tree.leaves(), Line::filled(f64::NAN))?, 0);
        for points in point_of_row.chunks(ROWS_BETWEEN_CHECKS) {
            space.runtime.check()?;
            for point in points.iter().filter(|&&point| point != u32::MAX).map(|&p| p as usize) {
                let rank = &mut next_ranks[densities[point] as usize];
                lines[point / LEAF][point % LEAF] = f32::from_bits(FIRST_RANK + *rank);
                first = if *rank == 0 { point } else { first };
                *rank += 1;
            }
        }
        Ok(Self { lines, first })
    }

    #[inline]
    pub fn of(&self, point: usize) -> u32 {
        self.lines[point / LEAF][point % LEAF].to_bits() - FIRST_RANK
    }
}
