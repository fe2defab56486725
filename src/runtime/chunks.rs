//! Cuts a job into tasks by its size alone, so that the thread count cannot change the sums.

use std::ops::Range;

/// Multiply-adds that repay handing a chunk to another thread: some tens of microseconds.
const MIN_CHUNK_COST: usize = 1 << 20;
pub(super) const MAX_CHUNKS: usize = 256;

/// Cuts `0..items` into a bounded number of even ranges, by the size of the job alone.
/// `item_cost` is a rough count of multiply-adds.
pub fn chunks(
    items: usize,
    item_cost: usize,
) -> impl ExactSizeIterator<Item = Range<usize>> + Clone + Send {
    let worthwhile = items.saturating_mul(item_cost) / MIN_CHUNK_COST;
    even_ranges(items, worthwhile.clamp(1, MAX_CHUNKS))
}

/// Cuts `0..items` into at most `count` ranges whose lengths differ by at most 1.
pub fn even_ranges(
    items: usize,
    count: usize,
) -> impl ExactSizeIterator<Item = Range<usize>> + Clone + Send {
    let count = count.min(items);
    (0..count).map(move |range| range * items / count..(range + 1) * items / count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chunks_cover_every_item_once() {
        for (items, cost) in [(0, 1), (1, usize::MAX), (1000, 1), (100_003, 5000)] {
            assert!(chunks(items, cost).flatten().eq(0..items));
        }
    }
}
