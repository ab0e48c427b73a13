//! `dispatch_invocations` rounds each count up by the program's local size.

use instancing_core::ErrorKind::{Range, Unsupported};
use instancing_core::glsl::Headers;
use instancing_core::{Compute, Program, Shaders};

use crate::fixtures::{create_buffer, read_values};
use crate::probe::Each;
use crate::{Outcome, Rig, refused};

crate::cases![
    counts_are_rounded_up_on_each_axis if COMPUTE,
    local_size_is_the_compiled_one if COMPUTE,
    counts_past_the_limit_are_refused if COMPUTE,
];

const LOCAL_SIZE: &str = "layout(local_size_x = 4, local_size_y = 2, local_size_z = 3) in;";

/// Its first invocation stores the number of work groups.
fn link(rig: &Rig, layout: &str) -> Outcome<Program<Compute>> {
    let source = format!(
        "#include <result>
         {layout}
         void main() {{
             if (gl_GlobalInvocationID != uvec3(0)) return;
             for (int axis = 0; axis < 3; axis++) result_store(axis, Each(gl_NumWorkGroups[axis]));
         }}"
    );
    let headers = Headers::new().add_storage::<Each>("result", "result");
    Program::compute(&rig.gl, &Shaders::compute(source).headers(headers).define("GROUP_SIZE", 8))
}

/// The group counts that the shader received, or zeros if it did not run.
fn count_groups(rig: &Rig, program: &Program<Compute>, counts: [usize; 3]) -> Outcome<Vec<u32>> {
    let result = create_buffer(rig, &[0; 3])?;
    program.attach("result", &result)?;
    program.bind().dispatch_invocations(counts)?;
    read_values(&result)
}

fn counts_are_rounded_up_on_each_axis(rig: &Rig) -> Outcome {
    let program = link(rig, LOCAL_SIZE)?;
    for (counts, expected) in [
        ([1, 1, 1], [1, 1, 1]),
        ([4, 2, 3], [1, 1, 1]),
        ([5, 3, 4], [2, 2, 2]),
        ([12, 9, 19], [3, 5, 7]),
        ([0, 2, 3], [0; 3]),
        ([4, 2, 0], [0; 3]),
    ] {
        assert_eq!(count_groups(rig, &program, counts)?, expected, "{counts:?}");
    }
    Ok(())
}

fn local_size_is_the_compiled_one(rig: &Rig) -> Outcome {
    let count = |layout| count_groups(rig, &link(rig, layout)?, [17, 2, 1]);
    assert_eq!(count("layout(local_size_x = GROUP_SIZE) in;")?, [3, 2, 1]);
    let conditional_layout = "#if GROUP_SIZE > 8
        layout(local_size_x = 64) in;
        #else
        layout(local_size_x = 8) in;
        #endif";
    // glow cannot query the local size without its loader, and the text does not decide this one.
    match count(conditional_layout) {
        Ok(group_counts) => assert_eq!(group_counts, [3, 2, 1]),
        error => refused(error, Unsupported, &["loader"]),
    }
    Ok(())
}

fn counts_past_the_limit_are_refused(rig: &Rig) -> Outcome {
    let program = link(rig, LOCAL_SIZE)?;
    // On a 64-bit target, the second needs a number of groups that truncates to 1.
    for count in [usize::MAX, usize::MAX / 2 + 2] {
        refused(count_groups(rig, &program, [1, count, 1]), Range, &[&count.to_string()]);
    }
    Ok(())
}
