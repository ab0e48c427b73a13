//! No query writes past its output, panics or runs unbounded, whatever the driver reports.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use glow::HasContext;
use instancing_core::ErrorKind::{Mismatch, Unsupported};
use instancing_core::glsl::Headers;
use instancing_core::{Api, Block, Program, UniformBlock, VertexArray};
use suite::fixtures::{bind_user_buffer, create_buffer, link_compute};
use suite::probe::{COPY, Each, ONE, SHOW, Vertex, counting};
use suite::requirements::{GL_4_0, Requirement};
use suite::{Outcome, Rig, refused};

use crate::mocks::{GL_BACKEND, run_with_faulty_driver};
use crate::spy::{self, Call};

suite::cases![
    int64_uniforms_are_not_samplers if INT64,
    int64_block_member_is_not_ignored if INT64,
    unknown_uniform_type_is_not_a_sampler,
    matrix_reported_as_sampler_does_not_overflow,
    understated_block_member_count_does_not_overflow,
    invalid_counts_and_lengths_are_survived if GL_BACKEND,
];

const INT64: Requirement = Requirement {
    description: "GL 4.0 with GL_ARB_gpu_shader_int64",
    is_met: |rig| {
        (GL_4_0.is_met)(rig) && rig.glow.supported_extensions().contains("GL_ARB_gpu_shader_int64")
    },
};

const INT64_PREAMBLE: &str = "#version 400\n#extension GL_ARB_gpu_shader_int64 : require\n";
const UNKNOWN_TYPE: u32 = 0x7777;

#[derive(UniformBlock)]
struct Frame {
    time: u32,
}

fn create_vertex_source(declarations: &str, value: &str) -> String {
    format!(
        "{declarations}
         layout(location = 0) in uint vertex; {SHOW}
         void main() {{ show(vertex, uvec4({value})); }}"
    )
}

fn link(rig: &Rig, declarations: &str, value: &str) -> Outcome<Program<Vertex>> {
    Program::new(&rig.gl, &create_vertex_source(declarations, value), COPY)
}

fn read_first_pixel(rig: &Rig, program: &Program<Vertex>) -> Outcome<u32> {
    let array = VertexArray::new(&rig.gl, &counting(&rig.gl, 1)?)?;
    Ok(rig.words(|| program.bind().draw(&array, ONE))?[0][0])
}

#[track_caller]
fn assert_not_settable_as_int(program: &Program<Vertex>, name: &str) {
    let error = program.uniform::<i32>(name).unwrap_err();
    assert!(matches!(error.kind(), Mismatch | Unsupported), "{error}");
    assert!(error.to_string().contains(name), "{error}");
}

fn int64_uniforms_are_not_samplers(rig: &Rig) -> Outcome {
    let declarations = format!(
        "{INT64_PREAMBLE}uniform u64vec4 seed = u64vec4(1, 2, 3, 4);
         uniform int64_t steps[2] = int64_t[2](10l, 20l); uniform sampler2D albedo;"
    );
    let value = "uint(seed.w) + uint(steps[vertex]) + uint(texture(albedo, vec2(0)).x)";
    let program = link(rig, &declarations, value)?;
    assert_eq!(read_first_pixel(rig, &program)?, 14);
    assert_not_settable_as_int(&program, "seed");
    assert_not_settable_as_int(&program, "steps[1]");
    Ok(())
}

fn int64_block_member_is_not_ignored(rig: &Rig) -> Outcome {
    let declarations =
        format!("{INT64_PREAMBLE}layout(std140) uniform Frame {{ uint time; uint64_t seed; }};");
    let program = link(rig, &declarations, "time + uint(seed)")?;
    let block = Block::new(&rig.gl, &Frame { time: 1 })?;
    refused(program.attach("Frame", &block), Mismatch, &["`seed`"]);
    Ok(())
}

/// Links a program with a sampler and a `mat4` that the driver reports as `reported_type`.
fn link_with_misreported_matrix(rig: &Rig, reported_type: u32) -> Outcome<Program<Vertex>> {
    spy::set(move |call| {
        (call.name == "GetActiveUniform").then(|| {
            call.forward();
            let uniform_type = unsafe { &mut *(call.arguments[5] as *mut u32) };
            if *uniform_type == gl::FLOAT_MAT4 {
                *uniform_type = reported_type;
            }
            0
        })
    });
    let value = "7.0 + model[3][3] + texture(albedo, vec2(0)).x";
    link(rig, "uniform mat4 model; uniform sampler2D albedo;", value)
}

fn unknown_uniform_type_is_not_a_sampler(rig: &Rig) -> Outcome {
    let program = link_with_misreported_matrix(rig, UNKNOWN_TYPE)?;
    assert_not_settable_as_int(&program, "model");
    assert_eq!(read_first_pixel(rig, &program)?, 7);
    Ok(())
}

/// `glGetUniformiv` takes no size, and writes 16 integers here.
fn matrix_reported_as_sampler_does_not_overflow(rig: &Rig) -> Outcome {
    let program = link_with_misreported_matrix(rig, gl::SAMPLER_CUBE)?;
    program.bind().set(&program.uniform("albedo")?, 1)?;
    assert_eq!(read_first_pixel(rig, &program)?, 7);
    Ok(())
}

/// `GL_UNIFORM_BLOCK_ACTIVE_UNIFORM_INDICES` takes no size, and writes an index for each member.
fn understated_block_member_count_does_not_overflow(rig: &Rig) -> Outcome {
    let members: String = (0..200).map(|index| format!("uint member{index};")).collect();
    let declaration = format!("layout(std140) uniform Frame {{ uint time; {members} }};");
    let block = Block::new(&rig.gl, &Frame { time: 1 })?;
    for count in [0, 1] {
        let query = Query::new("GetActiveUniformBlockiv", gl::UNIFORM_BLOCK_ACTIVE_UNIFORMS, 3);
        spy::set(move |call| query.replace_output(call, count));
        refused(link(rig, &declaration, "time")?.attach("Frame", &block), Mismatch, &["Frame"]);
    }
    Ok(())
}

/// One integer that a reflection function returns through a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Query {
    function: &'static str,
    /// The `pname` or property, or 0 if the function has none.
    parameter: u32,
    output_index: usize,
}

impl Query {
    fn new(function: &'static str, parameter: u32, output_index: usize) -> Self {
        Self { function, parameter, output_index }
    }

    fn list_outputs(call: Call<'_>) -> Vec<Self> {
        let get_argument = |index: usize| call.arguments[index] as u32;
        let (parameter, output_indices): (u32, &[usize]) = match call.name {
            "GetProgramiv" | "GetShaderiv" => (get_argument(1), &[2]),
            "GetActiveUniformBlockiv" | "GetProgramInterfaceiv" => (get_argument(2), &[3]),
            "GetActiveUniformsiv" if get_argument(1) > 0 => (get_argument(3), &[4]),
            "GetProgramResourceiv" if get_argument(5) > 0 => {
                (unsafe { *(call.arguments[4] as *const u32) }, &[6, 7])
            }
            "GetActiveUniform" | "GetActiveAttrib" => (0, &[3, 4, 5]),
            "GetShaderInfoLog" | "GetProgramInfoLog" | "GetShaderSource" | "GetAttachedShaders" => {
                (0, &[2])
            }
            "GetActiveUniformBlockName" => (0, &[3]),
            "GetProgramResourceName" => (0, &[4]),
            _ => (0, &[]),
        };
        let output_indices = output_indices.iter().filter(|&&index| call.arguments[index] != 0);
        output_indices.map(|&index| Self::new(call.name, parameter, index)).collect()
    }

    fn replace_output(self, call: Call<'_>, value: i32) -> Option<u64> {
        Self::list_outputs(call).contains(&self).then(|| {
            call.forward();
            unsafe { (call.arguments[self.output_index] as *mut i32).write(value) };
            0
        })
    }
}

const DECLARATIONS: &str = "uniform sampler2D maps[2]; uniform samplerCube sky;
    uniform uint weights[3]; layout(std140) uniform Frame { uint time; };
    layout(std140) uniform Scene { mat4 lights[2]; };";
const VALUE: &str = "textureSize(maps[1], 0).x + textureSize(sky, 0).x, weights[2], time,
    lights[1][0].x";

fn use_program(rig: &Rig, program: &Program<Vertex>) -> Outcome {
    let _scene = bind_user_buffer(rig, gl::UNIFORM_BUFFER, 0, &[0; 30])?;
    _ = program.uniform::<[u32; 3]>("weights");
    _ = program.uniform::<u32>("weights[2]");
    _ = program.uniform::<u32>("missing");
    program.attach("Frame", &Block::new(&rig.gl, &Frame { time: 1 })?)?;
    program.bind().set(&program.uniform("sky")?, 1)?;
    // `Scene` has too small a buffer, so the error needs its name and its members.
    _ = read_first_pixel(rig, program);
    let _scene = bind_user_buffer(rig, gl::UNIFORM_BUFFER, 0, &[0; 32])?;
    read_first_pixel(rig, program).map(drop)
}

fn link_user_program(rig: &Rig) -> glow::Program {
    let gl = &rig.glow;
    let version = if rig.gl.capabilities().api == Api::Gl { "330" } else { "300 es" };
    let vertex = create_vertex_source(DECLARATIONS, VALUE);
    unsafe {
        let program = gl.create_program().unwrap();
        for (stage, text) in [(gl::VERTEX_SHADER, &*vertex), (gl::FRAGMENT_SHADER, COPY)] {
            let shader = gl.create_shader(stage).unwrap();
            gl.shader_source(shader, &format!("#version {version}\nprecision highp int;\n{text}"));
            gl.compile_shader(shader);
            gl.attach_shader(program, shader);
        }
        gl.link_program(program);
        program
    }
}

fn use_compute_program(rig: &Rig) -> Outcome {
    let declarations = "#include <result>
        layout(std430, binding = 0) buffer Totals { uint totals[]; };
        layout(binding = 0) uniform atomic_uint hit_count;";
    let headers = Headers::new().add_storage::<Each>("result", "result");
    let body = "result_store(0, Each(totals[0] + atomicCounter(hit_count)))";
    let program = link_compute(rig, headers, declarations, body)?;
    let totals = bind_user_buffer(rig, gl::SHADER_STORAGE_BUFFER, 0, &[0; 4])?;
    let _counter = bind_user_buffer(rig, gl::ATOMIC_COUNTER_BUFFER, 0, &[0; 4])?;
    _ = program.attach("Totals", &totals);
    program.attach("result", &create_buffer(rig, &[])?)?;
    program.bind().dispatch([1, 1, 1])
}

/// Makes the library reflect each kind of program, and read both kinds of log.
fn reflect_programs(rig: &Rig, user_program: glow::Program) -> Outcome {
    _ = link(rig, "", "undeclared");
    _ = Program::<()>::new(&rig.gl, "void undefined(); void main() { undefined(); }", COPY);
    let outcomes = [
        link(rig, DECLARATIONS, VALUE).and_then(|program| use_program(rig, &program)),
        unsafe { Program::from_glow(&rig.gl, user_program) }
            .and_then(|program| use_program(rig, &program)),
        if rig.gl.capabilities().compute { use_compute_program(rig) } else { Ok(()) },
    ];
    outcomes.into_iter().collect()
}

/// Replaces each output in turn. glow sizes its own strings, so this cannot apply to it.
fn invalid_counts_and_lengths_are_survived(rig: &Rig) -> Outcome {
    const MAX_CALL_COUNT: u32 = 2_000_000;
    const MAX_ALLOCATED_BYTES: u64 = 48 << 20;
    let user_program = link_user_program(rig);
    let queries = Rc::new(RefCell::new(BTreeSet::new()));
    let recorded_queries = Rc::clone(&queries);
    spy::set(move |call| {
        recorded_queries.borrow_mut().extend(Query::list_outputs(call));
        None
    });
    reflect_programs(rig, user_program)?;
    assert!(queries.borrow().len() > 20, "{queries:x?}");

    let survives = |query: Query, value| {
        let mut call_count = 0;
        let mock = move |call: Call<'_>| {
            call_count += 1;
            assert!(call_count < MAX_CALL_COUNT, "unbounded calls after {value} from {query:x?}");
            // The checks have false data, so the shaders must not run.
            if call.is_draw_or_dispatch() { Some(0) } else { query.replace_output(call, value) }
        };
        let reflect = AssertUnwindSafe(|| _ = reflect_programs(rig, user_program));
        let mut has_panicked = false;
        let allocations = run_with_faulty_driver(rig, mock, || {
            allocation_counter::measure(|| has_panicked = catch_unwind(reflect).is_err())
        });
        !has_panicked && allocations.bytes_max < MAX_ALLOCATED_BYTES
    };
    let find_failure = |query| {
        let mut values = [0, 1, 1 << 26, -1, i32::MAX].into_iter();
        values.find(|&value| !survives(query, value)).map(|value| format!("{query:x?}: {value}"))
    };
    let failures: Vec<_> = queries.take().into_iter().filter_map(find_failure).collect();
    assert!(failures.is_empty(), "panics or unbounded allocations: {failures:#?}");
    Ok(())
}
