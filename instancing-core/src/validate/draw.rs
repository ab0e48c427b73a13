//! The user's description of one draw.

use std::fmt;
use std::ops::Range;

use super::Primitive;

/// The primitive, ranges and bases of one draw. By default it covers all vertices and all instances.
/// [`Pass::draw`](crate::Pass::draw) validates it.
///
/// ```
/// use instancing_core::Draw;
///
/// let everything = Draw::triangles();
/// let second_mesh = everything.vertices(36..96).base_vertex(24).instances(100..250);
/// ```
///
/// A vertex reads record `base_vertex + index`, and each `i` in `.instances(a..b)` reads record
/// `base_instance + i / divisor`. So a sub-range reads the same records as it does in the full draw.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[must_use = "give it to `Pass::draw`"]
pub struct Draw {
    pub(super) primitive: Primitive,
    // Lists of draws are rebuilt each frame, so the numbers are `u32`. Larger values saturate to
    // `u32::MAX`, which fails validation.
    pub(super) vertices: Option<(u32, u32)>,
    pub(super) instances: Option<(u32, u32)>,
    pub(super) base_vertex: u32,
    pub(super) base_instance: u32,
}

impl Draw {
    /// A draw of all vertices and instances as `primitive`.
    pub const fn new(primitive: Primitive) -> Self {
        Self { primitive, vertices: None, instances: None, base_vertex: 0, base_instance: 0 }
    }

    /// `Draw::new(Primitive::Triangles)`.
    pub const fn triangles() -> Self {
        Self::new(Primitive::Triangles)
    }

    /// `Draw::new(Primitive::TriangleStrip)`. Four vertices form a quad.
    pub const fn triangle_strip() -> Self {
        Self::new(Primitive::TriangleStrip)
    }

    /// `Draw::new(Primitive::Lines)`.
    pub const fn lines() -> Self {
        Self::new(Primitive::Lines)
    }

    /// `Draw::new(Primitive::Points)`.
    pub const fn points() -> Self {
        Self::new(Primitive::Points)
    }

    /// Selects a range of the index buffer in an indexed array, and a range of vertices otherwise.
    ///
    /// The default is the whole index buffer, or else the longest per-vertex buffer from the base
    /// vertex on. An array that has neither requires this call.
    #[inline]
    pub const fn vertices(self, range: Range<usize>) -> Self {
        Self { vertices: Some((saturate(range.start), saturate(range.end))), ..self }
    }

    /// Selects a range of instances. `gl_InstanceID` still starts at 0. If `range.start` is not a
    /// multiple of a buffer's divisor, the range must end by the next multiple, since no GL call can
    /// express any other.
    ///
    /// The default instance count is the length of the longest buffer with the smallest non-zero
    /// divisor, less the base instance, times that divisor. With no such buffer it is 1.
    #[inline]
    pub const fn instances(self, range: Range<usize>) -> Self {
        Self { instances: Some((saturate(range.start), saturate(range.end))), ..self }
    }

    /// Adds `base` to the index of each per-vertex record. `gl_VertexID` includes it.
    #[inline]
    pub const fn base_vertex(self, base: usize) -> Self {
        Self { base_vertex: saturate(base), ..self }
    }

    /// Adds `base` to the index of each per-instance record, after the division by the divisor.
    #[inline]
    pub const fn base_instance(self, base: usize) -> Self {
        Self { base_instance: saturate(base), ..self }
    }

    /// The primitive type.
    #[must_use]
    pub const fn primitive(&self) -> Primitive {
        self.primitive
    }

    /// The argument of [`vertices`](Self::vertices), if it was called.
    #[must_use]
    pub fn vertex_range(&self) -> Option<Range<usize>> {
        self.vertices.map(|(start, end)| start as usize..end as usize)
    }

    /// The argument of [`instances`](Self::instances), if it was called.
    #[must_use]
    pub fn instance_range(&self) -> Option<Range<usize>> {
        self.instances.map(|(start, end)| start as usize..end as usize)
    }

    /// The argument of [`base_vertex`](Self::base_vertex), or 0.
    #[must_use]
    pub const fn vertex_base(&self) -> usize {
        self.base_vertex as usize
    }

    /// The argument of [`base_instance`](Self::base_instance), or 0.
    #[must_use]
    pub const fn instance_base(&self) -> usize {
        self.base_instance as usize
    }
}

/// The calls that would build it, as in `Draw::new(Triangles).instances(4..10)`.
impl fmt::Debug for Draw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Draw::new({:?})", self.primitive)?;
        if let Some(range) = self.vertex_range() {
            write!(f, ".vertices({range:?})")?;
        }
        if self.base_vertex > 0 {
            write!(f, ".base_vertex({})", self.base_vertex)?;
        }
        if let Some(range) = self.instance_range() {
            write!(f, ".instances({range:?})")?;
        }
        if self.base_instance > 0 {
            write!(f, ".base_instance({})", self.base_instance)?;
        }
        Ok(())
    }
}

const fn saturate(value: usize) -> u32 {
    if value > u32::MAX as usize { u32::MAX } else { value as u32 }
}
