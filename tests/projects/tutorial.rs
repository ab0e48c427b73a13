//! Follows the tutorial as a reader would, and compares each window with its picture.

use std::fs::File;
use std::io::BufReader;

use crate::packages::{README, blocks};
use crate::scratch::{Project, ROOT, TARGET, succeed};
use crate::screen::{Running, Screen, wait_until};

const TUTORIAL: &str = include_str!("../../docs/tutorial.md");
const WINDOW_SIZE: usize = 400;
const SCREEN_WIDTH: usize = 1280;
const CHANNEL_TOLERANCE: u8 = 8;

/// The README's dependencies, with the replacement that the tutorial's last step makes.
fn create_manifest() -> String {
    let lines = blocks(README, "toml")[0].lines().map(|line| {
        if line.starts_with("instancing-core") { blocks(TUTORIAL, "toml")[0] } else { line }
    });
    let dependencies = Vec::from_iter(lines).join("\n").replace("../instancing", ROOT);
    format!("[package]\nname = 'fish'\nedition = '2024'\n{dependencies}")
}

fn read_picture(step: usize) -> Vec<[u8; 3]> {
    let file = File::open(format!("{ROOT}/docs/tutorial/{step}.png")).unwrap();
    let mut pixels = vec![[0; 3]; WINDOW_SIZE * WINDOW_SIZE];
    let mut reader = png::Decoder::new(BufReader::new(file)).read_info().unwrap();
    reader.next_frame(pixels.as_flattened_mut()).unwrap();
    pixels
}

#[test]
fn each_step_draws_its_picture() {
    let project = Project::new();
    project.write("Cargo.toml", create_manifest());
    // The pictures show the frame at one second.
    let main =
        blocks(TUTORIAL, "rs")[0].replace("start.elapsed().as_secs_f32()", "{ _ = start; 1.0 }");
    let steps = blocks(TUTORIAL, "rust");
    assert_eq!(steps.len(), 4);
    for (step, code) in (1..).zip(&steps) {
        project.write(&format!("src/bin/fish{step}.rs"), format!("{main}{code}"));
    }
    let output = succeed(&mut project.cargo("build"));
    assert!(!output.contains("warning"), "{output}");

    for step in 1..=steps.len() {
        let (expected, screen) = (read_picture(step), Screen::new());
        let _program =
            Running(screen.command(format!("{TARGET}/debug/fish{step}")).spawn().unwrap());
        wait_until(&format!("step {step} shows its picture"), || {
            let pixels = screen.pixels();
            let rows = pixels.chunks(SCREEN_WIDTH).take(WINDOW_SIZE);
            let actual = rows.flat_map(|row| &row[..WINDOW_SIZE]);
            let mismatches = actual.zip(&expected).filter(|(actual, expected)| {
                actual.iter().zip(*expected).any(|(a, b)| a.abs_diff(*b) > CHANNEL_TOLERANCE)
            });
            mismatches.count() < expected.len() / 100
        });
    }
}
