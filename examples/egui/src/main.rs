//! An instanced scene inside an eframe window.

mod scene;
#[cfg(test)]
mod tests;

use eframe::{egui, glow};

struct App {
    count: u32,
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        ui.add(egui::Slider::new(&mut self.count, 1..=200_000).logarithmic(true).text("seeds"));
        let room = ui.available_rect_before_wrap();
        let square =
            egui::Rect::from_center_size(room.center(), egui::Vec2::splat(room.size().min_elem()));
        ui.painter().add(scene::callback(square, self.count));
    }

    fn on_exit(&mut self, _: Option<&glow::Context>) {
        scene::destroy();
    }
}

fn main() -> eframe::Result {
    clap::Command::new("egui_scene").about(env!("CARGO_PKG_DESCRIPTION")).get_matches();
    eframe::run_native(
        "egui_scene",
        eframe::NativeOptions::default(),
        Box::new(|creation| {
            scene::create(creation.gl.as_ref().ok_or("eframe is not using glow")?)?;
            Ok(Box::new(App { count: 2000 }))
        }),
    )
}
