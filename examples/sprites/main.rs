//! Times instanced attributes against `#[layout(fetch)]` on your own GPU. The web example draws the
//! same `scene` in a browser.

mod scene;

use std::time::Instant;

use clap::{Parser, ValueEnum};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Way {
    Attributes,
    Fetch,
    /// Each in turn
    Both,
}

/// A galaxy of sprites. The window's title has the frame time of each way to draw it.
#[derive(Parser)]
#[command(name = "sprites")]
struct Args {
    /// The number of sprites
    #[arg(long, default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(..=20_000_000))]
    count: u32,
    /// How to draw them
    #[arg(long, default_value = "both")]
    way: Way,
    #[command(flatten)]
    output: stage::Output,
}

fn main() {
    let Args { count, way, output } = Args::parse();
    output.show("sprites", |gl| {
        let mut galaxy = scene::Galaxy::new(gl, count as usize)?;
        let start = Instant::now();
        let finish = move || {
            // SAFETY: the context is current.
            unsafe { gl::Finish() };
            start.elapsed().as_secs_f64() * 1000.0
        };
        let mut frames = 0;
        Ok(Box::new(move |frame| {
            // The first frame may be the only one, so it times several and prints the result.
            let is_first = frames == 0;
            for _ in 0..if is_first { 10 } else { 1 } {
                // SAFETY: the context is current.
                unsafe { gl::Clear(gl::COLOR_BUFFER_BIT | gl::DEPTH_BUFFER_BIT) };
                frames += 1;
                galaxy.draw(
                    way == Way::Fetch || way == Way::Both && frames % 2 == 0,
                    frame.seconds,
                    finish,
                )?;
            }
            if is_first {
                println!("{}", galaxy.report());
            }
            stage::set_caption(galaxy.report());
            Ok(())
        }))
    });
}
