//! Products of a sparse row with a dense table. Plain loops over short blocks, which vectorise
//! wherever they are inlined into [`with_simd!`](super::with_simd).

use ndarray::{Array2, ArrayView2};

use super::Real;

const BLOCK: usize = 8;
/// Blocks whose running sums fit in registers.
const GROUP: usize = 4;
/// Rows that are transposed at a time, so that they stay in cache.
const STRIP: usize = 256;

/// A table with a short row for each feature.
#[derive(Clone)]
pub struct Lookup<F> {
    blocks: Vec<[F; BLOCK]>,
    columns: usize,
}

impl<F: Real> Lookup<F> {
    pub fn zeros(features: usize, columns: usize) -> Self {
        Self { blocks: vec![[F::of(0.0); BLOCK]; features * columns.div_ceil(BLOCK)], columns }
    }

    /// From a `table` with a column for each feature, times `factor`.
    pub fn transposing<T: Copy + Into<f64>>(table: ArrayView2<T>, factor: f64) -> Self {
        let (columns, features) = table.dim();
        let mut lookup = Self::zeros(features, columns);
        for first in (0..features).step_by(STRIP) {
            for (i, values) in table.rows().into_iter().enumerate() {
                for k in first..features.min(first + STRIP) {
                    lookup.row_mut(k)[i] = F::of(factor * values[k].into());
                }
            }
        }
        lookup
    }

    /// With a column for each feature.
    pub fn transposed(&self, features: usize) -> Array2<F> {
        let (values, stride) = (self.blocks.as_flattened(), self.columns.next_multiple_of(BLOCK));
        Array2::from_shape_fn((self.columns, features), |(i, k)| values[k * stride + i])
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Room for a padded row.
    pub fn buffer(&self) -> Vec<F> {
        vec![F::of(0.0); self.columns.next_multiple_of(BLOCK)]
    }

    /// A padded row.
    #[inline(always)]
    pub fn row_mut(&mut self, feature: usize) -> &mut [F] {
        let stride = self.columns.div_ceil(BLOCK);
        self.blocks[feature * stride..][..stride].as_flattened_mut()
    }

    /// Fills a [`Self::buffer`] with the sum of the `features`' rows, each times `of_value(value)`.
    #[inline(always)]
    pub fn multiply(&self, cells: (&[i32], &[F]), of_value: impl Fn(F) -> F + Copy, out: &mut [F]) {
        for (group, out) in out.as_chunks_mut::<BLOCK>().0.chunks_mut(GROUP).enumerate() {
            match out.len() {
                1 => self.multiply_group::<1>(cells, of_value, group * GROUP, out),
                2 => self.multiply_group::<2>(cells, of_value, group * GROUP, out),
                3 => self.multiply_group::<3>(cells, of_value, group * GROUP, out),
                _ => self.multiply_group::<GROUP>(cells, of_value, group * GROUP, out),
            }
        }
    }

    #[inline(always)]
    fn multiply_group<const N: usize>(
        &self,
        (features, values): (&[i32], &[F]),
        of_value: impl Fn(F) -> F,
        first: usize,
        out: &mut [[F; BLOCK]],
    ) {
        let (mut sums, stride) = ([[F::of(0.0); BLOCK]; N], self.columns.div_ceil(BLOCK));
        for (&k, &value) in features.iter().zip(values) {
            let (blocks, x) = (&self.blocks[k as usize * stride + first..][..N], of_value(value));
            for (sum, &entry) in sums.as_flattened_mut().iter_mut().zip(blocks.as_flattened()) {
                *sum += x * entry;
            }
        }
        out.copy_from_slice(&sums);
    }

    /// Adds a padded `row`, times each value, to its feature's row.
    #[inline(always)]
    pub fn add_outer(&mut self, (features, values): (&[i32], &[F]), row: &[F]) {
        for (&k, &x) in features.iter().zip(values) {
            let sums = self.row_mut(k as usize).as_chunks_mut::<BLOCK>().0;
            for (sums, block) in sums.iter_mut().zip(row.as_chunks::<BLOCK>().0) {
                let mut own = *sums;
                own.iter_mut().zip(block).for_each(|(sum, &entry)| *sum += x * entry);
                *sums = own;
            }
        }
    }
}

#[inline(always)]
pub fn dot<F: Real>(a: &[F], b: &[F]) -> F {
    let mut sums = [F::of(0.0); BLOCK];
    for (a, b) in a.chunks(BLOCK).zip(b.chunks(BLOCK)) {
        sums.iter_mut().zip(a).zip(b).for_each(|((sum, &a), &b)| *sum += a * b);
    }
    sums.into_iter().fold(F::of(0.0), |total, sum| total + sum)
}
