//! A vector that grows and shrinks one page at a time.

use std::ops::{Index, IndexMut};

/// Unlike `Vec`, it never copies elements to grow, and has less than two pages of unused capacity
/// beyond `min_capacity`.
///
/// Unused elements hold copies of earlier values, so that every page has the same length, and
/// indexing needs one bounds check. Only debug builds compare an index with the length: use
/// [`get`](Self::get) for one that may be out of range.
pub(crate) struct PagedVec<T, const PAGE_LEN: usize = 512> {
    pages: Vec<Box<[T; PAGE_LEN]>>,
    len: usize,
    min_capacity: usize,
}

impl<T, const PAGE_LEN: usize> Default for PagedVec<T, PAGE_LEN> {
    fn default() -> Self {
        Self { pages: Vec::new(), len: 0, min_capacity: 0 }
    }
}

impl<T, const PAGE_LEN: usize> PagedVec<T, PAGE_LEN> {
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(crate) fn get(&self, index: u32) -> Option<&T> {
        ((index as usize) < self.len).then(|| &self[index])
    }

    /// One spare page avoids reallocation while the length oscillates around a page boundary.
    fn drop_unused_pages(&mut self) {
        self.pages.truncate(self.len.max(self.min_capacity).div_ceil(PAGE_LEN) + 1);
    }
}

impl<T: Copy, const PAGE_LEN: usize> PagedVec<T, PAGE_LEN> {
    /// Keeps capacity for `min_capacity` elements, whatever the length. `filler` fills new pages.
    pub(crate) fn set_min_capacity(&mut self, min_capacity: usize, filler: &T) {
        self.min_capacity = min_capacity;
        self.grow_to(min_capacity, filler);
        self.drop_unused_pages();
    }

    #[inline]
    fn grow_to(&mut self, capacity: usize, filler: &T) {
        while self.pages.len() < capacity.div_ceil(PAGE_LEN) {
            // An array of this size could overflow the stack.
            let page = vec![*filler; PAGE_LEN].try_into().ok();
            self.pages.push(page.expect("the vector has the length of a page"));
        }
    }

    /// Returns the index of `value`.
    pub(crate) fn push(&mut self, value: T) -> u32 {
        let index = self.len as u32;
        self.len += 1;
        self.grow_to(self.len, &value);
        self[index] = value;
        index
    }

    pub(crate) fn swap_remove(&mut self, index: u32) -> T {
        let last = self[self.len as u32 - 1];
        let removed = std::mem::replace(&mut self[index], last);
        self.len -= 1;
        self.drop_unused_pages();
        removed
    }
}

impl<T, const PAGE_LEN: usize> Index<u32> for PagedVec<T, PAGE_LEN> {
    type Output = T;

    #[inline]
    fn index(&self, index: u32) -> &T {
        debug_assert!((index as usize) < self.len);
        &self.pages[index as usize / PAGE_LEN][index as usize % PAGE_LEN]
    }
}

impl<T, const PAGE_LEN: usize> IndexMut<u32> for PagedVec<T, PAGE_LEN> {
    #[inline]
    fn index_mut(&mut self, index: u32) -> &mut T {
        debug_assert!((index as usize) < self.len);
        &mut self.pages[index as usize / PAGE_LEN][index as usize % PAGE_LEN]
    }
}
