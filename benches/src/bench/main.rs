//! Prints the tables of docs/performance.md. Each row runs in child processes, because Mesa reads
//! its settings once and luminance initialises once.

#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each is a GL call on the implementation's own context, or a clock query"
)]

#[cfg(feature = "browser")]
mod browser;
mod builds;
mod draws;
mod fetch;
mod harness;
mod quads;
mod raw;
#[cfg(feature = "scene")]
mod scene_costs;
#[cfg(feature = "scene")]
mod scenes;
mod streaming;
mod uploads;

use std::ffi::CStr;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use harness::{Clock, GlVersion, Measure, Step, Table, Target, compute_median, format_duration};

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Group {
    /// The CPU time of a scene's frame, against a hand-written culling loop
    #[cfg(feature = "scene")]
    Scenes,
    /// A scene's worst frame under churn, its memory, rays and sorting
    #[cfg(feature = "scene")]
    SceneCosts,
    /// Whole 1920 x 1080 frames: scenes, `fetch`, and ways to stream records
    Frames,
    /// The CPU time of draw submission
    Draws,
    /// The CPU time of buffer writes
    Uploads,
    /// Scenes in Chromium, beside three.js
    #[cfg(feature = "browser")]
    Browser,
    /// Compile times and `Headers::expand`. Needs cargo and the repository
    Builds,
}

impl Group {
    fn create_tables(self) -> Vec<Table> {
        match self {
            #[cfg(feature = "scene")]
            Self::Scenes => scenes::create_cpu_tables(),
            Self::Frames => vec![
                #[cfg(feature = "scene")]
                scenes::create_frame_table(),
                fetch::create_table(),
                streaming::create_table(),
            ],
            Self::Draws => vec![draws::create_table()],
            Self::Uploads => vec![uploads::create_table()],
            _ => Vec::new(),
        }
    }
}

/// Times the library beside hand-written GL and its peers on the first EGL device, and checks that
/// all draw the same pixels.
#[derive(Parser)]
#[command(name = "scripts/bench")]
struct Arguments {
    /// The tables to print. The default is all
    groups: Vec<Group>,
    /// Only the rows whose "TITLE: NAME" contains this text
    #[arg(long, default_value = "")]
    only: String,
    /// The minimum duration of a row's timed rounds
    #[arg(long, default_value_t = 2.0)]
    seconds: f64,
    /// The processes that time each row. Memory placement shifts a ratio by a few percent
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    processes: u32,
    /// The clock of the CPU-time tables. Choose wall where the system's CPU clock is coarse
    #[arg(long, value_enum, default_value_t = Clock::Cpu)]
    clock: Clock,
    /// Skips the comparison of pixels, which is slow on a software rasteriser
    #[arg(long)]
    no_check: bool,
    /// What a child process does.
    #[arg(long, hide = true, requires_all = ["table", "row"])]
    step: Option<Step>,
    #[arg(long, hide = true)]
    table: Option<usize>,
    #[arg(long, hide = true)]
    row: Option<usize>,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    if let Arguments { step: Some(step), table: Some(table), row: Some(row), .. } = arguments {
        return run_step(&arguments, step, table, row);
    }
    println!("{}", query_driver()?);
    let groups = &arguments.groups[..];
    for &group in if groups.is_empty() { Group::value_variants() } else { groups } {
        match group {
            #[cfg(feature = "scene")]
            Group::SceneCosts => scene_costs::print_tables(&arguments)?,
            #[cfg(feature = "browser")]
            Group::Browser => browser::print_table(&arguments.only)?,
            Group::Builds => builds::print_tables()?,
            _ => {
                for (table_index, table) in group.create_tables().iter().enumerate() {
                    print_table(&arguments, group, table_index, table)?;
                }
            }
        }
    }
    Ok(())
}

fn query_driver() -> Result<String> {
    let _target = Target::new(GlVersion::Newest, Step::Check)?;
    let strings = [gl::RENDERER, gl::VERSION]
        .map(|name| unsafe { CStr::from_ptr(gl::GetString(name).cast()) }.to_string_lossy());
    Ok(strings.join(", "))
}

/// The child's side. Timing prints one line for each column, empty where it has no implementation.
fn run_step(arguments: &Arguments, step: Step, table_index: usize, row: usize) -> Result<()> {
    let group = *arguments.groups.first().context("`--step` needs a group")?;
    #[cfg(feature = "scene")]
    if group == Group::SceneCosts {
        return scene_costs::print_row(table_index, row, arguments.clock);
    }
    let table = &group.create_tables()[table_index];
    if step == Step::Check {
        return table.check_row(row);
    }
    for seconds in table.time_row(row, arguments.seconds, arguments.clock)? {
        println!("{}", seconds.map_or_default(|seconds| seconds.to_string()));
    }
    Ok(())
}

/// One child process's work.
#[derive(Clone, Copy)]
struct Job {
    group: Group,
    table_index: usize,
    row: usize,
    step: Step,
    version: GlVersion,
    measure: Measure,
}

/// Returns the child's standard output.
fn run_child(arguments: &Arguments, job: Job) -> Result<String> {
    fn format_value(value: impl ValueEnum) -> String {
        value.to_possible_value().map_or_default(|value| value.get_name().to_owned())
    }
    let mut child = Command::new(std::env::current_exe()?);
    child.arg(format_value(job.group)).args([
        format!("--table={}", job.table_index),
        format!("--row={}", job.row),
        format!("--step={}", format_value(job.step)),
        format!("--clock={}", format_value(arguments.clock)),
        format!("--seconds={}", arguments.seconds / f64::from(arguments.processes)),
    ]);
    // Otherwise the implementation at the top of the heap pays for new pages in each of Mesa's frames.
    child.env("MALLOC_TOP_PAD_", "16000000");
    if job.version == GlVersion::Gl33 {
        child.env("MESA_GL_VERSION_OVERRIDE", "3.3");
    }
    // llvmpipe runs vertex and compute shaders on the calling thread, even with rasterizer discard.
    if job.step == Step::Time && job.measure == Measure::Submission {
        child.env("GALLIUM_NOOP", "1").env("GALLIUM_THREAD", "0");
    }
    let output = child.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "the step {:?} ended with {}", job.step, output.status);
    Ok(String::from_utf8(output.stdout)?)
}

/// The indices and names of the rows that `--only` selects.
fn select_rows<'a>(arguments: &Arguments, title: &str, names: &[&'a str]) -> Vec<(usize, &'a str)> {
    let rows = names.iter().copied().enumerate();
    rows.filter(|(_, name)| format!("{title}: {name}").contains(&arguments.only)).collect()
}

fn print_table(
    arguments: &Arguments,
    group: Group,
    table_index: usize,
    table: &Table,
) -> Result<()> {
    let rows = select_rows(arguments, table.title, &table.row_names);
    if !rows.is_empty() {
        let ratio_name = if table.shows_speedup { "speed-up" } else { "cost" };
        harness::print_heading(&format!("{} ({ratio_name})", table.title), &table.column_names);
    }
    for (row, name) in rows {
        let Table { version, measure, .. } = *table;
        let run_step = |step| {
            run_child(arguments, Job { group, table_index, row, step, version, measure })
                .with_context(|| format!("{}: {name}", table.title))
        };
        if !arguments.no_check {
            run_step(Step::Check)?;
        }
        let mut runs = Vec::<Vec<f64>>::new();
        for _ in 0..arguments.processes {
            let output = run_step(Step::Time)?;
            runs.push(output.lines().map(|line| line.parse().unwrap_or(f64::NAN)).collect());
        }
        let baseline = compute_median(runs.iter().map(|run| run[0]));
        print!("| {name} | {} |", format_duration(baseline));
        for column in 1..table.column_names.len() {
            let cost = compute_median(runs.iter().map(|run| run[column] / run[0]));
            let ratio = if table.shows_speedup { cost.recip() } else { cost };
            match cost.is_nan() {
                true => print!(" |"),
                false => print!(" {} ({ratio:.2}) |", format_duration(baseline * cost)),
            }
        }
        println!();
    }
    Ok(())
}
