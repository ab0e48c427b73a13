//! Runs the suite on each tier, back end and driver. The `gl` crate's pointers and Mesa's settings
//! are process-wide, so each of those gets a process of its own.

#![allow(clippy::undocumented_unsafe_blocks, reason = "each is a GL call on the rig's context")]

mod allocation_failures;
mod array_costs;
mod bound_ranges;
mod calls;
mod compute;
mod declared_layouts;
mod declared_storage;
mod desktop;
mod drivers;
mod faults;
mod fetch;
mod inactive_headers;
mod memory;
mod mocks;
mod queries;
mod reflection;
mod scene_storage;
mod spy;
mod state;
mod tiers;
mod vendor_drivers;

use std::io::Write;
use std::process::{Command, ExitCode, Stdio};
use std::sync::Mutex;

use libtest_mimic::{Arguments, Completion, Trial};
use suite::{Case, CaseStatus};
use tiers::{DRIVER_SETUPS, MAIN_SETUPS, OTHER_SETUPS, Setup};

/// If set, selects every set-up of this driver in place of the default ones.
const DRIVER_VARIABLE: &str = "SUITE_DRIVER";
/// If set, selects only `MAIN_SETUPS`.
const QUICK_VARIABLE: &str = "SUITE_QUICK";
/// The name of the set-up that a child process runs.
const SETUP_VARIABLE: &str = "SUITE_SETUP";

fn main() -> ExitCode {
    let arguments = Arguments::from_args();
    let mut all_setups = [MAIN_SETUPS, OTHER_SETUPS, DRIVER_SETUPS].into_iter().flatten();
    if let Ok(name) = std::env::var(SETUP_VARIABLE) {
        let setup = all_setups.find(|setup| setup.name() == name).expect("a set-up's name");
        if !arguments.list {
            println!("{name} is {}", desktop::driver(setup));
        }
        let arguments = Arguments { test_threads: Some(1), ..arguments };
        return libtest_mimic::run(&arguments, trials(setup)).exit_code();
    }

    let driver_name = std::env::var(DRIVER_VARIABLE).ok();
    let mut setups: Vec<_> = match &driver_name {
        Some(name) => all_setups.filter(|setup| setup.driver.name() == *name).collect(),
        None if std::env::var_os(QUICK_VARIABLE).is_some() => MAIN_SETUPS.iter().collect(),
        None => MAIN_SETUPS.iter().chain(OTHER_SETUPS).collect(),
    };
    setups.retain(|setup| trials(setup).iter().any(|trial| !arguments.is_filtered_out(trial)));
    if let Some(name) = driver_name
        && setups.is_empty()
    {
        eprintln!("no case on the driver {name:?} matches the filter {:?}", arguments.filter);
        return ExitCode::FAILURE;
    }
    let core_count = std::thread::available_parallelism().map_or(1, usize::from);
    let process_count = arguments.test_threads.unwrap_or(core_count).min(setups.len());
    let failed_names = run_setups(setups, process_count);
    if failed_names.is_empty() {
        return ExitCode::SUCCESS;
    }
    eprintln!("failed on {}", failed_names.join(", "));
    ExitCode::FAILURE
}

/// Runs `process_count` set-ups at a time, and returns the names of those that failed.
fn run_setups(setups: Vec<&Setup>, process_count: usize) -> Vec<String> {
    let (queue, failed_names) = (Mutex::new(setups.into_iter()), Mutex::new(Vec::new()));
    let pop_setup = || queue.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..process_count.max(1) {
            scope.spawn(|| {
                while let Some(setup) = pop_setup() {
                    if !run_child(setup, process_count > 1) {
                        failed_names.lock().unwrap().push(setup.name());
                    }
                }
            });
        }
    });
    failed_names.into_inner().unwrap()
}

/// Returns whether `setup` passed. With `buffers_output`, its output is printed when it exits, so
/// that concurrent set-ups do not interleave.
fn run_child(setup: &Setup, buffers_output: bool) -> bool {
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args(std::env::args_os().skip(1));
    child.env(SETUP_VARIABLE, setup.name()).envs(setup.environment());
    if !buffers_output {
        child.stdout(Stdio::inherit()).stderr(Stdio::inherit());
    }
    let output = child.output().unwrap();
    let mut stdout = std::io::stdout().lock();
    stdout.write_all(&output.stdout).unwrap();
    std::io::stderr().write_all(&output.stderr).unwrap();
    if output.status.code().is_none() {
        eprintln!("\n{} ended with {}", setup.name(), output.status);
    }
    output.status.success()
}

fn trials(setup: &'static Setup) -> Vec<Trial> {
    let cases = [
        &suite::all(),
        allocation_failures::CASES,
        array_costs::CASES,
        bound_ranges::CASES,
        calls::CASES,
        compute::CASES,
        declared_layouts::CASES,
        declared_storage::CASES,
        faults::CASES,
        fetch::CASES,
        inactive_headers::CASES,
        memory::CASES,
        queries::CASES,
        reflection::CASES,
        scene_storage::CASES,
        state::CASES,
        vendor_drivers::CASES,
    ]
    .concat();
    let trial = |case: Case| {
        let name = case.name.trim_start_matches("suite::cases::").trim_start_matches("native::");
        Trial::ignorable_test(format!("{}::{name}", setup.name()), move || {
            Ok(match desktop::run(setup, case)? {
                CaseStatus::Passed => Completion::Completed,
                CaseStatus::Ignored { reason } => Completion::ignored_with(reason),
            })
        })
    };
    cases.into_iter().map(trial).collect()
}
