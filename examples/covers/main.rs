//! Sixty swaying covers in a window. The web example draws the same `scene` in a browser.

mod scene;

fn main() {
    stage::run("covers", "Sixty swaying covers, each with its own place and colour", |gl| {
        let covers = scene::Covers::new(gl)?;
        Ok(Box::new(move |frame| Ok(covers.draw(frame.seconds)?)))
    });
}
