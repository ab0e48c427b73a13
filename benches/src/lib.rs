//! The scene workloads, which run natively and in the browser.

#![cfg(feature = "scene")]

pub mod culling_loop;
pub mod renderer;
#[cfg(target_family = "wasm")]
pub mod web;
pub mod world;
