//! A resizable window: drag to orbit, Esc to quit.

use std::collections::VecDeque;
use std::time::Instant;

use anyhow::{Context as _, Result, anyhow};
use glutin::config::ConfigTemplateBuilder;
use glutin::context::PossiblyCurrentContext;
use glutin::display::GetGlDisplay;
use glutin::prelude::*;
use glutin::surface::{Surface, SwapInterval, WindowSurface};
use glutin_winit::{DisplayBuilder, GlWindow};
use winit::application::ApplicationHandler;
use winit::dpi::{LogicalSize, PhysicalPosition};
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::NamedKey;
use winit::window::{Window, WindowId};

use crate::show::{CAPTION, SAMPLES, SIZE, draw};
use crate::{Gl, Profile, Scene};

const RADIANS_PER_PIXEL: f32 = 0.005;
/// A press and a release are a click if the cursor moved fewer pixels than this between them.
const CLICK_TOLERANCE: f32 = 4.0;

pub(crate) fn open(
    events: EventLoop<()>,
    profile: Profile,
    title: &str,
    set_up: impl FnOnce(&Gl<'_>) -> Result<Scene>,
) -> Result<()> {
    let mut app = App { profile, title, set_up: Some(set_up), view: None, result: Ok(()) };
    events.run_app(&mut app)?;
    app.result
}

struct App<'a, F> {
    profile: Profile,
    title: &'a str,
    set_up: Option<F>,
    view: Option<View>,
    result: Result<()>,
}

/// The scene comes first, so that it is dropped while its context is there.
struct View {
    scene: Scene,
    context: PossiblyCurrentContext,
    surface: Surface<WindowSurface>,
    window: Window,
    start: Instant,
    counted: (Instant, u32),
    orbit: [f32; 2],
    cursor: PhysicalPosition<f32>,
    /// How far the cursor has moved since the button was pressed, or `None` if it is released.
    drag_distance: Option<f32>,
    clicks: VecDeque<[f32; 2]>,
}

impl<F: FnOnce(&Gl<'_>) -> Result<Scene>> ApplicationHandler for App<'_, F> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if let Some(set_up) = self.set_up.take() {
            self.result = View::new(events, self.profile, self.title, set_up)
                .map(|view| self.view = Some(view));
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(view) = self.view.as_mut().filter(|_| self.result.is_ok()) else { return };
        match event {
            WindowEvent::CloseRequested => events.exit(),
            WindowEvent::KeyboardInput { event, .. } if event.logical_key == NamedKey::Escape => {
                events.exit()
            }
            WindowEvent::Resized(_) => view.window.resize_surface(&view.surface, &view.context),
            WindowEvent::MouseInput { state, .. } => view.handle_button(state.is_pressed()),
            WindowEvent::CursorMoved { position, .. } => view.move_cursor(position.cast()),
            WindowEvent::RedrawRequested => self.result = view.redraw(self.title),
            _ => {}
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        match (&self.view, &self.result) {
            (_, Err(_)) => events.exit(),
            (Some(view), _) => view.window.request_redraw(),
            (None, _) => {}
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.view = None;
    }
}

impl View {
    fn new(
        events: &ActiveEventLoop,
        profile: Profile,
        title: &str,
        set_up: impl FnOnce(&Gl<'_>) -> Result<Scene>,
    ) -> Result<Self> {
        let attributes = Window::default_attributes()
            .with_title(title)
            .with_inner_size(LogicalSize::<u32>::from(SIZE));
        let (window, config) = DisplayBuilder::new()
            .with_window_attributes(Some(attributes))
            .build(events, ConfigTemplateBuilder::new().with_depth_size(24), |configs| {
                // Smooth edges are worth their cost only on a GPU.
                let wanted = |config: &glutin::config::Config| {
                    if config.hardware_accelerated() { SAMPLES } else { 0 }
                };
                configs
                    .min_by_key(|config| config.num_samples().abs_diff(wanted(config)))
                    .expect("glutin offers at least one")
            })
            .map_err(|error| anyhow!("cannot open a GL window ({error}): try `--png FILE`"))?;
        let (window, display) = (window.context("no window was made")?, config.display());
        // SAFETY: the view keeps the window longer than its surface.
        let (context, surface) = unsafe {
            let surface = display.create_window_surface(
                &config,
                &window.build_surface_attributes(<_>::default())?,
            )?;
            let context_attributes = profile.build_attributes(profile.get_minimum_version());
            let context =
                display.create_context(&config, &context_attributes)?.make_current(&surface)?;
            (context, surface)
        };
        // Without vertical sync, frames just come as fast as they can.
        _ = surface.set_swap_interval(&context, SwapInterval::Wait(std::num::NonZeroU32::MIN));
        let (scene, start) =
            (set_up(&Gl::load(&|name| display.get_proc_address(name))?)?, Instant::now());
        Ok(Self {
            scene,
            context,
            surface,
            window,
            start,
            counted: (start, 0),
            orbit: [0.0; 2],
            cursor: <_>::default(),
            drag_distance: None,
            clicks: VecDeque::new(),
        })
    }

    fn handle_button(&mut self, is_pressed: bool) {
        let drag_distance = std::mem::replace(&mut self.drag_distance, is_pressed.then_some(0.0));
        if !is_pressed && drag_distance.is_some_and(|distance| distance < CLICK_TOLERANCE) {
            self.clicks.push_back(self.cursor.into());
        }
    }

    fn move_cursor(&mut self, to: PhysicalPosition<f32>) {
        let from = std::mem::replace(&mut self.cursor, to);
        if let Some(distance) = &mut self.drag_distance {
            *distance += (to.x - from.x).hypot(to.y - from.y);
            self.orbit[0] += (from.x - to.x) * RADIANS_PER_PIXEL;
            self.orbit[1] = (self.orbit[1] + (to.y - from.y) * RADIANS_PER_PIXEL).clamp(-1.0, 1.0);
        }
    }

    fn redraw(&mut self, title: &str) -> Result<()> {
        let size = <[u32; 2]>::from(self.window.inner_size()).map(|side| side.max(1));
        let seconds = self.start.elapsed().as_secs_f32();
        draw(&mut self.scene, size, seconds, self.orbit, self.clicks.pop_front())?;
        self.surface.swap_buffers(&self.context)?;
        self.counted.1 += 1;
        let seconds = self.counted.0.elapsed().as_secs_f32();
        if seconds >= 0.5 {
            let rate = || format!("{:.1} fps", self.counted.1 as f32 / seconds);
            self.window.set_title(&format!("{title}: {}", CAPTION.take().unwrap_or_else(rate)));
            self.counted = (Instant::now(), 0);
        }
        Ok(())
    }
}
