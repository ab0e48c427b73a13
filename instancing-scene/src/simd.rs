//! Helpers for four-lane vectors, lane masks and cache prefetching.

use glam::{Vec3A, Vec4};

const CACHE_LINE_SIZE: usize = 64;

/// Returns lane `index % 4`. Indexing the `Vec4` itself compiles to an unpredictable jump.
#[inline(always)]
pub(crate) fn get_lane(vector: &Vec4, index: usize) -> f32 {
    vector.as_ref()[index % 4]
}

/// Sets lane `index % 4`.
#[inline(always)]
pub(crate) fn set_lane(vector: &mut Vec4, index: usize, value: f32) {
    vector.as_mut()[index % 4] = value;
}

/// Returns the dot products of four vectors with `other`.
#[inline]
pub(crate) fn compute_dot_products([x, y, z]: [Vec4; 3], other: Vec3A) -> Vec4 {
    x * other.x + y * other.y + z * other.z
}

/// Iterates over the indices of the set bits of `mask`.
#[inline]
pub(crate) fn iterate_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (mask != 0).then(|| mask.trailing_zeros() as usize % 64)?;
        mask &= mask - 1;
        Some(index)
    })
}

/// Starts loading every cache line of `value`, on the targets that have an instruction for that.
#[inline(always)]
pub(crate) fn prefetch<T>(value: &T) {
    let start = std::ptr::from_ref(value).cast::<u8>();
    for offset in (0..size_of::<T>()).step_by(CACHE_LINE_SIZE) {
        branches::prefetch_read_data::<u8, 0>(start.wrapping_add(offset));
    }
    if size_of::<T>() > align_of::<T>() && align_of::<T>() < CACHE_LINE_SIZE {
        branches::prefetch_read_data::<u8, 0>(start.wrapping_add(size_of::<T>() - 1));
    }
}
