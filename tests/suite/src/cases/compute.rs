//! Records in compute shaders, and in the other stages.

pub(crate) mod counted;

use bytemuck::{Pod, Zeroable};
use glow::HasContext;
use instancing_core::ErrorKind::{Inactive, Mismatch, Range, Shader, Unsupported};
use instancing_core::glsl::Headers;
use instancing_core::{
    Buffer, Compute, CountedDraws, I2_10_10_10, Program, Shaders, Storable, Stream, VertexArray,
    VertexLayout,
};

use crate::probe::{COPY, Each, ONE, Probe, SHOW, Vertex, counting, records};
use crate::{Outcome, Rig, refused};

crate::cases![
    an_older_context_says_which_version_to_ask_for,
    nothing_outside_a_buffer_is_touched if COMPUTE,
    a_store_leaves_skipped_fields_and_neighbours if COMPUTE,
    stores_clamp_round_and_wrap if COMPUTE,
    a_program_follows_the_writes_to_its_buffers if COMPUTE,
    vertex_storage_is_refused_without_support if COMPUTE unless VERTEX_STORAGE,
    other_stages_read_records if VERTEX_STORAGE,
    mistakes_are_refused if COMPUTE,
];

/// Runs `body` once for each `i`, in groups of 64, with each of the headers `names`.
pub(crate) fn kernel(
    rig: &Rig,
    headers: Headers,
    names: &[&str],
    body: &str,
) -> Outcome<Program<Compute>> {
    let includes: String = names.iter().map(|name| format!("#include <{name}>\n")).collect();
    let source = format!(
        "{includes}layout(local_size_x = 64) in; void main() {{ int i = int(gl_GlobalInvocationID.x); {body}; }}"
    );
    Program::compute(&rig.gl, &Shaders::compute(source).headers(headers))
}

/// With the storage `from`, of `A`, and `to`, of `B`.
pub(crate) fn mapping<A: Storable, B: Storable>(
    rig: &Rig,
    body: &str,
) -> Outcome<Program<Compute>> {
    let headers = Headers::new().add_storage::<A>("from", "from").add_storage::<B>("to", "to");
    kernel(rig, headers, &["from", "to"], body)
}

/// Runs `body` on `records`, as the storage `all`.
fn run<R: Storable + Pod>(rig: &Rig, records: &[R], body: &str) -> Outcome<Vec<R>> {
    let program = kernel(rig, Headers::new().add_storage::<R>("all", "all"), &["all"], body)?;
    let buffer = Buffer::new(&rig.gl, records)?;
    program.attach("all", &buffer)?;
    program.bind().dispatch([records.len().div_ceil(64) as u32, 1, 1])?;
    buffer.read()
}

fn numbers(buffer: &Buffer<Each>) -> Outcome<Vec<u32>> {
    Ok(bytemuck::cast_slice(&buffer.read()?).to_vec())
}

fn an_older_context_says_which_version_to_ask_for(rig: &Rig) -> Outcome {
    let has = rig.gl.capabilities();
    let is_new = has.version >= if has.api == instancing_core::Api::Gl { (4, 3) } else { (3, 1) };
    assert_eq!(has.compute, is_new);
    let shaders = Shaders::new(
        "void main() { gl_Position = vec4(0); }",
        format!("#include <all>\n{}", super::WHITE),
    );
    let shaders = shaders.headers(Headers::new().add_storage::<Each>("all", "all"));
    let outcomes = [
        kernel(rig, Headers::new(), &[], "").map(drop),
        CountedDraws::new(&rig.gl, &[]).map(drop),
        Program::<()>::link(&rig.gl, &shaders).map(drop),
    ];
    for outcome in outcomes {
        if is_new { outcome? } else { refused(outcome, Unsupported, &["GL 4.3 or ES 3.1"]) }
    }
    Ok(())
}

fn nothing_outside_a_buffer_is_touched(rig: &Rig) -> Outcome {
    let body = "int at = int[](-1, 3, 4, 1 << 30, (1 << 30) + 1, 0x7FFFFFFF, -0x7FFFFFFF - 1, 2)[i % 8];
        if (i < 8) { to_store(i, Each(from_load(at).first + 10u * uint(from_len()))); from_store(at, Each(77u)); }";
    let program = mapping::<Each, Each>(rig, body)?;
    // The GL buffer keeps the records that are cut off, so only the generated checks protect them.
    let mut from = Buffer::<Each>::new(&rig.gl, &records(1..9))?;
    from.truncate(3);
    let to = Buffer::<Each>::zeroed(&rig.gl, 8)?;
    program.attach("from", &from)?;
    program.attach("to", &to)?;
    program.bind().dispatch([1, 1, 1])?;
    assert_eq!(numbers(&to)?, [30, 30, 30, 30, 30, 30, 30, 33]);
    assert_eq!(numbers(&from)?, [1, 2, 77]);
    from.truncate(0);
    program.bind().dispatch([1, 1, 1])?;
    assert_eq!(numbers(&to)?, [0; 8]);
    program.attach("from", &Stream::<Each>::new(&rig.gl)?)?;
    program.bind().dispatch([1, 1, 1])?;
    assert!(program.uniform::<[i32; 2]>("instancing_from_extent").is_err());

    // Here a bound range ends inside a word, so the driver could not hide a record too many.
    #[derive(Clone, Copy, Pod, Zeroable, VertexLayout)]
    #[repr(C)]
    struct Byte {
        value: u8,
    }
    let program = mapping::<Byte, Each>(
        rig,
        "from_store(i, Byte(9u)); to_store(i, Each(from_load(i).value))",
    )?;
    let mut from = Buffer::new(&rig.gl, &[Byte { value: 1 }; 8])?;
    from.truncate(5);
    program.attach("from", &from)?;
    program.attach("to", &to)?;
    program.bind().dispatch([1, 1, 1])?;
    assert_eq!(numbers(&to)?, [9, 9, 9, 9, 9, 0, 0, 0]);
    let mut whole = [0; 8];
    unsafe {
        rig.glow.bind_buffer(glow::COPY_READ_BUFFER, Some(from.glow_handle()));
        let mapped = rig.glow.map_buffer_range(glow::COPY_READ_BUFFER, 0, 8, glow::MAP_READ_BIT);
        mapped.copy_to(whole.as_mut_ptr(), 8);
        rig.glow.unmap_buffer(glow::COPY_READ_BUFFER);
    }
    assert_eq!(whole, [9, 9, 9, 9, 9, 1, 1, 1]);
    Ok(())
}

fn a_store_leaves_skipped_fields_and_neighbours(rig: &Rig) -> Outcome {
    macro_rules! check {
        ($($before:literal $after:literal),*) => {$({
            #[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, VertexLayout)]
            #[repr(C)]
            struct Odd {
                head: u8,
                #[layout(skip)]
                before: [u8; $before],
                bytes: [u8; 4],
                #[layout(skip)]
                after: [u8; $after],
            }
            let mut random = fastrand::Rng::with_seed(1);
            let mut odds = vec![Odd::zeroed(); 1001];
            random.fill(bytemuck::cast_slice_mut(&mut odds));
            let body = "Odd odd = all_load(i); if (i % 3 != 2) all_store(i, Odd(odd.head + 1u, odd.bytes.wzyx))";
            let stored = run(rig, &odds, body)?;
            for odd in odds.chunks_mut(3).flat_map(|three| three.iter_mut().take(2)) {
                odd.head = odd.head.wrapping_add(1);
                odd.bytes.reverse();
            }
            assert!(stored == odds, "{} bytes", size_of::<Odd>());
        })*};
    }
    check!(0 0, 1 0, 1 1, 1 2, 8 2, 5 6, 3 4, 3 8, 19 8);
    Ok(())
}

fn stores_clamp_round_and_wrap(rig: &Rig) -> Outcome {
    #[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, VertexLayout)]
    #[repr(C)]
    struct Compact {
        #[normalized]
        unorm: [u8; 4],
        #[normalized]
        snorm: [i16; 4],
        #[layout(scaled)]
        scaled: [i8; 4],
        wrapped: [i8; 4],
        #[normalized]
        wide: [u32; 2],
        #[layout(scaled)]
        whole: [i32; 3],
        #[normalized]
        normal: I2_10_10_10,
    }
    let body = "float nan = uintBitsToFloat(0x7FC00000u + uint(i));
        all_store(i, Compact(vec4(-1, 0.5, 2, nan), vec4(-3, -0.25, 0.00002, 1e30), vec4(-200, -2.5, 2.4, 200),
            ivec4(128, -129, 257, -1), vec2(1, 0.5), vec3(-1e20, 8388609, 1e20), vec4(-9, 0.5, 0.001, -0.6)))";
    let expected = Compact {
        unorm: [0, 128, 255, 0],
        snorm: [-32767, -8192, 1, 32767],
        scaled: [-128, -3, 2, 127],
        wrapped: [-128, 127, 1, -1],
        wide: [u32::MAX, 1 << 31],
        whole: [i32::MIN, 8_388_609, i32::MAX],
        normal: I2_10_10_10::normalized([-9.0, 0.5, 0.001, -0.6]),
    };
    assert_eq!(run(rig, &[Compact::zeroed()], body)?, [expected]);
    Ok(())
}

fn a_program_follows_the_writes_to_its_buffers(rig: &Rig) -> Outcome {
    #[derive(Clone, Copy, VertexLayout)]
    struct Rgb {
        bytes: [u8; 3],
    }
    #[derive(Clone, Copy, VertexLayout)]
    struct Quad {
        words: [u32; 4],
    }
    let program = mapping::<Rgb, Each>(rig, "to_store(i, Each(from_load(i).bytes.z))")?;
    let mut from = Stream::new(&rig.gl)?;
    let mut to = Buffer::<Each>::new(&rig.gl, &[])?;
    program.attach("from", &from)?;
    program.attach("to", &to)?;
    let probe = Probe::<Each>::new(rig)?;
    let array = VertexArray::new(&rig.gl, &to)?;
    let pass = program.bind();
    for len in (1..40).chain([3000, 2]) {
        let value = |i: usize| ((i + len) % 200 + 1) as u8;
        from.write_iter((0..len).map(|i| Rgb { bytes: [0, 0, value(i)] }))?;
        to.extend(&records([999]))?;
        pass.dispatch([1, 1, 1])?;
        let expected: Vec<u32> =
            (0..to.len()).map(|i| if i < len { value(i).into() } else { 0 }).collect();
        assert_eq!(numbers(&to)?, expected);
        if len % 10 == 2 {
            assert_eq!(probe.firsts(&array, ONE)?, expected);
        }
    }

    // These are read four words at a time, wherever in its buffer the stream has them.
    let program = mapping::<Quad, Each>(rig, "to_store(i, Each(from_load(i).words.z))")?;
    let mut from = Stream::new(&rig.gl)?;
    program.attach("from", &from)?;
    program.attach("to", &to)?;
    for number in 1..9 {
        from.write(&[Quad { words: [0, 0, number, 0] }; 2])?;
        program.bind().dispatch([1, 1, 1])?;
        assert_eq!(numbers(&to)?[..3], [number, number, 0]);
    }
    Ok(())
}

fn vertex_storage_is_refused_without_support(rig: &Rig) -> Outcome {
    let vertex = "#include <near>\nvoid main() { gl_Position = vec4(near_load(2).first); }";
    let headers = Headers::new().add_storage::<Each>("near", "near");
    let program =
        Program::<()>::link(&rig.gl, &Shaders::new(vertex, super::WHITE).headers(headers));
    refused(program, Unsupported, &["vertex shader", "allows it 0"]);
    Ok(())
}

fn other_stages_read_records(rig: &Rig) -> Outcome {
    let headers =
        || Headers::new().add_storage::<Each>("near", "near").add_storage::<Each>("far", "far");
    let vertex =
        format!("#include <near>\n{SHOW} void main() {{ show(0u, uvec4(near_load(2).first)); }}");
    let fragment = "#include <far>\n#include <near>\nflat in uvec4 seen; out uvec4 words;
        void main() { words = uvec4(seen.x, far_load(1).first, near_len(), far_load(9).first); }";
    let program =
        Program::<()>::link(&rig.gl, &Shaders::new(&vertex, fragment).headers(headers()))?;
    let nothing = VertexArray::new(&rig.gl, ())?;
    program.attach("near", &counting::<Each>(&rig.gl, 5)?)?;
    refused(program.bind().draw(&nothing, ONE), Mismatch, &["attach(\"far\""]);
    program.attach("far", &Buffer::<Each>::new(&rig.gl, &records([7, 8]))?)?;
    assert_eq!(rig.words(|| program.bind().draw(&nothing, ONE))?[0], [2, 8, 5, 0]);

    let stores = Shaders::new(vertex.replace("show(0u", "near_store(0, Each(1u)); show(0u"), COPY);
    refused(Program::<()>::link(&rig.gl, &stores.headers(headers())), Shader, &["near_store"]);
    Ok(())
}

fn mistakes_are_refused(rig: &Rig) -> Outcome {
    let gl = &rig.gl;
    let program = mapping::<Each, Each>(rig, "to_store(i, from_load(i))")?;
    let (from, to) = (Buffer::<Each>::new(gl, &records([4]))?, counting::<Each>(gl, 1)?);
    program.attach("to", &to)?;
    refused(program.bind().dispatch([1, 1, 1]), Mismatch, &["attach(\"from\"", "`Each`"]);
    refused(program.attach("form", &from), Inactive, &["`form`", "`from`"]);
    refused(program.attach("from", &counting::<Vertex>(gl, 1)?), Mismatch, &["`Each`", "`Vertex`"]);
    refused(
        program.attach("from", &CountedDraws::new(gl, &[])?),
        Mismatch,
        &["`Each`", "`CountedDraws`"],
    );
    {
        #[derive(Clone, Copy, VertexLayout)]
        struct Each {
            first: f32,
        }
        refused(
            program.attach("from", &Buffer::<Each>::new(gl, &[])?),
            Mismatch,
            &["other fields"],
        );
    }
    program.attach("from", &from)?;
    refused(program.bind().dispatch([1, u32::MAX, 1]), Range, &["4294967295", "limit"]);
    program.bind().dispatch([1, 0, 1])?;
    assert_eq!(numbers(&to)?, [0]);
    program.bind().dispatch([1, 1, 1])?;
    assert_eq!(numbers(&to)?, [4]);

    let own =
        "layout(local_size_x = 1) in; layout(std430, binding = 0) buffer Own { float own[]; };
        void main() { own[0] = 1.0; }";
    refused(
        Program::compute(gl, &Shaders::compute(own))?.attach("Own", &from),
        Mismatch,
        &["add_storage"],
    );
    refused(Program::<()>::link(gl, &Shaders::compute(own)), Mismatch, &["Program::compute"]);
    refused(Program::compute(gl, &Shaders::new("", "")), Mismatch, &["Shaders::compute"]);
    refused(
        Program::compute(gl, &Shaders::compute(own).geometry("")),
        Mismatch,
        &["Shaders::compute"],
    );
    let twice = Headers::new().add_storage::<Each>("one", "same").add_counter("other", "same");
    refused(kernel(rig, twice, &["one", "other"], ""), Mismatch, &["two headers declare `same`"]);
    let old = if gl.capabilities().api == instancing_core::Api::Gl { "330" } else { "300 es" };
    let shaders =
        Shaders::new("void main() {}", format!("#version {old}\n#include <all>\nvoid main() {{}}"));
    let shaders = shaders.headers(Headers::new().add_storage::<Each>("all", "all"));
    refused(Program::<()>::link(gl, &shaders), Shader, &["needs `#version"]);
    Ok(())
}
