//! Each format that WebGPU has, per vertex and per instance, as a shader on lavapipe receives it.

#[path = "../../../tests/suite/src/cases/samples.rs"]
mod samples;

use std::sync::LazyLock;

use gl_and_wgpu::{Gpu, Job};
use half::f16;
use instancing_core::wgpu::{buffers, wgsl};
use instancing_core::{
    AttributeType, Component, Conversion, I2_10_10_10, Storable, U2_10_10_10, VertexLayout,
    record_bytes,
};
use samples::{Number, Sample};

static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::new(true).unwrap());

/// Three records for each number of a `mat4`.
const VERTICES: usize = 48;
const INSTANCES: usize = 3;

/// What the `vec4u` `expression` is, by instance and then by vertex. In it, `v` is the input.
fn evaluate<L: VertexLayout>(contents: &[&[u8]], expression: &str) -> Vec<[[u32; 4]; VERTICES]> {
    let shader = format!(
        "{}
        struct Seen {{ @builtin(position) position: vec4f, @location(0) @interpolate(flat) words: vec4u }}

        @vertex fn show(input: ProbeInput, @builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> Seen {{
            let v = unpack_Probe(input);
            let pixel = (vec2f(vec2u(vertex, instance)) + 0.5) / vec2f({VERTICES}, {INSTANCES});
            return Seen(vec4f(2 * pixel.x - 1, 1 - 2 * pixel.y, 0, 1), {expression});
        }}

        @fragment fn copy(seen: Seen) -> @location(0) vec4u {{ return seen.words; }}",
        wgsl::<L>("Probe")
    );
    let job = Job {
        shader: &shader,
        layouts: buffers::<L>(),
        contents,
        topology: wgpu::PrimitiveTopology::PointList,
        vertices: VERTICES as u32,
        instances: INSTANCES as u32,
        format: wgpu::TextureFormat::Rgba32Uint,
        size: [VERTICES as u32, INSTANCES as u32],
    };
    bytemuck::pod_collect_to_vec(&GPU.draw(&job).unwrap())
}

/// A module for each conversion, whose `check` reads a `T` at both rates.
macro_rules! conversions {
    ($($name:ident $(#[$attribute:meta])*;)*) => {$(
        mod $name {
            use super::*;

            #[derive(Clone, Copy, VertexLayout)]
            #[repr(C)]
            struct Vertex<T: AttributeType> { #[layout(skip)] before: u32, $(#[$attribute])* a: T }

            #[derive(Clone, Copy, VertexLayout)]
            #[repr(C, align(4))]
            #[per_instance]
            struct Instance<T: AttributeType> { $(#[$attribute])* b: T }

            pub(super) fn check<T: Sample>() {
                compare(|a: T| Vertex { before: u32::MAX, a }, |b| Instance { b });
            }
        }
    )*};
}

conversions! {
    plain;
    normalized #[normalized];
    bgra #[normalized] #[layout(bgra)];
}

/// Vertex `n` has sample `n % 3`, and shows number `n / 3` of both inputs.
fn compare<T: Sample, V: Storable, I: Storable>(per_vertex: fn(T) -> V, per_instance: fn(T) -> I) {
    let mut counter = 0;
    let (values, mut numbers): (Vec<T>, Vec<_>) = (0..3).map(|_| T::sample(&mut counter)).unzip();
    let conversion = V::ATTRIBUTES[0].conversion;
    if conversion == Conversion::NormalizedBgra {
        numbers.iter_mut().for_each(|numbers| numbers.swap(0, 2));
    }
    let vertices: Vec<_> = values.iter().copied().cycle().take(VERTICES).map(per_vertex).collect();
    let instances: Vec<_> = values.iter().copied().map(per_instance).collect();

    let count = numbers[0].len();
    let rows = T::FORMAT.components();
    let [a, b] = ["v.a", "v.b"].map(|input| {
        let parts = (0..count).map(|part| match count {
            1 => input.to_owned(),
            _ if count == rows => format!("{input}[{part}]"),
            _ => format!("{input}[{}][{}]", part / rows, part % rows),
        });
        format!("bitcast<u32>(array({})[vertex / 3 % {count}])", Vec::from_iter(parts).join(", "))
    });
    let contents = [&*record_bytes(&vertices), &*record_bytes(&instances)];
    let seen = evaluate::<(V, I)>(&contents, &format!("vec4u({a}, {b}, 0, 0)"));

    for (instance, row) in seen.iter().enumerate() {
        for (vertex, words) in row.iter().enumerate() {
            for (rate, record, bits) in
                [("vertex", vertex % 3, words[0]), ("instance", instance, words[1])]
            {
                let number = numbers[record][vertex / 3 % count];
                assert!(
                    is_right(bits, number, T::FORMAT.component(), conversion)
                        || rate == "instance" && is_known_bug(bits, number),
                    "{} as {conversion:?}, per {rate}: {number:?} read as {bits:#x}, or {}",
                    std::any::type_name::<T>(),
                    f32::from_bits(bits)
                );
            }
        }
    }
}

fn is_right(bits: u32, number: Number, component: Component, conversion: Conversion) -> bool {
    let Number { value, one } = number;
    let float = f64::from(f32::from_bits(bits));
    match (conversion, component) {
        (Conversion::Float, _) => float == value,
        (Conversion::Integer, Component::I8 | Component::I16 | Component::I32) => {
            f64::from(bits.cast_signed()) == value
        }
        (Conversion::Integer, _) => f64::from(bits) == value,
        _ => (float - (value / one).max(-1.0)).abs() <= f32::EPSILON.into(),
    }
}

/// Per instance, lavapipe does not clamp the lowest normalized integer to -1. Nor does llvmpipe in GL.
fn is_known_bug(bits: u32, Number { value, one }: Number) -> bool {
    value == -one - 1.0 && (f64::from(f32::from_bits(bits)) - value / one).abs() < 1e-6
}

/// Checks each scalar, and its vectors of each length.
macro_rules! vectors {
    ($conversion:ident, $lengths:tt: $($ty:ty),*) => { $(vectors!($conversion, $ty, $lengths);)* };
    ($conversion:ident, $ty:ty, [$($len:literal)*]) => {{
        $conversion::check::<$ty>();
        $($conversion::check::<[$ty; $len]>();)*
    }};
}

/// Checks 2 to 4 columns of each type.
macro_rules! matrices {
    ($conversion:ident: $($column:ty),*) => {$(
        $conversion::check::<[$column; 2]>();
        $conversion::check::<[$column; 3]>();
        $conversion::check::<[$column; 4]>();
    )*};
}

#[test]
fn integers() {
    vectors!(plain, [2 4]: i8, u8, i16, u16);
    vectors!(plain, [2 3 4]: i32, u32);
}

#[test]
fn normalized() {
    vectors!(normalized, [2 4]: i8, u8, i16, u16);
}

#[test]
fn floats() {
    vectors!(plain, [2 4]: f16);
    vectors!(plain, [1 2 3 4]: f32);
}

#[test]
fn matrices() {
    matrices!(plain: [f32; 2], [f32; 3], [f32; 4], [f16; 2], [f16; 4]);
    matrices!(normalized: [i16; 2], [i16; 4], [u8; 2]);
}

#[test]
fn packed() {
    normalized::check::<I2_10_10_10>();
    normalized::check::<U2_10_10_10>();
}

#[test]
fn bgra() {
    bgra::check::<[u8; 4]>();
}

#[test]
fn padded_columns() {
    plain::check::<glam::Mat3A>();
    plain::check::<glam::Affine3A>();
}

#[test]
fn one_struct_of_both_rates_with_small_pinned_and_joined_fields() {
    #[derive(VertexLayout)]
    struct Tile {
        #[per_instance]
        #[location(12)]
        kind: u8,
        #[layout(join = "cell")]
        x: u16,
        #[layout(join = "cell")]
        y: u16,
        #[per_instance]
        #[location(2)]
        level: u8,
        #[per_instance]
        pair: [u8; 2],
        #[per_instance]
        model: glam::Mat4,
    }
    let vertices = Vec::from_iter((0..VERTICES as u16).map(|x| TilePerVertex { x, y: 500 + x }));
    let instances = [1, 2, 3].map(|n| TilePerInstance {
        kind: n,
        level: 10 + n,
        pair: [20 + n, 30 + n],
        model: glam::Mat4::from_translation(glam::Vec3::Y * f32::from(40 + n)),
    });
    let seen = evaluate::<Tile>(
        &[&record_bytes(&vertices), &record_bytes(&instances)],
        "vec4u(v.cell, dot(vec4u(v.kind, v.level, v.pair), vec4u(1000000, 10000, 100, 1)), u32(v.model[3].y))",
    );
    assert_eq!(seen[0][0], [0, 500, 1_112_131, 41]);
    assert_eq!(seen[2][47], [47, 547, 3_132_333, 43]);
}
