//! The layout of uniform blocks, and the generated headers, with no draw. The suite tests the driver.

use std::fs;

use bytemuck::{Pod, Zeroable};
use crevice::std140::AsStd140;
use instancing_core::glsl::Headers;
use instancing_core::{
    Block, Buffer, CountedDraws, Draw, ErrorKind, F10_11_11, I2_10_10_10, Program, Shaders,
    UniformBlock, VertexLayout,
};

fn serialize_block<B: UniformBlock>(value: &B) -> Vec<u8> {
    let mut out = vec![0; B::STD140_SIZE];
    value.write_std140(&mut out);
    out
}

/// A value in which all numbers are distinct.
trait Sequential {
    fn generate(counter: &mut u8) -> Self;
}

macro_rules! impl_sequential {
    ($($ty:ty),*) => {$(
        impl Sequential for $ty {
            fn generate(counter: &mut u8) -> Self {
                *counter += 1;
                (*counter).into()
            }
        }
    )*};
}

impl_sequential!(f32, f64, i32, u32);

impl Sequential for bool {
    fn generate(_: &mut u8) -> Self {
        true
    }
}

impl<T: Sequential, const N: usize> Sequential for [T; N] {
    fn generate(counter: &mut u8) -> Self {
        std::array::from_fn(|_| T::generate(counter))
    }
}

/// The same value in the types that crevice takes.
trait ToCrevice {
    type Output;
    fn to_crevice(self) -> Self::Output;
}

macro_rules! impl_to_crevice {
    ($($name:ty => $crevice:ty,)*) => {$(
        impl ToCrevice for $name {
            type Output = $crevice;
            fn to_crevice(self) -> $crevice {
                self.into()
            }
        }
    )*};
}

impl_to_crevice! {
    f32 => f32, f64 => f64, i32 => i32, u32 => u32, bool => bool,
    [f32; 2] => mint::Vector2<f32>, [f32; 3] => mint::Vector3<f32>, [f32; 4] => mint::Vector4<f32>,
    [i32; 3] => mint::Vector3<i32>, [u32; 2] => mint::Vector2<u32>,
    [f64; 2] => mint::Vector2<f64>, [f64; 3] => mint::Vector3<f64>,
    [[f32; 2]; 2] => mint::ColumnMatrix2<f32>, [[f32; 3]; 3] => mint::ColumnMatrix3<f32>,
    [[f32; 4]; 4] => mint::ColumnMatrix4<f32>, [[f64; 3]; 3] => mint::ColumnMatrix3<f64>,
}

macro_rules! define_block_pairs {
    ($($name:ident $crevice:ident { $($field:ident: $ty:ty),* })*) => {
        $(
            #[derive(UniformBlock)]
            struct $name { $($field: $ty),* }
            #[derive(AsStd140)]
            struct $crevice { $($field: <$ty as ToCrevice>::Output),* }

            impl Sequential for $name {
                fn generate(counter: &mut u8) -> Self {
                    Self { $($field: Sequential::generate(counter)),* }
                }
            }

            impl ToCrevice for $name {
                type Output = $crevice;
                fn to_crevice(self) -> $crevice {
                    $crevice { $($field: self.$field.to_crevice()),* }
                }
            }
        )*

        #[test]
        fn crevice_writes_the_same_bytes() {
            $(
                let value = $name::generate(&mut 0);
                assert_eq!(serialize_block(&value), value.to_crevice().as_std140().as_bytes(), stringify!($name));
            )*
        }
    };
}

define_block_pairs! {
    One CreviceOne { a: f32 }
    Tail CreviceTail { a: [f32; 3], b: f32, c: [f32; 3], d: [f32; 2], e: bool }
    Head CreviceHead { a: f32, b: [f32; 3], c: u32, d: [u32; 2], e: i32, f: [i32; 3], g: [f32; 4] }
    Matrices CreviceMatrices { a: f32, b: [[f32; 2]; 2], c: f32, d: [[f32; 3]; 3], e: f32, f: [[f32; 4]; 4] }
    Nested CreviceNested { a: f32, b: One, c: f32, d: Tail, e: [f32; 2] }
    Deep CreviceDeep { a: bool, b: Nested, c: Matrices, d: i32 }
    Doubles CreviceDoubles { a: f32, b: f64, c: f32, d: [f64; 2], e: f32, f: [f64; 3], g: f32, h: [[f64; 3]; 3], i: f32 }
    Wide CreviceWide { a: f32, b: Doubles, c: f32 }
}

#[test]
fn generic_packed_and_skipped_fields_are_written() {
    #[derive(UniformBlock)]
    #[repr(C, packed)]
    struct Packed(#[layout(skip)] u8, #[layout(rename = "size")] u32);
    #[derive(UniformBlock)]
    struct List<'a, T: UniformBlock, const N: usize> {
        #[layout(skip)]
        _label: &'a str,
        items: [T; N],
        weights: [u32; N],
    }
    let words =
        |bytes: Vec<u8>| Vec::from_iter(bytes.chunks(4).map(bytemuck::pod_read_unaligned::<u32>));
    let two = List { _label: "", items: [Packed(9, 1), Packed(9, 2)], weights: [3, 4] };
    assert_eq!(words(serialize_block(&two)), [1, 0, 0, 0, 2, 0, 0, 0, 3, 4, 0, 0]);
    let one = List { _label: "", items: [Packed(9, 1)], weights: [3] };
    assert_eq!(words(serialize_block(&one)), [1, 0, 0, 0, 3, 0, 0, 0]);
}

#[test]
fn as_and_array_apply_to_generic_and_packed_fields() {
    #[derive(UniformBlock)]
    #[repr(C, packed)]
    struct Packed<T: bytemuck::NoUninit, const N: usize> {
        #[layout(skip)]
        _unaligned: u8,
        #[layout(as = u32)]
        id: T,
        #[layout(array)]
        weights: [u32; N],
    }
    let value = Packed { _unaligned: 9, id: 'A', weights: [3, 4] };
    let expected: [u32; 12] = [65, 0, 0, 0, 3, 0, 0, 0, 4, 0, 0, 0];
    assert_eq!(serialize_block(&value), bytemuck::bytes_of(&expected));
}

#[derive(Default, UniformBlock)]
struct Bounds {
    min: glam::Vec3,
    max: glam::Vec3,
}

#[derive(UniformBlock)]
#[layout(prefix = "u_")]
struct Camera {
    view: glam::Mat4,
    #[layout(rename = "lit")]
    on: bool,
    boxes: [Bounds; 2],
    whole: Bounds,
}

#[derive(Default, UniformBlock)]
struct Terrain {
    tile: Bounds,
}

/// Fifteen bytes, with formats of each kind.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, VertexLayout)]
#[repr(C)]
struct Odd {
    #[normalized]
    tint: [i8; 3],
    kinds: [u8; 4],
    #[layout(scaled)]
    shape: [[u8; 3]; 2],
    #[layout(skip)]
    spare: [u8; 2],
}

#[derive(Clone, Copy, VertexLayout)]
struct Tree {
    model: glam::Affine3A,
    sway: [half::f16; 3],
    #[normalized]
    up: I2_10_10_10,
    #[normalized]
    age: u32,
}

fn create_headers() -> Headers {
    let blocks =
        Headers::new().add_block::<Camera>("camera.glsl").add_block::<Terrain>("terrain.glsl");
    let trees =
        blocks.add_storage::<Tree>("trees.glsl", "trees").add_storage::<Tree>("seen.glsl", "seen");
    trees.add_storage::<Odd>("odd.glsl", "odd").add_counter("visible.glsl", "visible")
}

/// One test, since `OUT_DIR` is the whole process's.
#[test]
fn glslang_accepts_the_headers_and_finds_errors_in_their_use() {
    let directory = tempfile::tempdir().unwrap();
    // SAFETY: only `std`, which takes a lock, reads the environment in this process.
    unsafe { std::env::set_var("OUT_DIR", directory.path().join("out")) };
    let build = |name: &str, includes: &str, text: &str| {
        let includes: String =
            includes.split(' ').map(|name| format!("#include <{name}.glsl>\n")).collect();
        fs::write(directory.path().join(name), includes + text).unwrap();
        create_headers()
            .validate()
            .validate_es()
            .build(directory.path().join(name))
            .map_err(|error| error.to_string())
    };
    let uses = "void main() { gl_Position = u_view * vec4(u_boxes[1].min + tile.max, lit); }";
    build("blocks.vert", "camera terrain camera", uses).unwrap();
    build("reads.vert", "trees", "void main() { gl_Position = trees_load(trees_len() - 1).up; }")
        .unwrap();
    let cull = "layout(local_size_x = 1) in;
        void main() { seen_store(visible_claim(int(tile.min.x)), trees_load(0)); odd_store(1, odd_load(0)); }";
    build("cull.comp", "terrain trees seen odd visible", cull).unwrap();

    let stale =
        build("stale.vert", "camera", "void main() { gl_Position = view[0]; }").unwrap_err();
    assert!(stale.contains("stale.vert:2") && stale.contains("'view'"), "{stale}");
    let writes = build("writes.vert", "trees", "void main() { trees_store(0, trees_load(1)); }")
        .unwrap_err();
    assert!(writes.contains("trees_store"), "{writes}");

    // The built text needs no define of the library's.
    let built = fs::read_to_string(directory.path().join("out/cull.comp")).unwrap();
    fs::write(directory.path().join("alone.comp"), format!("#version 310 es\n{built}")).unwrap();
    let alone = std::process::Command::new("glslangValidator")
        .arg(directory.path().join("alone.comp"))
        .output()
        .unwrap();
    assert!(alone.status.success(), "{}", String::from_utf8_lossy(&alone.stdout));

    // And it still says what must be attached, with no `Headers` at run time.
    let (_display, gl) = stage::headless().unwrap();
    let cull = Program::compute(&gl, &Shaders::compute(built)).unwrap();
    let odd = Odd { tint: [1, -2, 3], kinds: [4; 4], shape: [[5; 3]; 2], spare: [6; 2] };
    let odds = Buffer::new(&gl, &[odd, Odd::zeroed()]).unwrap();
    let visible = CountedDraws::new(&gl, &[Draw::points().instances(0..9)]).unwrap();
    assert_eq!(cull.attach("trees", &odds).unwrap_err().kind(), ErrorKind::Mismatch);
    for name in ["trees", "seen"] {
        cull.attach(name, &Buffer::<Tree>::zeroed(&gl, 1).unwrap()).unwrap();
    }
    cull.attach("odd", &odds).unwrap();
    cull.attach("Terrain", &Block::new(&gl, &Terrain::default()).unwrap()).unwrap();
    assert!(cull.bind().dispatch([1, 1, 1]).unwrap_err().to_string().contains("`visible`"));
    cull.attach("visible", &visible).unwrap();
    cull.bind().dispatch([1, 1, 1]).unwrap();
    assert_eq!(odds.read().unwrap(), [odd, Odd { spare: [0; 2], ..odd }]);
    assert_eq!(visible.counts().unwrap(), [1]);
}

#[test]
fn names_and_formats_that_storage_does_not_support_are_rejected() {
    let directory = tempfile::tempdir().unwrap();
    let get_error = |headers: Headers| headers.write(directory.path()).unwrap_err();
    for name in
        ["", "two words", "a;b", "9lives", "_a", "a_", "a__b", "gl", "gl_trees", &"a".repeat(257)]
    {
        let error = get_error(Headers::new().add_counter("a.glsl", name));
        assert!(error.to_string().contains("cannot start the names"), "{name}: {error}");
    }
    #[derive(Clone, Copy, VertexLayout)]
    struct Exact {
        at: f64,
    }
    #[derive(Clone, Copy, VertexLayout)]
    struct Bright {
        glow: F10_11_11,
    }
    let error = get_error(Headers::new().add_storage::<Exact>("a.glsl", "a"));
    assert!(
        error.kind() == ErrorKind::Unsupported
            && error.to_string().contains("field `at` of `Exact`")
    );
    assert!(
        get_error(Headers::new().add_storage::<Bright>("a.glsl", "a"))
            .to_string()
            .contains("`glow`")
    );
}
