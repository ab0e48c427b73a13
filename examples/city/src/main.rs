//! The city in a window or a PNG.

use std::rc::Rc;

use city::{Camera, City};
use clap::Parser;

/// A flight over a generated city. Drag to look around. Click an object to highlight it, and click
/// it again to remove it. Press Esc to quit.
#[derive(Parser)]
#[command(name = "city")]
struct Args {
    /// The number of objects
    #[arg(long, value_name = "N", default_value_t = 1_000_000, value_parser = clap::value_parser!(u32).range(..=20_000_000))]
    count: u32,
    /// Pause the camera and the traffic at this time. One lap takes 240 seconds
    #[arg(long, value_name = "SECONDS")]
    time: Option<u16>,
    #[command(flatten)]
    output: stage::Output,
}

fn main() {
    let Args { count, time, output } = Args::parse();
    output.show("city", |gl| {
        // SAFETY: the context stays current for as long as the returned closure exists.
        let mut city = unsafe {
            let glow = glow::Context::from_loader_function_cstr(gl.loader);
            City::new(Rc::new(glow), count as usize)
        }?;
        let mut is_first_frame = true;
        Ok(Box::new(move |frame| {
            let seconds = time.map_or(frame.seconds, f32::from);
            let camera = Camera::new(seconds, frame.yaw, frame.pitch, frame.size);
            if let Some(pixel) = frame.click {
                city.handle_click(&camera, pixel)?;
            }
            let stats = city.draw_frame(&camera, seconds)?;
            if std::mem::take(&mut is_first_frame) {
                println!("first frame: {stats}");
            }
            stage::set_caption(stats.to_string());
            Ok(())
        }))
    });
}
