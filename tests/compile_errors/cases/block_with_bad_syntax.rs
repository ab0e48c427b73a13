use instancing_core::UniformBlock;

#[derive(UniformBlock)]
struct Camera {
    input: f32,
    length: f32,
    #[layout(flatten)]
    eye: [f32; 3],
    time: f32,
    #[layout(rename = "time")]
    clock: f32,
    #[layout(skip, rename = "spare")]
    unused: u8,
}

#[derive(UniformBlock)]
struct Unnamed(f32);

#[derive(UniformBlock)]
struct Empty {}

#[derive(UniformBlock)]
enum Mode {
    Day,
}

#[derive(UniformBlock)]
struct Größe {
    x: f32,
}

fn main() {
    let _ = Camera::STD140_SIZE + Empty::STD140_SIZE + Mode::STD140_SIZE;
}
