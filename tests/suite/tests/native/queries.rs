//! What programs ask GL, and when.

use glow::HasContext;
use instancing_core::{Api, Draw, Program, VertexArray};
use suite::probe::{COPY, SHOW, Vertex, counting};
use suite::{Outcome, Rig};

use crate::spy;

suite::cases![
    looking_up_a_uniform_is_one_call,
    a_steady_pass_asks_at_most_for_the_point_size,
    the_users_error_is_kept
];

fn showing(rig: &Rig, declarations: &str, value: &str) -> Outcome<Program<Vertex>> {
    let source = format!(
        "#pragma vertex_layout\n{declarations}; {SHOW} void main() {{ show(vertex, uvec4({value})); }}"
    );
    Program::new(&rig.gl, &source, COPY)
}

fn looking_up_a_uniform_is_one_call(rig: &Rig) -> Outcome {
    let lights = "struct Light { float power; }; uniform Light lights[100]";
    let program = showing(rig, lights, "lights[vertex].power")?;
    let find = |index| program.uniform::<f32>(&format!("lights[{index}].power")).map(drop);
    assert_eq!(spy::calls(|| (0..100).try_for_each(find))?, ["GetUniformLocation"; 100]);
    Ok(())
}

fn a_steady_pass_asks_at_most_for_the_point_size(rig: &Rig) -> Outcome {
    let samplers = "uniform sampler2D map; uniform samplerCube sky";
    let program = showing(rig, samplers, "textureSize(map, 0), textureSize(sky, gl_VertexID)")?;
    let (sky, array) =
        (program.uniform("sky")?, VertexArray::new(&rig.gl, &counting(&rig.gl, 9)?)?);
    let frame = || {
        let pass = program.bind();
        (1..5).try_for_each(|unit| {
            pass.set(&sky, unit)?;
            pass.draw(&array, Draw::points().base_vertex(2))?;
            pass.draw_many(&array, &[Draw::points(); 2])
        })
    };
    (0..4).try_for_each(|_| frame())?;
    assert_eq!(allocation_counter::measure(|| frame().unwrap()).count_total, 0);
    let mut asked = spy::omit_allocation_checks(spy::calls(frame)?);
    asked.retain(|name| name.starts_with("Get") || name.starts_with("Is"));
    let is_desktop = rig.gl.capabilities().api == Api::Gl;
    assert_eq!(asked, ["IsEnabled"][..is_desktop.into()]);
    Ok(())
}

fn the_users_error_is_kept(rig: &Rig) -> Outcome {
    let program = showing(rig, "uniform Frame { uint time; }", "time")?;
    let array = VertexArray::new(&rig.gl, &counting(&rig.gl, 1)?)?;
    unsafe {
        rig.glow.disable(glow::DEBUG_OUTPUT);
        rig.glow.enable(0);
    }
    assert!(program.bind().draw(&array, Draw::points()).is_err());
    assert_eq!(unsafe { rig.glow.get_error() }, glow::INVALID_ENUM);
    Ok(())
}
