//! The bounds checks of one draw.
//!
//! No sum here can overflow a `u32`, because each operand is first checked to be below 2^31.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use super::{
    Draw, DrawArguments, DrawCall, GL_INT_MAX, IndexTree, IndexType, NativeBases, PointerOffsets,
    errors,
};
use crate::error::Error;

/// The lengths and index values of a vertex array's buffers.
pub(crate) struct ArrayBounds {
    pub(super) buffers: Box<[BufferBounds]>,
    indices: Option<Rc<RefCell<IndexTree>>>,
    index_type: Option<IndexType>,
    native_bases: NativeBases,
    supports_restart: bool,
    /// The smallest and the largest non-zero divisor. Both are 1 if there is none.
    min_divisor: u32,
    max_divisor: u32,
    limits: Cell<Limits>,
}

/// One buffer of the layout.
pub(crate) struct BufferBounds {
    pub(crate) record_name: &'static str,
    pub(crate) divisor: u32,
    /// The record count. A view that has only constants has none.
    pub(crate) len: Cell<Option<u32>>,
}

/// Derived from all buffers after a write, so that most draws need not visit any.
#[derive(Clone, Copy, Default)]
struct Limits {
    /// The length of the shortest per-vertex buffer, or `GL_INT_MAX`.
    vertex_limit: u32,
    /// The length of the shortest buffer with divisor 1, or `GL_INT_MAX`.
    instance_limit: u32,
    /// The length of the longest per-vertex buffer.
    default_vertex_count: Option<u32>,
    /// The divisor and the length of the longest buffer with the smallest non-zero divisor.
    default_instances: Option<(u32, u32)>,
    index_count: u32,
    /// With a base vertex below this, the whole index buffer is in bounds and has no restart index.
    safe_base_vertex_limit: u32,
}

impl ArrayBounds {
    /// Until the first [`update`](Self::update), every non-empty draw is out of bounds.
    pub(crate) fn new(
        buffers: Box<[BufferBounds]>,
        indices: Option<Rc<RefCell<IndexTree>>>,
        native_bases: NativeBases,
        supports_restart: bool,
    ) -> Self {
        let divisors = || buffers.iter().map(|buffer| buffer.divisor).filter(|&value| value > 0);
        Self {
            min_divisor: divisors().min().unwrap_or(1),
            max_divisor: divisors().max().unwrap_or(1),
            index_type: indices.as_ref().map(|tree| tree.borrow().index_type()),
            buffers,
            indices,
            native_bases,
            supports_restart,
            limits: Cell::default(),
        }
    }

    #[inline]
    pub(crate) fn index_type(&self) -> Option<IndexType> {
        self.index_type
    }

    #[inline]
    pub(crate) fn native_bases(&self) -> NativeBases {
        self.native_bases
    }

    /// The part of the base instance of `call` that is emulated. GL omits it from `gl_BaseInstance`.
    pub(crate) fn emulated_base_instance(&self, call: &DrawCall) -> u32 {
        call.pointer_offsets.for_divisor(self.max_divisor)
    }

    /// The vertex at `position` of a validated call, before its bases. `None` is the restart index.
    pub(crate) fn get_vertex(&self, position: u32) -> Option<u32> {
        self.indices.as_ref().map_or(Some(position), |tree| tree.borrow().get_vertex(position))
    }

    /// Takes the current length of each buffer, and rereads the index tree.
    #[inline]
    pub(crate) fn update(&self, lengths: impl Iterator<Item = Option<u32>>) {
        let mut limits =
            Limits { vertex_limit: GL_INT_MAX, instance_limit: GL_INT_MAX, ..Limits::default() };
        for (buffer, len) in self.buffers.iter().zip(lengths) {
            buffer.len.set(len);
            let (divisor, Some(len)) = (buffer.divisor, len) else { continue };
            if divisor == 0 {
                limits.vertex_limit = limits.vertex_limit.min(len);
                limits.default_vertex_count = limits.default_vertex_count.max(Some(len));
                continue;
            }
            if divisor == 1 {
                limits.instance_limit = limits.instance_limit.min(len);
            }
            if limits.default_instances.is_none_or(|(best_divisor, best_len)| {
                divisor < best_divisor || divisor == best_divisor && len > best_len
            }) {
                limits.default_instances = Some((divisor, len));
            }
        }
        if let Some(tree) = &self.indices {
            let tree = tree.borrow();
            limits.index_count = tree.len() as u32;
            if tree.root().is_within(limits.vertex_limit) {
                limits.safe_base_vertex_limit = limits.vertex_limit - tree.root().vertex_count + 1;
            }
        }
        self.limits.set(limits);
    }

    /// Returns the GL call for `draw`, or `None` if it draws nothing.
    #[inline(always)]
    pub(crate) fn validate(&self, draw: Draw) -> Result<Option<DrawCall>, Error> {
        check_arguments(draw)?;
        let vertices = self.resolve_vertices(draw)?;
        let instances = self.resolve_instances(draw)?;
        if vertices.is_empty() || instances.is_empty() {
            return Ok(None);
        }
        let mut call = DrawArguments {
            primitive: draw.primitive,
            first: vertices.start,
            count: vertices.end - vertices.start,
            instance_count: instances.end - instances.start,
            base_vertex: 0,
            base_instance: draw.base_instance + instances.start,
            pointer_offsets: PointerOffsets::default(),
            needs_restart: false,
        };

        let limits = self.limits.get();
        if self.max_divisor > 1 || draw.base_instance + instances.end > limits.instance_limit {
            self.check_instances(instances.clone(), draw.base_instance)?;
            // GL adds one base instance to the index of every buffer. It is chosen for the largest
            // divisor, and the pointers of the other buffers are offset by the difference.
            let first_record = instances.start / self.max_divisor;
            call.base_instance = draw.base_instance + first_record;
            if self.min_divisor != self.max_divisor {
                call.pointer_offsets.instance = first_record.wrapping_neg();
                call.pointer_offsets.first_instance = instances.start;
            }
        }

        if let Some(tree) = &self.indices {
            if vertices.end > limits.index_count {
                return Err(errors::too_few_indices(vertices, limits.index_count));
            }
            if draw.base_vertex >= limits.safe_base_vertex_limit {
                let vertex_limit = limits.vertex_limit.saturating_sub(draw.base_vertex);
                let tree = tree.borrow();
                let summary = tree.query_range(vertices, vertex_limit);
                if summary.has_restart && (draw.primitive.is_list() || !self.supports_restart) {
                    return Err(errors::invalid_restart(draw.primitive, tree.index_type()));
                }
                if summary.vertex_count > vertex_limit {
                    return Err(errors::index_out_of_bounds(
                        self,
                        summary.vertex_count - 1,
                        draw.base_vertex,
                    ));
                }
                if summary.vertex_count == 0 {
                    return Ok(None);
                }
                call.needs_restart = summary.has_restart;
            }
            call.base_vertex = draw.base_vertex;
        } else if draw.base_vertex + vertices.end <= limits.vertex_limit {
            call.first += draw.base_vertex;
        } else {
            return Err(errors::too_few_vertices(self, vertices, draw.base_vertex));
        }
        call.emulate_bases(self.native_bases);
        Ok(Some(DrawCall(call)))
    }

    /// The range of `draw`, or the default that [`Draw::vertices`] documents.
    #[inline]
    fn resolve_vertices(&self, draw: Draw) -> Result<Range<u32>, Error> {
        let limits = self.limits.get();
        match (draw.vertices, limits.default_vertex_count) {
            (Some((start, end)), _) => Ok(start..end),
            (None, _) if self.indices.is_some() => Ok(0..limits.index_count),
            (None, Some(len)) if draw.base_vertex <= len => Ok(0..len - draw.base_vertex),
            (None, Some(len)) => Err(errors::base_out_of_bounds(self, 0, len, draw.base_vertex)),
            (None, None) => Err(errors::missing_vertex_count()),
        }
    }

    /// The range of `draw`, or the default that [`Draw::instances`] documents.
    #[inline]
    fn resolve_instances(&self, draw: Draw) -> Result<Range<u32>, Error> {
        let base = draw.base_instance;
        match (draw.instances, self.limits.get().default_instances) {
            (Some((start, end)), _) => Ok(start..end),
            (None, None) => Ok(0..1),
            (None, Some((divisor, len))) if base > len => {
                Err(errors::base_out_of_bounds(self, divisor, len, base))
            }
            (None, Some((divisor, len))) => match u64::from(len - base) * u64::from(divisor) {
                count if count <= GL_INT_MAX.into() => Ok(0..count as u32),
                count => Err(errors::too_many_instances(count)),
            },
        }
    }

    /// Checks a non-empty range of `instances` against each per-instance buffer.
    #[inline]
    fn check_instances(&self, instances: Range<u32>, base: u32) -> Result<(), Error> {
        let (first, last) = (instances.start, instances.end - 1);
        for buffer in &self.buffers {
            let (divisor @ 1.., Some(len)) = (buffer.divisor, buffer.len.get()) else { continue };
            if u64::from(len.saturating_sub(base)) * u64::from(divisor) <= last.into() {
                return Err(errors::too_few_instances(buffer, len, instances, base));
            }
            // GL divides the instance's index within the draw, not within the buffer.
            let remainder = if divisor == 1 { 0 } else { first % divisor };
            if remainder > 0 && remainder + (last - first) >= divisor {
                return Err(errors::unaligned_instances(buffer, instances));
            }
        }
        Ok(())
    }
}

/// Checks that each number of `draw` fits in a `GLint`, and that no range is reversed.
#[inline(always)]
fn check_arguments(draw: Draw) -> Result<(), Error> {
    let Draw { base_vertex, base_instance, .. } = draw;
    let (vertices, instances) =
        (draw.vertices.unwrap_or_default(), draw.instances.unwrap_or_default());
    if vertices.0 > vertices.1
        || instances.0 > instances.1
        || vertices.1 | instances.1 | base_vertex | base_instance > GL_INT_MAX
    {
        return Err(errors::invalid_argument(vertices, instances, base_vertex, base_instance));
    }
    Ok(())
}
