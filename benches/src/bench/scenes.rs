//! A scene's frame, against a hand-written culling loop.

use anyhow::Result;
use benches::culling_loop::CullingLoop;
use benches::renderer::SceneRenderer;
use benches::world::{Distribution, LARGE, MAIN_ROWS, MEDIUM, Motion, Rock, Workload};

use crate::harness::{Constructor, Frame, GlVersion, Measure, Step, Table, Target, box_frame};

const MOVING: Workload = Workload { motion: Motion::Walk(0.01), ..MEDIUM };

const OTHER_ROWS: &[(&str, Workload)] = &[
    (
        "1,024,000, 1% moved, a call for each",
        Workload { instance_count: LARGE.instance_count, has_single_updates: true, ..MOVING },
    ),
    ("102,400, 1% moved, a call for each", Workload { has_single_updates: true, ..MOVING }),
    ("1,000, 1% moved", Workload { instance_count: 1000, mesh_count: 16, ..MOVING }),
    (
        "1,000, all moved",
        Workload { instance_count: 1000, mesh_count: 16, motion: Motion::All, ..MEDIUM },
    ),
    ("102,400 in a cube, 1% moved", Workload { distribution: Distribution::Volume, ..MOVING }),
    ("102,400 in clusters, 1% moved", Workload { distribution: Distribution::Clusters, ..MOVING }),
    (
        "102,400 of mixed sizes, 1% moved",
        Workload { distribution: Distribution::MixedSizes, ..MOVING },
    ),
    ("102,400 of one mesh, 1% moved", Workload { mesh_count: 1, ..MOVING }),
    ("102,400, 1% teleported", Workload { motion: Motion::Teleport(0.01), ..MEDIUM }),
    ("102,400, 10% moved", Workload { motion: Motion::Walk(0.1), ..MEDIUM }),
    ("102,400, sorted", Workload { is_sorted: true, ..MEDIUM }),
];

const COLUMNS: &[(&str, Constructor<Workload>)] = &[
    ("loop", |target, workload| create_loop_frame(target, workload, false)),
    ("tuned loop", |target, workload| create_loop_frame(target, workload, true)),
    ("`Scene`", |target, workload| {
        let mut renderer = SceneRenderer::<Rock>::new(&target.gl, workload)?;
        add_render_state(target, workload, move |index| renderer.render_frame(index))
    }),
];

pub(crate) fn create_cpu_tables() -> Vec<Table> {
    let create = |title, rows| Table::new(title, Measure::Submission, rows, COLUMNS).show_speedup();
    vec![
        create("scenes with compute", MAIN_ROWS),
        create("scenes on GL 3.3", MAIN_ROWS).with_version(GlVersion::Gl33),
        create("others with compute", OTHER_ROWS),
        create("others on GL 3.3", OTHER_ROWS).with_version(GlVersion::Gl33),
    ]
}

pub(crate) fn create_frame_table() -> Table {
    Table::new("scene frames", Measure::WholeFrame, MAIN_ROWS, COLUMNS).show_speedup()
}

fn create_loop_frame(target: &Target, workload: Workload, is_tuned: bool) -> Result<Option<Frame>> {
    let mut renderer = CullingLoop::new(&target.gl, workload, is_tuned)?;
    add_render_state(target, workload, move |index| renderer.render_frame(index))
}

/// Timed frames use the depth test. Its ties depend on the draw order, so a checked picture blends
/// with `GL_MAX` instead; a sorted one uses neither, which makes it show the order.
fn add_render_state(
    target: &Target,
    workload: Workload,
    mut render_frame: impl FnMut(u32) -> Result<()> + 'static,
) -> Result<Option<Frame>> {
    unsafe {
        gl::Enable(gl::CULL_FACE);
        if target.step == Step::Time {
            gl::Enable(gl::DEPTH_TEST);
        } else if !workload.is_sorted {
            gl::Enable(gl::BLEND);
            gl::BlendEquation(gl::MAX);
        }
    }
    box_frame(move |frame_index| {
        unsafe { gl::Clear(gl::COLOR_BUFFER_BIT | gl::DEPTH_BUFFER_BIT) };
        render_frame(frame_index)
    })
}
