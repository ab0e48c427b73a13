use instancing_core::{Buffer, Context, VertexArray, VertexLayout};

#[derive(VertexLayout)]
struct Rock {
    position: [f32; 3],
    #[per_instance]
    size: f32,
}

fn _join(gl: &Context, mesh: &Buffer<RockPerVertex>, sizes: &Buffer<RockPerInstance>) {
    let _ = VertexArray::<Rock>::new(gl, (sizes, mesh));
    let _ = VertexArray::<Rock>::new(gl, mesh);
}

fn main() {}
