use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Vertex {
    cells: [[i32; 2]; 2],
}

fn main() {}
