//! Geometry and tessellation stages, and transform feedback.

use glow::HasContext;
use instancing_core::ErrorKind::{Shader, Unsupported};
use instancing_core::{Api, Draw, Program, Shaders};

use super::{Point, drawn, one_point};
use crate::cases::WHITE;
use crate::probe::{COPY, SHOW};
use crate::requirements::{Requirement, has_version};
use crate::{Outcome, Rig, refused};

crate::cases![
    unsupported_geometry_stage_is_refused unless GEOMETRY,
    unsupported_tessellation_stages_are_refused unless TESSELLATION_VERSION,
    a_geometry_stage_draws if GEOMETRY,
    tessellation_stages_link if TESSELLATION,
    feedback_is_interleaved,
];

const PASS_ON: &str = "#pragma vertex_layout
    flat out uvec4 given;
    void main() { given = uvec4(position, id, STEP); gl_Position = vec4(0, 0, 0, 1); }";

/// Unlike `TESSELLATION`, this holds on softpipe, where the library accepts the stages.
const TESSELLATION_VERSION: Requirement =
    Requirement { description: "GL 4.0 or ES 3.2", is_met: |rig| has_version(rig, (4, 0), (3, 2)) };

fn unsupported_geometry_stage_is_refused(rig: &Rig) -> Outcome {
    let shaders = Shaders::new(PASS_ON, COPY).geometry("void main() {}").define("STEP", 1);
    let expected = ["geometry shader needs ES 3.2", "context has ES 3."];
    refused(drawn(rig, &shaders), Unsupported, &expected);
    Ok(())
}

fn unsupported_tessellation_stages_are_refused(rig: &Rig) -> Outcome {
    let shaders = Shaders::new(PASS_ON, COPY).tessellation("void main() {}", "void main() {}");
    let program = Program::<Point>::link(&rig.gl, &shaders.define("STEP", 1));
    refused(program, Unsupported, &["tessellation control shader needs"]);
    Ok(())
}

fn a_geometry_stage_draws(rig: &Rig) -> Outcome {
    let geometry = format!(
        "layout(points) in; layout(points, max_vertices = 2) out; flat in uvec4 given[]; {}
         void main() {{ for (int i = 0; i < 2; i++) {{ show(uint(i), given[0] + uint(i * STEP)); EmitVertex(); }} }}",
        SHOW.replace("gl_PointSize = 1.0;", "")
    );
    let shaders = Shaders::new(PASS_ON, COPY).geometry(geometry).define("STEP", 10);
    assert_eq!(drawn(rig, &shaders)?[..3], [[3, 4, 5, 10], [13, 14, 15, 20], [0; 4]]);
    refused(
        drawn(rig, &shaders.geometry("\n\ntypo typo;")),
        Shader,
        &["the geometry shader", "line 3 | typo"],
    );
    Ok(())
}

fn tessellation_stages_link(rig: &Rig) -> Outcome {
    let control = "layout(vertices = 1) out; flat in uvec4 given[]; patch out uvec4 kept;
        void main() { kept = given[0]; gl_TessLevelOuter[0] = 1.0; gl_TessLevelOuter[1] = float(STEP); }";
    let evaluation = "layout(isolines, point_mode) in; patch in uvec4 kept; flat out uvec4 seen;
        void main() { seen = kept; gl_Position = vec4(gl_TessCoord, 1); }";
    let link = |control: &str, evaluation: &str| {
        let shaders = Shaders::new(PASS_ON, COPY).tessellation(control, evaluation);
        Program::<Point>::link(&rig.gl, &shaders.define("STEP", 2))
    };
    link(control, evaluation)?;
    refused(link("\ntypo typo;", evaluation), Shader, &["control shader", "line 2 | typo"]);
    refused(link(control, "typo typo;"), Shader, &["evaluation shader", "line 1 | typo"]);
    Ok(())
}

fn feedback_is_interleaved(rig: &Rig) -> Outcome {
    let vertex = "#pragma vertex_layout
        out vec2 moved; out float unused; out float mass;
        void main() { moved = position + 0.5; mass = float(id); unused = 9.0; gl_Position = vec4(0); }";
    let link =
        |names| Program::<Point>::link(&rig.gl, &Shaders::new(vertex, WHITE).feedback(names));
    let program = link(&["mass", "moved"])?;
    let array = one_point(rig)?;
    let (gl, target) = (&rig.glow, glow::TRANSFORM_FEEDBACK_BUFFER);
    let mut captured = [0.0_f32; 3];
    rig.picture(|| unsafe {
        let buffer = gl.create_buffer().ok();
        gl.bind_buffer_base(target, 0, buffer);
        gl.buffer_data_size(target, 12, glow::STREAM_READ);
        let pass = program.bind();
        gl.begin_transform_feedback(glow::POINTS);
        pass.draw(&array, Draw::points())?;
        gl.end_transform_feedback();
        let bytes = bytemuck::cast_slice_mut(&mut captured);
        if rig.gl.capabilities().api == Api::WebGl {
            gl.get_buffer_sub_data(target, 0, bytes);
        } else {
            gl.map_buffer_range(target, 0, 12, glow::MAP_READ_BIT).copy_to(bytes.as_mut_ptr(), 12);
            gl.unmap_buffer(target);
        }
        gl.delete_buffer(buffer.unwrap());
        Ok(())
    })?;
    assert_eq!(captured, [5.0, 3.5, 4.5]);
    refused(link(&["speed"]), Shader, &["do not link", "speed"]);
    refused(link(&["mass, moved"]), Shader, &["\"mass, moved\"", "one name in each"]);
    Ok(())
}
