//! A radix sort that reuses its scratch memory, so that a steady frame does not allocate.

use std::mem::{replace, swap};
use std::ops::Range;

use arrayvec::ArrayVec;

const MAX_DIGIT_BITS: u32 = 11;
const MAX_DIGIT_COUNT: usize = 1 << MAX_DIGIT_BITS;
/// Below this length, clearing and summing the histograms costs more than a comparison sort.
const MIN_RADIX_LEN: usize = 1024;
/// The tie keys of this many runs are loaded together, so that their cache misses overlap.
const TIE_BATCH_LEN: usize = 64;

/// A key and a value in one word, which a radix pass moves with one store.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SortEntry(u64);

impl SortEntry {
    #[inline]
    pub(crate) fn new(key: u32, value: u32) -> Self {
        Self(u64::from(key) << 32 | u64::from(value))
    }

    #[inline]
    fn key(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline]
    pub(crate) fn value(self) -> u32 {
        self.0 as u32
    }
}

/// Maps a float to an integer of the same order. Both zeros map to the same key.
#[inline]
pub(crate) fn encode_key(value: f32) -> u32 {
    let bits = (value + 0.0).to_bits();
    bits ^ ((bits.cast_signed() >> 31).cast_unsigned() | 1 << 31)
}

/// Sorts `entries` by key, and equal keys by `get_tie_key` of their values. It overwrites the keys.
pub(crate) fn sort_entries(
    entries: &mut Vec<SortEntry>,
    scratch: &mut Vec<SortEntry>,
    get_tie_key: impl Fn(u32) -> u32,
) {
    // Zeroing all of `scratch` loads it into the cache faster than the scattered stores would.
    scratch.clear();
    scratch.resize(entries.len(), SortEntry::default());
    if sort_by_key(entries, scratch) {
        swap(entries, scratch);
    }
    let mut position = 0;
    while position < entries.len() {
        let mut runs = ArrayVec::<_, TIE_BATCH_LEN>::new();
        while !runs.is_full() && position < entries.len() {
            let run = find_tie_run(entries, position);
            position = run.end;
            runs.push(run);
        }
        for run in runs.clone() {
            for entry in &mut entries[run] {
                *entry = SortEntry::new(get_tie_key(entry.value()), entry.value());
            }
        }
        for run in runs {
            let (entries, scratch) = (&mut entries[run.clone()], &mut scratch[run]);
            if sort_by_key(entries, scratch) {
                entries.copy_from_slice(scratch);
            }
        }
    }
}

/// Returns the first run of equal keys from `position` on, or else the empty range at the end.
fn find_tie_run(entries: &[SortEntry], position: usize) -> Range<usize> {
    let offset = entries[position..].array_windows().position(|[a, b]| a.key() == b.key());
    let start = offset.map_or(entries.len(), |offset| position + offset);
    let len = entries[start..].iter().take_while(|it| it.key() == entries[start].key()).count();
    start..start + len
}

/// Returns whether the result is in `scratch`, which has the length of `entries`.
#[inline]
fn sort_by_key<'a>(entries: &'a mut [SortEntry], scratch: &'a mut [SortEntry]) -> bool {
    if entries.len() < MIN_RADIX_LEN {
        entries.sort_unstable();
        return false;
    }
    // The digits cover only the range of the keys, which is small for the distances in a view.
    let keys = entries.iter().map(|entry| entry.key());
    let (min_key, max_key) =
        keys.fold((u32::MAX, 0), |(min, max), key| (min.min(key), max.max(key)));
    let bit_count = (max_key - min_key).bit_width();
    match bit_count.div_ceil(MAX_DIGIT_BITS) {
        ..=2 => radix_sort::<2>(entries, scratch, min_key, bit_count),
        _ => radix_sort::<3>(entries, scratch, min_key, bit_count),
    }
}

#[inline(never)]
fn radix_sort<'a, const PASS_COUNT: usize>(
    mut source: &'a mut [SortEntry],
    mut target: &'a mut [SortEntry],
    min_key: u32,
    bit_count: u32,
) -> bool {
    let digit_bits = bit_count.div_ceil(PASS_COUNT as u32) as usize;
    let digit_mask = ((1 << digit_bits) - 1) % MAX_DIGIT_COUNT;
    let get_digit = |entry: SortEntry, pass| {
        (entry.key() - min_key) as usize >> (pass * digit_bits) & digit_mask
    };
    let mut offsets = [[0u32; MAX_DIGIT_COUNT]; PASS_COUNT];
    for &entry in &*source {
        (0..PASS_COUNT).for_each(|pass| offsets[pass][get_digit(entry, pass)] += 1);
    }
    for (pass, offsets) in offsets.iter_mut().enumerate() {
        offsets[..=digit_mask].iter_mut().fold(0, |sum, count| sum + replace(count, sum));
        for &entry in &*source {
            let offset = &mut offsets[get_digit(entry, pass)];
            target[*offset as usize] = entry;
            *offset += 1;
        }
        swap(&mut source, &mut target);
    }
    PASS_COUNT % 2 == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_a_comparison_sort() {
        let mut rng = fastrand::Rng::with_seed(1);
        let generators: [fn(&mut fastrand::Rng) -> f32; 5] = [
            |rng| rng.f32() * 1e6,
            |rng| rng.i8(-3..3).into(),
            |rng| [0.0, -0.0][rng.usize(..2)],
            |rng| if rng.u32(..1000) == 0 { f32::MAX } else { 1000.0 + rng.f32() },
            |rng| f32::from_bits(rng.u32(..f32::INFINITY.to_bits()) | rng.u32(..2) << 31),
        ];
        for len in [0, 1, 2, MIN_RADIX_LEN - 1, MIN_RADIX_LEN, 5000, 70_000] {
            for generate_key in generators {
                let keys: Vec<_> = (0..len).map(|_| generate_key(&mut rng)).collect();
                let get_tie_key = |value: u32| value.wrapping_mul(0x9E37_79B9);
                let mut entries: Vec<_> = (keys.iter().zip(0..))
                    .map(|(&key, value)| SortEntry::new(encode_key(key), value))
                    .collect();
                sort_entries(&mut entries, &mut Vec::new(), get_tie_key);
                let mut expected: Vec<_> = (0..len as u32).collect();
                let get_keys = |value: u32| (keys[value as usize], get_tie_key(value));
                expected.sort_by(|&a, &b| get_keys(a).partial_cmp(&get_keys(b)).unwrap());
                assert!(entries.iter().map(|entry| entry.value()).eq(expected), "length {len}");
            }
        }
    }
}
