use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Rock {
    position: [f32; 3],
    #[per_instance]
    size: f32,
}

fn _upload(gl: &instancing_core::Context) {
    let _ = instancing_core::Buffer::new(gl, &[Rock { position: [0.0; 3], size: 1.0 }]);
}

fn main() {}
