//! A hand-declared `buffer` block is one unsized array with the record's stride, offsets and types.

use instancing_core::ErrorKind::{Mismatch, Unsupported};
use instancing_core::glsl::Headers;
use instancing_core::{Block, Buffer, Storable, UniformBlock, VertexLayout};
use suite::fixtures::{create_buffer, link_compute, read_values};
use suite::probe::{Each, record};
use suite::{Outcome, Rig, refused};

use crate::mocks::LOADER;

suite::cases![
    matching_layouts_are_accepted if COMPUTE,
    matching_shared_layout_is_accepted if COMPUTE if LOADER,
    different_stride_is_refused if COMPUTE,
    different_shared_layout_is_refused if COMPUTE if LOADER,
    shared_layout_is_refused_without_reflection if COMPUTE unless LOADER,
    row_major_matrix_is_refused if COMPUTE,
    other_block_shapes_are_refused if COMPUTE,
    different_members_are_refused if COMPUTE,
    refused_attachment_keeps_the_old_one if COMPUTE,
];

#[derive(Clone, Copy, VertexLayout)]
#[repr(C)]
struct Sphere {
    center: [f32; 3],
    radius: f32,
}

#[derive(Clone, Copy, VertexLayout)]
struct Point {
    position: [f32; 3],
}

#[derive(Clone, Copy, VertexLayout)]
struct Transform {
    model: [[f32; 4]; 4],
}

const SPHERE: Sphere = Sphere { center: [1.0, 2.0, 3.0], radius: 4.0 };
const TRANSFORM: Transform =
    Transform { model: [[0.0; 4], [0.0; 4], [0.0; 4], [5.0, 6.0, 7.0, 1.0]] };

/// Attaches two of `record` to the block `Items`, and returns `expression`.
fn read_item<R: Storable>(
    rig: &Rig,
    record: R,
    declaration: &str,
    expression: &str,
) -> Outcome<u32> {
    let headers = Headers::new().add_storage::<Each>("result", "result");
    let body = format!("result_store(0, Each(uint({expression})))");
    let program = link_compute(rig, headers, &format!("#include <result>\n{declaration}"), &body)?;
    let result = create_buffer(rig, &[0])?;
    program.attach("result", &result)?;
    program.attach("Items", &Buffer::new(&rig.gl, &[record; 2])?)?;
    program.bind().dispatch([1, 1, 1])?;
    Ok(read_values(&result)?[0])
}

fn declare_array(qualifiers: &str, element_type: &str) -> String {
    format!("layout({qualifiers}) buffer Items {{ {element_type} items[]; }};")
}

fn declare_struct_array(qualifiers: &str, members: &str) -> String {
    format!("struct S {{ {members} }};\n{}", declare_array(qualifiers, "S"))
}

fn matching_layouts_are_accepted(rig: &Rig) -> Outcome {
    #[derive(Clone, Copy, VertexLayout)]
    #[repr(C)]
    struct PaddedPoint {
        position: [f32; 3],
        #[layout(skip)]
        _padding: f32,
    }
    let uints = declare_array("std430", "uint");
    assert_eq!(read_item(rig, record::<Each>(7), &uints, "items[1]")?, 7);
    let padded_point = PaddedPoint { position: [1.0, 2.0, 3.0], _padding: 0.0 };
    assert_eq!(read_item(rig, padded_point, &declare_array("std430", "vec3"), "items[1].z")?, 3);
    assert_eq!(read_item(rig, TRANSFORM, &declare_array("std430", "mat4"), "items[1][3].y")?, 6);
    for qualifiers in ["std430", "std140"] {
        let renamed = declare_struct_array(qualifiers, "vec3 origin; float size;");
        assert_eq!(read_item(rig, SPHERE, &renamed, "items[1].size")?, 4);
    }
    let with_instance_name = "layout(std430) readonly buffer Items { uint items[]; } block;";
    assert_eq!(read_item(rig, record::<Each>(7), with_instance_name, "block.items[1]")?, 7);
    Ok(())
}

/// A block with no `layout` is `shared`.
fn matching_shared_layout_is_accepted(rig: &Rig) -> Outcome {
    let declaration = "struct S { vec3 center; float radius; }; buffer Items { S items[]; };";
    assert_eq!(read_item(rig, SPHERE, declaration, "items[1].radius")?, 4);
    Ok(())
}

fn different_stride_is_refused(rig: &Rig) -> Outcome {
    let (point, expected) = (Point { position: [0.0; 3] }, ["Items", "Point", "vec3", "16", "12"]);
    let vectors = declare_array("std430", "vec3");
    refused(read_item(rig, point, &vectors, "items[1].z"), Mismatch, &expected);
    let structs = declare_struct_array("std430", "vec3 position;");
    refused(read_item(rig, point, &structs, "items[1].position.z"), Mismatch, &expected);
    let uints = declare_array("std140", "uint");
    let expected = ["Items", "Each", "16", "4"];
    refused(read_item(rig, record::<Each>(7), &uints, "items[1]"), Mismatch, &expected);
    Ok(())
}

/// The `shared` layout is the driver's choice, and most choose std140.
fn different_shared_layout_is_refused(rig: &Rig) -> Outcome {
    match read_item(rig, record::<Each>(7), &declare_array("shared", "uint"), "items[1]") {
        Ok(value) => assert_eq!(value, 7),
        error => refused(error, Mismatch, &["Items", "Each", "16", "4"]),
    }
    Ok(())
}

fn shared_layout_is_refused_without_reflection(rig: &Rig) -> Outcome {
    let value = read_item(rig, record::<Each>(7), &declare_array("shared", "uint"), "items[1]");
    refused(value, Unsupported, &["Items", "shared"]);
    Ok(())
}

fn row_major_matrix_is_refused(rig: &Rig) -> Outcome {
    for (declaration, expression) in [
        (declare_array("std430, row_major", "mat4"), "items[1][3].y"),
        (declare_array("std430", "layout(row_major) mat4"), "items[1][3].y"),
        (declare_struct_array("std430, row_major", "mat4 model;"), "items[1].model[3].y"),
        (
            format!("layout(row_major) buffer;\n{}", declare_array("std430", "mat4")),
            "items[1][3].y",
        ),
    ] {
        let expected = ["Items", "Transform", "mat4", "row_major"];
        refused(read_item(rig, TRANSFORM, &declaration, expression), Mismatch, &expected);
    }
    Ok(())
}

fn other_block_shapes_are_refused(rig: &Rig) -> Outcome {
    for (members, expression, name) in [
        ("uint item_count; uint items[];", "items[1]", "item_count"),
        ("uint items[2];", "items[1]", "items"),
        ("uint single_item;", "single_item", "single_item"),
    ] {
        let declaration = format!("layout(std430) buffer Items {{ {members} }};");
        let value = read_item(rig, record::<Each>(7), &declaration, expression);
        refused(value, Mismatch, &["Items", "Each", name]);
    }
    Ok(())
}

fn different_members_are_refused(rig: &Rig) -> Outcome {
    #[derive(Clone, Copy, VertexLayout)]
    struct Paint {
        #[normalized]
        color: [u8; 4],
    }
    #[derive(Clone, Copy, VertexLayout)]
    struct Brightness {
        #[normalized]
        level: u32,
    }
    // Each struct has the record's stride.
    for (members, expected_type) in [
        ("vec3 center; uint size;", "uint"),
        ("ivec3 center; float size;", "ivec3"),
        ("vec2 center; float depth; float size;", "vec2"),
        ("float size; float depth; vec2 center;", "vec2"),
    ] {
        let value =
            read_item(rig, SPHERE, &declare_struct_array("std430", members), "items[1].size");
        let expected = ["Items", "Sphere", expected_type, "size", "radius", "vec3"];
        refused(value, Mismatch, &expected);
    }
    let value = read_item(rig, record::<Each>(7), &declare_array("std430", "int"), "items[1]");
    refused(value, Mismatch, &["Items", "Each", "uint"]);
    // A block does not convert, so these inputs' GLSL types do not describe their bytes.
    let paint = Paint { color: [0; 4] };
    let value = read_item(rig, paint, &declare_array("std430", "vec4"), "items[1].x");
    refused(value, Mismatch, &["Items", "Paint", "color"]);
    let floats = declare_array("std430", "float");
    let value = read_item(rig, Brightness { level: 0 }, &floats, "items[1]");
    refused(value, Mismatch, &["Items", "Brightness", "level"]);
    Ok(())
}

fn refused_attachment_keeps_the_old_one(rig: &Rig) -> Outcome {
    #[derive(UniformBlock)]
    struct Frame {
        time: u32,
    }
    let declaration = declare_array("std430", "uint");
    let program = link_compute(rig, Headers::new(), &declaration, "items[0] += 1u")?;
    let buffer = create_buffer(rig, &[7])?;
    program.attach("Items", &buffer)?;
    refused(program.attach("Items", &Buffer::new(&rig.gl, &[SPHERE])?), Mismatch, &["Sphere"]);
    refused(
        program.attach("Items", &Block::new(&rig.gl, &Frame { time: 0 })?),
        Mismatch,
        &["Items"],
    );
    program.bind().dispatch([1, 1, 1])?;
    assert_eq!(read_values(&buffer)?, [8]);
    Ok(())
}
