//! A hand-declared `binding` that equals the library's first choice never aliases its resource.

use std::fmt::Debug;

use glow::{HasContext, PixelUnpackData, SHADER_STORAGE_BUFFER, TEXTURE_2D, UNIFORM_BUFFER};
use instancing_core::ErrorKind::{Mismatch, Shader, Unsupported};
use instancing_core::glsl::Headers;
use instancing_core::{Block, CountedDraws, Program, UniformBlock, VertexArray};

use crate::fixtures::{
    add_storage_version, bind_user_buffer, create_buffer, get_limit, link_compute, read_values,
};
use crate::probe::{COPY, Each, Fetched, ONE, SHOW, counting};
use crate::{Outcome, Rig};

crate::cases![
    storage_header_avoids_declared_binding if COMPUTE,
    storage_header_avoids_declared_block_array if COMPUTE,
    counter_avoids_declared_binding if COMPUTE,
    uniform_block_avoids_declared_binding if COMPUTE,
    fetch_avoids_declared_texture_unit if COMPUTE,
];

/// Asserts that `result` is `expected`, or an error that names the hand-declared resource.
#[track_caller]
fn assert_correct_or_refused<T: PartialEq + Debug>(result: Outcome<T>, expected: T, name: &str) {
    match result {
        Ok(actual) => assert_eq!(actual, expected),
        Err(error) => {
            assert!(matches!(error.kind(), Mismatch | Shader | Unsupported), "{error}");
            assert!(error.to_string().contains(name), "no {name:?} in: {error}");
        }
    }
}

fn get_highest_storage_binding(rig: &Rig) -> u32 {
    get_limit(rig, glow::MAX_SHADER_STORAGE_BUFFER_BINDINGS) - 1
}

/// Stores 7 through a header, and 9 to `target`, which `declaration` puts at the highest binding.
fn check_storage(rig: &Rig, declaration: &str, target: &str) -> Outcome {
    let binding = get_highest_storage_binding(rig);
    let _lower_buffer = bind_user_buffer(rig, SHADER_STORAGE_BUFFER, binding - 1, &[0; 4])?;
    let user_buffer = bind_user_buffer(rig, SHADER_STORAGE_BUFFER, binding, &[0; 4])?;
    let attached = create_buffer(rig, &[0; 4])?;
    let dispatch = || {
        let headers = Headers::new().add_storage::<Each>("result", "result");
        let declarations = format!("#include <result>\n{declaration}");
        let body = format!("result_store(0, Each(7u)); {target} = 9u");
        let program = link_compute(rig, headers, &declarations, &body)?;
        program.attach("result", &attached)?;
        program.bind().dispatch([1, 1, 1])?;
        Ok([read_values(&attached)?[0], read_values(&user_buffer)?[0]])
    };
    assert_correct_or_refused(dispatch(), [7, 9], "Totals");
    Ok(())
}

fn storage_header_avoids_declared_binding(rig: &Rig) -> Outcome {
    let binding = get_highest_storage_binding(rig);
    [binding.to_string(), format!("{binding:#x}"), "SLOT".to_owned()].iter().try_for_each(|text| {
        let declaration = format!(
            "#define SLOT {binding}
             layout(std430, binding = {text}) buffer Totals {{ uint totals[]; }};"
        );
        check_storage(rig, &declaration, "totals[0]")
    })
}

fn storage_header_avoids_declared_block_array(rig: &Rig) -> Outcome {
    let binding = get_highest_storage_binding(rig) - 1;
    let declaration =
        format!("layout(std430, binding = {binding}) buffer Totals {{ uint value; }} totals[2];");
    check_storage(rig, &declaration, "totals[0].value = totals[1].value")
}

/// The library's own dispatch, which clamps the counts, takes two bindings.
fn counter_avoids_declared_binding(rig: &Rig) -> Outcome {
    let highest_binding = get_highest_storage_binding(rig);
    for binding in [highest_binding - 1, highest_binding] {
        let user_buffer = bind_user_buffer(rig, SHADER_STORAGE_BUFFER, binding, &[0; 4])?;
        let counted = CountedDraws::new(&rig.gl, &[ONE.instances(0..100)])?;
        let dispatch_twice = || {
            let declarations = format!(
                "#include <kept>
                 layout(std430, binding = {binding}) buffer Totals {{ uint totals[]; }};"
            );
            let headers = Headers::new().add_counter("kept", "kept");
            let body = "kept_claim(0); totals[0] += 10u";
            let program = link_compute(rig, headers, &declarations, body)?;
            program.attach("kept", &counted)?;
            let pass = program.bind();
            (0..2).try_for_each(|_| pass.dispatch([1, 1, 1]))?;
            Ok((counted.counts()?[0], read_values(&user_buffer)?[0]))
        };
        assert_correct_or_refused(dispatch_twice(), (2, 20), "Totals");
    }
    Ok(())
}

fn uniform_block_avoids_declared_binding(rig: &Rig) -> Outcome {
    #[derive(UniformBlock)]
    struct Camera {
        zoom: u32,
    }
    let binding_count = get_limit(rig, glow::MAX_UNIFORM_BUFFER_BINDINGS);
    for binding in binding_count - 2..binding_count {
        let _user_buffer = bind_user_buffer(rig, UNIFORM_BUFFER, binding, &[9; 4])?;
        let result = create_buffer(rig, &[0; 2])?;
        let dispatch = || {
            let headers = Headers::new().add_storage::<Each>("result", "result");
            let declarations = format!(
                "#include <result>\n#include <camera>
                 layout(std140, binding = {binding}) uniform Frame {{ uint time; }};"
            );
            let body = "result_store(0, Each(zoom)); result_store(1, Each(time))";
            let program =
                link_compute(rig, headers.add_block::<Camera>("camera"), &declarations, body)?;
            program.attach("result", &result)?;
            program.attach("Camera", &Block::new(&rig.gl, &Camera { zoom: 7 })?)?;
            program.bind().dispatch([1, 1, 1])?;
            read_values(&result)
        };
        assert_correct_or_refused(dispatch(), vec![7, 9], "Frame");
    }
    Ok(())
}

fn fetch_avoids_declared_texture_unit(rig: &Rig) -> Outcome {
    let (gl, unit) = (&rig.glow, get_limit(rig, glow::MAX_COMBINED_TEXTURE_IMAGE_UNITS) - 1);
    unsafe {
        gl.active_texture(glow::TEXTURE0 + unit);
        gl.bind_texture(TEXTURE_2D, gl.create_texture().ok());
        gl.tex_storage_2d(TEXTURE_2D, 1, glow::R32UI, 1, 1);
        let texel = PixelUnpackData::Slice(Some(bytemuck::bytes_of(&9_u32)));
        gl.tex_sub_image_2d(
            TEXTURE_2D,
            0,
            0,
            0,
            1,
            1,
            glow::RED_INTEGER,
            glow::UNSIGNED_INT,
            texel,
        );
        for filter in [glow::TEXTURE_MIN_FILTER, glow::TEXTURE_MAG_FILTER] {
            gl.tex_parameter_i32(TEXTURE_2D, filter, glow::NEAREST as i32);
        }
        gl.active_texture(glow::TEXTURE0);
    }
    let vertex = format!(
        "#pragma vertex_layout
         layout(binding = {unit}) uniform highp usampler2D palette; {SHOW}
         void main() {{ show(0u, uvec4(first, texelFetch(palette, ivec2(0), 0).x, 0, 0)); }}"
    );
    let [vertex, fragment] = [&vertex, COPY].map(|text| add_storage_version(rig, text));
    let array = VertexArray::<Fetched>::new(&rig.gl, &counting(&rig.gl, 8)?)?;
    let draw = || {
        let program = Program::new(&rig.gl, &vertex, &fragment)?;
        Ok(rig.words(|| program.bind().draw(&array, ONE.instances(7..8)))?[0])
    };
    assert_correct_or_refused(draw(), [7, 9, 0, 0], "palette");
    Ok(())
}
