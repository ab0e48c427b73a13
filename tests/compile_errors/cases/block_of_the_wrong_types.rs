use instancing_core::UniformBlock;

#[derive(UniformBlock)]
struct Light {
    on: bool,
}

struct Plain {
    x: f32,
}

#[derive(UniformBlock)]
struct Camera {
    tint: [u8; 4],
    plain: Plain,
    none: [Light; 0],
    grid: [[f32; 5]; 2],
    rows: [[Light; 2]; 2],
}

fn main() {
    let _ = Camera::STD140_SIZE;
}
