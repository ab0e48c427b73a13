//! What the library costs at build time.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use instancing_core::glsl::Headers;
use tempfile::TempDir;

use crate::harness::{Clock, compute_median, format_duration, print_heading};

/// The elapsed seconds of a command, and the CPU seconds of all its processes.
type BuildTime = [f64; 2];

pub(crate) fn print_tables() -> Result<()> {
    let core_directory =
        fs::canonicalize("instancing-core").context("run this table in the repository's root")?;
    let library = format!("instancing-core.path = {core_directory:?}");
    print_heading("builds (cost)", &["other, elapsed", "library", "other, CPU", "library"]);

    let glium_source = generate_structs(1, "") + "glium::implement_vertex!(S0, a, b, c, d, e);";
    let projects = [
        create_project("glium = { version = '0.36', default-features = false }", &glium_source)?,
        create_project(&library, &generate_structs(1, "instancing_core::VertexLayout"))?,
    ];
    print_row(
        "a clean build, against glium without its window",
        &projects,
        &["clean"],
        "build",
        3,
    )?;

    let bytemuck = "bytemuck = { version = '1', features = ['derive'] }";
    let projects = [
        create_project(bytemuck, &generate_structs(200, "bytemuck::Pod, bytemuck::Zeroable"))?,
        create_project(&library, &generate_structs(200, "instancing_core::VertexLayout"))?,
    ];
    let name = "`cargo check` of 200 structs, against `Pod` and `Zeroable`";
    print_row(name, &projects, &["clean", "--package", "hello"], "check", 7)?;
    print_expansion_table()
}

fn generate_structs(count: usize, derives: &str) -> String {
    let fields = "a: [f32; 3], b: [f32; 3], c: [f32; 2], d: [[f32; 4]; 4], e: u32";
    let generate = |index| {
        format!("#[derive(Clone, Copy, {derives})] #[repr(C)] struct S{index} {{ {fields} }}\n")
    };
    (0..count).map(generate).collect()
}

fn create_project(dependencies: &str, source: &str) -> Result<TempDir> {
    let directory = tempfile::tempdir()?;
    let package =
        "[package]\nname = 'hello'\nedition = '2024'\n[[bin]]\nname = 'hello'\npath = 'main.rs'";
    fs::write(
        directory.path().join("Cargo.toml"),
        format!("{package}\n[dependencies]\n{dependencies}"),
    )?;
    fs::write(
        directory.path().join("main.rs"),
        format!("#![allow(unused)]\n{source}\nfn main() {{}}"),
    )?;
    fs::copy("Cargo.lock", directory.path().join("Cargo.lock"))?;
    run_cargo(directory.path(), &["fetch"])?;
    Ok(directory)
}

fn read_child_cpu_seconds() -> f64 {
    let mut usage = libc::rusage::default();
    unsafe { libc::getrusage(libc::RUSAGE_CHILDREN, &raw mut usage) };
    [usage.ru_utime, usage.ru_stime]
        .map(|time| time.tv_sec as f64 + time.tv_usec as f64 * 1e-6)
        .iter()
        .sum()
}

fn run_cargo(directory: &Path, arguments: &[&str]) -> Result<BuildTime> {
    let mut cargo = Command::new("cargo");
    cargo.args(arguments).arg("--quiet").current_dir(directory);
    cargo.env("CARGO_TARGET_DIR", "target").env("CARGO_INCREMENTAL", "0");
    let cpu_start = read_child_cpu_seconds();
    let elapsed_seconds = Clock::Wall.time_call(|| {
        ensure!(cargo.status()?.success(), "cargo {arguments:?} failed");
        Ok(())
    })?;
    Ok([elapsed_seconds, read_child_cpu_seconds() - cpu_start])
}

/// Runs `clean` and then times `command`, in the two `projects` alternately.
fn print_row(
    name: &str,
    projects: &[TempDir; 2],
    clean: &[&str],
    command: &str,
    round_count: usize,
) -> Result<()> {
    let time_project = |project: &TempDir| {
        run_cargo(project.path(), clean)?;
        run_cargo(project.path(), &[command])
    };
    let rounds =
        (0..round_count).map(|_| Ok([time_project(&projects[0])?, time_project(&projects[1])?]));
    let rounds = rounds.collect::<Result<Vec<_>>>()?;
    print!("| {name} |");
    for clock_index in 0..2 {
        let [other, library] = [0, 1]
            .map(|project| compute_median(rounds.iter().map(|round| round[project][clock_index])));
        print!(" {other:.2} s | {library:.2} s ({:.2}) |", library / other);
    }
    println!();
    Ok(())
}

fn print_expansion_table() -> Result<()> {
    const LINE: &str =
        "float shade(vec3 n) { return max(dot(n, vec3(0.5)), 0.2); } // a Lambert term\n";
    print_heading("`Headers::expand`", &["CPU time"]);
    for (file_count, line_count) in [(1, 25), (1000, 190)] {
        let directory = tempfile::tempdir()?;
        let mut includes = String::new();
        for index in 0..file_count {
            fs::write(directory.path().join(index.to_string()), LINE.repeat(line_count))?;
            includes += &format!("#include \"{index}\"\n");
        }
        let path = directory.path().join("main.vert");
        fs::write(&path, includes)?;
        let times =
            (0..15).map(|_| Clock::Cpu.time_call(|| Ok(Headers::new().expand(&path).map(drop)?)));
        let duration = format_duration(compute_median(times.collect::<Result<Vec<_>>>()?));
        let kilobytes = file_count * line_count * LINE.len() / 1000;
        println!("| {kilobytes} kB in {} files | {duration} |", file_count + 1);
    }
    Ok(())
}
