//! The derive with no `std`, no prelude, shadowed names, a renamed dependency and every lint denied.

#![no_std]
#![no_implicit_prelude]
#![forbid(unsafe_code)]
#![deny(warnings, missing_docs, unused, unused_qualifications, rust_2018_idioms)]
#![deny(clippy::pedantic, clippy::nursery)]

/// What a crate that wraps the library would offer.
pub mod engine {
    pub use ::renamed as gfx;
}

macro_rules! shadow {
    ($($name:ident)*) => {$(
        #[allow(dead_code, non_camel_case_types)]
        struct $name;
    )*};
}

shadow!(Option Some None Result Ok Err Copy Clone Sized Default Pod Zeroable FieldKind VertexLayout);
shadow!(NoUninit Padding Probe MemberProbe ErrorList Range size_of);
shadow!(core std bytemuck instancing_core usize u32 str bool);

/// A struct with several rates.
#[derive(::renamed::VertexLayout)]
#[layout(crate = ::renamed)]
pub struct Rock {
    /// The generated records need these docs too.
    pub position: [f32; 3],
    /// A raw name.
    #[per_instance]
    pub r#type: i32,
    /// A conversion.
    #[divisor(4)]
    #[normalized]
    pub tint: [u8; 4],
    /// A joined field that leaves padding.
    #[per_instance]
    #[layout(join = "flags", as = u8)]
    pub lit: ::core::primitive::bool,
    /// The field that it is joined to.
    #[per_instance]
    #[layout(join = "flags")]
    pub team: u8,
}

/// A generic record, through the re-export.
#[derive(engine::gfx::VertexLayout)]
#[layout(crate = engine::gfx)]
pub struct Wrapped<T: ::core::marker::Copy> {
    #[layout(flatten)]
    inner: T,
    #[layout(flatten, prefix = "other_")]
    other: T,
    #[layout(as = f32)]
    weight: (f32,),
    #[layout(skip)]
    _spare: u8,
}

/// A record that borrows, and so cannot be asked about as it is.
#[derive(::renamed::VertexLayout)]
#[layout(crate = ::renamed)]
pub struct Borrowing<'a> {
    size: f32,
    #[layout(skip)]
    _owner: ::core::marker::PhantomData<&'a ()>,
}

macro_rules! layout {
    ($name:ident, $field:ident: $ty:ty, $divisor:literal) => {
        #[derive(::renamed::VertexLayout)]
        #[layout(crate = ::renamed)]
        struct $name {
            corner: f32,
            #[divisor($divisor)]
            $field: $ty,
        }
    };
}

/// Declares a layout in a macro in a function, and uses none of its fields.
#[must_use]
pub const fn local() -> &'static ::core::primitive::str {
    layout!(Local, size: [f32; 2], 2);
    <Local as ::renamed::VertexLayout>::GLSL
}

#[test]
fn the_constants_are_intact() {
    use ::renamed::VertexLayout;
    ::core::assert!(local().ends_with("in vec2 size; // every 2 instances\n"));
    ::core::assert!(Rock::GLSL.contains("in int type;"));
    ::core::assert!(<Wrapped<RockPerVertex>>::GLSL.ends_with("(location = 2) in float weight;\n"));
}

/// A block with a raw name, and a generic one around it.
#[derive(::renamed::UniformBlock)]
#[layout(crate = ::renamed)]
pub struct Light {
    r#type: i32,
    on: ::core::primitive::bool,
    #[layout(as = f32)]
    bits: i32,
    #[layout(array)]
    weights: [f32; 2],
}

/// Its length is a parameter.
#[derive(engine::gfx::UniformBlock)]
#[layout(crate = engine::gfx)]
pub struct Lights<const N: ::core::primitive::usize> {
    all: [Light; N],
}
