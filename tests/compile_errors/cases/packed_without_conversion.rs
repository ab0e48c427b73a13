use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Vertex {
    normal: instancing_core::I2_10_10_10,
}

fn main() {}
