//! The GLSL type of a vertex input or a uniform.

/// A GLSL scalar, vector or matrix type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GlslType {
    pub(crate) scalar: Scalar,
    pub(crate) columns: u8,
    pub(crate) rows: u8,
}

/// The component type of a [`GlslType`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scalar {
    Float,
    Double,
    Int,
    Uint,
    Bool,
}

impl GlslType {
    pub(crate) const fn new(scalar: Scalar, columns: u8, rows: u8) -> Self {
        Self { scalar, columns, rows }
    }

    /// The vector of `count` such scalars, or the matrix of `count` such columns, if GLSL has one.
    pub(crate) const fn repeated(self, count: usize) -> Option<Self> {
        match (self.scalar, self.columns, self.rows, count) {
            (_, 1, 1, 2..=4) => Some(Self::new(self.scalar, 1, count as u8)),
            (Scalar::Float | Scalar::Double, 1, rows, 2..=4) => {
                Some(Self::new(self.scalar, count as u8, rows))
            }
            _ => None,
        }
    }

    /// The size in bytes of a vector, or of one column of a matrix. A `bool` has 4 bytes.
    pub(crate) const fn column_size(self) -> usize {
        self.rows as usize * if matches!(self.scalar, Scalar::Double) { 8 } else { 4 }
    }

    /// The size in bytes with tightly packed columns, as `glUniform*` reads it.
    #[cfg_attr(not(feature = "gl"), allow(dead_code))]
    pub(crate) const fn size(self) -> usize {
        self.columns as usize * self.column_size()
    }

    /// The Rust array type of the same dimensions, such as `[f32; 3]`.
    #[cfg(feature = "std")]
    pub(crate) fn rust_name(self) -> String {
        let scalar = match self.scalar {
            Scalar::Float => "f32",
            Scalar::Double => "f64",
            Scalar::Int => "i32",
            Scalar::Uint => "u32",
            Scalar::Bool => "bool",
        };
        let lengths = [self.rows, self.columns].into_iter().filter(|&len| len > 1);
        lengths.fold(scalar.to_owned(), |element, len| format!("[{element}; {len}]"))
    }

    /// The type's keyword, such as `mat4x3`.
    pub(crate) const fn name(self) -> &'static str {
        let names_by_row_count = match (self.scalar, self.columns) {
            (Scalar::Int, _) => ["int", "ivec2", "ivec3", "ivec4"],
            (Scalar::Uint, _) => ["uint", "uvec2", "uvec3", "uvec4"],
            (Scalar::Bool, _) => ["bool", "bvec2", "bvec3", "bvec4"],
            (Scalar::Float, 1) => ["float", "vec2", "vec3", "vec4"],
            (Scalar::Float, 2) => ["", "mat2", "mat2x3", "mat2x4"],
            (Scalar::Float, 3) => ["", "mat3x2", "mat3", "mat3x4"],
            (Scalar::Float, _) => ["", "mat4x2", "mat4x3", "mat4"],
            (Scalar::Double, 1) => ["double", "dvec2", "dvec3", "dvec4"],
            (Scalar::Double, 2) => ["", "dmat2", "dmat2x3", "dmat2x4"],
            (Scalar::Double, 3) => ["", "dmat3x2", "dmat3", "dmat3x4"],
            (Scalar::Double, _) => ["", "dmat4x2", "dmat4x3", "dmat4"],
        };
        names_by_row_count[self.rows as usize - 1]
    }
}
