//! Views of buffers, built views and constants.

use glow::HasContext;
use instancing_core::Component::{F32, F64, I2_10_10_10, I8, I16, U8, U16, U32};
use instancing_core::ErrorKind::{Foreign, Mismatch, Range, Unsupported};
use instancing_core::{
    Accessor, Bytes, Draw, F10_11_11, Program, Stream, VertexArray, VertexLayout, View,
};

use crate::probe::{COPY, Each, ONE, Pair, Probe, SHOW, Triple, Vertex, counting, records};
use crate::{Outcome, Rig, refused};

crate::cases![
    one_buffer_is_read_twice,
    skipping_too_many_leaves_none,
    one_program_reads_each_files_formats,
    a_constant_has_no_length,
    a_constant_leaves_the_current_value_alone,
    a_built_view_is_as_long_as_its_shortest_accessor,
    build_names_the_input_at_fault,
    a_constant_is_plain_numbers,
    lengths_are_told_and_printed,
];

crate::numbers! { Next { second } 1; }

fn one_buffer_is_read_twice(rig: &Rig) -> Outcome {
    let (gl, probe) = (&rig.gl, Probe::<(Each, Next)>::new(rig)?);
    let (mut buffer, mut stream) = (counting::<Vertex>(gl, 0)?, Stream::<Vertex>::new(gl)?);
    let arrays = [
        VertexArray::new(
            gl,
            (&buffer.view::<Each>().skip_last(1), &buffer.view::<Next>().skip(1)),
        )?,
        VertexArray::new(
            gl,
            (&stream.view::<Each>().skip_last(1), &stream.view::<Next>().skip(1)),
        )?,
    ];
    for numbers in [5..9, 0..0, 7..8, 10..900, 3..5] {
        buffer.write(&records(numbers.clone()))?;
        stream.write(&records(numbers.clone()))?;
        for array in &arrays {
            let segments =
                probe.reads(array, ONE)?.into_iter().map(|read| (read.first, read.second));
            assert!(segments.eq(numbers.clone().zip(numbers.clone().skip(1))), "{numbers:?}");
        }
    }
    refused(probe.reads(&arrays[0], ONE.instances(0..2)), Range, &["2 `Each`", "has 1"]);
    Ok(())
}

fn skipping_too_many_leaves_none(rig: &Rig) -> Outcome {
    let (gl, probe) = (&rig.gl, Probe::<Each>::new(rig)?);
    let all = counting::<Vertex>(gl, 9)?.view::<Each>();
    let middle = all.skip(1).skip_last(2).skip(2).skip_last(1);
    assert_eq!(probe.firsts(&VertexArray::new(gl, &middle)?, ONE)?, [3, 4, 5]);
    for empty in [
        middle.skip(3),
        middle.skip(usize::MAX),
        all.skip(5).skip_last(5),
        middle.skip_last(usize::MAX),
    ] {
        let array = VertexArray::new(gl, &empty)?;
        assert!(empty.is_empty() && probe.firsts(&array, ONE)?.is_empty());
        refused(probe.firsts(&array, ONE.instances(0..1)), Range, &["has 0"]);
    }
    Ok(())
}

#[derive(VertexLayout)]
#[allow(dead_code, reason = "views give its inputs")]
struct Mesh {
    color: [f32; 4],
    joints: [u32; 2],
    turn: [[f32; 2]; 2],
}

fn one_program_reads_each_files_formats(rig: &Rig) -> Outcome {
    let gl = &rig.gl;
    let source = format!(
        "#pragma vertex_layout
         {SHOW}
         uint bytes(vec4 v) {{ uvec4 b = uvec4(round(v * 10.0) + 100.0); return b.x | b.y << 8 | b.z << 16 | b.w << 24; }}
         void main() {{ show(0u, uvec4(bytes(color), joints, bytes(vec4(turn[0], turn[1])))); }}"
    );
    let program = Program::<Mesh>::new(gl, &source, COPY)?;
    let second = |view: View<Mesh>| -> Outcome<_> {
        let array = VertexArray::new(gl, &view)?;
        let [color, x, y, turn] = rig.words(|| program.bind().draw(&array, ONE.base_vertex(1)))?[0];
        let tenths = |word: u32| word.to_le_bytes().map(|byte| i32::from(byte) - 100);
        Ok((tenths(color), [x, y], tenths(turn)))
    };
    let mut interleaved = [0; 24];
    interleaved[12..].copy_from_slice(&[51, 102, 255, 0, 7, 8, 9, 0, 1, 2, 3, 0xFC]);
    let bytes = Bytes::new(gl, &interleaved)?;
    let compact = View::builder(gl)
        .field("turn", bytes.accessor(I8, 2, 2).columns(2).scaled().offset(8).stride(12))
        .field("color", bytes.accessor(U8, 3, 2).normalized().stride(12))
        .field("joints", bytes.accessor(U8, 3, 2).offset(4).stride(12));
    assert_eq!(second(compact.build()?)?, ([2, 4, 10, 10], [7, 8], [10, 20, 30, -40]));

    let floats = Bytes::new(gl, bytemuck::cast_slice(&[9.0f32, 9.0, 0.5, -0.5]))?;
    let shorts = Bytes::new(gl, bytemuck::cast_slice(&[0u16, 0, 0, 300, 400]))?;
    let separate = View::builder(gl)
        .field("color", floats.accessor(F32, 2, 2))
        .field("joints", shorts.accessor(U16, 2, 2).offset(2))
        .constant("turn", [[1.0f32, 2.0], [3.0, 4.0]]);
    assert_eq!(second(separate.build()?)?, ([5, -5, 0, 10], [300, 400], [10, 20, 30, 40]));
    Ok(())
}

fn a_constant_has_no_length(rig: &Rig) -> Outcome {
    let (gl, probe) = (&rig.gl, Probe::<(Vertex, Each, Triple)>::new(rig)?);
    let vertex = View::<Vertex>::builder(gl).constant("vertex", 5u32).build()?;
    let each = View::<Each>::builder(gl).constant("first", 6u16).build()?;
    let triple = View::<Triple>::builder(gl).constant("second", 7u32).build()?.skip(9);
    assert_eq!(triple.len(), None);

    let array = VertexArray::new(gl, (&vertex, &counting(gl, 20)?, &triple))?;
    let splitting = ONE.base_vertex(1 << 20).base_instance(10).instances(2..7);
    for reads in [
        probe.reads(&array, splitting)?,
        probe.watch(|pass| pass.draw_many(&array, &[splitting; 2]))?,
    ] {
        assert!(
            reads
                .iter()
                .map(|read| [read.vertex, read.first, read.second])
                .eq((12..17).map(|first| [5, first, 7]))
        );
    }
    refused(probe.reads(&array, Draw::points()), Range, &[".vertices(0..n)"]);

    // The finest rate that has a length decides the count.
    let array = VertexArray::new(gl, (&vertex, &each, &counting(gl, 2)?))?;
    assert_eq!(probe.seconds(&array, ONE)?, [0, 0, 0, 1, 1, 1]);
    let array = VertexArray::new(gl, (&vertex, &each, &triple))?;
    assert_eq!(probe.firsts(&array, ONE.base_instance(1 << 30))?, [6]);
    assert_eq!(probe.firsts(&array, ONE.instances(1..3001))?, [6; 3000]);
    Ok(())
}

fn a_constant_leaves_the_current_value_alone(rig: &Rig) -> Outcome {
    #[derive(VertexLayout)]
    #[allow(dead_code, reason = "a view gives its input")]
    struct Two {
        first: f32,
        second: f32,
    }
    let source = format!(
        "#pragma vertex_layout\n{SHOW} void main() {{ show(0u, uvec4(first, second, 0, 0)); }}"
    );
    let program = Program::<Two>::new(&rig.gl, &source, COPY)?;
    let view = View::<Two>::builder(&rig.gl)
        .constant("second", 2.0f32)
        .constant("first", 1.0f32)
        .build()?;
    unsafe { rig.glow.vertex_attrib_1_f32(1, 8.0) };
    let array = VertexArray::new(&rig.gl, &view)?;
    assert_eq!(rig.words(|| program.bind().draw(&array, ONE))?[0], [1, 2, 0, 0]);
    let own_draw = || unsafe {
        rig.glow.use_program(Some(program.glow_handle()));
        rig.glow.bind_vertex_array(rig.glow.create_vertex_array().ok());
        rig.glow.bind_buffer(glow::ARRAY_BUFFER, rig.glow.create_buffer().ok());
        rig.glow.buffer_data_u8_slice(glow::ARRAY_BUFFER, &[0; 4], glow::STATIC_DRAW);
        rig.glow.enable_vertex_attrib_array(0);
        rig.glow.vertex_attrib_pointer_f32(0, 1, glow::FLOAT, false, 0, 0);
        rig.glow.draw_arrays(glow::POINTS, 0, 1);
        Ok(())
    };
    assert_eq!(rig.words(own_draw)?[0], [0, 8, 0, 0]);
    Ok(())
}

fn a_built_view_is_as_long_as_its_shortest_accessor(rig: &Rig) -> Outcome {
    #[derive(VertexLayout)]
    #[per_instance]
    #[allow(dead_code, reason = "a view gives its inputs")]
    struct Three {
        first: u32,
        second: u32,
        vertex: u32,
    }
    let (gl, probe) = (&rig.gl, Probe::<Three>::new(rig)?);
    let bytes = Bytes::new(gl, &[1, 2, 3, 4, 5, 6, 7, 8])?;
    let view = View::<Three>::builder(gl)
        .field("first", bytes.accessor(U8, 1, 8))
        .field("second", bytes.accessor(U8, 1, 4).offset(1).stride(2))
        .constant("vertex", 9u32)
        .build()?;
    drop(bytes);
    let array = VertexArray::new(gl, &view.skip(1))?;
    assert_eq!(probe.firsts(&array, ONE)?, [2, 3, 4]);
    assert_eq!(probe.seconds(&array, ONE.instances(1..3))?, [6, 8]);
    assert_eq!(probe.vertices(&array, ONE.base_instance(2))?, [9]);
    refused(probe.firsts(&array, ONE.instances(0..4)), Range, &["`Three`", "has 3"]);
    Ok(())
}

fn build_names_the_input_at_fault(rig: &Rig) -> Outcome {
    let gl = &rig.gl;
    let bytes = Bytes::new(gl, &[0; 4096])?;
    let with = |name: &str, accessor: Accessor| {
        let mut builder = View::<Mesh>::builder(gl).field(name, accessor);
        if name != "color" {
            builder = builder.constant("color", [0f32; 4]);
        }
        if name != "joints" {
            builder = builder.constant("joints", [0u32; 2]);
        }
        if name != "turn" {
            builder = builder.constant("turn", [[0f32; 2]; 2]);
        }
        builder.build()
    };
    let floats = |count| bytes.accessor(F32, 4, count);
    for good in [
        floats(256),
        floats(0).offset(4096),
        floats(2).stride(4),
        bytes.accessor(U8, 4, 2).normalized().stride(gl.capabilities().max_stride),
        bytes.accessor(I2_10_10_10, 4, 1).normalized(),
    ] {
        with("color", good)?;
    }
    for (name, accessor, kind, cure) in [
        ("colour", floats(1), Mismatch, "`color`, `joints`, `turn`"),
        ("color", bytes.accessor(U8, 4, 1), Mismatch, "add `.normalized()`"),
        ("color", floats(1).normalized(), Mismatch, "float already"),
        ("color", bytes.accessor(F64, 4, 1), Mismatch, "`dvec4`: convert the data"),
        ("color", bytes.accessor(F32, 5, 1), Mismatch, "1 to 4"),
        ("color", bytes.accessor(F32, 0, 1), Mismatch, "1 to 4"),
        ("color", floats(1).columns(0), Mismatch, "0 columns"),
        ("color", floats(1).columns(4), Mismatch, "`mat4`"),
        ("color", bytes.accessor(I2_10_10_10, 3, 1).scaled(), Mismatch, "packs 4"),
        ("joints", bytes.accessor(I2_10_10_10, 4, 1), Mismatch, "only as floats"),
        ("joints", bytes.accessor(I16, 2, 1), Mismatch, "signedness"),
        ("joints", bytes.accessor(U32, 2, 1).scaled(), Mismatch, "`vec2`"),
        ("turn", bytes.accessor(F32, 3, 1).columns(2), Mismatch, "`mat2x3`: use the same"),
        ("color", floats(1).offset(2), Range, "multiple of 4"),
        ("color", floats(1).stride(18), Range, "multiple of 4"),
        ("color", floats(1).stride(0), Range, "`.constant`"),
        ("color", floats(256).offset(4), Range, "byte 4100"),
        ("color", floats(0).offset(4100), Range, "4096 bytes"),
        ("color", floats(usize::MAX), Range, "4096 bytes"),
        ("color", floats(1).stride(2052), Unsupported, "stride of 2052"),
        (
            "color",
            Bytes::new(&rig.twin().gl, &[0; 16])?.accessor(F32, 4, 1),
            Foreign,
            "another `Context`",
        ),
    ] {
        refused(with(name, accessor), kind, &[&format!("`{name}`"), "`Mesh`", cure]);
    }
    let packed = with("color", bytes.accessor(instancing_core::Component::F10_11_11, 3, 1));
    assert_eq!(packed.is_ok(), gl.capabilities().packed_floats);

    let each = || View::<Each>::builder(gl);
    refused(each().build(), Mismatch, &["`first`", "was not given"]);
    refused(
        each().constant("first", 1u32).constant("first", 1u32).build(),
        Mismatch,
        &["`first`", "twice"],
    );
    refused(each().constant("first", 1.0f32).build(), Mismatch, &["`first`", "`uint`", "`u32`"]);
    let foreign = View::<Pair>::builder(&rig.twin().gl).constant("second", 1u32).build()?;
    refused(VertexArray::<Pair>::new(gl, &foreign), Foreign, &["another `Context`"]);
    Ok(())
}

fn a_constant_is_plain_numbers(rig: &Rig) -> Outcome {
    #[derive(VertexLayout)]
    #[allow(dead_code, reason = "a view gives its input")]
    struct Light {
        glow: [f32; 3],
    }
    let light = || View::<Light>::builder(&rig.gl);
    let packed = light().constant::<F10_11_11>("glow", bytemuck::Zeroable::zeroed());
    refused(packed.build(), Mismatch, &["`glow`", "`[f32; 3]`"]);
    refused(light().constant("glow", [0f32; 5]).build(), Mismatch, &["`glow`", "`[f32; 3]`"]);
    Ok(())
}

fn lengths_are_told_and_printed(rig: &Rig) -> Outcome {
    let gl = &rig.gl;
    let bytes = Bytes::new(gl, &[0; 5])?;
    let builder = View::<Each>::builder(gl).field("first", bytes.accessor(U8, 1, 5));
    let view = builder.clone().build()?.skip(2);
    assert!(Bytes::new(gl, &[])?.is_empty() && !bytes.is_empty() && !view.is_empty());
    let array = VertexArray::<Each>::new(gl, &view)?;
    for (text, part) in [
        (format!("{bytes:?}"), "len: 5"),
        (format!("{builder:?}"), "\"first\""),
        (format!("{view:?}"), "len: Some(3)"),
        (format!("{array:?}"), "(\"Each\", Some(3))"),
    ] {
        assert!(text.contains(part), "{text}");
    }
    Ok(())
}
