//! A hand-declared buffer resource that a shader uses needs a large enough buffer of the user's.

use glow::{ATOMIC_COUNTER_BUFFER, SHADER_STORAGE_BUFFER, UNIFORM_BUFFER};
use instancing_core::ErrorKind::Mismatch;
use instancing_core::glsl::Headers;
use instancing_core::{Block, Buffer, Program, UniformBlock, VertexArray, VertexLayout};

use crate::fixtures::{
    DrawPath, FRAGMENT_STORAGE, add_storage_version, bind_user_buffer, create_buffer, get_limit,
    link_compute, read_values,
};
use crate::probe::{Each, Fetched, ONE, SHOW, counting};
use crate::requirements::Requirement;
use crate::{Outcome, Rig, refused};

crate::cases![
    dispatch_needs_storage_block if COMPUTE,
    dispatch_needs_each_storage_block_of_an_array if COMPUTE,
    dispatch_needs_each_uniform_block_of_an_array if COMPUTE,
    dispatch_needs_the_last_double_of_a_uniform_block if COMPUTE if DOUBLES,
    dispatch_needs_the_last_row_of_a_row_major_matrix if COMPUTE,
    dispatch_needs_the_last_row_of_a_stored_matrix if COMPUTE,
    dispatch_needs_the_last_element_of_a_stored_array if COMPUTE,
    dispatch_needs_atomic_counter_buffer if COMPUTE,
    draw_needs_storage_block if FRAGMENT_STORAGE,
    draw_needs_each_storage_block_of_an_array if FRAGMENT_STORAGE,
    draw_needs_atomic_counter_buffer if FRAGMENT_STORAGE if FRAGMENT_ATOMIC_COUNTERS,
    unused_resources_need_no_buffer if COMPUTE,
    storage_attached_to_another_program_is_not_inherited if COMPUTE,
    block_attached_to_another_program_is_not_inherited if COMPUTE,
];

const FRAGMENT_ATOMIC_COUNTERS: Requirement = Requirement {
    description: "atomic counters in the fragment stage",
    is_met: |rig| get_limit(rig, glow::MAX_FRAGMENT_ATOMIC_COUNTERS) > 0,
};

/// A declaration whose `expression` reads the fourth word of the buffer at `binding`.
struct Resource {
    declaration: &'static str,
    expression: &'static str,
    name: &'static str,
    target: u32,
    binding: u32,
}

const STORAGE_BLOCK: Resource = Resource {
    declaration: "layout(std430, binding = 1) readonly buffer Totals { uvec4 totals; };",
    expression: "totals.w",
    name: "Totals",
    target: SHADER_STORAGE_BUFFER,
    binding: 1,
};

const STORAGE_BLOCK_ARRAY: Resource = Resource {
    declaration: "layout(std430, binding = 0) readonly buffer Cells { uvec4 value; } cells[2];",
    expression: "cells[0].value.w + cells[1].value.w",
    name: "Cells",
    ..STORAGE_BLOCK
};

const UNIFORM_BLOCK_ARRAY: Resource = Resource {
    declaration: "layout(std140, binding = 0) uniform Cells { uvec4 value; } cells[2];",
    target: UNIFORM_BUFFER,
    ..STORAGE_BLOCK_ARRAY
};

const ATOMIC_COUNTER: Resource = Resource {
    declaration: "layout(binding = 0, offset = 12) uniform atomic_uint hit_count;",
    expression: "atomicCounter(hit_count)",
    name: "hit_count",
    target: ATOMIC_COUNTER_BUFFER,
    binding: 0,
};

impl Resource {
    /// `read` runs the shader, and returns the value of `expression`.
    fn check_binding(&self, rig: &Rig, read: impl Fn() -> Outcome<u32>) -> Outcome {
        let bind = |binding, values: &[u32]| bind_user_buffer(rig, self.target, binding, values);
        let _lower_buffers: Vec<_> =
            (0..self.binding).map(|binding| bind(binding, &[0; 4])).collect::<Outcome<_>>()?;
        // A refusal must not count as the check of the first use.
        for _ in 0..2 {
            refused(read(), Mismatch, &[self.name]);
        }
        let _short_buffer = bind(self.binding, &[1, 2])?;
        refused(read(), Mismatch, &[self.name, "8"]);
        let _buffer = bind(self.binding, &[1, 2, 3, 4])?;
        assert_eq!(read()?, 4);
        Ok(())
    }

    fn check_dispatch(&self, rig: &Rig) -> Outcome {
        let declarations = format!("#include <result>\n{}", self.declaration);
        let body = format!("result_store(0, Each({}))", self.expression);
        let program = link_compute(rig, create_result_header(), &declarations, &body)?;
        let result = create_buffer(rig, &[0])?;
        program.attach("result", &result)?;
        self.check_binding(rig, || {
            program.bind().dispatch([1, 1, 1])?;
            Ok(read_values(&result)?[0])
        })
    }

    fn check_draws(&self, rig: &Rig) -> Outcome {
        let gl = &rig.gl;
        self.check_paths(rig, &VertexArray::<Each>::new(gl, &counting(gl, 1)?)?)?;
        self.check_paths(rig, &VertexArray::<Fetched>::new(gl, &counting(gl, 1)?)?)
    }

    fn check_paths<L: VertexLayout>(&self, rig: &Rig, array: &VertexArray<L>) -> Outcome {
        let Self { declaration, expression, .. } = self;
        let vertex =
            format!("#pragma vertex_layout\n{SHOW} void main() {{ show(first, uvec4(0)); }}");
        let fragment = format!(
            "{declaration} out uvec4 words; void main() {{ words = uvec4({expression}); }}"
        );
        let [vertex, fragment] = [vertex, fragment].map(|text| add_storage_version(rig, &text));
        DrawPath::list_supported::<L>(rig).iter().try_for_each(|path| {
            let program = Program::new(&rig.gl, &vertex, &fragment)?;
            self.check_binding(rig, || {
                Ok(rig.words(|| path.submit(rig, &program, array, ONE))?[0][0])
            })
        })
    }
}

fn create_result_header() -> Headers {
    Headers::new().add_storage::<Each>("result", "result")
}

fn dispatch_needs_storage_block(rig: &Rig) -> Outcome {
    STORAGE_BLOCK.check_dispatch(rig)
}

fn dispatch_needs_each_storage_block_of_an_array(rig: &Rig) -> Outcome {
    STORAGE_BLOCK_ARRAY.check_dispatch(rig)
}

fn dispatch_needs_each_uniform_block_of_an_array(rig: &Rig) -> Outcome {
    UNIFORM_BLOCK_ARRAY.check_dispatch(rig)
}

/// The only `member` of a block for `target` ends after `word_count` words, and `expression` reads its end.
fn check_block_end(
    rig: &Rig,
    target: u32,
    member: &str,
    expression: &str,
    word_count: usize,
) -> Outcome {
    let storage = if target == UNIFORM_BUFFER { "uniform" } else { "buffer" };
    let declarations = format!(
        "#include <result>
         struct Pair {{ vec4 low; float high; }};
         layout(std140, binding = 0) {storage} Tail {{ {member}; }};"
    );
    let body = format!("result_store(0, Each(uint({expression})))");
    let program = link_compute(rig, create_result_header(), &declarations, &body)?;
    let result = create_buffer(rig, &[9])?;
    program.attach("result", &result)?;
    let _short_buffer = bind_user_buffer(rig, target, 0, &vec![0; word_count - 1])?;
    refused(program.bind().dispatch([1, 1, 1]), Mismatch, &["Tail"]);
    let _buffer = bind_user_buffer(rig, target, 0, &vec![0; word_count])?;
    program.bind().dispatch([1, 1, 1])?;
    assert_eq!(read_values(&result)?, [0]);
    Ok(())
}

fn dispatch_needs_the_last_double_of_a_uniform_block(rig: &Rig) -> Outcome {
    check_block_end(rig, UNIFORM_BUFFER, "dvec2 pair", "pair.y", 4)
}

fn dispatch_needs_the_last_row_of_a_row_major_matrix(rig: &Rig) -> Outcome {
    check_block_end(rig, UNIFORM_BUFFER, "layout(row_major) mat2x3 matrix", "matrix[1][2]", 10)
}

fn dispatch_needs_the_last_row_of_a_stored_matrix(rig: &Rig) -> Outcome {
    let target = SHADER_STORAGE_BUFFER;
    check_block_end(rig, target, "layout(row_major) mat2x3 tall", "tall[1][2]", 10)?;
    check_block_end(rig, target, "layout(row_major) mat4x2 wide", "wide[3][1]", 8)
}

/// GL lists only the first element of an array of structs or of arrays.
fn dispatch_needs_the_last_element_of_a_stored_array(rig: &Rig) -> Outcome {
    let target = SHADER_STORAGE_BUFFER;
    check_block_end(rig, target, "Pair pairs[3]", "pairs[2].high", 21)?;
    check_block_end(rig, target, "vec4 grid[3][2]", "grid[2][1].w", 24)?;
    check_block_end(rig, target, "vec4 row[3]", "row[2].w", 12)
}

fn dispatch_needs_atomic_counter_buffer(rig: &Rig) -> Outcome {
    ATOMIC_COUNTER.check_dispatch(rig)
}

fn draw_needs_storage_block(rig: &Rig) -> Outcome {
    STORAGE_BLOCK.check_draws(rig)
}

fn draw_needs_each_storage_block_of_an_array(rig: &Rig) -> Outcome {
    STORAGE_BLOCK_ARRAY.check_draws(rig)
}

fn draw_needs_atomic_counter_buffer(rig: &Rig) -> Outcome {
    ATOMIC_COUNTER.check_draws(rig)
}

fn unused_resources_need_no_buffer(rig: &Rig) -> Outcome {
    for Resource { declaration, .. } in [STORAGE_BLOCK, ATOMIC_COUNTER] {
        let declarations = format!("#include <result>\n{declaration}");
        let body = "result_store(0, Each(7u))";
        let program = link_compute(rig, create_result_header(), &declarations, body)?;
        let result = create_buffer(rig, &[0])?;
        program.attach("result", &result)?;
        program.bind().dispatch([1, 1, 1])?;
        assert_eq!(read_values(&result)?, [7], "{declaration}");
    }
    Ok(())
}

fn storage_attached_to_another_program_is_not_inherited(rig: &Rig) -> Outcome {
    let body = "result_store(index, Each(7u))";
    let owner = link_compute(rig, create_result_header(), "#include <result>", body)?;
    let result = Buffer::<Each>::zeroed(&rig.gl, 4)?;
    owner.attach("result", &result)?;
    let binding = get_limit(rig, glow::MAX_SHADER_STORAGE_BUFFER_BINDINGS) - 1;
    let declaration =
        format!("layout(std430, binding = {binding}) buffer Totals {{ uint totals[]; }};");
    for is_owner_pass_open in [false, true] {
        let other = link_compute(rig, Headers::new(), &declaration, "totals[0] = 9u")?;
        let pass = owner.bind();
        pass.dispatch([4, 1, 1])?;
        let _open_pass = is_owner_pass_open.then_some(pass);
        refused(other.bind().dispatch([1, 1, 1]), Mismatch, &["Totals"]);
        assert_eq!(read_values(&result)?, [7; 4]);
    }
    Ok(())
}

fn block_attached_to_another_program_is_not_inherited(rig: &Rig) -> Outcome {
    #[derive(UniformBlock)]
    struct Camera {
        zoom: u32,
    }
    let link = |declaration: &str, member: &str| {
        let headers = create_result_header().add_block::<Camera>("camera");
        let declarations = format!("#include <result>\n{declaration}");
        let body = format!("result_store(0, Each({member}))");
        let program = link_compute(rig, headers, &declarations, &body)?;
        program.attach("result", &create_buffer(rig, &[0])?).map(|()| program)
    };
    let owner = link("#include <camera>", "zoom")?;
    owner.attach("Camera", &Block::new(&rig.gl, &Camera { zoom: 7 })?)?;
    owner.bind().dispatch([1, 1, 1])?;
    let binding = get_limit(rig, glow::MAX_UNIFORM_BUFFER_BINDINGS) - 1;
    let declaration =
        format!("layout(std140, binding = {binding}) uniform Frame {{ uint time; }};");
    refused(link(&declaration, "time")?.bind().dispatch([1, 1, 1]), Mismatch, &["Frame"]);
    Ok(())
}
