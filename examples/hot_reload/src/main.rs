//! Shaders in files. build.rs checks them against the struct, and edits show while this runs.

mod layouts;
mod reload;

use instancing_core::{Buffer, Context, Draw, VertexArray};
use layouts::{Bar, BarPerInstance, BarPerVertex};

const SHADERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/shaders");

fn main() {
    stage::run("hot_reload", "Edit the files in shaders/ while this runs", |gl| {
        let gl = Context::clone(gl);
        let corners = [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]];
        let quad = Buffer::new(&gl, &corners.map(|corner| BarPerVertex { corner }))?;
        let columns: Vec<_> =
            (-30..=30).map(|i| BarPerInstance { column: i as f32 / 32.0 }).collect();
        let bars = VertexArray::<Bar>::new(&gl, (&quad, &Buffer::new(&gl, &columns)?))?;
        let mut shaders = reload::Shaders::built(&gl)?;
        Ok(Box::new(move |frame| {
            if let Err(error) = shaders.reload(&gl, SHADERS.as_ref()) {
                eprintln!("{error}");
            }
            let pass = shaders.program.bind();
            pass.set(&shaders.time, frame.seconds)?;
            Ok(pass.draw(&bars, Draw::triangle_strip())?)
        }))
    });
}
