//! Finds each point's nearest denser point (`delta`, eq. 9).

use std::sync::Mutex;

use super::metric::{Interval, larger, smaller};
use super::pairs::Pairs;
use super::ranks::Ranks;
use super::space::{Meeting, Others, PointSpace};
use super::tile::LeafPair;
use super::tree::LEAF;
use crate::data::filled;
use crate::error::Result;
use crate::runtime::{chunks, lock};
use crate::simd::{Lanes, Line, Simd, with_simd};

/// For each point, the distance to the nearest one ranked before it, and that one's rank; the
/// earlier rank wins a tie. The first point gets its largest distance.
pub fn nearest_denser(space: &PointSpace, ranks: &Ranks) -> Result<(Vec<f64>, Vec<u32>)> {
    let (tree, first) = (&space.tree, ranks.first);
    // The first point and the padding of the last leaf seek nothing.
    let mut distances = filled(tree.leaves() * LEAF, 0.0)?;
    distances[..tree.points.len()].fill(f64::INFINITY);
    distances[first] = 0.0;
    let mut parents = filled(distances.len(), 0)?;
    let search = NeighborSearch::new(ranks, &mut distances, &mut parents);
    // Leaves whose boxes all but touch can hardly be ruled out, so each such tile is measured once
    // for both sides. In wide data that is nearly every tile that matters.
    let touching = |boxes: Interval| boxes.near <= boxes.far / 16.0;
    let visit_touching = |tile: &mut LeafPair, meeting: Meeting, (): &mut ()| {
        if touching(meeting.boxes) && meeting.node.height == 0 {
            let reach = search.reach(meeting.leaf).max(search.reach(meeting.node.index));
            if meeting.span.near <= reach {
                search.improve(tile, meeting)?;
            }
        }
        Ok(touching(meeting.boxes))
    };
    space.walk("nearest denser rows", Others::Later, visit_touching, drop)?;
    let visit_rest = |tile: &mut LeafPair, meeting: Meeting, (): &mut ()| {
        let in_reach = meeting.span.near <= search.reach(meeting.leaf);
        if in_reach && meeting.node.height == 0 && !touching(meeting.boxes) {
            search.improve(tile, meeting)?;
        }
        Ok(in_reach)
    };
    space.walk("distant denser rows", Others::All, visit_rest, drop)?;

    distances.truncate(tree.points.len());
    parents.truncate(tree.points.len());
    let farthest =
        space.runtime.map(chunks(tree.points.len(), 4 * tree.table.width + 64), |points| {
            Ok(points.map(|point| tree.distance(first, point)).fold(0.0, larger))
        })?;
    distances[first] = farthest.into_iter().fold(0.0, larger);
    Ok((distances, parents))
}

/// The best so far for the points of one leaf.
struct Nearest<'a> {
    distances: &'a mut [f64; LEAF],
    parents: &'a mut [u32; LEAF],
    /// The greatest of the distances.
    reach: f64,
}

struct NeighborSearch<'a> {
    ranks: &'a Ranks,
    found: Vec<Mutex<Nearest<'a>>>,
}

impl<'a> NeighborSearch<'a> {
    fn new(ranks: &'a Ranks, distances: &'a mut [f64], parents: &'a mut [u32]) -> Self {
        let leaves = distances.as_chunks_mut().0.iter_mut().zip(parents.as_chunks_mut().0);
        let found =
            leaves.map(|(distances, parents)| Nearest { distances, parents, reach: f64::INFINITY });
        Self { ranks, found: found.map(Mutex::new).collect() }
    }

    fn reach(&self, leaf: usize) -> f64 {
        lock(&self.found[leaf]).reach
    }

    /// Offers each pair of a tile to its later point.
    fn improve(&self, tile: &mut LeafPair, meeting: Meeting) -> Result<()> {
        tile.measure(meeting)?;
        let leaves = [meeting.leaf, meeting.node.index];
        if leaves.iter().all(|&leaf| self.reach(leaf) < tile.extremes[0].near) {
            return Ok(());
        }
        let pairs =
            with_simd!(tile.space.runtime.level, simd => self.candidates(simd, tile, leaves));
        pairs.for_each(|i, j| {
            let ranks = [self.ranks.of(tile.rows.start + i), self.ranks.of(tile.columns.start + j)];
            let later = usize::from(ranks[0] < ranks[1]);
            let offer = (tile.distance(i, j), ranks[1 - later]);
            let (mut found, position) = (lock(&self.found[leaves[later]]), [i, j][later]);
            if offer < (found.distances[position], found.parents[position]) {
                (found.distances[position], found.parents[position]) = offer;
            }
        });
        for leaf in leaves {
            let mut found = lock(&self.found[leaf]);
            found.reach =
                f64::from_bits(found.distances.iter().fold(0, |most, d| d.to_bits().max(most)));
        }
        Ok(())
    }

    /// The pairs that may be the best for their later point, both in this tile and so far.
    #[inline(always)]
    fn candidates<S: Simd>(&self, simd: S, tile: &LeafPair, leaves: [usize; 2]) -> Pairs {
        let [row_ranks, column_ranks] = leaves.map(|leaf| &self.ranks.lines[leaf]);
        let (lines, none) = (&tile.squares[..tile.rows.len()], Lanes::splat(simd, f32::INFINITY));
        let mut limits = [Line::<f32>::filled(f64::INFINITY); 2];
        for (i, line) in lines.iter().enumerate() {
            let (rank, mut least) = (Lanes::splat(simd, row_ranks[i]), none);
            for step in 0..Lanes::<S, f32>::STEPS {
                let (squares, ranks) =
                    (Lanes::load(simd, line, step), Lanes::load(simd, column_ranks, step));
                least = least.min(ranks.lt(rank).select(squares, none));
                let columns = Lanes::load(simd, &limits[1], step);
                rank.lt(ranks).select(columns.min(squares), columns).store(&mut limits[1], step);
            }
            limits[0][i] = least.least() as f32;
        }
        for (limits, leaf) in limits.iter_mut().zip(leaves) {
            let distances = *lock(&self.found[leaf]).distances;
            for (limit, distance) in limits.iter_mut().zip(distances) {
                *limit = tile.slack.ceiling(smaller(distance, tile.slack.span(*limit).far));
            }
        }
        let mut pairs = tile.all();
        for (i, (word, line)) in pairs.0.iter_mut().zip(lines).enumerate() {
            let (rank, row_limit) =
                (Lanes::splat(simd, row_ranks[i]), Lanes::splat(simd, limits[0][i]));
            let mut close = 0;
            for step in 0..Lanes::<S, f32>::STEPS {
                let row_is_later = Lanes::load(simd, column_ranks, step).lt(rank);
                let limit = row_is_later.select(row_limit, Lanes::load(simd, &limits[1], step));
                close |=
                    Lanes::load(simd, line, step).le(limit).bits() << (step * Lanes::<S, f32>::LEN);
            }
            *word &= close;
        }
        pairs
    }
}
