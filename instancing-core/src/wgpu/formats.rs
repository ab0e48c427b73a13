//! The vertex formats of WebGPU, and the nearest of them to any input.

use wgpu31::VertexFormat;

use crate::format::Component::{self, *};
use crate::format::Conversion::{self, *};
use crate::layout::Attribute;
use crate::layout::text::Arg::{Num, Str};
use crate::layout::text::Text;

/// The stored type and the conversion of a vector, or of one column of a matrix.
#[derive(Clone, Copy)]
pub(super) struct ColumnFormat {
    component: Component,
    conversion: Conversion,
    component_count: usize,
}

/// A WebGPU vertex format, and the column format that maps to it.
#[derive(Clone, Copy)]
pub(super) struct Mapping {
    pub(super) column: ColumnFormat,
    pub(super) format: VertexFormat,
    pub(super) name: &'static str,
}

macro_rules! define_mappings {
    ($($component:ident $conversion:ident: $($count:literal $format:ident),*;)*) => {
        &[$($(Mapping {
            column: ColumnFormat { component: $component, conversion: $conversion, component_count: $count },
            format: VertexFormat::$format,
            name: stringify!($format),
        },)*)*]
    };
}

/// wgpu also names formats of `f64`, but WebGPU has none, and no back end supports them.
const MAPPINGS: &[Mapping] = define_mappings! {
    F32 Float: 1 Float32, 2 Float32x2, 3 Float32x3, 4 Float32x4;
    F16 Float: 1 Float16, 2 Float16x2, 4 Float16x4;
    U32 Integer: 1 Uint32, 2 Uint32x2, 3 Uint32x3, 4 Uint32x4;
    I32 Integer: 1 Sint32, 2 Sint32x2, 3 Sint32x3, 4 Sint32x4;
    U16 Integer: 1 Uint16, 2 Uint16x2, 4 Uint16x4;
    I16 Integer: 1 Sint16, 2 Sint16x2, 4 Sint16x4;
    U8 Integer: 1 Uint8, 2 Uint8x2, 4 Uint8x4;
    I8 Integer: 1 Sint8, 2 Sint8x2, 4 Sint8x4;
    U16 Normalized: 1 Unorm16, 2 Unorm16x2, 4 Unorm16x4;
    I16 Normalized: 1 Snorm16, 2 Snorm16x2, 4 Snorm16x4;
    U8 Normalized: 1 Unorm8, 2 Unorm8x2, 4 Unorm8x4;
    I8 Normalized: 1 Snorm8, 2 Snorm8x2, 4 Snorm8x4;
    U8 NormalizedBgra: 4 Unorm8x4Bgra;
    U2_10_10_10 Normalized: 4 Unorm10_10_10_2;
    I2_10_10_10 Normalized: 4 Snorm10_10_10_2;
};

/// The input's format if WebGPU has it, and otherwise the format to suggest in the error.
pub(super) const fn find_nearest_format(input: &Attribute) -> Mapping {
    let column = ColumnFormat::from_input(input);
    let (component, conversion) = match (column.component, column.conversion) {
        (F64, _) | (I32 | U32, Normalized) => (F32, Float),
        (F10_11_11, _) => (F16, Float),
        (I2_10_10_10 | U2_10_10_10, _) => (column.component, Normalized),
        // WGSL has no integer matrices.
        (_, Scaled) if input.format.columns() > 1 => (F32, Float),
        (_, Scaled) => (column.component, Integer),
        unchanged => unchanged,
    };
    let mut index = 0;
    while !MAPPINGS[index].column.covers(ColumnFormat { component, conversion, ..column }) {
        index += 1;
    }
    MAPPINGS[index]
}

impl ColumnFormat {
    pub(super) const fn from_input(input: &Attribute) -> Self {
        let Attribute { format, conversion, .. } = *input;
        Self { component: format.component, conversion, component_count: format.components() }
    }

    /// Whether `self` equals `other`, except that it may have more components.
    pub(super) const fn covers(self, other: Self) -> bool {
        self.component as u8 == other.component as u8
            && self.conversion as u8 == other.conversion as u8
            && self.component_count >= other.component_count
    }

    /// The attributes and the type of a field with this format.
    pub(super) const fn to_rust_syntax(self) -> Text<64> {
        let mut text = Text::new();
        text.push(match self.conversion {
            Float | Double | Integer => "",
            Normalized => "#[normalized] ",
            NormalizedBgra => "#[normalized] #[layout(bgra)] ",
            Scaled => "#[layout(scaled)] ",
        });
        if self.component_count == 1 || self.component.packed_count().is_some() {
            text.push(self.component.rust_name());
        } else {
            text.format("[{}; {}]", &[Str(self.component.rust_name()), Num(self.component_count)]);
        }
        text
    }
}
