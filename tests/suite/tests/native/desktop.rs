//! Runs one case in a fresh EGL context, with `KHR_debug` on.

use std::ffi::{CStr, c_char, c_void};
use std::rc::Rc;
use std::sync::{Arc, OnceLock, mpsc};

use glow::HasContext;
use instancing_core::{Context, Options};
use stage::{Headless, Profile};
use suite::{Case, CaseStatus, Outcome, Platform, Rig};

use crate::spy;
use crate::tiers::{Backend, Choice, Functions, Setup};

struct Desktop {
    display: Headless,
    setup: &'static Setup,
}

impl Platform for Desktop {
    fn wrap(&self, _: &Rc<glow::Context>) -> Context {
        let loader = |name: &CStr| spy::wrap(name, self.function(name), self.setup.tier.functions);
        let options = match self.setup.choice {
            Choice::Default => Options::new(),
            Choice::With(workaround) => Options::new().with(workaround),
            Choice::Without(paths) => paths.iter().copied().fold(Options::new(), Options::without),
            Choice::GlowLoader => unsafe { Options::new().glow_loader(loader) },
        };
        let context = unsafe {
            match self.setup.backend {
                Backend::Gl => Context::from_loader_with(loader, &options),
                Backend::Glow017 => Context::from_glow_with(
                    Rc::new(glow017::Context::from_loader_function_cstr(loader)),
                    &options,
                ),
                Backend::Glow018 => Context::from_glow_with(
                    Arc::new(glow::Context::from_loader_function_cstr(loader)),
                    &options,
                ),
            }
        };
        context.unwrap()
    }

    fn function(&self, name: &CStr) -> *const c_void {
        let real = self.display.proc_address(name);
        let hides = name == c"glGetStringi" && self.setup.tier.functions != Functions::All;
        if hides { without_attribute_binding(real) } else { real }
    }

    fn provoke_first(&self, first: bool) {
        if self.setup.tier.profile == Profile::Es {
            return;
        }
        let choose: extern "system" fn(u32) =
            unsafe { std::mem::transmute(self.display.proc_address(c"glProvokingVertex")) };
        choose(if first { gl::FIRST_VERTEX_CONVENTION } else { gl::LAST_VERTEX_CONVENTION });
    }

    fn attribute(&self, location: u32) -> [i32; 5] {
        fn get<T: Default>(function: *const c_void, location: u32, name: u32) -> T {
            let function: extern "system" fn(u32, u32, *mut T) =
                unsafe { std::mem::transmute(function) };
            let mut value = T::default();
            function(location, name, &raw mut value);
            value
        }
        let [integer, pointer] = [c"glGetVertexAttribiv", c"glGetVertexAttribPointerv"]
            .map(|name| self.display.proc_address(name));
        [
            get(integer, location, gl::VERTEX_ATTRIB_ARRAY_ENABLED),
            get(integer, location, gl::VERTEX_ATTRIB_ARRAY_SIZE),
            get(integer, location, gl::VERTEX_ATTRIB_ARRAY_STRIDE),
            get::<usize>(pointer, location, gl::VERTEX_ATTRIB_ARRAY_POINTER) as i32,
            get(integer, location, gl::VERTEX_ATTRIB_ARRAY_DIVISOR),
        ]
    }
}

/// A `glGetStringi` that hides the one newer extension that Mesa cannot turn off.
fn without_attribute_binding(real: *const c_void) -> *const c_void {
    type GetString = extern "system" fn(u32, u32) -> *const c_char;
    static REAL: OnceLock<GetString> = OnceLock::new();
    extern "system" fn get_string(name: u32, index: u32) -> *const c_char {
        let string = REAL.wait()(name, index);
        if unsafe { CStr::from_ptr(string) } == c"GL_ARB_vertex_attrib_binding" {
            c"hidden".as_ptr()
        } else {
            string
        }
    }
    REAL.get_or_init(|| unsafe { std::mem::transmute::<*const c_void, GetString>(real) });
    get_string as *const c_void
}

/// A fresh context, and the functions for the test's own calls.
fn open(setup: &Setup) -> (Headless, glow::Context) {
    let display = if setup.requests_newest_version() {
        Headless::with_newest_version(setup.tier.profile, [16, 16]).unwrap()
    } else {
        Headless::new(setup.tier.profile, [16, 16], 0).unwrap()
    };
    let loader = |name: &CStr| {
        // Before ES 3.2 this function has a suffix, and ANGLE refuses a call without it.
        let needs_suffix = name == c"glDebugMessageCallback" && setup.tier.profile == Profile::Es;
        display.proc_address(if needs_suffix { c"glDebugMessageCallbackKHR" } else { name })
    };
    let glow = unsafe { glow::Context::from_loader_function_cstr(loader) };
    (display, glow)
}

/// The renderer and version of the contexts that this process makes.
pub(crate) fn driver(setup: &Setup) -> String {
    let (_display, glow) = open(setup);
    Rig::driver(&glow).join(", ")
}

pub(crate) fn run(setup: &'static Setup, case: Case) -> Outcome<CaseStatus> {
    let (display, mut glow) = open(setup);
    let (sender, errors) = mpsc::channel();
    unsafe {
        glow.enable(glow::DEBUG_OUTPUT);
        glow.enable(glow::DEBUG_OUTPUT_SYNCHRONOUS);
        glow.debug_message_callback(move |source, kind, _, _, message| {
            if source == glow::DEBUG_SOURCE_API
                && matches!(kind, glow::DEBUG_TYPE_ERROR | glow::DEBUG_TYPE_UNDEFINED_BEHAVIOR)
            {
                _ = sender.send(message.to_owned());
            }
        });
    }
    spy::reset();
    let rig = Rig::new(Rc::new(glow), Rc::new(Desktop { display, setup }));
    setup.check(&rig);
    let outcome = rig.run(case);
    assert_eq!(errors.try_iter().collect::<Vec<_>>(), [""; 0]);
    outcome
}
