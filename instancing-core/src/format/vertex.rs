//! Vertex formats: the `type`, `size` and `normalized` arguments of `glVertexAttrib*Pointer`.

use bytemuck::Pod;

use super::{GlslType, Scalar};

/// The stored type of one component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Component {
    /// `i8`
    I8,
    /// `u8`
    U8,
    /// `i16`
    I16,
    /// `u16`
    U16,
    /// `i32`
    I32,
    /// `u32`
    U32,
    /// `half::f16`
    F16,
    /// `f32`
    F32,
    /// `f64`
    F64,
    /// Four signed integers in 32 bits: [`I2_10_10_10`](crate::I2_10_10_10).
    I2_10_10_10,
    /// Four unsigned integers in 32 bits: [`U2_10_10_10`](crate::U2_10_10_10).
    U2_10_10_10,
    /// Three small floats in 32 bits: [`F10_11_11`](crate::F10_11_11).
    F10_11_11,
}

impl Component {
    /// The size in bytes, which is also the alignment that GL requires. It is 4 for a packed type.
    #[must_use]
    pub const fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I2_10_10_10 | Self::U2_10_10_10 | Self::F10_11_11 => 4,
            Self::F64 => 8,
        }
    }

    /// The GLSL scalar type that holds the component without conversion.
    pub(crate) const fn scalar_type(self) -> Scalar {
        match self {
            Self::I8 | Self::I16 | Self::I32 | Self::I2_10_10_10 => Scalar::Int,
            Self::U8 | Self::U16 | Self::U32 | Self::U2_10_10_10 => Scalar::Uint,
            Self::F16 | Self::F32 | Self::F10_11_11 => Scalar::Float,
            Self::F64 => Scalar::Double,
        }
    }

    /// The name of the Rust type, for messages.
    pub(crate) const fn rust_name(self) -> &'static str {
        match self {
            Self::I8 => "i8",
            Self::U8 => "u8",
            Self::I16 => "i16",
            Self::U16 => "u16",
            Self::I32 => "i32",
            Self::U32 => "u32",
            Self::F16 => "half::f16",
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::I2_10_10_10 => "I2_10_10_10",
            Self::U2_10_10_10 => "U2_10_10_10",
            Self::F10_11_11 => "F10_11_11",
        }
    }

    pub(crate) const fn is_float(self) -> bool {
        matches!(self.scalar_type(), Scalar::Float | Scalar::Double)
    }

    /// Whether GL accepts `GL_BGRA` as the `size` of this type.
    pub(crate) const fn supports_bgra(self) -> bool {
        matches!(self, Self::U8 | Self::I2_10_10_10 | Self::U2_10_10_10)
    }

    /// The number of components in the 32 bits of a packed type. `None` for any other type.
    pub(crate) const fn packed_count(self) -> Option<usize> {
        match self {
            Self::I2_10_10_10 | Self::U2_10_10_10 => Some(4),
            Self::F10_11_11 => Some(3),
            Self::I8 | Self::U8 | Self::I16 | Self::U16 | Self::I32 | Self::U32 => None,
            Self::F16 | Self::F32 | Self::F64 => None,
        }
    }
}

/// The conversion from stored components to the values of a vertex input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Conversion {
    /// Floats are read as `float` types.
    Float,
    /// `f64` is read as `double` types.
    Double,
    /// Integers are read as `int` or `uint` types.
    Integer,
    /// Integers are converted to floats in 0..1 or -1..1.
    Normalized,
    /// As `Normalized`, with the first and third components swapped.
    NormalizedBgra,
    /// Integers are converted to floats of the same value.
    Scaled,
}

impl Conversion {
    /// The conversion of a field that has neither `#[normalized]` nor `#[layout(scaled)]`.
    pub(crate) const fn default_for(component: Component) -> Self {
        match component.scalar_type() {
            Scalar::Double => Self::Double,
            Scalar::Float => Self::Float,
            Scalar::Int | Scalar::Uint | Scalar::Bool => Self::Integer,
        }
    }

    /// The GLSL type of an input that is stored as `format`.
    pub(crate) const fn shader_type(self, format: Format) -> GlslType {
        let scalar = match self {
            Self::Double | Self::Integer => format.component.scalar_type(),
            Self::Float | Self::Normalized | Self::NormalizedBgra | Self::Scaled => Scalar::Float,
        };
        GlslType::new(scalar, format.columns() as u8, format.components() as u8)
    }
}

/// The memory layout of a scalar, vector or matrix. Get one from [`AttributeType::FORMAT`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    pub(crate) component: Component,
    pub(crate) shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Shape {
    Scalar,
    Vector(usize),
    Matrix {
        columns: usize,
        rows: usize,
        column_stride: usize,
    },
    /// An array that has no GLSL type. Layout validation rejects it, and names the field.
    Invalid(ArrayError),
}

/// The reason why an array type is not a vector or a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ArrayError {
    ComponentCount(usize),
    ColumnCount(usize),
    SingleRow,
    MatrixElements,
    /// The element type is larger or smaller than the scalar that it holds.
    ElementSize(usize),
}

impl Format {
    pub(crate) const fn is_valid(self) -> bool {
        !matches!(self.shape, Shape::Invalid(_))
    }

    /// The format of a single `component`, which is a vector if the type is packed.
    pub(crate) const fn of(component: Component) -> Self {
        let shape = match component.packed_count() {
            Some(component_count) => Shape::Vector(component_count),
            None => Shape::Scalar,
        };
        Self { component, shape }
    }

    /// The format of an array of `count` values of this format, `stride` bytes apart.
    pub(crate) const fn repeated(self, count: usize, stride: usize) -> Self {
        let shape = match (self.shape, count) {
            (Shape::Scalar, _) if stride != self.component.size() => {
                Shape::Invalid(ArrayError::ElementSize(stride))
            }
            (Shape::Scalar, 1..=4) => Shape::Vector(count),
            (Shape::Scalar, _) => Shape::Invalid(ArrayError::ComponentCount(count)),
            (Shape::Vector(1), _) => Shape::Invalid(ArrayError::SingleRow),
            (Shape::Vector(rows), 2..=4) => {
                Shape::Matrix { columns: count, rows, column_stride: stride }
            }
            (Shape::Vector(_), _) => Shape::Invalid(ArrayError::ColumnCount(count)),
            (Shape::Matrix { .. }, _) => Shape::Invalid(ArrayError::MatrixElements),
            (Shape::Invalid(_), _) => self.shape,
        };
        Self { component: self.component, shape }
    }

    /// The stored type of each component.
    #[must_use]
    pub const fn component(self) -> Component {
        self.component
    }

    /// The number of components in a vector, or in one column of a matrix.
    #[must_use]
    pub const fn components(self) -> usize {
        match self.shape {
            Shape::Vector(rows) | Shape::Matrix { rows, .. } => rows,
            Shape::Scalar | Shape::Invalid(_) => 1,
        }
    }

    /// The number of columns of a matrix, and 1 for any other format. Each uses one location.
    #[must_use]
    pub const fn columns(self) -> usize {
        match self.shape {
            Shape::Matrix { columns, .. } => columns,
            Shape::Scalar | Shape::Vector(_) | Shape::Invalid(_) => 1,
        }
    }

    /// The distance in bytes between the columns of a matrix, and 0 for any other format.
    #[must_use]
    pub const fn column_stride(self) -> usize {
        match self.shape {
            Shape::Matrix { column_stride, .. } => column_stride,
            Shape::Scalar | Shape::Vector(_) | Shape::Invalid(_) => 0,
        }
    }

    /// The number of bytes that GL reads for a vector, or for one column of a matrix.
    pub(crate) const fn column_size(self) -> usize {
        let count = if self.component.packed_count().is_some() { 1 } else { self.components() };
        count * self.component.size()
    }

    /// The offset of the end of the last byte that GL reads.
    pub(crate) const fn byte_extent(self) -> usize {
        (self.columns() - 1) * self.column_stride() + self.column_size()
    }
}

/// A type that a field of a [`VertexLayout`](crate::VertexLayout) can have.
///
/// For a `Pod` type of your own, use the format of the array with the same memory layout:
///
/// ```
/// use instancing_core::{AttributeType, Format, VertexLayout};
///
/// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
/// #[repr(C)]
/// struct Rgb { r: f32, g: f32, b: f32 }
///
/// impl AttributeType for Rgb {
///     const FORMAT: Format = <[f32; 3]>::FORMAT;
/// }
///
/// #[derive(VertexLayout)]
/// struct Vertex { color: Rgb }
///
/// assert_eq!(Vertex::GLSL, "layout(location = 0) in vec3 color;\n");
/// ```
///
/// The trait is safe to implement: a field whose format reads past the end of its type is a compile
/// error.
#[diagnostic::on_unimplemented(
    message = "GL cannot read `{Self}` as a vertex input",
    label = "not a scalar, vector or matrix",
    note = "use `f32`, `f64`, an integer of up to 32 bits or an array of them, or exclude the field from the shader with `#[layout(skip)]`"
)]
pub trait AttributeType: Pod {
    /// How the type is stored.
    const FORMAT: Format;
}

macro_rules! impl_scalars {
    ($($ty:ty => $component:ident),*) => {$(
        impl AttributeType for $ty {
            const FORMAT: Format = Format::of(Component::$component);
        }
    )*};
}

impl_scalars!(i8 => I8, u8 => U8, i16 => I16, u16 => U16, i32 => I32, u32 => U32);
impl_scalars!(f32 => F32, f64 => F64);
#[cfg(feature = "half")]
impl_scalars!(half::f16 => F16);

/// 1 to 4 scalars are a vector, and 2 to 4 vectors are the columns of a matrix. A field of any other
/// array type is a compile error.
impl<T: AttributeType, const N: usize> AttributeType for [T; N] {
    const FORMAT: Format = T::FORMAT.repeated(N, size_of::<T>());
}
