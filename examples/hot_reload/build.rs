#[path = "src/layouts.rs"]
mod layouts;

fn main() -> Result<(), instancing_core::Error> {
    let headers = layouts::headers().validate().validate_es();
    headers.build("shaders/bar.vert")?;
    headers.build("shaders/bar.frag")
}
