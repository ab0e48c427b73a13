//! The examples, from their command lines to their pictures.

use std::collections::HashSet;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Once;

use crate::scratch::{ROOT, run, succeed};
use crate::screen::{Running, Screen, wait_until};

pub(crate) fn binary(name: &str) -> PathBuf {
    static BUILD: Once = Once::new();
    let arguments = ["build", "--workspace", "--all-features", "--examples", "--bins"];
    BUILD
        .call_once(|| drop(succeed(Command::new(env!("CARGO")).current_dir(ROOT).args(arguments))));
    Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("debug").join(name)
}

/// What it printed, and the pixels that it saves when it has no display.
pub(crate) fn picture(name: &str, arguments: &[&str]) -> (String, Vec<[u8; 3]>) {
    let (folder, mut command) = (tempfile::tempdir().unwrap(), Command::new(binary(name)));
    let text = succeed(
        command
            .args(arguments)
            .current_dir(&folder)
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY"),
    );
    let path = text.lines().find(|line| line.ends_with(".png")).expect("it prints the path");
    let mut reader =
        png::Decoder::new(BufReader::new(File::open(path).unwrap())).read_info().unwrap();
    assert_eq!(reader.info().size(), (1280, 720));
    let mut pixels = vec![[0; 3]; 1280 * 720];
    reader.next_frame(pixels.as_flattened_mut()).unwrap();
    (text, pixels)
}

fn colors(pixels: &[[u8; 3]]) -> usize {
    pixels.iter().collect::<HashSet<_>>().len()
}

#[test]
fn the_demo_builds_only_what_the_asteroids_need() {
    let script = include_str!("../../scripts/demo");
    let package = script.split_whitespace().skip_while(|word| *word != "--package").nth(1);
    let mut tree = Command::new(env!("CARGO"));
    tree.current_dir(ROOT).args(["tree", "--quiet", "--prefix=none", "--package"]);
    let text = succeed(tree.arg(package.expect("the script names its package")));
    let crates: HashSet<_> = text.lines().filter_map(|line| line.split(' ').next()).collect();
    assert!(crates.contains("instancing-core") && crates.contains("winit"), "{text}");
    for needless in ["glow", "gltf", "image", "nalgebra", "trybuild", "wgpu"] {
        assert!(!crates.contains(needless), "the demo builds {needless}");
    }
}

/// Cargo lists the examples that it can run when it is given no name.
#[test]
fn cargo_finds_each_documented_example_from_the_root() {
    let mut cargo = Command::new(env!("CARGO"));
    let text = run(cargo.current_dir(ROOT).args(["run", "--example"])).unwrap_err();
    let mut found: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("    ")).collect();
    let first_section = include_str!("../../docs/examples.md").split("\n## ").next().unwrap();
    let rows = first_section.split("\n| [").skip(1);
    let mut documented: Vec<_> = rows.filter_map(|row| row.split(']').next()).collect();
    found.sort();
    documented.sort();
    assert!(found.contains(&"asteroids"), "{text}");
    assert_eq!(found, documented, "docs/examples.md has a row for each example");
}

#[test]
fn each_has_help() {
    let files =
        std::fs::read_dir(format!("{ROOT}/examples")).unwrap().map(|entry| entry.unwrap().path());
    let examples = files.filter(|path| path.is_file() || path.join("main.rs").exists());
    let examples = examples.map(|path| format!("examples/{}", path.file_stem().unwrap().display()));
    let packages = ["examples/asteroids", "examples/city", "egui_scene", "hot_reload", "serve"];
    for name in examples.chain(packages.map(String::from)) {
        assert!(succeed(Command::new(binary(&name)).arg("--help")).contains("Usage:"), "{name}");
    }
}

#[test]
fn each_draws_its_scene() {
    for (name, fewest_colors) in [
        ("examples/matrices", 1000),
        ("examples/covers", 61),
        ("examples/lines", 10_000),
        ("examples/particles", 1000),
        ("examples/tessellation", 1000),
        ("hot_reload", 30),
    ] {
        assert!(colors(&picture(name, &[]).1) >= fewest_colors, "{name}");
    }
    let (text, twins) = picture("examples/offsets", &["--png", "twins.png"]);
    assert!(text.contains("twins.png") && text.contains("is refused"));
    assert_eq!(
        [384, 640, 896].map(|x| twins[360 * 1280 + x] == [255, 153, 51]),
        [true, false, true]
    );
}

#[test]
fn the_belt_has_as_many_rocks_as_asked_for() {
    let [none, some, more] =
        ["0", "1000", "10000"].map(|count| picture("examples/asteroids", &["--count", count]).1);
    let rocks =
        |belt: &[[u8; 3]]| belt.iter().zip(&none).filter(|(with, without)| with != without).count();
    assert!(
        rocks(&some) > 500 && rocks(&more) > 3 * rocks(&some),
        "{} and {}",
        rocks(&some),
        rocks(&more)
    );
}

#[test]
fn the_sprites_are_the_same_either_way_and_both_are_timed() {
    let [attributes, fetch, both] = ["attributes", "fetch", "both"]
        .map(|way| picture("examples/sprites", &["--count", "5000", "--way", way]));
    assert!(attributes.1 == fetch.1 && colors(&fetch.1) > 1000);
    assert!(fetch.0.contains("attributes: not drawn"), "{}", fetch.0);
    assert_eq!(both.0.matches(" ms").count(), 2, "{}", both.0);
}

#[test]
fn one_struct_gives_the_hand_written_picture() {
    let (derived, by_hand) =
        (picture("examples/one_struct", &[]).1, picture("examples/one_struct", &["--by-hand"]).1);
    assert!(derived == by_hand && colors(&derived) > 64);
}

#[test]
fn the_window_orbits_resizes_and_quits() {
    let screen = Screen::new();
    let mut program = Running(screen.command(binary("examples/matrices")).spawn().unwrap());
    let xdotool = |arguments: &str| run(screen.command("xdotool").args(arguments.split(' ')));
    wait_until("the title has the frame rate", || xdotool("search --name matrices:.*fps").is_ok());
    let first = screen.pixels();
    assert!(colors(&first) > 1000);
    xdotool("mousemove 100 100 sleep 0.2 mousedown 1 mousemove 300 150 mouseup 1").unwrap();
    wait_until("the view has turned", || {
        screen.pixels().iter().zip(&first).filter(|(a, b)| a != b).count() > 100_000
    });
    xdotool("search --name matrices windowsize 600 400 windowfocus").unwrap();
    wait_until("it is smaller", || screen.pixels()[700 * 1280] == [0; 3]);
    xdotool("key Escape").unwrap();
    wait_until("it has quit", || {
        program.0.try_wait().unwrap().is_some_and(|status| status.success())
    });
}

#[test]
fn the_city_has_the_requested_object_count_and_culls_some() {
    let render_city = |count| picture("examples/city", &["--count", count, "--time", "205"]);
    let [(empty_output, empty_pixels), (output, pixels)] = ["0", "2000"].map(render_city);
    assert!(empty_output.contains(" 0 objects, 0 visible, 0 moved"), "{empty_output}");
    let counts: Vec<usize> = output.split(' ').filter_map(|word| word.parse().ok()).collect();
    assert!(matches!(counts[..], [2000, 500..2000, 100..500]), "{output}");
    let city_area = pixels.iter().zip(&empty_pixels).filter(|(a, b)| a != b).count();
    assert!(city_area > 100_000 && colors(&pixels) > 20_000, "{city_area} pixels differ");
}

#[test]
fn a_click_highlights_an_object_of_the_city_and_a_second_click_removes_it() {
    const TOWER_PIXEL: [usize; 2] = [215, 350];
    let screen = Screen::new();
    let mut command = screen.command(binary("examples/city"));
    let _program = Running(command.args(["--count", "2000", "--time", "205"]).spawn().unwrap());
    let run_xdotool = |arguments: &str| run(screen.command("xdotool").args(arguments.split(' ')));
    let click_pixel = |[x, y]: [usize; 2]| {
        run_xdotool(&format!("mousemove {x} {y} sleep 0.2 click 1")).unwrap();
    };
    let has_count = |count| run_xdotool(&format!("search --name city:.{count}.objects")).is_ok();
    let is_magenta = |[red, green, blue]: [u8; 3]| red.min(blue).saturating_sub(green) > 30;
    let tower_index = TOWER_PIXEL[1] * 1280 + TOWER_PIXEL[0];

    wait_until("the title has the object count", || has_count(2000));
    let initial_pixels = screen.pixels();
    assert!(!is_magenta(initial_pixels[tower_index]));
    click_pixel(TOWER_PIXEL);
    wait_until("the tower is highlighted", || is_magenta(screen.pixels()[tower_index]));
    click_pixel([1200, 20]);
    wait_until("a click on the sky clears the highlight", || screen.pixels() == initial_pixels);

    click_pixel(TOWER_PIXEL);
    click_pixel(TOWER_PIXEL);
    wait_until("the title has one object fewer", || has_count(1999));
    let pixel = screen.pixels()[tower_index];
    assert!(pixel != initial_pixels[tower_index] && !is_magenta(pixel), "{pixel:?}");
}

#[test]
fn the_egui_window_shows_the_scene() {
    let screen = Screen::new();
    let _program = Running(screen.command(binary("egui_scene")).spawn().unwrap());
    wait_until("there are seeds", || {
        screen.pixels().iter().filter(|[r, _, b]| *r > 150 && *b < 60).count() > 50_000
    });
}
