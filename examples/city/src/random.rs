//! Sampling functions for the generators.

use std::ops::Range;

use fastrand::Rng;

pub(crate) fn sample_range(rng: &mut Rng, range: Range<f32>) -> f32 {
    range.start + rng.f32() * (range.end - range.start)
}

/// Unlike `Rng::choice`, it gives the same result on 32-bit and 64-bit targets.
pub(crate) fn choose_item<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.u32(..items.len() as u32) as usize]
}
