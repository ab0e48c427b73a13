//! Shows a scene in a window, or saves one frame of it.

use std::cell::RefCell;
use std::ffi::{CStr, c_void};
use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use clap::{Args, FromArgMatches};
use glam::{Mat4, Quat, Vec3};
use instancing_core::Context;
use winit::event_loop::EventLoop;

use crate::{Headless, Profile, window};

pub(crate) const SIZE: [u32; 2] = [1280, 720];
pub(crate) const SAMPLES: u8 = 4;

/// What a scene needs to know to draw one frame. The framebuffer is already cleared.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    /// The time since the start.
    pub seconds: f32,
    /// The width over the height.
    pub aspect: f32,
    /// The framebuffer's width and height, in pixels.
    pub size: [u32; 2],
    /// How far the user has dragged to the left, in radians.
    pub yaw: f32,
    /// How far the user has dragged down, in radians.
    pub pitch: f32,
    /// The position of the oldest click that no frame has received, in pixels from the top left.
    pub click: Option<[f32; 2]>,
}

impl Frame {
    /// The view and projection of a camera that the user drags around `target`. It starts
    /// `elevation` radians above it.
    pub fn camera(&self, target: Vec3, distance: f32, elevation: f32) -> Mat4 {
        let turn = Quat::from_rotation_y(self.yaw) * Quat::from_rotation_x(-elevation - self.pitch);
        let view =
            Mat4::from_rotation_translation(turn, target + turn * Vec3::Z * distance).inverse();
        glam::camera::rh::proj::opengl::perspective(
            0.8,
            self.aspect,
            distance * 0.02,
            distance * 20.0,
        ) * view
    }
}

/// The current context. It dereferences to the library's view of it.
pub struct Gl<'a> {
    context: Context,
    /// Finds a GL function, for an example that loads glow.
    pub loader: &'a dyn Fn(&CStr) -> *const c_void,
}

impl<'a> Gl<'a> {
    pub(crate) fn load(loader: &'a dyn Fn(&CStr) -> *const c_void) -> Result<Self> {
        // SAFETY: the context stays current for as long as the scene.
        Ok(Self { context: unsafe { Context::from_loader(loader) }?, loader })
    }
}

impl std::ops::Deref for Gl<'_> {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.context
    }
}

thread_local!(pub(crate) static CAPTION: RefCell<Option<String>> = const { RefCell::new(None) });

/// Shows `text` in the window's title, in place of the frame rate.
pub fn set_caption(text: String) {
    CAPTION.set(Some(text));
}

/// Draws a frame.
pub type Scene = Box<dyn FnMut(&Frame) -> Result<()>>;

/// Where the picture goes.
#[derive(Args, Debug)]
#[command(about = None, long_about = None)]
pub struct Output {
    /// Save one 1280x720 frame here instead of opening a window. With no display, that is the default.
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,
}

/// For an example with no options of its own: reads the command line, and shows the scene.
pub fn run(name: &'static str, about: &'static str, set_up: impl FnOnce(&Gl<'_>) -> Result<Scene>) {
    run_on(Profile::Core, name, about, set_up);
}

/// As [`run`], with another context than GL 3.3.
pub fn run_on(
    profile: Profile,
    name: &'static str,
    about: &'static str,
    set_up: impl FnOnce(&Gl<'_>) -> Result<Scene>,
) {
    let matches = Output::augment_args(clap::Command::new(name)).about(about).get_matches();
    Output::from_arg_matches(&matches)
        .unwrap_or_else(|error| error.exit())
        .show_on(profile, name, set_up);
}

impl Output {
    /// Shows the scene that `set_up` makes. An error is printed, and ends the process.
    pub fn show(self, name: &str, set_up: impl FnOnce(&Gl<'_>) -> Result<Scene>) {
        self.show_on(Profile::Core, name, set_up);
    }

    fn show_on(self, profile: Profile, name: &str, set_up: impl FnOnce(&Gl<'_>) -> Result<Scene>) {
        let result = match self.png.ok_or_else(EventLoop::new) {
            Ok(path) => save(profile, &path, set_up),
            Err(Ok(events)) => window::open(events, profile, name, set_up),
            Err(Err(_no_display)) => save(profile, Path::new(&format!("{name}.png")), set_up),
        };
        if let Err(error) = result {
            eprintln!("error: {error:#}");
            std::process::exit(1);
        }
    }
}

fn save(
    profile: Profile,
    path: &Path,
    set_up: impl FnOnce(&Gl<'_>) -> Result<Scene>,
) -> Result<()> {
    let display = Headless::new(profile, SIZE, SAMPLES)?;
    draw(&mut set_up(&Gl::load(&|name| display.proc_address(name))?)?, SIZE, 1.0, [0.0; 2], None)?;
    let rgb: Vec<u8> = display.pixels().iter().flat_map(|&[r, g, b, _]| [r, g, b]).collect();
    let write = || -> Result<()> {
        let mut encoder = png::Encoder::new(BufWriter::new(File::create(path)?), SIZE[0], SIZE[1]);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&rgb)?;
        Ok(writer.finish()?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))?;
    println!("{}", std::path::absolute(path)?.display());
    Ok(())
}

pub(crate) fn draw(
    scene: &mut Scene,
    size @ [width, height]: [u32; 2],
    seconds: f32,
    [yaw, pitch]: [f32; 2],
    click: Option<[f32; 2]>,
) -> Result<()> {
    // SAFETY: the context is current.
    unsafe {
        gl::Viewport(0, 0, width as i32, height as i32);
        gl::ClearColor(0.07, 0.08, 0.11, 1.0);
        gl::Clear(gl::COLOR_BUFFER_BIT | gl::DEPTH_BUFFER_BIT);
        gl::Enable(gl::DEPTH_TEST);
    }
    scene(&Frame { seconds, aspect: width as f32 / height as f32, size, yaw, pitch, click })
}
