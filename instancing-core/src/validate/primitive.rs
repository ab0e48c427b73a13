//! Primitive types.

/// The `mode` argument of a GL draw call.
///
/// The types with adjacency give a geometry shader each primitive's neighbours, and need desktop GL or
/// ES 3.2. Without that stage the neighbours are ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
// The discriminants equal GL's enum values, so `gl_mode` compiles to a load.
#[repr(u8)]
pub enum Primitive {
    /// `GL_POINTS`
    Points = 0,
    /// `GL_LINES`
    Lines = 1,
    /// `GL_LINE_LOOP`
    LineLoop = 2,
    /// `GL_LINE_STRIP`
    LineStrip = 3,
    /// `GL_TRIANGLES`
    Triangles = 4,
    /// `GL_TRIANGLE_STRIP`
    TriangleStrip = 5,
    /// `GL_TRIANGLE_FAN`
    TriangleFan = 6,
    /// `GL_LINES_ADJACENCY`
    LinesAdjacency = 10,
    /// `GL_LINE_STRIP_ADJACENCY`
    LineStripAdjacency = 11,
    /// `GL_TRIANGLES_ADJACENCY`
    TrianglesAdjacency = 12,
    /// `GL_TRIANGLE_STRIP_ADJACENCY`
    TriangleStripAdjacency = 13,
    /// `GL_PATCHES` of this many vertices each, for a program that tessellates. Every device that
    /// has them takes 1 to 32.
    Patches(u8) = 14,
}

impl Primitive {
    /// GL's enum value.
    #[inline]
    pub(crate) const fn gl_mode(self) -> u32 {
        match self {
            Self::Points => 0,
            Self::Lines => 1,
            Self::LineLoop => 2,
            Self::LineStrip => 3,
            Self::Triangles => 4,
            Self::TriangleStrip => 5,
            Self::TriangleFan => 6,
            Self::LinesAdjacency => 10,
            Self::LineStripAdjacency => 11,
            Self::TrianglesAdjacency => 12,
            Self::TriangleStripAdjacency => 13,
            Self::Patches(_) => 14,
        }
    }

    /// Whether primitives share no vertices, so that primitive restart does not apply.
    pub(super) fn is_list(self) -> bool {
        use Primitive::*;
        matches!(
            self,
            Points | Lines | Triangles | LinesAdjacency | TrianglesAdjacency | Patches(_)
        )
    }
}

/// A set of primitive types, in which patches of every size count as one.
#[derive(Clone, Copy, Default)]
pub(crate) struct PrimitiveSet(u32);

impl PrimitiveSet {
    #[inline]
    pub(crate) fn contains(self, primitive: Primitive) -> bool {
        self.0 >> primitive.gl_mode() & 1 != 0
    }

    pub(crate) fn insert_all(&mut self, primitives: &[Primitive]) {
        for primitive in primitives {
            self.0 |= 1 << primitive.gl_mode();
        }
    }
}
