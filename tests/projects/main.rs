//! Whole programs, built by cargo and run as a user would.

mod build_script;
mod examples;
mod gltf;
mod packages;
mod scratch;
mod screen;
mod tutorial;
