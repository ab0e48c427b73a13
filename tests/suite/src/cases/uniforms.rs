//! Uniforms: their types, their values and their names.

pub(super) mod resources;

use instancing_core::ErrorKind::{Foreign, Inactive, Mismatch, Range};
use instancing_core::{Draw, Program, UniformType, VertexArray};

use crate::probe::{COPY, SHOW, Vertex, counting};
use crate::{Outcome, Rig, refused};

crate::cases![
    each_type_arrives,
    parts_of_arrays,
    slices,
    mistakes,
    arrays_have_their_declared_length,
    structs_and_blocks_are_not_inactive
];

/// A program that shows each of `parts` on a pixel of its own.
fn showing(rig: &Rig, declarations: &str, parts: &[String]) -> Outcome<Program<Vertex>> {
    let choices: String = parts
        .iter()
        .zip(0..)
        .map(|(part, i)| format!("vertex == {i}u ? uint({part}) : "))
        .collect();
    let source = format!(
        "#pragma vertex_layout\n{declarations}; {SHOW} void main() {{ show(vertex, uvec4({choices}0u)); }}"
    );
    Program::new(&rig.gl, &source, COPY)
}

fn shown(rig: &Rig, program: &Program<Vertex>, count: usize) -> Outcome<Vec<u32>> {
    let array = VertexArray::new(&rig.gl, &counting(&rig.gl, count as u32)?)?;
    Ok(rig.words(|| program.bind().draw(&array, Draw::points()))?[..count]
        .iter()
        .map(|words| words[0])
        .collect())
}

/// The numbers that the shader finds in `value`, which has these dimensions.
fn received<T: UniformType>(
    rig: &Rig,
    glsl: &str,
    dimensions: &[usize],
    value: T,
) -> Outcome<Vec<u32>> {
    let parts = dimensions.iter().fold(vec!["value".to_owned()], |parts, &len| {
        parts.iter().flat_map(|part| (0..len).map(move |i| format!("{part}[{i}]"))).collect()
    });
    let program = showing(rig, &format!("uniform {glsl} value"), &parts)?;
    program.bind().set(&program.uniform("value")?, value)?;
    shown(rig, &program, parts.len())
}

fn each_type_arrives(rig: &Rig) -> Outcome {
    fn counted<T: From<u8>, const N: usize>(after: usize) -> [T; N] {
        std::array::from_fn(|i| ((after + i + 1) as u8).into())
    }
    let counts = |numbers: Vec<u32>, glsl: &str| {
        assert!(numbers.iter().copied().eq(1..=numbers.len() as u32), "{glsl}: {numbers:?}")
    };
    macro_rules! vectors {
        ($($ty:ty, $scalar:literal, $vector:literal;)*) => {$(
            counts(received(rig, $scalar, &[], <$ty>::from(1u8))?, $scalar);
            counts(received(rig, concat!($scalar, "[3]"), &[3], counted::<$ty, 3>(0))?, $scalar);
            counts(received(rig, concat!($vector, 2), &[2], counted::<$ty, 2>(0))?, $vector);
            counts(received(rig, concat!($vector, 3), &[3], counted::<$ty, 3>(0))?, $vector);
            counts(received(rig, concat!($vector, 4), &[4], counted::<$ty, 4>(0))?, $vector);
        )*};
    }
    macro_rules! matrices {
        ($($columns:literal $rows:literal),*) => {$(
            let value: [[f32; $rows]; $columns] = std::array::from_fn(|column| counted(column * $rows));
            for glsl in [concat!("mat", $columns, "x", $rows), concat!("vec", $rows, "[", $columns, "]")] {
                counts(received(rig, glsl, &[$columns, $rows], value)?, glsl);
            }
        )*};
    }
    vectors!(f32, "float", "vec"; i32, "int", "ivec"; u32, "uint", "uvec";);
    matrices!(2 2, 2 3, 2 4, 3 2, 3 3, 3 4, 4 2, 4 3, 4 4);
    counts(
        received(
            rig,
            "mat3[2]",
            &[2, 3, 3],
            [0, 9].map(|after| glam::Mat3A::from_cols_array(&counted(after))),
        )?,
        "Mat3A",
    );
    assert_eq!(received(rig, "bool", &[], true)?, [1]);
    assert_eq!(received(rig, "bvec3", &[3], [true, false, true])?, [1, 0, 1]);
    Ok(())
}

fn parts_of_arrays(rig: &Rig) -> Outcome {
    let parts = ["a[0]", "a[1]", "a[2]", "a[3]", "lights[1].power"].map(String::from);
    let program = showing(
        rig,
        "uniform uint a[4]; struct Light { float power; }; uniform Light lights[2]",
        &parts,
    )?;
    let pass = program.bind();
    pass.set(&program.uniform("a[0]")?, 5u32)?;
    pass.set(&program.uniform("a[2]")?, [6u32, 7])?;
    pass.set(&program.uniform("lights[1].power")?, 8.0f32)?;
    assert_eq!(shown(rig, &program, 5)?, [5, 0, 6, 7, 8]);
    refused(program.uniform::<[u32; 3]>("a"), Mismatch, &["`uint[4]`", "`[_; 4]`"]);
    refused(program.uniform::<[f32; 4]>("a"), Mismatch, &["use `[u32; 4]`"]);
    refused(program.uniform::<u32>("a"), Mismatch, &["`uniform_slice`"]);
    refused(program.uniform::<u32>("a[4]"), Inactive, &["4 active elements"]);
    Ok(())
}

fn slices(rig: &Rig) -> Outcome {
    let parts = ["bones[0][1].x", "bones[1][1].x", "bones[2][1].x", "lone"].map(String::from);
    let program = showing(rig, "uniform mat2 bones[3]; uniform float lone", &parts)?;
    let bones =
        |numbers: &[f32]| -> Vec<_> { numbers.iter().map(|&x| [[0.0; 2], [x, 0.0]]).collect() };
    let (all, last) = (program.uniform_slice("bones")?, program.uniform_slice("bones[2]")?);
    let pass = program.bind();
    pass.set_slice(&all, &bones(&[1.0, 2.0, 3.0]))?;
    pass.set_slice(&all, &bones(&[4.0]))?;
    pass.set_slice(&all, &[])?;
    pass.set_slice(&last, &bones(&[5.0]))?;
    refused(pass.set_slice(&all, &bones(&[9.0; 4])), Range, &["has 3 elements", "given 4"]);
    refused(pass.set_slice(&last, &bones(&[9.0; 2])), Range, &["`bones[2]`", "given 2"]);
    assert_eq!(shown(rig, &program, 4)?, [4, 2, 5, 0]);
    // These have padding, so they are converted first.
    let lamps =
        showing(rig, "uniform vec3 lamps[2]", &["lamps[0].z", "lamps[1].x"].map(String::from))?;
    let padded = lamps.uniform_slice("lamps")?;
    lamps.bind().set_slice(&padded, &[glam::Vec3A::splat(6.0), glam::Vec3A::splat(7.0)])?;
    lamps.bind().set_slice(&padded, &[glam::Vec3A::splat(8.0)])?;
    assert_eq!(shown(rig, &lamps, 2)?, [8, 7]);
    refused(program.uniform_slice::<f32>("bones"), Mismatch, &["`mat2[3]`"]);
    refused(program.uniform_slice::<f32>("lone"), Mismatch, &["is a `float`", "`[f32]`"]);
    Ok(())
}

fn mistakes(rig: &Rig) -> Outcome {
    let declarations = "uniform vec3 sunlight; uniform float idle; uniform sampler2D image; uniform Block { float held; }";
    let parts = ["sunlight.x", "textureSize(image, 0).x", "held"].map(String::from);
    let (program, other) =
        (showing(rig, declarations, &parts)?, showing(rig, declarations, &parts)?);
    refused(program.uniform::<[f32; 4]>("sunlight"), Mismatch, &["`vec3`", "use `[f32; 3]`"]);
    refused(program.uniform::<[f32; 3]>("sunlihgt"), Inactive, &["did you mean `sunlight`?"]);
    refused(program.uniform::<f32>("idle"), Inactive, &["no active uniform `idle`"]);
    assert!(program.uniform_if_active::<f32>("idle")?.is_none());
    assert!(program.uniform_if_active::<[f32; 3]>("sunlight")?.is_some());
    refused(program.uniform_if_active::<f32>("sunlight"), Mismatch, &["`vec3`"]);
    refused(program.uniform::<f32>("held"), Mismatch, &["in a block"]);
    refused(program.uniform::<u32>("image"), Mismatch, &["`sampler`", "use `i32`"]);
    for name in ["", "sunlight\0", "sunlight[0]", "sunlight[\0]", "햇빛"] {
        refused(program.uniform::<[f32; 3]>(name), Inactive, &["no active uniform"]);
    }
    let image = program.uniform::<i32>("image")?;
    program.bind().set(&image, 3)?;
    refused(program.bind().set(&image, glow::TEXTURE0 as i32), Range, &["unit 33984"]);
    refused(program.bind().set(&image, -1), Range, &["unit -1"]);
    refused(other.bind().set(&image, 0), Foreign, &["`image`", "another program"]);
    Ok(())
}

fn arrays_have_their_declared_length(rig: &Rig) -> Outcome {
    // Mesa keeps only the first 6 of `level`.
    let declarations = "const int N = 4; uniform float level[12]; uniform uint w[N]";
    let program = showing(rig, declarations, &["level[5]", "w[3]"].map(String::from))?;
    let (level, pass) = (program.uniform_slice("level")?, program.bind());
    let counted: Vec<_> = (1..=13u8).map(f32::from).collect();
    pass.set_slice(&level, &counted[..12])?;
    refused(pass.set_slice(&level, &counted), Range, &["has 12", "given 13"]);
    pass.set(&program.uniform("w")?, [1u32, 2, 3, 4])?;
    assert_eq!(shown(rig, &program, 2)?, [6, 4]);
    pass.set(&program.uniform("level")?, [9.0f32; 12])?;
    pass.set_slice(&program.uniform_slice("w[2]")?, &[7u32, 8])?;
    assert_eq!(shown(rig, &program, 2)?, [9, 8]);
    refused(program.uniform::<[u32; 64]>("w"), Mismatch, &["has 4 elements", "has 64"]);
    refused(program.uniform::<[u32; 3]>("w[2]"), Mismatch, &["has 2 elements"]);
    refused(program.uniform::<[f32; 13]>("level"), Mismatch, &["has 12 elements"]);
    Ok(())
}

fn structs_and_blocks_are_not_inactive(rig: &Rig) -> Outcome {
    let declarations =
        "struct Light { float power; float range; }; uniform Light sun, lamps[20], idle;
        uniform Frame { float time; } frame";
    let parts =
        ["sun.power + sun.range", "lamps[gl_VertexID].power", "frame.time"].map(String::from);
    let program = showing(rig, declarations, &parts)?;
    let find = |name| program.uniform_if_active::<f32>(name);
    refused(find("sun"), Mismatch, &["`sun.power`, `sun.range`"]);
    refused(find("lamps[1]"), Mismatch, &["each of `lamps[1].power`"]);
    refused(find("lamps"), Mismatch, &["`lamps[0].power`", " more"]);
    for block in ["Frame", "frame"] {
        refused(find(block), Mismatch, &["is a uniform block"]);
        refused(program.uniform::<f32>(&format!("{block}.time")), Mismatch, &["in a block"]);
    }
    for absent in ["idle", "su", "sun.glow"] {
        assert!(find(absent)?.is_none(), "{absent}");
    }
    let listed = program.uniform::<f32>("nothing_like_it").unwrap_err().to_string();
    assert!(listed.contains(" more") && listed.len() < 600, "{listed}");
    Ok(())
}
