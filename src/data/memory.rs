//! Large buffers, whose allocation fails with an error rather than by aborting the process.

use bytemuck::Zeroable;
use memmap2::MmapMut;
use ndarray::Array2;

use crate::error::{Error, Result};
use crate::simd::{Line, Real};

const HUGE_PAGE: usize = 2 << 20;

pub fn zeros<T: Zeroable>(rows: usize, columns: usize) -> Result<Array2<T>> {
    let values = zeroed(rows.saturating_mul(columns))?;
    Ok(Array2::from_shape_vec((rows, columns), values).expect("as many values as cells"))
}

fn zeroed<T: Zeroable>(count: usize) -> Result<Vec<T>> {
    bytemuck::allocation::try_zeroed_vec(count)
        .map_err(|()| Error::Memory { bytes: count.saturating_mul(size_of::<T>()) })
}

/// An empty vector with room for `count` values.
pub fn reserved<T>(count: usize) -> Result<Vec<T>> {
    let (mut values, bytes) = (Vec::new(), count.saturating_mul(size_of::<T>()));
    values.try_reserve_exact(count).map_err(|_| Error::Memory { bytes })?;
    Ok(values)
}

/// `vec![value; count]`, which fails rather than aborts.
pub fn filled<T: Clone>(count: usize, value: T) -> Result<Vec<T>> {
    let mut values = reserved(count)?;
    values.resize(count, value);
    Ok(values)
}

/// Lines of either float type. Many get their own pages, which go straight back to the system.
pub enum Lines {
    Heap(Vec<Line<f64>>),
    Mapped(MmapMut),
}

impl Lines {
    pub fn new(count: usize) -> Result<Self> {
        let bytes = count.saturating_mul(size_of::<Line<f64>>());
        if bytes < HUGE_PAGE {
            return zeroed(count).map(Self::Heap);
        }
        let length = bytes.next_multiple_of(HUGE_PAGE);
        let map = MmapMut::map_anon(length).map_err(|_| Error::Memory { bytes })?;
        // Faulting in small pages costs as much as several iterations. A refusal costs only that.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Self::Mapped(map))
    }

    pub fn count(&self) -> usize {
        self.get::<f64>().len()
    }

    #[inline(always)]
    pub fn get<F: Real>(&self) -> &[Line<F>] {
        match self {
            Self::Heap(lines) => bytemuck::cast_slice(lines),
            Self::Mapped(bytes) => bytemuck::cast_slice(bytes),
        }
    }

    #[inline(always)]
    pub fn get_mut<F: Real>(&mut self) -> &mut [Line<F>] {
        match self {
            Self::Heap(lines) => bytemuck::cast_slice_mut(lines),
            Self::Mapped(bytes) => bytemuck::cast_slice_mut(bytes),
        }
    }
}
