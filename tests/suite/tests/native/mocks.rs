//! Parts of mock drivers that several modules of cases share.

use std::cell::Cell;
use std::ffi::CStr;
use std::rc::Rc;

use glow::HasContext;
use suite::requirements::Requirement;
use suite::{Outcome, Rig};

use crate::spy;

/// Only `Context::from_loader` loads the `gl` crate, and each set-up has its own process.
pub(crate) const GL_BACKEND: Requirement =
    Requirement { description: "the `gl` back end", is_met: |_| gl::GetString::is_loaded() };

pub(crate) const LOADER: Requirement = Requirement {
    description: "the `gl` back end, or glow with its loader",
    is_met: |rig| {
        (GL_BACKEND.is_met)(rig)
            || std::env::var(crate::SETUP_VARIABLE).is_ok_and(|name| name.ends_with("_loader"))
    },
};

/// The driver's function `name`, which the spy does not see. `F` is its function pointer type.
pub(crate) unsafe fn load_function<F>(rig: &Rig, name: &CStr) -> F {
    unsafe { std::mem::transmute_copy(&rig.platform.function(name)) }
}

/// Runs `run` under `mock`, and discards the GL errors that the mock's faults cause.
pub(crate) fn run_with_faulty_driver<T>(
    rig: &Rig,
    mock: impl FnMut(spy::Call<'_>) -> Option<u64> + 'static,
    run: impl FnOnce() -> T,
) -> T {
    unsafe { rig.glow.disable(glow::DEBUG_OUTPUT) };
    spy::set(mock);
    let result = run();
    spy::reset();
    unsafe {
        while rig.glow.get_error() != glow::NO_ERROR {}
        rig.glow.enable(glow::DEBUG_OUTPUT);
    }
    result
}

/// Runs `run` on a driver that drops each shader's text from `first` to `last` inclusive, as one
/// drops unused declarations. Some shader must have that text.
pub(crate) fn run_with_dropped_source<T>(
    rig: &Rig,
    [first, last]: [&'static str; 2],
    run: impl FnOnce() -> Outcome<T>,
) -> Outcome<T> {
    let (glow, was_dropped) = (Rc::clone(&rig.glow), Rc::new(Cell::new(false)));
    let mock_was_dropped = Rc::clone(&was_dropped);
    spy::set(move |call| {
        let ("ShaderSource", &[shader, 1, strings, lengths]) = (call.name, call.arguments) else {
            return None;
        };
        let bytes = unsafe {
            let length = *(lengths as *const i32) as usize;
            std::slice::from_raw_parts(*(strings as *const *const u8), length)
        };
        let (before, rest) = str::from_utf8(bytes).ok()?.split_once(first)?;
        let (_, after) = rest.split_once(last)?;
        let shader = glow::NativeShader((shader as u32).try_into().ok()?);
        unsafe { glow.shader_source(shader, &[before, after].concat()) };
        mock_was_dropped.set(true);
        Some(0)
    });
    let result = run();
    spy::reset();
    assert!(was_dropped.get(), "no shader has {first:?} and then {last:?}");
    result
}

/// The number of bytes that a shader can reach through an indexed binding point.
pub(crate) fn get_bound_size(gl: &glow::Context, target: u32, binding: u32) -> i64 {
    let parameters = match target {
        gl::UNIFORM_BUFFER => {
            [gl::UNIFORM_BUFFER_BINDING, gl::UNIFORM_BUFFER_START, gl::UNIFORM_BUFFER_SIZE]
        }
        _ => [
            gl::SHADER_STORAGE_BUFFER_BINDING,
            gl::SHADER_STORAGE_BUFFER_START,
            gl::SHADER_STORAGE_BUFFER_SIZE,
        ],
    };
    unsafe {
        let [name, start, size] =
            parameters.map(|name| gl.get_parameter_indexed_i64(name, binding));
        let Ok(name) = (name as u32).try_into() else { return 0 };
        gl.bind_buffer(gl::COPY_READ_BUFFER, Some(glow::NativeBuffer(name)));
        let buffer_size = gl.get_buffer_parameter_i32(gl::COPY_READ_BUFFER, gl::BUFFER_SIZE);
        gl.bind_buffer(gl::COPY_READ_BUFFER, None);
        size.min(i64::from(buffer_size) - start)
    }
}
