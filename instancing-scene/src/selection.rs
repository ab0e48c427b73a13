//! Turns the visible spheres into an ordered list of items, draws and batches.
//!
//! A bucket is one level of one group with one winding, so its instances can share a draw. Only
//! groups with a visible instance get buckets, which keeps the cost independent of the others.

use std::ops::Range;

use glam::Vec4;
use instancing_core::Draw;
use slab::Slab;

use crate::SceneInstance;
use crate::camera::{CullOptions, DistanceMetric, DrawOrder};
use crate::groups::{GroupTable, split_tag};
use crate::ids::IdTable;
use crate::index::{Entry, LEAF_CAPACITY, Leaf, SpatialIndex};
use crate::mesh::Mesh;
use crate::paged_vec::PagedVec;
use crate::simd::{iterate_bits, prefetch};
use crate::sort::{SortEntry, encode_key, sort_entries};

/// The parts of a scene that a cull reads.
pub(crate) struct CullInput<'a, V, I> {
    pub(crate) options: &'a CullOptions,
    pub(crate) index: &'a SpatialIndex,
    pub(crate) groups: &'a GroupTable,
    pub(crate) meshes: &'a Slab<Mesh<V>>,
    pub(crate) records: &'a PagedVec<I>,
    pub(crate) ids: &'a IdTable,
}

/// How the current cull treats the instances of a group.
#[derive(Clone, Copy, Default)]
struct GroupState {
    /// The `min_distance` of levels 1 to 4, for one SIMD comparison. NaN is never reached.
    lod_distances: Vec4,
    first_bucket: u32,
    /// Bit `n` is set if level `n` draws anything. It is 0 unless the group is included and uses the fast path.
    drawn_levels: u32,
    is_visited: bool,
    /// Whether the fields above and the centers of the spheres are enough to select the instances.
    uses_fast_path: bool,
}

impl GroupState {
    const MAX_FAST_LEVEL_COUNT: usize = 5;
}

#[derive(Clone, Copy)]
struct Bucket {
    material: u32,
    first_index: u32,
    end_index: u32,
}

impl Bucket {
    /// Equal for non-empty buckets that can share a draw, and ordered by material.
    #[inline]
    fn sort_key(self) -> u64 {
        u64::from(self.material) << 32 | u64::from(self.first_index)
    }
}

#[derive(Clone, Copy, Default)]
struct Candidate {
    item: u32,
    bucket: u32,
}

pub(crate) struct BatchRange {
    pub(crate) material: u32,
    pub(crate) draws: Range<usize>,
}

/// The draws of a cull. The instance ranges of `draws` partition the selection's `items`.
#[derive(Default)]
pub(crate) struct Commands {
    pub(crate) draws: Vec<Draw>,
    pub(crate) batches: Vec<BatchRange>,
}

impl Commands {
    /// Builds the commands from consecutive runs of instances, each given as its bucket and its
    /// length. Adjacent runs share a draw if they have the same material and index range.
    #[inline]
    fn build(&mut self, mut runs: impl Iterator<Item = (Bucket, u32)>) {
        self.draws.clear();
        self.batches.clear();
        let Some((mut current, mut end)) = runs.next() else { return };
        let mut start = 0;
        for (bucket, len) in runs {
            if bucket.sort_key() != current.sort_key() {
                self.push_draw(current, start..end);
                if bucket.material != current.material {
                    self.end_batch(current.material);
                }
                (current, start) = (bucket, end);
            }
            end += len;
        }
        self.push_draw(current, start..end);
        self.end_batch(current.material);
    }

    #[inline]
    fn push_draw(&mut self, bucket: Bucket, instances: Range<u32>) {
        let indices = bucket.first_index as usize..bucket.end_index as usize;
        let instances = instances.start as usize..instances.end as usize;
        self.draws.push(Draw::triangles().vertices(indices).instances(instances));
    }

    fn end_batch(&mut self, material: u32) {
        let first_draw = self.batches.last().map_or(0, |batch| batch.draws.end);
        self.batches.push(BatchRange { material, draws: first_draw..self.draws.len() });
    }
}

/// The result of the last cull, and scratch memory for the next.
#[derive(Default)]
pub(crate) struct Selection {
    /// In draw order.
    pub(crate) items: Vec<u32>,
    pub(crate) commands: Commands,
    group_states: Vec<GroupState>,
    visited_groups: Vec<u32>,
    buckets: Vec<Bucket>,
    /// The number of instances in each bucket, and later the position of its next one in `items`.
    bucket_cursors: Vec<u32>,
    bucket_order: Vec<(u64, u32)>,
    candidates: Vec<Candidate>,
    /// Each value is an index into `candidates` until they are sorted, and then into `buckets`.
    sort_entries: Vec<SortEntry>,
    sort_scratch: Vec<SortEntry>,
}

impl Selection {
    pub(crate) fn select_instances<V, I: SceneInstance>(&mut self, input: &CullInput<'_, V, I>) {
        for group_index in self.visited_groups.drain(..) {
            self.group_states[group_index as usize] = GroupState::default();
        }
        self.group_states.resize(input.groups.groups.capacity(), GroupState::default());
        self.buckets.clear();
        self.candidates.clear();
        self.sort_entries.clear();

        // With few groups, one sequential pass is faster than a visit at each one's first instance.
        if input.groups.groups.len() <= self.items.len() / 4 {
            input.groups.groups.iter().for_each(|(index, _)| self.visit_group(input, index));
        }
        let metric = DistanceMetric::new(input.options);
        input.index.query_frustum(&input.options.compute_planes(), &mut |leaf, lanes| {
            let remaining_lanes = self.collect_fast_lanes(&metric, leaf, lanes);
            for lane in iterate_bits(remaining_lanes) {
                prefetch(&input.records[leaf.entries[lane].item]);
            }
            for lane in iterate_bits(remaining_lanes) {
                self.collect_lane(input, &metric, leaf, lane);
            }
        });
        // `items` takes the capacity of `candidates`, so that it does not double on its own.
        self.items.clear();
        self.items.reserve_exact(self.candidates.capacity());
        self.items.resize(self.candidates.len(), 0);
        match input.options.order {
            DrawOrder::Unordered => self.order_by_bucket(),
            DrawOrder::FrontToBack | DrawOrder::BackToFront => self.order_by_key(input.ids),
        }
    }

    /// The fast path. It returns the mask of the `lanes` that need [`Self::collect_lane`].
    fn collect_fast_lanes(&mut self, metric: &DistanceMetric, leaf: &Leaf, lanes: u64) -> u64 {
        if lanes == 0 {
            return 0;
        }
        let distances = leaf.map_centers(|centers| metric.compute_lod_distances(centers));
        let (mut candidates, mut count) = ([Candidate::default(); LEAF_CAPACITY], 0);
        let (mut skipped_lanes, mut remaining_lanes) = (0, 0);
        for lane in iterate_bits(lanes) {
            let Entry { item, tag } = leaf.entries[lane];
            let (group_index, winding) = split_tag(tag);
            let state = &self.group_states[group_index];
            let reached = state.lod_distances.cmple(Vec4::splat(distances[lane]));
            let level = reached.bitmask().trailing_ones();
            if state.drawn_levels >> level & 1 == 0 {
                skipped_lanes |= 1 << lane;
                remaining_lanes |= u64::from(!state.uses_fast_path) << lane;
                continue;
            }
            let bucket = state.first_bucket + 2 * level + winding as u32;
            candidates[count % LEAF_CAPACITY] = Candidate { item, bucket };
            count += 1;
        }
        if let Some(sign) = metric.key_sign {
            let keys = leaf.map_centers(|centers| metric.compute_depths(centers) * sign);
            let (keys, mut entries) = (keys.map(encode_key), [SortEntry::default(); LEAF_CAPACITY]);
            let collected =
                iterate_bits(lanes & !skipped_lanes).zip(self.candidates.len() as u32..);
            for (entry, (lane, value)) in entries.iter_mut().zip(collected) {
                *entry = SortEntry::new(keys[lane], value);
            }
            self.sort_entries.extend_from_slice(&entries[..count]);
        }
        self.candidates.extend_from_slice(&candidates[..count]);
        remaining_lanes
    }

    /// Collects an instance of any group.
    fn collect_lane<V, I: SceneInstance>(
        &mut self,
        input: &CullInput<'_, V, I>,
        metric: &DistanceMetric,
        leaf: &Leaf,
        lane: usize,
    ) {
        let Entry { item, tag } = leaf.entries[lane];
        let (group_index, winding) = split_tag(tag);
        let group = &input.groups.groups[group_index];
        let levels = &input.meshes[group.key.mesh_slot as usize].levels;
        if !self.group_states[group_index].is_visited {
            self.visit_group(input, group_index);
        }
        if !group.key.matches_layers(input.options.layers) {
            return;
        }
        let [x, y, z, _] = match group.bounds.is_centered_on_origin() {
            true => leaf.get_sphere(lane).0.to_array(),
            false => input.records[item].transform()[3],
        };
        let translation = [Vec4::splat(x), Vec4::splat(y), Vec4::splat(z)];
        let distance = metric.compute_lod_distances(translation).x;
        let level = levels[1..].partition_point(|level| level.min_distance <= distance);
        if levels[level].triangles.is_empty() {
            return;
        }
        if let Some(sign) = metric.key_sign {
            let key = encode_key(metric.compute_depths(translation).x * sign);
            self.sort_entries.push(SortEntry::new(key, self.candidates.len() as u32));
        }
        let bucket = self.group_states[group_index].first_bucket + (2 * level + winding) as u32;
        self.candidates.push(Candidate { item, bucket });
    }

    /// Sets the state of a group, and creates its buckets.
    fn visit_group<V, I>(&mut self, input: &CullInput<'_, V, I>, group_index: usize) {
        let (options, group) = (input.options, &input.groups.groups[group_index]);
        self.visited_groups.push(group_index as u32);
        let state = &mut self.group_states[group_index];
        *state = GroupState { is_visited: true, uses_fast_path: true, ..GroupState::default() };
        if !group.key.matches_layers(options.layers) {
            return;
        }
        let levels = &input.meshes[group.key.mesh_slot as usize].levels;
        let needs_translations = levels.len() > 1 || options.order != DrawOrder::Unordered;
        state.uses_fast_path = levels.len() <= GroupState::MAX_FAST_LEVEL_COUNT
            && (group.bounds.is_centered_on_origin() || !needs_translations);
        state.first_bucket = self.buckets.len() as u32;
        if state.uses_fast_path {
            let get_distance =
                |index: usize| levels.get(index).map_or(f32::NAN, |it| it.min_distance);
            state.lod_distances = [1, 2, 3, 4].map(get_distance).into();
            let is_drawn = levels.iter().map(|level| !level.triangles.is_empty());
            state.drawn_levels = is_drawn.rev().fold(0, |mask, bit| mask << 1 | u32::from(bit));
        }
        for level in levels {
            self.buckets.extend(level.allocation.get_index_ranges().map(|range| Bucket {
                material: group.key.material,
                first_index: range.start as u32,
                end_index: range.end as u32,
            }));
        }
    }

    /// A counting sort of the candidates, by material and then by index range.
    fn order_by_bucket(&mut self) {
        self.bucket_cursors.clear();
        self.bucket_cursors.resize(self.buckets.len(), 0);
        let (cursors, items) = (&mut self.bucket_cursors[..], &mut self.items[..]);
        for candidate in &self.candidates {
            cursors[candidate.bucket as usize] += 1;
        }
        let used_buckets =
            (0..).zip(&self.buckets).filter(|&(index, _)| cursors[index as usize] > 0);
        self.bucket_order.clear();
        self.bucket_order.extend(used_buckets.map(|(index, bucket)| (bucket.sort_key(), index)));
        self.bucket_order.sort_unstable_by_key(|&(key, _)| key);
        let mut start = 0;
        self.commands.build(self.bucket_order.iter().map(|&(_, index)| {
            let count = std::mem::replace(&mut cursors[index as usize], start);
            start += count;
            (self.buckets[index as usize], count)
        }));
        let mut take_position = |candidate: Candidate| {
            let cursor = &mut cursors[candidate.bucket as usize];
            std::mem::replace(cursor, *cursor + 1) as usize
        };
        // Each store waits for its position, so finding four at a time lets the stores overlap.
        let (chunks, rest) = self.candidates.as_chunks::<4>();
        for &chunk in chunks {
            for (position, candidate) in chunk.map(&mut take_position).into_iter().zip(chunk) {
                items[position] = candidate.item;
            }
        }
        for &candidate in rest {
            items[take_position(candidate)] = candidate.item;
        }
    }

    fn order_by_key(&mut self, ids: &IdTable) {
        let candidates = &self.candidates[..];
        let get_slot = |index: u32| ids.get_slot(candidates[index as usize].item);
        sort_entries(&mut self.sort_entries, &mut self.sort_scratch, get_slot);
        // This loop is separate and short, so that its cache misses overlap.
        for (entry, item) in self.sort_entries.iter_mut().zip(&mut self.items) {
            let candidate = candidates[entry.value() as usize];
            (*item, *entry) = (candidate.item, SortEntry::new(0, candidate.bucket));
        }
        let buckets = &self.buckets[..];
        self.commands
            .build(self.sort_entries.iter().map(|entry| (buckets[entry.value() as usize], 1)));
    }
}
