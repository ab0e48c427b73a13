//! `attach` accepts each name that an included header declares, even if the driver dropped it.

use instancing_core::ErrorKind::Inactive;
use instancing_core::glsl::Headers;
use instancing_core::{Block, CountedDraws, Program, Shaders, UniformBlock, VertexArray};
use suite::fixtures::{create_buffer, link_compute, read_values};
use suite::probe::{COPY, Each, ONE, SHOW};
use suite::{Outcome, Rig, refused};

use crate::mocks::run_with_dropped_source;

suite::cases![dropped_block_is_accepted, dropped_storage_and_counter_are_accepted if COMPUTE];

#[derive(UniformBlock)]
struct Camera {
    zoom: u32,
}

#[derive(UniformBlock)]
struct Fog {
    density: u32,
}

/// Mesa keeps unused std140 and std430 blocks, so the mock drops the text between these.
const MARKERS: [&str; 2] = ["const int first_marker = 0;", "const int last_marker = 0;"];

fn mark_for_dropping(includes: &str) -> String {
    [MARKERS[0], includes, MARKERS[1]].join("\n")
}

fn dropped_block_is_accepted(rig: &Rig) -> Outcome {
    let include = mark_for_dropping("#include <camera>");
    let vertex = format!("{include}\n{SHOW} void main() {{ show(0u, uvec4(5)); }}");
    let headers = Headers::new().add_block::<Camera>("camera").add_block::<Fog>("fog");
    let link = || Program::<()>::link(&rig.gl, &Shaders::new(vertex, COPY).headers(headers));
    let program = run_with_dropped_source(rig, MARKERS, link)?;
    let camera = Block::new(&rig.gl, &Camera { zoom: 1 })?;
    (0..2).try_for_each(|_| program.attach("Camera", &camera))?;
    refused(program.attach("Camra", &camera), Inactive, &["`Camra`", "`Camera`"]);
    refused(
        program.attach("Fog", &Block::new(&rig.gl, &Fog { density: 1 })?),
        Inactive,
        &["`Fog`"],
    );
    let array = VertexArray::new(&rig.gl, ())?;
    assert_eq!(rig.words(|| program.bind().draw(&array, ONE))?[0], [5; 4]);
    Ok(())
}

fn dropped_storage_and_counter_are_accepted(rig: &Rig) -> Outcome {
    let headers = ["result", "unused", "omitted"]
        .into_iter()
        .fold(Headers::new(), |headers, name| headers.add_storage::<Each>(name, name))
        .add_counter("kept", "kept");
    let includes =
        format!("#include <result>\n{}", mark_for_dropping("#include <unused>\n#include <kept>"));
    let link = || link_compute(rig, headers, &includes, "result_store(0, Each(7u))");
    let program = run_with_dropped_source(rig, MARKERS, link)?;
    let (result, unused) = (create_buffer(rig, &[0])?, create_buffer(rig, &[3])?);
    let counted = CountedDraws::new(&rig.gl, &[ONE.instances(0..9)])?;
    program.attach("result", &result)?;
    program.attach("unused", &unused)?;
    program.attach("kept", &counted)?;
    refused(program.attach("omitted", &unused), Inactive, &["`omitted`"]);
    program.bind().dispatch([1, 1, 1])?;
    assert_eq!([read_values(&result)?, read_values(&unused)?], [[7], [3]]);
    assert_eq!(counted.counts()?, [0]);
    Ok(())
}
