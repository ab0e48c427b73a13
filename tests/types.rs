//! The manual's table of types, and the generated GLSL compiled by glslangValidator.

use std::fs;
use std::process::Command;

use instancing_core::{F10_11_11, I2_10_10_10, U2_10_10_10, VertexLayout};

struct Row {
    /// The manual's first four cells, without spaces.
    cells: String,
    glsl: &'static str,
}

macro_rules! rows {
    ($($(#[$attribute:meta])* $ty:ty),* $(,)?) => {
        vec![$({
            #[derive(VertexLayout)]
            struct Layout {
                $(#[$attribute])*
                value: $ty,
                after: f32,
            }
            let glsl = Layout::ATTRIBUTES[0].glsl_type();
            let locations = Layout::ATTRIBUTES[1].location;
            let cells = format!("|{}|{}|{glsl}|{locations}|", stringify!($ty), stringify!($(#[$attribute])*));
            Row { cells: cells.replace(char::is_whitespace, ""), glsl: Layout::GLSL }
        }),*]
    };
}

#[rustfmt::skip]
fn list_documented_rows() -> Vec<Row> {
    rows![
        f32, [f32; 3], [[f32; 4]; 4], [[f32; 3]; 4], [[f32; 4]; 3], u32, [i16; 2], [u8; 4],
        #[normalized] [u8; 4], #[normalized] #[layout(bgra)] [u8; 4], #[layout(scaled)] [u16; 2],
        #[layout(as = u8)] bool, #[normalized] [[i16; 3]; 3], #[normalized] I2_10_10_10, #[layout(scaled)] U2_10_10_10, F10_11_11,
        [f64; 3], [[f64; 2]; 2], [half::f16; 4],
        glam::Vec3, glam::Vec3A, glam::Quat, glam::U16Vec2, glam::Mat3A, glam::Affine3A,
        nalgebra::Point3<f32>, nalgebra::UnitQuaternion<f32>, nalgebra::Matrix3x4<f32>, nalgebra::Affine3<f32>,
    ]
}

#[test]
fn the_manuals_table_matches_the_derive() {
    let mut sections = include_str!("../docs/types.md").split("\n## ");
    let section = sections.find(|section| section.starts_with("Types")).unwrap();
    let manual = section.lines().filter(|line| line.starts_with("| `"));
    let cells = |line: &str| line.replace([' ', '`'], "").split_inclusive('|').take(5).collect();
    let manual: Vec<String> = manual.map(cells).collect();
    assert_eq!(manual, list_documented_rows().into_iter().map(|row| row.cells).collect::<Vec<_>>());
}

#[test]
fn each_glsl_type_compiles() {
    macro_rules! vectors {
        ($($ty:ty),*) => { rows![$($ty, [$ty; 2], [$ty; 3], [$ty; 4]),*] };
    }
    macro_rules! matrices {
        ($($ty:ty),*) => { rows![$([$ty; 2], [$ty; 3], [$ty; 4]),*] };
    }
    let all = [
        vectors![f32, f64, i32, u32],
        matrices![[f32; 2], [f32; 3], [f32; 4], [f64; 2], [f64; 3], [f64; 4]],
        list_documented_rows(),
    ];
    let directory = tempfile::tempdir().unwrap();
    let mut validator = Command::new("glslangValidator");
    for (index, row) in all.iter().flatten().enumerate() {
        for version in
            if row.glsl.contains(" in d") { &["410"][..] } else { &["330 core", "300 es"] }
        {
            let path = directory.path().join(format!("{index} {version}.vert"));
            fs::write(&path, format!("#version {version}\n{}void main() {{ value; }}", row.glsl))
                .unwrap();
            validator.arg(path);
        }
    }
    let output = validator.output().expect("`scripts/setup` installs glslangValidator");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}

#[test]
fn as_plain_and_plain_give_the_same_bytes() {
    use glam::*;
    use instancing_core::UniformType;

    fn is_in_place<T: UniformType + bytemuck::Pod>() -> bool {
        let mut values = [T::zeroed(); 2];
        // Bytes that differ, and make no NaN.
        let bytes = bytemuck::bytes_of_mut(&mut values).iter_mut();
        bytes.zip((1..=101).cycle()).for_each(|(byte, number)| *byte = number);
        let Some(in_place) = T::as_plain(&values) else { return false };
        let converted = values.map(T::plain);
        assert_eq!(bytemuck::cast_slice::<_, u8>(in_place), bytemuck::bytes_of(&converted));
        true
    }
    macro_rules! check {
        ($expected:literal: $($ty:ty),*) => {
            $(assert_eq!(is_in_place::<$ty>(), $expected, stringify!($ty));)*
        };
    }
    check!(true: f32, f64, i32, u32, [u32; 3], [[f32; 3]; 4], [Vec3; 2], Vec2, Vec3, Vec4, Quat, DVec2, DVec3, DVec4, DQuat);
    check!(true: IVec2, IVec3, IVec4, UVec2, UVec3, UVec4, Mat2, Mat3, Mat4, DMat2, DMat3, DMat4, Affine3, DAffine2, DAffine3);
    check!(false: Vec3A, Mat3A, Affine3A, [Vec3A; 3]);
    assert!(bool::as_plain(&[true]).is_none());
}
