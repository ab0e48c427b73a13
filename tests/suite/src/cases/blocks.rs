//! Uniform blocks: their layout, their sharing, and blocks that the shader declares itself.

use glow::HasContext;
use instancing_core::ErrorKind::{Foreign, Inactive, Lost, Mismatch, Unsupported};
use instancing_core::glsl::Headers;
use instancing_core::{Api, Block, Draw, Program, Shaders, UniformBlock, VertexArray};

use crate::probe::{COPY, ONE, SHOW};
use crate::{Outcome, Rig, refused};

crate::cases![
    each_member_lies_where_the_driver_reads_it,
    unsupported_double_members_are_refused unless GL_4_0,
    double_members_have_the_drivers_offsets if GL_4_0,
    each_draw_reads_the_write_before_it,
    programs_share_blocks_and_keep_their_own,
    the_users_own_blocks_are_left_alone,
    a_block_declared_by_hand_is_compared,
    stages_with_other_precisions_share_a_header,
    a_program_of_the_users_own_takes_a_block,
    mistakes_are_refused,
];

/// A value in which no two numbers are alike. Each is listed with the GLSL that reads it.
trait Counting {
    fn next(path: &str, numbers: &mut Vec<(String, u32)>) -> Self;
}

macro_rules! scalars {
    ($($ty:ty: |$n:ident| $value:expr, $seen:expr;)*) => {$(
        impl Counting for $ty {
            fn next(path: &str, numbers: &mut Vec<(String, u32)>) -> Self {
                let $n = numbers.len() as u32 + 1;
                numbers.push((path.to_owned(), $seen));
                $value
            }
        }
    )*};
}

scalars! {
    f32: |n| n as f32, n;
    f64: |n| n.into(), n;
    i32: |n| n as i32, n;
    u32: |n| n, n;
    bool: |n| n.is_multiple_of(2), (n + 1) % 2;
}

impl<T: Counting, const N: usize> Counting for [T; N] {
    fn next(path: &str, numbers: &mut Vec<(String, u32)>) -> Self {
        std::array::from_fn(|index| T::next(&format!("{path}[{index}]"), numbers))
    }
}

impl Counting for glam::Mat3A {
    fn next(path: &str, numbers: &mut Vec<(String, u32)>) -> Self {
        Self::from_cols_array_2d(&Counting::next(path, numbers))
    }
}

macro_rules! blocks {
    ($($name:ident { $($field:ident: $ty:ty),* })*) => {$(
        #[derive(UniformBlock)]
        struct $name { $($field: $ty),* }

        impl Counting for $name {
            fn next(path: &str, numbers: &mut Vec<(String, u32)>) -> Self {
                let dot = if path.is_empty() { "" } else { "." };
                Self { $($field: Counting::next(&format!("{path}{dot}{}", stringify!($field)), numbers)),* }
            }
        }
    )*};
}

blocks! {
    One { a: f32 }
    Vectors { a: [f32; 3], b: f32, c: f32, d: [i32; 3], e: [u32; 2], f: bool, g: [bool; 3], h: [f32; 4], i: [bool; 2] }
    Matrices {
        a: f32, m22: [[f32; 2]; 2], m23: [[f32; 3]; 2], b: f32, m24: [[f32; 4]; 2], m32: [[f32; 2]; 3], c: f32,
        m33: glam::Mat3A, m34: [[f32; 4]; 3], m42: [[f32; 2]; 4], m43: [[f32; 3]; 4], d: f32, m44: [[f32; 4]; 4]
    }
    Arrays {
        a: [f32; 1], b: f32, c: [u32; 5], d: [[i32; 2]; 3], e: [[f32; 3]; 5], f: f32, g: [glam::Mat3A; 2],
        h: [[[f32; 2]; 2]; 3], i: [bool; 6]
    }
    Nested { a: f32, b: One, c: f32, d: [One; 3], e: [Vectors; 2], f: [f32; 2] }
    Deep { a: bool, b: [Nested; 2], c: [Arrays; 1], d: i32 }
    Doubles { a: f32, b: f64, c: [f64; 3], d: f32, e: [[f64; 2]; 3], f: f32, g: [[f64; 3]; 2], h: [f64; 5], i: f32 }
    Wide { a: f32, b: [Doubles; 2], c: f32 }
}

fn link(rig: &Rig, headers: Headers, declarations: &str, body: &str) -> Outcome<Program<()>> {
    let vertex = format!("{declarations}\n{SHOW} void main() {{ {body}; }}");
    Program::link(&rig.gl, &Shaders::new(vertex, COPY).headers(headers))
}

fn with_header<B: UniformBlock>(rig: &Rig, body: &str) -> Outcome<Program<()>> {
    link(rig, Headers::new().add_block::<B>("block.glsl"), "#include <block.glsl>", body)
}

fn check_layout<B: UniformBlock + Counting>(rig: &Rig, name: &str) -> Outcome {
    let mut numbers = Vec::new();
    let value = B::next("", &mut numbers);
    let block = Block::new(&rig.gl, &value)?;
    let reads: Vec<_> = numbers.iter().map(|(path, _)| format!("uint({path})")).collect();
    let body =
        format!("show(uint(gl_VertexID), uvec4(uint[]({}, 0u)[gl_VertexID]))", reads.join(", "));
    let program = with_header::<B>(rig, &body)?;
    program.attach(name, &block)?;
    let all = Draw::points().vertices(0..numbers.len());
    let seen = rig.words(|| program.bind().draw(&VertexArray::new(&rig.gl, ())?, all))?;
    for ((path, number), seen) in numbers.iter().zip(seen) {
        assert_eq!(seen[0], *number, "{path} of {name}");
    }
    if rig.gl.capabilities().api == Api::WebGl {
        return Ok(());
    }

    let mut bytes = vec![0; B::STD140_SIZE];
    value.write_std140(&mut bytes);
    let (glow, program) = (&rig.glow, program.glow_handle());
    let indices: Vec<_> = (0..unsafe { glow.get_active_uniforms(program) }).collect();
    let offsets =
        unsafe { glow.get_active_uniforms_parameter(program, &indices, glow::UNIFORM_OFFSET) };
    for (index, offset) in indices.into_iter().zip(offsets).filter(|&(_, offset)| offset >= 0) {
        let member = unsafe { glow.get_active_uniform(program, index) }.unwrap().name;
        let (_, first) = numbers.iter().find(|(path, _)| path.starts_with(&member)).unwrap();
        let forms = [
            &first.to_ne_bytes()[..],
            &(*first as f32).to_ne_bytes(),
            &f64::from(*first).to_ne_bytes(),
        ];
        assert!(
            forms.iter().any(|form| bytes[offset as usize..].starts_with(form)),
            "{member} of {name}"
        );
    }
    Ok(())
}

fn each_member_lies_where_the_driver_reads_it(rig: &Rig) -> Outcome {
    check_layout::<One>(rig, "One")?;
    check_layout::<Vectors>(rig, "Vectors")?;
    check_layout::<Matrices>(rig, "Matrices")?;
    check_layout::<Arrays>(rig, "Arrays")?;
    check_layout::<Nested>(rig, "Nested")?;
    check_layout::<Deep>(rig, "Deep")
}

fn unsupported_double_members_are_refused(rig: &Rig) -> Outcome {
    refused(check_layout::<Wide>(rig, "Wide"), Unsupported, &["`Wide`", "GL 4.0"]);
    Ok(())
}

fn double_members_have_the_drivers_offsets(rig: &Rig) -> Outcome {
    check_layout::<Doubles>(rig, "Doubles")?;
    check_layout::<Wide>(rig, "Wide")
}

#[derive(UniformBlock)]
struct Spot {
    pixel: u32,
    number: u32,
}

const SHOW_SPOT: &str = "show(pixel, uvec4(number))";

fn spot(rig: &Rig, pixel: u32, number: u32) -> Outcome<Block<Spot>> {
    Block::new(&rig.gl, &Spot { pixel, number })
}

/// The first word of each of the first `N` pixels.
fn pixels<const N: usize>(
    rig: &Rig,
    draw: impl FnOnce(&VertexArray<()>) -> Outcome,
) -> Outcome<[u32; N]> {
    let words = rig.words(|| draw(&VertexArray::new(&rig.gl, ())?))?;
    Ok(std::array::from_fn(|pixel| words[pixel][0]))
}

fn each_draw_reads_the_write_before_it(rig: &Rig) -> Outcome {
    let program = with_header::<Spot>(rig, SHOW_SPOT)?;
    let mut block = spot(rig, 0, 0)?;
    program.attach("Spot", &block)?;
    let seen = pixels::<4096>(rig, |nothing| {
        let pass = program.bind();
        (0..4096).try_for_each(|pixel| {
            block.write(&Spot { pixel, number: pixel * 3 + 1 })?;
            if pixel % 7 == 0 {
                pass.draw_many(nothing, &[ONE; 2])
            } else {
                pass.draw(nothing, ONE)
            }
        })
    })?;
    assert!(seen.into_iter().eq((0..4096).map(|pixel| pixel * 3 + 1)));
    Ok(())
}

fn programs_share_blocks_and_keep_their_own(rig: &Rig) -> Outcome {
    let first = with_header::<Spot>(rig, "show(pixel + uint(gl_VertexID), uvec4(number))")?;
    let second = with_header::<Spot>(rig, "show(pixel + uint(gl_VertexID), uvec4(number + 100u))")?;
    let mut shared = spot(rig, 0, 1)?;
    first.attach("Spot", &shared)?;
    second.attach("Spot", &spot(rig, 0, 2)?)?;
    let seen = pixels(rig, |nothing| {
        let at = |pixel| Draw::points().vertices(pixel..pixel + 1);
        let (one, other) = (first.bind(), second.bind());
        one.draw(nothing, at(0))?;
        other.draw(nothing, at(1))?;
        one.draw(nothing, at(2))?;
        first.attach("Spot", &spot(rig, 0, 3)?)?;
        one.draw(nothing, at(3))?;
        second.attach("Spot", &shared)?;
        shared.write(&Spot { pixel: 0, number: 4 })?;
        drop(shared);
        other.draw(nothing, at(4))?;
        drop((one, other));
        // Between passes, the highest binding points are anyone's.
        let top = unsafe { rig.glow.get_parameter_i32(glow::MAX_UNIFORM_BUFFER_BINDINGS) } - 1;
        unsafe { rig.glow.bind_buffer_base(glow::UNIFORM_BUFFER, top as u32, None) };
        // A pass binds the block for the user's own draws too.
        let array = nothing.glow_handle();
        let pass = second.bind();
        unsafe {
            rig.glow.bind_vertex_array(Some(array));
            rig.glow.draw_arrays(glow::POINTS, 5, 1);
        }
        drop(pass);
        Ok(())
    })?;
    assert_eq!(seen, [1, 102, 1, 3, 104, 104]);
    Ok(())
}

fn the_users_own_blocks_are_left_alone(rig: &Rig) -> Outcome {
    let declarations = "layout(std140) uniform Own { uint own; };\n#include <block.glsl>";
    let headers = Headers::new().add_block::<Spot>("block.glsl");
    let program = link(rig, headers, declarations, "show(pixel, uvec4(number + own))")?;
    unsafe {
        rig.glow.bind_buffer_base(glow::UNIFORM_BUFFER, 0, rig.glow.create_buffer().ok());
        rig.glow.buffer_data_u8_slice(
            glow::UNIFORM_BUFFER,
            bytemuck::bytes_of(&[20_u32; 4]),
            glow::STATIC_DRAW,
        );
    }
    program.attach("Spot", &spot(rig, 0, 1)?)?;
    assert_eq!(pixels(rig, |nothing| program.bind().draw(nothing, ONE))?, [21]);

    // A program that has drawn takes an attachment too.
    #[derive(UniformBlock)]
    struct Mine {
        own: u32,
    }
    let plain = link(
        rig,
        Headers::new(),
        "layout(std140) uniform Own { uint own; };",
        "show(0u, uvec4(own))",
    )?;
    assert_eq!(pixels(rig, |nothing| plain.bind().draw(nothing, ONE))?, [20]);
    plain.attach("Own", &Block::new(&rig.gl, &Mine { own: 30 })?)?;
    assert_eq!(pixels(rig, |nothing| plain.bind().draw(nothing, ONE))?, [30]);
    assert_eq!(pixels(rig, |nothing| program.bind().draw(nothing, ONE))?, [21]);
    Ok(())
}

fn a_block_declared_by_hand_is_compared(rig: &Rig) -> Outcome {
    #[derive(UniformBlock)]
    struct Lamp {
        power: f32,
        reach: f32,
    }
    #[derive(UniformBlock)]
    struct Scene {
        turn: [[f32; 2]; 2],
        near: f32,
        far: f32,
        lamps: [Lamp; 2],
    }
    let lamps = [5.0, 7.0].map(|power| Lamp { power, reach: power + 1.0 });
    let scene =
        Block::new(&rig.gl, &Scene { turn: [[1.0, 2.0], [9.0; 2]], near: 3.0, far: 4.0, lamps })?;
    let right = "struct Bulb { float power, reach; };
        layout(std140) uniform World { mat2 turn; float near; float far; Bulb lamps[2]; };";
    let attach = |declarations: &str, name, at: &str| {
        let body = format!("show(0u, uvec4({at}turn[0][1], {at}far, {at}lamps[1].reach, 0))");
        let program = link(rig, Headers::new(), declarations, &body)?;
        program.attach(name, &scene).map(|()| program)
    };
    for (text, at) in [
        (right.to_owned(), ""),
        (right.replace("mat2 turn", "vec2 turn[2]"), ""),
        (right.replace("[2]; }", "[2]; } world"), "world."),
    ] {
        let program = attach(&text, "World", at)?;
        assert_eq!(
            rig.words(|| program.bind().draw(&VertexArray::new(&rig.gl, ())?, ONE))?[0],
            [2, 4, 8, 0]
        );
    }
    // GL counts each block of an array by itself.
    attach(&right.replace("[2]; }", "[2]; } worlds[2]"), "World[1]", "worlds[1].")?;

    for (old, new, words) in [
        ("float near", "int near", &["`near` is a `int`", "a `float`"][..]),
        (
            "float near",
            "float close",
            &["`close`", "`Scene` lacks it", "`near`", "the shader lacks it"],
        ),
        ("float near; float far", "float far; float near", &["near", "far"]),
        ("power, reach", "reach, power", &["power", "reach"]),
        ("lamps[2]", "lamps[3]", &["`lamps[2].power`"]),
        ("lamps[2];", "lamps[2]; float more;", &["`more`"]),
        ("mat2 turn", "layout(row_major) mat2 turn", &["`row_major`"]),
        ("layout(std140)", "layout(std140, row_major)", &["`row_major`"]),
        ("layout(std140)", "layout(row_major) uniform; layout(std140)", &["`row_major`"]),
    ] {
        let words = [words, &["block `World`", "struct `Scene`", "add_block"]].concat();
        refused(attach(&right.replace(old, new), "World", ""), Mismatch, &words);
    }
    Ok(())
}

fn stages_with_other_precisions_share_a_header(rig: &Rig) -> Outcome {
    let version = if rig.gl.capabilities().api == Api::Gl { "330" } else { "300 es" };
    let vertex = format!(
        "#version {version}\n#include <spot.glsl>\n{SHOW} void main() {{ show(pixel, uvec4(0)); }}"
    );
    let fragment = format!(
        "#version {version}\n#include <spot.glsl>\nout highp uvec4 words; void main() {{ words = uvec4(number); }}"
    );
    let shaders =
        Shaders::new(vertex, fragment).headers(Headers::new().add_block::<Spot>("spot.glsl"));
    let program = Program::link(&rig.gl, &shaders)?;
    program.attach("Spot", &spot(rig, 1, 1 << 30)?)?;
    assert_eq!(pixels(rig, |nothing| program.bind().draw(nothing, ONE))?, [0, 1 << 30]);
    Ok(())
}

fn a_program_of_the_users_own_takes_a_block(rig: &Rig) -> Outcome {
    let owner = with_header::<Spot>(rig, SHOW_SPOT)?;
    let program =
        unsafe { Program::<()>::from_glow(&rig.gl, owner.glow_handle::<glow::Program>()) }?;
    refused(program.attach("Spot", &Block::new(&rig.gl, &One { a: 0.0 })?), Mismatch, &["`One`"]);
    program.attach("Spot", &spot(rig, 1, 9)?)?;
    assert_eq!(pixels(rig, |nothing| program.bind().draw(nothing, ONE))?, [0, 9]);
    Ok(())
}

fn mistakes_are_refused(rig: &Rig) -> Outcome {
    let program = with_header::<Spot>(rig, SHOW_SPOT)?;
    let nothing = VertexArray::new(&rig.gl, ())?;
    // A buffer that happens to be at the block's binding point is not its data.
    unsafe {
        rig.glow.bind_buffer_base(glow::UNIFORM_BUFFER, 0, rig.glow.create_buffer().ok());
        rig.glow.buffer_data_size(glow::UNIFORM_BUFFER, 256, glow::STATIC_DRAW);
    }
    refused(program.bind().draw(&nothing, ONE), Mismatch, &["attach(\"Spot\""]);
    refused(program.bind().draw_many(&nothing, &[ONE; 2]), Mismatch, &["attach(\"Spot\""]);

    program.attach("Spot", &spot(rig, 0, 5)?)?;
    for name in ["spot", "", "Spot\0", "pixel"] {
        refused(program.attach(name, &spot(rig, 0, 6)?), Inactive, &["`Spot`"]);
    }
    refused(
        program.attach("Spot", &Block::new(&rig.gl, &One { a: 0.0 })?),
        Mismatch,
        &["`One`", "`pixel`"],
    );
    let twin = rig.twin();
    let mut foreign = spot(&twin, 0, 7)?;
    refused(program.attach("Spot", &foreign), Foreign, &["`Spot`"]);
    twin.gl.abandon();
    refused(foreign.write(&Spot { pixel: 0, number: 0 }), Lost, &[]);
    assert_eq!(pixels(rig, |nothing| program.bind().draw(nothing, ONE))?, [5]);

    #[derive(UniformBlock)]
    struct Huge {
        weights: [f32; 16_384],
    }
    let limit = unsafe { rig.glow.get_parameter_i32(glow::MAX_UNIFORM_BLOCK_SIZE) };
    match Block::new(&rig.gl, &Huge { weights: [0.0; 16_384] }) {
        huge if limit < 262_144 => {
            refused(huge, Unsupported, &["`Huge`", "262144", &limit.to_string()])
        }
        huge => drop(huge?),
    }
    Ok(())
}
