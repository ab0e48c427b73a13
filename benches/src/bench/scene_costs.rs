//! A scene's worst frame, memory, rays and sorting, with rendering off.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::hint::black_box;

use anyhow::{Context, Result};
use benches::renderer::{SceneRenderer, create_cull_options};
use benches::world::{LARGE, MEDIUM, Motion, Rock, Workload};
use glam::Vec3;
use instancing_scene::InstanceId;

use crate::harness::{
    Clock, GlVersion, Measure, Step, Target, compute_median, format_duration, print_heading,
};
use crate::{Arguments, Group, Job};

struct CostTable {
    title: &'static str,
    column_names: &'static [&'static str],
    rows: &'static [(&'static str, GlVersion, Workload)],
    measure_row: fn(&Target, Workload, Clock) -> Result<Vec<String>>,
}

const BOTH_SIZES_AND_PATHS: &[(&str, GlVersion, Workload)] = &[
    ("102,400 with compute", GlVersion::Newest, MEDIUM),
    ("102,400 on GL 3.3", GlVersion::Gl33, MEDIUM),
    ("1,024,000 with compute", GlVersion::Newest, LARGE),
    ("1,024,000 on GL 3.3", GlVersion::Gl33, LARGE),
];

const TABLES: &[CostTable] = &[
    CostTable {
        title: "churn",
        column_names: &[
            "load and first frame",
            "median",
            "99th percentile",
            "worst",
            "extra bytes per instance",
        ],
        rows: BOTH_SIZES_AND_PATHS,
        measure_row: measure_churn,
    },
    CostTable {
        title: "rays",
        column_names: &["hits", "mean", "99th percentile"],
        rows: &[("1,024,000", GlVersion::Newest, LARGE)],
        measure_row: measure_rays,
    },
    CostTable {
        title: "sorting",
        column_names: &[
            "unordered cull",
            "added by sorting",
            "`sort_unstable` of keys",
            "of keys and indices",
        ],
        rows: &[
            (
                "102,400 visible, 256 meshes",
                GlVersion::Newest,
                Workload { is_all_visible: true, ..MEDIUM },
            ),
            (
                "102,400 visible, one mesh",
                GlVersion::Newest,
                Workload { is_all_visible: true, mesh_count: 1, ..MEDIUM },
            ),
        ],
        measure_row: measure_sorting,
    },
];

pub(crate) fn print_tables(arguments: &Arguments) -> Result<()> {
    for (table_index, table) in TABLES.iter().enumerate() {
        let names: Vec<_> = table.rows.iter().map(|row| row.0).collect();
        let rows = crate::select_rows(arguments, table.title, &names);
        if !rows.is_empty() {
            print_heading(table.title, table.column_names);
        }
        for (row, _) in rows {
            let (version, measure) = (table.rows[row].1, Measure::Submission);
            let job = Job {
                group: Group::SceneCosts,
                table_index,
                row,
                step: Step::Time,
                version,
                measure,
            };
            print!("{}", crate::run_child(arguments, job)?);
        }
    }
    Ok(())
}

pub(crate) fn print_row(table_index: usize, row: usize, clock: Clock) -> Result<()> {
    let table = &TABLES[table_index];
    let (name, version, workload) = table.rows[row];
    let target = Target::new(version, Step::Time)?;
    unsafe { gl::Enable(gl::RASTERIZER_DISCARD) };
    println!("| {name} | {} |", (table.measure_row)(&target, workload, clock)?.join(" | "));
    Ok(())
}

/// Each of 1,000 frames moves 1% of the instances and replaces 0.5%. Memory is the Rust heap after
/// the last frame, less the records; buffers of the GL driver are not part of it.
fn measure_churn(target: &Target, workload: Workload, clock: Clock) -> Result<Vec<String>> {
    let workload = Workload { motion: Motion::Walk(0.01), ..workload };
    let (mut times, mut random) = (Vec::with_capacity(1000), fastrand::Rng::with_seed(2));
    let meshes_start = HEAP_BYTES.get();
    let meshes_only =
        SceneRenderer::<Rock>::new(&target.gl, Workload { instance_count: 0, ..workload })?;
    let mesh_bytes = HEAP_BYTES.get() - meshes_start;
    drop(meshes_only);

    let (heap_start, load_start) = (HEAP_BYTES.get(), clock.read_seconds());
    let mut renderer = SceneRenderer::<Rock>::new(&target.gl, workload)?;
    renderer.render_frame(0)?;
    let load_seconds = clock.read_seconds() - load_start;
    for frame_index in 1..=1000 {
        let replacements: Vec<_> = (0..workload.instance_count / 200)
            .map(|_| {
                (random.usize(..workload.instance_count), workload.generate_instance(&mut random))
            })
            .collect();
        unsafe { gl::Finish() };
        times.push(clock.time_call(|| {
            for &(index, (mesh_index, record)) in &replacements {
                renderer.scene.remove_instance(renderer.instance_ids[index])?;
                renderer.instance_ids[index] =
                    renderer.scene.add_instance(renderer.mesh_ids[mesh_index], record)?;
            }
            renderer.render_frame(frame_index)
        })?);
    }
    renderer.release_moves();
    let scene_bytes = (HEAP_BYTES.get() - heap_start - mesh_bytes) as usize;
    let bytes_per_instance = scene_bytes.div_ceil(workload.instance_count);
    // The ids are the application's own.
    let extra_bytes = bytes_per_instance - size_of::<Rock>() - size_of::<InstanceId>();
    times.sort_by(f64::total_cmp);
    let format_tail =
        |seconds: f64| format!("{} ({:.1})", format_duration(seconds), seconds / times[500]);
    Ok(vec![
        format_duration(load_seconds),
        format_duration(times[500]),
        format_tail(times[989]),
        format_tail(times[999]),
        extra_bytes.to_string(),
    ])
}

/// Rays go from the camera to random points of the whole plane, so most graze it for a long way.
fn measure_rays(target: &Target, workload: Workload, clock: Clock) -> Result<Vec<String>> {
    const RAY_COUNT: usize = 10_000;
    let mut renderer = SceneRenderer::<Rock>::new(&target.gl, workload)?;
    renderer.render_frame(0)?;
    let (eye, mut random) = (workload.get_camera(0).eye, fastrand::Rng::with_seed(3));
    let (mut times, mut hit_count) = (Vec::new(), 0);
    for _ in 0..RAY_COUNT {
        let direction = workload.generate_instance(&mut random).1.model.w_axis.truncate() - eye;
        times.push(clock.time_call(|| {
            hit_count += usize::from(
                renderer.scene.cast_ray(eye.into(), direction.into(), u32::MAX).is_some(),
            );
            Ok(())
        })?);
    }
    times.sort_by(f64::total_cmp);
    Ok(vec![
        format!("{}%", hit_count * 100 / RAY_COUNT),
        format_duration(times.iter().sum::<f64>() / RAY_COUNT as f64),
        format_duration(times[RAY_COUNT * 99 / 100]),
    ])
}

/// The cost of sorting is the difference of a sorted and an unordered `cull_instances`, so it
/// includes building the longer list of draws. Ratios are that cost over the standard library's.
fn measure_sorting(target: &Target, workload: Workload, clock: Clock) -> Result<Vec<String>> {
    let SceneRenderer { mut scene, .. } = SceneRenderer::<Rock>::new(&target.gl, workload)?;
    let mut rounds = Vec::new();
    for frame_index in 0..41 {
        let camera = workload.get_camera(frame_index);
        let ids: Vec<_> =
            scene.cull_instances(&create_cull_options(&camera, false))?.instance_ids().collect();
        let compute_key = |&id| {
            let translation: Vec3 = scene.get_instance(id)?.model.w_axis.truncate();
            Some(translation.distance_squared(camera.eye).to_bits())
        };
        let mut keys = ids
            .iter()
            .map(compute_key)
            .collect::<Option<Vec<_>>>()
            .context("a visible id has no record")?;
        let mut pairs: Vec<_> =
            (0..).zip(&keys).map(|(index, &key)| u64::from(key) << 32 | index).collect();
        let mut time_cull = |is_sorted| {
            let options = create_cull_options(&camera, is_sorted);
            // An untimed call refills the caches.
            _ = scene.cull_instances(&options)?;
            unsafe { gl::Finish() };
            clock.time_call(|| Ok(scene.cull_instances(&options).map(drop)?))
        };
        let unordered = time_cull(false)?;
        let added = time_cull(true)? - unordered;
        rounds.push([unordered, added, time_sort(&mut keys, clock), time_sort(&mut pairs, clock)]);
    }
    let [unordered, added, keys, pairs] =
        [0, 1, 2, 3].map(|index| compute_median(rounds.iter().map(|round| round[index])));
    let format_baseline =
        |seconds: f64| format!("{} ({:.2})", format_duration(seconds), added / seconds);
    Ok(vec![
        format_duration(unordered),
        format_duration(added),
        format_baseline(keys),
        format_baseline(pairs),
    ])
}

fn time_sort<T: Ord>(values: &mut [T], clock: Clock) -> f64 {
    let start = clock.read_seconds();
    black_box(values).sort_unstable();
    clock.read_seconds() - start
}

thread_local!(static HEAP_BYTES: Cell<isize> = const { Cell::new(0) });

/// Tracks each thread's live bytes. Unlike `allocation-counter` it forwards `realloc`, so a growing
/// `Vec` costs what it does in an application.
struct CountingAllocator;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

// SAFETY: each method forwards its arguments to the system's allocator.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HEAP_BYTES.set(HEAP_BYTES.get() + layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        HEAP_BYTES.set(HEAP_BYTES.get() + layout.size() as isize);
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        HEAP_BYTES.set(HEAP_BYTES.get() + new_size as isize - layout.size() as isize);
        unsafe { System.realloc(pointer, layout, new_size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HEAP_BYTES.set(HEAP_BYTES.get() - layout.size() as isize);
        unsafe { System.dealloc(pointer, layout) }
    }
}
