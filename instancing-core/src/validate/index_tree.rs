//! A CPU copy of an index buffer, with a tree that gives the largest index of any range in
//! logarithmic time.

use std::collections::TryReserveError;
use std::ops::Range;

/// The number of children of each node.
const FAN_OUT: usize = 64;
/// A write is processed in chunks of this many indices, so that each is scanned while it is cached.
const CHUNK_LEN: usize = FAN_OUT * FAN_OUT;

/// An index type: `u8`, `u16` or `u32`. The type's largest value is the primitive restart index.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an index",
    note = "use `u8`, `u16` or `u32`, as in `&[0u16, 1, 2]`"
)]
pub trait Index: bytemuck::Pod {
    // Other crates cannot name this type, and so cannot implement the trait.
    #[doc(hidden)]
    const TYPE: IndexType;
}

impl Index for u8 {
    const TYPE: IndexType = IndexType::U8;
}

impl Index for u16 {
    const TYPE: IndexType = IndexType::U16;
}

impl Index for u32 {
    const TYPE: IndexType = IndexType::U32;
}

/// The discriminant is the size in bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum IndexType {
    U8 = 1,
    U16 = 2,
    U32 = 4,
}

impl IndexType {
    pub(crate) fn size(self) -> usize {
        self as usize
    }

    pub(crate) fn restart_index(self) -> u32 {
        u32::MAX >> (32 - 8 * self.size())
    }

    /// Summarizes the indices in `bytes`.
    #[inline]
    fn scan(self, bytes: &[u8]) -> RangeSummary {
        macro_rules! scan {
            ($unsigned:ty, $signed:ty) => {{
                // Flipping the sign bit preserves the order, and lets baseline x86-64 use its signed
                // vector comparisons.
                let max_after_adding = |addend| {
                    let indices = bytes.as_chunks().0.iter().copied().map(<$signed>::from_ne_bytes);
                    let flipped = indices.map(|index| index.wrapping_add(addend) ^ <$signed>::MIN);
                    (flipped.fold(<$signed>::MIN, Ord::max) ^ <$signed>::MIN).cast_unsigned()
                };
                match max_after_adding(0).checked_add(<$unsigned>::from(!bytes.is_empty())) {
                    Some(count) => RangeSummary { vertex_count: count.into(), has_restart: false },
                    // Adding 1 wraps the restart index to 0.
                    None => {
                        RangeSummary { vertex_count: max_after_adding(1).into(), has_restart: true }
                    }
                }
            }};
        }
        match self {
            Self::U8 => scan!(u8, i8),
            Self::U16 => scan!(u16, i16),
            Self::U32 => scan!(u32, i32),
        }
    }
}

/// What a range of indices requires of a draw.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct RangeSummary {
    /// One more than the largest index other than the restart index, or 0 if there is none.
    pub(super) vertex_count: u32,
    pub(super) has_restart: bool,
}

impl RangeSummary {
    /// Whether every index is a vertex below `vertex_limit`.
    pub(super) fn is_within(self, vertex_limit: u32) -> bool {
        self.vertex_count <= vertex_limit && !self.has_restart
    }

    fn merge(self, other: Self) -> Self {
        Self {
            vertex_count: self.vertex_count.max(other.vertex_count),
            has_restart: self.has_restart | other.has_restart,
        }
    }

    fn merge_all(nodes: &[Self]) -> Self {
        nodes.iter().copied().fold(Self::default(), Self::merge)
    }
}

pub(crate) struct IndexTree {
    index_type: IndexType,
    bytes: Vec<u8>,
    /// A node of level 0 summarizes `FAN_OUT` indices, and a node of a later level as many nodes of
    /// the previous level. The last level has at most one node.
    levels: Vec<Vec<RangeSummary>>,
}

impl IndexTree {
    pub(crate) fn new(index_type: IndexType) -> Self {
        Self { index_type, bytes: Vec::new(), levels: vec![Vec::new()] }
    }

    pub(crate) fn index_type(&self) -> IndexType {
        self.index_type
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(crate) fn len(&self) -> usize {
        self.bytes.len() >> self.index_type.size().ilog2()
    }

    /// Reserves memory for `additional` indices. The upper levels are too small to matter.
    pub(crate) fn try_reserve(&mut self, additional: usize) -> Result<(), TryReserveError> {
        self.bytes.try_reserve(additional.saturating_mul(self.index_type.size()))?;
        self.levels[0].try_reserve(additional.div_ceil(FAN_OUT))
    }

    /// Writes `indices` from position `start` on. They either overwrite existing indices, or are
    /// appended at `start == self.len()`.
    pub(crate) fn write<I: Index>(&mut self, start: usize, indices: &[I]) {
        for (start, chunk) in (start..).step_by(CHUNK_LEN).zip(indices.chunks(CHUNK_LEN)) {
            let bytes = bytemuck::cast_slice(chunk);
            if start == self.len() {
                self.bytes.extend_from_slice(bytes);
            } else {
                self.bytes[start * size_of::<I>()..][..bytes.len()].copy_from_slice(bytes);
            }
            self.update_ancestors(start..start + chunk.len());
        }
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        self.bytes.truncate(len.saturating_mul(self.index_type.size()));
        self.update_ancestors(self.len().saturating_sub(1)..self.len());
    }

    /// Recomputes the nodes above the indices in `changed`, up to the first level that is unchanged.
    fn update_ancestors(&mut self, mut changed: Range<usize>) {
        let mut child_count = self.len();
        for level in 0.. {
            if level == self.levels.len() {
                self.levels.push(Vec::new());
            }
            let node_count = child_count.div_ceil(FAN_OUT);
            let mut is_changed = self.levels[level].len() != node_count;
            self.levels[level].resize(node_count, RangeSummary::default());
            changed = changed.start / FAN_OUT..changed.end.div_ceil(FAN_OUT);
            for node in changed.clone() {
                let children = node * FAN_OUT..child_count.min((node + 1) * FAN_OUT);
                let summary = self.scan_children(level, children);
                is_changed |= std::mem::replace(&mut self.levels[level][node], summary) != summary;
            }
            if node_count <= 1 {
                return self.levels.truncate(level + 1);
            }
            if !is_changed {
                return;
            }
            child_count = node_count;
        }
    }

    /// Summarizes a range of the children of `level`: indices for level 0, and otherwise nodes.
    #[inline]
    fn scan_children(&self, level: usize, range: Range<usize>) -> RangeSummary {
        let size = self.index_type.size();
        match level {
            0 => self.index_type.scan(&self.bytes[range.start * size..range.end * size]),
            _ => RangeSummary::merge_all(&self.levels[level - 1][range]),
        }
    }

    /// The summary of all indices.
    pub(super) fn root(&self) -> RangeSummary {
        self.levels.last().and_then(|level| level.first()).copied().unwrap_or_default()
    }

    /// The index at `position`, or `None` for the restart index.
    pub(super) fn get_vertex(&self, position: u32) -> Option<u32> {
        let position = position as usize;
        self.scan_children(0, position..position + 1).vertex_count.checked_sub(1)
    }

    /// Summarizes a non-empty `range` inside the buffer. `has_restart` is exact. `vertex_count` may
    /// be an overestimate, but then it is at most `vertex_limit`.
    #[inline]
    pub(super) fn query_range(&self, range: Range<u32>, vertex_limit: u32) -> RangeSummary {
        let range = range.start as usize..range.end as usize;
        // One or two nodes of level 1 cover a short range, and that level stays in the CPU's cache.
        if let Some(level) = self.levels.get(1) {
            let (first, last) = (range.start / CHUNK_LEN, (range.end - 1) / CHUNK_LEN);
            let upper_bound = level[first].merge(level[last]);
            if last - first <= 1 && upper_bound.is_within(vertex_limit) {
                return upper_bound;
            }
        }
        self.query_tree(range)
    }

    /// Ascends the tree, and at each level scans the ends of `range` that do not fill a parent.
    fn query_tree(&self, mut range: Range<usize>) -> RangeSummary {
        let mut summary = RangeSummary::default();
        let mut level = 0;
        while range.len() > 2 * FAN_OUT {
            // Scans of a fixed length are the fastest, and overlapping the parents is harmless.
            summary = summary
                .merge(self.scan_children(level, range.start..range.start + FAN_OUT))
                .merge(self.scan_children(level, range.end - FAN_OUT..range.end));
            range = range.start.div_ceil(FAN_OUT)..range.end / FAN_OUT;
            level += 1;
        }
        summary.merge(self.scan_children(level, range))
    }
}
