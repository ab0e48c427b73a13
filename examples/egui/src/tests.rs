use std::sync::Arc;

use eframe::egui::{self, Color32, Rect, pos2, vec2};
use eframe::glow::HasContext;
use eframe::{egui_glow, glow};
use stage::{Headless, Profile};

use crate::scene;

#[test]
fn egui_and_the_scene_leave_each_other_alone() {
    let display = Headless::new(Profile::Core, [300, 100], 0).unwrap();
    display.load().unwrap();
    // SAFETY: the context is current until the test ends.
    let glow = Arc::new(unsafe {
        glow::Context::from_loader_function_cstr(|name| display.proc_address(name))
    });
    let mut painter = egui_glow::Painter::new(Arc::clone(&glow), "", None, false).unwrap();
    let egui = egui::Context::default();
    scene::create(&glow).unwrap();

    // Three squares in a row: egui, the scene, and egui again.
    let square = |column: f32| Rect::from_min_size(pos2(column * 100.0, 0.0), vec2(100.0, 100.0));
    let mut frame = |with_egui: bool, seeds: Option<u32>| {
        let input = egui::RawInput {
            screen_rect: Some(square(0.0).union(square(2.0))),
            ..Default::default()
        };
        let mut output = egui.run_ui(input, |ui| {
            let label = |column| {
                ui.painter().rect_filled(square(column), 8.0, Color32::BLUE);
                ui.painter().text(
                    square(column).center(),
                    egui::Align2::CENTER_CENTER,
                    "egui",
                    Default::default(),
                    Color32::WHITE,
                );
            };
            with_egui.then(|| label(0.0));
            seeds.map(|count| ui.painter().add(scene::callback(square(1.0), count)));
            with_egui.then(|| label(2.0));
        });
        painter.clear([300, 100], [0.0; 4]);
        painter.paint_and_update_textures(
            [300, 100],
            1.0,
            &egui.tessellate(output.shapes, 1.0),
            &mut output.textures_delta,
        );
        display.pixels()
    };
    let scenes = [50, 9000].map(|count| (count, frame(false, Some(count))));
    let egui_alone = frame(true, None);
    assert_eq!([egui_alone[20 * 300 + 50], egui_alone[20 * 300 + 250]], [[0, 0, 255, 255]; 2]);
    for (count, scene_alone) in scenes {
        assert!(scene_alone.iter().filter(|pixel| pixel[0] > 100).count() > 2000);
        for (at, pixel) in frame(true, Some(count)).into_iter().enumerate() {
            let alone = if at % 300 / 100 == 1 { &scene_alone } else { &egui_alone };
            assert_eq!(pixel, alone[at], "pixel {at} with {count} seeds");
        }
    }
    scene::destroy();
    painter.destroy();
    // SAFETY: the context is current.
    assert_eq!(unsafe { glow.get_error() }, glow::NO_ERROR);
}
