//! Validation against a model of GL's vertex fetching, with no context.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use fastrand::Rng;

use super::*;
use crate::error::ErrorKind;

struct ArrayModel {
    /// The divisor and the length of each buffer.
    buffers: Vec<(u32, u32)>,
    indices: Option<Vec<u8>>,
    native: NativeBases,
    supports_restart: bool,
}

/// For each vertex in drawing order, the record that it reads from each buffer.
type Reads = Vec<Vec<usize>>;

impl ArrayModel {
    fn with_buffers(buffers: Vec<(u32, u32)>) -> Self {
        let native = NativeBases { first: true, base_vertex: true, base_instance: true };
        Self { buffers, indices: None, native, supports_restart: true }
    }

    fn generate(rng: &mut Rng) -> Self {
        let generate_buffer = |rng: &mut Rng| {
            (rng.choice([0, 0, 1, 1, 2, 3, 6]).unwrap(), rng.u32(..30).max(rng.u32(..30)))
        };
        let generate_index = |rng: &mut Rng| if rng.u8(..20) == 0 { u8::MAX } else { rng.u8(..9) };
        let is_indexed = rng.bool();
        let first = is_indexed || rng.bool();
        Self {
            buffers: (0..rng.usize(..5)).map(|_| generate_buffer(rng)).collect(),
            indices: is_indexed
                .then(|| (0..rng.usize(..20)).map(|_| generate_index(rng)).collect()),
            native: NativeBases { first, base_vertex: rng.bool(), base_instance: rng.bool() },
            supports_restart: rng.u8(..5) > 0,
        }
    }

    fn validate(&self, draw: Draw) -> Result<Option<DrawCall>, crate::error::Error> {
        self.create_bounds().validate(draw)
    }

    fn create_bounds(&self) -> ArrayBounds {
        let buffers = self.buffers.iter().zip(["First", "Second", "Third", "Fourth"]).map(
            |(&(divisor, _), record_name)| BufferBounds {
                record_name,
                divisor,
                len: Cell::new(None),
            },
        );
        let tree = self.indices.as_ref().map(|indices| {
            let mut tree = IndexTree::new(IndexType::U8);
            tree.write(0, indices);
            Rc::new(RefCell::new(tree))
        });
        let bounds = ArrayBounds::new(buffers.collect(), tree, self.native, self.supports_restart);
        bounds.update(self.buffers.iter().map(|&(_, len)| Some(len)));
        bounds
    }

    fn max_len(&self, divisor: u32) -> Option<usize> {
        let matching = self.buffers.iter().filter(|buffer| buffer.0 == divisor);
        matching.map(|buffer| buffer.1 as usize).max()
    }

    /// What the manual says that `draw` reads, or `None` if it must be an error.
    fn get_documented_reads(&self, draw: Draw) -> Option<Reads> {
        let vertices = match (draw.vertex_range(), &self.indices) {
            (Some(range), _) => range,
            (None, Some(indices)) => 0..indices.len(),
            (None, None) => 0..self.max_len(0)?.checked_sub(draw.vertex_base())?,
        };
        let divisors = self.buffers.iter().map(|buffer| buffer.0);
        let instances = match (draw.instance_range(), divisors.filter(|&value| value > 0).min()) {
            (Some(range), _) => range,
            (None, Some(divisor)) => {
                0..self.max_len(divisor)?.checked_sub(draw.instance_base())? * divisor as usize
            }
            (None, None) => 0..1,
        };
        (vertices.start <= vertices.end && instances.start <= instances.end).then_some(())?;
        let mut reads = Reads::new();
        for (instance, position) in cartesian_product(instances.clone(), vertices) {
            let index = match &self.indices {
                Some(indices) => usize::from(*indices.get(position)?),
                None => position,
            };
            let is_restart = self.indices.is_some() && index == 255;
            (!is_restart || self.supports_restart && draw.primitive() == Primitive::TriangleStrip)
                .then_some(())?;
            let get_record = |&(divisor, len): &(u32, u32)| {
                let (divisor, start) = (divisor as usize, instances.start);
                let record = match instance.checked_div(divisor) {
                    None if is_restart => return Some(0),
                    None => draw.vertex_base() + index,
                    Some(quotient)
                        if quotient == start / divisor + (instance - start) / divisor =>
                    {
                        draw.instance_base() + quotient
                    }
                    Some(_) => return None,
                };
                (record < len as usize).then_some(record)
            };
            let records = self.buffers.iter().map(get_record).collect::<Option<_>>()?;
            reads.extend((!is_restart).then_some(records));
        }
        Some(reads)
    }

    /// What GL reads for `call`, according to its specification.
    fn get_gl_reads(&self, call: DrawArguments) -> Reads {
        assert!(self.supports_restart || !call.needs_restart);
        assert!(self.native.first || call.first == 0);
        assert!(self.native.base_vertex || call.base_vertex == 0);
        assert!(self.native.base_instance || call.base_instance == 0);
        let vertices = call.first as usize..(call.first + call.count) as usize;
        let get_records = |(instance, position): (usize, usize)| {
            let index = match &self.indices {
                Some(indices) if call.needs_restart && indices[position] == u8::MAX => return None,
                Some(indices) => usize::from(indices[position]) + call.base_vertex as usize,
                None => position,
            };
            let get_record = |&(divisor, _): &(u32, u32)| {
                let quotient = instance.checked_div(divisor as usize);
                let element = quotient.map_or(index, |value| value + call.base_instance as usize);
                call.pointer_offsets.for_divisor(divisor) as usize + element
            };
            Some(self.buffers.iter().map(get_record).collect())
        };
        let instances = 0..call.instance_count as usize;
        cartesian_product(instances, vertices).filter_map(get_records).collect()
    }

    /// `call`, with the numbers that GL decodes from its indirect command.
    fn decode_indirect(&self, call: DrawArguments) -> DrawArguments {
        let is_indexed = self.indices.is_some();
        let [count, instance_count, first, fourth, fifth] = call.to_indirect_command(is_indexed);
        let (base_vertex, base_instance) = if is_indexed { (fourth, fifth) } else { (0, fourth) };
        DrawArguments { count, instance_count, first, base_vertex, base_instance, ..call }
    }
}

fn cartesian_product(
    outer: Range<usize>,
    inner: Range<usize>,
) -> impl Iterator<Item = (usize, usize)> {
    outer.flat_map(move |first| inner.clone().map(move |second| (first, second)))
}

fn generate_draw(rng: &mut Rng) -> Draw {
    let generate_range = |rng: &mut Rng| {
        let start = rng.usize(..9) * usize::from(rng.bool());
        start..(start + rng.usize(..8)).saturating_sub(usize::from(rng.u8(..9) == 0))
    };
    let mut draw = if rng.u8(..4) == 0 { Draw::points() } else { Draw::triangle_strip() };
    draw = if rng.u8(..4) > 0 { draw.vertices(generate_range(rng)) } else { draw };
    draw = if rng.u8(..4) > 0 { draw.instances(generate_range(rng)) } else { draw };
    draw.base_vertex(rng.usize(..9) / 2).base_instance(rng.usize(..9) / 2)
}

/// Checks what fetched draws and the built-in variables derive from `call`, against `reads`.
fn check_derived_values(array: &ArrayModel, draw: Draw, call: DrawCall, reads: &Reads) {
    let bounds = array.create_bounds();
    assert_eq!(bounds.index_type().is_some(), array.indices.is_some());
    let vertex_base = call.base_vertex + call.emulated_base_vertex();
    let first_vertex = (call.first..).find_map(|position| bounds.get_vertex(position)).unwrap();
    for (index, &(divisor, _)) in array.buffers.iter().enumerate() {
        let [first, last] = [0, reads.len() - 1].map(|read| reads[read][index] as u32);
        match divisor {
            0 => assert_eq!(first_vertex + vertex_base, first),
            _ => assert_eq!(call.instance_records(divisor), first..last + 1),
        }
    }
    let max_divisor = array.buffers.iter().fold(1, |max, buffer| buffer.0.max(max));
    let first_instance = draw.instance_range().unwrap_or_default().start as u32;
    assert_eq!(
        call.base_instance + bounds.emulated_base_instance(&call),
        draw.base_instance + first_instance / max_divisor
    );
}

#[test]
fn direct_and_indirect_calls_read_the_documented_records() {
    let mut rng = Rng::with_seed(1);
    let mut non_empty_count = 0;
    for _ in 0..20_000 {
        let array = ArrayModel::generate(&mut rng);
        let draw = generate_draw(&mut rng);
        let expected = array.get_documented_reads(draw);
        let call = array.validate(draw).ok();
        let direct = call.map(|call| call.map_or_default(|call| array.get_gl_reads(*call)));
        assert_eq!(direct, expected, "{draw:?} of {:?}", array.buffers);
        if let Some(call) = call.flatten() {
            assert_eq!(Some(array.get_gl_reads(array.decode_indirect(*call))), expected);
            check_derived_values(&array, draw, call, &expected.unwrap());
            non_empty_count += 1;
        }
    }
    assert!((5000..15_000).contains(&non_empty_count), "{non_empty_count}");
}

#[test]
fn values_at_gl_int_max_neither_wrap_nor_pass() {
    let limit = GL_INT_MAX as usize;
    let point = Draw::points().vertices(0..1);
    for (buffers, draw, is_valid) in [
        (vec![], point.instances(0..limit).base_instance(limit), true),
        (vec![], point.instances(0..limit + 1), false),
        (vec![], point.base_instance(limit + 1), false),
        (vec![], point.instances(0..0).base_vertex(limit + 1).base_instance(limit + 1), false),
        (vec![], point.instances(limit + 1..limit + 1).base_vertex(limit + 1), false),
        (vec![], point.vertices(limit + 1..limit + 1).instances(0..limit + 1), false),
        (vec![], point.base_vertex(usize::MAX / 2 + 1), false),
        (vec![], point.base_vertex(limit - 1), true),
        (vec![], point.base_vertex(limit), false),
        (vec![(1, GL_INT_MAX)], point.instances(limit - 1..limit), true),
        (vec![(1, GL_INT_MAX)], point.instances(0..limit).base_instance(limit), false),
        (vec![(u32::MAX, 1)], point.instances(limit - 9..limit), true),
        (vec![(u32::MAX, 1)], point, false),
    ] {
        let kind = ArrayModel::with_buffers(buffers).validate(draw).err().map(|error| error.kind());
        assert_eq!(kind, (!is_valid).then_some(ErrorKind::Range), "{draw:?}");
    }
}

#[test]
fn the_base_instance_reaches_gl_without_a_per_instance_buffer() {
    let draw = Draw::points().instances(1..3).base_instance(3);
    let call = ArrayModel::with_buffers(vec![(0, 1)]).validate(draw).unwrap().unwrap();
    assert_eq!((call.base_instance, call.instance_count), (4, 2));
}

#[test]
fn only_calls_with_equal_primitives_and_pointer_offsets_can_batch() {
    let array = ArrayModel::with_buffers(vec![(0, 9), (1, 9), (2, 9)]);
    let validate = |draw| array.validate(draw).unwrap().unwrap();
    let draw = Draw::points().instances(0..2);
    assert!(validate(draw).can_batch_with(&validate(draw.base_instance(3).base_vertex(1))));
    assert!(!validate(draw).can_batch_with(&validate(draw.instances(2..4))));
    assert!(!validate(draw).can_batch_with(&validate(Draw::lines().instances(0..2))));
}

#[test]
fn the_error_names_the_largest_index() {
    let array =
        ArrayModel { indices: Some(vec![0, 7, 5]), ..ArrayModel::with_buffers(vec![(0, 4)]) };
    let message = array.validate(Draw::points()).unwrap_err().to_string();
    assert!(message.starts_with("index 7 needs 8 `First` records"), "{message}");
}

#[test]
fn debug_output_shows_the_builder_calls() {
    let draw = Draw::triangles().vertices(3..9).base_vertex(3).instances(4..10).base_instance(1);
    let expected =
        "Draw::new(Triangles).vertices(3..9).base_vertex(3).instances(4..10).base_instance(1)";
    assert_eq!(format!("{draw:?}"), expected);
    assert_eq!(format!("{:?}", Draw::lines()), "Draw::new(Lines)");
}

/// Builds a tree of `indices` by random appends of wrong values, overwrites and a truncation.
fn build_tree_incrementally<I: Index + TryFrom<u32>>(indices: &[I], rng: &mut Rng) -> IndexTree {
    let mut tree = IndexTree::new(I::TYPE);
    while tree.len() < indices.len() {
        tree.write(tree.len(), &indices[..rng.usize(..=indices.len() - tree.len())]);
    }
    let (front, back) = indices.split_at(indices.len() / 2);
    tree.write(front.len(), back);
    let chunk_len = rng.usize(1..=indices.len().min(300));
    for (chunk_index, chunk) in front.chunks(chunk_len).enumerate().rev() {
        tree.write(chunk_index * chunk_len, chunk);
    }
    let restart_index = I::TYPE.restart_index();
    let extremes = [restart_index - 1, restart_index].into_iter();
    tree.write(tree.len(), &[indices[0]].repeat(rng.choice([1, 70, 5000]).unwrap()));
    tree.write(tree.len(), &Vec::from_iter(extremes.filter_map(|value| I::try_from(value).ok())));
    tree.truncate(indices.len());
    tree
}

fn compare_tree_with_scan<I: Index + TryFrom<u32>>() {
    let restart_index = I::TYPE.restart_index();
    let count_vertices = |values: &[u32]| {
        values
            .iter()
            .map(|&value| if value == restart_index { 0 } else { value + 1 })
            .max()
            .unwrap()
    };
    let mut rng = Rng::with_seed(restart_index.into());
    for (len, restart_period) in
        [(1, 2), (64, 30), (65, 999), (700, 150), (4096, u32::MAX), (20_000, 9000)]
    {
        let generate_value = |_| match rng.u32(..restart_period) {
            0 => restart_index,
            _ => rng.u32(..restart_index) >> rng.u32(..8),
        };
        let values: Vec<u32> = (0..len).map(generate_value).collect();
        let indices: Vec<I> = values.iter().filter_map(|&value| value.try_into().ok()).collect();
        let tree = build_tree_incrementally(&indices, &mut rng);
        assert_eq!(tree.as_bytes(), bytemuck::cast_slice(&indices));
        assert_eq!(tree.root().vertex_count, count_vertices(&values));
        assert_eq!(tree.root().has_restart, values.contains(&restart_index));
        for _ in 0..500 {
            let start = rng.u32(..len) * u32::from(rng.u8(..9) > 0);
            let end = len - (rng.u32(..len - start) >> rng.choice([0, 0, 3, 20]).unwrap());
            let range_values = &values[start as usize..end as usize];
            let expected = count_vertices(range_values);
            for vertex_limit in [0, expected.saturating_sub(1), expected, restart_index] {
                let actual = tree.query_range(start..end, vertex_limit);
                assert_eq!(actual.has_restart, range_values.contains(&restart_index));
                let allowed = expected..=expected.max(vertex_limit);
                assert!(allowed.contains(&actual.vertex_count), "{start}..{end}");
            }
        }
    }
}

#[test]
fn range_queries_agree_with_a_scan() {
    compare_tree_with_scan::<u8>();
    compare_tree_with_scan::<u16>();
    compare_tree_with_scan::<u32>();
}

#[test]
fn one_overwritten_index_reaches_the_root() {
    const LEN: u32 = 3 * 64 * 64;
    let mut tree = IndexTree::new(IndexType::U16);
    tree.write(0, &[0u16; LEN as usize]);
    for value in [9u16, 2] {
        tree.write(LEN as usize - 1, &[value]);
        assert_eq!(tree.root().vertex_count, u32::from(value) + 1);
        assert_eq!(tree.query_range(LEN - 3..LEN, 0).vertex_count, u32::from(value) + 1);
    }
}

#[test]
fn a_primitive_set_contains_its_members_and_patches_of_every_size() {
    use Primitive::*;
    let mut set = PrimitiveSet::default();
    set.insert_all(&[Lines, Patches(3), Patches(4)]);
    let results = [Points, Lines, Triangles, Patches(1)].map(|primitive| set.contains(primitive));
    assert_eq!(results, [false, true, false, true]);
}

#[test]
fn a_failed_reservation_is_an_error() {
    assert!(IndexTree::new(IndexType::U16).try_reserve(usize::MAX).is_err());
}
