//! The glTF example, on files that store one scene in different ways, and on broken ones.

use std::process::Command;

use bytemuck::bytes_of;

use crate::examples::{binary, picture};
use crate::scratch::{Project, run};

/// A red, green and blue triangle as floats, placed twice.
const PLAIN: &str = r#"{
    "asset": {"version": "2.0"}, "extensionsRequired": ["EXT_mesh_gpu_instancing"], "scenes": [{"nodes": [0]}],
    "nodes": [{"mesh": 0, "extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 1}}}}],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "COLOR_0": 3}, "indices": 2}]}],
    "buffers": [{"uri": "plain.bin", "byteLength": 108}],
    "bufferViews": [{"buffer": 0, "byteLength": 108}],
    "accessors": [
        {"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 3, "min": [-1, -1, 0], "max": [1, 1, 0]},
        {"bufferView": 0, "byteOffset": 36, "componentType": 5126, "type": "VEC3", "count": 2},
        {"bufferView": 0, "byteOffset": 60, "componentType": 5125, "type": "SCALAR", "count": 3},
        {"bufferView": 0, "byteOffset": 72, "componentType": 5126, "type": "VEC3", "count": 3}
    ]
}"#;

/// The same scene, quantized and interleaved, with normals and no indices. The triangle is upside down
/// and 200 times the size, which the instances and the node undo. One translation is sparse.
const PACKED: &str = r#"{
    "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}],
    "extensionsRequired": ["EXT_mesh_gpu_instancing", "KHR_mesh_quantization"],
    "nodes": [{"mesh": 0, "scale": [0.01, 0.01, 0.01], "extensions": {"EXT_mesh_gpu_instancing":
        {"attributes": {"TRANSLATION": 3, "ROTATION": 4, "SCALE": 5}}}}],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "NORMAL": 1, "COLOR_0": 2}, "mode": 4}]}],
    "buffers": [{"uri": "packed.bin", "byteLength": 132}],
    "bufferViews": [
        {"buffer": 0, "byteOffset": 4, "byteLength": 48, "byteStride": 16},
        {"buffer": 0, "byteOffset": 52, "byteLength": 80}
    ],
    "accessors": [
        {"bufferView": 0, "componentType": 5122, "type": "VEC3", "count": 3, "min": [-200, -200, 0], "max": [200, 200, 0]},
        {"bufferView": 0, "byteOffset": 8, "componentType": 5120, "normalized": true, "type": "VEC3", "count": 3},
        {"bufferView": 0, "byteOffset": 12, "componentType": 5121, "normalized": true, "type": "VEC4", "count": 3},
        {"bufferView": 1, "componentType": 5126, "type": "VEC3", "count": 2, "sparse": {"count": 1,
            "indices": {"bufferView": 1, "byteOffset": 76, "componentType": 5123},
            "values": {"bufferView": 1, "byteOffset": 24}}},
        {"bufferView": 1, "byteOffset": 36, "componentType": 5122, "normalized": true, "type": "VEC4", "count": 2},
        {"bufferView": 1, "byteOffset": 52, "componentType": 5126, "type": "VEC3", "count": 2}
    ]
}"#;

/// A folder with the buffers of both.
fn buffers() -> Project {
    let project = Project::new();
    let floats: [f32; 15] = [-1., -1., 0., 1., -1., 0., 0., 1., 0., -2., 0., 0., 2., 0., 0.];
    let colors: [f32; 9] = [1., 0., 0., 0., 1., 0., 0., 0., 1.];
    project.write(
        "plain.bin",
        [bytes_of(&floats), bytes_of(&[0u32, 1, 2]), bytes_of(&colors)].concat(),
    );
    let vertex = |x: i16, y: i16, color: [u8; 4]| {
        [bytes_of(&[x, y, 0, 999]), &[0, 0, 127, 99], &color].concat()
    };
    let packed = [
        &[0xee; 4][..],
        &vertex(200, 200, [255, 0, 0, 255]),
        &vertex(-200, 200, [0, 255, 0, 255]),
        &vertex(0, -200, [0, 0, 255, 255]),
        bytes_of(&[[-200f32, 0., 0.], [0., 900., 0.], [200., 0., 0.]]),
        bytes_of(&[[0, 0, i16::MAX, 0]; 2]),
        bytes_of(&[[0.5f32; 3]; 2]),
        bytes_of(&[1u16, 0]),
    ];
    project.write("packed.bin", packed.concat());
    project
}

fn draw(project: &Project, scene: &str) -> Vec<[u8; 3]> {
    project.write("scene.gltf", scene);
    let (text, pixels) = picture("examples/gltf", &[project.path("scene.gltf").to_str().unwrap()]);
    assert!(text.contains("2 instances in 1 draw call"), "{text}");
    pixels
}

#[test]
fn a_quantized_interleaved_scene_looks_as_it_does_in_floats() {
    let project = buffers();
    let plain = draw(&project, &format!("\u{feff}{}", PLAIN.replace('\n', "\r\n")));
    let middle_row =
        plain[360 * 1280..][..1280].chunk_by(|a, b| (*a == plain[0]) == (*b == plain[0]));
    assert_eq!(middle_row.count(), 5, "two triangles, with background around each");
    for channel in 0..3 {
        let is_pure = |pixel: &&[u8; 3]| (0..3).all(|c| (pixel[c] > 150) == (c == channel));
        assert!(plain.iter().filter(is_pure).count() > 1000, "no corner has channel {channel}");
    }

    let packed = draw(&project, PACKED);
    let differs = |(a, b): &(&[u8; 3], [u8; 3])| (0..3).any(|c| a[c].abs_diff(b[c]) > 2);
    let different = plain.iter().zip(packed).filter(differs).count();
    assert!(different < 100, "{different} pixels differ");
}

#[test]
fn each_mode_draws_its_own_shape() {
    let project = buffers();
    let [points, line, outline, two_lines, triangle, strip, fan] = std::array::from_fn(|mode| {
        let pixels = draw(&project, &PACKED.replace("\"mode\": 4", &format!("\"mode\": {mode}")));
        pixels.iter().filter(|pixel| **pixel != pixels[0]).count()
    });
    let covered = [0, points, line, two_lines, outline, triangle];
    assert!(covered.is_sorted_by(|a, b| a < b), "{covered:?}");
    assert_eq!([strip, fan], [triangle; 2]);
}

#[test]
fn a_broken_file_is_refused_in_one_line() {
    let project = buffers();
    let refuses = |cause: &str| {
        let mut gltf = Command::new(binary("examples/gltf"));
        gltf.current_dir(project.path("")).args(["broken.gltf", "--png", "out.png"]);
        let text = run(&mut gltf).expect_err(cause);
        let lines: Vec<_> = text.lines().filter(|line| !line.contains(" instances in ")).collect();
        assert!(matches!(lines[..], [only] if only.starts_with("error: broken.gltf: ")), "{text}");
        assert!(text.contains(cause), "no {cause:?} in {text}");
    };
    refuses("cannot read the file");
    for (scene, from, to, cause) in [
        (PLAIN, r#""asset":"#, "", "cannot parse it"),
        (PLAIN, "plain.bin", "gone.bin", r#"cannot read "gone.bin""#),
        (PLAIN, "108", "112", "short of its 112 bytes"),
        (PLAIN, r#""count": 2}"#, r#""count": 200}"#, "200 elements pass the end"),
        (PLAIN, r#""count": 2}"#, r#""count": 0}"#, "no elements"),
        (PLAIN, r#""VEC3", "count": 3"#, r#""VEC3", "count": 2"#, "index 2 needs 3"),
        (PLAIN, r#""count": 3, "#, r#""count": 2, "#, "3 elements, and another 2"),
        (PLAIN, r#""byteOffset": 36"#, r#""byteOffset": 37"#, "misaligns"),
        (PLAIN, "5125", "5126", "must be unsigned"),
        (PLAIN, r#""TRANSLATION": 1"#, r#""TRANSLATION": 9"#, "names no accessor"),
        (PLAIN, r#""TRANSLATION": 1"#, r#""ROTATION": 1"#, "wrong type"),
        (PLAIN, r#""POSITION": 0"#, r#""POSITION": 9"#, "is invalid"),
        (PLAIN, r#""mesh": 0,"#, r#""mesh": 0, "children": [0],"#, "its own ancestor"),
        (PACKED, "KHR_mesh_quantization", "KHR_draco_mesh_compression", "requires KHR_draco"),
        (PACKED, r#""byteStride": 16"#, r#""byteStride": 4"#, "overlap"),
        (PACKED, r#""byteLength": 80"#, r#""byteLength": 84"#, "buffer view 1 passes the end"),
        (PACKED, r#""byteOffset": 76"#, r#""byteOffset": 40"#, "sparse index 32767"),
        (
            PACKED,
            r#""bufferView": 1, "componentType": 5126, "type": "VEC3", "count": 2"#,
            r#""componentType": 5126, "type": "VEC3", "count": 18446744073709551615"#,
            "pass the limit",
        ),
    ] {
        project.write("broken.gltf", scene.replace(from, to));
        refuses(cause);
    }
}
