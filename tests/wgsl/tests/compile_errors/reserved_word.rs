use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Vertex {
    position: [f32; 3],
}

#[derive(VertexLayout)]
#[per_instance]
struct Arrow {
    from: [f32; 3],
    target: [f32; 3],
}

const _: &[Option<wgpu::VertexBufferLayout>] = instancing_core::wgpu::buffers::<(Vertex, Arrow)>();

fn main() {}
