//! Checks that the implementations of a workload draw equal pixels, and times them interleaved.

use std::rc::Rc;
use std::sync::LazyLock;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use instancing_core::Context;
use stage::{Headless, Profile};

pub(crate) const FRAMEBUFFER_SIZE: [u32; 2] = [1920, 1080];

/// Submits the frame with the given index.
pub(crate) type Frame = Box<dyn FnMut(u32) -> Result<()>>;

/// Sets up one implementation of the workload `W`, or returns `None` if it cannot express it.
pub(crate) type Constructor<W> = fn(&Target, W) -> Result<Option<Frame>>;

pub(crate) fn box_frame(frame: impl FnMut(u32) -> Result<()> + 'static) -> Result<Option<Frame>> {
    Ok(Some(Box::new(frame)))
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Measure {
    /// The submitting thread's CPU time, with rendering off and the GPU idle at each frame's start.
    Submission,
    /// The submitting thread's CPU time, with rendering on.
    Upload,
    /// The elapsed time of consecutive frames, until the GPU has finished the last.
    WholeFrame,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum GlVersion {
    Newest,
    /// GL 3.3 with the driver's extensions. It has no compute shaders.
    Gl33,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(crate) enum Step {
    Check,
    Time,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(crate) enum Clock {
    /// The thread's CPU time
    Cpu,
    /// Elapsed time
    Wall,
}

impl Clock {
    pub(crate) fn read_seconds(self) -> f64 {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        if self == Self::Wall {
            return START.elapsed().as_secs_f64();
        }
        let mut time = libc::timespec::default();
        unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &raw mut time) };
        time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
    }

    pub(crate) fn time_call(self, call: impl FnOnce() -> Result<()>) -> Result<f64> {
        let start = self.read_seconds();
        call()?;
        Ok(self.read_seconds() - start)
    }
}

/// The context of one implementation.
pub(crate) struct Target {
    pub(crate) gl: Context,
    pub(crate) display: Rc<Headless>,
    #[cfg_attr(not(feature = "scene"), expect(dead_code))]
    pub(crate) step: Step,
}

impl Target {
    pub(crate) fn new(version: GlVersion, step: Step) -> Result<Self> {
        let display = Rc::new(match version {
            GlVersion::Newest => Headless::with_newest_version(Profile::Core, FRAMEBUFFER_SIZE)?,
            GlVersion::Gl33 => Headless::new(Profile::Core, FRAMEBUFFER_SIZE, 0)?,
        });
        let gl = display.load()?;
        let actual = gl.capabilities().version;
        match version {
            GlVersion::Newest => {
                ensure!(actual >= (4, 4), "expected GL 4.4 or later, got {actual:?}")
            }
            GlVersion::Gl33 => ensure!(actual == (3, 3), "requested GL 3.3, got {actual:?}"),
        }
        Ok(Self { gl, display, step })
    }
}

struct Implementation {
    frame: Frame,
    next_frame_index: u32,
    target: Target,
}

impl Implementation {
    fn submit_frame(&mut self) -> Result<()> {
        self.next_frame_index += 1;
        (self.frame)(self.next_frame_index - 1)
    }

    /// Returns the fourth frame, by which a ring buffer has wrapped.
    fn render_picture(&mut self) -> Result<Vec<[u8; 4]>> {
        self.target.display.make_current()?;
        for _ in 0..4 {
            unsafe { gl::Clear(gl::COLOR_BUFFER_BIT) };
            self.submit_frame()?;
        }
        let error = unsafe { gl::GetError() };
        ensure!(error == gl::NO_ERROR, "GL error {error:#x}");
        Ok(self.target.display.pixels())
    }

    /// Returns the mean seconds per frame.
    fn time_frames(&mut self, frame_count: u32, measure: Measure, clock: Clock) -> Result<f64> {
        self.target.display.make_current()?;
        let mut seconds = 0.0;
        for _ in 0..frame_count {
            let start = clock.read_seconds();
            self.submit_frame()?;
            unsafe { gl::Flush() };
            seconds += clock.read_seconds() - start;
            if measure == Measure::Submission {
                unsafe { gl::Finish() };
            }
        }
        let start = clock.read_seconds();
        unsafe { gl::Finish() };
        if measure == Measure::WholeFrame {
            seconds += clock.read_seconds() - start;
        }
        Ok(seconds / f64::from(frame_count))
    }
}

type CellConstructor = dyn Fn(&Target, usize, usize) -> Result<Option<Frame>>;

/// Workloads by implementations. The first column is the baseline.
pub(crate) struct Table {
    pub(crate) title: &'static str,
    pub(crate) measure: Measure,
    pub(crate) version: GlVersion,
    /// Whether ratios are baseline / implementation. Otherwise they are its inverse, a cost.
    pub(crate) shows_speedup: bool,
    pub(crate) row_names: Vec<&'static str>,
    pub(crate) column_names: Vec<&'static str>,
    construct_cell: Box<CellConstructor>,
}

impl Table {
    pub(crate) fn new<W: Copy>(
        title: &'static str,
        measure: Measure,
        rows: &'static [(&'static str, W)],
        columns: &'static [(&'static str, Constructor<W>)],
    ) -> Self {
        Self {
            title,
            measure,
            version: GlVersion::Newest,
            shows_speedup: false,
            row_names: rows.iter().map(|row| row.0).collect(),
            column_names: columns.iter().map(|column| column.0).collect(),
            construct_cell: Box::new(|target, row, column| columns[column].1(target, rows[row].1)),
        }
    }

    pub(crate) fn show_speedup(self) -> Self {
        Self { shows_speedup: true, ..self }
    }

    #[cfg(feature = "scene")]
    pub(crate) fn with_version(self, version: GlVersion) -> Self {
        Self { version, ..self }
    }

    /// Returns each implementation with its column index. They are leaked, since each could only
    /// be dropped with its own context current, and the process runs one row.
    fn construct_row(
        &self,
        row: usize,
        step: Step,
    ) -> Result<&'static mut [(usize, Implementation)]> {
        let mut implementations = Vec::new();
        for column in 0..self.column_names.len() {
            shuffle_heap();
            let target = Target::new(self.version, step)?;
            if let Some(frame) = (self.construct_cell)(&target, row, column)? {
                if step == Step::Time && self.measure == Measure::Submission {
                    unsafe { gl::Enable(gl::RASTERIZER_DISCARD) };
                }
                implementations
                    .push((column, Implementation { frame, next_frame_index: 0, target }));
            }
        }
        Ok(implementations.leak())
    }

    pub(crate) fn check_row(&self, row: usize) -> Result<()> {
        let implementations = self.construct_row(row, Step::Check)?;
        let expected = implementations[0].1.render_picture()?;
        ensure!(expected.iter().any(|&pixel| pixel != [0; 4]), "the baseline's picture is empty");
        for (column, implementation) in &mut implementations[1..] {
            let actual = implementation.render_picture()?;
            let count = actual.iter().zip(&expected).filter(|(left, right)| left != right).count();
            let name = self.column_names[*column];
            ensure!(count == 0, "{count} pixels of {name:?} differ from the baseline's");
        }
        Ok(())
    }

    /// Returns each column's seconds per frame. The baseline's is its median over rounds in which
    /// every implementation runs once; another's is that times the median of its ratios to it.
    pub(crate) fn time_row(
        &self,
        row: usize,
        seconds: f64,
        cpu_clock: Clock,
    ) -> Result<Vec<Option<f64>>> {
        let (clock, min_run_seconds, min_frame_count, min_round_count) = match self.measure {
            Measure::WholeFrame => (Clock::Wall, 0.1, 1, 3),
            // Several frames, so that amortised work is part of every run.
            _ => (cpu_clock, 0.002, 8, 7),
        };
        let implementations = self.construct_row(row, Step::Time)?;
        let mut frame_count = min_frame_count;
        for (column, implementation) in &mut *implementations {
            implementation.time_frames(min_frame_count + 2, self.measure, clock)?;
            let frame_seconds = implementation.time_frames(min_frame_count, self.measure, clock)?;
            if *column == 0 {
                ensure!(frame_seconds > 0.0, "the CPU clock is too coarse: pass `--clock wall`");
                frame_count = frame_count.max((min_run_seconds / frame_seconds) as u32);
            }
        }

        let (start, mut rounds) = (Instant::now(), Vec::new());
        while rounds.len() < min_round_count || start.elapsed().as_secs_f64() < seconds {
            let mut times = vec![0.0; implementations.len()];
            for offset in 0..times.len() {
                let index = (offset + rounds.len()) % times.len();
                let implementation = &mut implementations[index].1;
                // One untimed frame refills the caches.
                implementation.time_frames(1, self.measure, clock)?;
                times[index] = implementation.time_frames(frame_count, self.measure, clock)?;
            }
            rounds.push(times);
        }
        let baseline = compute_median(rounds.iter().map(|times| times[0]));
        let mut results = vec![None; self.column_names.len()];
        for (index, (column, _)) in implementations.iter().enumerate() {
            let ratio = compute_median(rounds.iter().map(|times| times[index] / times[0]));
            results[*column] = Some(baseline * ratio);
        }
        Ok(results)
    }
}

/// Leaks blocks of random sizes. Otherwise each process of one build would place a context at the
/// same offsets in its pages, and so repeat the same cache conflicts.
fn shuffle_heap() {
    let mut random = fastrand::Rng::with_seed(std::process::id().into());
    for _ in 0..64 {
        std::hint::black_box(vec![0_u8; random.usize(1..4096)].leak());
    }
}

/// Returns NaN for no values.
pub(crate) fn compute_median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}

pub(crate) fn print_heading(title: &str, column_names: &[&str]) {
    println!("\n| {title} | {} |", column_names.join(" | "));
    println!("|{}", "---|".repeat(column_names.len() + 1));
}

/// Three significant digits, in µs or ms.
pub(crate) fn format_duration(seconds: f64) -> String {
    let (value, unit) = if seconds < 1e-3 { (seconds * 1e6, "µs") } else { (seconds * 1e3, "ms") };
    let decimal_count = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimal_count$} {unit}")
}
