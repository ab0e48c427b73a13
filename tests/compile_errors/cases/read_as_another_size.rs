use instancing_core::VertexLayout;

struct Point(f32, f32);

#[derive(VertexLayout)]
struct Vertex {
    #[layout(as = [f32; 3])]
    position: Point,
}

fn main() {}
