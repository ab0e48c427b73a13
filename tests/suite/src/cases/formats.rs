//! Each format, per vertex and per instance, as the shader receives it.

use bytemuck::{Pod, Zeroable};
use half::f16;
use instancing_core::glsl::Headers;
use instancing_core::{
    Api, AttributeType, Buffer, Component, Draw, ErrorKind, F10_11_11, I2_10_10_10, Program,
    Record, U2_10_10_10, VertexArray, VertexLayout,
};

use super::samples::{Number, Sample};
use crate::probe::{COPY, Each, SHOW};
use crate::{Outcome, Rig, refused};

crate::cases![
    integers,
    normalized,
    scaled,
    floats,
    unsupported_doubles_are_refused unless DOUBLES,
    doubles if DOUBLES,
    matrices,
    packed,
    unsupported_bgra_is_refused unless BGRA,
    bgra if BGRA,
    padded_columns,
    well_known_values,
    limits,
];

/// A way to convert a field, and the records that ask for it.
trait Conversion {
    const NORMALIZES: bool;
    const SWAPS: bool;
    type PerVertex<T: Sample>: Record;
    type PerInstance<T: Sample>: Record;
}

macro_rules! conversions {
    ($($name:ident $per_vertex:ident $per_instance:ident $normalizes:literal $swaps:literal $(#[$attribute:meta])*;)*) => {$(
        #[derive(Clone, Copy, Pod, Zeroable, VertexLayout)]
        #[repr(transparent)]
        struct $per_vertex<T> where T: AttributeType { $(#[$attribute])* a: T }

        #[derive(Clone, Copy, Pod, Zeroable, VertexLayout)]
        #[repr(transparent)]
        #[per_instance]
        struct $per_instance<T> where T: AttributeType { $(#[$attribute])* b: T }

        struct $name;

        impl Conversion for $name {
            const NORMALIZES: bool = $normalizes;
            const SWAPS: bool = $swaps;
            type PerVertex<T: Sample> = $per_vertex<T>;
            type PerInstance<T: Sample> = $per_instance<T>;
        }
    )*};
}

conversions! {
    Plain PlainVertex PlainInstance false false;
    Normalized NormalizedVertex NormalizedInstance true false #[normalized];
    Scaled ScaledVertex ScaledInstance false false #[layout(scaled)];
    Bgra BgraVertex BgraInstance true true #[normalized] #[layout(bgra)];
}

/// Reads three vertices by three instances of `T`, which the shader must see as a `glsl`.
fn check<C: Conversion, T: Sample>(rig: &Rig, glsl: &str) -> Outcome {
    let mut counter = 0;
    let (values, mut numbers): (Vec<T>, Vec<_>) = (0..3).map(|_| T::sample(&mut counter)).unzip();
    if C::SWAPS {
        numbers.iter_mut().for_each(|numbers| numbers.swap(0, 2));
    }
    assert!(
        <C::PerVertex<T>>::GLSL.starts_with(&format!("layout(location = 0) in {glsl} a;")),
        "{glsl}"
    );
    let gl = &rig.gl;
    let buffers = (
        Buffer::new(gl, bytemuck::cast_slice(&values))?,
        Buffer::new(gl, bytemuck::cast_slice(&values))?,
    );
    let array =
        VertexArray::<(C::PerVertex<T>, C::PerInstance<T>)>::new(gl, (&buffers.0, &buffers.1))?;
    let program = Program::new(gl, &shader(glsl, T::FORMAT.columns(), numbers[0].len()), COPY)?;
    let part = program.uniform::<u32>("part")?;
    let words = rig.words(|| {
        let pass = program.bind();
        (0..numbers[0].len() as u32).try_for_each(|number| {
            pass.set(&part, number)?;
            pass.draw(&array, Draw::points())
        })
    })?;
    for (pixel, words) in words.iter().enumerate().take(9 * numbers[0].len()) {
        let (part, instance, vertex) = (pixel / 9, pixel / 3 % 3, pixel % 3);
        for (is_instanced, record, bits) in
            [(false, vertex, &words[..2]), (true, instance, &words[2..])]
        {
            let (number, ty) = (numbers[record][part], std::any::type_name::<T>());
            let seen = decode(glsl, bits);
            assert!(
                is_right(rig, seen, number, C::NORMALIZES, glsl)
                    || is_known_bug(rig, seen, number, C::NORMALIZES, is_instanced),
                "{ty} as {glsl}, instanced: {is_instanced}: {number:?} read as {seen}"
            );
        }
    }
    check_storage::<C, T>(rig, glsl, &values, &numbers)
}

/// Loads the same records in a compute shader, and stores them over ones. Then it loads those.
fn check_storage<C: Conversion, T: Sample>(
    rig: &Rig,
    glsl: &str,
    values: &[T],
    numbers: &[Vec<Number>],
) -> Outcome {
    if !rig.gl.capabilities().compute
        || matches!(T::FORMAT.component(), Component::F64 | Component::F10_11_11)
    {
        return Ok(());
    }
    let count = numbers[0].len();
    let parts = (0..count).map(|part| {
        format!(
            "bits_store(i * {count} + {part}, Each(uvec2({}).x));",
            bits(glsl, T::FORMAT.columns(), count, "from_load(i).a", part)
        )
    });
    let headers = Headers::new().add_storage::<Each>("bits", "bits");
    let headers = headers
        .add_storage::<C::PerVertex<T>>("from", "from")
        .add_storage::<C::PerVertex<T>>("to", "to");
    let body = parts.collect::<String>() + "to_store(i, from_load(i))";
    let program = super::compute::kernel(rig, headers, &["bits", "from", "to"], &body)?;
    let mut ones = values.to_vec();
    bytemuck::cast_slice_mut(&mut ones).fill(u8::MAX);
    let first = Buffer::<C::PerVertex<T>>::new(&rig.gl, bytemuck::cast_slice(values))?;
    let second = Buffer::new(&rig.gl, bytemuck::cast_slice(&ones))?;
    let bits = Buffer::<Each>::zeroed(&rig.gl, 3 * count)?;
    program.attach("bits", &bits)?;
    for (step, from, to) in [("loaded", &first, &second), ("stored", &second, &first)] {
        program.attach("from", from)?;
        program.attach("to", to)?;
        program.bind().dispatch([1, 1, 1])?;
        for (&number, bits) in numbers.iter().flatten().zip(bits.read()?) {
            let seen = decode(glsl, &[bytemuck::cast(bits)]);
            let ty = std::any::type_name::<T>();
            assert!(
                is_right(rig, seen, number, C::NORMALIZES, glsl),
                "{ty} as {glsl}: {number:?} {step} as {seen}"
            );
        }
    }
    Ok(())
}

/// Two `uint`s with the bits of component number `part` of `input`.
fn bits(glsl: &str, columns: usize, count: usize, input: &str, part: usize) -> String {
    let rows = count / columns;
    let component = match (columns, rows) {
        (1, 1) => input.to_owned(),
        (1, _) => format!("{input}[{part}]"),
        _ => format!("{input}[{}][{}]", part / rows, part % rows),
    };
    match &glsl[..1] {
        "d" => format!("unpackDouble2x32({component})"),
        "i" | "u" => format!("uint({component}), 0u"),
        _ => format!("floatBitsToUint({component}), 0u"),
    }
}

/// Shows the bits of component number `part` of both inputs.
fn shader(glsl: &str, columns: usize, count: usize) -> String {
    let bits = |input, part| bits(glsl, columns, count, input, part);
    let choices: String = (0..count)
        .map(|part| format!("part == {part}u ? uvec4({}, {}) : ", bits("a", part), bits("b", part)))
        .collect();
    format!(
        "#pragma vertex_layout
         uniform uint part;
         {SHOW}
         void main() {{ show(part * 9u + uint(gl_InstanceID * 3 + gl_VertexID), {choices}uvec4(0)); }}"
    )
}

fn decode(glsl: &str, bits: &[u32]) -> f64 {
    match &glsl[..1] {
        "d" => f64::from_bits(u64::from(bits[1]) << 32 | u64::from(bits[0])),
        "i" => bits[0].cast_signed().into(),
        "u" => bits[0].into(),
        _ => f32::from_bits(bits[0]).into(),
    }
}

fn is_right(
    rig: &Rig,
    seen: f64,
    Number { value, one }: Number,
    normalizes: bool,
    glsl: &str,
) -> bool {
    if !normalizes {
        return seen
            == if glsl.starts_with(['d', 'i', 'u']) { value } else { f64::from(value as f32) };
    }
    let is_near = |wanted: f64| (seen - wanted).abs() <= f32::EPSILON.into();
    // Only a signed type's largest value is 2^n - 1 for an odd n, and GL changed its formula in 4.2.
    let (has, is_signed) = (rig.gl.capabilities(), (one + 1.0).log2() % 2.0 == 1.0);
    let may_be_old = is_signed && has.api == Api::Gl && has.version < (4, 2);
    is_near((value / one).max(-1.0))
        || may_be_old && is_near((2.0 * value + 1.0) / (2.0 * one + 1.0))
}

/// Whether `seen` is exactly what one of Mesa's bugs makes of the number.
fn is_known_bug(
    rig: &Rig,
    seen: f64,
    Number { value, one }: Number,
    normalizes: bool,
    is_instanced: bool,
) -> bool {
    let is_near = |wrong: f64| (seen / wrong - 1.0).abs() < 1e-6;
    let (on_llvmpipe, is_u32) = (is_instanced && rig.is_on("llvmpipe"), one == u32::MAX.into());
    let as_signed = f64::from((value as u32).cast_signed());
    let lowest_is_not_clamped =
        (on_llvmpipe || rig.is_on("softpipe")) && normalizes && is_near(value / one);
    let u32_is_read_as_signed =
        on_llvmpipe && is_u32 && is_near(if normalizes { as_signed / one } else { as_signed });
    lowest_is_not_clamped || u32_is_read_as_signed
}

/// Checks each scalar with 1 to 4 components.
macro_rules! vectors {
    ($rig:ident, $conversion:ident, [$($ty:ty),*] as $scalar:literal, $vector:literal) => {$(
        check::<$conversion, $ty>($rig, $scalar)?;
        check::<$conversion, [$ty; 2]>($rig, concat!($vector, 2))?;
        check::<$conversion, [$ty; 3]>($rig, concat!($vector, 3))?;
        check::<$conversion, [$ty; 4]>($rig, concat!($vector, 4))?;
    )*};
}

/// Checks the nine shapes.
macro_rules! shapes {
    ($rig:ident, $conversion:ident, $ty:ty as $matrix:literal) => {
        shapes!($rig, $conversion, $ty, $matrix: 2 2 "2", 2 3 "2x3", 2 4 "2x4", 3 2 "3x2", 3 3 "3", 3 4 "3x4", 4 2 "4x2", 4 3 "4x3", 4 4 "4");
    };
    ($rig:ident, $conversion:ident, $ty:ty, $matrix:literal: $($columns:literal $rows:literal $shape:literal),*) => {
        $(check::<$conversion, [[$ty; $rows]; $columns]>($rig, concat!($matrix, $shape))?;)*
    };
}

fn integers(rig: &Rig) -> Outcome {
    vectors!(rig, Plain, [i8, i16, i32] as "int", "ivec");
    vectors!(rig, Plain, [u8, u16, u32] as "uint", "uvec");
    Ok(())
}

fn normalized(rig: &Rig) -> Outcome {
    vectors!(rig, Normalized, [i8, u8, i16, u16, i32, u32] as "float", "vec");
    Ok(())
}

fn scaled(rig: &Rig) -> Outcome {
    vectors!(rig, Scaled, [i8, u8, i16, u16, i32, u32] as "float", "vec");
    Ok(())
}

fn floats(rig: &Rig) -> Outcome {
    vectors!(rig, Plain, [f16, f32] as "float", "vec");
    check::<Plain, [f32; 1]>(rig, "float")
}

fn unsupported_doubles_are_refused(rig: &Rig) -> Outcome {
    refused(
        check::<Plain, [f64; 3]>(rig, "dvec3"),
        ErrorKind::Unsupported,
        &["field `a`", "use `f32`"],
    );
    refused(
        Program::<PlainVertex<f64>>::new(&rig.gl, "", ""),
        ErrorKind::Unsupported,
        &["field `a`"],
    );
    refused(
        unsafe { rig.gl.set_pointers::<PlainVertex<f64>>(0, 0) },
        ErrorKind::Unsupported,
        &["field `a`"],
    );
    Ok(())
}

fn doubles(rig: &Rig) -> Outcome {
    vectors!(rig, Plain, [f64] as "double", "dvec");
    shapes!(rig, Plain, f64 as "dmat");
    Ok(())
}

fn matrices(rig: &Rig) -> Outcome {
    shapes!(rig, Plain, f32 as "mat");
    shapes!(rig, Plain, f16 as "mat");
    shapes!(rig, Normalized, i16 as "mat");
    check::<Scaled, [[u8; 3]; 2]>(rig, "mat2x3")
}

fn packed(rig: &Rig) -> Outcome {
    check::<Normalized, I2_10_10_10>(rig, "vec4")?;
    check::<Normalized, U2_10_10_10>(rig, "vec4")?;
    check::<Scaled, I2_10_10_10>(rig, "vec4")?;
    check::<Scaled, U2_10_10_10>(rig, "vec4")?;
    let floats = check::<Plain, F10_11_11>(rig, "vec3");
    if rig.gl.capabilities().packed_floats {
        return floats;
    }
    refused(floats, ErrorKind::Unsupported, &["field `a`", "GL 4.4"]);
    Ok(())
}

fn unsupported_bgra_is_refused(rig: &Rig) -> Outcome {
    let outcome = check::<Bgra, [u8; 4]>(rig, "vec4");
    refused(outcome, ErrorKind::Unsupported, &["field `a`", "remove `bgra`"]);
    Ok(())
}

fn bgra(rig: &Rig) -> Outcome {
    check::<Bgra, [u8; 4]>(rig, "vec4")?;
    check::<Bgra, I2_10_10_10>(rig, "vec4")?;
    check::<Bgra, U2_10_10_10>(rig, "vec4")
}

fn padded_columns(rig: &Rig) -> Outcome {
    check::<Plain, glam::Mat3A>(rig, "mat3")?;
    check::<Plain, glam::Affine3A>(rig, "mat4x3")
}

fn well_known_values(rig: &Rig) -> Outcome {
    #[derive(Clone, Copy, Pod, Zeroable, VertexLayout)]
    #[repr(C)]
    struct Point {
        too_fine_for_a_float: u32,
        never_read: [f32; 3],
        #[normalized]
        colour: [u8; 3],
        #[layout(skip)]
        spare: u8,
    }
    let source = format!(
        "#pragma vertex_layout\n{SHOW} void main() {{ show(0u, uvec4(too_fine_for_a_float, round(colour * 1000.0))); }}"
    );
    let point = Point {
        too_fine_for_a_float: 16_777_217,
        never_read: [9.0; 3],
        colour: [255, 0, 51],
        spare: 9,
    };
    let array = VertexArray::<Point>::new(&rig.gl, &Buffer::new(&rig.gl, &[point])?)?;
    let program = Program::new(&rig.gl, &source, COPY)?;
    assert_eq!(
        rig.words(|| program.bind().draw(&array, Draw::points()))?[0],
        [16_777_217, 1000, 0, 200]
    );
    Ok(())
}

fn limits(rig: &Rig) -> Outcome {
    #[derive(Clone, Copy, Pod, Zeroable, VertexLayout)]
    #[repr(C)]
    struct Large {
        number: u32,
        #[layout(skip)]
        rest: [u32; 63],
    }
    #[derive(Clone, Copy, Pod, Zeroable, VertexLayout)]
    #[repr(C)]
    #[layout(max_locations = 64)]
    struct Far {
        #[location(63)]
        last: f32,
    }
    let gl = &rig.gl;
    let large = VertexArray::<Large>::new(gl, &Buffer::new(gl, &[])?);
    match gl.capabilities().api {
        Api::WebGl => refused(large, ErrorKind::Unsupported, &["`Large` has 256 bytes", "255"]),
        _ => drop(large?),
    }
    let device = format!("has {}", gl.capabilities().max_locations);
    refused(
        VertexArray::<Far>::new(gl, &Buffer::new(gl, &[])?),
        ErrorKind::Unsupported,
        &["`last`", "needs 64", &device],
    );
    Ok(())
}
