//! A plain glow program that adopts the derive for its pointer calls alone. It keeps its own
//! buffer, vertex array, program and draw call, and `--by-hand` shows that the picture is the same.

use std::rc::Rc;

use anyhow::{Error, Result, ensure};
use clap::Parser;
use glow::HasContext;
use instancing_core::{Context, VertexLayout, record_bytes};

#[derive(Clone, Copy, VertexLayout)]
#[repr(C)] // Only the hand-written offsets need this.
#[per_instance]
struct Tile {
    middle: [f32; 2],
    #[normalized]
    paint: [u8; 4],
}

/// Before: the layout written out a second time.
unsafe fn point_by_hand(glow: &glow::Context) {
    // SAFETY: the caller has bound its vertex array and its buffer of tiles.
    unsafe {
        glow.enable_vertex_attrib_array(0);
        glow.vertex_attrib_pointer_f32(0, 2, glow::FLOAT, false, 12, 0);
        glow.vertex_attrib_divisor(0, 1);
        glow.enable_vertex_attrib_array(1);
        glow.vertex_attrib_pointer_f32(1, 4, glow::UNSIGNED_BYTE, true, 12, 8);
        glow.vertex_attrib_divisor(1, 1);
    }
}

/// After: the same calls, from the struct.
unsafe fn point_by_derive(glow: &Rc<glow::Context>) -> Result<()> {
    // SAFETY: the context is current, and the caller has bound its vertex array and its buffer.
    unsafe { Context::from_glow(Rc::clone(glow))?.set_pointers::<Tile>(0, 0) }?;
    Ok(())
}

const VERTEX: &str = "#version 330 core
    layout(location = 0) in vec2 middle;
    layout(location = 1) in vec4 paint;
    out vec4 shade;
    void main() {
        shade = paint;
        gl_Position = vec4(middle + (vec2(gl_VertexID % 2, gl_VertexID / 2) - 0.5) * 0.2, 0, 1);
    }
";
const FRAGMENT: &str = "#version 330 core
    in vec4 shade;
    out vec4 color;
    void main() { color = shade; }
";

/// A plain glow program whose pointer calls come from the derive.
#[derive(Parser)]
#[command(name = "one_struct")]
struct Args {
    /// Use the hand-written pointer calls instead
    #[arg(long)]
    by_hand: bool,
    #[command(flatten)]
    output: stage::Output,
}

fn main() {
    let args = Args::parse();
    let tile = |i: u8| Tile {
        middle: [i % 8, i / 8].map(|n| f32::from(n) * 0.24 - 0.84),
        paint: [i % 8 * 36, i * 4, 200, 255],
    };
    let tiles: Vec<_> = (0..64).map(tile).collect();
    // SAFETY: the context is current, and the draw reads the 64 tiles that are uploaded.
    args.output.show("one_struct", |stage| unsafe {
        let glow = Rc::new(glow::Context::from_loader_function_cstr(stage.loader));
        let program = glow.create_program().map_err(Error::msg)?;
        for (kind, source) in [(glow::VERTEX_SHADER, VERTEX), (glow::FRAGMENT_SHADER, FRAGMENT)] {
            let shader = glow.create_shader(kind).map_err(Error::msg)?;
            glow.shader_source(shader, source);
            glow.compile_shader(shader);
            glow.attach_shader(program, shader);
        }
        glow.link_program(program);
        ensure!(glow.get_program_link_status(program), glow.get_program_info_log(program));
        glow.use_program(Some(program));

        glow.bind_vertex_array(Some(glow.create_vertex_array().map_err(Error::msg)?));
        glow.bind_buffer(glow::ARRAY_BUFFER, Some(glow.create_buffer().map_err(Error::msg)?));
        glow.buffer_data_u8_slice(glow::ARRAY_BUFFER, &record_bytes(&tiles), glow::STATIC_DRAW);
        if args.by_hand {
            point_by_hand(&glow);
        } else {
            point_by_derive(&glow)?;
        }
        Ok(Box::new(move |_| {
            glow.draw_arrays_instanced(glow::TRIANGLE_STRIP, 0, 4, 64);
            Ok(())
        }))
    });
}
