//! One struct, and the same records, drawn with GL and with wgpu.

use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use clap::Parser;
use gl_and_wgpu::{Gpu, Job};
use instancing_core::wgpu::{buffers, wgsl};
use instancing_core::{Buffer, Draw, Program, VertexArray, VertexLayout, record_bytes};

#[derive(VertexLayout)]
struct Petal {
    corner: [f32; 2],
    light: f32,
    /// Two axes and an origin.
    #[per_instance]
    place: [[f32; 2]; 3],
    #[per_instance]
    #[normalized]
    tint: [u8; 4],
}

const SIZE: [u32; 2] = [768, 768];

fn with_gl(mesh: &[PetalPerVertex], petals: &[PetalPerInstance]) -> Result<Vec<u8>> {
    const VERTEX: &str = "
        #pragma vertex_layout
        out vec3 shade;
        void main() {
            shade = tint.rgb * light;
            gl_Position = vec4(place * vec3(corner, 1), 0, 1);
        }";
    const FRAGMENT: &str = "in vec3 shade; out vec4 color; void main() { color = vec4(shade, 1); }";

    let display = stage::Headless::new(stage::Profile::Core, SIZE, 0)?;
    let gl = display.load()?;
    let program = Program::<Petal>::new(&gl, VERTEX, FRAGMENT)?;
    let flower =
        VertexArray::<Petal>::new(&gl, (&Buffer::new(&gl, mesh)?, &Buffer::new(&gl, petals)?))?;
    // SAFETY: the context is current.
    unsafe { gl::Clear(gl::COLOR_BUFFER_BIT) };
    program.bind().draw(&flower, Draw::triangles())?;
    Ok(display.pixels().into_flattened())
}

fn with_wgpu(mesh: &[PetalPerVertex], petals: &[PetalPerInstance]) -> Result<Vec<u8>> {
    const SHADER: &str = "
        struct Shaded { @builtin(position) position: vec4f, @location(0) shade: vec3f }

        @vertex fn vertex(input: PetalInput) -> Shaded {
            let petal = unpack_Petal(input);
            return Shaded(vec4f(petal.place * vec3f(petal.corner, 1), 0, 1), petal.tint.rgb * petal.light);
        }

        @fragment fn fragment(input: Shaded) -> @location(0) vec4f { return vec4f(input.shade, 1); }";

    Gpu::new(false)?.draw(&Job {
        shader: &(wgsl::<Petal>("Petal") + SHADER),
        layouts: buffers::<Petal>(),
        contents: &[&record_bytes(mesh), &record_bytes(petals)],
        topology: wgpu::PrimitiveTopology::TriangleList,
        vertices: mesh.len() as u32,
        instances: petals.len() as u32,
        format: wgpu::TextureFormat::Rgba8Unorm,
        size: SIZE,
    })
}

/// The petal at `distance` from the centre, of a spiral that reaches to 1.
fn petal(turn: u16, distance: f32) -> PetalPerInstance {
    const GOLDEN_ANGLE: f32 = 2.399_963;
    let (sin, cos) = (f32::from(turn) * GOLDEN_ANGLE).sin_cos();
    let along = |length: f32| [cos * length, sin * length];
    let size = 0.06 + 0.16 * distance;
    PetalPerInstance {
        place: [along(size), [-sin * size, cos * size], along(0.76 * distance)],
        tint: [255, (220.0 - 170.0 * distance) as u8, (40.0 + 150.0 * distance) as u8, 255],
    }
}

fn save(path: &Path, rgba: &[u8]) -> Result<()> {
    let rgb: Vec<u8> = rgba.chunks(4).flat_map(|pixel| &pixel[..3]).copied().collect();
    let mut encoder = png::Encoder::new(BufWriter::new(File::create(path)?), SIZE[0], SIZE[1]);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&rgb)?;
    Ok(writer.finish()?)
}

/// Draws one struct with GL and with wgpu, and saves gl.png and wgpu.png.
#[derive(Parser)]
struct Arguments {
    /// Where the pictures go.
    #[arg(default_value = ".")]
    folder: PathBuf,
}

fn main() -> Result<()> {
    let Arguments { folder } = Arguments::parse();
    let [base, left, tip, right] =
        [([0.0, 0.0], 0.15), ([0.6, 0.35], 0.9), ([1.0, 0.0], 1.0), ([0.6, -0.35], 0.6)]
            .map(|(corner, light)| PetalPerVertex { corner, light });
    let mesh = [base, tip, left, base, right, tip];
    let petals: Vec<_> =
        (0..240).rev().map(|turn| petal(turn, (f32::from(turn) / 240.0).sqrt())).collect();

    for (name, picture) in
        [("gl.png", with_gl(&mesh, &petals)?), ("wgpu.png", with_wgpu(&mesh, &petals)?)]
    {
        let path = std::path::absolute(folder.join(name))?;
        save(&path, &picture).with_context(|| format!("cannot write {}", path.display()))?;
        println!("{}", path.display());
    }
    Ok(())
}
