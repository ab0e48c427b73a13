//! A sunflower's seeds, as instances in a paint callback.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::Arc;

use eframe::{egui, egui_glow, glow};
use instancing_core::{Context, Draw, Error, Program, Stream, VertexArray, VertexLayout};

#[derive(Clone, Copy, VertexLayout)]
#[per_instance]
struct Seed {
    middle: [f32; 2],
    radius: f32,
}

const VERTEX: &str = "
    #pragma vertex_layout
    out vec2 corner;
    out vec3 shade;
    void main() {
        corner = vec2(gl_VertexID % 2, gl_VertexID / 2) * 2.0 - 1.0;
        shade = mix(vec3(0.6, 0.2, 0.1), vec3(1, 0.8, 0.2), length(middle));
        gl_Position = vec4(middle + corner * radius, 0, 1);
    }
";
const FRAGMENT: &str = "
    in vec2 corner;
    in vec3 shade;
    out vec4 color;
    void main() {
        if (length(corner) > 1.0) discard;
        color = vec4(shade, 1);
    }
";

struct Sunflower {
    program: Program<Seed>,
    seeds: Stream<Seed>,
    array: VertexArray<Seed>,
}

thread_local! {
    // A paint callback must be `Send`, and GL objects are not. egui runs the callback on the
    // context's own thread, so it carries plain data and finds the objects here. After a panic they
    // leak, because a thread-local's destructor would run when the context no longer exists.
    static SUNFLOWER: ManuallyDrop<RefCell<Option<Sunflower>>> =
        const { ManuallyDrop::new(RefCell::new(None)) };
}

pub(crate) fn create(glow: &Arc<glow::Context>) -> Result<(), Error> {
    // SAFETY: egui keeps the context current on this thread until after `destroy`, and makes no
    // GL call during a callback.
    let gl = unsafe { Context::from_glow(Arc::clone(glow)) }?;
    let (program, seeds) = (Program::new(&gl, VERTEX, FRAGMENT)?, Stream::new(&gl)?);
    let sunflower = Sunflower { program, array: VertexArray::new(&gl, &seeds)?, seeds };
    SUNFLOWER.with(|cell| cell.replace(Some(sunflower)));
    Ok(())
}

/// Call it while the context still exists.
pub(crate) fn destroy() {
    SUNFLOWER.with(|cell| cell.take());
}

pub(crate) fn callback(rect: egui::Rect, count: u32) -> egui::PaintCallback {
    let paint = egui_glow::CallbackFn::new(move |_, _| {
        if let Some(Err(error)) =
            SUNFLOWER.with(|cell| Some(cell.borrow_mut().as_mut()?.draw(count)))
        {
            eprintln!("{error}");
        }
    });
    egui::PaintCallback { rect, callback: Arc::new(paint) }
}

impl Sunflower {
    fn draw(&mut self, count: u32) -> Result<(), Error> {
        let spacing = 0.9 / (count as f32 + 1.0).sqrt();
        self.seeds.write_iter((0..count).map(|seed| {
            let (sin, cos) =
                (f64::from(seed) * std::f64::consts::PI * (3.0 - 5f64.sqrt())).sin_cos();
            let distance = spacing * (seed as f32).sqrt();
            Seed { middle: [cos as f32 * distance, sin as f32 * distance], radius: spacing * 0.7 }
        }))?;
        self.program.bind().draw(&self.array, Draw::triangle_strip().vertices(0..4))
    }
}
