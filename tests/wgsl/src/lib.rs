//! Layouts as wgpu receives them, and their WGSL as naga does. The manual's page on wgpu runs as this
//! library's doctests.

#![cfg(any(test, doctest))]
#![allow(dead_code, reason = "the structs are only described")]

#[doc = include_str!("../../../docs/wgpu.md")]
#[cfg(doctest)]
struct Page;

#[cfg(test)]
mod tests;
