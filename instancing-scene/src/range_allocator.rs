//! Allocates ranges of a buffer that can grow.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// A best-fit allocator with O(log n) operations, which merges adjacent free ranges.
#[derive(Default)]
pub(crate) struct RangeAllocator {
    free_len_by_start: BTreeMap<usize, usize>,
    /// The same ranges, as `(len, start)`.
    free_by_len: BTreeSet<(usize, usize)>,
    /// The end of the last allocated range. Everything after it is free, and is not listed.
    end: usize,
    allocated_len: usize,
}

impl RangeAllocator {
    pub(crate) fn allocated_len(&self) -> usize {
        self.allocated_len
    }

    pub(crate) fn allocate(&mut self, len: usize) -> Range<usize> {
        if len == 0 {
            return 0..0;
        }
        self.allocated_len += len;
        let Some(&(free_len, start)) = self.free_by_len.range((len, 0)..).next() else {
            self.end += len;
            return self.end - len..self.end;
        };
        self.remove_free_range(start, free_len);
        if free_len > len {
            self.insert_free_range(start + len, free_len - len);
        }
        start..start + len
    }

    pub(crate) fn free(&mut self, Range { mut start, mut end }: Range<usize>) {
        if start == end {
            return;
        }
        self.allocated_len -= end - start;
        if let Some((&previous_start, &len)) = self.free_len_by_start.range(..start).next_back()
            && previous_start + len == start
        {
            self.remove_free_range(previous_start, len);
            start = previous_start;
        }
        if let Some(&len) = self.free_len_by_start.get(&end) {
            self.remove_free_range(end, len);
            end += len;
        }
        if end == self.end {
            self.end = start;
        } else {
            self.insert_free_range(start, end - start);
        }
    }

    fn insert_free_range(&mut self, start: usize, len: usize) {
        self.free_len_by_start.insert(start, len);
        self.free_by_len.insert((len, start));
    }

    fn remove_free_range(&mut self, start: usize, len: usize) {
        self.free_len_by_start.remove(&start);
        self.free_by_len.remove(&(len, start));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merges_a_freed_range_with_both_neighbors() {
        let mut allocator = RangeAllocator::default();
        let [first, second, third, _last] = [10, 20, 30, 5].map(|len| allocator.allocate(len));
        for range in [first, third, second] {
            allocator.free(range);
        }
        assert_eq!(allocator.allocate(60), 0..60);
        assert_eq!(allocator.allocate(1), 65..66);
    }

    /// The model is one flag per element, so its free runs are merged by construction.
    #[test]
    fn matches_a_best_fit_model() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut allocator = RangeAllocator::default();
        let (mut is_used, mut ranges) = (Vec::<bool>::new(), Vec::<Range<usize>>::new());
        for _ in 0..5000 {
            if rng.usize(..40) < ranges.len() {
                let range = ranges.swap_remove(rng.usize(..ranges.len()));
                is_used[range.clone()].fill(false);
                is_used.truncate(is_used.iter().rposition(|&used| used).map_or(0, |last| last + 1));
                allocator.free(range);
            } else {
                let len = rng.usize(1..30);
                let runs = is_used.chunk_by(|a, b| a == b).scan(0, |end, run| {
                    *end += run.len();
                    Some((run[0], run.len(), *end - run.len()))
                });
                let best_fit = runs.filter(|&(used, run_len, _)| !used && run_len >= len).min();
                let start = best_fit.map_or(is_used.len(), |(_, _, start)| start);
                assert_eq!(allocator.allocate(len), start..start + len);
                is_used.resize(is_used.len().max(start + len), false);
                is_used[start..start + len].fill(true);
                ranges.push(start..start + len);
            }
            assert_eq!(allocator.allocated_len(), is_used.iter().filter(|&&used| used).count());
        }
    }
}
