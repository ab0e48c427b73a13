//! What a user of `instancing-core` already has: a GL context, and a window or a picture to show it
//! in. The examples, tests and benchmarks share this one.

mod headless;
#[cfg(feature = "show")]
mod show;
#[cfg(feature = "show")]
mod window;

pub use headless::{Headless, Profile, headless};
#[cfg(feature = "show")]
pub use show::{Frame, Gl, Output, Scene, run, run_on, set_caption};
